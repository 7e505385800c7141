//! PodTopologySpread: prefers the domains with the fewest matching pods.

use unpend_model::{Column, DomainId, Node, NodeId, NodeSet, Sym};

use super::{MAX_SCORE, Round};
use crate::{
    filter::pod_topology_spread::{counted_nodes, with_every_key},
    spread_constraints::{self, Constraints},
};

pub(super) fn score(round: &Round) -> Option<Vec<i64>> {
    let (cluster, pod, nodes) = (round.cluster, round.pod, &round.cluster.nodes);
    let Constraints { list, built_in } = spread_constraints::of(cluster, pod, round.profile, false);
    if list.is_empty() {
        return None;
    }
    // The built-in constraints also rank a node that has no zone.
    let with_keys = |among: &NodeSet| if built_in { among.clone() } else { with_every_key(nodes, among, &list) };
    let ranked = with_keys(round.feasible);

    let mut crowding = vec![0.0; round.nodes.len()];
    for (_, constraint) in &list {
        let selector = constraint.selector.iter().filter(|selector| !selector.is_empty());
        let groups = selector.flat_map(|selector| cluster.groups_matching(Some(&pod.key.namespace), selector));
        let members = groups.flat_map(|(_, group)| group.members().iter()).filter(|member| !member.terminating);
        let mut hosts: Vec<NodeId> = members.map(|member| member.node).collect();

        let column = nodes.label(&constraint.topology_key);
        let by_node = constraint.topology_key == Node::HOSTNAME;
        if !by_node && !hosts.is_empty() {
            let occupied = &hosts.iter().copied().collect() & nodes.all();
            let counted = counted_nodes(nodes, &with_keys(&occupied), &pod.spec, constraint);
            hosts.retain(|node| counted.contains(*node));
        }
        let bucket = |node: NodeId| if by_node { node.index() } else { domain(column, node).index() };
        let mut counts = vec![0_u32; if by_node { nodes.bound() } else { column.domain_bound() }];
        hosts.into_iter().for_each(|node| counts[bucket(node)] += 1);

        let mut seen = vec![false; counts.len()];
        let domains = ranked.iter().filter(|node| !std::mem::replace(&mut seen[bucket(*node)], true)).count();
        // Many small domains would otherwise be drowned out by a few large ones.
        let weight = (domains as f64 + 2.0).ln();
        for (sum, &node) in crowding.iter_mut().zip(round.nodes) {
            if column.domain(node) != DomainId::NONE {
                *sum += f64::from(counts[bucket(node)]) * weight + (f64::from(constraint.max_skew) - 1.0);
            }
        }
    }

    let crowding: Vec<Option<i64>> = crowding
        .iter()
        .zip(round.nodes)
        .map(|(sum, node)| ranked.contains(*node).then(|| sum.round() as i64))
        .collect();
    let known = || crowding.iter().flatten().copied();
    let (least, most) = (known().min().unwrap_or(0), known().max().unwrap_or(0));
    let score = |own| if most == 0 { MAX_SCORE } else { MAX_SCORE * (most + least - own) / most };
    Some(crowding.iter().map(|own| own.map_or(0, score)).collect())
}

/// To the scheduler, an empty value and no value are one domain.
fn domain(column: &Column<Sym>, node: NodeId) -> DomainId {
    let domain = column.domain(node);
    if column.value(domain).is_some_and(|value| value.is_empty()) { DomainId::NONE } else { domain }
}
