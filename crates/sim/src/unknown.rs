//! What keeps the simulator from being sure.

use unpend_model::{Kind, Sym};

/// Something that bears on a pod and that we cannot see or do not model. With any of them, no node is known to fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The reason is in the cluster's coverage.
    Unread(Kind),
    /// One of the coverage's gaps.
    Gap(String),
    /// The pod names a scheduler for which we have no profile.
    Scheduler(Sym),
    /// A noun phrase for something that the pod, a device or the profile uses.
    Unmodelled(String),
}
