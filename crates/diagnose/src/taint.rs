//! What a taint is there for, which decides whether tolerating it is ever good advice.

use unpend_model::{Node, PodSpec, Taint};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// The shadow of `spec.unschedulable`.
    Cordon,
    /// It reports a fault, or a node that is still starting.
    Symptom,
    /// The node is about to be removed.
    Deletion,
    /// Someone set the node aside.
    Deliberate,
    Accelerators,
    ControlPlane,
}

const CONTROL_PLANE: [&str; 5] = [
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node-role.kubernetes.io/controlplane",
    "node-role.kubernetes.io/etcd",
    "CriticalAddonsOnly",
];
/// Parts of keys, in lower case.
const DELETION: [&str; 8] =
    ["deleted", "deletion", "disrupt", "terminat", "out-of-service", "shutdown", "outdated-revision", "drain"];
const SYMPTOM: [&str; 9] = [
    "node.kubernetes.io/",
    "not-ready",
    "notready",
    "uninitialized",
    "unregistered",
    "unreachable",
    "startup",
    "readiness.k8s.io/",
    "-taint.cluster-autoscaler.",
];
const ACCELERATORS: [&str; 8] = ["gpu", "nvidia", "tpu", "neuron", "accelerator", "habana", "gaudi", "fpga"];

impl Purpose {
    pub fn of(taint: &Taint, node: &Node) -> Self {
        let key = taint.key.to_lowercase();
        if key == "node.kubernetes.io/unschedulable" {
            Self::Cordon
        } else if DELETION.iter().any(|part| key.contains(part)) {
            Self::Deletion
        } else if SYMPTOM.iter().any(|part| key.contains(part)) {
            Self::Symptom
        } else if CONTROL_PLANE.contains(&taint.key.as_str()) {
            Self::ControlPlane
        } else if names_accelerator(&key) || names_accelerator(&taint.value) || has_accelerators(node) {
            Self::Accelerators
        } else {
            Self::Deliberate
        }
    }

    /// Whether it passes, so that a new node would not have it.
    pub fn is_passing(self) -> bool {
        self <= Self::Deletion
    }

    /// Whether the pod is of the kind that such nodes are kept for.
    pub fn welcomes(self, spec: &PodSpec) -> bool {
        match self {
            Self::Deliberate => true,
            Self::Accelerators => {
                let mut requests = spec.containers.iter().flat_map(|container| container.requests.iter());
                !spec.device_claims.is_empty()
                    || requests.any(|(name, amount)| name.is_extended() && amount.milli() > 0)
            }
            Self::ControlPlane => {
                let terms = spec.node_affinity.iter().flat_map(|affinity| &affinity.terms);
                let required =
                    terms.flat_map(|term| &term.labels).filter(|rule| !rule.admits(None)).map(|rule| &rule.key);
                spec.node_selector
                    .iter()
                    .map(|(key, _)| key)
                    .chain(required)
                    .any(|key| CONTROL_PLANE.contains(&key.as_str()))
            }
            Self::Cordon | Self::Symptom | Self::Deletion => false,
        }
    }
}

fn names_accelerator(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| ACCELERATORS.iter().any(|known| word.starts_with(known) || word.ends_with(known)))
}

fn has_accelerators(node: &Node) -> bool {
    node.allocatable
        .iter()
        .any(|(name, amount)| name.is_extended() && amount.milli() > 0 && names_accelerator(name.name()))
}
