//! Makes a hole by moving a few named pods to where they fit.

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;
use unpend_model::{Cluster, Key, Kind, Node, NodeId, Phase, Pod, Resident, Resource};
use unpend_sim::{Check, Placer, preemption::HIGHEST_USER_PRIORITY, rollout};

use super::{
    Stall, command,
    plan::{Harm, Plan, Step},
};
use crate::{case::Case, stuck::maker_of};

/// Past this many pods to place, or to move, it is a reshuffle and not a fix.
const MOST_PODS: usize = 3;
/// How many of the nodes that lack least are looked at.
const NODES_TRIED: usize = 6;

pub fn propose(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    let Some(Check::Resource(resource)) =
        case.conflict.deciding.iter().find(|check| matches!(check, Check::Resource(_)))
    else {
        return Vec::new();
    };
    if stall.unplaced > MOST_PODS || case.nodes().all().len() < 2 {
        return Vec::new();
    }
    let full = &case.passing_but_for(|check| matches!(check, Check::Resource(_))) - &case.failures.feasible;
    let closest = case
        .nodes()
        .in_order(&full)
        .enumerate()
        .k_smallest_by_key(NODES_TRIED, |(rank, node)| (Reverse(case.free(*node, resource)), *rank));
    let holes = case.nodes().all().iter().map(|node| (case.free(node, resource), node)).k_largest(2).collect_vec();
    let mut plans = closest.filter_map(|(_, node)| {
        let elsewhere = holes.iter().find(|(_, other)| *other != node)?.0;
        moved(stall, node, &choose(case, node, resource, elsewhere)?)
    });
    Vec::from_iter(plans.next())
}

/// The smallest pod that is enough, or else the fewest. None may be larger than the largest hole elsewhere.
fn choose<'a>(case: &'a Case, node: NodeId, resource: &Resource, largest_hole: i64) -> Option<Vec<&'a Resident>> {
    let residents = case.nodes().host(node).residents.iter();
    let small = residents.filter(|resident| (1..=largest_hole).contains(&resident.request(resource)));
    let small =
        small.sorted_by_key(|resident| (resident.request(resource), resident.cpu, resident.memory)).collect_vec();
    if !case.attempt.fits_without(node, small.iter().rev().take(MOST_PODS).copied()) {
        return None;
    }
    let movable = small.into_iter().filter(|resident| is_movable(case, &resident.pod)).collect_vec();
    let single =
        movable.iter().find(|resident| case.attempt.fits_without(node, [**resident])).map(|resident| vec![*resident]);
    let largest = |count| movable.iter().rev().take(count).copied().collect_vec();
    single.or_else(|| (2..=MOST_PODS).map(largest).find(|gone| case.attempt.fits_without(node, gone.iter().copied())))
}

/// Whether deleting it brings an equal pod back, and breaks no budget.
fn is_movable(case: &Case, pod: &Arc<Pod>) -> bool {
    let cluster = case.cluster();
    let is_guarded = || cluster.budgets.selecting(pod).any(|budget| budget.disruptions_allowed < MOST_PODS as i32);
    let maker = maker_of(cluster, pod)
        .filter(|maker| matches!(maker.kind, Kind::Deployment | Kind::StatefulSet) && maker.template.node.is_none());
    pod.is_active()
        && pod.priority() <= HIGHEST_USER_PRIORITY
        && case.disclosure.shows(&pod.key.namespace)
        && maker.is_some_and(|maker| rollout::is_current(cluster, maker)(pod))
        && !case.is_own(pod)
        && !is_guarded()
}

/// The node is cordoned meanwhile, or the scheduler would put the replacements straight back into the hole.
fn moved(stall: &Stall, node: NodeId, residents: &[&Resident]) -> Option<Plan> {
    let (case, node) = (stall.case, stall.case.nodes().node(node));
    let mut placer = Placer::new(&stall.plan.world, &case.settings.scheduler).without_preemption();
    placer.edit().put_node(Node { cordoned: true, ..(**node).clone() });
    let mut destinations = Vec::new();
    for resident in residents {
        let old = placer.delete(&resident.pod.key)?;
        let new = placer.create(Pod { node: None, phase: Phase::Pending, started: None, ..(*old).clone() }).ok()?;
        let destination = placer.place(&new)?;
        destinations.push(placer.cluster().nodes.name(destination).clone());
    }
    if destinations.contains(node.name()) || !placer.unknowns.is_empty() {
        return None;
    }
    placer.edit().put_node((**node).clone());

    let pods = residents.iter().map(|resident| &resident.pod).collect_vec();
    let summary = format!(
        "Move {} from {} to {}, to make a hole",
        case.disclosure.pods(pods.iter().copied()),
        node.name(),
        crate::words::all(destinations.iter().unique())
    );
    let step = Step::new(format!("move {}", node.name()), Harm::Restart, summary)
        .risk("The moved pods restart. The node is cordoned until they run again.")
        .running(commands(case.cluster(), node, &pods));
    Some(stall.plan.with(step, |plan| plan.world = placer.cluster().clone()))
}

fn commands(cluster: &Cluster, node: &Node, pods: &[&Arc<Pod>]) -> String {
    let on_node = |verb: &str| command::kubectl(&Key::default(), [verb, &command::reference(Kind::Node, &node.key)]);
    let deletions =
        pods.iter().map(|pod| command::kubectl(&pod.key, ["delete", &command::reference(Kind::Pod, &pod.key)]));
    let makers = pods.iter().filter_map(|pod| maker_of(cluster, pod)).unique_by(|maker| (maker.kind, &maker.key));
    let waits = makers.map(|maker| {
        command::kubectl(&maker.key, ["rollout", "status", &command::reference(maker.kind, &maker.key), "--timeout=5m"])
    });
    // The pause lets the controllers report the missing pods. The node is uncordoned whatever happens.
    let moving = deletions.chain(["sleep 2".to_owned()]).chain(waits).join(" &&\n  ");
    format!("{} && {{\n  {moving}\n  {}\n}}", on_node("cordon"), on_node("uncordon"))
}
