//! The reconcile loop, its writer, its lease and its metrics.
