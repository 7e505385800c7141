//! Applies the manifests that make pods.

use itertools::Itertools;
use unpend_model::{Cluster, Kind, Manager, Object, Phase, Pod, PodNotes, Shared, Sym, Time, Workload};
use unpend_sim::{admission, rollout};

use super::{Error, MOST_PODS};
use crate::{
    Settings,
    replay::{Replay, is_same_template, unplaced_copy},
};

pub fn apply(
    replay: &mut Replay,
    manifests: &[Object],
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<(), Error> {
    let specs = manifests.iter().filter_map(|object| match object {
        Object::Pod(pod) => Some(&pod.spec),
        _ => workload_in(object).map(|workload| &workload.template.spec),
    });
    let foreign = specs.filter(|spec| !settings.scheduler.profile_for(spec).serves(spec));
    for name in foreign.filter_map(|spec| spec.scheduler.as_ref()).unique() {
        if !may_be_served(replay.cluster(), name) {
            notes.push(format!(
                "No pod shows that a scheduler named {name} runs, so it is taken not to. If it does, pass its profile with --scheduler-config."
            ));
            replay.without_scheduler(name.clone());
        }
    }
    // Of two manifests for one object, the later is what remains.
    let last = manifests.iter().rev().unique_by(|object| (object.kind(), object.key())).collect_vec();
    for object in last.into_iter().rev() {
        if let Object::Pod(pod) = object {
            notes.extend(apply_pod(replay, pod));
        } else if let Some(workload) = workload_in(object) {
            if workload.wanted() > MOST_PODS {
                return Err(Error::TooManyPods {
                    kind: workload.kind,
                    key: workload.key.clone(),
                    pods: workload.wanted(),
                });
            }
            notes.extend(apply_workload(replay, workload));
        }
    }
    Ok(())
}

pub fn workload_in(object: &Object) -> Option<&Workload> {
    match object {
        Object::Deployment(workload)
        | Object::StatefulSet(workload)
        | Object::DaemonSet(workload)
        | Object::Job(workload)
        | Object::CronJob(workload)
        | Object::ReplicaSet(workload)
        | Object::ReplicationController(workload) => Some(workload),
        _ => None,
    }
}

fn may_be_served(cluster: &Cluster, scheduler: &Sym) -> bool {
    let is_answered = |pod: &Pod| {
        pod.node.is_some() || pod.notes.verdict.as_ref().is_some_and(|verdict| verdict.reason != "SchedulingGated")
    };
    cluster.coverage.unread.contains_key(&Kind::Pod)
        || !cluster.coverage.gaps.is_empty()
        || cluster.pods.unordered().any(|pod| pod.spec.scheduler.as_ref() == Some(scheduler) && is_answered(pod))
}

/// Gives a note if the apply is not what it seems.
fn apply_workload(replay: &mut Replay, manifest: &Workload) -> Option<String> {
    let (cluster, kind, key) = (replay.cluster().clone(), manifest.kind, &manifest.key);
    let live = cluster.workload(&key.namespace, &manifest.as_owner());
    let is_revised = live.is_none_or(|live| !is_same_template(&live.template, &manifest.template));
    let mut new = match live {
        Some(live) => merged(live, manifest, is_revised),
        None => manifest.clone(),
    };
    if live.is_some_and(|live| new == **live) {
        return None;
    }
    new.manager = Some(Manager::Manifest);
    if kind == Kind::DaemonSet {
        let nodes = rollout::daemon_nodes(&cluster, &rollout::unadmitted(&new, None).spec);
        new.replicas = nodes.len().try_into().unwrap_or(i32::MAX);
    }
    match kind {
        Kind::Deployment if new.halted && is_revised => {
            let note = format!("Deployment {key} is paused, so its new template was not rolled out.");
            match live {
                Some(live) => replay.update(Workload { template: live.template.clone(), ..new }, false),
                None => replay.record(new),
            }
            return Some(note);
        }
        Kind::Job | Kind::CronJob if new.halted => replay.record(new),
        Kind::CronJob => {
            let (key, owner) = (key.sibling(&format!("{}-next", key.name).into()), Some(Shared::new(new.as_owner())));
            replay.update(Workload { kind: Kind::Job, key, owner, ..new.clone() }, true);
            replay.record(new);
        }
        Kind::Job if is_revised && live.is_some() => {
            cluster.pods_under(&key.namespace, &new.as_owner()).into_iter().for_each(|pod| replay.discard(pod));
            replay.update(new, true);
            return Some(format!("The template of Job {key} cannot be changed, so it was taken to be created again."));
        }
        Kind::Deployment => {
            // A paused Deployment's template may have run ahead of its newest ReplicaSet.
            let newest = rollout::newest_replica_set(&cluster, &new);
            let is_behind = !new.halted && newest.is_none_or(|set| !is_same_template(&set.template, &new.template));
            replay.update(new, is_revised || is_behind);
        }
        _ => replay.update(new, is_revised),
    }
    None
}

fn merged(live: &Workload, manifest: &Workload, is_revised: bool) -> Workload {
    let is_spent_job = live.kind == Kind::Job && !is_revised;
    let replicas = match live.kind {
        // A Job's count is of what it has left to do.
        Kind::Job if is_spent_job => live.replicas,
        Kind::Job | Kind::CronJob => manifest.replicas,
        _ if manifest.replicas_given => manifest.replicas,
        _ => live.replicas,
    };
    // A live Job that is halted with its pods done has finished, and is not merely suspended.
    let is_finished = is_spent_job && live.halted && live.replicas <= 0;
    Workload {
        replicas,
        template: if is_revised { &manifest.template } else { &live.template }.clone(),
        strategy: manifest.strategy,
        first_ordinal: manifest.first_ordinal,
        halted: manifest.halted || is_finished,
        ..live.clone()
    }
}

fn apply_pod(replay: &mut Replay, manifest: &Pod) -> Option<String> {
    let live = replay.cluster().pods.get(&manifest.key).cloned();
    if manifest.phase == Phase::Finished
        || live.as_ref().is_some_and(|live| is_made_from(replay.cluster(), live, manifest))
    {
        return None;
    }
    live.iter().for_each(|live| replay.discard(live));
    replay.create(Pod {
        node: manifest.node.clone(),
        uid: manifest.key.name.as_str().into(),
        created: Time::default(),
        notes: Shared::new(PodNotes { manager: Some(Manager::Manifest), ..PodNotes::default() }),
        ..unplaced_copy(manifest)
    });
    live.map(|live| format!("Pod {} exists with another spec, so it was taken to be created again.", live.key))
}

/// Admission only adds to a pod, so all that the manifest says must still be there.
fn is_made_from(cluster: &Cluster, live: &Pod, manifest: &Pod) -> bool {
    let mut admitted = manifest.clone();
    // A pod that would be refused today has still had its terms folded.
    let _ = admission::admit(cluster, &mut admitted);
    let (has, wants) = (&live.spec, &manifest.spec);
    let keeps_requests = wants.containers.iter().all(|wanted| {
        let own = has.containers.iter().find(|own| own.name == wanted.name);
        own.is_some_and(|own| {
            wanted.requests.iter().all(|(resource, amount)| own.requests.get(resource) == Some(amount))
        })
    });
    keeps_requests
        && has.node_selector.contains_all(&wants.node_selector)
        && has.node_affinity == wants.node_affinity
        && has.scheduler == wants.scheduler
        && admitted.spec.pod_terms.iter().all(|term| has.pod_terms.contains(term))
        && admitted.spec.spread.iter().all(|rule| has.spread.contains(rule))
        && live.volumes == manifest.volumes
}
