//! Puts every remedy that unpend calls verified to the real scheduler, over generated stuck workloads.

mod by_hand;
mod scenario;
mod trouble;

use std::{cell::RefCell, collections::BTreeMap, fmt, fs, ops::Range, path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{
    Cluster, Unpend, Workload,
    objects::{each, text},
    until_within,
};
use scenario::Scenario;

/// What came of a run.
#[derive(Debug, Default)]
pub struct Trial {
    /// Seeds whose workload the real cluster rolled out unaided.
    pub healthy: usize,
    pub stuck: usize,
    pub with_verified_remedy: usize,
    pub remedies_tried: usize,
    pub by_reason: BTreeMap<String, usize>,
    /// Stuck workloads that got no verified remedy.
    pub unhelped: Vec<String>,
    /// Verified remedies that did not work, and answers that the real cluster contradicted.
    pub failures: Vec<String>,
}

/// How to conduct a trial.
pub struct Rules<'a> {
    pub unpend: &'a Unpend,
    /// How long a remedy may take before it has failed.
    pub patience: Duration,
    /// Where to save the cluster as it was diagnosed, whenever something fails.
    pub evidence: &'a Path,
}

impl Trial {
    pub async fn run(seeds: Range<u64>, rules: &Rules<'_>) -> Result<Self> {
        let trial = RefCell::new(Self::default());
        crate::Case::share(seeds, async |cluster, seed| {
            match try_seed(cluster, seed, rules).await {
                Ok(outcome) => trial.borrow_mut().count(seed, outcome),
                Err(error) => trial.borrow_mut().failures.push(format!("seed {seed} could not be played: {error:#}")),
            }
            Ok(())
        })
        .await?;
        Ok(trial.into_inner())
    }

    fn count(&mut self, seed: u64, outcome: Outcome) {
        // A long run takes a while, and may be interrupted.
        let reason = outcome.cause.as_ref().map_or("not stuck", |cause| text(&cause["reason"]));
        eprintln!("seed {seed}: {reason}, {} remedies tried, failures: {:?}", outcome.tried, outcome.failures);
        self.failures.extend(outcome.failures.iter().map(|failure| format!("seed {seed}: {failure}")));
        let Some(cause) = outcome.cause else {
            self.healthy += 1;
            return;
        };
        self.stuck += 1;
        self.remedies_tried += outcome.tried;
        *self.by_reason.entry(text(&cause["reason"]).into()).or_default() += 1;
        if outcome.tried > 0 {
            self.with_verified_remedy += 1;
        } else {
            self.unhelped.push(format!("seed {seed}: {}", text(&cause["message"])));
        }
    }
}

#[derive(Default)]
struct Outcome {
    /// None if the workload was not stuck.
    cause: Option<Value>,
    tried: usize,
    failures: Vec<String>,
}

async fn try_seed(cluster: &Cluster, seed: u64, rules: &Rules<'_>) -> Result<Outcome> {
    let scenario = Scenario::generate(seed);
    let mut outcome = Outcome::default();
    // A remedy changes the cluster and names its pods, so each gets a fresh play and a fresh diagnosis.
    for nth in 0.. {
        scenario.play(cluster).await?;
        let dump = cluster.dump().await?;
        let mut fail = |failure: anyhow::Error| {
            let saved = rules.evidence.join(format!("seed-{seed}-{nth}.json"));
            outcome.failures.push(format!("{failure:#}\n    ({})", saved.display()));
            fs::create_dir_all(rules.evidence).and_then(|()| fs::write(saved, dump.to_string()))
        };

        // A DaemonSet that no node suits wants no pods, and is not stuck.
        let wants_none =
            |it: &Value| Workload::of(it) == scenario.workload && it["status"]["desiredNumberScheduled"] == 0;
        let is_stuck =
            scenario.workload.ensure_rolled_out(cluster).await.is_err() && !each(&dump["items"]).any(wants_none);
        let diagnose = async || rules.unpend.run_on(cluster, &["diagnose", "-A", "-o", "json"]).await?.json();
        let mut list = diagnose().await?;
        if is_stuck && scenario.workload.diagnosis(&list).is_err() {
            // A pod that no scheduler has looked at counts as stuck only after five seconds.
            tokio::time::sleep(Duration::from_secs(6)).await;
            list = diagnose().await?;
        }
        let status = match (scenario.workload.diagnosis(&list), is_stuck) {
            (Ok(diagnosis), true) => &diagnosis["status"],
            (Err(_), false) => break,
            (Ok(diagnosis), false) => {
                fail(anyhow::anyhow!("it runs, yet was diagnosed: {}", diagnosis["status"]["rootCause"]))?;
                break;
            }
            (Err(missing), true) => {
                fail(missing)?;
                outcome.cause.get_or_insert_default();
                break;
            }
        };
        let verified: Vec<_> = each(&status["remedies"]).filter(|remedy| remedy["verified"] == true).collect();
        if let Some(remedy) = verified.get(nth) {
            if let Err(error) = try_remedy(cluster, &scenario, remedy, rules.patience).await {
                fail(error.context(format!("{} did not work", remedy)))?;
            }
            outcome.tried += 1;
        }
        outcome.cause.get_or_insert_with(|| status["rootCause"].clone());
        if nth + 1 >= verified.len() {
            break;
        }
    }
    Ok(outcome)
}

async fn try_remedy(cluster: &Cluster, scenario: &Scenario, remedy: &Value, patience: Duration) -> Result<()> {
    let mut running = Vec::new();
    for neighbour in &scenario.neighbours {
        if neighbour.ensure_rolled_out(cluster).await.is_ok() {
            running.push(neighbour);
        }
    }
    match remedy["command"].as_str() {
        Some(command) => paste(cluster, command, &scenario.workload, patience).await?,
        None => {
            by_hand::follow(cluster, scenario, remedy).await?;
            rolled_out(cluster, &scenario.workload, patience).await?;
        }
    }
    // Only a raised priority is meant to cost the neighbours their place.
    if !remedy.to_string().contains("priorityClassName") {
        for neighbour in running {
            rolled_out(cluster, neighbour, patience).await.context("it stranded a neighbour")?;
        }
    }
    Ok(())
}

/// Runs a remedy's command in a POSIX shell, and waits for the workload to roll out completely.
pub async fn paste(cluster: &Cluster, command: &str, workload: &Workload, patience: Duration) -> Result<()> {
    let output = tokio::time::timeout(patience, cluster.sh(command)).await.context("the command did not end")??;
    ensure!(output.code == 0, "the command exited with {}: {}", output.code, output.stderr);
    rolled_out(cluster, workload, patience).await
}

async fn rolled_out(cluster: &Cluster, workload: &Workload, patience: Duration) -> Result<()> {
    until_within(patience, "the rollout", async || workload.ensure_rolled_out(cluster).await).await
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (heading, lines) in [("No verified remedy", &self.unhelped), ("Failed", &self.failures)] {
            lines.iter().try_for_each(|line| writeln!(f, "{heading}: {line}"))?;
        }
        writeln!(
            f,
            "{} workloads were stuck and {} were not. By reason: {:?}",
            self.stuck, self.healthy, self.by_reason
        )?;
        let share = 100.0 * self.with_verified_remedy as f64 / self.stuck.max(1) as f64;
        writeln!(f, "{} of the stuck ({share:.0}%) got a verified remedy.", self.with_verified_remedy)?;
        write!(f, "{} verified remedies were tried; there were {} failures.", self.remedies_tried, self.failures.len())
    }
}
