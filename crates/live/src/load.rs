//! Reads the whole cluster once, for the command line.

use tokio::task::JoinSet;
use unpend_ingest::Wire;
use unpend_model::{Cluster, Kind};

use crate::feed::{self, Feed, Update};
use crate::store::Store;
use crate::{Connection, Error, RequestError, Sync, retry};

impl Connection {
    /// Reads every kind. One that may not be listed across the cluster is read in `namespace` alone, or not at all,
    /// and the cluster's coverage says so. `progress` gets the kind in hand and the count of all objects so far.
    pub async fn load(&self, namespace: &str, progress: impl FnMut(Kind, usize)) -> Result<Cluster, Error> {
        self.load_wires(namespace, progress, |_| {}).await
    }

    /// Like [`Self::load`], and also shows each object in its slim wire form. A list that is retried repeats some.
    ///
    /// It fetches on the runtime's threads while it decodes on the caller's.
    pub async fn load_wires(
        &self,
        namespace: &str,
        mut progress: impl FnMut(Kind, usize),
        mut each: impl FnMut(&Wire),
    ) -> Result<Cluster, Error> {
        let (sender, mut updates) = feed::channel();
        let mut feeds = JoinSet::new();
        for &kind in Kind::ALL {
            feeds.spawn(read_kind(Feed::new(self, kind, &sender), namespace.to_owned()));
        }
        drop(sender);

        let mut store = Store::new(self.version());
        let mut count = 0;
        loop {
            tokio::select! {
                Some((kind, update)) = updates.recv() => {
                    if let Update::Objects(_, objects) = &update {
                        count += objects.len();
                        progress(kind, count);
                    }
                    store.apply(kind, update, &mut each);
                }
                Some(ended) = feeds.join_next() => {
                    ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
                }
                else => return Ok(store.view.cluster),
            }
        }
    }
}

async fn read_kind(mut feed: Feed, namespace: String) -> Result<(), Error> {
    let is_forbidden = |error: &RequestError| error.code() == Some(403);
    let mut outcome = retry::when_busy(|| feed.list()).await.map(|_| Sync::Synced);
    if feed.kind.is_namespaced() && outcome.as_ref().is_err_and(is_forbidden) {
        let partly = Sync::Unread(format!("we may list them only in namespace {namespace}"));
        feed.namespace = Some(namespace);
        outcome = retry::when_busy(|| feed.list()).await.map(|_| partly);
    }
    let sync = outcome.or_else(|error| match Sync::after(&error) {
        // Without any pods there is no question to answer.
        Some(sync) if feed.kind != Kind::Pod => Ok(sync),
        _ => Err(Error::of(feed.connection.server(), feed.kind.plural(), error)),
    })?;
    feed.send(Update::Sync(sync)).await;
    Ok(())
}

impl Sync {
    /// What a failed list says about the kind itself, if trying again would not change it.
    pub(crate) fn after(error: &RequestError) -> Option<Self> {
        match error.code()? {
            403 => Some(Self::Unread("we may not list them".to_owned())),
            404 => Some(Self::Absent),
            _ => None,
        }
    }
}
