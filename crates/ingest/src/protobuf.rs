//! Kubernetes' protobuf envelopes. The API server serves pods in a third of the time that it needs for JSON.

use bytes::Bytes;
use prost::{DecodeError, Message};

use crate::wire::{Wire, meta::ObjectMeta, pod::Pod};

pub const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";
const MAGIC: &[u8] = b"k8s\0";

/// One page of a list. The items are left encoded, so that a bad one does not fail the page.
#[derive(Clone, Message)]
pub struct Page {
    #[prost(message, required, tag = "1")]
    pub metadata: ListMeta,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub items: Vec<Bytes>,
}

#[derive(Clone, Message)]
pub struct ListMeta {
    #[prost(string, tag = "2")]
    pub resource_version: String,
    #[prost(string, tag = "3")]
    pub continue_token: String,
    #[prost(int64, optional, tag = "4")]
    pub remaining_item_count: Option<i64>,
}

/// One frame of a watch. On the wire, each follows its length as four big-endian bytes.
#[derive(Clone, Message)]
pub struct WatchEvent {
    #[prost(string, tag = "1")]
    pub kind: String,
    #[prost(message, required, tag = "2")]
    pub object: Embedded,
}

#[derive(Clone, Message)]
pub struct Embedded {
    /// In an envelope of its own; see [`open`].
    #[prost(bytes = "bytes", tag = "1")]
    pub raw: Bytes,
}

/// The body of an error reply, or the object of an `ERROR` event.
#[derive(Clone, Message)]
pub struct Status {
    #[prost(string, tag = "3")]
    pub message: String,
    #[prost(string, tag = "4")]
    pub reason: String,
    #[prost(int32, tag = "6")]
    pub code: i32,
}

#[derive(Clone, Message)]
struct Envelope {
    #[prost(bytes = "bytes", tag = "2")]
    raw: Bytes,
}

#[derive(Clone, Message)]
struct Named {
    #[prost(message, required, tag = "1")]
    metadata: ObjectMeta,
}

/// The message inside a reply's body or a watch event's object, without a copy.
pub fn open(body: Bytes) -> Result<Bytes, DecodeError> {
    let start = if body.starts_with(MAGIC) { MAGIC.len() } else { 0 };
    Ok(Envelope::decode(body.slice(start..))?.raw)
}

pub fn pod(message: &[u8]) -> Result<Wire, DecodeError> {
    Ok(Wire::Pod(Box::new(Pod::decode(message)?)))
}

/// Names an object whose other parts may not decode.
pub fn metadata(message: &[u8]) -> Result<ObjectMeta, DecodeError> {
    Ok(Named::decode(message)?.metadata)
}
