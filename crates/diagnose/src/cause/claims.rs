//! Claims without a volume, followed through class, volumes, driver and capacity.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{Claim, Cluster, NodeSet, StorageClass, Sym, Volume, VolumePhase};
use unpend_sim::{
    ClaimProblem,
    filter::volume_binding::{self, Mismatch},
};

use super::{Finding, Pattern};
use crate::{case::Case, words};

const CLAIM: &str = "PersistentVolumeClaim";
/// How long a provisioner may take before it is thought not to answer.
const PROVISIONING_SECONDS: i64 = 120;

pub fn refused(case: &Case, name: &Sym, problem: &ClaimProblem) -> Finding {
    let blamed = |clause: String, field| Finding::new(clause).blaming(case.neighbour(CLAIM, name, field));
    match (problem, find(case, name)) {
        (ClaimProblem::Unbound, Some(claim)) => unbound(case, claim),
        (ClaimProblem::Lost(volume) | ClaimProblem::VolumeMissing(volume), _) => {
            blamed(format!("claim {name} is bound to volume {volume}, which no longer exists"), "spec.volumeName")
                .pattern(Pattern::ClaimLost)
                .advising(format!(
                    "Restore the PersistentVolume {volume}. Deleting claim {name} gives a new, empty volume instead."
                ))
        }
        (ClaimProblem::Deleting, _) => blamed(format!("claim {name} is being deleted"), "metadata.deletionTimestamp")
            .advising(format!(
                "Let the deletion finish by stopping the pods that use claim {name}, then create it again."
            )),
        (ClaimProblem::NotOwned, _) => blamed(
            format!("claim {name} has the name of the pod's ephemeral volume but was not made for this pod"),
            "metadata.ownerReferences",
        ),
        (ClaimProblem::NotCreatedYet, _) => Finding {
            passing: true,
            ..Finding::new(format!("claim {name}, for an ephemeral volume, has not been created yet"))
        },
        _ => {
            let hint =
                similar_claim(case, name).map(|meant| format!(", and {meant} may have been meant")).unwrap_or_default();
            blamed(format!("claim {name} does not exist in namespace {}{hint}", case.target.namespace()), "")
                .pattern(Pattern::ClaimMissing)
                .blaming(case.own_field("volumes[].persistentVolumeClaim.claimName"))
                .advising(format!("Create the PersistentVolumeClaim {name}."))
        }
    }
}

pub fn find<'a>(case: &'a Case, name: &Sym) -> Option<&'a Arc<Claim>> {
    case.cluster().claims.get(&case.pod().key.sibling(name))
}

/// An unused claim whose name is close to the missing one's.
pub fn similar_claim(case: &Case, missing: &Sym) -> Option<Sym> {
    let claims = case.cluster().claims.sorted_in(case.target.namespace());
    let unused = claims.into_iter().filter(|claim| case.cluster().claim_users(&claim.key).is_empty());
    let names = unused.map(|claim| claim.key.name.as_str()).collect_vec();
    let containing =
        || names.iter().copied().filter(|name| name.split('-').contains(&missing.as_str())).exactly_one().ok();
    words::near_miss(missing, names.iter().copied()).or_else(containing).map(Sym::from)
}

fn unbound(case: &Case, claim: &Claim) -> Finding {
    let (cluster, name) = (case.cluster(), &claim.key.name);
    let on_class = |clause: String, pattern| {
        let classes = cluster.storage_classes.sorted();
        let exist = match classes.len() {
            0 => "the cluster has no StorageClass".into(),
            1 => format!("the only class is {}", classes[0].key.name),
            _ => format!("the classes are {}", words::some(classes.iter().map(|class| &class.key.name))),
        };
        Finding::new(format!("{clause} ({exist})")).pattern(pattern).blaming(case.neighbour(
            CLAIM,
            name,
            "spec.storageClassName",
        ))
    };
    if let Some(wanted) = &claim.volume {
        let state = match cluster.volumes.named(wanted) {
            None => "does not exist".into(),
            Some(volume) => volume_binding::mismatch(volume, claim)
                .map_or("has not been bound yet".into(), |why| unsuitable(volume, claim, why)),
        };
        return Finding::new(format!("claim {name} asks for volume {wanted}, which {state}"))
            .pattern(
                cluster
                    .volumes
                    .named(wanted)
                    .is_some_and(|v| v.phase == VolumePhase::Released)
                    .then_some(Pattern::ReleasedVolume),
            )
            .blaming(case.neighbour(CLAIM, name, "spec.volumeName"));
    }
    if let Some(volume) = volume_binding::candidates(cluster, claim).first() {
        return Finding {
            passing: true,
            ..Finding::new(format!("claim {name} is about to be bound to volume {}", volume.key.name))
        };
    }
    let class = claim.class_name().and_then(|class| cluster.storage_classes.named(class));
    match (class, &claim.class) {
        (Some(class), _) if class.provisions() => provisioning(case, claim, class),
        _ if class.is_some() || closest_volume(cluster, claim).is_some() => no_volume(case, claim, None),
        (_, None) => on_class(
            format!("claim {name} names no class, and no StorageClass is the default"),
            Pattern::NoDefaultClass,
        ),
        (_, Some(class)) if class.is_empty() => on_class(
            format!(
                "claim {name} sets storageClassName to \"\", which turns provisioning off, and no volume without a class is free"
            ),
            Pattern::EmptyClass,
        ),
        (_, Some(class)) => {
            on_class(format!("claim {name} asks for the class {class}, which does not exist"), Pattern::UnknownClass)
        }
    }
}

