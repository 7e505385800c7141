//! One node, with what runs on it.

use std::{cmp::Reverse, sync::Arc};

use super::GroupId;
use crate::{Amounts, Attachment, CsiNode, Node, Pod, Resource, Time};

/// Everything that is filed under one node name. Pods can arrive before their node and outlive it.
#[derive(Clone, Default)]
pub struct Host {
    pub allocatable: Amounts,
    pub requested: Amounts,
    pub scored_cpu: i64,
    pub scored_memory: i64,
    /// The residents that open host ports.
    pub port_users: Arc<Vec<Arc<Pod>>>,
    /// The residents' volumes, shared ones counted each time: a ceiling on what they attach.
    pub volume_uses: u32,
    /// Highest priority first, then earliest start: the order in which preemption spares pods.
    pub residents: Arc<Vec<Resident>>,
    pub node: Option<Arc<Node>>,
    pub csi: Option<Arc<CsiNode>>,
    pub attachments: Arc<Vec<Arc<Attachment>>>,
}

/// A pod on a node, with copies of the figures that preemption reads for every pod in the cluster.
#[derive(Clone)]
pub struct Resident {
    pub pod: Arc<Pod>,
    pub cpu: i64,
    pub memory: i64,
    /// The end of time for a pod that has not started.
    pub started: Time,
    pub priority: i32,
    pub group: GroupId,
}

impl Resident {
    #[inline]
    pub fn request(&self, resource: &Resource) -> i64 {
        match resource {
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
            Resource::Pods => 1,
            _ => self.pod.footprint.requests.get(resource),
        }
    }

    fn importance(&self) -> impl Ord {
        (Reverse(self.priority), self.started)
    }
}

impl Host {
    /// Negative on an overcommitted node.
    #[inline]
    pub fn free(&self, resource: &Resource) -> i64 {
        self.allocatable.get(resource).saturating_sub(self.requested.get(resource))
    }

    fn charge(&mut self, pod: &Pod, times: i32) {
        let footprint = &pod.footprint;
        self.requested.add(&footprint.requests, times.into());
        self.scored_cpu = self.scored_cpu.wrapping_add(footprint.scored_cpu.wrapping_mul(times.into()));
        self.scored_memory = self.scored_memory.wrapping_add(footprint.scored_memory.wrapping_mul(times.into()));
        self.volume_uses = self.volume_uses.wrapping_add_signed(pod.volumes.len() as i32 * times);
    }

    pub(crate) fn admit(&mut self, pod: &Arc<Pod>, group: GroupId) {
        self.charge(pod, 1);
        if !pod.footprint.ports.is_empty() {
            Arc::make_mut(&mut self.port_users).push(pod.clone());
        }
        let Amounts { cpu, memory, .. } = pod.footprint.requests;
        let started = pod.started.unwrap_or(Time(i64::MAX));
        let new = Resident { pod: pod.clone(), cpu, memory, started, priority: pod.priority(), group };
        let residents = Arc::make_mut(&mut self.residents);
        let order = |old: &Resident| old.importance().cmp(&new.importance()).then_with(|| old.pod.key.cmp(&pod.key));
        let at = residents.partition_point(|old| order(old).is_lt());
        residents.insert(at, new);
    }

    pub(crate) fn release(&mut self, pod: &Arc<Pod>) {
        self.charge(pod, -1);
        if !pod.footprint.ports.is_empty() {
            Arc::make_mut(&mut self.port_users).retain(|user| !Arc::ptr_eq(user, pod));
        }
        Arc::make_mut(&mut self.residents).retain(|resident| !Arc::ptr_eq(&resident.pod, pod));
    }
}

/// The figures of a [`Host`] that are read for every node in the cluster. They fill one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Summary {
    /// Of the standard resources, in their order.
    pub free: [i64; 4],
    pub allocatable_cpu: i64,
    pub allocatable_memory: i64,
    /// Of the last resident.
    pub lowest_priority: Option<i32>,
    pub its_start: Time,
}

impl Summary {
    pub fn of(host: &Host) -> Self {
        Self {
            free: Resource::STANDARD.map(|resource| host.free(&resource)),
            allocatable_cpu: host.allocatable.cpu,
            allocatable_memory: host.allocatable.memory,
            lowest_priority: host.residents.last().map(|resident| resident.priority),
            its_start: host.residents.last().map_or(Time::default(), |resident| resident.started),
        }
    }
}
