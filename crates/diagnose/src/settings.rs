//! What a diagnosis depends on apart from the cluster.

use std::{sync::Arc, time::Instant};

use unpend_model::{Cluster, Time};
use unpend_sim::SchedulerConfig;

use crate::Outage;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `None` for a saved cluster, whose answers must not change as the file ages.
    pub now: Option<Time>,
    pub audience: Audience,
    pub scheduler: Arc<SchedulerConfig>,
    /// The search for remedies stops here, and the answer says that it did.
    pub deadline: Option<Instant>,
    /// What a what-if has taken out of service. A fix that brings it back answers another question.
    pub outage: Arc<Outage>,
    /// Only causes are wanted.
    pub skips_fixes: bool,
}

/// Who will read the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    /// Someone who can already read all that we read.
    #[default]
    Everything,
    /// A tenant, who is given only counts for other namespaces.
    OwnNamespace,
}

impl Settings {
    /// When a what-if stops very many workloads they share its cause, and a search for each would only repeat itself.
    pub(crate) fn most_with_fixes(cluster: &Cluster) -> usize {
        if cluster.nodes.all().len() > 500 { 50 } else { 500 }
    }

    /// `None` where there is no clock.
    pub(crate) fn has_passed(&self, seconds: i64, since: Time) -> Option<bool> {
        self.now.map(|now| now.seconds_since(since) >= seconds)
    }

    pub(crate) fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
