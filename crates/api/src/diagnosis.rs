//! The SchedulingDiagnosis resource: one for each stuck workload.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::DiagnosisStatus;
use crate::bounds::NAME;

/// The workload that this diagnosis is about.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "unpend.dev",
    version = "v1alpha1",
    kind = "SchedulingDiagnosis",
    plural = "schedulingdiagnoses",
    shortname = "sdiag",
    namespaced,
    status = "DiagnosisStatus",
    derive = "PartialEq",
    doc = "Why a workload's pods are Pending, and what will fix it. unpend keeps one for each stuck workload, and deletes it when nothing is stuck.",
    printcolumn(name = "State", type_ = "string", json_path = ".status.state"),
    printcolumn(name = "Pending", type_ = "integer", json_path = ".status.pendingPods"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.rootCause.reason"),
    printcolumn(name = "Preemption", type_ = "string", json_path = ".status.preemption.verdict"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Cause", type_ = "string", json_path = ".status.rootCause.message"),
    printcolumn(name = "Room", type_ = "string", json_path = ".status.headroom", priority = 1),
    printcolumn(name = "Fix", type_ = "string", json_path = ".status.remedies[0].summary", priority = 1)
)]
pub struct SchedulingDiagnosisSpec {
    /// The top controller of the stuck pods that unpend can see. A bare pod is its own.
    pub workload: WorkloadRef,
}

/// A workload in the diagnosis's own namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadRef {
    /// The workload's API group and version, such as apps/v1.
    #[schemars(length(max = 2 * NAME))]
    pub api_version: String,
    /// The workload's kind, such as Deployment.
    #[schemars(length(max = NAME))]
    pub kind: String,
    /// The workload's name.
    #[schemars(length(max = NAME))]
    pub name: String,
}

impl SchedulingDiagnosis {
    /// The named object for a workload. `status` should have been through [`DiagnosisStatus::finish`].
    pub fn of(namespace: &str, workload: WorkloadRef, status: DiagnosisStatus) -> Self {
        let mut diagnosis = Self::new(&workload.diagnosis_name(), SchedulingDiagnosisSpec { workload });
        diagnosis.metadata.namespace = Some(namespace.to_owned());
        diagnosis.status = Some(status);
        diagnosis
    }
}
