//! A scheduler's configuration, as plain data.

use std::sync::LazyLock;

use unpend_model::{List, NodeSelector, PodSpec, Resource, Spread};

use crate::score::Scoring;

#[derive(Clone, Debug, PartialEq)]
pub struct SchedulerConfig {
    pub profiles: Vec<Profile>,
    /// Nobody gave us the real configuration, so this is upstream's default.
    pub assumed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub name: String,
    /// In the order in which they run, which decides the reason that a node gives.
    pub filters: Vec<Plugin>,
    /// The plugins that may turn a pod away, or pin it, before any node is looked at.
    pub pre_filters: Vec<Plugin>,
    pub preempts: bool,
    pub added_affinity: Option<NodeSelector>,
    pub ignored_resources: Vec<String>,
    pub ignored_resource_groups: Vec<String>,
    /// Preemption stops looking at this percentage of the nodes, but at no fewer than `min_candidates`.
    pub min_candidate_percentage: usize,
    pub min_candidates: usize,
    /// For pods with no spread constraints of their own. `None` is upstream's built-in pair.
    pub default_spread: Option<List<Spread>>,
    pub scoring: Scoring,
    pub additions: Vec<Addition>,
}

/// A part of a profile that we do not model, such as an extender.
#[derive(Clone, Debug, PartialEq)]
pub struct Addition {
    /// A noun phrase.
    pub what: String,
    /// It acts only on pods that request one of these. With none, it acts on all.
    pub only_for: Vec<Resource>,
}

macro_rules! plugins {
    ($($plugin:ident,)*) => {
        /// The default filter plugins, in their default order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Plugin { $($plugin),* }

        impl Plugin {
            pub const ALL: [Self; 12] = [$(Self::$plugin),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$plugin => stringify!($plugin)),* }
            }
        }
    };
}

plugins! {
    NodeUnschedulable,
    TaintToleration,
    NodeAffinity,
    NodePorts,
    NodeResourcesFit,
    VolumeRestrictions,
    NodeVolumeLimits,
    VolumeBinding,
    VolumeZone,
    PodTopologySpread,
    InterPodAffinity,
    DynamicResources,
}

impl SchedulerConfig {
    /// The profile that serves the pod, or else the default rules. [`Profile::serves`] tells which.
    pub fn profile_for(&self, spec: &PodSpec) -> &Profile {
        static DEFAULT: LazyLock<Profile> = LazyLock::new(Profile::default);
        self.profiles.iter().find(|profile| profile.serves(spec)).unwrap_or(&DEFAULT)
    }
}

impl Default for SchedulerConfig {
    fn default() -> Self {
        Self { profiles: vec![Profile::default()], assumed: true }
    }
}

impl Profile {
    pub fn serves(&self, spec: &PodSpec) -> bool {
        self.name == spec.scheduler_name()
    }

    pub fn filters_with(&self, plugin: Plugin) -> bool {
        self.filters.contains(&plugin)
    }

    pub fn ignores(&self, resource: &Resource) -> bool {
        let group = resource.name().split('/').next();
        resource.is_extended()
            && (self.ignored_resources.iter().any(|name| name == resource.name())
                || self.ignored_resource_groups.iter().any(|name| Some(name.as_str()) == group))
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: PodSpec::DEFAULT_SCHEDULER.into(),
            filters: Plugin::ALL.into(),
            pre_filters: Plugin::ALL.into(),
            preempts: true,
            added_affinity: None,
            ignored_resources: Vec::new(),
            ignored_resource_groups: Vec::new(),
            min_candidate_percentage: 10,
            min_candidates: 100,
            default_spread: None,
            scoring: Scoring::default(),
            additions: Vec::new(),
        }
    }
}
