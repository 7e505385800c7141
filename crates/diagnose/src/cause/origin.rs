//! Where a pod's request came from: the arithmetic of its containers, and who wrote each figure.

use itertools::Itertools;
use unpend_api::Culprit;
use unpend_model::{Container, Quantity, Resource, Role, Sym};

use crate::case::Case;

pub struct Origin {
    /// Empty, or " (…)" to follow the amount.
    pub aside: String,
    pub culprits: Vec<Culprit>,
    /// For a figure that no edit of the template would change.
    pub advice: Option<String>,
}

/// Who put one container's request there.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Written,
    CopiedFromLimit,
    LimitRange(Sym),
    /// With what the template says, if anything.
    VerticalAutoscaler(Option<Quantity>),
    Webhook(Option<Quantity>),
}

pub fn of(case: &Case, resource: &Resource) -> Origin {
    let spec = case.spec();
    let (mut parts, mut culprits, mut advice) = (Vec::new(), Vec::new(), None);
    let overhead = spec.overhead.get(resource).filter(|overhead| *overhead > Quantity::ZERO);
    if let Some(own) = spec.pod_requests.get(resource) {
        parts.push(format!("{} in the pod-level spec.resources", resource.format(own)));
        culprits.extend(case.own_field(&format!("resources.requests.{resource}")));
    } else {
        let counted = counted(case, resource);
        for &(container, request) in &counted {
            let source = source(case, container, resource);
            let is_plain = counted.len() == 1 && overhead.is_none() && container.role == Role::Main;
            let role = ["init container", "sidecar", "container"][container.role as usize];
            let subject = (!is_plain).then(|| format!("{} for {role} {}", resource.format(request), container.name));
            parts.push(subject.into_iter().chain(source.in_words(resource)).join(", "));
            culprits.extend(blame(case, container, resource, &source));
            if let Source::VerticalAutoscaler(_) = source {
                advice = Some(format!(
                    "Cap {resource} with maxAllowed in the workload's VerticalPodAutoscaler, then delete the pending pods."
                ));
            }
        }
    }
    if let Some(overhead) = overhead {
        let class = spec.runtime_class.as_ref();
        let from = class.map(|class| format!(" from RuntimeClass {class}")).unwrap_or_default();
        parts.push(format!("{} overhead{from}", resource.format(overhead)));
        culprits.extend(class.and_then(|class| case.global("RuntimeClass", class, "overhead.podFixed")));
    }
    let text = parts.join(" + ");
    Origin { aside: if text.is_empty() { text } else { format!(" ({text})") }, culprits, advice }
}

/// The containers that run together at the pod's peak, with their requests, largest first.
fn counted<'a>(case: &'a Case, resource: &Resource) -> Vec<(&'a Container, Quantity)> {
    let asking = case
        .spec()
        .containers
        .iter()
        .filter_map(|c| Some((c, c.requests.get(resource).filter(|q| *q > Quantity::ZERO)?)));
    let (mut lasting, mut moments) = (Vec::new(), Vec::new());
    for entry in asking {
        if entry.0.role == Role::Init {
            moments.push([&lasting[..], &[entry]].concat());
        } else {
            lasting.push(entry);
        }
    }
    let peak =
        moments.into_iter().chain([lasting]).max_by_key(|moment| moment.iter().map(|entry| entry.1).sum::<Quantity>());
    peak.unwrap_or_default().into_iter().sorted_by_key(|entry| std::cmp::Reverse(entry.1)).collect()
}

pub fn source(case: &Case, container: &Container, resource: &Resource) -> Source {
    let (target, notes) = (case.target, &case.pod().notes);
    let find =
        |spec: &unpend_model::PodSpec| spec.containers.iter().find(|known| known.name == container.name).cloned();
    let request = container.requests.get(resource);
    let defaulted_by = || {
        let ranges = case.cluster().limit_ranges.sorted_in(target.namespace()).into_iter();
        let mut giving =
            ranges.filter(|range| range.limits.iter().any(|limit| limit.default_requests.get(resource) == request));
        giving.next().map(|range| Source::LimitRange(range.key.name.clone()))
    };
    if !target.has_template() {
        let mut records = notes.limit_ranger.iter().flat_map(|note| note.split(';'));
        let set = records.any(|record| {
            record.contains(resource.name()) && record.contains(" request for ") && record.ends_with(&*container.name)
        });
        return set.then(defaulted_by).flatten().unwrap_or(Source::Written);
    }
    let written = find(target.written());
    let stated = written.as_ref().and_then(|written| written.requests.get(resource));
    // A pod of an older template, or one that only a simulation has made, differs for reasons of its own.
    if stated == request
        || target.sample.as_ref().is_none_or(|sample| find(&sample.spec).as_ref() != Some(container))
            && stated.is_some()
    {
        Source::Written
    } else if notes.vertical_autoscaler.is_some() {
        Source::VerticalAutoscaler(stated)
    } else if stated.is_none() && written.as_ref().is_some_and(|written| written.limits.get(resource) == request) {
        Source::CopiedFromLimit
    } else {
        defaulted_by().filter(|_| stated.is_none()).unwrap_or(Source::Webhook(stated))
    }
}

impl Source {
    fn in_words(&self, resource: &Resource) -> Option<String> {
        let against = |stated: &Option<Quantity>| {
            stated.map(|stated| format!(" where the template says {}", resource.format(stated))).unwrap_or_default()
        };
        Some(match self {
            Self::Written => return None,
            // A device is asked for by its limit.
            Self::CopiedFromLimit if resource.is_extended() => return None,
            Self::CopiedFromLimit => "copied from its limit, as no request is set".into(),
            Self::LimitRange(name) => format!("the default of LimitRange {name}"),
            Self::VerticalAutoscaler(stated) => format!("set by a vertical autoscaler{}", against(stated)),
            Self::Webhook(stated) => format!("set at admission{}", against(stated)),
        })
    }
}

fn blame(case: &Case, container: &Container, resource: &Resource, source: &Source) -> Vec<Culprit> {
    let list = if container.role == Role::Main { "containers" } else { "initContainers" };
    let side = if *source == Source::CopiedFromLimit { "limits" } else { "requests" };
    let own = case.own_field(&format!("{list}[name={}].resources.{side}.{resource}", container.name));
    let range = match source {
        Source::LimitRange(name) => {
            case.neighbour("LimitRange", name, &format!("spec.limits[].defaultRequest.{resource}"))
        }
        _ => None,
    };
    range.into_iter().chain(own).collect()
}
