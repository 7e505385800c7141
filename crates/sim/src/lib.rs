//! The behaviour of kube-scheduler, one module for each plugin. The real scheduler defines what is right.

pub mod admission;
mod attempt;
mod check;
pub mod filter;
pub mod matching;
pub mod message;
mod placer;
pub mod preemption;
mod profile;
pub mod rollout;
pub mod score;
pub mod self_check;
mod spread_constraints;
mod unknown;

pub use attempt::{Attempt, Failures};
pub use check::{Check, ClaimProblem};
pub use placer::Placer;
pub use profile::{Addition, Plugin, Profile, SchedulerConfig};
pub use spread_constraints::default_selector;
pub use unknown::Unknown;
