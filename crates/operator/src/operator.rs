//! Starts the parts, and stops them in order.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Node, Pod};
use kube::Resource;
use kube::api::ListParams;
use kube::core::Request;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use unpend_api::{SchedulingCheck, SchedulingDiagnosis};
use unpend_live::{Connection, Mirror, RequestError, View};

use crate::error::limited;
use crate::findings::Findings;
use crate::lease::{Elector, Leadership};
use crate::metrics::Metrics;
use crate::stored::Stored;
use crate::{Error, Settings, engine, server, writer};

/// Runs the operator until `shutdown` completes, and then hands the Lease over.
pub async fn run(connection: Connection, settings: Settings, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    let mut shutdown = std::pin::pin!(shutdown);
    let elector = Elector::new(&connection, &settings);
    let listener = tokio::select! {
        started = prepare(&connection, &settings, elector.as_ref()) => started?,
        () = &mut shutdown => return Ok(()),
    };
    tracing::info!(server = connection.server(), version = connection.version(), "reading the cluster");

    let operator = Arc::new(Operator {
        mirror: Mirror::start(&connection),
        diagnoses: Stored::default(),
        checks: Stored::default(),
        leadership: elector.as_ref().map_or(Leadership::Unopposed, Elector::leadership),
        findings: watch::Sender::new(None),
        metrics: Metrics::default(),
        connection,
        settings,
    });
    let mut parts = JoinSet::new();
    parts.spawn(operator.diagnoses.follow(operator.connection.client()));
    parts.spawn(operator.checks.follow(operator.connection.client()));
    parts.spawn(engine::run(operator.clone()));
    parts.spawn(writer::run(operator.clone()));
    if let Some(listener) = listener {
        parts.spawn(server::serve(listener, operator.clone()));
    }
    if let Some(elector) = &elector {
        parts.spawn(elector.clone().campaign());
    }

    let outcome = tokio::select! {
        () = shutdown => Ok(()),
        _ = parts.join_next() => Err(Error::Stopped),
    };
    // The writer must be quiet before another replica may take over.
    parts.shutdown().await;
    if let Some(elector) = elector {
        elector.resign().await;
    }
    tracing::info!("stopped");
    outcome
}

/// What the parts share.
pub(crate) struct Operator {
    pub connection: Connection,
    pub settings: Settings,
    pub mirror: Mirror,
    pub diagnoses: Stored<SchedulingDiagnosis>,
    pub checks: Stored<SchedulingCheck>,
    pub leadership: Leadership,
    /// `None` on a standby, and until the first sync.
    pub findings: watch::Sender<Option<Arc<Findings>>>,
    pub metrics: Metrics,
}

impl Operator {
    /// `None` unless we lead, and the mirror is in sync.
    pub fn findings_to_write(&self) -> Option<Arc<Findings>> {
        self.findings.borrow().clone().filter(|findings| findings.is_current && self.leadership.is_held())
    }

    /// The plural names of the kinds whose watches are not in sync.
    pub fn lagging(&self, view: &View) -> Vec<&'static str> {
        let own = [("schedulingdiagnoses", self.diagnoses.is_synced()), ("schedulingchecks", self.checks.is_synced())];
        let own = own.into_iter().filter(|(_, is_synced)| !is_synced).map(|(plural, _)| plural);
        view.lagging().map(|kind| kind.plural()).chain(own).collect()
    }
}

/// Fails with one message for what would otherwise be an endless log of retries.
async fn prepare(
    connection: &Connection,
    settings: &Settings,
    elector: Option<&Elector>,
) -> Result<Option<TcpListener>, Error> {
    try_list::<SchedulingDiagnosis>(connection).await?;
    try_list::<SchedulingCheck>(connection).await?;
    try_list::<Node>(connection).await?;
    try_list::<Pod>(connection).await?;
    if let Some(elector) = elector
        && let Err(RequestError::Refused { code: 403, message, .. }) = elector.read().await
    {
        return Err(Error::Forbidden(message));
    }
    let Some(address) = settings.listen else { return Ok(None) };
    TcpListener::bind(address).await.map(Some).map_err(|cause| Error::Listen { address, cause })
}

async fn try_list<K: Resource<DynamicType = ()>>(connection: &Connection) -> Result<(), Error> {
    // As text, because kube logs a body that it cannot decode.
    let request = Request::new(K::url_path(&(), None)).list_metadata(&ListParams::default().limit(1));
    let answer = async { connection.client().request_text(request.map_err(kube::Error::BuildRequest)?).await };
    match limited(Duration::from_secs(20), answer).await {
        Err(RequestError::Refused { code: 404, .. }) => Err(Error::MissingDefinition(K::plural(&()).into())),
        Err(RequestError::Refused { code: 403, message, .. }) => Err(Error::Forbidden(message)),
        Err(cause @ RequestError::Refused { code: 401, .. }) => {
            Err(unpend_live::Error::of(connection.server(), &K::plural(&()), cause).into())
        }
        // Anything else may pass, and the watches retry.
        _ => Ok(()),
    }
}
