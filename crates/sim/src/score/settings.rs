//! What a scheduler profile says about scoring.

use unpend_model::{List, NodeTerm, Resource};

#[derive(Clone, Debug, PartialEq)]
pub struct Scoring {
    /// The plugins that are enabled.
    pub weights: Vec<(Scorer, i64)>,
    pub strategy: Strategy,
    /// What `strategy` looks at, with weights.
    pub fit_resources: Vec<(Resource, i64)>,
    pub balanced_resources: Vec<Resource>,
    /// The preferred half of NodeAffinity's `addedAffinity`.
    pub added_preferences: List<(i32, NodeTerm)>,
    /// What a placed pod's required affinity for the new pod is worth.
    pub hard_affinity_weight: i32,
    /// `ignorePreferredTermsOfExistingPods`, which applies only to a new pod with no preferences of its own.
    pub ignores_placed_preferences: bool,
}

impl Default for Scoring {
    fn default() -> Self {
        Self {
            weights: Scorer::ALL.map(|scorer| (scorer, scorer.default_weight())).into(),
            strategy: Strategy::LeastAllocated,
            fit_resources: vec![(Resource::Cpu, 1), (Resource::Memory, 1)],
            balanced_resources: vec![Resource::Cpu, Resource::Memory],
            added_preferences: List::default(),
            hard_affinity_weight: 1,
            ignores_placed_preferences: false,
        }
    }
}

/// A score plugin, by its upstream name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scorer {
    TaintToleration,
    NodeAffinity,
    NodeResourcesFit,
    PodTopologySpread,
    InterPodAffinity,
    NodeResourcesBalancedAllocation,
    ImageLocality,
}

impl Scorer {
    pub const ALL: [Self; 7] = [
        Self::TaintToleration,
        Self::NodeAffinity,
        Self::NodeResourcesFit,
        Self::PodTopologySpread,
        Self::InterPodAffinity,
        Self::NodeResourcesBalancedAllocation,
        Self::ImageLocality,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::TaintToleration => "TaintToleration",
            Self::NodeAffinity => "NodeAffinity",
            Self::NodeResourcesFit => "NodeResourcesFit",
            Self::PodTopologySpread => "PodTopologySpread",
            Self::InterPodAffinity => "InterPodAffinity",
            Self::NodeResourcesBalancedAllocation => "NodeResourcesBalancedAllocation",
            Self::ImageLocality => "ImageLocality",
        }
    }

    pub fn default_weight(self) -> i64 {
        match self {
            Self::TaintToleration => 3,
            Self::NodeAffinity | Self::PodTopologySpread | Self::InterPodAffinity => 2,
            Self::NodeResourcesFit | Self::NodeResourcesBalancedAllocation | Self::ImageLocality => 1,
        }
    }
}

/// How NodeResourcesFit values a node's requested share.
#[derive(Clone, Debug, PartialEq)]
pub enum Strategy {
    LeastAllocated,
    MostAllocated,
    /// A line through points of (percent requested, score from 0 to 10), ascending in the first.
    RequestedToCapacityRatio(Vec<(i64, i64)>),
}
