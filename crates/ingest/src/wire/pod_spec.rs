//! A pod's spec, in a pod or in a template.

use unpend_model::{self as model, Key, List, Role, Shared, Sym, TolerationOperator};

use super::{
    Converted,
    affinity::{Affinity, Spread, Toleration, tolerations},
    meta::{Present, StringMap, labels},
    scalar::{ResourceList, resources},
    storage::Claim,
};

wire! { protobuf
    struct PodSpec {
        #[prost(message, repeated, tag = "1")] volumes: Vec<Volume>,
        #[prost(message, repeated, tag = "2")] containers: Vec<Container>,
        #[prost(int64, optional, tag = "5")] active_deadline_seconds: Option<i64>,
        #[prost(btree_map = "string, string", tag = "7")] node_selector: StringMap,
        #[prost(string, tag = "10")] node_name: String,
        #[prost(bool, tag = "11")] host_network: bool,
        #[prost(message, required, tag = "18")] affinity: Affinity,
        #[prost(string, tag = "19")] scheduler_name: String,
        #[prost(message, repeated, tag = "20")] init_containers: Vec<Container>,
        #[prost(message, repeated, tag = "22")] tolerations: Vec<Toleration>,
        #[prost(string, tag = "24")] priority_class_name: String,
        #[prost(int32, optional, tag = "25")] priority: Option<i32>,
        #[prost(string, tag = "29")] runtime_class_name: String,
        #[prost(string, tag = "31")] preemption_policy: String,
        #[prost(btree_map = "string, message", tag = "32")] overhead: ResourceList,
        #[prost(message, repeated, tag = "33")] topology_spread_constraints: Vec<Spread>,
        #[prost(bool, optional, tag = "37")] host_users: Option<bool>,
        #[prost(message, repeated, tag = "38")] scheduling_gates: Vec<Gate>,
        #[prost(message, repeated, tag = "39")] resource_claims: Vec<DeviceClaimRef>,
        #[prost(message, required, tag = "40")] resources: Requirements,
        #[prost(message, optional, tag = "42")] workload_ref: Option<Present>,
        #[prost(message, optional, tag = "43")] scheduling_group: Option<Present>,
    }

    struct Container {
        #[prost(string, tag = "1")] name: String,
        #[prost(string, tag = "2")] image: String,
        #[prost(message, repeated, tag = "6")] ports: Vec<Port>,
        #[prost(message, required, tag = "8")] resources: Requirements,
        #[prost(string, tag = "24")] restart_policy: String,
        #[prost(message, repeated, tag = "25")] restart_policy_rules: Vec<RestartRule>,
    }

    struct Port {
        #[prost(int32, tag = "2")] host_port: i32,
        #[prost(int32, tag = "3")] container_port: i32,
        #[prost(string, tag = "4")] protocol: String,
        #[prost(string, tag = "5")] #[serde(rename = "hostIP")] host_ip: String,
    }

    struct Requirements {
        #[prost(btree_map = "string, message", tag = "1")] limits: ResourceList,
        #[prost(btree_map = "string, message", tag = "2")] requests: ResourceList,
    }

    struct RestartRule {
        #[prost(string, tag = "1")] action: String,
    }

    struct Gate {
        #[prost(string, tag = "1")] name: String,
    }

    struct DeviceClaimRef {
        #[prost(string, tag = "1")] name: String,
        #[prost(string, tag = "3")] resource_claim_name: String,
        #[prost(string, tag = "4")] resource_claim_template_name: String,
    }

    struct VolumeSource {
        #[prost(message, optional, tag = "3")] gce_persistent_disk: Option<Present>,
        #[prost(message, optional, tag = "4")] aws_elastic_block_store: Option<Present>,
        #[prost(message, optional, tag = "8")] iscsi: Option<Present>,
        #[prost(message, optional, tag = "10")] persistent_volume_claim: Option<ClaimSource>,
        #[prost(message, optional, tag = "11")] rbd: Option<Present>,
        #[prost(message, optional, tag = "13")] cinder: Option<Present>,
        #[prost(message, optional, tag = "20")] vsphere_volume: Option<Present>,
        #[prost(message, optional, tag = "22")] azure_disk: Option<Present>,
        #[prost(message, optional, tag = "24")] portworx_volume: Option<Present>,
        #[prost(message, optional, boxed, tag = "29")] ephemeral: Option<Box<EphemeralSource>>,
    }

    struct ClaimSource {
        #[prost(string, tag = "1")] claim_name: String,
    }

    struct EphemeralSource {
        #[prost(message, required, tag = "1")] volume_claim_template: Claim,
    }

    struct Volume {
        #[prost(string, tag = "1")] name: String,
        ..#[prost(message, required, tag = "2")] source: VolumeSource,
    }
}

