//! A pod's rules about where it goes: tolerations, selectors, affinity and spread.

use serde_json::{Value, json};

use super::{
    APPS, Draft, HOSTNAME, NAMESPACES, ZONE, ZONES,
    nodes::{EFFECTS, REGION, TAINT_KEYS},
    push, rule,
};

pub(super) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(super) const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

impl Draft {
    pub(super) fn tolerate(&self, spec: &mut Value) {
        let dice = &self.dice;
        let toleration = || {
            let (key, effect) = (dice.pick(TAINT_KEYS), dice.maybe(50, dice.pick(EFFECTS)));
            dice.pick([
                json!({"key": key, "operator": "Exists", "effect": effect}),
                json!({"key": key, "value": dice.pick(["", "a", "b"]), "effect": effect}),
                json!({"operator": "Exists", "effect": effect}),
                json!({"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": effect}),
            ])
        };
        spec["tolerations"] = dice.list(1..=3, toleration).into();
    }

    pub(super) fn select_nodes(&self, spec: &mut Value) {
        let dice = &self.dice;
        let labels = [(ZONE, dice.pick(ZONES)), ("disk", dice.pick(["ssd", "hdd"])), (HOSTNAME, self.node())];
        spec["nodeSelector"] = dice.some(&labels, 1..=1).into_iter().collect();
    }

    pub(super) fn require_nodes(&self, spec: &mut Value) {
        spec["affinity"]["nodeAffinity"][REQUIRED] =
            json!({"nodeSelectorTerms": self.dice.list(1..=2, || self.node_term())});
    }

    /// Names its nodes, as a DaemonSet's pod does.
    pub(super) fn pin(&self, spec: &mut Value) {
        let dice = &self.dice;
        let name = || rule("metadata.name", "In", &[if dice.chance(8) { "gone" } else { self.node() }]);
        let term = || json!({"matchFields": dice.list(1..=dice.pick([1, 2]), name), "matchExpressions": dice.maybe(20, [self.node_rule()])});
        spec["affinity"]["nodeAffinity"][REQUIRED] =
            json!({"nodeSelectorTerms": dice.list(1..=dice.pick([1, 2]), term)});
    }

    pub(super) fn prefer_nodes(&self, spec: &mut Value) {
        spec["affinity"]["nodeAffinity"][PREFERRED] = self.node_preferences();
    }

    pub(super) fn node_preferences(&self) -> Value {
        self.dice.list(1..=3, || json!({"weight": self.dice.roll(1..=100), "preference": self.node_term()})).into()
    }

    pub(super) fn node_term(&self) -> Value {
        let dice = &self.dice;
        let field = rule("metadata.name", dice.pick(["In", "NotIn", "NotIn"]), &[self.node()]);
        json!({"matchExpressions": dice.maybe(95, dice.list(1..=2, || self.node_rule())), "matchFields": dice.maybe(12, [field])})
    }

    fn node_rule(&self) -> Value {
        let dice = &self.dice;
        dice.pick([
            rule(ZONE, dice.pick(["In", "NotIn"]), &dice.some(&ZONES, 1..=2)),
            rule("disk", dice.pick(["In", "NotIn"]), &[dice.pick(["ssd", "hdd"])]),
            rule(dice.pick(["rack", "disk"]), dice.pick(["Exists", "Exists", "DoesNotExist"]), &[]),
            rule("generation", dice.pick(["Gt", "Lt"]), &[dice.pick(["1", "2", "5"])]),
        ])
    }

    /// `side` is `podAffinity` or `podAntiAffinity`.
    pub(super) fn require_pods(&self, spec: &mut Value, side: &str) {
        spec["affinity"][side][REQUIRED] = self.dice.list(1..=self.dice.pick([1, 2]), || self.pod_term()).into();
    }

    pub(super) fn prefer_pods(&self, spec: &mut Value) {
        for _ in 0..self.dice.roll(1..=3) {
            let term = json!({"weight": self.dice.roll(1..=100), "podAffinityTerm": self.pod_term()});
            push(&mut spec["affinity"][self.dice.pick(["podAffinity", "podAntiAffinity"])][PREFERRED], term);
        }
    }

    fn pod_term(&self) -> Value {
        let dice = &self.dice;
        let mut term =
            json!({"labelSelector": self.pod_selector(), "topologyKey": dice.pick([HOSTNAME, HOSTNAME, ZONE, "rack"])});
        term["namespaces"] = json!(dice.maybe(20, dice.some(&NAMESPACES, 1..=2)));
        term["namespaceSelector"] = json!(
            dice.maybe(20, dice.pick([json!({}), json!({"matchLabels": {"team": dice.pick(["shop", "data"])}})]))
        );
        if term["labelSelector"].is_object() && dice.chance(15) {
            term[dice.pick(["matchLabelKeys", "mismatchLabelKeys"])] = json!(["revision"]);
        }
        term
    }

    pub(super) fn pod_selector(&self) -> Value {
        let dice = &self.dice;
        match dice.roll(0..=19) {
            0 => Value::Null,
            1 => json!({}),
            2..=4 => {
                json!({"matchExpressions": [rule("app", dice.pick(["In", "In", "NotIn"]), &dice.some(&APPS, 1..=3))]})
            }
            5 => json!({"matchExpressions": [rule("tier", dice.pick(["Exists", "DoesNotExist"]), &[])]}),
            6..=7 => json!({"matchLabels": {"tier": dice.pick(["front", "back"])}}),
            _ => json!({"matchLabels": {"app": dice.pick(APPS)}}),
        }
    }

    pub(super) fn spread(&self, pod: &mut Value, required: usize) {
        let dice = &self.dice;
        let mut constraints = self.spread_constraints(required);
        for constraint in &mut constraints {
            let own = pod["metadata"]["labels"].get("app").map(|app| json!({"matchLabels": {"app": app}}));
            constraint["labelSelector"] = own.filter(|_| dice.chance(50)).unwrap_or_else(|| self.pod_selector());
            if constraint["labelSelector"].is_object() && dice.chance(20) {
                constraint["matchLabelKeys"] = json!(["revision"]);
            }
        }
        pod["spec"]["topologySpreadConstraints"] = constraints.into();
    }

    /// Without selectors. About `required` in a hundred must hold.
    pub(super) fn spread_constraints(&self, required: usize) -> Vec<Value> {
        let dice = &self.dice;
        let constraint = |key| {
            let (hard, policy) = (dice.chance(required), || dice.maybe(40, dice.pick(["Honor", "Ignore"])));
            json!({
                "topologyKey": key, "maxSkew": dice.pick([1, 1, 1, 2, 3]),
                "whenUnsatisfiable": if hard { "DoNotSchedule" } else { "ScheduleAnyway" },
                "minDomains": (hard && dice.chance(30)).then(|| dice.roll(1..=5)),
                "nodeAffinityPolicy": policy(), "nodeTaintsPolicy": policy(),
            })
        };
        dice.some(&[HOSTNAME, ZONE, "rack", REGION], 1..=2).into_iter().map(constraint).collect()
    }
}
