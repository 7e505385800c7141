//! The other end of a blame that crosses namespaces: a diagnosis for the workload whose rule keeps others Pending.

use std::collections::BTreeMap;

use itertools::Itertools;
use unpend_api::{Culprit, DiagnosisStatus, Reason, Remedy, RootCause, State};
use unpend_model::{Owner, Sym};
use unpend_sim::Check;

use crate::{
    Audience, Diagnosis, Pattern,
    case::Case,
    cause::{
        affinity::selector,
        anti_affinity::{repelling_pods, term_field},
    },
    diagnosis::public_message,
    disclosure::Disclosure,
    remedy::Found,
    target::Target,
    words,
};

/// One stuck workload's complaint against one in another namespace. It holds nothing of the complainant but counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocking {
    namespace: Sym,
    workload: Owner,
    term: String,
    culprit: Option<Culprit>,
    remedies: Vec<Remedy>,
    pods: usize,
}

pub(crate) fn behind(case: &Case, found: &Found, pods: usize) -> Vec<Blocking> {
    // A term counts even where it is not the only thing in the way, so long as dropping it would open a node.
    let opened = case.failing_only(&Check::ExistingAntiAffinity);
    let is_deciding = case.conflict.deciding.contains(&Check::ExistingAntiAffinity);
    let nodes = if is_deciding { &case.conflict.usable } else { &opened };
    if nodes.is_empty() || case.fits() {
        return Vec::new();
    }
    let abroad =
        repelling_pods(case, nodes).into_iter().filter(|(pod, ..)| pod.key.namespace != case.pod().key.namespace);
    let complaints = abroad.map(|(pod, term, _)| {
        let other = Target::of_pod(case.cluster(), pod, std::slice::from_ref(pod));
        let its_own = Disclosure::new(Audience::OwnNamespace, other.namespace());
        Blocking {
            term: format!("{} by {}", selector(term), term.topology_key),
            culprit: its_own.culprit(&other.top.kind, &other.key(), other.field(&term_field(pod, term))),
            remedies: found.remedies_for(other.namespace(), &other.top),
            namespace: other.namespace().clone(),
            workload: other.top,
            pods,
        }
    });
    complaints.unique_by(|complaint| (complaint.namespace.clone(), complaint.workload.clone())).collect()
}

/// One diagnosis for each workload that is complained of, by namespace and name.
pub fn merge_blocking<'a>(complaints: impl IntoIterator<Item = &'a Blocking>) -> Vec<(Sym, Owner, Diagnosis)> {
    let mut by_workload: BTreeMap<_, Vec<&Blocking>> = BTreeMap::new();
    for complaint in complaints {
        by_workload.entry((&complaint.namespace, &complaint.workload)).or_default().push(complaint);
    }
    by_workload
        .into_iter()
        .map(|((namespace, workload), all)| (namespace.clone(), workload.clone(), merged(&all)))
        .collect()
}

fn merged(complaints: &[&Blocking]) -> Diagnosis {
    let terms = complaints.iter().map(|complaint| &complaint.term).sorted().dedup();
    let pods = words::count(complaints.iter().map(|complaint| complaint.pods).sum(), "pod");
    let message = format!(
        "This workload's anti-affinity ({}) reaches into other namespaces, and keeps {pods} of {} there Pending.",
        words::some(terms),
        words::count(complaints.len(), "workload"),
    );
    // A fix is proven only if it is for every complainant.
    let proven = |remedy: &Remedy| {
        complaints.iter().all(|one| one.remedies.iter().any(|own| own.summary == remedy.summary && own.verified))
    };
    let remedies = complaints.iter().flat_map(|complaint| &complaint.remedies).unique_by(|remedy| &remedy.summary);
    let mut status = DiagnosisStatus {
        state: State::Blocking,
        root_cause: RootCause {
            reason: Reason::ExistingPodAntiAffinity,
            pattern: Some(Pattern::CrossNamespace.name().into()),
            message,
            culprits: complaints.iter().filter_map(|complaint| complaint.culprit.clone()).sorted().dedup().collect(),
        },
        remedies: remedies.map(|remedy| Remedy { verified: proven(remedy), ..remedy.clone() }).collect(),
        ..DiagnosisStatus::default()
    };
    status.preemption.message = "This workload's own pods are not what is stuck.".into();
    status.finish();
    Diagnosis { public_message: public_message(&status), status, blocking: Vec::new() }
}
