//! ResourceQuota: what a pod is charged, and whether there is room for it.

use std::sync::Arc;

use unpend_model::{Cluster, Object, Pod, Quantity, Quota, Requirement, Resource, Resources, Sym, Tally};

use super::Refusal;

#[derive(Clone, Debug, PartialEq)]
pub struct Excess {
    /// As the quota names it, such as `requests.cpu`.
    pub name: Sym,
    pub wanted: Quantity,
    pub used: Quantity,
    pub hard: Quantity,
}

/// What an entry of a quota measures in a pod.
pub enum Measure {
    Count,
    Request(Resource),
    Limit(Resource),
}

impl Measure {
    pub fn of(name: &str) -> Self {
        match (name, name.strip_prefix("limits.")) {
            ("pods" | "count/pods", _) => Self::Count,
            (_, Some(resource)) => Self::Limit(resource.into()),
            _ => Self::Request(name.strip_prefix("requests.").unwrap_or(name).into()),
        }
    }

    pub fn resource(&self) -> &Resource {
        match self {
            Self::Count => &Resource::Pods,
            Self::Request(resource) | Self::Limit(resource) => resource,
        }
    }

    pub fn in_pod(&self, pod: &Pod) -> Quantity {
        match self {
            Self::Count => Some(Quantity::from_units(1)),
            Self::Request(resource) => pod.spec.requests(Tally::default()).get(resource),
            Self::Limit(resource) => pod.spec.limits().get(resource),
        }
        .unwrap_or_default()
    }

    /// A quota on CPU or memory makes every container state it.
    fn is_unstated_in(&self, pod: &Pod) -> bool {
        let lacks = |figures: &Resources| figures.get(self.resource()).is_none();
        let is_limit = matches!(self, Self::Limit(_));
        matches!(self.resource(), Resource::Cpu | Resource::Memory)
            && pod.spec.pod_requests.is_empty()
            && pod.spec.containers.iter().any(|c| lacks(if is_limit { &c.limits } else { &c.requests }))
    }
}

pub fn check(cluster: &Cluster, pod: &Pod) -> Result<(), Refusal> {
    for quota in covering(cluster, pod) {
        let unstated = quota.hard.iter().filter(|(name, _)| Measure::of(name).is_unstated_in(pod));
        let names: Vec<_> = unstated.map(|(name, _)| name.clone()).collect();
        if !names.is_empty() {
            return Err(Refusal::QuotaNeeds { quota: quota.key.name.clone(), names });
        }
        let over: Vec<_> = usage(quota, pod)
            .filter(|entry| entry.wanted > Quantity::ZERO && entry.used + entry.wanted > entry.hard)
            .collect();
        if !over.is_empty() {
            return Err(Refusal::QuotaExceeded { quota: quota.key.name.clone(), over });
        }
    }
    Ok(())
}

pub(crate) fn charge(cluster: &mut Cluster, pod: &Pod) -> Result<(), Refusal> {
    check(cluster, pod)?;
    count(cluster, pod, 1);
    Ok(())
}

pub(crate) fn refund(cluster: &mut Cluster, pod: &Pod) {
    count(cluster, pod, -1);
}

fn count(cluster: &mut Cluster, pod: &Pod, times: i64) {
    for quota in covering(cluster, pod).cloned().collect::<Vec<_>>() {
        let used = usage(&quota, pod).map(|entry| (entry.name, entry.used + entry.wanted * times)).collect();
        cluster.apply(Object::ResourceQuota(Box::new(Quota { used, ..(*quota).clone() })));
    }
}

/// Sets a quota's use from the pods that exist, as its controller does for a new or changed one.
pub fn recount(cluster: &Cluster, quota: &mut Quota) {
    let pods = || cluster.pods.unordered_in(&quota.key.namespace).filter(|pod| pod.is_active() && covers(quota, pod));
    let total = |measure: Measure| pods().map(|pod| measure.in_pod(pod)).sum();
    quota.used = quota.hard.iter().map(|(name, _)| (name.clone(), total(Measure::of(name)))).collect();
}

fn usage(quota: &Quota, pod: &Pod) -> impl Iterator<Item = Excess> {
    quota.hard.iter().map(|(name, hard)| {
        let used = quota.used.iter().find(|(known, _)| known == name).map(|(_, used)| *used).unwrap_or_default();
        Excess { name: name.clone(), wanted: Measure::of(name).in_pod(pod), used, hard: *hard }
    })
}

fn covering<'a>(cluster: &'a Cluster, pod: &Pod) -> impl Iterator<Item = &'a Arc<Quota>> {
    cluster.quotas.sorted_in(&pod.key.namespace).into_iter().filter(|quota| covers(quota, pod))
}

fn covers(quota: &Quota, pod: &Pod) -> bool {
    let spec = &pod.spec;
    let best_effort = || {
        let stated =
            spec.containers.iter().flat_map(|c| [&c.requests, &c.limits]).chain([&spec.pod_requests, &spec.pod_limits]);
        let mut figures = stated.flat_map(Resources::iter);
        !figures
            .any(|(resource, amount)| matches!(resource, Resource::Cpu | Resource::Memory) && amount > Quantity::ZERO)
    };
    quota.scopes.iter().all(|scope: &Requirement| match scope.key.as_str() {
        "Terminating" => spec.has_deadline,
        "NotTerminating" => !spec.has_deadline,
        "BestEffort" => best_effort(),
        "NotBestEffort" => !best_effort(),
        "PriorityClass" => scope.admits(spec.priority_class.as_ref()),
        "CrossNamespacePodAffinity" => spec.pod_terms.iter().any(|term| !term.is_local()),
        _ => false,
    })
}
