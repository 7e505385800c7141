//! DefaultPreemption: whom the scheduler would evict, and where.

use std::{cell::RefCell, cmp::Reverse, sync::Arc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use unpend_model::{Cluster, DisruptionBudget, GroupId, NodeId, Pod, Resident, Resource, Time};

use crate::{Attempt, Check, Profile};

/// The highest priority that a PriorityClass of one's own may have.
pub const HIGHEST_USER_PRIORITY: i32 = 1_000_000_000;

/// A search for victims on behalf of one pod.
pub struct Preemption<'a> {
    attempt: &'a Attempt,
    priority: i32,
    budgets: RefCell<FxHashMap<GroupId, Budgets<'a>>>,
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

type Budgets<'a> = SmallVec<[&'a Arc<DisruptionBudget>; 1]>;

impl<'a> Preemption<'a> {
    pub fn new(attempt: &'a Attempt) -> Self {
        Self::at_priority(attempt, attempt.pod().priority())
    }

    pub fn at_priority(attempt: &'a Attempt, priority: i32) -> Self {
        Self { attempt, priority, budgets: RefCell::default() }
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
        let nodes = &self.attempt.cluster().nodes;
        if nodes.weakest(node).is_none_or(|(lowest, _)| lowest >= self.priority) {
            return &[];
        }
        let residents = &nodes.host(node).residents;
        &residents[residents.iter().take_while(|resident| resident.priority >= self.priority).count()..]
    }

    /// The scheduler judges this by the node's first failure alone.
    pub(crate) fn may_help(&self, node: NodeId) -> bool {
        let (nodes, requests) = (&self.attempt.cluster().nodes, &self.attempt.pod().footprint.requests);
        let knows_size = self.attempt.cluster().coverage.simulated_version().minor >= 33;
        self.attempt.first_failures(node).iter().all(|check| match check {
            Check::Resource(Resource::Pods) => true,
            Check::Resource(resource) => !knows_size || requests.get(resource) <= nodes.allocatable(node, resource),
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
        let (cluster, mut budgets) = (self.attempt.cluster(), self.budgets.borrow_mut());
        if cluster.budgets.is_empty() {
            return Vec::new();
        }
        let mut spent: FxHashMap<*const DisruptionBudget, i32> = FxHashMap::default();
        let mut violates = |resident: &Resident| {
            let covering = budgets.entry(resident.group).or_insert_with(|| budgets_over(cluster, &resident.pod)).iter();
            let overspent =
                covering.filter(|budget| !budget.disrupted.contains(&resident.pod.key.name)).filter(|budget| {
                    let spent = spent.entry(Arc::as_ptr(budget)).or_default();
                    *spent += 1;
                    *spent > budget.disruptions_allowed
                });
            overspent.count() > 0
        };
        (0..evictable.len()).filter(|index| violates(&evictable[*index])).collect()
    }

    /// Every candidate, by node name, each worked out when it is asked for.
    pub fn candidates(&self) -> impl Iterator<Item = Candidate<'a>> {
        self.hosts_of_lower_priority().filter_map(|node| self.on(node))
    }

    fn hosts_of_lower_priority(&self) -> impl Iterator<Item = NodeId> {
        let nodes = &self.attempt.cluster().nodes;
        nodes.in_order(nodes.select_below(self.attempt.scope(), self.priority))
    }

    /// The scheduler's choice. On a large cluster it compares a sample from a random start, and we from the first name.
    /// A node that could not win is passed over, and is not counted toward the sample.
    pub fn best(&self, profile: &Profile) -> Option<Candidate<'a>> {
        let (nodes, scope) = (&self.attempt.cluster().nodes, self.attempt.scope());
        let sample = (scope.len() * profile.min_candidate_percentage / 100).max(profile.min_candidates);
        let (mut best, mut seen): (Option<(Harm, Candidate)>, _) = (None, 0);
        for node in self.hosts_of_lower_priority() {
            let would_win = |harm: Harm| best.as_ref().is_none_or(|(least, _)| harm < *least);
            if !nodes.weakest(node).is_some_and(|(priority, started)| would_win(Harm::of_one(priority, started))) {
                continue;
            }
            let Some(candidate) = self.on(node) else { continue };
            if would_win(candidate.harm()) {
                best = Some((candidate.harm(), candidate));
            }
            seen += 1;
            if seen >= sample && best.as_ref().is_some_and(|(harm, _)| harm.budget_violations == 0) {
                break;
            }
        }
        best.map(|(_, candidate)| candidate)
    }
}

/// Lower is preferred. Among equals the scheduler picks at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Harm {
    budget_violations: usize,
    highest_priority: i32,
    priorities: i64,
    victims: usize,
    earliest_start: Reverse<Time>,
}

impl Harm {
    /// For a node's weakest pod, this is the least that any eviction there could do.
    fn of_one(priority: i32, started: Time) -> Self {
        let priorities = i64::from(priority) - i64::from(i32::MIN);
        Self {
            budget_violations: 0,
            highest_priority: priority,
            priorities,
            victims: 1,
            earliest_start: Reverse(started),
        }
    }
}

impl Candidate<'_> {
    pub fn harm(&self) -> Harm {
        let alone = |victim: &&Resident| Harm::of_one(victim.priority, victim.started);
        let priorities = self.victims.iter().map(|victim| alone(victim).priorities).sum();
        Harm {
            budget_violations: self.budget_violations,
            priorities,
            victims: self.victims.len(),
            ..alone(&self.victims[0])
        }
    }
}

/// To the scheduler, an empty selector and a pod without labels both match nothing.
fn budgets_over<'a>(cluster: &'a Cluster, pod: &Pod) -> Budgets<'a> {
    let is_narrow = |budget: &&Arc<DisruptionBudget>| budget.selector.as_ref().is_some_and(|it| !it.is_empty());
    cluster.budgets.selecting(pod).filter(|budget| !pod.labels.is_empty() && is_narrow(budget)).collect()
}

/// The lowest priority that one may give the pod at which it would find victims, leaving alone those that are `spared`.
pub fn priority_needed(attempt: &Attempt, spared: impl Fn(&Resident) -> bool) -> Option<i32> {
    let (search, nodes) = (Preemption::new(attempt), &attempt.cluster().nodes);
    let mut needed = None;
    for node in attempt.worth_trying().iter() {
        let ceiling = needed.map_or(HIGHEST_USER_PRIORITY, |needed| needed - 1);
        if nodes.weakest(node).is_none_or(|(lowest, _)| lowest >= ceiling) || !search.may_help(node) {
            continue;
        }
        let mut trial = attempt.trial(node);
        let levels = nodes.host(node).residents.chunk_by(|a, b| a.priority == b.priority).rev();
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
