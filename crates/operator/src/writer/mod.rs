//! Brings the stored diagnoses and checks into line with the findings, quietly.

mod caps;
mod checks;
mod diagnoses;
mod event;
mod history;
mod meaning;
mod request;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use k8s_openapi::api::core::v1::Event;
use tokio::task::JoinSet;
use unpend_api::{SchedulingCheck, SchedulingDiagnosis};
use unpend_live::{Backoff, RequestError};

use self::history::History;
use self::request::{Done, Sender, Write};
use crate::error::GRANT;
use crate::findings::{Findings, wall_clock};
use crate::operator::Operator;
use crate::stored::Objects;

/// Enough to reach the write rate on a slow server, and few enough that a new plan takes effect at once.
const IN_FLIGHT: usize = 4;
/// Events wait for a free moment; beyond this many, the oldest are dropped.
const MOST_EVENTS: usize = 1000;

pub(crate) async fn run(operator: Arc<Operator>) {
    let mut news = operator.findings.subscribe();
    let mut writer = Writer::new(&operator);
    loop {
        tokio::select! {
            Some(done) = writer.in_flight.join_next() => {
                writer.record(done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())));
            }
            _ = news.changed() => {}
            () = tokio::time::sleep(Duration::from_millis(200)) => {}
        }
        writer.step();
    }
}

struct Writer {
    operator: Arc<Operator>,
    sender: Arc<Sender>,
    diagnoses: History,
    agreed: diagnoses::Agreed,
    checks: History,
    settling: checks::Settling,
    /// What the queue was planned from, and when.
    planned: Option<(Inputs, Instant)>,
    queue: VecDeque<Write>,
    events: VecDeque<Event>,
    in_flight: JoinSet<Done>,
    /// A server in trouble gets a rest from every write, not only from the one that failed.
    backoff: Backoff,
    rest_until: Instant,
    last_complaint: Option<Instant>,
}

struct Inputs {
    findings: Arc<Findings>,
    diagnoses: Arc<Objects<SchedulingDiagnosis>>,
    checks: Arc<Objects<SchedulingCheck>>,
}

impl Writer {
    fn new(operator: &Arc<Operator>) -> Self {
        Self {
            operator: operator.clone(),
            sender: Arc::new(Sender::new(operator.clone())),
            diagnoses: History::default(),
            agreed: diagnoses::Agreed::default(),
            checks: History::default(),
            settling: checks::Settling::default(),
            planned: None,
            queue: VecDeque::new(),
            events: VecDeque::new(),
            in_flight: JoinSet::new(),
            backoff: Backoff::default(),
            rest_until: Instant::now(),
            last_complaint: None,
        }
    }

    fn step(&mut self) {
        let now = Instant::now();
        let Some(inputs) = self.inputs() else {
            self.planned = None;
            self.queue.clear();
            return;
        };
        if self.is_plan_outdated(&inputs, now) {
            self.plan(inputs, now);
        }
        while self.in_flight.len() < IN_FLIGHT && self.rest_until <= now {
            let Some(write) =
                self.queue.pop_front().or_else(|| self.events.pop_front().map(Box::new).map(Write::Event))
            else {
                break;
            };
            if let Some(history) = self.history_of(&write) {
                history.begin(write.key());
            }
            self.in_flight.spawn(self.sender.clone().send(write));
        }
    }

    /// `None` unless we lead and every watch is in sync.
    fn inputs(&self) -> Option<Inputs> {
        let Operator { diagnoses, checks, .. } = &*self.operator;
        let findings = self.operator.findings_to_write()?;
        Some(Inputs { findings, diagnoses: diagnoses.objects()?, checks: checks.objects()? })
    }

    /// Grace periods and retries come due without any change.
    fn is_plan_outdated(&self, new: &Inputs, now: Instant) -> bool {
        let Some((old, at)) = &self.planned else { return true };
        let stored_changed = !Arc::ptr_eq(&old.diagnoses, &new.diagnoses) || !Arc::ptr_eq(&old.checks, &new.checks);
        !Arc::ptr_eq(&old.findings, &new.findings)
            || now - *at >= Duration::from_millis(if stored_changed { 200 } else { 1000 })
    }

    fn plan(&mut self, inputs: Inputs, now: Instant) {
        let settings = &self.operator.settings;
        self.diagnoses.observe(&inputs.diagnoses, now);
        self.checks.observe(&inputs.checks, now);
        self.settling.observe(&inputs.checks, settings.settle, now);
        let plan =
            diagnoses::plan(&inputs.findings, &inputs.diagnoses, &self.diagnoses, &mut self.agreed, settings, now);
        let checks = checks::plan(&inputs.findings, &inputs.checks, &self.checks, &self.settling, now, wall_clock());
        self.operator.metrics.set_dropped(plan.dropped);
        // Taking turns, so that a flood of one sort starves no other.
        self.queue = plan.changes.into_iter().interleave(checks.into_iter().interleave(plan.deletions)).collect();
        self.queue.extend(plan.refreshes);
        self.planned = Some((inputs, now));
    }

    fn record(&mut self, Done { write, result }: Done) {
        let (now, refresh) = (Instant::now(), self.operator.settings.refresh);
        if let Some(history) = self.history_of(&write) {
            history.end(&write, &result, refresh, now);
        }
        match (result, write) {
            (Ok(_), write) => {
                self.backoff = Backoff::default();
                if let Write::Diagnosis { event: Some(event), .. } = write {
                    self.events.drain(..self.events.len().saturating_sub(MOST_EVENTS - 1));
                    self.events.push_back(*event);
                }
            }
            (Err(error), write) => {
                self.complain(&write, &error, now);
                if matches!(error.code(), None | Some(401 | 429 | 500..)) {
                    self.rest_until = self.rest_until.max(now + self.backoff.delay_after(&error));
                    if let Write::Event(event) = write {
                        self.events.push_back(*event);
                    }
                }
            }
        }
    }

    /// The metrics count every failure. The log has one every few seconds.
    fn complain(&mut self, write: &Write, error: &RequestError, now: Instant) {
        let (resource, object) = (write.resource(), write.key());
        // Someone else was quicker, and the watch will show what they did.
        let is_race = matches!(error.code(), Some(404 | 409));
        if is_race || self.last_complaint.is_some_and(|last| now - last < Duration::from_secs(5)) {
            return tracing::debug!(resource, %object, %error, "cannot write");
        }
        self.last_complaint = Some(now);
        match error {
            RequestError::Refused { code: 403, message, .. } if message.contains(" cannot ") => {
                tracing::warn!(resource, %object, "a permission is missing: {message}. {GRANT}");
            }
            _ => tracing::warn!(resource, %object, %error, "cannot write"),
        }
    }

    fn history_of(&mut self, write: &Write) -> Option<&mut History> {
        match write {
            Write::Diagnosis { .. } | Write::Delete(_) => Some(&mut self.diagnoses),
            Write::Check { .. } => Some(&mut self.checks),
            Write::Event(_) => None,
        }
    }
}
