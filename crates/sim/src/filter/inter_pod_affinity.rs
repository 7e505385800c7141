//! InterPodAffinity: the pod's own required terms, and those of placed pods that select it.

use std::sync::Arc;

use unpend_model::{
    Cluster, Column, DomainId, Kind, NodeId, NodeSet, Pod, PodTerm, Resident, Rule, Shared, Sym, TermHolders,
};

use super::{Change, Constraint, Setup};
use crate::{
    Check,
    matching::{GroupSet, selected_groups, selects},
};

pub(super) fn prepare(setup: &mut Setup) {
    let (cluster, pod) = (setup.cluster, setup.pod);
    let attracting: Vec<_> = pod.spec.terms(Rule::Affinity).cloned().collect();
    if !attracting.is_empty() {
        let selection = Selection::new(cluster, pod, attracting);
        let matches_itself = selection.matches(pod);
        setup.add(Check::PodAffinity, Attraction { selection, matches_itself });
    }
    for (index, term) in pod.spec.terms(Rule::AntiAffinity).enumerate() {
        setup.add(Check::PodAntiAffinity(index), Avoidance(Selection::new(cluster, pod, vec![term.clone()])));
    }

    let theirs = cluster.terms_about(&pod.labels).map(|holders| &holders.term);
    let mut required =
        pod.spec.pod_terms.iter().chain(theirs).filter(|t| matches!(t.rule, Rule::Affinity | Rule::AntiAffinity));
    if cluster.coverage.unread.contains_key(&Kind::Namespace)
        && required.any(|term| term.namespace_selector.as_ref().is_some_and(|selector| !selector.is_empty()))
    {
        setup.sees(Kind::Namespace);
    }

    let has_terms = pod.spec.pod_terms.iter().any(|term| matches!(term.rule, Rule::Affinity | Rule::AntiAffinity));
    let mut repulsion = Repulsion {
        cluster: cluster.clone(),
        pod: pod.clone(),
        has_terms,
        by_key: Vec::new(),
        hosts: NodeSet::default(),
    };
    for holders in repellers(cluster, pod) {
        holders.nodes.iter().for_each(|node| repulsion.count(&holders.term.topology_key, *node, 1));
    }
    setup.add(Check::ExistingAntiAffinity, repulsion);
}

/// The required anti-affinity terms of placed pods that select `pod`, in no particular order.
pub fn repellers<'a>(cluster: &'a Cluster, pod: &Pod) -> impl Iterator<Item = &'a TermHolders> {
    cluster.terms_about(&pod.labels).filter(move |holders| repels(cluster, &holders.term, &holders.namespace, pod))
}

fn repels(cluster: &Cluster, term: &PodTerm, home: &Sym, pod: &Pod) -> bool {
    term.rule == Rule::AntiAffinity && selects(cluster, term, home, &pod.key.namespace, &pod.labels)
}

/// Pods counted by their nodes' value of one label.
struct Counts {
    column: Arc<Column<Sym>>,
    by_domain: Vec<i32>,
    total: i64,
}

impl Counts {
    fn new(cluster: &Cluster, key: &Sym) -> Self {
        let column = cluster.nodes.label(key).clone();
        Self { by_domain: vec![0; column.domain_bound()], column, total: 0 }
    }

    #[inline]
    fn add(&mut self, node: NodeId, times: i32) {
        let domain = self.column.domain(node);
        if domain != DomainId::NONE {
            self.by_domain[domain.index()] += times;
            self.total += i64::from(times);
        }
    }

    /// `None` on a node without the label.
    #[inline]
    fn around(&self, node: NodeId) -> Option<i64> {
        let domain = self.column.domain(node);
        (domain != DomainId::NONE).then(|| self.by_domain[domain.index()].into())
    }
}

/// The placed pods that every one of some terms selects, counted under each term's key.
struct Selection {
    /// Read only for its namespaces and node labels, which placing pods leaves alone.
    cluster: Cluster,
    home: Sym,
    terms: Vec<Shared<PodTerm>>,
    counts: Vec<Counts>,
    groups: GroupSet,
}

impl Selection {
    fn new(cluster: &Cluster, pod: &Pod, terms: Vec<Shared<PodTerm>>) -> Self {
        let home = pod.key.namespace.clone();
        let mut counts: Vec<_> = terms.iter().map(|term| Counts::new(cluster, &term.topology_key)).collect();
        let mut groups = GroupSet::default();
        for (id, group) in selected_groups(cluster, &terms[0], &home) {
            if terms[1..].iter().all(|term| selects(cluster, term, &home, &group.namespace, &group.labels)) {
                groups.set(id, true);
                counts
                    .iter_mut()
                    .for_each(|counts| group.members().iter().for_each(|member| counts.add(member.node, 1)));
            }
        }
        Self { cluster: cluster.clone(), home, terms, counts, groups }
    }

