//! Room that looks free, or soon will be: terminating pods still hold theirs, and nominated pods hold some in advance.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{NodeId, Pod};
use unpend_sim::Attempt;

use super::{Finding, Pattern};
use crate::{case::Case, words};

/// How far past its grace period a pod may be before it is thought never to finish.
const OVERDUE_SECONDS: i64 = 60;

pub fn reframe(case: &Case, finding: Finding) -> Finding {
    match by_terminating(case).or_else(|| by_nominated(case)) {
        Some(held) => {
            let mut finding = finding.pattern(held.pattern);
            finding.advice = None;
            finding.extend(held);
            finding
        }
        None => finding,
    }
}

fn by_terminating(case: &Case) -> Option<Finding> {
    let hosts = case.cluster().terminating.unordered().filter_map(|pod| case.nodes().id(pod.node.as_ref()?)).collect();
    let leaving = |node| case.nodes().host(node).residents.iter().filter(|resident| resident.pod.terminating.is_some());
    let node = case.nodes().in_order(&hosts).find(|node| case.attempt.fits_without(*node, leaving(*node)))?;
    let pods = leaving(node).map(|resident| &resident.pod).collect_vec();
    let is_overdue = pods
        .iter()
        .filter_map(|pod| pod.terminating)
        .any(|due| case.settings.has_passed(OVERDUE_SECONDS, due) == Some(true));
    let (names, is) = (case.disclosure.pods(pods.iter().copied()), words::agree(pods.len(), "is", "are"));
    let late = if is_overdue { ", past the grace period," } else { "" };
    let finding = Finding::new(format!("it would fit on {} but for {names}, which {is} terminating{late} and still counted", case.nodes().name(node)))
        .pattern(Pattern::HeldByTerminatingPod)
        .blaming(pods.iter().filter_map(|pod| case.disclosure.culprit("Pod", &pod.key, "metadata.deletionTimestamp")))
        .advising("If the terminating pod does not go, look at its finalizers and at its node's kubelet. Force its deletion only when sure that it has stopped.");
    // The verdict on preemption names the pod's own victims.
    let are_victims = case.pod().notes.nominated_node.is_some() && pods.iter().all(|pod| pod.notes.preempted);
    let clauses = if are_victims && !is_overdue { Vec::new() } else { finding.clauses.clone() };
    Some(Finding { passing: !is_overdue, clauses, ..finding })
}

fn by_nominated(case: &Case) -> Option<Finding> {
    let holding = |node: &NodeId| !case.attempt.nominees(*node).is_empty();
    let hosts = (!case.cluster().nominated.is_empty()).then(|| case.conflict.usable.filter(|node| holding(&node)))?;
    let mut without = (!hosts.is_empty()).then(|| case.cluster().clone())?;
    hosts.iter().flat_map(|node| case.attempt.nominees(node)).for_each(|pod| drop(without.take_pod(&pod.key)));
    let freed = Attempt::new(&without, case.pod(), case.profile());
    let node = case.nodes().in_order(&hosts).find(|node| freed.fits(*node))?;
    let nominees: Vec<&Arc<Pod>> = case.attempt.nominees(node).iter().sorted_by_key(|pod| &pod.key).collect();
    let clause = format!(
        "the room on {} is kept for {}, nominated to it",
        case.nodes().name(node),
        case.disclosure.pods(nominees)
    );
    Some(Finding::new(clause).pattern(Pattern::HeldByNominatedPod))
}
