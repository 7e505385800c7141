//! Puts one workload's diagnosis together.

use std::sync::Arc;

use itertools::Itertools;
use unpend_api::{Agreement, DiagnosisStatus, OtherCause, Reason, SchedulerView, State};
use unpend_model::{Cluster, Phase, Pod, Workload};
use unpend_sim::{admission::quota, filter::dynamic_resources::pod_claims, self_check};

use crate::{
    Blocking, Settings, Stuck, blockers, blocking,
    case::Case,
    cause::{self, Cause, Pattern},
    caveats, preemption,
    remedy::{self, Found},
    stuck::{missing_pods, reported_refusal},
    target::Target,
    words, zones,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// Fit for the audience that the settings name.
    pub status: DiagnosisStatus,
    /// For Events and SchedulingChecks, which anyone in the namespace reads: no names, taints or node labels.
    pub public_message: String,
    /// The workloads of other namespaces whose own rules are to blame.
    pub blocking: Vec<Blocking>,
}

/// Pods that differ, as a DaemonSet's all do, are simulated one by one up to this many.
const MOST_SHAPES: usize = 32;

/// `None` while it is too early to call the workload stuck.
pub fn diagnose(cluster: &Cluster, stuck: &Stuck, settings: &Settings) -> Option<Diagnosis> {
    let mut shapes = shapes(cluster, &stuck.pods);
    let unexamined: usize = shapes.drain(MOST_SHAPES.min(shapes.len())..).map(|pods| pods.len()).sum();
    let targets = shapes.iter().map(|pods| Target::of_pod(cluster, &pods[0], pods)).collect_vec();
    let mut groups: Vec<(Case, Cause, usize)> = Vec::new();
    for (pods, target) in shapes.iter().zip(&targets) {
        let case = Case::new(cluster, &pods[0], target, settings);
        let Some(cause) = Cause::of(&case) else { continue };
        let alike = |known: &Cause| {
            (known.state, known.reason, known.finding.pattern) == (cause.state, cause.reason, cause.finding.pattern)
        };
        match groups.iter_mut().find(|(_, known, _)| alike(known)) {
            Some((.., count)) => *count += pods.len(),
            None => groups.push((case, cause, pods.len())),
        }
    }
    groups.sort_by_key(|(_, cause, count)| (cause.state, std::cmp::Reverse(*count)));

    let refused = stuck.refused.as_ref().map(|workload| refused(cluster, workload, settings));
    let mut others =
        groups.iter().map(|(_, cause, count)| other_cause(cause.reason, cause.message(), *count)).collect_vec();
    let (mut status, blocking) = match (groups.first(), refused) {
        (Some((case, cause, count)), refused) => {
            others.remove(0);
            let missing = stuck.refused.iter().map(|workload| missing_pods(cluster, workload)).sum();
            others.extend(
                refused.map(|status| other_cause(status.root_cause.reason, status.root_cause.message, missing)),
            );
            unscheduled(case, cause, count + unexamined)
        }
        (None, refused) => (refused?, Vec::new()),
    };
    status.other_causes = others;
    status.pending_pods = stuck.pods.len().try_into().unwrap_or(u32::MAX);
    if unexamined > 0 {
        let pods = words::count(unexamined, "more pending pod");
        status
            .assumptions
            .push(format!("{pods} differ from the first {MOST_SHAPES} and were not examined one by one."));
    }
    status.assumptions.extend(caveats::assumptions(cluster, settings));
    let public_message = public_message(&status);
    status.finish();
    Some(Diagnosis { status, public_message, blocking })
}

/// Pods that the scheduler would treat alike, the largest group first.
fn shapes(cluster: &Cluster, pods: &[Arc<Pod>]) -> Vec<Vec<Arc<Pod>>> {
    let shape = |pod: &Pod| {
        let volumes = pod.claims().map(|(_, key)| key).collect_vec();
        // Each replica has device claims of its own, but until they are allocated they are all alike.
        let devices = pod_claims(cluster, pod).map(|found| {
            let claim = found.map_err(|(name, _)| name)?.claim;
            let is_settled = claim.allocation.is_some() || claim.terminating;
            if is_settled {
                Err(claim.key.name.clone())
            } else {
                Ok((claim.requests.clone(), claim.constraints.clone()))
            }
        });
        let own = (volumes, devices.collect_vec());
        (pod.spec.clone(), pod.owner.clone(), own, pod.node.clone(), pod.notes.nominated_node.clone())
    };
    let mut shapes = pods.iter().cloned().into_group_map_by(|pod| shape(pod)).into_values().collect_vec();
    // A pod that the scheduler has judged speaks for its like.
    shapes.iter_mut().for_each(|pods| pods.sort_by_key(|pod| pod.notes.verdict.is_none()));
    shapes.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a[0].key.cmp(&b[0].key)));
    shapes
}

fn other_cause(reason: Reason, message: String, pods: usize) -> OtherCause {
    OtherCause { reason, message, pods: pods.try_into().unwrap_or(u32::MAX) }
}

