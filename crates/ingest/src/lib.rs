//! Turns Kubernetes objects, from the wire or from files, into the model.
