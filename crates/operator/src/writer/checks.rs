//! Judges each SchedulingCheck, and plans the writes of their statuses.

use std::time::{Duration, Instant};

use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use kube::ResourceExt;
use rustc_hash::FxHashMap;
use unpend_api::{CheckStatus, Health, SchedulingCheck, State};
use unpend_model::{LabelSelector, Operator, Requirement, Time};

use super::history::History;
use super::meaning::{Change, stamp, without_figures};
use super::request::Write;
use crate::findings::{Finding, Findings, Outcome};
use crate::stored::Objects;

pub(super) fn plan(
    findings: &Findings,
    stored: &Objects<SchedulingCheck>,
    history: &History,
    settling: &Settling,
    now: Instant,
    wall_clock: Time,
) -> Vec<Write> {
    if stored.is_empty() {
        return Vec::new();
    }
    let by_namespace = findings.stuck.iter().map(AsRef::as_ref).into_group_map_by(|finding| &finding.namespace);
    let writes = stored.iter().filter(|(key, _)| history.may_write(key, now)).filter_map(|(key, check)| {
        let stuck = by_namespace.get(&key.namespace).map_or(&[][..], |findings| findings);
        let verdict = judge(check, stuck, settling.holds(check, now), wall_clock)?;
        let old = check.status.clone().unwrap_or_default();
        let mut new = CheckStatus {
            observed_generation: check.metadata.generation.unwrap_or(1),
            conditions: verdict.health.conditions(verdict.reason, &verdict.message),
        };
        stamp(&mut new.conditions, &old.conditions);
        let change = if gist(&old) == gist(&new) { Change::Figures } else { Change::Meaning };
        let is_due = old != new && (change == Change::Meaning || history.may_refresh(key, None, now));
        is_due.then(|| Write::Check {
            object: Box::new(SchedulingCheck { status: Some(new), ..(**check).clone() }),
            change,
        })
    });
    writes.collect()
}

/// The message begins with the workload, before a colon. What follows may change with every pod that comes or goes.
fn gist(status: &CheckStatus) -> impl PartialEq {
    let subject = |message| without_figures(str::split(message, ':').next().unwrap_or_default());
    let conditions = status.conditions.iter().map(|it| (&it.type_, &it.status, &it.reason, subject(&it.message)));
    (status.observed_generation, conditions.collect_vec())
}

const SETTLING: &str = "Settling";

#[derive(Debug, PartialEq)]
struct Verdict {
    health: Health,
    reason: &'static str,
    message: String,
}

/// `None` while it depends on a diagnosis that has not run yet.
fn judge(check: &SchedulingCheck, stuck: &[&Finding], is_new: bool, now: Time) -> Option<Verdict> {
    let verdict = |health, reason, message: &str| Some(Verdict { health, reason, message: message.to_owned() });
    let (selector, grace) = match read_spec(check) {
        Ok(spec) => spec,
        Err(problem) => return verdict(Health::Stalled, "InvalidSpec", &problem),
    };
    if is_new {
        return verdict(Health::Reconciling, SETTLING, "Waiting for the application's pods to appear.");
    }
    let is_selected = |finding: &&&Finding| selector.is_empty() || finding.labels.iter().any(|it| selector.matches(it));
    let selected = stuck.iter().filter(is_selected).collect_vec();
    let diagnosed = selected.iter().filter_map(|finding| {
        let diagnosis = &finding.answer()?.diagnosis;
        // Timestamps are cut to the second, so the last second may not have passed.
        let stuck_for = Duration::from_secs((now.seconds_since(finding.since) - 1).try_into().unwrap_or(0));
        let has_failed = diagnosis.status.state != State::Waiting && stuck_for >= grace;
        Some((!has_failed, finding.since, &finding.workload, diagnosis))
    });
    let diagnosed =
        diagnosed.sorted_by_key(|&(is_in_grace, since, workload, _)| (is_in_grace, since, workload)).collect_vec();
    let has = |outcome: fn(&Outcome) -> bool| selected.iter().any(|finding| outcome(&finding.outcome));
    let was_ready = check.status.iter().filter(|status| Some(status.observed_generation) == check.metadata.generation);
    let was_ready =
        was_ready.flat_map(|status| &status.conditions).any(|it| it.type_ == "Ready" && it.status == "True");

    match diagnosed.first() {
        _ if has(|outcome| matches!(outcome, Outcome::Undiagnosed)) => None,
        Some((is_in_grace, _, workload, diagnosis)) => {
            let mut message = format!("{} {}: {}", workload.kind, workload.name, diagnosis.public_message);
            if diagnosed.len() > 1 {
                message += &format!(" {} selected workloads are stuck in all.", diagnosed.len());
            }
            let health = if *is_in_grace { Health::Reconciling } else { Health::Stalled };
            verdict(health, diagnosis.status.root_cause.reason.as_str(), &message)
        }
        // Every new pod is Pending for a moment. That does not undo a pass, but neither does it earn one.
        None if !was_ready && has(|outcome| matches!(outcome, Outcome::Settling | Outcome::Placing)) => {
            verdict(Health::Reconciling, "PodsPending", "Selected pods are waiting for the scheduler.")
        }
        None => verdict(Health::Ready, "NothingStuck", "No selected pod is stuck."),
    }
}

fn read_spec(check: &SchedulingCheck) -> Result<(LabelSelector, Duration), String> {
    let grace = humantime::parse_duration(&check.spec.grace_period)
        .map_err(|error| format!("spec.gracePeriod is not a duration such as 2m: {error}."))?;
    let Some(selector) = &check.spec.selector else { return Ok((LabelSelector::default(), grace)) };
    let labels = selector.match_labels.iter().flatten().map(|(key, value)| (key.into(), value.into())).collect();
    let expressions = selector.match_expressions.iter().flatten().map(read_requirement).try_collect()?;
    Ok((LabelSelector { labels, expressions }, grace))
}

fn read_requirement(rule: &meta::LabelSelectorRequirement) -> Result<Requirement, String> {
    let values = rule.values.as_deref().unwrap_or_default();
    let operator = match (rule.operator.as_str(), values.is_empty()) {
        ("In", false) => Operator::In,
        ("NotIn", false) => Operator::NotIn,
        ("Exists", true) => Operator::Exists,
        ("DoesNotExist", true) => Operator::DoesNotExist,
        _ => {
            let key = &rule.key;
            return Err(format!(
                "spec.selector needs, for {key}, In or NotIn with values, or Exists or DoesNotExist without."
            ));
        }
    };
    Ok(Requirement::new(&rule.key.as_str().into(), operator, values.iter().map(Into::into)))
}

/// When each check may first pass, by its UID: a new one must not pass before its application's pods exist.
#[derive(Default)]
pub(super) struct Settling(FxHashMap<String, Instant>);

impl Settling {
    pub fn observe(&mut self, stored: &Objects<SchedulingCheck>, settle: Duration, now: Instant) {
        let is_new = |check: &&SchedulingCheck| {
            check.status.iter().flat_map(|status| &status.conditions).all(|condition| condition.reason == SETTLING)
        };
        let uids = stored.values().map(AsRef::as_ref).filter(is_new).filter_map(ResourceExt::uid);
        self.0 = uids.map(|uid| self.0.remove_entry(&uid).unwrap_or((uid, now + settle))).collect();
    }

    fn holds(&self, check: &SchedulingCheck, now: Instant) -> bool {
        check.metadata.uid.as_ref().and_then(|uid| self.0.get(uid)).is_some_and(|until| now < *until)
    }
}

#[cfg(test)]
mod tests;
