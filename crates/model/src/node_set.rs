//! Sets of nodes, as bits.

use std::ops;

use fixedbitset::FixedBitSet;

/// A node's position in one [`Cluster`](crate::Cluster) and its clones. The order of ids means nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct NodeSet(FixedBitSet);

impl NodeSet {
    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.0.contains(node.index())
    }

    #[inline]
    pub fn insert(&mut self, node: NodeId) {
        self.0.grow_and_insert(node.index());
    }

    pub fn remove(&mut self, node: NodeId) {
        if self.contains(node) {
            self.0.remove(node.index());
        }
    }

    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn intersects(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = NodeId> {
        self.0.ones().map(|index| NodeId(index as u32))
    }

    /// The members for which `keep` holds.
    #[must_use]
    #[inline]
    pub fn filter(&self, mut keep: impl FnMut(NodeId) -> bool) -> Self {
        let blocks =
            self.0.as_slice().iter().zip((0..).step_by(usize::BITS as usize)).map(|(&block, first): (_, u32)| {
                let (mut left, mut kept) = (block, 0);
                while left != 0 {
                    let bit = left.trailing_zeros();
                    kept |= usize::from(keep(NodeId(first + bit))) << bit;
                    left &= left - 1;
                }
                kept
            });
        Self(FixedBitSet::with_capacity_and_blocks(self.0.len(), blocks))
    }

    /// [`Self::filter`] by each node's item in a table. It tests whole blocks, which is quicker than picking members.
    #[inline]
    pub(crate) fn filter_beside<'a, T: 'a>(
        &self,
        table: impl Iterator<Item = &'a [T; usize::BITS as usize]>,
        keep: impl Fn(&T) -> bool,
    ) -> Self {
        let blocks = self.0.as_slice().iter().zip(table).map(|(&block, items)| match block {
            0 => 0,
            _ => block & items.iter().rev().fold(0, |kept, item| kept << 1 | usize::from(keep(item))),
        });
        Self(FixedBitSet::with_capacity_and_blocks(self.0.len(), blocks))
    }
}

impl PartialEq for NodeSet {
    fn eq(&self, other: &Self) -> bool {
        self.0.symmetric_difference_count(&other.0) == 0
    }
}

impl FromIterator<NodeId> for NodeSet {
    fn from_iter<I: IntoIterator<Item = NodeId>>(nodes: I) -> Self {
        let mut set = Self::default();
        nodes.into_iter().for_each(|node| set.insert(node));
        set
    }
}

macro_rules! set_operation {
    ($Op:ident $op:ident, $Assign:ident $assign:ident, $method:ident) => {
        impl ops::$Assign<&NodeSet> for NodeSet {
            fn $assign(&mut self, other: &NodeSet) {
                self.0.$method(&other.0);
            }
        }

        impl ops::$Op for &NodeSet {
            type Output = NodeSet;
            fn $op(self, other: &NodeSet) -> NodeSet {
                let mut result = self.clone();
                result.0.$method(&other.0);
                result
            }
        }
    };
}

set_operation!(BitAnd bitand, BitAndAssign bitand_assign, intersect_with);
set_operation!(BitOr bitor, BitOrAssign bitor_assign, union_with);
set_operation!(Sub sub, SubAssign sub_assign, difference_with);
