//! The whole cluster, and the one way to change it.

use std::sync::Arc;

use imbl::OrdMap;
use smallvec::SmallVec;

use crate::{
    Coverage, Devices, Group, GroupId, Kind, LabelSelector, Labels, NodeId, Nodes, Object, Store, Sym, TermHolders,
    index::{Groups, Terms},
    object::*,
};

macro_rules! cluster {
    ($($kind:ident => $field:ident: $object:ty,)*) => {
        /// Clones in constant time. The public tables are for reading: changes go through [`Self::apply`] and
        /// [`Self::remove`], which keep the indexes in step.
        #[derive(Clone, Default)]
        pub struct Cluster {
            pub coverage: Arc<Coverage>,
            pub nodes: Nodes,
            pub pods: Store<Pod>,
            /// The pods that wait for a node.
            pub pending: Store<Pod>,
            /// The pending pods for which the scheduler holds room on a node.
            pub nominated: Store<Pod>,
            /// The pods that hold room on a node although they have been deleted.
            pub terminating: Store<Pod>,
            pub claims: Store<Claim>,
            pub unbound_claims: Store<Claim>,
            pub volumes: Store<Volume>,
            /// The volumes that no claim is bound to yet.
            pub spare_volumes: Store<Volume>,
            pub attachments: Store<Attachment>,
            pub devices: Devices,
            $(pub $field: Store<$object>,)*
            groups: Groups,
            terms: Terms,
            claim_users: OrdMap<(usize, usize), ClaimUsers>,
        }

        impl Cluster {
            /// Adds or replaces an object, and says whether that changed anything that we keep.
            pub fn apply(&mut self, object: Object) -> bool {
                match object {
                    Object::Pod(pod) => self.put_pod(*pod),
                    Object::Node(node) => self.put_node(*node),
                    Object::CSINode(csi) => self.set_csi_node(&csi.key.name.clone(), Some(*csi)),
                    Object::PersistentVolumeClaim(claim) => {
                        self.claims.update_with_subset(*claim, &mut self.unbound_claims, |claim| claim.bound_volume().is_none())
                    }
                    Object::PersistentVolume(volume) => {
                        self.volumes.update_with_subset(*volume, &mut self.spare_volumes, |volume| volume.phase != VolumePhase::Bound)
                    }
                    Object::VolumeAttachment(attachment) => self.put_attachment(*attachment),
                    Object::ResourceSlice(slice) => self.devices.put_slice(*slice),
                    Object::ResourceClaim(claim) => self.devices.put_claim(*claim),
                    $(Object::$kind(object) => self.$field.update(*object),)*
                }
            }

            /// Says whether the object was there.
            pub fn remove(&mut self, kind: Kind, key: &Key) -> bool {
                match kind {
                    Kind::Pod => self.take_pod(key).is_some(),
                    Kind::Node => self.take_node(&key.name),
                    Kind::CSINode => self.set_csi_node(&key.name, None),
                    Kind::PersistentVolumeClaim => self.unbound_claims.remove(key).is_some() | self.claims.remove(key).is_some(),
                    Kind::PersistentVolume => self.spare_volumes.remove(key).is_some() | self.volumes.remove(key).is_some(),
                    Kind::VolumeAttachment => self.take_attachment(key),
                    Kind::ResourceSlice => self.devices.take_slice(key),
                    Kind::ResourceClaim => self.devices.take_claim(key),
                    $(Kind::$kind => self.$field.remove(key).is_some(),)*
                }
            }

            /// In no particular order.
            pub fn keys(&self, kind: Kind) -> Vec<Key> {
                match kind {
                    Kind::Pod => self.pods.keys(),
                    Kind::Node => self.nodes.keys_with(|host| host.node.as_ref().map(|node| &node.key)),
                    Kind::CSINode => self.nodes.keys_with(|host| host.csi.as_ref().map(|csi| &csi.key)),
                    Kind::PersistentVolumeClaim => self.claims.keys(),
                    Kind::PersistentVolume => self.volumes.keys(),
                    Kind::VolumeAttachment => self.attachments.keys(),
                    Kind::ResourceSlice => self.devices.slices.keys(),
                    Kind::ResourceClaim => self.devices.claims.keys(),
                    $(Kind::$kind => self.$field.keys(),)*
                }
            }
        }
    };
}

