//! Follows a kind's changes for as long as one request lasts.

use std::time::Duration;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use prost::Message;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead, LengthDelimitedCodec};

use crate::RequestError;
use crate::feed::{Feed, Update};
use crate::list::LARGEST_OBJECT;
use crate::request::{Answer, escape};
use crate::wire::{Encoding, Head, Status};

/// When the server is to end a watch. One that outlives this has lost its connection without a word.
const LIFETIME: Duration = Duration::from_secs(240);

const GATHER: Duration = Duration::from_millis(50);
/// In changes that come without a gap.
const FLOOD: usize = 25;

impl Feed {
    /// Asks for the changes after `version`.
    pub async fn watch(&self, version: &str) -> Result<Answer, RequestError> {
        let (seconds, from) = (LIFETIME.as_secs(), escape(version));
        let query = format!("watch=true&allowWatchBookmarks=true&timeoutSeconds={seconds}&resourceVersion={from}");
        self.connection.get(&self.url(&query), self.preferred).await
    }

    /// Sends those changes, and keeps `version` up to date. `Ok` means that the server ended the watch.
    pub async fn follow(&self, answer: Answer, version: &mut String) -> Result<(), RequestError> {
        let deadline = Instant::now() + LIFETIME + Duration::from_secs(15);
        let encoding = answer.encoding;
        let mut frames = gathered(frames(answer));
        while let Some(frame) = timeout_at(deadline, frames.try_next()).await?? {
            let (change, document) = event(encoding, frame)?;
            if change == "ERROR" {
                let Status { code, message } = Status::decode(encoding, document)?;
                return Err(RequestError::Refused { code: code.try_into().unwrap_or(500), message, retry_after: None });
            }
            let object = encoding.unwrap(document)?;
            let head: Head = encoding.decode(&object)?;
            match change.as_str() {
                "ADDED" | "MODIFIED" => self.send(Update::Objects(encoding, vec![object])).await,
                "DELETED" => self.send(Update::Deleted(head.key())).await,
                _bookmark => {}
            }
            *version = head.metadata.resource_version;
        }
        Ok(())
    }
}

type Frames = BoxStream<'static, Result<Bytes, RequestError>>;

/// Waking costs more than a change does, so whenever a trickle runs dry, the next changes are left to gather. A flood
/// is read without pause, because the server drops a watcher that falls behind.
fn gathered(frames: Frames) -> Frames {
    let next = async |(mut frames, in_a_row): (Frames, usize)| {
        if let Ok(frame) = timeout(Duration::from_millis(1), frames.next()).await {
            return Some((frame?, (frames, in_a_row + 1)));
        }
        if in_a_row < FLOOD {
            sleep(GATHER).await;
        }
        Some((frames.next().await?, (frames, 0)))
    };
    futures::stream::unfold((frames, 0), next).boxed()
}

fn frames(answer: Answer) -> Frames {
    match answer.encoding {
        Encoding::Json => {
            let lines = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), LARGEST_OBJECT);
            FramedRead::new(answer.reader(), lines).map_err(|error| RequestError::Transport(error.to_string())).boxed()
        }
        Encoding::Protobuf => {
            let lengths = LengthDelimitedCodec::builder().max_frame_length(LARGEST_OBJECT).new_codec();
            FramedRead::new(answer.reader(), lengths).map_ok(Bytes::from).err_into().boxed()
        }
    }
}

/// A `metav1.WatchEvent`'s type and document.
fn event(encoding: Encoding, frame: Bytes) -> Result<(String, Bytes), RequestError> {
    #[derive(Deserialize)]
    struct Json<'a> {
        r#type: String,
        #[serde(borrow)]
        object: &'a RawValue,
    }
    #[derive(Message)]
    struct Protobuf {
        #[prost(string, tag = "1")]
        r#type: String,
        #[prost(message, required, tag = "2")]
        object: RawExtension,
    }
    #[derive(Message)]
    struct RawExtension {
        #[prost(bytes = "bytes", tag = "1")]
        raw: Bytes,
    }
    Ok(match encoding {
        Encoding::Json => {
            let event: Json = serde_json::from_slice(&frame)?;
            (event.r#type, frame.slice_ref(event.object.get().as_bytes()))
        }
        Encoding::Protobuf => Protobuf::decode(frame).map(|event| (event.r#type, event.object.raw))?,
    })
}
