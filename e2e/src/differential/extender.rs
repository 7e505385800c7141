//! A scheduler extender that notes the feasible nodes and the victims which it is shown.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use axum::{Json, Router, extract::State, routing::post};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

use super::oracle::name_of;
use crate::objects::{each, text};

pub(super) struct Extender {
    url: String,
    notes: Shared,
    server: JoinHandle<std::io::Result<()>>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Notes>>);

#[derive(Default)]
struct Notes {
    by_pod: HashMap<String, Seen>,
    /// The uids of the pods that are being deleted already.
    terminating: HashSet<String>,
}

#[derive(Default)]
pub(super) struct Seen {
    /// Sorted.
    pub feasible: Vec<String>,
    /// `NodeNameToMetaVictims`.
    pub victims: Value,
}

impl Extender {
    pub async fn start() -> Result<Self> {
        let (listener, notes) = (TcpListener::bind("127.0.0.1:0").await?, Shared::default());
        let url = format!("http://{}", listener.local_addr()?);
        let routes = Router::new().route("/filter", post(filter)).route("/preempt", post(preempt));
        let server = tokio::spawn(axum::serve(listener, routes.with_state(notes.clone())).into_future());
        Ok(Self { url, notes, server })
    }

    pub fn config(&self) -> Value {
        json!({
            "urlPrefix": self.url, "filterVerb": "filter", "preemptVerb": "preempt",
            "nodeCacheCapable": true, "httpTimeout": "5m",
        })
    }

    /// Forgets the last cluster.
    pub fn begin(&self, terminating: HashSet<String>) {
        *self.notes.lock() = Notes { by_pod: HashMap::new(), terminating };
    }

    pub fn take(&self, pod: &str) -> Seen {
        self.notes.lock().by_pod.remove(pod).unwrap_or_default()
    }
}

impl Drop for Extender {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn filter(State(notes): State<Shared>, Json(call): Json<Value>) -> Json<Value> {
    let mut feasible: Vec<String> = each(&call["NodeNames"]).map(|node| text(node).into()).collect();
    feasible.sort();
    // A nominated pod is tried on its node alone, and on the others only if that fails. It also keeps its nomination.
    let (spec, is_nominated) = (&call["Pod"]["spec"], call["Pod"]["status"]["nominatedNodeName"].is_string());
    // A custom profile may let a pod onto a port that is taken. In forgetting the pod, the scheduler would free the port.
    let may_share_a_port = spec["schedulerName"] != "default-scheduler" && spec.to_string().contains("hostPort");
    let reply = if is_nominated || may_share_a_port {
        let vetoes: HashMap<_, _> = feasible.iter().map(|node| (node, "vetoed")).collect();
        json!({"NodeNames": [], "FailedAndUnresolvableNodes": vetoes})
    } else {
        json!({"NodeNames": feasible})
    };
    notes.lock().by_pod.entry(name_of(&call["Pod"])).or_default().feasible = feasible;
    Json(reply)
}

async fn preempt(State(notes): State<Shared>, Json(call): Json<Value>) -> Json<Value> {
    let (mut notes, victims) = (notes.lock(), &call["NodeNameToMetaVictims"]);
    // Evicting pods that are going anyway takes no write. It would succeed, and leave the pod nominated.
    let needs_no_write = |node: &Value| each(&node["Pods"]).all(|pod| notes.terminating.contains(text(&pod["UID"])));
    let vetoed = victims.as_object().is_none_or(|nodes| nodes.values().any(needs_no_write));
    notes.by_pod.entry(name_of(&call["Pod"])).or_default().victims = victims.clone();
    Json(json!({"NodeNameToMetaVictims": if vetoed { &Value::Null } else { victims }}))
}
