//! Streams YAML: each document in turn, and the items of a list one at a time, each passed on as JSON.

use std::{
    cell::Cell,
    fmt,
    io::{self, BufRead, Read},
};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Location, NonFiniteFloatPolicy, Options, Spanned};

use super::{
    DEEPEST_NESTING, LARGEST_OBJECT, Place, Problem, Sink,
    document::{Document, LOGS_END, LOGS_START},
    error::{Fault, without_position},
};

pub(super) fn read(text: &mut dyn BufRead, sink: &mut Sink) -> Result<(), Fault> {
    let object_size = Cell::new(0);
    let mut lines =
        Lines { text, line: Vec::new(), taken: 0, number: 0, in_logs: false, object_size: &object_size, fault: None };
    lines.next_line()?;
    while lines.seek_document()? {
        let start = Place { line: lines.number, column: 1 };
        let mut reader = Reader { start, sink, object_size: &object_size, fault: None };
        let parsed = serde_saphyr::with_deserializer_from_reader_with_options(&mut lines, options(), |parser| {
            parser.deserialize_any(Top(&mut reader))
        });
        if let Some(fault) = lines.fault.take().or(reader.fault) {
            return Err(fault);
        }
        parsed.map_err(|error| {
            let cause = without_position(error.without_snippet());
            let is_too_deep = cause.contains("Depth") || cause.contains("recursion limit");
            let problem = if is_too_deep { Problem::TooDeep } else { Problem::Syntax { language: "YAML", cause } };
            problem.at(error.location().map_or(start, |location| place(start, location)))
        })?;
        object_size.set(0);
    }
    Ok(())
}

/// Reads as kubectl does. Only the budgets that grow with a list are lifted: those against alias bombs stay.
fn options() -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_reader_input_bytes: None,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_total_scalar_bytes: usize::MAX,
            max_depth: DEEPEST_NESTING,
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        emit_comments: false,
        with_snippet: false,
    }
}

fn place(start: Place, location: Location) -> Place {
    start.plus(Place { line: location.line(), column: location.column() })
}

/// kubectl leaves a hash such as 5e4567 unquoted, because it is too large to be a number. The parser would read infinity.
fn overflowing_numbers(line: &[u8]) -> Vec<usize> {
    let (mut found, mut at) = (Vec::new(), 0);
    for word in line.split(|byte| byte.is_ascii_whitespace() || b"[]{},".contains(byte)) {
        let overflows = || str::from_utf8(word).is_ok_and(|word| word.parse().is_ok_and(f64::is_infinite));
        if word.first().is_some_and(u8::is_ascii_digit) && overflows() {
            let (before, after) = (line[..at].trim_ascii_end(), line[at + word.len()..].trim_ascii_start());
            let is_whole = before.last().is_some_and(|mark| b":-[,".contains(mark))
                && after.first().is_none_or(|mark| b"#]},".contains(mark));
            found.extend(is_whole.then_some(at));
        }
        at += word.len() + 1;
    }
    found
}

/// Gives the parser one document at a time, with the logs of a `cluster-info dump` blanked out.
struct Lines<'a> {
    text: &'a mut dyn BufRead,
    /// Empty at the end of the text.
    line: Vec<u8>,
    /// How much of `line` has been passed on.
    taken: usize,
    number: u64,
    in_logs: bool,
    /// Bytes read since an object last ended.
    object_size: &'a Cell<usize>,
    fault: Option<Fault>,
}

