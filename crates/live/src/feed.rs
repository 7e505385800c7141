//! One kind's source of objects, and what it tells the store.

use bytes::Bytes;
use tokio::sync::mpsc;
use unpend_model::{Key, Kind};

use crate::request::escape;
use crate::wire::Encoding;
use crate::{Connection, Sync};

/// Reads one kind. [`Feed::list`] and [`Feed::watch`] have a file each.
pub(crate) struct Feed {
    pub connection: Connection,
    pub kind: Kind,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
    pub preferred: Encoding,
    updates: mpsc::Sender<Message>,
}

type Message = (Kind, Update);

pub(crate) enum Update {
    ListBegins,
    Objects(Encoding, Vec<Bytes>),
    /// Whatever was not seen since the list began is gone.
    ListEnds,
    Deleted(Key),
    Sync(Sync),
}

/// Short, so that the network waits for the decoder and undecoded objects do not pile up.
pub(crate) fn channel() -> (mpsc::Sender<Message>, mpsc::Receiver<Message>) {
    mpsc::channel(4)
}

/// A field selector cannot say "one of", and a watch for each reason that we keep would make the server scan every
/// event that many times. So one watch excludes the bulk, and the store drops the rest.
const COMMON_EVENT_REASONS: [&str; 13] = [
    "BackOff",
    "Completed",
    "Created",
    "FailedMount",
    "Killing",
    "Pulled",
    "Pulling",
    "ScalingReplicaSet",
    "Scheduled",
    "Started",
    "SuccessfulCreate",
    "SuccessfulDelete",
    "Unhealthy",
];

impl Feed {
    pub fn new(connection: &Connection, kind: Kind, updates: &mpsc::Sender<Message>) -> Self {
        let preferred = unpend_ingest::protobuf::decoder(kind).map_or(Encoding::Json, |_| Encoding::Protobuf);
        Self { connection: connection.clone(), kind, namespace: None, preferred, updates: updates.clone() }
    }

    pub fn url(&self, query: &str) -> String {
        let root = if self.kind.group().is_empty() { "api" } else { "apis" };
        let scope = self.namespace.as_ref().map(|name| format!("/namespaces/{}", escape(name))).unwrap_or_default();
        let mut url = format!("/{root}/{}{scope}/{}?{query}", self.kind.api_version(), self.kind.plural());
        if self.kind == Kind::Event {
            url += "&fieldSelector=";
            url += &escape(&COMMON_EVENT_REASONS.map(|reason| format!("reason!={reason}")).join(","));
        }
        url
    }

    pub async fn send(&self, update: Update) {
        // The store goes only when the feeds are being stopped too.
        let _ = self.updates.send((self.kind, update)).await;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_event_that_a_diagnosis_reads_is_filtered_out() {
        assert!(unpend_model::Event::REASONS.iter().all(|reason| !super::COMMON_EVENT_REASONS.contains(reason)));
    }
}
