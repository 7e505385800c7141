//! A pod: the parts that differ between replicas, around a shared spec.

use crate::{Claim, Footprint, Key, Labels, List, Manager, Owner, PodSpec, Running, Shared, Sym, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub key: Key,
    pub uid: Box<str>,
    pub labels: Labels,
    /// The controller, if there is one.
    pub owner: Option<Shared<Owner>>,
    pub spec: Shared<PodSpec>,
    /// Apart from the spec, which replicas with claims of their own can then still share.
    pub volumes: List<PodVolume>,
    pub footprint: Shared<Footprint>,
    pub node: Option<Sym>,
    pub phase: Phase,
    pub created: Time,
    pub started: Option<Time>,
    /// When its deletion is due.
    pub terminating: Option<Time>,
    pub notes: Shared<PodNotes>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Pending,
    Running,
    Finished,
}

/// What few pods have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodNotes {
    pub nominated_node: Option<Sym>,
    /// The `PodScheduled` condition, while it is false.
    pub verdict: Option<Verdict>,
    /// Why the kubelet has not started a pod that has a node.
    pub kubelet_report: Option<Sym>,
    /// The scheduler chose it as a victim.
    pub preempted: bool,
    /// Carries `unpend.dev/ignore`.
    pub ignored: bool,
    /// The LimitRanger's own record of the figures that it set.
    pub limit_ranger: Option<Sym>,
    /// A vertical autoscaler's record of the figures that it set.
    pub vertical_autoscaler: Option<Sym>,
    pub manager: Option<Manager>,
    /// Containers whose granted resources differ from their spec.
    pub resizing: List<Running>,
    /// For each of the spec's device claims that comes from a template, the ResourceClaim made for it, if one is needed.
    pub device_claims: List<(Sym, Option<Sym>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Verdict {
    pub reason: Sym,
    pub message: Sym,
    pub since: Time,
}

/// A volume that bears on scheduling.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodVolume {
    pub name: Sym,
    pub source: VolumeSource,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VolumeSource {
    Claim(Sym),
    /// A claim made for the pod from this template.
    Ephemeral(Shared<Claim>),
    /// An in-tree disk written into the pod, by its field name, such as `awsElasticBlockStore`.
    InlineDisk(Sym),
}

impl Pod {
    pub fn priority(&self) -> i32 {
        self.spec.priority.unwrap_or(0)
    }

    /// Whether a scheduler has yet to give it a node.
    pub fn awaits_node(&self) -> bool {
        self.node.is_none() && self.phase != Phase::Finished && self.terminating.is_none()
    }

    /// Whether it runs, or is meant to.
    pub fn is_active(&self) -> bool {
        self.phase != Phase::Finished && self.terminating.is_none()
    }

    /// The claim behind each volume that has one.
    pub fn claims(&self) -> impl Iterator<Item = (&PodVolume, Key)> {
        self.volumes.iter().filter_map(|volume| match &volume.source {
            VolumeSource::Claim(name) => Some((volume, self.key.sibling(name))),
            VolumeSource::Ephemeral(_) => {
                Some((volume, self.key.sibling(&format!("{}-{}", self.key.name, volume.name).into())))
            }
            VolumeSource::InlineDisk(_) => None,
        })
    }

    /// Replaces the spec, and the footprint that follows from it.
    pub fn set_spec(&mut self, spec: PodSpec) {
        self.footprint = Shared::new(Footprint::of(&spec, &self.notes.resizing));
        self.spec = Shared::new(spec);
    }
}
