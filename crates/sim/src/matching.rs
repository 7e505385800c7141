//! Which pods an inter-pod term selects.

use itertools::Itertools;
use unpend_model::{Cluster, Group, GroupId, Labels, PodTerm, Sym};

/// Whether `term`, carried by a pod in `home`, selects a pod with these labels in `namespace`.
pub fn selects(cluster: &Cluster, term: &PodTerm, home: &Sym, namespace: &Sym, labels: &Labels) -> bool {
    term.selector.as_ref().is_some_and(|selector| selector.matches(labels)) && reaches(cluster, term, home, namespace)
}

fn reaches(cluster: &Cluster, term: &PodTerm, home: &Sym, namespace: &Sym) -> bool {
    if term.is_local() {
        return home == namespace;
    }
    term.namespaces.contains(namespace)
        || term.namespace_selector.as_ref().is_some_and(|selector| {
            selector.is_empty()
                || match cluster.namespaces.named(namespace) {
                    Some(known) => selector.matches(&known.labels),
                    None => selector.matches(&Labels::default().with("kubernetes.io/metadata.name", namespace.clone())),
                }
        })
}

/// The groups of placed pods that `term` selects.
pub fn selected_groups<'a>(cluster: &'a Cluster, term: &PodTerm, home: &Sym) -> Vec<(GroupId, &'a Group)> {
    let Some(selector) = &term.selector else { return Vec::new() };
    if term.namespace_selector.is_some() {
        let mut groups = cluster.groups_matching(None, selector);
        groups.retain(|(_, group)| reaches(cluster, term, home, &group.namespace));
        return groups;
    }
    let namespaces = if term.is_local() { std::slice::from_ref(home) } else { &term.namespaces };
    namespaces.iter().unique().flat_map(|namespace| cluster.groups_matching(Some(namespace), selector)).collect()
}

/// The groups that a check has matched, so that preemption need not read any pod's labels.
#[derive(Default)]
pub(crate) struct GroupSet(Vec<bool>);

impl GroupSet {
    #[inline]
    pub fn contains(&self, group: GroupId) -> bool {
        self.0.get(group.index()).is_some_and(|member| *member)
    }

    pub fn set(&mut self, group: GroupId, member: bool) {
        if self.0.len() <= group.index() {
            self.0.resize(group.index() + 1, false);
        }
        self.0[group.index()] = member;
    }
}
