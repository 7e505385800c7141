//! Nodes.

use unpend_model::{self as model, Key, NodeCondition, Sym};

use super::{
    Converted,
    affinity::effect,
    meta::{Condition, ObjectMeta, labels},
    scalar::{ResourceList, resources},
};

wire! {
    struct Node {
        metadata: ObjectMeta,
        spec: NodeSpec,
        status: NodeStatus,
    }

    struct NodeSpec {
        unschedulable: bool,
        taints: Vec<Taint>,
    }

    struct Taint {
        key: String,
        value: String,
        effect: String,
    }

    struct NodeStatus {
        allocatable: ResourceList,
        capacity: ResourceList,
        conditions: Vec<Condition>,
        images: Vec<Image>,
    }

    struct Image {
        names: Vec<String>,
        size_bytes: i64,
    }
}

/// Conditions for which `True` is the healthy status. For all others it reports trouble.
fn is_healthy_when_true(condition: &Condition) -> bool {
    condition.kind.ends_with("Ready") || condition.kind == "EtcdIsVoter"
}

impl Node {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Node> {
        let status = &self.status;
        let taints = self.spec.taints.iter().map(|taint| {
            Ok(model::Taint {
                key: Sym::from(&taint.key),
                value: Sym::from(&taint.value),
                effect: effect(&taint.effect)?,
            })
        });
        let problems = status.conditions.iter().filter(|c| (c.status == "True") != is_healthy_when_true(c)).map(|c| {
            let [kind, status, reason, message] = [&c.kind, &c.status, &c.reason, &c.message].map(Sym::from);
            NodeCondition { kind, status, reason, message }
        });
        let images =
            status.images.iter().flat_map(|image| image.names.iter().map(|name| (name.into(), image.size_bytes)));
        Ok(model::Node {
            key,
            labels: labels(&self.metadata.labels),
            taints: taints.collect::<Converted<_>>()?,
            cordoned: self.spec.unschedulable,
            allocatable: resources(if status.allocatable.is_empty() { &status.capacity } else { &status.allocatable })?,
            problems: problems.collect(),
            images: images.collect(),
        })
    }
}
