//! What real kubectl and `unpend snapshot` save, against the live cluster that they saved.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use unpend_e2e::{Case, Cluster, objects::each, until};

use crate::unpend;

#[tokio::test]
async fn saved_input_gives_the_answers_of_the_live_cluster() -> Result<()> {
    let cluster = Case::cluster().await?;
    Case::named("zone-of-the-volume-is-full")?.play(&cluster).await?;
    until("the snapshot to answer as the cluster does", async || snapshot_agrees(&cluster).await).await?;

    let live = unpend().run_on(&cluster, &["capacity", "-o", "json"]).await?.json()?;
    let forms = [
        "kubectl get nodes -o yaml > saved && kubectl get pods -A -o yaml >> saved",
        "kubectl get --raw /api/v1/nodes > saved && kubectl get --raw /api/v1/pods >> saved",
        "kubectl cluster-info dump -A > saved",
        "kubectl cluster-info dump -A -o yaml > saved",
        "kubectl cluster-info dump -A --output-directory saved",
        "kubectl describe nodes > saved",
    ];
    for script in forms {
        let saved = capacity_from(&cluster, script).await?;
        ensure!(saved["nodes"] == live["nodes"], "{script} gave {} for {}", saved["nodes"], live["nodes"]);
        ensure!((saved["unknowns"] == json!([])) != script.contains("describe"), "{script}: {}", saved["unknowns"]);
    }
    for script in ["kubectl cluster-info dump > saved", "kubectl cluster-info dump --output-directory saved"] {
        let unknowns = capacity_from(&cluster, script).await?["unknowns"].to_string();
        ensure!(unknowns.contains("only some namespaces"), "{script}: {unknowns}");
    }
    use_is_shown_once_metrics_are_served(&cluster).await
}

/// A custom resource stands in for metrics-server, at the same path and with the same fields.
async fn use_is_shown_once_metrics_are_served(cluster: &Cluster) -> Result<()> {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "nodes.metrics.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": "metrics.k8s.io", "scope": "Cluster", "names": {"plural": "nodes", "kind": "NodeMetrics"},
            "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let metrics = json!({
        "apiVersion": "metrics.k8s.io/v1beta1", "kind": "NodeMetrics", "metadata": {"name": "n1"},
        "usage": {"cpu": "249999999n", "memory": "1048576Ki"},
    });
    until("the metrics to be served", async || {
        cluster.sh(&format!("echo '{definition}{metrics}' | kubectl apply -f -")).await?.ok()
    })
    .await?;
    let node = &unpend().run_on(cluster, &["capacity", "-o", "json"]).await?.json()?["nodes"][0];
    ensure!(node["used"] == json!({"cpu": "250m", "memory": "1Gi"}), "{node}");
    Ok(())
}

async fn snapshot_agrees(cluster: &Cluster) -> Result<()> {
    let path = cluster.dir().join("snapshot.json");
    std::fs::write(&path, unpend().run_on(cluster, &["snapshot"]).await?.ok()?)?;
    for command in ["diagnose", "explain", "capacity"] {
        let live = unpend().run_on(cluster, &[command, "-A", "-o", "json"]).await?.json()?;
        let saved = unpend().run(&[command, "-o", "json", "--from", &path.to_string_lossy()]).await?.json()?;
        ensure!(each(&live["items"]).chain(each(&live["nodes"])).next().is_some(), "{command} said nothing");
        ensure!(live == saved, "{command} says {live} live, and {saved} from the snapshot");
    }
    Ok(())
}

async fn capacity_from(cluster: &Cluster, script: &str) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    cluster.sh(&format!("cd '{}' && {script}", folder.path().display())).await?.ok()?;
    unpend().run(&["capacity", "-o", "json", "--from", &folder.path().join("saved").to_string_lossy()]).await?.json()
}
