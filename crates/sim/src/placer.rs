//! Schedules pods one after another on a copy of the cluster.

use std::sync::Arc;

use unpend_model::{Cluster, DeviceClaim, Key, NodeId, NodeSet, Object, Phase, Pod, Rule, Shared, Sym};

use crate::{
    Attempt, Check, Profile, SchedulerConfig, Unknown,
    admission::{self, Refusal},
    filter::{dynamic_resources, volume_binding},
    preemption::Preemption,
    score,
};

/// The fewest feasible nodes that the scheduler scores, on a cluster that has as many.
const SAMPLE: usize = 100;

pub struct Placer<'a> {
    config: &'a SchedulerConfig,
    world: World,
    /// Where the next search starts in the order of names. The scheduler's also moves on, so that load spreads.
    cursor: usize,
    /// Nodes that had room when we last looked at all of them.
    promising: NodeSet,
    only_counting: bool,
    preempts: bool,
    /// Schedulers that do not run, so that their pods are never placed.
    pub unserved: Vec<Sym>,
    /// How many pods have been given a node so far, and how many have left one.
    pub arrivals: usize,
    pub departures: usize,
    /// The victims of every preemption so far.
    pub evicted: Vec<Arc<Pod>>,
    /// What made any placement so far unsure.
    pub unknowns: Vec<Unknown>,
}

enum World {
    Idle(Box<Cluster>),
    /// Prepared for the last pod, and kept in step for the next of its kind.
    Prepared(Box<Attempt>),
}

impl<'a> Placer<'a> {
    pub fn new(cluster: &Cluster, config: &'a SchedulerConfig) -> Self {
        Self {
            config,
            world: World::Idle(Box::new(cluster.clone())),
            cursor: 0,
            promising: NodeSet::default(),
            only_counting: false,
            preempts: true,
            unserved: Vec::new(),
            arrivals: 0,
            departures: 0,
            evicted: Vec::new(),
            unknowns: Vec::new(),
        }
    }

    /// For callers that place copies of one pod and ask only how many fit. Scoring is then skipped on large clusters,
    /// unless the choice of node can change the count.
    #[must_use]
    pub fn only_counting(self) -> Self {
        Self { only_counting: true, ..self }
    }

    #[must_use]
    pub fn without_preemption(self) -> Self {
        Self { preempts: false, ..self }
    }

    pub fn cluster(&self) -> &Cluster {
        match &self.world {
            World::Idle(cluster) => cluster,
            World::Prepared(attempt) => attempt.cluster(),
        }
    }

    /// For any change at all. The next placement prepares afresh.
    pub fn edit(&mut self) -> &mut Cluster {
        if let World::Prepared(attempt) = &self.world {
            self.world = World::Idle(Box::new(attempt.cluster().clone()));
        }
        self.unchecked_cluster()
    }

    /// For changes that no prepared check depends on.
    fn unchecked_cluster(&mut self) -> &mut Cluster {
        match &mut self.world {
            World::Idle(cluster) => cluster,
            World::Prepared(attempt) => attempt.cluster_mut(),
        }
    }

    /// Stores a pod that has passed [`admission::admit`], if its quotas have room, and makes its ephemeral claims.
    pub fn create(&mut self, pod: Pod) -> Result<Arc<Pod>, Refusal> {
        self.accept(pod).inspect(|pod| self.put((**pod).clone()))
    }

    /// [`Self::create`] and [`Self::place`] in one, which spares storing the pod twice.
    pub fn launch(&mut self, pod: Pod) -> Result<(Arc<Pod>, Option<NodeId>), Refusal> {
        let pod = self.accept(pod)?;
        let node = self.place(&pod);
        if node.is_none() || pod.node.is_some() {
            self.put((*pod).clone());
        }
        Ok((pod, node))
    }

    fn accept(&mut self, pod: Pod) -> Result<Arc<Pod>, Refusal> {
        admission::quota::charge(self.unchecked_cluster(), &pod)?;
        admission::claims::create_ephemeral(self.unchecked_cluster(), &pod);
        Ok(Arc::new(pod))
    }

    /// Deletes a pod, and lets it finish terminating.
    pub fn delete(&mut self, key: &Key) -> Option<Arc<Pod>> {
        let pod = match &mut self.world {
            World::Idle(cluster) => cluster.take_pod(key),
            World::Prepared(attempt) => attempt.remove_pod(key),
        }?;
        if pod.phase != Phase::Finished {
            admission::quota::refund(self.unchecked_cluster(), &pod);
        }
        let node = pod.node.as_ref().and_then(|name| self.cluster().nodes.id(name));
        if let Some(node) = node {
            self.promising.insert(node);
            self.departures += 1;
        }
        self.change_devices(dynamic_resources::release(self.cluster(), &pod), node);
        Some(pod)
    }

    fn put(&mut self, pod: Pod) {
        match &mut self.world {
            World::Idle(cluster) => _ = cluster.put_pod(pod),
            World::Prepared(attempt) => attempt.add_pod(pod),
        }
    }

