//! The large cluster: three zones of nodes, each with 30 pods and one CPU to spare.

use serde_json::{Value, json};
use unpend_e2e::objects;

use super::app::{self, Probe};

pub const PODS_PER_NODE: usize = 30;
pub const ZONES: usize = 3;

/// Stand for a node's number and its zone's in a [`Stamp`].
const NODE: &str = "NODENUMBER";
const ZONE: &str = "ZONENUMBER";

const DRIVER: &str = "gpu.example.com";

/// There are as many apps as nodes, each with 30 replicas on consecutive nodes.
#[derive(Clone, Copy)]
pub struct Plan {
    pub nodes: usize,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    /// One app in ten has hostname anti-affinity
    Plain,
    /// A zonal volume for each pod
    Volumes,
    /// A label unique to each pod
    UniqueLabels,
    /// Twice as many namespaces as nodes
    Namespaces,
    /// Two affinity terms of its own for each app
    AffinityTerms,
    /// Eight devices on each node, one of them allocated
    Devices,
}

/// One object, copied for each of some nodes. Copying text is what lets an unoptimised build write 150,000 pods.
pub struct Stamp {
    pub object: Value,
    pub nodes: Vec<usize>,
}

impl Stamp {
    pub fn once(object: Value) -> Self {
        Self { object, nodes: vec![0] }
    }

    /// The copies of any text that was made from the object.
    pub fn copies<'a>(&'a self, text: &'a str) -> impl Iterator<Item = String> + 'a {
        let zonal = text.contains(ZONE);
        self.nodes.iter().map(move |node| {
            let copy = text.replace(NODE, &node.to_string());
            if zonal { copy.replace(ZONE, &(node % ZONES).to_string()) } else { copy }
        })
    }
}

impl Plan {
    /// What must exist before any pod does.
    pub fn foundations(self) -> Vec<Stamp> {
        let mut once: Vec<_> = (0..PODS_PER_NODE).map(|team| objects::namespace(&format!("team-{team}"))).collect();
        once.push(json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 1000,
        }));
        let mut each_node = vec![objects::node(&node_name(NODE), &format!("zone-{ZONE}"), "46", "184Gi")];
        match self.shape {
            Shape::Volumes => once.push(json!({
                "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "zonal"},
                "provisioner": "disk.csi.example.com", "volumeBindingMode": "WaitForFirstConsumer",
            })),
            Shape::Namespaces => {
                each_node.extend(["tenant", "sandbox"].map(|prefix| objects::namespace(&format!("{prefix}-{NODE}"))));
            }
            Shape::Devices => {
                once.push(device_class());
                each_node.extend(devices_and_claim());
            }
            Shape::Plain | Shape::UniqueLabels | Shape::AffinityTerms => {}
        }
        let each_node = each_node.into_iter().map(|object| Stamp { object, nodes: (0..self.nodes).collect() });
        once.into_iter().map(Stamp::once).chain(each_node).collect()
    }

    /// One running app. Its pods come last, and each owner just before what it owns.
    pub fn app(self, index: usize) -> Vec<Stamp> {
        let (name, team) = (format!("app-{index}"), format!("team-{}", index * PODS_PER_NODE / self.nodes));
        // Team 0 has a pod on every node, and the probes count on finding it in their own namespace.
        let own_namespace = self.shape == Shape::Namespaces && team != app::PROBE_NAMESPACE;
        let namespace = if own_namespace { format!("tenant-{index}") } else { team.clone() };
        let mut spec = app::pod_spec(&name, 1500);
        let apart = |labels| json!({"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/hostname"});
        if self.shape == Shape::AffinityTerms {
            spec["affinity"] = app::anti_affinity(json!([apart(json!({"app": name})), apart(json!({"rival": name}))]));
        } else if index.is_multiple_of(10) {
            spec["affinity"] = app::anti_affinity(json!([apart(json!({"app": name}))]));
        }

        let labels = json!({"app": name, "team": team});
        let [deployment, replica_set, mut pod] = app::objects(&namespace, &name, labels, spec, PODS_PER_NODE, true);
        let pod_name = format!("{name}-{NODE}");
        pod["metadata"]["name"] = json!(pod_name);
        pod["metadata"]["uid"] = json!(format!("pod-{pod_name}"));
        pod["spec"]["nodeName"] = json!(node_name(NODE));
        let mut volume = Vec::new();
        match self.shape {
            Shape::UniqueLabels => pod["metadata"]["labels"]["instance"] = json!(pod_name),
            Shape::Volumes => {
                pod["spec"]["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": pod_name}}]);
                volume.extend(volume_and_claim(&namespace, &pod_name));
            }
            _ => {}
        }

        let nodes: Vec<_> = (0..PODS_PER_NODE).map(|replica| (index * PODS_PER_NODE + replica) % self.nodes).collect();
        let copied = |object| Stamp { object, nodes: nodes.clone() };
        let owners = [deployment, replica_set].map(Stamp::once);
        volume.into_iter().map(copied).chain(owners).chain([copied(pod)]).collect()
    }

    /// The stuck workloads of a saved cluster: one for every 25 nodes, of each kind in turn.
    pub fn stuck(self) -> impl Iterator<Item = Vec<Stamp>> {
        Probe::ALL.into_iter().cycle().take(self.nodes.div_ceil(25)).enumerate().map(move |(index, probe)| {
            let [deployment, replica_set, mut pod] = probe.objects(app::PROBE_NAMESPACE, index);
            let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
            pod["status"] = json!({"phase": "Pending", "conditions": [unschedulable]});
            let mut claim = None;
            if self.shape == Shape::Devices {
                let name = &pod["metadata"]["name"].clone();
                pod["spec"]["resourceClaims"] = json!([{"name": "gpu", "resourceClaimName": name}]);
                claim = Some(device_claim(
                    name.clone(),
                    &format!("device.attributes[\"{DRIVER}\"].index >= {}", index % 8),
                ));
            }
            claim.into_iter().chain([deployment, replica_set, pod]).map(Stamp::once).collect()
        })
    }
}

