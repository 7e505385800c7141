//! `RuleMatchesNothing`: a rule that looks like a guarantee, and selects no pod or no node.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{Cluster, Kind, LabelSelector, NodeTerm, PodSpec, PodTerm, Rule, Shared, Spread, Sym};
use unpend_sim::matching::{selected_groups, selects};

use super::{Finding, Risk};
use crate::{
    Settings,
    case::Case,
    cause::{affinity, selector},
    disclosure::Disclosure,
    remedy::{
        self,
        affinity::replace,
        plan::{Harm, Plan, Step},
    },
    target::{Form, Target},
    words,
};

/// One finding for each workload, with the fix that mends all of its idle rules at once.
pub fn find(cluster: &Cluster, settings: &Settings, target: &Target) -> Option<Finding> {
    let spec = target.written();
    if spec.pod_terms.is_empty() && spec.spread.is_empty() && spec.preferred_nodes.is_empty() {
        return None;
    }
    let rules = Rules { cluster, settings, target };
    let terms = spec.pod_terms.iter().filter_map(|term| rules.pod_term(term));
    let spread = spec.spread.iter().filter_map(|rule| rules.spread(rule));
    let preferences = spec.preferred_nodes.iter().filter_map(|(_, term)| rules.preference(term));
    let idle = terms.chain(spread).chain(preferences).collect_vec();
    if idle.is_empty() {
        return None;
    }
    let mended = idle.iter().fold(Plan::new(cluster, target), |plan, idle| plan.editing(idle.step.clone(), &idle.mend));
    let found = remedy::search(target, settings, vec![mended.clone()]);
    let mut remedies = found.proven().map(|(_, remedy)| remedy.clone()).collect_vec();
    if remedies.is_empty() {
        let steps = mended.steps.iter().map(|step| &step.summary).join(". ");
        let risk = Some("With the rule in force, the pods would not all find a node today.".into());
        remedies.push(unpend_api::Remedy { summary: format!("{steps}."), risk, ..Default::default() });
    }
    let disclosure = Disclosure::new(settings.audience, target.namespace());
    let culprits =
        idle.iter().filter_map(|it| disclosure.culprit(&target.top.kind, &target.key(), target.field(&it.field)));
    let message = words::sentence(idle.iter().map(|idle| &idle.clause));
    let finding = Finding::new(Risk::RuleMatchesNothing, target.namespace(), &target.top, message);
    Some(Finding { culprits: culprits.unique().collect(), remedies, ..finding })
}

struct Rules<'a> {
    cluster: &'a Cluster,
    settings: &'a Settings,
    target: &'a Target,
}

struct Idle {
    clause: String,
    field: String,
    step: Step,
    mend: Box<dyn Fn(&mut PodSpec)>,
}

/// What is wrong with a rule that selects pods and counts them by a node label, and what was probably meant.
enum Slip {
    Key(Option<Sym>),
    Selector(Option<LabelSelector>),
    Namespace(Sym),
}

