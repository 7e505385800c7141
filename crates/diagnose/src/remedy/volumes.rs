//! Claims that get no volume. Nothing here deletes a claim that has ever held data.

use std::sync::Arc;

use serde_json::json;
use unpend_model::{Claim, Cluster, Key, Kind, Object, StorageClass, Sym, Volume, VolumePhase, VolumeSource};
use unpend_sim::{Check, ClaimProblem, admission::claims, filter::volume_binding::Mismatch};

use super::{
    Stall, command,
    plan::{Harm, Plan, Step},
};
use crate::{
    cause::claims::{closest_volume, find, similar_claim},
    words,
};

const CLAIM: Kind = Kind::PersistentVolumeClaim;

pub fn propose(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    let plans = case.conflict.deciding.iter().chain(&case.conflict.confining).flat_map(|check| match check {
        Check::Claim(name, ClaimProblem::Missing) => Vec::from_iter(rename(stall, name)),
        Check::Claim(name, ClaimProblem::Unbound) | Check::VolumeBinding(name) | Check::StorageCapacity(name) => {
            // A claim that only the trial has made is not there for a command to change.
            let claim = find(case, name)
                .and_then(|claim| stall.plan.world.claims.get(&claim.key))
                .filter(|_| !stall.plan.has(&topic(name)));
            let fixes = claim.map(|claim| {
                [forget_node, reuse_released, choose_class, supply_class].map(|propose| propose(stall, claim))
            });
            fixes.into_iter().flatten().flatten().collect()
        }
        _ => Vec::new(),
    });
    plans.collect()
}

fn topic(claim: &Sym) -> String {
    format!("claim {claim}")
}

fn rename(stall: &Stall, missing: &Sym) -> Option<Plan> {
    let meant = similar_claim(stall.case, missing)?;
    let at = stall
        .plan
        .draft
        .template
        .volumes
        .iter()
        .position(|volume| volume.source == VolumeSource::Claim(missing.clone()))?;
    let step = Step::new(topic(missing), Harm::Correction, format!("Use claim {meant} in place of {missing}"))
        .risk(format!("The pod will write to whatever {meant} holds: check that it is the right one."));
    Some(stall.plan.with(step, |plan| {
        let template = &mut plan.draft.template;
        template.volumes = template.volumes.edited(|all| all[at].source = VolumeSource::Claim(meant));
    }))
}

fn forget_node(stall: &Stall, claim: &Claim) -> Option<Plan> {
    let node = claim.selected_node.as_ref()?;
    let words = ["annotate", &command::reference(CLAIM, &claim.key), "volume.kubernetes.io/selected-node-"];
    let step = Step::new(
        topic(&claim.key.name),
        Harm::Correction,
        format!("Remove the selected-node annotation ({node}) from claim {}", claim.key.name),
    )
    .running(command::kubectl(&claim.key, words));
    Some(stall.plan.with(step, |plan| {
        _ = plan.world.apply(Object::PersistentVolumeClaim(Box::new(Claim { selected_node: None, ..claim.clone() })))
    }))
}

fn reuse_released(stall: &Stall, claim: &Claim) -> Option<Plan> {
    let (volume, why) = closest_volume(&stall.plan.world, claim)?;
    // Another tenant's leftover data is not ours to offer.
    let was_ours = volume.claim.as_ref().is_some_and(|old| old.key.namespace == claim.key.namespace);
    if why != Mismatch::Taken || volume.phase != VolumePhase::Released || !was_ours {
        return None;
    }
    let change = json!({"spec": {"claimRef": {"name": *claim.key.name, "uid": null, "resourceVersion": null}}});
    let step = Step::new(
        topic(&claim.key.name),
        Harm::NodeUse,
        format!("Give the Released volume {} to claim {}", volume.key.name, claim.key.name),
    )
    .risk("The volume still holds the data of the deleted claim, which the pod will see and may overwrite.")
    .running(command::patch_command(Kind::PersistentVolume, &volume.key, &change));
    Some(stall.plan.with(step, |plan| {
        let held = Some(unpend_model::ClaimRef { key: claim.key.clone(), uid: None });
        let volume = Volume { claim: held, phase: VolumePhase::Available, ..(**volume).clone() };
        plan.world.apply(Object::PersistentVolume(Box::new(volume)));
        claims::create(&mut plan.world, claim.clone());
    }))
}

