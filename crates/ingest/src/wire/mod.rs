//! Slim copies of the API's types, each beside its conversion into the model.

/// Declares structs that read and write JSON as Kubernetes does: any field may be absent or `null`, and empty ones are
/// left out. With `protobuf`, each field also carries its tag. A last field after `..` is a message of its own in protobuf,
/// and inline in JSON.
macro_rules! wire {
    (protobuf $($item:tt)*) => { wire!(@derive (prost::Message) $($item)*); };
    (@derive $derives:tt $(
        $(#[$attribute:meta])* struct $name:ident {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty,)*
            $(..#[$inline_attribute:meta] $inline:ident: $inline_type:ty,)?
        }
    )*) => {$(
        #[derive $derives]
        #[derive(Clone, PartialEq, serde::Deserialize, serde::Serialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[$attribute])*
        pub struct $name {$(
            $(#[$field_attribute])*
            #[serde(deserialize_with = "super::or_default", skip_serializing_if = "super::is_default")]
            pub $field: $type,
        )* $(
            #[$inline_attribute]
            #[serde(flatten)]
            pub $inline: $inline_type,
        )?}
    )*};
    ($($item:tt)*) => { wire!(@derive (Debug, Default) $($item)*); };
}

pub mod affinity;
pub mod devices;
pub mod event;
pub mod meta;
pub mod node;
pub mod pod;
pub mod pod_spec;
pub mod policy;
pub mod scalar;
pub mod storage;
pub mod workload;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unpend_model::{Key, Kind, Object};

/// A field whose value Kubernetes would not accept.
#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("{resource}: {source}")]
    Quantity { resource: String, source: unpend_model::QuantityError },
    #[error("{value:?} is not a valid {what}")]
    Value { what: &'static str, value: String },
    #[error("it has no metadata.name")]
    Nameless,
}

type Converted<T> = Result<T, Invalid>;

macro_rules! kinds {
    ($($kind:ident($wire:ty) $(with $argument:expr)?,)*) => {
        /// One object of any kind that we read.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Wire { $($kind(Box<$wire>)),* }

        impl Wire {
            pub fn deserialize<'de, D: Deserializer<'de>>(kind: Kind, from: D) -> Result<Self, D::Error> {
                Ok(match kind { $(Kind::$kind => Self::$kind(Deserialize::deserialize(from)?)),* })
            }

            pub fn kind(&self) -> Kind {
                match self { $(Self::$kind(_) => Kind::$kind),* }
            }

            pub fn metadata(&self) -> &meta::ObjectMeta {
                match self { $(Self::$kind(object) => &object.metadata),* }
            }

            pub fn metadata_mut(&mut self) -> &mut meta::ObjectMeta {
                match self { $(Self::$kind(object) => &mut object.metadata),* }
            }

            pub fn convert(&self) -> Result<Object, Invalid> {
                let key = self.key();
                if key.name.is_empty() {
                    return Err(Invalid::Nameless);
                }
                Ok(match self {
                    $(Self::$kind(object) => Object::$kind(Box::new(object.convert(key $(, $argument)?)?))),*
                })
            }
        }

        /// Writes an object that converts to the same model.
        impl Serialize for Wire {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                let (api_version, kind) = (self.kind().api_version(), self.kind().name());
                match self { $(Self::$kind(object) => Typed { api_version, kind, object }.serialize(to)),* }
            }
        }
    };
}

kinds! {
    Node(node::Node),
    Pod(pod::Pod),
    Namespace(policy::Namespace),
    PersistentVolumeClaim(storage::Claim),
    PersistentVolume(storage::Volume),
    LimitRange(policy::LimitRange),
    ResourceQuota(policy::Quota),
    Service(policy::Service),
    Event(event::Event),
    ReplicationController(workload::Workload) with Kind::ReplicationController,
    Deployment(workload::Workload) with Kind::Deployment,
    ReplicaSet(workload::Workload) with Kind::ReplicaSet,
    StatefulSet(workload::Workload) with Kind::StatefulSet,
    DaemonSet(workload::Workload) with Kind::DaemonSet,
    Job(workload::Workload) with Kind::Job,
    CronJob(workload::Workload) with Kind::CronJob,
    StorageClass(storage::StorageClass),
    CSINode(storage::CsiNode),
    CSIDriver(storage::CsiDriver),
    CSIStorageCapacity(storage::StorageCapacity),
    VolumeAttachment(storage::Attachment),
    PriorityClass(policy::PriorityClass),
    PodDisruptionBudget(policy::DisruptionBudget),
    RuntimeClass(policy::RuntimeClass),
    DeviceClass(devices::DeviceClass),
    DeviceTaintRule(devices::TaintRule),
    ResourceSlice(devices::Slice),
    ResourceClaim(devices::Claim),
    ResourceClaimTemplate(devices::ClaimTemplate),
}

impl Wire {
    /// A namespaced object that names no namespace is in `default`.
    pub fn key(&self) -> Key {
        let meta::ObjectMeta { namespace, name, .. } = self.metadata();
        match (self.kind().is_namespaced(), namespace.as_str()) {
            (false, _) => Key::global(name),
            (true, "") => Key::new("default", name),
            (true, namespace) => Key::new(namespace, name),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Typed<'a, T> {
    api_version: &'static str,
    kind: &'static str,
    #[serde(flatten)]
    object: &'a T,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The member of a closed list that has this name.
fn one_of<T: Copy>(what: &'static str, all: &[T], name: fn(T) -> &'static str, value: &str) -> Converted<T> {
    all.iter().copied().find(|known| name(*known) == value).ok_or_else(|| Invalid::Value { what, value: value.into() })
}

fn names(texts: &[String]) -> unpend_model::List<unpend_model::Sym> {
    texts.iter().map(Into::into).collect()
}
