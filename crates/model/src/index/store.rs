//! The objects of one kind, by name and by owner.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use itertools::Itertools;

use super::fingerprint;
use crate::{Key, Owner, Sym, object::*};

/// Keyed by the addresses of the interned names, which compare without a visit to memory. Each object keeps its own
/// names alive. That order differs from run to run, so whatever reaches an answer is sorted first.
pub struct Store<T> {
    by_name: OrdMap<(usize, usize), Arc<T>>,
    by_owner: OrdSet<(u32, usize)>,
}

pub trait Stored {
    fn key(&self) -> &Key;

    fn owner(&self) -> Option<&Owner> {
        None
    }
}

impl<T: Stored> Store<T> {
    pub fn get(&self, key: &Key) -> Option<&Arc<T>> {
        self.by_name.get(&address(key))
    }

    /// For cluster-scoped kinds.
    pub fn named(&self, name: &Sym) -> Option<&Arc<T>> {
        self.by_name.get(&(0, name.address()))
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn unordered(&self) -> impl Iterator<Item = &Arc<T>> {
        self.by_name.values()
    }

    pub fn sorted(&self) -> Vec<&Arc<T>> {
        sort(self.unordered())
    }

    pub fn unordered_in(&self, namespace: &Sym) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        let namespace = namespace_address(namespace);
        self.by_name.range((namespace, 0)..=(namespace, usize::MAX)).map(|(_, object)| object)
    }

    pub fn sorted_in(&self, namespace: &Sym) -> Vec<&Arc<T>> {
        sort(self.unordered_in(namespace))
    }

    /// The objects whose owner has this kind and name, sorted.
    pub fn owned_by(&self, namespace: &Sym, kind: &str, name: &Sym) -> Vec<&Arc<T>> {
        let (owner, namespace) = (fingerprint((namespace, name)), namespace_address(namespace));
        let candidates = self.by_owner.range((owner, 0)..=(owner, usize::MAX));
        let found = candidates.filter_map(|(_, name)| self.by_name.get(&(namespace, *name)));
        sort(found.filter(|object| object.owner().is_some_and(|owner| owner.name == *name && owner.kind == kind)))
    }

    pub(crate) fn insert(&mut self, object: Arc<T>) {
        let new = owner_entry(&*object);
        let old = self.by_name.insert(address(object.key()), object).and_then(|old| owner_entry(&*old));
        if old != new {
            old.and_then(|entry| self.by_owner.remove(&entry));
            new.and_then(|entry| self.by_owner.insert(entry));
        }
    }

    pub(crate) fn remove(&mut self, key: &Key) -> Option<Arc<T>> {
        let old = self.by_name.remove(&address(key))?;
        owner_entry(&*old).and_then(|entry| self.by_owner.remove(&entry));
        Some(old)
    }

    /// Stores the object unless it is there already, and says whether it did.
    pub(crate) fn update(&mut self, object: T) -> bool
    where
        T: PartialEq,
    {
        let changed = self.get(object.key()).is_none_or(|old| **old != object);
        if changed {
            self.insert(Arc::new(object));
        }
        changed
    }

    /// [`Self::update`], which also keeps `subset` to the objects that `belongs` picks.
    pub(crate) fn update_with_subset(&mut self, object: T, subset: &mut Self, belongs: fn(&T) -> bool) -> bool
    where
        T: PartialEq,
    {
        let key = object.key().clone();
        let changed = self.update(object);
        match self.get(&key).filter(|object| belongs(object)) {
            Some(member) => subset.insert(member.clone()),
            None => drop(subset.remove(&key)),
        }
        changed
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        self.unordered().map(|object| object.key().clone()).collect()
    }
}

fn sort<'a, T: Stored>(objects: impl Iterator<Item = &'a Arc<T>>) -> Vec<&'a Arc<T>> {
    objects.sorted_unstable_by(|a, b| a.key().cmp(b.key())).collect()
}

fn address(key: &Key) -> (usize, usize) {
    (namespace_address(&key.namespace), key.name.address())
}

fn namespace_address(namespace: &Sym) -> usize {
    if namespace.is_empty() { 0 } else { namespace.address() }
}

fn owner_entry(object: &impl Stored) -> Option<(u32, usize)> {
    let key = object.key();
    object.owner().map(|owner| (fingerprint((&key.namespace, &owner.name)), key.name.address()))
}

impl<T> Clone for Store<T> {
    fn clone(&self) -> Self {
        Self { by_name: self.by_name.clone(), by_owner: self.by_owner.clone() }
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { by_name: OrdMap::new(), by_owner: OrdSet::new() }
    }
}

macro_rules! stored {
    ($($object:ty $(: |$this:ident| $owner:expr)?),* $(,)?) => {$(
        impl Stored for $object {
            fn key(&self) -> &Key {
                &self.key
            }

            $(fn owner(&self) -> Option<&Owner> {
                let $this = self;
                $owner
            })?
        }
    )*};
}

stored! {
    Pod: |pod| pod.owner.as_deref(),
    Workload: |workload| workload.owner.as_deref(),
    Event: |event| Some(&event.about),
    Namespace, PriorityClass, RuntimeClass, LimitRange, Quota, DisruptionBudget, Service,
    Claim, Volume, StorageClass, CsiDriver, StorageCapacity, Attachment,
    DeviceClass, DeviceTaintRule, DeviceSlice, DeviceClaim,
}
