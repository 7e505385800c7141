//! The scheduler's message, in the wording of the cluster's version.

pub mod parse;

use std::{borrow::Cow, collections::BTreeMap};

use itertools::Itertools;
use unpend_model::{NodeId, NodeSet, Resource, Version};

use crate::{
    Attempt, Check, ClaimProblem, Failures, Plugin,
    filter::{dynamic_resources::DeviceProblem, taint_toleration::untolerated},
};

/// The first sentence that the scheduler would give for a pod that fits nowhere. `failures` are the attempt's.
pub fn predicted(attempt: &Attempt, failures: &Failures) -> String {
    let nodes = attempt.cluster().nodes.all();
    if nodes.is_empty() {
        return parse::NO_NODES.into();
    }
    let reasons = match attempt.pre_filter_failure() {
        Some(check) => wording(attempt, check, NodeId::default()).into_owned(),
        None => match counts(attempt, failures) {
            counts if counts.contains_key(DEVICE_ERROR) => return DEVICE_ERROR.into(),
            counts => counts.iter().map(|(reason, count)| format!("{count} {reason}")).sorted().join(", "),
        },
    };
    let fitting = failures.feasible.len();
    let rest = match (reasons.as_str(), fitting) {
        // Before 1.32, for a pod that is pinned to nodes which are gone.
        ("", 0) => ":".into(),
        ("", _) => ".".into(),
        _ => format!(": {reasons}."),
    };
    format!("{fitting}/{} nodes are available{rest}", nodes.len())
}

/// How the error begins with which the scheduler gives up on a pod's devices. We predict no more of it.
pub const DEVICE_ERROR: &str = "running \"DynamicResources\" filter plugin";

/// How many nodes give each reason as their first.
fn counts(attempt: &Attempt, failures: &Failures) -> BTreeMap<Cow<'static, str>, usize> {
    let (nodes, version) = (&attempt.cluster().nodes, attempt.cluster().coverage.simulated_version());
    let mut by_reason: BTreeMap<_, NodeSet> = BTreeMap::new();
    for (check, failing) in attempt.by_first_failure(failures) {
        match check {
            Check::Pinned if version.minor < 32 => {}
            Check::Taint if names_taints(version) => {
                for (_, alike) in nodes.taints().split(&failing) {
                    *by_reason.entry(wording(attempt, check, alike.iter().next().unwrap_or_default())).or_default() |=
                        &alike;
                }
            }
            _ => {
                let Some(any) = failing.iter().next() else { continue };
                *by_reason.entry(wording(attempt, check, any)).or_default() |= &failing;
            }
        }
    }
    by_reason.into_iter().map(|(reason, nodes)| (reason, nodes.len())).collect()
}

fn wording(attempt: &Attempt, check: &Check, node: NodeId) -> Cow<'static, str> {
    let (cluster, pod) = (attempt.cluster(), attempt.pod());
    let version = cluster.coverage.simulated_version();
    Cow::Borrowed(match check {
        Check::Pinned => return pinned_wording(attempt).into(),
        Check::PinnedNowhere => "pod affinity terms conflict",
        Check::Cordon => "node(s) were unschedulable",
        Check::Taint => match untolerated(&cluster.nodes.node(node).taints, &pod.spec.tolerations).next() {
            Some(taint) if names_taints(version) => {
                return format!("node(s) had untolerated taint {{{}: {}}}", taint.key, taint.value).into();
            }
            _ => "node(s) had untolerated taint(s)",
        },
        Check::EnforcedAffinity => "node(s) didn't match scheduler-enforced node affinity",
        Check::NodeSelector | Check::NodeAffinity => parse::SELECTOR,
        Check::HostPort => "node(s) didn't have free ports for the requested pod ports",
        Check::Resource(Resource::Pods) => "Too many pods",
        Check::Resource(resource) => return format!("Insufficient {resource}").into(),
        Check::ClaimInUse if version.minor >= 34 => {
            "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
        }
        Check::ClaimInUse => {
            "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode"
        }
        Check::VolumeLimit => "node(s) exceed max volume count",
        Check::Claim(name, problem) => return claim_wording(attempt, name, problem).into(),
        Check::VolumeAffinity(_) if version.minor >= 33 => "node(s) didn't match PersistentVolume's node affinity",
        Check::VolumeAffinity(_) => "node(s) had volume node affinity conflict",
        Check::VolumeBinding(_) => "node(s) didn't find available persistent volumes to bind",
        Check::StorageCapacity(_) => "node(s) did not have enough free storage",
        Check::VolumeZone(_) => "node(s) had no available volume zone",
        Check::SpreadLabel(_) => "node(s) didn't match pod topology spread constraints (missing required label)",
        Check::Spread(_) => "node(s) didn't match pod topology spread constraints",
        Check::PodAffinity => "node(s) didn't match pod affinity rules",
        Check::PodAntiAffinity(_) => "node(s) didn't match pod anti-affinity rules",
        Check::ExistingAntiAffinity => "node(s) didn't satisfy existing pods anti-affinity rules",
        Check::DeviceClaim(name, problem) => return device_wording(name, problem).into(),
        Check::DeviceFault(..) => DEVICE_ERROR,
        Check::Devices => "cannot allocate all claims",
        Check::DeviceReach(_) => "resourceclaim not available on the node",
    })
}

/// The scheduler tries a nominated node first, and lists the plugin that failed there too.
fn pinned_wording(attempt: &Attempt) -> String {
    let nominated = attempt.pod().notes.nominated_node.as_ref().and_then(|name| attempt.cluster().nodes.id(name));
    let failed = nominated.and_then(|node| attempt.first_failures(node).first().map(|check| check.plugin()));
    let plugins = failed.into_iter().chain([Plugin::NodeAffinity]).map(Plugin::name).sorted().dedup();
    format!("node(s) didn't satisfy plugin(s) [{}]", plugins.format(" "))
}

fn names_taints(version: Version) -> bool {
    version < Version { minor: 34, patch: 2 }
}

fn claim_wording(attempt: &Attempt, name: &str, problem: &ClaimProblem) -> String {
    let pod = &attempt.pod().key;
    match problem {
        ClaimProblem::Missing => format!("persistentvolumeclaim \"{name}\" not found"),
        ClaimProblem::NotCreatedYet => {
            format!("waiting for ephemeral volume controller to create the persistentvolumeclaim \"{name}\"")
        }
        ClaimProblem::Lost(volume) => {
            format!("persistentvolumeclaim \"{name}\" bound to non-existent persistentvolume \"{volume}\"")
        }
        ClaimProblem::Deleting => format!("persistentvolumeclaim \"{name}\" is being deleted"),
        ClaimProblem::NotOwned => {
            format!("PVC {}/{name} was not created for pod {pod} (pod is not owner)", pod.namespace)
        }
        ClaimProblem::Unbound => "pod has unbound immediate PersistentVolumeClaims".into(),
        ClaimProblem::VolumeMissing(volume) => format!("persistentvolume \"{volume}\" not found"),
    }
}

/// The scheduler writes only the last of these to the pod. For the others it never takes the pod from its queue.
fn device_wording(name: &str, problem: &DeviceProblem) -> String {
    match problem {
        DeviceProblem::Missing => format!("resourceclaim \"{name}\" not found"),
        DeviceProblem::TemplateMissing => "ResourceClaim not created yet".into(),
        DeviceProblem::Deleting => format!("resourceclaim \"{name}\" is being deleted"),
        DeviceProblem::ClassMissing { request, class } => {
            format!("request {request}: device class {class} does not exist")
        }
    }
}
