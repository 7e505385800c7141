//! Pods as protobuf, which the API server serves in a third of the time that it needs for JSON.

use prost::{DecodeError, Message};

use crate::wire::{Wire, pod::Pod};

pub fn pod(message: &[u8]) -> Result<Wire, DecodeError> {
    Ok(Wire::Pod(Box::new(Pod::decode(message)?)))
}
