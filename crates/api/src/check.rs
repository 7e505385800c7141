//! The SchedulingCheck resource: what a user commits to Git so that stuck pods fail a sync.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Condition;
use crate::bounds::CONDITIONS;

/// Which pods to watch, and how long they may be stuck.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "unpend.dev",
    version = "v1alpha1",
    kind = "SchedulingCheck",
    shortname = "scheck",
    namespaced,
    status = "CheckStatus",
    derive = "PartialEq",
    doc = "Fails while the pods that it selects cannot be scheduled. Commit one beside an application, and Argo CD, Flux or helm --wait reports the cause.",
    printcolumn(name = "Ready", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].status"#),
    printcolumn(name = "Stalled", type_ = "string", json_path = r#".status.conditions[?(@.type=="Stalled")].status"#),
    printcolumn(name = "Reason", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].reason"#),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Message", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].message"#)
)]
#[serde(rename_all = "camelCase")]
pub struct SchedulingCheckSpec {
    /// The labels of the pods to watch. Absent means every pod in the namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// How long a pod may be stuck before the check fails, such as 30s, 2m or 1h30m.
    #[serde(default = "default_grace_period")]
    #[schemars(length(max = 32), regex(pattern = r"^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$"))]
    pub grace_period: String,
}

impl Default for SchedulingCheckSpec {
    fn default() -> Self {
        Self { selector: None, grace_period: default_grace_period() }
    }
}

fn default_grace_period() -> String {
    "2m".to_owned()
}

/// Whether the selected pods have nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct CheckStatus {
    /// The generation that this status was written for; -1 until the operator has written one.
    pub observed_generation: i64,
    /// Ready when nothing selected is stuck. Reconciling while the check is new, inside the grace period, or while
    /// the pods are Waiting. Then Stalled, with the cause.
    #[schemars(length(max = CONDITIONS))]
    pub conditions: Vec<Condition>,
}
