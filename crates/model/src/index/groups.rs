//! Placed pods, grouped by namespace and labels, so that a selector is tested once for all replicas.

use std::sync::Arc;

use imbl::OrdSet;

use super::{fingerprint, slab::Slab};
use crate::{LabelSelector, Labels, NodeId, Pod, Sym};

#[derive(Clone, Default)]
pub(crate) struct Groups {
    groups: Slab<(Sym, Labels), Option<Group>>,
    /// Fingerprints of a label, or [`ANY_LABEL`], and of the namespace, before each group that has them.
    by_label: OrdSet<(u32, u32, u32)>,
}

const ANY_LABEL: u32 = 0;
/// How far a label's groups are counted in the search for the rarest one.
const PROBE: usize = 32;

#[derive(Clone)]
pub struct Group {
    pub namespace: Sym,
    pub labels: Labels,
    pub members: Arc<Vec<Member>>,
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
        let (first, last) = namespace.map(fingerprint).map_or((0, u32::MAX), |namespace| (namespace, namespace));
        let under = |label| self.by_label.range((label, first, 0)..=(label, last, u32::MAX)).map(|entry| entry.2);
        let with_any = |key, values| <[Sym]>::iter(values).flat_map(move |value| under(fingerprint((key, value))));
        let rarest = selector.required_values().min_by_key(|(key, values)| with_any(*key, values).take(PROBE).count());
        let mut ids: Vec<u32> = match rarest {
            Some((key, values)) => with_any(key, values).collect(),
            None => under(ANY_LABEL).collect(),
        };
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter()
            .filter_map(|id| Some((GroupId(id), self.groups.items[id as usize].as_ref()?)))
            .filter(|(_, group)| namespace.is_none_or(|own| *own == group.namespace) && selector.matches(&group.labels))
            .collect()
    }

    pub fn bound(&self) -> usize {
        self.groups.bound()
    }

    pub fn add(&mut self, pod: &Pod, node: NodeId) -> GroupId {
        let (namespace, labels) = (pod.key.namespace.clone(), pod.labels.clone());
        let (id, group) = self.groups.entry(&(namespace.clone(), labels.clone()));
        let member = Member { node, terminating: pod.terminating.is_some() };
        match group {
            Some(group) => Arc::make_mut(&mut group.members).push(member),
            None => {
                *group = Some(Group { namespace, labels, members: Arc::new(vec![member]) });
                self.by_label.extend(entries(pod, id));
            }
        }
        GroupId(id)
    }

    pub fn remove(&mut self, pod: &Pod, node: NodeId) {
        let key = (pod.key.namespace.clone(), pod.labels.clone());
        let (id, Some(group)) = self.groups.entry(&key) else { return };
        let members = Arc::make_mut(&mut group.members);
        let member = Member { node, terminating: pod.terminating.is_some() };
        if let Some(at) = members.iter().position(|known| *known == member) {
            members.swap_remove(at);
        }
        if members.is_empty() {
            self.groups.remove(&key);
            for entry in entries(pod, id) {
                self.by_label.remove(&entry);
            }
        }
    }
}

fn entries(pod: &Pod, id: u32) -> impl Iterator<Item = (u32, u32, u32)> {
    let namespace = fingerprint(&pod.key.namespace);
    pod.labels.iter().map(fingerprint).chain([ANY_LABEL]).map(move |label| (label, namespace, id))
}
