//! The nodes, with what runs on each, laid out for scans.

use std::{borrow::Borrow, sync::Arc};

use itertools::Itertools;

use super::{
    Column,
    chunks::Chunks,
    host::{Host, Summary},
    slab::{Map, Slab},
};
use crate::{
    Amounts, Key, LabelSelector, Labels, List, Node, NodeId, NodeSelector, NodeSet, NodeTerm, Operator, Requirement,
    Resource, Sym, Taint, Time,
};

#[derive(Clone, Default)]
pub struct Nodes {
    hosts: Slab<Sym, Host>,
    summaries: Chunks<Summary>,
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

impl Nodes {
    /// The nodes that exist.
    #[inline]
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

    /// [`Host::free`], for scans.
    #[inline]
    pub fn free(&self, id: NodeId, resource: &Resource) -> i64 {
        resource.position().map_or_else(|| self.host(id).free(resource), |at| self.summaries[id.index()].free[at])
    }

    /// The members of `among` whose [`Self::free`] passes `test`.
    #[inline]
    pub fn select_by_free(&self, among: &NodeSet, resource: &Resource, test: impl Fn(i64) -> bool) -> NodeSet {
        match resource.position() {
            Some(at) => among.filter_beside(self.summaries.chunks(), |summary| test(summary.free[at])),
            None => among.filter(|node| test(self.free(node, resource))),
        }
    }

    #[inline]
    pub fn allocatable(&self, id: NodeId, resource: &Resource) -> i64 {
        match resource {
            Resource::Cpu => self.summaries[id.index()].allocatable_cpu,
            Resource::Memory => self.summaries[id.index()].allocatable_memory,
            _ => self.host(id).allocatable.get(resource),
        }
    }

    /// The priority and start of the pod that preemption would spare last.
    #[inline]
    pub fn weakest(&self, id: NodeId) -> Option<(i32, Time)> {
        let summary = &self.summaries[id.index()];
        summary.lowest_priority.map(|priority| (priority, summary.its_start))
    }

    /// The members of `among` that hold a pod of lower priority than this.
    pub fn select_below(&self, among: &NodeSet, priority: i32) -> NodeSet {
        among.filter_beside(self.summaries.chunks(), |summary| {
            summary.lowest_priority.is_some_and(|lowest| lowest < priority)
        })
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
    #[inline]
    pub fn in_order(&self, among: impl Borrow<NodeSet>) -> impl Iterator<Item = NodeId> {
        let count = among.borrow().len();
        self.order.iter().copied().filter(move |id| among.borrow().contains(*id)).take(count)
    }

    #[inline]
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
        *self.summaries.entry(id as usize) = Summary::of(host);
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
                if value.is_none() && column.valued().is_empty() {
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
