//! The probes and the metrics page.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;

use crate::operator::Operator;

pub(crate) async fn serve(listener: TcpListener, operator: Arc<Operator>) {
    let routes =
        Router::new().route("/healthz", get(health)).route("/readyz", get(readiness)).route("/metrics", get(metrics));
    if let Err(error) = axum::serve(listener, routes.with_state(operator)).await {
        tracing::error!(%error, "the HTTP server failed");
    }
}

/// An API server that is down is no reason to restart us. A loop that has stopped turning is.
async fn health(State(operator): State<Arc<Operator>>) -> (StatusCode, String) {
    let silence = operator.metrics.since_beat().as_secs();
    if silence < 60 + operator.settings.diagnosis_timeout.as_secs() {
        (StatusCode::OK, "ok\n".to_owned())
    } else {
        (StatusCode::INTERNAL_SERVER_ERROR, format!("the loop has not turned for {silence} s\n"))
    }
}

async fn readiness(State(operator): State<Arc<Operator>>) -> (StatusCode, String) {
    match operator.lagging(&operator.mirror.view()).as_slice() {
        [] => (StatusCode::OK, "ok\n".to_owned()),
        kinds => (StatusCode::SERVICE_UNAVAILABLE, format!("not in sync: {}\n", kinds.join(", "))),
    }
}

async fn metrics(State(operator): State<Arc<Operator>>) -> Result<impl IntoResponse, StatusCode> {
    let page = crate::metrics::page(&operator).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], page))
}