/// For a claim with no class, or one that does not exist: the class that it most likely wants.
fn likely_class<'a>(world: &'a Cluster, claim: &Claim) -> Option<&'a Arc<StorageClass>> {
    if claim.volume.is_some() || claim.class_name().is_some_and(|name| world.storage_classes.named(name).is_some()) {
        return None;
    }
    let classes = world.storage_classes.sorted();
    let names = classes.iter().map(|class| class.key.name.as_str());
    let similar = claim.class_name().and_then(|wanted| words::near_miss(wanted, names));
    let by_name = similar.and_then(|name| world.storage_classes.named(&name.into()));
    by_name.or(claims::default_class(world)).or(classes.iter().copied().max_by_key(|class| class.provisions()))
}

/// Changes the cluster and not the claim, so that it also serves the claims that a template has yet to make.
fn supply_class(stall: &Stall, claim: &Claim) -> Option<Plan> {
    let model = likely_class(&stall.plan.world, claim)?;
    let (name, reference) = (&model.key.name, command::reference(Kind::StorageClass, &model.key));
    let (class, step) = match &claim.class {
        None => {
            let mark = "storageclass.kubernetes.io/is-default-class=true";
            let step = Step::new("class", Harm::Override, format!("Make {name} the default StorageClass"))
                .risk("Every claim in the cluster that names no class then gets a volume of that one.")
                .running(command::kubectl(&model.key, ["annotate", "--overwrite", &reference, mark]));
            (StorageClass { is_default: true, ..(**model).clone() }, step)
        }
        Some(wanted) if wanted.is_empty() => return None,
        Some(wanted) => {
            let fresh =
                json!({"name": **wanted, "uid": null, "resourceVersion": null, "annotations": null, "labels": null});
            let copy = command::edited_copy(Kind::StorageClass, &model.key, &json!({"metadata": fresh}));
            let step =
                Step::new("class", Harm::Override, format!("Create the StorageClass {wanted} as a copy of {name}"))
                    .risk(format!("Whatever asks for {wanted}, in any namespace, then gets the storage of {name}."))
                    .running(format!("{copy} | kubectl create -f -"));
            (StorageClass { key: Key::global(wanted.clone()), is_default: false, ..(**model).clone() }, step)
        }
    };
    Some(stall.plan.with(step, |plan| {
        plan.world.apply(Object::StorageClass(Box::new(class)));
        let alike = stall.plan.world.unbound_claims.sorted_in(&claim.key.namespace).into_iter();
        alike
            .filter(|other| other.class == claim.class)
            .for_each(|other| claims::create(&mut plan.world, (**other).clone()));
    }))
}

fn choose_class(stall: &Stall, claim: &Claim) -> Option<Plan> {
    let class = likely_class(&stall.plan.world, claim).filter(|_| claim.owner.is_none())?;
    let (name, change) = (&class.key.name, json!({"spec": {"storageClassName": *class.key.name}}));
    let (summary, command) = match claim.class {
        None => (
            format!("Set the storageClassName of claim {} to {name}", claim.key.name),
            command::patch_command(CLAIM, &claim.key, &change),
        ),
        Some(_) => {
            let mut fresh = change.clone();
            fresh["metadata"] = json!({"annotations": {"volume.beta.kubernetes.io/storage-class": null}});
            (
                format!("Create claim {} again with storageClassName {name}; it has never held data", claim.key.name),
                command::recreate(CLAIM, &claim.key, &fresh),
            )
        }
    };
    let step = Step::new(topic(&claim.key.name), Harm::Refinement, summary)
        .risk(format!("Check that class {name} is the kind of storage that you want, and that its provisioner runs."))
        .running(command)
        .manifest(command::manifest(CLAIM, &claim.key, change));
    Some(
        stall
            .plan
            .with(step, |plan| claims::create(&mut plan.world, Claim { class: Some(name.clone()), ..claim.clone() })),
    )
}

/// Lets the scheduler choose the node that `nodeName` had chosen, so that the claim learns of it.
pub fn stop_bypassing(stall: &Stall) -> Vec<Plan> {
    let nodes = stall.case.nodes();
    let node = stall.plan.draft.template.node.as_ref().and_then(|name| nodes.id(name));
    let hostname = node.and_then(|node| nodes.node(node).labels.value(unpend_model::Node::HOSTNAME));
    let plans = hostname.map(|hostname| {
        let key = unpend_model::Node::HOSTNAME;
        let step = Step::new(
            "nodeName",
            Harm::Correction,
            format!("Replace nodeName with the node selector {key}={hostname}"),
        );
        let mut plan =
            stall.plan.editing(step, |spec| spec.node_selector = spec.node_selector.with(key, hostname.clone()));
        plan.draft.template.node = None;
        plan
    });
    Vec::from_iter(plans)
}
