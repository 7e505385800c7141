//! The nodes, with what runs on each, laid out for scans.

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;

use super::{
    Column, GroupId,
    slab::{Map, Slab},
};
use crate::{
    Amounts, Attachment, CsiNode, Key, LabelSelector, Labels, List, Node, NodeId, NodeSelector, NodeSet, NodeTerm,
    Operator, Pod, Requirement, Resource, Sym, Taint, Time,
};

#[derive(Clone, Default)]
pub struct Nodes {
    hosts: Slab<Sym, Host>,
    present: Arc<NodeSet>,
    /// The nodes that exist, by name.
    order: Arc<Vec<NodeId>>,
    cordoned: Arc<NodeSet>,
    labels: Map<Sym, Arc<Column<Sym>>>,
    no_label: Arc<Column<Sym>>,
    zones: Column<Sym>,
    taints: Column<List<Taint>>,
    images: Map<Sym, u32>,
}

/// Everything that is filed under one node name. Pods can arrive before their node and outlive it.
#[derive(Clone, Default)]
pub struct Host {
    pub allocatable: Amounts,
    pub requested: Amounts,
    pub scored_cpu: i64,
    pub scored_memory: i64,
    /// The residents that open host ports.
    pub port_users: Arc<Vec<Arc<Pod>>>,
    /// The residents' volumes, shared ones counted each time: a ceiling on what they attach.
    pub volume_uses: u32,
    /// Highest priority first, then earliest start: the order in which preemption spares pods.
    pub residents: Arc<Vec<Resident>>,
    /// That of the last resident. It lets preemption pass over a node without a visit to its pods.
    pub lowest_priority: Option<i32>,
    pub node: Option<Arc<Node>>,
    pub csi: Option<Arc<CsiNode>>,
    pub attachments: Arc<Vec<Arc<Attachment>>>,
}

/// A pod on a node, with copies of the figures that preemption reads for every pod in the cluster.
#[derive(Clone)]
pub struct Resident {
    pub pod: Arc<Pod>,
    pub cpu: i64,
    pub memory: i64,
    /// The end of time for a pod that has not started.
    pub started: Time,
    pub priority: i32,
    pub group: GroupId,
}

impl Resident {
    #[inline]
    pub fn request(&self, resource: &Resource) -> i64 {
        match resource {
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
            Resource::Pods => 1,
            _ => self.pod.footprint.requests.get(resource),
        }
    }

    fn importance(&self) -> impl Ord {
        (Reverse(self.priority), self.started)
    }
}

impl Host {
    /// Negative on an overcommitted node.
    #[inline]
    pub fn free(&self, resource: &Resource) -> i64 {
        self.allocatable.get(resource).saturating_sub(self.requested.get(resource))
    }

    fn charge(&mut self, pod: &Pod, times: i32) {
        let footprint = &pod.footprint;
        self.requested.add(&footprint.requests, times.into());
        self.scored_cpu = self.scored_cpu.wrapping_add(footprint.scored_cpu.wrapping_mul(times.into()));
        self.scored_memory = self.scored_memory.wrapping_add(footprint.scored_memory.wrapping_mul(times.into()));
        self.volume_uses = self.volume_uses.wrapping_add_signed(pod.volumes.len() as i32 * times);
    }

    pub(crate) fn admit(&mut self, pod: &Arc<Pod>, group: GroupId) {
        self.charge(pod, 1);
        if !pod.footprint.ports.is_empty() {
            Arc::make_mut(&mut self.port_users).push(pod.clone());
        }
        let Amounts { cpu, memory, .. } = pod.footprint.requests;
        let started = pod.started.unwrap_or(Time(i64::MAX));
        let new = Resident { pod: pod.clone(), cpu, memory, started, priority: pod.priority(), group };
        let residents = Arc::make_mut(&mut self.residents);
        let order = |old: &Resident| old.importance().cmp(&new.importance()).then_with(|| old.pod.key.cmp(&pod.key));
        let at = residents.partition_point(|old| order(old).is_lt());
        residents.insert(at, new);
        self.lowest_priority = residents.last().map(|resident| resident.priority);
    }

    pub(crate) fn release(&mut self, pod: &Arc<Pod>) {
        self.charge(pod, -1);
        if !pod.footprint.ports.is_empty() {
            Arc::make_mut(&mut self.port_users).retain(|user| !Arc::ptr_eq(user, pod));
        }
        Arc::make_mut(&mut self.residents).retain(|resident| !Arc::ptr_eq(&resident.pod, pod));
        self.lowest_priority = self.residents.last().map(|resident| resident.priority);
    }
}

impl Nodes {
    /// The nodes that exist.
    pub fn all(&self) -> &NodeSet {
        &self.present
    }

    pub fn cordoned(&self) -> &NodeSet {
        &self.cordoned
    }

    /// Every [`NodeId::index`] is below this.
    pub fn bound(&self) -> usize {
        self.hosts.bound()
    }

    /// `None` unless the node exists.
    pub fn id(&self, name: &Sym) -> Option<NodeId> {
        self.hosts.id(name).map(NodeId).filter(|id| self.present.contains(*id))
    }

    #[inline]
    pub fn host(&self, id: NodeId) -> &Host {
        &self.hosts.items[id.index()]
    }

    /// # Panics
    /// If `id` is not in [`Self::all`].
    pub fn node(&self, id: NodeId) -> &Arc<Node> {
        self.host(id).node.as_ref().expect("the node exists")
    }

    pub fn name(&self, id: NodeId) -> &Sym {
        self.node(id).name()
    }

