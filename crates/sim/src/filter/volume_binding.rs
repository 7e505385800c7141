//! VolumeBinding: where a pod's volumes are, and where the missing ones can be found or made.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{
    Claim, Cluster, Kind, NodeId, NodeSet, NodeTerm, Nodes, Object, Pod, PodVolume, StorageCapacity, StorageClass,
    Volume, VolumePhase, VolumeSource,
};

use super::Setup;
use crate::{Check, ClaimProblem, Plugin, Unknown};

pub(super) fn prepare(setup: &mut Setup) {
    let (cluster, pod) = (setup.cluster, setup.pod);
    let mut waiting = Vec::new();
    for (volume, key) in pod.claims().unique_by(|(_, key)| key.clone()) {
        let name = key.name.clone();
        match stage(cluster, pod, volume, cluster.claims.get(&key)) {
            Ok(Stage::Bound(volume)) => setup.allow_only(Check::VolumeAffinity(name), &reach(&cluster.nodes, volume)),
            Ok(Stage::Waiting(claim, class)) => waiting.push((claim, class)),
            Err((problem, rests_on)) => {
                // VolumeZone reports this. Without it the nodes give reasons of their own.
                if matches!(problem, ClaimProblem::VolumeMissing(_))
                    && !setup.profile.pre_filters.contains(&Plugin::VolumeZone)
                {
                    setup.doubt(Unknown::Unmodelled("a missing volume under a profile without VolumeZone".into()));
                }
                if rests_on.is_none_or(|kind| setup.sees(kind)) {
                    setup.refuse(Check::Claim(name, problem));
                }
            }
        }
    }
    if !waiting.is_empty() && setup.sees(Kind::PersistentVolume) {
        bind_waiting(setup, &waiting);
    }
}

enum Stage<'a> {
    Bound(&'a Volume),
    /// For the scheduler to choose a node.
    Waiting(&'a Claim, &'a StorageClass),
}

/// A problem comes with the kind whose objects it finds missing, if it does.
fn stage<'a>(
    cluster: &'a Cluster,
    pod: &Pod,
    volume: &PodVolume,
    claim: Option<&'a Arc<Claim>>,
) -> Result<Stage<'a>, (ClaimProblem, Option<Kind>)> {
    let ephemeral = matches!(volume.source, VolumeSource::Ephemeral(_));
    let absent = if ephemeral { ClaimProblem::NotCreatedYet } else { ClaimProblem::Missing };
    let claim = claim.ok_or((absent, Some(Kind::PersistentVolumeClaim)))?;
    if claim.lost {
        Err((ClaimProblem::Lost(claim.volume.clone().unwrap_or_default()), None))
    } else if claim.terminating {
        Err((ClaimProblem::Deleting, None))
    } else if ephemeral && claim.owner.as_ref().is_none_or(|owner| *owner.uid != *pod.uid) {
        Err((ClaimProblem::NotOwned, None))
    } else if let Some(name) = claim.bound_volume() {
        let missing = || (ClaimProblem::VolumeMissing(name.clone()), Some(Kind::PersistentVolume));
        cluster.volumes.named(name).map(|volume| Stage::Bound(volume)).ok_or_else(missing)
    } else {
        match claim.class_name().map(|name| cluster.storage_classes.named(name)) {
            Some(Some(class)) if class.waits_for_consumer && claim.volume.is_none() => Ok(Stage::Waiting(claim, class)),
            Some(None) => Err((ClaimProblem::Unbound, Some(Kind::StorageClass))),
            _ => Err((ClaimProblem::Unbound, None)),
        }
    }
}

/// The nodes that can mount a volume. Kubernetes shows its affinity only a node's labels, so names are not tested.
pub fn reach(nodes: &Nodes, volume: &Volume) -> NodeSet {
    let Some(affinity) = &volume.node_affinity else { return nodes.all().clone() };
    affinity.terms.iter().fold(NodeSet::default(), |any, term| {
        if term.labels.is_empty() && !term.fields.is_empty() {
            return nodes.all().clone();
        }
        &any | &nodes.matching_term(&NodeTerm { labels: term.labels.clone(), ..NodeTerm::default() })
    })
}

fn bind_waiting(setup: &mut Setup, waiting: &[(&Claim, &StorageClass)]) {
    let cluster = setup.cluster;
    // A node gets one verdict from its waiting claims: that of the first which fails there.
    let mut open = setup.scope().clone();
    let mut fail = |setup: &mut Setup, check, nodes: &NodeSet| {
        setup.exclude(check, &(nodes & &open));
        open -= nodes;
    };
    for (claim, _) in waiting {
        if let Some(name) = &claim.selected_node {
            let elsewhere = setup.scope() - &cluster.nodes.id(name).into_iter().collect();
            fail(setup, Check::VolumeBinding(claim.key.name.clone()), &elsewhere);
        }
    }
    for Match { claim, class, unmatched, .. } in match_volumes(cluster, waiting, setup.scope()) {
        let name = &claim.key.name;
        fail(setup, Check::VolumeBinding(name.clone()), &(&unmatched - &provisionable(&cluster.nodes, class)));
        if setup.sees(Kind::CSIDriver) && tracks_capacity(cluster, class) && setup.sees(Kind::CSIStorageCapacity) {
            let enough =
                capacities(cluster, class).filter(|c| c.largest.is_some_and(|l| l.units() >= claim.size.units()));
            let reached = enough.filter_map(|capacity| capacity.topology.as_ref());
            let short = reached.fold(unmatched, |short, topology| &short - &cluster.nodes.matching_labels(topology));
            fail(setup, Check::StorageCapacity(name.clone()), &short);
        }
    }
}

