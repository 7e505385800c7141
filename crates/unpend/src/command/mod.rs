//! One module for each command.

pub mod audit;
pub mod capacity;
pub mod check;
pub mod completions;
pub mod controller;
pub mod diagnose;
pub mod explain;
pub mod snapshot;
