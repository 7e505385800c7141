//! InterPodAffinity: the pod's preferred terms, and the terms of placed pods that select it.

use unpend_model::{Column, DomainId, NodeId, Nodes, Rule, Sym};

use super::{MAX_SCORE, Round};
use crate::matching::{selected_groups, selects};

pub(super) fn score(round: &Round) -> Option<Vec<i64>> {
    let (cluster, pod, scoring) = (round.cluster, round.pod, &round.profile.scoring);
    let mut own = pod.spec.pod_terms.iter().filter_map(|term| Some((term, preference(term.rule)?))).peekable();
    if scoring.ignores_placed_preferences {
        own.peek()?;
    }
    let mut pull = Pull { nodes: &cluster.nodes, by_key: Vec::new(), felt: false };
    for (term, weight) in own {
        let groups = selected_groups(cluster, term, &pod.key.namespace);
        let hosts = groups.iter().flat_map(|(_, group)| group.members().iter().map(|member| member.node));
        pull.add(&term.topology_key, hosts, weight);
    }
    for holders in cluster.terms_about(&pod.labels) {
        let term = &holders.term;
        let required = Some(scoring.hard_affinity_weight).filter(|weight| term.rule == Rule::Affinity && *weight > 0);
        if let Some(weight) = preference(term.rule).or(required)
            && selects(cluster, term, &holders.namespace, &pod.key.namespace, &pod.labels)
        {
            pull.add(&term.topology_key, holders.nodes.iter().copied(), weight);
        }
    }
    if !pull.felt {
        return None;
    }
    let sums = round.each(|node| pull.on(node));
    let (least, most) = (sums.iter().copied().min()?, sums.iter().copied().max()?);
    let share = |sum: i64| (sum - least) as f64 / (most - least).max(1) as f64;
    Some(sums.into_iter().map(|sum| (MAX_SCORE as f64 * share(sum)) as i64).collect())
}

fn preference(rule: Rule) -> Option<i32> {
    match rule {
        Rule::PreferAffinity(weight) => Some(weight),
        Rule::PreferAntiAffinity(weight) => Some(weight.saturating_neg()),
        Rule::Affinity | Rule::AntiAffinity => None,
    }
}

/// The sum of the weights in each domain of each topology key.
struct Pull<'a> {
    nodes: &'a Nodes,
    by_key: Vec<(&'a Sym, &'a Column<Sym>, Vec<i64>)>,
    /// Some term has met a pod in some domain, even if the weights cancel out.
    felt: bool,
}

impl<'a> Pull<'a> {
    fn add(&mut self, key: &'a Sym, hosts: impl Iterator<Item = NodeId>, weight: i32) {
        let at = self.by_key.iter().position(|(known, ..)| *known == key).unwrap_or_else(|| {
            let column = self.nodes.label(key);
            self.by_key.push((key, column, vec![0; column.domain_bound()]));
            self.by_key.len() - 1
        });
        let (_, column, sums) = &mut self.by_key[at];
        for domain in hosts.map(|node| column.domain(node)).filter(|domain| *domain != DomainId::NONE) {
            sums[domain.index()] += i64::from(weight);
            self.felt = true;
        }
    }

    fn on(&self, node: NodeId) -> i64 {
        self.by_key.iter().map(|(_, column, sums)| sums[column.domain(node).index()]).sum()
    }
}
