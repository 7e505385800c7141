//! NodeResourcesFit: requests against what is left, pod slots included.

use unpend_model::{Cluster, NodeId, NodeSet, Pod, Resident, Resource};

use super::{Change, Constraint, Setup, dynamic_resources};
use crate::{Check, Unknown};

struct Request {
    resource: Resource,
    amount: i64,
}

pub(super) fn prepare(setup: &mut Setup) {
    for (resource, amount) in setup.pod.footprint.requests.iter() {
        if dynamic_resources::serves(setup.cluster, &resource) {
            setup.doubt(Unknown::Unmodelled(format!("an extended resource ({resource}) that a device class serves")));
        } else if !setup.profile.ignores(&resource) {
            setup.add(Check::Resource(resource.clone()), Request { resource, amount });
        }
    }
}

impl Request {
    fn exceeds(&self, room: i64) -> bool {
        self.amount > room
    }
}

impl Constraint for Request {
    #[inline]
    fn rejects(&self, cluster: &Cluster, node: NodeId, change: Change) -> bool {
        self.exceeds(cluster.nodes.free(node, &self.resource).saturating_sub(change.extra))
    }

    fn rejected(&self, cluster: &Cluster, among: &NodeSet) -> NodeSet {
        cluster.nodes.select_by_free(among, &self.resource, |free| self.exceeds(free))
    }

    fn hopeless(&self, cluster: &Cluster, among: &NodeSet) -> NodeSet {
        among.filter(|node| self.exceeds(cluster.nodes.allocatable(node, &self.resource)))
    }

    fn weight(&self, other: &Pod, _: NodeId) -> i64 {
        other.footprint.requests.get(&self.resource)
    }

    fn resident_weight(&self, resident: &Resident, _: NodeId) -> i64 {
        resident.request(&self.resource)
    }
}
