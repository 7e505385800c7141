//! The ways in which a generated workload is made to be stuck.

use rand::RngExt;
use serde_json::{Value, json};

use super::scenario::{Draft, HOST, ZONE, as_kind};
use crate::objects;

pub(super) const TROUBLES: &[fn(&mut Draft)] = &[
    taints,
    crowding,
    one_to_a_domain,
    wrong_selector,
    impossible_spread,
    repelling_neighbour,
    huge_request,
    host_port,
    broad_term,
    affinity,
    tight_quota,
    cordon,
    shortage,
    forgotten_default,
    missing_zone,
    missing_scheduler,
];

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Tainted nodes, of which the selector may admit only some.
fn taints(draft: &mut Draft) {
    for node in &mut draft.nodes {
        let value = node["metadata"]["labels"]["pool"].clone();
        node["spec"]["taints"] = json!([{"key": "dedicated", "value": value, "effect": "NoSchedule"}]);
    }
    for neighbour in &mut draft.neighbours {
        neighbour["spec"]["template"]["spec"]["tolerations"] = json!([{"key": "dedicated", "operator": "Exists"}]);
    }
}

/// A crowded cluster.
fn crowding(draft: &mut Draft) {
    let (replicas, cpu) = (draft.nodes.len() as u32 * 2, draft.pick(&["1", "1500m"]));
    draft.neighbours.push(objects::deployment("shop", "crowd", replicas, cpu));
    draft.request("cpu", &["2500m", "3", "3500m"]);
}

/// One replica to a node or zone, and a rollout or too many replicas.
fn one_to_a_domain(draft: &mut Draft) {
    let key = draft.pick(&[HOST, HOST, ZONE]);
    let domains = draft.domains(key);
    draft.is_update = draft.random.random_bool(0.5);
    draft.replicas(domains + usize::from(!draft.is_update));
    draft.pod()["affinity"]["podAntiAffinity"] = term(json!({"app": "web"}), key);
}

/// A selector that no node has.
fn wrong_selector(draft: &mut Draft) {
    draft.pod()["nodeSelector"] = json!({"pool": draft.pick(&["genral", "Compute", "gpu"])});
}

/// A spread constraint that cannot be met.
fn impossible_spread(draft: &mut Draft) {
    let mut constraint = json!({
        "maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "web"}},
    });
    match draft.random.random_range(0..3) {
        0 => constraint["minDomains"] = json!(4),
        1 => constraint["topologyKey"] = json!("rack"),
        _ => {
            let in_za = draft.nodes.iter_mut().filter(|node| node["metadata"]["labels"][ZONE] == "za");
            in_za.for_each(|node| node["spec"]["taints"] = json!([{"key": "reserved", "effect": "NoSchedule"}]));
        }
    }
    let replicas = draft.random.random_range(4..7);
    draft.replicas(replicas);
    draft.pod()["topologySpreadConstraints"] = json!([constraint]);
}

/// A neighbour on every node that repels it.
fn repelling_neighbour(draft: &mut Draft) {
    let mut agent = as_kind(objects::deployment("ops", "agent", 1, "50m"), "DaemonSet");
    let mut repels = term(json!({"team": "shop", "app": "web"}), HOST);
    repels[REQUIRED][0]["namespaceSelector"] = json!({});
    agent["spec"]["template"]["spec"]["affinity"] = json!({"podAntiAffinity": repels});
    draft.neighbours.push(agent);
}

/// A request that no node can meet, by design or by a slip of the unit.
fn huge_request(draft: &mut Draft) {
    match draft.random.random_range(0..3) {
        0 => draft.request("cpu", &["250", "500", "100M"]),
        1 => draft.request("cpu", &["9", "12"]),
        _ => draft.request("memory", &["34Gi", "40Gi", "512Gi"]),
    }
}

/// A host port, and a rollout or too many replicas.
fn host_port(draft: &mut Draft) {
    draft.is_update = draft.random.random_bool(0.6);
    draft.replicas(draft.nodes.len() + usize::from(!draft.is_update));
    draft.pod()["containers"][0]["ports"] = json!([{"containerPort": 8080, "hostPort": 8080}]);
}

/// A term that matches more than was meant.
fn broad_term(draft: &mut Draft) {
    let mut logs = as_kind(objects::deployment("shop", "logs", 1, "50m"), "DaemonSet");
    logs["spec"]["template"]["metadata"]["labels"]["team"] = json!("shop");
    draft.neighbours.push(logs);
    draft.pod()["affinity"]["podAntiAffinity"] = term(json!({"team": "shop"}), HOST);
}

/// Affinity to a pod that is not there, or whose node has too little room.
fn affinity(draft: &mut Draft) {
    draft.neighbours.push(objects::deployment("shop", "cache", 1, "3"));
    draft.request("cpu", &["2", "3"]);
    draft.pod()["affinity"]["podAffinity"] = term(json!({"app": draft.pick(&["cache", "cahce"])}), HOST);
}

/// A quota that has no room for the surge, or for the last replica.
fn tight_quota(draft: &mut Draft) {
    draft.is_update = draft.random.random_bool(0.6);
    draft.replicas(3);
    let others = draft.neighbours.iter().filter(|neighbour| neighbour["metadata"]["namespace"] == "shop");
    let others: u64 = others.filter_map(|neighbour| neighbour["spec"]["replicas"].as_u64()).sum();
    draft.policies.push(json!({
        "apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"namespace": "shop", "name": "budget"},
        "spec": {"hard": {"pods": (others + 2 + u64::from(draft.is_update)).to_string()}},
    }));
}

/// The selected pool is cordoned.
fn cordon(draft: &mut Draft) {
    let selected = draft.nodes.iter_mut().filter(|node| node["metadata"]["labels"]["pool"] == "compute");
    selected.for_each(|node| node["spec"]["unschedulable"] = json!(true));
    draft.pod()["nodeSelector"] = json!({"pool": "compute"});
}

/// More replicas than the nodes hold.
fn shortage(draft: &mut Draft) {
    let replicas = draft.nodes.len() * draft.random.random_range(3..5);
    draft.replicas(replicas);
    draft.request("memory", &["7Gi", "10Gi"]);
}

/// A default that nobody remembers.
fn forgotten_default(draft: &mut Draft) {
    draft.policies.push(json!({
        "apiVersion": "v1", "kind": "LimitRange", "metadata": {"namespace": "shop", "name": "defaults"},
        "spec": {"limits": [{"type": "Container", "defaultRequest": {"memory": "48Gi"}}]},
    }));
}

/// Node affinity to a zone that the cluster does not have.
fn missing_zone(draft: &mut Draft) {
    let in_zone = json!({"key": ZONE, "operator": "In", "values": [draft.pick(&["zd", "z-a"])]});
    draft.pod()["affinity"]["nodeAffinity"] =
        json!({REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [in_zone]}]}});
}

/// A scheduler that does not run.
fn missing_scheduler(draft: &mut Draft) {
    draft.pod()["schedulerName"] = json!("batch-scheduler");
}

fn term(labels: Value, key: &str) -> Value {
    json!({REQUIRED: [{"labelSelector": {"matchLabels": labels}, "topologyKey": key}]})
}
