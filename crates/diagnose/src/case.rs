//! One stuck pod, simulated: the facts from which causes and remedies are drawn.

use std::{cell::RefCell, sync::Arc};

use itertools::Itertools;
use unpend_api::{Culprit, Reason};
use unpend_model::{Cluster, Key, NodeId, NodeSet, Nodes, Pod, PodSpec, Resource, Taint};
use unpend_sim::{Attempt, Check, Failures, Plugin, Profile, filter::taint_toleration};

use crate::{
    Settings, cause::Finding, conflict::Conflict, disclosure::Disclosure, taint::Purpose, target::Target, words,
};

pub struct Case<'a> {
    pub settings: &'a Settings,
    pub target: &'a Target,
    pub disclosure: Disclosure,
    pub attempt: Attempt,
    pub exact_failures: Failures,
    /// The same, less a cordon's own taint: the two are one blocker to a person.
    pub failures: Failures,
    /// The nodes that fail exactly one check.
    single: NodeSet,
    /// The nodes with an untolerated taint, by the most forbidding purpose among them.
    pub tainted: Vec<(Purpose, NodeSet)>,
    pub conflict: Conflict,
    /// The root cause and the list of blockers often ask for the same.
    pub described: RefCell<Vec<(Check, NodeSet, Finding)>>,
}

impl<'a> Case<'a> {
    pub fn new(cluster: &Cluster, pod: &Pod, target: &'a Target, settings: &'a Settings) -> Self {
        let attempt = Attempt::new(cluster, pod, settings.scheduler.profile_for(&pod.spec));
        let exact_failures = attempt.failures();
        let mut failures = exact_failures.clone();
        let tainted = sort_taints(&attempt, &mut failures);
        let (mut any, mut several) = (NodeSet::default(), NodeSet::default());
        for (_, nodes) in &failures.by_check {
            several |= &(&any & nodes);
            any |= nodes;
        }
        let mut case = Self {
            disclosure: Disclosure::new(settings.audience, &pod.key.namespace),
            single: &any - &several,
            conflict: Conflict::default(),
            described: RefCell::default(),
            settings,
            target,
            attempt,
            exact_failures,
            failures,
            tainted,
        };
        case.conflict = Conflict::among(&case, case.nodes().all());
        case
    }

    pub fn cluster(&self) -> &Cluster {
        self.attempt.cluster()
    }

    pub fn nodes(&self) -> &Nodes {
        &self.cluster().nodes
    }

    pub fn pod(&self) -> &Arc<Pod> {
        self.attempt.pod()
    }

    pub fn spec(&self) -> &PodSpec {
        &self.pod().spec
    }

    pub fn profile(&self) -> &Profile {
        self.settings.scheduler.profile_for(self.spec())
    }

    pub fn fits(&self) -> bool {
        !self.failures.feasible.is_empty()
    }

    pub fn failing(&self, check: &Check) -> NodeSet {
        self.failures.of(check).cloned().unwrap_or_default()
    }

    /// The nodes that nothing else rules out.
    pub fn failing_only(&self, check: &Check) -> NodeSet {
        &self.failing(check) & &self.single
    }

    /// The nodes whose every failure is among the checks for which `excused` holds.
    pub fn passing_but_for(&self, excused: impl Fn(&Check) -> bool) -> NodeSet {
        self.nodes().all() - &self.failures.failing(|check| !excused(check))
    }

    /// The nodes that pass the pod's cordon, taint, selector and node-affinity checks.
    pub fn eligible(&self) -> NodeSet {
        self.passing_but_for(|check| !check.decides_eligibility())
    }

    /// The nodes whose untolerated taints will all pass, or go with the node.
    pub fn unwell(&self) -> NodeSet {
        let passing = self.tainted.iter().filter(|(purpose, _)| purpose.is_passing());
        passing.fold(NodeSet::default(), |unwell, (_, nodes)| &unwell | nodes)
    }

    pub fn request(&self, resource: &Resource) -> i64 {
        self.pod().footprint.requests.get(resource)
    }

    /// What this pod could have on a node: the room that is kept for nominated pods is not free.
    #[inline]
    pub fn free(&self, node: NodeId, resource: &Resource) -> i64 {
        let free = self.nodes().free(node, resource);
        if self.cluster().nominated.is_empty() { free.max(0) } else { self.less_nominees(free, node, resource) }
    }

    #[inline(never)]
    fn less_nominees(&self, free: i64, node: NodeId, resource: &Resource) -> i64 {
        let kept = self.attempt.nominees(node).iter().map(|pod| pod.footprint.requests.get(resource));
        kept.fold(free, i64::saturating_sub).max(0)
    }

    pub fn untolerated(&self, node: NodeId) -> impl Iterator<Item = &Taint> {
        taint_toleration::untolerated(&self.nodes().node(node).taints, &self.spec().tolerations)
    }

