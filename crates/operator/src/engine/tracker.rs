//! Remembers each stuck workload's last diagnosis, and decides whose turn is next.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unpend_api::State;
use unpend_diagnose::Stuck;
use unpend_model::{Cluster, Kind, Labels, Owner, Sym, Time};

use super::attempt::Attempt;
use super::budget::Budget;
use super::changes::Changes;
use crate::findings::{Answer, Finding, Outcome};

/// It reads no clock, so that tests can play an hour in a moment.
pub(super) struct Tracker {
    settle: Duration,
    entries: FxHashMap<(Sym, Owner), Entry>,
    structure_budget: Budget,
    routine_budget: Budget,
    has_news: bool,
}

struct Entry {
    stuck: Arc<Stuck>,
    finding: Arc<Finding>,
    settles_at: Instant,
    /// When its own pods last changed.
    changed_at: Instant,
    last: Option<LastRun>,
    /// Shared with the thread that diagnoses it, which may outlive our patience.
    running: Arc<()>,
}

struct LastRun {
    at: Instant,
    cost: Duration,
    changes: Changes,
    has_failed: bool,
    /// Its own pods have changed since.
    is_outdated: bool,
}

/// Why a workload is due, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    New,
    OwnPodsChanged,
    /// A node, a volume or the like changed, or the answer is one that time alone will change.
    Structure,
    /// Some other pod changed. In a large cluster one always has.
    Routine,
}

pub(super) struct Job {
    pub stuck: Arc<Stuck>,
    pub running: Arc<()>,
    urgency: Urgency,
}

/// Watches of different kinds run a little apart, so a pod can arrive before its owner.
const OWNER_DELAY: Duration = Duration::from_secs(2);
/// For this long, a pod that fits may still turn out to have no scheduler.
const YOUNG: Duration = Duration::from_secs(10);

impl Tracker {
    pub fn new(settle: Duration, now: Instant) -> Self {
        Self {
            settle,
            entries: FxHashMap::default(),
            structure_budget: Budget::new(0.2, Duration::from_secs(3), now),
            routine_budget: Budget::new(0.01, Duration::from_millis(250), now),
            has_news: false,
        }
    }

    /// Replaces the set of stuck workloads, and keeps what is known of those that stay.
    pub fn regroup(&mut self, cluster: &Cluster, found: Vec<Stuck>, now: Instant, wall_clock: Time) {
        let mut old = std::mem::take(&mut self.entries);
        for stuck in found {
            if stuck.ignored || stuck.terminating || !takes_diagnoses(cluster, &stuck.namespace) {
                continue;
            }
            let key = (stuck.namespace.clone(), stuck.workload.clone());
            let entry = match old.remove(&key) {
                Some(entry) if is_same(&entry.stuck, &stuck) => entry,
                known => {
                    self.has_news = true;
                    self.entry(cluster, stuck, known, now, wall_clock)
                }
            };
            self.entries.insert(key, entry);
        }
        self.has_news |= !old.is_empty();
    }

    fn entry(&self, cluster: &Cluster, stuck: Stuck, known: Option<Entry>, now: Instant, wall_clock: Time) -> Entry {
        let template = cluster.workload(&stuck.namespace, &stuck.workload).map(|workload| &workload.template.labels);
        let labels = stuck.pods.iter().map(|pod| &pod.labels).chain(template.filter(|_| stuck.pods.is_empty()));
        let finding = Arc::new(Finding {
            namespace: stuck.namespace.clone(),
            workload: stuck.workload.clone(),
            labels: labels.unique().cloned().collect::<Arc<[Labels]>>(),
            pods: stuck.pods.len(),
            since: stuck.since,
            outcome: known.as_ref().map_or(Outcome::Settling, |known| known.finding.outcome.clone()),
        });
        let stuck = Arc::new(stuck);
        if let Some(known) = known {
            let last = known.last.map(|last| LastRun { is_outdated: true, ..last });
            return Entry { stuck, finding, changed_at: now, last, ..known };
        }
        // Timestamps are cut to the second, so the last second may not have passed.
        let age = Duration::from_secs((wall_clock.seconds_since(stuck.since) - 1).try_into().unwrap_or(0));
        let lacks_owner = template.is_none() && stuck.workload.known_kind().is_some_and(|kind| kind != Kind::Pod);
        let settle = if lacks_owner { self.settle.max(OWNER_DELAY) } else { self.settle };
        let settles_at = now + settle.saturating_sub(age);
        Entry { stuck, finding, settles_at, changed_at: now, last: None, running: Arc::default() }
    }

