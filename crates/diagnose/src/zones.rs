//! The room that each zone has for one pod.

use itertools::Itertools;
use unpend_api::{Quantities, Zone};
use unpend_model::{NodeSet, Resource};

use crate::{case::Case, conflict::Conflict};

/// One resource, over a zone's eligible nodes.
#[derive(Clone, Default)]
struct Tally {
    free: i64,
    largest_free: i64,
    /// The nodes on which it runs out first.
    limits: usize,
}

pub fn headroom(case: &Case) -> Vec<Zone> {
    let asked = case.pod().footprint.requests.iter().map(|(resource, _)| resource);
    let resources = [Resource::Cpu, Resource::Memory, Resource::Pods].into_iter().chain(asked).unique().collect_vec();
    let eligible = case.eligible();
    let zones = case.nodes().zones().split(case.nodes().all()).map(|(name, nodes)| {
        let eligible = &nodes & &eligible;
        let (tallies, room_for) = tally(case, &resources, &eligible);
        let quantities = |pick: fn(&Tally) -> i64| -> Quantities {
            resources
                .iter()
                .zip(&tallies)
                .map(|(r, tally)| (r.to_string(), r.format(r.quantity(pick(tally)))))
                .collect()
        };
        let limits = resources.iter().zip(&tallies).filter(|(_, tally)| tally.limits > 0);
        Zone {
            name: name.map_or(Zone::NONE, |name| name).into(),
            nodes: nodes.len() as u32,
            eligible_nodes: eligible.len() as u32,
            free: quantities(|tally| tally.free),
            largest_free: quantities(|tally| tally.largest_free),
            room_for: room_for.try_into().unwrap_or(i32::MAX) as u32,
            limited_by: limits.rev().max_by_key(|(_, tally)| tally.limits).map(|(resource, _)| resource.to_string()),
            blocked_by: Conflict::among(case, &nodes).reason(),
        }
    });
    zones.sorted_by(|a, b| a.name.cmp(&b.name)).collect()
}

/// Also says how many copies of the pod the nodes have room for.
fn tally(case: &Case, resources: &[Resource], nodes: &NodeSet) -> (Vec<Tally>, i64) {
    let (mut tallies, nodes) = (vec![Tally::default(); resources.len()], nodes.iter().collect_vec());
    // For each node: the copies that fit, and the resource that decides it.
    let mut scarcest = vec![(i64::MAX, 0); nodes.len()];
    for (index, (resource, tally)) in resources.iter().zip(&mut tallies).enumerate() {
        let request = case.request(resource);
        for (node, scarcest) in nodes.iter().zip(&mut scarcest) {
            let free = case.free(*node, resource);
            (tally.free, tally.largest_free) = (tally.free.saturating_add(free), free.max(tally.largest_free));
            if request > 0 && free < scarcest.0.saturating_mul(request) {
                *scarcest = (if free < request { 0 } else { free / request }, index);
            }
        }
    }
    scarcest.iter().for_each(|(_, index)| tallies[*index].limits += 1);
    (tallies, scarcest.iter().fold(0, |sum, (copies, _)| copies.saturating_add(sum)))
}
