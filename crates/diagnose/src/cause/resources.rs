//! Too little room: larger than any node, fragmentation, plain shortage, a resource that nobody offers, or pod slots.

use itertools::Itertools;
use unpend_model::{NodeId, NodeSet, Quantity, Resource};
use unpend_sim::Check;

use super::{Finding, Pattern, origin};
use crate::{
    case::Case,
    conflict::is_shortage,
    words::{self, amount, figure},
};

pub fn describe(case: &Case, scarcest: &Resource, nodes: &NodeSet) -> Finding {
    let largest_of = |resource: &Resource| best(case, nodes, |node| case.nodes().allocatable(node, resource));
    let short = short_on(case, nodes);
    let hopeless =
        short.iter().find(|resource| largest_of(resource).is_some_and(|(_, size)| size < case.request(resource)));
    let resource = hopeless.or(short.iter().find(|known| *known == scarcest)).or(short.first()).unwrap_or(scarcest);
    let request = case.request(resource);
    let origin = origin::of(case, resource);
    let asks = format!("the pod requests {}{}", amount(resource, request), origin.aside);
    let Some((largest, size)) = largest_of(resource) else { return Finding::new(asks) };

    let finding = if size == 0 {
        not_advertised(case, resource, nodes, &asks)
    } else if size < request {
        let name = case.nodes().name(largest);
        let whose = if nodes.len() == 1 { name.to_string() } else { format!("the largest usable node, {name},") };
        let never = format!("{asks} and can never fit: {whose} has {} in all", figure(resource, size));
        match intended(resource, resource.quantity(request), size) {
            Some(meant) => Finding::new(format!("{never}, and {} was probably meant", resource.format(meant)))
                .pattern(Pattern::UnitTypo),
            None => Finding::new(never).pattern(Pattern::LargerThanAnyNode),
        }
    } else {
        no_room_now(case, resource, &short, nodes, &asks)
    };
    Finding { advice: finding.advice.clone().or(origin.advice), ..finding }.blaming(origin.culprits)
}

/// The resources that some of `nodes` lack.
pub fn short_on(case: &Case, nodes: &NodeSet) -> Vec<Resource> {
    let shortages =
        case.failures.by_check.iter().filter(|(check, failing)| is_shortage(check) && failing.intersects(nodes));
    shortages
        .filter_map(|(check, _)| if let Check::Resource(resource) = check { Some(resource.clone()) } else { None })
        .collect()
}