/// The provisioner has been asked, and has yet to deliver.
pub fn provisioning(case: &Case, claim: &Claim, class: &StorageClass) -> Finding {
    let (name, provisioner) = (&claim.key.name, &class.provisioner);
    let events = case.cluster().events.owned_by(&claim.key.namespace, CLAIM, name);
    let failure =
        events.into_iter().filter(|event| event.reason == "ProvisioningFailed").max_by_key(|event| event.last_seen);
    let for_node = claim.selected_node.as_ref().map(|node| format!(" on {node}")).unwrap_or_default();
    let waits = format!(
        "claim {name} waits for provisioner {provisioner} of class {} to make its volume{for_node}",
        class.key.name
    );
    let finding = match failure {
        Some(event) => Finding::new(format!("{waits}, which failed: {}", words::quote(&event.message)))
            .pattern(Pattern::ProvisioningFailed),
        None => {
            let is_overdue =
                case.settings.has_passed(PROVISIONING_SECONDS, claim.created.max(case.pod().created)) == Some(true);
            Finding {
                passing: !is_overdue,
                ..Finding::new(format!("{waits}, and it has not answered")).pattern(Pattern::ProvisionerSilent)
            }
        }
    };
    finding
        .blaming(case.neighbour(CLAIM, name, "spec.storageClassName"))
        .blaming(case.global("StorageClass", &class.key.name, "provisioner"))
        .advising(format!("Check that the controller of {provisioner} is installed and running, and read its log."))
}

/// The spare volume of the claim's class that passes the most tests, and the one that it fails.
pub fn closest_volume<'a>(cluster: &'a Cluster, claim: &Claim) -> Option<(&'a Arc<Volume>, Mismatch)> {
    let failing =
        cluster.spare_volumes.unordered().filter_map(|volume| Some((volume, volume_binding::mismatch(volume, claim)?)));
    failing
        .filter(|(_, why)| *why != Mismatch::Class)
        .max_by_key(|(volume, why)| (*why, volume.size, std::cmp::Reverse(&volume.key)))
}

fn unsuitable(volume: &Volume, claim: &Claim, why: Mismatch) -> String {
    match why {
        Mismatch::Class => "is of another class".into(),
        Mismatch::Deleting => "is being deleted".into(),
        Mismatch::Size => format!("holds {} of the {} wanted", volume.size.bytes(), claim.size.bytes()),
        Mismatch::VolumeMode => "has another volumeMode".into(),
        Mismatch::AttributesClass => "has another volumeAttributesClassName".into(),
        Mismatch::AccessModes => format!("does not offer {}", words::all(claim.modes.names())),
        Mismatch::Selector => "does not match the claim's selector".into(),
        Mismatch::Taken if volume.phase == VolumePhase::Released => {
            "is Released: it still refers to a deleted claim".into()
        }
        Mismatch::Taken => "is reserved for another claim, or not Available".into(),
    }
}

