//! What a workload's diagnosis is called.

use sha2::{Digest, Sha256};

use crate::WorkloadRef;
use crate::bounds::NAME;

const HASH_DIGITS: usize = 10;

impl WorkloadRef {
    /// `<kind>-<name>` in lower case, with a hash where that would be too long, invalid or ambiguous.
    pub fn diagnosis_name(&self) -> String {
        let plain = format!("{}-{}", self.kind.to_ascii_lowercase(), self.name);
        let ambiguous = self.kind.contains('-') || built_in_group(&self.kind).is_some_and(|own| own != self.group());
        if ambiguous || !is_object_name(&plain) { self.hashed_diagnosis_name() } else { plain }
    }

    /// A name that no other workload shares, for when kinds of two API groups are spelled alike.
    pub fn hashed_diagnosis_name(&self) -> String {
        let digest = Sha256::digest(format!("{}/{}/{}", self.group(), self.kind, self.name));
        let hash: String = digest.iter().take(HASH_DIGITS / 2).map(|byte| format!("{byte:02x}")).collect();
        let stem: String = format!("{}-{}", self.kind, self.name)
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' })
            .take(NAME - HASH_DIGITS - 1)
            .collect();
        format!("{}-{hash}", stem.trim_end_matches('-')).trim_start_matches('-').to_owned()
    }

    fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }
}

/// Other projects reuse these kinds' names (Volcano's Job, OpenKruise's StatefulSet); Kubernetes' own keep the plain one.
fn built_in_group(kind: &str) -> Option<&'static str> {
    match kind {
        "Pod" | "ReplicationController" => Some(""),
        "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet" => Some("apps"),
        "Job" | "CronJob" => Some("batch"),
        _ => None,
    }
}

fn is_object_name(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
    };
    name.len() <= NAME && name.split('.').all(is_label)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(api_version: &str, kind: &str, name: &str) -> String {
        WorkloadRef { api_version: api_version.into(), kind: kind.into(), name: name.into() }.diagnosis_name()
    }

    #[test]
    fn an_ordinary_workload_gets_its_kind_and_name() {
        assert_eq!(name("apps/v1", "StatefulSet", "index"), "statefulset-index");
        assert_eq!(name("v1", "Pod", "a.b"), "pod-a.b");
        assert_eq!(name("argoproj.io/v1alpha1", "Rollout", "web"), "rollout-web");
    }

    #[test]
    fn another_groups_job_does_not_take_the_built_in_jobs_name() {
        let volcano = name("batch.volcano.sh/v1alpha1", "Job", "train");
        assert_ne!(volcano, name("batch/v1", "Job", "train"));
        assert_eq!(volcano, name("batch.volcano.sh/v1", "Job", "train"));
    }

    #[test]
    fn long_and_odd_names_stay_valid_and_distinct() {
        let long = "x".repeat(252);
        for (a, b) in [(format!("{long}a"), format!("{long}b")), ("A:b".into(), "a:b".into())] {
            let (a, b) = (name("v1", "Pod", &a), name("v1", "Pod", &b));
            assert!(is_object_name(&a) && is_object_name(&b), "{a} {b}");
            assert_ne!(a, b);
        }
    }
}
