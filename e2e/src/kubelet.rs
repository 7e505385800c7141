//! Stands in for every kubelet: starts the pods that were bound, and finishes the ones that were deleted.

use std::thread::JoinHandle;

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::{
    Api, Client, Config, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, Preconditions},
    runtime::{WatchStreamExt, watcher},
};
use serde_json::json;
use tokio::sync::oneshot;

/// A pod with this annotation is neither started nor finished, as on a node that has stopped answering.
pub(crate) const IGNORE: &str = "lab.unpend.dev/kubelet";

/// It has its own thread, so that a test which blocks does not stop the cluster.
pub(crate) struct Kubelet {
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Kubelet {
    pub(crate) fn start(config: Config) -> Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let client = {
            let _entered = runtime.enter();
            Client::try_from(config)?
        };
        let thread = std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::spawn(serve(client));
                let _ = stopped.await;
            });
        });
        Ok(Self { running: Some((stop, thread)) })
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn serve(client: Client) {
    let bound = watcher::Config::default().fields("spec.nodeName!=");
    watcher(Api::<Pod>::all(client.clone()), bound)
        .default_backoff()
        .applied_objects()
        .for_each_concurrent(8, |pod| {
            let client = client.clone();
            async move {
                let Ok(pod) = pod else { return };
                // A pod that has changed or gone will be seen again or no longer matters; anything else is an outage.
                while let Err(error) = tend(&client, &pod).await {
                    if matches!(error, kube::Error::Api(status) if matches!(status.code, 404 | 409 | 422)) {
                        break;
                    }
                    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
                }
            }
        })
        .await;
}

async fn tend(client: &Client, pod: &Pod) -> kube::Result<()> {
    if pod.annotations().contains_key(IGNORE) {
        return Ok(());
    }
    let pods = Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
    if pod.metadata.deletion_timestamp.is_some() {
        if pod.metadata.deletion_grace_period_seconds != Some(0) {
            // A StatefulSet's next pod has the same name.
            let this_one = Preconditions { uid: pod.uid(), resource_version: None };
            pods.delete(&pod.name_any(), &DeleteParams::default().grace_period(0).preconditions(this_one)).await?;
        }
        return Ok(());
    }

    let status = pod.status.clone().unwrap_or_default();
    let finished = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
    let started = status.conditions.iter().flatten().any(|condition| condition.type_ == "Ready");
    if !finished && !started {
        let now = Time(Timestamp::now());
        let conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"]
            .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": now}));
        let running = json!({
            "metadata": {"resourceVersion": pod.resource_version()},
            "status": {"phase": "Running", "startTime": status.start_time.unwrap_or(now), "conditions": conditions},
        });
        pods.patch_status(&pod.name_any(), &PatchParams::default(), &Patch::Strategic(running)).await?;
    }
    Ok(())
}
