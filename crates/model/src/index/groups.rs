//! Placed pods, grouped by namespace and labels, so that a selector is tested once for all replicas.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use imbl::{OrdMap, OrdSet};

use super::{chunks::Chunks, fingerprint, slab::Numbers};
use crate::{LabelSelector, Labels, NodeId, Pod, Sym};

/// Each pod of a StatefulSet is a group of its own, so there can be as many as there are pods.
#[derive(Clone, Default)]
pub(crate) struct Groups {
    groups: Chunks<Option<Group>>,
    numbers: Numbers,
    /// By the addresses of the namespace and the labels, which the group keeps alive.
    ids: OrdMap<(usize, usize), u32>,
    /// Fingerprints of a label and of the namespace, before each group that has them.
    by_label: OrdSet<(u32, u32, u32)>,
    /// Shared by the clones that still have the same groups, since each trial of a fix asks the same again.
    recent: Arc<Mutex<VecDeque<Search>>>,
}

/// A search that found many groups.
struct Search {
    namespace: Option<Sym>,
    selector: LabelSelector,
    found: Arc<[u32]>,
}

/// From how many groups on a search is kept, and how many searches are.
const COSTLY: usize = 100;
const RECENT: usize = 8;

/// How far a label's groups are counted in the search for the rarest one.
const PROBE: usize = 32;

#[derive(Clone)]
pub struct Group {
    pub namespace: Sym,
    pub labels: Labels,
    members: Members,
}

#[derive(Clone)]
enum Members {
    One(Member),
    Many(Arc<Vec<Member>>),
}

impl Group {
    #[inline]
    pub fn members(&self) -> &[Member] {
        match &self.members {
            Members::One(member) => std::slice::from_ref(member),
            Members::Many(members) => members,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(u32);

impl GroupId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One pod of a group. Its node may be gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Member {
    pub node: NodeId,
    pub terminating: bool,
}

impl Groups {
    /// The groups that `selector` matches, in one namespace or in all.
    pub fn matching(&self, namespace: Option<&Sym>, selector: &LabelSelector) -> Vec<(GroupId, &Group)> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |search: &&Search| search.namespace.as_ref() == namespace && search.selector == *selector;
        let known = recent().iter().find(is_same).map(|search| search.found.clone());
        let found = known.unwrap_or_else(|| {
            let found: Arc<[u32]> = self.search(namespace, selector).into();
            if found.len() >= COSTLY {
                let mut recent = recent();
                recent.truncate(RECENT - 1);
                recent.push_front(Search {
                    namespace: namespace.cloned(),
                    selector: selector.clone(),
                    found: found.clone(),
                });
            }
            found
        });
        found.iter().filter_map(|id| Some((GroupId(*id), self.groups[*id as usize].as_ref()?))).collect()
    }

    fn search(&self, namespace: Option<&Sym>, selector: &LabelSelector) -> Vec<u32> {
        let (first, last) = namespace.map(fingerprint).map_or((0, u32::MAX), |namespace| (namespace, namespace));
        let under = |label| self.by_label.range((label, first, 0)..=(label, last, u32::MAX)).map(|entry| entry.2);
        let with_any = |key, values| <[Sym]>::iter(values).flat_map(move |value| under(fingerprint((key, value))));
        let rarest = selector.required_values().min_by_key(|(key, values)| with_any(*key, values).take(PROBE).count());
        let mut ids: Vec<u32> = match rarest {
            Some((key, values)) => with_any(key, values).collect(),
            None => {
                let (first, last) = namespace.map(Sym::address).map_or((0, usize::MAX), |own| (own, own));
                self.ids.range((first, 0)..=(last, usize::MAX)).map(|(_, id)| *id).collect()
            }
        };
        ids.sort_unstable();
        ids.dedup();
        let matches =
            |group: &Group| namespace.is_none_or(|own| *own == group.namespace) && selector.matches(&group.labels);
        ids.retain(|id| self.groups[*id as usize].as_ref().is_some_and(matches));
        ids
    }

    pub fn bound(&self) -> usize {
        self.numbers.bound()
    }

    pub fn add(&mut self, pod: &Pod, node: NodeId) -> GroupId {
        let member = Member { node, terminating: pod.terminating.is_some() };
        let id = self.ids.get(&address(pod)).copied().unwrap_or_else(|| self.numbers.take());
        let group = self.groups.entry(id as usize);
        match group.as_mut().map(|group| &mut group.members) {
            Some(Members::Many(members)) => Arc::make_mut(members).push(member),
            Some(members @ &mut Members::One(first)) => *members = Members::Many(Arc::new(vec![first, member])),
            None => {
                let (namespace, labels) = (pod.key.namespace.clone(), pod.labels.clone());
                *group = Some(Group { namespace, labels, members: Members::One(member) });
                self.ids.insert(address(pod), id);
                self.recent = Arc::default();
                self.by_label.extend(entries(pod, id));
            }
        }
        GroupId(id)
    }

    pub fn remove(&mut self, pod: &Pod, node: NodeId) {
        let Some(&id) = self.ids.get(&address(pod)) else { return };
        let member = Member { node, terminating: pod.terminating.is_some() };
        match self.groups.entry(id as usize) {
            Some(Group { members: Members::Many(members), .. }) if members.len() > 1 => {
                if let Some(at) = members.iter().position(|known| *known == member) {
                    Arc::make_mut(members).swap_remove(at);
                }
            }
            group => {
                *group = None;
                self.numbers.give_back(id);
                self.ids.remove(&address(pod));
                self.recent = Arc::default();
                entries(pod, id).for_each(|entry| _ = self.by_label.remove(&entry));
            }
        }
    }
}

fn address(pod: &Pod) -> (usize, usize) {
    (pod.key.namespace.address(), pod.labels.address())
}

fn entries(pod: &Pod, id: u32) -> impl Iterator<Item = (u32, u32, u32)> {
    let namespace = fingerprint(&pod.key.namespace);
    pod.labels.iter().map(move |label| (fingerprint(label), namespace, id))
}
