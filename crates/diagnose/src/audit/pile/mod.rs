//! `PiledUp`: like pods that share one node although others would take them, and the scores that sent them there.

mod fix;
mod flock;

use std::{cmp::Reverse, fmt, sync::Arc};

use itertools::Itertools;
use unpend_model::{Cluster, NodeId, NodeSet, Pod, Resource, Sym};
use unpend_sim::{Attempt, Placer, default_selector, score};

use self::flock::Flock;
use super::{Finding, Risk, disruption::node_of, running::Running};
use crate::{Settings, parallel, replay::unplaced_copy, words};

/// Fewer one-off pods than this on a node that does not even score best were put there by hand, or by chance.
const FEWEST_UNEXPLAINED: usize = 8;

pub fn find(cluster: &Cluster, settings: &Settings, running: &[Running]) -> Vec<Finding> {
    parallel::map(&Flock::all(running), |flock| examine(cluster, settings, flock)).into_iter().flatten().collect()
}

fn examine(cluster: &Cluster, settings: &Settings, flock: &Flock) -> Option<Finding> {
    let today = Distribution::of(&flock.pods);
    let (name, most) = today.0.first().filter(|_| today.is_piled(usize::MAX))?;
    let on_top = flock.pods.iter().filter(|pod| pod.node.as_ref() == Some(name)).collect_vec();
    let (pod, top) = (on_top[0], node_of(cluster, on_top[0])?);
    let attempt = Attempt::new(cluster, pod, settings.scheduler.profile_for(&pod.spec));
    let occupied: NodeSet = flock.pods.iter().filter_map(|pod| node_of(cluster, pod)).collect();
    let feasible = attempt.failures().feasible;
    let usable = (&feasible | &occupied).len();
    let has_choice = feasible.iter().any(|node| node != top);
    if !has_choice || !today.is_piled(usable) || !attempt.unknowns().is_empty() || share_a_disk(cluster, &on_top) {
        return None;
    }
    let lead = lead(cluster, settings, flock, pod, top);
    if lead.is_none() && flock.workload.is_none() && flock.pods.len() < FEWEST_UNEXPLAINED {
        return None;
    }
    let share = if *most == flock.pods.len() {
        words::agree(*most - 1, "both", "all").into()
    } else {
        format!("{most} of the")
    };
    let total = if share == "both" { String::new() } else { format!(" {}", flock.pods.len()) };
    let fact = format!("{share}{total} {} run on {name}, of {usable} nodes that could take them", flock.name);
    let why = match lead {
        Some(lead) => [lead].into_iter().chain(lasts_because(cluster, pod)).collect_vec(),
        None => vec![format!(
            "{name} does not score best today, so the other nodes were full or absent at the time, and the scheduler never moves a running pod"
        )],
    };
    let message = format!("{} {}", words::sentence([fact]), words::sentence(why));
    let finding = Finding::new(Risk::PiledUp, &pod.key.namespace, &flock.first.top, message);
    Some(Finding { remedies: fix::remedies(cluster, settings, flock, usable), ..finding })
}

/// The scheduler does not keep the users of a single-node volume together, but they work no other way.
fn share_a_disk(cluster: &Cluster, pods: &[&Arc<Pod>]) -> bool {
    let mut shared = pods.iter().flat_map(|pod| pod.claims().map(|(_, key)| key)).duplicates();
    shared
        .any(|key| cluster.claims.get(&key).is_none_or(|claim| claim.modes.names().all(|mode| !mode.ends_with("Many"))))
}

