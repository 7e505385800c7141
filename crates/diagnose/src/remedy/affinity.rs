//! The pod's own inter-pod terms: narrow them, correct them, or make them preferences.

use unpend_model::{Kind, LabelSelector, Labels, List, Node, PodSpec, PodTerm, Rule, Shared, Sym};
use unpend_sim::Check;

use super::{
    Stall,
    plan::{Harm, Plan, Step},
};
use crate::cause::affinity::{correction, elsewhere, is_per_node, selector};

/// A term rewritten, with the step that says so. `{term}` in its summary stands for the term's name.
pub type Rewrite = (PodTerm, Step);

const REVISION: &str = unpend_model::Workload::TEMPLATE_HASH;

pub fn propose(stall: &Stall) -> Vec<Plan> {
    let (case, mut plans) = (stall.case, Vec::new());
    let mut offer = |term: &Shared<PodTerm>, name: String, rewrites: Vec<Rewrite>| {
        for (new, mut step) in rewrites {
            step.summary = step.summary.replace("{term}", &name);
            plans.push(stall.plan.editing(step, |spec| replace(spec, term, new)));
        }
    };
    for (index, term) in stall.plan.spec().terms(Rule::AntiAffinity).enumerate() {
        if stall.hinges_on(&Check::PodAntiAffinity(index)) {
            let mut rewrites = loosened(term, &case.target.identity(), &case.pod().labels);
            if stall.old_running > 0
                && stall.plan.draft.kind == Kind::Deployment
                && !term.match_label_keys.iter().any(|key| key == REVISION)
            {
                rewrites.push(per_revision(term));
            }
            offer(term, format!("the anti-affinity term ({})", selector(term)), rewrites);
        }
    }
    for term in stall.plan.spec().terms(Rule::Affinity).filter(|_| stall.hinges_on(&Check::PodAffinity)) {
        offer(term, format!("the affinity term ({})", selector(term)), widened(stall, term));
    }
    plans
}

pub fn replace(spec: &mut PodSpec, old: &Shared<PodTerm>, new: PodTerm) {
    let new = Shared::new(new);
    spec.pod_terms = spec.pod_terms.iter().map(|term| if term == old { &new } else { term }).cloned().collect();
}

fn step(term: &PodTerm, change: &str, harm: Harm, summary: String) -> Step {
    Step::new(format!("{change} {:?} {} {}", term.rule, selector(term), term.topology_key), harm, summary)
}

/// The ways to make an anti-affinity term rule out less, gentlest first. `identity` tells its workload's own pods.
pub fn loosened(term: &PodTerm, identity: &Labels, labels: &Labels) -> Vec<Rewrite> {
    let mut rewrites = Vec::new();
    let local = PodTerm { namespaces: List::default(), namespace_selector: None, ..term.clone() };
    let written = term.selector.as_ref().filter(|selector| selector.matches(labels));
    if let Some(written) = written.filter(|written| {
        !identity.is_empty() && !written.labels.contains_all(identity) && !is_implied(identity, written)
    }) {
        let narrowed = PodTerm { selector: Some(LabelSelector::from(identity.clone())), ..local.clone() };
        let summary = format!("Narrow {{term}} to its own replicas, {identity}");
        let risk = format!(
            "The pods may then share a {} with the others that match {}.",
            domain(&term.topology_key),
            selector(&PodTerm { selector: Some(written.clone()), ..local.clone() })
        );
        rewrites.push((narrowed, step(term, "narrow", Harm::Refinement, summary).risk(risk)));
    } else if !term.is_local() {
        rewrites.push((local, step(term, "narrow", Harm::Refinement, "Confine {term} to its own namespace".into())));
    }
    if !is_per_node(&term.topology_key) {
        let per_node = PodTerm { topology_key: Node::HOSTNAME.into(), ..term.clone() };
        let summary = format!("Apply {{term}} per node, with topologyKey {}", Node::HOSTNAME);
        let risk = format!("The pods that it keeps apart may then share a {}.", domain(&term.topology_key));
        rewrites.push((per_node, step(term, "loosen", Harm::LostGuarantee, summary).risk(risk)));
    }
    let risk =
        format!("The pods that it keeps apart may then share a {}, and fail together.", domain(&term.topology_key));
    let preferred = PodTerm { rule: Rule::PreferAntiAffinity(100), ..term.clone() };
    rewrites.push((
        preferred,
        step(term, "loosen", Harm::LostGuarantee, "Make {term} preferred, not required".into()).risk(risk),
    ));
    rewrites
}

/// Whether the selector already pins every one of these labels, through an expression.
fn is_implied(labels: &Labels, selector: &LabelSelector) -> bool {
    labels.iter().all(|(key, value)| {
        selector.required_values().any(|(own, values)| own == key && values == std::slice::from_ref(value))
    })
}

fn per_revision(term: &PodTerm) -> Rewrite {
    let keys = term.match_label_keys.edited(|keys| keys.push(REVISION.into()));
    let summary = format!("Keep only pods of one revision apart, with matchLabelKeys: [{REVISION}] on {{term}}");
    let risk = format!("During a rollout an old and a new pod may share a {}.", domain(&term.topology_key));
    (PodTerm { match_label_keys: keys, ..term.clone() }, step(term, "narrow", Harm::Restart, summary).risk(risk))
}

fn widened(stall: &Stall, term: &PodTerm) -> Vec<Rewrite> {
    let (case, mut rewrites) = (stall.case, Vec::new());
    let matches_nothing =
        unpend_sim::matching::selected_groups(case.cluster(), term, case.target.namespace()).is_empty();
    if matches_nothing {
        if let Some(meant) = correction(case, term) {
            let summary = format!("Correct {{term}} to {meant}");
            rewrites.push((
                PodTerm { selector: Some(meant), ..term.clone() },
                step(term, "correct", Harm::Correction, summary),
            ));
        }
        if let Some(other) = elsewhere(case, term).filter(|other| case.disclosure.shows(other)) {
            let summary = format!("Let {{term}} look in namespace {other}");
            let namespaces = term.namespaces.edited(|all| all.push(other));
            rewrites.push((PodTerm { namespaces, ..term.clone() }, step(term, "correct", Harm::Refinement, summary)));
        }
    } else if is_per_node(&term.topology_key) && case.nodes().label(&Node::ZONE.into()).values().next().is_some() {
        let summary = format!("Apply {{term}} per zone, with topologyKey {}", Node::ZONE);
        let per_zone = PodTerm { topology_key: Node::ZONE.into(), ..term.clone() };
        rewrites.push((
            per_zone,
            step(term, "loosen", Harm::LostGuarantee, summary)
                .risk("The pods then share a zone, but perhaps not a node."),
        ));
    }
    let preferred = PodTerm { rule: Rule::PreferAffinity(100), ..term.clone() };
    let soften = step(term, "loosen", Harm::LostGuarantee, "Make {term} preferred, not required".into());
    rewrites.push((preferred, soften.risk("The pods may then run far from those that they seek.")));
    rewrites
}

pub fn domain(key: &Sym) -> &str {
    match key.as_str() {
        Node::HOSTNAME => "node",
        Node::ZONE | Node::LEGACY_ZONE => "zone",
        other => other,
    }
}
