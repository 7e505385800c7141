//! Cordons and taints.

use itertools::Itertools;
use unpend_api::Culprit;
use unpend_model::{NodeCondition, NodeId, NodeSet, Taint};
use unpend_sim::Check;

use super::{Finding, Pattern};
use crate::{case::Case, taint::Purpose, words};

pub fn cordoned(case: &Case, nodes: &NodeSet) -> Finding {
    let clause = format!("{} {} cordoned", subject(case, nodes), words::agree(nodes.len(), "is", "are"));
    Finding::new(clause).blaming(blame_nodes(case, nodes, "spec.unschedulable"))
}

/// "node n1", "nodes n1 and n2", "40 nodes (…)".
pub fn subject(case: &Case, nodes: &NodeSet) -> String {
    let names = case.name_nodes(nodes);
    if names.ends_with(')') { names } else { format!("{} {names}", words::agree(nodes.len(), "node", "nodes")) }
}

pub fn tainted(case: &Case, nodes: &NodeSet) -> Finding {
    let mut finding = Finding::default();
    for (purpose, all) in case.tainted.iter().sorted_by_key(|(purpose, _)| *purpose) {
        let nodes = all & nodes;
        if !nodes.is_empty() {
            finding.extend(of_one_purpose(case, *purpose, &nodes));
        }
    }
    finding
}

fn of_one_purpose(case: &Case, purpose: Purpose, nodes: &NodeSet) -> Finding {
    let kinds = case.nodes().in_order(nodes).unique_by(|node| case.nodes().taints().domain(*node)).collect_vec();
    let taints: Vec<&Taint> = kinds.iter().flat_map(|node| case.untolerated(*node)).sorted().dedup().collect();
    let has = format!(
        "{} {} the {} {}",
        subject(case, nodes),
        words::agree(nodes.len(), "has", "have"),
        words::agree(taints.len(), "taint", "taints"),
        words::some(&taints)
    );
    let on_nodes = |field| blame_nodes(case, nodes, field);
    match purpose {
        Purpose::Symptom | Purpose::Cordon => {
            let (condition, advice) = symptom(case, kinds[0]);
            Finding::new(format!("{has}{condition}"))
                .pattern(Pattern::NodeCondition)
                .blaming(on_nodes("status.conditions"))
                .advising(advice)
        }
        Purpose::Deletion => Finding::new(format!("{has}, which marks a node that is about to be removed"))
            .pattern(Pattern::NodeBeingRemoved)
            .blaming(on_nodes("spec.taints")),
        _ if !purpose.welcomes(case.spec()) => {
            let kept = if purpose == Purpose::ControlPlane {
                "the cluster's own components"
            } else {
                "pods that use accelerators"
            };
            Finding::new(format!("{has}, which keeps a node for {kept}"))
                .pattern(Pattern::ReservedNodes)
                .blaming(on_nodes("spec.taints"))
        }
        _ => {
            let selected =
                case.conflict.confining.iter().any(|check| matches!(check, Check::NodeSelector | Check::NodeAffinity));
            Finding::new(format!("{has}, which the pod does not tolerate"))
                .pattern(selected.then_some(Pattern::SelectedNodesTainted))
                .blaming(case.own_field("tolerations"))
                .blaming(on_nodes("spec.taints"))
        }
    }
}

/// What lies behind a condition taint, to follow the clause that names it, and what to do.
fn symptom(case: &Case, node: NodeId) -> (String, String) {
    let name = case.nodes().name(node);
    let keys = case.untolerated(node).map(|taint| taint.key.to_lowercase().replace('-', "")).join(" ");
    let problems = &case.nodes().node(node).problems;
    let named = |condition: &&NodeCondition| keys.contains(&condition.kind.to_lowercase());
    match problems.iter().find(named).or(problems.first()) {
        Some(NodeCondition { kind, status, reason, message }) => {
            let detail = [reason, message].into_iter().filter(|text| !text.is_empty()).join(": ");
            let detail = if detail.is_empty() { detail } else { format!(" ({})", words::quote(&detail)) };
            let advice = format!(
                "Repair the node: `kubectl describe node {name}` shows its {kind} condition. The taint then goes by itself."
            );
            (format!(", a symptom of {kind}={status} on {name}{detail}"), advice)
        }
        None if keys.contains("cloudprovider") => (
            ", which stays until a cloud controller manager has initialised the node".into(),
            "Check that the cloud controller manager runs and can reach the cloud's API.".into(),
        ),
        None => (
            ", which marks a node that is unwell or still starting".into(),
            format!(
                "Find what should remove the taint from {name}, such as its network or storage agent, and repair that."
            ),
        ),
    }
}

/// Nodes that would take the pod if they were in service: often the real story behind a shortage.
pub fn out_of_service(case: &Case) -> Option<String> {
    let unwell = &case.failing(&Check::Cordon) | &case.unwell();
    let lasting = &case.failing(&Check::Taint) - &case.unwell();
    let otherwise_fit = &case.passing_but_for(|check| matches!(check, Check::Cordon | Check::Taint)) - &lasting;
    let nodes = &(&unwell & &otherwise_fit) - &case.conflict.usable;
    let first = case.nodes().in_order(&nodes).next()?;
    let why =
        match case.untolerated(first).find(|taint| Purpose::of(taint, case.nodes().node(first)) != Purpose::Cordon) {
            Some(taint) => format!("the taint {}", taint.key),
            None => "a cordon".into(),
        };
    Some(format!("{} would take the pod but for {why}", subject(case, &nodes)))
}

fn blame_nodes(case: &Case, nodes: &NodeSet, field: &str) -> Vec<Culprit> {
    case.nodes()
        .in_order(nodes)
        .take(3)
        .filter_map(|node| case.global("Node", case.nodes().name(node), field))
        .collect()
}
