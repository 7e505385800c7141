//! A diagnosis follows the cluster, and is otherwise left alone.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::time::sleep;
use unpend_e2e::objects::{deployment, namespace, node, pod, text};
use unpend_e2e::{Controller, until};

use super::proxy::{Fault, Proxy};
use super::scene::{Scene, metric};

#[tokio::test(flavor = "multi_thread")]
async fn a_diagnosis_follows_the_cluster_and_is_otherwise_left_alone() -> Result<()> {
    let scene = Scene::start().await?;
    let proxy = Proxy::start(&scene.cluster).await?;
    let operator = scene.operator(&proxy.kubeconfig, &["--identity=one"]).await?;
    a_node_arrives_and_a_pod_leaves(&scene).await?;
    ignored_backlogs(&scene).await?;
    a_rule_that_blocks_another_namespace(&scene).await?;
    two_thousand_replicas(&scene, &operator).await?;
    no_write_without_a_change(&scene, &proxy, operator).await
}

async fn a_node_arrives_and_a_pod_leaves(scene: &Scene) -> Result<()> {
    const WEB: &str = "shop/deployment-web";
    let mut filler = pod("default", "filler", "3");
    filler["spec"]["nodeName"] = "n2".into();
    let mut web = deployment("shop", "web", 1, "2");
    web["spec"]["template"]["spec"]["nodeSelector"] = json!({"topology.kubernetes.io/zone": "zb"});
    let web = scene.cluster.apply_object(&web).await?;

    let diagnosis = scene.diagnosis(WEB, |status| status["rootCause"]["reason"] == "NodeSelector").await?;
    let owner = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": web["metadata"]["uid"],
        "blockOwnerDeletion": false,
    });
    assert_eq!(diagnosis["metadata"]["ownerReferences"], json!([owner]));
    assert_eq!(diagnosis["metadata"]["annotations"], json!({"argocd.argoproj.io/ignore-resource-updates": "true"}));
    let table = scene.kubectl(&["get", "sdiag", "-A", "-o", "wide"]).await?;
    for cell in ["Blocked", "NodeSelector", "za=0", text(&diagnosis["status"]["rootCause"]["message"])] {
        assert!(table.contains(cell), "{cell} is not in:\n{table}");
    }

    // The collector removes a pod whose node is missing for long, so the node follows at once.
    scene.cluster.apply_all(&[filler, node("n2", "zb", "4", "16Gi")]).await?;
    scene.diagnosis(WEB, |status| status["rootCause"]["reason"] == "InsufficientResources").await?;
    until("one Event for each cause", async || {
        let events = scene.events().await?;
        let reasons: Vec<_> = events.iter().map(|event| text(&event["reason"])).collect();
        ensure!(reasons == ["NodeSelector", "InsufficientResources"], "{reasons:?}");
        ensure!(events.iter().all(|event| event["involvedObject"]["uid"] == web["metadata"]["uid"]));
        Ok(())
    })
    .await?;

    scene.kubectl(&["delete", "pod", "filler"]).await?;
    scene.gone(WEB).await
}

async fn ignored_backlogs(scene: &Scene) -> Result<()> {
    let (mut batch, mut queued) = (namespace("batch"), pod("shop", "queued", "100"));
    for object in [&mut batch, &mut queued] {
        object["metadata"]["annotations"] = json!({"unpend.dev/ignore": "true"});
    }
    scene.cluster.apply_all(&[batch, pod("batch", "job", "100"), queued, pod("shop", "later", "100")]).await?;
    scene.diagnosis("shop/pod-later", |_| true).await?;
    assert_eq!(Vec::from_iter(scene.diagnoses().await?.into_keys()), ["shop/pod-later"]);

    scene.kubectl(&["annotate", "namespace", "batch", "unpend.dev/ignore-"]).await?;
    scene.diagnosis("batch/pod-job", |_| true).await?;
    scene.kubectl(&["annotate", "pod", "later", "-n", "shop", "unpend.dev/ignore=true"]).await?;
    scene.gone("shop/pod-later").await
}

async fn a_rule_that_blocks_another_namespace(scene: &Scene) -> Result<()> {
    let term = json!({
        "topologyKey": "kubernetes.io/os", "namespaceSelector": {}, "labelSelector": {"matchLabels": {"app": "victim"}},
    });
    let mut loner = deployment("secret-team", "loner", 1, "100m");
    loner["spec"]["template"]["spec"]["affinity"] =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    scene.cluster.apply_all(&[namespace("secret-team"), loner]).await?;
    scene.kubectl(&["rollout", "status", "deployment/loner", "-n", "secret-team"]).await?;
    scene.cluster.apply_object(&pod("shop", "victim", "100m")).await?;

    let blocked =
        scene.diagnosis("shop/pod-victim", |it| it["rootCause"]["reason"] == "ExistingPodAntiAffinity").await?;
    let blocking = scene.diagnosis("secret-team/deployment-loner", |status| status["state"] == "Blocking").await?;
    assert!(!blocked.to_string().contains("secret-team") && !blocked.to_string().contains("loner"), "{blocked}");
    assert!(!blocking.to_string().contains("shop"), "{blocking}");
    Ok(())
}

async fn two_thousand_replicas(scene: &Scene, operator: &Controller) -> Result<()> {
    scene.cluster.apply_all(&[namespace("many"), deployment("many", "web", 2000, "100")]).await?;
    scene.diagnosis("many/deployment-web", |status| status["pendingPods"] == 2000).await?;
    assert_eq!(scene.diagnoses().await?.keys().filter(|key| key.starts_with("many/")).count(), 1);

    let labels = [r#"namespace="many""#, r#"reason="InsufficientResources""#];
    metric(operator, "unpend_stuck_pods", &labels, |pods| pods == 2000.0).await?;
    metric(operator, "unpend_stuck_seconds", &labels, |seconds| seconds > 0.0).await?;
    metric(operator, "unpend_zone_free", &[r#"resource="cpu""#], |cores| (cores - 5.9).abs() < 1e-9).await?;
    metric(operator, "unpend_scheduler_agreement", &[r#"agreement="Agrees""#], |count| count == 3.0).await?;
    metric(operator, "unpend_diagnosis_duration_seconds_count", &[], |count| count >= 3.0).await.map(drop)
}

async fn no_write_without_a_change(scene: &Scene, proxy: &Proxy, operator: Controller) -> Result<()> {
    until("the scheduler to have tried every pod", async || {
        let pods = scene.cluster.list("v1", "Pod").await?;
        ensure!(pods.iter().all(|pod| pod["status"]["conditions"].is_array()), "it has not");
        Ok(())
    })
    .await?;
    until("the writes to end", async || {
        proxy.set(Fault::None);
        sleep(Duration::from_secs(4)).await;
        ensure!(proxy.writes().is_empty(), "{:?}", proxy.writes());
        Ok(())
    })
    .await?;
    let before = scene.diagnoses().await?;

    drop(operator);
    let operator = scene.operator(&proxy.kubeconfig, &["--identity=one"]).await?;
    metric(&operator, "unpend_stuck_workloads", &[], |count| count == before.len() as f64).await?;
    // Longer than figures must stand still before they are refreshed.
    sleep(Duration::from_secs(4)).await;
    assert_eq!(proxy.writes(), [""; 0]);
    assert_eq!(scene.diagnoses().await?, before);
    Ok(())
}
