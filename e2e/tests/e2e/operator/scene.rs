//! A one-node cluster in which tests make workloads stuck, and free them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use unpend_e2e::objects::{deployment, namespace, node, text};
use unpend_e2e::{Cluster, Controller, Options, until};

pub struct Scene {
    pub cluster: Cluster,
    /// The diagnoses that must exist, as `namespace/name`.
    pub expected: BTreeSet<String>,
}

pub const API: &str = "unpend.dev/v1alpha1";
/// Short waits, so that tests are quick, and every log line, so that they can search it.
pub const QUICK: [&str; 3] = ["--settle=1s", "--refresh=1s", "--log-level=trace"];

impl Scene {
    /// With the CRDs, the namespace `shop` and the 4-core node `n1`.
    pub async fn start() -> Result<Self> {
        let scene = Self::without_definitions(Options::default()).await?;
        scene.cluster.install_crds().await?;
        Ok(scene)
    }

    pub async fn without_definitions(options: Options) -> Result<Self> {
        let cluster = Cluster::start_with(options).await?;
        cluster.apply_all(&[namespace("shop"), node("n1", "za", "4", "16Gi")]).await?;
        Ok(Self { cluster, expected: BTreeSet::new() })
    }

    pub async fn kubectl(&self, args: &[&str]) -> Result<String> {
        self.cluster.kubectl(args).await?.ok()
    }

    /// A synced operator with [`QUICK`] settings.
    pub async fn operator(&self, kubeconfig: &Path, args: &[&str]) -> Result<Controller> {
        let mut operator = crate::unpend().controller_as(&self.cluster, kubeconfig, &[&QUICK, args].concat())?;
        operator.ready().await?;
        Ok(operator)
    }

    /// Adds a Deployment that no node is large enough for.
    pub async fn stick(&mut self, namespace: &str, name: &str) -> Result<()> {
        self.expected.insert(format!("{namespace}/deployment-{name}"));
        self.cluster.apply_object(&deployment(namespace, name, 1, "100")).await.map(drop)
    }

    /// Scales it to zero. It stays, so only the operator, and not the garbage collector, can remove its diagnosis.
    pub async fn free(&mut self, namespace: &str, name: &str) -> Result<()> {
        self.expected.remove(&format!("{namespace}/deployment-{name}"));
        self.cluster.apply_object(&deployment(namespace, name, 0, "100")).await.map(drop)
    }

    /// Waits until exactly the expected diagnoses are stored, each complete and right.
    pub async fn converge(&self, after: &str) -> Result<BTreeMap<String, Value>> {
        until(&format!("the diagnoses to be right after {after}"), async || {
            let stored = self.diagnoses().await?;
            ensure!(stored.keys().eq(&self.expected), "stored {:?}, expected {:?}", stored.keys(), self.expected);
            for (name, diagnosis) in &stored {
                let (status, workload) = (&diagnosis["status"], text(&diagnosis["spec"]["workload"]["name"]));
                let is_right = status["rootCause"]["reason"] == "InsufficientResources"
                    && status["pendingPods"] == 1
                    && status["scheduler"]["agreement"] == "Agrees"
                    && status["observedGeneration"] == diagnosis["metadata"]["generation"]
                    && diagnosis["metadata"]["ownerReferences"][0]["name"] == workload
                    && name.ends_with(&format!("-{workload}"));
                ensure!(is_right, "{diagnosis}");
            }
            Ok(stored)
        })
        .await
    }

    /// By `namespace/name`.
    pub async fn diagnoses(&self) -> Result<BTreeMap<String, Value>> {
        let key = |it: &Value| format!("{}/{}", text(&it["metadata"]["namespace"]), text(&it["metadata"]["name"]));
        let all = self.cluster.list(API, "SchedulingDiagnosis").await?;
        Ok(all.into_iter().map(|diagnosis| (key(&diagnosis), diagnosis)).collect())
    }

    /// Waits for a diagnosis whose status passes `test`.
    pub async fn diagnosis(&self, key: &str, test: impl Fn(&Value) -> bool) -> Result<Value> {
        until(&format!("the diagnosis {key}"), async || {
            let diagnosis = self.diagnoses().await?.remove(key).context("there is none")?;
            ensure!(diagnosis["status"]["observedGeneration"] != -1 && test(&diagnosis["status"]), "{diagnosis}");
            Ok(diagnosis)
        })
        .await
    }

    pub async fn gone(&self, key: &str) -> Result<()> {
        until(&format!("the diagnosis {key} to go"), async || {
            ensure!(!self.diagnoses().await?.contains_key(key), "it is still there");
            Ok(())
        })
        .await
    }

    /// The Events that the operator has sent.
    pub async fn events(&self) -> Result<Vec<Value>> {
        let all = self.cluster.list("v1", "Event").await?;
        Ok(all.into_iter().filter(|event| event["source"]["component"] == "unpend").collect())
    }
}

/// Waits until a metric, summed over the series with these labels, passes `test`.
pub async fn metric(operator: &Controller, name: &str, labels: &[&str], test: impl Fn(f64) -> bool) -> Result<f64> {
    until(&format!("the metric {name} {labels:?}"), async || {
        let value = operator.metrics().await?.sum(name, labels).context("there is no such series")?;
        ensure!(test(value), "it is {value}");
        Ok(value)
    })
    .await
}

pub async fn logged(operator: &Controller, words: &str) -> Result<()> {
    until(&format!("{words:?} in the log"), async || {
        ensure!(operator.process.log().contains(words), "it is not there");
        Ok(())
    })
    .await
}

pub async fn unready(operator: &Controller) -> Result<()> {
    until("the operator to say that it is not ready", async || {
        ensure!(operator.get("/readyz").await?.0 == 503, "it is ready");
        ensure!(operator.get("/healthz").await?.0 == 200, "it is not healthy");
        Ok(())
    })
    .await
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn path(in_repository: &str) -> String {
    repository().join(in_repository).display().to_string()
}
