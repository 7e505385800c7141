//! Explains the figures that mislead people.

use itertools::Itertools;
use unpend_model::{Cluster, Kind, Resource};

use super::{Capacity, Closure, NO_ZONE, NodeCapacity, rounded, share};

const COMPUTE: [Resource; 2] = [Resource::Cpu, Resource::Memory];

/// The most pressing first.
pub(super) fn notes(cluster: &Cluster, capacity: &Capacity) -> Vec<String> {
    let mut notes = Vec::from_iter(no_pods(cluster).into_iter().chain(out_of_pod_slots(capacity)));
    notes.extend(over_requested(capacity));
    notes.extend(COMPUTE.iter().filter_map(|resource| fragmented(capacity, resource)));
    notes.extend(closed(capacity));
    notes.extend(COMPUTE.iter().filter_map(|resource| requests_against_use(capacity, resource)));
    notes.extend(
        [without_use, limits_below_requests, limits_above_allocatable, without_zone]
            .iter()
            .filter_map(|note| note(capacity)),
    );
    notes
}

pub(super) fn unknowns(cluster: &Cluster) -> Vec<String> {
    let unread = [Kind::Node, Kind::Pod].into_iter().filter_map(|kind| {
        cluster.coverage.unread.get(&kind).map(|why| format!("The figures leave out {}: {why}.", kind.plural()))
    });
    unread.chain(cluster.coverage.gaps.iter().cloned()).collect()
}

fn no_pods(cluster: &Cluster) -> Option<String> {
    (cluster.pods.is_empty() && cluster.coverage.assumed_complete).then(|| {
        "The input has no pods, so everything looks free; if there are some, add the output of \
         `kubectl get pods -A -o json`."
            .into()
    })
}

fn out_of_pod_slots(capacity: &Capacity) -> Option<String> {
    let (nodes, first) = those(capacity, |node| node.ledger.free.pods == 0)?;
    let ledger = &first.ledger;
    Some(format!(
        "No pod slot is left on {nodes}: {} is full at {} of {} pods, so nothing more can go there, although {} CPU \
         and {} memory are free. The kubelet's maxPods sets that number.",
        first.name,
        ledger.requested.pods,
        ledger.allocatable.pods,
        rounded(&Resource::Cpu, ledger.free.cpu),
        rounded(&Resource::Memory, ledger.free.memory),
    ))
}

fn over_requested(capacity: &Capacity) -> Option<String> {
    let exceeds = |node: &NodeCapacity| {
        node.ledger.requested.iter().any(|(resource, amount)| amount > node.ledger.allocatable.get(&resource))
    };
    let (nodes, _) = those(capacity, exceeds)?;
    Some(format!(
        "More is requested than is allocatable on {nodes}. That happens when a node shrinks or loses a device, or \
         when pods set nodeName and so bypass the scheduler."
    ))
}

/// Enough is free to fill the largest node, and no node has half of that.
fn fragmented(capacity: &Capacity, resource: &Resource) -> Option<String> {
    let open = || capacity.nodes.iter().filter(|node| node.closed_by.is_none());
    let free = open().fold(0_i64, |sum, node| sum.saturating_add(node.ledger.free.get(resource)));
    let largest_node = open().map(|node| node.ledger.allocatable.get(resource)).max()?;
    let best = open().rev().max_by_key(|node| node.ledger.free.get(resource))?;
    let hole = best.ledger.free.get(resource);
    (hole <= largest_node / 2 && free / 2 >= hole && free >= largest_node / 2 && free > 0).then(|| {
        format!(
            "Free {resource} is fragmented: {} in all on the open nodes, but at most {} on one ({}). A pod must fit \
             on a single node.",
            rounded(resource, free),
            rounded(resource, hole),
            best.name
        )
    })
}

fn closed(capacity: &Capacity) -> Option<String> {
    let is_closed = |node: &NodeCapacity| matches!(node.closed_by, Some(Closure::Cordon | Closure::Taint));
    let (nodes, _) = those(capacity, is_closed)?;
    let [cpu, memory] = COMPUTE.map(|resource| {
        let closed = capacity.nodes.iter().filter(|node| is_closed(node));
        rounded(&resource, closed.fold(0, |sum, node| node.ledger.free.get(&resource).saturating_add(sum)))
    });
    Some(format!(
        "Of what is free, {cpu} CPU and {memory} memory are behind a cordon or a taint, on {nodes}; only pods that \
         tolerate it can go there."
    ))
}

fn requests_against_use(capacity: &Capacity, resource: &Resource) -> Option<String> {
    let ledger = &capacity.total.ledger;
    let used = share(ledger.used_of(resource)?, ledger.allocatable.get(resource));
    let requested = ledger.requested_share(resource);
    let figures = format!("{:.0}% of {resource} is requested and {:.0}% is used", requested * 100.0, used * 100.0);
    match requested - used {
        0.2.. => Some(format!(
            "{figures}. The scheduler counts requests, not use, so a node can be full while `kubectl top` shows it idle."
        )),
        ..=-0.2 => Some(format!(
            "{figures}. The scheduler counts requests, not use, so it will go on adding pods to nodes that are busy."
        )),
        _ => None,
    }
}

fn without_use(capacity: &Capacity) -> Option<String> {
    let is_tight = |node: &NodeCapacity| COMPUTE.iter().any(|resource| node.ledger.requested_share(resource) >= 0.5);
    (capacity.total.ledger.used.is_none() && capacity.nodes.iter().any(is_tight))
        .then(|| "The scheduler counts requests, not use: free means unrequested, whatever `kubectl top` shows.".into())
}

fn limits_below_requests(capacity: &Capacity) -> Option<String> {
    let is_below = |node: &NodeCapacity| {
        COMPUTE.iter().any(|resource| node.ledger.limits.get(resource) < node.ledger.requested.get(resource))
    };
    let (nodes, _) = those(capacity, is_below)?;
    Some(format!(
        "Limits add up to less than requests on {nodes}. A container without a limit adds 0 to that sum, and may use \
         the whole node. The scheduler does not look at limits."
    ))
}

fn limits_above_allocatable(capacity: &Capacity) -> Option<String> {
    let (nodes, _) = those(capacity, |node| node.ledger.limits.memory > node.ledger.allocatable.memory)?;
    Some(format!(
        "Memory limits add up to more than is allocatable on {nodes}. That keeps no pod Pending, but if all pods grow \
         to their limits, some are evicted or killed."
    ))
}

fn without_zone(capacity: &Capacity) -> Option<String> {
    let (nodes, _) = those(capacity, |node| node.zone == NO_ZONE)?;
    Some(format!(
        "There is no zone label on {nodes}, shown as zone {NO_ZONE}. A pod that must spread over zones cannot go there."
    ))
}

/// The nodes for which `test` holds, in words, and the first of them.
fn those(capacity: &Capacity, test: impl Fn(&NodeCapacity) -> bool) -> Option<(String, &NodeCapacity)> {
    let nodes = Vec::from_iter(capacity.nodes.iter().filter(|node| test(node)));
    let names = nodes.iter().take(3).map(|node| &node.name).join(", ");
    let words = match nodes.len() {
        1 => format!("node {names}"),
        count @ ..=3 => format!("{count} nodes ({names})"),
        count => format!("{count} nodes ({names}, …)"),
    };
    Some((words, nodes.first()?))
}
