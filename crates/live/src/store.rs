//! Converts what the feeds send, and keeps the model with a record of how current each kind is.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use unpend_ingest::Wire;
use unpend_model::{Cluster, Key, Kind, Object, Version};

use crate::feed::Update;
use crate::wire::{Encoding, Head};

/// The model, and the lists that are under way.
pub(crate) struct Store {
    pub view: View,
    /// For each list, the known objects that it has not shown yet. A relist so needs no second copy.
    unseen: BTreeMap<Kind, FxHashSet<Key>>,
    undecodable: BTreeMap<Kind, BTreeSet<Key>>,
}

/// The cluster at one moment. It is cheap to clone.
#[derive(Clone)]
pub struct View {
    pub cluster: Cluster,
    pub kinds: Arc<BTreeMap<Kind, KindState>>,
    /// Counts the changes to pods that wait, or waited, for a node.
    pub pending_changes: u64,
    /// Counts the times that a kind has fallen behind.
    pub interruptions: u64,
}

#[derive(Clone, Debug, Default)]
pub struct KindState {
    pub sync: Sync,
    /// Counts the updates that changed anything that the model keeps.
    pub changes: u64,
    /// Counts the lists and watches that failed.
    pub failures: u64,
    /// How many of its objects cannot be decoded.
    pub undecodable: usize,
}

/// How the model's objects of one kind relate to the server's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Sync {
    /// The first list has not ended.
    #[default]
    Starting,
    Synced,
    /// A request failed, and changes may have been missed.
    Behind,
    /// The server has no such kind.
    Absent,
    /// Not read, or not in full. The reason is a clause, for [`Coverage::unread`](unpend_model::Coverage::unread).
    Unread(String),
}

impl View {
    /// The kinds that keep this from being a view to act on. An answer can do without any kind but pods and nodes.
    pub fn lagging(&self) -> impl Iterator<Item = Kind> {
        let lags = |kind: Kind, sync: &Sync| match sync {
            Sync::Synced => false,
            Sync::Starting | Sync::Behind => true,
            Sync::Absent | Sync::Unread(_) => matches!(kind, Kind::Pod | Kind::Node),
        };
        self.kinds.iter().filter(move |(kind, state)| lags(**kind, &state.sync)).map(|(kind, _)| *kind)
    }
}

impl Store {
    pub fn new(version: &str) -> Self {
        let kinds = Arc::new(Kind::ALL.iter().map(|kind| (*kind, KindState::default())).collect());
        let mut view = View { cluster: Cluster::default(), kinds, pending_changes: 0, interruptions: 0 };
        view.cluster.coverage_mut().version = Version::parse(version);
        Self { view, unseen: BTreeMap::new(), undecodable: BTreeMap::new() }
    }

    /// `each` sees every object that is kept, before its conversion.
    pub fn apply(&mut self, kind: Kind, update: Update, each: &mut dyn FnMut(&Wire)) {
        match update {
            Update::ListBegins => {
                let undecodable = self.undecodable.get(&kind).into_iter().flatten().cloned();
                self.unseen.insert(kind, self.view.cluster.keys(kind).into_iter().chain(undecodable).collect());
            }
            Update::Objects(encoding, objects) => objects.iter().for_each(|raw| self.put(kind, encoding, raw, each)),
            Update::ListEnds => self.unseen.remove(&kind).iter().flatten().for_each(|key| self.delete(kind, key)),
            Update::Deleted(key) => self.delete(kind, &key),
            Update::Sync(sync) => self.set_sync(kind, sync),
        }
    }

    fn put(&mut self, kind: Kind, encoding: Encoding, raw: &[u8], each: &mut dyn FnMut(&Wire)) {
        let Some(converted) = convert(kind, encoding, raw, each).transpose() else { return };
        let key = match &converted {
            Ok(object) => object.key().clone(),
            Err(_) => encoding.decode::<Head>(raw).map(|head| head.key()).unwrap_or_default(),
        };
        if let Some(unseen) = self.unseen.get_mut(&kind) {
            unseen.remove(&key);
        }
        // Its last good state stays: a pod that was dropped would be capacity that looks free.
        if self.set_undecodable(kind, &key, converted.is_err())
            && let Err(error) = &converted
        {
            tracing::warn!(kind = kind.name(), object = %key, %error, "cannot decode an object; answers will say so");
        }
        if let Ok(object) = converted {
            self.change(kind, &key, |cluster| cluster.apply(object));
        }
    }

    fn delete(&mut self, kind: Kind, key: &Key) {
        self.set_undecodable(kind, key, false);
        self.change(kind, key, |cluster| cluster.remove(kind, key));
    }

