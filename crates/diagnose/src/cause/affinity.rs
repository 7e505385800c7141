//! The pod's required affinity to other pods.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{LabelSelector, Labels, NodeSet, Pod, PodTerm, Rule, Sym};
use unpend_sim::{Check, matching::selected_groups};

use super::{Finding, Pattern};
use crate::{case::Case, disclosure::SAMPLE, words};

pub fn describe(case: &Case, nodes: &NodeSet) -> Finding {
    let terms = case.spec().terms(Rule::Affinity).collect_vec();
    let home = case.target.namespace();
    let field = |index: usize| {
        case.own_field(&format!("affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[{index}]"))
    };
    if let Some((index, term)) =
        terms.iter().find_position(|term| selected_groups(case.cluster(), term, home).is_empty())
        && !term.selector.as_ref().is_some_and(|selector| selector.matches(&case.pod().labels))
    {
        let hint = match (correction(case, term), elsewhere(case, term)) {
            (Some(meant), _) => format!(", and {meant} was probably meant"),
            (_, Some(other)) if case.disclosure.shows(&other) => {
                format!(": such pods run in {other}, where the term does not look")
            }
            (_, Some(_)) => ": such pods run only in namespaces where the term does not look".into(),
            _ => String::new(),
        };
        let clause = format!(
            "the pod must run beside pods that match {}, but no pod does, not even itself{hint}",
            selector(term)
        );
        return Finding::new(clause).pattern(Pattern::MatchesNothing).blaming(field(index));
    }
    let wanted = words::all(terms.iter().map(|term| format!("{} (by {})", selector(term), term.topology_key)));
    let inside = case.attempt.scope() - &case.failing(&Check::PodAffinity);
    let clause = if inside.is_empty() {
        match terms.iter().find(|term| case.nodes().label(&term.topology_key).values().next().is_none()) {
            Some(term) => format!("the pod must run beside {wanted}, but no node has the label {}", term.topology_key),
            None => format!(
                "the pod must run beside one pod that matches {wanted}, and there is none near {}",
                case.name_nodes(nodes)
            ),
        }
    } else {
        let partners = case
            .disclosure
            .owners(case.cluster(), pods_near(case, &Check::PodAffinity, &terms[0].topology_key, &inside));
        let futile =
            if terms.iter().any(|term| is_per_node(&term.topology_key)) { ", so new nodes will not help" } else { "" };
        let partners = if partners.is_empty() { partners } else { format!(", that is {partners},") };
        format!(
            "the pod must run beside {wanted}{partners} which leaves only {}{futile}",
            case.name_domains(&terms[0].topology_key, &inside)
        )
    };
    Finding::new(clause).blaming(field(0))
}

pub fn is_per_node(key: &Sym) -> bool {
    key == unpend_model::Node::HOSTNAME
}

pub fn selector(term: &PodTerm) -> String {
    match &term.selector {
        Some(selector) if selector.is_empty() => "every pod".into(),
        Some(selector) => selector.to_string(),
        None => "no labelSelector".into(),
    }
}

/// A sample of the pods that count toward `check` in the domains of `nodes`.
pub fn pods_near<'a>(case: &'a Case, check: &Check, key: &Sym, nodes: &NodeSet) -> Vec<&'a Arc<Pod>> {
    let column = case.nodes().label(key);
    let mut wanted = vec![false; column.domain_bound()];
    nodes.iter().for_each(|node| wanted[column.domain(node).index()] = true);
    let hosts = case.nodes().order().iter().copied().filter(|node| wanted[column.domain(*node).index()]);
    let on = |node| case.attempt.contributors(check, node).map(|resident| &resident.pod);
    hosts.flat_map(on).take(SAMPLE).collect()
}

/// The term's selector with a slip in one value put right, if pods of the namespace then match it.
pub fn correction(case: &Case, term: &PodTerm) -> Option<LabelSelector> {
    let (written, home) = (term.selector.as_ref()?, case.target.namespace());
    let groups = case.cluster().groups_matching(Some(home), &LabelSelector::default());
    let mut slips = written.required_values().filter_map(|(key, values)| {
        let known = groups.iter().filter_map(|(_, group)| group.labels.get(key)).unique().map(Sym::as_str);
        let meant = words::near_miss(values.first()?, known)?;
        let expressions = written.expressions.iter().filter(|rule| rule.key != *key).cloned().collect();
        let labels: Labels = written.labels.with(key.clone(), meant);
        Some(LabelSelector { labels, expressions })
    });
    slips.find(|fixed| groups.iter().any(|(_, group)| fixed.matches(&group.labels)))
}

/// A namespace, out of the term's reach, in which pods match its selector.
pub fn elsewhere(case: &Case, term: &PodTerm) -> Option<Sym> {
    case.cluster()
        .groups_matching(None, term.selector.as_ref()?)
        .into_iter()
        .map(|(_, group)| &group.namespace)
        .min()
        .cloned()
}
