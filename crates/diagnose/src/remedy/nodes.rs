//! More nodes: how many, of which shape, and where.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{
    Amounts, CsiNode, DeviceSlice, Key, Labels, Node, NodeId, Object, Operator, Pod, Reach, Requirement, Resource,
    Rule, Sym,
};
use unpend_sim::{
    Check, Plugin,
    filter::{dynamic_resources, inter_pod_affinity::repellers},
};

use super::{
    Stall,
    plan::{Harm, Plan, Step},
};
use crate::{
    case::Case,
    cause::{affinity::is_per_node, resources},
    taint::Purpose,
    words,
};

/// Kubernetes' own limit.
const MOST_NODES: usize = 5000;
const SAMPLED_NODES: usize = 32;
/// No machine has more cores, or more bytes of memory, than this. A pod that wants more holds a mistake.
const LARGEST_MACHINE: [(Resource, i64); 2] = [(Resource::Cpu, 256_000), (Resource::Memory, 4 << 40)];

pub fn add(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    let is_absurd = LARGEST_MACHINE.iter().any(|(resource, most)| case.request(resource) > *most);
    let is_pinned = case.attempt.checks().any(|check| *check == Check::Pinned)
        || stall.plan.draft.kind == unpend_model::Kind::DaemonSet;
    if is_absurd || is_pinned || case.attempt.pre_filter_failure().is_some() {
        return Vec::new();
    }
    Vec::from_iter(Shape::for_pod(case).and_then(|shape| shape.added_to(stall)))
}

/// A node like an existing one, changed as far as the pod needs.
struct Shape {
    model: Option<NodeId>,
    node: Node,
    /// The DaemonSet pods that would come with it.
    daemons: Vec<Arc<Pod>>,
    /// What is left for the pod.
    free: Amounts,
    new_labels: Labels,
    grown: Vec<Resource>,
}

impl Shape {
    fn for_pod(case: &Case) -> Option<Self> {
        let lasting = &case.failing(&Check::Taint) - &case.unwell();
        let mut models = &case.passing_but_for(|check| a_fresh_node_cures(case, check)) - &lasting;
        let labels_cure = |check: &Check| matches!(check.plugin(), Plugin::NodeAffinity | Plugin::VolumeBinding);
        if models.is_empty() && case.conflict.involves(labels_cure) {
            // The pool may be scaled to zero, or the zone may have lost all of its nodes.
            models = &case.passing_but_for(|check| a_fresh_node_cures(case, check) || labels_cure(check)) - &lasting;
        }
        if let Some(short) = case.failures.of(&Check::Devices) {
            // Nodes of one pool are alike, so a sample finds one whose devices would do if they were free.
            let own_devices = (&models & short)
                .filter(|node| !case.cluster().devices.slices_of(Some(case.nodes().name(node))).is_empty());
            let sample = case.nodes().in_order(&own_devices).step_by(own_devices.len().div_ceil(SAMPLED_NODES).max(1));
            let equipped = sample
                .filter(|node| dynamic_resources::copies_when_empty(case.cluster(), case.pod(), *node, 1) > 0)
                .collect();
            models = &(&models - short) | &equipped;
        }
        let requests = &case.pod().footprint.requests;
        let share = |node| {
            requests
                .iter()
                .map(|(r, want)| case.nodes().allocatable(node, &r).min(want).saturating_mul(100) / want)
                .min()
        };
        let suffices = |node: &NodeId| share(*node) == Some(100);
        let model = case
            .nodes()
            .in_order(&models)
            .find(suffices)
            .or_else(|| resources::best(case, &models, |node| share(node).unwrap_or(0)).map(|(node, _)| node));
        // Where every node is kept for others there is no model, and any ordinary node will do.
        let is_reserved = |(purpose, _): &(Purpose, _)| !purpose.welcomes(case.spec());
        let only_reserved = case.conflict.deciding == [Check::Taint] && case.tainted.iter().all(is_reserved);
        if model.is_none() && !case.nodes().all().is_empty() && !only_reserved {
            return None;
        }
        let mut node = model.map(|model| (**case.nodes().node(model)).clone()).unwrap_or_default();
        node.taints = node.taints.iter().filter(|taint| !Purpose::of(taint, &node).is_passing()).cloned().collect();
        (node.cordoned, node.problems, node.images) = Default::default();

        let unmet =
            wanted_labels(case).into_iter().filter(|rule| !rule.admits(node.labels.get(&rule.key))).collect_vec();
        let names_one_node = |rule: &Requirement| is_per_node(&rule.key) || rule.key.ends_with("/node");
        let is_a_role =
            |rule: &Requirement| rule.key.starts_with("node-role.kubernetes.io/") && !rule.key.ends_with("/worker");
        if unmet.iter().any(|rule| rule.operator != Operator::In || names_one_node(rule) || is_a_role(rule)) {
            return None;
        }
        let new_labels: Labels =
            unmet.iter().filter_map(|rule| Some((rule.key.clone(), rule.values.first()?.clone()))).collect();
        node.labels = node.labels.merged(&new_labels);

        let residents =
            model.into_iter().flat_map(|model| case.nodes().host(model).residents.iter()).map(|resident| &resident.pod);
        let daemons = residents
            .filter(|pod| pod.is_active() && pod.owner.as_ref().is_some_and(|owner| owner.kind == "DaemonSet"))
            .cloned()
            .collect_vec();
        let mut free = Amounts::from(&node.allocatable);
        daemons.iter().for_each(|daemon| free.add(&daemon.footprint.requests, -1));
        let mut grown = Vec::new();
        for (resource, want) in requests.iter().filter(|(resource, want)| free.get(resource) < *want).collect_vec() {
            let want = if resource == Resource::Pods { 110 } else { want };
            let total =
                node.allocatable.get(&resource).unwrap_or_default() + resource.quantity(want - free.get(&resource));
            node.allocatable.set(&resource, total);
            *free.entry(&resource) = want;
            grown.push(resource);
        }
        Some(Self { model, node, daemons, free, new_labels, grown })
    }

