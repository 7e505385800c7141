//! NodeAffinity: the node selector, required affinity, and pods pinned by node name.

use unpend_model::{NodeSet, Nodes, Operator, PodSpec, Sym};

use super::Setup;
use crate::Check;

/// Narrows the search to the nodes that the pod names, before any filter runs.
pub(super) fn pin(setup: &mut Setup) {
    match pinned_names(&setup.pod.spec) {
        Some(names) if names.is_empty() => setup.refuse(Check::PinnedNowhere),
        Some(names) => {
            let named = names.into_iter().filter_map(|name| setup.cluster.nodes.id(name)).collect();
            setup.allow_only(Check::Pinned, &named);
            setup.out.scope = named;
        }
        None => {}
    }
}

pub(super) fn prepare(setup: &mut Setup) {
    let (nodes, spec) = (&setup.cluster.nodes, &setup.pod.spec);
    if let Some(added) = &setup.profile.added_affinity {
        setup.allow_only(Check::EnforcedAffinity, &nodes.matching(added));
    }
    setup.allow_only(Check::NodeSelector, &nodes.with_labels(&spec.node_selector));
    if let Some(affinity) = &spec.node_affinity {
        setup.allow_only(Check::NodeAffinity, &nodes.matching(affinity));
    }
}

/// The nodes that meet both the pod's selector and its required affinity.
pub fn selected(nodes: &Nodes, spec: &PodSpec) -> NodeSet {
    let labelled = nodes.with_labels(&spec.node_selector);
    spec.node_affinity.iter().fold(labelled, |labelled, affinity| &labelled & &nodes.matching(affinity))
}

/// `None` unless every term of the pod's affinity names its nodes.
pub fn pinned_names(spec: &PodSpec) -> Option<Vec<&Sym>> {
    let terms = &spec.node_affinity.as_ref().filter(|affinity| !affinity.terms.is_empty())?.terms;
    let mut names = Vec::new();
    for term in terms {
        let mut lists = term.fields.iter().filter(|rule| rule.operator == Operator::In).map(|rule| &rule.values);
        let first = lists.next()?;
        names.extend(first.iter().filter(|name| lists.clone().all(|list| list.contains(name))));
    }
    Some(names)
}