    /// Gives the pod a node as the scheduler would, by preemption if need be. `None` leaves the cluster as it was.
    pub fn place(&mut self, pod: &Arc<Pod>) -> Option<NodeId> {
        if let Some(name) = &pod.node {
            return self.cluster().nodes.id(name);
        }
        if !pod.spec.gates.is_empty() || pod.spec.scheduler.as_ref().is_some_and(|name| self.unserved.contains(name)) {
            return None;
        }
        let profile = self.config.profile_for(&pod.spec);
        self.prepare(pod, profile);
        let node = self.choose(profile).or_else(|| self.preempt(profile))?;
        self.reserve(pod, node);
        let mut placed =
            Pod { node: Some(self.cluster().nodes.name(node).clone()), phase: Phase::Running, ..(**pod).clone() };
        if placed.notes.verdict.is_some() || placed.notes.nominated_node.is_some() {
            let notes = unpend_model::PodNotes { verdict: None, nominated_node: None, ..(*placed.notes).clone() };
            placed.notes = Shared::new(notes);
        }
        self.put(placed);
        self.arrivals += 1;
        Some(node)
    }

    /// Takes what the pod needs on `node` apart from room.
    fn reserve(&mut self, pod: &Pod, node: NodeId) {
        let changes: Vec<Object> = volume_binding::reserve(self.cluster(), pod, node);
        changes.into_iter().for_each(|object| _ = self.edit().apply(object));
        self.change_devices(dynamic_resources::reserve(self.cluster(), pod, node), Some(node));
    }

    /// Keeps the prepared checks if only the devices of `node` change hands.
    fn change_devices(&mut self, claims: Vec<DeviceClaim>, node: Option<NodeId>) {
        for claim in claims {
            let only_there = node.filter(|node| dynamic_resources::is_confined(self.cluster(), &claim, *node));
            self.unchecked_cluster().apply(Object::ResourceClaim(Box::new(claim)));
            if let World::Prepared(attempt) = &mut self.world
                && !only_there.is_some_and(|node| attempt.revisit_devices(node))
            {
                self.edit();
            }
        }
    }

    fn prepare(&mut self, pod: &Arc<Pod>, profile: &Profile) {
        match &mut self.world {
            World::Prepared(attempt) if attempt.suits(pod) => attempt.switch_to(pod.clone()),
            _ => {
                let attempt = Attempt::owning(self.cluster().clone(), pod.clone(), profile);
                let new: Vec<_> = attempt.unknowns().iter().filter(|u| !self.unknowns.contains(u)).cloned().collect();
                self.unknowns.extend(new);
                self.world = World::Prepared(Box::new(attempt));
            }
        }
    }

    fn choose(&mut self, profile: &Profile) -> Option<NodeId> {
        let World::Prepared(attempt) = &self.world else { return None };
        let (cluster, pod) = (attempt.cluster(), attempt.pod());
        let nominated = pod.notes.nominated_node.as_ref().and_then(|name| cluster.nodes.id(name));
        if let Some(node) = nominated.filter(|node| attempt.fits(*node)) {
            return Some(node);
        }
        let feasible = if attempt.scope().len() <= SAMPLE {
            attempt.failures().feasible
        } else {
            let wanted = if self.only_counting && !choice_matters(pod) { 1 } else { SAMPLE };
            let mut found = sample(attempt, &mut self.promising, &mut self.cursor, wanted);
            if found.is_empty() {
                // Spread and affinity can open a node as pods arrive. Every other check only closes nodes.
                self.promising =
                    attempt.passing_but_for(|check| matches!(check, Check::Spread(_) | Check::PodAffinity));
                found = sample(attempt, &mut self.promising, &mut self.cursor, wanted);
            }
            found
        };
        match feasible.len() {
            0 | 1 => feasible.iter().next(),
            _ => score::scores(cluster, pod, profile, &feasible).best(),
        }
    }

    fn preempt(&mut self, profile: &Profile) -> Option<NodeId> {
        let World::Prepared(attempt) = &self.world else { return None };
        if !self.preempts || !profile.preempts || attempt.pod().spec.never_preempts {
            return None;
        }
        let (node, victims) = {
            let search = Preemption::new(attempt);
            let any_will_do = self.only_counting && attempt.scope().len() > SAMPLE;
            let chosen = if any_will_do { search.candidates().next() } else { search.best(profile) }?;
            (chosen.node, Vec::from_iter(chosen.victims.iter().map(|victim| victim.pod.clone())))
        };
        victims.iter().for_each(|victim| drop(self.delete(&victim.key)));
        self.evicted.extend(victims);
        Some(node)
    }
}

/// Up to `wanted` feasible nodes, from the cursor on.
fn sample(attempt: &Attempt, promising: &mut NodeSet, cursor: &mut usize, wanted: usize) -> NodeSet {
    let order = attempt.cluster().nodes.order();
    let (mut found, mut count) = (NodeSet::default(), 0);
    for _ in 0..if promising.is_empty() { 0 } else { order.len() } {
        *cursor = if *cursor + 1 < order.len() { *cursor + 1 } else { 0 };
        let node = order[*cursor];
        if promising.contains(node) && attempt.fits(node) {
            found.insert(node);
            count += 1;
            if count == wanted {
                break;
            }
        }
    }
    found
}

/// Under one rule about domains, any order of placing fills them equally far. Two rules can corner each other, and
/// affinity ties the rest to wherever the first pod went.
fn choice_matters(pod: &Pod) -> bool {
    let rules =
        pod.spec.terms(Rule::AntiAffinity).count() + pod.spec.spread.iter().filter(|rule| rule.required).count();
    rules > 1 || pod.spec.terms(Rule::Affinity).next().is_some()
}
