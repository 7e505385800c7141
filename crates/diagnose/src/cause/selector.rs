//! Node selectors and node affinity.

use itertools::Itertools;
use unpend_api::Culprit;
use unpend_model::{Kind, NodeSet, Nodes, Operator, Requirement, Sym};
use unpend_sim::{Check, filter::node_affinity::pinned_names};

use super::{Finding, Pattern};
use crate::{case::Case, words};

/// Labels that Kubernetes has renamed, old and new.
const RENAMED: [(&str, &str); 7] = [
    ("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("karpenter.sh/provisioner-name", "karpenter.sh/nodepool"),
];

/// What put an entry into the pod's node selector.
#[derive(Clone, PartialEq)]
pub enum Author {
    Template,
    RuntimeClass(Sym),
    Namespace,
    Webhook,
}

pub fn describe(case: &Case, check: &Check, nodes: &NodeSet) -> Finding {
    if let Check::Pinned | Check::PinnedNowhere = check {
        return pinned(case);
    }
    let rules = rules(case, check);
    let unmet = rules.iter().find(|rule| case.nodes().meeting(case.nodes().all(), rule).is_empty());
    let inside = case.attempt.scope() - &case.failing(check);
    match unmet {
        _ if *check == Check::EnforcedAffinity => {
            Finding::new(format!("the scheduler profile's addedAffinity rules out {}", case.name_nodes(nodes)))
        }
        _ if !inside.is_empty() => {
            let others = case.conflict.deciding.len() > 1 && case.conflict.deciding.contains(check);
            confines(case, check, &inside).pattern(others.then_some(Pattern::SelectorsConflict))
        }
        Some(rule) => nowhere(case, check, rule),
        None => Finding::new(format!(
            "no node meets all of {} at once, although each part matches some",
            title(case, check, &rules)
        ))
        .pattern(Pattern::SelectorsConflict)
        .blaming(blame(case, check, &rules)),
    }
}

pub fn confines(case: &Case, check: &Check, inside: &NodeSet) -> Finding {
    let place = case.name_nodes(inside);
    match check {
        Check::Pinned if case.target.workload.kind == Kind::DaemonSet => {
            Finding::new(format!("this DaemonSet pod is for {place} alone"))
        }
        Check::Pinned => Finding::new(format!("the pod's node affinity pins it to {place}")),
        Check::EnforcedAffinity => Finding::new(format!("the scheduler profile's addedAffinity admits only {place}")),
        _ => {
            let rules = rules(case, check);
            Finding::new(format!("{} admits only {place}", title(case, check, &rules)))
                .blaming(blame(case, check, &rules))
        }
    }
}

fn pinned(case: &Case) -> Finding {
    let names = pinned_names(case.spec()).unwrap_or_default();
    let finding = if names.is_empty() {
        Finding::new("the pod's node affinity asks for two node names at once")
    } else if case.attempt.scope().is_empty() {
        Finding::new(format!("the pod is pinned to node {}, which does not exist", words::some(names)))
            .pattern(Pattern::NodeGone)
    } else {
        return confines(case, &Check::Pinned, case.attempt.scope());
    };
    finding.blaming(case.own_field("affinity.nodeAffinity"))
}

/// The selector's entries, or every requirement of the affinity's terms.
pub fn rules(case: &Case, check: &Check) -> Vec<Requirement> {
    let spec = case.spec();
    match check {
        Check::NodeSelector => {
            spec.node_selector.iter().map(|(key, value)| Requirement::new(key, Operator::In, [value.clone()])).collect()
        }
        _ => spec
            .node_affinity
            .iter()
            .flat_map(|affinity| &affinity.terms)
            .flat_map(|term| term.labels.to_vec())
            .unique()
            .collect(),
    }
}

fn title(case: &Case, check: &Check, rules: &[Requirement]) -> String {
    if *check != Check::NodeSelector {
        let terms = case.spec().node_affinity.iter().flat_map(|affinity| &affinity.terms);
        let written = match rules {
            [only] => only.to_string(),
            _ => terms.map(|term| term.labels.iter().chain(&term.fields).join(",")).take(4).join(" or "),
        };
        return format!("the node affinity {written}");
    }
    let added = rules.iter().map(|rule| author(case, &rule.key)).dedup().filter_map(|author| match author {
        Author::Template => None,
        Author::RuntimeClass(name) => Some(format!("RuntimeClass {name}")),
        Author::Namespace => Some(format!("Namespace {}", case.target.namespace())),
        Author::Webhook => Some("admission".into()),
    });
    let added = words::all(added);
    let aside = if added.is_empty() { added } else { format!(" (added by {added})") };
    format!("the node selector {}{aside}", rules.iter().join(","))
}

pub fn author(case: &Case, key: &Sym) -> Author {
    let (cluster, target) = (case.cluster(), case.target);
    let class = case.spec().runtime_class.as_ref().and_then(|name| cluster.runtime_classes.named(name));
    let is_written = target.written().node_selector.get(key).is_some();
    if let Some(class) = class.filter(|class| class.node_selector.get(key).is_some()) {
        Author::RuntimeClass(class.key.name.clone())
    } else if cluster.namespaces.named(target.namespace()).is_some_and(|home| home.node_selector.get(key).is_some()) {
        Author::Namespace
    } else if is_written || target.sample.as_ref().is_none_or(|sample| sample.spec.node_selector.get(key).is_none()) {
        Author::Template
    } else {
        Author::Webhook
    }
}

fn blame(case: &Case, check: &Check, rules: &[Requirement]) -> Vec<Culprit> {
    if *check != Check::NodeSelector {
        return Vec::from_iter(case.own_field("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"));
    }
    let culprit = |rule: &Requirement| match author(case, &rule.key) {
        Author::RuntimeClass(name) => case.global("RuntimeClass", &name, "scheduling.nodeSelector"),
        Author::Namespace => case.global("Namespace", case.target.namespace(), "metadata.annotations"),
        Author::Template | Author::Webhook => case.own_field("nodeSelector"),
    };
    rules.iter().filter_map(culprit).collect()
}

fn nowhere(case: &Case, check: &Check, rule: &Requirement) -> Finding {
    let values = case.nodes().label(&rule.key).values().map(|(_, value)| value.as_str()).sorted().collect_vec();
    let exist = match values.as_slice() {
        [] => format!("no node has the label {}", rule.key),
        [only] if !only.is_empty() => format!("the only value of {} is {only}", rule.key),
        _ => format!(
            "the values of {} are {}",
            rule.key,
            words::some(values.iter().map(|v| if v.is_empty() { "\"\"" } else { v }))
        ),
    };
    let rules = std::slice::from_ref(rule);
    let fails = format!("{} matches no node: {exist}", title(case, check, rules));
    let finding = match correction(case.nodes(), rule) {
        Some(meant) => Finding::new(format!("{fails}, and {meant} was probably meant")).pattern(Pattern::NearMiss),
        None => Finding::new(format!("{fails} (unless its node pool is scaled to zero)")).pattern(Pattern::NoSuchLabel),
    };
    finding.blaming(blame(case, check, rules))
}

/// The requirement with a slip in its key or value put right, if some node then meets it.
pub fn correction(nodes: &Nodes, rule: &Requirement) -> Option<Requirement> {
    let with_values = |key: &Sym| {
        let existing = || nodes.label(key).values().map(|(_, value)| value.as_str());
        let corrected = |value: &Sym| {
            let only =
                existing().exactly_one().ok().filter(|only| [&**value, *only].iter().all(|v| ["", "true"].contains(v)));
            let known = existing().find(|known| *known == value.as_str());
            known.or(only).or_else(|| words::near_miss(value, existing())).map(Sym::from)
        };
        Requirement::new(key, rule.operator, rule.values.iter().filter_map(corrected).unique())
    };
    let is_met = |fixed: &Requirement| fixed != rule && !nodes.meeting(nodes.all(), fixed).is_empty();
    let sought = matches!(rule.operator, Operator::In | Operator::Exists);
    let keys = [rule.key.clone()].into_iter().chain(similar_key(nodes, &rule.key));
    keys.filter(|_| sought).map(|key| with_values(&key)).find(is_met)
}

/// The node label that a key which no node has is most likely a slip, or an old name, for.
pub fn similar_key(nodes: &Nodes, key: &Sym) -> Option<Sym> {
    let keys = nodes.label_keys().map(Sym::as_str).collect_vec();
    let renamed = RENAMED
        .iter()
        .flat_map(|(old, new)| [(old, new), (new, old)])
        .find(|(from, _)| key == **from)
        .map(|(_, to)| *to);
    let last_part = |key: &str| key.rsplit('/').next().unwrap_or_default().to_owned();
    let same_ending = || keys.iter().copied().find(|known| last_part(known) == last_part(key));
    let found = renamed
        .filter(|to| keys.contains(to))
        .or_else(|| words::near_miss(key, keys.iter().copied()))
        .or_else(same_ending);
    found.filter(|_| !keys.contains(&key.as_str())).map(Sym::from)
}
