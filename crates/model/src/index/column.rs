//! One property of every node, dictionary-encoded, so that a test runs once for each distinct value.

use std::{hash::Hash, sync::Arc};

use super::{chunks::Chunks, slab::Slab};
use crate::{NodeId, NodeSet};

#[derive(Clone)]
pub struct Column<V> {
    domains: Slab<V, Option<Domain<V>>>,
    of_node: Chunks<DomainId>,
    valued: Arc<NodeSet>,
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
    members: Members,
}

/// A set for each hostname would take space in the square of the nodes.
#[derive(Clone)]
enum Members {
    One(NodeId),
    Many(Arc<NodeSet>),
}

/// With more domains than this, a visit to each node costs less than a pass over each domain's set.
const FEW: usize = 32;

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

    /// The nodes that have a value.
    pub fn valued(&self) -> &NodeSet {
        &self.valued
    }

    /// The members of `among` in each domain that has some, that of no value included, in no particular order.
    pub fn split(&self, among: &NodeSet) -> impl Iterator<Item = (Option<&V>, NodeSet)> {
        let parts = self.domains.items.iter().flatten().map(move |domain| match &domain.members {
            Members::One(node) => (Some(&domain.value), among.contains(*node).then_some(*node).into_iter().collect()),
            Members::Many(nodes) => (Some(&domain.value), among & nodes),
        });
        parts.chain([(None, among - &self.valued)]).filter(|(_, nodes)| !nodes.is_empty())
    }

    /// Some members of `among`: at least one from each domain that it touches.
    pub fn representatives(&self, among: &NodeSet) -> NodeSet {
        match self.domains.bound() > FEW {
            true => among.clone(),
            false => self.split(among).filter_map(|(_, nodes)| nodes.iter().next()).collect(),
        }
    }

    /// [`NodeSet::filter`], for a test that treats the nodes of one domain alike.
    pub fn filter(&self, among: &NodeSet, mut keep: impl FnMut(NodeId) -> bool) -> NodeSet {
        if self.domains.bound() > FEW {
            return among.filter(keep);
        }
        let kept = self.split(among).filter(|(_, nodes)| nodes.iter().next().is_some_and(&mut keep));
        kept.fold(NodeSet::default(), |all, (_, nodes)| &nodes | &all)
    }

    /// The members of `among` whose value, or lack of one, passes `test`.
    pub fn select(&self, among: &NodeSet, mut test: impl FnMut(Option<&V>) -> bool) -> NodeSet {
        let mut passes = vec![None; self.domain_bound()];
        self.filter(among, |node| *passes[self.domain(node).index()].get_or_insert_with(|| test(self.value_on(node))))
    }

    /// The members of `among` that have one of `values`.
    pub fn select_values(&self, among: &NodeSet, values: &[V]) -> NodeSet {
        let mut selected = NodeSet::default();
        for domain in values.iter().filter_map(|value| self.domains.items[self.domains.id(value)? as usize].as_ref()) {
            match &domain.members {
                Members::One(node) => selected.insert(*node),
                Members::Many(nodes) => selected |= nodes,
            }
        }
        &selected & among
    }

    pub(crate) fn set(&mut self, node: NodeId, value: Option<&V>) {
        let old = self.value_on(node).cloned();
        if old.as_ref() == value {
            return;
        }
        if let Some(old) = old {
            Arc::make_mut(&mut self.valued).remove(node);
            match self.domains.entry(&old).1 {
                Some(Domain { members: Members::Many(nodes), .. }) if nodes.len() > 1 => {
                    Arc::make_mut(nodes).remove(node);
                }
                _ => self.domains.remove(&old),
            }
        }
        *self.of_node.entry(node.index()) = value.map_or(DomainId::NONE, |value| {
            Arc::make_mut(&mut self.valued).insert(node);
            let (id, domain) = self.domains.entry(value);
            match domain.as_mut().map(|domain| &mut domain.members) {
                None => *domain = Some(Domain { value: value.clone(), members: Members::One(node) }),
                Some(Members::Many(nodes)) => Arc::make_mut(nodes).insert(node),
                Some(members @ &mut Members::One(first)) => {
                    *members = Members::Many(Arc::new([first, node].into_iter().collect()));
                }
            }
            DomainId(id + 1)
        });
    }
}

impl<V> Default for Column<V> {
    fn default() -> Self {
        Self { domains: Slab::default(), of_node: Chunks::default(), valued: Arc::default() }
    }
}