    fn matches(&self, other: &Pod) -> bool {
        self.terms.iter().all(|term| selects(&self.cluster, term, &self.home, &other.key.namespace, &other.labels))
    }

    fn record(&mut self, resident: &Resident, node: NodeId, times: i32) {
        let matches = self.matches(&resident.pod);
        self.groups.set(resident.group, matches);
        self.counts.iter_mut().filter(|_| matches).for_each(|counts| counts.add(node, times));
    }
}

/// The weight of a pod, and the record of its coming and going, are those of a selection.
macro_rules! counts_selected_pods {
    ($selection:tt) => {
        fn weight(&self, other: &Pod, _: NodeId) -> i64 {
            self.$selection.matches(other).into()
        }

        fn resident_weight(&self, resident: &Resident, _: NodeId) -> i64 {
            self.$selection.groups.contains(resident.group).into()
        }

        fn record(&mut self, resident: &Resident, node: NodeId, times: i32) {
            self.$selection.record(resident, node, times);
        }
    };
}

/// All of the pod's affinity terms: one pod must meet them together.
struct Attraction {
    selection: Selection,
    matches_itself: bool,
}

impl Constraint for Attraction {
    fn rejects(&self, _: &Cluster, node: NodeId, change: Change) -> bool {
        let counts = || self.selection.counts.iter();
        let accompanied = counts().all(|counts| counts.around(node).is_some_and(|near| near + change.extra > 0));
        // The first of a series of pods that seek each other has to be let in.
        let first = || {
            self.matches_itself
                && counts().all(|counts| counts.around(node).is_some() && counts.total + change.extra == 0)
        };
        !accompanied && !first()
    }

    counts_selected_pods!(selection);
}

/// One of the pod's anti-affinity terms.
struct Avoidance(Selection);

impl Constraint for Avoidance {
    fn rejects(&self, _: &Cluster, node: NodeId, change: Change) -> bool {
        self.0.counts[0].around(node).is_some_and(|near| near + change.extra > 0)
    }

    fn rejected(&self, cluster: &Cluster, among: &NodeSet) -> NodeSet {
        self.0.counts[0].column.filter(among, |node| self.rejects(cluster, node, Change::default()))
    }

    counts_selected_pods!(0);
}

/// Other pods' anti-affinity terms that select this one.
struct Repulsion {
    /// Read only for its namespaces and node labels.
    cluster: Cluster,
    pod: Arc<Pod>,
    /// The pod has required terms of its own.
    has_terms: bool,
    by_key: Vec<(Sym, Counts)>,
    /// Includes every node on which such a pod runs.
    hosts: NodeSet,
}

impl Repulsion {
    fn count(&mut self, key: &Sym, node: NodeId, times: i32) {
        let at = self.by_key.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
            self.by_key.push((key.clone(), Counts::new(&self.cluster, key)));
            self.by_key.len() - 1
        });
        self.by_key[at].1.add(node, times);
        self.hosts.insert(node);
    }

    fn terms<'a>(&self, other: &'a Pod) -> impl Iterator<Item = &'a Shared<PodTerm>> {
        other.spec.pod_terms.iter().filter(|term| repels(&self.cluster, term, &other.key.namespace, &self.pod))
    }
}

impl Constraint for Repulsion {
    fn rejects(&self, _: &Cluster, node: NodeId, change: Change) -> bool {
        // Unless a term is in play already, the scheduler skips the plugin, and so overlooks those of nominated pods.
        let runs = || self.has_terms || self.by_key.iter().any(|(_, counts)| counts.total > 0);
        self.by_key.iter().filter_map(|(_, counts)| counts.around(node)).sum::<i64>() + change.extra > 0 && runs()
    }

    fn rejected(&self, cluster: &Cluster, among: &NodeSet) -> NodeSet {
        let in_reach = self.by_key.iter().fold(NodeSet::default(), |any, (_, counts)| &any | counts.column.valued());
        (among & &in_reach).filter(|node| self.rejects(cluster, node, Change::default()))
    }

    fn weight(&self, other: &Pod, node: NodeId) -> i64 {
        self.terms(other).filter(|term| self.cluster.nodes.label(&term.topology_key).value_on(node).is_some()).count()
            as i64
    }

    fn resident_weight(&self, resident: &Resident, node: NodeId) -> i64 {
        if self.hosts.contains(node) { self.weight(&resident.pod, node) } else { 0 }
    }

    fn record(&mut self, resident: &Resident, node: NodeId, times: i32) {
        for term in self.terms(&resident.pod).collect::<Vec<_>>() {
            self.count(&term.topology_key, node, times);
        }
    }
}
