//! Sorts the mirror's change counts by what they could do to an answer.

use unpend_live::View;
use unpend_model::Kind;

/// Counters that only grow. Equal values mean that nothing of that sort has happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Changes {
    /// What decides which workloads are stuck.
    pub membership: u64,
    /// What changes seldom and matters often: nodes, volumes, classes, devices.
    pub structure: u64,
    pub any: u64,
}

impl Changes {
    pub fn of(view: &View) -> Self {
        let mut changes = Self { membership: view.pending_changes, ..Self::default() };
        for (kind, state) in view.kinds.iter() {
            let is_workload = Kind::WORKLOADS.contains(kind);
            changes.any += state.changes;
            if is_workload || matches!(kind, Kind::Namespace | Kind::Event) {
                changes.membership += state.changes;
            }
            // These follow every pod that comes or goes.
            if !is_workload
                && !matches!(kind, Kind::Pod | Kind::Event | Kind::ResourceQuota | Kind::PodDisruptionBudget)
            {
                changes.structure += state.changes;
            }
        }
        changes
    }
}
