//! One pod against every node: why not there, or why there.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use unpend_api::Reason;
use unpend_model::{Cluster, NodeId, Pod, Resource, Rule};
use unpend_sim::{Check, filter::pod_topology_spread::Skew, message, preemption::Preemption, score};

use crate::{
    Settings,
    case::{Case, reason},
    cause::{self, affinity::selector},
    caveats,
    target::Target,
    words,
};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// `namespace/name`.
    pub pod: String,
    /// Where it runs. It is judged as if it had just left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running_on: Option<String>,
    /// The first sentence of the scheduler's message. Absent when the pod fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted_message: Option<String>,
    /// By name.
    pub nodes: Vec<NodeVerdict>,
    pub unknowns: Vec<String>,
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeVerdict {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// `None` where we cannot tell.
    pub fits: Option<bool>,
    /// In the scheduler's order.
    pub blockers: Vec<NodeBlocker>,
    /// Whom the scheduler would evict there, at the pod's own priority.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub victims: Option<Vec<String>>,
    pub pdb_violations: usize,
    /// Each plugin's weighted score, on a node that fits.
    pub scores: BTreeMap<&'static str, i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct NodeBlocker {
    pub reason: Reason,
    /// It does not name the node, so that like nodes have equal messages.
    pub message: String,
}

pub fn explain(cluster: &Cluster, pod: &Arc<Pod>, settings: &Settings) -> Explanation {
    let target = Target::of_pod(cluster, pod, std::slice::from_ref(pod));
    let case = Case::new(cluster, pod, &target, settings);
    let failures = &case.exact_failures;
    let scores = score::scores(case.cluster(), pod, case.profile(), &failures.feasible);
    let search = Preemption::new(&case.attempt);
    let preempts = !case.fits() && case.profile().preempts && search.ineligible().is_none();
    let is_sure = case.attempt.unknowns().is_empty();

    let mut alike: FxHashMap<usize, String> = FxHashMap::default();
    let nodes = case.nodes().order().iter().map(|&node| {
        let failing = failures.by_check.iter().enumerate().filter(|(_, (_, nodes))| nodes.contains(node));
        let blockers = failing.map(|(index, (check, nodes))| {
            let on_every_node = || words::sentence(cause::describe(&case, check, nodes).clauses);
            let message = match on_node(&case, check, node) {
                Some(clause) => words::sentence([clause]),
                None => alike.entry(index).or_insert_with(on_every_node).clone(),
            };
            NodeBlocker { reason: reason(check), message }
        });
        let (fits, candidate) = (failures.feasible.contains(node), preempts.then(|| search.on(node)).flatten());
        NodeVerdict {
            name: case.nodes().name(node).to_string(),
            zone: case.nodes().zones().value_on(node).map(ToString::to_string),
            fits: (is_sure || !fits).then_some(fits),
            blockers: blockers.collect(),
            pdb_violations: candidate.as_ref().map_or(0, |candidate| candidate.budget_violations),
            victims: candidate
                .map(|candidate| candidate.victims.iter().map(|victim| victim.pod.key.to_string()).collect()),
            scores: if fits { scores.by_plugin(node).collect() } else { BTreeMap::new() },
        }
    });
    let mut assumptions = caveats::assumptions(cluster, settings);
    if !pod.spec.gates.is_empty() {
        assumptions.push(format!("The scheduling gate {} has been lifted.", words::all(&pod.spec.gates)));
    }
    Explanation {
        pod: pod.key.to_string(),
        running_on: pod.node.as_ref().map(ToString::to_string),
        predicted_message: (!case.fits()).then(|| message::predicted(&case.attempt, failures)),
        nodes: nodes.collect(),
        unknowns: caveats::unknowns(cluster, case.attempt.unknowns()),
        assumptions,
    }
}

/// `None` where there is nothing to say of one node that is not true of them all.
fn on_node(case: &Case, check: &Check, node: NodeId) -> Option<String> {
    let labels = &case.nodes().node(node).labels;
    let here = || {
        let pods = case.attempt.contributors(check, node).map(|resident| &resident.pod).collect_vec();
        (!pods.is_empty()).then(|| case.disclosure.owners(case.cluster(), pods))
    };
    Some(match check {
        Check::Cordon => "it is cordoned".into(),
        Check::Taint => format!("the pod does not tolerate {}", words::all(case.untolerated(node))),
        Check::NodeSelector | Check::NodeAffinity => {
            let unmet = cause::selector::rules(case, check)
                .into_iter()
                .filter(|rule| !rule.admits(labels.get(&rule.key)))
                .collect_vec();
            let kind = if *check == Check::NodeSelector { "node selector" } else { "node affinity" };
            (!unmet.is_empty()).then(|| format!("it does not meet the {kind} {}", unmet.iter().join(",")))?
        }
        Check::HostPort => format!("a host port that the pod needs is held by {}", here()?),
        Check::Resource(Resource::Pods) => {
            format!("all {} of its pod slots are taken", case.nodes().host(node).allocatable.pods)
        }
        Check::Resource(resource) => {
            format!(
                "it has {} unrequested, and the pod needs {}",
                words::amount(resource, case.free(node, resource)),
                words::figure(resource, case.request(resource))
            )
        }
        Check::VolumeLimit => "it can attach no more volumes of a driver that the pod needs".into(),
        Check::Spread(_) => {
            let skew = case.attempt.facts::<Skew>(check)?;
            let (rule, count) = (&skew.constraint, words::count(skew.count_on(node) as usize, "matching pod"));
            format!(
                "its {} holds {count}, the minimum is {}, and maxSkew is {}",
                rule.topology_key,
                skew.minimum(),
                rule.max_skew
            )
        }
        Check::PodAntiAffinity(index) => {
            let term = case.spec().terms(Rule::AntiAffinity).nth(*index)?;
            let matched = here()
                .map_or(format!("a pod elsewhere in its {}", term.topology_key), |owners| format!("{owners} there"));
            format!("the pod's anti-affinity ({}) matches {matched}", selector(term))
        }
        Check::ExistingAntiAffinity => format!("the anti-affinity of {} there selects the pod", here()?),
        _ => return None,
    })
}
