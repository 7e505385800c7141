//! Another workload's anti-affinity: change it there, wait for that rollout, and create the pending pods again.

use itertools::Itertools;
use unpend_api::Remedy;
use unpend_model::{Kind, Pod, PodTerm, Rule, Shared, Strategy};
use unpend_sim::Check;

use super::{
    Stall,
    affinity::{self, Rewrite},
    command::{self, Edit},
    plan::{Harm, Plan, Step},
    trial::Trial,
};
use crate::{
    cause::{affinity::selector, anti_affinity::repelling_pods},
    disclosure::Disclosure,
    target::{Form, Target},
};

pub fn propose(stall: &Stall) -> Vec<Plan> {
    let (case, opened) = (stall.case, stall.opened_by(&Check::ExistingAntiAffinity));
    if opened.is_empty() {
        return Vec::new();
    }
    let Some((pod, term, _)) = repelling_pods(case, &opened).into_iter().find(|(pod, ..)| !case.is_own(pod)) else {
        return Vec::new();
    };
    let other = Target::of_pod(&stall.plan.world, pod, std::slice::from_ref(pod));
    let Some(written) = written_term(&other, pod, term) else { return Vec::new() };
    let rewrites = affinity::loosened(written, &other.identity(), &pod.labels);
    rewrites.into_iter().filter_map(|rewrite| rolled_out(stall, &other, written, rewrite)).collect()
}

/// The term in the template, if a patch there reaches the running pods.
fn written_term<'a>(other: &'a Target, pod: &Pod, term: &Shared<PodTerm>) -> Option<&'a Shared<PodTerm>> {
    let rolls = other.form == Form::Template && other.workload.strategy != Strategy::OnDelete;
    let index = pod.spec.terms(Rule::AntiAffinity).position(|known| known == term).filter(|_| rolls)?;
    other.written().terms(Rule::AntiAffinity).nth(index)
}

fn rolled_out(stall: &Stall, other: &Target, written: &Shared<PodTerm>, (new, step): Rewrite) -> Option<Plan> {
    let case = stall.case;
    let theirs =
        Plan::new(&stall.plan.world, other).editing(step.clone(), |spec| affinity::replace(spec, written, new));
    let trial = Trial::run(other, case.settings, &theirs);
    if trial.obstacle.is_some() || trial.needs_nudging || !trial.unknowns.is_empty() || !trial.evicted.is_empty() {
        return None;
    }
    let (kind, key): (Kind, _) = (other.workload.kind, &other.workload.key);
    let edit = Edit::of(other, &theirs.draft);
    let wait = command::kubectl(key, ["rollout", "status", &command::reference(kind, key)]);
    // A Deployment's rollout is over while its last old pods still terminate, and still repel.
    let revision = other.sample.as_ref().and_then(|pod| pod.labels.value(unpend_model::Workload::TEMPLATE_HASH));
    let gone = revision.filter(|_| kind == Kind::Deployment).map(|hash| {
        command::kubectl(
            key,
            ["wait", "--for=delete", "pod", "-l", &format!("pod-template-hash={hash}"), "--timeout=5m"],
        )
    });
    let commands = edit.commands.iter().chain([&wait]).chain(&gone).join(" &&\n");
    let summary = |reader: &Disclosure| {
        step.summary.replace(
            "{term}",
            &format!(
                "the anti-affinity term ({}) of {}",
                selector(written),
                reader.workload(other.namespace(), &other.top)
            ),
        )
    };
    let risk =
        edit.undone.iter().chain(&step.risk).map(String::as_str).chain(["That workload's pods restart."]).join(" ");
    let for_its_owner = Remedy {
        summary: summary(&Disclosure::new(case.settings.audience, other.namespace())) + ".",
        verified: false,
        risk: Some(format!(
            "{risk} The pods that it blocked may need five more minutes, unless they are created again."
        )),
        command: Some(commands.clone()),
        patch: command::yaml(&edit.manifest),
    };
    let (topic, harm) = (format!("{} {key}", step.topic), step.harm.max(Harm::Restart));
    let mut own = match case.disclosure.shows(other.namespace()) {
        true => Step {
            manifest: edit.manifest,
            ..Step::new(topic, harm, summary(&case.disclosure)).risk(risk).running(commands)
        },
        false => {
            let change = step.summary.split(' ').next().unwrap_or_default().to_lowercase();
            let ask = if change == "narrow" || change == "confine" { "narrow" } else { "loosen" };
            let summary = format!(
                "Have the other namespace's owner {ask} that anti-affinity term, as its Blocking diagnosis in `kubectl get sdiag -A` shows"
            );
            Step::new(topic, harm, summary).manual()
        }
    };
    own.theirs = Some((other.namespace().clone(), other.top.clone(), for_its_owner));
    Some(stall.plan.with(own, |plan| {
        plan.world = trial.world;
        // Seen on 1.34: the scheduler does not try a pod again when the pods that repelled it go.
        plan.recreates_pending = true;
    }))
}
