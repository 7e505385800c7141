//! The custom resources, which are also the JSON of the command line.

#![expect(clippy::duplicated_attributes, reason = "printer columns repeat their type, which clippy takes for a slip")]

mod bounds;
mod check;
mod condition;
mod crd;
mod diagnosis;
mod name;
mod status;
mod vocabulary;

pub use bounds::shorten;
pub use check::{CheckStatus, SchedulingCheck, SchedulingCheckSpec};
pub use condition::{Condition, Health};
pub use crd::definitions;
pub use diagnosis::{SchedulingDiagnosis, SchedulingDiagnosisSpec, WorkloadRef};
pub use status::{
    Blocker, Culprit, DiagnosisStatus, OtherCause, Preemption, Quantities, Remedy, RootCause, SchedulerView, Victim,
    Zone,
};
pub use vocabulary::{Agreement, PreemptionVerdict, Reason, State};
