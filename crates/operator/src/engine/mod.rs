//! The loop that turns the mirror into findings.

mod attempt;
mod budget;
mod changes;
mod tracker;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use unpend_diagnose::{merge_blocking, stuck_workloads};
use unpend_live::View;
use unpend_model::{Cluster, Time};

use self::changes::Changes;
use self::tracker::Tracker;
use crate::findings::{Answer, Finding, Findings, Outcome, wall_clock};
use crate::operator::Operator;

/// Changes are batched for this long.
const TICK: Duration = Duration::from_millis(100);
/// Diagnosing stops after this long, to publish what is done and to look for work that is more urgent.
const SLICE: Duration = Duration::from_millis(400);
/// A watch that has just resumed is still delivering what it missed.
const CATCH_UP: Duration = Duration::from_secs(1);
const MOST_THREADS: usize = 4;

pub(crate) async fn run(operator: Arc<Operator>) {
    let mut engine = Engine::new(&operator);
    let mut interruptions = 0;
    let mut was_synced = false;
    let mut act_from = Instant::now();
    while operator.mirror.is_alive() {
        operator.metrics.beat();
        let view = operator.mirror.view();
        let is_synced = view.lagging().next().is_none();
        if is_synced && !was_synced {
            tracing::info!(nodes = view.cluster.nodes.all().len(), pods = view.cluster.pods.len(), "in sync");
        }
        if view.interruptions != interruptions || (!is_synced && interruptions > 0) {
            act_from = Instant::now() + CATCH_UP;
        }
        (was_synced, interruptions) = (is_synced, view.interruptions);

        let mut has_more = false;
        if !operator.leadership.is_held() {
            if operator.findings.send_if_modified(|findings| findings.take().is_some()) {
                engine = Engine::new(&operator);
            }
        } else if is_synced && act_from <= Instant::now() {
            has_more = engine.step(&view).await;
        } else if let Some(last) = operator.findings_to_write() {
            operator.findings.send_replace(Some(Arc::new(Findings { is_current: false, ..(*last).clone() })));
            engine.grouping = None;
        }
        // A snapshot that is held makes each update copy what it touches.
        drop(view);
        if !has_more {
            sleep(TICK).await;
        }
    }
}

struct Engine<'a> {
    operator: &'a Operator,
    tracker: Tracker,
    threads: usize,
    grouping: Option<Grouping>,
}

/// The last search for stuck workloads.
struct Grouping {
    changes: Changes,
    at: Instant,
    cost: Duration,
}

impl<'a> Engine<'a> {
    fn new(operator: &'a Operator) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        Self { operator, tracker: Tracker::new(operator.settings.settle, Instant::now()), threads, grouping: None }
    }

    /// Says whether urgent work is left.
    async fn step(&mut self, view: &View) -> bool {
        let changes = Changes::of(view);
        let started = Instant::now();
        if self.grouping.as_ref().is_none_or(|last| last.is_outdated(changes, started)) {
            let (cluster, settings) = (view.cluster.clone(), attempt::settings(self.operator));
            let found = spawn_blocking(move || stuck_workloads(&cluster, &settings)).await;
            let found = found.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            self.tracker.regroup(&view.cluster, found, started, wall_clock());
            self.grouping = Some(Grouping { changes, at: started, cost: started.elapsed() });
        }

        let end = Instant::now() + SLICE;
        let jobs = self.tracker.due(changes, Instant::now());
        let operator = self.operator;
        let in_time = jobs.into_iter().take_while(|_| Instant::now() < end);
        let attempts = futures::stream::iter(in_time).map(|job| attempt::diagnose(operator, &view.cluster, job));
        let mut attempts = attempts.buffer_unordered(self.threads);
        while let Some(attempt) = attempts.next().await {
            self.tracker.record(attempt, changes, Instant::now());
        }

        if self.tracker.take_news() || operator.findings_to_write().is_none() {
            operator.findings.send_replace(Some(Arc::new(self.findings(&view.cluster))));
        }
        Instant::now() >= end
    }

    fn findings(&self, cluster: &Cluster) -> Findings {
        let stuck = self.tracker.findings();
        let is_complete = !stuck.iter().any(|finding| matches!(finding.outcome, Outcome::Undiagnosed));
        let blocking = is_complete.then(|| blocking(cluster, &stuck));
        Findings { is_current: true, stuck, blocking }
    }
}

impl Grouping {
    /// The longer that it took, the longer it stands, so that a lost zone leaves time for diagnosing.
    fn is_outdated(&self, changes: Changes, now: Instant) -> bool {
        let rest = (self.cost * 100).min(Duration::from_millis(400)).max(self.cost * 4);
        now - self.at >= if changes.membership == self.changes.membership { Duration::from_secs(5) } else { rest }
    }
}

fn blocking(cluster: &Cluster, stuck: &[Arc<Finding>]) -> Vec<Arc<Finding>> {
    let answers = stuck.iter().filter_map(|finding| finding.answer());
    let merged = merge_blocking(answers.flat_map(|answer| &answer.diagnosis.blocking));
    // The garbage collector would delete such a workload's diagnosis as fast as we wrote it.
    let is_going = |namespace: &_, workload: &_| cluster.workload(namespace, workload).is_some_and(|it| it.terminating);
    let wanted = merged.into_iter().filter(|(namespace, workload, _)| {
        tracker::takes_diagnoses(cluster, namespace) && !is_going(namespace, workload)
    });
    let finding = |(namespace, workload, diagnosis)| {
        let answer = Answer { diagnosis: Arc::new(diagnosis), specs: 0, unchanged_since: Instant::now() };
        let outcome = Outcome::Diagnosed(answer);
        Arc::new(Finding { namespace, workload, labels: Arc::default(), pods: 0, since: Time::default(), outcome })
    };
    wanted.map(finding).collect()
}