    /// The diagnoses to run now, in order.
    pub fn due(&mut self, changes: Changes, now: Instant) -> Vec<Job> {
        for entry in self.entries.values_mut().filter(|entry| entry.last.is_none() && entry.settles_at <= now) {
            if matches!(entry.finding.outcome, Outcome::Settling) {
                Arc::make_mut(&mut entry.finding).outcome = Outcome::Undiagnosed;
                self.has_news = true;
            }
        }
        let (mut structure, mut routine) = (self.structure_budget.available(now), self.routine_budget.available(now));
        let due = self.entries.values().filter_map(|entry| Some((entry.urgency(changes, now)?, entry)));
        let mut due = due.filter(|(urgency, _)| *urgency != Urgency::Routine || !routine.is_zero()).collect_vec();
        // New ones go largest first, and namespaces take turns among equals, so that a flood in one starves no other.
        // The caps choose in this order too, so the diagnoses that will be stored come first.
        due.sort_unstable_by_key(|&(_, Entry { finding, .. })| {
            (Reverse(finding.pods), &finding.workload.kind, &finding.workload.name)
        });
        let mut turns: FxHashMap<&Sym, usize> = FxHashMap::default();
        due.sort_by_cached_key(|(urgency, entry)| {
            let turn = turns.entry(&entry.stuck.namespace).or_default();
            *turn += 1;
            (*urgency, entry.last.as_ref().map(|last| last.at), Reverse(entry.finding.pods), *turn)
        });

        due.retain(|(urgency, entry)| {
            let left = match urgency {
                Urgency::New | Urgency::OwnPodsChanged => return true,
                Urgency::Structure => &mut structure,
                Urgency::Routine => &mut routine,
            };
            let cost = entry.last.as_ref().map_or(Duration::ZERO, |last| last.cost);
            !std::mem::replace(left, left.saturating_sub(cost)).is_zero()
        });
        let job =
            |(urgency, entry): (_, &Entry)| Job { stuck: entry.stuck.clone(), running: entry.running.clone(), urgency };
        due.into_iter().map(job).collect()
    }

    pub fn record(&mut self, attempt: Attempt, changes: Changes, now: Instant) {
        let Attempt { job, diagnosis, cost, has_failed } = attempt;
        match job.urgency {
            Urgency::New | Urgency::OwnPodsChanged => {}
            Urgency::Structure => self.structure_budget.spend(cost),
            Urgency::Routine => self.routine_budget.spend(cost),
        }
        let Some(entry) = self.entries.get_mut(&(job.stuck.namespace.clone(), job.stuck.workload.clone())) else {
            return;
        };
        entry.last = Some(LastRun { at: now, cost, changes, has_failed, is_outdated: false });
        let outcome = match (diagnosis, &entry.finding.outcome) {
            (Some(new), Outcome::Diagnosed(old)) if new == *old.diagnosis => return,
            (Some(new), _) => {
                let specs = job
                    .stuck
                    .pods
                    .iter()
                    .map(|pod| FxBuildHasher.hash_one(&pod.spec))
                    .unique()
                    .fold(0, u64::wrapping_add);
                Outcome::Diagnosed(Answer { diagnosis: Arc::new(new), specs, unchanged_since: now })
            }
            (None, Outcome::NotStuck) => return,
            (None, _) if now - entry.changed_at < YOUNG => Outcome::Placing,
            (None, _) => Outcome::NotStuck,
        };
        Arc::make_mut(&mut entry.finding).outcome = outcome;
        self.has_news = true;
    }

    /// Whether the findings have changed since the last call.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub fn findings(&self) -> Vec<Arc<Finding>> {
        self.entries.values().map(|entry| entry.finding.clone()).collect()
    }
}

impl Entry {
    fn urgency(&self, changes: Changes, now: Instant) -> Option<Urgency> {
        if now < self.settles_at || Arc::strong_count(&self.running) > 1 {
            return None;
        }
        let Some(last) = &self.last else { return Some(Urgency::New) };
        let rested = now - last.at;
        // A workload whose pods never stop changing gets a tenth of a core at most.
        if rested < last.cost * 10 || (last.has_failed && rested < Duration::from_secs(30)) {
            return None;
        }
        let expiry = match &self.finding.outcome {
            Outcome::Placing => Some(Duration::from_secs(1)),
            Outcome::Diagnosed(answer) if answer.diagnosis.status.state != State::Waiting => None,
            _ => Some(Duration::from_secs(10)),
        };
        if last.is_outdated {
            Some(Urgency::OwnPodsChanged)
        } else if rested < Duration::from_millis(500) {
            None
        } else if changes.structure != last.changes.structure || expiry.is_some_and(|expiry| rested >= expiry) {
            Some(Urgency::Structure)
        } else {
            // Evidence ages, so even a cluster that stands still is looked at again.
            (changes.any != last.changes.any || rested >= Duration::from_secs(30)).then_some(Urgency::Routine)
        }
    }
}

fn is_same(old: &Stuck, new: &Stuck) -> bool {
    old.since == new.since
        && old.refused == new.refused
        && old.pods.iter().map(Arc::as_ptr).eq(new.pods.iter().map(Arc::as_ptr))
}

/// Nothing can be created in a namespace that is being deleted.
pub(super) fn takes_diagnoses(cluster: &Cluster, namespace: &Sym) -> bool {
    cluster.namespaces.named(namespace).is_none_or(|namespace| !namespace.terminating && !namespace.ignored)
}

#[cfg(test)]
mod tests;
