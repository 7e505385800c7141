//! Pods that quota or admission refuses.

use itertools::Itertools;
use serde_json::json;
use unpend_model::{Cluster, Container, Kind, Object, Quantity, Quota, Resource, Sym};
use unpend_sim::admission::{
    Bound, Refusal, Violation,
    quota::{Excess, Measure},
};

use super::{
    command,
    plan::{Harm, Plan, Step},
    strategy,
};
use crate::words;

/// `stalled` is the cluster at the point of the refusal.
pub fn propose(plan: &Plan, stalled: &Cluster, refusal: &Refusal, old_running: usize) -> Vec<Plan> {
    match refusal {
        Refusal::QuotaExceeded { quota, over } => {
            let make_way = if old_running > 0 { strategy::make_way(plan, stalled) } else { Vec::new() };
            make_way.into_iter().chain(raise_quota(plan, stalled, quota, over)).collect()
        }
        Refusal::QuotaNeeds { names, .. } => vec![state_figures(plan, names)],
        Refusal::LimitRange(violation) => Vec::from_iter(meet_bound(plan, violation)),
        Refusal::RequestAboveLimit { container, resource } => {
            let request = plan
                .spec()
                .containers
                .iter()
                .find(|own| own.name == *container)
                .and_then(|own| own.requests.get(resource));
            let raise = |request| {
                let summary = format!(
                    "Set the {resource} limit of container {container} to its request, {}",
                    resource.format(request)
                );
                let step = Step::new(format!("limit {container} {resource}"), Harm::Correction, summary);
                edit_containers(plan, step, |own| own.name == *container, |own| own.limits.set(resource, request))
            };
            Vec::from_iter(request.map(raise))
        }
        Refusal::MissingClass(kind, name) => Vec::from_iter(other_class(plan, *kind, name)),
        Refusal::SelectorConflict { source, name, key } => {
            let step = Step::new(
                format!("selector {key}"),
                Harm::Override,
                format!("Remove {key} from the node selector, and let {} {name} set it", source.name()),
            );
            vec![plan.editing(step, |spec| spec.node_selector = spec.node_selector.without(key))]
        }
    }
}

fn edit_containers(
    plan: &Plan,
    step: Step,
    wanted: impl Fn(&Container) -> bool,
    change: impl Fn(&mut Container),
) -> Plan {
    plan.editing(step, |spec| {
        spec.containers = spec.containers.edited(|all| all.iter_mut().filter(|c| wanted(c)).for_each(change))
    })
}

fn raise_quota(plan: &Plan, stalled: &Cluster, name: &Sym, over: &[Excess]) -> Option<Plan> {
    let draft = &plan.draft;
    let quota = plan.world.quotas.get(&draft.key.sibling(name))?;
    let active =
        stalled.pods_under(&draft.key.namespace, &draft.as_owner()).into_iter().filter(|pod| pod.is_active()).count();
    let missing = draft.wanted().saturating_sub(active).max(1) as i64;
    let raised = over.iter().map(|excess| (&excess.name, excess.used + excess.wanted * missing)).collect_vec();
    let written =
        raised.iter().map(|(name, hard)| (name.to_string(), Measure::of(name).resource().format(*hard))).collect_vec();

    let change = json!({"spec": {"hard": written.iter().cloned().collect::<std::collections::BTreeMap<_, _>>()}});
    let entries = words::all(written.iter().map(|(name, hard)| format!("{name} to {hard}")));
    let topic = format!("quota {name} {}", over.iter().map(|excess| &excess.name).join(" "));
    let step = Step::new(topic, Harm::Spending, format!("Raise {entries} in ResourceQuota {name}"))
        .risk("Someone set that quota on purpose. The controller retries with a growing delay, of up to a quarter of an hour.")
        .running(command::patch_command(Kind::ResourceQuota, &quota.key, &change))
        .manifest(command::manifest(Kind::ResourceQuota, &quota.key, change));
    let hard = quota
        .hard
        .iter()
        .map(|(name, old)| (name.clone(), raised.iter().find(|(own, _)| *own == name).map_or(*old, |(_, new)| *new)));
    let quota = Quota { hard: hard.collect(), ..(**quota).clone() };
    Some(plan.with(step, |plan| _ = plan.world.apply(Object::ResourceQuota(Box::new(quota)))))
}

