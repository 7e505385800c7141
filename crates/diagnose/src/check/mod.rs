//! What would be stuck after a change: manifests applied, nodes drained, zones lost.

mod latent;
mod objects;
mod warnings;
mod workloads;

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use unpend_model::{Cluster, Key, Kind, Object, Sym};
use unpend_sim::Unknown;

use crate::{
    Caveats, Outage, Settings, Stuck, caveats,
    outage::LostNodes,
    replay::{Aftermath, Replay},
    stuck_workloads, words,
};

/// Plays the change on a copy of the cluster. The outage comes once the manifests have rolled out.
pub fn foresee(cluster: &Cluster, change: &Change, settings: &Settings) -> Result<Forecast, Error> {
    let mut caveats = Caveats::default();
    let aftermath = change.play(cluster, settings, LostNodes::Removed, &mut caveats.notes)?;
    caveats.warnings = warnings::all(cluster, change, settings, &aftermath);
    latent::note(cluster, change, settings, &aftermath, &mut caveats);
    let unknowns = aftermath.unknowns.iter().cloned().chain(change.blind_spots(cluster)).collect_vec();
    caveats.unknowns = caveats::unknowns(cluster, &unknowns).into_iter().unique().collect();
    caveats.notes.extend(change.stuck_regardless(cluster, settings, &aftermath));
    if aftermath.stuck.is_empty() {
        caveats.notes.extend(caveats::assumed(cluster, settings));
    }
    let settings = Settings { outage: Arc::new(change.outage.clone()), ..settings.clone() };
    let stuck = aftermath.stuck.into_iter().sorted_by_key(|stuck| Reverse(stuck.pods.len())).collect_vec();
    let with_fixes = Settings::most_with_fixes(cluster).min(stuck.len());
    if with_fixes < stuck.len() {
        caveats
            .notes
            .push(format!("Fixes were sought only for the {with_fixes} workloads with the most Pending pods."));
    }
    Ok(Forecast { cluster: aftermath.cluster, stuck, with_fixes, settings, caveats })
}

#[derive(Clone, Debug, Default)]
pub struct Change {
    pub manifests: Vec<Object>,
    pub outage: Outage,
}

/// The cluster after a change, ready for [`diagnose`](crate::diagnose).
pub struct Forecast {
    pub cluster: Cluster,
    /// Only what the change causes, the most Pending pods first.
    pub stuck: Vec<Stuck>,
    /// For how many of those a search for fixes is worth its time.
    pub with_fixes: usize,
    /// Under these, no fix undoes the outage.
    pub settings: Settings,
    pub caveats: Caveats,
}

#[derive(Debug, thiserror::Error, PartialEq)]
pub enum Error {
    #[error("there is no {what} {name:?}; {}", alternatives(what, name, known))]
    NoSuch { what: &'static str, name: Sym, known: Vec<Sym> },
    #[error("{} {key} wants {pods} pods at once, and no cluster holds more than {MOST_PODS}", kind.name())]
    TooManyPods { kind: Kind, key: Key, pods: usize },
}

/// Kubernetes' own limit.
const MOST_PODS: usize = 150_000;

fn alternatives(what: &str, name: &str, known: &[Sym]) -> String {
    const LISTED: usize = 20;
    let meant = words::near_miss(name, known.iter().map(Sym::as_str)).map(|meant| format!("did you mean {meant}? "));
    let rest = (known.len() > LISTED).then(|| format!("{} more", known.len() - LISTED));
    match known.is_empty() {
        true => format!("the cluster shows no {what}s at all"),
        false => {
            let names = words::all(known.iter().take(LISTED).map(Sym::to_string).chain(rest));
            format!("{}The {what}s are {names}", meant.unwrap_or_default())
        }
    }
}

impl Change {
    fn play(
        &self,
        cluster: &Cluster,
        settings: &Settings,
        lost_nodes: LostNodes,
        notes: &mut Vec<String>,
    ) -> Result<Aftermath, Error> {
        let mut replay = Replay::new(cluster, settings);
        objects::apply(&mut replay, &self.manifests);
        self.require_its_nodes(replay.cluster())?;
        workloads::apply(&mut replay, &self.manifests, settings, notes)?;
        if !self.manifests.is_empty() {
            replay.compete_with(stuck_workloads(cluster, settings));
            replay.settle();
            replay.compete_with(Vec::new());
        }
        self.outage.strike(&mut replay, lost_nodes);
        Ok(replay.finish())
    }

    /// A pass must not read as if the manifests' own workloads were well.
    fn stuck_regardless(&self, cluster: &Cluster, settings: &Settings, aftermath: &Aftermath) -> Option<String> {
        let named: FxHashSet<_> = self.manifests.iter().map(|object| (object.kind(), object.key())).collect();
        let is_named = |stuck: &Stuck| {
            let key = Key::new(stuck.namespace.clone(), stuck.workload.name.clone());
            stuck.workload.known_kind().is_some_and(|kind| named.contains(&(kind, &key)))
        };
        let own = |cluster| stuck_workloads(cluster, settings).into_iter().filter(is_named).map(|stuck| stuck.title());
        let caused: FxHashSet<_> = aftermath.stuck.iter().map(Stuck::title).collect();
        let then: FxHashSet<_> = own(cluster).collect();
        let both =
            own(&aftermath.cluster).filter(|title| then.contains(title) && !caused.contains(title)).collect_vec();
        (!both.is_empty()).then(|| {
            format!("Stuck already, and no worse for the change: {}. `unpend diagnose` says why.", words::some(both))
        })
    }

    fn require_its_nodes(&self, cluster: &Cluster) -> Result<(), Error> {
        let nodes = &cluster.nodes;
        if let Some(name) = self.outage.drained.iter().find(|name| nodes.id(name).is_none()) {
            let known = nodes.order().iter().map(|node| nodes.name(*node).clone()).collect();
            return Err(Error::NoSuch { what: "node", name: name.clone(), known });
        }
        let known = nodes.zones().values().map(|(_, zone)| zone.clone()).sorted().collect_vec();
        match self.outage.lost_zones.iter().find(|name| !known.contains(name)) {
            Some(name) => Err(Error::NoSuch { what: "zone", name: name.clone(), known }),
            None => Ok(()),
        }
    }

    /// What could hide a victim of the change, even where no pod was put to the scheduler.
    fn blind_spots(&self, cluster: &Cluster) -> Vec<Unknown> {
        let mut needed = self.manifests.iter().map(Object::kind).filter(|kind| *kind != Kind::Service).collect_vec();
        needed.extend(needed.contains(&Kind::Deployment).then_some(Kind::ReplicaSet));
        let touches_nodes = self.outage != Outage::default() || needed.contains(&Kind::Node);
        if touches_nodes {
            needed.extend([Kind::Node, Kind::Pod].into_iter().chain(Kind::WORKLOADS));
        }
        needed.extend((!self.outage.drained.is_empty()).then_some(Kind::PodDisruptionBudget));
        let unread = cluster.coverage.unread.keys().filter(|kind| needed.contains(kind)).copied().map(Unknown::Unread);
        unread.chain(cluster.coverage.gaps.iter().filter(|_| touches_nodes).cloned().map(Unknown::Gap)).collect()
    }
}
