//! One pod put to every filter on every node.

use std::{any::Any, sync::Arc};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use unpend_model::{Cluster, Key, NodeId, NodeSet, Object, Pod, Resident};

use crate::{
    Check, Plugin, Profile, Unknown,
    filter::{self, Change, Constraint, dynamic_resources::Shortfall},
};

/// A pod's constraints, prepared against a cluster. It owns its copy of the cluster, and keeps the constraints in step
/// as pods come and go, so that placing the next replica costs far less than preparing again.
pub struct Attempt {
    cluster: Cluster,
    pod: Arc<Pod>,
    /// In the scheduler's order.
    checks: Vec<(Check, Box<dyn Constraint>)>,
    /// The nodes that the checks were prepared for: all, unless the pod is pinned.
    scope: NodeSet,
    /// The pods for which the scheduler keeps room that this pod may not take.
    nominees: FxHashMap<NodeId, Vec<Arc<Pod>>>,
    unknowns: Vec<Unknown>,
}

/// Every check that fails somewhere, with where, in the scheduler's order.
#[derive(Clone, Debug)]
pub struct Failures {
    pub by_check: Vec<(Check, NodeSet)>,
    pub feasible: NodeSet,
}

/// One node, with some of its pods taken away or others added.
pub(crate) struct Trial<'a> {
    attempt: &'a Attempt,
    node: NodeId,
    extra: SmallVec<[i64; 12]>,
    removed: Vec<&'a Pod>,
}

impl Attempt {
    /// A pod that has a node is judged as if it had just left it.
    pub fn new(cluster: &Cluster, pod: &Pod, profile: &Profile) -> Self {
        let mut cluster = cluster.clone();
        if pod.node.is_some() {
            cluster.take_pod(&pod.key);
            for claim in filter::dynamic_resources::release(&cluster, pod) {
                cluster.apply(Object::ResourceClaim(Box::new(claim)));
            }
        }
        Self::owning(cluster, Arc::new(pod.clone()), profile)
    }

    pub(crate) fn owning(cluster: Cluster, pod: Arc<Pod>, profile: &Profile) -> Self {
        let filter::Prepared { checks, scope, unknowns } = filter::prepare(&cluster, &pod, profile);
        let mut attempt = Self { cluster, pod, checks, scope, nominees: FxHashMap::default(), unknowns };
        attempt.find_nominees();
        attempt
    }

    fn find_nominees(&mut self) {
        self.nominees.clear();
        for other in self.cluster.nominated.unordered() {
            let node = other.notes.nominated_node.as_ref().and_then(|name| self.cluster.nodes.id(name));
            if let Some(node) = node.filter(|_| other.priority() >= self.pod.priority() && other.key != self.pod.key) {
                self.nominees.entry(node).or_default().push(other.clone());
            }
        }
    }

    #[inline]
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    #[inline]
    pub fn pod(&self) -> &Arc<Pod> {
        &self.pod
    }

    #[inline]
    pub fn scope(&self) -> &NodeSet {
        &self.scope
    }

    pub fn unknowns(&self) -> &[Unknown] {
        &self.unknowns
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().map(|(check, _)| check)
    }

    /// The pods, nominated to `node`, whose room this pod must leave free.
    #[inline]
    pub fn nominees(&self, node: NodeId) -> &[Arc<Pod>] {
        if self.nominees.is_empty() { &[] } else { self.nominees.get(&node).map_or(&[], Vec::as_slice) }
    }

    /// The counts behind a check, as the type that its filter module exports.
    pub fn facts<T: Any>(&self, check: &Check) -> Option<&T> {
        let (_, constraint) = self.checks.iter().find(|(known, _)| known == check)?;
        (&**constraint as &dyn Any).downcast_ref()
    }

    /// Every blocker on every node.
    pub fn failures(&self) -> Failures {
        let mut failures = Failures { by_check: Vec::new(), feasible: self.cluster.nodes.all().clone() };
        for (index, (check, constraint)) in self.checks.iter().enumerate() {
            let mut rejected = constraint.rejected(&self.cluster, &self.scope);
            for &node in self.nominees.keys().filter(|node| self.scope.contains(**node)) {
                if self.trial(node).rejects(index, self.nominees(node)) {
                    rejected.insert(node);
                }
            }
            if !rejected.is_empty() {
                failures.feasible -= &rejected;
                failures.by_check.push((check.clone(), rejected));
            }
        }
        failures
    }

