//! Topology spread constraints.

use itertools::Itertools;
use unpend_model::NodeSet;
use unpend_sim::{Check, filter::pod_topology_spread::Skew};

use super::{Finding, Pattern, selector::similar_key, taints::subject};
use crate::{case::Case, words};

pub fn unlabelled(case: &Case, index: usize, nodes: &NodeSet) -> Finding {
    let Some(skew) = case.attempt.facts::<Skew>(&Check::Spread(index)) else { return Finding::default() };
    let key = &skew.constraint.topology_key;
    let lacking = match similar_key(case.nodes(), key) {
        Some(meant) => format!("no node has that label, and {meant} was probably meant"),
        None if skew.column.values().next().is_none() => "no node has that label".into(),
        None => format!("that label is missing from {}", case.name_nodes(nodes)),
    };
    Finding::new(format!("the pod must spread over {key}, but {lacking}"))
        .pattern(Pattern::MissingTopologyKey)
        .blaming(case.own_field(&format!("topologySpreadConstraints[{index}].topologyKey")))
}

pub fn skewed(case: &Case, index: usize, nodes: &NodeSet) -> Finding {
    let check = Check::Spread(index);
    let Some(skew) = case.attempt.facts::<Skew>(&check) else { return Finding::default() };
    let rule = &skew.constraint;
    let field = |name: &str| case.own_field(&format!("topologySpreadConstraints[{index}]{name}"));
    let counts = skew.counts().map(|(_, value, count)| (count, value)).k_smallest(4);
    let counts = words::first_of(counts.map(|(count, value)| format!("{value}={count}")), skew.domains());
    let rules_out = format!(
        "the spread constraint over {} (maxSkew {}, pods now {counts}) rules out {}",
        rule.topology_key,
        rule.max_skew,
        case.name_domains(&rule.topology_key, nodes)
    );
    if skew.lacks_domains() {
        let wanted = rule.min_domains.unwrap_or(1);
        let clause = format!(
            "{rules_out}, because minDomains is {wanted} and with only {} the minimum counts as 0",
            skew.domains()
        );
        return Finding::new(clause).pattern(Pattern::MinDomains).blaming(field(".minDomains"));
    }
    // The emptiest domains set the minimum. If the pod can use none of their nodes, they hold it down for good.
    let emptiest = skew.column.filter(&skew.counted, |node| skew.count_on(node) == skew.minimum());
    if emptiest.is_empty() || emptiest.intersects(&case.eligible()) {
        return Finding::new(rules_out).pattern((!case.fits()).then_some(Pattern::UnusableDomain)).blaming(field(""));
    }
    let (why, policy) =
        match case.failures.failing(|check| matches!(check, Check::Taint | Check::Cordon)).intersects(&emptiest) {
            true if !rule.honors_taints => {
                ("is tainted or cordoned but still counts, as nodeTaintsPolicy is Ignore", ".nodeTaintsPolicy")
            }
            false if !rule.honors_node_affinity => {
                ("is not selected but still counts, as nodeAffinityPolicy is Ignore", ".nodeAffinityPolicy")
            }
            _ => ("cannot take the pod but still counts", ""),
        };
    let first = case.nodes().in_order(&emptiest).take(1).collect();
    Finding::new(format!(
        "{rules_out}, because {} {why}, and holds the minimum at {}",
        subject(case, &first),
        skew.minimum()
    ))
    .pattern(Pattern::UnusableDomain)
    .blaming(field(policy))
}