cluster! {
    Namespace => namespaces: Namespace,
    LimitRange => limit_ranges: LimitRange,
    ResourceQuota => quotas: Quota,
    Service => services: Service,
    Event => events: Event,
    ReplicationController => replication_controllers: Workload,
    Deployment => deployments: Workload,
    ReplicaSet => replica_sets: Workload,
    StatefulSet => stateful_sets: Workload,
    DaemonSet => daemon_sets: Workload,
    Job => jobs: Workload,
    CronJob => cron_jobs: Workload,
    StorageClass => storage_classes: StorageClass,
    CSIDriver => csi_drivers: CsiDriver,
    CSIStorageCapacity => storage_capacities: StorageCapacity,
    PriorityClass => priority_classes: PriorityClass,
    PodDisruptionBudget => budgets: DisruptionBudget,
    RuntimeClass => runtime_classes: RuntimeClass,
    DeviceClass => device_classes: DeviceClass,
    DeviceTaintRule => device_taint_rules: DeviceTaintRule,
    ResourceClaimTemplate => device_claim_templates: DeviceClaim,
}

/// The node of each placed pod that names a claim. The pods keep the claim's interned names alive.
type ClaimUsers = SmallVec<[NodeId; 2]>;

impl Cluster {
    pub fn coverage_mut(&mut self) -> &mut Coverage {
        Arc::make_mut(&mut self.coverage)
    }

    /// `None` for a kind that is not among [`Kind::WORKLOADS`].
    pub fn workloads(&self, kind: Kind) -> Option<&Store<Workload>> {
        Some(match kind {
            Kind::Deployment => &self.deployments,
            Kind::ReplicaSet => &self.replica_sets,
            Kind::StatefulSet => &self.stateful_sets,
            Kind::DaemonSet => &self.daemon_sets,
            Kind::Job => &self.jobs,
            Kind::CronJob => &self.cron_jobs,
            Kind::ReplicationController => &self.replication_controllers,
            _ => return None,
        })
    }

    /// The workload that a reference points to, if it is of a kind that we read.
    pub fn workload(&self, namespace: &Sym, owner: &Owner) -> Option<&Arc<Workload>> {
        self.workloads(owner.known_kind()?)?.get(&Key::new(namespace.clone(), owner.name.clone()))
    }

    /// The top controller that references lead to. A bare pod is its own.
    pub fn top_owner(&self, pod: &Pod) -> Owner {
        match &pod.owner {
            Some(owner) if owner.kind != "Node" => self.top_above(&pod.key.namespace, owner).clone(),
            _ => Owner::new(Kind::Pod, &pod.key.name, &pod.uid),
        }
    }

    /// The top controller above `owner`, which may be `owner` itself.
    pub fn top_above<'a>(&'a self, namespace: &Sym, owner: &'a Owner) -> &'a Owner {
        // Bounded, because references can form a cycle.
        let above = |owner: &&'a Owner| self.workload(namespace, owner)?.owner.as_deref();
        std::iter::successors(Some(owner), above).take(8).last().unwrap_or(owner)
    }

    /// The pods under `owner`, directly or through the workloads that it owns, finished ones included.
    pub fn pods_under(&self, namespace: &Sym, owner: &Owner) -> Vec<&Arc<Pod>> {
        if owner.known_kind() == Some(Kind::Pod) {
            return Vec::from_iter(self.pods.get(&Key::new(namespace.clone(), owner.name.clone())));
        }
        let mut pods = self.pods.owned_by(namespace, &owner.kind, &owner.name);
        for workload in self.workloads_under(namespace, owner) {
            pods.extend(self.pods.owned_by(namespace, workload.kind.name(), &workload.key.name));
        }
        pods
    }

