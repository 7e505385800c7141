//! Reads saved clusters and manifests, in the forms in which people have them.

mod assembly;
mod describe;
mod document;
mod error;
mod json;
mod manifests;
mod omissions;
mod snapshot;
mod source;
#[cfg(test)]
mod tests;
mod yaml;

use std::{mem, path::PathBuf, sync::Arc, sync::mpsc, thread};

use unpend_model::{Cluster, Kind, Version};

use self::{assembly::Assembly, source::Input};
pub use self::{
    error::{Place, Problem, ReadError},
    manifests::{manifests_from_text, read_manifests},
    snapshot::SnapshotWriter,
};
use crate::Wire;

/// Reads files, folders and `-` (standard input) as one cluster. A later object replaces an earlier one of its name.
///
/// `progress` is told of each run of bytes taken from a file, and `each` of every object that is kept.
pub fn read_cluster(
    paths: &[PathBuf],
    progress: &(dyn Fn(usize) + Sync),
    each: &mut dyn FnMut(&Wire),
) -> Result<Cluster, ReadError> {
    assemble(&paths.iter().map(|path| Input::Path(path)).collect::<Vec<_>>(), progress, each)
}

/// Reads one text in any of the forms that a file may have.
pub fn cluster_from_text(text: &str) -> Result<Cluster, ReadError> {
    assemble(&[Input::Text(text)], &|_| (), &mut |_| ())
}

/// The most that one object may take as text. The API server stores none above 1.5 MiB.
const LARGEST_OBJECT: usize = 32 << 20;
/// The most that one file may hold once it is unpacked: twenty times a cluster at Kubernetes' size limit.
const LARGEST_FILE: u64 = 64 << 30;
const DEEPEST_NESTING: usize = 64;

/// What a reader comes across.
enum Found {
    /// What follows is from this file.
    File(Arc<str>),
    Object(Wire, Place),
    /// An object that does not bear on scheduling.
    Other,
    /// A kind that we read, in this API version, whose shape we do not know.
    UnknownShape(Kind, String, Place),
    /// The end of a list, with the kind that its own name gives to its items.
    List {
        of: Option<Kind>,
        items: usize,
    },
    Version(Version),
    Snapshot(snapshot::Record),
    Described(Box<describe::Described>),
}

type Sink<'a> = dyn FnMut(Found) -> Result<(), Problem> + 'a;

/// Parses on a second thread while this one converts and indexes.
fn assemble(
    inputs: &[Input],
    progress: &(dyn Fn(usize) + Sync),
    each: &mut dyn FnMut(&Wire),
) -> Result<Cluster, ReadError> {
    const BATCH: usize = 128;
    let mut assembly = Assembly::new(each);
    let mut parsed = Ok(());
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(4);
        let (give_back, given_back) = mpsc::channel::<Vec<Wire>>();
        let parsed = &mut parsed;
        scope.spawn(move || {
            let (mut batch, mut spent) = (Vec::new(), Vec::new());
            *parsed = source::read_all(inputs, progress, &mut |found| {
                // Freeing one object for each that is parsed, on the thread that allocated it, lets the allocator reuse
                // the blocks at once. Freeing them on the other thread took half of this one's time.
                if spent.pop().is_none() {
                    spent.extend(given_back.try_iter().flatten());
                }
                batch.push(found);
                if batch.len() < BATCH {
                    return Ok(());
                }
                sender.send(mem::take(&mut batch)).map_err(|_| Problem::Abandoned)
            });
            // The receiver is gone only when it has an error of its own to report.
            sender.send(batch).ok();
        });
        batches.into_iter().try_for_each(|batch| {
            let spent = batch.into_iter().filter_map(|found| assembly.take(found).transpose());
            // Once the parser has finished, they are freed here.
            give_back.send(spent.collect::<Result<_, _>>()?).ok();
            Ok::<_, ReadError>(())
        })
    })?;
    parsed?;
    assembly.finish()
}
