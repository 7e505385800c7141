//! NodeVolumeLimits: how many volumes each CSI driver can attach to a node.

use rustc_hash::FxHashSet;
use unpend_model::{Cluster, Key, Kind, NodeId, Pod, Sym};

use super::{Change, Constraint, Setup};
use crate::Check;

pub struct Attachments {
    wanted: FxHashSet<Disk>,
    counts_attachment_objects: bool,
}

/// A driver, and its handle for the disk, or else the claim for which it has yet to make one.
type Disk = (Sym, Key);

/// A driver that would go over its limit on a node.
pub struct Excess {
    pub driver: Sym,
    pub limit: usize,
    pub attached: usize,
    pub wanted: usize,
}

pub(super) fn prepare(setup: &mut Setup) {
    let wanted: FxHashSet<Disk> = disks(setup.cluster, setup.pod).collect();
    if !wanted.is_empty() {
        let counts_attachment_objects = setup.cluster.coverage.simulated_version().minor >= 32;
        setup.sees(Kind::CSINode);
        if counts_attachment_objects {
            setup.sees(Kind::VolumeAttachment);
        }
        setup.add(Check::VolumeLimit, Attachments { wanted, counts_attachment_objects });
    }
}

fn disks(cluster: &Cluster, pod: &Pod) -> impl Iterator<Item = Disk> {
    pod.claims().filter_map(|(_, key)| {
        let claim = cluster.claims.get(&key)?;
        match claim.volume.as_ref().and_then(|name| cluster.volumes.named(name)) {
            Some(volume) => volume.disk.as_ref().map(|(driver, handle)| (driver.clone(), Key::global(handle.clone()))),
            None => Some((driver_of(&cluster.storage_classes.named(claim.class_name()?)?.provisioner), key)),
        }
    })
}

/// In-tree provisioners have been handed over to CSI drivers.
fn driver_of(provisioner: &Sym) -> Sym {
    match provisioner.as_str() {
        "kubernetes.io/aws-ebs" => "ebs.csi.aws.com".into(),
        "kubernetes.io/gce-pd" => "pd.csi.storage.gke.io".into(),
        "kubernetes.io/azure-disk" => "disk.csi.azure.com".into(),
        "kubernetes.io/cinder" => "cinder.csi.openstack.org".into(),
        _ => provisioner.clone(),
    }
}

impl Attachments {
    pub fn excess(&self, cluster: &Cluster, node: NodeId) -> Option<Excess> {
        self.excess_after(cluster, node, Change::default())
    }

    fn excess_after(&self, cluster: &Cluster, node: NodeId, change: Change) -> Option<Excess> {
        let host = cluster.nodes.host(node);
        let added = change.added.iter().map(|pod| pod.volumes.len()).sum::<usize>();
        let ceiling = host.volume_uses as usize + host.attachments.len() + added + self.wanted.len();
        let limits = host.csi.as_ref()?.drivers.iter().filter_map(|(driver, limit)| Some((driver, (*limit)? as usize)));
        let mut at_risk = limits
            .filter(|(driver, limit)| ceiling > *limit && self.wanted.iter().any(|disk| disk.0 == **driver))
            .peekable();
        at_risk.peek()?;

        let stays = |pod: &&Pod| !change.removed.iter().any(|gone| std::ptr::eq(*gone, *pod));
        let pods = host.residents.iter().map(|r| &*r.pod).filter(stays).chain(change.added.iter().map(|pod| &**pod));
        let mut attached: FxHashSet<Disk> = pods.flat_map(|pod| disks(cluster, pod)).collect();
        let new: Vec<&Disk> = self.wanted.iter().filter(|disk| !attached.contains(*disk)).collect();
        attached.extend(host.attachments.iter().filter(|_| self.counts_attachment_objects).filter_map(|attachment| {
            let (_, handle) = cluster.volumes.named(attachment.volume.as_ref()?)?.disk.as_ref()?;
            Some((attachment.driver.clone(), Key::global(handle.clone())))
        }));
        at_risk.find_map(|(driver, limit)| {
            let wanted = new.iter().filter(|disk| disk.0 == *driver).count();
            let attached = attached.iter().filter(|disk| disk.0 == *driver).count();
            (wanted > 0 && attached + wanted > limit).then(|| Excess {
                driver: driver.clone(),
                limit,
                attached,
                wanted,
            })
        })
    }
}

impl Constraint for Attachments {
    fn rejects(&self, cluster: &Cluster, node: NodeId, change: Change) -> bool {
        self.excess_after(cluster, node, change).is_some()
    }

    fn weight(&self, other: &Pod, _: NodeId) -> i64 {
        other.volumes.len() as i64
    }
}