pub fn node_name(number: impl std::fmt::Display) -> String {
    format!("node-{number}")
}

fn volume_and_claim(namespace: &str, name: &str) -> [Value; 2] {
    let in_zone = json!({"key": "topology.kubernetes.io/zone", "operator": "In", "values": [format!("zone-{ZONE}")]});
    let volume = json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
        "spec": {
            "storageClassName": "zonal", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "10Gi"},
            "csi": {"driver": "disk.csi.example.com", "volumeHandle": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [in_zone]}]}},
            "claimRef": {"namespace": namespace, "name": name},
        },
        "status": {"phase": "Bound"},
    });
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"namespace": namespace, "name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
        "spec": {
            "storageClassName": "zonal", "accessModes": ["ReadWriteOnce"], "volumeName": name,
            "resources": {"requests": {"storage": "10Gi"}},
        },
        "status": {"phase": "Bound"},
    });
    [volume, claim]
}

fn device_class() -> Value {
    json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": DRIVER},
        "spec": {"selectors": [{"cel": {"expression": format!("device.driver == \"{DRIVER}\"")}}]},
    })
}

fn device_claim(name: Value, selector: &str) -> Value {
    let exactly = json!({"deviceClassName": DRIVER, "selectors": [{"cel": {"expression": selector}}]});
    json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim",
        "metadata": {"namespace": app::PROBE_NAMESPACE, "name": name},
        "spec": {"devices": {"requests": [{"name": "gpu", "exactly": exactly}]}},
    })
}

fn devices_and_claim() -> [Value; 2] {
    let node = node_name(NODE);
    let devices: Vec<_> =
        (0..8).map(|n| json!({"name": format!("gpu-{n}"), "attributes": {"index": {"int": n}}})).collect();
    let slice = json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": node},
        "spec": {
            "driver": DRIVER, "nodeName": node, "devices": devices,
            "pool": {"name": node, "generation": 1, "resourceSliceCount": 1},
        },
    });
    let mut claim = device_claim(json!(node), "true");
    let result = json!({"request": "gpu", "driver": DRIVER, "pool": node, "device": "gpu-0"});
    claim["status"] = json!({"allocation": {"devices": {"results": [result]}}});
    [slice, claim]
}