/// The node with the most of something, and the first by name among equals.
pub fn best(case: &Case, nodes: &NodeSet, measure: impl Fn(NodeId) -> i64) -> Option<(NodeId, i64)> {
    let measured = case.nodes().in_order(nodes).map(|node| (node, measure(node)));
    measured.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

fn not_advertised(case: &Case, resource: &Resource, nodes: &NodeSet, asks: &str) -> Finding {
    let all = case.nodes().all();
    let offering = all.filter(|node| case.nodes().allocatable(node, resource) > 0);
    if !offering.is_empty() {
        let (lacking, offering) = (case.name_nodes(nodes), case.name_nodes(&offering));
        return Finding::new(format!("{asks}, of which there is none on {lacking}, only on {offering}"));
    }
    let advertised = all.iter().flat_map(|node| case.nodes().node(node).allocatable.iter()).map(|(name, _)| name);
    let others = advertised
        .filter(|name| name.is_extended() && *name != resource)
        .map(Resource::name)
        .unique()
        .sorted()
        .collect_vec();
    let instead = if others.is_empty() { String::new() } else { format!(" (nodes offer {})", words::some(others)) };
    Finding::new(format!("{asks}, which no node advertises{instead}")).pattern(Pattern::NotAdvertised).advising(
        format!(
            "Check the name {resource}, and that its device plugin or driver runs on the nodes that should offer it."
        ),
    )
}

fn no_room_now(case: &Case, resource: &Resource, short: &[Resource], nodes: &NodeSet, asks: &str) -> Finding {
    let request = case.request(resource);
    let others = short.iter().filter(|other| *other != resource).collect_vec();
    let with_others =
        others.iter().fold(nodes.clone(), |left, other| &left - &case.failing(&Check::Resource((*other).clone())));
    let among = if with_others.is_empty() { nodes } else { &with_others };
    let Some((node, hole)) = best(case, among, |node| case.free(node, resource)) else { return Finding::new(asks) };
    let name = case.nodes().name(node);
    let also = words::all(others.iter().map(|other| amount(other, case.request(other))));
    let total = nodes.iter().map(|node| case.free(node, resource)).fold(0, i64::saturating_add);

    if with_others.is_empty() {
        let lacks = short.iter().filter(|lacking| case.free(node, lacking) < case.request(lacking));
        let lacks = words::all(lacks.map(|lacking| amount(lacking, case.request(lacking) - case.free(node, lacking))));
        let closest =
            if nodes.len() == 1 { name.to_string() } else { format!("the closest of {} nodes, {name},", nodes.len()) };
        return Finding::new(format!("{asks} and {also}, and {closest} is {lacks} short")).pattern(Pattern::Shortage);
    }
    let (hole_text, gap) = (figure(resource, hole), amount(resource, request - hole));
    if nodes.len() == 1 {
        return Finding::new(format!("{asks}, but {name} has {hole_text} unrequested and is {gap} short"))
            .pattern(Pattern::Shortage);
    }
    let across = format!("{} is unrequested across {} usable nodes", amount(resource, total), nodes.len());
    if total == 0 {
        let clause = format!("{asks}, but all of it is requested on {}", case.name_nodes(nodes));
        return Finding::new(clause).pattern(Pattern::Shortage);
    }
    if total < request {
        return Finding::new(format!("{asks}, but only {across} (at most {hole_text} on one, {name})"))
            .pattern(Pattern::Shortage);
    }
    let beside = if others.is_empty() { String::new() } else { format!(" that also has {also}") };
    Finding::new(format!("{asks}, and although {across}, the largest hole{beside} is {hole_text}, on {name}"))
        .pattern(Pattern::Fragmentation)
}

/// What was meant by a figure that is only plausible as a slip of the unit, given the largest node's amount.
pub fn intended(resource: &Resource, written: Quantity, largest: i64) -> Option<Quantity> {
    const GI: i64 = 1 << 30;
    let units = written.units();
    let meant = match resource {
        Resource::Cpu if !written.is_whole() => None,
        Resource::Cpu if units % 1_000_000 == 0 => Some(Quantity::from_milli(units / 1_000_000)),
        Resource::Cpu if units % (1 << 20) == 0 => Some(Quantity::from_milli(units >> 20)),
        // No machine has 500 cores, but one with 64 or 96 may well have been meant.
        Resource::Cpu => {
            let is_round = units >= 50 && units % 25 == 0 || units % 10 == 0 && written.milli() / 10 > largest;
            (is_round || units >= 256).then_some(Quantity::from_milli(units))
        }
        Resource::Memory if units >= 100 * GI && units / 4 > largest => match units {
            _ if units % GI == 0 => Some(Quantity::from_units(units / 1024)),
            _ if units % 1_000_000_000 == 0 => Some(Quantity::from_units(units / 1000)),
            _ => None,
        },
        _ => None,
    };
    meant.filter(|meant| resource.amount(written) > largest && resource.amount(*meant) <= largest)
}

pub fn slots(case: &Case, nodes: &NodeSet) -> Finding {
    let Some(node) = case.nodes().in_order(nodes).next() else { return Finding::default() };
    let (host, name) = (case.nodes().host(node), case.nodes().name(node));
    let figures = format!("{} of {} pods", host.requested.pods, host.allocatable.pods);
    let clause = match nodes.len() {
        1 => format!("node {name} is out of pod slots, at {figures}"),
        _ => format!("no pod slot is left on {} ({name} runs {figures})", case.name_nodes(nodes)),
    };
    let idle = nodes - &case.failures.failing(is_shortage);
    let aside = if idle.is_empty() { "" } else { ", although the pod's CPU and memory would fit" };
    let culprits = case.nodes().in_order(nodes).take(3);
    Finding::new(clause + aside)
        .blaming(culprits.filter_map(|node| case.global("Node", case.nodes().name(node), "status.allocatable.pods")))
}
