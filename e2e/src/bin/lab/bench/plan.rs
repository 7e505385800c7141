//! The large cluster: three zones of nodes, each with 30 pods and one CPU to spare.

use serde_json::{Value, json};
use unpend_e2e::objects;

use super::{
    app::{self, Probe},
    claims,
};

pub const PODS_PER_NODE: usize = 30;
pub const ZONES: usize = 3;

/// Stand for a node's name, its zone's, and the end of a StatefulSet pod's in a [`Stamp`].
pub const NODE: &str = "NODENAME";
const ZONE: &str = "ZONENAME";
const REPLICA: &str = "REPLICANAME";
/// So that every ordinal has two digits.
const FIRST_ORDINAL: usize = 10;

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
    /// StatefulSets, with a zonal volume for each pod
    Volumes,
    /// A label unique to each pod
    UniqueLabels,
    /// Twice as many namespaces as nodes
    Namespaces,
    /// Two affinity terms of its own for each app
    AffinityTerms,
    /// Eight devices on each node, one of them allocated
    Devices,
    /// A disruption budget for each app
    Budgets,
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
        let used = [NODE, ZONE, REPLICA].map(|mark| text.contains(mark).then_some(mark));
        self.marks().map(move |marks| {
            let swaps = used.into_iter().zip(marks).filter_map(|(old, new)| Some((old?, new)));
            swaps.fold(text.to_owned(), |copy, (old, new)| copy.replace(old, &new))
        })
    }

    /// What turns one copy into each of them.
    pub fn swaps(&self, from: usize) -> impl Iterator<Item = Vec<(String, String)>> {
        let first = Vec::from_iter(self.marks().nth(from).into_iter().flatten());
        self.marks().map(move |marks| first.iter().cloned().zip(marks).collect())
    }

    /// Each is always of one length, and unlike any other word, so that it can be swapped in stored bytes.
    fn marks(&self) -> impl Iterator<Item = [String; 3]> {
        let ordinals = (FIRST_ORDINAL..).zip(&self.nodes);
        ordinals.map(|(ordinal, node)| [node_name(*node), format!("zone-{}", node % ZONES), format!("kv-{ordinal}")])
    }
}

impl Plan {
    /// What must exist before any pod does.
    pub fn foundations(self) -> Vec<Stamp> {
        let mut once: Vec<_> = (0..PODS_PER_NODE).map(|team| objects::namespace(&format!("team-{team}"))).collect();
        once.push(json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 1000,
        }));
        let mut each_node = vec![objects::node(NODE, ZONE, "46", "184Gi")];
        match self.shape {
            Shape::Volumes => once.push(json!({
                "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "zonal"},
                "provisioner": "disk.csi.example.com", "volumeBindingMode": "WaitForFirstConsumer",
            })),
            Shape::Namespaces => {
                let names = (0..self.nodes).flat_map(|app| [format!("tenant-{app}"), format!("sandbox-{app}")]);
                once.extend(names.map(|name| objects::namespace(&name)));
            }
            Shape::Devices => {
                once.push(claims::device_class());
                each_node.extend(claims::devices_and_claim(NODE));
            }
            Shape::Plain | Shape::UniqueLabels | Shape::AffinityTerms | Shape::Budgets => {}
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
        let pod_name = format!("{name}-{}", if self.shape == Shape::Volumes { REPLICA } else { NODE });
        pod["metadata"]["name"] = json!(pod_name);
        pod["metadata"]["uid"] = json!(format!("pod-{pod_name}"));
        pod["spec"]["nodeName"] = json!(NODE);
        let (mut volume, mut once) = (Vec::new(), vec![deployment, replica_set]);
        match self.shape {
            Shape::UniqueLabels => pod["metadata"]["labels"]["instance"] = json!(pod_name),
            Shape::Budgets => once.insert(0, app::budget(&once[0])),
            Shape::Volumes => {
                volume.extend(claims::volume_and_claim(&namespace, &format!("data-{pod_name}"), ZONE));
                once = vec![app::stateful_set(once.swap_remove(0), FIRST_ORDINAL, &volume[1], &mut pod)];
            }
            _ => {}
        }

        let nodes: Vec<_> = (0..PODS_PER_NODE).map(|replica| (index * PODS_PER_NODE + replica) % self.nodes).collect();
        let copied = |object| Stamp { object, nodes: nodes.clone() };
        volume.into_iter().map(copied).chain(once.into_iter().map(Stamp::once)).chain([copied(pod)]).collect()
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

pub fn node_name(number: usize) -> String {
    format!("node-{number:05}")
}