    pub fn name_nodes(&self, nodes: &NodeSet) -> String {
        words::nodes(self.nodes(), nodes)
    }

    /// "zone za (n1 and n2)" for nodes that make up whole zones, and otherwise their names.
    pub fn name_place(&self, nodes: &NodeSet) -> String {
        let column = self.nodes().zones();
        let zones = column.split(nodes).filter_map(|(zone, _)| zone.cloned()).sorted().collect_vec();
        if zones.is_empty() || column.select_values(self.nodes().all(), &zones) != *nodes {
            return self.name_nodes(nodes);
        }
        let members = words::first_of(self.nodes().in_order(nodes).map(|node| self.nodes().name(node)), nodes.len());
        format!("{} {} ({members})", words::agree(zones.len(), "zone", "zones"), words::some(&zones))
    }

    /// Nodes that a rule over this topology key has picked.
    pub fn name_domains(&self, key: &str, nodes: &NodeSet) -> String {
        if key.ends_with("zone") { self.name_place(nodes) } else { self.name_nodes(nodes) }
    }

    /// A field of the pod's spec, in the workload that a person would edit.
    pub fn own_field(&self, path: &str) -> Option<Culprit> {
        self.disclosure.culprit(&self.target.top.kind, &self.target.key(), self.target.field(path))
    }

    /// An object in the pod's namespace.
    pub fn neighbour(&self, kind: &str, name: &unpend_model::Sym, field: &str) -> Option<Culprit> {
        self.disclosure.culprit(kind, &self.pod().key.sibling(name), field)
    }

    pub fn global(&self, kind: &str, name: &unpend_model::Sym, field: &str) -> Option<Culprit> {
        self.disclosure.culprit(kind, &Key::global(name.clone()), field)
    }

    pub fn is_own(&self, other: &Pod) -> bool {
        other.key.namespace == self.pod().key.namespace
            && other.owner.as_ref().is_some_and(|owner| {
                let top = self.cluster().top_above(&other.key.namespace, owner);
                top.name == self.target.top.name && top.kind == self.target.top.kind
            })
    }
}

fn sort_taints(attempt: &Attempt, failures: &mut Failures) -> Vec<(Purpose, NodeSet)> {
    let nodes = &attempt.cluster().nodes;
    let cordoned = failures.of(&Check::Cordon).cloned().unwrap_or_default();
    let Some((_, failing)) = failures.by_check.iter_mut().find(|(check, _)| *check == Check::Taint) else {
        return Vec::new();
    };
    // Nodes with the same taints are taken to be kept for the same purpose.
    let mut known = vec![None; nodes.taints().domain_bound()];
    let mut sorted: Vec<(Purpose, NodeSet)> = Vec::new();
    for id in nodes.by_name(failing) {
        let purpose = *known[nodes.taints().domain(id).index()].get_or_insert_with(|| {
            let taints = taint_toleration::untolerated(&nodes.node(id).taints, &attempt.pod().spec.tolerations);
            taints.map(|taint| Purpose::of(taint, nodes.node(id))).max().unwrap_or(Purpose::Deliberate)
        });
        match sorted.iter_mut().find(|(own, _)| *own == purpose) {
            _ if purpose == Purpose::Cordon && cordoned.contains(id) => failing.remove(id),
            Some((_, set)) => set.insert(id),
            None => sorted.push((purpose, [id].into_iter().collect())),
        }
    }
    failures.by_check.retain(|(_, nodes)| !nodes.is_empty());
    sorted
}

pub fn reason(check: &Check) -> Reason {
    match check {
        Check::Cordon => Reason::NodeCordoned,
        Check::Resource(Resource::Pods) => Reason::TooManyPods,
        Check::VolumeAffinity(_) => Reason::VolumeTopology,
        Check::PodAffinity => Reason::PodAffinity,
        Check::PodAntiAffinity(_) => Reason::PodAntiAffinity,
        _ => match check.plugin() {
            Plugin::NodeUnschedulable | Plugin::TaintToleration => Reason::UntoleratedTaint,
            Plugin::NodeAffinity => Reason::NodeSelector,
            Plugin::NodePorts => Reason::HostPort,
            Plugin::NodeResourcesFit => Reason::InsufficientResources,
            Plugin::VolumeRestrictions | Plugin::VolumeBinding => Reason::VolumeClaim,
            Plugin::NodeVolumeLimits => Reason::VolumeLimit,
            Plugin::VolumeZone => Reason::VolumeTopology,
            Plugin::PodTopologySpread => Reason::TopologySpread,
            Plugin::InterPodAffinity => Reason::ExistingPodAntiAffinity,
            Plugin::DynamicResources => Reason::DeviceClaim,
        },
    }
}
