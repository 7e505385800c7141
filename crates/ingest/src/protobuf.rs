//! The kinds that come in bulk, as protobuf. The API server serves that in a third of the time that it needs for JSON.

use prost::{DecodeError, Message};
use unpend_model::Kind;

use crate::wire::{
    Wire,
    meta::{Condition, LabelSelector, ObjectMeta},
    scalar::Time,
    workload::{Template, Workload, WorkloadSpec, WorkloadStatus},
};

type Decoder = fn(&[u8]) -> Result<Wire, DecodeError>;

/// `None` for a kind that we read only as JSON.
pub fn decoder(kind: Kind) -> Option<Decoder> {
    Some(match kind {
        Kind::Pod => |bytes| Message::decode(bytes).map(Wire::Pod),
        Kind::PersistentVolumeClaim => |bytes| Message::decode(bytes).map(Wire::PersistentVolumeClaim),
        Kind::PersistentVolume => |bytes| Message::decode(bytes).map(Wire::PersistentVolume),
        Kind::VolumeAttachment => |bytes| Message::decode(bytes).map(Wire::VolumeAttachment),
        Kind::ReplicaSet => |bytes| ReplicaSet::decode(bytes).map(|set| Wire::ReplicaSet(Box::new(set.into()))),
        _ => return None,
    })
}

/// The controllers share their fields' names, but not their numbers.
#[derive(Message)]
struct ReplicaSet {
    #[prost(message, required, tag = "1")]
    metadata: ObjectMeta,
    #[prost(message, required, tag = "2")]
    spec: ReplicaSetSpec,
    #[prost(message, required, tag = "3")]
    status: ReplicaSetStatus,
}

#[derive(Message)]
struct ReplicaSetSpec {
    #[prost(int32, optional, tag = "1")]
    replicas: Option<i32>,
    #[prost(message, optional, tag = "2")]
    selector: Option<LabelSelector>,
    #[prost(message, required, tag = "3")]
    template: Template,
}

#[derive(Message)]
struct ReplicaSetStatus {
    #[prost(message, repeated, tag = "6")]
    conditions: Vec<ReplicaSetCondition>,
}

#[derive(Message)]
struct ReplicaSetCondition {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(string, tag = "2")]
    status: String,
    #[prost(message, optional, tag = "3")]
    last_transition_time: Option<Time>,
    #[prost(string, tag = "4")]
    reason: String,
    #[prost(string, tag = "5")]
    message: String,
}

impl From<ReplicaSet> for Workload {
    fn from(set: ReplicaSet) -> Self {
        let ReplicaSetSpec { replicas, selector, template } = set.spec;
        let conditions = set.status.conditions.into_iter().map(|condition| {
            let ReplicaSetCondition { kind, status, last_transition_time, reason, message } = condition;
            Condition { kind, status, last_transition_time, reason, message }
        });
        Self {
            metadata: set.metadata,
            spec: WorkloadSpec { replicas, selector, template, ..WorkloadSpec::default() },
            status: WorkloadStatus { conditions: conditions.collect(), ..WorkloadStatus::default() },
        }
    }
}
