//! One namespace's flood stays within the caps, and does not silence another.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use unpend_e2e::objects::{namespace, pod};
use unpend_e2e::{Options, until, until_within};

use super::proxy::Proxy;
use super::scene::{Scene, metric};

#[tokio::test(flavor = "multi_thread")]
async fn five_thousand_stuck_bare_pods_stay_within_the_caps_and_the_write_rate() -> Result<()> {
    // A pod that no scheduler has tried is simulated like any other, and this spares the machine 10,000 writes.
    let options = Options { scheduler: None, controller_manager: false, kubelet: false, ..Options::default() };
    let scene = Scene::without_definitions(options).await?;
    scene.cluster.install_crds().await?;
    scene.cluster.apply_object(&namespace("flood")).await?;
    let create =
        async |i: u32| scene.cluster.create(&pod("flood", &format!("p{i}"), &(10 + i).to_string())).await.map(drop);
    stream::iter(0..5000).map(Ok).try_for_each_concurrent(8, create).await?;

    let proxy = Proxy::start(&scene.cluster).await?;
    let mut operator = crate::unpend().controller_as(&scene.cluster, &proxy.kubeconfig, &[])?;
    operator.ready().await?;
    // The time is taken before the first write can be counted, so a slow machine only lowers the rate.
    let (started, at_start) = (Instant::now(), proxy.writes().len());
    scene.cluster.create(&pod("shop", "web", "100")).await?;
    until("both namespaces to be diagnosed", async || {
        let stored = scene.diagnoses().await?;
        let flood = stored.keys().filter(|key| key.starts_with("flood/")).count();
        let writes = proxy.writes().len() - at_start;
        assert!(flood <= 100, "{flood} diagnoses in one namespace");
        assert!(
            writes as f64 <= 20.0 * started.elapsed().as_secs_f64() + 5.0,
            "{writes} writes in {:?}",
            started.elapsed()
        );
        ensure!(flood == 100 && stored.contains_key("shop/pod-web"), "{flood} of {}", stored.len());
        ensure!(stored.values().all(|it| it["status"]["rootCause"]["reason"] == "InsufficientResources"));
        Ok(())
    })
    .await?;

    until_within(Duration::from_secs(900), "every pod to be diagnosed and counted", async || {
        let pods = operator.metrics().await?.sum("unpend_stuck_pods", &[r#"namespace="flood""#]);
        ensure!(pods == Some(5000.0), "{pods:?} are");
        Ok(())
    })
    .await?;
    metric(&operator, "unpend_diagnoses_dropped", &[], |dropped| dropped == 4900.0).await?;
    assert_eq!(proxy.writes().iter().filter(|write| write.starts_with("DELETE")).count(), 0, "the cap caused churn");
    Ok(())
}
