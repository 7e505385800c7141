//! Turns Kubernetes objects, from the wire or from files, into the model.
//!
//! The wire types name only the fields that bear on scheduling. Whatever else an object holds, its environment and
//! commands included, is skipped while it is parsed and so can reach neither memory, a log nor a snapshot.

pub mod files;
pub mod protobuf;
pub mod wire;

pub use files::{cluster_from_text, manifests_from_text};
pub use wire::{Invalid, Wire};
