//! One of our own two kinds, as the API server has it.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use kube::core::{DeserializeGuard, ObjectMeta};
use kube::{Api, Client, Resource, ResourceExt};
use kube_runtime::watcher::{self, Event};
use serde::de::DeserializeOwned;
use unpend_api::{SchedulingCheck, SchedulingCheckSpec, SchedulingDiagnosis, SchedulingDiagnosisSpec};
use unpend_live::{Backoff, RequestError};
use unpend_model::Key;

pub(crate) struct Stored<K>(Arc<Mutex<State<K>>>);

pub(crate) type Objects<K> = BTreeMap<Key, Arc<K>>;

struct State<K> {
    /// `None` while the watch is out of sync.
    objects: Option<Arc<Objects<K>>>,
    failures: u64,
}

pub(crate) trait OwnKind:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
    /// Stands in for an object that cannot be decoded, so that it is overwritten, deleted or failed.
    fn blank(metadata: ObjectMeta) -> Self;
}

impl OwnKind for SchedulingDiagnosis {
    fn blank(metadata: ObjectMeta) -> Self {
        Self { metadata, spec: SchedulingDiagnosisSpec::default(), status: None }
    }
}

impl OwnKind for SchedulingCheck {
    fn blank(metadata: ObjectMeta) -> Self {
        Self { metadata, spec: SchedulingCheckSpec { selector: None, grace_period: String::new() }, status: None }
    }
}

impl<K> Default for Stored<K> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(State { objects: None, failures: 0 })))
    }
}

impl<K: OwnKind> Stored<K> {
    /// `None` while the watch is out of sync. The pointer differs after each change, as long as the old one is held.
    pub fn objects(&self) -> Option<Arc<Objects<K>>> {
        self.lock().objects.clone()
    }

    pub fn is_synced(&self) -> bool {
        self.lock().objects.is_some()
    }

    pub fn failures(&self) -> u64 {
        self.lock().failures
    }

    /// A watcher resumes after an error without saying when it has caught up, so each error starts a new one.
    pub fn follow(&self, client: &Client) -> impl Future<Output = ()> + use<K> {
        let (this, api) = (Self(self.0.clone()), Api::all(client.clone()));
        async move {
            let mut backoff = Backoff::default();
            loop {
                let started = Instant::now();
                let error = this.watch(api.clone()).await;
                let was_synced = this.lock().objects.take().is_some();
                this.lock().failures += 1;
                if was_synced && started.elapsed() > Duration::from_secs(30) {
                    backoff = Backoff::default();
                }
                let kind = K::plural(&());
                match error.code() {
                    Some(410) => tracing::debug!(%kind, "the watch expired; listing again"),
                    Some(404) => tracing::warn!("{}", crate::Error::MissingDefinition(kind.into())),
                    _ => tracing::warn!(%kind, %error, "cannot watch; trying again"),
                }
                tokio::time::sleep(backoff.delay_after(&error)).await;
            }
        }
    }

    async fn watch(&self, api: Api<DeserializeGuard<K>>) -> RequestError {
        let mut listed = Objects::new();
        let events = watcher::watcher(api, watcher::Config::default().page_size(200).timeout(240));
        let outcome = events.try_for_each(|event| {
            match event {
                Event::Init => (self.lock().objects, listed) = (None, Objects::new()),
                Event::InitApply(object) => listed.extend([entry(object)]),
                Event::InitDone => self.lock().objects = Some(Arc::new(std::mem::take(&mut listed))),
                Event::Apply(object) => self.edit(|objects| objects.extend([entry(object)])),
                Event::Delete(object) => self.edit(|objects| drop(objects.remove(&key_of(&object)))),
            }
            std::future::ready(Ok(()))
        });
        match outcome.await {
            Err(watcher::Error::WatchError(status)) => kube::Error::Api(status).into(),
            Err(
                watcher::Error::InitialListFailed(error)
                | watcher::Error::WatchStartFailed(error)
                | watcher::Error::WatchFailed(error),
            ) => error.into(),
            Err(other) => RequestError::Transport(other.to_string()),
            Ok(()) => RequestError::Transport("the watch ended".to_owned()),
        }
    }

    fn edit(&self, change: impl FnOnce(&mut Objects<K>)) {
        self.lock().objects.as_mut().map(Arc::make_mut).map(change);
    }

    fn lock(&self) -> MutexGuard<'_, State<K>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn entry<K: OwnKind>(guarded: DeserializeGuard<K>) -> (Key, Arc<K>) {
    let key = key_of(&guarded);
    let mut object = guarded.0.unwrap_or_else(|invalid| {
        tracing::warn!(kind = %K::kind(&()), object = %key, error = invalid.error, "cannot decode an object");
        K::blank(invalid.metadata)
    });
    object.meta_mut().managed_fields = None;
    (key, Arc::new(object))
}

pub(crate) fn key_of(object: &impl Resource) -> Key {
    Key::new(object.namespace().unwrap_or_default().as_str(), object.name_any().as_str())
}
