//! The controllers that make pods from a template.

use std::fmt;

use crate::{Claim, Key, Kind, LabelSelector, Labels, List, Manager, Owner, PodSpec, PodVolume, Shared, Sym, Time};

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub kind: Kind,
    pub key: Key,
    pub uid: Box<str>,
    pub owner: Option<Shared<Owner>>,
    pub created: Time,
    pub terminating: bool,
    pub manager: Option<Manager>,
    /// How many pods it wants at once. A DaemonSet's is what its controller last reported.
    pub replicas: i32,
    /// `spec.replicas` is written out. Applying a manifest without it keeps the live count.
    pub replicas_given: bool,
    pub selector: Option<LabelSelector>,
    pub template: Template,
    pub strategy: Strategy,
    pub claim_templates: List<Claim>,
    pub first_ordinal: i32,
    /// A StatefulSet's `podManagementPolicy: Parallel`.
    pub starts_all_at_once: bool,
    /// A paused Deployment, or a suspended or finished Job.
    pub halted: bool,
    /// The revision number of a Deployment's ReplicaSet, or of a DaemonSet's template.
    pub revision: i64,
    /// The `controller-revision-hash` of a StatefulSet's newest pods.
    pub update_revision: Option<Sym>,
    /// Why the API server refuses its pods, from the `ReplicaFailure` condition.
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub message: Sym,
    pub since: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Template {
    pub labels: Labels,
    pub spec: Shared<PodSpec>,
    pub volumes: List<PodVolume>,
    pub node: Option<Sym>,
}

/// How a workload replaces its pods when the template changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Rolling {
        max_surge: Share,
        max_unavailable: Share,
    },
    /// A StatefulSet's: one pod at a time, from the highest ordinal down to `partition`.
    Ordered {
        partition: i32,
    },
    Recreate,
    /// Existing pods stay as they are until someone deletes them.
    OnDelete,
}

/// A count of pods, or a percentage of the replicas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Count(i32),
    Percent(i32),
}

impl Share {
    pub fn rounded_down(self, total: usize) -> usize {
        self.hundredths(total) / 100
    }

    pub fn rounded_up(self, total: usize) -> usize {
        self.hundredths(total).div_ceil(100)
    }

    fn hundredths(self, total: usize) -> usize {
        match self {
            Self::Count(count) => count.max(0) as usize * 100,
            Self::Percent(percent) => percent.max(0) as usize * total,
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Workload {
    /// The label that tells one revision of a Deployment's pods from the next.
    pub const TEMPLATE_HASH: &str = "pod-template-hash";

    pub fn as_owner(&self) -> Owner {
        Owner::new(self.kind, &self.key.name, &self.uid)
    }

    pub fn wanted(&self) -> usize {
        self.replicas.max(0) as usize
    }
}