/// How one waiting claim fares among the existing volumes.
struct Match<'a> {
    claim: &'a Claim,
    class: &'a StorageClass,
    /// Each volume with the nodes on which it is the claim's best.
    chosen: Vec<(&'a Arc<Volume>, NodeSet)>,
    /// Where a volume would have to be made.
    unmatched: NodeSet,
}

/// Claims with a selected node come first. The others choose in order of size, each the smallest volume left.
fn match_volumes<'a>(
    cluster: &'a Cluster,
    waiting: &[(&'a Claim, &'a StorageClass)],
    among: &NodeSet,
) -> Vec<Match<'a>> {
    let mut matches: Vec<Match> = Vec::new();
    let in_order = waiting.iter().sorted_by_key(|(claim, _)| claim.selected_node.is_none().then_some(claim.size));
    for &(claim, class) in in_order {
        let (mut chosen, mut unmatched) = (Vec::new(), among.clone());
        for volume in candidates(cluster, claim).into_iter().filter(|_| claim.selected_node.is_none()) {
            if unmatched.is_empty() {
                break;
            }
            let taken = matches.iter().flat_map(|earlier| &earlier.chosen).filter(|(own, _)| Arc::ptr_eq(own, volume));
            let nodes = taken.fold(&reach(&cluster.nodes, volume) & &unmatched, |left, (_, there)| &left - there);
            if !nodes.is_empty() {
                unmatched -= &nodes;
                chosen.push((volume, nodes));
            }
        }
        matches.push(Match { claim, class, chosen, unmatched });
    }
    matches
}

/// The volumes that could serve a claim on some node, smallest first. One that is reserved for it is the only choice.
pub fn candidates<'a>(cluster: &'a Cluster, claim: &Claim) -> Vec<&'a Arc<Volume>> {
    let suitable = cluster.spare_volumes.unordered().filter(|volume| mismatch(volume, claim).is_none());
    let mut suitable: Vec<_> = suitable.sorted_by(|a, b| (a.size, &a.key).cmp(&(b.size, &b.key))).collect();
    if let Some(reserved) = suitable.iter().copied().find(|volume| volume.is_reserved_for(claim)) {
        suitable = vec![reserved];
    }
    suitable
}

/// Why a volume cannot serve a claim, wherever it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    Class,
    Deleting,
    Size,
    VolumeMode,
    AttributesClass,
    AccessModes,
    Selector,
    /// Reserved for another claim, Released, or not yet Available.
    Taken,
}

pub fn mismatch(volume: &Volume, claim: &Claim) -> Option<Mismatch> {
    let open = !volume.is_reserved_for(claim);
    let tests = [
        (volume.class.as_ref() != claim.class_name(), Mismatch::Class),
        (volume.terminating, Mismatch::Deleting),
        (volume.size < claim.size, Mismatch::Size),
        (volume.block != claim.block, Mismatch::VolumeMode),
        (volume.attributes_class != claim.attributes_class, Mismatch::AttributesClass),
        (open && !volume.modes.contains(claim.modes), Mismatch::AccessModes),
        (open && claim.selector.as_ref().is_some_and(|wanted| !wanted.matches(&volume.labels)), Mismatch::Selector),
        (open && (volume.claim.is_some() || volume.phase != VolumePhase::Available), Mismatch::Taken),
    ];
    tests.into_iter().find(|(fails, _)| *fails).map(|(_, why)| why)
}

/// The nodes for which a class can make a volume, capacity aside.
pub fn provisionable(nodes: &Nodes, class: &StorageClass) -> NodeSet {
    match &class.allowed_topologies {
        _ if !class.provisions() => NodeSet::default(),
        Some(allowed) => nodes.matching(allowed),
        None => nodes.all().clone(),
    }
}

fn tracks_capacity(cluster: &Cluster, class: &StorageClass) -> bool {
    cluster.csi_drivers.named(&class.provisioner).is_some_and(|driver| driver.tracks_capacity)
}

pub fn capacities<'a>(cluster: &'a Cluster, class: &StorageClass) -> impl Iterator<Item = &'a Arc<StorageCapacity>> {
    cluster.storage_capacities.unordered().filter(|capacity| capacity.class == class.key.name)
}

/// What follows for a pod's waiting claims when it is given `node`: each is bound, or its provisioner is asked.
pub(crate) fn reserve(cluster: &Cluster, pod: &Pod, node: NodeId) -> Vec<Object> {
    let stages = pod.claims().filter_map(|(volume, key)| stage(cluster, pod, volume, cluster.claims.get(&key)).ok());
    let waiting: Vec<_> = stages
        .filter_map(|stage| if let Stage::Waiting(claim, class) = stage { Some((claim, class)) } else { None })
        .collect();
    let outcomes = match_volumes(cluster, &waiting, &[node].into_iter().collect()).into_iter();
    outcomes
        .flat_map(|Match { claim, chosen, .. }| match chosen.first() {
            Some((volume, _)) => bind(claim, volume).to_vec(),
            None => {
                let selected_node = Some(cluster.nodes.name(node).clone());
                vec![Object::PersistentVolumeClaim(Box::new(Claim { selected_node, ..claim.clone() }))]
            }
        })
        .collect()
}

/// A claim and a volume, bound to each other.
pub(crate) fn bind(claim: &Claim, volume: &Volume) -> [Object; 2] {
    let held = unpend_model::ClaimRef { key: claim.key.clone(), uid: claim.uid };
    let claim = Claim { volume: Some(volume.key.name.clone()), bind_completed: true, ..claim.clone() };
    let volume = Volume { claim: Some(held), phase: VolumePhase::Bound, ..volume.clone() };
    [Object::PersistentVolumeClaim(Box::new(claim)), Object::PersistentVolume(Box::new(volume))]
}
