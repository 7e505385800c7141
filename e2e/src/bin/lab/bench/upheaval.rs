//! What the operator costs while the cluster changes under it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde_json::json;
use unpend_e2e::{
    objects::{self, text},
    until_within,
};

use super::{
    answers::STUCK,
    app::{PROBE_NAMESPACE, Probe},
    load::{self, CONNECTIONS},
    plan::{PODS_PER_NODE, Stamp, ZONES, node_name},
    report::{memory, time},
    stage::{PATIENCE, Stage, warm_up},
};

/// A hundred changes a second to running pods: by turns a label that no rule selects, and a kubelet's report.
pub async fn churn(stage: &Stage) -> Result<()> {
    const CHANGES: usize = 3000;
    let mut paths = Vec::new();
    for app in 0..stage.plan.nodes.min(CHANGES / PODS_PER_NODE) {
        let pods = stage.plan.app(app).pop().context("an app has pods")?;
        paths.extend(pods.copies(&load::path(&stage.cluster, &pods.object).await?));
    }
    // The scheduler's message reaches the newest diagnoses with their next refresh, which is no cost of the churn.
    tokio::time::sleep(Duration::from_secs(60)).await;
    stage.lull().await?;

    let (writes, cpu, start) = (stage.writes().await?, stage.operator.process.cpu_time()?, Instant::now());
    stream::iter(paths.iter().cycle().take(CHANGES).zip(0u32..))
        .map(Ok)
        .try_for_each_concurrent(CONNECTIONS, async |(path, change)| {
            tokio::time::sleep_until((start + Duration::from_millis(10) * change).into()).await;
            let (path, patch) = match change % 2 {
                0 => (path.clone(), json!({"metadata": {"labels": {"checked": format!("round-{}", change / 1000)}}})),
                _ => (format!("{path}/status"), json!({"status": {"message": format!("report {change}")}})),
            };
            load::send(&stage.cluster, Method::PATCH, &path, patch.to_string()).await
        })
        .await?;
    let elapsed = start.elapsed().as_secs_f64();
    let share = (stage.operator.process.cpu_time()? - cpu).as_secs_f64() / elapsed * 100.0;

    stage.table.row(&[
        &format!("{:.0} pod changes a second, {STUCK} workloads stuck", CHANGES as f64 / elapsed),
        "",
        &format!("{share:.1}% of a core, {} writes in {elapsed:.0} s", stage.writes().await? - writes),
        "",
        "Under 5%, no writes beyond the slow refresh",
    ]);
    Ok(())
}

/// A restarted API server cannot resume a watch from before its start, so both must list everything again.
pub async fn relist(stage: &mut Stage) -> Result<()> {
    // Paused, so that the lists which the API server counts are the operator's.
    stage.cluster.scheduler()?.signal("STOP")?;
    stage.cluster.create(&objects::namespace("newer-than-any-pod")).await?;
    stage.cluster.restart_api_server().await?;
    warm_up(&stage.cluster).await?;
    let stuck = stage.probe(Probe::Resources, PROBE_NAMESPACE).await?;
    stuck.diagnosis(&stage.cluster).await?;
    let all_pods = ["resource=\"pods\"", "verb=\"LIST\"", "scope=\"cluster\""];
    let lists = stage.cluster.api_server_metrics().await?.sum("apiserver_request_total", &all_pods);
    ensure!(lists.is_some(), "the operator did not list pods again, so there is no relist to measure");

    stage.cluster.scheduler()?.signal("CONT")?;
    stuck.verdict(&stage.cluster).await?;
    stage.memory("Peak memory, after a relist too", "25×")
}

