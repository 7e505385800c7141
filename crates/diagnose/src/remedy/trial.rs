//! Plays a plan out: the whole workload, through its whole rollout.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{Cluster, Kind, NodeSet, Phase, Pod, Resource, Rule, Strategy};
use unpend_sim::{
    Attempt, Placer, Unknown,
    admission::{self, Refusal},
    matching::selects,
};

use super::plan::Plan;
use crate::{Settings, stuck::replaces_pending_pods, target::Target};

pub struct Trial {
    /// The cluster at the end.
    pub world: Cluster,
    /// `None` if every pod got a node.
    pub obstacle: Option<Obstacle>,
    pub unplaced: usize,
    pub old_running: usize,
    pub evicted: Vec<Arc<Pod>>,
    pub unknowns: Vec<Unknown>,
    /// The pods that the command has to delete, because no controller would.
    pub deleted: Vec<Arc<Pod>>,
    /// A new pod waited for old ones whose anti-affinity alone repels it. The scheduler overlooks their going.
    pub needs_nudging: bool,
    /// The same holds for a pod that it evicted. Nudging is no cure there: the victim would come back first.
    pub idles_after_evicting: bool,
    waited: bool,
    /// Where the old pods of a rolling update ran.
    old_hosts: NodeSet,
}

pub enum Obstacle {
    Stuck(Arc<Pod>),
    Refused(Refusal),
}

/// The controller may take the old pods in nearly any order, so a proof has to survive the unlucky ones.
enum Order {
    ByName,
    LeastHelpfulFirst,
    /// Those on these nodes go last.
    Sparing(NodeSet),
}

/// How many of the old pods' zones, and of their nodes, are each spared in turn.
const SPARED: usize = 6;

impl Trial {
    pub fn run(target: &Target, settings: &Settings, plan: &Plan) -> Self {
        let mut trial = Self::in_order(target, settings, plan, &Order::ByName);
        for order in trial.unlucky_orders(plan) {
            if trial.obstacle.is_none() {
                let next = Self::in_order(target, settings, plan, &order);
                trial = Self { needs_nudging: trial.needs_nudging || next.needs_nudging, ..next };
            }
        }
        trial
    }

    /// A large cluster gets fewer: there, the order matters only if a new pod has had to wait or must spread.
    fn unlucky_orders(&self, plan: &Plan) -> Vec<Order> {
        let (nodes, spec, hosts) = (&plan.world.nodes, plan.spec(), &self.old_hosts);
        let spreads = spec.spread.iter().any(|rule| rule.required);
        let is_small = nodes.all().len() <= 100;
        if hosts.len() < 2 || !(self.waited || spreads || is_small) {
            return Vec::new();
        }
        let zones = nodes.in_order(hosts).map(|node| nodes.zones().domain(node)).unique().take(SPARED);
        let zones = zones.map(|zone| hosts.filter(|node| nodes.zones().domain(node) == zone));
        let fullest = nodes.in_order(hosts).sorted_by_key(|node| nodes.free(*node, &Resource::Cpu));
        let singly = fullest.take(if is_small { SPARED } else { 0 }).map(|node| NodeSet::from_iter([node]));
        let spared = zones.filter(|zone| (spreads || is_small) && zone.len() > 1 && zone != hosts).chain(singly);
        spared.map(Order::Sparing).chain(self.waited.then_some(Order::LeastHelpfulFirst)).collect()
    }

    fn in_order(target: &Target, settings: &Settings, plan: &Plan, order: &Order) -> Self {
        let changed = plan.draft.template != target.workload.template;
        let mut draft = plan.draft.clone();
        if draft.kind == Kind::Job && changed {
            draft.strategy = Strategy::Recreate;
        }
        let mut placer = Placer::new(&plan.world, &settings.scheduler).only_counting();
        let mut rollout = target.rollout(&plan.world, &draft);
        let mut deleted = Vec::new();
        if if changed { !replaces_pending_pods(&draft) } else { plan.recreates_pending } {
            // A pod that was given its node by hand has one, and is still as stuck as any.
            let is_stuck = |pod: &mut Arc<Pod>| {
                pod.node.is_none() || pod.phase == Phase::Pending && target.workload.template.node.is_some()
            };
            deleted =
                rollout.current.extract_if(.., is_stuck).chain(rollout.old.extract_if(.., is_stuck)).collect_vec();
            deleted.iter().for_each(|pod| drop(placer.delete(&pod.key)));
        }
        let repels = |by: &Pod, whom: &Pod| {
            by.spec
                .terms(Rule::AntiAffinity)
                .any(|term| selects(&plan.world, term, &by.key.namespace, &whom.key.namespace, &whom.labels))
        };
        let prototype = rollout.prototype.as_ref().ok().cloned();
        let is_overlooked =
            |gone: &Arc<Pod>| prototype.as_ref().is_some_and(|new| repels(gone, new) && !repels(new, gone));
        let needs_nudging = rollout.old.iter().any(is_overlooked);
        if let (Ok(new), Order::LeastHelpfulFirst) = (&rollout.prototype, order) {
            let attempt = Attempt::new(&plan.world, new, settings.scheduler.profile_for(&new.spec));
            rollout.old.sort_by_cached_key(|old| frees_its_node(&attempt, old));
        }
        let host = |pod: &Arc<Pod>| plan.world.nodes.id(pod.node.as_ref()?);
        if let Order::Sparing(nodes) = order {
            rollout.old.sort_by_key(|old| host(old).is_some_and(|node| nodes.contains(node)));
        }
        let has_a_choice = draft.kind == Kind::Deployment && draft.strategy != Strategy::Recreate;
        let old_hosts = rollout.old.iter().filter(|_| has_a_choice).filter_map(host).collect();
        let old = rollout.old.iter().filter(|pod| pod.node.is_some()).map(|pod| pod.key.clone()).collect_vec();
        let creates_pods = changed || !deleted.is_empty() || rollout.current.len() < draft.wanted();
        let outcome = rollout.play(&mut placer);

        let unread = admission::unread_kinds(&plan.world, plan.spec()).filter(|_| creates_pods).map(Unknown::Unread);
        Self {
            world: placer.cluster().clone(),
            obstacle: outcome.stuck.map(Obstacle::Stuck).or(outcome.refusal.map(Obstacle::Refused)),
            unplaced: outcome.unplaced,
            old_running: old.iter().filter(|key| placer.cluster().pods.get(key).is_some()).count(),
            unknowns: placer.unknowns.into_iter().chain(unread).collect(),
            idles_after_evicting: placer.evicted.iter().any(is_overlooked),
            evicted: placer.evicted,
            deleted,
            needs_nudging: needs_nudging && outcome.waited,
            waited: outcome.waited,
            old_hosts,
        }
    }
}

fn frees_its_node(attempt: &Attempt, old: &Arc<Pod>) -> bool {
    let nodes = &attempt.cluster().nodes;
    old.node.as_ref().and_then(|name| nodes.id(name)).is_some_and(|node| {
        attempt.fits_without(node, nodes.host(node).residents.iter().filter(|resident| resident.pod.key == old.key))
    })
}
