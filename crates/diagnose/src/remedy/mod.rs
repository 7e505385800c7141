//! Fixes, searched for and then proven. Each module proposes plans for one kind of obstacle; a plan is kept only if the
//! whole workload then rolls out on a copy of the cluster, and one that gets further is extended by the next proposals.

pub mod affinity;
pub mod command;
mod neighbours;
mod nodes;
pub mod patch;
pub mod plan;
mod ports;
mod priority;
mod refusal;
mod relocate;
mod requests;
mod selector;
mod spread;
mod strategy;
mod taints;
pub mod trial;
mod volumes;

use itertools::Itertools;
use plan::{Harm, Plan, Step};
use trial::{Obstacle, Trial};
use unpend_api::{Reason, Remedy};
use unpend_model::{Cluster, NodeSet, Owner, Sym};
use unpend_sim::{Check, admission::Refusal};

use crate::{
    Settings,
    case::Case,
    cause::{Cause, Pattern},
    caveats,
    conflict::is_shortage,
    preemption::Judgement,
    target::{Form, Target},
};

/// A plan, and the pod at which the workload then gets stuck.
pub struct Stall<'a> {
    pub plan: &'a Plan,
    pub case: &'a Case<'a>,
    /// How many pods are Pending then.
    pub unplaced: usize,
    /// How many pods of earlier revisions still run.
    pub old_running: usize,
}

type Propose = fn(&Stall) -> Vec<Plan>;

/// Among plans of equal harm, this is the order.
const PROPOSERS: &[Propose] = &[
    requests::correct_unit,
    selector::correct,
    volumes::propose,
    strategy::propose,
    affinity::propose,
    spread::propose,
    neighbours::propose,
    taints::tolerate,
    taints::uncordon,
    requests::reduce,
    relocate::propose,
    ports::propose,
    nodes::add,
    selector::drop_rule,
    selector::label_nodes,
];

/// The topic of a step that only has the pending pods created again.
const RECREATE: &str = "recreate";
/// The most steps in one plan, counting each revision of a step.
const LONGEST_PLAN: usize = 6;
/// With this many fixes in hand, only a less harmful one is worth looking for.
const ENOUGH: usize = 3;

/// The plans that worked, best first.
#[derive(Default)]
pub struct Found {
    proven: Vec<Proven>,
    pub unknowns: Vec<String>,
}

struct Proven {
    harm: Harm,
    plan: Plan,
    remedy: Remedy,
}

pub fn for_pending(case: &Case, cause: &Cause, preemption: &Judgement, pods: usize) -> Found {
    if case.settings.skips_fixes {
        return Found::default();
    }
    let start = Plan::new(case.cluster(), case.target);
    let old_running = crate::cause::rollout::old_pods(case.cluster(), case.target).len();
    let stall = Stall { plan: &start, case, unplaced: pods, old_running };
    let plans = match (cause.reason, cause.finding.pattern) {
        (Reason::SchedulingGate, _) | (_, Some(Pattern::CannotTell)) => Vec::new(),
        (_, Some(Pattern::UnservedScheduler)) => vec![use_default_scheduler(&start)],
        (_, Some(Pattern::NodeNameBypass)) => volumes::stop_bypassing(&stall),
        (_, Some(Pattern::StalePod)) => {
            vec![recreate(&start, "Delete the stuck pod, so that it is created again from the current template")]
        }
        (_, Some(Pattern::RetryDue)) if case.target.form != Form::BarePod => {
            vec![recreate(&start, "Delete the pending pods, so that their replacements are tried at once")]
        }
        _ if case.fits() || preemption.under_way.is_some() => Vec::new(),
        _ => propose(&stall)
            .chain(preemption.useful_priority.and_then(|needed| priority::raise(&stall, needed)))
            .collect(),
    };
    search(case.target, case.settings, plans)
}

pub fn for_refused(cluster: &Cluster, target: &Target, settings: &Settings, refusal: &Refusal) -> Found {
    if settings.skips_fixes {
        return Found::default();
    }
    let old_running = crate::cause::rollout::old_pods(cluster, target).len();
    search(target, settings, refusal::propose(&Plan::new(cluster, target), cluster, refusal, old_running))
}

