//! The large cluster: three zones of nodes, each with 30 pods and one CPU to spare.

use serde_json::{Value, json};
use unpend_e2e::objects;

use super::{
    app::{self, Probe},
    claims,
};

pub const PODS_PER_NODE: usize = 30;
pub const ZONES: usize = 3;

/// Stand for a node's number and its zone's in a [`Stamp`].
const NODE: &str = "NODENUMBER";
const ZONE: &str = "ZONENUMBER";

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
            let copy = text.replace(NODE, &node_mark(*node));
            if zonal { copy.replace(ZONE, &(node % ZONES).to_string()) } else { copy }
        })
    }

    /// What turns the first copy into each of them.
    pub fn swaps(&self) -> impl Iterator<Item = [(String, String); 2]> {
        let (first, zone) = (self.nodes[0], |node| format!("zone-{}", node % ZONES));
        self.nodes.iter().map(move |&node| [(node_mark(first), node_mark(node)), (zone(first), zone(node))])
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
                once.push(claims::device_class());
                each_node.extend(claims::devices_and_claim(&node_name(NODE)));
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
                pod["spec"]["volumes"] = claims::mount(&pod_name);
                volume.extend(claims::volume_and_claim(&namespace, &pod_name, &format!("zone-{ZONE}")));
            }
            _ => {}
        }

        let nodes: Vec<_> = (0..PODS_PER_NODE).map(|replica| (index * PODS_PER_NODE + replica) % self.nodes).collect();
        let copied = |object| Stamp { object, nodes: nodes.clone() };
        let owners = [deployment, replica_set].map(Stamp::once);
        volume.into_iter().map(copied).chain(owners).chain([copied(pod)]).collect()
    }

    /// The ways to be stuck here. Preemption is last because the scheduler really evicts for it.
    pub fn probes(self) -> Vec<Probe> {
        let own = match self.shape {
            Shape::Volumes => Some(Probe::Volume),
            Shape::Devices => Some(Probe::Devices),
            _ => None,
        };
        [Probe::Resources, Probe::AntiAffinity, Probe::Spread]
            .into_iter()
            .chain(own)
            .chain([Probe::Preemption])
            .collect()
    }

    /// The stuck workloads of a saved cluster: one for every 25 nodes, of each kind in turn.
    pub fn stuck(self) -> impl Iterator<Item = Stamp> {
        let probes = self.probes().into_iter().cycle().take(self.nodes.div_ceil(25)).enumerate();
        probes.flat_map(|(index, probe)| probe.objects(app::PROBE_NAMESPACE, index)).map(|mut object| {
            if object["kind"] == "Pod" {
                let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
                object["status"] = json!({"phase": "Pending", "conditions": [unschedulable]});
            }
            Stamp::once(object)
        })
    }
}

/// Always of one length, and unlike any other word, so that one node's can be swapped for another's in stored bytes.
pub fn node_mark(number: usize) -> String {
    format!("n{number:05}")
}

pub fn node_name(mark: &str) -> String {
    format!("node-{mark}")
}
