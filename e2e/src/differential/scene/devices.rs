//! GPUs on nodes, network cards that nodes share, and claims on both.

use serde_json::{Value, json};

use super::{Draft, HOME, ZONE, ZONES, nodes_with, push, rule};

const API: &str = "resource.k8s.io/v1";
const GPUS: &str = "gpu.example.com";
const CARDS: &str = "nic.example.com";
/// Both drivers publish it.
const NUMA: &str = "example.com/numa";

const GPU_SELECTORS: [&str; 12] = [
    "device.attributes['gpu.example.com'].model == 'A100'",
    "device.attributes['gpu.example.com'].model.lowerAscii() in ['t4', 'l4']",
    "device.attributes['gpu.example.com'].model.matches('^[AL]')",
    "device.attributes['gpu.example.com'].serial.endsWith('-0')",
    "device.capacity['gpu.example.com'].memory.compareTo(quantity('24Gi')) >= 0",
    "device.capacity['gpu.example.com'].memory.sub(quantity('8Gi')).isLessThan(quantity('17179869185'))",
    "device.attributes['gpu.example.com'].firmware.isGreaterThan(semver('1.9.0'))",
    "device.attributes['gpu.example.com'].firmware.major() == 1",
    "cel.bind(gpu, device.attributes['gpu.example.com'], has(gpu.healthy) && gpu.healthy)",
    "device.attributes['gpu.example.com'].?healthy.orValue(true)",
    "'numa' in device.attributes['example.com'] && device.attributes['example.com'].numa < 1",
    "device.attributes['gpu.example.com'].exists(id, id == 'healthy') || 'absent.example.com' in device.attributes",
];
/// It fails on every device, so the order in which the scheduler takes them does not matter.
const BROKEN_SELECTOR: &str = "device.attributes['gpu.example.com'].absent == 1";

impl Draft {
    pub(super) fn add_devices(&mut self) {
        for (name, expressions) in [
            ("gpu", vec![format!("device.driver == '{GPUS}'")]),
            ("large-gpu", vec![format!("device.driver == '{GPUS}'"), GPU_SELECTORS[4].into()]),
            ("card", vec![format!("device.driver == '{CARDS}'")]),
            ("any", vec![]),
        ] {
            self.add((API, "DeviceClass"), "", name, json!({"spec": {"selectors": selectors(&expressions)}}));
        }
        self.nodes.clone().iter().for_each(|node| self.add_gpus(node));
        (0..self.dice.roll(1..=2)).for_each(|number| self.add_cards(&format!("fabric-{number}")));
        for number in 0..30 {
            let claim = json!({"spec": {"devices": self.demands()}});
            self.add_device_claim(format!("wish-{number}"), claim);
        }
    }

    fn add_gpus(&mut self, node: &str) {
        let (dice, model) = (&self.dice, self.dice.pick(["A100", "T4", "L4"]));
        let gpu = |number| {
            let mut attributes = json!({
                "model": {"string": if dice.chance(85) { model } else { "A100" }},
                "serial": {"string": format!("{node}-{number}")},
                "gpu.example.com/firmware": {"version": dice.pick(["1.2.0", "1.10.0", "2.0.0-rc.1"])},
            });
            if dice.chance(60) {
                attributes["healthy"] = json!({"bool": dice.chance(70)});
            }
            if dice.chance(90) {
                attributes[NUMA] = json!({"int": dice.roll(0..=1)});
            }
            let capacity = json!({"memory": {"value": dice.pick(["16Gi", "24Gi", "80G"])}});
            json!({"name": format!("gpu-{number}"), "attributes": attributes, "capacity": capacity})
        };
        let count = dice.pick([0, 1, 2, 4, 4, 6]);
        let (current, outdated): (Vec<_>, Vec<_>) = ((0..count).map(gpu).collect(), (10..14).map(gpu).collect());
        for (generation, devices) in [(2, Some(current).filter(|_| count > 0)), (1, dice.maybe(20, outdated))] {
            let Some(devices) = devices else { continue };
            let pool = json!({"name": node, "generation": generation, "resourceSliceCount": 1});
            let spec = json!({"driver": GPUS, "nodeName": node, "pool": pool, "devices": devices});
            self.add((API, "ResourceSlice"), "", &format!("{node}-{generation}"), json!({"spec": spec}));
        }
        let here = json!({"nodeSelectorTerms": [{"matchFields": [rule("metadata.name", "In", &[node])]}]});
        for number in (0..count).filter(|_| self.dice.chance(20)).collect::<Vec<_>>() {
            self.add_allocated([GPUS, node, &format!("gpu-{number}")], &here);
        }
    }

