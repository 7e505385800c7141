//! Rollouts that wait for themselves, and pods that a fixed template has left behind.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{Cluster, Kind, Pod, Strategy};
use unpend_sim::{Placer, rollout};

use super::{Finding, Pattern};
use crate::{case::Case, disclosure::Disclosure, stuck::replaces_pending_pods, target::Target};

pub fn reframe(case: &Case, finding: Finding) -> Finding {
    let workload = &case.target.workload;
    if is_stale(case) {
        let (kind, pod) = (workload.kind.name(), &case.pod().key.name);
        let clause = format!(
            "pod {pod} comes from an older template, and a {kind} does not replace a stuck pod until you delete it"
        );
        return precede(
            Finding::new(clause).pattern(Pattern::StalePod).blaming(case.neighbour("Pod", pod, "")),
            finding,
        );
    }
    match !finding.passing && waits_for_old_pods(case) {
        true => precede(deadlock(case.target, &case.disclosure), finding),
        false => finding,
    }
}

pub fn precede(mut first: Finding, mut second: Finding) -> Finding {
    second.advice = None;
    first.extend(second);
    first
}

pub fn is_stale(case: &Case) -> bool {
    let target = case.target;
    target.has_template()
        && target.sample.is_none()
        && !replaces_pending_pods(&target.workload)
        && case.pod().notes.verdict.is_some()
}

/// The running pods of earlier revisions, which a rolling update keeps until new ones are up.
pub fn old_pods(cluster: &Cluster, target: &Target) -> Vec<Arc<Pod>> {
    let workload = &target.workload;
    if !matches!(workload.strategy, Strategy::Rolling { .. }) {
        return Vec::new();
    }
    let is_current = rollout::is_current(cluster, workload);
    let pods = cluster.pods_under(target.namespace(), &workload.as_owner()).into_iter();
    pods.filter(|pod| pod.is_active() && pod.node.is_some() && !is_current(pod)).cloned().collect_vec()
}

fn waits_for_old_pods(case: &Case) -> bool {
    let old = old_pods(case.cluster(), case.target);
    let mut placer = Placer::new(case.cluster(), &case.settings.scheduler).only_counting().without_preemption();
    old.iter().for_each(|pod| drop(placer.delete(&pod.key)));
    !old.is_empty() && placer.place(case.pod()).is_some()
}

pub fn deadlock(target: &Target, disclosure: &Disclosure) -> Finding {
    let workload = &target.workload;
    let Strategy::Rolling { max_surge, max_unavailable } = workload.strategy else { return Finding::default() };
    let (replicas, allowed) = (workload.wanted(), max_unavailable.rounded_down(workload.wanted()));
    let (why, field) = match workload.kind {
        Kind::DaemonSet => (format!("maxSurge is {max_surge}"), "spec.updateStrategy.rollingUpdate.maxSurge"),
        _ => {
            let why = match max_unavailable {
                unpend_model::Share::Percent(_) => {
                    format!("maxUnavailable {max_unavailable} of {replicas} rounds down to {allowed}")
                }
                unpend_model::Share::Count(_) => format!("maxUnavailable is {allowed}"),
            };
            (why, "spec.strategy.rollingUpdate.maxUnavailable")
        }
    };
    Finding::new(format!("the rollout waits for itself: {why}, so the old pods stay until a new one runs, and they are what is in its way"))
        .pattern(Pattern::RolloutDeadlock)
        .blaming(disclosure.culprit(workload.kind.name(), &workload.key, field))
}
