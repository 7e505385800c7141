//! Gathers the nodes that a pod finds alike, so that thousands of them stay readable.

use std::{collections::BTreeMap, hash::Hash};

use itertools::Itertools;
use unpend_api::Reason;
use unpend_diagnose::NodeVerdict;

pub struct NodeGroup {
    /// The first of them by name.
    pub example: NodeVerdict,
    pub names: Vec<String>,
    /// The example's messages are true of every node here, figures included.
    pub is_uniform: bool,
    /// On how many of them preemption would find victims.
    pub preemptible: usize,
}

impl NodeGroup {
    /// As finely as still gives few groups: by what is said of them, by that without its figures, or by reasons alone.
    pub fn by_blockers<'a>(nodes: impl Iterator<Item = &'a NodeVerdict> + Clone) -> Vec<Self> {
        const FEW: usize = 12;
        let said = |with_figures: bool| {
            let words = |message: &str| {
                message.split(' ').filter(|word| with_figures || !word.contains(char::is_numeric)).join(" ")
            };
            let key =
                |node: &NodeVerdict| Vec::from_iter(node.blockers.iter().map(|it| (it.reason, words(&it.message))));
            Some(Self::by(nodes.clone(), key)).filter(|groups| groups.len() <= FEW)
        };
        said(true).or_else(|| said(false)).unwrap_or_else(|| Self::by(nodes.clone(), reasons))
    }

    /// One for each node of a small cluster, and otherwise one for each zone and set of reasons.
    pub fn for_grid(nodes: &[NodeVerdict]) -> Vec<Self> {
        let is_small = nodes.len() <= 24;
        let key =
            |node: &NodeVerdict| (node.zone.clone(), node.fits, reasons(node), is_small.then(|| node.name.clone()));
        let mut groups = Self::by(nodes.iter(), key);
        groups.sort_by(|a, b| a.example.zone.cmp(&b.example.zone));
        groups
    }

    /// The nearest to fitting first, and among those the largest.
    fn by<'a, K: Hash + Eq>(
        nodes: impl Iterator<Item = &'a NodeVerdict>,
        key: impl Fn(&NodeVerdict) -> K,
    ) -> Vec<Self> {
        let groups = nodes.into_group_map_by(|node| key(node)).into_values().map(|nodes| {
            let group = Self {
                example: nodes[0].clone(),
                names: nodes.iter().map(|node| node.name.clone()).collect(),
                is_uniform: nodes.iter().all(|node| node.blockers == nodes[0].blockers),
                preemptible: nodes.iter().filter(|node| node.victims.is_some()).count(),
            };
            ((nodes[0].blockers.len(), usize::MAX - nodes.len(), &nodes[0].name), group)
        });
        BTreeMap::from_iter(groups).into_values().collect()
    }

    /// `n1, n2, n3 and 37 more`.
    pub fn some_names(&self, most: usize) -> String {
        let more = self.names.len().saturating_sub(most);
        self.names.iter().take(most).join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }
}

pub fn reasons(node: &NodeVerdict) -> Vec<Reason> {
    node.blockers.iter().map(|blocker| blocker.reason).sorted().dedup().collect()
}
