//! VolumeZone: the zone and region labels of bound volumes.

use unpend_model::{Node, NodeSet, Sym, VolumeSource};

use super::Setup;
use crate::Check;

const REGION: &str = "topology.kubernetes.io/region";
/// Each label, and the one that stands in for it on a node that lacks it.
const LABELS: [(&str, &str); 4] = [
    (Node::LEGACY_ZONE, Node::ZONE),
    ("failure-domain.beta.kubernetes.io/region", REGION),
    (Node::ZONE, Node::ZONE),
    (REGION, REGION),
];

pub(super) fn prepare(setup: &mut Setup) {
    let (cluster, pod) = (setup.cluster, setup.pod);
    let nodes = &cluster.nodes;
    for (_, key) in pod.claims().filter(|(volume, _)| matches!(volume.source, VolumeSource::Claim(_))) {
        let volume = cluster.claims.get(&key).and_then(|claim| cluster.volumes.named(claim.volume.as_ref()?));
        let mut outside = NodeSet::default();
        for (label, stand_in) in LABELS {
            let Some(listed) = volume.and_then(|volume| volume.labels.value(label)) else { continue };
            let zones: Vec<Sym> = listed.split("__").map(|zone| zone.trim().into()).collect();
            if zones.iter().any(|zone| zone.is_empty()) {
                continue;
            }
            let (own, other) = (nodes.label(&label.into()), nodes.label(&stand_in.into()));
            outside |= &setup
                .scope()
                .filter(|node| own.value_on(node).or(other.value_on(node)).is_none_or(|zone| !zones.contains(zone)));
        }
        if !outside.is_empty() {
            // A node with none of the labels is taken to be in a cluster of one zone.
            let columns = LABELS.map(|(label, _)| nodes.label(&label.into()));
            let labelled = outside.filter(|node| columns.iter().any(|column| column.value_on(node).is_some()));
            setup.exclude(Check::VolumeZone(key.name), &labelled);
        }
    }
}
