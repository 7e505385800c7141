//! Causes, headroom, remedies and what-ifs.

pub mod capacity;
