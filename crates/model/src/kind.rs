//! The kinds that bear on scheduling, and where the API serves them.

use crate::object::*;

macro_rules! kinds {
    ($($kind:ident($object:ty), $api_version:literal, $plural:literal, $scope:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($kind),* }

        /// One converted object of any kind.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Object { $($kind(Box<$object>)),* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind)),* }
            }

            pub fn api_version(self) -> &'static str {
                match self { $(Self::$kind => $api_version),* }
            }

            pub fn plural(self) -> &'static str {
                match self { $(Self::$kind => $plural),* }
            }

            pub fn is_namespaced(self) -> bool {
                match self { $(Self::$kind => Scope::$scope == Scope::Namespaced),* }
            }
        }

        impl Object {
            pub fn kind(&self) -> Kind {
                match self { $(Self::$kind(_) => Kind::$kind),* }
            }

            pub fn key(&self) -> &Key {
                match self { $(Self::$kind(object) => &object.key),* }
            }
        }
    };
}

#[derive(PartialEq)]
enum Scope {
    Cluster,
    Namespaced,
}

kinds! {
    Node(Node), "v1", "nodes", Cluster;
    Pod(Pod), "v1", "pods", Namespaced;
    Namespace(Namespace), "v1", "namespaces", Cluster;
    PersistentVolumeClaim(Claim), "v1", "persistentvolumeclaims", Namespaced;
    PersistentVolume(Volume), "v1", "persistentvolumes", Cluster;
    LimitRange(LimitRange), "v1", "limitranges", Namespaced;
    ResourceQuota(Quota), "v1", "resourcequotas", Namespaced;
    Service(Service), "v1", "services", Namespaced;
    Event(Event), "v1", "events", Namespaced;
    ReplicationController(Workload), "v1", "replicationcontrollers", Namespaced;
    Deployment(Workload), "apps/v1", "deployments", Namespaced;
    ReplicaSet(Workload), "apps/v1", "replicasets", Namespaced;
    StatefulSet(Workload), "apps/v1", "statefulsets", Namespaced;
    DaemonSet(Workload), "apps/v1", "daemonsets", Namespaced;
    Job(Workload), "batch/v1", "jobs", Namespaced;
    CronJob(Workload), "batch/v1", "cronjobs", Namespaced;
    StorageClass(StorageClass), "storage.k8s.io/v1", "storageclasses", Cluster;
    CSINode(CsiNode), "storage.k8s.io/v1", "csinodes", Cluster;
    CSIDriver(CsiDriver), "storage.k8s.io/v1", "csidrivers", Cluster;
    CSIStorageCapacity(StorageCapacity), "storage.k8s.io/v1", "csistoragecapacities", Namespaced;
    VolumeAttachment(Attachment), "storage.k8s.io/v1", "volumeattachments", Cluster;
    PriorityClass(PriorityClass), "scheduling.k8s.io/v1", "priorityclasses", Cluster;
    PodDisruptionBudget(DisruptionBudget), "policy/v1", "poddisruptionbudgets", Namespaced;
    RuntimeClass(RuntimeClass), "node.k8s.io/v1", "runtimeclasses", Cluster;
    DeviceClass(DeviceClass), "resource.k8s.io/v1", "deviceclasses", Cluster;
    DeviceTaintRule(DeviceTaintRule), "resource.k8s.io/v1", "devicetaintrules", Cluster;
    ResourceSlice(DeviceSlice), "resource.k8s.io/v1", "resourceslices", Cluster;
    ResourceClaim(DeviceClaim), "resource.k8s.io/v1", "resourceclaims", Namespaced;
    ResourceClaimTemplate(DeviceClaim), "resource.k8s.io/v1", "resourceclaimtemplates", Namespaced;
}

impl Kind {
    /// The kinds that carry a pod template.
    pub const WORKLOADS: [Self; 7] = [
        Self::Deployment,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::CronJob,
        Self::Job,
        Self::ReplicaSet,
        Self::ReplicationController,
    ];

    /// The kind with this name, unless `api_version` shows a namesake from another group. An empty one is trusted.
    pub fn find(api_version: &str, name: &str) -> Option<Self> {
        let same_group = |kind: &Self| api_version.is_empty() || group_of(api_version) == kind.group();
        Self::ALL.iter().copied().find(|kind| kind.name() == name).filter(same_group)
    }

    /// Empty for the core group.
    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
