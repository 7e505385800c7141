//! Scheduler profiles that depart from the default in each way that we read.

use serde_json::{Value, json};

use super::{
    Draft, GPU,
    placement::{PREFERRED, REQUIRED},
    push,
};

/// The last two stay on before filtering, where they word the refusal of a broken claim.
const FILTERS: [&str; 10] = [
    "NodeUnschedulable",
    "TaintToleration",
    "NodeAffinity",
    "NodePorts",
    "NodeResourcesFit",
    "NodeVolumeLimits",
    "PodTopologySpread",
    "InterPodAffinity",
    "VolumeRestrictions",
    "VolumeZone",
];
const SCORERS: [&str; 7] = [
    "TaintToleration",
    "NodeAffinity",
    "NodeResourcesFit",
    "PodTopologySpread",
    "InterPodAffinity",
    "NodeResourcesBalancedAllocation",
    "ImageLocality",
];

impl Draft {
    pub(super) fn profiles(&mut self) -> Vec<Value> {
        self.schedulers = (0..4).map(|number| format!("custom-{number}")).collect();
        let custom = self
            .schedulers
            .iter()
            .map(|name| json!({"schedulerName": name, "plugins": self.plugins(), "pluginConfig": self.arguments()}));
        custom.chain([json!({"schedulerName": "default-scheduler"})]).collect()
    }

    fn plugins(&self) -> Value {
        let (dice, mut plugins) = (&self.dice, json!({}));
        for (point, change, names, share) in [
            ("multiPoint", "disabled", &FILTERS[..8], 25),
            ("multiPoint", "enabled", &SCORERS[..], 30),
            ("filter", "disabled", &FILTERS[..], 25),
            ("filter", "enabled", &FILTERS[..], 25),
            ("postFilter", "disabled", &["DefaultPreemption"][..], 10),
            ("score", "disabled", &SCORERS[..], 25),
            ("score", "enabled", &SCORERS[..], 40),
        ] {
            for name in dice.some(names, 1..=2).into_iter().filter(|_| dice.chance(share)) {
                // A plugin that is off at every other point cannot run at one.
                if point == "multiPoint"
                    || !plugins["multiPoint"]["disabled"].to_string().contains(&format!("\"{name}\""))
                {
                    let weight = (change == "enabled" && dice.chance(80)).then(|| dice.roll(1..=9));
                    push(&mut plugins[point][change], json!({"name": name, "weight": weight}));
                }
            }
        }
        plugins
    }

    fn arguments(&self) -> Vec<Value> {
        let dice = &self.dice;
        let resources = |heaviest| {
            let names = dice.some(&["cpu", "memory", "ephemeral-storage", GPU], 0..=4);
            Value::from_iter(names.into_iter().map(|name| json!({"name": name, "weight": dice.roll(1..=heaviest)})))
        };
        let kind = dice.pick(["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]);
        let shape = [dice.roll(0..=20), dice.roll(30..=60), dice.roll(70..=100)];
        let shape = shape.map(|utilization| json!({"utilization": utilization, "score": dice.roll(0..=10)}));
        let fit = json!({
            "ignoredResources": dice.maybe(20, [GPU]), "ignoredResourceGroups": dice.maybe(15, ["example.com"]),
            "scoringStrategy": {
                "type": kind, "resources": resources(5),
                "requestedToCapacityRatio": kind.ends_with("Ratio").then(|| json!({"shape": shape})),
            },
        });
        let added = json!({
            REQUIRED: dice.maybe(60, json!({"nodeSelectorTerms": dice.list(1..=2, || self.node_term())})),
            PREFERRED: dice.maybe(60, self.node_preferences()),
        });
        let inter_pod = json!({"hardPodAffinityWeight": dice.pick([0, 1, 50]), "ignorePreferredTermsOfExistingPods": dice.chance(50)});
        let spreading =
            json!({"defaultingType": "List", "defaultConstraints": dice.maybe(90, self.spread_constraints(50))});
        [
            ("NodeResourcesFit", fit, 70),
            ("NodeResourcesBalancedAllocation", json!({"resources": resources(1)}), 40),
            ("NodeAffinity", json!({"addedAffinity": added}), 40),
            ("InterPodAffinity", inter_pod, 40),
            ("PodTopologySpread", spreading, 50),
        ]
        .into_iter()
        .filter(|(.., share)| dice.chance(*share))
        .map(|(name, args, _)| json!({"name": name, "args": args}))
        .collect()
    }
}
