//! Streams JSON: documents one after another, and the items of a list one at a time.
//!
//! serde_json is several times faster on a slice than on a reader. So only the punctuation of a document's top level
//! is read here, and each value is parsed from a window on the text that is refilled when the value runs past its end.

use std::io::Read;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::{
    LARGEST_OBJECT, Place, Problem, Sink,
    document::{Document, LOGS_END, LOGS_START, consumed},
    error::Fault,
};

pub(super) fn read(text: &mut dyn Read, sink: &mut Sink) -> Result<(), Fault> {
    let mut window = Window { text, buffer: Vec::new(), start: 0, ended: false, place: Place::START };
    while let Some(next) = window.peek()? {
        match next {
            b'[' => window.each_in(*b"[]", |window| document(window, sink))?,
            _ if window.starts_with(b"---")? => window.advance(3),
            _ if window.starts_with(LOGS_START)? => window.skip_logs()?,
            _ => document(&mut window, sink)?,
        }
    }
    Ok(())
}

/// YAML's flow style opens with the same brackets, but does not quote its keys.
pub(super) fn opens(text: &[u8]) -> bool {
    let marks: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    matches!(marks[..], [b'{', b'"', ..] | [b'[', b'{', b'"'])
}

fn document(window: &mut Window, sink: &mut Sink) -> Result<(), Fault> {
    window.peek()?;
    let mut document = Document::new(window.place);
    window.each_in(*b"{}", |window| {
        let key: String = window.parse(value)?;
        window.expect(b':')?;
        if key == "items" && window.peek()? == Some(b'[') {
            document.begin_items()?;
            return window
                .each_in(*b"[]", |window| window.parse(|json, place| Ok(((), document.item(json, place, sink)?))));
        }
        let length = window.measure(value::<IgnoredAny>)?.1;
        document.field(&key, &window.rest()[..length])?;
        window.advance(length);
        Ok(())
    })?;
    document.finish(sink)
}

fn value<T: DeserializeOwned>(json: &[u8], place: Place) -> Result<(T, usize), Fault> {
    let mut parser = serde_json::Deserializer::from_slice(json);
    let value = T::deserialize(&mut parser).map_err(|error| Fault::of_json(&error, place))?;
    // A number that touches the window's end may go on beyond it.
    match consumed(parser) {
        length if length < json.len() => Ok((value, length)),
        _ => Err(Problem::CutShort.at(place)),
    }
}

struct Window<'a> {
    text: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// The first byte of `buffer` that has not been taken.
    start: usize,
    ended: bool,
    /// Where `start` is in the file.
    place: Place,
}

impl Window<'_> {
    fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    fn advance(&mut self, length: usize) {
        let taken = &self.buffer[self.start..][..length];
        self.place = match memchr::memrchr(b'\n', taken) {
            None => Place { line: self.place.line, column: self.place.column + length as u64 },
            Some(last) => Place {
                line: self.place.line + memchr::memchr_iter(b'\n', taken).count() as u64,
                column: (length - last) as u64,
            },
        };
        self.start += length;
    }

    /// Says whether there was more text. The window at least doubles, so retries cost no more than the value itself.
    fn refill(&mut self) -> Result<bool, Fault> {
        if self.ended {
            return Ok(false);
        }
        if self.rest().len() > LARGEST_OBJECT {
            return Err(Problem::ObjectTooLarge.at(self.place));
        }
        self.buffer.drain(..self.start);
        self.start = 0;
        let wanted = self.buffer.len().max(1 << 20).min(LARGEST_OBJECT + 1 - self.buffer.len());
        self.buffer.reserve(wanted);
        let count = (&mut self.text).take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.ended = count < wanted;
        Ok(count > 0)
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>, Fault> {
        loop {
            if let Some(at) = self.rest().iter().position(|byte| !byte.is_ascii_whitespace()) {
                self.advance(at);
                return Ok(Some(self.buffer[self.start]));
            }
            if !self.refill()? {
                return Ok(None);
            }
        }
    }

    fn starts_with(&mut self, prefix: &[u8]) -> Result<bool, Fault> {
        while self.rest().len() < prefix.len() && self.refill()? {}
        Ok(self.rest().starts_with(prefix))
    }

    fn accept(&mut self, mark: u8) -> Result<bool, Fault> {
        let is_there = self.peek()?.ok_or_else(|| Problem::CutShort.at(self.place))? == mark;
        self.advance(is_there.into());
        Ok(is_there)
    }

    fn expect(&mut self, mark: u8) -> Result<(), Fault> {
        if self.accept(mark)? {
            return Ok(());
        }
        Err(Problem::Syntax { language: "JSON", cause: format!("expected `{}`", char::from(mark)) }.at(self.place))
    }

    /// Calls `member` at each member of an array or an object.
    fn each_in(
        &mut self,
        [open, close]: [u8; 2],
        mut member: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.expect(open)?;
        let mut is_first = true;
        while !self.accept(close)? {
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            member(self)?;
        }
        Ok(())
    }

    /// Runs `parser` on the next value until the window holds all of it. It gives a result and the value's length.
    fn measure<T>(
        &mut self,
        mut parser: impl FnMut(&[u8], Place) -> Result<(T, usize), Fault>,
    ) -> Result<(T, usize), Fault> {
        self.peek()?;
        loop {
            match parser(self.rest(), self.place) {
                Err(Fault { problem: Problem::CutShort, .. }) if self.refill()? => {}
                parsed => return parsed,
            }
        }
    }

    fn parse<T>(&mut self, parser: impl FnMut(&[u8], Place) -> Result<(T, usize), Fault>) -> Result<T, Fault> {
        let (value, length) = self.measure(parser)?;
        self.advance(length);
        Ok(value)
    }

    fn skip_logs(&mut self) -> Result<(), Fault> {
        let start = self.place;
        for end in [LOGS_END, b"\n"] {
            loop {
                if let Some(at) = memchr::memmem::find(self.rest(), end) {
                    self.advance(at + end.len());
                    break;
                }
                self.advance(self.rest().len().saturating_sub(end.len()));
                if !self.refill()? {
                    self.advance(self.rest().len());
                    return if end == LOGS_END { Err(Problem::CutShort.at(start)) } else { Ok(()) };
                }
            }
        }
        Ok(())
    }
}
