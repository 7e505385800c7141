//! What we last did to each object, which decides when it may be written again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Resource;
use rustc_hash::FxHashMap;
use unpend_live::{Backoff, RequestError};
use unpend_model::Key;

use super::meaning::{Cause, Change};
use super::request::Write;
use crate::stored::Objects;

#[derive(Default)]
pub(super) struct History(FxHashMap<Key, Record>);

#[derive(Default)]
pub(super) struct Record {
    is_in_flight: bool,
    /// Until then, or until the watch shows our write, the stored copy is older than the server's.
    echo_until: Option<Instant>,
    rests_until: Option<Instant>,
    backoff: Backoff,
    /// The resource version of our last write; `Some(None)` if that was a deletion.
    written: Option<Option<String>>,
    /// The earliest time for the next write that changes only figures.
    next_refresh: Option<Instant>,
    /// From then on, figures are written even if they are still moving.
    overdue_from: Option<Instant>,
    pub specs: Option<u64>,
    pub cause: Option<Cause>,
}

const ECHO: Duration = Duration::from_secs(3);
/// An answer that flaps, or a fight with another controller, slows down to one write in this time.
const LONGEST_REST: Duration = Duration::from_secs(3);
/// After this long without a write, an object starts afresh.
const CALM: Duration = Duration::from_secs(10);
/// Figures that have stood this long are worth the one refresh that a minute allows.
const STEADY: Duration = Duration::from_secs(2);

impl History {
    pub fn get(&self, key: &Key) -> Option<&Record> {
        self.0.get(key)
    }

    pub fn may_write(&self, key: &Key, now: Instant) -> bool {
        self.get(key)
            .is_none_or(|record| !record.is_unconfirmed() && record.rests_until.is_none_or(|until| until <= now))
    }

    /// The objects that may exist although the watch has not shown them.
    pub fn unconfirmed(&self) -> impl Iterator<Item = &Key> {
        self.0.iter().filter(|(_, record)| record.is_unconfirmed()).map(|(key, _)| key)
    }

    /// Whether a difference of figures alone is to be written now.
    pub fn may_refresh(&self, key: &Key, unchanged_since: Option<Instant>, now: Instant) -> bool {
        let has_passed = |time: Option<Instant>| time.is_none_or(|time| time <= now);
        let is_steady = has_passed(unchanged_since.map(|since| since + STEADY));
        self.get(key)
            .is_none_or(|record| has_passed(record.next_refresh) && (is_steady || has_passed(record.overdue_from)))
    }

    /// Whether someone else has written the object since we did.
    pub fn is_edited(&self, key: &Key, stored: &impl Resource) -> bool {
        let written = self.get(key).and_then(|record| record.written.as_ref());
        written.is_some_and(|version| *version != stored.meta().resource_version)
    }

    pub fn observe<K: Resource>(&mut self, stored: &Objects<K>, now: Instant) {
        self.0.retain(|key, record| {
            let seen = stored.get(key).map(Arc::as_ref).and_then(|object| object.meta().resource_version.as_ref());
            let is_echoed = record.written.as_ref().is_some_and(|version| version.as_ref() == seen);
            record.echo_until.take_if(|until| is_echoed || *until <= now);
            seen.is_some() || record.is_in_flight || record.rests_until.is_some_and(|until| now < until + CALM)
        });
    }

    pub fn begin(&mut self, key: Key) {
        self.0.entry(key).or_default().is_in_flight = true;
    }

    pub fn end(
        &mut self,
        write: &Write,
        result: &Result<Option<String>, RequestError>,
        refresh: Duration,
        now: Instant,
    ) {
        let record = self.0.entry(write.key()).or_default();
        record.is_in_flight = false;
        if record.rests_until.is_some_and(|until| until + CALM <= now) {
            record.backoff = Backoff::default();
        }
        let version = match result {
            Ok(version) => version.clone(),
            Err(error) => return record.rests_until = Some(now + record.backoff.delay_after(error)),
        };
        record.rests_until = Some(now + record.backoff.delay().min(LONGEST_REST));
        record.echo_until = Some(now + ECHO);
        record.written = Some(version);
        record.overdue_from = Some(now + refresh);
        if let Write::Diagnosis { change: Change::Figures, .. } | Write::Check { change: Change::Figures, .. } = write {
            record.next_refresh = Some(now + refresh);
        }
        (record.specs, record.cause) = match write {
            Write::Diagnosis { object, specs, .. } => (Some(*specs), object.status.as_ref().map(Cause::of)),
            _ => (None, None),
        };
    }
}

impl Record {
    fn is_unconfirmed(&self) -> bool {
        self.is_in_flight || self.echo_until.is_some()
    }
}
