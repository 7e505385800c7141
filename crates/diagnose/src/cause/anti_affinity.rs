//! Anti-affinity: the pod's own terms, and other pods' terms that select it.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{NodeSet, Pod, PodTerm, Rule, Shared};
use unpend_sim::{Check, filter::inter_pod_affinity::repellers, matching::selects};

use super::{
    Finding, Pattern,
    affinity::{is_per_node, pods_near, selector},
};
use crate::{case::Case, disclosure::owners_of, target::Target, words};

const FIELD: &str = "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution";

pub fn own(case: &Case, index: usize, nodes: &NodeSet) -> Finding {
    let Some(term) = case.spec().terms(Rule::AntiAffinity).nth(index) else { return Finding::default() };
    let matched = pods_near(case, &Check::PodAntiAffinity(index), &term.topology_key, nodes);
    let strangers = matched.iter().copied().filter(|pod| !case.is_own(pod)).collect_vec();
    let is_added = index >= case.target.written().terms(Rule::AntiAffinity).count() && case.target.sample.is_some();
    let whose =
        if is_added { "an anti-affinity term that admission added to the pod" } else { "the pod's own anti-affinity" };
    let rule = format!("{whose} ({} by {})", selector(term), term.topology_key);
    let place = case.name_domains(&term.topology_key, nodes);

    let finding = if matched.is_empty() {
        Finding::new(format!("{rule} matches a pod that is nominated to {place}"))
    } else if strangers.is_empty() {
        let unit = if is_per_node(&term.topology_key) { "node" } else { "domain" };
        Finding::new(format!("{rule} allows one replica per {unit}, and there is already one on {place}"))
            .pattern(Pattern::MoreReplicasThanDomains)
    } else {
        let abroad = strangers.iter().all(|pod| pod.key.namespace != case.pod().key.namespace);
        let also = if selects_itself(case, term) { "also " } else { "" };
        let owners = case.disclosure.owners(case.cluster(), strangers);
        Finding::new(format!("{rule} {also}matches {owners}, which rules out {place}")).pattern(if abroad {
            Pattern::CrossNamespace
        } else {
            Pattern::BroadSelector
        })
    };
    let finding = finding.blaming(case.own_field(&format!("{FIELD}[{index}]")));
    match is_added {
        true => finding.pattern(Pattern::AddedByAdmission).advising(
            "The template has no such term. Change the mutating webhook or policy that adds it, or exempt this workload.",
        ),
        false => finding,
    }
}

fn selects_itself(case: &Case, term: &PodTerm) -> bool {
    let pod = case.pod();
    selects(case.cluster(), term, &pod.key.namespace, &pod.key.namespace, &pod.labels)
}

/// One pod for each term that keeps this pod off some of `nodes`, with how many of them, the most first.
pub fn repelling_pods<'a>(case: &'a Case, nodes: &NodeSet) -> Vec<(&'a Arc<Pod>, &'a Shared<PodTerm>, usize)> {
    let mut found = Vec::new();
    for holders in repellers(case.cluster(), case.pod()) {
        let column = case.nodes().label(&holders.term.topology_key);
        let mut held = vec![false; column.domain_bound()];
        holders.nodes.iter().for_each(|node| held[column.domain(*node).index()] = column.value_on(*node).is_some());
        let blocked = nodes.filter(|node| held[column.domain(node).index()]).len();
        let hosts: NodeSet = holders.nodes.iter().copied().collect();
        let residents = case.nodes().in_order(&hosts).flat_map(|node| case.nodes().host(node).residents.iter());
        let carriers = residents.map(|resident| &resident.pod).filter(|pod| pod.key.namespace == holders.namespace);
        let carriers =
            carriers.filter(|pod| pod.spec.pod_terms.contains(&holders.term)).take(if blocked > 0 { 20 } else { 0 });
        found.extend(owners_of(case.cluster(), carriers).into_iter().map(|(.., pod)| (pod, &holders.term, blocked)));
    }
    found.sort_by_key(|(pod, _, blocked)| (case.is_own(pod), std::cmp::Reverse(*blocked), &pod.key));
    found
}

pub fn theirs(case: &Case, nodes: &NodeSet) -> Finding {
    let repelling = repelling_pods(case, nodes);
    let place = repelling
        .first()
        .map_or_else(|| case.name_nodes(nodes), |(_, term, _)| case.name_domains(&term.topology_key, nodes));
    let Some(&(first, term, _)) = repelling.first() else {
        return Finding::new(format!("the anti-affinity of a pod that is nominated to {place} selects this pod"));
    };
    if case.is_own(first) {
        let clause = format!(
            "the anti-affinity of the workload's running pods ({} by {}) keeps this one off {place}",
            selector(term),
            term.topology_key
        );
        return Finding::new(clause).blaming(case.own_field(FIELD));
    }
    let strangers = repelling.iter().filter(|(pod, ..)| !case.is_own(pod)).collect_vec();
    let owners = case.disclosure.owners(case.cluster(), strangers.iter().map(|(pod, ..)| *pod));
    let abroad = first.key.namespace != case.pod().key.namespace;
    let reach =
        if term.namespace_selector.as_ref().is_some_and(|all| all.is_empty()) { " in all namespaces" } else { "" };
    let mut finding = match case.disclosure.shows(&first.key.namespace) {
        true => Finding::new(format!(
            "the anti-affinity of {owners} ({}{reach}, by {}) selects this pod and keeps it off {place}",
            selector(term),
            term.topology_key
        )),
        false => Finding::new(format!(
            "the anti-affinity of {owners} selects this pod and keeps it off {}",
            words::count(nodes.len(), "node")
        ))
        .advising(
            "Ask a cluster administrator: `kubectl get sdiag -A` shows the other workload as Blocking, with its fix.",
        ),
    };
    if first.owner.is_none() && finding.advice.is_none() {
        finding =
            finding.advising("That term cannot be changed on a running pod: create the other pod again without it.");
    }
    for (pod, term, _) in strangers.into_iter().take(3) {
        let other = Target::of_pod(case.cluster(), pod, std::slice::from_ref(*pod));
        finding.culprits.extend(case.disclosure.culprit(
            &other.top.kind,
            &other.key(),
            other.field(&term_field(pod, term)),
        ));
    }
    finding.pattern(if abroad { Pattern::CrossNamespace } else { Pattern::BroadSelector })
}

/// The path of a pod's term within its spec.
pub fn term_field(pod: &Pod, term: &Shared<PodTerm>) -> String {
    format!("{FIELD}[{}]", pod.spec.terms(Rule::AntiAffinity).position(|known| known == term).unwrap_or(0))
}
