//! What a pod takes from its node: the arithmetic of containers, sidecars, overhead and resizes.

use crate::{Amounts, Container, HostPort, List, PodSpec, Quantity, Resource, Resources, Role, Sym};

/// What the scheduler charges a node for one pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Footprint {
    /// Includes the one pod slot.
    pub requests: Amounts,
    /// CPU as scoring counts it, with a stand-in for each container that requests none.
    pub scored_cpu: i64,
    pub scored_memory: i64,
    pub ports: List<HostPort>,
}

/// What the kubelet has granted a running container, which differs from its spec during a resize.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Running {
    pub container: Sym,
    pub requests: Resources,
    /// The kubelet has refused the spec's figures for good, so they do not count.
    pub resize_infeasible: bool,
}

/// Which of a pod's figures to add up.
#[derive(Clone, Copy, Default)]
pub struct Tally<'a> {
    pub running: &'a [Running],
    /// Stand-ins for the requests that a container leaves out.
    pub missing: Option<&'a Resources>,
    pub skip_pod_level: bool,
}

impl Footprint {
    pub fn of(spec: &PodSpec, running: &[Running]) -> Self {
        let tally = Tally { running, ..Tally::default() };
        let exact = spec.requests(tally);
        let mut missing = Self::scoring_defaults();
        if !spec.pod_requests.is_empty() {
            exact.iter().for_each(|(resource, _)| missing.remove(resource));
        }
        let scored = Amounts::from(&spec.requests(Tally { missing: Some(&missing), ..tally }));
        let mut requests = Amounts::from(&exact);
        requests.pods = 1;
        let lasting = spec.containers.iter().filter(|container| container.role != Role::Init);
        let ports = lasting.flat_map(|container| container.ports.iter().filter(|port| port.port > 0).cloned());
        Self { requests, scored_cpu: scored.cpu, scored_memory: scored.memory, ports: ports.collect() }
    }

    /// What scoring assumes of a container without requests.
    pub fn scoring_defaults() -> Resources {
        [(Resource::Cpu, Quantity::from_milli(100)), (Resource::Memory, Quantity::from_units(200 << 20))]
            .into_iter()
            .collect()
    }
}

impl PodSpec {
    /// The API server's first default for a new pod: a limit without a request is also the request.
    pub fn default_requests_to_limits(&mut self) {
        let lacks =
            |container: &Container| container.limits.iter().any(|(name, _)| container.requests.get(name).is_none());
        if self.containers.iter().any(lacks) {
            self.containers =
                self.containers.edited(|all| all.iter_mut().for_each(|c| c.requests.fill_from(&c.limits)));
        }
    }

    pub fn requests(&self, tally: Tally) -> Resources {
        let mut total = self.peak(|container| {
            let mut requests = container.requests.clone();
            match tally.running.iter().find(|running| running.container == container.name) {
                Some(_) if container.role == Role::Init => {}
                Some(running) if running.resize_infeasible => requests = running.requests.clone(),
                Some(running) => requests.raise_to(&running.requests),
                None => {}
            }
            tally.missing.into_iter().for_each(|missing| requests.fill_from(missing));
            requests
        });
        if !tally.skip_pod_level {
            self.pod_requests.iter().for_each(|(resource, quantity)| total.set(resource, quantity));
        }
        total.add(&self.overhead);
        total
    }

    /// The sum that `kubectl describe node` shows. A container without a limit adds nothing to it.
    pub fn limits(&self) -> Resources {
        let mut total = self.peak(|container| container.limits.clone());
        self.pod_limits.iter().for_each(|(resource, quantity)| total.set(resource, quantity));
        let limited = |resource: &Resource| total.get(resource).is_some_and(|limit| limit > Quantity::ZERO);
        let overhead = self.overhead.iter().filter(|(resource, _)| limited(resource));
        let overhead = overhead.map(|(resource, quantity)| (resource.clone(), quantity)).collect();
        total.add(&overhead);
        total
    }

    /// The most that the containers hold at one time: an init container runs beside the sidecars that precede it.
    pub fn peak(&self, of: impl Fn(&Container) -> Resources) -> Resources {
        let (mut lasting, mut peak) = (Resources::default(), Resources::default());
        for container in &self.containers {
            let mut own = of(container);
            if container.role == Role::Init {
                own.add(&lasting);
                peak.raise_to(&own);
            } else {
                lasting.add(&own);
            }
        }
        lasting.raise_to(&peak);
        lasting
    }
}
