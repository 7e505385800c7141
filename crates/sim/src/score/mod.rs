//! The score plugins, which rank the nodes that pass every filter.

mod balanced_allocation;
mod image_locality;
mod inter_pod_affinity;
mod node_affinity;
mod node_resources_fit;
mod pod_topology_spread;
mod settings;
mod taint_toleration;

use std::cmp::Reverse;

use itertools::Itertools;
pub use settings::{Scorer, Scoring, Strategy};
use unpend_model::{Cluster, NodeId, NodeSet, Pod};

use crate::Profile;

/// What a plugin gives the best node, before its weight.
const MAX_SCORE: i64 = 100;

/// Scores the `feasible` nodes for `pod`. Several plugins are relative, so a node's score depends on the whole set.
pub fn scores(cluster: &Cluster, pod: &Pod, profile: &Profile, feasible: &NodeSet) -> Scores {
    let nodes = feasible.iter().collect_vec();
    let round = Round { cluster, pod, profile, feasible, nodes: &nodes };
    let mut totals = vec![0; nodes.len()];
    let mut plugins = Vec::new();
    for &(scorer, weight) in &profile.scoring.weights {
        let Some(mut scores) = round.run(scorer) else { continue };
        for (score, total) in scores.iter_mut().zip(&mut totals) {
            *score *= weight;
            *total += *score;
        }
        plugins.push((scorer, scores));
    }
    let leaders = nodes.iter().zip(&totals).min_set_by_key(|(_, total)| Reverse(**total));
    let best = leaders.into_iter().map(|(node, _)| *node).min_by_key(|node| cluster.nodes.name(*node));
    Scores { nodes, totals, plugins, best }
}

/// Each plugin's weighted score on each node that was scored.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// Ascending. The other lists follow this order.
    nodes: Vec<NodeId>,
    totals: Vec<i64>,
    plugins: Vec<(Scorer, Vec<i64>)>,
    best: Option<NodeId>,
}

impl Scores {
    /// Zero for a node that was not scored.
    pub fn total(&self, node: NodeId) -> i64 {
        self.nodes.binary_search(&node).map_or(0, |at| self.totals[at])
    }

    /// By upstream name. A plugin that has nothing to say about the pod is absent, as it is from the scheduler's log.
    pub fn by_plugin(&self, node: NodeId) -> impl Iterator<Item = (&'static str, i64)> {
        let at = self.nodes.binary_search(&node).ok();
        self.plugins.iter().filter_map(move |(scorer, scores)| Some((scorer.name(), scores[at?])))
    }

    /// The scheduler draws lots among equals. We take the first by name, so that answers repeat.
    pub fn best(&self) -> Option<NodeId> {
        self.best
    }
}

/// What every plugin reads. Each returns one score for each of `nodes`, or `None` to abstain.
struct Round<'a> {
    cluster: &'a Cluster,
    pod: &'a Pod,
    profile: &'a Profile,
    feasible: &'a NodeSet,
    nodes: &'a [NodeId],
}

impl Round<'_> {
    fn run(&self, scorer: Scorer) -> Option<Vec<i64>> {
        match scorer {
            Scorer::TaintToleration => Some(taint_toleration::score(self)),
            Scorer::NodeAffinity => node_affinity::score(self),
            Scorer::NodeResourcesFit => Some(node_resources_fit::score(self)),
            Scorer::PodTopologySpread => pod_topology_spread::score(self),
            Scorer::InterPodAffinity => inter_pod_affinity::score(self),
            Scorer::NodeResourcesBalancedAllocation => balanced_allocation::score(self),
            Scorer::ImageLocality => Some(image_locality::score(self)),
        }
    }

    fn each<T>(&self, score: impl FnMut(NodeId) -> T) -> Vec<T> {
        self.nodes.iter().copied().map(score).collect()
    }
}

/// Scales the scores so that the highest becomes [`MAX_SCORE`].
fn relative_to_highest(mut scores: Vec<i64>) -> Vec<i64> {
    let highest = scores.iter().copied().max().unwrap_or(0).max(1);
    scores.iter_mut().for_each(|score| *score = MAX_SCORE * *score / highest);
    scores
}
