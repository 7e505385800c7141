//! Answers as one self-contained page, for a ticket. maud escapes all text, and the page's policy forbids scripts.

pub mod audit;
pub mod capacity;
pub mod diagnosis;
mod grid;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use unpend_diagnose::Caveats;

fn document(title: &str, summary: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) " · unpend" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { h1 { (title) } p.muted { (summary) } }
                main { (body) }
                footer.muted { "unpend " (env!("CARGO_PKG_VERSION")) }
            }
        }
    }
}

/// `tone` is `good`, `caution`, `bad` or `idle`. `mark` is a second share, drawn as a tick.
fn bar(share: f64, tone: &str, mark: Option<f64>) -> Markup {
    let length = |share: f64| format!("{:.1}%", share.clamp(0.0, 1.0) * 100.0);
    html! {
        span.bar {
            i class=(tone) style={ "width:" (length(share)) } {}
            @if let Some(mark) = mark { b style={ "left:" (length(mark)) } {} }
        }
    }
}

fn caveats(caveats: &Caveats) -> Markup {
    html! { @for (title, items) in caveats.by_title() { @if !items.is_empty() { section { (list(title, items)) } } } }
}

/// Nothing at all if there are no items.
fn list(title: &str, items: &[String]) -> Markup {
    html! {
        @if !items.is_empty() {
            h3 { (title) }
            ul { @for item in items { li { (prose(item)) } } }
        }
    }
}

/// A sentence, with its `quoted commands` set as code.
fn prose(text: &str) -> Markup {
    html! {
        @for (number, part) in crate::text::visible(text).split('`').enumerate() {
            @if number % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