/// Replaces running pods with new ones of new names, an app at a time.
pub async fn turnover(stage: &Stage, replacements: usize) -> Result<()> {
    let mut apps = Vec::new();
    for app in 0..CONNECTIONS {
        apps.push(pods_of(stage, app).await?);
    }
    let rounds = replacements.div_ceil(CONNECTIONS * PODS_PER_NODE).max(10);
    let mut resident = Vec::new();
    // A leak shows only with names that never come back. The last round restores the first, for the measures after it.
    for round in 1..=rounds {
        let replace = apps.iter_mut().enumerate().map(async |(app, pods)| {
            load::delete(&stage.cluster, pods).await?;
            let mut first = stage.plan.app(app).pop().context("an app has pods")?;
            let name = first.object["metadata"]["name"].take();
            pods.object["metadata"]["name"] =
                if round == rounds { name } else { json!(format!("{}-{round}", text(&name))) };
            load::write(&stage.cluster, pods, false, 1).await
        });
        futures::future::try_join_all(replace).await?;
        if [rounds / 10, rounds / 2, rounds].contains(&round) {
            resident.push(memory(stage.operator.process.resident_memory()?));
        }
    }
    let title =
        format!("Memory after a tenth, half and all of {} pod replacements", rounds * CONNECTIONS * PODS_PER_NODE);
    stage.table.row(&[&title, "", &resident.join(", "), "", "Flat"]);
    Ok(())
}

/// Removes one zone's nodes and pods, and creates the replacements, for which no other node has room.
pub async fn zone_loss(stage: &Stage) -> Result<()> {
    let (cluster, is_lost) = (&stage.cluster, |node: &usize| node.is_multiple_of(ZONES));
    let counted =
        async || anyhow::Ok(stage.operator.metrics().await?.sum("unpend_stuck_pods", &[]).unwrap_or(0.0) as usize);
    stage.lull().await?;
    let (already, writes, start) = (counted().await?, stage.writes().await?, Instant::now());

    for node in (0..stage.plan.nodes).filter(is_lost) {
        load::send(cluster, Method::DELETE, &format!("/api/v1/nodes/{}", node_name(node)), String::new()).await?;
    }
    let replace = async |app| {
        let mut pods = pods_of(stage, app).await?;
        pods.nodes.retain(is_lost);
        load::delete(cluster, &pods).await?;
        pods.object["spec"]["nodeName"].take();
        load::write(cluster, &mut pods, false, 1).await?;
        anyhow::Ok(pods.nodes.len())
    };
    let lost: Vec<_> =
        stream::iter(0..stage.plan.nodes).map(replace).buffer_unordered(CONNECTIONS).try_collect().await?;
    let lost: usize = lost.iter().sum();

    let settled = Instant::now();
    until_within(PATIENCE, "every stuck pod to be counted", async || {
        let counted = counted().await?;
        ensure!(counted >= already + lost, "{counted} of {} are", already + lost);
        Ok(())
    })
    .await?;
    let title = format!("A zone is lost: {lost} pods of {} workloads", stage.plan.nodes);
    stage.table.row(&[&title, "", &format!("All counted {} after the last", time(settled.elapsed())), "", "10 s"]);

    stage.lull().await?;
    let rate = (stage.writes().await? - writes) / start.elapsed().as_secs_f64();
    let stored = cluster.api("unpend.dev/v1alpha1", "SchedulingDiagnosis", None).await?;
    let stored = stored.list_metadata(&Default::default()).await?.items.len();
    let peak = memory(stage.operator.process.peak_memory()?);
    let figures = format!("{stored} diagnoses stored, {rate:.1} writes a second on average, peak memory {peak}");
    stage.table.row(&["The same, once the writes have followed", "", &figures, "", "At most 1,000 and 20 a second"]);
    Ok(())
}

/// An app's pods, with the uid that the API server gave to their ReplicaSet.
async fn pods_of(stage: &Stage, app: usize) -> Result<Stamp> {
    let mut pods = stage.plan.app(app).pop().context("an app has pods")?;
    let metadata = &mut pods.object["metadata"];
    let replica_sets = stage.cluster.api("apps/v1", "ReplicaSet", metadata["namespace"].as_str()).await?;
    let owner = replica_sets.get_metadata(text(&metadata["ownerReferences"][0]["name"])).await?;
    metadata["ownerReferences"][0]["uid"] = json!(owner.metadata.uid);
    Ok(pods)
}
