//! The pods that are there, what selects and guards them, and the pods to ask about.

use serde_json::{Value, json};

use super::{APPS, Draft, HOME, NAMESPACES, SOME_TIME, placement::REQUIRED, push};
use crate::{Version, objects::each};

const PRIORITIES: [i32; 7] = [-5, 0, 0, 0, 10, 100, 1000];
/// Each selects the app of its own name.
const CONTROLLERS: [(&str, &str, &str); 3] =
    [("apps/v1", "ReplicaSet", "web"), ("apps/v1", "StatefulSet", "db"), ("v1", "ReplicationController", "api")];

impl Draft {
    pub(super) fn add_residents(&mut self) {
        let (crowd, repelling) = (self.dice.pick([2, 4, 4, 6]), self.dice.pick([2, 8, 25]));
        let residents = self.nodes.len() * crowd;
        for number in 0..residents {
            let pod = self.resident(number, repelling);
            self.objects.push(pod);
        }
        for number in 0..self.dice.pick([0, 1, 3]) {
            let mut pod = self.pod(format!("nominee-{number}"), 4);
            self.add_habits(&mut pod, 30);
            // A pod that may preempt would lose its nomination on finding no victims.
            pod["spec"]["preemptionPolicy"] = "Never".into();
            pod["status"] = json!({"nominatedNodeName": self.node()});
            self.objects.push(pod);
        }
        for number in 0..self.dice.roll(0..=5) {
            let dice = &self.dice;
            let counted = dice.list(0..=residents / 3, || (format!("run-{}", dice.roll(0..=residents)), SOME_TIME));
            let status = json!({"disruptionsAllowed": dice.roll(0..=2), "disruptedPods": Value::from_iter(counted)});
            let budget = json!({"spec": {"minAvailable": 1, "selector": self.pod_selector()}, "status": status});
            self.add(("policy/v1", "PodDisruptionBudget"), self.namespace(), &format!("budget-{number}"), budget);
        }
        self.add_selectors();
    }

