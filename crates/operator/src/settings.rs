//! What a user can choose about the operator.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use unpend_diagnose::{Diagnosis, Stuck};
use unpend_model::Cluster;

#[derive(Clone)]
pub struct Settings {
    /// Where to serve `/metrics`, `/healthz` and `/readyz`.
    pub listen: Option<SocketAddr>,
    /// How long a workload must be stuck before it is diagnosed.
    pub settle: Duration,
    /// The shortest time between two writes to one object that change only figures.
    pub refresh: Duration,
    pub max_writes_per_second: NonZeroU32,
    pub max_diagnoses: usize,
    pub max_diagnoses_per_namespace: usize,
    /// How long one diagnosis may search.
    pub diagnosis_timeout: Duration,
    /// How long a standby waits for a silent leader. `None` turns leader election off.
    pub lease_duration: Option<Duration>,
    /// This replica's name in the Lease.
    pub identity: String,
    /// The audience and the scheduler's configuration. The operator sets the time and the deadline.
    pub diagnosis: unpend_diagnose::Settings,
    pub diagnoser: Diagnoser,
}

/// [`unpend_diagnose::diagnose`], or a test's wrapper that makes it fail.
pub type Diagnoser = fn(&Cluster, &Stuck, &unpend_diagnose::Settings) -> Option<Diagnosis>;
