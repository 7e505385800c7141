//! Classes, drivers, volumes and claims, in every stage of binding.

use serde_json::{Value, json};

use super::{
    Draft, HOME, HOSTNAME, SOME_TIME, ZONE, ZONES,
    nodes::{LEGACY_ZONE, REGION},
    nodes_with,
    pods::gate,
    push,
};
use crate::objects::{each, text};

const STORAGE: &str = "storage.k8s.io/v1";
const CLAIM: (&str, &str) = ("v1", "PersistentVolumeClaim");
const VOLUME: (&str, &str) = ("v1", "PersistentVolume");
/// The second publishes its capacity.
const DRIVERS: [&str; 2] = ["disk.example.com", "pool.example.com"];
const WAITING_CLASSES: [&str; 6] = ["plain", "zonal", "tracked", "tracked", "local", "local"];
const BOUND_CLAIMS: usize = 12;

impl Draft {
    pub(super) fn add_storage(&mut self) {
        self.add_classes();
        for node in self.nodes.clone() {
            let dice = &self.dice;
            let driver = |name| json!({"name": name, "nodeID": node, "allocatable": dice.maybe(80, json!({"count": dice.roll(0..=4)}))});
            let drivers: Vec<_> = DRIVERS.into_iter().filter(|_| dice.chance(85)).map(driver).collect();
            if dice.chance(90) {
                self.add((STORAGE, "CSINode"), "", &node, json!({"spec": {"drivers": drivers}}));
            }
        }
        (0..BOUND_CLAIMS).for_each(|number| self.add_bound_claim(number));
        for number in 0..12 {
            let (name, claim) = (format!("waiting-{number}"), self.waiting_claim(number));
            self.add(CLAIM, HOME, &name, claim);
            self.waiting_claims.push(name);
        }
        (0..self.dice.roll(2..=8)).for_each(|number| self.add_spare_volume(number));
        self.add_broken_claims();
        for number in 0..self.dice.roll(0..=3) {
            let source = json!({"persistentVolumeName": format!("volume-{}", self.dice.roll(0..=BOUND_CLAIMS))});
            let spec = json!({"attacher": self.dice.pick(DRIVERS), "nodeName": self.node(), "source": source});
            self.add((STORAGE, "VolumeAttachment"), "", &format!("attachment-{number}"), json!({"spec": spec}));
        }
    }

    fn add_classes(&mut self) {
        let zones = json!([{"matchLabelExpressions": [{"key": ZONE, "values": self.dice.some(&ZONES, 1..=2)}]}]);
        for (name, provisioner, mode, topologies) in [
            ("plain", DRIVERS[0], "WaitForFirstConsumer", None),
            ("zonal", self.dice.pick(DRIVERS), "WaitForFirstConsumer", Some(zones)),
            ("tracked", DRIVERS[1], "WaitForFirstConsumer", None),
            ("local", "kubernetes.io/no-provisioner", "WaitForFirstConsumer", None),
            ("immediate", DRIVERS[0], "Immediate", None),
        ] {
            let class = json!({"provisioner": provisioner, "volumeBindingMode": mode, "allowedTopologies": topologies});
            self.add((STORAGE, "StorageClass"), "", name, class);
        }
        self.add((STORAGE, "CSIDriver"), "", DRIVERS[1], json!({"spec": {"storageCapacity": true}}));
        for number in 0..self.dice.roll(0..=4) {
            let dice = &self.dice;
            let topology = dice.pick([json!({ZONE: dice.pick(ZONES)}), json!({HOSTNAME: self.node()}), json!({})]);
            let capacity = json!({
                "storageClassName": dice.pick(["tracked", "tracked", "zonal"]),
                "nodeTopology": dice.maybe(90, json!({"matchLabels": topology})),
                "capacity": dice.maybe(90, dice.pick(["5Gi", "20Gi"])), "maximumVolumeSize": dice.maybe(30, "8Gi"),
            });
            self.add((STORAGE, "CSIStorageCapacity"), HOME, &format!("capacity-{number}"), capacity);
        }
    }

    fn add_bound_claim(&mut self, number: usize) {
        let (dice, name, volume_name) = (&self.dice, format!("bound-{number}"), format!("volume-{number}"));
        let mode = dice.pick(["ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"]);
        let mut volume = self.volume(&volume_name, dice.pick(["plain", "immediate"]), 10 << 10, mode, 40);
        volume["spec"]["claimRef"] = json!({"namespace": HOME, "name": name});
        volume["status"] = json!({"phase": "Bound"});
        if dice.chance(30) {
            let zones = dice.some(&ZONES, 1..=2).join("__");
            volume["metadata"]["labels"] =
                dice.pick([json!({ZONE: zones}), json!({LEGACY_ZONE: zones}), json!({REGION: "west"})]);
        }
        let claim = bound(claim(volume["spec"]["storageClassName"].clone(), 1 << 10, mode), &volume_name);
        self.add(VOLUME, "", &volume_name, volume);
        self.add(CLAIM, HOME, &name, claim);
        self.bound_claims.push(name);
    }

