//! The scheduling fields of a pod or a pod template.

use crate::{LabelSelector, Labels, List, NodeSelector, NodeTerm, Resources, Shared, Sym, Toleration};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodSpec {
    /// Init containers and sidecars in their order, then the main ones.
    pub containers: List<Container>,
    pub overhead: Resources,
    pub pod_requests: Resources,
    pub pod_limits: Resources,
    pub node_selector: Labels,
    pub node_affinity: Option<NodeSelector>,
    pub preferred_nodes: List<(i32, NodeTerm)>,
    /// Every inter-pod term, each [`Rule`]'s in their written order.
    pub pod_terms: List<Shared<PodTerm>>,
    pub tolerations: List<Toleration>,
    pub spread: List<Spread>,
    /// Set by admission, so absent from templates.
    pub priority: Option<i32>,
    pub priority_class: Option<Sym>,
    pub never_preempts: bool,
    /// `None` is the default scheduler.
    pub scheduler: Option<Sym>,
    pub gates: List<Sym>,
    pub runtime_class: Option<Sym>,
    pub host_network: bool,
    /// Has `activeDeadlineSeconds`, which quota scopes look at.
    pub has_deadline: bool,
    pub device_claims: List<DeviceClaimRef>,
    /// Scheduling fields of newer Kubernetes versions that are set.
    pub unmodelled: List<Sym>,
}

impl PodSpec {
    pub const DEFAULT_SCHEDULER: &str = "default-scheduler";

    pub fn scheduler_name(&self) -> &str {
        self.scheduler.as_deref().unwrap_or(Self::DEFAULT_SCHEDULER)
    }

    pub fn terms(&self, rule: Rule) -> impl Iterator<Item = &Shared<PodTerm>> {
        self.pod_terms.iter().filter(move |term| term.rule == rule)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Container {
    pub name: Sym,
    pub role: Role,
    pub image: Sym,
    pub requests: Resources,
    pub limits: Resources,
    /// The ports that are opened on the host. Under `hostNetwork` that is all of them.
    pub ports: List<HostPort>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    Init,
    Sidecar,
    #[default]
    Main,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub port: i32,
    pub container_port: i32,
    pub protocol: Sym,
    /// `None` is every address.
    pub address: Option<Sym>,
    pub on_sidecar: bool,
}

/// An inter-pod affinity or anti-affinity term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodTerm {
    pub rule: Rule,
    /// `None` matches no pod.
    pub selector: Option<LabelSelector>,
    pub topology_key: Sym,
    pub namespaces: List<Sym>,
    pub namespace_selector: Option<LabelSelector>,
    /// The API server folds these into a pod's selector when it creates the pod.
    pub match_label_keys: List<Sym>,
    pub mismatch_label_keys: List<Sym>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    Affinity,
    AntiAffinity,
    PreferAffinity(i32),
    PreferAntiAffinity(i32),
}

impl PodTerm {
    /// Whether the term looks no further than its pod's namespace.
    pub fn is_local(&self) -> bool {
        self.namespaces.is_empty() && self.namespace_selector.is_none()
    }
}

/// A topology spread constraint.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub max_skew: i32,
    pub topology_key: Sym,
    /// `DoNotSchedule`, as against `ScheduleAnyway`.
    pub required: bool,
    /// `None` matches no pod.
    pub selector: Option<LabelSelector>,
    pub min_domains: Option<i32>,
    pub honors_node_affinity: bool,
    pub honors_taints: bool,
    pub match_label_keys: List<Sym>,
}

/// An entry of `spec.resourceClaims`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceClaimRef {
    pub name: Sym,
    pub claim: Option<Sym>,
    pub template: Option<Sym>,
}
