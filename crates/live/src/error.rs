//! What can go wrong, in words that name the cause and the cure.

use std::time::Duration;

/// The cluster could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the kubeconfig: {0}. Choose one with --kubeconfig or KUBECONFIG, and a context with --context")]
    Kubeconfig(String),
    #[error("cannot use the kubeconfig's credentials: {0}. Check that `kubectl get nodes` works with it")]
    Credentials(String),
    #[error(
        "cannot reach the API server at {server}: {cause}. Check that it is running, and that the kubeconfig's \
         context is the right one (`kubectl config current-context`)"
    )]
    Unreachable { server: String, cause: String },
    #[error("the API server at {server} does not accept these credentials (Unauthorized). Log in again")]
    Unauthorized { server: String },
    #[error("no permission to read {what}: {message}. Ask for a role that grants it")]
    Forbidden { what: String, message: String },
    #[error("cannot read {what} from {server}: {cause}")]
    Failed { server: String, what: String, cause: RequestError },
}

impl Error {
    /// The failure of a request to read `what`.
    pub fn of(server: &str, what: &str, cause: RequestError) -> Self {
        let (server, what) = (server.to_owned(), what.to_owned());
        match cause {
            RequestError::Transport(cause) => Self::Unreachable { server, cause },
            RequestError::Refused { code: 401, .. } => Self::Unauthorized { server },
            RequestError::Refused { code: 403, message, .. } => Self::Forbidden { what, message },
            cause => Self::Failed { server, what, cause },
        }
    }
}

/// One request failed. It never holds an object's content.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RequestError {
    #[error("the server answered {code}: {message}")]
    Refused { code: u16, message: String, retry_after: Option<Duration> },
    #[error("{0}")]
    Transport(String),
    #[error("the answer is not what a Kubernetes API server sends")]
    Malformed,
}

impl RequestError {
    /// The HTTP status, if the server gave one.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            Self::Transport(_) | Self::Malformed => None,
        }
    }

    /// How long the server asked us to stay away.
    pub fn retry_after(&self) -> Duration {
        match self {
            Self::Refused { retry_after, .. } => retry_after.unwrap_or_default(),
            Self::Transport(_) | Self::Malformed => Duration::ZERO,
        }
    }
}

impl From<kube::Error> for RequestError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => {
                let seconds = status.details.map(|details| u64::from(details.retry_after_seconds));
                Self::Refused {
                    code: status.code,
                    message: status.message,
                    retry_after: seconds.map(Duration::from_secs),
                }
            }
            kube::Error::SerdeError(_) => Self::Malformed,
            other => Self::Transport(causes(&other)),
        }
    }
}

impl From<std::io::Error> for RequestError {
    fn from(error: std::io::Error) -> Self {
        Self::Transport(causes(&error))
    }
}

impl From<tokio::time::error::Elapsed> for RequestError {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Self::Transport("the request timed out".to_owned())
    }
}

impl From<serde_json::Error> for RequestError {
    fn from(_: serde_json::Error) -> Self {
        Self::Malformed
    }
}

impl From<prost::DecodeError> for RequestError {
    fn from(_: prost::DecodeError) -> Self {
        Self::Malformed
    }
}

/// An error and its sources in one line, without the repeats of errors that quote their own source.
pub(crate) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let texts = std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string);
    let line = texts.reduce(|line, text| if line.contains(&text) { line } else { format!("{line}: {text}") });
    line.unwrap_or_default().trim_start_matches("ServiceError: client error (Connect): ").to_owned()
}
