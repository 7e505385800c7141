//! Keeps the model in step with the cluster, for the operator.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio::time::sleep;
use unpend_model::{Kind, Version};

use crate::feed::{self, Feed, Update};
use crate::store::Store;
use crate::{Backoff, Connection, RequestError, Sync, View};

/// A live copy of the cluster. Its watches end when it is dropped.
pub struct Mirror {
    store: Arc<Mutex<Store>>,
    decoder: thread::JoinHandle<()>,
    _feeds: JoinSet<()>,
}

impl Mirror {
    pub fn start(connection: &Connection) -> Self {
        let store = Arc::new(Mutex::new(Store::new(connection.version())));
        let (sender, mut updates) = feed::channel();
        let mut feeds = JoinSet::new();
        for &kind in Kind::ALL {
            feeds.spawn(follow(Feed::new(connection, kind, &sender)));
        }
        feeds.spawn(follow_version(connection.clone(), store.clone()));
        // One thread allocates the whole model, which keeps it in one of the allocator's arenas.
        let shared = store.clone();
        let decoder = thread::spawn(move || {
            while let Some((kind, update)) = updates.blocking_recv() {
                lock(&shared).apply(kind, update, &mut |_| {});
            }
        });
        Self { store, decoder, _feeds: feeds }
    }

    pub fn view(&self) -> View {
        lock(&self.store).view.clone()
    }

    /// False if applying an update panicked, after which the model cannot be trusted.
    pub fn is_alive(&self) -> bool {
        !self.decoder.is_finished()
    }
}

fn lock(store: &Mutex<Store>) -> MutexGuard<'_, Store> {
    store.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An API server that is starting refuses everyone for a moment, so a lost permission is believed only after this.
const DOUBT: Duration = Duration::from_secs(5);
/// A watch that lasted this long was healthy, so the next failure is a new one.
const HEALTHY: Duration = Duration::from_secs(10);

async fn follow(feed: Feed) {
    let kind = feed.kind.plural();
    let mut backoff = Backoff::default();
    let mut version = None;
    // A refusal of the very first request is believed at once.
    let mut believe_from = Some(Instant::now());
    let mut believed = None;
    loop {
        let mut watched_since = None;
        let outcome = list_and_watch(&feed, &mut version, &mut watched_since).await;
        if let Some(since) = watched_since {
            (believe_from, believed) = (None, None);
            if since.elapsed() >= HEALTHY {
                backoff = Backoff::default();
                if outcome.is_ok() {
                    continue;
                }
            }
        }
        let error = outcome.err().unwrap_or_else(|| RequestError::Transport("the watch ended early".to_owned()));
        let is_listed = version.is_some();
        // Only a broken connection or a busy server leaves a version worth resuming from.
        if !matches!(error, RequestError::Transport(_) | RequestError::Refused { code: 429 | 503, .. }) {
            version = None;
        }
        let lasting = Sync::after(&error);
        believe_from = lasting.as_ref().map(|_| believe_from.unwrap_or_else(|| Instant::now() + DOUBT));
        match lasting.filter(|_| believe_from.is_some_and(|from| from <= Instant::now())) {
            Some(sync) => {
                if believed.replace(sync.clone()).as_ref() != Some(&sync) && sync != Sync::Absent {
                    tracing::warn!(kind, %error, "no permission: grant list and watch, as the chart's ClusterRole does");
                }
                feed.send(Update::Sync(sync)).await;
                // What can no longer be listed would only grow stale.
                if !is_listed {
                    feed.send(Update::ListBegins).await;
                    feed.send(Update::ListEnds).await;
                }
            }
            // What we know of a kind that we could not read anyway does not go out of date.
            None if believed.is_some() => {}
            None => {
                feed.send(Update::Sync(Sync::Behind)).await;
                if error.code() == Some(410) {
                    tracing::debug!(kind, "the watch expired; listing again");
                } else {
                    tracing::warn!(kind, %error, "cannot watch; trying again");
                }
            }
        }
        sleep(backoff.delay_after(&error)).await;
    }
}

async fn list_and_watch(
    feed: &Feed,
    version: &mut Option<String>,
    watched_since: &mut Option<Instant>,
) -> Result<(), RequestError> {
    let version = match version {
        Some(version) => version,
        None => version.insert(feed.list().await?),
    };
    let changes = feed.watch(version).await?;
    *watched_since = Some(Instant::now());
    feed.send(Update::Sync(Sync::Synced)).await;
    feed.follow(changes, version).await
}

/// The operator outlives upgrades of the control plane, whose version decides what is simulated.
async fn follow_version(connection: Connection, store: Arc<Mutex<Store>>) {
    loop {
        sleep(Duration::from_secs(300)).await;
        if let Ok(version) = connection.read_version().await {
            lock(&store).view.cluster.coverage_mut().version = Version::parse(&version);
        }
    }
}
