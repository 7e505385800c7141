//! What a diagnosis says. The comments on the fields are the `kubectl explain` manual.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bounds::{self, CONDITIONS, CULPRITS, EXAMPLES, MESSAGE, NAME, NOTES, RESOURCES, SCRIPT, VICTIMS};
use crate::{Agreement, Condition, Health, PreemptionVerdict, Reason, State};

/// Why the workload is stuck, and what will fix it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DiagnosisStatus {
    /// Blocked: someone has to act. Waiting: a gate holds the pods, or a scale-up, preemption, provisioning or retry
    /// is due. Blocking: this workload's own rule keeps pods of other namespaces Pending.
    pub state: State,
    /// How many of the workload's pods have no node.
    pub pending_pods: u32,
    /// The cause that matters, chosen from the nodes that the pods could really use.
    pub root_cause: RootCause,
    /// The other causes, when the workload's pods are not all stuck for the same one.
    #[schemars(length(max = bounds::OTHER_CAUSES))]
    pub other_causes: Vec<OtherCause>,
    /// Every blocker on every node. The scheduler's own message has only each node's first.
    #[schemars(length(max = bounds::BLOCKERS))]
    pub blockers: Vec<Blocker>,
    /// The room in each zone.
    #[schemars(length(max = bounds::ZONES))]
    pub zones: Vec<Zone>,
    /// The zones in one line: how many more pods each has the resources for, and what blocks it all the same.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = NAME))]
    pub headroom: String,
    /// Whether evicting pods of lower priority would make room.
    pub preemption: Preemption,
    /// Fixes, best first: least harm, then smallest change.
    #[schemars(length(max = bounds::REMEDIES))]
    pub remedies: Vec<Remedy>,
    /// What the scheduler itself said, and whether the simulation agrees.
    pub scheduler: SchedulerView,
    /// What unpend could not see, or does not model, that bears on this answer.
    #[schemars(length(max = NOTES), inner(length(max = MESSAGE)))]
    pub unknowns: Vec<String>,
    /// Standing assumptions, such as the default scheduler profile. They do not weaken a verified remedy.
    #[schemars(length(max = NOTES), inner(length(max = MESSAGE)))]
    pub assumptions: Vec<String>,
    /// What was left out to keep this object small. A text that was cut ends in an ellipsis.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = bounds::OMISSIONS), inner(length(max = NAME)))]
    pub omitted: Vec<String>,
    /// The generation that this status was written for; -1 until the operator has written one.
    pub observed_generation: i64,
    /// Ready, Reconciling and Stalled, as kstatus reads them. The message is the root cause.
    #[schemars(length(max = CONDITIONS))]
    pub conditions: Vec<Condition>,
}

impl DiagnosisStatus {
    /// Derives `headroom` and `conditions`, and cuts everything to its bound. Call it once, last.
    pub fn finish(&mut self) {
        self.headroom = self.zones.iter().map(Zone::summary).collect::<Vec<_>>().join(", ");
        let health = match self.state {
            State::Waiting => Health::Reconciling,
            State::Blocked | State::Blocking => Health::Stalled,
        };
        self.conditions = health.conditions(self.root_cause.reason.as_str(), &self.root_cause.message);
        self.observed_generation = 1;
        bounds::enforce(self);
    }
}

/// The cause that matters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RootCause {
    /// The kind of cause, from a closed list.
    pub reason: Reason,
    /// A finer code from an open list, such as Fragmentation or RolloutDeadlock.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = NAME))]
    pub pattern: Option<String>,
    /// The cause in one sentence, with names and numbers.
    #[schemars(length(max = MESSAGE))]
    pub message: String,
    /// The objects and fields that a person would change, traced to their owners.
    #[schemars(length(max = CULPRITS))]
    pub culprits: Vec<Culprit>,
}

/// An object that a person would change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Culprit {
    /// The object's kind.
    #[schemars(length(max = NAME))]
    pub kind: String,
    /// The object's namespace; absent for a cluster-wide object.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = NAME))]
    pub namespace: Option<String>,
    /// The object's name.
    #[schemars(length(max = NAME))]
    pub name: String,
    /// The path of the field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = NAME))]
    pub field: Option<String>,
}

