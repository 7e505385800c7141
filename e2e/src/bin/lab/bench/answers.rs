//! How quickly an answer comes.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use unpend_e2e::{Metrics, objects::each, until};

use super::{
    app::{PROBE_NAMESPACE, Probe},
    plan::PODS_PER_NODE,
    report::{ratio, time},
    stage::Stage,
};

const PODS: usize = 30;

/// How many workloads [`latency`] leaves stuck.
pub const STUCK: usize = 200;

/// One complete diagnosis against one failed scheduling attempt, each by the program's own histogram.
pub async fn attempts(stage: &mut Stage) -> Result<()> {
    let ours =
        async |stage: &Stage| Spent::read(&stage.operator.metrics().await?, "unpend_diagnosis_duration_seconds", &[]);
    let theirs = async |stage: &Stage| {
        let name = "scheduler_scheduling_attempt_duration_seconds";
        until("the scheduler's metrics", async || {
            Spent::read(&stage.cluster.scheduler_metrics().await?, name, &["result=\"unschedulable\""])
        })
        .await
    };
    for probe in stage.plan.probes() {
        stage.lull().await?;
        let (our_start, their_start) = (ours(stage).await?, theirs(stage).await?);

        // They take turns. That also has unpend search for victims before the scheduler has settled the matter.
        stage.cluster.scheduler()?.signal("STOP")?;
        let mut stuck = Vec::new();
        for _ in 0..PODS {
            stuck.push(stage.probe(probe, PROBE_NAMESPACE).await?);
        }
        let mut verified = 0;
        for workload in &stuck {
            let status = workload.diagnosis(&stage.cluster).await?;
            verified += usize::from(each(&status["remedies"]).any(|remedy| remedy["verified"] == true));
        }
        let (our_mean, diagnoses) = ours(stage).await?.mean_since(our_start)?;

        stage.cluster.scheduler()?.signal("CONT")?;
        for workload in &stuck {
            workload.verdict(&stage.cluster).await?;
        }
        let (their_mean, attempts) = theirs(stage).await?.mean_since(their_start)?;
        for workload in &stuck {
            workload.delete(&stage.cluster).await?;
        }

        stage.table.row(&[
            &format!("One pod blocked by {}", probe.title()),
            &format!("{} (mean of {attempts})", time(their_mean)),
            &format!("{} (mean of {diagnoses}; {verified} of {PODS} with a verified remedy)", time(our_mean)),
            &ratio(their_mean.as_secs_f64(), our_mean.as_secs_f64()),
            "20×",
        ]);
    }
    Ok(())
}

/// From a pod's creation, which is a little before it turns unschedulable, until its diagnosis can be read.
pub async fn latency(stage: &mut Stage) -> Result<()> {
    stage.lull().await?;
    let mut waits = Vec::new();
    for index in 0..STUCK {
        let workload = stage.probe(Probe::Resources, &format!("team-{}", index % PODS_PER_NODE)).await?;
        let start = Instant::now();
        workload.diagnosis(&stage.cluster).await?;
        waits.push(start.elapsed());
        workload.verdict(&stage.cluster).await?;
        // A backlog here would measure the write limit.
        tokio::time::sleep(Duration::from_millis(250).saturating_sub(start.elapsed())).await;
    }
    waits.sort();
    let percentile = |percent: usize| time(waits[(STUCK * percent).div_ceil(100) - 1]);
    let figures = format!("p50 {}, p99 {} (of {STUCK})", percentile(50), percentile(99));
    stage.table.row(&["A stuck pod's creation to its stored diagnosis", "", &figures, "", "p99 under 1 s"]);
    Ok(())
}

/// The totals of a histogram.
#[derive(Clone, Copy)]
struct Spent {
    seconds: f64,
    count: f64,
}

impl Spent {
    fn read(metrics: &Metrics, histogram: &str, labels: &[&str]) -> Result<Self> {
        let total =
            |part| metrics.sum(&format!("{histogram}_{part}"), labels).with_context(|| format!("no {histogram}"));
        Ok(Self { seconds: total("sum")?, count: total("count")? })
    }

    fn mean_since(self, earlier: Self) -> Result<(Duration, f64)> {
        let count = self.count - earlier.count;
        ensure!(count > 0.0, "nothing was timed");
        Ok((Duration::from_secs_f64((self.seconds - earlier.seconds) / count), count))
    }
}
