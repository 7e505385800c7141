//! The spread constraints that apply to a pod: its own, or else the scheduler's defaults.

use std::sync::LazyLock;

use unpend_model::{Cluster, Kind, LabelSelector, Labels, List, Node, Operator, Pod, Requirement, Spread};

use crate::Profile;

pub(crate) struct Constraints {
    /// Each with its position among the pod's, or the profile's, and with `matchLabelKeys` folded into its selector.
    pub list: Vec<(usize, Spread)>,
    /// They are upstream's own defaults, which forgive a node for lacking a label.
    pub built_in: bool,
}

static BUILT_IN: LazyLock<List<Spread>> = LazyLock::new(|| {
    let soft = |(key, max_skew): (&str, i32)| Spread {
        max_skew,
        topology_key: key.into(),
        required: false,
        selector: None,
        min_domains: None,
        honors_node_affinity: true,
        honors_taints: false,
        match_label_keys: List::default(),
    };
    [(Node::HOSTNAME, 3), (Node::ZONE, 5)].into_iter().map(soft).collect()
});

/// Either the `DoNotSchedule` constraints or the `ScheduleAnyway` ones.
pub(crate) fn of(cluster: &Cluster, pod: &Pod, profile: &Profile, required: bool) -> Constraints {
    let own = &pod.spec.spread;
    let written = if own.is_empty() { profile.default_spread.as_ref().unwrap_or(&BUILT_IN) } else { own };
    let mut list: Vec<_> =
        written.iter().cloned().enumerate().filter(|(_, spread)| spread.required == required).collect();
    if !own.is_empty() {
        for (_, spread) in &mut list {
            let narrow =
                |selector: &LabelSelector| selector.narrowed(&spread.match_label_keys, Operator::In, &pod.labels);
            spread.selector = spread.selector.as_ref().map(narrow);
        }
    } else if !list.is_empty() {
        let selector = default_selector(cluster, pod);
        list.retain(|_| !selector.is_empty());
        list.iter_mut().for_each(|(_, spread)| spread.selector = Some(selector.clone()));
    }
    Constraints { list, built_in: own.is_empty() && profile.default_spread.is_none() }
}

/// The pods that default spreading keeps apart: those that share the pod's Services and its controller. It is empty,
/// and nothing is spread, for a bare pod or a Job's that no Service selects.
pub fn default_selector(cluster: &Cluster, pod: &Pod) -> LabelSelector {
    let labels = cluster.services.selecting(pod).fold(Labels::default(), |all, service| all.merged(&service.selector));
    let controller = pod.owner.as_ref().and_then(|owner| cluster.workload(&pod.key.namespace, owner));
    match controller.and_then(|controller| Some((controller.kind, controller.selector.as_ref()?))) {
        Some((Kind::ReplicationController, own)) => labels.merged(&own.labels).into(),
        Some((Kind::ReplicaSet | Kind::StatefulSet, own)) if labels.is_empty() => own.clone(),
        Some((Kind::ReplicaSet | Kind::StatefulSet, own)) => {
            let served = labels.iter().map(|(key, value)| Requirement::new(key, Operator::In, [value.clone()]));
            LabelSelector { labels: own.labels.clone(), expressions: own.expressions.edited(|all| all.extend(served)) }
        }
        _ => labels.into(),
    }
}
