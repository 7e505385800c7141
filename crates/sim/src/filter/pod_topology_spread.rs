//! PodTopologySpread: the constraints that must hold.

use std::sync::Arc;

use unpend_model::{
    Cluster, Column, DomainId, LabelSelector, NodeId, NodeSet, Nodes, Pod, PodSpec, Resident, Spread, Sym,
};

use super::{Change, Constraint, Setup, node_affinity, taint_toleration};
use crate::{Check, matching::GroupSet, spread_constraints};

/// How many matching pods each domain of one constraint holds.
pub struct Skew {
    pub constraint: Spread,
    /// With `matchLabelKeys` folded in. `None` matches no pod.
    pub selector: Option<LabelSelector>,
    pub column: Arc<Column<Sym>>,
    /// The nodes whose domains and pods count.
    pub counted: NodeSet,
    /// Indexed by domain. `None` where no node counts.
    counts: Vec<Option<i32>>,
    domains: usize,
    /// The two lowest counts, which give the minimum over all domains but any one.
    lowest: [i32; 2],
    counts_itself: bool,
    namespace: Sym,
    groups: GroupSet,
}

pub(super) fn prepare(setup: &mut Setup) {
    let (cluster, pod) = (setup.cluster, setup.pod);
    let nodes = &cluster.nodes;
    let required = spread_constraints::of(cluster, pod, setup.profile, true).list;
    let complete = with_every_key(nodes, nodes.all(), &required);
    for (index, constraint) in &required {
        let doubtful = setup.scope() - &complete;
        setup.exclude(Check::SpreadLabel(*index), &(&doubtful - &labelled(nodes, &doubtful, constraint)));
        let counted = counted_nodes(nodes, &complete, &pod.spec, constraint);
        setup.add(Check::Spread(*index), Skew::new(cluster, pod, constraint, counted));
    }
}

fn labelled(nodes: &Nodes, among: &NodeSet, constraint: &Spread) -> NodeSet {
    among & nodes.label(&constraint.topology_key).valued()
}

pub(crate) fn with_every_key(nodes: &Nodes, among: &NodeSet, constraints: &[(usize, Spread)]) -> NodeSet {
    constraints.iter().fold(among.clone(), |among, (_, constraint)| labelled(nodes, &among, constraint))
}

/// The members of `among` that the constraint's two node policies let count.
pub(crate) fn counted_nodes(nodes: &Nodes, among: &NodeSet, spec: &PodSpec, constraint: &Spread) -> NodeSet {
    let mut counted = among.clone();
    if constraint.honors_node_affinity {
        counted &= &node_affinity::selected(nodes, spec);
    }
    if constraint.honors_taints {
        counted -= &taint_toleration::repelling(nodes, &counted, &spec.tolerations);
    }
    counted
}

impl Skew {
    fn new(cluster: &Cluster, pod: &Pod, constraint: &Spread, counted: NodeSet) -> Self {
        let selector = constraint.selector.clone();
        let column = cluster.nodes.label(&constraint.topology_key).clone();
        let mut counts = vec![None; column.domain_bound()];
        column.representatives(&counted).iter().for_each(|node| counts[column.domain(node).index()] = Some(0));

        let mut groups = GroupSet::default();
        for (selector, selects) in selector.iter().map(|selector| (selector, !selector.is_empty())) {
            for (id, group) in cluster.groups_matching(Some(&pod.key.namespace), selector) {
                groups.set(id, true);
                // The scheduler counts no pod for an empty selector, although preemption subtracts every one.
                let members = group.members().iter().filter(|member| selects && !member.terminating);
                for member in members.filter(|member| counted.contains(member.node)) {
                    *counts[column.domain(member.node).index()].get_or_insert(0) += 1;
                }
            }
        }
        let mut skew = Self {
            constraint: constraint.clone(),
            counts_itself: selector.as_ref().is_some_and(|selector| selector.matches(&pod.labels)),
            domains: counts.iter().flatten().count(),
            lowest: [i32::MAX; 2],
            namespace: pod.key.namespace.clone(),
            selector,
            column,
            counted,
            counts,
            groups,
        };
        skew.find_lowest();
        skew
    }

    fn find_lowest(&mut self) {
        let counts = self.counts.iter().flatten();
        self.lowest = counts.fold([i32::MAX; 2], |[first, second], &n| [first.min(n), second.min(first.max(n))]);
    }

    /// Each domain that counts, with its pods.
    pub fn counts(&self) -> impl Iterator<Item = (DomainId, &Sym, i32)> {
        self.column.values().filter_map(|(domain, value)| Some((domain, value, self.counts[domain.index()]?)))
    }

    pub fn count_on(&self, node: NodeId) -> i32 {
        self.counts[self.column.domain(node).index()].unwrap_or(0)
    }

    pub fn domains(&self) -> usize {
        self.domains
    }

    /// With fewer domains than `minDomains`, the minimum is taken to be zero.
    pub fn lacks_domains(&self) -> bool {
        (self.domains as i64) < self.constraint.min_domains.unwrap_or(1).into()
    }

    pub fn minimum(&self) -> i32 {
        if self.lacks_domains() { 0 } else { self.lowest[0] }
    }

    fn matches(&self, other: &Pod) -> bool {
        other.key.namespace == self.namespace && self.selector.as_ref().is_some_and(|s| s.matches(&other.labels))
    }
}

impl Constraint for Skew {
    #[inline]
    fn rejects(&self, _: &Cluster, node: NodeId, change: Change) -> bool {
        let domain = self.column.domain(node);
        let before = self.counts[domain.index()];
        let count = i64::from(before.unwrap_or(0)) + change.extra;
        let minimum = match before {
            Some(before) if !self.lacks_domains() => {
                count.min(self.lowest[usize::from(before == self.lowest[0])].into())
            }
            _ => self.minimum().into(),
        };
        domain != DomainId::NONE && count + i64::from(self.counts_itself) - minimum > self.constraint.max_skew.into()
    }

    fn rejected(&self, cluster: &Cluster, among: &NodeSet) -> NodeSet {
        self.column.filter(among, |node| self.rejects(cluster, node, Change::default()))
    }

    fn weight(&self, other: &Pod, node: NodeId) -> i64 {
        (self.counted.contains(node) && self.matches(other)).into()
    }

    fn resident_weight(&self, resident: &Resident, node: NodeId) -> i64 {
        (self.groups.contains(resident.group) && self.counted.contains(node)).into()
    }

    fn record(&mut self, resident: &Resident, node: NodeId, times: i32) {
        let matches = self.matches(&resident.pod);
        self.groups.set(resident.group, matches);
        let selects = self.selector.as_ref().is_some_and(|selector| !selector.is_empty());
        if matches && selects && resident.pod.terminating.is_none() && self.counted.contains(node) {
            *self.counts[self.column.domain(node).index()].get_or_insert(0) += times;
            self.find_lowest();
        }
    }
}
