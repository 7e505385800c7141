//! Times the command line on saved clusters.

use std::{
    fs::{self, File},
    io::Write,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use reqwest::Method;
use unpend_e2e::{Scratch, Unpend};

use super::{
    report::{memory, time},
    stage::{PATIENCE, Stage},
};

/// `diagnose --from` the running cluster's JSON, as the API server serves it.
pub async fn read_a_dump(stage: &Stage, unpend: &Unpend, scratch: &Scratch) -> Result<()> {
    let folder = scratch.dir().join("dump");
    fs::create_dir(&folder)?;
    let mut bytes = 0;
    for (api_version, kind) in stage.cluster.kinds() {
        let api = stage.cluster.api(api_version, kind, None).await?;
        let request = stage.cluster.request(Method::GET, api.resource_url()).timeout(PATIENCE);
        let mut response = request.send().await?.error_for_status()?;
        let mut file = File::create(folder.join(format!("{kind}.json")))?;
        while let Some(chunk) = response.chunk().await? {
            bytes += chunk.len();
            file.write_all(&chunk)?;
        }
    }

    let cost =
        Cost::of(unpend, scratch, &["diagnose", "-A", "-o", "json", "--from", &folder.to_string_lossy()], PATIENCE)
            .await?;
    ensure!(cost.code == Some(1), "diagnose found nothing stuck in the dump");
    fs::remove_dir_all(folder)?;
    let megabytes = bytes as f64 / 1e6;
    let speed = megabytes / cost.time.as_secs_f64();
    stage.table.row(&[
        &format!("`--from` a JSON dump of {megabytes:.0} MB"),
        "",
        &format!("{speed:.0} MB/s ({}, {})", time(cost.time), memory(cost.memory)),
        "",
        "Over 250 MB/s, within the same memory",
    ]);
    Ok(())
}

/// What one command took.
pub struct Cost {
    pub time: Duration,
    /// Read every few milliseconds, so it misses what a command allocates in its very last moment.
    pub memory: u64,
    /// None if it ran out of time.
    pub code: Option<i32>,
}

impl Cost {
    /// Fails if the command could not answer, since giving up is quick.
    pub async fn of(unpend: &Unpend, scratch: &Scratch, args: &[&str], limit: Duration) -> Result<Self> {
        let start = Instant::now();
        let mut process = scratch.spawn("command", unpend.command(args))?;
        let mut memory = 0;
        while start.elapsed() < limit {
            memory = process.peak_memory().unwrap_or(memory);
            if let Some(status) = process.ended()? {
                let time = start.elapsed();
                ensure!(
                    matches!(status.code(), Some(0 | 1)),
                    "unpend {} failed: {}",
                    args.join(" "),
                    process.log_tail()
                );
                return Ok(Self { time, memory, code: status.code() });
            }
            tokio::time::sleep(Duration::from_millis(3)).await;
        }
        Ok(Self { time: limit, memory, code: None })
    }
}
