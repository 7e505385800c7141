//! The three conditions that kstatus (Flux, `helm --wait`) and the Argo CD health script read.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bounds::{MESSAGE, NAME, shorten};

/// Which one of the three conditions is true. kstatus forbids Stalled together with Reconciling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Ready,
    Reconciling,
    Stalled,
}

impl Health {
    /// All three conditions. The message goes on Ready, where people look, and on the one that is true.
    pub fn conditions(self, reason: &str, message: &str) -> Vec<Condition> {
        let mut message = message.to_owned();
        shorten(&mut message, MESSAGE);
        let condition = |(health, type_): (Self, &str)| Condition {
            type_: type_.to_owned(),
            status: if health == self { "True" } else { "False" }.to_owned(),
            reason: reason.to_owned(),
            message: if health == self || health == Self::Ready { message.clone() } else { String::new() },
            last_transition_time: None,
        };
        [(Self::Ready, "Ready"), (Self::Reconciling, "Reconciling"), (Self::Stalled, "Stalled")].map(condition).into()
    }
}

/// One aspect of the object's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Condition {
    /// Ready, Reconciling or Stalled.
    #[serde(rename = "type")]
    #[schemars(length(max = NAME))]
    pub type_: String,
    /// True or False.
    #[schemars(length(max = NAME))]
    pub status: String,
    /// Why, in one word.
    #[schemars(length(max = NAME))]
    pub reason: String,
    /// Why, in a sentence.
    #[schemars(length(max = MESSAGE))]
    pub message: String,
    /// When the status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Time>,
}
