//! Runs unpend against a real Kubernetes control plane.
