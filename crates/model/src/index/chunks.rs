//! A vector whose clones share every chunk that they have not written to.

use std::{array, sync::Arc};

/// As many as one block of a [`NodeSet`](crate::NodeSet) holds.
const CHUNK: usize = usize::BITS as usize;

#[derive(Clone, Debug, Default)]
pub struct Chunks<T>(Arc<Vec<Arc<[T; CHUNK]>>>);

impl<T: Clone + Default> Chunks<T> {
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index / CHUNK).map(|chunk| &chunk[index % CHUNK])
    }

    /// Grows to reach `index`.
    pub fn entry(&mut self, index: usize) -> &mut T {
        let chunks = Arc::make_mut(&mut self.0);
        if chunks.len() <= index / CHUNK {
            chunks.resize(index / CHUNK + 1, Arc::new(array::from_fn(|_| T::default())));
        }
        &mut Arc::make_mut(&mut chunks[index / CHUNK])[index % CHUNK]
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks().flatten()
    }

    pub fn chunks(&self) -> impl Iterator<Item = &[T; CHUNK]> {
        self.0.iter().map(|chunk| &**chunk)
    }
}

impl<T> std::ops::Index<usize> for Chunks<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.0[index / CHUNK][index % CHUNK]
    }
}
