//! Pods and their status.

use unpend_model::{self as model, Footprint, Key, List, Phase, PodNotes, Running, Shared, Sym, Verdict};

use super::{
    Converted,
    meta::{Annotation, Condition, ObjectMeta, labels},
    pod_spec::{PodSpec, Requirements},
    scalar::{ResourceList, Time, resources},
};

wire! { protobuf
    struct Pod {
        #[prost(message, required, tag = "1")] metadata: ObjectMeta,
        #[prost(message, required, tag = "2")] spec: PodSpec,
        #[prost(message, required, tag = "3")] status: PodStatus,
    }

    struct PodStatus {
        #[prost(string, tag = "1")] phase: String,
        #[prost(message, repeated, tag = "2")] conditions: Vec<Condition>,
        #[prost(message, optional, tag = "7")] start_time: Option<Time>,
        #[prost(message, repeated, tag = "8")] container_statuses: Vec<ContainerStatus>,
        #[prost(message, repeated, tag = "10")] init_container_statuses: Vec<ContainerStatus>,
        #[prost(string, tag = "11")] nominated_node_name: String,
        #[prost(message, repeated, tag = "15")] resource_claim_statuses: Vec<DeviceClaimStatus>,
    }

    struct ContainerStatus {
        #[prost(string, tag = "1")] name: String,
        #[prost(message, required, tag = "2")] state: ContainerState,
        #[prost(btree_map = "string, message", tag = "10")] allocated_resources: ResourceList,
        #[prost(message, optional, tag = "11")] resources: Option<Requirements>,
    }

    struct ContainerState {
        #[prost(message, optional, tag = "1")] waiting: Option<Waiting>,
    }

    struct Waiting {
        #[prost(string, tag = "1")] reason: String,
        #[prost(string, tag = "2")] message: String,
    }

    struct DeviceClaimStatus {
        #[prost(string, tag = "1")] name: String,
        #[prost(string, tag = "2")] resource_claim_name: String,
    }
}

impl Pod {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Pod> {
        let Self { metadata, spec: wire_spec, status } = self;
        let mut spec = wire_spec.convert()?;
        spec.default_requests_to_limits();
        let phase = match status.phase.as_str() {
            "" | "Pending" => Phase::Pending,
            "Succeeded" | "Failed" => Phase::Finished,
            _ => Phase::Running,
        };
        let verdict = Condition::find(&status.conditions, "PodScheduled", "False").map(|condition| Verdict {
            reason: Sym::from(&condition.reason),
            message: Sym::from(&condition.message),
            since: condition.since(),
        });
        let disruption = Condition::find(&status.conditions, "DisruptionTarget", "True");
        let claims = status.resource_claim_statuses.iter();
        let owner = metadata.controller();
        let notes = PodNotes {
            nominated_node: Sym::non_empty(&status.nominated_node_name),
            verdict,
            kubelet_report: (phase == Phase::Pending).then(|| status.kubelet_report()).flatten(),
            preempted: disruption.is_some_and(|condition| condition.reason == "PreemptionByScheduler"),
            ignored: metadata.is_marked(Annotation::Ignore),
            limit_ranger: metadata.annotation(Annotation::LimitRanger).map(Sym::from),
            vertical_autoscaler: metadata.annotation(Annotation::VerticalAutoscaler).map(Sym::from),
            manager: owner.is_none().then(|| metadata.manager()).flatten(),
            resizing: status.resizing(&spec)?,
            device_claims: claims.map(|c| (Sym::from(&c.name), Sym::non_empty(&c.resource_claim_name))).collect(),
        };
        Ok(model::Pod {
            key,
            uid: metadata.uid.as_str().into(),
            labels: labels(&metadata.labels),
            owner,
            footprint: Shared::new(Footprint::of(&spec, &notes.resizing)),
            spec: Shared::new(spec),
            volumes: wire_spec.volumes()?,
            node: Sym::non_empty(&wire_spec.node_name),
            phase,
            created: metadata.created(),
            started: status.start_time.map(Into::into),
            terminating: metadata.deletion_timestamp.map(Into::into),
            notes: Shared::new(notes),
        })
    }
}

impl PodStatus {
    fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.init_container_statuses.iter().chain(&self.container_statuses)
    }

    fn kubelet_report(&self) -> Option<Sym> {
        let waiting = self.containers().filter_map(|status| Some((&status.name, status.state.waiting.as_ref()?)));
        let (name, waiting) = waiting.min_by_key(|(_, waiting)| waiting.reason == "PodInitializing")?;
        let detail = if waiting.message.is_empty() { String::new() } else { format!(": {}", waiting.message) };
        Some(format!("container {name} is waiting with {}{detail}", waiting.reason).into())
    }

    fn resizing(&self, spec: &model::PodSpec) -> Converted<List<Running>> {
        let pending = self.conditions.iter().find(|condition| condition.kind == "PodResizePending");
        let resize_infeasible = pending.is_some_and(|condition| condition.reason == "Infeasible");
        let mut resizing = Vec::new();
        for status in self.containers() {
            let Some(actual) = &status.resources else { continue };
            let mut requests = resources(&actual.requests)?;
            requests.raise_to(&resources(&status.allocated_resources)?);
            let wanted = spec.containers.iter().find(|container| container.name == *status.name);
            if let Some(container) = wanted.filter(|container| container.requests != requests) {
                resizing.push(Running { container: container.name.clone(), requests, resize_infeasible });
            }
        }
        Ok(resizing.into())
    }
}
