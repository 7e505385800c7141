//! Namespaces, classes, limits, quotas, budgets and services.

use std::collections::BTreeMap;

use unpend_model::{self as model, Key, Operator, Quantity, Sym};

use super::{
    Converted,
    affinity::{Toleration, tolerations},
    meta::{Annotation, LabelSelector, ObjectMeta, Requirement, StringMap, labels, requirements, selector},
    scalar::{ResourceList, Time, resources},
};

wire! {
    struct Namespace {
        metadata: ObjectMeta,
    }

    struct PriorityClass {
        metadata: ObjectMeta,
        value: i32,
        global_default: bool,
        preemption_policy: String,
    }

    struct RuntimeClass {
        metadata: ObjectMeta,
        overhead: Overhead,
        scheduling: RuntimeScheduling,
    }

    struct Overhead {
        pod_fixed: ResourceList,
    }

    struct RuntimeScheduling {
        node_selector: StringMap,
        tolerations: Vec<Toleration>,
    }

    struct LimitRange {
        metadata: ObjectMeta,
        spec: LimitRangeSpec,
    }

    struct LimitRangeSpec {
        limits: Vec<Limit>,
    }

    struct Limit {
        #[serde(rename = "type")] kind: String,
        min: ResourceList,
        max: ResourceList,
        default: ResourceList,
        default_request: ResourceList,
        max_limit_request_ratio: ResourceList,
    }

    struct Quota {
        metadata: ObjectMeta,
        spec: QuotaSpec,
        status: QuotaStatus,
    }

    struct QuotaSpec {
        hard: ResourceList,
        scopes: Vec<String>,
        scope_selector: LabelSelector,
    }

    struct QuotaStatus {
        used: ResourceList,
    }

    struct DisruptionBudget {
        metadata: ObjectMeta,
        spec: BudgetSpec,
        status: BudgetStatus,
    }

    struct BudgetSpec {
        selector: Option<LabelSelector>,
    }

    struct BudgetStatus {
        disruptions_allowed: i32,
        disrupted_pods: BTreeMap<String, Time>,
    }

    struct Service {
        metadata: ObjectMeta,
        spec: ServiceSpec,
    }

    struct ServiceSpec {
        selector: StringMap,
    }
}

impl Namespace {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Namespace> {
        let meta = &self.metadata;
        let added = meta.annotation(Annotation::NodeSelector).or(meta.annotation(Annotation::OpenShiftNodeSelector));
        let pairs = added.unwrap_or_default().split(',').filter_map(|pair| pair.split_once('='));
        Ok(model::Namespace {
            labels: labels(&meta.labels).with("kubernetes.io/metadata.name", key.name.clone()),
            key,
            terminating: meta.deletion_timestamp.is_some(),
            ignored: meta.is_marked(Annotation::Ignore),
            node_selector: pairs.map(|(key, value)| (key.trim().into(), value.trim().into())).collect(),
        })
    }
}

impl PriorityClass {
    pub(super) fn convert(&self, key: Key) -> Converted<model::PriorityClass> {
        let never_preempts = self.preemption_policy == "Never";
        Ok(model::PriorityClass { key, value: self.value, is_default: self.global_default, never_preempts })
    }
}

impl RuntimeClass {
    pub(super) fn convert(&self, key: Key) -> Converted<model::RuntimeClass> {
        Ok(model::RuntimeClass {
            key,
            overhead: resources(&self.overhead.pod_fixed)?,
            node_selector: labels(&self.scheduling.node_selector),
            tolerations: tolerations(&self.scheduling.tolerations)?,
        })
    }
}

impl LimitRange {
    pub(super) fn convert(&self, key: Key) -> Converted<model::LimitRange> {
        let limits = self.spec.limits.iter().filter(|limit| limit.kind != "PersistentVolumeClaim");
        Ok(model::LimitRange { key, limits: limits.map(Limit::convert).collect::<Converted<_>>()? })
    }
}

impl Limit {
    fn convert(&self) -> Converted<model::Limit> {
        let mut limit = model::Limit {
            per_pod: self.kind == "Pod",
            min: resources(&self.min)?,
            max: resources(&self.max)?,
            default_limits: resources(&self.default)?,
            default_requests: resources(&self.default_request)?,
            max_ratio: resources(&self.max_limit_request_ratio)?,
        };
        // The API server's defaults, for a manifest that has not been through it.
        if !limit.per_pod {
            limit.default_limits.fill_from(&limit.max);
            limit.default_requests.fill_from(&limit.default_limits);
            limit.default_requests.fill_from(&limit.min);
        }
        Ok(limit)
    }
}

impl Quota {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Quota> {
        let named = self.spec.scopes.iter().map(|scope| model::Requirement::new(&scope.into(), Operator::Exists, []));
        let selected: &[Requirement] = &self.spec.scope_selector.match_expressions;
        let scopes = named.chain(requirements(selected)?.iter().cloned()).collect();
        Ok(model::Quota { key, hard: amounts(&self.spec.hard)?, used: amounts(&self.status.used)?, scopes })
    }
}

fn amounts(list: &ResourceList) -> Converted<Vec<(Sym, Quantity)>> {
    list.iter().map(|(name, number)| Ok((name.into(), number.quantity(name)?))).collect()
}

impl DisruptionBudget {
    pub(super) fn convert(&self, key: Key) -> Converted<model::DisruptionBudget> {
        Ok(model::DisruptionBudget {
            key,
            selector: selector(&self.spec.selector)?,
            disruptions_allowed: self.status.disruptions_allowed,
            disrupted: self.status.disrupted_pods.keys().map(Sym::from).collect(),
        })
    }
}

impl Service {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Service> {
        Ok(model::Service { key, selector: labels(&self.spec.selector) })
    }
}