    /// The Services and controllers from which default spreading takes its selector.
    fn add_selectors(&mut self) {
        for number in 0..self.dice.roll(0..=3) {
            let selector =
                self.dice.pick([json!({"app": self.dice.pick(APPS)}), json!({"tier": "front"}), Value::Null]);
            let service = json!({"spec": {"clusterIP": "None", "selector": selector}});
            self.add(("v1", "Service"), self.namespace(), &format!("service-{number}"), service);
        }
        for (api_version, kind, app) in CONTROLLERS {
            let labels = json!({"app": app});
            let selector = if api_version == "v1" { labels.clone() } else { json!({"matchLabels": labels}) };
            let template =
                json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "c", "image": "i"}]}});
            self.add((api_version, kind), HOME, app, json!({"spec": {"selector": selector, "template": template}}));
        }
    }

    fn namespace(&self) -> &'static str {
        if self.dice.chance(60) { HOME } else { self.dice.pick(NAMESPACES) }
    }

    fn pod(&self, name: String, scale: usize) -> Value {
        let dice = &self.dice;
        let labels = [
            ("app", dice.pick(APPS), 92),
            ("tier", dice.pick(["front", "back"]), 50),
            ("revision", dice.pick(["1", "2"]), 60),
        ];
        let labels = labels.into_iter().filter(|(.., share)| dice.chance(*share)).map(|(key, value, _)| (key, value));
        let metadata = json!({"name": name, "labels": Value::from_iter(labels), "namespace": self.namespace()});
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": self.containers(scale)});
        pod["spec"]["priority"] = dice.pick(PRIORITIES).into();
        pod
    }

    /// What makes a pod matter to others. `repelling` in a hundred have required anti-affinity.
    fn add_habits(&self, pod: &mut Value, repelling: usize) {
        let (dice, at_home) = (&self.dice, pod["metadata"]["namespace"] == HOME);
        let spec = &mut pod["spec"];
        if dice.chance(25) {
            self.open_port(spec);
        }
        if dice.chance(15) {
            self.ask_for_rare_resource(spec);
        }
        if dice.chance(repelling) {
            self.require_pods(spec, "podAntiAffinity");
        }
        if dice.chance(6) {
            self.require_pods(spec, "podAffinity");
        }
        if dice.chance(8) {
            self.prefer_pods(spec);
        }
        if at_home && dice.chance(40) {
            self.mount(spec, dice.pick([&self.bound_claims, &self.bound_claims, &self.waiting_claims]));
        }
    }

    fn resident(&self, number: usize, repelling: usize) -> Value {
        let (dice, mut pod) = (&self.dice, self.pod(format!("run-{number}"), 2));
        self.add_habits(&mut pod, repelling);
        pod["spec"]["nodeName"] = (if dice.chance(3) { "gone" } else { self.node() }).into();
        // Distinct start times leave the scheduler no tie to break at random.
        let started = format!("2025-01-01T{:02}:{number:02}:00Z", dice.roll(0..=23));
        let phase = if dice.chance(7) { dice.pick(["Succeeded", "Failed"]) } else { "Running" };
        pod["status"] = json!({"phase": phase, "startTime": started});
        if phase == "Running" && dice.chance(10) {
            pod["metadata"]["deletionTimestamp"] = SOME_TIME.into();
            let reason = dice.pick(["PreemptionByScheduler", "PreemptionByScheduler", "EvictionByEvictionAPI"]);
            pod["status"]["conditions"] = json!([{"type": "DisruptionTarget", "status": "True", "reason": reason}]);
        } else if dice.chance(15) && self.version >= Version::V1_33 {
            // An older kubelet does not report these figures.
            self.resize(&mut pod);
        }
        pod
    }

    pub(super) fn subject(&mut self, number: usize) -> Value {
        let mut pod = self.pod(format!("new-{number}"), self.dice.pick([0, 1, 1, 2, 4, 8, 16]));
        for _ in 0..self.dice.pick([0, 1, 1, 2, 2, 2, 3, 3, 4]) {
            self.add_wish(&mut pod);
        }
        let (dice, spec) = (&self.dice, &mut pod["spec"]);
        match dice.roll(0..=3) {
            0 => spec["tolerations"] = json!([{"operator": "Exists"}]),
            1 | 2 => self.tolerate(spec),
            _ => {}
        }
        if dice.chance(40) {
            spec["priority"] = dice.pick([50, 500, 5000]).into();
        }
        // Just more than most nodes have left, and the priority to take it.
        if dice.chance(20) && spec["resources"].is_null() && !spec["containers"][0]["resources"]["limits"].is_object() {
            spec["containers"][0]["resources"]["requests"]["cpu"] =
                dice.pick(["1900m", "3", "3500m", "3900m", "7500m"]).into();
            spec["priority"] = dice.pick([5, 500, 5000]).into();
        }
        spec["preemptionPolicy"] = json!(dice.maybe(6, "Never"));
        spec["schedulerName"] = json!(dice.maybe(30, dice.of(&self.schedulers)));
        // Preemption never nominates a pinned pod to another node.
        let nominated = self.node();
        let terms = &spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"];
        let mut names = each(terms).flat_map(|term| each(&term["matchFields"]));
        if dice.chance(8) && names.all(|name| name["values"][0] == **nominated) {
            pod["status"] = json!({"nominatedNodeName": nominated});
            gate(&mut pod);
        }
        if dice.chance(30) {
            let (api_version, kind, app) = dice.pick(CONTROLLERS);
            let owner = json!({"apiVersion": api_version, "kind": kind, "name": app, "uid": app, "controller": true});
            pod["metadata"]["ownerReferences"] = json!([owner]);
        }
        pod
    }

    fn add_wish(&mut self, pod: &mut Value) {
        let wish = self.dice.roll(0..=if self.device_claims.is_empty() { 26 } else { 32 });
        if wish >= 19 {
            pod["metadata"]["namespace"] = HOME.into();
        }
        let spec = &mut pod["spec"];
        match wish {
            0..=1 => self.select_nodes(spec),
            2..=3 => self.require_nodes(spec),
            4 => self.pin(spec),
            5 => self.prefer_nodes(spec),
            6 => self.open_port(spec),
            7..=8 => self.ask_for_rare_resource(spec),
            9..=10 => self.require_pods(spec, "podAffinity"),
            11..=12 => self.require_pods(spec, "podAntiAffinity"),
            13 => self.prefer_pods(spec),
            14..=16 => self.spread(pod, 85),
            17..=18 => self.spread(pod, 10),
            19..=21 => self.mount(spec, &self.bound_claims),
            22..=24 => self.mount(spec, &self.waiting_claims),
            25 => self.mount(spec, &self.broken_claims),
            26 => self.mount_ephemeral(pod),
            _ => {
                let name = format!("devices-{}", spec["resourceClaims"].as_array().map_or(0, Vec::len));
                let claim = self.dice.of(&self.device_claims);
                if !spec["resourceClaims"].to_string().contains(&format!("\"{claim}\"")) {
                    push(&mut spec["resourceClaims"], json!({"name": name, "resourceClaimName": claim}));
                }
            }
        }
    }
}

pub(super) fn gate(pod: &mut Value) {
    pod["spec"]["schedulingGates"] = json!([{"name": "example.com/wait"}]);
}
