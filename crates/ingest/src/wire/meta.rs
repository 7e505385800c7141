//! Metadata, conditions and label selectors.

use std::collections::BTreeMap;

use serde::Serializer;
use unpend_model::{self as model, Labels, Manager, Operator, Shared, Sym};

use super::{Converted, names, one_of, scalar::Time};

pub type StringMap = BTreeMap<String, String>;

wire! { protobuf
    struct ObjectMeta {
        #[prost(string, tag = "1")] name: String,
        #[prost(string, tag = "2")] generate_name: String,
        #[prost(string, tag = "3")] namespace: String,
        #[prost(string, tag = "5")] uid: String,
        #[prost(string, tag = "6")] #[serde(skip_serializing)] resource_version: String,
        #[prost(message, required, tag = "8")] creation_timestamp: Time,
        #[prost(message, optional, tag = "9")] deletion_timestamp: Option<Time>,
        #[prost(btree_map = "string, string", tag = "11")] labels: StringMap,
        #[prost(btree_map = "string, string", tag = "12")] #[serde(serialize_with = "only_those_read")] annotations: StringMap,
        #[prost(message, repeated, tag = "13")] owner_references: Vec<Reference>,
    }

    struct Reference {
        #[prost(string, tag = "1")] kind: String,
        #[prost(string, tag = "3")] name: String,
        #[prost(string, tag = "4")] uid: String,
        #[prost(string, tag = "5")] api_version: String,
        #[prost(bool, tag = "6")] controller: bool,
    }

    struct Condition {
        #[prost(string, tag = "1")] #[serde(rename = "type")] kind: String,
        #[prost(string, tag = "2")] status: String,
        #[prost(message, optional, tag = "4")] last_transition_time: Option<Time>,
        #[prost(string, tag = "5")] reason: String,
        #[prost(string, tag = "6")] message: String,
    }

    struct LabelSelector {
        #[prost(btree_map = "string, string", tag = "1")] match_labels: StringMap,
        #[prost(message, repeated, tag = "2")] match_expressions: Vec<Requirement>,
    }

    struct Requirement {
        #[prost(string, tag = "1")] #[serde(alias = "scopeName")] key: String,
        #[prost(string, tag = "2")] operator: String,
        #[prost(string, repeated, tag = "3")] values: Vec<String>,
    }

    /// An object of which only the presence matters.
    struct Present {}
}

macro_rules! annotations {
    ($($name:ident = $key:literal,)*) => {
        /// The only annotations that can be read, and so the only ones that a snapshot keeps.
        #[derive(Clone, Copy)]
        pub(super) enum Annotation { $($name),* }

        const ANNOTATIONS: &[&str] = &[$($key),*];
    };
}

annotations! {
    Ignore = "unpend.dev/ignore",
    LimitRanger = "kubernetes.io/limit-ranger",
    VerticalAutoscaler = "vpaUpdates",
    ArgoCd = "argocd.argoproj.io/tracking-id",
    Helm = "meta.helm.sh/release-name",
    Revision = "deployment.kubernetes.io/revision",
    TemplateGeneration = "deprecated.daemonset.template.generation",
    NodeSelector = "scheduler.alpha.kubernetes.io/node-selector",
    OpenShiftNodeSelector = "openshift.io/node-selector",
    BindCompleted = "pv.kubernetes.io/bind-completed",
    SelectedNode = "volume.kubernetes.io/selected-node",
    BetaStorageClass = "volume.beta.kubernetes.io/storage-class",
    DefaultClass = "storageclass.kubernetes.io/is-default-class",
    BetaDefaultClass = "storageclass.beta.kubernetes.io/is-default-class",
}

fn only_those_read<S: Serializer>(annotations: &StringMap, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(annotations.iter().filter(|(key, _)| ANNOTATIONS.contains(&key.as_str())))
}

impl ObjectMeta {
    pub(super) fn annotation(&self, name: Annotation) -> Option<&str> {
        self.annotations.get(ANNOTATIONS[name as usize]).map(String::as_str)
    }

    pub(super) fn is_marked(&self, name: Annotation) -> bool {
        self.annotation(name) == Some("true")
    }

    pub(super) fn created(&self) -> model::Time {
        self.creation_timestamp.into()
    }

    pub(super) fn controller(&self) -> Option<Shared<model::Owner>> {
        self.owner_references.iter().find(|owner| owner.controller).map(Reference::convert)
    }

    pub(super) fn manager(&self) -> Option<Manager> {
        let labelled = |key| self.labels.contains_key(key);
        if self.annotation(Annotation::ArgoCd).is_some() || labelled("argocd.argoproj.io/instance") {
            Some(Manager::ArgoCd)
        } else if labelled("kustomize.toolkit.fluxcd.io/name") || labelled("helm.toolkit.fluxcd.io/name") {
            Some(Manager::Flux)
        } else {
            let by_helm = self.labels.get("app.kubernetes.io/managed-by").is_some_and(|tool| tool == "Helm");
            (by_helm || self.annotation(Annotation::Helm).is_some()).then_some(Manager::Helm)
        }
    }
}

impl Reference {
    pub(super) fn convert(&self) -> Shared<model::Owner> {
        let [api_version, kind, name, uid] = [&self.api_version, &self.kind, &self.name, &self.uid].map(Sym::from);
        Shared::new(model::Owner { api_version, kind, name, uid })
    }
}

impl Condition {
    pub(super) fn find<'a>(conditions: &'a [Self], kind: &str, status: &str) -> Option<&'a Self> {
        conditions.iter().find(|condition| condition.kind == kind && condition.status == status)
    }

    pub(super) fn since(&self) -> model::Time {
        self.last_transition_time.unwrap_or_default().into()
    }
}

pub(super) fn labels(map: &StringMap) -> Labels {
    map.iter().map(|(key, value)| (key.into(), value.into())).collect()
}

pub(super) fn selector(selector: &Option<LabelSelector>) -> Converted<Option<model::LabelSelector>> {
    let Some(LabelSelector { match_labels, match_expressions }) = selector else { return Ok(None) };
    Ok(Some(model::LabelSelector { labels: labels(match_labels), expressions: requirements(match_expressions)? }))
}

pub(super) fn requirements(rules: &[Requirement]) -> Converted<model::List<model::Requirement>> {
    let convert = |rule: &Requirement| {
        let operator = one_of("selector operator", &Operator::ALL, Operator::name, &rule.operator)?;
        Ok(model::Requirement { key: Sym::from(&rule.key), operator, values: names(&rule.values) })
    };
    rules.iter().map(convert).collect()
}
