//! LimitRanger: default figures, and the bounds on them.

use unpend_model::{Cluster, Limit, Pod, PodSpec, Quantity, Resource, Resources, Sym, Tally};

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub range: Sym,
    /// `None` for the pod's total.
    pub container: Option<Sym>,
    pub resource: Resource,
    pub bound: Bound,
    pub allowed: Quantity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Min,
    Max,
    /// Of the limit to the request.
    Ratio,
}

pub fn apply_defaults(cluster: &Cluster, namespace: &Sym, spec: &mut PodSpec) {
    for range in cluster.limit_ranges.sorted_in(namespace) {
        // Within one range the last entry wins.
        for limit in range.limits.iter().rev().filter(|limit| !limit.per_pod) {
            spec.containers = spec.containers.edited(|all| {
                for container in all {
                    container.limits.fill_from(&limit.default_limits);
                    container.requests.fill_from(&limit.default_requests);
                }
            });
        }
    }
}

pub fn validate(cluster: &Cluster, pod: &Pod) -> Result<(), Violation> {
    for range in cluster.limit_ranges.sorted_in(&pod.key.namespace) {
        for limit in &range.limits {
            let check = |container: Option<&Sym>, requests: &Resources, limits: &Resources| {
                let Some((resource, bound, allowed)) = broken(limit, requests, limits) else { return Ok(()) };
                Err(Violation {
                    range: range.key.name.clone(),
                    container: container.cloned(),
                    resource,
                    bound,
                    allowed,
                })
            };
            if limit.per_pod {
                let own = PodSpec { overhead: Resources::default(), ..(*pod.spec).clone() };
                check(None, &own.requests(Tally::default()), &own.limits())?;
            } else {
                pod.spec.containers.iter().try_for_each(|c| check(Some(&c.name), &c.requests, &c.limits))?;
            }
        }
    }
    Ok(())
}

fn broken(limit: &Limit, requests: &Resources, limits: &Resources) -> Option<(Resource, Bound, Quantity)> {
    let bounds = [(Bound::Min, &limit.min), (Bound::Max, &limit.max), (Bound::Ratio, &limit.max_ratio)];
    let mut each =
        bounds.into_iter().flat_map(|(bound, all)| all.iter().map(move |(name, allowed)| (name, bound, allowed)));
    let found = each.find(|&(resource, bound, allowed)| match (bound, requests.get(resource), limits.get(resource)) {
        (Bound::Min, Some(request), limit) => request < allowed || limit.is_some_and(|limit| limit < allowed),
        (Bound::Max, request, Some(limit)) => limit > allowed || request > Some(allowed),
        (Bound::Ratio, Some(request), Some(limit)) => {
            limit == Quantity::ZERO || limit * 1000 > request * allowed.milli()
        }
        _ => true,
    });
    found.map(|(resource, bound, allowed)| (resource.clone(), bound, allowed))
}
