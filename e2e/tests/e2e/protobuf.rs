//! The kinds that unpend reads as protobuf, against the same objects as JSON. A wrong field number shows only here.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use unpend_e2e::{Cluster, Options, objects::each};

use crate::unpend;

#[tokio::test]
async fn protobuf_and_json_give_the_same_snapshot() -> Result<()> {
    let quiet = Options { scheduler: None, controller_manager: false, kubelet: false, ..Options::default() };
    let cluster = Cluster::start_with(quiet).await?;
    cluster.apply(include_str!("protobuf.yaml")).await?;
    let disks = json!({
        "gcePersistentDisk": {"pdName": "d"}, "awsElasticBlockStore": {"volumeID": "d"}, "cinder": {"volumeID": "d"},
        "vsphereVolume": {"volumePath": "d"}, "portworxVolume": {"volumeID": "d"},
        "azureDisk": {"diskName": "d", "diskURI": "https://example.com/d.vhd"},
        "iscsi": {"targetPortal": "192.0.2.1", "iqn": "iqn.2001-04.com.example:d", "lun": 0},
        "rbd": {"monitors": ["192.0.2.1"], "image": "d"}, "quobyte": {"registry": "192.0.2.1:7861", "volume": "d"},
    });
    for (field, source) in disks.as_object().into_iter().flatten() {
        let metadata = json!({"name": field.to_lowercase()});
        let volume = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], field: source});
        let pod =
            json!({"containers": [{"name": "app", "image": "app"}], "volumes": [{"name": "data", field: source}]});
        for (kind, spec) in [("PersistentVolume", volume), ("Pod", pod)] {
            cluster.create(&json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})).await?;
        }
    }

    let dump = cluster.dir().join("dump.json");
    std::fs::write(&dump, cluster.dump().await?.to_string())?;
    let live = unpend().run_on(&cluster, &["snapshot"]).await?.json()?;
    let saved = unpend().run(&["snapshot", "--from", &dump.to_string_lossy()]).await?.json()?;
    for kind in ["Pod", "PersistentVolume", "PersistentVolumeClaim", "VolumeAttachment", "ReplicaSet"] {
        let [live, saved] = [&live, &saved].map(|snapshot| of_kind(snapshot, kind));
        ensure!(!live.is_empty() && live.len() == saved.len(), "{} {kind}s live, {} saved", live.len(), saved.len());
        for (live, saved) in live.iter().zip(saved) {
            ensure!(*live == saved, "protobuf gave\n{live}\nand JSON\n{saved}");
        }
    }
    Ok(())
}

fn of_kind<'a>(snapshot: &'a Value, kind: &str) -> Vec<&'a Value> {
    each(&snapshot["items"]).filter(|object| object["kind"] == kind).collect()
}
