//! The operator on the real control plane.

mod chart;
mod cluster_faults;
mod connection_faults;
mod flood;
mod install;
mod isolation;
mod lifecycle;
mod proxy;
mod scene;
mod start_up;
