//! The behaviour of kube-scheduler, one module for each plugin.
