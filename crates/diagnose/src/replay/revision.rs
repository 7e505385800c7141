//! The marks by which the real controllers tell one revision's pods from another's.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{Cluster, Kind, LabelSelector, Object, Pod, Shared, Sym, Template, Workload};
use unpend_sim::rollout::{self, Rollout};

use super::{Replay, Role};
use crate::target::Target;

const HASH: &str = unpend_model::Workload::TEMPLATE_HASH;
const GENERATION: &str = "pod-template-generation";
/// The revision that a change starts. A fix for it starts yet another, under the simulator's own name.
const PLANNED: &str = "planned";

impl Replay<'_> {
    /// Stores the workload for its controller to play. With `is_revised`, all of its pods are out of date.
    pub fn update(&mut self, mut workload: Workload, is_revised: bool) {
        let cluster = self.edit();
        match workload.kind {
            Kind::Deployment if is_revised => start_replica_set(cluster, &workload),
            Kind::StatefulSet if is_revised => {
                workload.update_revision = Some(PLANNED.into());
                mark_as_old(cluster, &workload, "controller-revision-hash");
            }
            Kind::DaemonSet if is_revised => {
                workload.revision += 1;
                mark_as_old(cluster, &workload, GENERATION);
            }
            _ => {}
        }
        if workload.kind == Kind::Deployment
            && let Some(set) = rollout::newest_replica_set(cluster, &workload)
        {
            store(cluster, Workload { replicas: workload.replicas, ..(**set).clone() });
        }
        store(cluster, workload.clone());
        let stored = Arc::new(workload);
        let actor = self.controller(&stored);
        actor.is_revised |= is_revised;
        if let Role::Controller { workload, .. } = &mut actor.role {
            *workload = stored;
        }
    }

    /// Stores a workload that is to start nothing.
    pub fn record(&mut self, workload: Workload) {
        store(self.edit(), workload);
    }
}

/// The rollout as it stands, with new pods that carry the newest revision's marks.
pub(super) fn rollout<'a>(cluster: &Cluster, workload: &'a Workload, past: Option<&Target>) -> Rollout<'a> {
    let mut rollout = Rollout::under_way(cluster, workload);
    let set = rollout::newest_replica_set(cluster, workload);
    let revision = match workload.kind {
        Kind::Deployment => set.and_then(|set| set.template.labels.value(HASH)).cloned(),
        Kind::StatefulSet => workload.update_revision.clone(),
        _ => None,
    };
    if revision.is_some() || rollout.current.is_empty() {
        rollout.prototype = rollout::prototype(cluster, workload, revision.or_else(|| Some(PLANNED.into())));
    }
    rollout.prototype = rollout.prototype.map(|mut pod| {
        if let Some(set) = set {
            pod.owner = Some(Shared::new(set.as_owner()));
        }
        if workload.kind == Kind::DaemonSet {
            pod.labels = pod.labels.with(GENERATION, workload.revision.to_string());
        }
        match past {
            Some(past) => past.inject(pod),
            None => pod,
        }
    });
    rollout
}

/// Whether the templates are equal but for the labels that a controller or the API server adds.
pub fn is_same_template(a: &Template, b: &Template) -> bool {
    let written = |template: &Template| {
        let is_added = |key: &Sym| key == HASH || key.ends_with("controller-uid") || key.ends_with("job-name");
        let labels = template.labels.iter().filter(|(key, _)| !is_added(key));
        Template { labels: labels.map(|(key, value)| (key.clone(), value.clone())).collect(), ..template.clone() }
    };
    written(a) == written(b)
}

fn start_replica_set(cluster: &mut Cluster, deployment: &Workload) {
    let Workload { key, .. } = deployment;
    let owner = Some(Shared::new(deployment.as_owner()));
    for name in unseen_replica_sets(cluster, deployment) {
        let key = key.sibling(&name);
        store(
            cluster,
            Workload { kind: Kind::ReplicaSet, key, owner: owner.clone(), revision: 0, ..deployment.clone() },
        );
    }
    let newest = rollout::newest_replica_set(cluster, deployment);
    let revision = newest.map_or(0, |set| set.revision) + 1;
    // Going back from a rollout that has not finished takes up the old pods again.
    let earlier = cluster.replica_sets.owned_by(&key.namespace, deployment.kind.name(), &key.name).into_iter();
    let is_live = |set: &Workload| !cluster.pods_under(&key.namespace, &set.as_owner()).is_empty();
    let goes_back = newest.is_some_and(|set| !is_same_template(&set.template, &deployment.template));
    let resumed =
        earlier.filter(|set| goes_back && is_same_template(&set.template, &deployment.template) && is_live(set));
    let set = match resumed.max_by_key(|set| set.revision) {
        Some(set) => Workload { revision, ..(**set).clone() },
        None => Workload {
            kind: Kind::ReplicaSet,
            key: key.sibling(&format!("{}-{PLANNED}-{revision}", key.name).into()),
            owner,
            revision,
            selector: deployment.selector.as_ref().map(|selector| LabelSelector {
                labels: selector.labels.with(HASH, PLANNED),
                expressions: selector.expressions.clone(),
            }),
            template: Template {
                labels: deployment.template.labels.with(HASH, PLANNED),
                ..deployment.template.clone()
            },
            refusal: None,
            ..deployment.clone()
        },
    };
    store(cluster, set);
}

/// Saved input often has pods without their ReplicaSets. Their names and labels show whose they are.
fn unseen_replica_sets(cluster: &Cluster, deployment: &Workload) -> Vec<Sym> {
    let key = &deployment.key;
    if rollout::newest_replica_set(cluster, deployment).is_some() {
        return Vec::new();
    }
    let sets = cluster.pods.unordered_in(&key.namespace).filter_map(|pod| {
        let set = pod.owner.as_ref().filter(|owner| owner.known_kind() == Some(Kind::ReplicaSet))?;
        let is_own = set.name.strip_prefix(key.name.as_str())?.strip_prefix('-')? == pod.labels.value(HASH)?.as_str();
        (is_own && cluster.workload(&key.namespace, set).is_none()).then(|| set.name.clone())
    });
    sets.sorted().dedup().collect()
}

/// A pod without the mark would pass for a current one.
fn mark_as_old(cluster: &mut Cluster, workload: &Workload, mark: &str) {
    let pods = cluster.pods_under(&workload.key.namespace, &workload.as_owner()).into_iter();
    let newest = if mark == GENERATION { workload.revision.to_string() } else { PLANNED.into() };
    let unmarked = pods.filter(|pod| pod.labels.value(mark).is_none_or(|own| *own == newest.as_str()));
    for pod in unmarked.cloned().collect_vec() {
        cluster.put_pod(Pod { labels: pod.labels.with(mark, "earlier"), ..(*pod).clone() });
    }
}

fn store(cluster: &mut Cluster, workload: Workload) {
    let object = match workload.kind {
        Kind::Deployment => Object::Deployment,
        Kind::StatefulSet => Object::StatefulSet,
        Kind::DaemonSet => Object::DaemonSet,
        Kind::Job => Object::Job,
        Kind::CronJob => Object::CronJob,
        Kind::ReplicationController => Object::ReplicationController,
        _ => Object::ReplicaSet,
    };
    cluster.apply(object(Box::new(workload)));
}
