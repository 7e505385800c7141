//! Smaller requests: a slip of the unit put right, or the largest figure that fits.

use itertools::Itertools;
use unpend_model::{Container, Kind, NodeId, PodSpec, Quantity, Resource, Resources, Role, Strategy, Tally};
use unpend_sim::Check;

use super::{
    Stall,
    plan::{Harm, Plan, Step},
};
use crate::{
    cause::{
        origin::{self, Source},
        resources::{best, intended, short_on},
    },
    conflict::is_shortage,
    words,
};

pub fn correct_unit(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    let corrections = [Resource::Cpu, Resource::Memory]
        .into_iter()
        .filter(|resource| stall.hinges_on(&Check::Resource(resource.clone())));
    let plans = corrections.filter_map(|resource| {
        let (_, largest) = best(case, &case.conflict.usable, |node| case.nodes().allocatable(node, &resource))?;
        let (mut spec, mut slips) = (stall.plan.spec().clone(), Vec::new());
        let mut correct = |requests: &mut Resources, limits: &mut Resources| {
            let written = requests.get(&resource).or(limits.get(&resource));
            if let Some((written, meant)) =
                written.and_then(|written| Some((written, intended(&resource, written, largest)?)))
            {
                slips.push(format!("{} in place of {}", resource.format(meant), resource.format(written)));
                for figures in [requests, limits] {
                    // A limit shares the slip if it could be one itself.
                    let meant = figures.get(&resource).and_then(|own| intended(&resource, own, largest));
                    meant.into_iter().for_each(|meant| figures.set(&resource, meant));
                }
            }
        };
        correct(&mut spec.pod_requests, &mut spec.pod_limits);
        spec.containers =
            spec.containers.edited(|all| all.iter_mut().for_each(|c| correct(&mut c.requests, &mut c.limits)));
        let summary = format!(
            "Correct the unit of the {} request: {}",
            words::resource_name(&resource),
            words::all(slips.iter().unique())
        );
        (!slips.is_empty()).then(|| {
            stall.plan.editing(Step::new(format!("unit {resource}"), Harm::Correction, summary), |own| *own = spec)
        })
    });
    plans.collect()
}

pub fn reduce(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    let nodes = &case.passing_but_for(is_shortage) - &case.failures.feasible;
    let short = short_on(case, &nodes);
    let alone = short
        .iter()
        .map(|resource| (resource, case.failing_only(&Check::Resource(resource.clone()))))
        .filter(|(_, n)| !n.is_empty());
    let mut pools = alone.collect_vec();
    if pools.is_empty() {
        // Every node lacks several things. Aim at the one that lacks least; the next round cuts the next resource.
        let share = |node: NodeId| {
            short.iter().map(|r| (i128::from(case.free(node, r)) * 1000 / i128::from(case.request(r))) as i64).min()
        };
        let closest = best(case, &nodes, |node| share(node).unwrap_or(0)).map(|(node, _)| node);
        let lacking =
            closest.and_then(|node| Some((short.iter().find(|r| case.free(node, r) < case.request(r))?, node)));
        pools.extend(lacking.map(|(resource, node)| (resource, [node].into_iter().collect())));
    }
    let cuts = pools
        .into_iter()
        .filter_map(|(resource, pool)| cut(stall, resource, largest_that_fits(stall, resource, &pool)?));
    cuts.collect()
}

/// A new template replaces every replica, so the room that the running ones hold is shared out again.
fn largest_that_fits(stall: &Stall, resource: &Resource, pool: &unpend_model::NodeSet) -> Option<i64> {
    let (case, draft) = (stall.case, &stall.plan.draft);
    let mut room = vec![0; case.nodes().bound()];
    pool.iter().for_each(|node| room[node.index()] = case.free(node, resource));
    let mut wanted = stall.unplaced.max(1);
    // Each of these pods has its own nodes, so the others' room is of no use to it.
    let is_pinned =
        draft.kind == Kind::DaemonSet || !draft.claim_templates.is_empty() && !case.conflict.confining.is_empty();
    if !is_pinned && draft.strategy != Strategy::OnDelete && !stall.plan.has(&topic(resource)) {
        let own = case.cluster().pods_under(case.target.namespace(), &draft.as_owner());
        let held = own
            .into_iter()
            .filter(|pod| pod.is_active())
            .filter_map(|pod| Some((case.nodes().id(pod.node.as_ref()?)?, pod)));
        held.for_each(|(node, pod)| room[node.index()] += pod.footprint.requests.get(resource));
        wanted = draft.wanted().max(1);
    } else if is_pinned {
        wanted = 1;
    }
    let holes = room.into_iter().filter(|hole| *hole > 0).k_largest(wanted.min(case.nodes().bound())).collect_vec();
    let per_node = stall.copies(|_| i64::MAX);
    let fits =
        |request: i64| holes.iter().map(|hole| ((hole / request) as usize).min(per_node)).sum::<usize>() >= wanted;
    let (mut low, mut high) = (0, case.request(resource) - 1);
    while low < high {
        let middle = high - (high - low) / 2;
        if fits(middle) { low = middle } else { high = middle - 1 }
    }
    let (grain, floor) = match resource {
        Resource::Cpu => (if low >= 100 { 10 } else { 1 }, 10),
        _ if resource.is_extended() => (1, 1),
        Resource::Other(_) => return None,
        _ => (1 << 20, 16 << 20),
    };
    Some(low / grain * grain).filter(|request| *request >= floor)
}

