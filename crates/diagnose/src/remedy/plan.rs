//! A fix in the making: what has been changed so far, and how to say so.

use serde_json::Value;
use unpend_api::Remedy;
use unpend_model::{Cluster, Owner, PodSpec, Shared, Sym, Workload};

use crate::target::Target;

#[derive(Clone)]
pub struct Plan {
    /// The workload, edited.
    pub draft: Workload,
    /// The cluster with every other change made, before the workload rolls out.
    pub world: Cluster,
    pub steps: Vec<Step>,
    /// The pending pods are deleted even if the template stays as it is.
    pub recreates_pending: bool,
    /// How many nodes of each description have been added.
    pub added_nodes: Vec<(String, usize)>,
}

#[derive(Clone)]
pub struct Step {
    /// A later step on the same topic revises this one.
    pub topic: String,
    pub harm: Harm,
    /// An imperative sentence without its full stop.
    pub summary: String,
    pub risk: Option<String>,
    /// What to run for a change outside the workload. The edit to the workload is derived from the draft.
    pub command: Option<String>,
    /// The same change as a manifest or a patch.
    pub manifest: Option<Value>,
    /// No command can do it, or none that the reader may see.
    pub is_manual: bool,
    /// For a change to another workload: that workload, and the fix as its own owner would be told it.
    pub theirs: Option<(Sym, Owner, Remedy)>,
}

/// Least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// It restores what was plainly meant.
    Correction,
    /// It changes a rule and keeps its purpose.
    Refinement,
    /// Fewer replicas are up for a while.
    BriefOutage,
    /// It puts a node to a use that was foreseen.
    NodeUse,
    /// A little less is requested.
    Trim,
    /// Other pods restart.
    Restart,
    /// A rule no longer always holds.
    LostGuarantee,
    Spending,
    /// It overrides what someone chose on purpose.
    Override,
    /// No replica is up for a while.
    Downtime,
    /// Other pods lose their place.
    Eviction,
    /// Far less is requested.
    DeepCut,
}

impl Plan {
    pub fn new(cluster: &Cluster, target: &Target) -> Self {
        Self {
            draft: (*target.workload).clone(),
            world: cluster.clone(),
            steps: Vec::new(),
            recreates_pending: false,
            added_nodes: Vec::new(),
        }
    }

    #[must_use]
    pub fn with(&self, mut step: Step, change: impl FnOnce(&mut Self)) -> Self {
        let mut plan = self.clone();
        change(&mut plan);
        match plan.steps.iter_mut().find(|known| known.topic == step.topic) {
            Some(known) => {
                step.harm = step.harm.max(known.harm);
                *known = step;
            }
            None => plan.steps.push(step),
        }
        plan
    }

    /// A step that changes the workload's pod spec.
    #[must_use]
    pub fn editing(&self, step: Step, change: impl FnOnce(&mut PodSpec)) -> Self {
        self.with(step, |plan| {
            let mut spec = plan.spec().clone();
            change(&mut spec);
            plan.draft.template.spec = Shared::new(spec);
        })
    }

    /// The pod spec as it is now written.
    pub fn spec(&self) -> &PodSpec {
        &self.draft.template.spec
    }

    pub fn has(&self, topic: &str) -> bool {
        self.steps.iter().any(|step| step.topic == topic)
    }

    pub fn harm(&self) -> Harm {
        self.steps.iter().map(|step| step.harm).max().unwrap_or(Harm::Correction)
    }
}

impl Step {
    pub fn new(topic: impl Into<String>, harm: Harm, summary: impl Into<String>) -> Self {
        Self {
            topic: topic.into(),
            harm,
            summary: summary.into(),
            risk: None,
            command: None,
            manifest: None,
            is_manual: false,
            theirs: None,
        }
    }

    #[must_use]
    pub fn risk(self, risk: impl Into<String>) -> Self {
        Self { risk: Some(risk.into()), ..self }
    }

    #[must_use]
    pub fn running(self, command: String) -> Self {
        Self { command: Some(command), ..self }
    }

    #[must_use]
    pub fn manifest(self, manifest: Value) -> Self {
        Self { manifest: Some(manifest), ..self }
    }

    #[must_use]
    pub fn manual(self) -> Self {
        Self { is_manual: true, ..self }
    }
}
