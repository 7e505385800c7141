//! The envelopes around objects, in JSON and in Kubernetes' protobuf.

use bytes::Bytes;
use prost::Message;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use unpend_model::Key;

use crate::RequestError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    Protobuf,
}

/// What a protobuf document starts with.
pub(crate) const MAGIC: &[u8; 4] = b"k8s\0";

impl Encoding {
    pub fn of(content_type: &str) -> Self {
        if content_type.starts_with("application/vnd.kubernetes.protobuf") { Self::Protobuf } else { Self::Json }
    }

    pub fn accept(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Protobuf => "application/vnd.kubernetes.protobuf, application/json",
        }
    }

    /// The object inside a whole document.
    pub fn unwrap(self, document: Bytes) -> Result<Bytes, RequestError> {
        match self {
            Self::Json => Ok(document),
            Self::Protobuf if document.starts_with(MAGIC) => Ok(Unknown::decode(document.slice(MAGIC.len()..))?.raw),
            Self::Protobuf => Err(RequestError::Malformed),
        }
    }

    pub fn decode<T: Message + Default + DeserializeOwned>(self, object: &[u8]) -> Result<T, RequestError> {
        Ok(match self {
            Self::Json => serde_json::from_slice(object)?,
            Self::Protobuf => T::decode(object)?,
        })
    }
}

/// `runtime.Unknown`, which wraps each protobuf document.
#[derive(Message)]
struct Unknown {
    #[prost(bytes = "bytes", tag = "2")]
    raw: Bytes,
}

/// What can be read of any object, even one that we cannot convert.
#[derive(Message, Deserialize)]
pub(crate) struct Head {
    #[prost(message, required, tag = "1")]
    pub metadata: Metadata,
}

#[derive(Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metadata {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "3")]
    namespace: String,
    #[prost(string, tag = "6")]
    pub resource_version: String,
}

impl Head {
    pub fn key(&self) -> Key {
        Key::new(self.metadata.namespace.as_str(), self.metadata.name.as_str())
    }
}

#[derive(Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ListMeta {
    #[prost(string, tag = "2")]
    pub resource_version: String,
    #[prost(string, tag = "3")]
    #[serde(rename = "continue")]
    pub next_page: String,
}

#[derive(Message, Deserialize)]
pub(crate) struct Status {
    #[prost(string, tag = "3")]
    pub message: String,
    #[prost(uint32, tag = "6")]
    pub code: u32,
}

impl Status {
    pub fn decode(encoding: Encoding, document: Bytes) -> Result<Self, RequestError> {
        encoding.decode(&encoding.unwrap(document)?)
    }
}