fn topic(resource: &Resource) -> String {
    format!("request {resource}")
}

fn cut(stall: &Stall, resource: &Resource, total: i64) -> Option<Plan> {
    let case = stall.case;
    if stall.plan.has(&format!("unit {resource}")) && total < case.request(resource) / 2 {
        return None;
    }
    // Work on the pod as admitted, whose requests are all filled in, then write what changed into the template.
    let admitted = shrunk(case.spec(), stall.plan.spec(), resource, resource.quantity(total))?;
    let changed = case.spec().containers.iter().zip(&admitted.containers).filter(|(old, new)| old != new).collect_vec();
    let is_default = |container: &Container| {
        matches!(origin::source(case, container, resource), Source::CopiedFromLimit | Source::LimitRange(_))
    };
    let was_defaulted = !changed.is_empty() && changed.iter().all(|(old, _)| is_default(old));

    let asked = case.target.expected.footprint.requests.get(resource).max(case.request(resource));
    let asked = if stall.plan.has(&format!("unit {resource}")) { case.request(resource) } else { asked };
    let gentle = if *resource == Resource::Cpu { asked / 2 } else { asked - asked / 4 };
    let harm = if !resource.is_extended() && (total >= gentle || was_defaulted) { Harm::Trim } else { Harm::DeepCut };
    let (to, from) = (words::amount(resource, total), words::figure(resource, asked));
    let risk = match resource {
        Resource::Cpu => format!("On a busy node the pod is sure of only {to}."),
        Resource::Memory => format!(
            "If the pod uses more than {to}, it is among the first to be evicted or killed when its node runs short."
        ),
        _ => format!("The pod gets only {to}."),
    };
    let step =
        Step::new(topic(resource), harm, format!("Request {to} in place of {from}, the most that fits")).risk(risk);
    Some(stall.plan.editing(step, |spec| {
        if !case.spec().pod_requests.is_empty() {
            admitted
                .pod_requests
                .get(resource)
                .into_iter()
                .for_each(|request| spec.pod_requests.set(resource, request));
        }
        spec.containers = spec.containers.edited(|all| {
            for (written, (_, new)) in changed
                .iter()
                .filter_map(|pair| Some((all.iter().position(|c| c.name == pair.1.name)?, pair)))
                .collect_vec()
            {
                let request = new.requests.get(resource).unwrap_or_default();
                all[written].requests.set(resource, request);
                if resource.is_extended() {
                    all[written].limits.set(resource, request);
                }
            }
        });
    }))
}

/// `admitted` with its total brought down to `total`. Only containers that are in `written` can give anything up.
fn shrunk(admitted: &PodSpec, written: &PodSpec, resource: &Resource, total: Quantity) -> Option<PodSpec> {
    let mut spec = admitted.clone();
    let allowed = total - spec.overhead.get(resource).unwrap_or_default();
    if spec.pod_requests.get(resource).is_some() {
        spec.pod_requests.set(resource, allowed);
    }
    let excess = |spec: &PodSpec| spec.peak(|c| c.requests.clone()).get(resource).unwrap_or_default() - allowed;
    let request = |container: &Container| container.requests.get(resource).unwrap_or_default();
    let is_editable = |container: &Container| written.containers.iter().any(|known| known.name == container.name);
    let set = |spec: &mut PodSpec, at: usize, quantity| {
        spec.containers = spec.containers.edited(|all| all[at].requests.set(resource, quantity))
    };

    // An init container need only fit by itself.
    for (at, container) in
        admitted.containers.iter().enumerate().filter(|(_, c)| c.role == Role::Init && is_editable(c))
    {
        let beside: Quantity = admitted.containers[..at].iter().filter(|c| c.role == Role::Sidecar).map(request).sum();
        if request(container) + beside > allowed && allowed > beside {
            set(&mut spec, at, allowed - beside);
        }
    }
    let lasting = admitted
        .containers
        .iter()
        .enumerate()
        .filter(|(_, c)| c.role != Role::Init && is_editable(c) && request(c) > Quantity::ZERO);
    let lasting = lasting.sorted_by_key(|(_, container)| std::cmp::Reverse(request(container))).collect_vec();
    let (over, sum) = (excess(&spec), lasting.iter().map(|(_, container)| request(container)).sum::<Quantity>());
    match lasting.first() {
        _ if over <= Quantity::ZERO => {}
        Some((at, largest)) if lasting.len() == 1 || over * 4 <= request(largest) => {
            set(&mut spec, *at, request(largest) - over)
        }
        _ => {
            let (kept, sum) = (i128::from(resource.amount(sum - over)), i128::from(resource.amount(sum)));
            let grain = if resource.is_bytes() { 1 << 20 } else { 1 };
            for (at, container) in &lasting {
                let share = i128::from(resource.amount(request(container))) * kept / sum;
                set(&mut spec, *at, resource.quantity(share as i64 / grain * grain));
            }
        }
    }
    let is_positive =
        spec.containers.iter().zip(&admitted.containers).all(|(new, old)| new == old || request(new) > Quantity::ZERO);
    let fits = spec.requests(Tally::default()).get(resource).is_some_and(|now| now <= total);
    (allowed > Quantity::ZERO && is_positive && fits).then_some(spec)
}
