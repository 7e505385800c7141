//! The two programs under measurement, started one after the other, and what can be asked of them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use reqwest::Method;
use serde_json::Value;
use unpend_e2e::{Cluster, Controller, Scheduler, Unpend, objects::condition, until_within};

use super::{
    app::{PROBE_NAMESPACE, Probe},
    etcd::{self, Change},
    load,
    plan::{Plan, Stamp},
    report::{Table, memory, ratio, time},
};

pub const PATIENCE: Duration = Duration::from_secs(900);

/// An empty list, which the cache of all pods serves.
const NO_PODS: &str = "/api/v1/namespaces/default/pods";

pub struct Stage {
    pub operator: Controller,
    pub cluster: Cluster,
    pub plan: Plan,
    pub table: Table,
    probes: usize,
}

impl Stage {
    /// Starts each on a cluster that has one stuck pod, and reports how long it took to say so.
    pub async fn start(mut cluster: Cluster, plan: Plan, unpend: &Unpend, table: Table) -> Result<Self> {
        cluster.install_crds().await?;
        // Until a definition is this old, the API server holds up each creation for two seconds.
        tokio::time::sleep(Duration::from_secs(6)).await;
        warm_up(&cluster).await?;
        for plural in ["schedulingdiagnoses", "schedulingchecks"] {
            cache_reaches(&cluster, &format!("/apis/unpend.dev/v1alpha1/{plural}"), "1").await?;
        }
        let first = Stuck::create(&cluster, Probe::Resources, PROBE_NAMESPACE, 0).await?;

        let start = Instant::now();
        cluster.start_scheduler(&Scheduler::default()).await?;
        first.verdict(&cluster).await?;
        let theirs = start.elapsed();

        let start = Instant::now();
        let mut operator = unpend.controller(&cluster, &["--settle=0s"])?;
        tokio::select! {
            diagnosed = first.diagnosis(&cluster) => drop(diagnosed?),
            Ok(status) = operator.process.exit() => bail!("unpend ended with {status}:\n{}", operator.process.log_tail()),
        }
        let ours = start.elapsed();

        let ratio = ratio(theirs.as_secs_f64(), ours.as_secs_f64());
        table.row(&["Start to first verdict or stored diagnosis", &time(theirs), &time(ours), &ratio, "2×"]);
        Ok(Self { operator, cluster, plan, table, probes: 0 })
    }

    /// Creates a stuck workload unlike any before it.
    pub async fn probe(&mut self, probe: Probe, namespace: &str) -> Result<Stuck> {
        self.probes += 1;
        Stuck::create(&self.cluster, probe, namespace, self.probes).await
    }

    pub fn memory(&self, title: &str, target: &str) -> Result<()> {
        let (theirs, ours) = (self.cluster.scheduler()?.peak_memory()?, self.operator.process.peak_memory()?);
        self.table.row(&[title, &memory(theirs), &memory(ours), &ratio(theirs as f64, ours as f64), target]);
        Ok(())
    }

    /// Writes to diagnoses so far, by the API server's own count.
    pub async fn writes(&self) -> Result<f64> {
        let metrics = self.cluster.api_server_metrics().await?;
        let count = |verb| {
            metrics.sum("apiserver_request_total", &["resource=\"schedulingdiagnoses\"", &format!("verb=\"{verb}\"")])
        };
        let counts = ["POST", "PUT", "PATCH", "APPLY", "DELETE"].into_iter().filter_map(count);
        Ok(counts.fold(0.0, |sum, count| sum + count))
    }

    /// Changes pods in etcd, and waits until the API server has passed that on to its watchers.
    pub async fn change_pods(&self, changes: &[Change]) -> Result<()> {
        cache_reaches(&self.cluster, NO_PODS, &etcd::commit(&self.cluster, changes).await?).await
    }