    /// The nodes in scope that only a `spared` check, or a nominated pod, could keep from the pod.
    pub(crate) fn passing_but_for(&self, spared: impl Fn(&Check) -> bool) -> NodeSet {
        let tested = self.checks.iter().filter(|(check, _)| !spared(check));
        tested.fold(self.scope.clone(), |left, (_, constraint)| &left - &constraint.rejected(&self.cluster, &left))
    }

    pub fn fits(&self, node: NodeId) -> bool {
        self.trial(node).passes()
    }

    /// The check that turns the pod away before any node is looked at.
    pub fn pre_filter_failure(&self) -> Option<&Check> {
        self.checks().filter(|check| check.pre_filter_rank().is_some()).min_by_key(|check| check.pre_filter_rank())
    }

    /// What the scheduler reports for a node: the failures of the first plugin that has any.
    pub fn first_failures(&self, node: NodeId) -> SmallVec<[&Check; 2]> {
        self.trial(node).first_failures()
    }

    /// [`Self::first_failures`] for all nodes at once. A check can come more than once.
    pub(crate) fn by_first_failure<'a>(&'a self, failures: &'a Failures) -> Vec<(&'a Check, NodeSet)> {
        // With and without its nominated pods, a node can fail in different ways.
        let mut settled: NodeSet = self.nominees.keys().copied().collect();
        let alone =
            |node| self.first_failures(node).into_iter().map(move |check| (check, [node].into_iter().collect()));
        let mut first: Vec<_> = settled.iter().flat_map(alone).collect();
        for together in failures.by_check.chunk_by(|(a, _), (b, _)| a.is_reported_with(b)) {
            first.extend(together.iter().map(|(check, nodes)| (check, nodes - &settled)));
            together.iter().for_each(|(_, nodes)| settled |= nodes);
        }
        first
    }

    /// The pods on `node` that count toward `check`.
    pub fn contributors(&self, check: &Check, node: NodeId) -> impl Iterator<Item = &Resident> + use<'_> {
        let constraint = self.checks.iter().find(|(known, _)| known == check).map(|(_, constraint)| constraint);
        let counts = move |resident: &&Resident| constraint.is_some_and(|c| c.resident_weight(resident, node) > 0);
        self.cluster.nodes.host(node).residents.iter().filter(counts)
    }

    /// Whether the pod would fit on `node` with these of its residents gone.
    pub fn fits_without<'a>(&'a self, node: NodeId, gone: impl IntoIterator<Item = &'a Resident>) -> bool {
        let mut trial = self.trial(node);
        gone.into_iter().for_each(|resident| trial.remove(resident));
        trial.passes()
    }

    /// The nodes in scope that no change of their pods could open to this one are left out.
    pub fn worth_trying(&self) -> NodeSet {
        let hopeless = self.checks.iter().map(|(_, constraint)| constraint.hopeless(&self.cluster, &self.scope));
        hopeless.fold(self.scope.clone(), |left, hopeless| &left - &hopeless)
    }

    pub(crate) fn trial(&self, node: NodeId) -> Trial<'_> {
        Trial { attempt: self, node, extra: smallvec![0; self.checks.len()], removed: Vec::new() }
    }

    /// Whether the prepared checks are also right for `other`.
    pub(crate) fn suits(&self, other: &Pod) -> bool {
        let own = &self.pod;
        own.spec == other.spec
            && own.labels == other.labels
            && own.key.namespace == other.key.namespace
            && [own, other].iter().all(|pod| pod.volumes.is_empty())
            && (other.spec.device_claims.is_empty() || self.devices_suit(other))
    }

    fn devices_suit(&self, other: &Pod) -> bool {
        self.checks().filter(|check| check.plugin() == Plugin::DynamicResources).count() == 1
            && self.facts::<Shortfall>(&Check::Devices).is_some_and(|shortfall| shortfall.suits(&self.cluster, other))
    }

    /// Some devices of `node` have changed hands. `false` if the checks must be prepared afresh.
    pub(crate) fn revisit_devices(&mut self, node: NodeId) -> bool {
        let mut constraints = self.checks.iter_mut().map(|(_, constraint)| &mut **constraint as &mut dyn Any);
        let shortfall = constraints.find_map(|constraint| constraint.downcast_mut::<Shortfall>());
        shortfall.is_none_or(|shortfall| shortfall.revisit(&self.cluster, node))
    }

    pub(crate) fn switch_to(&mut self, pod: Arc<Pod>) {
        self.pod = pod;
        self.find_nominees();
    }

    /// For changes that no check of a pod without volumes depends on.
    pub(crate) fn cluster_mut(&mut self) -> &mut Cluster {
        &mut self.cluster
    }

    pub(crate) fn add_pod(&mut self, pod: Pod) {
        let (key, node) = (pod.key.clone(), pod.node.as_ref().and_then(|name| self.cluster.nodes.id(name)));
        self.remove_pod(&key);
        self.cluster.put_pod(pod);
        self.record(&key, node, 1);
    }

    pub(crate) fn remove_pod(&mut self, key: &Key) -> Option<Arc<Pod>> {
        let node = self.cluster.pods.get(key)?.node.as_ref().and_then(|name| self.cluster.nodes.id(name));
        self.record(key, node, -1);
        self.nominees.values_mut().for_each(|pods| pods.retain(|pod| pod.key != *key));
        self.cluster.take_pod(key)
    }

    fn record(&mut self, key: &Key, node: Option<NodeId>, times: i32) {
        let Some((node, pod)) = node.zip(self.cluster.pods.get(key)) else { return };
        if let Some(resident) = self.cluster.nodes.host(node).residents.iter().find(|r| Arc::ptr_eq(&r.pod, pod)) {
            self.checks.iter_mut().for_each(|(_, constraint)| constraint.record(resident, node, times));
        }
    }
}

