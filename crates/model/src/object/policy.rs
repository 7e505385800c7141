//! Objects that shape pods at admission, or guard them afterwards.

use crate::{Key, LabelSelector, Labels, List, Quantity, Requirement, Resources, Sym, Toleration};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Namespace {
    pub key: Key,
    pub labels: Labels,
    pub terminating: bool,
    /// Carries `unpend.dev/ignore`.
    pub ignored: bool,
    /// What the PodNodeSelector admission plugin, or OpenShift, adds to each pod.
    pub node_selector: Labels,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PriorityClass {
    pub key: Key,
    pub value: i32,
    pub is_default: bool,
    pub never_preempts: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuntimeClass {
    pub key: Key,
    pub overhead: Resources,
    pub node_selector: Labels,
    pub tolerations: List<Toleration>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LimitRange {
    pub key: Key,
    pub limits: Vec<Limit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    /// Applies to the pod's total, and not to each container.
    pub per_pod: bool,
    pub min: Resources,
    pub max: Resources,
    pub default_limits: Resources,
    pub default_requests: Resources,
    pub max_ratio: Resources,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    pub key: Key,
    pub hard: Vec<(Sym, Quantity)>,
    pub used: Vec<(Sym, Quantity)>,
    /// `scopes` and `scopeSelector` together, with the scope's name as the key.
    pub scopes: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DisruptionBudget {
    pub key: Key,
    pub selector: Option<LabelSelector>,
    pub disruptions_allowed: i32,
    /// Pods whose eviction is already counted.
    pub disrupted: List<Sym>,
}

/// Kept for its selector, which decides default spreading.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub key: Key,
    pub selector: Labels,
}
