//! VolumeRestrictions: ReadWriteOncePod claims.

use unpend_model::{AccessModes, Cluster, Key, NodeId, Pod, VolumeSource};

use super::{Change, Constraint, Setup};
use crate::{Check, Unknown};

struct Exclusive(Vec<Key>);

pub(super) fn prepare(setup: &mut Setup) {
    let (cluster, pod) = (setup.cluster, setup.pod);
    for volume in &pod.volumes {
        if let VolumeSource::InlineDisk(field) = &volume.source {
            setup.doubt(Unknown::Unmodelled(format!("an in-tree disk ({field}) written into the pod")));
        }
    }
    let is_exclusive = |key: &Key| cluster.claims.get(key).is_some_and(|c| c.modes.contains(AccessModes::ONCE_POD));
    let mut claims: Vec<Key> = named_claims(pod).filter(is_exclusive).collect();
    claims.sort();
    claims.dedup();
    if !claims.is_empty() {
        setup.add(Check::ClaimInUse, Exclusive(claims));
    }
}

fn named_claims(pod: &Pod) -> impl Iterator<Item = Key> {
    pod.claims().filter(|(volume, _)| matches!(volume.source, VolumeSource::Claim(_))).map(|(_, key)| key)
}

impl Exclusive {
    fn in_use(&self, cluster: &Cluster) -> i64 {
        let is_held = |key: &&Key| cluster.claim_users(key).iter().any(|node| cluster.nodes.all().contains(*node));
        self.0.iter().filter(is_held).count() as i64
    }
}

impl Constraint for Exclusive {
    fn rejects(&self, cluster: &Cluster, _: NodeId, change: Change) -> bool {
        // With no claim in use the scheduler skips the plugin, and so overlooks those of nominated pods.
        let in_use = self.in_use(cluster);
        in_use > 0 && in_use + change.extra > 0
    }

    fn weight(&self, other: &Pod, _: NodeId) -> i64 {
        named_claims(other).filter(|key| self.0.contains(key)).count() as i64
    }
}