    fn added_to(&self, stall: &Stall) -> Option<Plan> {
        let (case, plan) = (stall.case, stall.plan);
        // Under a spread over zones, each zone takes its share, and the next round sees which one is then short.
        let spread = case.spec().spread.iter().filter(|rule| rule.required && !is_per_node(&rule.topology_key));
        let shares =
            spread.map(|rule| case.nodes().label(&rule.topology_key).values().count()).max().unwrap_or(1).max(1);
        let copies = stall.copies(|resource| self.free.get(resource));
        let count = stall.unplaced.max(1).div_ceil(shares).div_ceil(self.copies_by_devices(case, copies).max(1));
        let before: usize = plan.added_nodes.iter().map(|(_, count)| count).sum();
        if before + count > MOST_NODES {
            return None;
        }
        let (mut added, description) = (plan.added_nodes.clone(), self.describe(case));
        match added.iter_mut().find(|(known, _)| *known == description) {
            Some((_, known)) => *known += count,
            None => added.push((description, count)),
        }
        let summary = format!(
            "Add {}",
            added.iter().map(|(like, count)| format!("{} {like}", words::count(*count, "node"))).join(", and ")
        );
        Some(plan.with(Step::new("nodes", Harm::Spending, summary).manual(), |plan| {
            plan.added_nodes = added;
            (before..before + count).for_each(|number| self.put(case, plan, format!("~new-node-{number}").into()));
        }))
    }

    /// How many pods, up to `most`, the new node's devices would serve.
    fn copies_by_devices(&self, case: &Case, most: usize) -> usize {
        self.model.map_or(most, |model| dynamic_resources::copies_when_empty(case.cluster(), case.pod(), model, most))
    }

