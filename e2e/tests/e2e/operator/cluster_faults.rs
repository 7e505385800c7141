//! The stored diagnoses come right by themselves after whatever happens in the cluster.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use unpend_e2e::objects::{deployment, namespace, text};
use unpend_e2e::{Controller, Options, until};

use super::scene::{Scene, logged, metric, path, unready};

const STEADY: &str = "shop/deployment-steady";

/// It runs as the ServiceAccount that kustomize installs, which so is tested too.
#[tokio::test(flavor = "multi_thread")]
async fn diagnoses_come_right_after_each_fault_of_the_cluster() -> Result<()> {
    let mut scene = Scene::without_definitions(Options::default()).await?;
    scene.kubectl(&["apply", "-k", &path("config/default")]).await?;
    scene.cluster.install_crds().await?;
    // Its own pod would run on the node, and change the figures.
    scene.kubectl(&["delete", "deployment", "unpend", "-n", "unpend", "--cascade=foreground"]).await?;
    scene.stick("shop", "steady").await?;

    let (operator, before) = change_of_leader(&mut scene).await?;
    api_server_restart(&mut scene, &operator).await?;
    permissions_taken_away(&mut scene, &operator).await?;
    assert_eq!(scene.diagnoses().await?[STEADY], before, "a diagnosis that was right all along was written");

    changes_by_hand(&scene).await?;
    foreground_deletion(&mut scene).await?;
    namespace_deletion(&mut scene).await?;
    definition_recreated(&scene, &operator).await
}

async fn change_of_leader(scene: &mut Scene) -> Result<(Controller, Value)> {
    let account = scene.cluster.service_account_kubeconfig("unpend", "unpend").await?;
    let leads = async |operator: &Controller| metric(operator, "unpend_leader", &[], |leads| leads == 1.0).await;
    let first = scene.operator(&account, &["--lease-duration=6s"]).await?;
    let before = scene.converge("the start").await?[STEADY].clone();

    let mut second = scene.operator(&account, &["--identity=second"]).await?;
    logged(&second, "standing by").await?;
    assert_eq!(second.metrics().await?.sum("unpend_writes_total", &[]), None);
    drop(first);
    scene.stick("shop", "a").await?;
    scene.converge("the loss of the leader").await?;
    leads(&second).await?;

    second.process.signal("TERM")?;
    assert!(second.process.exit().await?.success());
    let holder =
        scene.kubectl(&["get", "lease", "unpend", "-n", "unpend", "-o=jsonpath={.spec.holderIdentity}"]).await?;
    assert_eq!(holder, "", "a clean stop releases the Lease");
    let third = scene.operator(&account, &[]).await?;
    leads(&third).await?;
    Ok((third, before))
}

async fn api_server_restart(scene: &mut Scene, operator: &Controller) -> Result<()> {
    scene.cluster.stop_api_server();
    unready(operator).await?;
    scene.cluster.start_api_server().await?;
    scene.free("shop", "a").await?;
    scene.stick("shop", "b").await?;
    scene.converge("a restart of the API server").await.map(drop)
}

async fn permissions_taken_away(scene: &mut Scene, operator: &Controller) -> Result<()> {
    let binding = scene.kubectl(&["get", "clusterrolebinding", "unpend", "-o=json"]).await?;
    let mut binding: Value = serde_json::from_str(&binding)?;
    binding["metadata"] = json!({"name": "unpend"});
    scene.kubectl(&["delete", "clusterrolebinding", "unpend"]).await?;
    scene.free("shop", "b").await?;
    scene.stick("shop", "c").await?;
    logged(operator, "a permission is missing").await?;

    // A watch that is open is not authorized again, so only now does it lose its sight too.
    scene.cluster.restart_api_server().await?;
    logged(operator, "no permission: grant list and watch").await?;
    unready(operator).await?;
    scene.cluster.apply_object(&binding).await?;
    scene.converge("the permissions came back").await.map(drop)
}

async fn changes_by_hand(scene: &Scene) -> Result<()> {
    let patch = ["patch", "sdiag", "deployment-c", "-n", "shop", "--type=merge"];
    scene.kubectl(&[&patch[..], &["--subresource=status", "-p", r#"{"status": {"pendingPods": 9}}"#]].concat()).await?;
    scene.converge("an edit of the status").await?;
    let edit = r#"{"metadata": {"ownerReferences": null}, "spec": {"workload": {"name": "other"}}}"#;
    scene.kubectl(&[&patch[..], &["-p", edit]].concat()).await?;
    scene.converge("an edit of the spec").await?;
    scene.kubectl(&["delete", "sdiag", "deployment-c", "-n", "shop", "--wait=false"]).await?;
    scene.converge("a deletion by hand").await.map(drop)
}

/// The finalizer keeps its pod, and so the Deployment, for as long as the test wants.
async fn stick_undeletable(scene: &mut Scene, namespace: &str, name: &str) -> Result<()> {
    let mut workload = deployment(namespace, name, 1, "100");
    workload["spec"]["template"]["metadata"]["finalizers"] = json!(["lab.unpend.dev/hold"]);
    scene.cluster.apply_object(&workload).await?;
    let key = format!("{namespace}/deployment-{name}");
    scene.expected.insert(key.clone());
    scene.converge("a new workload").await?;
    scene.expected.remove(&key);
    Ok(())
}

async fn foreground_deletion(scene: &mut Scene) -> Result<()> {
    stick_undeletable(scene, "shop", "slow").await?;
    scene.kubectl(&["delete", "deployment", "slow", "-n", "shop", "--cascade=foreground", "--wait=false"]).await?;
    scene.converge("a deletion in the foreground").await?;
    // By the time that a later workload is diagnosed, a diagnosis that was going to come back has.
    scene.stick("shop", "d").await?;
    scene.converge("a deletion in the foreground").await?;
    scene.kubectl(&["get", "deployment", "slow", "-n", "shop"]).await?;

    for pod in scene.cluster.list("v1", "Pod").await? {
        if text(&pod["metadata"]["name"]).starts_with("slow-") {
            scene.cluster.remove(&pod).await?;
        }
    }
    until("the Deployment to go", async || {
        ensure!(scene.cluster.kubectl(&["get", "deployment", "slow", "-n", "shop"]).await?.stderr.contains("NotFound"));
        Ok(())
    })
    .await
}

async fn namespace_deletion(scene: &mut Scene) -> Result<()> {
    scene.cluster.apply_object(&namespace("doomed")).await?;
    stick_undeletable(scene, "doomed", "web").await?;
    scene.kubectl(&["delete", "namespace", "doomed", "--wait=false"]).await?;
    scene.free("shop", "d").await?;
    scene.converge("a namespace's deletion").await.map(drop)
}

async fn definition_recreated(scene: &Scene, operator: &Controller) -> Result<()> {
    scene.kubectl(&["delete", "crd", "schedulingdiagnoses.unpend.dev"]).await?;
    unready(operator).await?;
    logged(operator, "kubectl apply -k config/crd").await?;
    scene.cluster.install_crds().await?;
    scene.converge("the CRD was deleted and re-created").await.map(drop)
}
