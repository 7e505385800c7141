//! Turns a workload that a replay has left stuck into a finding, with fixes that can be made today.

use unpend_api::Remedy;
use unpend_model::{Cluster, Workload};

use super::{Finding, Risk};
use crate::{
    Pattern, Settings, Stuck,
    case::Case,
    cause::Cause,
    diagnosis::refusal_of,
    preemption,
    remedy::{self, Found, plan::Plan},
    target::Target,
    words,
};

pub struct Mishap {
    pub risk: Risk,
    /// What would happen, as a clause.
    pub event: String,
    /// The cluster afterwards.
    pub cluster: Cluster,
    pub stuck: Stuck,
    pub settings: Settings,
    /// For when nothing that we can simulate helps.
    pub advice: Option<&'static str>,
}

impl Mishap {
    /// `None` where we cannot tell that the workload would be stuck, or it would only wait for a while.
    pub fn cause(&self) -> Option<Cause> {
        self.examine(false).map(|(cause, _)| cause)
    }

    /// `target` is the workload as it runs `today`. Without it, no fix is sought.
    pub fn finding(&self, today: &Cluster, target: Option<&Target>) -> Option<Finding> {
        let (cause, mut found) = self.examine(target.is_some())?;
        let settings = Settings { outage: Default::default(), ..self.settings.clone() };
        found.revise(|plan, remedy| made_today(today, target?, &settings, plan, remedy));
        let mut remedies = found.remedies(&cause);
        if remedies.is_empty() {
            remedies.extend(self.advice.map(|advice| Remedy { summary: advice.into(), ..Remedy::default() }));
        }
        let message = format!("{} {}", words::sentence([&self.event]), cause.message());
        let finding = Finding::new(self.risk, &self.stuck.namespace, &self.stuck.workload, message);
        Some(Finding { culprits: cause.root_cause().culprits, remedies, ..finding })
    }

    fn examine(&self, with_fixes: bool) -> Option<(Cause, Found)> {
        let Self { cluster, stuck, .. } = self;
        let settings = &Settings { skips_fixes: !with_fixes, ..self.settings.clone() };
        let (cause, found) = match stuck.pods.first() {
            None => refusal_of(cluster, stuck.refused.as_ref()?, settings),
            Some(pod) => {
                let target = Target::of_pod(cluster, pod, &stuck.pods);
                let case = Case::new(cluster, pod, &target, settings);
                let cause = Cause::of(&case)?;
                let search = || remedy::for_pending(&case, &cause, &preemption::judge(&case, &cause), stuck.pods.len());
                let found = with_fixes.then(search).unwrap_or_default();
                (cause, found)
            }
        };
        (!cause.finding.passing && cause.finding.pattern != Some(Pattern::CannotTell)).then_some((cause, found))
    }
}

/// The plan is proven for after the mishap. It is made before, when there are no Pending pods to delete, and a new
/// template must roll out over those that run.
fn made_today(today: &Cluster, target: &Target, settings: &Settings, plan: &Plan, proven: &Remedy) -> Option<Remedy> {
    // A hole that is made today is gone by the time that it is needed.
    if plan.steps.iter().any(|step| step.topic.starts_with("move ")) {
        return None;
    }
    let (template, strategy) = (plan.draft.template.clone(), plan.draft.strategy);
    let draft = Workload { template, strategy, ..Workload::clone(&target.workload) };
    let now = Plan { draft, steps: plan.steps.clone(), ..Plan::new(today, target) };
    let found = remedy::search(target, settings, vec![now]);
    let (_, remedy) = found.proven().next()?;
    Some(Remedy { verified: remedy.verified && proven.verified, ..remedy.clone() })
}