/// By which scores `top` would win the first of the pods again. `None` if it would not win outright.
fn lead(cluster: &Cluster, settings: &Settings, flock: &Flock, pod: &Pod, top: NodeId) -> Option<String> {
    let mut emptied = Placer::new(cluster, &settings.scheduler);
    flock.pods.iter().for_each(|pod| drop(emptied.delete(&pod.key)));
    let (cluster, pod, profile) = (emptied.cluster(), unplaced_copy(pod), settings.scheduler.profile_for(&pod.spec));
    let feasible = Attempt::new(cluster, &pod, profile).failures().feasible;
    let scores = score::scores(cluster, &pod, profile, &feasible);
    let rival = cluster
        .nodes
        .in_order(&feasible)
        .filter(|node| *node != top)
        .min_by_key(|node| Reverse(scores.total(*node)))?;
    let pairs =
        scores.by_plugin(top).zip(scores.by_plugin(rival)).map(|((plugin, own), (_, other))| (plugin, own, other));
    let ahead = pairs.filter(|(_, own, other)| own > other).sorted_by_key(|(_, own, other)| other - own);
    let ahead = ahead.map(|(plugin, own, other)| {
        format!("{plugin} ({own} against {other}{})", meaning(plugin, cluster, top, rival))
    });
    let [own, other] = [top, rival].map(|node| scores.total(node));
    (own > other).then(|| {
        let [top, rival] = [top, rival].map(|node| cluster.nodes.name(node));
        format!(
            "the scheduler scores {top} at {own} and the next best, {rival}, at {other}, through {}",
            words::all(ahead)
        )
    })
}

fn meaning(plugin: &str, cluster: &Cluster, top: NodeId, rival: NodeId) -> String {
    let requested = |node| {
        let host = cluster.nodes.host(node);
        let percent =
            |r: Resource| i128::from(host.requested.get(&r)) * 100 / i128::from(host.allocatable.get(&r).max(1));
        format!("{}% and {}%", percent(Resource::Cpu), percent(Resource::Memory))
    };
    match plugin {
        "NodeResourcesFit" => {
            format!(", with CPU and memory {} requested against {}", requested(top), requested(rival))
        }
        "ImageLocality" => ", since it has the image".into(),
        "NodeAffinity" => ", by the pods' preferred node affinity".into(),
        "InterPodAffinity" => ", by affinity to the pods there".into(),
        "TaintToleration" => ", since the other has a PreferNoSchedule taint".into(),
        _ => String::new(),
    }
}

/// Why each pod that lands does not tip the scores toward another node.
fn lasts_because(cluster: &Cluster, pod: &Pod) -> Vec<String> {
    let asks_nothing = pod.footprint.requests.cpu == 0 && pod.footprint.requests.memory == 0;
    let weightless = asks_nothing.then(|| {
        format!(
            "the pods have no requests, so each counts as only {} and {} and barely moves the scores",
            words::amount(&Resource::Cpu, pod.footprint.scored_cpu),
            words::amount(&Resource::Memory, pod.footprint.scored_memory)
        )
    });
    let is_unspread = pod.spec.spread.is_empty() && default_selector(cluster, pod).is_empty();
    let unspread = is_unspread
        .then(|| "default spreading does not apply, since no Service, ReplicaSet or StatefulSet selects them".into());
    weightless.into_iter().chain(unspread).collect()
}

/// How many pods each node has, the fullest first.
struct Distribution(Vec<(Sym, usize)>);

impl Distribution {
    fn of<'a>(pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> Self {
        let counts = pods.into_iter().filter_map(|pod| pod.node.clone()).counts().into_iter();
        Self(counts.sorted_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0))).collect())
    }

    /// One node has most of the pods, and either all of them or well over its share among `usable` nodes.
    fn is_piled(&self, usable: usize) -> bool {
        let (most, total) =
            (self.0.first().map_or(0, |(_, count)| *count), self.0.iter().map(|(_, count)| count).sum::<usize>());
        let share = total.div_ceil(usable.max(1));
        most * 2 > total && if most == total { most > share } else { most > share + share.div_ceil(2) }
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const NAMED: usize = 6;
        let named = self.0.iter().take(NAMED).map(|(node, count)| format!("{count} to {node}"));
        let rest = self
            .0
            .get(NAMED)
            .map(|(_, most)| format!("at most {most} to each of {}", words::count(self.0.len() - NAMED, "more node")));
        f.write_str(&words::all(named.chain(rest)))
    }
}
