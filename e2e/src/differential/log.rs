//! Follows the scheduler's log, which has its scores and the end of each attempt.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

const PATIENCE: Duration = Duration::from_secs(180);

pub(super) struct Log {
    file: BufReader<File>,
    /// A line that the scheduler is still writing.
    partial: String,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { file: BufReader::new(File::open(path)?), partial: String::new() })
    }

    /// Waits for the pod's attempt to fail, as each does. Gives the error, and the scores by node and plugin.
    pub async fn outcome(&mut self, pod: &str) -> Result<(String, BTreeMap<String, BTreeMap<String, i64>>)> {
        let (about, start) = (format!(" pod=\"{pod}\""), Instant::now());
        let mut scores: BTreeMap<String, BTreeMap<String, i64>> = BTreeMap::new();
        loop {
            self.file.read_line(&mut self.partial)?;
            if !self.partial.ends_with('\n') {
                ensure!(start.elapsed() < PATIENCE, "the scheduler has not tried {pod}");
                tokio::time::sleep(Duration::from_millis(2)).await;
                continue;
            }
            let line = std::mem::take(&mut self.partial);
            let Some((_, event)) = line.split_once("] \"").filter(|_| line.contains(&about)) else { continue };
            if event.starts_with("Plugin scored node for pod") {
                scores
                    .entry(field(event, "node")?)
                    .or_default()
                    .insert(field(event, "plugin")?, field(event, "score")?);
            } else if event.starts_with("Unable to schedule pod") || event.starts_with("Error scheduling pod") {
                return Ok((field(event, "err")?, scores));
            }
        }
    }
}

/// The log quotes its values as JSON does.
fn field<T: DeserializeOwned>(event: &str, key: &str) -> Result<T> {
    let value = event.split_once(&format!(" {key}=")).map(|(_, rest)| serde_json::Deserializer::from_str(rest));
    value.and_then(|value| value.into_iter().next()?.ok()).with_context(|| format!("no {key} in the log's {event}"))
}
