//! Compares our first-failure counts with those in the scheduler's own message.

use crate::{
    Attempt, Failures,
    message::{
        self,
        parse::{PINNED, Parsed, SELECTOR, is_known, parse},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Agrees,
    Disagrees,
    /// The message is not a count of nodes, or the difference lies in what one of us cannot see.
    NotCompared,
}

/// `message` is that of the pod's `PodScheduled` condition.
pub fn compare(attempt: &Attempt, failures: &Failures, message: &str) -> Agreement {
    let Some(theirs) = parse(message) else { return Agreement::NotCompared };
    let predicted = message::predicted(attempt, failures);
    match parse(&predicted).map_or(Agreement::NotCompared, |ours| compare_counts(ours, &theirs)) {
        Agreement::Disagrees if !attempt.unknowns().is_empty() => Agreement::NotCompared,
        agreement => agreement,
    }
}

fn compare_counts(mut ours: Parsed, theirs: &Parsed) -> Agreement {
    if (ours.available, ours.nodes) != (theirs.available, theirs.nodes) {
        return Agreement::Disagrees;
    }
    if ours.counts == theirs.counts {
        return Agreement::Agrees;
    }
    // Older versions left out the nodes that a pinned pod does not name, or counted them under its selector.
    if let Some(unnamed) = ours.counts.remove(PINNED).filter(|_| !theirs.counts.contains_key(PINNED)) {
        let left_out = ours.counts == theirs.counts;
        *ours.counts.entry(SELECTOR).or_default() += unnamed;
        if left_out || ours.counts == theirs.counts {
            return Agreement::Agrees;
        }
    }
    // A reason that we have never met may be a new spelling of one of ours.
    let (known, strange): (Vec<_>, Vec<_>) = theirs.counts.iter().partition(|(reason, _)| is_known(reason));
    if !strange.is_empty() && known.into_iter().all(|(reason, count)| ours.counts.get(reason) == Some(count)) {
        return Agreement::NotCompared;
    }
    Agreement::Disagrees
}

#[cfg(test)]
mod tests {
    use super::{Agreement::*, *};

    fn agreement(ours: &str, theirs: &str) -> Agreement {
        let [ours, theirs] = [ours, theirs].map(|reasons| format!("0/3 nodes are available: {reasons}."));
        compare_counts(parse(&ours).unwrap(), &parse(&theirs).unwrap())
    }

    #[test]
    fn a_pinned_pod_agrees_however_the_other_nodes_are_counted() {
        let ours = "1 Insufficient cpu, 2 node(s) didn't satisfy plugin(s) [NodeAffinity]";
        for theirs in [ours, "1 Insufficient cpu", "1 Insufficient cpu, 2 node(s) didn't match node selector"] {
            assert_eq!(agreement(ours, theirs), Agrees, "{theirs}");
        }
        assert_eq!(agreement(ours, "1 Insufficient memory"), Disagrees);
    }

    #[test]
    fn a_strange_reason_is_not_compared_unless_the_rest_differs() {
        let ours = "1 Insufficient cpu, 2 node(s) were unschedulable";
        assert_eq!(agreement(ours, "1 Insufficient cpu, 2 node(s) were cordoned"), NotCompared);
        assert_eq!(agreement(ours, "2 Insufficient cpu, 1 node(s) were cordoned"), Disagrees);
    }

    #[test]
    fn a_node_that_fits_is_a_disagreement_whatever_the_reason() {
        let ours = parse("1/1 nodes are available.").unwrap();
        assert_eq!(
            compare_counts(ours, &parse("0/1 nodes are available: 1 node(s) were too warm.").unwrap()),
            Disagrees
        );
    }
}
