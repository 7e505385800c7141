//! How many more replicas of a workload fit, and what stops the next.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use serde::Serialize;
use unpend_model::{Cluster, Kind, Owner, Pod, Strategy, Sym, Workload};
use unpend_sim::{
    Placer,
    rollout::{Outcome, Rollout},
};

use super::NO_ZONE;
use crate::{NodeBlocker, NodeVerdict, Settings, case::Case, cause, caveats, explain, target::Target, words};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replicas {
    /// `Kind namespace/name`.
    pub workload: String,
    /// How many have a node now.
    pub running: usize,
    /// How many more would get one, those that are pending now included.
    pub more: usize,
    /// Counting stopped before anything ran out.
    pub at_least: bool,
    pub zones: Vec<ZoneReplicas>,
    /// Why the next would not be placed, or created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<NodeBlocker>,
    pub unknowns: Vec<String>,
    pub assumptions: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ZoneReplicas {
    pub name: String,
    pub running: usize,
    pub more: usize,
    /// The node of the zone that comes nearest to taking the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest_node: Option<String>,
    /// What is in the way on that node.
    pub stopped_by: Vec<NodeBlocker>,
}

/// Why there is nothing to count.
pub enum Uncountable {
    /// Its nodes decide how many pods it has.
    DaemonSet,
    /// Its pods name their node, so the scheduler has no say.
    NamesItsNode,
    /// We have neither its template nor a pod of it.
    NoPattern,
}

const MOST_COUNTED: usize = 100_000;
/// A replica with claims has to be put to the nodes afresh, at many times the cost.
const MOST_COUNTED_WITH_CLAIMS: usize = 5_000;

/// Scales the workload up on a copy of the cluster. Nothing is evicted for it.
pub fn like(cluster: &Cluster, namespace: &Sym, owner: &Owner, settings: &Settings) -> Result<Replicas, Uncountable> {
    let mut target = match (cluster.workload(namespace, owner), cluster.pods_under(namespace, owner).first()) {
        (Some(workload), _) => Target::of_workload(cluster, workload),
        (None, Some(pod)) => Target::of_pod(cluster, pod, std::slice::from_ref(*pod)),
        (None, None) => return Err(Uncountable::NoPattern),
    };
    if target.workload.kind == Kind::DaemonSet {
        return Err(Uncountable::DaemonSet);
    }
    if !target.has_template() {
        // The pod that serves as the pattern got its node from the scheduler, and so will its copies.
        Arc::make_mut(&mut target.workload).template.node = None;
    }
    if target.workload.template.node.is_some() {
        return Err(Uncountable::NamesItsNode);
    }
    let Rollout { prototype, current, old, .. } = target.rollout(cluster, &target.workload);
    let current = [current, old].concat();
    let has_claims = !target.workload.claim_templates.is_empty()
        || !target.expected.volumes.is_empty()
        || !target.expected.spec.device_claims.is_empty();
    let most = if has_claims { MOST_COUNTED_WITH_CLAIMS } else { MOST_COUNTED };
    let replicas = (current.len() + most).try_into().unwrap_or(i32::MAX);
    let scaled = Workload { replicas, strategy: Strategy::OnDelete, ..(*target.workload).clone() };
    let mut placer = Placer::new(cluster, &settings.scheduler).only_counting().without_preemption();
    let outcome = Rollout { workload: &scaled, prototype, current, old: Vec::new() }.play(&mut placer);

    let scaled_owner = if target.has_template() { target.workload.as_owner() } else { target.top.clone() };
    let mut zones = by_zone(cluster, placer.cluster(), &cluster.pods_under(namespace, &scaled_owner));
    if let Some(next) = &outcome.stuck {
        name_what_stops(&mut zones, placer.cluster(), next, settings);
    }
    Ok(Replicas {
        workload: format!("{} {namespace}/{}", scaled_owner.kind, scaled_owner.name),
        running: zones.values().map(|zone| zone.running).sum(),
        more: zones.values().map(|zone| zone.more).sum(),
        at_least: outcome.is_complete(),
        zones: zones.into_values().collect(),
        stopped_by: stop(&outcome, placer.cluster(), &target, settings),
        unknowns: caveats::unknowns(cluster, &placer.unknowns),
        assumptions: caveats::assumptions(cluster, settings),
    })
}

fn by_zone(before: &Cluster, after: &Cluster, own: &[&Arc<Pod>]) -> BTreeMap<String, ZoneReplicas> {
    let running = own.iter().filter(|pod| pod.is_active()).filter_map(|pod| pod.node.as_ref()).counts();
    let mut zones = BTreeMap::new();
    for id in after.nodes.all().iter() {
        let node = after.nodes.node(id);
        let name = node.zone().map_or(NO_ZONE, |zone| zone);
        let empty =
            || ZoneReplicas { name: name.into(), running: 0, more: 0, nearest_node: None, stopped_by: Vec::new() };
        let zone = zones.entry(name.to_owned()).or_insert_with(empty);
        let is_new = |pod: &Pod| {
            before.pods.get(&pod.key).is_none_or(|old| old.node.is_none() || !old.is_active() && pod.is_active())
        };
        zone.running += running.get(node.name()).copied().unwrap_or(0);
        zone.more += after.nodes.host(id).residents.iter().filter(|resident| is_new(&resident.pod)).count();
    }
    zones
}

/// A node that the pod is meant for tells more than one that it could never use.
fn name_what_stops(zones: &mut BTreeMap<String, ZoneReplicas>, full: &Cluster, next: &Arc<Pod>, settings: &Settings) {
    let eligible = Case::new(full, next, &Target::of_pod(full, next, &[]), settings).eligible();
    let nodes = explain(full, next, settings).nodes.into_iter().filter(|node| !node.blockers.is_empty());
    let distance = |node: &NodeVerdict| {
        let is_eligible = full.nodes.id(&node.name.as_str().into()).is_some_and(|id| eligible.contains(id));
        (Reverse(is_eligible), node.blockers.len())
    };
    for (name, nodes) in nodes.into_group_map_by(|node| node.zone.clone().unwrap_or_else(|| NO_ZONE.into())) {
        if let Some((zone, nearest)) = zones.get_mut(&name).zip(nodes.into_iter().min_by_key(distance)) {
            (zone.nearest_node, zone.stopped_by) = (Some(nearest.name), nearest.blockers);
        }
    }
}

fn stop(outcome: &Outcome, full: &Cluster, target: &Target, settings: &Settings) -> Option<NodeBlocker> {
    let cause = match (&outcome.stuck, &outcome.refusal) {
        (Some(next), _) if !next.spec.gates.is_empty() => {
            let message = format!("The scheduling gate {} holds every new pod.", words::all(&next.spec.gates));
            return Some(NodeBlocker { reason: unpend_api::Reason::SchedulingGate, message });
        }
        (Some(next), _) => cause::simulated(&Case::new(full, next, target, settings))?,
        (None, refusal) => cause::refusal::cause(full, target, settings, Some(refusal.as_ref()?), None),
    };
    Some(NodeBlocker { reason: cause.reason, message: cause.message() })
}
