//! `CannotRestart` and `RolloutWouldStall`: what follows when one pod is deleted, and when all are replaced.

use std::sync::Arc;

use itertools::Itertools;
use unpend_api::Reason;
use unpend_model::{Cluster, Kind, NodeId, Pod, Strategy, Workload};
use unpend_sim::{
    Attempt, Unknown,
    admission::{self, quota},
};

use super::{Risk, mishap::Mishap, running::Running};
use crate::{
    Settings,
    cause::Cause,
    replay::{Replay, unplaced_copy},
    target::Target,
};

/// How many of the pods whose own node would not take them back are deleted, each on a copy of its own.
const MOST_RESTARTS: usize = 8;

/// A workload's next pod, put to the cluster as it stands.
pub struct Probe<'a> {
    cluster: &'a Cluster,
    settings: &'a Settings,
    running: &'a Running,
    target: &'a Target,
    /// `None` if admission refuses the pod.
    attempt: Option<Attempt>,
    /// The pods whose successor could not simply take their place.
    displaced: Vec<&'a Arc<Pod>>,
}

impl<'a> Probe<'a> {
    pub fn new(cluster: &'a Cluster, settings: &'a Settings, running: &'a Running, target: &'a Target) -> Self {
        let next = match target.has_template() {
            true => target.rollout(cluster, &target.workload).prototype.ok(),
            false => Some(unplaced_copy(&running.pods[0])),
        };
        let attempt = next.map(|pod| Attempt::new(cluster, &pod, settings.scheduler.profile_for(&pod.spec)));
        let keeps_its_place = |pod: &Pod| {
            let (Some(attempt), Some(node)) = (&attempt, node_of(cluster, pod)) else { return false };
            let itself = cluster.nodes.host(node).residents.iter().filter(|resident| resident.pod.key == pod.key);
            attempt.scope().contains(node) && attempt.fits_without(node, itself)
        };
        let displaced = running.pods.iter().filter(|pod| !keeps_its_place(pod)).collect();
        Self { cluster, settings, running, target, attempt, displaced }
    }

    pub fn unknowns(&self) -> Vec<Unknown> {
        let unread = admission::unread_kinds(self.cluster, self.target.written()).map(Unknown::Unread);
        self.attempt.iter().flat_map(Attempt::unknowns).cloned().chain(unread).collect()
    }

    /// A pod whose replacement would not be created, or would find no node.
    pub fn restart(&self) -> Option<Mishap> {
        let held_by_quota = self.running.pods.iter().take(usize::from(!self.has_quota_for_one_more()));
        let suspects = self.displaced.iter().copied().chain(held_by_quota).unique_by(|pod| &pod.node);
        suspects.take(MOST_RESTARTS).find_map(|pod| {
            let mut replay = Replay::new(self.cluster, self.settings);
            replay.evict(pod);
            if pod.owner.is_some() {
                let event = format!("if pod {} were deleted or evicted, it would not come back", pod.key.name);
                return self.mishap(Risk::CannotRestart, event, replay);
            }
            // A bare pod may have been given its node by hand, past every filter. But nobody means it to be repelled.
            replay.create(unplaced_copy(pod));
            let is_repelled =
                |cause: Cause| matches!(cause.reason, Reason::PodAntiAffinity | Reason::ExistingPodAntiAffinity);
            let mishap =
                self.mishap(Risk::CannotRestart, "if the pod were created again, it would find no node".into(), replay);
            mishap.filter(|mishap| mishap.cause().is_some_and(is_repelled))
        })
    }

    /// A change to the template, such as a new image, that would never finish rolling out.
    pub fn rollout(&self) -> Option<Mishap> {
        let workload = &self.target.workload;
        if !self.target.has_template() || workload.halted || self.rolls_for_certain() {
            return None;
        }
        let mut replay = Replay::new(self.cluster, self.settings);
        replay.update(Workload::clone(workload), true);
        self.mishap(Risk::RolloutWouldStall, "its next rollout would stall".into(), replay)
    }

    /// Once one new pod is up, each old pod that goes leaves a place for the next, unless a spread moves that place.
    fn rolls_for_certain(&self) -> bool {
        let workload = &self.target.workload;
        let Some(attempt) = &self.attempt else { return workload.strategy == Strategy::OnDelete };
        let gets_going = match (workload.kind, workload.strategy) {
            (_, Strategy::OnDelete) => return true,
            (Kind::DaemonSet, Strategy::Rolling { max_surge, .. }) if max_surge.rounded_up(1) > 0 => {
                self.running.pods.iter().all(|pod| node_of(self.cluster, pod).is_some_and(|node| attempt.fits(node)))
            }
            (Kind::Deployment, Strategy::Rolling { max_surge, max_unavailable }) => {
                max_unavailable.rounded_down(workload.wanted()) > 0
                    || max_surge.rounded_up(workload.wanted()) == 0
                    || attempt.scope().iter().any(|node| attempt.fits(node))
            }
            _ => true,
        };
        gets_going
            && self.displaced.is_empty()
            && self.has_quota_for_one_more()
            && !attempt.pod().spec.spread.iter().any(|rule| rule.required)
    }

    fn has_quota_for_one_more(&self) -> bool {
        self.attempt.as_ref().is_some_and(|attempt| quota::check(self.cluster, attempt.pod()).is_ok())
    }

    fn mishap(&self, risk: Risk, event: String, replay: Replay) -> Option<Mishap> {
        let aftermath = replay.finish();
        let mut all = aftermath.stuck.into_iter();
        let stuck =
            all.find(|stuck| stuck.namespace == *self.running.namespace() && stuck.workload == self.running.top)?;
        Some(Mishap { risk, event, cluster: aftermath.cluster, stuck, settings: self.settings.clone(), advice: None })
    }
}

pub fn node_of(cluster: &Cluster, pod: &Pod) -> Option<NodeId> {
    cluster.nodes.id(pod.node.as_ref()?)
}
