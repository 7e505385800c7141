//! The capacity page.

use maud::{Markup, html};
use unpend_diagnose::capacity::{Capacity, Ledger, NodeCapacity, Replicas, ZoneCapacity, rounded, share};
use unpend_model::Resource;

use super::{bar, document, list, prose};
use crate::text::{
    capacity::{by_fullness, in_the_way, of_allocatable, remarks, room_for_more, shown_resources, with_total},
    count, percent,
};

/// A zone with more nodes than this starts folded.
const MOST_UNFOLDED: usize = 40;

pub fn page(capacity: &Capacity) -> Markup {
    let tick = if capacity.total.ledger.used.is_some() { ", and the tick what is used" } else { "" };
    let (nodes, zones) = (count(capacity.nodes.len(), "node"), count(capacity.zones.len(), "zone"));
    let body = html! {
        @if let Some(replicas) = &capacity.like { section { (like(replicas)) } }
        @if !capacity.notes.is_empty() || !capacity.unknowns.is_empty() {
            section { (list("Notes", &capacity.notes)) (list("Not known", &capacity.unknowns)) }
        }
        @for zone in with_total(capacity) {
            section {
                h2 { @if std::ptr::eq(zone, &capacity.total) { "All zones" } @else { "Zone " (zone.name) } }
                (sums(zone))
                @if !std::ptr::eq(zone, &capacity.total) {
                    details open[zone.nodes <= MOST_UNFOLDED] {
                        summary { (count(zone.nodes, "node")) }
                        (node_table(capacity.nodes.iter().filter(|node| node.zone == zone.name)))
                    }
                }
            }
        }
    };
    document("Capacity", &format!("{nodes} in {zones}. Bars show what is requested{tick}."), body)
}

fn like(replicas: &Replicas) -> Markup {
    html! {
        h2 { (room_for_more(replicas)) }
        @if let Some(stop) = &replicas.stopped_by { p { "What stops the next is " (stop.reason) ": " (prose(&stop.message)) } }
        .scroll { table {
            tr { th { "Zone" } th.n { "Now" } th { "More" } th { "In the way of the next" } }
            @for zone in &replicas.zones {
                tr {
                    td { (zone.name) } td.n { (zone.running) }
                    td.wide { .gauge { (bar(share(zone.more as i64, replicas.more as i64), "good", None)) span { (zone.more) } } }
                    td { (prose(&in_the_way(zone))) }
                }
            }
        } }
        (list("Not known", &replicas.unknowns))
    }
}

fn sums(zone: &ZoneCapacity) -> Markup {
    let ledger = &zone.ledger;
    html! {
        .scroll { table {
            tr {
                th { "Resource" } th {} th.n { "Requested" } th.n { "Allocatable" } th.n { "Limits" }
                @if ledger.used.is_some() { th.n { "Used" } }
                th.n { "Free" } th.n { "Most on a node" }
            }
            @for resource in shown_resources(ledger) {
                @let amount = |amount| rounded(&resource, amount);
                tr {
                    td { (resource) } td.wide { (gauge(ledger, &resource)) }
                    td.n { (amount(ledger.requested.get(&resource))) }
                    td.n { (amount(ledger.allocatable.get(&resource))) }
                    td.n { @if resource != Resource::Pods { (amount(ledger.limits.get(&resource))) } }
                    @if ledger.used.is_some() { td.n { (ledger.used_of(&resource).map(amount).unwrap_or_default()) } }
                    td.n { (amount(ledger.free.get(&resource))) }
                    td.n { (amount(zone.largest_free.get(&resource))) }
                }
            }
        } }
        @if let Some(hole) = &zone.largest_hole {
            p {
                "Largest hole open to any pod: " strong { (rounded(&Resource::Cpu, hole.free.cpu)) " CPU" } " with "
                strong { (rounded(&Resource::Memory, hole.free.memory)) " memory" } ", on " (hole.node) "."
            }
        }
    }
}

fn node_table<'a>(nodes: impl Iterator<Item = &'a NodeCapacity>) -> Markup {
    html! {
        .scroll { table {
            tr {
                th { "Node" }
                @for title in ["CPU", "Memory"] { th { (title) } th.n { "Limits" } th.n { "Free" } }
                th.n { "Pods" } th {}
            }
            @for node in nodes {
                tr {
                    td.name { (node.name) }
                    @for resource in [Resource::Cpu, Resource::Memory] {
                        td { (gauge(&node.ledger, &resource)) }
                        td.n { (rounded(&resource, node.ledger.limits.get(&resource))) }
                        td.n { (rounded(&resource, node.ledger.free.get(&resource))) }
                    }
                    td.n { (of_allocatable(&node.ledger, &Resource::Pods)) } td { (remarks(node)) }
                }
            }
        } }
    }
}

fn gauge(ledger: &Ledger, resource: &Resource) -> Markup {
    let requested = ledger.requested_share(resource);
    let used = ledger.used_of(resource).map(|used| share(used, ledger.allocatable.get(resource)));
    html! { .gauge { (bar(requested, by_fullness(requested, ["good", "caution", "bad"]), used)) span { (percent(requested)) } } }
}
