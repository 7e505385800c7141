//! Claims, volumes, classes and drivers.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    num::NonZero,
};

use crate::{Key, LabelSelector, Labels, List, NodeSelector, Owner, Quantity, Shared, Sym, Time};

/// A PersistentVolumeClaim, or a template for one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Claim {
    pub key: Key,
    pub uid: Option<ClaimUid>,
    pub owner: Option<Shared<Owner>>,
    pub created: Time,
    pub terminating: bool,
    /// `None` asks for the default class, and the empty name for no class at all.
    pub class: Option<Sym>,
    pub size: Quantity,
    pub modes: AccessModes,
    pub block: bool,
    pub selector: Option<LabelSelector>,
    pub attributes_class: Option<Sym>,
    pub volume: Option<Sym>,
    /// The controller has finished binding it to `volume`.
    pub bind_completed: bool,
    pub lost: bool,
    /// The node for which the scheduler asked the provisioner.
    pub selected_node: Option<Sym>,
}

/// A hash of a claim's uid, which is only ever compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClaimUid(NonZero<u64>);

impl ClaimUid {
    pub fn of(uid: &str) -> Option<Self> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(uid);
        (!uid.is_empty()).then_some(Self(NonZero::<u64>::MIN | hash))
    }
}

impl Claim {
    pub fn class_name(&self) -> Option<&Sym> {
        self.class.as_ref().filter(|name| !name.is_empty())
    }

    pub fn bound_volume(&self) -> Option<&Sym> {
        self.volume.as_ref().filter(|_| self.bind_completed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AccessModes(u8);

impl AccessModes {
    const NAMES: [&str; 4] = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];
    pub const ONCE_POD: Self = Self(1 << 3);

    pub fn from_names(names: &[String]) -> Self {
        let bits = Self::NAMES.iter().enumerate().filter(|(_, known)| names.iter().any(|name| name == *known));
        Self(bits.map(|(bit, _)| 1 << bit).sum())
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().enumerate().filter(move |(bit, _)| self.0 & (1 << bit) != 0).map(|(_, name)| name)
    }

    pub fn contains(self, wanted: Self) -> bool {
        self.0 & wanted.0 == wanted.0
    }
}

/// A PersistentVolume.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Volume {
    pub key: Key,
    pub labels: Labels,
    pub terminating: bool,
    pub class: Option<Sym>,
    pub size: Quantity,
    pub modes: AccessModes,
    pub block: bool,
    pub attributes_class: Option<Sym>,
    pub node_affinity: Option<NodeSelector>,
    pub claim: Option<ClaimRef>,
    pub phase: VolumePhase,
    /// The CSI driver, and its name for the disk.
    pub disk: Option<(Sym, Sym)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClaimRef {
    pub key: Key,
    pub uid: Option<ClaimUid>,
}

impl Volume {
    pub fn is_reserved_for(&self, claim: &Claim) -> bool {
        self.claim.as_ref().is_some_and(|held| held.key == claim.key && (held.uid.is_none() || held.uid == claim.uid))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VolumePhase {
    #[default]
    Pending,
    Available,
    Bound,
    Released,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StorageClass {
    pub key: Key,
    pub created: Time,
    pub provisioner: Sym,
    pub waits_for_consumer: bool,
    pub is_default: bool,
    pub allowed_topologies: Option<NodeSelector>,
}

impl StorageClass {
    pub fn provisions(&self) -> bool {
        !self.provisioner.is_empty() && self.provisioner != "kubernetes.io/no-provisioner"
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CsiNode {
    pub key: Key,
    /// Each driver on the node, with how many volumes it can attach.
    pub drivers: List<(Sym, Option<i32>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CsiDriver {
    pub key: Key,
    pub tracks_capacity: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StorageCapacity {
    pub key: Key,
    pub class: Sym,
    /// `None` reaches no node.
    pub topology: Option<LabelSelector>,
    /// The largest volume that can be made.
    pub largest: Option<Quantity>,
}

/// A VolumeAttachment.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub key: Key,
    pub node: Sym,
    pub driver: Sym,
    pub volume: Option<Sym>,
}
