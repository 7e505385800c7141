//! Stands between the operator and the real API server, to record its requests and to break some of them.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use axum::Router;
use axum::body::{Body, BodyDataStream, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use unpend_e2e::Cluster;

pub struct Proxy {
    pub kubeconfig: PathBuf,
    shared: Arc<Shared>,
    _server: JoinSet<io::Result<()>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// Every request gets 429, but for those about the Lease.
    Throttle,
    /// Writes get 429, but for those about the Lease.
    ThrottleWrites,
    /// Writes of a status never arrive.
    SwallowStatus,
    /// Watches ask for a version that the server has forgotten, so that it answers 410 itself.
    ExpireWatches,
    /// Watches of pods expire, and lists of pods break off halfway.
    CutPodLists,
}

/// Wherever this quantity passes, it is changed to one that cannot be parsed.
pub const SPOILED: &str = "777m";

struct Shared {
    upstream: kube::Client,
    fault: Mutex<Fault>,
    requests: Mutex<Vec<(Method, String)>>,
    cut: Notify,
}

impl Proxy {
    pub async fn start(cluster: &Cluster) -> Result<Self> {
        let (fault, requests, cut) = Default::default();
        let shared = Arc::new(Shared { upstream: cluster.client(), fault, requests, cut });
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let kubeconfig = cluster.write_kubeconfig("proxy", &format!("http://{}", listener.local_addr()?), json!({}))?;
        let mut server = JoinSet::new();
        server.spawn(axum::serve(listener, Router::new().fallback(handle).with_state(shared.clone())).into_future());
        Ok(Self { kubeconfig, shared, _server: server })
    }

    /// Also starts a new record of requests.
    pub fn set(&self, fault: Fault) {
        *lock(&self.shared.fault) = fault;
        lock(&self.shared.requests).clear();
    }

    pub fn cut_watches(&self) {
        self.shared.cut.notify_waiters();
    }

    /// The requests whose URL holds `part`.
    pub fn count(&self, part: &str) -> usize {
        lock(&self.shared.requests).iter().filter(|(_, url)| url.contains(part)).count()
    }

    /// Every write but the Lease's.
    pub fn writes(&self) -> Vec<String> {
        let requests = lock(&self.shared.requests);
        let writes = requests.iter().filter(|(method, url)| method != Method::GET && !url.contains("/leases"));
        writes.map(|(method, url)| format!("{method} {url}")).collect()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn handle(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    forward(shared, request).await.unwrap_or_else(|error| (StatusCode::BAD_GATEWAY, error.to_string()).into_response())
}

async fn forward(shared: Arc<Shared>, request: Request) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let url = head.uri.to_string();
    lock(&shared.requests).push((head.method.clone(), url.clone()));
    let (is_watch, is_pods) = (url.contains("watch=true"), url.starts_with("/api/v1/pods"));
    let fault = if url.contains("/leases") { Fault::None } else { *lock(&shared.fault) };
    if fault == Fault::Throttle || (fault == Fault::ThrottleWrites && head.method != Method::GET) {
        let status =
            json!({"kind": "Status", "code": 429, "message": "slow down", "details": {"retryAfterSeconds": 1}});
        return Ok((StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")], axum::Json(status)).into_response());
    }
    if fault == Fault::SwallowStatus && url.contains("/status") {
        return std::future::pending().await;
    }
    if is_watch && (fault == Fault::ExpireWatches || (fault == Fault::CutPodLists && is_pods)) {
        head.uri = format!("{}?watch=true&resourceVersion=1", head.uri.path()).parse()?;
    }
    head.headers.remove(header::HOST);
    let body = to_bytes(body, usize::MAX).await?.to_vec().into();
    let (head, body) = shared.upstream.send(Request::from_parts(head, body)).await?.into_parts();

    let body = if fault == Fault::CutPodLists && is_pods && !is_watch {
        let whole = body.collect_bytes().await?;
        Body::from(whole.slice(..whole.len() / 2))
    } else {
        let next = move |(mut chunks, shared): (BodyDataStream, Arc<Shared>)| async move {
            let chunk = tokio::select! {
                chunk = chunks.next() => chunk?.map(spoil),
                () = shared.cut.notified(), if is_watch => Err(axum::Error::new("cut")),
            };
            Some((chunk, (chunks, shared)))
        };
        Body::from_stream(stream::unfold((Body::new(body).into_data_stream(), shared), next))
    };
    let content_type = head.headers.get(header::CONTENT_TYPE).map(|value| [(header::CONTENT_TYPE, value.clone())]);
    Ok((head.status, content_type, body).into_response())
}

fn spoil(chunk: Bytes) -> Bytes {
    let mut bytes = chunk.to_vec();
    for (at, _) in chunk.windows(SPOILED.len()).enumerate().filter(|(_, window)| *window == SPOILED.as_bytes()) {
        bytes[at + 1] = b'?';
    }
    bytes.into()
}
