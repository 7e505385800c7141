//! Bound volumes: where they are, who holds them, and how many a node can attach.

use itertools::Itertools;
use unpend_model::{AccessModes, Node, NodeSet, Sym, Volume};
use unpend_sim::{Check, filter::node_volume_limits::Attachments};

use super::{Finding, Pattern};
use crate::{case::Case, disclosure::owners_of, words};

pub fn pins(case: &Case, claim: &Sym, inside: &NodeSet) -> Finding {
    Finding::new(format!("claim {claim} pins the pod to {}", case.name_place(inside))).blaming(case.neighbour(
        "PersistentVolumeClaim",
        claim,
        "spec.volumeName",
    ))
}

pub fn out_of_reach(case: &Case, check: &Check, claim: &Sym, nodes: &NodeSet) -> Finding {
    let cluster = case.cluster();
    let volume = cluster
        .claims
        .get(&case.pod().key.sibling(claim))
        .and_then(|claim| cluster.volumes.named(claim.volume.as_ref()?));
    let Some(volume) = volume else { return Finding::default() };
    let field = if matches!(check, Check::VolumeZone(_)) { "metadata.labels" } else { "spec.nodeAffinity" };
    let on_volume = case.global("PersistentVolume", &volume.key.name, field);
    let inside = case.attempt.scope() - &case.failing(check);
    let bound = format!(
        "claim {claim} is bound to volume {}, which needs a node with {}",
        volume.key.name,
        whereabouts(volume)
    );
    if case.attempt.scope() != case.nodes().all() {
        let clause = format!("{bound}, unlike {}", case.name_nodes(nodes));
        return Finding::new(clause)
            .blaming(case.neighbour("PersistentVolumeClaim", claim, "spec.volumeName"))
            .blaming(on_volume);
    }
    if inside.is_empty() {
        return Finding::new(format!("{bound}, and there is none"))
            .pattern(Pattern::VolumeNodeGone)
            .blaming(case.neighbour("PersistentVolumeClaim", claim, "spec.volumeName"))
            .blaming(on_volume)
            .advising(format!(
                "Bring back a node that reaches volume {}. Only if its data is gone or can be rebuilt, delete claim {claim} and the pod to get a new, empty volume.",
                volume.key.name
            ));
    }
    let pinning =
        case.conflict.deciding.iter().filter(|check| matches!(check, Check::VolumeAffinity(_) | Check::VolumeZone(_)));
    let finding = pins(case, claim, &inside).blaming(on_volume);
    match pinning.count() > 1 {
        true => finding.pattern(Pattern::VolumesInDifferentZones).advising(
            "No node reaches all of the volumes. Copy one to the other's place, through a snapshot, and use a class with volumeBindingMode: WaitForFirstConsumer.",
        ),
        false => finding,
    }
}

fn whereabouts(volume: &Volume) -> String {
    let terms =
        volume.node_affinity.iter().flat_map(|affinity| &affinity.terms).map(|term| term.labels.iter().join(","));
    let labels = [Node::ZONE, Node::LEGACY_ZONE]
        .into_iter()
        .filter_map(|key| Some(format!("{key}={}", volume.labels.value(key)?)));
    terms.chain(labels).unique().take(3).join(" or ")
}

pub fn in_use(case: &Case) -> Finding {
    let cluster = case.cluster();
    let mut finding = Finding::default();
    for (_, key) in case.pod().claims() {
        let is_exclusive = cluster.claims.get(&key).is_some_and(|claim| claim.modes.contains(AccessModes::ONCE_POD));
        let hosts = cluster
            .claim_users(&key)
            .iter()
            .filter(|_| is_exclusive)
            .flat_map(|node| case.nodes().host(*node).residents.iter());
        let users =
            hosts.map(|resident| &resident.pod).filter(|pod| pod.claims().any(|(_, used)| used == key)).collect_vec();
        if !users.is_empty() {
            let clause = format!(
                "claim {} is ReadWriteOncePod, and {} holds it",
                key.name,
                case.disclosure.pods(users.iter().copied())
            );
            let holders = owners_of(cluster, users)
                .into_iter()
                .filter_map(|(_, owner, _)| case.neighbour(&owner.kind, &owner.name, ""));
            finding.extend(
                Finding::new(clause)
                    .pattern(Pattern::ClaimInUse)
                    .blaming(case.neighbour("PersistentVolumeClaim", &key.name, "spec.accessModes"))
                    .blaming(holders)
                    .advising(format!(
                        "Stop the pod that holds claim {}, or give each pod a claim of its own.",
                        key.name
                    )),
            );
        }
    }
    if finding.clauses.is_empty() {
        Finding::new("a nominated pod will hold one of the pod's ReadWriteOncePod claims")
    } else {
        finding
    }
}

pub fn limit(case: &Case, nodes: &NodeSet) -> Finding {
    let attachments = case.attempt.facts::<Attachments>(&Check::VolumeLimit);
    let mut excesses =
        case.nodes().in_order(nodes).filter_map(|node| Some((node, attachments?.excess(case.cluster(), node)?)));
    let Some((node, excess)) = excesses.next() else {
        return Finding::new(format!("the attach slots of {} are kept for nominated pods", case.name_nodes(nodes)));
    };
    let name = case.nodes().name(node);
    let others = if nodes.len() > 1 {
        format!(", and so it is on {}", words::count(nodes.len() - 1, "more node"))
    } else {
        String::new()
    };
    Finding::new(format!(
        "the pod needs {} from driver {}, which can attach {} to {name} and has attached {}{others}",
        words::count(excess.wanted, "more volume"),
        excess.driver,
        excess.limit,
        excess.attached,
    ))
    .blaming(case.global("CSINode", name, "spec.drivers[].allocatable.count"))
}
