//! TaintToleration.

use unpend_model::{Effect, NodeSet, Nodes, Taint, Toleration, TolerationOperator};

use super::Setup;
use crate::Check;

pub(super) fn prepare(setup: &mut Setup) {
    let tainted = repelling(&setup.cluster.nodes, setup.scope(), &setup.pod.spec.tolerations);
    setup.exclude(Check::Taint, &tainted);
}

/// The members of `among` with a taint that keeps the pod out.
pub fn repelling(nodes: &Nodes, among: &NodeSet, tolerations: &[Toleration]) -> NodeSet {
    nodes
        .taints()
        .select(among, |taints| taints.is_some_and(|taints| untolerated(taints, tolerations).next().is_some()))
}

pub fn untolerated<'a>(taints: &'a [Taint], tolerations: &[Toleration]) -> impl Iterator<Item = &'a Taint> {
    // A numeric toleration is reported as unknown. It may well match, so its taint is not called a blocker.
    let may_tolerate = |toleration: &Toleration, taint: &Taint| match toleration.operator {
        TolerationOperator::Lt | TolerationOperator::Gt => toleration.key == taint.key,
        _ => toleration.tolerates(taint),
    };
    let hard = taints.iter().filter(|taint| taint.effect != Effect::PreferNoSchedule);
    hard.filter(move |taint| !tolerations.iter().any(|toleration| may_tolerate(toleration, taint)))
}