    /// The workloads below `owner`, at any depth.
    pub fn workloads_under(&self, namespace: &Sym, owner: &Owner) -> Vec<&Arc<Workload>> {
        let children = |kind: &str, name: &Sym| {
            let stores = Kind::WORKLOADS.into_iter().filter_map(|kind| self.workloads(kind));
            stores.flat_map(|store| store.owned_by(namespace, kind, name)).collect::<Vec<_>>()
        };
        let mut found = children(&owner.kind, &owner.name);
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            let mut below = children(parent.kind.name(), &parent.key.name);
            below.retain(|child| !found.iter().any(|known| Arc::ptr_eq(known, child)));
            found.extend(below);
            next += 1;
        }
        found
    }

    /// The placed pods that `selector` matches, in one namespace or in all, as groups in the order of their ids.
    pub fn groups_matching(&self, namespace: Option<&Sym>, selector: &LabelSelector) -> Vec<(GroupId, &Group)> {
        self.groups.matching(namespace, selector)
    }

    /// Every [`GroupId::index`] is below this.
    pub fn group_bound(&self) -> usize {
        self.groups.bound()
    }

    /// Includes every term of a placed pod whose selector matches `labels`, in no particular order.
    pub fn terms_about(&self, labels: &Labels) -> impl Iterator<Item = &TermHolders> + use<'_> {
        self.terms.candidates(labels)
    }

    /// The node of each placed pod that names this claim. The node may be gone.
    pub fn claim_users(&self, claim: &Key) -> &[NodeId] {
        self.claim_users.get(&(claim.namespace.address(), claim.name.address())).map_or(&[], |nodes| nodes)
    }

    pub fn put_pod(&mut self, pod: Pod) -> bool {
        if self.pods.get(&pod.key).is_some_and(|old| **old == pod) {
            return false;
        }
        self.take_pod(&pod.key);
        let pod = Arc::new(pod);
        if let Some(name) = occupied_node(&pod) {
            let node = self.nodes.edit(name, |node, host| {
                host.admit(&pod, self.groups.add(&pod, node));
                node
            });
            self.terms.add(&pod, node);
            if pod.terminating.is_some() {
                self.terminating.insert(pod.clone());
            }
            named_claims(&pod).for_each(|claim| self.claim_users.entry(claim).or_default().push(node));
        } else if pod.awaits_node() {
            self.pending.insert(pod.clone());
            if pod.notes.nominated_node.is_some() {
                self.nominated.insert(pod.clone());
            }
        }
        self.pods.insert(pod);
        true
    }

    pub fn take_pod(&mut self, key: &Key) -> Option<Arc<Pod>> {
        self.pods.get(key)?;
        let pod = self.pods.remove(key)?;
        let Some(name) = occupied_node(&pod) else {
            self.pending.remove(key);
            self.nominated.remove(key);
            return Some(pod);
        };
        let node = self.nodes.edit(name, |node, host| {
            host.release(&pod);
            node
        });
        self.groups.remove(&pod, node);
        self.terms.remove(&pod, node);
        if pod.terminating.is_some() {
            self.terminating.remove(key);
        }
        for claim in named_claims(&pod) {
            let users = self.claim_users.entry(claim).or_default();
            if let Some(at) = users.iter().position(|user| *user == node) {
                users.swap_remove(at);
            }
            if users.is_empty() {
                self.claim_users.remove(&claim);
            }
        }
        Some(pod)
    }

    pub fn put_node(&mut self, node: Node) -> bool {
        let changed = self.nodes.named(node.name()).and_then(|host| host.node.as_deref()) != Some(&node);
        if changed {
            self.nodes.set(&node.name().clone(), Some(Arc::new(node)));
        }
        changed
    }

    fn take_node(&mut self, name: &Sym) -> bool {
        self.nodes.id(name).inspect(|_| self.nodes.set(name, None)).is_some()
    }

    fn set_csi_node(&mut self, name: &Sym, csi: Option<CsiNode>) -> bool {
        let csi = csi.map(Arc::new);
        self.nodes.edit(name, |_, host| std::mem::replace(&mut host.csi, csi.clone()) != csi)
    }

    fn put_attachment(&mut self, attachment: Attachment) -> bool {
        if self.attachments.get(&attachment.key).is_some_and(|old| **old == attachment) {
            return false;
        }
        self.take_attachment(&attachment.key);
        let attachment = Arc::new(attachment);
        self.nodes.edit(&attachment.node, |_, host| Arc::make_mut(&mut host.attachments).push(attachment.clone()));
        self.attachments.insert(attachment);
        true
    }

    fn take_attachment(&mut self, key: &Key) -> bool {
        let Some(old) = self.attachments.remove(key) else { return false };
        self.nodes.edit(&old.node, |_, host| Arc::make_mut(&mut host.attachments).retain(|known| known.key != *key));
        true
    }
}

/// A terminating pod holds its room, and a finished one does not.
fn occupied_node(pod: &Pod) -> Option<&Sym> {
    pod.node.as_ref().filter(|_| pod.phase != Phase::Finished)
}

fn named_claims(pod: &Pod) -> impl Iterator<Item = (usize, usize)> {
    pod.volumes.iter().filter_map(|volume| match &volume.source {
        VolumeSource::Claim(name) => Some((pod.key.namespace.address(), name.address())),
        _ => None,
    })
}
