//! What a change leaves running, but unable to restart or to roll out.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use unpend_model::{Cluster, Kind, Object, Rule, Strategy};

use super::{Change, workloads::workload_in};
use crate::{
    Caveats, Outage, Settings,
    audit::{disruption::Probe, running::Running},
    parallel,
    replay::{Aftermath, is_same_template},
    stuck_workloads, words,
};

/// How many workloads get a warning of their own.
const MOST_NAMED: usize = 10;

pub fn note(before: &Cluster, change: &Change, settings: &Settings, aftermath: &Aftermath, caveats: &mut Caveats) {
    let after = &aftermath.cluster;
    let unchanged = change.manifests.iter().filter_map(workload_in).filter(|manifest| {
        let live = before.workload(&manifest.key.namespace, &manifest.as_owner());
        manifest.strategy != Strategy::OnDelete
            && live.is_some_and(|live| is_same_template(&live.template, &manifest.template))
    });
    let unchanged: FxHashSet<_> = unchanged.map(|manifest| (manifest.kind, &manifest.key)).collect();
    let brings_rules = change.manifests.iter().any(binds_others);
    // After an outage, much could not restart, and none of it for the manifests' sake.
    if change.outage != Outage::default() || unchanged.is_empty() && !brings_rules {
        return;
    }
    let stuck = stuck_workloads(after, settings);
    let stuck: FxHashSet<_> = stuck.iter().chain(&aftermath.stuck).map(|it| (&it.namespace, &it.workload)).collect();
    let mut running = Running::all(after);
    running.retain(|it| it.may_start_again(after) && !stuck.contains(&(it.namespace(), &it.top)));

    let reapplied =
        running.iter().filter(|it| it.maker.as_ref().is_some_and(|own| unchanged.contains(&(own.kind, &own.key))));
    let reapplied = reapplied.collect_vec();
    caveats.warnings.extend(reapplied.iter().filter_map(|running| {
        let cause = Probe::new(after, settings, running, &running.target(after)).rollout()?.cause()?;
        Some(format!(
            "The template of {} is unchanged in all that bears on scheduling. If anything else in it has changed, such as its environment or an annotation, that starts a rollout, which would stall. {}",
            running.title(),
            cause.message()
        ))
    }));
    if brings_rules {
        caveats.warnings.extend(unable_to_restart(before, after, settings, &running));
    }
}

fn binds_others(object: &Object) -> bool {
    let spec = match object {
        Object::Pod(pod) => Some(&pod.spec),
        _ => workload_in(object).map(|workload| &workload.template.spec),
    };
    let policies = [Kind::Node, Kind::Namespace, Kind::LimitRange, Kind::ResourceQuota, Kind::RuntimeClass];
    policies.contains(&object.kind()) || spec.is_some_and(|spec| spec.terms(Rule::AntiAffinity).next().is_some())
}

fn unable_to_restart(before: &Cluster, after: &Cluster, settings: &Settings, running: &[Running]) -> Vec<String> {
    let restart = |cluster, running: &Running| {
        Probe::new(cluster, settings, running, &running.target(cluster)).restart()?.cause()
    };
    let causes = parallel::map(running, |running| restart(after, running));
    let unable = running.iter().zip(causes).filter_map(|(running, cause)| Some((running, cause?))).collect_vec();
    let earlier = if unable.is_empty() { Vec::new() } else { Running::all(before) };
    let earlier = earlier.iter().into_group_map_by(|it| (it.namespace(), &it.top));
    let newly = unable.iter().filter(|(running, _)| {
        earlier
            .get(&(running.namespace(), &running.top))
            .is_none_or(|all| all.iter().all(|then| restart(before, then).is_none()))
    });
    let newly = newly.collect_vec();
    let named = newly.iter().take(MOST_NAMED).map(|(running, cause)| {
        format!(
            "After the change, {} would keep running, but a pod that it lost would not come back. {}",
            running.title(),
            cause.message()
        )
    });
    let rest = (newly.len() > MOST_NAMED)
        .then(|| format!("The same goes for {}.", words::count(newly.len() - MOST_NAMED, "more workload")));
    named.chain(rest).collect()
}