    fn change(&mut self, kind: Kind, key: &Key, edit: impl FnOnce(&mut Cluster) -> bool) {
        let is_pending = |cluster: &Cluster| kind == Kind::Pod && cluster.pending.get(key).is_some();
        let was_pending = is_pending(&self.view.cluster);
        if edit(&mut self.view.cluster) {
            self.state(kind).changes += 1;
            self.view.pending_changes += u64::from(was_pending || is_pending(&self.view.cluster));
        }
    }

    fn set_sync(&mut self, kind: Kind, sync: Sync) {
        let is_behind = u64::from(sync == Sync::Behind);
        self.view.interruptions += is_behind;
        self.state(kind).failures += is_behind;
        self.state(kind).sync = sync;
        self.record_coverage(kind);
    }

    /// Says whether that is news.
    fn set_undecodable(&mut self, kind: Kind, key: &Key, is_undecodable: bool) -> bool {
        let keys = self.undecodable.entry(kind).or_default();
        let is_news = if is_undecodable { keys.insert(key.clone()) } else { keys.remove(key) };
        if is_news {
            let count = keys.len();
            self.state(kind).undecodable = count;
            self.record_coverage(kind);
        }
        is_news
    }

    /// Gives no names: these words reach every namespace's diagnoses.
    fn record_coverage(&mut self, kind: Kind) {
        let state = self.state(kind).clone();
        let before = self.view.cluster.coverage.clone();
        let coverage = self.view.cluster.coverage_mut();
        let gap = format!("Some {} could not be decoded, so the room on a node may be misjudged.", kind.plural());
        coverage.gaps.remove(&gap);
        coverage.unread.remove(&kind);
        if let Sync::Unread(reason) = state.sync {
            coverage.unread.insert(kind, reason);
        } else if state.undecodable > 0 && matches!(kind, Kind::Pod | Kind::Node) {
            coverage.gaps.insert(gap);
        } else if state.undecodable > 0 {
            coverage.unread.insert(kind, "some of them could not be decoded".to_owned());
        }
        self.state(kind).changes += u64::from(before != self.view.cluster.coverage);
    }

    fn state(&mut self, kind: Kind) -> &mut KindState {
        Arc::make_mut(&mut self.view.kinds).entry(kind).or_default()
    }
}

/// `None` for an event that is no evidence.
fn convert(
    kind: Kind,
    encoding: Encoding,
    raw: &[u8],
    each: &mut dyn FnMut(&Wire),
) -> Result<Option<Object>, Box<dyn Error>> {
    let wire = match encoding {
        // serde's own message may quote the object.
        Encoding::Json => Wire::deserialize(kind, &mut serde_json::Deserializer::from_slice(raw))
            .map_err(|error| format!("unexpected JSON at byte {}", error.column()))?,
        Encoding::Protobuf => unpend_ingest::protobuf::decoder(kind).ok_or("it came as protobuf unasked")?(raw)?,
    };
    if matches!(&wire, Wire::Event(event) if !event.is_evidence()) {
        return Ok(None);
    }
    let object = wire.convert()?;
    each(&wire);
    Ok(Some(object))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nodes(nodes: &[(&str, &str)]) -> Update {
        let node = |(name, cpu): &(&str, &str)| {
            format!(r#"{{"metadata": {{"name": "{name}"}}, "status": {{"allocatable": {{"cpu": "{cpu}"}}}}}}"#).into()
        };
        Update::Objects(Encoding::Json, nodes.iter().map(node).collect())
    }

    fn play(store: &mut Store, updates: impl IntoIterator<Item = Update>) -> Vec<String> {
        updates.into_iter().for_each(|update| store.apply(Kind::Node, update, &mut |_| {}));
        let names = store.view.cluster.keys(Kind::Node).into_iter().map(|key| key.to_string());
        BTreeSet::from_iter(names).into_iter().collect()
    }

    #[test]
    fn only_a_list_that_ends_removes_what_it_did_not_show() {
        let mut store = Store::new("v1.34.3");
        play(&mut store, [nodes(&[("a", "1"), ("b", "1"), ("c", "1")])]);
        assert_eq!(play(&mut store, [Update::ListBegins, nodes(&[("a", "1")])]), ["a", "b", "c"]);
        assert_eq!(store.view.kinds[&Kind::Node].changes, 3);
        assert_eq!(play(&mut store, [Update::ListBegins, nodes(&[("b", "1")]), Update::ListEnds]), ["b"]);
    }

    #[test]
    fn an_undecodable_object_keeps_its_last_state_and_is_a_gap_until_it_goes() {
        let mut store = Store::new("v1.34.3");
        let relist = [nodes(&[("a", "1")]), Update::ListBegins, nodes(&[("a", "lots"), ("b", "1")]), Update::ListEnds];
        assert_eq!(play(&mut store, relist), ["a", "b"]);
        assert_eq!(store.view.cluster.coverage.gaps.len(), 1);
        assert_eq!(play(&mut store, [Update::Deleted(Key::global("a"))]), ["b"]);
        assert!(store.view.cluster.coverage.gaps.is_empty());
    }
}
