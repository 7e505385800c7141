//! `unpend diagnose`.

use std::{collections::HashSet, sync::Arc};

use anyhow::{Result, ensure};
use unpend_diagnose::{Diagnosis, Settings, Stuck, diagnose, merge_blocking, not_started, stuck_workloads};
use unpend_model::{Cluster, Pod, Rule, Sym};

use crate::{
    Outcome,
    args::Common,
    input::{Input, Progress},
    parallel,
    report::Report,
    scope::Scope,
    target::Target,
    text::count,
};

#[derive(clap::Args)]
#[group(id = "diagnose")]
pub struct Args {
    /// A pod or a workload, such as deploy/web, sts/db or pod/web-0 [default: every stuck workload]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

pub fn run(args: &Args, common: &Common) -> Result<Outcome> {
    let (targets, config) = (Target::parse_all(&args.targets)?, common.scheduler()?);
    let input = Input::load(common)?;
    let (cluster, settings) = (&*input.cluster, input.settings(config));
    let scope = Scope::new(&input, common, &targets)?;
    let is_asked = scope.workloads();
    let (mut stuck, elsewhere): (Vec<_>, Vec<_>) =
        stuck_workloads(cluster, &settings).into_iter().partition(|stuck| is_asked(&stuck.namespace, &stuck.workload));
    let named = scope.named_pods();
    if let Some(pods) = &named {
        stuck = holding(cluster, stuck, pods);
    }
    let diagnoses = diagnose_all(cluster, &stuck, named.as_deref(), &settings)?;
    let complainants = if reaches_abroad(cluster, &scope) { &elsewhere[..] } else { &[] };
    let of_others = diagnose_all(cluster, complainants, None, &settings)?;
    let blocking = merge_blocking(diagnoses.iter().chain(&of_others).flatten().flat_map(|found| &found.blocking));

    let mut report = Report::new("Why pods are Pending");
    for (Stuck { namespace, workload, pods, .. }, diagnosis) in stuck.iter().zip(diagnoses) {
        match diagnosis {
            Some(found) => report.add(namespace, workload, found.status, pods.first().map(|pod| (cluster, pod))),
            None => report.remarks.push(format!(
                "The pods of {} {namespace}/{} are new, and the scheduler has yet to answer; ask again in a few seconds.",
                workload.kind, workload.name
            )),
        }
    }
    for (namespace, workload, found) in blocking {
        let has_its_own = stuck.iter().any(|own| own.namespace == namespace && own.workload == workload);
        if is_asked(&namespace, &workload) && !has_its_own {
            report.add(&namespace, &workload, found.status, None);
        }
    }
    if !targets.is_empty() {
        let diagnosed: HashSet<_> = stuck.iter().flat_map(|stuck| &stuck.pods).map(|pod| &pod.key).collect();
        for pod in scope.pods().into_iter().filter(|pod| !diagnosed.contains(&pod.key)) {
            not_started(pod).into_iter().for_each(|message| report.add_not_started(pod, message));
        }
        ensure!(!report.is_empty() || report.remarks.is_empty(), "{}", report.remarks.join("\n"));
    }
    if report.is_empty() && report.remarks.is_empty() {
        scope.require_a_whole_view()?;
        report.remarks.push(format!("Nothing is stuck {}.", scope.describe()));
        report.remarks.extend(hints(cluster, &scope, elsewhere.iter().map(|stuck| &stuck.namespace)));
    }
    report.print(common, &settings)
}

/// The workloads that hold these pods. A pod of a superseded revision is no part of its workload's diagnosis, but
/// whoever names it still gets an answer.
fn holding(cluster: &Cluster, mut stuck: Vec<Stuck>, pods: &[&Arc<Pod>]) -> Vec<Stuck> {
    let named: HashSet<_> = pods.iter().map(|pod| &pod.key).collect();
    stuck.retain(|stuck| stuck.pods.iter().any(|pod| named.contains(&pod.key)));
    let held: HashSet<_> = stuck.iter().map(|stuck| (stuck.namespace.clone(), stuck.workload.clone())).collect();
    let waiting = pods
        .iter()
        .filter(|pod| pod.awaits_node())
        .map(|pod| (pod, (pod.key.namespace.clone(), cluster.top_owner(pod))));
    stuck.extend(waiting.filter(|(_, top)| !held.contains(top)).map(|(pod, (namespace, workload))| Stuck {
        namespace,
        workload,
        pods: vec![Arc::clone(pod)],
        refused: None,
        since: pod.created,
        ignored: false,
        terminating: false,
    }));
    stuck
}

/// Where a workload's pods are stuck for different causes, the answer is about those that were `named`.
pub(super) fn diagnose_all(
    cluster: &Cluster,
    stuck: &[Stuck],
    named: Option<&[&Arc<Pod>]>,
    settings: &Settings,
) -> Result<Vec<Option<Diagnosis>>> {
    let progress = Progress::counting("Diagnosing", stuck.len())?;
    Ok(parallel::map(stuck, |stuck| {
        progress.0.inc(1);
        let whole = diagnose(cluster, stuck, settings)?;
        let Some(named) = named.filter(|_| !whole.status.other_causes.is_empty()) else { return Some(whole) };
        let pods = stuck.pods.iter().filter(|pod| named.iter().any(|own| own.key == pod.key)).cloned().collect();
        diagnose(cluster, &Stuck { pods, ..stuck.clone() }, settings)
    }))
}

/// Whether a pod in scope could be what blocks other namespaces, which only their diagnoses can tell.
fn reaches_abroad(cluster: &Cluster, scope: &Scope) -> bool {
    let reaches = |pod: &Pod| pod.spec.terms(Rule::AntiAffinity).any(|term| !term.is_local());
    match scope.subjects {
        Some(_) => scope.pods().into_iter().any(|pod| reaches(pod)),
        None => cluster.pods.unordered().any(|pod| reaches(pod) && scope.admits(pod)),
    }
}

/// Where else to look when nothing is stuck here.
fn hints<'a>(cluster: &Cluster, scope: &Scope, stuck_in: impl Iterator<Item = &'a Sym>) -> Vec<String> {
    let mut hints = Vec::new();
    let others = stuck_in.filter(|namespace| scope.namespace.as_ref().is_some_and(|own| own != *namespace)).count();
    if others > 0 {
        hints.push(format!("Other namespaces have {}; -A shows those.", count(others, "stuck workload")));
    }
    let starting = cluster.pods.unordered().filter(|pod| scope.admits(pod) && not_started(pod).is_some());
    if let Some(pod) = starting.min_by_key(|pod| &pod.key).filter(|_| scope.subjects.is_none()) {
        hints
            .push(format!("Pod {} has a node but is still Pending; name it to see what the kubelet reports.", pod.key));
    }
    hints
}
