//! Affinity, spread constraints and tolerations.

use unpend_model::{self as model, Effect, List, Rule, Shared, Sym, TolerationOperator};

use super::{
    Converted,
    meta::{LabelSelector, Requirement, requirements, selector},
    names, one_of,
};

wire! { protobuf
    struct Affinity {
        #[prost(message, required, tag = "1")] node_affinity: NodeAffinity,
        #[prost(message, required, tag = "2")] pod_affinity: PodAffinity,
        #[prost(message, required, tag = "3")] pod_anti_affinity: PodAffinity,
    }

    struct NodeAffinity {
        #[prost(message, optional, tag = "1")] required_during_scheduling_ignored_during_execution: Option<NodeSelector>,
        #[prost(message, repeated, tag = "2")] preferred_during_scheduling_ignored_during_execution: Vec<PreferredNodes>,
    }

    struct NodeSelector {
        #[prost(message, repeated, tag = "1")] node_selector_terms: Vec<NodeTerm>,
    }

    struct NodeTerm {
        #[prost(message, repeated, tag = "1")] match_expressions: Vec<Requirement>,
        #[prost(message, repeated, tag = "2")] match_fields: Vec<Requirement>,
    }

    struct PreferredNodes {
        #[prost(int32, tag = "1")] weight: i32,
        #[prost(message, required, tag = "2")] preference: NodeTerm,
    }

    struct PodAffinity {
        #[prost(message, repeated, tag = "1")] required_during_scheduling_ignored_during_execution: Vec<PodTerm>,
        #[prost(message, repeated, tag = "2")] preferred_during_scheduling_ignored_during_execution: Vec<WeightedTerm>,
    }

    struct PodTerm {
        #[prost(message, optional, tag = "1")] label_selector: Option<LabelSelector>,
        #[prost(string, repeated, tag = "2")] namespaces: Vec<String>,
        #[prost(string, tag = "3")] topology_key: String,
        #[prost(message, optional, tag = "4")] namespace_selector: Option<LabelSelector>,
        #[prost(string, repeated, tag = "5")] match_label_keys: Vec<String>,
        #[prost(string, repeated, tag = "6")] mismatch_label_keys: Vec<String>,
    }

    struct WeightedTerm {
        #[prost(int32, tag = "1")] weight: i32,
        #[prost(message, required, tag = "2")] pod_affinity_term: PodTerm,
    }

    struct Spread {
        #[prost(int32, tag = "1")] max_skew: i32,
        #[prost(string, tag = "2")] topology_key: String,
        #[prost(string, tag = "3")] when_unsatisfiable: String,
        #[prost(message, optional, tag = "4")] label_selector: Option<LabelSelector>,
        #[prost(int32, optional, tag = "5")] min_domains: Option<i32>,
        #[prost(string, tag = "6")] node_affinity_policy: String,
        #[prost(string, tag = "7")] node_taints_policy: String,
        #[prost(string, repeated, tag = "8")] match_label_keys: Vec<String>,
    }

    struct Toleration {
        #[prost(string, tag = "1")] key: String,
        #[prost(string, tag = "2")] operator: String,
        #[prost(string, tag = "3")] value: String,
        #[prost(string, tag = "4")] effect: String,
        #[prost(int64, optional, tag = "5")] toleration_seconds: Option<i64>,
    }
}

impl NodeAffinity {
    pub fn required(&self) -> Converted<Option<model::NodeSelector>> {
        self.required_during_scheduling_ignored_during_execution.as_ref().map(NodeSelector::convert).transpose()
    }

    pub fn preferred(&self) -> Converted<List<(i32, model::NodeTerm)>> {
        let terms = self.preferred_during_scheduling_ignored_during_execution.iter();
        terms.map(|term| Ok((term.weight, term.preference.convert()?))).collect()
    }
}

impl NodeSelector {
    pub fn convert(&self) -> Converted<model::NodeSelector> {
        Ok(model::NodeSelector {
            terms: self.node_selector_terms.iter().map(NodeTerm::convert).collect::<Converted<_>>()?,
        })
    }
}

impl NodeTerm {
    fn convert(&self) -> Converted<model::NodeTerm> {
        Ok(model::NodeTerm {
            labels: requirements(&self.match_expressions)?,
            fields: requirements(&self.match_fields)?,
        })
    }
}

impl Affinity {
    pub(super) fn pod_terms(&self) -> Converted<List<Shared<model::PodTerm>>> {
        let attracting = self.pod_affinity.terms(Rule::Affinity, Rule::PreferAffinity);
        attracting.chain(self.pod_anti_affinity.terms(Rule::AntiAffinity, Rule::PreferAntiAffinity)).collect()
    }
}

impl PodAffinity {
    fn terms(&self, hard: Rule, soft: fn(i32) -> Rule) -> impl Iterator<Item = Converted<Shared<model::PodTerm>>> {
        let required = self.required_during_scheduling_ignored_during_execution.iter();
        let preferred = self.preferred_during_scheduling_ignored_during_execution.iter();
        let preferred = preferred.map(move |weighted| weighted.pod_affinity_term.convert(soft(weighted.weight)));
        required.map(move |term| term.convert(hard)).chain(preferred)
    }
}

impl PodTerm {
    fn convert(&self, rule: Rule) -> Converted<Shared<model::PodTerm>> {
        Ok(Shared::new(model::PodTerm {
            rule,
            selector: selector(&self.label_selector)?,
            topology_key: Sym::from(&self.topology_key),
            namespaces: names(&self.namespaces),
            namespace_selector: selector(&self.namespace_selector)?,
            match_label_keys: names(&self.match_label_keys),
            mismatch_label_keys: names(&self.mismatch_label_keys),
        }))
    }
}

impl Spread {
    pub fn convert(&self) -> Converted<model::Spread> {
        Ok(model::Spread {
            max_skew: self.max_skew,
            topology_key: Sym::from(&self.topology_key),
            required: self.when_unsatisfiable != "ScheduleAnyway",
            selector: selector(&self.label_selector)?,
            min_domains: self.min_domains,
            honors_node_affinity: self.node_affinity_policy != "Ignore",
            honors_taints: self.node_taints_policy == "Honor",
            match_label_keys: names(&self.match_label_keys),
        })
    }
}

pub(super) fn tolerations(tolerations: &[Toleration]) -> Converted<List<model::Toleration>> {
    let convert = |toleration: &Toleration| {
        let operator = if toleration.operator.is_empty() { "Equal" } else { &toleration.operator };
        Ok(model::Toleration {
            key: Sym::from(&toleration.key),
            operator: one_of("toleration operator", &TolerationOperator::ALL, TolerationOperator::name, operator)?,
            value: Sym::from(&toleration.value),
            effect: (!toleration.effect.is_empty()).then(|| effect(&toleration.effect)).transpose()?,
            seconds: toleration.toleration_seconds,
        })
    };
    tolerations.iter().map(convert).collect()
}

pub(super) fn effect(name: &str) -> Converted<Effect> {
    one_of("taint effect", &Effect::ALL, Effect::name, name)
}
