//! How much of the real cluster a [`Cluster`](crate::Cluster) shows.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use crate::Kind;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub version: Option<Version>,
    /// Kinds that exist but were not read, or not in full, each with the reason as a clause: "we may not list them".
    pub unread: BTreeMap<Kind, String>,
    /// Whole sentences about what is missing in a way that could change any answer, such as a node that did not decode.
    pub gaps: BTreeSet<String>,
    /// Saved input that does not record what was read. It is taken as complete, and answers say so.
    pub assumed_complete: bool,
}

impl Coverage {
    /// The version whose scheduler is simulated.
    pub fn simulated_version(&self) -> Version {
        self.version.unwrap_or(Version::REFERENCE)
    }
}

/// A Kubernetes 1.x release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub minor: u16,
    pub patch: u16,
}

impl Version {
    pub const REFERENCE: Self = Self { minor: 34, patch: 3 };

    /// Reads a `gitVersion` such as `v1.33.4-eks-1a2b`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.trim_start_matches('v').strip_prefix("1.")?.split(|c: char| !c.is_ascii_digit());
        let minor = numbers.next()?.parse().ok()?;
        Some(Self { minor, patch: numbers.next().and_then(|patch| patch.parse().ok()).unwrap_or(0) })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "1.{}.{}", self.minor, self.patch)
    }
}
