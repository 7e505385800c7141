//! The constraints that a pod can fail.

use unpend_model::{Resource, Sym};

use crate::Plugin;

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
        }
    }

    /// For a check that fails before any node is looked at: its place among those that do.
    pub fn pre_filter_rank(&self) -> Option<u8> {
        match self {
            Self::PinnedNowhere => Some(0),
            Self::Claim(_, ClaimProblem::Missing) => Some(1),
            Self::Claim(_, ClaimProblem::Unbound) => Some(3),
            Self::Claim(_, ClaimProblem::VolumeMissing(_)) => Some(4),
            Self::Claim(..) => Some(2),
            _ => None,
        }
    }

    /// Whether it is about which nodes the pod is meant for, as against what is on them.
    pub fn decides_eligibility(&self) -> bool {
        self.plugin() <= Plugin::NodeAffinity
    }
}
