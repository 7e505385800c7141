//! NodeAffinity: prefers nodes that meet the weightiest preferred terms.

use super::{Round, relative_to_highest};

pub(super) fn score(round: &Round) -> Option<Vec<i64>> {
    let terms = round.pod.spec.preferred_nodes.iter().chain(&round.profile.scoring.added_preferences);
    let met: Vec<_> = terms
        .map(|(weight, term)| (i64::from(*weight), round.cluster.nodes.meeting_term(round.feasible, term)))
        .collect();
    let sum = |node| met.iter().filter(|(_, nodes)| nodes.contains(node)).map(|(weight, _)| weight).sum();
    (!met.is_empty()).then(|| relative_to_highest(round.each(sum)))
}
