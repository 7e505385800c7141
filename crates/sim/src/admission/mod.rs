//! What the API server adds to a new pod, and why it may refuse one.

pub mod claims;
mod limit_range;
pub mod quota;

pub use limit_range::{Bound, Violation};
use unpend_model::{Cluster, Effect, Kind, Operator, Pod, PodSpec, PodTerm, Resource, Shared, Sym, Toleration};

/// Why the API server would not create a pod.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    QuotaExceeded {
        quota: Sym,
        over: Vec<quota::Excess>,
    },
    /// The quota tracks figures that some container does not state.
    QuotaNeeds {
        quota: Sym,
        names: Vec<Sym>,
    },
    LimitRange(Violation),
    RequestAboveLimit {
        container: Sym,
        resource: Resource,
    },
    /// A PriorityClass or RuntimeClass.
    MissingClass(Kind, Sym),
    /// The pod's selector contradicts the one that a RuntimeClass or Namespace adds.
    SelectorConflict {
        source: Kind,
        name: Sym,
        key: Sym,
    },
}

/// Applies the defaults and the built-in admission plugins to a pod, all but quota. Webhooks are beyond us.
pub fn admit(cluster: &Cluster, pod: &mut Pod) -> Result<(), Refusal> {
    let mut spec = (*pod.spec).clone();
    let outcome = mutate(cluster, pod, &mut spec);
    pod.set_spec(spec);
    outcome?;
    limit_range::validate(cluster, pod).map_err(Refusal::LimitRange)?;
    for container in &pod.spec.containers {
        let mut limited = container.limits.iter();
        if let Some((resource, _)) = limited.find(|(name, limit)| container.requests.get(name) > Some(*limit)) {
            return Err(Refusal::RequestAboveLimit { container: container.name.clone(), resource: resource.clone() });
        }
    }
    Ok(())
}

fn mutate(cluster: &Cluster, pod: &Pod, spec: &mut PodSpec) -> Result<(), Refusal> {
    spec.default_requests_to_limits();
    default_pod_level_requests(spec);
    limit_range::apply_defaults(cluster, &pod.key.namespace, spec);
    tolerate_brief_outages(spec);
    fold_label_keys(cluster, pod, spec);
    set_priority(cluster, spec)?;
    if let Some(namespace) = cluster.namespaces.named(&pod.key.namespace).filter(|ns| adds_selector(cluster, ns)) {
        add_selector(spec, &namespace.node_selector, Kind::Namespace, &namespace.key.name)?;
    }
    apply_runtime_class(cluster, spec)
}

/// A pod-level limit without a request takes the containers' total, or else the limit.
fn default_pod_level_requests(spec: &mut PodSpec) {
    if !spec.pod_limits.is_empty() {
        let containers = spec.peak(|container| container.requests.clone());
        let shared = containers.iter().filter(|(resource, _)| matches!(resource, Resource::Cpu | Resource::Memory));
        spec.pod_requests.fill_from(&shared.map(|(resource, total)| (resource.clone(), total)).collect());
        spec.pod_requests.fill_from(&spec.pod_limits);
    }
}

fn tolerate_brief_outages(spec: &mut PodSpec) {
    spec.tolerations = spec.tolerations.edited(|all| {
        for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
            let covers =
                |t: &Toleration| (t.key.is_empty() || t.key == key) && t.effect.is_none_or(|e| e == Effect::NoExecute);
            if !all.iter().any(covers) {
                all.push(Toleration { seconds: Some(300), ..Toleration::any_value(key, Effect::NoExecute) });
            }
        }
    });
}

