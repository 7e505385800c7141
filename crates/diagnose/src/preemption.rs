//! Whether evicting pods of lower priority would help, and from which priority on.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use unpend_api::{self as api, PreemptionVerdict, Victim};
use unpend_model::{Kind, NodeId, Pod, Resident};
use unpend_sim::{
    Unknown,
    preemption::{Candidate, Ineligible, Preemption, priority_needed},
    rollout,
};

use crate::{
    case::Case,
    cause::{Cause, Pattern},
    caveats, words,
};

#[derive(Default)]
pub struct Judgement {
    pub status: api::Preemption,
    /// A clause for the cause, when the scheduler is making room or is about to.
    pub under_way: Option<String>,
    /// The lowest priority at which a pod that may preempt would find victims, if this one does not.
    pub useful_priority: Option<i32>,
    pub unknowns: Vec<String>,
}

pub fn judge(case: &Case, cause: &Cause) -> Judgement {
    if cause.finding.pattern == Some(Pattern::CannotTell) {
        return plain(
            PreemptionVerdict::CannotHelp,
            "We know of no eviction that would help, but we cannot see enough to be sure.",
        );
    }
    let mut judgement = verdict(case);
    if judgement.status.node.is_some() && case.cluster().coverage.unread.contains_key(&Kind::PodDisruptionBudget) {
        judgement.unknowns = caveats::unknowns(case.cluster(), &[Unknown::Unread(Kind::PodDisruptionBudget)]);
    }
    judgement
}

fn verdict(case: &Case) -> Judgement {
    let (search, own_priority) = (Preemption::new(&case.attempt), case.pod().priority());
    if case.fits() {
        return plain(PreemptionVerdict::CannotHelp, "No eviction is needed: room is not what the pod lacks.");
    }
    if !case.profile().preempts {
        return plain(PreemptionVerdict::Disabled, "The scheduler's profile has preemption turned off.");
    }
    match search.ineligible() {
        Some(Ineligible::UnderWay(node)) => {
            let victims = search.leaving(node).collect_vec();
            let clause = format!(
                "the scheduler has evicted {} from {} and waits for that to finish",
                case.disclosure.pods(victims.iter().copied()),
                case.nodes().name(node)
            );
            let status = with_victims(case, PreemptionVerdict::InProgress, words::sentence([&clause]), node, victims);
            Judgement { status, under_way: Some(clause), ..Judgement::default() }
        }
        Some(Ineligible::PolicyNever) => {
            let useful_priority = search.candidates().next().map(|_| own_priority).or_else(|| threshold(case));
            let otherwise = match useful_priority {
                Some(needed) if needed <= own_priority => "its priority would otherwise be enough".into(),
                Some(needed) => format!("it would also need priority {needed}"),
                None => "no eviction would make room anyway".into(),
            };
            let message = format!("The pod has preemptionPolicy: Never, so it evicts nobody; {otherwise}.");
            Judgement { useful_priority, ..plain(PreemptionVerdict::Disabled, &message) }
        }
        None => match search.best(case.profile()) {
            Some(best) => {
                let clause = format!("the scheduler can make room by {}", eviction(case, &best));
                let status = with_candidate(case, PreemptionVerdict::Helps, words::sentence([&clause]), &best);
                Judgement { status, under_way: Some(clause), ..Judgement::default() }
            }
            None => at_higher_priority(case),
        },
    }
}

fn at_higher_priority(case: &Case) -> Judgement {
    let Some(needed) = threshold(case) else {
        let only_itself = case.target.has_template() && priority_needed(&case.attempt, |_| false).is_some();
        return plain(
            PreemptionVerdict::CannotHelp,
            match only_itself {
                true => {
                    "The only pods whose eviction would make room are this workload's own replicas, which gains nothing."
                }
                false => "At no priority would evicting pods from one node make room there.",
            },
        );
    };
    let own = own_replicas(case);
    let search = Preemption::at_priority(&case.attempt, needed);
    let is_others =
        |candidate: &Candidate| !candidate.victims.iter().all(|victim| own.contains(&Arc::as_ptr(&victim.pod)));
    let best = search.best(case.profile()).filter(is_others).or_else(|| search.candidates().find(is_others));
    let opening = format!(
        "At priority {needed} or more, where the pod has {}, the scheduler would make room",
        case.pod().priority()
    );
    let mut status = match best {
        Some(best) => with_candidate(
            case,
            PreemptionVerdict::NeedsHigherPriority,
            format!("{opening} by {}.", eviction(case, &best)),
            &best,
        ),
        None => {
            plain(
                PreemptionVerdict::NeedsHigherPriority,
                &format!("{opening}, but perhaps at the cost of the workload's own replicas."),
            )
            .status
        }
    };
    status.priority_needed = Some(needed);
    Judgement { status, useful_priority: Some(needed), ..Judgement::default() }
}

fn threshold(case: &Case) -> Option<i32> {
    let own = own_replicas(case);
    let spared = |resident: &Resident| !own.is_empty() && own.contains(&Arc::as_ptr(&resident.pod));
    priority_needed(&case.attempt, spared).filter(|needed| *needed > case.pod().priority())
}

/// The running pods of the workload's current revision.
fn own_replicas(case: &Case) -> FxHashSet<*const Pod> {
    let (cluster, target) = (case.cluster(), case.target);
    let is_current = rollout::is_current(cluster, &target.workload);
    cluster
        .pods_under(target.namespace(), &target.top)
        .into_iter()
        .filter(|pod| is_current(pod))
        .map(Arc::as_ptr)
        .collect()
}

fn eviction(case: &Case, candidate: &Candidate) -> String {
    let victims = case.disclosure.pods(candidate.victims.iter().map(|victim| &victim.pod));
    let budgets = match candidate.budget_violations {
        0 => "",
        _ => ", even against a PodDisruptionBudget, which preemption treats only as a preference",
    };
    format!("evicting {victims} from {}{budgets}", case.nodes().name(candidate.node))
}

fn plain(verdict: PreemptionVerdict, message: &str) -> Judgement {
    Judgement {
        status: api::Preemption { verdict, message: message.into(), ..api::Preemption::default() },
        ..Judgement::default()
    }
}

fn with_candidate(case: &Case, verdict: PreemptionVerdict, message: String, candidate: &Candidate) -> api::Preemption {
    let victims = candidate.victims.iter().map(|victim| &victim.pod).collect();
    api::Preemption {
        pdb_violations: candidate.budget_violations as u32,
        ..with_victims(case, verdict, message, candidate.node, victims)
    }
}

fn with_victims(
    case: &Case,
    verdict: PreemptionVerdict,
    message: String,
    node: NodeId,
    victims: Vec<&Arc<Pod>>,
) -> api::Preemption {
    let (shown, hidden): (Vec<_>, Vec<_>) =
        victims.into_iter().partition(|pod| case.disclosure.shows(&pod.key.namespace));
    let victim = |pod: &Arc<Pod>| Victim { namespace: pod.key.namespace.to_string(), name: pod.key.name.to_string() };
    api::Preemption {
        verdict,
        message,
        node: Some(case.nodes().name(node).to_string()),
        victims: shown.into_iter().map(victim).collect(),
        victims_in_other_namespaces: (!hidden.is_empty()).then_some(hidden.len() as u32),
        ..api::Preemption::default()
    }
}
