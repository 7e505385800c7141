//! Reads `kubectl describe nodes`, also as it arrives in a forum post: unindented, unaligned, and amid prose.

mod additions;
#[cfg(test)]
mod tests;

use std::io::{BufRead, Read};

use unpend_model::{Effect, Quantity, Resource, Resources};

pub(super) use self::additions::Additions;
use super::{Found, LARGEST_OBJECT, Place, Problem, Sink, error::Fault};
use crate::wire::{
    meta::Condition,
    node::{Node, Taint},
    scalar::{Number, ResourceList},
};

/// What the text says of one node.
pub(super) struct Described {
    pub place: Place,
    node: Node,
    /// From "Non-terminated Pods: (11 in total)", which people keep when they cut the table.
    pod_count: Option<usize>,
    pods: Vec<Row>,
    /// From "Allocated resources".
    totals: Option<Figures>,
}

struct Row {
    namespace: String,
    name: String,
    figures: Figures,
}

#[derive(Clone, Default)]
struct Figures {
    requests: Resources,
    limits: Resources,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Labels,
    Taints,
    Conditions,
    Capacity,
    Allocatable,
    Pods,
    Totals,
    Other,
}

/// Whether the text has the headings, and is not YAML that merely quotes them.
pub(super) fn opens(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let first = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with(['#', '-']));
    let is_yaml = first.is_some_and(|line| ["apiVersion:", "kind:", "items:"].iter().any(|key| line.starts_with(key)));
    let headings = ["Capacity:", "Allocatable:", "Allocated resources:", "Non-terminated Pods:"];
    !is_yaml && text.lines().any(|line| headings.iter().any(|heading| unquoted(line).starts_with(heading)))
}

pub(super) fn read(text: &mut dyn BufRead, sink: &mut Sink) -> Result<(), Fault> {
    let (mut current, mut section) = (None::<Described>, Section::Other);
    let mut bytes = Vec::new();
    for line in 1.. {
        let place = Place { line, column: 1 };
        bytes.clear();
        match text.take(LARGEST_OBJECT as u64).read_until(b'\n', &mut bytes)? {
            0 => break,
            LARGEST_OBJECT => return Err(Problem::ObjectTooLarge.at(place)),
            _ => {}
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut text = unquoted(&text);
        if let Some((heading, value)) = text.split_once(':') {
            if let ("Name", Some(name)) = (heading, value.split_whitespace().next()) {
                current.replace(Described::new(name, place)).map_or(Ok(()), |node| node.pass_on(sink))?;
            }
            // Its figures would otherwise be lost, or replace those of the node before.
            if heading == "Allocatable" && current.as_ref().is_none_or(|it| !it.node.status.allocatable.is_empty()) {
                let cause = "its `Name:` line is missing; paste each node from that line on".into();
                return Err(Problem::Object { object: "this node".into(), cause }.at(place));
            }
            if let Some(next) = Section::under(heading) {
                (section, text) = (next, value.trim());
            }
            if let ("Unschedulable", Some(described)) = (heading, &mut current) {
                described.node.spec.unschedulable = value.trim() == "true";
            }
        }
        if let Some(node) = &mut current {
            node.take(section, text).map_err(|cause| node.problem(cause).at(place))?;
        }
    }
    current.map_or(Ok(()), |node| node.pass_on(sink))
}

/// Without indentation, and the marks of a quotation or of code.
fn unquoted(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_whitespace() || c == '>' || c == '`').trim_end().trim_end_matches('`')
}

impl Section {
    fn under(heading: &str) -> Option<Self> {
        Some(match heading {
            "Labels" => Self::Labels,
            "Taints" => Self::Taints,
            "Conditions" => Self::Conditions,
            "Capacity" => Self::Capacity,
            "Allocatable" => Self::Allocatable,
            "Non-terminated Pods" => Self::Pods,
            "Allocated resources" => Self::Totals,
            "Name" | "Roles" | "Annotations" | "CreationTimestamp" | "Unschedulable" | "Lease" | "Addresses"
            | "System Info" | "PodCIDR" | "ProviderID" | "Events" => Self::Other,
            _ => return None,
        })
    }
}

impl Described {
    fn new(name: &str, place: Place) -> Self {
        let mut node = Node::default();
        node.metadata.name = name.into();
        Self { place, node, pod_count: None, pods: Vec::new(), totals: None }
    }

    fn problem(&self, cause: String) -> Problem {
        Problem::Object { object: format!("Node {}", self.node.metadata.name), cause }
    }