    /// Pages of all pods that the API server has served since it started.
    pub async fn lists_of_pods(&self) -> Result<f64> {
        let all_pods = ["resource=\"pods\"", "verb=\"LIST\"", "scope=\"cluster\""];
        Ok(self.cluster.api_server_metrics().await?.sum("apiserver_request_total", &all_pods).unwrap_or(0.0))
    }

    /// Those that the operator has diagnosed.
    pub async fn stuck_pods(&self) -> Result<usize> {
        Ok(self.operator.metrics().await?.sum("unpend_stuck_pods", &[]).unwrap_or(0.0) as usize)
    }

    /// Waits until the operator has written nothing for three seconds, or for as long as it may take to fill its cap.
    pub async fn lull(&self) -> Result<()> {
        let start = Instant::now();
        let mut before = -1.0;
        while start.elapsed() < Duration::from_secs(150) {
            let now = self.writes().await?;
            if now == std::mem::replace(&mut before, now) {
                break;
            }
            tokio::time::sleep(Duration::from_secs(3)).await;
        }
        Ok(())
    }
}

/// Whoever lists pods first would otherwise pay for filling the API server's cache.
pub async fn warm_up(cluster: &Cluster) -> Result<()> {
    cache_reaches(cluster, NO_PODS, "0").await
}

async fn cache_reaches(cluster: &Cluster, collection: &str, revision: &str) -> Result<()> {
    let from_the_cache = &format!("{collection}?resourceVersion={revision}");
    until_within(PATIENCE, "the API server's cache", async || {
        load::send(cluster, Method::GET, from_the_cache, String::new()).await.map(drop)
    })
    .await
}

/// A probe that exists in the cluster.
pub struct Stuck {
    objects: Vec<Stamp>,
    namespace: String,
    name: String,
}

impl Stuck {
    async fn create(cluster: &Cluster, probe: Probe, namespace: &str, index: usize) -> Result<Self> {
        let mut objects = Vec::from_iter(probe.objects(namespace, index).into_iter().map(Stamp::once));
        load::create(cluster, &mut objects).await?;
        Ok(Self { objects, namespace: namespace.to_owned(), name: Probe::name(index) })
    }

    /// Waits for the scheduler to give up on it.
    pub async fn verdict(&self, cluster: &Cluster) -> Result<()> {
        let path = format!("/api/v1/namespaces/{}/pods/{}", self.namespace, self.name);
        let pod = watch_for(cluster, &path, |pod| condition(pod, "PodScheduled").is_some()).await?;
        ensure!(pod["spec"]["nodeName"].is_null(), "{} was meant to be stuck, but the scheduler placed it", self.name);
        Ok(())
    }

    /// Waits for its stored diagnosis, and returns the status.
    pub async fn diagnosis(&self, cluster: &Cluster) -> Result<Value> {
        let path = format!(
            "/apis/unpend.dev/v1alpha1/namespaces/{}/schedulingdiagnoses/deployment-{}",
            self.namespace, self.name
        );
        let mut stored = watch_for(cluster, &path, |stored| stored["status"]["rootCause"].is_object()).await?;
        Ok(stored["status"].take())
    }

    pub async fn delete(&self, cluster: &Cluster) -> Result<()> {
        for object in self.objects.iter().rev() {
            let path = load::path(cluster, &object.object).await?;
            load::send(cluster, Method::DELETE, &path, r#"{"gracePeriodSeconds": 0}"#.into()).await?;
        }
        Ok(())
    }
}

/// Polls one object closely, since the wait is itself what is measured.
async fn watch_for(cluster: &Cluster, path: &str, is_there: impl Fn(&Value) -> bool) -> Result<Value> {
    let start = Instant::now();
    loop {
        let object = cluster.request(Method::GET, path).send().await?.json().await?;
        if is_there(&object) {
            return Ok(object);
        }
        let left = PATIENCE.checked_sub(start.elapsed()).with_context(|| format!("{path} is still {object}"))?;
        tokio::time::sleep((start.elapsed() / 100).max(Duration::from_millis(10)).min(left)).await;
    }
}
