//! What can be wrong with saved input, and where.

use std::{fmt, io, sync::Arc};

use super::{DEEPEST_NESTING, LARGEST_FILE, LARGEST_OBJECT};

/// Names the file, the place and the cause. It never quotes the text around the place, which may hold a secret.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {problem}", place.map(|place| format!(", {place}")).unwrap_or_default())]
pub struct ReadError {
    pub file: Arc<str>,
    pub place: Option<Place>,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("not valid {language}: {cause}")]
    Syntax { language: &'static str, cause: String },
    #[error("the input ends in the middle of what starts here; it was cut short, so save it again")]
    CutShort,
    #[error("{object}: {cause}")]
    Object { object: String, cause: String },
    #[error("this object has no kind")]
    Kindless,
    #[error("one object is larger than the limit of {} MiB", LARGEST_OBJECT >> 20)]
    ObjectTooLarge,
    #[error("it is larger than the limit of {} GiB", LARGEST_FILE >> 30)]
    FileTooLarge,
    #[error("it is nested deeper than the limit of {DEEPEST_NESTING} levels")]
    TooDeep,
    #[error("it holds no Kubernetes object; expected JSON or YAML from kubectl, or `kubectl describe nodes` text")]
    NoObjects,
    #[error("it holds no node, pod or workload; save a cluster with `unpend snapshot`")]
    NothingUsable,
    #[error("it is a snapshot in format {0}, which only a newer unpend can read")]
    NewerSnapshot(u64),
    #[error("it describes nodes, which is input for --from and not a manifest")]
    NotAManifest,
    #[error("reading was abandoned")]
    Abandoned,
}

impl Problem {
    pub(super) fn at(self, place: Place) -> Fault {
        Fault { place: Some(place), problem: self }
    }
}

/// Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub line: u64,
    pub column: u64,
}

impl Place {
    pub(super) const START: Self = Self { line: 1, column: 1 };

    /// Where `inner` is in the file, if it counts from here.
    pub(super) fn plus(self, inner: Self) -> Self {
        match inner.line {
            0 | 1 => Self { line: self.line, column: self.column + inner.column.saturating_sub(1) },
            line => Self { line: self.line + line - 1, column: inner.column.max(1) },
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        if self.column > 1 { write!(f, ", column {}", self.column) } else { Ok(()) }
    }
}

/// An error that has yet to learn its file.
#[derive(Debug)]
pub(super) struct Fault {
    pub place: Option<Place>,
    pub problem: Problem,
}

impl Fault {
    pub fn in_file(self, file: &Arc<str>) -> ReadError {
        ReadError { file: file.clone(), place: self.place, problem: self.problem }
    }

    /// For an error in JSON text that starts at `start`.
    pub fn of_json(error: &serde_json::Error, start: Place) -> Self {
        if error.is_eof() {
            return Problem::CutShort.at(start);
        }
        let place = start.plus(Place { line: error.line() as u64, column: error.column() as u64 });
        Problem::Syntax { language: "JSON", cause: without_position(error) }.at(place)
    }
}

impl<P: Into<Problem>> From<P> for Fault {
    fn from(problem: P) -> Self {
        Self { place: None, problem: problem.into() }
    }
}

/// A parser's own position counts from the piece that it was given, and not from the start of the file.
pub(super) fn without_position(error: &dyn fmt::Display) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).chars().take(300).collect()
}
