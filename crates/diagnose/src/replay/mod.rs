//! A copy of the cluster on which the controllers and the scheduler answer a disturbance, until nothing more moves.

mod aftermath;
mod revision;

use std::{cmp::Reverse, sync::Arc};

pub use aftermath::Aftermath;
use itertools::Itertools;
pub use revision::is_same_template;
use rustc_hash::FxHashMap;
use unpend_model::{Cluster, Kind, Owner, Phase, Pod, PodNotes, Rule, Shared, Sym, Workload};
use unpend_sim::{
    Attempt, Placer, Unknown,
    admission::{self, Refusal},
};

use crate::{Settings, Stuck, stuck::maker_of, target::Target};

/// Each round but the first is for what an earlier one has made possible, so a handful is the most that is seen.
const MOST_ROUNDS: usize = 20;

pub struct Replay<'a> {
    before: &'a Cluster,
    settings: &'a Settings,
    placer: Placer<'a>,
    /// Whatever has been disturbed, in that order.
    actors: Vec<Actor>,
    by_name: FxHashMap<(Sym, Sym, Sym), usize>,
    /// How many of the placer's victims have been passed on to their controllers.
    victims_seen: usize,
    /// Bare pods that were evicted.
    lost: Vec<Arc<Pod>>,
    /// Pods that were Pending all along, and that take room as soon as there is some.
    backlog: Vec<Stuck>,
}

struct Actor {
    namespace: Sym,
    /// What makes the pods or, for loose ones, their top owner.
    owner: Owner,
    role: Role,
    /// It has a new template or is new itself, so that whatever stops it is the disturbance's doing.
    is_revised: bool,
    is_due: bool,
    /// How many pods it lacked when it last played.
    unplaced: usize,
    /// The placer's counts at that time. Arrivals are kept only if one could open a node to it.
    departures: usize,
    arrivals: Option<usize>,
    refusal: Option<Refusal>,
}

enum Role {
    /// A controller that we can play, with what a webhook did to its pods before, if it had any.
    Controller { workload: Arc<Workload>, past: Option<Box<Target>> },
    /// Bare pods, and those of a controller that we cannot play.
    Loose { to_create: Vec<Pod>, waiting: Vec<Arc<Pod>> },
}

impl<'a> Replay<'a> {
    /// For the question of whether pods fit.
    pub fn new(cluster: &'a Cluster, settings: &'a Settings) -> Self {
        Self::with(cluster, settings, Placer::new(cluster, &settings.scheduler).only_counting())
    }

    pub fn with(before: &'a Cluster, settings: &'a Settings, placer: Placer<'a>) -> Self {
        let (actors, by_name, lost, backlog) = Default::default();
        Self { before, settings, placer, actors, by_name, victims_seen: 0, lost, backlog }
    }

    pub fn cluster(&self) -> &Cluster {
        self.placer.cluster()
    }

    pub fn edit(&mut self) -> &mut Cluster {
        self.placer.edit()
    }

    pub fn compete_with(&mut self, backlog: Vec<Stuck>) {
        self.backlog = backlog;
    }

    pub fn without_scheduler(&mut self, name: Sym) {
        self.placer.unserved.push(name);
    }

    /// Deletes a pod for its controller to replace.
    pub fn evict(&mut self, pod: &Arc<Pod>) {
        if self.placer.delete(&pod.key).is_some() {
            self.miss(pod);
        }
    }

    /// Deletes a pod that nothing replaces.
    pub fn discard(&mut self, pod: &Pod) {
        self.placer.delete(&pod.key);
    }

    /// Sends a new pod to the API server.
    pub fn create(&mut self, pod: Pod) {
        self.loose(pod).is_revised = true;
    }

    /// Has the controller look at its pods again.
    pub fn wake(&mut self, workload: &Arc<Workload>) {
        self.controller(workload);
    }

    fn miss(&mut self, pod: &Arc<Pod>) {
        if !pod.is_active() {
            return;
        }
        if let Some(maker) = maker_of(self.cluster(), pod).cloned() {
            return self.wake(&maker);
        }
        // `kubectl describe nodes` shows neither owners nor uids, and few real pods are bare.
        let is_sketch = pod.uid.is_empty() && !self.before.coverage.gaps.is_empty();
        match &pod.owner {
            None if !is_sketch => self.lost.push(pod.clone()),
            _ => _ = self.loose(unplaced_copy(pod)),
        }
    }

    fn loose(&mut self, pod: Pod) -> &mut Actor {
        let (namespace, top) = (pod.key.namespace.clone(), self.cluster().top_owner(&pod));
        let actor = self.actor(namespace, top, |_| Role::Loose { to_create: Vec::new(), waiting: Vec::new() });
        if let Role::Loose { to_create, .. } = &mut actor.role {
            to_create.push(pod);
        }
        actor
    }

    fn controller(&mut self, workload: &Arc<Workload>) -> &mut Actor {
        let (namespace, owner) = (&workload.key.namespace, workload.as_owner());
        self.actor(namespace.clone(), owner.clone(), |before| {
            let past = before.workload(namespace, &owner).map(|live| Box::new(Target::of_workload(before, live)));
            Role::Controller { workload: workload.clone(), past }
        })
    }

    fn actor(&mut self, namespace: Sym, owner: Owner, role: impl FnOnce(&Cluster) -> Role) -> &mut Actor {
        let name = (namespace.clone(), owner.kind.clone(), owner.name.clone());
        let at = *self.by_name.entry(name).or_insert_with(|| {
            self.actors.push(Actor {
                namespace,
                owner,
                role: role(self.before),
                is_revised: false,
                is_due: true,
                unplaced: 0,
                departures: 0,
                arrivals: None,
                refusal: None,
            });
            self.actors.len() - 1
        });
        self.actors[at].is_due = true;
        &mut self.actors[at]
    }

