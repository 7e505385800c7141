//! Lists a kind without ever holding more than a page of it.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncReadExt, Take};
use tokio::time::timeout;

use crate::RequestError;
use crate::feed::{Feed, Update};
use crate::request::{PATIENCE, Reader, escape};
use crate::wire::{Encoding, ListMeta, MAGIC};

const PAGE: usize = 500;
const BATCH: usize = 100;

impl Feed {
    /// Sends every object, and returns the version from which to watch.
    pub async fn list(&self) -> Result<String, RequestError> {
        self.send(Update::ListBegins).await;
        let mut query = format!("limit={PAGE}");
        let mut is_first = true;
        loop {
            let answer = self.connection.get(&self.url(&query), self.preferred).await?;
            let meta = match answer.encoding {
                Encoding::Json => self.send_page(answer.bytes().await?).await?,
                Encoding::Protobuf => {
                    let (meta, items) = timeout(PATIENCE, ProtobufList::open(answer.reader())).await??;
                    if std::mem::take(&mut is_first) && !meta.next_page.is_empty() {
                        // Pages come from etcd, and the server decodes each object anew. This list is large and we
                        // can stream it, so start again from the server's cache, as Kubernetes' own controllers do.
                        query = "resourceVersion=0".to_owned();
                        continue;
                    }
                    self.send_stream(items).await?;
                    meta
                }
            };
            if meta.next_page.is_empty() {
                self.send(Update::ListEnds).await;
                return Ok(meta.resource_version);
            }
            query = format!("limit={PAGE}&continue={}", escape(&meta.next_page));
        }
    }

    async fn send_page(&self, body: Bytes) -> Result<ListMeta, RequestError> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: ListMeta,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        let page: Page = serde_json::from_slice(&body)?;
        let items = page.items.iter().flatten().map(|item| body.slice_ref(item.get().as_bytes())).collect();
        self.send(Update::Objects(Encoding::Json, items)).await;
        Ok(page.metadata)
    }

    async fn send_stream(&self, mut list: ProtobufList) -> Result<(), RequestError> {
        while list.0.limit() > 0 {
            let batch = timeout(PATIENCE, list.next_batch()).await??;
            self.send(Update::Objects(Encoding::Protobuf, batch)).await;
        }
        Ok(())
    }
}

/// The items of a list that are still to be read. The list's length is known, so one that is cut short is an error.
struct ProtobufList(Take<Reader>);

impl ProtobufList {
    /// The document is a `runtime.Unknown` whose field 2 is the list, in which field 1 is the metadata.
    async fn open(mut reader: Reader) -> Result<(ListMeta, Self), RequestError> {
        if reader.read_u32().await?.to_be_bytes() != *MAGIC {
            return Err(RequestError::Malformed);
        }
        let _type_meta = field(&mut reader, 1).await?;
        let length = field_length(&mut reader, 2).await?;
        let mut list = reader.take(length);
        Ok((Encoding::Protobuf.decode(&field(&mut list, 1).await?)?, Self(list)))
    }

    async fn next_batch(&mut self) -> Result<Vec<Bytes>, RequestError> {
        let mut batch = Vec::with_capacity(BATCH);
        while self.0.limit() > 0 && batch.len() < BATCH {
            batch.push(field(&mut self.0, 2).await?);
        }
        Ok(batch)
    }
}

/// Far above what etcd stores, so that only a corrupt length is refused.
pub(crate) const LARGEST_OBJECT: usize = 64 << 20;

async fn field(reader: &mut (impl AsyncRead + Unpin), number: u8) -> Result<Bytes, RequestError> {
    let length = usize::try_from(field_length(reader, number).await?).ok().filter(|length| *length <= LARGEST_OBJECT);
    let mut bytes = vec![0; length.ok_or(RequestError::Malformed)?];
    reader.read_exact(&mut bytes).await?;
    Ok(bytes.into())
}

async fn field_length(reader: &mut (impl AsyncRead + Unpin), number: u8) -> Result<u64, RequestError> {
    const LENGTH_DELIMITED: u8 = 2;
    if reader.read_u8().await? == number << 3 | LENGTH_DELIMITED {
        let mut length = 0;
        for shift in (0..64).step_by(7) {
            let byte = reader.read_u8().await?;
            length |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(length);
            }
        }
    }
    Err(RequestError::Malformed)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(document: &'static [u8]) -> Result<(String, Vec<Bytes>), RequestError> {
        let (meta, mut list) = ProtobufList::open(Box::pin(document)).await?;
        Ok((meta.resource_version, list.next_batch().await?))
    }

    #[tokio::test]
    async fn a_list_that_is_cut_anywhere_is_an_error_and_not_a_shorter_list() {
        let whole = b"k8s\0\x0a\x00\x12\x0c\x0a\x03\x12\x017\x12\x01a\x12\x02bc";
        assert_eq!(read(whole).await.unwrap(), ("7".into(), vec!["a".into(), "bc".into()]));
        for end in 0..whole.len() {
            assert!(read(&whole[..end]).await.is_err(), "cut at {end}");
        }
    }
}
