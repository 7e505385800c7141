//! The filter plugins. Each turns a pod into checks, and one test of a check serves filtering, preemption and placing.

pub mod dynamic_resources;
pub mod inter_pod_affinity;
pub mod node_affinity;
pub mod node_ports;
mod node_resources_fit;
mod node_unschedulable;
pub mod node_volume_limits;
pub mod pod_topology_spread;
pub mod taint_toleration;
pub mod volume_binding;
mod volume_restrictions;
mod volume_zone;

use std::{any::Any, sync::Arc};

use unpend_model::{Cluster, Kind, NodeId, NodeSet, Pod, Resident};

use crate::{Addition, Check, Plugin, Profile, Unknown};

/// A prepared check. Most count something on a node, to which each pod there adds its weight.
pub(crate) trait Constraint: Any + Send + Sync {
    fn rejects(&self, cluster: &Cluster, node: NodeId, change: Change) -> bool;

    fn rejected(&self, cluster: &Cluster, among: &NodeSet) -> NodeSet {
        among.filter(|node| self.rejects(cluster, node, Change::default()))
    }

    /// Nodes that it rejects whichever pods leave them.
    fn hopeless(&self, _: &Cluster, _among: &NodeSet) -> NodeSet {
        NodeSet::default()
    }

    fn weight(&self, _other: &Pod, _node: NodeId) -> i64 {
        0
    }

    /// The same as [`Self::weight`], for checks that can tell without a visit to the pod.
    fn resident_weight(&self, resident: &Resident, node: NodeId) -> i64 {
        self.weight(&resident.pod, node)
    }

    /// A pod has really come or gone. Only checks that keep counts of their own need to know.
    fn record(&mut self, _resident: &Resident, _node: NodeId, _times: i32) {}
}

/// A supposed change to the pods of the node under test.
#[derive(Clone, Copy, Default)]
pub(crate) struct Change<'a> {
    /// The weight of the added pods, less that of the removed ones.
    pub extra: i64,
    pub added: &'a [Arc<Pod>],
    pub removed: &'a [&'a Pod],
}

/// A check that no pod on the node has any part in.
struct Excluded(NodeSet);

impl Constraint for Excluded {
    fn rejects(&self, _: &Cluster, node: NodeId, _: Change) -> bool {
        self.0.contains(node)
    }

    fn rejected(&self, _: &Cluster, _: &NodeSet) -> NodeSet {
        self.0.clone()
    }

    fn hopeless(&self, _: &Cluster, _: &NodeSet) -> NodeSet {
        self.0.clone()
    }
}

pub(crate) struct Prepared {
    pub checks: Vec<(Check, Box<dyn Constraint>)>,
    pub scope: NodeSet,
    pub unknowns: Vec<Unknown>,
}

/// What a plugin reads, and where it puts its checks.
struct Setup<'a> {
    cluster: &'a Cluster,
    pod: &'a Arc<Pod>,
    profile: &'a Profile,
    out: Prepared,
}

pub(crate) fn prepare(cluster: &Cluster, pod: &Arc<Pod>, profile: &Profile) -> Prepared {
    let out = Prepared { checks: Vec::new(), scope: cluster.nodes.all().clone(), unknowns: Vec::new() };
    let mut setup = Setup { cluster, pod, profile, out };
    setup.sees(Kind::Node);
    setup.sees(Kind::Pod);
    cluster.coverage.gaps.iter().for_each(|gap| setup.doubt(Unknown::Gap(gap.clone())));
    pod.spec.unmodelled.iter().for_each(|field| setup.doubt(Unknown::Unmodelled(field.to_string())));
    for Addition { what, only_for } in &profile.additions {
        if only_for.is_empty() || only_for.iter().any(|resource| pod.footprint.requests.get(resource) > 0) {
            setup.doubt(Unknown::Unmodelled(what.clone()));
        }
    }
    if !profile.serves(&pod.spec) {
        setup.doubt(Unknown::Scheduler(pod.spec.scheduler_name().into()));
    }
    if !profile.filters_with(Plugin::VolumeBinding) && pod.claims().next().is_some() {
        setup.doubt(Unknown::Unmodelled("claims under a profile without the VolumeBinding filter".into()));
    }
    if profile.pre_filters.contains(&Plugin::NodeAffinity) {
        node_affinity::pin(&mut setup);
    }
    for plugin in &profile.filters {
        setup.run(*plugin);
    }
    for plugin in profile.pre_filters.iter().filter(|plugin| !profile.filters_with(**plugin)) {
        let before = setup.out.checks.len();
        setup.run(*plugin);
        setup.out.checks.extract_if(before.., |(check, _)| check.pre_filter_rank().is_none()).for_each(drop);
    }
    setup.out
}

impl Setup<'_> {
    fn run(&mut self, plugin: Plugin) {
        match plugin {
            Plugin::NodeUnschedulable => node_unschedulable::prepare(self),
            Plugin::TaintToleration => taint_toleration::prepare(self),
            Plugin::NodeAffinity => node_affinity::prepare(self),
            Plugin::NodePorts => node_ports::prepare(self),
            Plugin::NodeResourcesFit => node_resources_fit::prepare(self),
            Plugin::VolumeRestrictions => volume_restrictions::prepare(self),
            Plugin::NodeVolumeLimits => node_volume_limits::prepare(self),
            Plugin::VolumeBinding => volume_binding::prepare(self),
            Plugin::VolumeZone => volume_zone::prepare(self),
            Plugin::PodTopologySpread => pod_topology_spread::prepare(self),
            Plugin::InterPodAffinity => inter_pod_affinity::prepare(self),
            Plugin::DynamicResources => dynamic_resources::prepare(self),
        }
    }

    fn scope(&self) -> &NodeSet {
        &self.out.scope
    }

    fn add(&mut self, check: Check, constraint: impl Constraint) {
        self.out.checks.push((check, Box::new(constraint)));
    }

    fn exclude(&mut self, check: Check, nodes: &NodeSet) {
        if nodes.intersects(self.scope()) {
            self.add(check, Excluded(nodes & self.scope()));
        }
    }

    fn allow_only(&mut self, check: Check, nodes: &NodeSet) {
        self.exclude(check, &(self.scope() - nodes));
    }

    /// Turns the pod away from every node, even if there are none.
    fn refuse(&mut self, check: Check) {
        self.add(check, Excluded(self.scope().clone()));
    }

    fn doubt(&mut self, unknown: Unknown) {
        if !self.out.unknowns.contains(&unknown) {
            self.out.unknowns.push(unknown);
        }
    }

    /// Whether the kind was read in full. If not, the answer now says so.
    fn sees(&mut self, kind: Kind) -> bool {
        let unread = self.cluster.coverage.unread.contains_key(&kind);
        if unread {
            self.doubt(Unknown::Unread(kind));
        }
        !unread
    }
}
