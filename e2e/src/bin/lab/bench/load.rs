//! Gets a planned cluster into the API server, once, and hands each run a copy of its data.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use kube::Resource;
use reqwest::Method;
use serde_json::Value;
use unpend_e2e::{Cluster, Options, cache_dir, objects::text, run};

use super::plan::{Plan, Stamp};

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
    for mut stamp in plan.foundations() {
        // A node is the one kind whose status is accepted on creation.
        let status_apart = stamp.object["kind"] != "Node";
        write(cluster, &mut stamp, status_apart, CONNECTIONS).await?;
    }
    let progress = ProgressBar::new(plan.nodes as u64);
    stream::iter(progress.wrap_iter(0..plan.nodes))
        .map(Ok)
        .try_for_each_concurrent(CONNECTIONS, async |app| create(cluster, plan.app(app)).await.map(drop))
        .await?;
    progress.finish_and_clear();
    // etcd commits in batches, and is about to be killed.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    Ok(())
}

/// Creates objects in order, each owned by the one before it. Returns them with their owners' real uids.
pub async fn create(cluster: &Cluster, mut stamps: Vec<Stamp>) -> Result<Vec<Stamp>> {
    let mut previous = Value::Null;
    for stamp in &mut stamps {
        if let Some(owner) = stamp.object.pointer_mut("/metadata/ownerReferences/0/uid") {
            *owner = previous.take();
        }
        previous = write(cluster, stamp, true, 1).await?;
    }
    Ok(stamps)
}

/// Creates every copy. Returns the uid of an object that can own others.
pub async fn write(cluster: &Cluster, stamp: &mut Stamp, status_apart: bool, connections: usize) -> Result<Value> {
    stamp.object["metadata"]["uid"].take();
    let (collection, body) = (collection(cluster, &stamp.object).await?, stamp.object.to_string());
    let path = path(cluster, &stamp.object).await?;
    let has_status = status_apart && stamp.object["status"].is_object();
    let copies = stream::iter(stamp.copies(&body).zip(stamp.copies(&path))).map(Ok);
    copies
        .try_for_each_concurrent(connections, async |(body, path)| {
            send(cluster, Method::POST, &collection, body.clone()).await?;
            if has_status {
                send(cluster, Method::PUT, &format!("{path}/status"), body).await?;
            }
            anyhow::Ok(())
        })
        .await?;
    if stamp.object["apiVersion"] != "apps/v1" {
        return Ok(Value::Null);
    }
    let stored = cluster.api_of(&stamp.object).await?.get_metadata(text(&stamp.object["metadata"]["name"])).await?;
    Ok(stored.meta().uid.clone().into())
}

/// Deletes every copy at once.
pub async fn delete(cluster: &Cluster, stamp: &Stamp) -> Result<()> {
    for path in stamp.copies(&path(cluster, &stamp.object).await?) {
        send(cluster, Method::DELETE, &path, r#"{"gracePeriodSeconds": 0}"#.into()).await?;
    }
    Ok(())
}

/// Where the object lives, with a [`Stamp`]'s placeholders still in it.
pub async fn path(cluster: &Cluster, object: &Value) -> Result<String> {
    Ok(format!("{}/{}", collection(cluster, object).await?, text(&object["metadata"]["name"])))
}

/// The reply is asked for as protobuf, which the server makes fastest, and is not read.
pub async fn send(cluster: &Cluster, method: Method, path: &str, body: String) -> Result<()> {
    let content = if method == Method::PATCH { "application/strategic-merge-patch+json" } else { "application/json" };
    let request = cluster.request(method.clone(), path).header("Content-Type", content).body(body);
    let response = request.header("Accept", "application/vnd.kubernetes.protobuf").send().await?;
    let (status, reply) = (response.status(), response.bytes().await?);
    ensure!(status.is_success(), "{method} {path} answered {status}: {}", String::from_utf8_lossy(&reply));
    Ok(())
}

async fn collection(cluster: &Cluster, object: &Value) -> Result<String> {
    Ok(cluster.api_of(object).await?.resource_url().to_owned())
}
