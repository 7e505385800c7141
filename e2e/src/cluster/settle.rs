//! Tells when the controllers and the scheduler have done all that they can.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Cluster;
use crate::{
    kubelet,
    objects::{condition, each, is_ready, text},
    until,
    workload::is_rolled_out,
};

/// Longer than the volume binder's period and the scheduler's first back-off.
const QUIET: Duration = Duration::from_millis(1500);

/// Enough when nothing is stuck: only the components' caches have to catch up.
const BRIEF: Duration = Duration::from_millis(300);

const MOVING: &[(&str, &str)] = &[
    ("v1", "Pod"),
    ("v1", "PersistentVolumeClaim"),
    ("v1", "PersistentVolume"),
    ("v1", "ResourceQuota"),
    ("policy/v1", "PodDisruptionBudget"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "ReplicaSet"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("batch/v1", "Job"),
];

impl Cluster {
    /// Waits until every object has been acted on and nothing has changed for a moment. It needs every component.
    pub async fn settle(&self) -> Result<()> {
        let mut seen = Vec::new();
        let mut since = Instant::now();
        until("the cluster to settle", async || {
            let asked = Instant::now();
            let lists = MOVING.iter().map(|(api_version, kind)| self.list(api_version, kind));
            let objects = futures::future::try_join_all(lists).await?.concat();
            if objects != seen {
                (seen, since) = (objects, Instant::now());
            }
            for object in &seen {
                let name = &object["metadata"]["name"];
                ensure!(is_acted_on(object, &seen), "nothing has acted on {} {name}", text(&object["kind"]));
            }
            let quiet = asked.saturating_duration_since(since);
            let is_done = |object: &Value| is_rolled_out(object) && object["status"]["phase"] != "Pending";
            let needed = if seen.iter().all(is_done) { BRIEF } else { QUIET };
            tokio::time::sleep(needed.saturating_sub(quiet).min(BRIEF)).await;
            ensure!(quiet >= needed, "it keeps changing");
            Ok(())
        })
        .await
    }
}

/// Quiet alone proves nothing on a busy machine, where a controller may simply not have had its turn.
fn is_acted_on(object: &Value, all: &[Value]) -> bool {
    let (metadata, spec, status) = (&object["metadata"], &object["spec"], &object["status"]);
    let observed = status["observedGeneration"] == metadata["generation"];
    match text(&object["kind"]) {
        "Pod" if !metadata["annotations"][kubelet::IGNORE].is_null() => true,
        "Pod" if !metadata["deletionTimestamp"].is_null() => !metadata["finalizers"].is_null(),
        "Pod" if spec["nodeName"].is_string() => {
            condition(object, "Ready").is_some() || matches!(text(&status["phase"]), "Succeeded" | "Failed")
        }
        "Pod" => {
            spec["schedulerName"] != "default-scheduler"
                || condition(object, "PodScheduled").is_some()
                // The scheduler writes nothing while it waits for a provisioner, or for a pod's device claims to exist.
                || !spec["resourceClaims"].is_null()
                || all.iter().any(|claim| is_being_provisioned_for(claim, object))
        }
        "PersistentVolumeClaim" => spec["volumeName"].is_null() || status["phase"] != "Pending",
        "PersistentVolume" => status["phase"] != "Pending",
        "ResourceQuota" => status["hard"] == spec["hard"],
        "Job" => status["startTime"].is_string() || spec["suspend"] == true,
        "ReplicaSet" => {
            let ready = all.iter().filter(|pod| is_owned_by(pod, object) && is_ready(pod));
            let ready = ready.filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).count();
            let complete = status["replicas"] == spec["replicas"] || condition(object, "ReplicaFailure").is_some();
            let counted = status["readyReplicas"].as_u64().unwrap_or(0) == ready as u64;
            (observed && counted && complete) || !metadata["deletionTimestamp"].is_null()
        }
        _ => observed,
    }
}

fn is_owned_by(object: &Value, owner: &Value) -> bool {
    each(&object["metadata"]["ownerReferences"]).any(|reference| reference["uid"] == owner["metadata"]["uid"])
}

fn is_being_provisioned_for(claim: &Value, pod: &Value) -> bool {
    claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_string()
        && claim["status"]["phase"] == "Pending"
        && each(&pod["spec"]["volumes"]).any(|v| v["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"])
}
