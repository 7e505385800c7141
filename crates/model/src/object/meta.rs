//! Names, owners, times, and the events that serve as evidence.

use std::fmt;

use crate::{Kind, Shared, Sym};

/// An object's name. The namespace is empty for cluster-scoped kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: Sym,
    pub name: Sym,
}

impl Key {
    pub fn new(namespace: impl Into<Sym>, name: impl Into<Sym>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub fn global(name: impl Into<Sym>) -> Self {
        Self::new(Sym::default(), name)
    }

    /// Another name in the same namespace.
    #[must_use]
    pub fn sibling(&self, name: &Sym) -> Self {
        Self { namespace: self.namespace.clone(), name: name.clone() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.namespace.is_empty() { self.name.fmt(f) } else { write!(f, "{}/{}", self.namespace, self.name) }
    }
}

/// A reference to an object of any kind in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    pub api_version: Sym,
    pub kind: Sym,
    pub name: Sym,
    pub uid: Sym,
}

impl Owner {
    pub fn new(kind: Kind, name: &Sym, uid: &str) -> Self {
        Self { api_version: kind.api_version().into(), kind: kind.name().into(), name: name.clone(), uid: uid.into() }
    }

    /// `None` for a custom resource.
    pub fn known_kind(&self) -> Option<Kind> {
        Kind::find(&self.api_version, &self.kind)
    }
}

/// Seconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub fn seconds_since(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// The tool that applies an object from Git, and so undoes a live patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manager {
    ArgoCd,
    Flux,
    Helm,
    /// A manifest that `check` was given, and that has yet to be applied.
    Manifest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub key: Key,
    pub about: Shared<Owner>,
    pub reason: Sym,
    pub message: Sym,
    /// The component that reported it.
    pub source: Sym,
    pub last_seen: Time,
}

impl Event {
    /// The reasons that a diagnosis reads.
    pub const REASONS: [&str; 7] = [
        "FailedScheduling",
        "Nominated",
        "NotTriggerScaleUp",
        "TriggeredScaleUp",
        "FailedScaleUp",
        "FailedCreate",
        "ProvisioningFailed",
    ];
}
