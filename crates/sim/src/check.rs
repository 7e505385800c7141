//! The constraints that a pod can fail.

use unpend_model::{Resource, Sym};

use crate::{
    Plugin,
    filter::dynamic_resources::{DeviceFault, DeviceProblem},
};

/// One constraint of one pod. A plugin has a check for each thing that a person could change apart from the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    /// The pod's affinity names its nodes, as a DaemonSet's does. Nothing else is tested on the others.
    Pinned,
    /// The pod's affinity names nodes, and no name meets all of a term.
    PinnedNowhere,
    Cordon,
    Taint,
    /// The profile's `addedAffinity`.
    EnforcedAffinity,
    NodeSelector,
    NodeAffinity,
    HostPort,
    /// Pod slots too.
    Resource(Resource),
    /// A ReadWriteOncePod claim that another pod holds.
    ClaimInUse,
    VolumeLimit,
    /// The named claim rules out every node.
    Claim(Sym, ClaimProblem),
    /// The node affinity of the named claim's volume.
    VolumeAffinity(Sym),
    /// The named claim can neither find a volume nor have one made.
    VolumeBinding(Sym),
    StorageCapacity(Sym),
    /// The zone and region labels of the named claim's volume.
    VolumeZone(Sym),
    /// The node lacks the key of the spread constraint at this index.
    SpreadLabel(usize),
    Spread(usize),
    PodAffinity,
    /// The pod's own required anti-affinity term at this index.
    PodAntiAffinity(usize),
    ExistingAntiAffinity,
    /// The named ResourceClaim, or template, rules out every node.
    DeviceClaim(Sym, DeviceProblem),
    /// Allocating the named claim ends in an error.
    DeviceFault(Sym, DeviceFault),
    /// The node's free devices cannot meet all the claims that have yet to be allocated.
    Devices,
    /// The named claim's devices are allocated where this node cannot reach them.
    DeviceReach(Sym),
}

/// In the order in which the scheduler comes upon them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClaimProblem {
    Missing,
    /// An ephemeral volume's claim has not been created yet.
    NotCreatedYet,
    Lost(Sym),
    Deleting,
    /// An ephemeral volume's claim belongs to something else.
    NotOwned,
    /// It is not bound, and does not wait for the scheduler.
    Unbound,
    VolumeMissing(Sym),
}

impl Check {
    pub fn plugin(&self) -> Plugin {
        match self {
            Self::Cordon => Plugin::NodeUnschedulable,
            Self::Taint => Plugin::TaintToleration,
            Self::Pinned | Self::PinnedNowhere | Self::EnforcedAffinity | Self::NodeSelector | Self::NodeAffinity => {
                Plugin::NodeAffinity
            }
            Self::HostPort => Plugin::NodePorts,
            Self::Resource(_) => Plugin::NodeResourcesFit,
            Self::ClaimInUse => Plugin::VolumeRestrictions,
            Self::VolumeLimit => Plugin::NodeVolumeLimits,
            Self::Claim(..) | Self::VolumeAffinity(_) | Self::VolumeBinding(_) | Self::StorageCapacity(_) => {
                Plugin::VolumeBinding
            }
            Self::VolumeZone(_) => Plugin::VolumeZone,
            Self::SpreadLabel(_) | Self::Spread(_) => Plugin::PodTopologySpread,
            Self::PodAffinity | Self::PodAntiAffinity(_) | Self::ExistingAntiAffinity => Plugin::InterPodAffinity,
            Self::DeviceClaim(..) | Self::DeviceFault(..) | Self::Devices | Self::DeviceReach(_) => {
                Plugin::DynamicResources
            }
        }
    }

    /// For a check that fails before any node is looked at: its place among those that do.
    pub fn pre_filter_rank(&self) -> Option<u8> {
        match self {
            Self::DeviceClaim(_, DeviceProblem::ClassMissing { .. }) => Some(6),
            // Such a pod does not even enter the queue.
            Self::DeviceClaim(..) => Some(0),
            Self::PinnedNowhere => Some(1),
            Self::Claim(_, ClaimProblem::Missing) => Some(2),
            Self::Claim(_, ClaimProblem::Unbound) => Some(4),
            Self::Claim(_, ClaimProblem::VolumeMissing(_)) => Some(5),
            Self::Claim(..) => Some(3),
            _ => None,
        }
    }

    /// Most plugins stop at a node's first failure. Two go on, and give every reason.
    pub(crate) fn is_reported_with(&self, other: &Self) -> bool {
        self.plugin() == other.plugin() && matches!(self.plugin(), Plugin::NodeResourcesFit | Plugin::VolumeBinding)
    }

    /// Whether it is about which nodes the pod is meant for, as against what is on them.
    pub fn decides_eligibility(&self) -> bool {
        self.plugin() <= Plugin::NodeAffinity
    }
}
