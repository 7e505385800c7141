//! Claims, volumes, classes, drivers and attachments.

use unpend_model::{self as model, AccessModes, Key, List, NodeTerm, Operator, Quantity, Sym, VolumePhase};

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
}

wire! {
    struct Volume {
        metadata: ObjectMeta,
        spec: VolumeSpec,
        status: Status,
    }

    struct VolumeSpec {
        access_modes: Vec<String>,
        capacity: ResourceList,
        claim_ref: Option<ClaimRef>,
        csi: Option<CsiSource>,
        node_affinity: VolumeNodeAffinity,
        storage_class_name: String,
        volume_attributes_class_name: String,
        volume_mode: String,
        aws_elastic_block_store: Option<Present>,
        azure_disk: Option<Present>,
        cinder: Option<Present>,
        gce_persistent_disk: Option<Present>,
        portworx_volume: Option<Present>,
        vsphere_volume: Option<Present>,
    }

    struct ClaimRef {
        namespace: String,
        name: String,
        uid: String,
    }

    struct CsiSource {
        driver: String,
        volume_handle: String,
    }

    struct VolumeNodeAffinity {
        required: Option<NodeSelector>,
    }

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

    struct Attachment {
        metadata: ObjectMeta,
        spec: AttachmentSpec,
    }

    struct AttachmentSpec {
        attacher: String,
        node_name: String,
        source: AttachmentSource,
    }

    struct AttachmentSource {
        persistent_volume_name: String,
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
            uid: metadata.uid.as_str().into(),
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
        let disk = match &spec.csi {
            Some(csi) => Some((Sym::from(&csi.driver), Sym::from(&csi.volume_handle))),
            None => spec.migrated_driver().map(|driver| (driver.into(), key.name.clone())),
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
            claim: claim.map(|c| model::ClaimRef { key: Key::new(&c.namespace, &c.name), uid: c.uid.as_str().into() }),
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

impl VolumeSpec {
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
