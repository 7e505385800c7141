//! Device claims: which request cannot be met, and whether its devices are absent, unsuitable or taken.

use std::sync::Arc;

use itertools::Itertools;
use unpend_api::Culprit;
use unpend_model::{DeviceClaim, DeviceWish, NodeSet, Sym};
use unpend_sim::{
    Check,
    filter::dynamic_resources::{DeviceFault, DeviceProblem, PodClaim, Supply, pod_claims, supply},
};

use super::{Finding, Pattern};
use crate::{case::Case, words};

/// Of a request's alternatives, how many are spoken of.
const ALTERNATIVES: usize = 3;

pub fn describe(case: &Case, check: &Check, nodes: &NodeSet) -> Finding {
    let claims = pod_claims(case.cluster(), case.pod()).flatten().map(|found| Demand { case, found }).collect_vec();
    let named = |name: &Sym| claims.iter().find(|demand| demand.found.claim.key.name == *name);
    let finding = match check {
        Check::DeviceClaim(name, problem) => refused(case, name, problem, named(name)),
        Check::DeviceFault(name, fault) => named(name).map(|demand| demand.faulty(fault)),
        Check::DeviceReach(name) => named(name).map(|demand| demand.allocated_elsewhere(nodes)),
        _ => Some(unmet(case, &claims, nodes)),
    };
    finding.unwrap_or_default()
}

fn refused(case: &Case, name: &Sym, problem: &DeviceProblem, demand: Option<&Demand>) -> Option<Finding> {
    let missing = |kind: &str| {
        Finding::new(format!("the pod waits for {kind} {name}, which does not exist"))
            .pattern(Pattern::DeviceClaimMissing)
            .blaming(case.neighbour(kind, name, ""))
            .blaming(case.own_field("resourceClaims"))
            .advising(format!("Create {kind} {name} in the pod's namespace, or correct the name."))
    };
    Some(match problem {
        DeviceProblem::Missing => missing("ResourceClaim"),
        DeviceProblem::TemplateMissing => missing("ResourceClaimTemplate"),
        DeviceProblem::Deleting => Finding::new(format!("the pod's ResourceClaim {name} is being deleted"))
            .pattern(Pattern::DeviceClaimMissing)
            .blaming(case.neighbour("ResourceClaim", name, "metadata.deletionTimestamp"))
            .advising(format!("Create ResourceClaim {name} again once it is gone.")),
        DeviceProblem::ClassMissing { request, class } => {
            let (demand, known) = (demand?, case.cluster().device_classes.sorted());
            let names = || known.iter().map(|known| known.key.name.as_str());
            let hint = match words::near_miss(class, names()) {
                Some(meant) => format!("the class {meant} was probably meant"),
                None if known.is_empty() => "the cluster has no device classes at all".into(),
                None => format!("the cluster has {}", words::some(names())),
            };
            Finding::new(format!("{} names the device class {class}, which does not exist", demand.request(request)))
                .and(hint)
                .pattern(Pattern::DeviceClassMissing)
                .blaming(demand.culprit(Some(request), "deviceClassName"))
                .advising(format!(
                    "Install the driver that provides {class}, or correct the name. {}",
                    demand.how_to_edit()
                ))
        }
    })
}

/// Speaks of the request that the fewest of `nodes` can meet by itself.
fn unmet(case: &Case, claims: &[Demand], nodes: &NodeSet) -> Finding {
    let waiting = claims.iter().filter(|demand| demand.found.claim.allocation.is_none()).collect_vec();
    let requests =
        waiting.iter().flat_map(|demand| demand.found.claim.requests.iter().map(move |request| (demand, request)));
    let judged = requests.map(|(demand, request)| {
        let supplies =
            request.alternatives.iter().map(|wish| (wish, supply(case.cluster(), wish, nodes))).collect_vec();
        (supplies.iter().fold(NodeSet::default(), |any, (_, supply)| &any | &supply.enough), demand, supplies)
    });
    let Some((enough, demand, supplies)) = judged.min_by_key(|(enough, ..)| enough.len()) else {
        return Finding::default();
    };
    let mut finding = Finding::default();
    if enough.is_empty() {
        supplies.iter().take(ALTERNATIVES).for_each(|(wish, supply)| finding.extend(demand.short(wish, supply, nodes)));
        return finding;
    }
    let constraints = waiting.iter().flat_map(|demand| &demand.found.claim.constraints);
    let attributes = constraints.map(|constraint| &constraint.attribute).unique().collect_vec();
    let obstacle = match attributes.as_slice() {
        [] => "no node has enough free devices for all of them at once".into(),
        _ => format!("no node has enough free devices for all of them that also agree in {}", words::some(&attributes)),
    };
    let field =
        |demand: &&&Demand| demand.culprit(None, if attributes.is_empty() { "requests" } else { "constraints" });
    let blamed = waiting.iter().filter(|demand| attributes.is_empty() || !demand.found.claim.constraints.is_empty());
    let names = words::some(waiting.iter().map(|demand| demand.name()));
    Finding::new(format!("each request of {names} could be met alone on {}, but {obstacle}", case.name_nodes(&enough)))
        .pattern(Pattern::DevicesScattered)
        .blaming(blamed.filter_map(|demand| field(&demand)))
        .advising(format!("Ask for less, or free or add devices on one node. {}", demand.how_to_edit()))
}

