//! NodeResourcesFit: ranks nodes by how much of them would be requested.

use unpend_model::{Amounts, Footprint, Host, Pod, Quantity, Resource, Role, Tally};

use super::{MAX_SCORE, Round, Strategy};

pub(super) fn score(round: &Round) -> Vec<i64> {
    let scoring = &round.profile.scoring;
    let wanted = padded_requests(round.pod);
    let sidecars_end = round.cluster.coverage.simulated_version().minor <= 31;
    round.each(|node| {
        let host = round.cluster.nodes.host(node);
        let (mut sum, mut weights) = (0, 0);
        for (resource, weight) in &scoring.fit_resources {
            let held = match resource {
                Resource::Cpu | Resource::Memory if sidecars_end => held_on_1_31(host, resource),
                Resource::Cpu => host.scored_cpu,
                Resource::Memory => host.scored_memory,
                _ => host.requested.get(resource),
            };
            let Some(load) = Load::of(host, resource, held, wanted.get(resource)) else { continue };
            let score = match &scoring.strategy {
                Strategy::LeastAllocated => load.percent(load.allocatable - load.requested),
                Strategy::MostAllocated => load.percent(load.requested),
                Strategy::RequestedToCapacityRatio(shape) => match along(shape, load.percent(load.requested)) {
                    0 => continue,
                    score => score,
                },
            };
            sum += score * weight;
            weights += weight;
        }
        match scoring.strategy {
            _ if weights == 0 => 0,
            Strategy::RequestedToCapacityRatio(_) => (2 * sum + weights) / (2 * weights),
            _ => sum / weights,
        }
    })
}

/// One resource of one node with the pod on it.
pub(super) struct Load {
    /// At most `allocatable`.
    pub requested: i64,
    pub allocatable: i64,
}

impl Load {
    /// `None` for a resource that does not count: one that the node lacks, or an optional one that the pod does without.
    pub fn of(host: &Host, resource: &Resource, held: i64, wanted: i64) -> Option<Self> {
        let counts = match resource {
            Resource::Pods => false,
            Resource::Other(_) => wanted != 0,
            _ => true,
        };
        let allocatable = host.allocatable.get(resource);
        (counts && allocatable > 0)
            .then(|| Self { requested: held.saturating_add(wanted).clamp(0, allocatable), allocatable })
    }

    fn percent(&self, part: i64) -> i64 {
        part.saturating_mul(MAX_SCORE) / self.allocatable
    }
}

/// The pod's requests, with stand-ins for containers that have none.
fn padded_requests(pod: &Pod) -> Amounts {
    // This score overlooks the pod-level resources of the pod that is being placed, though not of those that are.
    if !pod.spec.pod_requests.is_empty() {
        let missing = Footprint::scoring_defaults();
        return Amounts::from(&pod.spec.requests(Tally {
            missing: Some(&missing),
            skip_pod_level: true,
            running: &[],
        }));
    }
    let mut requests = pod.footprint.requests.clone();
    (requests.cpu, requests.memory) = (pod.footprint.scored_cpu, pod.footprint.scored_memory);
    requests
}

/// Until 1.32 this score took the sidecars of a placed pod to end before its main containers start.
fn held_on_1_31(host: &Host, resource: &Resource) -> i64 {
    let stand_in = Footprint::scoring_defaults().get(resource).unwrap_or_default();
    let held = |pod: &Pod| {
        let (mut sidecars, mut start, mut main) = (None, Quantity::ZERO, Quantity::ZERO);
        for container in &pod.spec.containers {
            let own = container.requests.get(resource);
            if container.role == Role::Main {
                main = main + own.unwrap_or(stand_in);
                continue;
            }
            let together = own.into_iter().chain(sidecars).reduce(|a, b| a + b);
            start = start.max(together.unwrap_or(stand_in));
            sidecars = if container.role == Role::Sidecar { together } else { sidecars };
        }
        resource.amount(start.max(main) + pod.spec.overhead.get(resource).unwrap_or_default())
    };
    host.residents.iter().map(|resident| held(&resident.pod)).fold(0, i64::saturating_add)
}

/// The height of the line through `shape` at `percent`. It is level before the first point and after the last.
fn along(shape: &[(i64, i64)], percent: i64) -> i64 {
    const STRETCH: i64 = MAX_SCORE / 10;
    let (before, after) = shape.split_at(shape.partition_point(|(x, _)| *x < percent));
    match (before.last(), after.first()) {
        (Some((x0, y0)), Some((x1, y1))) => STRETCH * y0 + STRETCH * (y1 - y0) * (percent - x0) / (x1 - x0),
        (Some((_, y)), None) | (None, Some((_, y))) => STRETCH * y,
        (None, None) => 0,
    }
}
