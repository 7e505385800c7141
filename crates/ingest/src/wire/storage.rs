//! Claims, volumes, classes, drivers and attachments.

use unpend_model::{self as model, AccessModes, ClaimUid, Key, List, NodeTerm, Operator, Quantity, Sym, VolumePhase};

use super::{
    Converted,
    affinity::NodeSelector,
    meta::{Annotation, LabelSelector, ObjectMeta, Present, Requirement, labels, selector},
    pod_spec::{Requirements, VolumeSource},
    scalar::{Number, ResourceList},
};

wire! { protobuf
    struct Claim {
        #[prost(message, required, tag = "1")] metadata: ObjectMeta,
        #[prost(message, required, tag = "2")] spec: ClaimSpec,
        #[prost(message, required, tag = "3")] status: Status,
    }

    struct ClaimSpec {
        #[prost(string, repeated, tag = "1")] access_modes: Vec<String>,
        #[prost(message, required, tag = "2")] resources: Requirements,
        #[prost(string, tag = "3")] volume_name: String,
        #[prost(message, optional, tag = "4")] selector: Option<LabelSelector>,
        #[prost(string, optional, tag = "5")] storage_class_name: Option<String>,
        #[prost(string, tag = "6")] volume_mode: String,
        #[prost(string, tag = "9")] volume_attributes_class_name: String,
    }

    struct Status {
        #[prost(string, tag = "1")] phase: String,
    }

    struct Volume {
        #[prost(message, required, tag = "1")] metadata: ObjectMeta,
        #[prost(message, required, tag = "2")] spec: VolumeSpec,
        #[prost(message, required, tag = "3")] status: Status,
    }

    struct VolumeSpec {
        #[prost(btree_map = "string, message", tag = "1")] capacity: ResourceList,
        #[prost(string, repeated, tag = "3")] access_modes: Vec<String>,
        #[prost(message, optional, tag = "4")] claim_ref: Option<ClaimRef>,
        #[prost(string, tag = "6")] storage_class_name: String,
        #[prost(string, tag = "8")] volume_mode: String,
        #[prost(message, required, tag = "9")] node_affinity: VolumeNodeAffinity,
        #[prost(string, tag = "10")] volume_attributes_class_name: String,
        ..#[prost(message, required, tag = "2")] source: DiskSource,
    }

    struct DiskSource {
        #[prost(message, optional, tag = "1")] gce_persistent_disk: Option<Present>,
        #[prost(message, optional, tag = "2")] aws_elastic_block_store: Option<Present>,
        #[prost(message, optional, tag = "8")] cinder: Option<Present>,
        #[prost(message, optional, tag = "14")] vsphere_volume: Option<Present>,
        #[prost(message, optional, tag = "16")] azure_disk: Option<Present>,
        #[prost(message, optional, tag = "18")] portworx_volume: Option<Present>,
        #[prost(message, optional, tag = "22")] csi: Option<CsiSource>,
    }

    struct ClaimRef {
        #[prost(string, tag = "2")] namespace: String,
        #[prost(string, tag = "3")] name: String,
        #[prost(string, tag = "4")] uid: String,
    }

    struct CsiSource {
        #[prost(string, tag = "1")] driver: String,
        #[prost(string, tag = "2")] volume_handle: String,
    }

    struct VolumeNodeAffinity {
        #[prost(message, optional, tag = "1")] required: Option<NodeSelector>,
    }

    struct Attachment {
        #[prost(message, required, tag = "1")] metadata: ObjectMeta,
        #[prost(message, required, tag = "2")] spec: AttachmentSpec,
    }

    struct AttachmentSpec {
        #[prost(string, tag = "1")] attacher: String,
        #[prost(message, required, tag = "2")] source: AttachmentSource,
        #[prost(string, tag = "3")] node_name: String,
    }

    struct AttachmentSource {
        #[prost(string, tag = "1")] persistent_volume_name: String,
    }
}

wire! {
    struct StorageClass {
        metadata: ObjectMeta,
        provisioner: String,
        volume_binding_mode: String,
        allowed_topologies: Vec<Topology>,
    }

    struct Topology {
        match_label_expressions: Vec<Requirement>,
    }

    struct CsiNode {
        metadata: ObjectMeta,
        spec: CsiNodeSpec,
    }

    struct CsiNodeSpec {
        drivers: Vec<NodeDriver>,
    }

    struct NodeDriver {
        name: String,
        allocatable: AttachLimit,
    }

    struct AttachLimit {
        count: Option<i32>,
    }

    struct CsiDriver {
        metadata: ObjectMeta,
        spec: CsiDriverSpec,
    }

    struct CsiDriverSpec {
        storage_capacity: bool,
    }

    struct StorageCapacity {
        metadata: ObjectMeta,
        storage_class_name: String,
        node_topology: Option<LabelSelector>,
        capacity: Option<Number>,
        maximum_volume_size: Option<Number>,
    }
}

fn size(list: &ResourceList) -> Converted<Quantity> {
    list.get("storage").map_or(Ok(Quantity::ZERO), |number| number.quantity("storage"))
}

