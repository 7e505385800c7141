//! Records of the real scheduler's answers, and their comparison with the simulator's. It needs no control plane.

mod compare;
mod report;

use std::{collections::BTreeMap, fs::File, io::BufReader, path::Path};

use anyhow::{Context, Result};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
pub use report::Report;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unpend_ingest::Wire;
use unpend_model::{Cluster, Kind, Version};
use unpend_sim::SchedulerConfig;

/// One cluster, and what its scheduler said of some pending pods, each judged without the others.
#[derive(Deserialize, Serialize)]
pub struct Record {
    pub version: String,
    /// A KubeSchedulerConfiguration, unless the default one was used.
    pub config: Option<Value>,
    pub items: Vec<Value>,
    /// By `namespace/name`.
    pub answers: BTreeMap<String, Answer>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Answer {
    pub feasible: Vec<String>,
    /// Where no node is feasible.
    pub message: Option<String>,
    /// The nodes that preemption would open.
    pub candidates: BTreeMap<String, Victims>,
    /// The one of them that the scheduler went for, where that could be seen.
    pub chosen: Option<String>,
    /// By node, then plugin. The scheduler scores only when it has a choice.
    pub scores: BTreeMap<String, BTreeMap<String, i64>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Victims {
    /// Sorted.
    pub victims: Vec<String>,
    pub pdb_violations: usize,
}

impl Record {
    pub fn cluster(&self) -> Result<Cluster> {
        let mut cluster = Cluster::default();
        cluster.coverage_mut().version = Some(Version::parse(&self.version).context("the version is not one")?);
        for item in &self.items {
            let [api_version, kind] = ["apiVersion", "kind"].map(|field| item[field].as_str().unwrap_or_default());
            let kind = Kind::find(api_version, kind).with_context(|| format!("we do not read the kind {kind}"))?;
            cluster.apply(Wire::deserialize(kind, item)?.convert()?);
        }
        Ok(cluster)
    }

    pub fn scheduler_config(&self) -> Result<SchedulerConfig> {
        let read = |config: &Value| unpend_scheduler_config::from_yaml(&config.to_string());
        Ok(self.config.as_ref().map(read).transpose()?.unwrap_or_default())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_reader(BufReader::new(GzDecoder::new(File::open(path)?)))?);
        read().with_context(|| format!("cannot read {} as gzipped JSON", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
        let mut to = GzEncoder::new(file, Compression::default());
        std::io::Write::write_all(&mut to, &serde_json::to_vec(self)?)?;
        Ok(to.try_finish()?)
    }
}
