//! Every built-in controller, read through one type: their fields do not clash.

use unpend_model::{self as model, Key, Kind, Refusal, Share, Shared, Sym};

use super::{
    Converted,
    meta::{Annotation, Condition, LabelSelector, ObjectMeta, labels, selector},
    pod_spec::PodSpec,
    scalar::Number,
    storage::Claim,
};

wire! {
    struct Workload {
        metadata: ObjectMeta,
        spec: WorkloadSpec,
        status: WorkloadStatus,
    }

    struct WorkloadSpec {
        replicas: Option<i32>,
        selector: Option<LabelSelector>,
        template: Template,
        strategy: Strategy,
        update_strategy: Strategy,
        volume_claim_templates: Vec<Claim>,
        ordinals: Ordinals,
        pod_management_policy: String,
        paused: bool,
        suspend: bool,
        parallelism: Option<i32>,
        completions: Option<i32>,
        job_template: Option<Box<Workload>>,
    }

    struct Strategy {
        #[serde(rename = "type")] kind: String,
        rolling_update: RollingUpdate,
    }

    struct RollingUpdate {
        max_surge: Option<Number>,
        max_unavailable: Option<Number>,
        partition: i32,
    }

    struct Ordinals {
        start: i32,
    }

    struct WorkloadStatus {
        conditions: Vec<Condition>,
        desired_number_scheduled: i32,
        succeeded: i32,
        update_revision: String,
    }
}

wire! { protobuf
    struct Template {
        #[prost(message, required, tag = "1")] metadata: ObjectMeta,
        #[prost(message, required, tag = "2")] spec: PodSpec,
    }
}

impl Workload {
    pub(super) fn convert(&self, key: Key, kind: Kind) -> Converted<model::Workload> {
        let Self { metadata, status, .. } = self;
        let spec = self.spec.job_template.as_ref().map_or(&self.spec, |job| &job.spec);
        let holds = |condition| Condition::find(&status.conditions, condition, "True");
        let template = model::Template {
            labels: labels(&spec.template.metadata.labels),
            spec: Shared::new(spec.template.spec.convert()?),
            volumes: spec.template.spec.volumes()?,
            node: Sym::non_empty(&spec.template.spec.node_name),
        };
        let claim_templates = spec.volume_claim_templates.iter().map(|c| c.convert(Key::global(&c.metadata.name)));
        let revision =
            metadata.annotation(Annotation::Revision).or(metadata.annotation(Annotation::TemplateGeneration));
        Ok(model::Workload {
            kind,
            key,
            uid: metadata.uid.as_str().into(),
            owner: metadata.controller(),
            created: metadata.created(),
            terminating: metadata.deletion_timestamp.is_some(),
            manager: metadata.manager(),
            replicas: match kind {
                Kind::DaemonSet => status.desired_number_scheduled,
                Kind::Job | Kind::CronJob => {
                    let left = spec.completions.map_or(i32::MAX, |total| total.saturating_sub(status.succeeded));
                    spec.parallelism.unwrap_or(1).min(left)
                }
                _ => spec.replicas.unwrap_or(1),
            },
            replicas_given: spec.replicas.is_some(),
            // A ReplicationController's selector is a plain map, which defaults to its template's labels.
            selector: match kind {
                Kind::ReplicationController => Some(template.labels.clone().into()),
                _ => selector(&spec.selector)?,
            },
            template,
            strategy: spec.strategy(kind)?,
            claim_templates: claim_templates.collect::<Converted<_>>()?,
            first_ordinal: spec.ordinals.start,
            starts_all_at_once: spec.pod_management_policy == "Parallel",
            halted: spec.paused || self.spec.suspend || holds("Complete").or(holds("Failed")).is_some(),
            revision: revision.and_then(|number| number.parse().ok()).unwrap_or(0),
            update_revision: Sym::non_empty(&status.update_revision),
            refusal: holds("ReplicaFailure")
                .filter(|condition| condition.reason == "FailedCreate")
                .map(|condition| Refusal { message: Sym::from(&condition.message), since: condition.since() }),
        })
    }
}

impl WorkloadSpec {
    fn strategy(&self, kind: Kind) -> Converted<model::Strategy> {
        let strategy = if kind == Kind::Deployment { &self.strategy } else { &self.update_strategy };
        let rolling = |surge, unavailable| {
            let RollingUpdate { max_surge, max_unavailable, .. } = &strategy.rolling_update;
            Ok(model::Strategy::Rolling {
                max_surge: max_surge.as_ref().map_or(Ok(surge), Number::share)?,
                max_unavailable: max_unavailable.as_ref().map_or(Ok(unavailable), Number::share)?,
            })
        };
        match (kind, strategy.kind.as_str()) {
            (_, "Recreate") => Ok(model::Strategy::Recreate),
            (_, "OnDelete") => Ok(model::Strategy::OnDelete),
            (Kind::Deployment, _) => rolling(Share::Percent(25), Share::Percent(25)),
            (Kind::DaemonSet, _) => rolling(Share::Count(0), Share::Count(1)),
            (Kind::StatefulSet, _) => Ok(model::Strategy::Ordered { partition: strategy.rolling_update.partition }),
            _ => Ok(model::Strategy::OnDelete),
        }
    }
}