/// No existing volume serves the claim, and none will be made.
fn no_volume(case: &Case, claim: &Claim, nodes: Option<&NodeSet>) -> Finding {
    let name = &claim.key.name;
    let class = claim.class_name().map_or("without a class".into(), |class| format!("of class {class}"));
    let needs = format!("claim {name} needs an existing {} volume {class}", claim.size.bytes());
    let suitable = volume_binding::candidates(case.cluster(), claim);
    let finding = match (closest_volume(case.cluster(), claim), nodes) {
        (_, Some(nodes)) if !suitable.is_empty() => {
            let volumes = words::some(suitable.iter().map(|volume| &volume.key.name));
            Finding::new(format!(
                "{needs}, and none that is free ({volumes}) is left for it on {}",
                case.name_nodes(nodes)
            ))
        }
        (Some((volume, why)), _) => {
            let is_released = why == Mismatch::Taken && volume.phase == VolumePhase::Released;
            Finding::new(format!("{needs}, and the closest, {}, {}", volume.key.name, unsuitable(volume, claim, why)))
                .pattern(is_released.then_some(Pattern::ReleasedVolume))
                .blaming(
                    is_released.then(|| case.global("PersistentVolume", &volume.key.name, "spec.claimRef")).flatten(),
                )
        }
        _ => Finding::new(format!("{needs}, and none is free")),
    };
    Finding { pattern: finding.pattern.or(Some(Pattern::NoMatchingVolume)), ..finding }
        .blaming(case.neighbour(CLAIM, name, "spec"))
        .advising(format!(
            "Create a PersistentVolume {class} with at least {}, for {}.",
            claim.size.bytes(),
            words::all(claim.modes.names())
        ))
}

fn with_class<'a>(case: &'a Case, name: &Sym) -> Option<(&'a Arc<Claim>, &'a Arc<StorageClass>)> {
    let claim = find(case, name)?;
    Some((claim, case.cluster().storage_classes.named(claim.class_name()?)?))
}

/// For a claim that waits for the scheduler.
pub fn unbindable(case: &Case, name: &Sym, nodes: &NodeSet) -> Finding {
    let Some((claim, class)) = with_class(case, name) else { return Finding::default() };
    if let Some(node) = &claim.selected_node {
        let gone = if case.nodes().id(node).is_none() { ", which no longer exists" } else { "" };
        return Finding::new(format!("the selected-node annotation of claim {name} ties it to node {node}{gone}"))
            .pattern(Pattern::StaleSelectedNode)
            .blaming(case.neighbour(CLAIM, name, "metadata.annotations[volume.kubernetes.io/selected-node]"));
    }
    match &class.allowed_topologies {
        Some(allowed) if class.provisions() => {
            let allowed = allowed.terms.iter().map(|term| term.labels.iter().join(",")).take(3).join(" or ");
            let (class, nodes) = (&class.key.name, case.name_nodes(nodes));
            Finding::new(format!(
                "class {class} makes a volume for claim {name} only on nodes with {allowed}, which rules out {nodes}"
            ))
            .pattern(Pattern::NoAllowedTopology)
            .blaming(case.global("StorageClass", class, "allowedTopologies"))
            .blaming(case.neighbour(CLAIM, name, "spec.storageClassName"))
        }
        _ => no_volume(case, claim, Some(nodes)),
    }
}

pub fn no_capacity(case: &Case, name: &Sym, nodes: &NodeSet) -> Finding {
    let Some((claim, class)) = with_class(case, name) else { return Finding::default() };
    let (driver, size, place) = (&class.provisioner, claim.size.bytes(), case.name_nodes(nodes));
    let reaching = volume_binding::capacities(case.cluster(), class).filter(|capacity| {
        capacity.topology.as_ref().is_some_and(|topology| case.nodes().matching_labels(topology).intersects(nodes))
    });
    match reaching.map(|capacity| capacity.largest.unwrap_or_default()).max() {
        Some(most) => Finding::new(format!("claim {name} wants {size} of class {}, and driver {driver} reports at most {} for {place}", class.key.name, most.bytes()))
            .pattern(Pattern::CapacityTooSmall)
            .blaming(case.neighbour(CLAIM, name, "spec.resources.requests.storage"))
            .advising(format!("Add storage, or create claim {name} again with at most {}.", most.bytes())),
        None => Finding::new(format!("driver {driver} says that it publishes its capacity, but has published none of class {} for {place}, so claim {name} gets no volume", class.key.name))
            .pattern(Pattern::CapacityNotPublished)
            .blaming(case.global("CSIDriver", driver, "spec.storageCapacity"))
            .blaming(case.neighbour(CLAIM, name, "spec.storageClassName"))
            .advising(format!("Run the provisioner of {driver} with capacity tracking, or set storageCapacity: false on its CSIDriver.")),
    }
}
