//! What a pod takes from its node: containers, ports, overhead, pod-level resources and resizes.

use serde_json::{Value, json};

use super::{Draft, GPU, push};

impl Draft {
    /// A spec that holds only containers and resources. `scale` is the most CPU of a container, in 250m.
    pub(super) fn containers(&self, scale: usize) -> Value {
        let dice = &self.dice;
        let mut spec = json!({});
        for number in 0..dice.pick([1, 1, 1, 2]) {
            push(&mut spec["containers"], self.container(format!("main-{number}"), scale));
        }
        for number in 0..dice.pick([0, 0, 0, 0, 0, 1, 2, 3]) {
            let mut container = self.container(format!("init-{number}"), scale);
            container["restartPolicy"] = json!(dice.maybe(50, "Always"));
            push(&mut spec["initContainers"], container);
        }
        if dice.chance(8) {
            spec["overhead"] = json!({"cpu": dice.pick(["50m", "250m"]), "memory": "120Mi"});
        }
        if dice.chance(8) {
            // It may not be less than the containers' sum, so they give up their own figure.
            for (resource, amount) in dice.some(&[("cpu", "1200m"), ("memory", "1500Mi")], 1..=2) {
                spec["resources"][dice.pick(["requests", "requests", "limits"])][resource] = amount.into();
                for list in ["containers", "initContainers"] {
                    for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                        let own = container["resources"].as_object_mut().into_iter().flat_map(|both| both.values_mut());
                        own.filter_map(Value::as_object_mut).for_each(|own| drop(own.remove(resource)));
                    }
                }
            }
        }
        spec
    }

    fn container(&self, name: String, scale: usize) -> Value {
        let dice = &self.dice;
        let mut resources = json!({});
        if dice.chance(80) {
            let side = dice.pick(["requests", "requests", "requests", "limits"]);
            resources[side]["cpu"] = format!("{}m", dice.roll(0..=scale) * 250).into();
        }
        if dice.chance(75) {
            resources["requests"]["memory"] =
                format!("{}{}", dice.roll(0..=scale) * 450, dice.pick(["Mi", "M"])).into();
        }
        let image = dice.pick(["shop/small:v1", "shop/large:v1", "shop/huge", "shop/init:v1", "host:5000/other"]);
        json!({"name": name, "image": image, "resources": resources})
    }

    pub(super) fn ask_for_rare_resource(&self, spec: &mut Value) {
        let dice = &self.dice;
        let (resource, amount) = dice.pick([
            ("ephemeral-storage", dice.pick(["4Gi", "9Gi", "40Gi"])),
            ("hugepages-2Mi", dice.pick(["64Mi", "128Mi", "512Mi"])),
            (GPU, dice.pick(["0", "1", "1", "2"])),
        ]);
        // Huge pages need a figure for CPU or memory beside them, and pod-level resources limit them too.
        if spec["resources"].is_null() {
            let resources = &mut spec["containers"][0]["resources"];
            resources["limits"][resource] = amount.into();
            if resources["requests"]["memory"].is_null() {
                resources["requests"]["memory"] = "10Mi".into();
            }
        }
    }

    pub(super) fn open_port(&self, spec: &mut Value) {
        let (dice, number) = (&self.dice, self.dice.pick([80, 80, 443]));
        let mut port = json!({
            "containerPort": number, "protocol": dice.pick(["TCP", "TCP", "TCP", "UDP"]),
            "hostIP": dice.pick(["", "", "0.0.0.0", "10.0.0.1", "10.0.0.2"]),
        });
        if dice.chance(20) {
            spec["hostNetwork"] = true.into();
        } else {
            port["hostPort"] = number.into();
        }
        let list = if spec["initContainers"].is_array() && dice.chance(70) { "initContainers" } else { "containers" };
        spec[list][0]["ports"] = json!([port]);
    }

    /// Makes the kubelet's figures for one container differ from its spec.
    pub(super) fn resize(&self, pod: &mut Value) {
        let dice = &self.dice;
        let figures = || json!({"cpu": dice.pick(["100m", "600m", "1500m"]), "memory": dice.pick(["100Mi", "2Gi"])});
        let (list, name) = match pod["spec"]["initContainers"].is_array() && dice.chance(70) {
            true => ("initContainerStatuses", "init-0"),
            false => ("containerStatuses", "main-0"),
        };
        pod["status"][list] = json!([{
            "name": name, "image": "i", "imageID": "i", "ready": true, "restartCount": 0,
            "allocatedResources": dice.maybe(70, figures()), "resources": dice.maybe(85, json!({"requests": figures()})),
        }]);
        if dice.chance(50) {
            let pending =
                json!({"type": "PodResizePending", "status": "True", "reason": dice.pick(["Infeasible", "Deferred"])});
            push(&mut pod["status"]["conditions"], pending);
        }
    }
}
