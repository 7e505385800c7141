//! The stored diagnoses come right by themselves after the operator, or its connection, has failed.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::time::sleep;
use unpend_e2e::objects::pod;
use unpend_e2e::{Controller, until};

use super::proxy::{Fault, Proxy, SPOILED};
use super::scene::{Scene, logged, metric, unready};

const STEADY: &str = "shop/deployment-steady";

#[tokio::test(flavor = "multi_thread")]
async fn diagnoses_come_right_after_each_fault_of_the_connection() -> Result<()> {
    let mut scene = Scene::start().await?;
    // A new server remembers every version. After a restart, the first ones have really expired.
    scene.cluster.restart_api_server().await?;
    let proxy = Proxy::start(&scene.cluster).await?;
    let operator = scene.operator(&proxy.kubeconfig, &["--identity=one"]).await?;
    scene.stick("shop", "steady").await?;
    let before = scene.converge("the start").await?.remove(STEADY);

    let operator = kill_in_mid_write(&mut scene, &proxy, operator).await?;
    expired_watches(&mut scene, &proxy, &operator).await?;
    interrupted_relist(&mut scene, &proxy, &operator).await?;
    throttled_reads(&mut scene, &proxy, &operator).await?;
    throttled_writes(&mut scene, &proxy).await?;
    assert_eq!(scene.diagnoses().await?.remove(STEADY), before, "a diagnosis that was right all along was written");

    undecodable_pod(&mut scene, &operator).await
}

async fn kill_in_mid_write(scene: &mut Scene, proxy: &Proxy, operator: Controller) -> Result<Controller> {
    proxy.set(Fault::SwallowStatus);
    scene.stick("shop", "a").await?;
    requests(proxy, "deployment-a/status", 1).await?;
    drop(operator);
    assert_eq!(scene.diagnoses().await?["shop/deployment-a"]["status"], json!({"observedGeneration": -1}));

    proxy.set(Fault::None);
    let operator = scene.operator(&proxy.kubeconfig, &["--identity=one"]).await?;
    scene.converge("kill -9 in mid-write").await?;
    Ok(operator)
}

async fn expired_watches(scene: &mut Scene, proxy: &Proxy, operator: &Controller) -> Result<()> {
    proxy.set(Fault::ExpireWatches);
    proxy.cut_watches();
    scene.free("shop", "a").await?;
    scene.stick("shop", "b").await?;
    requests(proxy, "/api/v1/pods?limit", 1).await?;
    logged(operator, "the watch expired").await?;
    proxy.set(Fault::None);
    scene.converge("expired watches").await.map(drop)
}

async fn interrupted_relist(scene: &mut Scene, proxy: &Proxy, operator: &Controller) -> Result<()> {
    proxy.set(Fault::CutPodLists);
    proxy.cut_watches();
    requests(proxy, "/api/v1/pods?limit", 1).await?;
    unready(operator).await?;
    proxy.set(Fault::CutPodLists);
    scene.free("shop", "b").await?;
    scene.stick("shop", "c").await?;
    requests(proxy, "/api/v1/pods?limit", 1).await?;
    sleep(Duration::from_secs(2)).await;
    assert_eq!(proxy.writes(), [""; 0], "it wrote from half a list");
    proxy.set(Fault::None);
    scene.converge("an interrupted relist").await.map(drop)
}

async fn throttled_reads(scene: &mut Scene, proxy: &Proxy, operator: &Controller) -> Result<()> {
    let started = Instant::now();
    proxy.set(Fault::Throttle);
    proxy.cut_watches();
    unready(operator).await?;
    scene.free("shop", "c").await?;
    scene.stick("shop", "d").await?;
    requests(proxy, "/api/v1/nodes", 2).await?;
    let tries = proxy.count("/api/v1/nodes");
    assert!(tries as u64 <= started.elapsed().as_secs() + 1, "{tries} tries did not honour Retry-After");
    proxy.set(Fault::None);
    scene.converge("429 for every request").await.map(drop)
}

async fn throttled_writes(scene: &mut Scene, proxy: &Proxy) -> Result<()> {
    let started = Instant::now();
    proxy.set(Fault::ThrottleWrites);
    scene.free("shop", "d").await?;
    requests(proxy, "deployment-d", 5).await?;
    // A slow machine can only lengthen this. Five tries at the server's own pace would take four seconds.
    assert!(started.elapsed() > Duration::from_millis(4500), "the retries did not back off");
    proxy.set(Fault::None);
    scene.converge("429 for writes").await.map(drop)
}

async fn undecodable_pod(scene: &mut Scene, operator: &Controller) -> Result<()> {
    const SECRET: &str = "hunter2-in-the-environment";
    for (name, cpu) in [("spoiled", SPOILED), ("sound", "1m")] {
        let mut pod = pod("default", name, cpu);
        pod["spec"]["containers"][0]["env"] = json!([{"name": "PASSWORD", "value": SECRET}]);
        scene.cluster.apply_object(&pod).await?;
    }
    metric(operator, "unpend_undecodable_objects", &[r#"kind="Pod""#], |count| count == 1.0).await?;
    logged(operator, "default/spoiled").await?;
    scene.stick("shop", "e").await?;
    scene.converge("an undecodable pod").await?;
    let admits_it = |status: &serde_json::Value| status["unknowns"].to_string().contains("could not be decoded");
    let diagnosis = scene.diagnosis("shop/deployment-e", admits_it).await?;
    assert!(!diagnosis.to_string().contains("spoiled"), "it names another namespace's pod: {diagnosis}");
    assert!(!operator.process.log().contains(SECRET));

    scene.kubectl(&["delete", "pod", "spoiled", "--wait=false"]).await?;
    scene.diagnosis("shop/deployment-e", |status| !admits_it(status)).await.map(drop)
}

async fn requests(proxy: &Proxy, part: &str, count: usize) -> Result<()> {
    until(&format!("{count} requests for {part}"), async || {
        ensure!(proxy.count(part) >= count, "there were {}", proxy.count(part));
        Ok(())
    })
    .await
}