/// A missing limit is set to the request. With neither, the figure is a modest guess, and the risk says so.
fn state_figures(plan: &Plan, names: &[Sym]) -> Plan {
    let guess = |resource: &Resource| {
        if *resource == Resource::Cpu { Quantity::from_milli(100) } else { Quantity::from_units(256 << 20) }
    };
    let step = Step::new("figures", Harm::Trim, format!("State {} in every container", words::all(names)))
        .risk("The figures are the containers' requests, or else guesses of 100m CPU and 256Mi memory. A container that outgrows a memory limit is killed.");
    edit_containers(
        plan,
        step,
        |_| true,
        |container| {
            for measure in names.iter().map(|name| Measure::of(name)) {
                let resource = measure.resource();
                let figure = container
                    .requests
                    .get(resource)
                    .or(container.limits.get(resource))
                    .unwrap_or_else(|| guess(resource));
                let side =
                    if matches!(measure, Measure::Limit(_)) { &mut container.limits } else { &mut container.requests };
                side.set(resource, side.get(resource).unwrap_or(figure));
            }
        },
    )
}

fn meet_bound(plan: &Plan, Violation { container, resource, bound, allowed, .. }: &Violation) -> Option<Plan> {
    let own = match container {
        Some(name) => plan.spec().containers.iter().find(|own| own.name == *name)?,
        None => plan.spec().containers.iter().exactly_one().ok()?,
    };
    let (request, limit) = (own.requests.get(resource), own.limits.get(resource));
    let (new_request, new_limit) = match bound {
        Bound::Min => (Some(*allowed), limit.map(|limit| limit.max(*allowed))),
        Bound::Max => (request.map(|request| request.min(*allowed)), Some(*allowed)),
        Bound::Ratio => {
            (request, Some(resource.quantity(resource.amount(request?).saturating_mul(allowed.milli()) / 1000)))
        }
    };
    let figures =
        [("request", request, new_request), ("limit", limit, new_limit)].into_iter().filter(|(_, old, new)| old != new);
    let figures = words::all(figures.filter_map(|(side, _, new)| Some(format!("{side} to {}", resource.format(new?)))));
    let mut step = Step::new(
        format!("bound {} {resource} {bound:?}", own.name),
        Harm::Trim,
        format!("Set the {resource} {figures} in container {}", own.name),
    );
    if *bound != Bound::Min {
        step = step.risk(format!("The container can then use less {resource} than was written for it."));
    }
    (!figures.is_empty()).then(|| {
        edit_containers(
            plan,
            step,
            |container| container.name == own.name,
            |container| {
                new_request.into_iter().for_each(|request| container.requests.set(resource, request));
                new_limit.into_iter().for_each(|limit| container.limits.set(resource, limit));
            },
        )
    })
}

/// A RuntimeClass is never dropped: it may be what isolates the pod.
fn other_class(plan: &Plan, kind: Kind, missing: &Sym) -> Option<Plan> {
    let known = plan.world.keys(kind);
    let meant = words::near_miss(missing, known.iter().map(|key| key.name.as_str())).map(Sym::from);
    let step = match &meant {
        Some(meant) => {
            Step::new("class", Harm::Correction, format!("Use the {} {meant} in place of {missing}", kind.name()))
        }
        None if kind == Kind::PriorityClass => Step::new("class", Harm::Override, "Remove priorityClassName")
            .risk("The pods then have the default priority."),
        None => return None,
    };
    Some(plan.editing(step, |spec| {
        *if kind == Kind::PriorityClass { &mut spec.priority_class } else { &mut spec.runtime_class } = meant
    }))
}
