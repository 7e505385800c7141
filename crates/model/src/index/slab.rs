//! Gives keys small numbers, and uses each number again once its key is gone.

use std::hash::Hash;

use imbl::{GenericHashMap, OrdSet, shared_ptr::DefaultSharedPtr};
use rustc_hash::FxBuildHasher;

use super::chunks::Chunks;

pub type Map<K, V> = GenericHashMap<K, V, FxBuildHasher, DefaultSharedPtr>;

#[derive(Clone)]
pub struct Slab<K, V> {
    ids: Map<K, u32>,
    vacant: OrdSet<u32>,
    pub items: Chunks<V>,
}

impl<K: Clone + Eq + Hash, V: Clone + Default> Slab<K, V> {
    pub fn id(&self, key: &K) -> Option<u32> {
        self.ids.get(key).copied()
    }

    /// The key's number and its value, which starts as the default.
    pub fn entry(&mut self, key: &K) -> (u32, &mut V) {
        let id = self.id(key).unwrap_or_else(|| {
            let id = self.vacant.remove_min().unwrap_or(self.ids.len() as u32);
            self.ids.insert(key.clone(), id);
            id
        });
        (id, self.items.entry(id as usize))
    }

    pub fn remove(&mut self, key: &K) {
        if let Some(id) = self.ids.remove(key) {
            *self.items.entry(id as usize) = V::default();
            self.vacant.insert(id);
        }
    }

    /// Every number in use is below this.
    pub fn bound(&self) -> usize {
        self.ids.len() + self.vacant.len()
    }
}

impl<K, V: Default> Default for Slab<K, V> {
    fn default() -> Self {
        Self { ids: Map::default(), vacant: OrdSet::new(), items: Chunks::default() }
    }
}
