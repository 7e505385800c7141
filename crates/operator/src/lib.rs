//! The reconcile loop, its writer, its lease and its metrics.
//!
//! ```text
//! live::Mirror -> engine -> Findings -> writer -> API server
//!                                         ^----- Stored: our own two kinds, as the server has them
//! ```
//!
//! Every replica keeps the mirror. Only the holder of the Lease diagnoses and writes, and only from a synced view.

mod engine;
mod error;
mod findings;
mod lease;
mod metrics;
mod operator;
mod server;
mod settings;
mod stored;
mod writer;

pub use error::Error;
pub use operator::run;
pub use settings::{Diagnoser, Settings};
