//! Passes on what Karpenter and Cluster Autoscaler have said about the pod.

use unpend_api::State;
use unpend_model::Event;

use super::Cause;
use crate::{case::Case, words};

/// Both give up on a node that has not come within a quarter of an hour.
const SCALE_UP_SECONDS: i64 = 15 * 60;

pub fn pass_on(case: &Case, cause: &mut Cause) {
    let pod = case.pod();
    let events = case.cluster().events.owned_by(&pod.key.namespace, "Pod", &pod.key.name);
    let about_this_pod = events.into_iter().filter(|event| event.about.uid.is_empty() || *event.about.uid == *pod.uid);
    let verdicts = about_this_pod.filter_map(|event| Some((event, verdict(event)?)));
    let Some((event, (who, adds_a_node))) = verdicts.max_by_key(|(event, verdict)| (event.last_seen, verdict.1)) else {
        return;
    };
    let is_overdue = case.settings.has_passed(SCALE_UP_SECONDS, event.last_seen) == Some(true);
    let says = match (adds_a_node, is_overdue) {
        (true, false) => "is adding a node",
        (true, true) => "began to add a node that has not come",
        (false, _) => "will not add a node",
    };
    cause.finding.clauses.push(format!("{who} {says}: {}", words::quote(&event.message)));
    if adds_a_node && !is_overdue {
        cause.state = State::Waiting;
    }
}

/// Who speaks, and whether a node is coming.
fn verdict(event: &Event) -> Option<(&'static str, bool)> {
    match (event.reason.as_str(), event.source.contains("karpenter") || event.source.contains("eks-auto-mode")) {
        ("Nominated", _) => Some(("Karpenter", true)),
        ("FailedScheduling", true) => Some(("Karpenter", false)),
        ("TriggeredScaleUp", _) => Some(("Cluster Autoscaler", true)),
        ("NotTriggerScaleUp" | "FailedScaleUp", _) => Some(("Cluster Autoscaler", false)),
        _ => None,
    }
}
