//! One property of every node, dictionary-encoded, so that a test runs once for each distinct value.

use std::hash::Hash;

use super::{chunks::Chunks, slab::Slab};
use crate::{NodeId, NodeSet};

#[derive(Clone)]
pub struct Column<V> {
    domains: Slab<V, Option<Domain<V>>>,
    of_node: Chunks<DomainId>,
}

/// A number for the nodes that share one value. Nodes without a value share [`DomainId::NONE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DomainId(u32);

impl DomainId {
    pub const NONE: Self = Self(0);

    /// Below [`Column::domain_bound`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
struct Domain<V> {
    value: V,
    nodes: u32,
    /// The exclusive or of the members' ids, which is the member itself when there is just one.
    mixed_ids: u32,
}

impl<V: Clone + Eq + Hash> Column<V> {
    #[inline]
    pub fn domain(&self, node: NodeId) -> DomainId {
        self.of_node.get(node.index()).copied().unwrap_or_default()
    }

    pub fn domain_bound(&self) -> usize {
        self.domains.bound() + 1
    }

    pub fn value(&self, domain: DomainId) -> Option<&V> {
        self.domains.items.get(domain.index().checked_sub(1)?)?.as_ref().map(|domain| &domain.value)
    }

    pub fn value_on(&self, node: NodeId) -> Option<&V> {
        self.value(self.domain(node))
    }

    /// Each distinct value, in no particular order.
    pub fn values(&self) -> impl Iterator<Item = (DomainId, &V)> {
        (1..).zip(self.domains.items.iter()).filter_map(|(id, domain)| Some((DomainId(id), &domain.as_ref()?.value)))
    }

    /// The members of `among` whose value, or lack of one, passes `test`.
    pub fn select(&self, among: &NodeSet, mut test: impl FnMut(Option<&V>) -> bool) -> NodeSet {
        let mut passes = vec![false; self.domain_bound()];
        passes[0] = test(None);
        self.values().for_each(|(domain, value)| passes[domain.index()] = test(Some(value)));
        if !passes.contains(&true) {
            return NodeSet::default();
        }
        among.filter(|node| passes[self.domain(node).index()])
    }

    /// The members of `among` that have one of `values`. A value that only one node has costs no scan.
    pub fn select_values(&self, among: &NodeSet, values: &[V]) -> NodeSet {
        let mut selected = NodeSet::default();
        for id in values.iter().filter_map(|value| self.domains.id(value)) {
            match &self.domains.items[id as usize] {
                Some(Domain { nodes: 1, mixed_ids, .. }) => selected.insert(NodeId(*mixed_ids)),
                _ => selected |= &among.filter(|node| self.domain(node) == DomainId(id + 1)),
            }
        }
        &selected & among
    }

    pub(crate) fn set(&mut self, node: NodeId, value: Option<&V>) {
        let old = self.value_on(node).cloned();
        if old.as_ref() == value {
            return;
        }
        if let Some(old) = old
            && let (_, Some(domain)) = self.domains.entry(&old)
        {
            domain.nodes -= 1;
            domain.mixed_ids ^= node.0;
            if domain.nodes == 0 {
                self.domains.remove(&old);
            }
        }
        *self.of_node.entry(node.index()) = value.map_or(DomainId::NONE, |value| {
            let (id, domain) = self.domains.entry(value);
            let domain = domain.get_or_insert_with(|| Domain { value: value.clone(), nodes: 0, mixed_ids: 0 });
            domain.nodes += 1;
            domain.mixed_ids ^= node.0;
            DomainId(id + 1)
        });
    }
}

impl<V> Default for Column<V> {
    fn default() -> Self {
        Self { domains: Slab::default(), of_node: Chunks::default() }
    }
}
