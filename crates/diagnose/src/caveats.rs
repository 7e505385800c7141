//! What we could not see, and what we took for granted.

use unpend_model::{Cluster, Version};
use unpend_sim::Unknown;

use crate::Settings;

/// What a what-if has to say beside its findings, in whole sentences.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Caveats {
    /// Harm that leaves no pod Pending at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// With any of these, finding nothing is no proof that all is well.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknowns: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Caveats {
    pub fn by_title(&self) -> [(&'static str, &[String]); 3] {
        [("Warnings", &self.warnings), ("Not known", &self.unknowns), ("Notes", &self.notes)]
    }
}

/// The versions whose scheduler we have been measured against.
const MODELLED: std::ops::RangeInclusive<u16> = 31..=34;

pub fn unknowns(cluster: &Cluster, unknowns: &[Unknown]) -> Vec<String> {
    let sentence = |unknown: &Unknown| match unknown {
        Unknown::Unread(kind) => {
            let why = cluster.coverage.unread.get(kind).map_or("", String::as_str).trim_end_matches('.');
            format!("We did not read all {}: {why}.", kind.plural())
        }
        Unknown::Gap(gap) => gap.clone(),
        Unknown::Scheduler(name) => {
            format!("We have no profile for the scheduler {name}, so the pod was judged by the default rules.")
        }
        Unknown::Unmodelled(what) => format!("We do not model {what}."),
    };
    unknowns.iter().map(sentence).collect()
}

/// [`assumptions`] as one sentence, for an answer that has no diagnosis to carry them.
pub fn assumed(cluster: &Cluster, settings: &Settings) -> Option<String> {
    let all = assumptions(cluster, settings);
    (!all.is_empty()).then(|| format!("Assumed: {}", all.join(" ")))
}

pub fn assumptions(cluster: &Cluster, settings: &Settings) -> Vec<String> {
    let version = match cluster.coverage.version {
        None => Some(format!("The Kubernetes version is not recorded, so {} is simulated.", Version::REFERENCE)),
        Some(version) if !MODELLED.contains(&version.minor) => {
            let nearest = version.minor.clamp(*MODELLED.start(), *MODELLED.end());
            Some(format!("The scheduler of Kubernetes {version} is taken to behave as that of 1.{nearest}."))
        }
        Some(_) => None,
    };
    let profile = settings.scheduler.assumed.then(|| "The scheduler runs its default profile.".into());
    let complete = cluster.coverage.assumed_complete.then(|| "The saved input holds the whole cluster.".into());
    [profile, complete, version].into_iter().flatten().collect()
}
