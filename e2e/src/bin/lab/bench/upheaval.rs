//! What the operator costs while the cluster changes under it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde_json::json;
use unpend_e2e::{
    Unpend,
    objects::{self, text},
    until_within,
};

use super::{
    answers::STUCK,
    app::{PROBE_NAMESPACE, Probe},
    etcd::{self, Change, Record},
    load::{self, CONNECTIONS},
    plan::{NODE, PODS_PER_NODE, Stamp, ZONES, node_name},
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
            load::send(&stage.cluster, Method::PATCH, &path, patch.to_string()).await.map(drop)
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
    ensure!(
        stage.lists_of_pods().await? > 0.0,
        "the operator did not list pods again, so there is no relist to measure"
    );

    stage.cluster.scheduler()?.signal("CONT")?;
    stuck.verdict(&stage.cluster).await?;
    stage.memory("Peak memory, after a relist too", "25×")
}

/// Adds a pod to each of many nodes, and replaces them again and again. A leak shows only with what never comes back,
/// so each round has names, a label and an image of its own.
pub async fn turnover(stage: &Stage, replacements: usize) -> Result<()> {
    let (cluster, release) = (&stage.cluster, |round: usize| format!("r{round:07}"));
    let mut pods = pods_of(stage, 1).await?;
    pods.nodes = (0..stage.plan.nodes.min(500)).collect();
    let metadata = &mut pods.object["metadata"];
    metadata["name"] = json!(format!("{}-{NODE}", release(0)));
    metadata["labels"] = json!({"release": release(0)});
    pods.object["spec"]["volumes"].take();
    pods.object["spec"]["containers"] =
        json!([{"name": "app", "image": format!("registry.example/app:{}", release(0))}]);
    let first = load::rehearse(cluster, &mut pods, |_| true).await?;

    let (rounds, start) = (replacements.div_ceil(first.len()).max(10), Instant::now());
    let (mut running, mut resident, lists) = (Vec::new(), Vec::new(), stage.lists_of_pods().await?);
    for round in 1..=rounds {
        let next = first.iter().map(|pod| pod.copy(&[(release(0), release(round))])).collect::<Result<Vec<_>>>()?;
        let changes = running.iter().map(Record::delete).chain(next.iter().map(Record::put));
        stage.change_pods(&Vec::from_iter(changes)).await?;
        running = next;
        if [rounds / 10, rounds / 2, rounds].contains(&round) {
            resident.push(memory(stage.operator.process.resident_memory()?));
        }
    }
    stage.change_pods(&Vec::from_iter(running.iter().map(Record::delete))).await?;
    ensure!(stage.lists_of_pods().await? == lists, "the operator listed pods again, and so missed some replacements");
    let title = format!("Memory after a tenth, half and all of {} pod replacements", rounds * first.len());
    stage.table.row(&[&title, "", &format!("{} (in {})", resident.join(", "), time(start.elapsed())), "", "Flat"]);
    Ok(())
}

/// Removes one zone's nodes and pods, and creates the replacements, for which no other node has room.
pub async fn zone_loss(stage: &mut Stage, unpend: &Unpend) -> Result<()> {
    let (cluster, is_lost) = (&stage.cluster, |node: &usize| node.is_multiple_of(ZONES));
    for node in (0..stage.plan.nodes).filter(is_lost) {
        load::send(cluster, Method::DELETE, &format!("/api/v1/nodes/{}", node_name(node)), String::new()).await?;
    }
    let lose = async |app| {
        let mut pods = pods_of(stage, app).await?;
        let path = load::path(cluster, &pods.object).await?;
        let lost = pods.copies(&path).zip(&pods.nodes).filter(|(_, node)| is_lost(node));
        etcd::commit(cluster, &Vec::from_iter(lost.map(|(path, _)| Change::delete(&path)))).await?;
        pods.object["spec"]["nodeName"].take();
        let replacements = load::rehearse(cluster, &mut pods, is_lost).await?;
        anyhow::Ok(Vec::from_iter(replacements.iter().map(Record::put)))
    };
    let creations = stream::iter(0..stage.plan.nodes).map(lose).buffer_unordered(CONNECTIONS).try_concat().await?;
    stage.lull().await?;

    let (all, writes, start) = (stage.stuck_pods().await? + creations.len(), stage.writes().await?, Instant::now());
    // A revision for each, as from the API server: a watch that resumes within a shared one would miss the rest of it.
    let create = async |creation| etcd::commit(&stage.cluster, creation).await.map(drop);
    stream::iter(creations.chunks(1)).map(Ok).try_for_each_concurrent(CONNECTIONS, create).await?;
    let (burst, lag) = (start.elapsed(), time_to_count(stage, all).await?);
    let title =
        format!("A zone is lost: {} pods of {} workloads come in {}", creations.len(), stage.plan.nodes, time(burst));
    stage.table.row(&[&title, "", &format!("All counted {} after the last", time(lag)), "", "10 s"]);

    stage.lull().await?;
    let rate = (stage.writes().await? - writes) / start.elapsed().as_secs_f64();
    let stored = stage.cluster.api("unpend.dev/v1alpha1", "SchedulingDiagnosis", None).await?;
    let stored = stored.list_metadata(&Default::default()).await?.items.len();
    let peak = memory(stage.operator.process.peak_memory()?);
    let figures = format!("{stored} diagnoses stored, {rate:.1} writes a second on average, peak memory {peak}");
    stage.table.row(&["The same, once the writes have followed", "", &figures, "", "At most 1,000 and 20 a second"]);

    stage.operator.process.signal("TERM")?;
    stage.operator.process.exit().await?;
    stage.operator = unpend.controller(&stage.cluster, &["--settle=0s"])?;
    stage.operator.ready().await?;
    let figures = format!("All counted {} after it is ready", time(time_to_count(stage, all).await?));
    stage.table.row(&["The same, all at once for a new operator", "", &figures, "", "10 s"]);
    Ok(())
}

async fn time_to_count(stage: &Stage, pods: usize) -> Result<Duration> {
    let start = Instant::now();
    until_within(PATIENCE, "every stuck pod to be counted", async || {
        let counted = stage.stuck_pods().await?;
        ensure!(counted >= pods, "{counted} of {pods} are");
        Ok(start.elapsed())
    })
    .await
}

/// An app's pods, with the uid that the API server gave to their controller.
async fn pods_of(stage: &Stage, app: usize) -> Result<Stamp> {
    let mut pods = stage.plan.app(app).pop().context("an app has pods")?;
    let metadata = &mut pods.object["metadata"];
    let kind = text(&metadata["ownerReferences"][0]["kind"]);
    let controllers = stage.cluster.api("apps/v1", kind, metadata["namespace"].as_str()).await?;
    let owner = controllers.get_metadata(text(&metadata["ownerReferences"][0]["name"])).await?;
    metadata["ownerReferences"][0]["uid"] = json!(owner.metadata.uid);
    Ok(pods)
}
