//! Resource lists as people write them, and amounts as the scheduler counts them.

use std::fmt;

use crate::{Quantity, Sym};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    Cpu,
    Memory,
    EphemeralStorage,
    Pods,
    /// Huge pages and extended resources.
    Other(Sym),
}

impl Resource {
    pub(crate) const STANDARD: [Self; 4] = [Self::Cpu, Self::Memory, Self::EphemeralStorage, Self::Pods];

    /// In [`Self::STANDARD`].
    #[inline]
    pub(crate) fn position(&self) -> Option<usize> {
        match self {
            Self::Cpu => Some(0),
            Self::Memory => Some(1),
            Self::EphemeralStorage => Some(2),
            Self::Pods => Some(3),
            Self::Other(_) => None,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::EphemeralStorage => "ephemeral-storage",
            Self::Pods => "pods",
            Self::Other(name) => name,
        }
    }

    pub fn is_bytes(&self) -> bool {
        matches!(self, Self::Memory | Self::EphemeralStorage) || self.name().starts_with("hugepages-")
    }

    /// A device or other resource that a third party advertises.
    pub fn is_extended(&self) -> bool {
        self.name().contains('/') && !self.name().contains("kubernetes.io/")
    }

    /// The scheduler's unit: millicores for CPU, whole units for the rest.
    pub fn amount(&self, quantity: Quantity) -> i64 {
        if *self == Self::Cpu { quantity.milli() } else { quantity.units() }
    }

    pub fn quantity(&self, amount: i64) -> Quantity {
        if *self == Self::Cpu { Quantity::from_milli(amount) } else { Quantity::from_units(amount) }
    }

    /// An exact quantity that Kubernetes accepts.
    pub fn format(&self, quantity: Quantity) -> String {
        if self.is_bytes() { quantity.bytes() } else { quantity.plain() }
    }
}

impl From<&str> for Resource {
    fn from(name: &str) -> Self {
        Self::STANDARD.into_iter().find(|known| known.name() == name).unwrap_or_else(|| Self::Other(name.into()))
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A `requests`, `limits` or `allocatable` map. An explicit zero differs from an absent entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources(Vec<(Resource, Quantity)>);

impl Resources {
    pub fn get(&self, resource: &Resource) -> Option<Quantity> {
        self.0.iter().find(|(known, _)| known == resource).map(|(_, quantity)| *quantity)
    }

    pub fn set(&mut self, resource: &Resource, quantity: Quantity) {
        self.update(resource, |_| quantity);
    }

    pub fn remove(&mut self, resource: &Resource) {
        self.0.retain(|(known, _)| known != resource);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Resource, Quantity)> {
        self.0.iter().map(|(resource, quantity)| (resource, *quantity))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        other.iter().for_each(|(resource, more)| self.update(resource, |own| own.unwrap_or_default() + more));
    }

    /// Raises each entry to at least `other`'s.
    pub fn raise_to(&mut self, other: &Self) {
        other.iter().for_each(|(resource, floor)| self.update(resource, |own| own.unwrap_or(floor).max(floor)));
    }

    /// Takes `defaults` for the entries that are absent.
    pub fn fill_from(&mut self, defaults: &Self) {
        defaults.iter().for_each(|(resource, default)| self.update(resource, |own| own.unwrap_or(default)));
    }

    fn update(&mut self, resource: &Resource, value: impl FnOnce(Option<Quantity>) -> Quantity) {
        match self.0.binary_search_by(|(known, _)| known.cmp(resource)) {
            Ok(at) => self.0[at].1 = value(Some(self.0[at].1)),
            Err(at) => self.0.insert(at, (resource.clone(), value(None))),
        }
    }
}

impl FromIterator<(Resource, Quantity)> for Resources {
    fn from_iter<I: IntoIterator<Item = (Resource, Quantity)>>(entries: I) -> Self {
        let mut resources = Self::default();
        entries.into_iter().for_each(|(resource, quantity)| resources.set(&resource, quantity));
        resources.0.shrink_to_fit();
        resources
    }
}

/// Whole numbers in the scheduler's units; see [`Resource::amount`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Amounts {
    pub cpu: i64,
    pub memory: i64,
    pub ephemeral_storage: i64,
    pub pods: i64,
    other: Vec<(Sym, i64)>,
}

impl Amounts {
    #[inline]
    pub fn get(&self, resource: &Resource) -> i64 {
        match resource {
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
            Resource::EphemeralStorage => self.ephemeral_storage,
            Resource::Pods => self.pods,
            Resource::Other(name) => self.other.iter().find(|(known, _)| known == name).map_or(0, |entry| entry.1),
        }
    }

    pub fn entry(&mut self, resource: &Resource) -> &mut i64 {
        match resource {
            Resource::Cpu => &mut self.cpu,
            Resource::Memory => &mut self.memory,
            Resource::EphemeralStorage => &mut self.ephemeral_storage,
            Resource::Pods => &mut self.pods,
            Resource::Other(name) => {
                let at = self.other.binary_search_by(|(known, _)| known.cmp(name)).unwrap_or_else(|at| {
                    self.other.insert(at, (name.clone(), 0));
                    at
                });
                &mut self.other[at].1
            }
        }
    }

    /// The entries that are not zero.
    pub fn iter(&self) -> impl Iterator<Item = (Resource, i64)> {
        let standard = Resource::STANDARD.into_iter().zip([self.cpu, self.memory, self.ephemeral_storage, self.pods]);
        let other = self.other.iter().map(|(name, amount)| (Resource::Other(name.clone()), *amount));
        standard.chain(other).filter(|(_, amount)| *amount != 0)
    }

    /// Adds `times` copies of `other`. It wraps, so that taking them away again always restores the total.
    pub fn add(&mut self, other: &Self, times: i64) {
        for (resource, amount) in other.iter() {
            let total = self.entry(&resource);
            *total = total.wrapping_add(amount.wrapping_mul(times));
        }
    }
}

impl From<&Resources> for Amounts {
    fn from(resources: &Resources) -> Self {
        let mut amounts = Self::default();
        resources.iter().for_each(|(resource, quantity)| *amounts.entry(resource) = resource.amount(quantity));
        amounts
    }
}
