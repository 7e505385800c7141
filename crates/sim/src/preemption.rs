//! DefaultPreemption: whom the scheduler would evict, and where.

use std::{cell::OnceCell, cmp::Reverse, sync::Arc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use unpend_model::{DisruptionBudget, GroupId, Host, NodeId, Pod, Resident, Resource, Time};

use crate::{Attempt, Check, Profile};

/// The highest priority that a PriorityClass of one's own may have.
pub const HIGHEST_USER_PRIORITY: i32 = 1_000_000_000;

/// A search for victims on behalf of one pod.
pub struct Preemption<'a> {
    attempt: &'a Attempt,
    priority: i32,
    budgets: OnceCell<Budgets<'a>>,
}

/// A node that evictions would open to the pod.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub node: NodeId,
    /// Highest priority first.
    pub victims: SmallVec<[&'a Resident; 4]>,
    pub budget_violations: usize,
}

/// Why the scheduler does not even look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ineligible {
    PolicyNever,
    /// Its earlier victims on this node have yet to finish terminating.
    UnderWay(NodeId),
}

type Budgets<'a> = FxHashMap<GroupId, SmallVec<[&'a Arc<DisruptionBudget>; 1]>>;

impl<'a> Preemption<'a> {
    pub fn new(attempt: &'a Attempt) -> Self {
        Self::at_priority(attempt, attempt.pod().priority())
    }

    pub fn at_priority(attempt: &'a Attempt, priority: i32) -> Self {
        Self { attempt, priority, budgets: OnceCell::new() }
    }

    pub fn ineligible(&self) -> Option<Ineligible> {
        if self.attempt.pod().spec.never_preempts {
            return Some(Ineligible::PolicyNever);
        }
        let node = self.attempt.cluster().nodes.id(self.attempt.pod().notes.nominated_node.as_ref()?)?;
        (self.may_help(node) && self.leaving(node).next().is_some()).then_some(Ineligible::UnderWay(node))
    }

    /// The earlier victims on `node` that are still terminating.
    pub fn leaving(&self, node: NodeId) -> impl Iterator<Item = &'a Arc<Pod>> + use<'a> {
        let pods = self.evictable(node).iter().map(|resident| &resident.pod);
        pods.filter(|pod| pod.terminating.is_some() && pod.notes.preempted)
    }

