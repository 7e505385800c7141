//! Small manifests for tests to adjust.

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// The documents of a YAML stream, with Lists flattened.
pub fn parse(yaml: &str) -> Result<Vec<Value>> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(yaml).context("the manifest is not YAML")?;
    let flatten = |mut document: Value| match document.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => vec![document],
    };
    Ok(documents.into_iter().filter(Value::is_object).flat_map(flatten).collect())
}

pub fn list(items: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

/// A Ready node with 110 pod slots.
pub fn node(name: &str, zone: &str, cpu: &str, memory: &str) -> Value {
    let room = json!({"cpu": cpu, "memory": memory, "pods": "110", "ephemeral-storage": "100Gi"});
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {
            "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
            "topology.kubernetes.io/zone": zone,
        }},
        "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
    })
}

/// A bare pod, labelled `app: <name>`, whose one container requests `cpu`.
pub fn pod(namespace: &str, name: &str, cpu: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"namespace": namespace, "name": name, "labels": {"app": name}},
        "spec": pod_spec(cpu),
    })
}

/// A Deployment of pods like [`pod`].
pub fn deployment(namespace: &str, name: &str, replicas: u32, cpu: &str) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod_spec(cpu)},
        },
    })
}

fn pod_spec(cpu: &str) -> Value {
    json!({"containers": [{"name": "app", "image": "registry.example/app:v1", "resources": {"requests": {"cpu": cpu}}}]})
}

/// The elements of an array, or none if the field is absent.
pub fn each(array: &Value) -> std::slice::Iter<'_, Value> {
    array.as_array().map(Vec::as_slice).unwrap_or_default().iter()
}

/// A string field, or "" if it is absent.
pub fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// The object's condition of one type.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    each(&object["status"]["conditions"]).find(|condition| condition["type"] == kind)
}

pub fn is_ready(object: &Value) -> bool {
    condition(object, "Ready").is_some_and(|ready| ready["status"] == "True")
}