    /// About `tied` in a hundred have a node affinity.
    fn volume(&self, name: &str, class: &str, mebibytes: usize, mode: &str, tied: usize) -> Value {
        let dice = &self.dice;
        let mut spec = json!({"storageClassName": class, "capacity": {"storage": format!("{mebibytes}Mi")}, "accessModes": [mode]});
        let affinity = dice.pick([
            nodes_with(ZONE, &dice.some(&ZONES, 1..=2)),
            nodes_with(HOSTNAME, &[self.node()]),
            nodes_with(HOSTNAME, &[self.node(), self.node()]),
            json!({"nodeSelectorTerms": [self.node_term()]}),
        ]);
        if dice.chance(tied) {
            spec["nodeAffinity"] = json!({"required": affinity});
        }
        if spec["nodeAffinity"].is_object() && dice.chance(40) {
            spec["local"] = json!({"path": "/data"});
        } else {
            spec["csi"] = json!({"driver": dice.pick(DRIVERS), "volumeHandle": name});
        }
        json!({"spec": spec})
    }

    /// `number` sets its size apart, because the scheduler takes claims of one size in any order.
    fn waiting_claim(&self, number: usize) -> Value {
        let dice = &self.dice;
        let mode = dice.pick(["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"]);
        let mut claim = claim(dice.pick(WAITING_CLASSES).into(), (dice.pick([1, 1, 4, 9]) << 10) + number, mode);
        claim["spec"]["volumeMode"] = json!(dice.maybe(8, "Block"));
        claim["spec"]["selector"] = json!(dice.maybe(12, json!({"matchLabels": {"speed": "fast"}})));
        if dice.chance(12) {
            let node = if dice.chance(20) { "gone" } else { self.node() };
            claim["metadata"]["annotations"] = json!({"volume.kubernetes.io/selected-node": node});
        }
        claim
    }

    fn add_spare_volume(&mut self, number: usize) {
        let (dice, name) = (&self.dice, format!("spare-{number}"));
        let (class, size) =
            (dice.pick(["local", "local", "local", "tracked", "zonal"]), (dice.pick([2, 5, 10]) << 10) + number);
        let mut volume = self.volume(&name, class, size, "ReadWriteOnce", 90);
        if dice.chance(40) {
            push(&mut volume["spec"]["accessModes"], "ReadWriteMany".into());
        }
        volume["spec"]["volumeMode"] = json!(dice.maybe(8, "Block"));
        volume["metadata"]["labels"] = json!({"speed": dice.pick(["fast", "slow"])});
        volume["status"] =
            json!({"phase": if dice.chance(10) { dice.pick(["Released", "Pending"]) } else { "Available" }});
        // No two are reserved for one claim, since the scheduler would take either.
        if dice.chance(25) {
            volume["spec"]["claimRef"] =
                json!({"namespace": HOME, "name": format!("waiting-{number}"), "uid": dice.maybe(20, "earlier")});
        }
        if dice.chance(5) {
            volume = terminating(volume);
        }
        self.add(VOLUME, "", &name, volume);
    }

    fn add_broken_claims(&mut self) {
        let of_class = |class: Value| claim(class, 1 << 10, "ReadWriteOnce");
        let (mut lost, mut half_bound) = (bound(of_class("plain".into()), "absent"), of_class("plain".into()));
        lost["status"] = json!({"phase": "Lost"});
        half_bound["spec"]["volumeName"] = self.dice.pick(["spare-0", "absent"]).into();
        for (name, claim) in [
            ("lost", lost),
            ("half-bound", half_bound),
            ("dangling", bound(of_class("plain".into()), "absent")),
            ("leaving", terminating(of_class("plain".into()))),
            ("unbound", of_class(self.dice.pick(["immediate".into(), "absent".into(), "".into(), Value::Null]))),
        ] {
            self.add(CLAIM, HOME, name, claim);
            self.broken_claims.push(name.into());
        }
        self.broken_claims.push("absent".into());
    }

    pub(super) fn mount(&self, spec: &mut Value, claims: &[String]) {
        for claim in self.dice.some(claims, 1..=self.dice.pick([1, 2, 3])) {
            if each(&spec["volumes"]).all(|volume| volume["name"] != claim) {
                push(&mut spec["volumes"], json!({"name": claim, "persistentVolumeClaim": {"claimName": claim}}));
            }
        }
    }

    /// Its claim may be absent, or another pod's.
    pub(super) fn mount_ephemeral(&mut self, pod: &mut Value) {
        if each(&pod["spec"]["volumes"]).any(|volume| volume["name"] == "scratch") {
            return;
        }
        let mut claim = self.waiting_claim(100);
        push(
            &mut pod["spec"]["volumes"],
            json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim["spec"]}}}),
        );
        let name = text(&pod["metadata"]["name"]).to_owned();
        let owner = match self.dice.roll(0..=4) {
            0 => return,
            1 => "other",
            _ => &name,
        };
        claim["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": "Pod", "name": owner, "uid": owner, "controller": true}]);
        self.add(CLAIM, HOME, &format!("{name}-scratch"), claim);
        gate(pod);
    }
}

fn claim(class: Value, mebibytes: usize, mode: &str) -> Value {
    let requests = json!({"storage": format!("{mebibytes}Mi")});
    json!({"spec": {"storageClassName": class, "accessModes": [mode], "resources": {"requests": requests}}})
}

fn bound(mut claim: Value, volume: &str) -> Value {
    claim["metadata"]["annotations"] = json!({"pv.kubernetes.io/bind-completed": "yes"});
    claim["spec"]["volumeName"] = volume.into();
    claim
}

fn terminating(mut object: Value) -> Value {
    object["metadata"]["finalizers"] = json!(["example.com/hold"]);
    object["metadata"]["deletionTimestamp"] = SOME_TIME.into();
    object
}
