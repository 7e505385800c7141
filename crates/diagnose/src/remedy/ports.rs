//! Gives up a host port.

use itertools::Itertools;
use unpend_model::List;
use unpend_sim::Check;

use super::{
    Stall,
    plan::{Harm, Plan, Step},
};
use crate::words;

pub fn propose(stall: &Stall) -> Vec<Plan> {
    let spec = stall.plan.spec();
    let ports = spec.containers.iter().flat_map(|container| &container.ports).collect_vec();
    // A patch finds a port by its number alone, so it could not tell TCP from UDP.
    let is_patchable =
        !spec.host_network && !ports.is_empty() && ports.iter().map(|port| port.container_port).all_unique();
    if !is_patchable || !stall.hinges_on(&Check::HostPort) {
        return Vec::new();
    }
    let numbers = words::some(ports.iter().map(|port| port.port));
    let step =
        Step::new("ports", Harm::Override, format!("Remove hostPort {numbers}, and reach the pods through a Service"))
            .risk("Clients that connect to that port on the nodes no longer reach these pods.");
    let close =
        |all: &mut Vec<unpend_model::Container>| all.iter_mut().for_each(|container| container.ports = List::default());
    vec![stall.plan.editing(step, |spec| spec.containers = spec.containers.edited(close))]
}