impl PodSpec {
    pub(super) fn convert(&self) -> Converted<model::PodSpec> {
        let role =
            |container: &Container| if container.restart_policy == "Always" { Role::Sidecar } else { Role::Init };
        let init = self.init_containers.iter().map(|container| container.convert(role(container), self.host_network));
        let main = self.containers.iter().map(|container| container.convert(Role::Main, self.host_network));
        let tolerations = tolerations(&self.tolerations)?;
        let device_claims = self.resource_claims.iter().map(|claim| model::DeviceClaimRef {
            name: Sym::from(&claim.name),
            claim: Sym::non_empty(&claim.resource_claim_name),
            template: Sym::non_empty(&claim.resource_claim_template_name),
        });
        Ok(model::PodSpec {
            containers: init.chain(main).collect::<Converted<_>>()?,
            overhead: resources(&self.overhead)?,
            pod_requests: resources(&self.resources.requests)?,
            pod_limits: resources(&self.resources.limits)?,
            node_selector: labels(&self.node_selector),
            node_affinity: self.affinity.node_affinity.required()?,
            preferred_nodes: self.affinity.node_affinity.preferred()?,
            pod_terms: self.affinity.pod_terms()?,
            spread: self.topology_spread_constraints.iter().map(Spread::convert).collect::<Converted<_>>()?,
            priority: self.priority,
            priority_class: Sym::non_empty(&self.priority_class_name),
            never_preempts: self.preemption_policy == "Never",
            scheduler: Some(&self.scheduler_name)
                .filter(|name| *name != model::PodSpec::DEFAULT_SCHEDULER)
                .and_then(|name| Sym::non_empty(name)),
            gates: self.scheduling_gates.iter().map(|gate| Sym::from(&gate.name)).collect(),
            runtime_class: Sym::non_empty(&self.runtime_class_name),
            host_network: self.host_network,
            has_deadline: self.active_deadline_seconds.is_some(),
            device_claims: device_claims.collect(),
            unmodelled: self.unmodelled(&tolerations),
            tolerations,
        })
    }

    /// The fields of Kubernetes 1.35 and later that change where a pod may go.
    fn unmodelled(&self, tolerations: &[model::Toleration]) -> List<Sym> {
        let numeric = tolerations.iter().any(|t| matches!(t.operator, TolerationOperator::Lt | TolerationOperator::Gt));
        let mut rules = self.init_containers.iter().chain(&self.containers).flat_map(|c| &c.restart_policy_rules);
        let fields = [
            (self.workload_ref.is_some(), "a pod group (spec.workloadRef)"),
            (self.scheduling_group.is_some(), "a pod group (spec.schedulingGroup)"),
            (numeric, "a numeric toleration (operator Lt or Gt)"),
            (
                rules.any(|rule| rule.action == "RestartAllContainers"),
                "a feature that nodes must declare (the restart rule RestartAllContainers)",
            ),
            (
                self.host_network && self.host_users == Some(false),
                "a feature that nodes must declare (hostNetwork with hostUsers: false)",
            ),
        ];
        fields.into_iter().filter(|(set, _)| *set).map(|(_, field)| field.into()).collect()
    }

    pub(super) fn volumes(&self) -> Converted<List<model::PodVolume>> {
        let mut volumes = Vec::new();
        for Volume { name, source } in &self.volumes {
            volumes.extend(source.convert()?.map(|source| model::PodVolume { name: name.into(), source }));
        }
        Ok(volumes.into())
    }
}

impl VolumeSource {
    fn convert(&self) -> Converted<Option<model::VolumeSource>> {
        if let Some(source) = &self.persistent_volume_claim {
            return Ok(Some(model::VolumeSource::Claim(Sym::from(&source.claim_name))));
        }
        if let Some(source) = &self.ephemeral {
            let template = source.volume_claim_template.convert(Key::default())?;
            return Ok(Some(model::VolumeSource::Ephemeral(Shared::new(template))));
        }
        Ok(self.in_tree_disk().map(|(field, _)| model::VolumeSource::InlineDisk(field.into())))
    }

    /// The field of an in-tree disk, and the CSI driver that has taken over from it.
    pub(super) fn in_tree_disk(&self) -> Option<(&'static str, Option<&'static str>)> {
        let disks = [
            (&self.gce_persistent_disk, "gcePersistentDisk", Some("pd.csi.storage.gke.io")),
            (&self.aws_elastic_block_store, "awsElasticBlockStore", Some("ebs.csi.aws.com")),
            (&self.cinder, "cinder", Some("cinder.csi.openstack.org")),
            (&self.azure_disk, "azureDisk", Some("disk.csi.azure.com")),
            (&self.vsphere_volume, "vsphereVolume", Some("csi.vsphere.vmware.com")),
            (&self.portworx_volume, "portworxVolume", Some("pxd.portworx.com")),
            (&self.iscsi, "iscsi", None),
            (&self.rbd, "rbd", None),
        ];
        disks.into_iter().find(|(source, ..)| source.is_some()).map(|(_, field, driver)| (field, driver))
    }
}

impl Container {
    fn convert(&self, role: Role, host_network: bool) -> Converted<model::Container> {
        let ports = self.ports.iter().filter(|port| host_network || port.host_port > 0).map(|port| model::HostPort {
            port: if port.host_port > 0 { port.host_port } else { port.container_port },
            container_port: port.container_port,
            protocol: if port.protocol.is_empty() { "TCP" } else { &port.protocol }.into(),
            address: Sym::non_empty(&port.host_ip).filter(|address| *address != "0.0.0.0"),
            on_sidecar: role == Role::Sidecar,
        });
        Ok(model::Container {
            name: Sym::from(&self.name),
            role,
            image: Sym::from(&self.image),
            requests: resources(&self.resources.requests)?,
            limits: resources(&self.resources.limits)?,
            ports: ports.collect(),
        })
    }
}
