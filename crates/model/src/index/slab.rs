//! Gives keys small numbers, and uses each number again once its key is gone.

use std::hash::Hash;

use imbl::{GenericHashMap, OrdSet, shared_ptr::DefaultSharedPtr};
use rustc_hash::FxBuildHasher;

use super::chunks::Chunks;

pub type Map<K, V> = GenericHashMap<K, V, FxBuildHasher, DefaultSharedPtr>;

/// Hands out the lowest number that is free.
#[derive(Clone, Default)]
pub struct Numbers {
    bound: u32,
    vacant: OrdSet<u32>,
}

impl Numbers {
    pub fn take(&mut self) -> u32 {
        self.vacant.remove_min().unwrap_or_else(|| {
            self.bound += 1;
            self.bound - 1
        })
    }

    pub fn give_back(&mut self, number: u32) {
        self.vacant.insert(number);
    }

    /// Every number in use is below this.
    pub fn bound(&self) -> usize {
        self.bound as usize
    }
}

#[derive(Clone)]
pub struct Slab<K, V> {
    ids: Map<K, u32>,
    numbers: Numbers,
    pub items: Chunks<V>,
}

impl<K: Clone + Eq + Hash, V: Clone + Default> Slab<K, V> {
    pub fn id(&self, key: &K) -> Option<u32> {
        self.ids.get(key).copied()
    }

    /// The key's number and its value, which starts as the default.
    pub fn entry(&mut self, key: &K) -> (u32, &mut V) {
        let id = self.id(key).unwrap_or_else(|| {
            let id = self.numbers.take();
            self.ids.insert(key.clone(), id);
            id
        });
        (id, self.items.entry(id as usize))
    }

    pub fn remove(&mut self, key: &K) {
        if let Some(id) = self.ids.remove(key) {
            *self.items.entry(id as usize) = V::default();
            self.numbers.give_back(id);
        }
    }

    pub fn bound(&self) -> usize {
        self.numbers.bound()
    }
}

impl<K, V: Default> Default for Slab<K, V> {
    fn default() -> Self {
        Self { ids: Map::default(), numbers: Numbers::default(), items: Chunks::default() }
    }
}
