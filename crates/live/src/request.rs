//! GET requests with timeouts. kube's typed calls are not used, since they log any body that they cannot decode.

use std::io;
use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use futures::TryStreamExt;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use http_body_util::BodyExt;
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::io::AsyncBufRead;
use tokio::time::timeout;
use tokio_util::io::StreamReader;

use crate::wire::{Encoding, Status};
use crate::{Connection, RequestError};

/// A little longer than the API server gives itself for a request.
pub(crate) const PATIENCE: Duration = Duration::from_secs(65);

/// A successful answer, whose body is still to be read.
pub(crate) struct Answer {
    pub encoding: Encoding,
    body: Body,
}

pub(crate) type Reader = Pin<Box<dyn AsyncBufRead + Send>>;

impl Connection {
    pub(crate) async fn get(&self, url: &str, preferred: Encoding) -> Result<Answer, RequestError> {
        let request = http::Request::get(url).header(ACCEPT, preferred.accept()).body(Body::empty());
        let request = request.map_err(|error| RequestError::Transport(error.to_string()))?;
        let (head, body) = timeout(PATIENCE, self.client.send(request)).await??.into_parts();
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let encoding = Encoding::of(header(CONTENT_TYPE));
        let answer = Answer { encoding, body };
        if head.status.is_success() {
            return Ok(answer);
        }
        let status = Status::decode(encoding, answer.bytes().await?);
        Err(RequestError::Refused {
            code: head.status.as_u16(),
            message: status.map_or_else(|_| head.status.canonical_reason().unwrap_or_default().into(), |s| s.message),
            retry_after: header(RETRY_AFTER).parse().ok().map(Duration::from_secs),
        })
    }

    /// For small answers, which a healthy server gives at once.
    pub(crate) async fn get_json<T: DeserializeOwned>(&self, url: &str) -> Result<T, RequestError> {
        let body = async { self.get(url, Encoding::Json).await?.bytes().await };
        Ok(serde_json::from_slice(&timeout(Duration::from_secs(20), body).await??)?)
    }
}

impl Answer {
    pub async fn bytes(self) -> Result<Bytes, RequestError> {
        Ok(timeout(PATIENCE, self.body.collect_bytes()).await??)
    }

    pub fn reader(self) -> Reader {
        Box::pin(StreamReader::new(self.body.into_data_stream().map_err(io::Error::other)))
    }
}

/// Percent-encodes a value for a path or a query.
pub(crate) fn escape(value: &str) -> String {
    form_urlencoded::byte_serialize(value.as_bytes()).collect()
}