    /// A `Name:` with none of a node's figures is some other object's description, such as the pod's.
    fn pass_on(self, sink: &mut Sink) -> Result<(), Fault> {
        let status = &self.node.status;
        let has_size = [&status.allocatable, &status.capacity].iter().any(|list| list.contains_key("cpu"));
        match (has_size, self.pod_count.is_some() || self.totals.is_some()) {
            (true, _) => Ok(sink(Found::Described(Box::new(self)))?),
            (false, true) => Err(self.problem("its `Allocatable:` section is missing".into()).at(self.place)),
            (false, false) => Ok(()),
        }
    }

    /// A line that is not of its section's form is a heading, a rule or prose.
    fn take(&mut self, section: Section, line: &str) -> Result<(), String> {
        let words: Vec<&str> = line.split_whitespace().filter(|word| !word.ends_with("%)")).collect();
        let node = &mut self.node;
        match (section, &words[..]) {
            (Section::Labels, _) => {
                let labels =
                    words.iter().map(|word| word.split_once('=').map(|(key, value)| (key.into(), value.into())));
                node.metadata.labels.extend(labels.collect::<Option<Vec<_>>>().unwrap_or_default());
            }
            (Section::Taints, _) => node.spec.taints.extend(words.iter().filter_map(|word| taint(word))),
            (Section::Conditions, [kind, status @ ("True" | "False" | "Unknown"), rest @ ..]) => {
                // Two times of six words each come before the reason.
                let (reason, message) = rest.get(12..).and_then(<[_]>::split_first).unwrap_or((&"", &[]));
                let [kind, status, reason] = [kind, status, reason].map(|word| word.to_string());
                let message = message.join(" ");
                node.status.conditions.push(Condition { kind, status, reason, message, last_transition_time: None });
            }
            (Section::Capacity, _) => size(line, &mut node.status.capacity)?,
            (Section::Allocatable, _) => size(line, &mut node.status.allocatable)?,
            (Section::Pods, [count, "in", "total)", ..]) => {
                let count = count.trim_start_matches('(').parse::<u16>();
                self.pod_count = Some(count.map_err(|_| "the count of its pods is not a number below 65,536")?.into());
            }
            (Section::Pods, [namespace, name, a, b, c, d, age @ ..]) if age.len() <= 1 => {
                let row = |figures| Row { namespace: namespace.to_string(), name: name.to_string(), figures };
                self.pods.extend(Figures::of_cpu_and_memory([a, b, c, d]).map(row));
            }
            // Before Kubernetes 1.11 the totals were one row like a pod's.
            (Section::Totals, [a, b, c, d]) if self.totals.is_none() => {
                self.totals = Figures::of_cpu_and_memory([a, b, c, d])
            }
            (Section::Totals, [name, request, limit])
                if is_resource(name)
                    && (line.contains("%)")
                        || request.parse::<Quantity>().is_ok() && limit.parse::<Quantity>().is_ok()) =>
            {
                let totals = self.totals.get_or_insert_default();
                totals.requests.set(&Resource::from(*name), quantity(name, request)?);
                totals.limits.set(&Resource::from(*name), quantity(name, limit)?);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Figures {
    fn of_cpu_and_memory(words: [&str; 4]) -> Option<Self> {
        let [cpu, cpu_limit, memory, memory_limit] = words.map(|word| word.parse::<Quantity>().ok());
        let both = |cpu, memory| Resources::from_iter([(Resource::Cpu, cpu), (Resource::Memory, memory)]);
        Some(Self { requests: both(cpu?, memory?), limits: both(cpu_limit?, memory_limit?) })
    }
}

fn taint(word: &str) -> Option<Taint> {
    let (pair, effect) = word.trim_end_matches(',').rsplit_once(':')?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let is_effect = Effect::ALL.iter().any(|known| known.name() == effect);
    is_effect.then(|| Taint { key: key.into(), value: value.into(), effect: effect.into() })
}

fn size(line: &str, list: &mut ResourceList) -> Result<(), String> {
    if let Some((name, text)) = line.split_once(':').filter(|(name, _)| is_resource(name)) {
        quantity(name, text)?;
        list.insert(name.into(), Number { text: text.trim().into() });
    }
    Ok(())
}

fn is_resource(word: &str) -> bool {
    let is_qualified = word.contains('/') && !word.contains(char::is_whitespace);
    is_qualified || word.starts_with("hugepages-") || !matches!(Resource::from(word), Resource::Other(_))
}

fn quantity(resource: &str, text: &str) -> Result<Quantity, String> {
    text.trim().parse().map_err(|error| format!("{resource}: {error}"))
}
