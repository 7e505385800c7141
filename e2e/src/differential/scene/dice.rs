//! Seeded choices that can be nested in one expression.

use std::{cell::RefCell, ops::RangeInclusive};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

pub(super) struct Dice(RefCell<StdRng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(StdRng::seed_from_u64(seed)))
    }

    pub fn roll(&self, range: RangeInclusive<usize>) -> usize {
        self.0.borrow_mut().random_range(range)
    }

    pub fn chance(&self, percent: usize) -> bool {
        self.roll(0..=99) < percent
    }

    pub fn maybe<T>(&self, percent: usize, value: T) -> Option<T> {
        self.chance(percent).then_some(value)
    }

    pub fn of<'a, T>(&self, items: &'a [T]) -> &'a T {
        &items[self.roll(0..=items.len() - 1)]
    }

    pub fn pick<T: Clone, const N: usize>(&self, items: [T; N]) -> T {
        self.of(&items).clone()
    }

    /// Distinct items, in any order.
    pub fn some<T: Clone>(&self, items: &[T], count: RangeInclusive<usize>) -> Vec<T> {
        let mut items = items.to_vec();
        items.shuffle(&mut self.0.borrow_mut());
        items.truncate(self.roll(count));
        items
    }

    pub fn list<T>(&self, count: RangeInclusive<usize>, make: impl FnMut() -> T) -> Vec<T> {
        std::iter::repeat_with(make).take(self.roll(count)).collect()
    }
}
