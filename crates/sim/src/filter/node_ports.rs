//! NodePorts: host ports that another pod has open.

use unpend_model::{Cluster, HostPort, List, NodeId, Pod};

use super::{Change, Constraint, Setup};
use crate::Check;

pub struct Ports(List<HostPort>);

pub(super) fn prepare(setup: &mut Setup) {
    let wanted = &setup.pod.footprint.ports;
    if !wanted.is_empty() {
        setup.add(Check::HostPort, Ports(wanted.clone()));
    }
}

impl Ports {
    /// The wanted ports that `other` holds.
    pub fn clashes<'a>(&'a self, other: &'a Pod) -> impl Iterator<Item = &'a HostPort> {
        let same_address =
            |a: &HostPort, b: &HostPort| a.address.is_none() || b.address.is_none() || a.address == b.address;
        let clash =
            move |a: &HostPort, b: &HostPort| a.port == b.port && a.protocol == b.protocol && same_address(a, b);
        self.0.iter().filter(move |wanted| other.footprint.ports.iter().any(|held| clash(wanted, held)))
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
