//! Small pieces of English.

use std::fmt::Display;

use itertools::Itertools;
use unpend_model::{NodeSet, Nodes, Resource};

/// How many names a list spells out.
const NAMED: usize = 3;

/// "1 node", "3 nodes".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The form that agrees with `number`.
pub fn agree<'a>(number: usize, one: &'a str, many: &'a str) -> &'a str {
    if number == 1 { one } else { many }
}

/// "a, b and c", with every item.
pub fn all(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => format!("{} and {last}", items.join(", ")),
        None => String::new(),
    }
}

/// "a, b, c and 7 more", of `total`. It reads only the items that it names.
pub fn first_of(items: impl IntoIterator<Item = impl Display>, total: usize) -> String {
    let named = if total <= NAMED + 1 { total } else { NAMED };
    let rest = (total > named).then(|| format!("{} more", total - named));
    all(items.into_iter().take(named).map(|item| item.to_string()).chain(rest))
}

pub fn some(items: impl IntoIterator<Item = impl Display>) -> String {
    let items = items.into_iter().collect_vec();
    first_of(&items, items.len())
}

/// "n1", "n1 and n2", "40 nodes (n1, n2, n3 and 37 more)".
pub fn nodes(nodes: &Nodes, set: &NodeSet) -> String {
    let total = set.len();
    let names = first_of(nodes.in_order(set).map(|node| nodes.name(node)), total);
    if total <= NAMED + 1 { names } else { format!("{total} nodes ({names})") }
}

/// An amount in the scheduler's units, exact if that is short, and otherwise in whole cores, whole Mi or to a tenth of a Gi.
pub fn figure(resource: &Resource, amount: i64) -> String {
    const MI: i64 = 1 << 20;
    let exact = resource.format(resource.quantity(amount));
    match amount / MI {
        _ if *resource == Resource::Cpu && amount >= 100_000 && amount % 1000 != 0 => (amount / 1000).to_string(),
        _ if !resource.is_bytes() || exact.len() <= 6 => exact,
        0 => exact,
        mebibytes @ ..=32_768 => format!("{mebibytes}Mi"),
        mebibytes => format!("{}Gi", (mebibytes as f64 / 102.4).round() / 10.0),
    }
}

/// "500m CPU", "20Gi memory".
pub fn amount(resource: &Resource, amount: i64) -> String {
    format!("{} {}", figure(resource, amount), resource_name(resource))
}

pub fn resource_name(resource: &Resource) -> &str {
    match resource {
        Resource::Cpu => "CPU",
        Resource::Pods => "pod slots",
        other => other.name(),
    }
}

/// Joins clauses into a sentence. Names keep their case, so a clause never starts with one.
pub fn sentence(clauses: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = clauses.into_iter().join("; ");
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if !text.ends_with('.') {
        text.push('.');
    }
    text
}

/// Another component's message, fit to stand inside a sentence of ours.
pub fn quote(message: &str) -> String {
    const LONGEST: usize = 400;
    let line = message.split_whitespace().join(" ");
    let line = line.trim_end_matches('.');
    let end = line.floor_char_boundary(LONGEST);
    format!("\"{}{}\"", &line[..end], if end < line.len() { "…" } else { "" })
}

/// The known name that `wanted` is most likely a slip for.
pub fn near_miss<T: AsRef<str>>(wanted: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let plain = |text: &str| text.to_lowercase().replace(['-', '_', '.'], "");
    let own = plain(wanted);
    let allowed = match own.len() {
        0..=2 => 0,
        3..=7 => 1,
        _ => 2,
    };
    let others =
        known.into_iter().filter(|name| name.as_ref() != wanted && name.as_ref().len().abs_diff(wanted.len()) <= 4);
    let distances = others.map(|name| (strsim::osa_distance(&own, &plain(name.as_ref())), name));
    let near = distances.filter(|(distance, _)| *distance <= allowed);
    near.min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref()))).map(|(_, name)| name)
}
