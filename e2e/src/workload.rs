//! Names a workload, and tells whether the real cluster has rolled it out.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Cluster,
    objects::{each, is_ready, text},
};

/// Written `namespace/Kind/name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Workload {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl Workload {
    pub fn of(manifest: &Value) -> Self {
        Self::new(&manifest["metadata"]["namespace"], &manifest["kind"], &manifest["metadata"]["name"])
    }

    /// The workload that a SchedulingDiagnosis is about.
    pub fn diagnosed_in(diagnosis: &Value) -> Self {
        let workload = &diagnosis["spec"]["workload"];
        Self::new(&diagnosis["metadata"]["namespace"], &workload["kind"], &workload["name"])
    }

    /// Its diagnosis in the List that `diagnose` or `check` printed.
    pub fn diagnosis<'a>(&self, list: &'a Value) -> Result<&'a Value> {
        let others = || each(&list["items"]).map(|item| Self::diagnosed_in(item).to_string()).collect::<Vec<_>>();
        each(&list["items"])
            .find(|item| Self::diagnosed_in(item) == *self)
            .with_context(|| format!("{self} has no diagnosis; these have: {:?}", others()))
    }

    /// Goes by the pod's name, so one scenario must not name two workloads `a` and `a-b`.
    pub fn has_pod(&self, object: &Value) -> bool {
        let rest = text(&object["metadata"]["name"]).strip_prefix(&self.name);
        object["kind"] == "Pod"
            && object["metadata"]["namespace"] == self.namespace
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    /// Fails unless every pod that it wants is of its newest revision and ready, and it has no other.
    pub async fn ensure_rolled_out(&self, cluster: &Cluster) -> Result<()> {
        let mut pods = cluster.list("v1", "Pod").await?;
        pods.retain(|pod| self.has_pod(pod));
        ensure!(!pods.is_empty(), "{self} has no pods");
        if let Some(pod) = pods.iter().find(|pod| !is_ready(pod)) {
            bail!("pod {} is not ready: {}", pod["metadata"]["name"], pod["status"]["conditions"]);
        }
        if matches!(self.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet") {
            let owner = cluster.api("apps/v1", &self.kind, Some(&self.namespace)).await?.get(&self.name).await?;
            let owner = serde_json::to_value(owner)?;
            ensure!(is_rolled_out(&owner), "{self} is not rolled out: {}", owner["status"]);
        }
        Ok(())
    }

    fn new(namespace: &Value, kind: &Value, name: &Value) -> Self {
        Self { namespace: text(namespace).into(), kind: text(kind).into(), name: text(name).into() }
    }
}

/// Whether a Deployment, StatefulSet or DaemonSet has nothing left to do. Other kinds have no rollout.
pub(crate) fn is_rolled_out(object: &Value) -> bool {
    let status = &object["status"];
    let (wanted, counts) = match text(&object["kind"]) {
        "Deployment" | "StatefulSet" => (&object["spec"]["replicas"], ["replicas", "updatedReplicas", "readyReplicas"]),
        "DaemonSet" => {
            (&status["desiredNumberScheduled"], ["currentNumberScheduled", "updatedNumberScheduled", "numberReady"])
        }
        _ => return true,
    };
    status["observedGeneration"] == object["metadata"]["generation"]
        && counts.iter().all(|count| status[count].as_u64().unwrap_or(0) == wanted.as_u64().unwrap_or(0))
}

impl TryFrom<String> for Workload {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        match path.split('/').collect::<Vec<_>>()[..] {
            [namespace, kind, name] => Ok(Self { namespace: namespace.into(), kind: kind.into(), name: name.into() }),
            _ => Err(format!("{path} is not namespace/Kind/name")),
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.namespace, self.kind, self.name)
    }
}
