//! Reads the scheduler's message, as any version has spelled it.

use std::collections::BTreeMap;

/// The first sentence of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parsed<'a> {
    pub available: usize,
    pub nodes: usize,
    /// By each reason's newest spelling. One that is given for the whole pod counts for every node.
    pub counts: BTreeMap<&'a str, usize>,
    /// What follows `preemption:`.
    pub preemption: Option<&'a str>,
}

pub(crate) const NO_NODES: &str = "no nodes available to schedule pods";
pub(crate) const PINNED: &str = "node(s) didn't satisfy plugin(s) [NodeAffinity]";
pub(crate) const SELECTOR: &str = "node(s) didn't match Pod's node affinity/selector";

/// Each reason that the default plugins give: its newest spelling, then how the others begin.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("node(s) had untolerated taint(s)", &["node(s) had untolerated taint", "node(s) had taint"]),
    (SELECTOR, &["node(s) didn't match Pod's node affinity", "node(s) didn't match node selector"]),
    (PINNED, &["node(s) didn't satisfy plugin(s)", "node is filtered out by the prefilter result"]),
    ("Too many pods", &["Insufficient pods"]),
    ("node(s) didn't match PersistentVolume's node affinity", &["node(s) had volume node affinity conflict"]),
    (
        "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod",
        &["node has pod using PersistentVolumeClaim with the same name"],
    ),
    ("pod has unbound immediate PersistentVolumeClaims", &["pod has unbound PersistentVolumeClaims"]),
    ("node(s) were unschedulable", &[]),
    ("node(s) didn't match scheduler-enforced node affinity", &[]),
    ("node(s) didn't have free ports for the requested pod ports", &[]),
    ("node(s) exceed max volume count", &[]),
    ("node(s) didn't find available persistent volumes to bind", &[]),
    ("node(s) did not have enough free storage", &[]),
    ("node(s) had no available volume zone", &[]),
    ("node(s) didn't match pod topology spread constraints (missing required label)", &[]),
    ("node(s) didn't match pod topology spread constraints", &[]),
    ("node(s) didn't match pod affinity rules", &[]),
    ("node(s) didn't match pod anti-affinity rules", &[]),
    ("node(s) didn't satisfy existing pods anti-affinity rules", &[]),
    ("pod affinity terms conflict", &[]),
    ("cannot allocate all claims", &[]),
    ("resourceclaim not available on the node", &[]),
];

/// How the reasons begin that go on to name a resource, a claim, a volume or a request.
const NAMING: [&str; 5] = ["Insufficient ", "persistentvolume", "waiting for ephemeral volume", "PVC ", "request "];

/// Older versions gave this beside the reason that it sums up.
const SUMMARY: &str = "node(s) didn't match pod affinity/anti-affinity";

/// `None` for anything but a whole sentence about nodes: an error, another scheduler's text, an event cut short.
pub fn parse(message: &str) -> Option<Parsed<'_>> {
    let message = message.trim();
    if message.starts_with(NO_NODES) {
        return Some(Parsed { available: 0, nodes: 0, counts: BTreeMap::new(), preemption: None });
    }
    let (tally, rest) = message.split_once(" nodes are available")?;
    let (available, nodes) = tally.split_once('/')?;
    let (available, nodes) = (available.parse().ok()?, nodes.parse().ok()?);
    let (reasons, rest) = if rest == ":" || rest.starts_with(": preemption:") {
        ("", rest)
    } else {
        rest.split_once(". ").or_else(|| Some((rest.strip_suffix('.')?, "")))?
    };
    if reasons.ends_with(" ..") {
        return None;
    }
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for item in items(reasons.trim_start_matches(':').trim_matches([' ', ',', '.'])) {
        let (count, reason) = counted(item).unwrap_or((nodes, item));
        if !reason.is_empty() && !reason.starts_with(SUMMARY) {
            let total = counts.entry(newest_spelling(reason)).or_default();
            *total = total.saturating_add(count);
        }
    }
    let preemption = rest.split_once("preemption:").map(|(_, part)| part.trim());
    Some(Parsed { available, nodes, counts, preemption })
}

/// Whether a reason of [`Parsed::counts`] comes from a default plugin.
pub fn is_known(reason: &str) -> bool {
    SPELLINGS.iter().any(|(newest, _)| *newest == reason) || NAMING.iter().any(|start| reason.starts_with(start))
}