    /// The pods of lower priority on `node`, in the order in which they are spared.
    pub(crate) fn evictable(&self, node: NodeId) -> &'a [Resident] {
        let host = self.attempt.cluster().nodes.host(node);
        if host.lowest_priority.is_none_or(|lowest| lowest >= self.priority) {
            return &[];
        }
        let kept = host.residents.iter().take_while(|resident| resident.priority >= self.priority).count();
        &host.residents[kept..]
    }

    /// The scheduler judges this by the node's first failure alone.
    pub(crate) fn may_help(&self, node: NodeId) -> bool {
        let (nodes, requests) = (&self.attempt.cluster().nodes, &self.attempt.pod().footprint.requests);
        let knows_size = self.attempt.cluster().coverage.simulated_version().minor >= 33;
        self.attempt.first_failures(node).iter().all(|check| match check {
            Check::Resource(Resource::Pods) => true,
            Check::Resource(resource) => {
                !knows_size || requests.get(resource) <= nodes.host(node).allocatable.get(resource)
            }
            Check::HostPort | Check::ClaimInUse | Check::VolumeLimit => true,
            Check::Spread(_) | Check::PodAntiAffinity(_) | Check::ExistingAntiAffinity => true,
            _ => false,
        })
    }

    /// Removes every pod of lower priority, then gives back as many as possible: first those that a budget guards.
    pub fn on(&self, node: NodeId) -> Option<Candidate<'a>> {
        let evictable = self.evictable(node);
        if evictable.is_empty() || !self.may_help(node) {
            return None;
        }
        let guarded = self.guarded(evictable);
        let unguarded = (0..evictable.len()).filter(|index| !guarded.contains(index));
        let order: SmallVec<[usize; 64]> = guarded.iter().copied().chain(unguarded).collect();
        // Where a pod can only be in the way, a first part of the order that fits would be given back whole, so it stays.
        let pods_can_help = self.attempt.checks().any(|check| matches!(check, Check::PodAffinity | Check::VolumeLimit));
        let (mut trial, mut staying) = (self.attempt.trial(node), order.len());
        while staying > 0 && (pods_can_help || !trial.passes()) {
            staying -= 1;
            trial.remove(&evictable[order[staying]]);
        }
        if !trial.passes() {
            return None;
        }
        let mut candidate = Candidate { node, victims: SmallVec::new(), budget_violations: 0 };
        for &index in &order[staying..] {
            trial.restore(&evictable[index]);
            if !trial.passes() {
                trial.remove(&evictable[index]);
                candidate.victims.push(&evictable[index]);
                candidate.budget_violations += usize::from(guarded.contains(&index));
            }
        }
        candidate.victims.sort_by_key(|victim| (Reverse(victim.priority), victim.started));
        Some(candidate).filter(|candidate| !candidate.victims.is_empty())
    }

    /// The positions of the pods that a budget would not let go, if those before them went too.
    fn guarded(&self, evictable: &[Resident]) -> Vec<usize> {
        let budgets = self.budgets.get_or_init(|| budgets_by_group(self.attempt));
        let mut spent: FxHashMap<*const DisruptionBudget, i32> = FxHashMap::default();
        let mut violates = |resident: &Resident| {
            let covering = budgets.get(&resident.group).into_iter().flatten();
            let overspent =
                covering.filter(|budget| !budget.disrupted.contains(&resident.pod.key.name)).filter(|budget| {
                    let spent = spent.entry(Arc::as_ptr(budget)).or_default();
                    *spent += 1;
                    *spent > budget.disruptions_allowed
                });
            overspent.count() > 0
        };
        (0..evictable.len()).filter(|index| !budgets.is_empty() && violates(&evictable[*index])).collect()
    }

    /// Every candidate, by node name, each worked out when it is asked for.
    pub fn candidates(&self) -> impl Iterator<Item = Candidate<'a>> {
        let nodes = self.attempt.cluster().nodes.order().iter().filter(|node| self.attempt.scope().contains(**node));
        nodes.filter_map(|node| self.on(*node))
    }

    /// The scheduler's choice. On a large cluster it compares a sample from a random start, and we from the first name.
    pub fn best(&self, profile: &Profile) -> Option<Candidate<'a>> {
        let sample = (self.attempt.scope().len() * profile.min_candidate_percentage / 100).max(profile.min_candidates);
        let mut best: Option<Candidate> = None;
        for (seen, candidate) in (1..).zip(self.candidates()) {
            let best = match &mut best {
                Some(best) if best.harm() <= candidate.harm() => best,
                best => best.insert(candidate),
            };
            if seen >= sample && best.budget_violations == 0 {
                break;
            }
        }
        best
    }
}

impl Candidate<'_> {
    /// Lower is preferred. Among equals the scheduler picks at random.
    pub fn harm(&self) -> (usize, i32, i64, usize, Reverse<Time>) {
        let first = self.victims[0];
        let priorities = self.victims.iter().map(|victim| i64::from(victim.priority) - i64::from(i32::MIN)).sum();
        (self.budget_violations, first.priority, priorities, self.victims.len(), Reverse(first.started))
    }
}

fn budgets_by_group(attempt: &Attempt) -> Budgets<'_> {
    let cluster = attempt.cluster();
    let mut budgets = Budgets::default();
    for budget in cluster.budgets.unordered() {
        // To the scheduler, an empty selector and a pod without labels both match nothing.
        let Some(selector) = budget.selector.as_ref().filter(|selector| !selector.is_empty()) else { continue };
        let groups = cluster.groups_matching(Some(&budget.key.namespace), selector);
        for (id, _) in groups.into_iter().filter(|(_, group)| !group.labels.is_empty()) {
            budgets.entry(id).or_default().push(budget);
        }
    }
    budgets
}

/// The lowest priority that one may give the pod at which it would find victims, leaving alone those that are `spared`.
pub fn priority_needed(attempt: &Attempt, spared: impl Fn(&Resident) -> bool) -> Option<i32> {
    let search = Preemption::new(attempt);
    let mut needed = None;
    for node in attempt.worth_trying().iter() {
        let ceiling = needed.map_or(HIGHEST_USER_PRIORITY, |needed| needed - 1);
        let Host { residents, lowest_priority, .. } = attempt.cluster().nodes.host(node);
        if lowest_priority.is_none_or(|lowest| lowest >= ceiling) || !search.may_help(node) {
            continue;
        }
        let mut trial = attempt.trial(node);
        let levels = residents.chunk_by(|a, b| a.priority == b.priority).rev();
        for level in levels.take_while(|level| level[0].priority < ceiling) {
            level.iter().filter(|resident| !spared(resident)).for_each(|resident| trial.remove(resident));
            if trial.passes() {
                needed = Some(level[0].priority + 1);
                break;
            }
        }
    }
    needed
}
