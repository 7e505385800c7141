//! The benchmark's workloads, written out down to the pod, since no controller runs to make them.

use serde_json::{Value, json};

use unpend_e2e::objects::text;

use super::claims;

/// Its team has a pod on every node.
pub const PROBE_NAMESPACE: &str = "team-0";

const CREATED: &str = "2026-01-01T00:00:00Z";

/// The ways in which a workload is made to be stuck.
#[derive(Clone, Copy)]
pub enum Probe {
    Resources,
    AntiAffinity,
    Spread,
    Volume,
    Devices,
    Preemption,
}

impl Probe {
    pub fn name(index: usize) -> String {
        format!("probe-{index}")
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Resources => "resources",
            Self::AntiAffinity => "anti-affinity",
            Self::Spread => "spread with resources",
            Self::Volume => "a volume's zone with resources",
            Self::Devices => "devices",
            Self::Preemption => "resources with preemption possible",
        }
    }

    /// Its claims, a Deployment, its ReplicaSet and its one pod. Each index has its own request and selector, so no answer repeats.
    pub fn objects(self, namespace: &str, index: usize) -> Vec<Value> {
        let name = Self::name(index);
        let team = json!({
            "matchLabels": {"team": PROBE_NAMESPACE},
            "matchExpressions": [{"key": "app", "operator": "NotIn", "values": [name]}],
        });
        let mut all = Vec::new();
        let mut spec =
            pod_spec(&name, if matches!(self, Self::AntiAffinity | Self::Devices) { 100 } else { 2000 } + index % 900);
        match self {
            Self::Resources => {}
            Self::AntiAffinity => {
                spec["affinity"] =
                    anti_affinity(json!([{"labelSelector": team, "topologyKey": "kubernetes.io/hostname"}]));
            }
            Self::Spread => {
                spec["topologySpreadConstraints"] = json!([{
                    "maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "DoNotSchedule",
                    "labelSelector": team,
                }]);
            }
            Self::Volume => {
                spec["volumes"] = claims::mount(&name);
                all.extend(claims::volume_and_claim(namespace, &name, "zone-1"));
            }
            Self::Devices => {
                spec["resourceClaims"] = json!([{"name": "gpu", "resourceClaimName": name}]);
                // Only the device that is taken on every node will do.
                let selector = format!("device.attributes[\"{}\"].index in [0, {}]", claims::DRIVER, 8 + index);
                all.push(claims::device_claim(&name, &selector));
            }
            Self::Preemption => {
                spec["priorityClassName"] = json!("urgent");
                spec["priority"] = json!(1000);
            }
        }
        all.extend(objects(namespace, &name, json!({"app": name}), spec, 1, false));
        all
    }
}

/// A Deployment, its ReplicaSet and one of its pods.
pub fn objects(namespace: &str, name: &str, labels: Value, spec: Value, replicas: usize, running: bool) -> [Value; 3] {
    const HASH: &str = "6c9d7b58f4";
    let mut hashed = labels.clone();
    hashed["pod-template-hash"] = json!(HASH);
    let ready = if running { replicas } else { 0 };
    let metadata = |kind: &str, name: &str, labels: &Value| {
        json!({
            "namespace": namespace, "name": name, "uid": format!("{kind}-{name}"), "labels": labels,
            "creationTimestamp": CREATED,
        })
    };
    let controller = |kind: &str, name: &str, labels: &Value| {
        json!({
            "apiVersion": "apps/v1", "kind": kind, "metadata": metadata(kind, name, labels),
            "spec": {
                "replicas": replicas, "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": spec},
            },
            "status": {"observedGeneration": 1, "replicas": replicas, "readyReplicas": ready, "availableReplicas": ready},
        })
    };
    let owned_by = |mut object: Value, owner: &Value| {
        object["metadata"]["annotations"] = json!({"deployment.kubernetes.io/revision": "1"});
        object["metadata"]["ownerReferences"] = json!([{
            "apiVersion": "apps/v1", "kind": owner["kind"], "controller": true,
            "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
        }]);
        object
    };

    let deployment = controller("Deployment", name, &labels);
    let replica_set = owned_by(controller("ReplicaSet", &format!("{name}-{HASH}"), &hashed), &deployment);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata("Pod", name, &hashed), "spec": spec});
    let mut pod = owned_by(pod, &replica_set);
    if running {
        pod["status"] = running_status(name);
    }
    [deployment, replica_set, pod]
}

/// Turns a Deployment into a StatefulSet, and `pod` into one of its own, which mounts `claim`.
pub fn stateful_set(mut set: Value, first_ordinal: usize, claim: &Value, pod: &mut Value) -> Value {
    let name = format!("{}-kv", text(&set["metadata"]["name"]));
    (set["kind"], set["metadata"]["name"]) = (json!("StatefulSet"), json!(name));
    let mut template = json!({"metadata": {"name": "data"}, "spec": claim["spec"]});
    template["spec"]["volumeName"].take();
    set["spec"]["volumeClaimTemplates"] = json!([template]);
    set["spec"]["ordinals"] = json!({"start": first_ordinal});
    set["spec"]["podManagementPolicy"] = json!("Parallel");

    let metadata = &mut pod["metadata"];
    metadata["labels"] = set["metadata"]["labels"].clone();
    metadata["labels"]["statefulset.kubernetes.io/pod-name"] = metadata["name"].clone();
    let owner = &mut metadata["ownerReferences"][0];
    (owner["kind"], owner["name"], owner["uid"]) = (json!("StatefulSet"), json!(name), set["metadata"]["uid"].clone());
    pod["spec"]["volumes"] = claims::mount(text(&claim["metadata"]["name"]));
    set
}

/// Lets one of the workload's pods go.
pub fn budget(workload: &Value) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": workload["metadata"],
        "spec": {"selector": workload["spec"]["selector"], "maxUnavailable": 1},
        "status": {"disruptionsAllowed": 1, "currentHealthy": 30, "desiredHealthy": 29, "expectedPods": 30},
    })
}

/// As heavy as a typical service's: ten environment variables and two probes.
pub fn pod_spec(app: &str, millicores: usize) -> Value {
    let env: Vec<_> =
        (0..10).map(|n| json!({"name": format!("SETTING_{n}"), "value": format!("value-{n}-of-{app}")})).collect();
    let probe = |path| json!({"httpGet": {"path": path, "port": 8080}, "initialDelaySeconds": 5, "periodSeconds": 10});
    json!({"containers": [{
        "name": "app", "image": image(app), "env": env, "ports": [{"name": "http", "containerPort": 8080}],
        "livenessProbe": probe("/healthz"), "readinessProbe": probe("/readyz"),
        "resources": {"requests": {"cpu": format!("{millicores}m"), "memory": "2Gi"}, "limits": {"memory": "4Gi"}},
    }]})
}

pub fn anti_affinity(terms: Value) -> Value {
    json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}})
}

fn image(app: &str) -> String {
    format!("registry.example/{app}:v1")
}

fn running_status(app: &str) -> Value {
    let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
        .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": CREATED}));
    let digest = "0123456789abcdef".repeat(4);
    json!({
        "phase": "Running", "startTime": CREATED, "conditions": conditions, "hostIP": "192.0.2.1", "podIP": "192.0.2.2",
        "containerStatuses": [{
            "name": "app", "ready": true, "started": true, "restartCount": 0, "state": {"running": {"startedAt": CREATED}},
            "image": image(app), "imageID": format!("registry.example/{app}@sha256:{digest}"),
            "containerID": format!("containerd://{digest}"),
        }],
    })
}