    /// Plays every disturbed workload, then those whose pods they evict, and the stalled ones again.
    pub fn settle(&mut self) {
        for _ in 0..MOST_ROUNDS {
            self.serve_backlog();
            let due = (0..self.actors.len()).filter(|at| self.actors[*at].is_due);
            let due = due.sorted_by_cached_key(|at| self.turn(&self.actors[*at])).collect_vec();
            if due.is_empty() {
                break;
            }
            for at in due {
                self.play(at);
            }
            for actor in self.actors.iter_mut().filter(|actor| actor.unplaced > 0) {
                actor.is_due |= actor.departures < self.placer.departures
                    || actor.arrivals.is_some_and(|seen| seen < self.placer.arrivals);
            }
        }
    }

    /// The scheduler takes the highest priority first. A CronJob's run comes when all else has settled.
    fn turn(&self, actor: &Actor) -> (bool, Reverse<i32>) {
        let spec = match &actor.role {
            Role::Controller { workload, .. } => Some(&workload.template.spec),
            Role::Loose { to_create, .. } => to_create.first().map(|pod| &pod.spec),
        };
        let class = |name| self.cluster().priority_classes.named(name).map(|class| class.value);
        let priority = spec.and_then(|spec| spec.priority.or_else(|| class(spec.priority_class.as_ref()?)));
        (actor.is_next_run(), Reverse(priority.unwrap_or(0)))
    }

    fn serve_backlog(&mut self) {
        for stuck in &self.backlog {
            if self.by_name.contains_key(&(
                stuck.namespace.clone(),
                stuck.workload.kind.clone(),
                stuck.workload.name.clone(),
            )) {
                continue;
            }
            for pod in stuck.pods.iter().filter(|pod| pod.notes.verdict.is_some()) {
                let cluster = self.placer.cluster();
                if cluster.pending.get(&pod.key).is_none() {
                    continue;
                }
                // A preemption that was due anyway is not the disturbance's doing.
                let attempt = Attempt::new(cluster, pod, self.settings.scheduler.profile_for(&pod.spec));
                if !attempt.unknowns().is_empty()
                    || attempt.failures().feasible.is_empty()
                    || self.placer.place(pod).is_none()
                {
                    break;
                }
            }
        }
    }

    fn play(&mut self, at: usize) {
        let (actor, placer) = (&mut self.actors[at], &mut self.placer);
        actor.is_due = false;
        let is_next_run = actor.is_next_run();
        let (stuck, written) = match &mut actor.role {
            Role::Controller { workload, past } => {
                let outcome = revision::rollout(placer.cluster(), workload, past.as_deref()).play_in_full(placer);
                if is_next_run && outcome.is_complete() {
                    // It ends, and the next CronJob's run has its room.
                    let pods = placer.cluster().pods_under(&actor.namespace, &actor.owner);
                    let keys = pods.into_iter().map(|pod| pod.key.clone()).collect_vec();
                    keys.iter().for_each(|key| drop(placer.delete(key)));
                }
                (actor.unplaced, actor.refusal) = (outcome.unplaced, outcome.refusal);
                (outcome.stuck, Some(workload.template.spec.clone()))
            }
            Role::Loose { to_create, waiting } => {
                let written = to_create.first().map(|pod| pod.spec.clone());
                actor.refusal = None;
                to_create.retain(|pod| match submit(placer, pod.clone()) {
                    Ok(pod) => {
                        waiting.push(pod);
                        false
                    }
                    Err(refusal) => {
                        actor.refusal = Some(refusal);
                        true
                    }
                });
                waiting.retain(|pod| placer.place(pod).is_none());
                actor.unplaced = to_create.len() + waiting.len();
                (waiting.first().cloned(), written)
            }
        };
        let seeks_company = stuck.is_some_and(|pod| {
            pod.spec.terms(Rule::Affinity).next().is_some() || pod.spec.spread.iter().any(|rule| rule.required)
        });
        (actor.departures, actor.arrivals) = (placer.departures, seeks_company.then_some(placer.arrivals));
        for unread in written.iter().flat_map(|spec| admission::unread_kinds(self.before, spec)).map(Unknown::Unread) {
            if !placer.unknowns.contains(&unread) {
                placer.unknowns.push(unread);
            }
        }
        let victims = placer.evicted[self.victims_seen..].to_vec();
        self.victims_seen += victims.len();
        victims.iter().for_each(|victim| self.miss(victim));
    }
}

impl Actor {
    fn is_next_run(&self) -> bool {
        let Role::Controller { workload, past: None } = &self.role else { return false };
        workload.owner.as_ref().is_some_and(|owner| owner.known_kind() == Some(Kind::CronJob))
    }
}

/// A pod that has a priority has been through admission already.
fn submit(placer: &mut Placer, mut pod: Pod) -> Result<Arc<Pod>, Refusal> {
    if pod.spec.priority.is_none() {
        admission::admit(placer.cluster(), &mut pod)?;
    }
    placer.create(pod)
}

/// The pod as it was before it had a node.
pub fn unplaced_copy(pod: &Pod) -> Pod {
    let notes = Shared::new(PodNotes { manager: pod.notes.manager, ..PodNotes::default() });
    Pod { node: None, phase: Phase::Pending, started: None, notes, ..pod.clone() }
}
