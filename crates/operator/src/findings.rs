//! What the engine knows about every stuck workload. The writer and the metrics read it.

use std::sync::Arc;
use std::time::Instant;

use unpend_api::WorkloadRef;
use unpend_diagnose::Diagnosis;
use unpend_model::{Labels, Owner, Sym, Time};

#[derive(Clone)]
pub(crate) struct Findings {
    /// False while the mirror is out of sync: still the best figures that we have, but nothing to write from.
    pub is_current: bool,
    pub stuck: Vec<Arc<Finding>>,
    /// The workloads that keep other namespaces' pods Pending. `None` until every settled workload is diagnosed.
    pub blocking: Option<Vec<Arc<Finding>>>,
}

#[derive(Clone)]
pub(crate) struct Finding {
    pub namespace: Sym,
    pub workload: Owner,
    /// The distinct label sets of its stuck pods, or its template's if it has none.
    pub labels: Arc<[Labels]>,
    pub pods: usize,
    pub since: Time,
    pub outcome: Outcome,
}

#[derive(Clone)]
pub(crate) enum Outcome {
    /// It is too early to call it stuck.
    Settling,
    /// Its turn has not come.
    Undiagnosed,
    /// Its pods fit, and the scheduler is about to place them, if it runs.
    Placing,
    NotStuck,
    Diagnosed(Answer),
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub diagnosis: Arc<Diagnosis>,
    /// Stands for the pod specs that were diagnosed. When it changes, someone has edited the workload.
    pub specs: u64,
    /// Since when the diagnosis has read exactly like this.
    pub unchanged_since: Instant,
}

impl Finding {
    pub fn answer(&self) -> Option<&Answer> {
        match &self.outcome {
            Outcome::Diagnosed(answer) => Some(answer),
            Outcome::Settling | Outcome::Undiagnosed | Outcome::Placing | Outcome::NotStuck => None,
        }
    }

    pub fn workload_ref(&self) -> WorkloadRef {
        let Owner { api_version, kind, name, .. } = &self.workload;
        WorkloadRef { api_version: api_version.to_string(), kind: kind.to_string(), name: name.to_string() }
    }
}

pub(crate) fn wall_clock() -> Time {
    Time(k8s_openapi::jiff::Timestamp::now().as_second())
}
