//! Writes an answer to standard output in the form that was asked for.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use maud::Markup;
use serde::Serialize;

use crate::text::Page;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "wide")]
    Text,
    Json,
    Yaml,
    Html,
}

/// Only the form that is wanted is rendered.
pub fn print(
    format: Format,
    data: &impl Serialize,
    text: impl FnOnce(&mut Page),
    html: impl FnOnce() -> Markup,
) -> Result<()> {
    match format {
        Format::Text => print_text(text),
        Format::Html => write(|out| writeln!(out, "{}", html().into_string())),
        Format::Json | Format::Yaml => print_data(format, data),
    }
}

pub fn print_text(text: impl FnOnce(&mut Page)) -> Result<()> {
    let mut page = Page::for_stdout();
    text(&mut page);
    finish(anstream::stdout().write_all(page.into_string().as_bytes()))
}

pub fn print_data(format: Format, data: &impl Serialize) -> Result<()> {
    write(|out| {
        if format == Format::Yaml {
            // A folded command would still parse to the same text, but could not be copied from the screen.
            let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
            return out
                .write_all(serde_saphyr::to_string_with_options(data, options).map_err(io::Error::other)?.as_bytes());
        }
        serde_json::to_writer_pretty(&mut *out, data)?;
        writeln!(out)
    })
}

pub fn write(content: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    finish(content(&mut out).and_then(|()| out.flush()))
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// For what a person should know beside an answer that is meant for a program.
pub fn warn(message: &str) {
    // The answer itself still stands if standard error is closed.
    writeln!(anstream::stderr(), "{}", crate::text::warning(message)).ok();
}
