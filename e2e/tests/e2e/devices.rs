//! Device claims made from a template, on the real control plane.

use anyhow::{Context, Result};
use serde_json::json;
use unpend_e2e::{
    Case,
    objects::{self, each, text},
    until,
};

#[tokio::test]
async fn the_node_that_we_say_to_add_gets_a_workload_its_devices() -> Result<()> {
    let (case, cluster) = (Case::named("devices-are-all-taken")?, Case::cluster().await?);
    case.play(&cluster).await?;
    let answer = crate::unpend().run_on(&cluster, &["diagnose", "-A", "-o", "json"]).await?.json()?;
    let status = &case.expected.workload.diagnosis(&answer)?["status"];
    assert_eq!(status["scheduler"]["agreement"], "Agrees", "{status}");
    let remedy = each(&status["remedies"]).find(|remedy| remedy["verified"] == true).context("no fix is verified")?;
    assert!(text(&remedy["summary"]).starts_with("Add 1 node in zone za like n1"), "{remedy}");

    let mut slice = cluster.list("resource.k8s.io/v1", "ResourceSlice").await?.remove(0);
    slice["metadata"] = json!({"name": "n3-gpus"});
    (slice["spec"]["nodeName"], slice["spec"]["pool"]["name"]) = ("n3".into(), "n3".into());
    cluster.apply_all(&[objects::node("n3", "za", "4", "16Gi"), slice]).await?;
    until("the rollout", async || case.expected.workload.ensure_rolled_out(&cluster).await).await
}
