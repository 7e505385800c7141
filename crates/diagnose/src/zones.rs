//! The room that each zone has for one pod.

use itertools::Itertools;
use unpend_api::{Quantities, Zone};
use unpend_model::{NodeSet, Resource};

use crate::{case::Case, conflict::Conflict};

#[derive(Clone, Default)]
struct Tally {
    nodes: NodeSet,
    room_for: i64,
    /// For each resource: the sum of what is free, the most on one node, and the nodes on which it runs out first.
    figures: Vec<(i64, i64, usize)>,
}

pub fn headroom(case: &Case) -> Vec<Zone> {
    let asked = case.pod().footprint.requests.iter().map(|(resource, _)| resource);
    let resources = [Resource::Cpu, Resource::Memory, Resource::Pods].into_iter().chain(asked).unique().collect_vec();
    let requests = resources.iter().map(|resource| case.request(resource)).collect_vec();
    let (column, eligible) = (case.nodes().zones(), case.eligible());

    let mut tallies =
        vec![Tally { figures: vec![(0, 0, 0); resources.len()], ..Tally::default() }; column.domain_bound()];
    for node in case.nodes().all().iter() {
        let tally = &mut tallies[column.domain(node).index()];
        tally.nodes.insert(node);
        if !eligible.contains(node) {
            continue;
        }
        let mut scarcest = (i64::MAX, 0);
        for (index, (resource, request)) in resources.iter().zip(&requests).enumerate() {
            let (free, (sum, most, _)) = (case.free(node, resource), &mut tally.figures[index]);
            (*sum, *most) = (sum.saturating_add(free), free.max(*most));
            if *request > 0 && scarcest.0 > 0 {
                scarcest = scarcest.min((if free < *request { 0 } else { free / request }, index));
            }
        }
        tally.room_for = tally.room_for.saturating_add(scarcest.0);
        tally.figures[scarcest.1].2 += 1;
    }

    let zones = tallies.iter().filter_map(|tally| {
        let name = column.value_on(tally.nodes.iter().next()?).map_or(Zone::NONE, |name| name);
        let quantities = |pick: fn(&(i64, i64, usize)) -> i64| -> Quantities {
            resources
                .iter()
                .zip(&tally.figures)
                .map(|(r, figures)| (r.to_string(), r.format(r.quantity(pick(figures)))))
                .collect()
        };
        let limits = resources.iter().zip(&tally.figures).filter(|(_, figures)| figures.2 > 0);
        Some(Zone {
            name: name.into(),
            nodes: tally.nodes.len() as u32,
            eligible_nodes: (&tally.nodes & &eligible).len() as u32,
            free: quantities(|figures| figures.0),
            largest_free: quantities(|figures| figures.1),
            room_for: tally.room_for.try_into().unwrap_or(i32::MAX) as u32,
            limited_by: limits.rev().max_by_key(|(_, figures)| figures.2).map(|(resource, _)| resource.to_string()),
            blocked_by: Conflict::among(case, &tally.nodes).reason(),
        })
    });
    zones.sorted_by(|a, b| a.name.cmp(&b.name)).collect()
}
