//! Gets a planned cluster into the API server, once, and hands each run a copy of its data.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use reqwest::Method;
use serde_json::{Value, json};
use unpend_e2e::{Cluster, Options, cache_dir, objects::text, run};

use super::{
    etcd::{self, Record},
    plan::{Plan, Stamp},
};

/// As many requests in flight as keep the API server busy.
pub const CONNECTIONS: usize = 6;

/// Copies the loaded etcd data to `to`, so that a run may wreck its cluster.
pub async fn copy_of(plan: Plan, reload: bool, to: &Path) -> Result<()> {
    let kept = cache_dir()?.join(format!("bench-{:?}-{}", plan.shape, plan.nodes).to_lowercase());
    if reload || !kept.exists() {
        let partial = kept.with_extension("partial");
        for stale in [&kept, &partial] {
            let _ = fs::remove_dir_all(stale);
        }
        eprintln!("Loading {} nodes (once; the data is kept in {})", plan.nodes, kept.display());
        load(plan, &Cluster::start_with(options(partial.clone())).await?).await?;
        fs::rename(partial, &kept)?;
    }
    let mut copy = Command::new("cp");
    copy.arg("-R").arg(kept).arg(to);
    run(copy).await?.ok().map(drop)
}

/// Only etcd and the API server: controllers would compete for the cores with what is measured.
pub fn options(etcd_data: PathBuf) -> Options {
    Options {
        scheduler: None,
        controller_manager: false,
        kubelet: false,
        etcd_data: Some(etcd_data),
        ..Options::default()
    }
}

async fn load(plan: Plan, cluster: &Cluster) -> Result<()> {
    for stamp in plan.foundations() {
        let (path, body) = (path(cluster, &stamp.object).await?, stamp.object.to_string());
        // A node is the one kind whose status is accepted on creation.
        let has_status = stamp.object["kind"] != "Node" && stamp.object["status"].is_object();
        stream::iter(stamp.copies(&path).zip(stamp.copies(&body)))
            .map(Ok)
            .try_for_each_concurrent(CONNECTIONS, async |(path, body)| {
                post(cluster, &path, body, has_status).await.map(drop)
            })
            .await?;
    }
    let progress = ProgressBar::new(plan.nodes as u64);
    stream::iter(progress.wrap_iter(0..plan.nodes))
        .map(Ok)
        .try_for_each_concurrent(CONNECTIONS, async |app| create(cluster, &mut plan.app(app)).await)
        .await?;
    progress.finish_and_clear();
    // etcd commits in batches, and is about to be killed.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    Ok(())
}

/// Creates objects in order, each owned by the one before it.
pub async fn create(cluster: &Cluster, stamps: &mut [Stamp]) -> Result<()> {
    let mut previous = Value::Null;
    for stamp in stamps {
        if let Some(owner) = stamp.object.pointer_mut("/metadata/ownerReferences/0/uid") {
            *owner = previous.take();
        }
        let (path, body) = one_copy(cluster, stamp, 0).await?;
        let first = post(cluster, &path, body, stamp.object["status"].is_object()).await?;
        let others = stamp.swaps(0).skip(1).map(|swaps| Ok(first.copy(&swaps)?.put()));
        etcd::commit(cluster, &others.collect::<Result<Vec<_>>>()?).await?;
        previous = first.uid()?.into();
    }
    Ok(())
}

/// What the API server would store for the copies on some nodes, without their status. Nothing is created.
pub async fn rehearse(cluster: &Cluster, stamp: &mut Stamp, wanted: impl Fn(&usize) -> bool) -> Result<Vec<Record>> {
    let at = stamp.nodes.iter().position(&wanted).context("no copy is wanted")?;
    let (path, body) = one_copy(cluster, stamp, at).await?;
    let reply = send(cluster, Method::POST, &format!("{}?dryRun=All", parent(&path)), body).await?;
    let first = Record::new(&path, reply);
    stamp.swaps(at).zip(&stamp.nodes).filter(|(_, node)| wanted(node)).map(|(swaps, _)| first.copy(&swaps)).collect()
}

async fn one_copy(cluster: &Cluster, stamp: &mut Stamp, at: usize) -> Result<(String, String)> {
    stamp.object["metadata"]["uid"].take();
    let (path, body) = (path(cluster, &stamp.object).await?, stamp.object.to_string());
    stamp.copies(&path).zip(stamp.copies(&body)).nth(at).context("a stamp has no such copy")
}

async fn post(cluster: &Cluster, path: &str, body: String, has_status: bool) -> Result<Record> {
    let mut reply = send(cluster, Method::POST, parent(path), body.clone()).await?;
    if has_status {
        let status = json!({"status": serde_json::from_str::<Value>(&body)?["status"]});
        reply = send(cluster, Method::PATCH, &format!("{path}/status"), status.to_string()).await?;
    }
    Ok(Record::new(path, reply))
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(collection, _)| collection)
}

/// Where the object lives, with a [`Stamp`]'s placeholders still in it.
pub async fn path(cluster: &Cluster, object: &Value) -> Result<String> {
    Ok(format!("{}/{}", cluster.api_of(object).await?.resource_url(), text(&object["metadata"]["name"])))
}

/// The reply is asked for as protobuf, which the server makes fastest.
pub async fn send(cluster: &Cluster, method: Method, path: &str, body: String) -> Result<Vec<u8>> {
    let content = if method == Method::PATCH { "application/strategic-merge-patch+json" } else { "application/json" };
    let request = cluster.request(method.clone(), path).header("Content-Type", content).body(body);
    let response = request.header("Accept", "application/vnd.kubernetes.protobuf, */*").send().await?;
    let (status, reply) = (response.status(), response.bytes().await?);
    ensure!(status.is_success(), "{method} {path} answered {status}: {}", String::from_utf8_lossy(&reply));
    Ok(reply.into())
}
