//! The snapshot format: a `List` of slim objects, with a record of what was read to make it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use serde::{Deserialize, Serialize};
use unpend_model::{Coverage, Kind, Version};

use super::Problem;
use crate::Wire;

pub(super) const FORMAT_KEY: &str = "unpend.dev/snapshotFormat";
/// Goes up when an older reader would misread a snapshot. A new kind or field needs no new format.
const FORMAT: u64 = 1;

/// Writes objects as they arrive.
pub struct SnapshotWriter<W> {
    to: W,
    is_yaml: bool,
    objects: usize,
    /// The first failure, held for [`Self::finish`] so that whatever supplies the objects need not carry it.
    written: io::Result<()>,
}

impl<W: Write> SnapshotWriter<W> {
    /// One object to a line.
    pub fn json(to: W) -> Self {
        Self { to, is_yaml: false, objects: 0, written: Ok(()) }
    }

    pub fn yaml(to: W) -> Self {
        Self { is_yaml: true, ..Self::json(to) }
    }

    pub fn add(&mut self, object: &Wire) {
        if self.written.is_ok() {
            self.written = self.write(without_runtime_errors(object).as_ref().unwrap_or(object));
        }
    }

    /// The record comes last, so a snapshot that was cut short cannot pass for a whole one.
    pub fn finish(mut self, coverage: &Coverage) -> io::Result<()> {
        std::mem::replace(&mut self.written, Ok(()))?;
        if self.objects == 0 {
            self.open()?;
        }
        let record = serde_json::to_string(&Record::of(coverage))?;
        if self.is_yaml {
            writeln!(self.to, "unpend.dev/coverage: {record}")?;
        } else {
            writeln!(self.to, "\n],\"unpend.dev/coverage\":{record}}}")?;
        }
        self.to.flush()
    }

    fn write(&mut self, object: &Wire) -> io::Result<()> {
        match (self.objects, self.is_yaml) {
            (0, _) => self.open()?,
            (_, false) => self.to.write_all(b",\n")?,
            (_, true) => {}
        }
        self.objects += 1;
        if self.is_yaml {
            self.to.write_all(serde_saphyr::to_string(&[object]).map_err(io::Error::other)?.as_bytes())
        } else {
            Ok(serde_json::to_writer(&mut self.to, object)?)
        }
    }

    fn open(&mut self) -> io::Result<()> {
        if self.is_yaml {
            writeln!(self.to, "apiVersion: v1\nkind: List\n{FORMAT_KEY}: {FORMAT}\nitems:")
        } else {
            writeln!(self.to, r#"{{"apiVersion":"v1","kind":"List","{FORMAT_KEY}":{FORMAT},"items":["#)
        }
    }
}

/// Why a container of a pod that has started is waiting may quote its command, and no diagnosis reads it.
fn without_runtime_errors(object: &Wire) -> Option<Wire> {
    let Wire::Pod(pod) = object else { return None };
    let mut containers = pod.status.container_statuses.iter().chain(&pod.status.init_container_statuses);
    let has_started = !matches!(pod.status.phase.as_str(), "" | "Pending");
    (has_started && containers.any(|container| container.state.waiting.is_some())).then(|| {
        let mut pod = pod.clone();
        let containers = pod.status.container_statuses.iter_mut().chain(&mut pod.status.init_container_statuses);
        containers.for_each(|container| container.state.waiting = None);
        Wire::Pod(pod)
    })
}

pub(super) fn check_format(json: &[u8]) -> Result<(), Problem> {
    match serde_json::from_slice(json) {
        Ok(FORMAT) => Ok(()),
        Ok(other) => Err(Problem::NewerSnapshot(other)),
        Err(_) => Err(Problem::Object { object: FORMAT_KEY.into(), cause: "expected a number".into() }),
    }
}

/// [`Coverage`], as it is stored. It lists the kinds that were read, so that a later reader knows of those that it
/// reads and the writer did not.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record {
    kubernetes_version: Option<String>,
    read: BTreeSet<String>,
    unread: BTreeMap<String, String>,
    gaps: BTreeSet<String>,
    assumed_complete: bool,
}

impl Record {
    fn of(coverage: &Coverage) -> Self {
        let read = Kind::ALL.iter().filter(|kind| !coverage.unread.contains_key(kind));
        Self {
            kubernetes_version: coverage.version.map(|version| version.to_string()),
            read: read.map(|kind| kind.name().into()).collect(),
            unread: coverage.unread.iter().map(|(kind, why)| (kind.name().into(), why.clone())).collect(),
            gaps: coverage.gaps.clone(),
            assumed_complete: coverage.assumed_complete,
        }
    }

    pub fn coverage(mut self) -> Coverage {
        let unread = Kind::ALL.iter().filter(|kind| !self.read.contains(kind.name())).map(|kind| {
            let why = self.unread.remove(kind.name());
            (*kind, why.unwrap_or_else(|| "the unpend that took the snapshot did not read them".into()))
        });
        Coverage {
            unread: unread.collect(),
            version: self.kubernetes_version.as_deref().and_then(Version::parse),
            gaps: self.gaps,
            assumed_complete: self.assumed_complete,
        }
    }
}
