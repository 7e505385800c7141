//! Capacity by zone and by node, with bars.

use itertools::Itertools;
use unpend_diagnose::capacity::{
    Capacity, Closure, Ledger, NodeCapacity, Replicas, ZoneCapacity, ZoneReplicas, rounded, share,
};
use unpend_model::Resource;

use super::{BAD, BOLD, CAUTION, Column, GOOD, Page, Span, Table, bar, count, paint, percent, plain};

pub fn write(page: &mut Page, capacity: &Capacity, most_nodes: usize) {
    capacity.like.iter().for_each(|replicas| like(page, replicas));
    if capacity.nodes.is_empty() {
        page.say("The cluster has no nodes.");
    } else {
        zones(page, capacity);
        nodes(page, capacity, most_nodes);
    }
    page.list("Notes", &capacity.notes);
    page.list("Not known", &capacity.unknowns);
}

fn like(page: &mut Page, replicas: &Replicas) {
    page.heading(&room_for_more(replicas));
    if let Some(stop) = &replicas.stopped_by {
        page.paragraph(
            plain("  "),
            plain("What stops the next is ") + paint(BAD, stop.reason) + plain(format!(": {}", stop.message)),
        );
    }
    replicas.unknowns.iter().for_each(|unknown| page.paragraph(paint(CAUTION, "  Not known: "), plain(unknown)));
    page.gap();
    let counts = [Column::text("ZONE"), Column::figure("NOW"), Column::figure("MORE"), Column::text("").spare(1)];
    let mut table = Table::new(counts.into_iter().chain([Column::prose("IN THE WAY OF THE NEXT")]));
    for zone in &replicas.zones {
        let bar = bar(share(zone.more as i64, replicas.more as i64), GOOD);
        table.row([plain(&zone.name), plain(zone.running), paint(BOLD, zone.more), bar, plain(in_the_way(zone))]);
    }
    table.write(page);
}

pub fn room_for_more(replicas: &Replicas) -> String {
    let bound = match (replicas.at_least, replicas.unknowns.is_empty()) {
        (true, true) => "at least ",
        (false, true) => "",
        (_, false) => "perhaps ",
    };
    format!("{} has room for {bound}{}", replicas.workload, count(replicas.more, "more replica"))
}

pub fn in_the_way(zone: &ZoneReplicas) -> String {
    let messages = zone.stopped_by.iter().map(|blocker| &blocker.message).join(" ");
    zone.nearest_node.as_ref().map(|node| format!("Nearest is {node}. {messages}")).unwrap_or_default()
}

fn zones(page: &mut Page, capacity: &Capacity) {
    page.heading("Zones");
    let mut table = Table::new([
        Column::text("ZONE"),
        Column::text("RESOURCE"),
        Column::text("").spare(2),
        Column::figure(""),
        Column::figure("REQUESTED"),
        Column::figure("ALLOCATABLE").spare(1),
        Column::figure("LIMITS").spare(3),
        Column::figure("USED"),
        Column::figure("FREE"),
        Column::figure("MOST ON A NODE").spare(4),
    ]);
    for zone in with_total(capacity) {
        let ledger = &zone.ledger;
        let mut labels = [paint(BOLD, &zone.name), plain(count(zone.nodes, "node"))].into_iter();
        for resource in shown_resources(ledger) {
            let amount = |amount| plain(rounded(&resource, amount));
            let [bar, percent] = gauge(ledger, &resource);
            table.row([
                labels.next().unwrap_or_default(),
                plain(&resource),
                bar,
                percent,
                amount(ledger.requested.get(&resource)),
                amount(ledger.allocatable.get(&resource)),
                if resource == Resource::Pods { Span::default() } else { amount(ledger.limits.get(&resource)) },
                ledger.used_of(&resource).map(amount).unwrap_or_default(),
                amount(ledger.free.get(&resource)),
                amount(zone.largest_free.get(&resource)),
            ]);
        }
    }
    table.write(page);
    page.heading("Largest hole, on a node that is open to any pod");
    let mut table =
        Table::new([Column::text("ZONE"), Column::figure("CPU"), Column::figure("MEMORY"), Column::text("NODE")]);
    for zone in &capacity.zones {
        let hole = zone.largest_hole.as_ref();
        let [cpu, memory] = [Resource::Cpu, Resource::Memory]
            .map(|resource| plain(hole.map_or("-".into(), |hole| rounded(&resource, hole.free.get(&resource)))));
        table.row([plain(&zone.name), cpu, memory, plain(hole.map_or("none", |hole| &hole.node))]);
    }
    table.write(page);
}