/// A reason may hold a comma, so only one that a count follows ends it.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let ends = list.match_indices(", ").map(|(at, _)| at).filter(|at| counted(&list[at + 2..]).is_some());
    ends.chain([list.len()]).scan(0, |start, end| Some(&list[std::mem::replace(start, end + 2)..end]))
}

fn counted(item: &str) -> Option<(usize, &str)> {
    let (count, reason) = item.split_once(' ')?;
    Some((count.parse().ok()?, reason))
}

fn newest_spelling(reason: &str) -> &str {
    let known = SPELLINGS.iter().find(|(_, older)| older.iter().any(|start| reason.starts_with(start)));
    known.map_or(reason, |(newest, _)| newest)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn counts(message: &str) -> Vec<(&str, usize)> {
        parse(message).unwrap().counts.into_iter().collect()
    }

    #[test]
    fn every_spelling_of_a_reason_reads_as_the_newest() {
        let newest = "0/9 nodes are available: 1 Too many pods, 2 node(s) didn't match PersistentVolume's node affinity, \
                      3 node(s) didn't match Pod's node affinity/selector, 3 node(s) had untolerated taint(s).";
        for older in [
            "0/9 nodes are available: 1 Insufficient pods, 2 node(s) had volume node affinity conflict, \
             3 node(s) didn't match node selector, 3 node(s) had taints that the pod didn't tolerate.",
            "0/9 nodes are available: 1 Too many pods, 1 node(s) had taint {a.io/b: }, that the pod didn't tolerate, \
             2 node(s) had taint {c: 1}, that the pod didn't tolerate, 2 node(s) had volume node affinity conflict, \
             3 node(s) didn't match Pod's node affinity.",
            "0/9 nodes are available: 1 Too many pods, 1 node(s) had untolerated taint {a.io/b: }, 2 node(s) had \
             untolerated taint {c: d}, 2 node(s) had volume node affinity conflict, 3 node(s) didn't match Pod's node \
             affinity/selector. preemption: 0/9 nodes are available: 9 Preemption is not helpful for scheduling..",
        ] {
            assert_eq!(counts(older), counts(newest), "{older}");
        }
        assert_eq!(counts(newest).iter().map(|(_, count)| count).sum::<usize>(), 9);
    }

    #[test]
    fn a_reason_for_the_whole_pod_counts_for_every_node() {
        for message in [
            "0/3 nodes are available: 3 pod has unbound immediate PersistentVolumeClaims.",
            "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims, . preemption: x",
            "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found",
        ] {
            assert_eq!(counts(message), [("pod has unbound immediate PersistentVolumeClaims", 3)], "{message}");
        }
    }

    #[test]
    fn the_preemption_part_is_kept_apart_from_the_counts() {
        let parsed = parse(
            "0/2 nodes are available: 2 Insufficient cpu, 2 Insufficient nvidia.com/gpu. no new claims to deallocate, \
             preemption: found a potential placement for pod on node n1, preempting 2 victims",
        )
        .unwrap();
        assert_eq!(Vec::from_iter(parsed.counts), [("Insufficient cpu", 2), ("Insufficient nvidia.com/gpu", 2)]);
        assert_eq!(parsed.preemption, Some("found a potential placement for pod on node n1, preempting 2 victims"));
    }

    #[test]
    fn other_texts_and_cut_ones_are_not_read() {
        for message in [
            "",
            "Failed to schedule pod, incompatible with nodepool \"default\"",
            "running PreBind plugin \"VolumeBinding\": binding volumes: context deadline exceeded",
            "0/5 nodes are available: 2 Insufficient cpu, 3 node(s) had unt",
            "0/5 nodes are available: 2 Insufficient cpu, 3 node(s) had unt ...",
        ] {
            assert_eq!(parse(message), None, "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn no_text_makes_the_parser_panic(
            message in r"([0-9]{1,2}/[0-9]{1,21} nodes are available)?(, |[:., ]|[0-9]{1,20} |Too many pods|preemption:|\PC){0,30}\.?"
        ) {
            let reasons = parse(&message).map(|parsed| parsed.counts).unwrap_or_default();
            prop_assert!(reasons.keys().all(|reason| is_known(reason) || message.contains(reason)));
        }
    }
}
