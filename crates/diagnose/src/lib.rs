//! Causes, headroom, remedies and what-ifs: our own judgement, on top of the simulator's facts.

pub mod audit;
mod blockers;
mod blocking;
pub mod capacity;
mod case;
mod cause;
mod caveats;
pub mod check;
mod conflict;
mod diagnosis;
mod disclosure;
mod explain;
mod outage;
pub mod parallel;
mod preemption;
mod remedy;
mod replay;
mod settings;
mod stuck;
mod taint;
mod target;
mod words;
mod zones;

pub use blocking::{Blocking, merge_blocking};
pub use case::reason;
pub use cause::Pattern;
pub use caveats::Caveats;
pub use diagnosis::{Diagnosis, diagnose, not_started};
pub use explain::{Explanation, NodeBlocker, NodeVerdict, explain};
pub use outage::Outage;
pub use settings::{Audience, Settings};
pub use stuck::{Stuck, stuck_workloads};
