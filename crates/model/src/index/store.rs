//! The objects of one kind, by name and by what they belong to.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use itertools::Itertools;
use smallvec::SmallVec;

use super::fingerprint;
use crate::{Key, Labels, Owner, Sym, object::*};

/// Keyed by the addresses of the interned names, which compare without a visit to memory. Each object keeps its own
/// names alive. That order differs from run to run, so whatever reaches an answer is sorted first.
pub struct Store<T> {
    by_name: OrdMap<(usize, usize), Arc<T>>,
    by_tag: OrdSet<(u32, usize)>,
}

pub trait Stored {
    fn key(&self) -> &Key;

    fn owner(&self) -> Option<&Owner> {
        None
    }

    /// A fingerprint of what the object is looked up by, beside its name.
    fn tag(&self) -> Option<u32> {
        self.owner().map(|owner| fingerprint((&self.key().namespace, &owner.name)))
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
        let found = self.tagged(namespace, fingerprint((namespace, name)));
        sort(found.filter(|object| object.owner().is_some_and(|owner| owner.name == *name && owner.kind == kind)))
    }

    fn tagged(&self, namespace: &Sym, tag: u32) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        let (names, namespace) = (self.by_tag.range((tag, 0)..=(tag, usize::MAX)), namespace_address(namespace));
        names.filter_map(move |(_, name)| self.by_name.get(&(namespace, *name)))
    }

    pub(crate) fn insert(&mut self, object: Arc<T>) {
        let new = tag_entry(&*object);
        let old = self.by_name.insert(address(object.key()), object).and_then(|old| tag_entry(&*old));
        if old != new {
            old.and_then(|entry| self.by_tag.remove(&entry));
            new.and_then(|entry| self.by_tag.insert(entry));
        }
    }

    pub(crate) fn remove(&mut self, key: &Key) -> Option<Arc<T>> {
        let old = self.by_name.remove(&address(key))?;
        tag_entry(&*old).and_then(|entry| self.by_tag.remove(&entry));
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

fn tag_entry(object: &impl Stored) -> Option<(u32, usize)> {
    object.tag().map(|tag| (tag, object.key().name.address()))
}

impl<T> Clone for Store<T> {
    fn clone(&self) -> Self {
        Self { by_name: self.by_name.clone(), by_tag: self.by_tag.clone() }
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { by_name: OrdMap::new(), by_tag: OrdSet::new() }
    }
}

/// An object that selects pods of its own namespace. It is tagged with one label that they must have, if there is one.
pub trait Selecting: Stored {
    fn selects(&self, labels: &Labels) -> bool;
}

impl<T: Selecting> Store<T> {
    /// Those that select a pod, in no particular order.
    pub fn selecting(&self, pod: &Pod) -> impl Iterator<Item = &Arc<T>> {
        let (namespace, labels) = (&pod.key.namespace, &pod.labels);
        let tags = labels.iter().map(Some).chain([None]).map(move |label| fingerprint((namespace, label)));
        let tags: SmallVec<[_; 8]> = tags.filter(|_| !self.is_empty()).collect();
        let distinct = (0..tags.len()).filter_map(move |at| Some(tags[at]).filter(|tag| !tags[..at].contains(tag)));
        distinct.flat_map(|tag| self.tagged(namespace, tag)).filter(|object| object.selects(labels))
    }
}

impl Stored for DisruptionBudget {
    fn key(&self) -> &Key {
        &self.key
    }

    fn tag(&self) -> Option<u32> {
        self.selector.as_ref().map(|selector| label_tag(&self.key, &selector.labels))
    }
}

impl Selecting for DisruptionBudget {
    fn selects(&self, labels: &Labels) -> bool {
        self.selector.as_ref().is_some_and(|selector| selector.matches(labels))
    }
}

impl Stored for Service {
    fn key(&self) -> &Key {
        &self.key
    }

    fn tag(&self) -> Option<u32> {
        Some(label_tag(&self.key, &self.selector))
    }
}

impl Selecting for Service {
    fn selects(&self, labels: &Labels) -> bool {
        labels.contains_all(&self.selector)
    }
}

/// The first label by name is nearly always `app` or one like it.
fn label_tag(key: &Key, required: &Labels) -> u32 {
    fingerprint((&key.namespace, required.iter().next()))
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
    Namespace, PriorityClass, RuntimeClass, LimitRange, Quota,
    Claim, Volume, StorageClass, CsiDriver, StorageCapacity, Attachment,
    DeviceClass, DeviceTaintRule, DeviceSlice, DeviceClaim,
}
