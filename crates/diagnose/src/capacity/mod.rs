//! What is allocatable, requested, limited, used and free, by node and by zone.

mod like;
mod notes;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use unpend_api::Quantities;
use unpend_model::{Amounts, Cluster, Effect, NodeId, NodeSet, PodSpec, Resource, Resources};

pub use self::like::{Replicas, Uncountable, ZoneReplicas, like};

#[derive(Serialize)]
pub struct Capacity {
    pub nodes: Vec<NodeCapacity>,
    pub zones: Vec<ZoneCapacity>,
    pub total: ZoneCapacity,
    /// What is likely to mislead a reader of these figures.
    pub notes: Vec<String>,
    /// What the figures lack.
    pub unknowns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub like: Option<Replicas>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeCapacity {
    pub name: String,
    pub zone: String,
    #[serde(flatten)]
    pub ledger: Ledger,
    /// Why a pod without tolerations cannot have what is free here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed_by: Option<Closure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Closure {
    Cordon,
    Taint,
    PodSlots,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ZoneCapacity {
    pub name: String,
    pub nodes: usize,
    #[serde(flatten)]
    pub ledger: Ledger,
    /// The most on one node, resource by resource.
    #[serde(serialize_with = "as_quantities")]
    pub largest_free: Amounts,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub largest_hole: Option<Hole>,
}

/// The largest pod that one open node has room for, weighing CPU and memory alike.
#[derive(Serialize)]
pub struct Hole {
    pub node: String,
    #[serde(serialize_with = "as_quantities")]
    pub free: Amounts,
}

/// The figures of one node, or their sums.
#[derive(Clone, Default)]
pub struct Ledger {
    pub allocatable: Amounts,
    pub requested: Amounts,
    pub limits: Amounts,
    /// Never below zero: one node's excess takes nothing from another.
    pub free: Amounts,
    /// CPU and memory, if the metrics API reported on every node in the sum.
    pub used: Option<Amounts>,
}

/// The zone of the nodes that have no zone label.
const NO_ZONE: &str = unpend_api::Zone::NONE;

/// Covers the nodes `among`. `usage` is by node name.
pub fn capacity(cluster: &Cluster, among: &NodeSet, usage: Option<&BTreeMap<String, Resources>>) -> Capacity {
    let mut limits_by_spec = FxHashMap::default();
    let nodes: Vec<_> =
        cluster.nodes.by_name(among).into_iter().map(|id| measure(cluster, id, usage, &mut limits_by_spec)).collect();
    let mut by_zone = BTreeMap::<&str, Vec<_>>::new();
    nodes.iter().for_each(|node| by_zone.entry(&node.zone).or_default().push(node));
    let zones: Vec<_> = by_zone.into_iter().map(|(name, nodes)| sum(name, &nodes)).collect();
    let total = sum("all", &Vec::from_iter(&nodes));
    let mut capacity =
        Capacity { nodes, zones, total, notes: Vec::new(), unknowns: notes::unknowns(cluster), like: None };
    capacity.notes = notes::notes(cluster, &capacity);
    capacity
}

fn measure(
    cluster: &Cluster,
    id: NodeId,
    usage: Option<&BTreeMap<String, Resources>>,
    limits_by_spec: &mut FxHashMap<*const PodSpec, Amounts>,
) -> NodeCapacity {
    let (host, node) = (cluster.nodes.host(id), cluster.nodes.node(id));
    let mut ledger = Ledger {
        allocatable: host.allocatable.clone(),
        requested: host.requested.clone(),
        used: usage.and_then(|usage| usage.get(node.name().as_str())).map(Amounts::from),
        ..Ledger::default()
    };
    for spec in host.residents.iter().map(|resident| &*resident.pod.spec) {
        ledger.limits.add(limits_by_spec.entry(spec).or_insert_with(|| Amounts::from(&spec.limits())), 1);
    }
    for (resource, _) in host.allocatable.iter() {
        *ledger.free.entry(&resource) = host.free(&resource).max(0);
    }
    let closures = [
        (Closure::Cordon, node.cordoned),
        (Closure::Taint, node.taints.iter().any(|taint| taint.effect != Effect::PreferNoSchedule)),
        (Closure::PodSlots, ledger.free.pods == 0),
    ];
    NodeCapacity {
        name: node.name().to_string(),
        zone: node.zone().map_or(NO_ZONE, |zone| zone).into(),
        ledger,
        closed_by: closures.into_iter().find(|(_, holds)| *holds).map(|(closure, _)| closure),
    }
}

fn sum(name: &str, nodes: &[&NodeCapacity]) -> ZoneCapacity {
    let mut total = Ledger { used: (!nodes.is_empty()).then(Amounts::default), ..Ledger::default() };
    let mut largest_free = Amounts::default();
    for NodeCapacity { ledger, .. } in nodes {
        total.allocatable.add(&ledger.allocatable, 1);
        total.requested.add(&ledger.requested, 1);
        total.limits.add(&ledger.limits, 1);
        total.free.add(&ledger.free, 1);
        total.used = total.used.zip(ledger.used.as_ref()).map(|(mut sum, used)| {
            sum.add(used, 1);
            sum
        });
        for (resource, free) in ledger.free.iter() {
            *largest_free.entry(&resource) = free.max(largest_free.get(&resource));
        }
    }
    let size = |node: &NodeCapacity| {
        let free = &node.ledger.free;
        share(free.cpu, total.allocatable.cpu).min(share(free.memory, total.allocatable.memory))
    };
    let open = nodes.iter().rev().filter(|node| node.closed_by.is_none() && size(node) > 0.0);
    let largest_hole = open
        .max_by(|a, b| size(a).total_cmp(&size(b)))
        .map(|node| Hole { node: node.name.clone(), free: node.ledger.free.clone() });
    ZoneCapacity { name: name.into(), nodes: nodes.len(), ledger: total, largest_free, largest_hole }
}

/// `part` as a fraction of `whole`. Something of nothing counts as all of it.
pub fn share(part: i64, whole: i64) -> f64 {
    if whole > 0 { part as f64 / whole as f64 } else { f64::from(part > 0) }
}

impl Ledger {
    /// CPU, memory and pod slots, then whatever else is offered or requested.
    pub fn resources(&self) -> Vec<Resource> {
        let mut resources = vec![Resource::Cpu, Resource::Memory, Resource::Pods];
        for (resource, _) in self.allocatable.iter().chain(self.requested.iter()) {
            if !resources.contains(&resource) {
                resources.push(resource);
            }
        }
        resources
    }

    pub fn requested_share(&self, resource: &Resource) -> f64 {
        share(self.requested.get(resource), self.allocatable.get(resource))
    }

    /// The requested share of the resource that is nearest to running out.
    pub fn fullness(&self) -> f64 {
        self.resources().iter().map(|resource| self.requested_share(resource)).fold(0.0, f64::max)
    }

    pub fn used_of(&self, resource: &Resource) -> Option<i64> {
        self.used
            .as_ref()
            .filter(|_| matches!(resource, Resource::Cpu | Resource::Memory))
            .map(|used| used.get(resource))
    }
}

/// Each figure lists the same resources, zeros included.
impl Serialize for Ledger {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let resources = self.resources();
        let limited = Vec::from_iter(resources.iter().filter(|resource| **resource != Resource::Pods).cloned());
        let figures = [
            ("allocatable", quantities(&self.allocatable, &resources)),
            ("requested", quantities(&self.requested, &resources)),
            ("limits", quantities(&self.limits, &limited)),
            ("free", quantities(&self.free, &resources)),
        ];
        to.collect_map(
            figures.into_iter().chain(self.used.as_ref().map(|used| ("used", quantities(used, &resources[..2])))),
        )
    }
}

fn quantities(amounts: &Amounts, resources: &[Resource]) -> Quantities {
    resources.iter().map(|each| (each.to_string(), each.format(each.quantity(amounts.get(each))))).collect()
}

fn as_quantities<S: Serializer>(amounts: &Amounts, to: S) -> Result<S::Ok, S::Error> {
    let resources = Ledger { allocatable: amounts.clone(), ..Ledger::default() }.resources();
    quantities(amounts, &resources).serialize(to)
}

/// An amount at a glance, rounded toward zero: `610m`, `12.5`, `33.7Gi`.
pub fn rounded(resource: &Resource, amount: i64) -> String {
    let scales: &[(i64, &str)] = match resource {
        Resource::Cpu if amount >= 10_000 || amount % 1000 == 0 => &[(1000, "")],
        Resource::Cpu => &[(1, "m")],
        _ if resource.is_bytes() => {
            &[(1 << 50, "Pi"), (1 << 40, "Ti"), (1 << 30, "Gi"), (1 << 20, "Mi"), (1 << 10, "Ki")]
        }
        _ => &[],
    };
    let (scale, suffix) = scales.iter().copied().find(|(scale, _)| amount >= *scale).unwrap_or((1, ""));
    match (amount / scale, amount % scale * 10 / scale) {
        (whole, tenths) if tenths == 0 || whole >= 100 => format!("{whole}{suffix}"),
        (whole, tenths) => format!("{whole}.{tenths}{suffix}"),
    }
}
