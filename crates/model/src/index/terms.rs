//! The inter-pod terms of placed pods, found by the labels of a pod that they might match.

use std::sync::Arc;

use imbl::OrdMap;
use itertools::Itertools;

use super::fingerprint;
use crate::{Labels, NodeId, Pod, PodTerm, Shared, Sym};

/// Each term is filed under the labels of which a match must carry one, or else under [`ANY_POD`].
#[derive(Clone, Default)]
pub(crate) struct Terms(OrdMap<(u32, usize, usize), TermHolders>);

const ANY_POD: u32 = 0;

/// The placed pods of one namespace that carry one term.
#[derive(Clone)]
pub struct TermHolders {
    pub term: Shared<PodTerm>,
    pub namespace: Sym,
    /// One entry for each pod. Its node may be gone.
    pub nodes: Arc<Vec<NodeId>>,
}

impl Terms {
    /// Includes every term whose selector matches `labels`.
    pub fn candidates(&self, labels: &Labels) -> impl Iterator<Item = &TermHolders> + use<'_> {
        let filed_under = labels.iter().map(fingerprint).chain([ANY_POD]).sorted_unstable().dedup();
        filed_under
            .flat_map(|label| self.0.range((label, 0, 0)..=(label, usize::MAX, usize::MAX)))
            .unique_by(|((_, term, namespace), _)| (*term, *namespace))
            .map(|(_, holders)| holders)
    }

    pub fn add(&mut self, pod: &Pod, node: NodeId) {
        for (entry, term) in entries(pod) {
            let empty =
                || TermHolders { term: term.clone(), namespace: pod.key.namespace.clone(), nodes: Arc::default() };
            Arc::make_mut(&mut self.0.entry(entry).or_insert_with(empty).nodes).push(node);
        }
    }

    pub fn remove(&mut self, pod: &Pod, node: NodeId) {
        for (entry, _) in entries(pod) {
            let Some(holders) = self.0.get_mut(&entry) else { continue };
            let nodes = Arc::make_mut(&mut holders.nodes);
            if let Some(at) = nodes.iter().position(|known| *known == node) {
                nodes.swap_remove(at);
            }
            if nodes.is_empty() {
                self.0.remove(&entry);
            }
        }
    }
}

fn entries(pod: &Pod) -> impl Iterator<Item = ((u32, usize, usize), &Shared<PodTerm>)> {
    pod.spec.pod_terms.iter().flat_map(move |term| {
        let labels = match term.selector.as_ref().map(|selector| selector.required_values().last()) {
            None => vec![],
            Some(None) => vec![ANY_POD],
            Some(Some((key, values))) => values.iter().map(|value| fingerprint((key, value))).unique().collect(),
        };
        let address = std::ptr::from_ref::<PodTerm>(term).addr();
        labels.into_iter().map(move |label| ((label, address, pod.key.namespace.address()), term))
    })
}
