//! Puts copies of an object straight into etcd. The API server admits the first, and then serves them all as its own.
//! Sending it each one would take hours for a million.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use serde_json::Value;
use unpend_e2e::{Cluster, objects::text, until};

/// The most that etcd takes in one transaction.
const BATCH: usize = 128;
const UID_LENGTH: usize = 36;

/// An object as the API server stores it.
#[derive(Clone)]
pub struct Record {
    path: String,
    protobuf: Vec<u8>,
}

impl Record {
    /// From the API server's reply about the object at `path`.
    pub fn new(path: &str, protobuf: Vec<u8>) -> Self {
        Self { path: path.into(), protobuf }
    }

    /// It is field 5 of the metadata, and no name before it can hold that field's tag.
    pub fn uid(&self) -> Result<&str> {
        let start = self.protobuf.find([5 << 3 | 2, UID_LENGTH as u8]).context("the reply has no uid")? + 2;
        Ok(self.protobuf[start..][..UID_LENGTH].to_str()?)
    }

    /// A copy with a uid of its own, and with each word swapped for one of the same length.
    pub fn copy(&self, swaps: &[(String, String)]) -> Result<Self> {
        static COPIES: AtomicU64 = AtomicU64::new(0);
        let uid = self.uid()?;
        let new_uid = (uid.to_owned(), format!("{}{:012x}", &uid[..24], COPIES.fetch_add(1, Ordering::Relaxed)));
        Ok(swaps.iter().chain([&new_uid]).fold(self.clone(), |copy, (old, new)| Self {
            path: copy.path.replace(old, new),
            protobuf: copy.protobuf.replace(old, new),
        }))
    }

    pub fn put(&self) -> Change {
        let (key, value) = (key(&self.path), BASE64_STANDARD.encode(&self.protobuf));
        Change(format!(r#"{{"requestPut": {{"key": "{key}", "value": "{value}"}}}}"#))
    }

    pub fn delete(&self) -> Change {
        Change::delete(&self.path)
    }
}

pub struct Change(String);

impl Change {
    pub fn delete(path: &str) -> Self {
        Self(format!(r#"{{"requestDeleteRange": {{"key": "{}"}}}}"#, key(path)))
    }
}

/// Where the API server keeps the object at `path`, as etcd's gateway spells it.
fn key(path: &str) -> String {
    BASE64_STANDARD.encode(match path.rsplit('/').collect::<Vec<_>>()[..] {
        [name, plural, namespace, "namespaces", ..] => format!("/registry/{plural}/{namespace}/{name}"),
        [name, plural, ..] => format!("/registry/{plural}/{name}"),
        _ => path.into(),
    })
}

/// Returns etcd's revision afterwards.
pub async fn commit(cluster: &Cluster, changes: &[Change]) -> Result<String> {
    let mut reply = Value::Null;
    for batch in changes.chunks(BATCH) {
        let body = format!(r#"{{"success": [{}]}}"#, Vec::from_iter(batch.iter().map(|it| it.0.as_str())).join(","));
        // It times out now and then, while it compacts.
        reply = until("etcd to take a transaction", async || {
            let request = cluster.http().post(format!("{}/v3/kv/txn", cluster.etcd_url())).body(body.clone());
            Ok(request.send().await?.error_for_status()?.json().await?)
        })
        .await?;
    }
    Ok(text(&reply["header"]["revision"]).into())
}
