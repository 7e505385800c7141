//! Node selectors and node affinity: correct a slip, drop a rule, or label a node.

use itertools::Itertools;
use serde_json::json;
use unpend_model::{Key, Kind, Labels, Namespace, Node, NodeSelector, NodeTerm, Object, PodSpec, Requirement};
use unpend_sim::Check;

use super::{
    Stall, command,
    plan::{Harm, Plan, Step},
};
use crate::{
    cause::selector::{Author, author, correction, rules},
    words,
};

const CHECKS: [Check; 2] = [Check::NodeSelector, Check::NodeAffinity];
/// A pod that asks for these runs nowhere else.
const ESSENTIAL: [&str; 2] = ["kubernetes.io/os", "kubernetes.io/arch"];

pub fn correct(stall: &Stall) -> Vec<Plan> {
    let nodes = stall.case.nodes();
    let unmet = unmet(stall).filter(|(_, rule)| nodes.meeting(nodes.all(), rule).is_empty());
    let plans = unmet.filter(|(check, rule)| is_written(stall, check, rule)).filter_map(|(check, rule)| {
        let meant = correction(nodes, &rule)?;
        let step =
            Step::new(format!("selector {}", rule.key), Harm::Correction, format!("Select {meant} in place of {rule}"))
                .risk(format!("If {rule} names a node pool that is scaled to zero, the pods end up in the wrong one."));
        Some(stall.plan.editing(step, |spec| replace(spec, &check, &rule, Some(&meant))))
    });
    plans.collect()
}

pub fn drop_rule(stall: &Stall) -> Vec<Plan> {
    let droppable = unmet(stall).filter(|(_, rule)| !ESSENTIAL.iter().any(|key| rule.key.ends_with(key)));
    let plans = droppable.filter_map(|(check, rule)| {
        let topic = format!("drop {}", rule.key);
        let risk = format!("The pods may then run on nodes without {rule}.");
        if is_written(stall, &check, &rule) {
            let from = if check == Check::NodeSelector { "node selector" } else { "node affinity" };
            let step = Step::new(topic, Harm::Override, format!("Remove {rule} from the {from}")).risk(risk);
            Some(stall.plan.editing(step, |spec| replace(spec, &check, &rule, None)))
        } else {
            (author(stall.case, &rule.key) == Author::Namespace).then(|| in_namespace(stall, topic, &rule)).flatten()
        }
    });
    plans.collect()
}

fn in_namespace(stall: &Stall, topic: String, rule: &Requirement) -> Option<Plan> {
    const ANNOTATION: &str = "scheduler.alpha.kubernetes.io/node-selector";
    let home = stall
        .plan
        .world
        .namespaces
        .named(stall.case.target.namespace())
        .filter(|_| stall.case.target.has_template())?;
    let node_selector = home.node_selector.without(&rule.key);
    let change = json!({"metadata": {"annotations": {ANNOTATION: node_selector.to_string()}}});
    let step = Step::new(
        topic,
        Harm::Override,
        format!("Remove {rule} from the node selector of Namespace {}", home.key.name),
    )
    .risk("Every new pod of the namespace may then run on other nodes.")
    .running(command::patch_command(Kind::Namespace, &home.key, &change) + " &&\nsleep 2")
    .manifest(command::manifest(Kind::Namespace, &home.key, change));
    Some(stall.plan.with(step, |plan| {
        plan.world.apply(Object::Namespace(Box::new(Namespace { node_selector, ..(**home).clone() })));
        plan.recreates_pending = true;
    }))
}

pub fn label_nodes(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    // A label that Kubernetes or a cloud sets states a fact, which writing it would not make true.
    let is_ours = |rule: &Requirement| {
        !["kubernetes.io/", "k8s.io/", "karpenter", ".com/", "k8s.aws/"].iter().any(|owner| rule.key.contains(owner))
            || rule.key.contains("example.")
    };
    let plans = unmet(stall).filter(|(_, rule)| is_ours(rule) && correction(case.nodes(), rule).is_none()).filter_map(
        |(check, rule)| {
            let value = rule.values.first().cloned().unwrap_or_else(|| "true".into());
            let column = case.nodes().label(&rule.key);
            let chosen = stall.enough_of(&case.failing_only(&check).filter(|node| column.value_on(node).is_none()));
            if chosen.is_empty() || !rule.admits(Some(&value)) {
                return None;
            }
            let nodes = command::node_references(case.nodes().in_order(&chosen).map(|node| case.nodes().name(node)));
            let words = ["label".to_owned()].into_iter().chain(nodes).chain([format!("{}={value}", rule.key)]);
            let names = case.name_nodes(&chosen);
            let step = Step::new(
                format!("label {} {names}", rule.key),
                Harm::Override,
                format!("Label {names} with {}={value}", rule.key),
            )
            .risk(format!(
                "Only right if {} what the label says. Other pods that select it will come too.",
                words::agree(chosen.len(), "the node is", "the nodes are")
            ))
            .running(command::kubectl(&Key::default(), words));
            Some(stall.plan.with(step, |plan| {
                for node in chosen.iter().map(|node| case.nodes().node(node)) {
                    plan.world.put_node(Node {
                        labels: node.labels.with(rule.key.clone(), value.clone()),
                        ..(**node).clone()
                    });
                }
            }))
        },
    );
    plans.collect()
}

/// The rules that keep the pod from the node that comes closest to meeting them all.
fn unmet<'a>(stall: &'a Stall) -> impl Iterator<Item = (Check, Requirement)> + 'a {
    let nodes = stall.case.nodes();
    CHECKS.into_iter().flat_map(move |check| {
        let (rules, opened) = (rules(stall.case, &check), stall.opened_by(&check));
        let met = rules.iter().map(|rule| nodes.meeting(&opened, rule)).collect_vec();
        let closest = nodes.in_order(&opened).min_by_key(|node| met.iter().filter(|met| !met.contains(*node)).count());
        let unmet = rules.into_iter().zip(met).filter(move |(_, met)| closest.is_some_and(|node| !met.contains(node)));
        unmet.map(move |(rule, _)| (check.clone(), rule))
    })
}

fn is_written(stall: &Stall, check: &Check, rule: &Requirement) -> bool {
    let spec = stall.plan.spec();
    match check {
        Check::NodeSelector => {
            spec.node_selector.get(&rule.key).is_some() && author(stall.case, &rule.key) == Author::Template
        }
        _ => spec.node_affinity.iter().flat_map(|affinity| &affinity.terms).any(|term| term.labels.contains(rule)),
    }
}

fn replace(spec: &mut PodSpec, check: &Check, old: &Requirement, new: Option<&Requirement>) {
    if *check == Check::NodeSelector {
        let new: Labels =
            new.iter().filter_map(|rule| Some((rule.key.clone(), rule.values.first()?.clone()))).collect();
        spec.node_selector = spec.node_selector.without(&old.key).merged(&new);
        return;
    }
    let rewrite = |term: &NodeTerm| NodeTerm {
        labels: term.labels.iter().filter_map(|rule| if rule == old { new } else { Some(rule) }).cloned().collect(),
        fields: term.fields.clone(),
    };
    let terms = spec.node_affinity.iter().flat_map(|affinity| &affinity.terms).map(rewrite).collect_vec();
    // A term with nothing left in it would admit no node, where every node is meant.
    let admits_all = terms.iter().any(|term| term.labels.is_empty() && term.fields.is_empty());
    spec.node_affinity = (!admits_all).then(|| NodeSelector { terms: terms.into() });
}