    fn put(&self, case: &Case, plan: &mut Plan, name: Sym) {
        // Whatever names the model itself, as the hostname label does, must name the new node.
        let own = |value: &Sym| if *value == self.node.key.name { name.clone() } else { value.clone() };
        let labels: Labels = self.node.labels.iter().map(|(key, value)| (key.clone(), own(value))).collect();
        let key = Key::global(name.clone());
        plan.world.put_node(Node {
            key: key.clone(),
            labels: labels.with(Node::HOSTNAME, name.clone()),
            ..self.node.clone()
        });
        if let Some(csi) = self.model.and_then(|model| case.nodes().host(model).csi.as_ref()) {
            plan.world.apply(Object::CSINode(Box::new(CsiNode { key, drivers: csi.drivers.clone() })));
        }
        for slice in case.cluster().devices.slices_of(Some(&self.node.key.name)) {
            let (key, pool) = (Key::global(format!("{}{name}", slice.key)), format!("{}{name}", slice.pool).into());
            let twin = DeviceSlice { key, pool, reach: Reach::Node(name.clone()), ..(**slice).clone() };
            plan.world.apply(Object::ResourceSlice(Box::new(twin)));
        }
        for daemon in &self.daemons {
            let key = daemon.key.sibling(&format!("{}{name}", daemon.key.name).into());
            plan.world.put_pod(Pod { key, node: Some(name.clone()), ..(**daemon).clone() });
        }
    }

    fn describe(&self, case: &Case) -> String {
        let size =
            |resource: &Resource| Some(words::amount(resource, resource.amount(self.node.allocatable.get(resource)?)));
        let place = self.node.zone().map(|zone| format!("in zone {zone} ")).unwrap_or_default();
        let labels = self.new_labels.without(Node::ZONE);
        let labelled = if labels.is_empty() { String::new() } else { format!(", labelled {labels}") };
        let shown = [Resource::Cpu, Resource::Memory]
            .into_iter()
            .chain(self.grown.iter().filter(|r| **r != Resource::Pods).cloned())
            .unique();
        let has_devices = !case.cluster().devices.slices_of(Some(&self.node.key.name)).is_empty();
        let wants_them = has_devices && !case.spec().device_claims.is_empty();
        let labelled = labelled + if wants_them { ", with the same devices and their driver" } else { "" };
        let sizes = words::all(shown.filter_map(|resource| size(&resource)));
        let daemons = match self.daemons.iter().map(|pod| pod.footprint.requests.cpu).sum() {
            0 => String::new(),
            cpu => format!(", of which DaemonSets take {}", words::amount(&Resource::Cpu, cpu)),
        };
        match self.model.map(|model| case.nodes().name(model)).filter(|name| !name.starts_with('~')) {
            _ if sizes.is_empty() => format!("{place}of any size{labelled}"),
            Some(name) if self.grown.is_empty() => {
                format!("{place}like {name} ({sizes} allocatable{daemons}){labelled}")
            }
            _ => format!("{place}with at least {sizes} allocatable{daemons}{labelled}"),
        }
    }
}

/// Whether the failure is the node's own, and would not be shared by an empty, healthy twin.
fn a_fresh_node_cures(case: &Case, check: &Check) -> bool {
    match check {
        Check::Cordon | Check::Taint | Check::HostPort | Check::Resource(_) | Check::VolumeLimit | Check::Devices => {
            true
        }
        Check::Spread(index) => case.spec().spread.get(*index).is_some_and(|rule| is_per_node(&rule.topology_key)),
        Check::PodAntiAffinity(index) => {
            case.spec().terms(Rule::AntiAffinity).nth(*index).is_some_and(|term| is_per_node(&term.topology_key))
        }
        Check::ExistingAntiAffinity => {
            repellers(case.cluster(), case.pod()).all(|holders| is_per_node(&holders.term.topology_key))
        }
        _ => false,
    }
}

/// What the pod, its volumes and their classes ask of a node's labels. Of several ways to meet one, the first.
fn wanted_labels(case: &Case) -> Vec<Requirement> {
    let cluster = case.cluster();
    let claims = case.pod().claims().filter_map(|(_, key)| cluster.claims.get(&key));
    let storage = claims.filter_map(|claim| match claim.bound_volume() {
        Some(volume) => cluster.volumes.named(volume)?.node_affinity.as_ref(),
        None => cluster.storage_classes.named(claim.class_name()?)?.allowed_topologies.as_ref(),
    });
    let unmet_everywhere =
        |selector: &&unpend_model::NodeSelector| !case.nodes().matching(selector).intersects(&case.eligible());
    let selectors = case.spec().node_affinity.iter().chain(storage).filter(unmet_everywhere);
    let rules = selectors.filter_map(|selector| selector.terms.first()).flat_map(|term| term.labels.iter().cloned());
    crate::cause::selector::rules(case, &Check::NodeSelector).into_iter().chain(rules).collect()
}
