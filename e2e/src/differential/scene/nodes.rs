//! Nodes of mixed sizes, labels and taints.

use serde_json::{Value, json};

use super::{Draft, GPU, HOSTNAME, ZONE, ZONES};

pub(super) const TAINT_KEYS: [&str; 3] = ["dedicated", "spot", "maintenance"];
pub(super) const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
pub(super) const LEGACY_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
pub(super) const REGION: &str = "topology.kubernetes.io/region";
const IMAGES: [(&str, u64); 4] = [
    ("shop/small:v1", 30 << 20),
    ("shop/large:v1", 900 << 20),
    ("shop/huge:latest", 3000 << 20),
    ("shop/init:v1", 400 << 20),
];

impl Draft {
    pub(super) fn add_nodes(&mut self) {
        let tainted = self.dice.pick([5, 20, 40]);
        for number in 0..self.dice.roll(2..=9) {
            let (dice, name) = (&self.dice, format!("n{number}"));
            let taint = |key| json!({"key": key, "value": dice.pick(["", "a", "b"]), "effect": dice.pick(EFFECTS)});
            let taints: Vec<_> = dice.some(&TAINT_KEYS, 1..=2).into_iter().map(taint).collect();
            let images =
                dice.some(&IMAGES, 0..=3).into_iter().map(|(name, size)| json!({"names": [name], "sizeBytes": size}));
            let room = self.allocatable();
            let node = json!({
                "metadata": {"labels": self.node_labels(&name)},
                "spec": {"taints": dice.maybe(tainted, taints), "unschedulable": dice.chance(7)},
                "status": {"capacity": room, "allocatable": room, "images": Vec::from_iter(images)},
            });
            self.add(("v1", "Node"), "", &name, node);
            self.nodes.push(name);
        }
    }

    fn node_labels(&self, name: &str) -> Value {
        let (dice, zone) = (&self.dice, self.dice.pick(ZONES));
        let labels = [
            // A hostname label need not be the node's name, nor even its own.
            (HOSTNAME, if dice.chance(4) { "n0" } else { name }, 97),
            (ZONE, zone, 85),
            (LEGACY_ZONE, zone, 25),
            (REGION, dice.pick(["east", "east", "west"]), 60),
            ("disk", dice.pick(["ssd", "hdd"]), 80),
            ("rack", dice.pick(["r1", "r2", "r3", ""]), 70),
            ("generation", dice.pick(["1", "2", "3", "10", "old"]), 80),
        ];
        labels.into_iter().filter(|(.., share)| dice.chance(*share)).map(|(key, value, _)| (key, value)).collect()
    }

    fn allocatable(&self) -> Value {
        let dice = &self.dice;
        let room = [
            ("cpu", dice.pick(["2", "3920m", "4", "4", "4", "8"]), 100),
            ("memory", dice.pick(["4Gi", "7900Mi", "8G", "16Gi"]), 100),
            ("pods", dice.pick(["5", "8", "30", "110", "110", "110"]), 100),
            ("ephemeral-storage", dice.pick(["10Gi", "50Gi"]), 90),
            ("hugepages-2Mi", dice.pick(["0", "128Mi", "1Gi"]), 60),
            (GPU, dice.pick(["0", "1", "4"]), 60),
        ];
        room.into_iter().filter(|(.., share)| dice.chance(*share)).map(|(name, amount, _)| (name, amount)).collect()
    }
}