impl Rules<'_> {
    fn pod_term(&self, term: &Shared<PodTerm>) -> Option<Idle> {
        let (name, field, effect) = match term.rule {
            Rule::Affinity => ("affinity term", "podAffinity.required", "a new pod would find no node"),
            Rule::AntiAffinity => ("anti-affinity term", "podAntiAffinity.required", "it keeps nothing apart"),
            Rule::PreferAffinity(_) => {
                ("preferred affinity term", "podAffinity.preferred", "it draws the pods nowhere")
            }
            Rule::PreferAntiAffinity(_) => {
                ("preferred anti-affinity term", "podAntiAffinity.preferred", "it keeps nothing apart")
            }
        };
        let slip = self.slip(term, matches!(term.rule, Rule::AntiAffinity | Rule::PreferAntiAffinity(_)))?;
        let new = match &slip {
            Slip::Key(key) => key.clone().map(|topology_key| PodTerm { topology_key, ..(**term).clone() }),
            Slip::Selector(meant) => meant.clone().map(|meant| PodTerm { selector: Some(meant), ..(**term).clone() }),
            Slip::Namespace(other) => {
                Some(PodTerm { namespaces: term.namespaces.edited(|all| all.push(other.clone())), ..(**term).clone() })
            }
        };
        let old = term.clone();
        let mend = move |spec: &mut PodSpec| match &new {
            Some(new) => replace(spec, &old, new.clone()),
            None => spec.pod_terms = spec.pod_terms.edited(|all| all.retain(|term| *term != old)),
        };
        let field = format!("affinity.{field}DuringSchedulingIgnoredDuringExecution");
        Some(slip.idle(name, term, effect, field, Box::new(mend)))
    }

    fn spread(&self, rule: &Spread) -> Option<Idle> {
        let as_term = PodTerm {
            rule: Rule::AntiAffinity,
            selector: rule.selector.clone(),
            topology_key: rule.topology_key.clone(),
            namespaces: Default::default(),
            namespace_selector: None,
            match_label_keys: Default::default(),
            mismatch_label_keys: Default::default(),
        };
        let slip = self.slip(&as_term, true)?;
        let new = match &slip {
            Slip::Key(key) => key.clone().map(|topology_key| Spread { topology_key, ..rule.clone() }),
            Slip::Selector(meant) => meant.clone().map(|meant| Spread { selector: Some(meant), ..rule.clone() }),
            Slip::Namespace(_) => None,
        };
        let old = rule.clone();
        let mend = move |spec: &mut PodSpec| {
            spec.spread = spec
                .spread
                .iter()
                .filter_map(|own| if *own == old { new.clone() } else { Some(own.clone()) })
                .collect();
        };
        Some(slip.idle(
            "spread constraint",
            &as_term,
            "it spreads nothing",
            "topologySpreadConstraints".into(),
            Box::new(mend),
        ))
    }

    fn preference(&self, term: &NodeTerm) -> Option<Idle> {
        let nodes = &self.cluster.nodes;
        if self.cluster.coverage.unread.contains_key(&Kind::Node) || !nodes.matching_term(term).is_empty() {
            return None;
        }
        let corrected =
            |rule| selector::correction(nodes, rule).filter(|_| nodes.meeting(nodes.all(), rule).is_empty());
        let labels = term.labels.iter().map(|rule| corrected(rule).unwrap_or_else(|| rule.clone())).collect();
        let new = Some(NodeTerm { labels, ..term.clone() }).filter(|new| !nodes.matching_term(new).is_empty());
        let text = |term: &NodeTerm| term.labels.iter().chain(&term.fields).join(",");
        let name = format!("the preferred node affinity ({})", text(term));
        let step = match &new {
            Some(new) => Step::new(&name, Harm::Correction, format!("Correct {name} to {}", text(new))),
            None => Step::new(&name, Harm::Refinement, format!("Remove {name}"))
                .risk("It may be meant for a pool that is scaled to zero."),
        };
        let old = term.clone();
        let mend = move |spec: &mut PodSpec| {
            let kept = spec
                .preferred_nodes
                .iter()
                .filter_map(|(weight, own)| Some((*weight, if *own == old { new.clone()? } else { own.clone() })));
            spec.preferred_nodes = kept.collect();
        };
        Some(Idle {
            clause: format!("{name} matches no node, so it has no effect"),
            field: "affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution".into(),
            step,
            mend: Box::new(mend),
        })
    }

    /// A rule that `keeps_apart` and matches nothing was most likely meant for the workload's own replicas.
    fn slip(&self, term: &PodTerm, keeps_apart: bool) -> Option<Slip> {
        let Self { cluster, settings, target } = *self;
        let (home, coverage) = (target.namespace(), &cluster.coverage);
        if cluster.nodes.label(&term.topology_key).values().next().is_none()
            && !coverage.unread.contains_key(&Kind::Node)
        {
            return Some(Slip::Key(selector::similar_key(&cluster.nodes, &term.topology_key)));
        }
        let selects_labels = |namespace, labels| selects(cluster, term, home, namespace, labels);
        let sees_all = term.is_local() || !coverage.unread.contains_key(&Kind::Pod) && coverage.gaps.is_empty();
        if selects_labels(home, &target.expected.labels)
            || !sees_all
            || !selected_groups(cluster, term, home).is_empty()
        {
            return None;
        }
        // The pods of a CronJob, or of a workload that is scaled to zero, are only away.
        let stores =
            [&cluster.deployments, &cluster.stateful_sets, &cluster.daemon_sets, &cluster.cron_jobs, &cluster.jobs];
        let in_reach = |store| match term.is_local() {
            true => itertools::Either::Left(unpend_model::Store::unordered_in(store, home)),
            false => itertools::Either::Right(store.unordered()),
        };
        let is_selected = |other: &Arc<unpend_model::Workload>| {
            selects(cluster, term, home, &other.key.namespace, &other.template.labels)
        };
        if stores.into_iter().flat_map(in_reach).any(is_selected) {
            return None;
        }
        let case = Case::new(cluster, &target.expected, target, settings);
        if let Some(meant) = affinity::correction(&case, term) {
            return Some(Slip::Selector(Some(meant)));
        }
        let (identity, has_replicas) = (target.identity(), target.form != Form::BarePod);
        let is_own = |(key, values): (&Sym, &[Sym])| {
            target.expected.labels.iter().any(|(own, value)| own == key || values.contains(value))
        };
        let is_about_itself = term.selector.as_ref().is_none_or(|written| written.required_values().all(is_own));
        Some(match affinity::elsewhere(&case, term) {
            Some(other) if !keeps_apart => Slip::Namespace(other),
            _ => Slip::Selector(
                (keeps_apart && has_replicas && is_about_itself && !identity.is_empty()).then(|| identity.into()),
            ),
        })
    }
}

impl Slip {
    fn idle(&self, name: &str, term: &PodTerm, effect: &str, field: String, mend: Box<dyn Fn(&mut PodSpec)>) -> Idle {
        let name = format!("the {name} ({} by {})", affinity::selector(term), term.topology_key);
        let fault = match self {
            Self::Key(_) => format!("uses the label {}, which no node has", term.topology_key),
            Self::Selector(_) => "matches no pod, not even its own".into(),
            Self::Namespace(other) => format!("does not look in {other}, where such pods run"),
        };
        let step = match self {
            Self::Key(Some(key)) => Step::new(&name, Harm::Correction, format!("Use topologyKey {key} in {name}")),
            Self::Selector(Some(meant)) => Step::new(&name, Harm::Correction, format!("Correct {name} to {meant}")),
            Self::Namespace(other) => {
                Step::new(&name, Harm::Refinement, format!("Let {name} look in namespace {other}"))
            }
            Self::Key(None) | Self::Selector(None) => Step::new(&name, Harm::Refinement, format!("Remove {name}"))
                .risk("It may be meant for pods or nodes that are not there just now."),
        };
        Idle { clause: format!("{name} {fault}, so {effect}"), field, step, mend }
    }
}