fn nodes(page: &mut Page, capacity: &Capacity, most: usize) {
    let all = capacity.nodes.len();
    page.heading(&if all > most {
        format!("The fullest {most} of {} (--all-nodes lists all)", count(all, "node"))
    } else {
        "Nodes".into()
    });
    let compute = |title| {
        let limits = Column::figure("LIMITS").spare(4);
        [Column::text("").spare(2), Column::figure(title), limits, Column::figure("USED"), Column::figure("FREE")]
    };
    let (start, end) =
        ([Column::text("NODE"), Column::text("ZONE").spare(1)], [Column::figure("PODS"), Column::prose("")]);
    let mut table = Table::new(itertools::chain!(start, compute("CPU"), compute("MEMORY"), end));
    for node in fullest(capacity, most) {
        let ledger = &node.ledger;
        let compute = [Resource::Cpu, Resource::Memory].into_iter().flat_map(|resource| {
            let part = |amount| plain(percent(share(amount, ledger.allocatable.get(&resource))));
            let [bar, requested] = gauge(ledger, &resource);
            let used = ledger.used_of(&resource).map(part).unwrap_or_default();
            [
                bar,
                requested,
                part(ledger.limits.get(&resource)),
                used,
                plain(rounded(&resource, ledger.free.get(&resource))),
            ]
        });
        let slots = paint(tone(ledger.requested_share(&Resource::Pods)), of_allocatable(ledger, &Resource::Pods));
        table.row(itertools::chain!([plain(&node.name), plain(&node.zone)], compute, [slots, plain(remarks(node))]));
    }
    table.write(page);
}

/// One zone's figures are also the total.
pub fn with_total(capacity: &Capacity) -> impl Iterator<Item = &ZoneCapacity> {
    capacity.zones.iter().chain((capacity.zones.len() > 1).then_some(&capacity.total))
}

/// In order of zone and name.
pub fn fullest(capacity: &Capacity, most: usize) -> impl Iterator<Item = &NodeCapacity> {
    let ranked = capacity.nodes.iter().map(|node| (node.ledger.fullness(), node)).sorted_by(|a, b| b.0.total_cmp(&a.0));
    ranked.take(most).map(|(_, node)| node).sorted_by_key(|node| (&node.zone, &node.name))
}

/// Every node offers storage and few pods request any, so it is shown only when one does.
pub fn shown_resources(ledger: &Ledger) -> Vec<Resource> {
    let mut resources = ledger.resources();
    resources.retain(|resource| *resource != Resource::EphemeralStorage || ledger.requested.ephemeral_storage > 0);
    resources
}

/// What closes the node, and its resources that have no column.
pub fn remarks(node: &NodeCapacity) -> String {
    let closure = node.closed_by.map(|closure| match closure {
        Closure::Cordon => "cordoned".into(),
        Closure::Taint => "tainted".into(),
        Closure::PodSlots => "no pod slot".into(),
    });
    let others = shown_resources(&node.ledger).into_iter().skip(3);
    closure
        .into_iter()
        .chain(others.map(|other| format!("{other} {}", of_allocatable(&node.ledger, &other))))
        .join(", ")
}

pub fn of_allocatable(ledger: &Ledger, resource: &Resource) -> String {
    [&ledger.requested, &ledger.allocatable].map(|amounts| rounded(resource, amounts.get(resource))).join("/")
}

fn gauge(ledger: &Ledger, resource: &Resource) -> [Span; 2] {
    let share = ledger.requested_share(resource);
    [bar(share, tone(share)), paint(tone(share), percent(share))]
}

fn tone(share: f64) -> anstyle::Style {
    by_fullness(share, [GOOD, CAUTION, BAD])
}

/// Chooses among what stands for roomy, tight and full.
pub fn by_fullness<T>(share: f64, [roomy, tight, full]: [T; 3]) -> T {
    match share {
        0.95.. => full,
        0.8.. => tight,
        _ => roomy,
    }
}
