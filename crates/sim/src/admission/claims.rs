//! What becomes of a new claim before the scheduler sees it.

use std::sync::Arc;

use unpend_model::{Claim, Cluster, Key, Kind, Object, Owner, Pod, Shared, StorageClass, Volume, VolumeSource};

use crate::filter::volume_binding::{bind, candidates};

/// Stores a claim with its default class. Unless that class waits for the scheduler, the claim is bound to the smallest
/// volume that suits it, or to a new one: the provisioner is trusted to answer, with a disk that its allowed nodes reach.
pub fn create(cluster: &mut Cluster, mut claim: Claim) {
    claim.class = claim.class.or_else(|| default_class(cluster).map(|class| class.key.name.clone()));
    let class = claim.class_name().and_then(|name| cluster.storage_classes.named(name));
    let volume = match &claim.volume {
        Some(name) => cluster.spare_volumes.named(name).map(|volume| (**volume).clone()),
        None if class.is_some_and(|class| class.waits_for_consumer) => None,
        None => candidates(cluster, &claim).first().map(|volume| Volume::clone(volume)).or_else(|| {
            let class = class.filter(|class| class.provisions())?;
            let key = Key::global(format!("pvc-{}-{}", claim.key.namespace, claim.key.name));
            Some(Volume {
                class: Some(class.key.name.clone()),
                size: claim.size,
                modes: claim.modes,
                node_affinity: class.allowed_topologies.clone(),
                disk: Some((class.provisioner.clone(), key.name.clone())),
                key,
                ..Volume::default()
            })
        }),
    };
    match volume.filter(|volume| volume.claim.is_none() || volume.is_reserved_for(&claim)) {
        Some(volume) => bind(&claim, &volume).into_iter().for_each(|object| _ = cluster.apply(object)),
        None => _ = cluster.apply(Object::PersistentVolumeClaim(Box::new(claim))),
    }
}

/// Of several, the newest.
pub fn default_class(cluster: &Cluster) -> Option<&Arc<StorageClass>> {
    cluster
        .storage_classes
        .sorted()
        .into_iter()
        .rev()
        .filter(|class| class.is_default)
        .max_by_key(|class| class.created)
}

pub(crate) fn create_ephemeral(cluster: &mut Cluster, pod: &Pod) {
    for (volume, key) in pod.claims() {
        if let VolumeSource::Ephemeral(template) = &volume.source {
            let owner = Some(Shared::new(Owner::new(Kind::Pod, &pod.key.name, &pod.uid)));
            create(cluster, Claim { key, owner, ..(**template).clone() });
        }
    }
}