fn fold_label_keys(cluster: &Cluster, pod: &Pod, spec: &mut PodSpec) {
    let fold = |term: &Shared<PodTerm>| {
        let selector = term.selector.as_ref().map(|selector| {
            let same = selector.narrowed(&term.match_label_keys, Operator::In, &pod.labels);
            same.narrowed(&term.mismatch_label_keys, Operator::NotIn, &pod.labels)
        });
        Shared::new(PodTerm { selector, ..(**term).clone() })
    };
    spec.pod_terms = spec.pod_terms.iter().map(fold).collect();
    if cluster.coverage.simulated_version().minor >= 34 {
        spec.spread = spec.spread.edited(|all| {
            for rule in all {
                rule.selector =
                    rule.selector.as_ref().map(|s| s.narrowed(&rule.match_label_keys, Operator::In, &pod.labels));
            }
        });
    }
}

fn set_priority(cluster: &Cluster, spec: &mut PodSpec) -> Result<(), Refusal> {
    let classes = &cluster.priority_classes;
    let class = match &spec.priority_class {
        Some(name) => classes.named(name),
        None => classes.sorted().into_iter().filter(|class| class.is_default).min_by_key(|class| class.value),
    };
    spec.priority = Some(match (class, spec.priority_class.as_deref()) {
        (Some(class), _) => {
            spec.priority_class = Some(class.key.name.clone());
            spec.never_preempts = class.never_preempts;
            class.value
        }
        (None, Some("system-cluster-critical")) => 2_000_000_000,
        (None, Some("system-node-critical")) => 2_000_001_000,
        (None, Some(name)) if spec.priority.is_none() && is_read(cluster, Kind::PriorityClass) => {
            return Err(Refusal::MissingClass(Kind::PriorityClass, name.into()));
        }
        (None, _) => spec.priority.unwrap_or(0),
    });
    Ok(())
}

/// The annotation needs a plugin that is off by default. A pod that went without the selector shows that it is.
fn adds_selector(cluster: &Cluster, namespace: &unpend_model::Namespace) -> bool {
    let newest = || cluster.pods.unordered_in(&namespace.key.name).max_by_key(|pod| (pod.created, &pod.key));
    !namespace.node_selector.is_empty()
        && newest().is_none_or(|pod| pod.spec.node_selector.contains_all(&namespace.node_selector))
}

fn add_selector(spec: &mut PodSpec, added: &unpend_model::Labels, source: Kind, name: &Sym) -> Result<(), Refusal> {
    if let Some((key, _)) =
        added.iter().find(|(key, value)| spec.node_selector.get(key).is_some_and(|own| own != *value))
    {
        return Err(Refusal::SelectorConflict { source, name: name.clone(), key: key.clone() });
    }
    spec.node_selector = spec.node_selector.merged(added);
    Ok(())
}

fn apply_runtime_class(cluster: &Cluster, spec: &mut PodSpec) -> Result<(), Refusal> {
    let Some(name) = spec.runtime_class.clone() else { return Ok(()) };
    match cluster.runtime_classes.named(&name) {
        Some(class) => {
            spec.overhead = class.overhead.clone();
            let new = class.tolerations.iter().filter(|toleration| !spec.tolerations.contains(toleration));
            spec.tolerations = spec.tolerations.iter().chain(new).cloned().collect();
            add_selector(spec, &class.node_selector, Kind::RuntimeClass, &name)
        }
        None if is_read(cluster, Kind::RuntimeClass) => Err(Refusal::MissingClass(Kind::RuntimeClass, name)),
        None => Ok(()),
    }
}

fn is_read(cluster: &Cluster, kind: Kind) -> bool {
    !cluster.coverage.unread.contains_key(&kind)
}

/// The kinds that admission would consult for this spec and that we could not read.
pub fn unread_kinds(cluster: &Cluster, spec: &PodSpec) -> impl Iterator<Item = Kind> {
    let classes = [(Kind::PriorityClass, &spec.priority_class), (Kind::RuntimeClass, &spec.runtime_class)];
    let named = classes.into_iter().filter(|(_, name)| name.is_some()).map(|(kind, _)| kind);
    [Kind::LimitRange, Kind::ResourceQuota].into_iter().chain(named).filter(|kind| !is_read(cluster, *kind))
}