impl Failures {
    pub fn of(&self, check: &Check) -> Option<&NodeSet> {
        self.by_check.iter().find(|(known, _)| known == check).map(|(_, nodes)| nodes)
    }

    pub fn on(&self, node: NodeId) -> impl Iterator<Item = &Check> {
        self.by_check.iter().filter(move |(_, nodes)| nodes.contains(node)).map(|(check, _)| check)
    }

    /// The nodes that fail any of the checks for which `wanted` holds.
    pub fn failing(&self, wanted: impl Fn(&Check) -> bool) -> NodeSet {
        let sets = self.by_check.iter().filter(|(check, _)| wanted(check));
        sets.fold(NodeSet::default(), |any, (_, nodes)| &any | nodes)
    }
}

impl<'a> Trial<'a> {
    pub fn remove(&mut self, resident: &'a Resident) {
        self.shift(resident, -1);
        self.removed.push(&resident.pod);
    }

    pub fn restore(&mut self, resident: &'a Resident) {
        self.shift(resident, 1);
        if let Some(at) = self.removed.iter().rposition(|pod| std::ptr::eq(*pod, &*resident.pod)) {
            self.removed.swap_remove(at);
        }
    }

    fn shift(&mut self, resident: &Resident, times: i64) {
        for (extra, (_, constraint)) in self.extra.iter_mut().zip(&self.attempt.checks) {
            *extra = extra.wrapping_add(constraint.resident_weight(resident, self.node).wrapping_mul(times));
        }
    }

    fn rejects(&self, index: usize, added: &[Arc<Pod>]) -> bool {
        let constraint = &self.attempt.checks[index].1;
        let extra =
            added.iter().fold(self.extra[index], |sum, pod| sum.wrapping_add(constraint.weight(pod, self.node)));
        constraint.rejects(&self.attempt.cluster, self.node, Change { extra, added, removed: &self.removed })
    }

    /// The pod must fit both with the nominated pods and without them, since they may never come.
    fn first_failure(&self) -> Option<(usize, &'a [Arc<Pod>])> {
        let first = |added| (0..self.extra.len()).find(|index| self.rejects(*index, added)).map(|index| (index, added));
        let nominees = self.attempt.nominees(self.node);
        first(nominees).or_else(|| if nominees.is_empty() { None } else { first(&[]) })
    }

    pub fn passes(&self) -> bool {
        self.first_failure().is_none()
    }

    pub fn first_failures(&self) -> SmallVec<[&'a Check; 2]> {
        let Some((first, added)) = self.first_failure() else { return SmallVec::new() };
        let checks = &self.attempt.checks;
        let siblings =
            (first + 1..checks.len()).take_while(|index| checks[first].0.is_reported_with(&checks[*index].0));
        let failing = std::iter::once(first).chain(siblings.filter(|index| self.rejects(*index, added)));
        failing.map(|index| &checks[index].0).collect()
    }
}
