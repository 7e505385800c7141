//! TaintToleration: prefers nodes with fewer untolerated `PreferNoSchedule` taints.

use unpend_model::{Effect, Taint};

use super::{MAX_SCORE, Round, relative_to_highest};

pub(super) fn score(round: &Round) -> Vec<i64> {
    let (taints, tolerations) = (round.cluster.nodes.taints(), &round.pod.spec.tolerations);
    let deters = |taint: &&Taint| {
        taint.effect == Effect::PreferNoSchedule && !tolerations.iter().any(|toleration| toleration.tolerates(taint))
    };
    let counts = round.each(|node| taints.value_on(node).into_iter().flatten().filter(deters).count() as i64);
    relative_to_highest(counts).into_iter().map(|score| MAX_SCORE - score).collect()
}
