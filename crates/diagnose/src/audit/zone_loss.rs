//! `ZoneLossStrands`: each zone is lost once, for all workloads together, since they would compete for what is left.

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use unpend_api::Reason;
use unpend_model::{Cluster, Sym};

use super::{Risk, disruption::node_of, mishap::Mishap, running::Running};
use crate::{
    Outage, Pattern, Settings,
    outage::{LostNodes, counts_dark_zones},
    parallel,
    replay::{Aftermath, Replay},
    words,
};

const REPLICATE: &str = "Run replicas in other zones, with volumes of their own or with storage that spans zones.";

struct Stranded<'a> {
    running: &'a Running,
    mishap: Mishap,
    /// How many of its pods run afterwards.
    left: usize,
    lost_nodes: LostNodes,
}

/// The worst hit first.
pub fn find<'a>(
    cluster: &Cluster,
    settings: &Settings,
    workloads: &[&'a Running],
    notes: &mut Vec<String>,
) -> Vec<(&'a Running, Mishap)> {
    let zones = cluster.nodes.zones().values().map(|(_, zone)| zone.clone()).sorted().collect_vec();
    if zones.len() < 2 || workloads.is_empty() {
        return Vec::new();
    }
    let has_spread = workloads.iter().any(|running| counts_dark_zones(&running.pods[0]));
    let fates = [LostNodes::Removed].into_iter().chain(has_spread.then_some(LostNodes::Unreachable));
    let losses = fates.cartesian_product(&zones).collect_vec();
    let by_name: FxHashMap<_, _> =
        workloads.iter().map(|running| ((running.namespace(), &running.top), *running)).collect();
    let stranded = parallel::map(&losses, |(lost_nodes, zone)| {
        let (settings, aftermath) = lose(cluster, settings, zone, *lost_nodes);
        let Aftermath { cluster: after, stuck, .. } = aftermath;
        let each = stuck.into_iter().filter_map(|stuck| {
            let running = *by_name.get(&(&stuck.namespace, &stuck.workload))?;
            if *lost_nodes == LostNodes::Unreachable && !counts_dark_zones(&running.pods[0]) {
                return None;
            }
            let own = after.pods_under(&stuck.namespace, &stuck.workload);
            let left = own.into_iter().filter(|pod| pod.is_active() && pod.node.is_some()).count();
            let event = event(cluster, running, zone, left, *lost_nodes);
            let advice = stuck.pods.iter().any(|pod| pod.claims().next().is_some()).then_some(REPLICATE);
            let (cluster, settings) = (after.clone(), settings.clone());
            let mishap = Mishap { risk: Risk::ZoneLossStrands, event, cluster, stuck, settings, advice };
            Some(Stranded { running, mishap, left, lost_nodes: *lost_nodes })
        });
        each.collect_vec()
    });
    let by_workload = stranded.into_iter().flatten().into_group_map_by(|it| (it.running.namespace(), &it.running.top));
    let worst = by_workload.into_values().filter_map(Stranded::worst).sorted_by_key(|it| {
        let Running { pods, top, .. } = it.running;
        (it.left * 100 / pods.len(), Reverse(pods.len()), it.running.namespace(), top)
    });
    let worst = worst.collect_vec();
    let is_by_design = parallel::map(&worst, Stranded::is_by_design);
    let (by_design, at_risk): (Vec<_>, Vec<_>) =
        worst.into_iter().zip(is_by_design).partition(|(_, by_design)| *by_design);
    if !by_design.is_empty() {
        notes.push(format!(
            "Spread out by design, so that losing a zone stops only a minority of the replicas until it is back: {}.",
            words::first_of(by_design.iter().map(|(it, _)| it.running.title()), by_design.len())
        ));
    }
    at_risk.into_iter().map(|(it, _)| (it.running, it.mishap)).collect()
}

fn lose(cluster: &Cluster, settings: &Settings, zone: &Sym, lost_nodes: LostNodes) -> (Settings, Aftermath) {
    let outage = Outage { drained: Vec::new(), lost_zones: vec![zone.clone()] };
    let mut replay = Replay::new(cluster, settings);
    outage.strike(&mut replay, lost_nodes);
    (Settings { outage: Arc::new(outage), ..settings.clone() }, replay.finish())
}

fn event(cluster: &Cluster, running: &Running, zone: &Sym, left: usize, lost_nodes: LostNodes) -> String {
    let total = running.pods.len();
    let zone_of = |pod| cluster.nodes.zones().value_on(node_of(cluster, pod)?);
    let there = running.pods.iter().filter(|pod| zone_of(pod) == Some(zone)).count();
    let pods = match (total, left) {
        (1, _) => "its only pod".into(),
        (_, 0) => format!("all {total} of its pods"),
        _ => format!("{} of its {total} pods", total.saturating_sub(left).max(1)),
    };
    let how = if there == 0 { "would be evicted for others, and would" } else { "would" };
    let until = if lost_nodes == LostNodes::Unreachable { " until the zone's nodes are deleted" } else { "" };
    format!("if zone {zone} were lost, {pods} {how} not come back{until}")
}

impl Stranded<'_> {
    /// Of one workload's losses, that which leaves it the least, with a word on the others.
    fn worst(mut losses: Vec<Self>) -> Option<Self> {
        losses.sort_by_key(|it| (it.lost_nodes != LostNodes::Removed, it.left));
        let zones = losses.iter().flat_map(|it| &it.mishap.settings.outage.lost_zones).unique();
        let others = zones.skip(1).cloned().collect_vec();
        let mut worst = losses.into_iter().next()?;
        if !others.is_empty() {
            let zones = words::agree(others.len(), "zone", "each of zones");
            worst.mishap.event += &format!(" (losing {zones} {} strands pods too)", words::some(others));
        }
        Some(worst)
    }

    /// Replicas that keep apart, or have a volume each, lose a zone's share and no more. That is what they are for.
    fn is_by_design(&self) -> bool {
        let is_structural = |cause: crate::cause::Cause| {
            cause.reason == Reason::VolumeTopology || cause.finding.pattern == Some(Pattern::MoreReplicasThanDomains)
        };
        let pod = self.mishap.stuck.pods.first();
        let could_be = pod.is_some_and(|pod| !pod.volumes.is_empty() || !pod.spec.pod_terms.is_empty());
        self.left * 2 > self.running.pods.len() && could_be && self.mishap.cause().is_some_and(is_structural)
    }
}
