//! Sets the simulation against what the scheduler has done: it may not have tried, or not since things changed.

use unpend_api::Reason;
use unpend_model::{Kind, Sym};
use unpend_sim::{
    Check, Unknown,
    message::parse::{is_known, parse},
};

use super::{Cause, Finding, Pattern, claims};
use crate::{case::Case, stuck::waits_for_the_scheduler, words};

/// How long a pod may go without a `PodScheduled` condition before no scheduler is thought to serve it.
const UNSEEN_SECONDS: i64 = 5;

pub fn cause(case: &Case, simulated: Option<Cause>) -> Option<Cause> {
    let pod = case.pod();
    if let Some(node) = &pod.node {
        return Some(bypassed(case, node));
    }
    if !pod.spec.gates.is_empty() {
        return Some(gated(case, simulated));
    }
    let is_unserved = pod.notes.verdict.is_none() && pod.spec.scheduler.is_some() && !case.profile().serves(&pod.spec);
    let is_blind = case.attempt.unknowns().contains(&Unknown::Unread(Kind::Node));
    match simulated {
        _ if is_unserved => unseen(case),
        _ if is_blind && case.attempt.pre_filter_failure().is_none() => Some(cannot_tell(case)),
        Some(cause) if is_certain(case) => Some(cause),
        Some(_) => Some(cannot_tell(case)),
        None => match (provisioning(case), &pod.notes.verdict) {
            (Some(finding), _) => Some(Cause::new(Reason::VolumeClaim, finding)),
            (None, None) => unseen(case),
            (None, Some(_)) if !case.attempt.unknowns().is_empty() => Some(cannot_tell(case)),
            (None, Some(verdict)) => Some(fits_now(case, &verdict.message)),
        },
    }
}

/// Pods that we cannot see only take room, except that they may also satisfy affinity or even out a spread.
fn is_certain(case: &Case) -> bool {
    let misses_pods =
        case.attempt.unknowns().iter().any(|unknown| matches!(unknown, Unknown::Unread(Kind::Pod) | Unknown::Gap(_)));
    let looks_abroad = case.spec().pod_terms.iter().any(|term| !term.is_local());
    !(misses_pods && looks_abroad && case.conflict.involves(|check| *check == Check::PodAffinity))
}

fn bypassed(case: &Case, node: &Sym) -> Cause {
    let claims = case.pod().claims().filter_map(|(_, key)| case.cluster().claims.get(&key));
    let waiting: Vec<_> =
        claims.filter(|claim| waits_for_the_scheduler(case.cluster(), claim)).map(|claim| &claim.key.name).collect();
    let clause = format!(
        "the pod sets nodeName: {node} and so skips the scheduler, but claim {} waits for the scheduler to choose its node",
        words::all(&waiting)
    );
    let culprits =
        waiting.into_iter().filter_map(|name| case.neighbour("PersistentVolumeClaim", name, "spec.storageClassName"));
    Cause::new(
        Reason::VolumeClaim,
        Finding::new(clause).pattern(Pattern::NodeNameBypass).blaming(case.own_field("nodeName")).blaming(culprits),
    )
}

fn gated(case: &Case, simulated: Option<Cause>) -> Cause {
    let gates = &case.spec().gates;
    let holds = format!(
        "the scheduling {} {} the pod",
        words::agree(gates.len(), "gate", "gates"),
        format_args!("{} {}", words::all(gates), words::agree(gates.len(), "holds", "hold"))
    );
    let mut finding = match simulated {
        Some(cause) => {
            let mut finding = Finding::new(format!("{holds}, and it would not fit even so"));
            finding.clauses.extend(cause.finding.clauses);
            finding
        }
        None if case.attempt.unknowns().is_empty() => Finding::new(format!("{holds}, which would otherwise fit")),
        None => Finding::new(format!("{holds}, and we cannot tell whether it would otherwise fit")),
    };
    finding.passing = true;
    let advice = format!(
        "Wait for the controller that owns {} to lift it, or ask that controller why it does not.",
        words::all(gates)
    );
    Cause::new(Reason::SchedulingGate, finding.blaming(case.own_field("schedulingGates")).advising(advice))
}

/// The scheduler writes no condition while it waits for a provisioner.
fn provisioning(case: &Case) -> Option<Finding> {
    let claims = case.pod().claims().filter_map(|(_, key)| case.cluster().claims.get(&key));
    claims.filter(|claim| claim.bound_volume().is_none()).find_map(|claim| {
        let finding = claims::provisioning(case, claim, case.cluster().storage_classes.named(claim.class_name()?)?);
        (claim.selected_node.is_some() || finding.pattern == Some(Pattern::ProvisioningFailed)).then_some(finding)
    })
}

fn unseen(case: &Case) -> Option<Cause> {
    let pod = case.pod();
    if case.settings.has_passed(UNSEEN_SECONDS, pod.created) == Some(false) {
        return None;
    }
    let finding = match &pod.spec.scheduler {
        Some(name) => {
            let known = case.settings.scheduler.profiles.iter().map(|profile| profile.name.as_str());
            let hint = words::near_miss(name, known)
                .map(|meant| format!(", and {meant} was probably meant"))
                .unwrap_or_default();
            Finding::new(format!(
                "no scheduler has looked at the pod: it names the scheduler {name}, which does not answer{hint}"
            ))
            .pattern(Pattern::UnservedScheduler)
            .blaming(case.own_field("schedulerName"))
            .advising(format!("If the scheduler {name} is meant to exist, start it."))
        }
        None => {
            let fit = if case.attempt.unknowns().is_empty() { ", although it would fit" } else { "" };
            Finding::new(format!("the default scheduler has not looked at the pod{fit}"))
                .pattern(Pattern::SchedulerSilent)
                .advising(
                    "Check that kube-scheduler is running and holds its lease, and that its queue is not backed up.",
                )
        }
    };
    Some(Cause::new(Reason::NoScheduler, finding))
}

fn cannot_tell(case: &Case) -> Cause {
    let because =
        crate::caveats::unknowns(case.cluster(), case.attempt.unknowns()).into_iter().next().unwrap_or_default();
    let mut because = because.trim_end_matches('.').to_owned();
    if let Some(first) = because.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    let said = case
        .pod()
        .notes
        .verdict
        .as_ref()
        .map(|verdict| format!("the scheduler says {}", words::quote(&verdict.message)));
    Cause::new(
        Reason::Unexplained,
        Finding::new(format!("we cannot tell why the pod is Pending, because {because}"))
            .and(said)
            .pattern(Pattern::CannotTell),
    )
}

/// We name no culprit here: as far as we can see there is none.
fn fits_now(case: &Case, said: &str) -> Cause {
    let place = case.name_nodes(&case.failures.feasible);
    // An error, or a reason of a plugin that we do not have, will not go away with a retry.
    let is_strange = parse(said).is_none_or(|said| !said.counts.keys().all(|reason| is_known(reason)));
    let finding = if is_strange {
        Finding::new(format!("the pod would fit on {place}, but the scheduler says {}", words::quote(said)))
            .pattern(Pattern::SchedulerDisagrees)
    } else {
        let clause = format!(
            "the pod fits on {place} now, and the scheduler has yet to try it again, which can take five minutes"
        );
        let doubt = "if it stays Pending longer, the scheduler has a custom profile or a stale cache".to_owned();
        Finding { passing: true, ..Finding::new(clause).and(doubt).pattern(Pattern::RetryDue) }
    };
    Cause::new(Reason::Unexplained, finding)
}