    fn add_cards(&mut self, pool: &str) {
        let reach = self.dice.maybe(70, nodes_with(ZONE, &self.dice.some(&ZONES, 1..=2)));
        let slices = self.dice.roll(1..=2);
        for slice in 0..slices {
            let card =
                |n| json!({"name": format!("card-{slice}-{n}"), "attributes": {NUMA: {"int": self.dice.roll(0..=1)}}});
            let spec = json!({
                "driver": CARDS, "pool": {"name": pool, "generation": 1, "resourceSliceCount": slices},
                "nodeSelector": reach, "allNodes": reach.is_none().then_some(true),
                "devices": Vec::from_iter((0..self.dice.roll(1..=2)).map(card)),
            });
            self.add((API, "ResourceSlice"), "", &format!("{pool}-{slice}"), json!({"spec": spec}));
        }
        if self.dice.chance(50) {
            self.add_allocated([CARDS, pool, "card-0-0"], &json!(reach));
        }
    }

    /// Another pod holds it, or the scheduler would try to take the allocation back.
    fn add_allocated(&mut self, [driver, pool, device]: [&str; 3], nodes: &Value) {
        let admin = self.dice.maybe(15, true);
        let result = json!({"request": "one", "driver": driver, "pool": pool, "device": device, "adminAccess": admin});
        let claim = json!({
            "spec": {"devices": {"requests": [{"name": "one", "exactly": {"deviceClassName": "any", "adminAccess": admin}}]}},
            "status": {
                "allocation": {"devices": {"results": [result]}, "nodeSelector": nodes},
                "reservedFor": [{"resource": "pods", "name": "holder", "uid": "holder"}],
            },
        });
        self.add_device_claim(format!("held-{pool}-{device}"), claim);
    }

    fn add_device_claim(&mut self, name: String, claim: Value) {
        self.add((API, "ResourceClaim"), HOME, &name, claim);
        self.device_claims.push(name);
    }

    fn demands(&self) -> Value {
        let dice = &self.dice;
        let only = |wish: Value| json!({"requests": [{"name": "odd", "exactly": wish}]});
        match dice.roll(0..=29) {
            0 => return only(json!({"deviceClassName": "gpu", "selectors": selectors(&[BROKEN_SELECTOR])})),
            1 => return only(json!({"deviceClassName": "gpu", "count": 33})),
            _ => {}
        }
        let (mut demands, mut names) = (json!({}), Vec::new());
        for number in 0..dice.pick([1, 1, 2, 2, 3]) {
            let mut request = json!({"name": format!("r{number}")});
            names.push(format!("r{number}"));
            if dice.chance(25) {
                for choice in 0..dice.roll(1..=3) {
                    let mut wish = self.wish(choice == 0);
                    wish["name"] = format!("s{choice}").into();
                    push(&mut request["firstAvailable"], wish);
                    names.push(format!("r{number}/s{choice}"));
                }
            } else {
                request["exactly"] = self.wish(true);
                request["exactly"]["adminAccess"] = json!(dice.maybe(12, true));
            }
            push(&mut demands["requests"], request);
        }
        // With "all", a broken constraint is an error or a plain no, by the order in which the scheduler finds the pools.
        if dice.chance(45) && !demands.to_string().contains("All") {
            for attribute in
                dice.some(&[NUMA, "gpu.example.com/model", "gpu.example.com/firmware"], 1..=dice.pick([1, 2]))
            {
                push(
                    &mut demands["constraints"],
                    json!({"matchAttribute": attribute, "requests": dice.maybe(50, dice.some(&names, 1..=2))}),
                );
            }
        }
        demands
    }

    /// The simulator says that it cannot tell what the scheduler makes of a fallback that asks for all devices.
    fn wish(&self, may_ask_for_all: bool) -> Value {
        let dice = &self.dice;
        let class =
            if dice.chance(2) { "absent" } else { dice.pick(["gpu", "gpu", "gpu", "large-gpu", "card", "any"]) };
        let own = if class.ends_with("gpu") { dice.some(&GPU_SELECTORS, 0..=dice.pick([1, 1, 2])) } else { Vec::new() };
        let mut wish = json!({"deviceClassName": class, "selectors": selectors(&own)});
        if dice.chance(15) && may_ask_for_all {
            wish["allocationMode"] = "All".into();
        } else {
            wish["count"] = dice.pick([1, 1, 1, 2, 2, 3]).into();
        }
        wish
    }
}

fn selectors(expressions: &[impl AsRef<str>]) -> Value {
    expressions.iter().map(|expression| json!({"cel": {"expression": expression.as_ref()}})).collect()
}