fn propose<'a>(stall: &'a Stall) -> impl Iterator<Item = Plan> + 'a {
    PROPOSERS.iter().flat_map(|propose| propose(stall))
}

fn use_default_scheduler(plan: &Plan) -> Plan {
    let step = Step::new("scheduler", Harm::Correction, "Set schedulerName to default-scheduler")
        .risk("If another scheduler was meant, its queues and its gang rules no longer apply.");
    plan.editing(step, |spec| spec.scheduler = None)
}

fn recreate(plan: &Plan, summary: &str) -> Plan {
    plan.with(Step::new(RECREATE, Harm::Correction, summary), |plan| plan.recreates_pending = true)
}

/// Tries all plans of one length before any longer one, so that no fix carries a step that it does not need.
pub fn search(target: &Target, settings: &Settings, mut plans: Vec<Plan>) -> Found {
    let mut found = Found::default();
    let mut tried: Vec<Vec<String>> = Vec::new();
    // The work is bounded by a count and not by a clock, so that the same cluster always gets the same answer.
    let most_trials = if plans.first().is_some_and(|plan| plan.world.nodes.all().len() > 500) { 24 } else { 120 };
    for length in 1..=LONGEST_PLAN {
        plans.retain(|plan| settings.outage.lasts_in(&plan.world));
        plans.sort_by_key(Plan::harm);
        let mut stalled = Vec::new();
        for plan in plans {
            let summaries = plan.steps.iter().map(|step| step.summary.clone()).sorted().collect_vec();
            if tried.len() >= most_trials || tried.contains(&summaries) || !found.wants(&plan, length) {
                continue;
            }
            if settings.is_out_of_time() {
                found.unknowns.push("The search for fixes ran out of time, so a better one may exist.".into());
                return found;
            }
            tried.push(summaries);
            let trial = Trial::run(target, settings, &plan);
            match trial.obstacle {
                None => found.keep(target, settings, plan, &trial),
                Some(_) => stalled.push((plan, trial)),
            }
        }
        stalled.retain(|(plan, _)| length < LONGEST_PLAN && tried.len() < most_trials && found.wants(plan, length + 1));
        plans = stalled.iter().flat_map(|(plan, trial)| extend(target, settings, plan, trial)).collect();
    }
    found
}

fn extend(target: &Target, settings: &Settings, plan: &Plan, trial: &Trial) -> Vec<Plan> {
    match &trial.obstacle {
        Some(Obstacle::Refused(refusal)) => refusal::propose(plan, &trial.world, refusal, trial.old_running),
        Some(Obstacle::Stuck(pod)) => {
            let case = Case::new(&trial.world, pod, target, settings);
            propose(&Stall { plan, case: &case, unplaced: trial.unplaced, old_running: trial.old_running }).collect()
        }
        None => Vec::new(),
    }
}

impl Found {
    /// A plan is not wanted if it only adds to one that works, or if it is longer and no gentler than what we have.
    fn wants(&self, plan: &Plan, length: usize) -> bool {
        let has_topic = |step: &Step| plan.steps.iter().any(|own| own.topic == step.topic);
        let is_superset = self.proven.iter().any(|proven| proven.plan.steps.iter().all(has_topic));
        let gentler = self.proven.iter().filter(|proven| proven.harm <= plan.harm()).collect_vec();
        let has_command = gentler.iter().any(|proven| proven.remedy.command.is_some());
        let is_enough = has_command && gentler.len() >= if length == 1 { ENOUGH + 1 } else { ENOUGH - 1 };
        // Once a slip has been found and put right, no one wants to pay for working around it.
        let is_moot = plan.harm() >= Harm::Spending && gentler.iter().any(|proven| proven.harm == Harm::Correction);
        !is_superset && !is_enough && !is_moot
    }

    fn keep(&mut self, target: &Target, settings: &Settings, plan: Plan, trial: &Trial) {
        let evicts = trial.evicted.iter().any(|pod| plan.world.top_owner(pod) != target.top);
        // A priority that only evicts the workload's own old pods is a change of strategy in disguise.
        if plan.has("priority") && !evicts {
            return;
        }
        self.unknowns.extend(caveats::unknowns(&trial.world, &trial.unknowns));
        let remedy = command::remedy(target, settings, &plan, trial);
        let harm = if evicts { plan.harm().max(Harm::Eviction) } else { plan.harm() };
        let at = self.proven.partition_point(|known| (known.harm, known.plan.steps.len()) <= (harm, plan.steps.len()));
        self.proven.insert(at, Proven { harm, plan, remedy });
    }

