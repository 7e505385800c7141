//! Builds one cluster from everything that the readers find.

use std::{collections::BTreeSet, sync::Arc};

use unpend_model::{Cluster, Coverage, Kind, Object};

use super::{
    Found, Place, Problem, ReadError,
    describe::{self, Described},
    error::Fault,
    omissions::{self, TypedLists},
};
use crate::Wire;

pub(super) struct Assembly<'a> {
    cluster: Cluster,
    each: &'a mut dyn FnMut(&Wire),
    file: Arc<str>,
    /// The kinds of which the input has an object.
    kinds: BTreeSet<Kind>,
    lists: TypedLists,
    snapshots: Vec<Coverage>,
    /// Held to the end, since another file may have the same nodes and pods in full.
    described: Vec<(Arc<str>, Described)>,
}

impl<'a> Assembly<'a> {
    pub fn new(each: &'a mut dyn FnMut(&Wire)) -> Self {
        let (cluster, file, kinds, lists, snapshots, described) = Default::default();
        Self { cluster, each, file, kinds, lists, snapshots, described }
    }

    /// Gives an object back once it has been converted.
    pub fn take(&mut self, found: Found) -> Result<Option<Wire>, ReadError> {
        match found {
            Found::File(name) => self.file = name,
            Found::Object(wire, place) => return self.add(&wire, place).map(|()| Some(wire)),
            Found::UnknownShape(kind, version, _) => {
                let why = format!("the input has them as {version}, and we read {}", kind.api_version());
                self.cluster.coverage_mut().unread.insert(kind, why);
            }
            Found::List { of: Some(kind), items } => self.lists.note(kind, items),
            Found::Version(version) => self.cluster.coverage_mut().version = Some(version),
            Found::Snapshot(record) => self.snapshots.push(record.coverage()),
            Found::Described(node) => self.described.push((self.file.clone(), *node)),
            Found::List { of: None, .. } | Found::Other => {}
        }
        Ok(None)
    }

    pub fn finish(mut self) -> Result<Cluster, ReadError> {
        let mut from_text = describe::Additions::default();
        for (file, node) in std::mem::take(&mut self.described) {
            self.file = file;
            for wire in from_text.objects(&node, &self.cluster) {
                self.add(&wire, node.place)?;
            }
        }
        let is_usable = |kind: &Kind| matches!(kind, Kind::Node | Kind::Pod) || Kind::WORKLOADS.contains(kind);
        // Every cluster has these, so a dump of everything has them even if the cluster is otherwise empty.
        let is_empty_cluster = [Kind::Namespace, Kind::PriorityClass].iter().all(|kind| self.kinds.contains(kind));
        if self.snapshots.is_empty() && !is_empty_cluster && !self.kinds.iter().any(is_usable) {
            return Err(Fault::from(Problem::NothingUsable).in_file(&self.file));
        }
        let mut coverage = Coverage::clone(&self.cluster.coverage);
        coverage.assumed_complete = self.snapshots.iter().all(|snapshot| snapshot.assumed_complete);
        if self.snapshots.is_empty() {
            omissions::note(&self.cluster, &self.lists, &mut coverage);
        }
        from_text.note(&self.kinds, &mut coverage);
        for snapshot in self.snapshots {
            coverage.version = snapshot.version.or(coverage.version);
            coverage.unread.extend(snapshot.unread);
            coverage.gaps.extend(snapshot.gaps);
        }
        self.cluster.coverage = coverage.into();
        Ok(self.cluster)
    }

    fn add(&mut self, wire: &Wire, place: Place) -> Result<(), ReadError> {
        self.cluster.apply(convert(wire, place).map_err(|fault| fault.in_file(&self.file))?);
        self.kinds.insert(wire.kind());
        (self.each)(wire);
        Ok(())
    }
}

pub(super) fn convert(wire: &Wire, place: Place) -> Result<Object, Fault> {
    wire.convert().map_err(|invalid| {
        let name = if wire.metadata().name.is_empty() { String::new() } else { format!(" {}", wire.key()) };
        Problem::Object { object: format!("{}{name}", wire.kind().name()), cause: invalid.to_string() }.at(place)
    })
}
