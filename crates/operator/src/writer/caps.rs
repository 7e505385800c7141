//! Chooses which workloads get a stored diagnosis when there are too many.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use unpend_model::{Key, Sym};

pub(super) struct Candidate<T> {
    pub key: Key,
    pub pods: usize,
    pub is_stored: bool,
    pub value: T,
}

#[derive(Clone, Copy)]
pub(super) struct Caps {
    pub total: usize,
    pub per_namespace: usize,
}

impl Caps {
    /// Those that fit, in the order to write them: the largest first, with namespaces taking turns among equals.
    /// One that is stored keeps its place against an equal, so that a full cap causes no churn.
    pub fn choose<T>(self, mut candidates: Vec<Candidate<T>>) -> Vec<Candidate<T>> {
        let rank = |candidate: &Candidate<T>| (Reverse(candidate.pods), !candidate.is_stored);
        candidates.sort_unstable_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.key.cmp(&b.key)));
        let mut turns: FxHashMap<Sym, usize> = FxHashMap::default();
        let with_turn = |candidate: Candidate<T>| {
            let turn = turns.entry(candidate.key.namespace.clone()).or_default();
            *turn += 1;
            (*turn <= self.per_namespace).then_some((*turn, candidate))
        };
        let mut chosen: Vec<_> = candidates.into_iter().filter_map(with_turn).collect();
        chosen.sort_by_key(|(turn, candidate)| (Reverse(candidate.pods), *turn));
        chosen.into_iter().take(self.total).map(|(_, candidate)| candidate).collect()
    }
}

/// Counts the objects that exist, so that a new one waits for the deletion that makes room for it.
pub(super) struct Room {
    caps: Caps,
    total: usize,
    by_namespace: FxHashMap<Sym, usize>,
}

impl Room {
    pub fn beside<'a>(caps: Caps, existing: impl Iterator<Item = &'a Key>) -> Self {
        let mut room = Self { caps, total: 0, by_namespace: FxHashMap::default() };
        existing.for_each(|key| room.add(key));
        room
    }

    /// Takes a place, if there is one.
    pub fn take(&mut self, key: &Key) -> bool {
        let in_namespace = self.by_namespace.get(&key.namespace).copied().unwrap_or(0);
        let fits = self.total < self.caps.total && in_namespace < self.caps.per_namespace;
        if fits {
            self.add(key);
        }
        fits
    }

    fn add(&mut self, key: &Key) {
        self.total += 1;
        *self.by_namespace.entry(key.namespace.clone()).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a namespace, a name, its pods, and whether it is stored.
    fn choose(total: usize, per_namespace: usize, all: &[(&str, &str, usize, bool)]) -> Vec<String> {
        let candidate = |&(namespace, name, pods, is_stored): &(&str, &str, usize, bool)| Candidate {
            key: Key::new(namespace, name),
            pods,
            is_stored,
            value: (),
        };
        let chosen = Caps { total, per_namespace }.choose(all.iter().map(candidate).collect());
        chosen.iter().map(|candidate| candidate.key.to_string()).collect()
    }

    #[test]
    fn the_largest_go_first_and_a_namespace_cannot_pass_its_cap() {
        let all = [("a", "s", 1, true), ("a", "l", 9, false), ("a", "m", 5, false), ("b", "x", 2, false)];
        assert_eq!(choose(9, 2, &all), ["a/l", "a/m", "b/x"]);
    }

    #[test]
    fn a_stored_diagnosis_keeps_its_place_against_an_equal_but_not_against_another_namespaces_first() {
        let all = [("a", "1", 1, false), ("a", "2", 1, true), ("a", "3", 1, true), ("b", "1", 1, false)];
        assert_eq!(choose(9, 2, &all[..3]), ["a/2", "a/3"]);
        assert_eq!(choose(2, 2, &all), ["a/2", "b/1"]);
    }

    #[test]
    fn a_new_object_waits_until_there_is_room() {
        let mut room = Room::beside(Caps { total: 2, per_namespace: 1 }, [Key::new("a", "old")].iter());
        assert_eq!(["a", "b", "c"].map(|namespace| room.take(&Key::new(namespace, "new"))), [false, true, false]);
    }
}
