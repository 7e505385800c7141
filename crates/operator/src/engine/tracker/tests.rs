//! Plays changes against the tracker on a clock of our own.

use unpend_api::DiagnosisStatus;
use unpend_diagnose::{Diagnosis, Settings, stuck_workloads};
use unpend_model::{Key, Pod};

use super::*;

struct Play {
    cluster: Cluster,
    tracker: Tracker,
    changes: Changes,
    now: Instant,
}

const NOW: Time = Time(1_000_000);
const COST: Duration = Duration::from_millis(2);

impl Play {
    fn new(settle: u64) -> Self {
        let now = Instant::now();
        let tracker = Tracker::new(Duration::from_secs(settle), now);
        Self { cluster: Cluster::default(), tracker, changes: Changes::default(), now }
    }

    fn add(&mut self, namespace: &str, name: &str, age: i64) {
        self.cluster.put_pod(Pod { key: Key::new(namespace, name), created: Time(NOW.0 - age), ..Pod::default() });
        let found = stuck_workloads(&self.cluster, &Settings { now: Some(NOW), ..Settings::default() });
        self.tracker.regroup(&self.cluster, found, self.now, NOW);
    }

    /// Lets time pass, runs what is due, and returns those workloads' names.
    fn after(&mut self, millis: u64) -> Vec<String> {
        self.now += Duration::from_millis(millis);
        let run = |job: Job| {
            let name = job.stuck.workload.name.to_string();
            let diagnosis =
                Diagnosis { status: DiagnosisStatus::default(), public_message: String::new(), blocking: Vec::new() };
            let attempt = Attempt { job, diagnosis: Some(diagnosis), cost: COST, has_failed: false };
            (name, attempt)
        };
        let (names, attempts): (_, Vec<_>) = self.tracker.due(self.changes, self.now).into_iter().map(run).unzip();
        attempts.into_iter().for_each(|attempt| self.tracker.record(attempt, self.changes, self.now));
        names
    }

    fn with_200_diagnosed() -> Self {
        let mut play = Self::new(0);
        (0..200).for_each(|i| play.add("shop", &format!("p{i}"), 60));
        assert_eq!(play.after(0).len(), 200);
        play
    }

    fn churn_for_a_minute(&mut self) -> Vec<String> {
        let tick = |_| {
            self.changes.any += 10;
            self.after(100)
        };
        (0..600).flat_map(tick).collect()
    }
}

#[test]
fn a_new_pod_waits_for_the_settle_time_and_an_old_one_does_not() {
    let mut play = Play::new(5);
    play.add("shop", "new", 0);
    play.add("shop", "old", 60);
    assert_eq!(play.after(0), ["old"]);
    assert!(play.after(4900).is_empty());
    assert_eq!(play.after(100), ["new"]);
}

#[test]
fn endless_churn_costs_three_hundredths_of_a_core_and_still_reaches_every_workload() {
    let diagnosed = Play::with_200_diagnosed().churn_for_a_minute();
    assert!(COST * diagnosed.len() as u32 <= Duration::from_secs(60) * 3 / 100, "{}", diagnosed.len());
    assert_eq!(diagnosed.iter().unique().count(), 200);
}

#[test]
fn a_new_workload_or_a_node_is_answered_at_once_even_during_churn() {
    let mut play = Play::with_200_diagnosed();
    play.churn_for_a_minute();
    play.add("shop", "new", 0);
    assert_eq!(play.after(0)[0], "new");
    play.changes.structure += 1;
    assert_eq!(play.after(500).len(), 201);
}

#[test]
fn a_flood_in_one_namespace_does_not_delay_another() {
    let mut play = Play::new(0);
    play.add("shop", "web", 60);
    play.now += Duration::from_secs(1);
    (0..50).for_each(|i| play.add("flood", &format!("p{i}"), 60));
    assert!(play.after(0)[..2].contains(&"web".to_owned()));
}

#[test]
fn a_diagnosis_that_comes_out_the_same_is_no_news() {
    let mut play = Play::with_200_diagnosed();
    assert!(play.tracker.take_news());
    assert!(!play.churn_for_a_minute().is_empty());
    assert!(!play.tracker.take_news());
}
