//! Answers as text for a terminal.

pub mod audit;
pub mod capacity;
pub mod diagnosis;
pub mod explanation;
mod table;

use std::{fmt, io, ops};

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm, core::display_width};
use unpend_diagnose::Caveats;

use self::table::{Column, Table};

/// Text that is being laid out.
pub struct Page {
    text: String,
    /// Unbounded when the text is not for a terminal, so that a sentence stays on one line for `grep`.
    width: usize,
}

/// Text that is safe to print: its only control characters are our own colours.
#[derive(Clone, Default)]
pub struct Span(String);

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const BAD: Style = AnsiColor::Red.on_default();
const CAUTION: Style = AnsiColor::Yellow.on_default();
const GOOD: Style = AnsiColor::Green.on_default();
const CODE: Style = AnsiColor::Cyan.on_default();

impl Page {
    pub fn for_stdout() -> Self {
        let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let width = asked.or(terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0));
        Self { text: String::new(), width: width.filter(|width| *width > 0).map_or(usize::MAX, usize::from) }
    }

    pub fn into_string(self) -> String {
        self.text
    }

    pub fn say(&mut self, sentence: &str) {
        self.paragraph(plain(""), plain(sentence));
    }

    /// Wraps `body` beside `lead`, whose width the further lines are indented by. A `quoted command` stays whole.
    fn paragraph(&mut self, lead: Span, body: Span) {
        const GLUE: &str = "\u{e000}";
        let parts = body.0.split('`').enumerate();
        let glued = parts.map(|(n, part)| if n % 2 == 1 { part.replace(' ', GLUE) } else { part.into() });
        let indent = " ".repeat(lead.width());
        // Very long lines are hard to read even on a terminal that has room for them.
        let width = if self.width == usize::MAX { self.width } else { self.width.min(lead.width() + 110) };
        let options = Options::new(width)
            .initial_indent(&lead.0)
            .subsequent_indent(&indent)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        let wrapped = textwrap::fill(&Vec::from_iter(glued).join("`"), options).replace(GLUE, " ");
        self.line(Span(wrapped));
    }

    fn line(&mut self, line: Span) {
        self.text.push_str(line.0.trim_end_matches(' '));
        self.text.push('\n');
    }

    /// One empty line, unless the page is empty or ends in one.
    fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.paragraph(plain(""), paint(BOLD, title));
    }

    /// Nothing at all if there are no sentences.
    pub fn footnote(&mut self, title: &str, sentences: &[String]) {
        if !sentences.is_empty() {
            self.gap();
            self.paragraph(paint(DIM, format!("{title}: ")), paint(DIM, sentences.join(" ")));
        }
    }

    pub fn caveats(&mut self, caveats: &Caveats) {
        caveats.by_title().into_iter().for_each(|(title, items)| self.list(title, items));
    }

    /// Nothing at all if there are no items.
    pub fn list(&mut self, title: &str, items: &[String]) {
        if !items.is_empty() {
            self.heading(title);
        }
        items.iter().for_each(|item| self.paragraph(plain("  - "), plain(item)));
    }
}

pub fn error(message: &str) -> Span {
    let lines = message.lines().map(visible);
    paint(BAD.bold(), "error: ") + Span(Vec::from_iter(lines).join("\n  "))
}

pub fn warning(message: &str) -> Span {
    paint(CAUTION.bold(), "warning: ") + plain(message)
}

/// Spells out the characters that would move the cursor, restyle the terminal or reorder the text around them.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let is_hidden = matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || is_hidden { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// `3 nodes`, `1 node`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or_default();
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Rounded down, so that 100% means full.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", (share * 100.0 + 1e-9).floor())
}

fn plain(text: impl fmt::Display) -> Span {
    Span(visible(&text.to_string()))
}

fn paint(style: Style, text: impl fmt::Display) -> Span {
    let text = plain(text);
    if text.0.is_empty() { text } else { Span(format!("{style}{text}{style:#}")) }
}

/// Only an empty share has no cell filled, and only a whole one has all.
fn bar(share: f64, style: Style) -> Span {
    const CELLS: usize = 10;
    let filled = match share {
        1.0.. => CELLS,
        ..=0.0 => 0,
        _ => ((share * CELLS as f64).round() as usize).clamp(1, CELLS - 1),
    };
    paint(style, "█".repeat(filled)) + paint(DIM, "░".repeat(CELLS - filled))
}

impl Span {
    fn width(&self) -> usize {
        display_width(&self.0)
    }
}

impl ops::Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + &other.0)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