/// One of the pod's claims.
struct Demand<'a> {
    case: &'a Case<'a>,
    found: PodClaim<'a>,
}

impl Demand<'_> {
    /// The object that a person wrote: the template, where there is one.
    fn source(&self) -> (&'static str, &Sym) {
        match &self.found.entry.template {
            Some(template) => ("ResourceClaimTemplate", template),
            None => ("ResourceClaim", &self.found.claim.key.name),
        }
    }

    fn name(&self) -> String {
        let (kind, name) = self.source();
        format!("{kind} {name}")
    }

    fn request(&self, request: &Sym) -> String {
        format!("request {request} of {}", self.name())
    }

    fn how_to_edit(&self) -> String {
        let then = if self.found.entry.template.is_some() { ", then the pod" } else { "" };
        format!("{} cannot be edited: delete it and create it again{then}.", self.name())
    }

    /// A field of the named request, or else of `devices`.
    fn culprit(&self, request: Option<&Sym>, field: &str) -> Option<Culprit> {
        let (kind, name) = self.source();
        let place = self.found.claim.requests.iter().enumerate().find_map(|(at, known)| {
            let rank = known.alternatives.iter().position(|wish| Some(&wish.name) == request)?;
            let way = if request == Some(&known.name) { "exactly".into() } else { format!("firstAvailable[{rank}]") };
            Some(format!("requests[{at}].{way}."))
        });
        let spec = if self.found.entry.template.is_some() { "spec.spec" } else { "spec" };
        self.case.neighbour(kind, name, &format!("{spec}.devices.{}{field}", place.unwrap_or_default()))
    }

    fn faulty(&self, fault: &DeviceFault) -> Finding {
        let (clause, culprit, cure) = match fault {
            DeviceFault::SelectorFails { request, expression, why } => {
                let mut wishes = self.found.claim.requests.iter().flat_map(|known| &known.alternatives);
                let culprit = match wishes.find(|wish| wish.name == *request && !wish.selectors.contains(expression)) {
                    Some(wish) => self.case.global("DeviceClass", &wish.class, "spec.selectors"),
                    None => self.culprit(Some(request), "selectors"),
                };
                let clause =
                    format!("the selector {} for {} fails with {why}", code(expression), self.request(request));
                (clause, culprit, "Correct the attribute's name, or guard it with has().")
            }
            DeviceFault::TooMany { wanted, limit } => {
                let clause = format!("one claim can hold {limit} devices, but {} asks for {wanted}", self.name());
                (clause, self.culprit(None, "requests"), "Ask for fewer devices, or split the claim.")
            }
            DeviceFault::AllCannotMatch { request, attribute } => {
                let clause = format!(
                    "{} asks for all devices, which do not agree in {attribute} as they must",
                    self.request(request)
                );
                (clause, self.culprit(None, "constraints"), "Narrow the selector, or drop the constraint.")
            }
        };
        Finding::new(clause)
            .and("the scheduler then gives up on every node".to_owned())
            .pattern(Pattern::DeviceRequestBroken)
            .blaming(culprit)
            .advising(format!("{cure} {}", self.how_to_edit()))
    }

    fn allocated_elsewhere(&self, nodes: &NodeSet) -> Finding {
        let (case, claim) = (self.case, self.found.claim);
        let selector = claim.allocation.as_ref().and_then(|allocation| allocation.nodes.as_ref());
        let place = match selector.map(|selector| case.nodes().matching(selector)).filter(|reach| !reach.is_empty()) {
            Some(reach) => format!("only {} can reach", case.name_place(&reach)),
            None => format!("cannot be reached from {}", case.name_nodes(nodes)),
        };
        let others = claim.reserved_for.iter().filter(|name| **name != case.pod().key.name).collect_vec();
        let keeper = match others.len() {
            0 => "no other pod uses it, so the scheduler can allocate it anew".into(),
            count => format!(
                "it stays there while {} {} {} it",
                words::agree(count, "pod", "pods"),
                words::some(&others),
                words::agree(count, "uses", "use")
            ),
        };
        let finding = Finding::new(format!("the ResourceClaim {} holds devices that {place}", claim.key.name))
            .and(keeper)
            .pattern(Pattern::DevicesElsewhere)
            .blaming(case.neighbour("ResourceClaim", &claim.key.name, "status.allocation"));
        match others.len() {
            0 => Finding { passing: true, ..finding },
            _ => finding.advising(
                "Make room where the devices are, or give each pod a claim of its own from a ResourceClaimTemplate.",
            ),
        }
    }

    /// Why none of `nodes` can meet `wish`.
    fn short(&self, wish: &DeviceWish, supply: &Supply, nodes: &NodeSet) -> Finding {
        let (case, class) = (self.case, &wish.class);
        let wanted = wish.count.map_or("all matching devices".into(), |count| words::count(count, "device"));
        let (asks, place) =
            (format!("{} asks for {wanted} of class {class}", self.request(&wish.name)), case.name_nodes(nodes));
        if supply.of_class == 0 {
            return Finding::new(format!("{asks}, and none is published for {place}"))
                .pattern(Pattern::NoSuchDevice)
                .blaming(case.global("DeviceClass", class, "spec.selectors"))
                .advising(format!(
                    "Check that the driver of {class} runs on those nodes and publishes ResourceSlices."
                ));
        }
        if supply.matching == 0 {
            let selectors = words::some(wish.selectors.iter().map(|expression| code(expression)));
            let subject =
                if supply.of_class == 1 { "the only one".into() } else { format!("each of the {}", supply.of_class) };
            return Finding::new(format!(
                "{asks}, but {subject} on {place} is turned down by its selector {selectors}"
            ))
            .pattern(Pattern::NoSuchDevice)
            .blaming(self.culprit(Some(&wish.name), "selectors"))
            .advising(format!(
                "Compare the selector with `kubectl get resourceslices -o yaml`. {}",
                self.how_to_edit()
            ));
        }
        if wish.count.is_some_and(|count| count > supply.most_on_a_node) {
            return Finding::new(format!(
                "{asks}, but no node among {place} has more than {} that match",
                supply.most_on_a_node
            ))
            .pattern(Pattern::LargerThanAnyNode)
            .blaming(self.culprit(Some(&wish.name), "count"))
            .advising(format!(
                "Ask for at most {}, or add a node that has more. {}",
                supply.most_on_a_node,
                self.how_to_edit()
            ));
        }
        let (matching, taken) = (supply.matching, supply.taken.len());
        let share = match (matching, taken) {
            (1, _) => format!("the only one that matches on {place} is"),
            _ if taken == matching => format!("all {matching} that match on {place} are"),
            _ => format!("{taken} of the {matching} that match on {place} {}", words::agree(taken, "is", "are")),
        };
        let left = supply.most_free.filter(|_| wish.count.is_some());
        let left = left
            .map(|(node, free)| format!("the most that one node has free is {free}, on {}", case.nodes().name(node)));
        Finding::new(format!("{asks}, but {share} taken{}", holders(case, &supply.taken)))
            .and(left)
            .pattern(Pattern::DevicesTaken)
            .blaming(self.culprit(Some(&wish.name), if wish.count.is_some() { "count" } else { "allocationMode" }))
            .advising(format!(
                "Stop a pod that holds a device of class {class}, since preemption does not free it, or provide more."
            ))
    }
}

/// " by Deployment train", or nothing for claims that no pod uses.
fn holders(case: &Case, claims: &[&Arc<DeviceClaim>]) -> String {
    /// Beyond this many claims, the holders are a sample.
    const SAMPLED: usize = 200;
    let users =
        claims.iter().take(SAMPLED).flat_map(|claim| claim.reserved_for.iter().map(|name| claim.key.sibling(name)));
    let pods = users.unique().filter_map(|key| case.cluster().pods.get(&key)).collect_vec();
    if pods.is_empty() { String::new() } else { format!(" by {}", case.disclosure.owners(case.cluster(), pods)) }
}

/// An expression has quotes of its own.
fn code(expression: &str) -> String {
    let quoted = words::quote(expression);
    format!("`{}`", &quoted[1..quoted.len() - 1])
}
