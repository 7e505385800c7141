//! The writes themselves, paced. Each carries the version that it was planned from, so a stale one is refused.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Event;
use kube::api::{DeleteParams, PostParams, Preconditions};
use kube::{Api, ResourceExt};
use tokio::sync::Mutex;
use tokio::time::{Interval, MissedTickBehavior};
use unpend_api::{SchedulingCheck, SchedulingDiagnosis};
use unpend_live::RequestError;
use unpend_model::Key;

use super::meaning::Change;
use crate::error::limited;
use crate::operator::Operator;
use crate::stored::key_of;

pub(super) enum Write {
    Diagnosis {
        object: Box<SchedulingDiagnosis>,
        change: Change,
        /// The metadata or the spec must be written too, which takes a request of its own.
        whole: bool,
        specs: u64,
        /// To be sent once the diagnosis is stored.
        event: Option<Box<Event>>,
    },
    Delete(Arc<SchedulingDiagnosis>),
    Check {
        object: Box<SchedulingCheck>,
        change: Change,
    },
    Event(Box<Event>),
}

pub(super) struct Done {
    pub write: Write,
    /// The object's new resource version; `None` once it is deleted.
    pub result: Result<Option<String>, RequestError>,
}

impl Write {
    pub fn key(&self) -> Key {
        match self {
            Self::Diagnosis { object, .. } => key_of(&**object),
            Self::Delete(object) => key_of(&**object),
            Self::Check { object, .. } => key_of(&**object),
            Self::Event(event) => key_of(&**event),
        }
    }

    pub fn resource(&self) -> &'static str {
        match self {
            Self::Diagnosis { .. } | Self::Delete(_) => "schedulingdiagnoses",
            Self::Check { .. } => "schedulingchecks",
            Self::Event(_) => "events",
        }
    }
}

pub(super) struct Sender {
    operator: Arc<Operator>,
    pace: Mutex<Interval>,
}

impl Sender {
    pub fn new(operator: Arc<Operator>) -> Self {
        let period = Duration::from_secs(1) / operator.settings.max_writes_per_second.get();
        let mut pace = tokio::time::interval(period.max(Duration::from_micros(1)));
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { operator, pace: Mutex::new(pace) }
    }

    pub async fn send(self: Arc<Self>, write: Write) -> Done {
        let result = self.perform(&write).await;
        Done { write, result }
    }

    async fn perform(&self, write: &Write) -> Result<Option<String>, RequestError> {
        let (client, Key { namespace, name }) = (self.operator.connection.client().clone(), write.key());
        let post = PostParams { field_manager: Some("unpend".to_owned()), ..PostParams::default() };
        match write {
            Write::Diagnosis { object, whole, .. } => {
                let (api, mut object) = (Api::namespaced(client, &namespace), (**object).clone());
                if object.metadata.resource_version.is_none() {
                    object.metadata = self.request(write, "create", api.create(&post, &object)).await?.metadata;
                } else if *whole {
                    object.metadata = self.request(write, "update", api.replace(&name, &post, &object)).await?.metadata;
                }
                if let Some(status) = &mut object.status {
                    status.observed_generation = object.metadata.generation.unwrap_or(1);
                }
                let stored = self.request(write, "update", api.replace_status(&name, &post, &object)).await?;
                tracing::debug!(%namespace, %name, "stored a diagnosis");
                Ok(stored.resource_version())
            }
            Write::Delete(object) => {
                let same_object = Preconditions { uid: object.uid(), resource_version: object.resource_version() };
                let params = DeleteParams::default().preconditions(same_object);
                let api = Api::<SchedulingDiagnosis>::namespaced(client, &namespace);
                self.request(write, "delete", api.delete(&name, &params)).await?;
                tracing::debug!(%namespace, %name, "deleted a diagnosis");
                Ok(None)
            }
            Write::Check { object, .. } => {
                let api = Api::<SchedulingCheck>::namespaced(client, &namespace);
                Ok(self.request(write, "update", api.replace_status(&name, &post, object)).await?.resource_version())
            }
            Write::Event(event) => {
                let api = Api::<Event>::namespaced(client, &namespace);
                Ok(self.request(write, "create", api.create(&post, event)).await?.resource_version())
            }
        }
    }

    async fn request<T>(
        &self,
        write: &Write,
        verb: &'static str,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, RequestError> {
        self.pace.lock().await.tick().await;
        if self.operator.findings_to_write().is_none() {
            return Err(RequestError::Transport("the Lease or a watch was lost first".to_owned()));
        }
        let result = limited(Duration::from_secs(15), request).await;
        self.operator.metrics.count_write(write.resource(), verb, result.is_ok());
        result
    }
}