impl Lines<'_> {
    fn next_line(&mut self) -> Result<(), Fault> {
        self.line.clear();
        self.taken = 0;
        self.number += 1;
        self.text.take(LARGEST_OBJECT as u64 + 1).read_until(b'\n', &mut self.line)?;
        self.in_logs |= self.line.starts_with(LOGS_START);
        if self.in_logs && !self.line.is_empty() {
            self.in_logs = memchr::memmem::find(&self.line, LOGS_END).is_none();
            self.line = b"\n".into();
            return Ok(());
        }
        // What was copied from a ticket or a chat often keeps its code fence.
        if self.line.starts_with(b"```") {
            self.line = b"---\n".into();
        }
        for at in overflowing_numbers(&self.line).into_iter().rev() {
            self.line.splice(at..at, *b"!!str ");
        }
        self.object_size.set(self.object_size.get() + self.line.len());
        if self.object_size.get() > LARGEST_OBJECT {
            return Err(Problem::ObjectTooLarge.at(Place { line: self.number, column: 1 }));
        }
        Ok(())
    }

    /// YAML forbids these at the start of a line anywhere but between documents.
    fn is_at_marker(&self) -> bool {
        (self.line.starts_with(b"---") || self.line.starts_with(b"..."))
            && self.line.get(3).is_none_or(u8::is_ascii_whitespace)
    }

    /// Moves to the first line that has content, and says whether there is one.
    fn seek_document(&mut self) -> Result<bool, Fault> {
        while !self.line.is_empty() {
            if self.is_at_marker() {
                self.line[..3].fill(b' ');
            }
            if !self.line.starts_with(b"%") && !matches!(self.line.trim_ascii_start().first(), None | Some(b'#')) {
                return Ok(true);
            }
            self.next_line()?;
        }
        Ok(false)
    }
}

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.line.is_empty() && !self.is_at_marker() {
            let count = (&self.line[self.taken..]).read(&mut buffer[filled..])?;
            filled += count;
            self.taken += count;
            if self.taken == self.line.len()
                && let Err(fault) = self.next_line()
            {
                self.fault = Some(fault);
                return Err(io::ErrorKind::InvalidData.into());
            }
        }
        Ok(filled)
    }
}

struct Reader<'a, 'sink> {
    start: Place,
    sink: &'a mut Sink<'sink>,
    object_size: &'a Cell<usize>,
    /// An error of ours, which serde could carry only as text.
    fault: Option<Fault>,
}

impl Reader<'_, '_> {
    fn check<T, E: de::Error>(&mut self, result: Result<T, Fault>) -> Result<T, E> {
        result.map_err(|fault| {
            self.fault = Some(fault);
            E::custom("stopped")
        })
    }

    fn finish<E: de::Error>(&mut self, document: Document) -> Result<(), E> {
        self.object_size.set(0);
        let finished = document.finish(self.sink);
        self.check(finished)
    }
}

/// A whole document.
struct Top<'a, 'b, 'sink>(&'a mut Reader<'b, 'sink>);

impl<'de> de::Visitor<'de> for Top<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a Kubernetes object")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    /// Prose is valid YAML, and is not to be quoted back.
    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        self.0.check(Err(Problem::NoObjects.at(self.0.start)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut documents: A) -> Result<(), A::Error> {
        while documents.next_element_seed(Top(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let reader = self.0;
        let mut current: Option<(String, Document)> = None;
        while let Some(Spanned { value: key, referenced, .. }) = fields.next_key::<Spanned<String>>()? {
            // Appending one kubectl output to another leaves no `---` between them: the first key just comes again.
            if let Some((_, earlier)) = current.take_if(|(first_key, _)| *first_key == key) {
                reader.finish(earlier)?;
            }
            let (_, document) =
                current.get_or_insert_with(|| (key.clone(), Document::new(place(reader.start, referenced))));
            if key == "items" {
                reader.check(document.begin_items())?;
                fields.next_value_seed(Items(reader, document))?;
            } else {
                let json = fields.next_value::<Value>()?.to_string();
                reader.check(document.field(&key, json.as_bytes()))?;
            }
        }
        current.map_or(Ok(()), |(_, document)| reader.finish(document))
    }
}

impl<'de> DeserializeSeed<'de> for Top<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

struct Items<'a, 'b, 'sink>(&'a mut Reader<'b, 'sink>, &'a mut Document);

impl<'de> de::Visitor<'de> for Items<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self(reader, document) = self;
        while let Some(item) = items.next_element::<Spanned<Value>>()? {
            reader.object_size.set(0);
            let json = serde_json::to_vec(&item.value).map_err(de::Error::custom)?;
            let taken = document.item(&json, place(reader.start, item.referenced), reader.sink);
            reader.check(taken)?;
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Items<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}
