//! A seeded cluster with pending pods, small and crowded so that every filter has its say.

mod devices;
mod dice;
mod nodes;
mod placement;
mod pods;
mod profiles;
mod requests;
mod storage;

use dice::Dice;
use serde_json::{Value, json};

use crate::Version;

pub(super) struct Scene {
    pub profiles: Vec<Value>,
    /// An object with a `deletionTimestamp` is to be left terminating.
    pub objects: Vec<Value>,
    /// The pods to ask about. One with a gate must exist before the rest, or be given its `status` before its turn.
    pub subjects: Vec<Value>,
}

const NAMESPACES: [&str; 3] = [HOME, "blue", "green"];
/// The namespace of all claims.
const HOME: &str = "red";
const APPS: [&str; 5] = ["api", "cache", "db", "queue", "web"];
const ZONES: [&str; 3] = ["za", "zb", "zc"];
const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const GPU: &str = "example.com/gpu";
const SOME_TIME: &str = "2025-01-01T00:00:00Z";

/// They outlast each scene.
pub(super) fn namespaces() -> Vec<Value> {
    let namespace = |(name, team)| {
        let labels = json!({"team": team, "resource.kubernetes.io/admin-access": "true"});
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
    };
    NAMESPACES.into_iter().zip(["shop", "shop", "data"]).map(namespace).collect()
}

/// A scene in the making, with the names that later objects refer to.
struct Draft {
    dice: Dice,
    version: Version,
    objects: Vec<Value>,
    nodes: Vec<String>,
    bound_claims: Vec<String>,
    waiting_claims: Vec<String>,
    broken_claims: Vec<String>,
    device_claims: Vec<String>,
    schedulers: Vec<String>,
}

impl Scene {
    pub fn generate(seed: u64, version: Version, pods: usize) -> Self {
        let mut draft = Draft {
            dice: Dice::new(seed),
            version,
            objects: Vec::new(),
            nodes: Vec::new(),
            bound_claims: Vec::new(),
            waiting_claims: Vec::new(),
            broken_claims: Vec::new(),
            device_claims: Vec::new(),
            schedulers: Vec::new(),
        };
        draft.add_nodes();
        draft.add_storage();
        if version >= Version::V1_34 {
            draft.add_devices();
        }
        draft.add_residents();
        let profiles = draft.profiles();
        let subjects = (0..pods).map(|number| draft.subject(number)).collect();
        Self { profiles, objects: draft.objects, subjects }
    }
}

impl Draft {
    /// Adds an object with the fields of `body`. An empty namespace is none.
    fn add(&mut self, (api_version, kind): (&str, &str), namespace: &str, name: &str, mut body: Value) {
        (body["apiVersion"], body["kind"]) = (api_version.into(), kind.into());
        body["metadata"]["name"] = name.into();
        if !namespace.is_empty() {
            body["metadata"]["namespace"] = namespace.into();
        }
        self.objects.push(body);
    }

    fn node(&self) -> &String {
        self.dice.of(&self.nodes)
    }
}

fn rule(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": operator, "values": values})
}

/// A node selector of one term with one requirement.
fn nodes_with(key: &str, values: &[&str]) -> Value {
    json!({"nodeSelectorTerms": [{"matchExpressions": [rule(key, "In", values)]}]})
}

fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    }
}
