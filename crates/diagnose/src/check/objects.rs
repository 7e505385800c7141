//! Applies the manifests that make no pods. What the cluster itself wrote into a live object outlasts an apply.

use itertools::Itertools;
use unpend_model::{
    Claim, Cluster, DisruptionBudget, Effect, Kind, Namespace, Node, Object, Pod, StorageClass, Time, Volume,
    VolumePhase,
};
use unpend_sim::{
    admission::{claims, quota},
    rollout,
};

use crate::{replay::Replay, taint::Purpose};

pub fn apply(replay: &mut Replay, manifests: &[Object]) {
    let before = replay.cluster().clone();
    let has_pods = |kind: Kind| kind == Kind::Pod || Kind::WORKLOADS.contains(&kind);
    let objects = manifests.iter().filter(|object| !has_pods(object.kind()) && object.kind() != Kind::Event);
    // A claim binds as it is created, so its class and its volumes must be there first.
    for object in objects.sorted_by_key(|object| object.kind() == Kind::PersistentVolumeClaim) {
        store(replay.edit(), object.clone());
    }
    let brings = |kind: Kind| manifests.iter().any(|object| object.kind() == kind);
    if brings(Kind::PersistentVolume) || brings(Kind::StorageClass) {
        for claim in before.unbound_claims.sorted().into_iter().filter(|claim| !claim.terminating) {
            claims::create(replay.edit(), Claim::clone(claim));
        }
    }
    if brings(Kind::Node) {
        follow_nodes(replay, &before);
    }
}

fn store(cluster: &mut Cluster, mut object: Object) {
    match &mut object {
        Object::Node(node) => {
            if let Some(live) = cluster.nodes.id(node.name()).map(|id| cluster.nodes.node(id)) {
                **node = merged_node(live, node);
            }
        }
        Object::Namespace(namespace) => {
            if let Some(live) = cluster.namespaces.get(&namespace.key) {
                let selector =
                    if namespace.node_selector.is_empty() { live } else { &**namespace }.node_selector.clone();
                let labels = live.labels.merged(&namespace.labels);
                **namespace = Namespace { labels, node_selector: selector, ..Namespace::clone(live) };
            }
        }
        Object::StorageClass(class) => {
            let created = cluster.storage_classes.get(&class.key).map_or(Time(i64::MAX), |live| live.created);
            **class = StorageClass { created, ..StorageClass::clone(class) };
        }
        Object::PersistentVolume(volume) => match cluster.volumes.get(&volume.key) {
            Some(live) => {
                let claim = live.claim.clone().or(volume.claim.take());
                **volume = Volume { claim, phase: live.phase, terminating: live.terminating, ..Volume::clone(volume) };
            }
            None if volume.phase == VolumePhase::Pending => volume.phase = VolumePhase::Available,
            None => {}
        },
        // Nothing in a live claim that bears on scheduling can be changed.
        Object::PersistentVolumeClaim(claim) if cluster.claims.get(&claim.key).is_some() => return,
        Object::ResourceClaim(claim) if cluster.devices.claims.get(&claim.key).is_some() => return,
        Object::PersistentVolumeClaim(claim) if claim.bound_volume().is_none() => {
            return claims::create(cluster, Claim::clone(claim));
        }
        Object::ResourceQuota(new) => {
            quota::recount(cluster, new);
            // The live figures also count pods that we may not see.
            for (name, used) in
                cluster.quotas.get(&new.key).filter(|live| live.scopes == new.scopes).iter().flat_map(|live| &live.used)
            {
                new.used.iter_mut().filter(|(own, _)| own == name).for_each(|(_, own)| *own = *used);
            }
        }
        Object::PodDisruptionBudget(budget) => {
            if let Some(live) = cluster.budgets.get(&budget.key) {
                **budget = DisruptionBudget { selector: budget.selector.take(), ..DisruptionBudget::clone(live) };
            }
        }
        _ => {}
    }
    cluster.apply(object);
}

/// What a manifest leaves out stays as it is, since others, such as the kubelet, write to a node too.
fn merged_node(live: &Node, new: &Node) -> Node {
    let kept = live.taints.iter().filter(|taint| new.taints.is_empty() || Purpose::of(taint, live).is_passing());
    let mut allocatable = new.allocatable.clone();
    allocatable.fill_from(&live.allocatable);
    Node {
        labels: live.labels.merged(&new.labels),
        taints: kept.chain(&new.taints).unique().cloned().collect(),
        cordoned: live.cordoned || new.cordoned,
        allocatable,
        ..live.clone()
    }
}

/// A new `NoExecute` taint evicts, and DaemonSets come to the nodes that now admit them.
fn follow_nodes(replay: &mut Replay, before: &Cluster) {
    let after = replay.cluster().clone();
    for id in after.nodes.order().iter().copied().filter(|id| before.nodes.all().contains(*id)) {
        let added = after.nodes.node(id).taints.iter().filter(|taint| !before.nodes.node(id).taints.contains(taint));
        for taint in added.filter(|taint| taint.effect == Effect::NoExecute) {
            let stays = |pod: &Pod| {
                pod.spec.tolerations.iter().any(|own| own.tolerates(taint) && own.seconds.is_none())
                    || pod.owner.as_ref().is_some_and(|owner| owner.kind == "Node")
            };
            let residents = after.nodes.host(id).residents.iter().map(|resident| &resident.pod);
            residents.filter(|pod| !stays(pod)).sorted_by_key(|pod| &pod.key).for_each(|pod| replay.evict(pod));
        }
    }
    for set in after.daemon_sets.sorted() {
        let spec = rollout::unadmitted(set, None).spec;
        if !(&rollout::daemon_nodes(&after, &spec) - &rollout::daemon_nodes(before, &spec)).is_empty() {
            replay.wake(set);
        }
    }
}
