//! Why the operator cannot start or go on, with the cure.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use unpend_live::RequestError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the CustomResourceDefinition {0}.unpend.dev is not installed. Install the Helm chart, or run \
         `kubectl apply -k config/crd` in unpend's repository"
    )]
    MissingDefinition(String),
    #[error("a permission is missing: {0}. {GRANT}")]
    Forbidden(String),
    #[error("cannot listen on {address}: {cause}. Choose another address with --listen")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error(transparent)]
    Cluster(#[from] unpend_live::Error),
    #[error("a part of the operator stopped. This is a bug in unpend: please report it with the log above")]
    Stopped,
}

pub(crate) const GRANT: &str =
    "Grant the RBAC rules of the Helm chart, which are also in config/operator/operator.yaml";

/// kube sets no time limit on a request.
pub(crate) async fn limited<T>(
    limit: Duration,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<T, RequestError> {
    Ok(tokio::time::timeout(limit, request).await??)
}
