//! Ways to spread a pile, each with where the pods then go. One that leaves them piled up is not offered.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use unpend_api::Remedy;
use unpend_model::{Cluster, Kind, Labels, List, Node, Pod, PodSpec, Shared, Spread, Template};
use unpend_sim::Placer;

use super::{
    Distribution,
    flock::{Flock, Likeness},
};
use crate::{
    Settings,
    remedy::{
        self, command, patch,
        plan::{Harm, Plan, Step},
    },
    replay::{Replay, unplaced_copy},
    target::{Form, Target},
};

pub fn remedies(cluster: &Cluster, settings: &Settings, flock: &Flock, usable: usize) -> Vec<Remedy> {
    let tried = match flock.workload {
        Some(workload) => for_replicas(cluster, settings, &Target::of_workload(cluster, workload)),
        None => for_one_offs(cluster, settings, flock),
    };
    let spreading = tried.into_iter().filter(|(_, after)| !after.is_piled(usable));
    let with_outcome = |(remedy, after): (Remedy, _)| Remedy {
        summary: format!("{} The pods then go {after}.", remedy.summary),
        ..remedy
    };
    spreading.map(with_outcome).collect()
}

fn for_replicas(cluster: &Cluster, settings: &Settings, target: &Target) -> Vec<(Remedy, Distribution)> {
    let (workload, start) = (&target.workload, Plan::new(cluster, target));
    let restart =
        command::kubectl(&workload.key, ["rollout", "restart", &command::reference(workload.kind, &workload.key)]);
    let restart = Step::new("restart", Harm::Restart, "Restart the workload, so that its pods are scheduled afresh")
        .running(restart);
    let restarts = target.form == Form::Template && matches!(workload.kind, Kind::Deployment | Kind::StatefulSet);
    // The old revision's pile would otherwise push the whole new one onto the other nodes.
    let revision = (workload.kind == Kind::Deployment).then(|| unpend_model::Workload::TEMPLATE_HASH.into());
    let rules = constraints(cluster, target.written(), &target.identity(), revision.into_iter().collect());
    let edits = rules.into_iter().map(|(step, spread)| start.editing(step, |spec| spec.spread = spread));
    let plans = restarts.then(|| start.with(restart, |_| ())).into_iter().chain(edits);
    let played = plans.filter_map(|plan| {
        let found = remedy::search(target, settings, vec![plan]);
        let (plan, remedy) = found.proven().next()?;
        let mut replay = Replay::with(&plan.world, settings, Placer::new(&plan.world, &settings.scheduler));
        replay.update(plan.draft.clone(), true);
        let after = replay.finish();
        let pods = after
            .cluster
            .pods_under(target.namespace(), &workload.as_owner())
            .into_iter()
            .filter(|pod| pod.is_active());
        after.stuck.is_empty().then(|| (remedy.clone(), Distribution::of(pods)))
    });
    played.collect()
}

/// Their scheduling fields cannot be changed, so the edit is for whatever makes them, and names no one pod.
fn for_one_offs(cluster: &Cluster, settings: &Settings, flock: &Flock) -> Vec<(Remedy, Distribution)> {
    let (identity, added) = match &flock.likeness {
        Likeness::Labels(labels) => (labels.clone(), None),
        Likeness::Stem(stem) => (Labels::default().with("spread-group", stem.clone()), Some(stem)),
    };
    let sample = &flock.pods[0];
    let played =
        constraints(cluster, &sample.spec, &identity, List::default()).into_iter().filter_map(|(step, spread)| {
            let edited = |pod: &Pod| Pod {
                labels: pod.labels.merged(&identity),
                spec: Shared::new(PodSpec { spread: spread.clone(), ..(*pod.spec).clone() }),
                ..unplaced_copy(pod)
            };
            let mut placer = Placer::new(cluster, &settings.scheduler).without_preemption();
            flock.pods.iter().for_each(|pod| drop(placer.delete(&pod.key)));
            for pod in &flock.pods {
                placer.place(&Arc::new(edited(pod)))?;
            }
            let after = Distribution::of(flock.pods.iter().filter_map(|pod| placer.cluster().pods.get(&pod.key)));

            let template = |pod: &Pod| Template { spec: pod.spec.clone(), ..Template::default() };
            let mut edit = json!({"spec": patch::pod_spec(&template(sample), &template(&edited(sample)))});
            if let Some(stem) = added {
                edit["metadata"] = json!({"labels": {"spread-group": **stem}});
            }
            let label = added.map(|_| format!(", label the pods {identity}")).unwrap_or_default();
            let remedy = Remedy {
                summary: format!(
                    "{}{label}, in the pod template that they are made from, and create them again.",
                    step.summary
                ),
                verified: placer.unknowns.is_empty(),
                risk: step.risk,
                command: None,
                patch: command::yaml([&edit]),
            };
            Some((remedy, after))
        });
    played.collect()
}

/// The spec's constraints with one over nodes added: as a preference, and as a requirement.
fn constraints(
    cluster: &Cluster,
    spec: &PodSpec,
    identity: &Labels,
    keys: List<unpend_model::Sym>,
) -> Vec<(Step, List<Spread>)> {
    let rule = |key: &str, required| Spread {
        max_skew: 1,
        topology_key: key.into(),
        required,
        selector: Some(identity.clone().into()),
        min_domains: None,
        honors_node_affinity: true,
        honors_taints: required,
        match_label_keys: keys.clone(),
    };
    // Any constraint of its own ends a pod's default spreading over zones.
    let (nodes, zones) = (cluster.nodes.all(), cluster.nodes.label(&Node::ZONE.into()));
    let is_zoned = zones.values().nth(1).is_some() && nodes.iter().all(|node| zones.value_on(node).is_some());
    let zonal = (spec.spread.is_empty() && is_zoned).then(|| rule(Node::ZONE, false));
    let over = if zonal.is_some() { "nodes, and a soft one over zones" } else { "nodes" };
    let soft = Step::new("spread", Harm::Refinement, format!("Add a soft spread constraint on {identity} over {over}"));
    let hard =
        Step::new("spread", Harm::Restart, format!("Add a DoNotSchedule spread constraint on {identity} over {over}"))
            .risk("A pod then stays Pending when the nodes with the fewest of them are full.");
    let others =
        spec.spread.iter().filter(|own| own.topology_key != Node::HOSTNAME).chain(&zonal).cloned().collect_vec();
    let with = |required| others.iter().cloned().chain([rule(Node::HOSTNAME, required)]).collect();
    let both = [(soft, with(false)), (hard, with(true))];
    both.into_iter().filter(|(_, spread)| !identity.is_empty() && *spread != spec.spread).collect()
}
