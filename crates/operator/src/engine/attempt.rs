//! Runs one diagnosis off the async threads, so that neither a panic nor an endless search stops the rest.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio::time::timeout;
use unpend_api::{DiagnosisStatus, RootCause};
use unpend_diagnose::{Diagnosis, Stuck};
use unpend_model::Cluster;

use super::tracker::Job;
use crate::findings::wall_clock;
use crate::operator::Operator;

pub(super) struct Attempt {
    pub job: Job,
    pub diagnosis: Option<Diagnosis>,
    pub cost: Duration,
    pub has_failed: bool,
}

pub(super) async fn diagnose(operator: &Operator, cluster: &Cluster, job: Job) -> Attempt {
    let limit = operator.settings.diagnosis_timeout;
    let (cluster, stuck, settings) = (cluster.clone(), job.stuck.clone(), settings(operator));
    let (diagnoser, running) = (operator.settings.diagnoser, Arc::clone(&job.running));
    let work = spawn_blocking(move || {
        let _running = running;
        let started = Instant::now();
        (diagnoser(&cluster, &stuck, &settings), started.elapsed())
    });

    let started = Instant::now();
    let report = |cause: &'static str| {
        let Stuck { namespace, workload, .. } = &*job.stuck;
        tracing::error!(%namespace, kind = %workload.kind, name = %workload.name, cause, "a diagnosis failed");
        operator.metrics.count_failure(cause);
    };
    // A diagnosis watches its own deadline and keeps what it has. This is for one that does not come back.
    let (diagnosis, cost, has_failed) = match timeout(limit + Duration::from_secs(2), work).await {
        Ok(Ok((diagnosis, cost))) => {
            if cost > limit {
                report("timeout");
            }
            (diagnosis, cost, false)
        }
        Ok(Err(_)) => {
            report("panic");
            (Some(apology(&job.stuck, "failed on an error of its own")), started.elapsed(), true)
        }
        Err(_) => {
            report("timeout");
            (Some(apology(&job.stuck, "ran out of time")), started.elapsed(), true)
        }
    };
    operator.metrics.observe_diagnosis(cost);
    Attempt { job, diagnosis, cost, has_failed }
}

/// The settings for a diagnosis that starts now.
pub(super) fn settings(operator: &Operator) -> unpend_diagnose::Settings {
    let deadline = Some(Instant::now() + operator.settings.diagnosis_timeout);
    unpend_diagnose::Settings { now: Some(wall_clock()), deadline, ..operator.settings.diagnosis.clone() }
}

/// The workload is stuck all the same, so it is reported and fails its checks.
fn apology(stuck: &Stuck, what_happened: &str) -> Diagnosis {
    let message = format!(
        "unpend {what_happened} while it diagnosed this workload; `kubectl describe` has the scheduler's reason."
    );
    let mut status = DiagnosisStatus {
        pending_pods: stuck.pods.len().try_into().unwrap_or(u32::MAX),
        root_cause: RootCause {
            pattern: Some("DiagnosisFailed".into()),
            message: message.clone(),
            ..RootCause::default()
        },
        unknowns: vec!["The diagnosis did not finish. The operator's log says more.".to_owned()],
        ..DiagnosisStatus::default()
    };
    status.finish();
    Diagnosis { status, public_message: message, blocking: Vec::new() }
}