    pub fn proven(&self) -> impl Iterator<Item = (&Plan, &Remedy)> {
        self.proven.iter().map(|proven| (&proven.plan, &proven.remedy))
    }

    /// Replaces each remedy, or drops it.
    pub fn revise(&mut self, revised: impl Fn(&Plan, &Remedy) -> Option<Remedy>) {
        self.proven.retain_mut(|proven| revised(&proven.plan, &proven.remedy).map(|new| proven.remedy = new).is_some());
    }

    /// With the cause's advice, which nothing could prove, ahead of the fixes that cost money or do harm. When the cause
    /// will pass, any fix is one too many.
    pub fn remedies(&self, cause: &Cause) -> Vec<Remedy> {
        let is_gentle = |proven: &Proven| proven.harm < Harm::Spending && !cause.finding.passing;
        let (gentle, costly) = self.proven.split_at(self.proven.partition_point(is_gentle));
        let advice = cause
            .finding
            .advice
            .as_deref()
            .filter(|_| gentle.is_empty())
            .map(|advice| Remedy { summary: advice.into(), ..Remedy::default() });
        let remedy = |proven: &Proven| proven.remedy.clone();
        gentle.iter().map(remedy).chain(advice).chain(costly.iter().map(remedy)).collect()
    }

    /// The fixes that another workload's owner could apply, as that owner may see them.
    pub fn remedies_for(&self, namespace: &Sym, owner: &Owner) -> Vec<Remedy> {
        let theirs = self.proven.iter().flat_map(|proven| {
            let steps = proven.plan.steps.iter().filter_map(|step| step.theirs.as_ref());
            let verified = proven.remedy.verified && proven.plan.steps.len() == 1;
            steps
                .filter(|(home, own, _)| home == namespace && own == owner)
                .map(move |(.., remedy)| Remedy { verified, ..remedy.clone() })
        });
        theirs.unique_by(|remedy| remedy.summary.clone()).collect()
    }
}

impl Stall<'_> {
    /// Whether undoing `check` is a step toward a node: it is part of the cause, or alone in the way somewhere.
    fn hinges_on(&self, check: &Check) -> bool {
        !self.opened_by(check).is_empty()
    }

    /// The nodes that undoing `check` would open, or else the usable ones that it would bring closer.
    fn opened_by(&self, check: &Check) -> NodeSet {
        let case = self.case;
        let (alone, decides) = match is_shortage(check) {
            true => (&case.passing_but_for(is_shortage) & &case.failing(check), case.conflict.involves(is_shortage)),
            false => (case.failing_only(check), case.conflict.deciding.contains(check)),
        };
        if alone.is_empty() && decides { &case.failing(check) & &case.conflict.usable } else { alone }
    }

    /// How many more copies of the pod one node takes, given what it has free.
    fn copies(&self, free: impl Fn(&unpend_model::Resource) -> i64) -> usize {
        let pod = self.case.pod();
        let avoids_itself = |term: &&unpend_model::Shared<unpend_model::PodTerm>| {
            term.selector.as_ref().is_some_and(|s| s.matches(&pod.labels))
        };
        let is_solitary = !pod.footprint.ports.is_empty()
            || pod.spec.terms(unpend_model::Rule::AntiAffinity).any(|term| avoids_itself(&term));
        let room = pod
            .footprint
            .requests
            .iter()
            .map(|(resource, request)| free(&resource).max(0) / request)
            .min()
            .unwrap_or(0);
        usize::try_from(room).unwrap_or(0).min(if is_solitary { 1 } else { usize::MAX })
    }

    /// The first of `nodes`, by name, that together take the pods that are left.
    fn enough_of(&self, nodes: &NodeSet) -> NodeSet {
        let mut left = self.unplaced.max(1);
        let chosen = self.case.nodes().in_order(nodes).take_while(|node| {
            let needed = left > 0;
            left = left.saturating_sub(self.copies(|resource| self.case.free(*node, resource)).max(1));
            needed
        });
        chosen.collect()
    }
}
