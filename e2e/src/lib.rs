//! Runs unpend against a real Kubernetes control plane.

mod binaries;
mod case;
mod cluster;
mod differential;
mod kubelet;
mod metrics;
pub mod objects;
mod poll;
mod process;
mod product;
mod trial;
mod verdict;
mod workload;

pub use binaries::{Version, cache_dir};
pub use case::{Case, Expected};
pub use cluster::{Cluster, Options, Scheduler};
pub use differential::Differential;
pub use metrics::Metrics;
pub use poll::{until, until_within};
pub use process::{Output, Process, Scratch, free_port, run};
pub use product::{Controller, Unpend};
pub use trial::{Rules, Trial, paste};
pub use verdict::commands;
pub use workload::Workload;

/// Picks rustls's provider, which it cannot do alone: the downloader and kube compile in one each.
#[expect(deprecated, reason = "ring is what the product ships with, so it is what the tests must use")]
pub fn install_crypto() {
    // An error only means that it is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
