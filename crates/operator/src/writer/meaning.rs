//! Tells a change of meaning, which is written at once, from a change of figures, which can wait.

use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use unpend_api::{Condition, DiagnosisStatus, Reason, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Meaning,
    Figures,
}

impl Change {
    /// For two statuses that differ. Messages count as figures: in a busy cluster their nearest node keeps changing.
    pub fn between(old: &DiagnosisStatus, new: &DiagnosisStatus) -> Self {
        fn gist(status: &DiagnosisStatus) -> impl PartialEq {
            (
                (status.state, Cause::of(status), &status.root_cause.culprits, status.preemption.verdict),
                status.other_causes.iter().map(|cause| cause.reason).sorted().collect_vec(),
                status.blockers.iter().map(|blocker| blocker.reason).sorted().dedup().collect_vec(),
                status.remedies.first().map(|remedy| remedy.verified),
                status.unknowns.iter().map(|unknown| without_figures(unknown)).collect_vec(),
                status.conditions.iter().map(|condition| (&condition.type_, &condition.status)).collect_vec(),
            )
        }
        // One more node is news in a cluster of three, and not in one of three hundred.
        let differ = |a: u32, b: u32| a.abs_diff(b) > a.max(b) / 10;
        let nodes = |status: &DiagnosisStatus| status.zones.iter().map(|zone| zone.nodes).sum();
        let eligible = |status: &DiagnosisStatus| status.zones.iter().map(|zone| zone.eligible_nodes).sum();
        if gist(old) != gist(new) || differ(nodes(old), nodes(new)) || differ(eligible(old), eligible(new)) {
            Self::Meaning
        } else {
            Self::Figures
        }
    }
}

/// What an Event announces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Cause {
    is_blocking: bool,
    reason: Reason,
    pattern: Option<String>,
}

impl Cause {
    pub fn of(status: &DiagnosisStatus) -> Self {
        let cause = &status.root_cause;
        Self { is_blocking: status.state == State::Blocking, reason: cause.reason, pattern: cause.pattern.clone() }
    }
}

/// The words of a text, but for numbers and quantities.
pub(super) fn without_figures(text: &str) -> Vec<&str> {
    text.split_whitespace().filter(|word| !word.starts_with(|first: char| first.is_ascii_digit())).collect()
}

/// Gives each condition the time at which it took its status.
pub(super) fn stamp(conditions: &mut [Condition], old: &[Condition]) {
    for condition in conditions {
        let same = old.iter().find(|old| old.type_ == condition.type_ && old.status == condition.status);
        let since = same.and_then(|old| old.last_transition_time.clone());
        condition.last_transition_time = since.or_else(|| Some(Time(Timestamp::now())));
    }
}

#[cfg(test)]
mod tests {
    use unpend_api::Zone;

    use super::*;

    fn change(nodes: u32, edit: impl FnOnce(&mut DiagnosisStatus)) -> Change {
        let old = DiagnosisStatus { zones: vec![Zone { nodes, ..Zone::default() }], ..DiagnosisStatus::default() };
        let mut new = old.clone();
        edit(&mut new);
        Change::between(&old, &new)
    }

    #[test]
    fn another_reason_state_or_unknown_changes_the_meaning() {
        assert_eq!(change(3, |new| new.root_cause.reason = Reason::HostPort), Change::Meaning);
        assert_eq!(change(3, |new| new.state = State::Waiting), Change::Meaning);
        assert_eq!(change(3, |new| new.unknowns.push("We may not list claims.".into())), Change::Meaning);
    }

    #[test]
    fn room_counts_and_wording_are_figures() {
        assert_eq!(change(3, |new| new.zones[0].room_for = 7), Change::Figures);
        assert_eq!(change(3, |new| new.pending_pods = 7), Change::Figures);
        assert_eq!(change(3, |new| new.root_cause.message = "n2 is 1 CPU short.".into()), Change::Figures);
    }

    #[test]
    fn one_more_node_is_news_only_in_a_small_cluster() {
        assert_eq!(change(3, |new| new.zones[0].nodes += 1), Change::Meaning);
        assert_eq!(change(300, |new| new.zones[0].nodes += 1), Change::Figures);
    }
}
