//! The simulator on small clusters.

mod devices;
mod disagreements;
mod large;
mod scene;