    pub fn by_name(&self, among: &NodeSet) -> Vec<NodeId> {
        self.in_order(among).collect()
    }

    /// The members of `among` by name: the only order that is the same in every run.
    pub fn in_order(&self, among: &NodeSet) -> impl Iterator<Item = NodeId> {
        self.order.iter().copied().filter(|id| among.contains(*id)).take(among.len())
    }

    pub fn order(&self) -> &[NodeId] {
        &self.order
    }

    pub fn label(&self, key: &Sym) -> &Arc<Column<Sym>> {
        self.labels.get(key).unwrap_or(&self.no_label)
    }

    pub fn label_keys(&self) -> impl Iterator<Item = &Sym> {
        self.labels.keys().sorted()
    }

    /// By the zone label, or else the legacy one.
    pub fn zones(&self) -> &Column<Sym> {
        &self.zones
    }

    pub fn taints(&self) -> &Column<List<Taint>> {
        &self.taints
    }

    pub fn count_with_image(&self, image: &Sym) -> usize {
        self.images.get(image).map_or(0, |count| *count as usize)
    }

    pub fn meeting(&self, among: &NodeSet, rule: &Requirement) -> NodeSet {
        let column = self.label(&rule.key);
        match rule.operator {
            Operator::In => column.select_values(among, &rule.values),
            _ => column.select(among, |value| rule.admits(value)),
        }
    }

    pub fn with_labels(&self, labels: &Labels) -> NodeSet {
        let narrow = |among, (key, value)| self.label(key).select_values(&among, std::slice::from_ref(value));
        labels.iter().fold(self.all().clone(), narrow)
    }

    pub fn matching_labels(&self, selector: &LabelSelector) -> NodeSet {
        selector.expressions.iter().fold(self.with_labels(&selector.labels), |among, rule| self.meeting(&among, rule))
    }

    pub fn matching(&self, selector: &NodeSelector) -> NodeSet {
        selector.terms.iter().fold(NodeSet::default(), |any, term| &any | &self.matching_term(term))
    }

    pub fn matching_term(&self, term: &NodeTerm) -> NodeSet {
        self.meeting_term(self.all(), term)
    }

    pub fn meeting_term(&self, among: &NodeSet, term: &NodeTerm) -> NodeSet {
        if term.labels.is_empty() && term.fields.is_empty() {
            return NodeSet::default();
        }
        let named = term.fields.iter().fold(among.clone(), |among, rule| {
            let listed = rule.values.iter().filter_map(|name| self.id(name)).collect();
            if rule.operator == Operator::In { &among & &listed } else { &among - &listed }
        });
        term.labels.iter().fold(named, |among, rule| self.meeting(&among, rule))
    }

    pub(crate) fn keys_with(&self, key: impl Fn(&Host) -> Option<&Key>) -> Vec<Key> {
        self.hosts.items.iter().filter_map(key).cloned().collect()
    }

    pub fn named(&self, name: &Sym) -> Option<&Host> {
        self.hosts.id(name).map(|id| self.host(NodeId(id)))
    }

    /// Changes what is filed under `name`, and forgets the name once nothing is.
    pub(crate) fn edit<T>(&mut self, name: &Sym, change: impl FnOnce(NodeId, &mut Host) -> T) -> T {
        let (id, host) = self.hosts.entry(name);
        let result = change(NodeId(id), host);
        if host.node.is_none() && host.csi.is_none() && host.residents.is_empty() && host.attachments.is_empty() {
            self.hosts.remove(name);
        }
        result
    }

    pub(crate) fn set(&mut self, name: &Sym, node: Option<Arc<Node>>) {
        let position = self.order.binary_search_by(|id| self.name(*id).cmp(name));
        let (id, old) = self.edit(name, |id, host| {
            host.allocatable = node.as_ref().map(|node| Amounts::from(&node.allocatable)).unwrap_or_default();
            (id, std::mem::replace(&mut host.node, node.clone()))
        });
        let (old, new) = (old.as_deref(), node.as_deref());
        match (position, new) {
            (Err(at), Some(_)) => Arc::make_mut(&mut self.order).insert(at, id),
            (Ok(at), None) => drop(Arc::make_mut(&mut self.order).remove(at)),
            _ => {}
        }
        for (set, member) in [(&mut self.present, new.is_some()), (&mut self.cordoned, new.is_some_and(|n| n.cordoned))]
        {
            let set = Arc::make_mut(set);
            if member { set.insert(id) } else { set.remove(id) }
        }
        self.zones.set(id, new.and_then(Node::zone));
        self.taints.set(id, new.map(|node| &node.taints).filter(|taints| !taints.is_empty()));
        for (key, _) in old.into_iter().chain(new).flat_map(|node| node.labels.iter()) {
            let value = new.and_then(|node| node.labels.get(key));
            if self.label(key).value_on(id) != value {
                let column = Arc::make_mut(self.labels.entry(key.clone()).or_default());
                column.set(id, value);
                if value.is_none() && column.values().next().is_none() {
                    self.labels.remove(key);
                }
            }
        }
        if old.map(|node| &node.images) != new.map(|node| &node.images) {
            for (node, change) in [(old, -1), (new, 1)] {
                for (image, _) in node.iter().flat_map(|node| &node.images) {
                    let count = self.images.entry(image.clone()).or_default();
                    *count = count.wrapping_add_signed(change);
                    if *count == 0 {
                        self.images.remove(image);
                    }
                }
            }
        }
    }
}