/// A cause that holds only some of the workload's pods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct OtherCause {
    /// The kind of cause.
    pub reason: Reason,
    /// The cause in one sentence.
    #[schemars(length(max = MESSAGE))]
    pub message: String,
    /// How many pods it holds.
    pub pods: u32,
}

/// One thing that rules nodes out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Blocker {
    /// The kind of blocker.
    pub reason: Reason,
    /// How many nodes it rules out.
    pub nodes: u32,
    /// How many of those nodes nothing else rules out.
    pub only_blocker_on: u32,
    /// A few of those nodes.
    #[schemars(length(max = EXAMPLES), inner(length(max = NAME)))]
    pub examples: Vec<String>,
    /// The blocker in words.
    #[schemars(length(max = MESSAGE))]
    pub message: String,
}

/// Resource names and their amounts, written as Kubernetes writes quantities.
pub type Quantities = BTreeMap<String, String>;

/// The room in one zone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Zone {
    /// The zone's name. Nodes without a zone label form the zone "(none)".
    #[schemars(length(max = NAME))]
    pub name: String,
    /// How many nodes the zone has.
    pub nodes: u32,
    /// How many of them pass this pod's cordon, taint, selector and node-affinity checks.
    pub eligible_nodes: u32,
    /// What is unrequested, summed over the eligible nodes.
    #[schemars(extend("maxProperties" = RESOURCES, "additionalProperties" = {"type": "string", "maxLength": NAME}))]
    pub free: Quantities,
    /// The most that is unrequested on one eligible node, resource by resource.
    #[schemars(extend("maxProperties" = RESOURCES, "additionalProperties" = {"type": "string", "maxLength": NAME}))]
    pub largest_free: Quantities,
    /// How many copies of this pod fit on the eligible nodes, by resources alone.
    pub room_for: u32,
    /// The resource that runs out first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = NAME))]
    pub limited_by: Option<String>,
    /// What keeps the pod out of this zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<Reason>,
}

impl Zone {
    /// The zone of the nodes that have no zone label.
    pub const NONE: &str = "(none)";

    fn summary(&self) -> String {
        match self.blocked_by {
            Some(reason) if self.room_for > 0 => format!("{}={} ({reason})", self.name, self.room_for),
            _ => format!("{}={}", self.name, self.room_for),
        }
    }
}

/// Whether evicting pods of lower priority would make room.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Preemption {
    /// Helps: the scheduler would find victims now. NeedsHigherPriority: it would at priorityNeeded. CannotHelp: no
    /// eviction makes room. Disabled: the pod may not preempt. InProgress: victims are being evicted.
    pub verdict: PreemptionVerdict,
    /// The verdict in words.
    #[schemars(length(max = MESSAGE))]
    pub message: String,
    /// The lowest priority at which the scheduler would find victims.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_needed: Option<i32>,
    /// The node that the scheduler would clear.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = NAME))]
    pub node: Option<String>,
    /// The pods that it would evict.
    #[schemars(length(max = VICTIMS))]
    pub victims: Vec<Victim>,
    /// How many more victims there are in other namespaces, whose names are withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub victims_in_other_namespaces: Option<u32>,
    /// How many of the evictions would break a disruption budget.
    pub pdb_violations: u32,
}

/// A pod that preemption would evict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Victim {
    /// The pod's namespace.
    #[schemars(length(max = NAME))]
    pub namespace: String,
    /// The pod's name.
    #[schemars(length(max = NAME))]
    pub name: String,
}

/// One way to get the workload running.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Remedy {
    /// The fix in one sentence.
    #[schemars(length(max = MESSAGE))]
    pub summary: String,
    /// True when the fix was applied to a copy of the cluster, and the whole workload then fitted.
    pub verified: bool,
    /// What the fix may cost: an eviction, redundancy, data. Absent if nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MESSAGE))]
    pub risk: Option<String>,
    /// The complete fix, to paste into a POSIX shell. Absent when kubectl cannot do it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = SCRIPT))]
    pub command: Option<String>,
    /// The same edit as YAML, for manifests that live in Git.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = SCRIPT))]
    pub patch: Option<String>,
}

/// What the scheduler itself said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SchedulerView {
    /// The message of the pod's PodScheduled condition.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = MESSAGE))]
    pub message: String,
    /// Whether the simulation rules out the same number of nodes for the same reasons.
    pub agreement: Agreement,
}
