//! Says why a Kubernetes pod is Pending, and what will fix it.
