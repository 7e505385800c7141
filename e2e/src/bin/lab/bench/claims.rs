//! The benchmark's volumes and devices, and the claims on them.

use serde_json::{Value, json};

use super::app::PROBE_NAMESPACE;

pub const DRIVER: &str = "gpu.example.com";

/// A pod's `volumes`.
pub fn mount(claim: &str) -> Value {
    json!([{"name": "data", "persistentVolumeClaim": {"claimName": claim}}])
}

pub fn volume_and_claim(namespace: &str, name: &str, zone: &str) -> [Value; 2] {
    let in_zone = json!({"key": "topology.kubernetes.io/zone", "operator": "In", "values": [zone]});
    let volume = json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
        "spec": {
            "storageClassName": "zonal", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "10Gi"},
            "csi": {"driver": "disk.csi.example.com", "volumeHandle": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [in_zone]}]}},
            "claimRef": {"namespace": namespace, "name": name},
        },
        "status": {"phase": "Bound"},
    });
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"namespace": namespace, "name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
        "spec": {
            "storageClassName": "zonal", "accessModes": ["ReadWriteOnce"], "volumeName": name,
            "resources": {"requests": {"storage": "10Gi"}},
        },
        "status": {"phase": "Bound"},
    });
    [volume, claim]
}

pub fn device_class() -> Value {
    json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": DRIVER},
        "spec": {"selectors": [{"cel": {"expression": format!("device.driver == \"{DRIVER}\"")}}]},
    })
}

pub fn device_claim(name: &str, selector: &str) -> Value {
    let exactly = json!({"deviceClassName": DRIVER,  "selectors": [{"cel": {"expression": selector}}]});
    json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim",
        "metadata": {"namespace": PROBE_NAMESPACE, "name": name},
        "spec": {"devices": {"requests": [{"name": "gpu", "exactly": exactly}]}},
    })
}

pub fn devices_and_claim(node: &str) -> [Value; 2] {
    let devices: Vec<_> =
        (0..8).map(|n| json!({"name": format!("gpu-{n}"), "attributes": {"index": {"int": n}}})).collect();
    let slice = json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": node},
        "spec": {
            "driver": DRIVER, "nodeName": node, "devices": devices,
            "pool": {"name": node, "generation": 1, "resourceSliceCount": 1},
        },
    });
    let mut claim = device_claim(node, "true");
    let result = json!({"request": "gpu", "driver": DRIVER, "pool": node, "device": "gpu-0"});
    claim["status"] = json!({"allocation": {"devices": {"results": [result]}}});
    [slice, claim]
}
