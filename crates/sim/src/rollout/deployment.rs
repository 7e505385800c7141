//! Deployments, and the controllers that only keep a count: ReplicaSets and Jobs.

use std::{collections::VecDeque, mem::take, sync::Arc};

use unpend_model::{Pod, Share};

use super::Run;

/// The new revision's pods. They are all alike, so one that is stuck or refused speaks for those not yet made.
struct NewSet {
    /// The ReplicaSet's `replicas`.
    wanted: usize,
    running: usize,
    pending: VecDeque<Arc<Pod>>,
}

impl NewSet {
    /// Scales the pods that exist down to `most`, pending ones first.
    fn of(run: &mut Run, mut pods: Vec<Arc<Pod>>, most: usize) -> Self {
        pods.sort_by_key(|pod| pod.node.is_none());
        pods.drain(most.min(pods.len())..).for_each(|pod| drop(run.placer.delete(&pod.key)));
        let (wanted, pending) = (pods.len(), VecDeque::from_iter(pods.into_iter().filter(|pod| pod.node.is_none())));
        Self { wanted, running: wanted - pending.len(), pending }
    }

    fn fill(&mut self, run: &mut Run) {
        while self.running < self.wanted {
            if let Some(pod) = self.pending.front() {
                if !run.place(pod) {
                    break;
                }
                self.pending.pop_front();
            } else if !run.start(|_, _| {}) {
                self.pending.extend(run.outcome.stuck.clone().filter(|_| run.outcome.refusal.is_none()));
                break;
            }
            self.running += 1;
        }
        run.outcome.unplaced = self.wanted - self.running;
    }
}

/// Without a rolling update, old pods either all go first or stay and count.
pub fn top_up(run: &mut Run, old_go_first: bool) {
    let (mut pods, old) = (take(&mut run.rollout.current), take(&mut run.rollout.old));
    if old_go_first {
        old.iter().for_each(|pod| drop(run.placer.delete(&pod.key)));
    } else {
        pods.extend(old);
    }
    let wanted = run.rollout.workload.wanted();
    NewSet { wanted, ..NewSet::of(run, pods, wanted) }.fill(run);
}

pub fn roll(run: &mut Run, max_surge: Share, max_unavailable: Share) {
    let replicas = run.rollout.workload.wanted();
    let surge = max_surge.rounded_up(replicas);
    let unavailable = max_unavailable.rounded_down(replicas).max(usize::from(surge == 0));
    let must_stay_up = replicas.saturating_sub(unavailable);

    let current = take(&mut run.rollout.current);
    let mut new = NewSet::of(run, current, replicas);
    let mut old = take(&mut run.rollout.old);
    old.sort_by_key(|pod| pod.node.is_some());
    let (mut old, mut evictions) = (VecDeque::from(old), run.placer.evicted.len());
    loop {
        let before = (new.wanted, new.running, old.len());
        new.wanted = new.wanted.max((replicas + surge).saturating_sub(old.len()).min(replicas));
        new.fill(run);
        if std::mem::replace(&mut evictions, run.placer.evicted.len()) < evictions {
            old.retain(|pod| run.exists(pod));
        }
        // Pending old pods go first, and out of the same allowance as running ones.
        let may_go = (old.len() + new.running).saturating_sub(must_stay_up).min(old.len());
        run.outcome.waited |= may_go > 0 && new.running < new.wanted;
        old.drain(..may_go).for_each(|pod| drop(run.placer.delete(&pod.key)));
        if before == (new.wanted, new.running, old.len()) {
            break;
        }
    }
}
