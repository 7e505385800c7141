//! What a replay leaves behind, in the form that a diagnosis reads.

use std::sync::Arc;

use unpend_model::{Cluster, Kind, Owner, Phase, Pod, PodNotes, Shared, Sym, Time, Verdict, Workload};
use unpend_sim::{Unknown, rollout};

use super::{Actor, Replay, Role};
use crate::{
    Stuck,
    stuck::{replaces_pending_pods, waits_for_the_scheduler},
    target::stand_in,
};

pub struct Aftermath {
    pub cluster: Cluster,
    /// What the disturbance has stopped, or has set further back, by namespace and name.
    pub stuck: Vec<Stuck>,
    /// Bare pods that were evicted, and that nothing brings back.
    pub lost: Vec<Arc<Pod>>,
    pub preempted: Vec<Arc<Pod>>,
    /// New pods that name their node, and so never meet the scheduler.
    pub pinned: Vec<Arc<Pod>>,
    pub unknowns: Vec<Unknown>,
}

impl Replay<'_> {
    pub fn finish(mut self) -> Aftermath {
        self.settle();
        let mut cluster = self.cluster().clone();
        let (mut stuck, mut pinned) = (Vec::new(), Vec::new());
        for actor in &self.actors {
            pinned.extend(actor.pods(&cluster).into_iter().filter(|pod| {
                pod.node.is_some() && pod.phase == Phase::Pending && self.before.pods.get(&pod.key) != Some(pod)
            }));
            let Some(mut found) = actor.stuck(&cluster) else { continue };
            if !actor.is_revised && !actor.is_worse_off(self.before, &cluster) {
                continue;
            }
            let is_judged = |pod: &&mut Arc<Pod>| {
                pod.node.is_none() && pod.spec.scheduler.as_ref().is_none_or(|own| !self.placer.unserved.contains(own))
            };
            for pod in found.pods.iter_mut().filter(is_judged) {
                *pod = Arc::new(turned_away(pod));
                cluster.put_pod((**pod).clone());
            }
            stuck.push(found);
        }
        stuck.sort_by(|a, b| (&a.namespace, &a.workload).cmp(&(&b.namespace, &b.workload)));
        // A CronJob's Jobs play apart, and have one diagnosis.
        stuck.dedup_by(|later, first| {
            let is_same = (&later.namespace, &later.workload) == (&first.namespace, &first.workload);
            if is_same {
                first.pods.append(&mut later.pods);
                first.refused = first.refused.take().or(later.refused.take());
            }
            is_same
        });
        let (lost, preempted, unknowns) = (self.lost, self.placer.evicted, self.placer.unknowns);
        Aftermath { cluster, stuck, lost, preempted, pinned, unknowns }
    }
}

impl Actor {
    fn pods(&self, cluster: &Cluster) -> Vec<Arc<Pod>> {
        cluster.pods_under(&self.namespace, &self.owner).into_iter().filter(|pod| pod.is_active()).cloned().collect()
    }

    fn stuck(&self, cluster: &Cluster) -> Option<Stuck> {
        let mut pods = self.pods(cluster);
        pods.retain(|pod| is_waiting(cluster, pod));
        let refused = match &self.role {
            Role::Controller { workload, .. } => {
                if replaces_pending_pods(workload) {
                    pods.retain(rollout::is_current(cluster, workload));
                }
                let maker = || rollout::newest_replica_set(cluster, workload).unwrap_or(workload).clone();
                self.refusal.is_some().then(maker)
            }
            Role::Loose { to_create, .. } => {
                to_create.first().map(|pod| Arc::new(Workload { owner: pod.owner.clone(), ..stand_in(pod, 1) }))
            }
        };
        pods.sort_by(|a, b| a.key.cmp(&b.key));
        (!pods.is_empty() || refused.is_some()).then(|| Stuck {
            workload: cluster.top_above(&self.namespace, &self.owner).clone(),
            namespace: self.namespace.clone(),
            pods,
            refused,
            since: Time::default(),
            ignored: false,
            terminating: false,
        })
    }

    fn is_worse_off(&self, before: &Cluster, after: &Cluster) -> bool {
        let [then, now] = [before, after].map(|cluster| {
            let (waiting, placed): (Vec<_>, Vec<_>) =
                self.pods(cluster).into_iter().partition(|pod| is_waiting(cluster, pod));
            (waiting.len(), wanted(cluster, &self.namespace, &self.owner) as i64 - placed.len() as i64)
        });
        now.0 > then.0 || now.1 > then.1
    }
}

fn wanted(cluster: &Cluster, namespace: &Sym, owner: &Owner) -> usize {
    match cluster.workload(namespace, owner) {
        Some(set) if set.kind == Kind::DaemonSet => {
            rollout::daemon_nodes(cluster, &rollout::unadmitted(set, None).spec).len()
        }
        workload => workload.map_or(0, |workload| workload.wanted()),
    }
}

/// A pod that was given its node by hand still waits if a claim of its own waits for the scheduler.
fn is_waiting(cluster: &Cluster, pod: &Pod) -> bool {
    let mut claims = pod.claims().filter_map(|(_, key)| cluster.claims.get(&key));
    pod.node.is_none() || pod.phase == Phase::Pending && claims.any(|claim| waits_for_the_scheduler(cluster, claim))
}

/// With the condition that the scheduler would set. It has no message, since no real scheduler has spoken.
fn turned_away(pod: &Pod) -> Pod {
    let verdict = Some(Verdict { reason: "Unschedulable".into(), message: Sym::default(), since: pod.created });
    Pod { notes: Shared::new(PodNotes { verdict, ..(*pod.notes).clone() }), ..pod.clone() }
}
