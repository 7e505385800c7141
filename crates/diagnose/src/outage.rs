//! Nodes that are drained, and zones that are lost.

use itertools::Itertools;
use unpend_model::{Cluster, Effect, Key, Kind, Node, NodeId, NodeSet, Pod, Sym, Taint};

use crate::replay::Replay;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outage {
    pub drained: Vec<Sym>,
    pub lost_zones: Vec<Sym>,
}

/// What becomes of a lost zone's Node objects. Spread constraints tell the two apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LostNodes {
    Removed,
    Unreachable,
}

const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

impl Outage {
    /// Takes the nodes out of service, and their pods off them.
    pub(crate) fn strike(&self, replay: &mut Replay, lost_nodes: LostNodes) {
        let cluster = replay.cluster().clone();
        let (drained, lost) = (self.drained_nodes(&cluster), self.lost_nodes(&cluster));
        for id in cluster.nodes.in_order(&(&drained | &lost)) {
            let (node, is_lost) = (cluster.nodes.node(id), lost.contains(id));
            let residents = cluster.nodes.host(id).residents.iter().map(|resident| &resident.pod);
            for pod in residents.sorted_by_key(|pod| &pod.key) {
                match belongs_to_its_node(pod) {
                    false => replay.evict(pod),
                    true if is_lost => replay.discard(pod),
                    true => {}
                }
            }
            match (is_lost, lost_nodes) {
                (true, LostNodes::Removed) => replay.edit().remove(Kind::Node, &Key::global(node.name().clone())),
                (true, LostNodes::Unreachable) => replay.edit().put_node(tainted(node, UNREACHABLE)),
                (false, _) => {
                    replay.edit().put_node(Node { cordoned: true, ..tainted(node, "node.kubernetes.io/unschedulable") })
                }
            };
        }
    }

    pub(crate) fn drained_nodes(&self, cluster: &Cluster) -> NodeSet {
        self.drained.iter().filter_map(|name| cluster.nodes.id(name)).collect()
    }

    pub(crate) fn lost_nodes(&self, cluster: &Cluster) -> NodeSet {
        match self.lost_zones.is_empty() {
            true => NodeSet::default(),
            false => cluster.nodes.zones().select_values(cluster.nodes.all(), &self.lost_zones),
        }
    }

    /// Whether all that it took is still out of service in `world`.
    pub(crate) fn lasts_in(&self, world: &Cluster) -> bool {
        let is_dark = |id: NodeId| world.nodes.node(id).taints.iter().any(|taint| taint.key == UNREACHABLE);
        self.drained_nodes(world).iter().all(|id| world.nodes.node(id).cordoned)
            && self.lost_nodes(world).iter().all(is_dark)
    }
}

/// A DaemonSet's pod or a mirror pod, which a drain leaves alone and which nothing replaces elsewhere.
pub(crate) fn belongs_to_its_node(pod: &Pod) -> bool {
    pod.owner.as_ref().is_some_and(|owner| owner.kind == "DaemonSet" || owner.kind == "Node")
}

/// Whether a zone of unreachable nodes still counts, as an empty one, in a spread that the pod must keep to.
pub(crate) fn counts_dark_zones(pod: &Pod) -> bool {
    pod.spec.spread.iter().any(|rule| rule.required && !rule.honors_taints)
}

fn tainted(node: &Node, key: &str) -> Node {
    let taint = Taint { key: key.into(), value: Sym::default(), effect: Effect::NoSchedule };
    Node { taints: node.taints.iter().chain([&taint]).unique().cloned().collect(), ..node.clone() }
}
