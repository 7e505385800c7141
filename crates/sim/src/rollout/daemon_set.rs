//! DaemonSets: one pod for each node that the template admits, pinned there by name.

use std::{mem::take, sync::Arc};

use rustc_hash::FxHashMap;
use unpend_model::{
    Cluster, Effect, List, NodeSelector, NodeSet, NodeTerm, Operator, Pod, PodSpec, Requirement, Strategy, Sym,
    Toleration,
};

use super::Run;
use crate::filter::{node_affinity, taint_toleration};

pub fn play(run: &mut Run) {
    let by_node = |pods: Vec<Arc<Pod>>| -> FxHashMap<Sym, Arc<Pod>> {
        let node =
            |pod: &Pod| pod.node.clone().or_else(|| Some((*node_affinity::pinned_names(&pod.spec)?.first()?).clone()));
        pods.into_iter().filter_map(|pod| Some((node(&pod)?, pod))).collect()
    };
    let (mut current, mut old) = (by_node(take(&mut run.rollout.current)), by_node(take(&mut run.rollout.old)));
    let (workload, cluster) = (run.rollout.workload, run.placer.cluster().clone());
    let targets = daemon_nodes(&cluster, &super::unadmitted(workload, None).spec);
    let (replaces, surges) = match workload.strategy {
        Strategy::Rolling { max_surge, .. } => (true, max_surge.rounded_up(targets.len()) > 0),
        _ => (false, false),
    };
    let (mut stuck, mut refusal) = (None, None);
    for name in cluster.nodes.in_order(&targets).map(|node| cluster.nodes.name(node)) {
        let (mut own, mut outdated) = (current.remove(name), old.remove(name));
        if !replaces {
            own = own.or(outdated.take());
        }
        if let Some(pod) = outdated.take_if(|pod| !surges || pod.node.is_none()) {
            run.placer.delete(&pod.key);
        }
        let is_up = match own {
            Some(pod) => pod.node.is_some() || run.place(&pod),
            None => run.start(|pod, _| pin(pod, name)),
        };
        if is_up {
            outdated.and_then(|pod| run.placer.delete(&pod.key));
        } else {
            run.outcome.unplaced += 1;
            stuck = stuck.or(run.outcome.stuck.take());
            refusal = refusal.or(run.outcome.refusal.take());
        }
    }
    for pod in old.values().chain(current.values()).filter(|pod| pod.node.is_none()) {
        run.placer.delete(&pod.key);
    }
    (run.outcome.stuck, run.outcome.refusal) = (stuck, refusal);
}

/// The nodes for which the controller makes a pod. `spec` has the controller's own tolerations.
pub fn daemon_nodes(cluster: &Cluster, spec: &PodSpec) -> NodeSet {
    let selected = node_affinity::selected(&cluster.nodes, spec);
    &selected - &taint_toleration::repelling(&cluster.nodes, &selected, &spec.tolerations)
}

pub fn add_tolerations(spec: &mut PodSpec) {
    let conditions = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].into_iter();
    let conditions = conditions.chain(spec.host_network.then_some("network-unavailable"));
    let outages = ["not-ready", "unreachable"].map(|name| (name, Effect::NoExecute));
    let added = outages.into_iter().chain(conditions.map(|name| (name, Effect::NoSchedule)));
    let added = added.map(|(name, effect)| Toleration::any_value(format!("node.kubernetes.io/{name}"), effect));
    spec.tolerations = spec.tolerations.edited(|all| all.extend(added));
}

fn pin(pod: &mut Pod, node: &Sym) {
    let by_name = Requirement::new(&"metadata.name".into(), Operator::In, [node.clone()]);
    let term = NodeTerm { labels: List::default(), fields: vec![by_name].into() };
    let node_affinity = Some(NodeSelector { terms: vec![term].into() });
    pod.spec = unpend_model::Shared::new(PodSpec { node_affinity, ..(*pod.spec).clone() });
}
