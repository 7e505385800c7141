//! StatefulSets: one named pod at a time, each with claims of its own.

use std::{collections::BTreeMap, mem::take, sync::Arc};

use unpend_model::{Claim, Pod, PodVolume, Strategy, VolumeSource, Workload};

use super::Run;
use crate::{Placer, admission::claims};

pub fn play(run: &mut Run) {
    let workload = run.rollout.workload;
    let first = i64::from(workload.first_ordinal);
    let ordinals = first..first + workload.wanted() as i64;
    let by_ordinal = |pods: Vec<Arc<Pod>>| -> BTreeMap<i64, Arc<Pod>> {
        pods.into_iter().filter_map(|pod| Some((pod.key.name.rsplit('-').next()?.parse().ok()?, pod))).collect()
    };
    let (current, old) = (by_ordinal(take(&mut run.rollout.current)), by_ordinal(take(&mut run.rollout.old)));
    for (_, pod) in current.iter().chain(&old).filter(|(ordinal, _)| !ordinals.contains(ordinal)) {
        run.placer.delete(&pod.key);
    }

    // A pending pod is never replaced, even when its template has been fixed.
    let (mut unplaced, mut stuck) = (0, None);
    for ordinal in ordinals.clone() {
        let is_up = match current.get(&ordinal).or(old.get(&ordinal)) {
            Some(pod) if run.exists(pod) => pod.node.is_some() || run.place(pod),
            _ => start(run, ordinal),
        };
        unplaced += usize::from(!is_up);
        stuck = stuck.or(run.outcome.stuck.take());
        if !is_up && (!workload.starts_all_at_once || run.outcome.refusal.is_some()) {
            break;
        }
    }
    run.outcome.stuck = stuck;
    let updated = unplaced == 0
        && match workload.strategy {
            Strategy::Ordered { partition } => {
                let due = |ordinal: &i64| ordinals.contains(ordinal) && ordinal - first >= partition.into();
                old.iter().rev().filter(|(ordinal, _)| due(ordinal)).all(|(ordinal, pod)| {
                    run.placer.delete(&pod.key);
                    start(run, *ordinal)
                })
            }
            _ => true,
        };
    run.outcome.unplaced = unplaced.max(usize::from(!updated));
}

fn start(run: &mut Run, ordinal: i64) -> bool {
    let workload = run.rollout.workload;
    run.start(|pod, placer| identify(pod, workload, ordinal, placer))
}

fn identify(pod: &mut Pod, workload: &Workload, ordinal: i64, placer: &mut Placer) {
    pod.key = workload.key.sibling(&format!("{}-{ordinal}", workload.key.name).into());
    pod.labels = pod.labels.with("statefulset.kubernetes.io/pod-name", pod.key.name.clone());
    pod.labels = pod.labels.with("apps.kubernetes.io/pod-index", ordinal.to_string());
    for template in &workload.claim_templates {
        let (name, key) =
            (&template.key.name, pod.key.sibling(&format!("{}-{}", template.key.name, pod.key.name).into()));
        pod.volumes = pod.volumes.edited(|all| {
            all.retain(|volume| volume.name != *name);
            all.push(PodVolume { name: name.clone(), source: VolumeSource::Claim(key.name.clone()) });
        });
        if placer.cluster().claims.get(&key).is_none() {
            claims::create(placer.edit(), Claim { key, ..template.clone() });
        }
    }
}