fn unscheduled(case: &Case, cause: &Cause, pods: usize) -> (DiagnosisStatus, Vec<Blocking>) {
    let preemption = preemption::judge(case, cause);
    let mut cause = cause.clone();
    if let Some(clause) = preemption.under_way.clone().filter(|_| cause.reason != Reason::SchedulingGate) {
        // A victim that is overdue has already been judged never to finish.
        if cause.finding.passing || cause.finding.pattern != Some(Pattern::HeldByTerminatingPod) {
            cause.state = State::Waiting;
        }
        cause.finding.clauses.push(clause);
    }
    let found = remedy::for_pending(case, &cause, &preemption, pods);
    let blocking = blocking::behind(case, &found, pods);
    let mut status = with_remedies(&cause, &found, caveats::unknowns(case.cluster(), case.attempt.unknowns()));
    status.unknowns.extend(preemption.unknowns);
    status.blockers = blockers::list(case);
    status.zones = zones::headroom(case);
    status.preemption = preemption.status;
    status.scheduler = scheduler_view(case);
    if status.scheduler.agreement == Agreement::Disagrees && !case.fits() {
        status.unknowns.push(
            "The scheduler's counts differ from ours. It may not have tried the pod again since the cluster changed, or it has a profile that we were not given.".into(),
        );
    }
    (status, blocking)
}

fn refused(cluster: &Cluster, workload: &Arc<Workload>, settings: &Settings) -> DiagnosisStatus {
    let (cause, found) = refusal_of(cluster, workload, settings);
    let mut status = with_remedies(&cause, &found, Vec::new());
    status.preemption.message = "There is no pod to preempt for: the API server has not created it.".into();
    status
}

pub(crate) fn refusal_of(cluster: &Cluster, workload: &Arc<Workload>, settings: &Settings) -> (Cause, Found) {
    let target = Target::of_workload(cluster, workload);
    let simulated =
        target.rollout(cluster, &target.workload).prototype.and_then(|pod| quota::check(cluster, &pod)).err();
    let reported = reported_refusal(cluster, workload);
    // The server stops at its first objection, and one that we do not model may come before ours.
    let is_foreign = reported.as_ref().is_some_and(|said| {
        ["PodSecurity", "admission webhook", "ValidatingAdmissionPolicy"].iter().any(|by| said.message.contains(by))
    });
    let simulated = simulated.filter(|_| !is_foreign);
    let cause = cause::refusal::cause(
        cluster,
        &target,
        settings,
        simulated.as_ref(),
        reported.as_ref().map(|said| said.message.as_str()),
    );
    let found = simulated.map(|refusal| remedy::for_refused(cluster, &target, settings, &refusal)).unwrap_or_default();
    (cause, found)
}

fn with_remedies(cause: &Cause, found: &Found, mut unknowns: Vec<String>) -> DiagnosisStatus {
    unknowns.extend(found.unknowns.iter().cloned());
    DiagnosisStatus {
        state: cause.state,
        root_cause: cause.root_cause(),
        remedies: found.remedies(cause),
        unknowns: unknowns.into_iter().unique().collect(),
        ..DiagnosisStatus::default()
    }
}

fn scheduler_view(case: &Case) -> SchedulerView {
    let Some(verdict) = &case.pod().notes.verdict else { return SchedulerView::default() };
    let agreement = match self_check::compare(&case.attempt, &case.exact_failures, &verdict.message) {
        self_check::Agreement::Agrees => Agreement::Agrees,
        self_check::Agreement::Disagrees => Agreement::Disagrees,
        self_check::Agreement::NotCompared => Agreement::NotCompared,
    };
    SchedulerView { message: verdict.message.to_string(), agreement }
}

/// Built from closed lists alone, so that nothing from the cluster can reach it.
pub(crate) fn public_message(status: &DiagnosisStatus) -> String {
    let why = match status.root_cause.reason {
        _ if status.state == State::Blocking => "This workload's anti-affinity keeps pods of other namespaces Pending",
        Reason::NodeCordoned => "The nodes that the pods could use are cordoned",
        Reason::UntoleratedTaint => "The nodes that the pods could use have taints that they do not tolerate",
        Reason::NodeSelector => "No node meets the pods' node selector and node affinity",
        Reason::HostPort => "A host port that the pods need is taken",
        Reason::InsufficientResources => "No usable node has room for the pods' requests",
        Reason::TooManyPods => "The usable nodes are out of pod slots",
        Reason::VolumeClaim => "A claim of the pods has no volume that they can use",
        Reason::VolumeTopology => "The pods' volumes cannot be reached from a usable node",
        Reason::VolumeLimit => "The usable nodes can attach no more volumes",
        Reason::TopologySpread => "A topology spread constraint rules out the usable nodes",
        Reason::PodAffinity => "The pods' affinity to other pods cannot be met",
        Reason::PodAntiAffinity => "The pods' own anti-affinity rules out the usable nodes",
        Reason::ExistingPodAntiAffinity => "The anti-affinity of running pods keeps these pods out",
        Reason::DeviceClaim => "A device claim of the pods cannot be met",
        Reason::NoNodes => "The cluster has no nodes",
        Reason::SchedulingGate => "A scheduling gate holds the pods",
        Reason::NoScheduler => "No scheduler has looked at the pods",
        Reason::PodCreationRefused => "Quota or admission refuses to create the pods",
        Reason::Unexplained => "The pods are Pending for no reason that we can see",
    };
    let pattern = status.root_cause.pattern.as_ref().map(|pattern| format!(" ({pattern})")).unwrap_or_default();
    format!("{why}{pattern}. Its SchedulingDiagnosis has the names and the fixes.")
}

/// What to say of a pod that has a node but is still Pending. `None` for any other.
pub fn not_started(pod: &Pod) -> Option<String> {
    let node = pod.node.as_ref().filter(|_| pod.phase == Phase::Pending)?;
    let report = match &pod.notes.kubelet_report {
        Some(report) => format!("the kubelet reports that {report}"),
        None => "the kubelet has reported nothing yet".into(),
    };
    Some(words::sentence([format!("scheduling is done: pod {} has node {node}", pod.key.name), report]))
}
