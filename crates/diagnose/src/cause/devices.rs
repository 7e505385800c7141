//! Device claims.

use unpend_model::NodeSet;
use unpend_sim::Check;

use super::Finding;
use crate::case::Case;

pub fn describe(case: &Case, _: &Check, nodes: &NodeSet) -> Finding {
    Finding::new(format!("the pod's device claims cannot be met on {}", case.name_nodes(nodes)))
        .blaming(case.own_field("resourceClaims"))
}
