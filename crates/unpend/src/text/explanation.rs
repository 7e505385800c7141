//! One pod against the nodes, with like nodes together.

use std::cmp::Reverse;

use itertools::Itertools;
use unpend_diagnose::{Explanation, NodeVerdict};

use super::{BAD, BOLD, CAUTION, Column, DIM, GOOD, Page, Table, count, paint, plain};
use crate::node_groups::NodeGroup;

const MOST_SCORED: usize = 5;

/// `alike` is how many more pods the explanation stands for. With `only`, the other nodes serve just to rank that one.
pub fn write(page: &mut Page, explanation: &Explanation, alike: usize, only: Option<&str>) {
    let others = if alike > 0 { format!(" (and {} like it)", count(alike, "more pod")) } else { String::new() };
    let standing = match &explanation.running_on {
        Some(node) => format!(" is on {node}, and is judged as if it had just left."),
        None => " waits for a node.".into(),
    };
    page.gap();
    page.paragraph(plain(""), paint(BOLD, format!("Pod {}", explanation.pod)) + plain(others + &standing));
    if let Some(message) = &explanation.predicted_message {
        page.paragraph(paint(DIM, "The scheduler would say: "), plain(message));
    }
    fitting(page, explanation, only);
    let blocked =
        explanation.nodes.iter().filter(|node| node.fits == Some(false) && only.is_none_or(|name| name == node.name));
    NodeGroup::by_blockers(blocked).iter().for_each(|group| ruled_out(page, group));
    page.list("Not known", &explanation.unknowns);
}

fn fitting(page: &mut Page, explanation: &Explanation, only: Option<&str>) {
    let total = |node: &NodeVerdict| node.scores.values().sum::<i64>();
    let ranked = explanation.nodes.iter().filter(|node| node.fits != Some(false));
    let ranked = ranked.sorted_by_key(|node| Reverse(total(node))).collect_vec();
    let is_asked = |node: &NodeVerdict| only.or(explanation.running_on.as_deref()) == Some(&node.name);
    if ranked.is_empty() || (only.is_some() && !ranked.iter().any(|node| is_asked(node))) {
        return;
    }
    let place = match only {
        Some(name) => format!("{name}, one of {}", count(ranked.len(), "such node")),
        None => format!("{} of {}", ranked.len(), count(explanation.nodes.len(), "node")),
    };
    page.gap();
    let verdict = if ranked[0].fits.is_some() { paint(GOOD, "✓ Fits") } else { paint(CAUTION, "? May fit") };
    page.paragraph(plain(""), verdict + plain(format!(" on {place}. The highest total wins:")));

    let best = if only.is_some() { 1 } else { MOST_SCORED };
    let shown = (1..).zip(&ranked).filter(|(rank, node)| *rank <= best || is_asked(node)).collect_vec();
    let column = |(rank, node): &(usize, &'_ &'_ NodeVerdict)| if is_asked(node) { 0 } else { *rank as u8 - 1 };
    let nodes = shown.iter().map(|entry| Column::figure(&entry.1.name).spare(column(entry)));
    let mut table = Table::new([Column::text("SCORE")].into_iter().chain(nodes));
    for plugin in shown.iter().flat_map(|(_, node)| node.scores.keys()).sorted().dedup() {
        let scores = shown.iter().map(|(_, node)| node.scores.get(plugin).copied().unwrap_or(0));
        // Only a score that differs between nodes decides anything.
        let style = if scores.clone().all_equal() { DIM } else { anstyle::Style::new() };
        table.row([paint(style, plugin)].into_iter().chain(scores.map(|score| paint(style, score))));
    }
    table.row([paint(BOLD, "Total")].into_iter().chain(shown.iter().map(|(_, node)| paint(BOLD, total(node)))));
    table.write(page);
}

fn ruled_out(page: &mut Page, group: &NodeGroup) {
    let (node, size) = (&group.example, group.names.len());
    let title = if size == 1 {
        paint(BOLD, &node.name)
    } else {
        paint(BOLD, count(size, "node"))
            + plain(format!(": {}", group.some_names(if node.name.len() > 16 { 2 } else { 5 })))
    };
    page.gap();
    page.paragraph(paint(BAD, "✕ "), title);
    let example = format!("On {}, for example:", node.name);
    if !group.is_uniform {
        page.paragraph(plain("  "), paint(DIM, example));
    }
    for blocker in &node.blockers {
        page.paragraph(plain("  ") + paint(BAD, blocker.reason) + plain(": "), plain(&blocker.message));
    }
    let preemption = match &node.victims {
        Some(victims) if size == 1 => {
            let budgets = Some(node.pdb_violations).filter(|breaks| *breaks > 0);
            let budgets = budgets.map(|breaks| format!(", {breaks} of them against a disruption budget"));
            format!("It would evict {}{}.", victims.join(", "), budgets.unwrap_or_default())
        }
        _ if group.preemptible > 0 => {
            format!("It would find victims on {} of them; --node names those.", group.preemptible)
        }
        _ => return,
    };
    page.paragraph(plain("  ") + paint(CAUTION, "Preemption") + plain(": "), plain(preemption));
}
