//! Host ports.

use itertools::Itertools;
use unpend_model::NodeSet;
use unpend_sim::{Check, filter::node_ports::Ports};

use super::Finding;
use crate::{
    case::Case,
    disclosure::{SAMPLE, owners_of},
    words,
};

pub fn describe(case: &Case, nodes: &NodeSet) -> Finding {
    let Some(ports) = case.attempt.facts::<Ports>(&Check::HostPort) else { return Finding::default() };
    let on = |node| case.nodes().host(node).port_users.iter().chain(case.attempt.nominees(node));
    let sample = case.nodes().in_order(nodes).flat_map(on);
    let holders = sample.filter(|pod| ports.clashes(pod).next().is_some()).take(SAMPLE).collect_vec();
    let taken = holders
        .iter()
        .flat_map(|pod| ports.clashes(pod))
        .map(|port| (port.port, &port.protocol))
        .sorted()
        .dedup()
        .collect_vec();
    let clause = format!(
        "host {} {}{} {} held by {} on {}",
        words::agree(taken.len(), "port", "ports"),
        words::some(taken.iter().map(|(port, protocol)| format!("{port}/{protocol}"))),
        if case.spec().host_network { " (opened through hostNetwork)" } else { "" },
        words::agree(taken.len(), "is", "are"),
        case.disclosure.owners(case.cluster(), holders.iter().copied()),
        case.name_nodes(nodes),
    );
    let others = owners_of(case.cluster(), holders.into_iter().filter(|pod| !case.is_own(pod))).into_iter().take(3);
    Finding::new(clause)
        .blaming(case.own_field(if case.spec().host_network { "hostNetwork" } else { "containers[].ports[].hostPort" }))
        .blaming(
            others
                .filter_map(|(_, owner, pod)| case.disclosure.culprit(&owner.kind, &pod.key.sibling(&owner.name), "")),
        )
}
