//! The harm of a change that shows as no Pending pod.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{Cluster, Phase, Pod, Sym};

use super::Change;
use crate::{
    Audience, Settings, Stuck,
    disclosure::Disclosure,
    outage::{LostNodes, belongs_to_its_node, counts_dark_zones},
    replay::Aftermath,
    words,
};

pub fn all(before: &Cluster, change: &Change, settings: &Settings, aftermath: &Aftermath) -> Vec<String> {
    let mut warnings = Vec::from_iter(lost_pods(aftermath));
    warnings.extend(preempted(before, aftermath));
    warnings.extend(rejected_by_kubelets(aftermath));
    warnings.extend(blocked_drains(before, change, aftermath));
    warnings.extend(held_by_dark_zones(before, change, settings, aftermath));
    warnings
}

fn in_full() -> Disclosure {
    Disclosure::new(Audience::Everything, &Sym::default())
}

fn lost_pods(Aftermath { lost, .. }: &Aftermath) -> Option<String> {
    let them = words::agree(lost.len(), "it", "them");
    (!lost.is_empty())
        .then(|| format!("No controller owns {}, so the change deletes {them} for good.", in_full().pods(lost)))
}

fn preempted(before: &Cluster, aftermath: &Aftermath) -> Option<String> {
    let victims = aftermath.preempted.iter().filter(|pod| before.pods.get(&pod.key).is_some()).collect_vec();
    let (pods, owners) =
        (words::count(victims.len(), "running pod"), in_full().owners(before, victims.iter().copied()));
    (!victims.is_empty())
        .then(|| format!("To make room, the scheduler would evict {pods}, of {owners} or others like them."))
}

/// A pod that names its node skips the scheduler. The kubelet then fails it, and it is never Pending for long.
fn rejected_by_kubelets(Aftermath { cluster, pinned, .. }: &Aftermath) -> Vec<String> {
    let rejection = |pod: &Arc<Pod>| {
        let name = pod.node.as_ref()?;
        let why = match cluster.nodes.id(name).map(|id| cluster.nodes.host(id)) {
            None => "which does not exist, so they would never run".into(),
            Some(host) => {
                let (resource, _) = pod.footprint.requests.iter().find(|(resource, _)| host.free(resource) < 0)?;
                format!(
                    "which has too little {} left, so its kubelet would reject them",
                    words::resource_name(&resource)
                )
            }
        };
        Some(format!("The pods of {} set nodeName: {name}, {why}.", in_full().owners(cluster, [pod])))
    };
    pinned.iter().filter_map(rejection).unique().collect()
}

fn blocked_drains(before: &Cluster, change: &Change, aftermath: &Aftermath) -> Vec<String> {
    let drained = change.outage.drained_nodes(before);
    let residents =
        drained.iter().flat_map(|node| before.nodes.host(node).residents.iter()).map(|resident| &resident.pod);
    // The eviction API asks no budget about a pod that has not started.
    let evicted = residents.filter(|pod| pod.is_active() && pod.phase == Phase::Running && !belongs_to_its_node(pod));
    let evicted = evicted.sorted_by_key(|pod| &pod.key).collect_vec();
    let guarded = evicted.iter().flat_map(|pod| before.budgets.selecting(pod).map(move |budget| (&budget.key, *pod)));
    let waiting = aftermath.stuck.iter().flat_map(|stuck| &stuck.pods);
    let waiting = waiting.flat_map(|pod| before.budgets.selecting(pod)).counts_by(|budget| &budget.key);
    let mut warnings = Vec::new();
    for (key, guarded) in guarded.into_group_map().into_iter().sorted_by_key(|(key, _)| *key) {
        let Some(budget) = before.budgets.get(key) else { continue };
        let allowed = usize::try_from(budget.disruptions_allowed).unwrap_or(0);
        let why = match allowed {
            0 => "allows no disruption".into(),
            _ if guarded.len().min(waiting.get(key).copied().unwrap_or(0)) > allowed => {
                format!("allows {}, and the replacements would find no node", words::count(allowed, "disruption"))
            }
            _ => continue,
        };
        warnings.push(format!(
            "The drain would hang on {}: PodDisruptionBudget {} {why}.",
            in_full().pods(guarded),
            budget.key
        ));
    }
    let contested = evicted.iter().copied().filter(|pod| before.budgets.selecting(pod).count() > 1).collect_vec();
    warnings.extend((!contested.is_empty()).then(|| {
        format!(
            "The drain would fail on {}: a pod under two PodDisruptionBudgets cannot be evicted.",
            in_full().pods(contested)
        )
    }));
    warnings
}

/// In a real outage the nodes stay registered until someone removes them, and spread constraints go on counting them.
fn held_by_dark_zones(before: &Cluster, change: &Change, settings: &Settings, aftermath: &Aftermath) -> Option<String> {
    let lost = change.outage.lost_nodes(before);
    lost.iter()
        .flat_map(|node| before.nodes.host(node).residents.iter())
        .find(|resident| counts_dark_zones(&resident.pod))?;
    let meanwhile = change.play(before, settings, LostNodes::Unreachable, &mut Vec::new()).ok()?;
    let anyway: rustc_hash::FxHashSet<_> =
        aftermath.stuck.iter().map(|stuck| (&stuck.namespace, &stuck.workload)).collect();
    let held = meanwhile.stuck.iter().filter(|stuck| {
        !anyway.contains(&(&stuck.namespace, &stuck.workload)) && stuck.pods.iter().any(|pod| counts_dark_zones(pod))
    });
    let held = held.map(Stuck::title).collect_vec();
    (!held.is_empty()).then(|| {
        format!(
            "Until the lost nodes are deleted, spread constraints count them as empty, which keeps pods of {} Pending. Set nodeTaintsPolicy: Honor on the constraints.",
            words::some(held)
        )
    })
}