impl Claim {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Claim> {
        let Self { metadata, spec, status } = self;
        let class = metadata.annotation(Annotation::BetaStorageClass).or(spec.storage_class_name.as_deref());
        Ok(model::Claim {
            key,
            uid: ClaimUid::of(&metadata.uid),
            owner: metadata.controller(),
            created: metadata.created(),
            terminating: metadata.deletion_timestamp.is_some(),
            class: class.map(Sym::from),
            size: size(&spec.resources.requests)?,
            modes: AccessModes::from_names(&spec.access_modes),
            block: spec.volume_mode == "Block",
            selector: selector(&spec.selector)?,
            attributes_class: Sym::non_empty(&spec.volume_attributes_class_name),
            volume: Sym::non_empty(&spec.volume_name),
            bind_completed: metadata.annotation(Annotation::BindCompleted).is_some(),
            lost: status.phase == "Lost",
            selected_node: metadata.annotation(Annotation::SelectedNode).map(Sym::from),
        })
    }
}

impl Volume {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Volume> {
        let Self { metadata, spec, status } = self;
        let claim = spec.claim_ref.as_ref();
        let disk = match &spec.source.csi {
            Some(csi) => Some((Sym::from(&csi.driver), Sym::from(&csi.volume_handle))),
            None => spec.source.migrated_driver().map(|driver| (driver.into(), key.name.clone())),
        };
        Ok(model::Volume {
            key,
            labels: labels(&metadata.labels),
            terminating: metadata.deletion_timestamp.is_some(),
            class: Sym::non_empty(
                metadata.annotation(Annotation::BetaStorageClass).unwrap_or(&spec.storage_class_name),
            ),
            size: size(&spec.capacity)?,
            modes: AccessModes::from_names(&spec.access_modes),
            block: spec.volume_mode == "Block",
            attributes_class: Sym::non_empty(&spec.volume_attributes_class_name),
            node_affinity: spec.node_affinity.required.as_ref().map(NodeSelector::convert).transpose()?,
            claim: claim.map(|c| model::ClaimRef { key: Key::new(&c.namespace, &c.name), uid: ClaimUid::of(&c.uid) }),
            phase: match status.phase.as_str() {
                "Available" => VolumePhase::Available,
                "Bound" => VolumePhase::Bound,
                "Released" => VolumePhase::Released,
                "Failed" => VolumePhase::Failed,
                _ => VolumePhase::Pending,
            },
            disk,
        })
    }
}

impl DiskSource {
    fn migrated_driver(&self) -> Option<&'static str> {
        let source = VolumeSource {
            aws_elastic_block_store: self.aws_elastic_block_store.clone(),
            azure_disk: self.azure_disk.clone(),
            cinder: self.cinder.clone(),
            gce_persistent_disk: self.gce_persistent_disk.clone(),
            portworx_volume: self.portworx_volume.clone(),
            vsphere_volume: self.vsphere_volume.clone(),
            ..VolumeSource::default()
        };
        source.in_tree_disk()?.1
    }
}

impl StorageClass {
    pub(super) fn convert(&self, key: Key) -> Converted<model::StorageClass> {
        let listed = |rule: &Requirement| {
            model::Requirement::new(&Sym::from(&rule.key), Operator::In, rule.values.iter().map(Sym::from))
        };
        let term = |topology: &Topology| NodeTerm {
            labels: topology.match_label_expressions.iter().map(listed).collect(),
            fields: List::default(),
        };
        let terms: List<_> = self.allowed_topologies.iter().map(term).collect();
        let meta = &self.metadata;
        Ok(model::StorageClass {
            key,
            created: meta.created(),
            provisioner: Sym::from(&self.provisioner),
            waits_for_consumer: self.volume_binding_mode == "WaitForFirstConsumer",
            is_default: meta.is_marked(Annotation::DefaultClass) || meta.is_marked(Annotation::BetaDefaultClass),
            allowed_topologies: (!terms.is_empty()).then_some(model::NodeSelector { terms }),
        })
    }
}

impl CsiNode {
    pub(super) fn convert(&self, key: Key) -> Converted<model::CsiNode> {
        let drivers = self.spec.drivers.iter().map(|driver| (Sym::from(&driver.name), driver.allocatable.count));
        Ok(model::CsiNode { key, drivers: drivers.collect() })
    }
}

impl CsiDriver {
    pub(super) fn convert(&self, key: Key) -> Converted<model::CsiDriver> {
        Ok(model::CsiDriver { key, tracks_capacity: self.spec.storage_capacity })
    }
}

impl StorageCapacity {
    pub(super) fn convert(&self, key: Key) -> Converted<model::StorageCapacity> {
        let largest = self.maximum_volume_size.as_ref().or(self.capacity.as_ref());
        Ok(model::StorageCapacity {
            key,
            class: Sym::from(&self.storage_class_name),
            topology: selector(&self.node_topology)?,
            largest: largest.map(|number| number.quantity("capacity")).transpose()?,
        })
    }
}

impl Attachment {
    pub(super) fn convert(&self, key: Key) -> Converted<model::Attachment> {
        let AttachmentSpec { attacher, node_name, source } = &self.spec;
        let volume = Sym::non_empty(&source.persistent_volume_name);
        Ok(model::Attachment { key, node: node_name.into(), driver: attacher.into(), volume })
    }
}
