//! Compact, indexed cluster state that is cheap to copy.
