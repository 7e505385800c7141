//! Each verdict that a check can get.

use std::sync::Arc;

use unpend_api::{DiagnosisStatus, SchedulingCheckSpec};
use unpend_diagnose::Diagnosis;
use unpend_model::{Kind, Labels, Owner};

use super::*;
use crate::findings::Answer;

fn check(selector: &str) -> SchedulingCheck {
    let selector = serde_json::from_str(selector).unwrap();
    let mut check = SchedulingCheck::new("gate", SchedulingCheckSpec { selector, ..SchedulingCheckSpec::default() });
    check.metadata.generation = Some(1);
    check
}

fn diagnosed(state: State) -> Outcome {
    let status = DiagnosisStatus { state, ..DiagnosisStatus::default() };
    let diagnosis = Arc::new(Diagnosis { status, public_message: "No room.".into(), blocking: Vec::new() });
    Outcome::Diagnosed(Answer { diagnosis, specs: 0, unchanged_since: Instant::now() })
}

/// The verdict beside a Deployment `web`, labelled `app: web`, that has been stuck for `seconds`.
fn verdict(check: &SchedulingCheck, outcome: Outcome, seconds: i64) -> Option<Verdict> {
    let web = Finding {
        namespace: "shop".into(),
        workload: Owner::new(Kind::Deployment, &"web".into(), ""),
        labels: [Labels::default().with("app", "web")].into(),
        pods: 1,
        since: Time(0),
        outcome,
    };
    judge(check, &[&web], false, Time(seconds))
}

fn health(check: &SchedulingCheck, outcome: Outcome, seconds: i64) -> Option<Health> {
    verdict(check, outcome, seconds).map(|verdict| verdict.health)
}

#[test]
fn a_blocked_workload_stalls_a_check_after_the_grace_period_and_a_waiting_one_never_does() {
    let all = check("null");
    assert_eq!(health(&all, diagnosed(State::Blocked), 120), Some(Health::Reconciling));
    assert_eq!(health(&all, diagnosed(State::Waiting), 9999), Some(Health::Reconciling));
    let stalled =
        Verdict { health: Health::Stalled, reason: "Unexplained", message: "Deployment web: No room.".into() };
    assert_eq!(verdict(&all, diagnosed(State::Blocked), 121), Some(stalled));
}

#[test]
fn only_selected_pods_count() {
    let with = |operator| {
        check(&format!(r#"{{"matchExpressions": [{{"key": "app", "operator": "{operator}", "values": ["web"]}}]}}"#))
    };
    assert_eq!(health(&with("In"), diagnosed(State::Blocked), 999), Some(Health::Stalled));
    assert_eq!(health(&with("NotIn"), diagnosed(State::Blocked), 999), Some(Health::Ready));
    assert_eq!(verdict(&with("Like"), Outcome::NotStuck, 0).unwrap().reason, "InvalidSpec");
}

#[test]
fn a_pod_that_is_only_just_pending_neither_earns_a_pass_nor_undoes_one() {
    let mut all = check("null");
    assert_eq!(health(&all, Outcome::Settling, 0), Some(Health::Reconciling));
    all.status = Some(CheckStatus { observed_generation: 1, conditions: Health::Ready.conditions("NothingStuck", "") });
    assert_eq!(health(&all, Outcome::Settling, 0), Some(Health::Ready));
}

#[test]
fn nothing_is_said_until_the_selected_workloads_are_diagnosed() {
    assert_eq!(health(&check("null"), Outcome::Undiagnosed, 999), None);
}

#[test]
fn a_new_check_cannot_pass_for_the_settle_time() {
    let mut new = check("null");
    new.metadata.uid = Some("1".into());
    let stored = Objects::from([(Default::default(), Arc::new(new.clone()))]);
    let (start, mut settling) = (Instant::now(), Settling::default());
    let health = [0, 4, 5].map(|seconds| {
        let now = start + Duration::from_secs(seconds);
        settling.observe(&stored, Duration::from_secs(5), now);
        judge(&new, &[], settling.holds(&new, now), Time(0)).unwrap().health
    });
    assert_eq!(health, [Health::Reconciling, Health::Reconciling, Health::Ready]);
}
