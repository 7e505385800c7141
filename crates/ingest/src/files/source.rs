//! Turns paths into text, and hands each text to the reader of its form.

use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read},
    path::Path,
    sync::Arc,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use walkdir::WalkDir;

use super::{Found, LARGEST_FILE, Problem, ReadError, Sink, describe, error::Fault, json, yaml};

pub(super) enum Input<'a> {
    /// A file, a folder, or `-`.
    Path(&'a Path),
    Text(&'a str),
}

type Progress<'a> = &'a (dyn Fn(usize) + Sync);

/// An input that holds nothing is an error even beside others, since it is usually what a failed command left behind.
pub(super) fn read_all(inputs: &[Input], progress: Progress, sink: &mut Sink) -> Result<(), ReadError> {
    for input in inputs {
        let mut is_empty = true;
        let sink = &mut |found| {
            is_empty &= matches!(found, Found::File(_));
            sink(found)
        };
        let name: Arc<str> = match input {
            Input::Text(_) => "the text".into(),
            Input::Path(path) if path.as_os_str() == "-" => "standard input".into(),
            Input::Path(path) => path.to_string_lossy().into(),
        };
        match input {
            Input::Text(text) => read(&name, Ok(text.as_bytes()), Accept::Any, progress, sink),
            Input::Path(path) if path.as_os_str() == "-" => read(&name, Ok(io::stdin()), Accept::Any, progress, sink),
            Input::Path(path) if path.is_dir() => read_folder(path, progress, sink),
            Input::Path(path) => read(&name, open(path), Accept::Any, progress, sink),
        }?;
        if is_empty {
            return Err(Fault::from(Problem::NoObjects).in_file(&name));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Accept {
    Any,
    /// A text file in a folder is more often a log or a note.
    OnlyDescribedNodes,
}

fn read_folder(folder: &Path, progress: Progress, sink: &mut Sink) -> Result<(), ReadError> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let is_hidden = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
        let entry = entry.map_err(|error| {
            let name = error.path().unwrap_or(folder).to_string_lossy().into();
            Fault::from(io::Error::from(error)).in_file(&name)
        })?;
        let file_name = entry.file_name().to_string_lossy().to_lowercase();
        let accept = match file_name.trim_end_matches(".gz").rsplit_once('.') {
            _ if !entry.file_type().is_file() => continue,
            Some((_, "json" | "jsonl" | "ndjson" | "yaml" | "yml")) => Accept::Any,
            Some((stem, "txt")) if stem != "logs" => Accept::OnlyDescribedNodes,
            _ => continue,
        };
        read(&entry.path().to_string_lossy().into(), open(entry.path()), accept, progress, sink)?;
    }
    Ok(())
}

fn open(path: &Path) -> Result<File, Problem> {
    let file = File::open(path)?;
    if file.metadata()?.len() > LARGEST_FILE { Err(Problem::FileTooLarge) } else { Ok(file) }
}

fn read(
    name: &Arc<str>,
    bytes: Result<impl Read, Problem>,
    accept: Accept,
    progress: Progress,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let parse = || -> Result<(), Fault> {
        sink(Found::File(name.clone()))?;
        let (magic, rest) = head(Reported { bytes: bytes?, progress }, 2)?;
        let is_gzip = magic == [0x1f, 0x8b];
        let packed = Cursor::new(magic).chain(rest);
        let unpacked: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(packed)) } else { Box::new(packed) };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unpacked);
        let (start, rest) = head(decoded, 256 << 10)?;
        let mut text = start.as_slice().chain(rest).take(LARGEST_FILE);
        let opens_json = json::opens(&start);
        let parsed = if !opens_json && describe::opens(&start) {
            describe::read(&mut BufReader::new(&mut text), sink)
        } else if accept == Accept::OnlyDescribedNodes {
            Ok(())
        } else if opens_json {
            json::read(&mut text, sink)
        } else {
            yaml::read(&mut BufReader::with_capacity(64 << 10, &mut text), sink)
        };
        if text.limit() == 0 { Err(Problem::FileTooLarge.into()) } else { parsed }
    };
    parse().map_err(|fault| fault.in_file(name))
}

fn head<R: Read>(mut from: R, length: u64) -> io::Result<(Vec<u8>, R)> {
    let mut head = Vec::new();
    from.by_ref().take(length).read_to_end(&mut head)?;
    Ok((head, from))
}

struct Reported<'a, R> {
    bytes: R,
    progress: Progress<'a>,
}

impl<R: Read> Read for Reported<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).inspect(|count| (self.progress)(*count))
    }
}
