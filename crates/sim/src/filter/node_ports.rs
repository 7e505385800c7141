//! NodePorts: host ports that another pod has open.

use unpend_model::{Cluster, HostPort, NodeId, Pod};

use super::{Change, Constraint, Setup};
use crate::Check;

pub struct Ports {
    wanted: Vec<HostPort>,
    /// Before 1.34 the scheduler overlooked the ports of sidecars.
    sees_sidecars: bool,
}

pub(super) fn prepare(setup: &mut Setup) {
    let sees_sidecars = setup.cluster.coverage.simulated_version().minor >= 34;
    let wanted: Vec<_> = seen(setup.pod, sees_sidecars).cloned().collect();
    if !wanted.is_empty() {
        setup.add(Check::HostPort, Ports { wanted, sees_sidecars });
    }
}

fn seen(pod: &Pod, sees_sidecars: bool) -> impl Iterator<Item = &HostPort> {
    pod.footprint.ports.iter().filter(move |port| sees_sidecars || !port.on_sidecar)
}

impl Ports {
    /// The wanted ports that `other` holds.
    pub fn clashes<'a>(&'a self, other: &'a Pod) -> impl Iterator<Item = &'a HostPort> {
        let same_address =
            |a: &HostPort, b: &HostPort| a.address.is_none() || b.address.is_none() || a.address == b.address;
        let clash =
            move |a: &HostPort, b: &HostPort| a.port == b.port && a.protocol == b.protocol && same_address(a, b);
        self.wanted.iter().filter(move |wanted| seen(other, self.sees_sidecars).any(|held| clash(wanted, held)))
    }
}

impl Constraint for Ports {
    fn rejects(&self, cluster: &Cluster, node: NodeId, change: Change) -> bool {
        let holders = cluster.nodes.host(node).port_users.iter().map(|pod| self.weight(pod, node));
        holders.sum::<i64>() + change.extra > 0
    }

    fn weight(&self, other: &Pod, _: NodeId) -> i64 {
        self.clashes(other).next().is_some().into()
    }
}
