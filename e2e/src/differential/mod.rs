//! The differential test: generated clusters and pods, put to the real scheduler and to the simulator.

mod extender;
mod log;
mod oracle;
mod scene;

use std::{fs, ops::Range, path::Path};

use anyhow::{Context, Result};
use oracle::Oracle;
use scene::Scene;
use unpend_verdicts::Report;

use crate::Version;

pub struct Differential<'a> {
    pub version: Version,
    /// One cluster for each.
    pub seeds: Range<u64>,
    pub pods_per_cluster: usize,
    /// Where the record of a cluster with a disagreement is saved.
    pub evidence: &'a Path,
    /// Saves every record there.
    pub keep_all: bool,
}

impl Differential<'_> {
    pub async fn run(&self, mut progress: impl FnMut(&Report)) -> Result<Report> {
        let mut oracle = Oracle::start(self.version).await?;
        let mut report = Report::default();
        for seed in self.seeds.clone() {
            let scene = Scene::generate(seed, self.version, self.pods_per_cluster);
            let record = oracle.ask(scene).await.with_context(|| format!("with seed {seed}"))?;
            let (name, before) = (format!("{}-seed-{seed}.json.gz", self.version), report.disagreements.len());
            report.compare(&name, &record)?;
            if self.keep_all || report.disagreements.len() > before {
                fs::create_dir_all(self.evidence)?;
                record.write(&self.evidence.join(name))?;
            }
            progress(&report);
        }
        Ok(report)
    }
}
