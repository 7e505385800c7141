//! Pods that the API server will not create.

use unpend_api::Reason;
use unpend_model::{Cluster, Key, Kind, Sym};
use unpend_sim::{
    Placer,
    admission::{Bound, Refusal, Violation, quota::Measure},
};

use super::{Cause, Finding, Pattern, rollout};
use crate::{Settings, disclosure::Disclosure, target::Target, words};

/// `refusal` is our own simulation's, and `reported` the controller's message.
pub fn cause(
    cluster: &Cluster,
    target: &Target,
    settings: &Settings,
    refusal: Option<&Refusal>,
    reported: Option<&str>,
) -> Cause {
    let disclosure = Disclosure::new(settings.audience, target.namespace());
    let finding = match refusal {
        Some(refusal @ Refusal::QuotaExceeded { .. }) if old_pods_hold_the_quota(cluster, target, settings) => {
            let mut quota = describe(cluster, target, &disclosure, refusal);
            let deadlock = rollout::deadlock(target, &disclosure);
            quota.pattern = deadlock.pattern;
            quota.extend(deadlock);
            quota
        }
        Some(refusal) => describe(cluster, target, &disclosure, refusal),
        None => quoted(target, &disclosure, reported.unwrap_or_default()),
    };
    let state = if finding.passing { unpend_api::State::Waiting } else { unpend_api::State::Blocked };
    Cause { state, ..Cause::new(Reason::PodCreationRefused, finding) }
}

fn old_pods_hold_the_quota(cluster: &Cluster, target: &Target, settings: &Settings) -> bool {
    let old = rollout::old_pods(cluster, target);
    let mut placer = Placer::new(cluster, &settings.scheduler);
    old.iter().for_each(|pod| drop(placer.delete(&pod.key)));
    !old.is_empty() && placer.create(target.expected.clone()).is_ok()
}

fn describe(cluster: &Cluster, target: &Target, disclosure: &Disclosure, refusal: &Refusal) -> Finding {
    let own = |path: &str| disclosure.culprit(&target.top.kind, &target.key(), target.field(path));
    let neighbour =
        |kind: &str, name: &Sym, field: String| disclosure.culprit(kind, &target.key().sibling(name), field);
    match refusal {
        Refusal::QuotaExceeded { quota, over } => {
            let figures = over.iter().map(|excess| {
                let [wanted, used, hard] =
                    [excess.wanted, excess.used, excess.hard].map(|q| Measure::of(&excess.name).resource().format(q));
                format!("{wanted} more {} with {used} of {hard} used", excess.name)
            });
            Finding::new(format!("the ResourceQuota {quota} refuses the next pod, which needs {}", words::all(figures)))
                .pattern(Pattern::Quota)
                .blaming(
                    over.iter()
                        .filter_map(|excess| neighbour("ResourceQuota", quota, format!("spec.hard[{}]", excess.name))),
                )
        }
        Refusal::QuotaNeeds { quota, names } => Finding::new(format!(
            "the ResourceQuota {quota} counts {}, so it refuses a pod with a container that does not state it",
            words::all(names)
        ))
        .pattern(Pattern::Quota)
        .blaming(own("containers[].resources"))
        .blaming(neighbour("ResourceQuota", quota, "spec.hard".into())),
        Refusal::LimitRange(Violation { range, container, resource, bound, allowed }) => {
            let whose = container.as_ref().map_or("the pod".into(), |name| format!("container {name}"));
            let (rule, field) = match bound {
                Bound::Min => (format!("a {resource} request of at least {}", resource.format(*allowed)), "min"),
                Bound::Max => (format!("a {resource} limit of at most {}", resource.format(*allowed)), "max"),
                Bound::Ratio => (
                    format!("a {resource} limit of at most {} times its request", allowed.plain()),
                    "maxLimitRequestRatio",
                ),
            };
            Finding::new(format!("the LimitRange {range} refuses the pod: {whose} must have {rule}"))
                .pattern(Pattern::LimitRange)
                .blaming(own("containers[].resources"))
                .blaming(neighbour("LimitRange", range, format!("spec.limits[].{field}.{resource}")))
        }
        Refusal::RequestAboveLimit { container, resource } => {
            let ranges = cluster.limit_ranges.sorted_in(target.namespace());
            let range = ranges
                .into_iter()
                .find(|range| range.limits.iter().any(|limit| limit.default_limits.get(resource).is_some()));
            let from = range.map(|range| format!(", which LimitRange {} fills in", range.key.name)).unwrap_or_default();
            Finding::new(format!(
                "the pod is invalid: container {container} requests more {resource} than its limit{from}"
            ))
            .pattern(Pattern::LimitRange)
            .blaming(own(&format!("containers[name={container}].resources.limits.{resource}")))
            .blaming(range.and_then(|range| {
                neighbour("LimitRange", &range.key.name, format!("spec.limits[].default.{resource}"))
            }))
        }
        Refusal::MissingClass(kind, name) => {
            Finding::new(format!("admission refuses the pod, because its {} {name} does not exist", kind.name()))
                .pattern(Pattern::MissingClass)
                .blaming(own(if *kind == Kind::PriorityClass { "priorityClassName" } else { "runtimeClassName" }))
                .blaming(disclosure.culprit(kind.name(), &Key::global(name.clone()), ""))
                .advising(format!("Create the {} {name}.", kind.name()))
        }
        Refusal::SelectorConflict { source, name, key } => Finding::new(format!(
            "admission refuses the pod, because its node selector and that of {} {name} disagree on {key}",
            source.name()
        ))
        .pattern(Pattern::Admission)
        .blaming(own("nodeSelector"))
        .blaming(disclosure.culprit(source.name(), &Key::global(name.clone()), "")),
    }
}

/// For a refusal that we do not model, or that no longer holds.
fn quoted(target: &Target, disclosure: &Disclosure, message: &str) -> Finding {
    let reason = refusal_reason(message);
    if let Some(quota) = reason.strip_prefix("exceeded quota: ").and_then(|rest| rest.split(',').next()) {
        return Finding::new(format!("the ResourceQuota {quota} refused the last pod: {}", words::quote(reason)))
            .and("by our count a pod would be admitted now, and the controller retries with a growing delay".to_owned())
            .pattern(Pattern::Quota)
            .blaming(disclosure.culprit("ResourceQuota", &target.key().sibling(&quota.into()), "spec.hard"));
    }
    let home = Key::global(target.namespace().clone());
    Finding::new(format!("the API server refuses the pod: {}", words::quote(reason)))
        .pattern(Pattern::Admission)
        .blaming(disclosure.culprit(&target.top.kind, &target.key(), target.field("").trim_end_matches('.')))
        .blaming(
            reason.contains("PodSecurity").then(|| disclosure.culprit("Namespace", &home, "metadata.labels")).flatten(),
        )
        .advising("Change the pod template, or the policy, as the refusal says. We do not simulate that policy.")
}

/// The message without the generated pod name, which changes with every retry, and without the rejected values of a
/// validation error, which can quote the pod's environment.
fn refusal_reason(message: &str) -> &str {
    let markers = ["is forbidden: ", "is invalid: ", "Error creating: "];
    let reason =
        markers.into_iter().find_map(|marker| message.split_once(marker)).map_or(message, |(_, reason)| reason);
    reason.split_once(": Invalid value").map_or(reason, |(field, _)| &reason[..field.len() + ": Invalid value".len()])
}
