//! Every blocker on every node, one entry for each reason.

use itertools::Itertools;
use unpend_api::{Blocker, Reason};
use unpend_model::NodeSet;
use unpend_sim::Check;

use crate::{
    case::{Case, reason},
    cause::{self, resources},
    conflict::is_shortage,
    words,
};

pub fn list(case: &Case) -> Vec<Blocker> {
    let reasons = case.failures.by_check.iter().map(|(check, _)| reason(check)).unique();
    let blockers = reasons.map(|own| blocker(case, own));
    let rank = |blocker: &Blocker| {
        (Some(blocker.reason) != case.conflict.reason(), std::cmp::Reverse((blocker.only_blocker_on, blocker.nodes)))
    };
    blockers.sorted_by_key(rank).collect()
}

fn blocker(case: &Case, own: Reason) -> Blocker {
    let nodes = case.failures.failing(|check| reason(check) == own);
    let alone = &nodes & &case.passing_but_for(|check| reason(check) == own);
    let checks = case.failures.by_check.iter().filter(|(check, _)| reason(check) == own);
    let clauses = checks.flat_map(|(check, failing)| match check {
        Check::Resource(resource) if is_shortage(check) => {
            vec![format!(
                "less than {} is unrequested on {}",
                words::amount(resource, case.request(resource)),
                case.name_nodes(failing)
            )]
        }
        _ => cause::describe(case, check, failing).clauses,
    });
    let futile = alone.is_empty().then(|| futility(case, own, &nodes)).flatten();
    let examples = case.nodes().in_order(if alone.is_empty() { &nodes } else { &alone }).take(5);
    Blocker {
        reason: own,
        nodes: nodes.len() as u32,
        only_blocker_on: alone.len() as u32,
        examples: examples.map(|node| case.nodes().name(node).to_string()).collect(),
        message: words::sentence(clauses.unique().chain(futile)),
    }
}

/// Says why the obvious idea for these nodes, all of which fail something else too, would not help.
fn futility(case: &Case, own: Reason, nodes: &NodeSet) -> Option<String> {
    let idea = match own {
        Reason::UntoleratedTaint => "a toleration",
        Reason::NodeCordoned => "uncordoning",
        Reason::NodeSelector if !case.conflict.confining.contains(&Check::Pinned) => "dropping it",
        _ => return None,
    };
    let (check, _) = case
        .failures
        .by_check
        .iter()
        .filter(|(check, _)| reason(check) != own)
        .max_by_key(|(_, failing)| (failing & nodes).len())?;
    let why = match check {
        Check::Resource(resource) if is_shortage(check) && (nodes - &case.failing(check)).is_empty() => {
            let (node, free) = resources::best(case, nodes, |node| case.free(node, resource))?;
            let (free, wanted) = (words::figure(resource, free), words::amount(resource, case.request(resource)));
            format!("the best of them, {}, has {free} of the {wanted}", case.nodes().name(node))
        }
        _ => format!("{} stands in the way there too", reason(check)),
    };
    Some(format!("{idea} alone would not help: {why}"))
}
