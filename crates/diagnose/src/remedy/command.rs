//! Turns a plan into words, a command for a POSIX shell, and YAML for Git.

use std::{fmt::Display, sync::Arc};

use itertools::Itertools;
use serde_json::{Value, json};
use unpend_api::Remedy;
use unpend_model::{Key, Kind, Manager, Pod, Workload};

use super::{patch, plan::Plan, trial::Trial};
use crate::{
    Settings,
    disclosure::Disclosure,
    target::{Form, Target},
    words,
};

pub fn remedy(target: &Target, settings: &Settings, plan: &Plan, trial: &Trial) -> Remedy {
    let edit = Edit::of(target, &plan.draft);
    let mut commands = plan.steps.iter().filter_map(|step| step.command.clone()).collect_vec();
    commands.extend(edit.commands);
    if target.form != Form::Job || !edit.changes_pods {
        commands.extend(delete_pending(target, &trial.deleted));
    }
    if trial.needs_nudging {
        commands.extend(nudge(target));
    }
    let is_manual = edit.is_manual || plan.steps.iter().any(|step| step.is_manual) || commands.is_empty();

    // New nodes come last, or pods that the other steps have yet to change would take them.
    // A changed template deletes the pending pods anyway.
    let steps = plan.steps.iter().filter(|step| step.topic != super::RECREATE || !edit.changes_pods);
    let in_order = steps.sorted_by_key(|step| step.is_manual);
    let summaries = in_order.enumerate().map(|(index, step)| match index {
        0 => step.summary.clone(),
        _ => step.summary[..1].to_lowercase() + &step.summary[1..],
    });
    let mut summary = summaries.format(", and ").to_string();
    if target.form == Form::Template && edit.changes_pods && !trial.deleted.is_empty() {
        let pods = words::agree(trial.deleted.len(), "pod", "pods");
        summary += &format!(", and delete the stuck {pods}, which a {} does not replace", target.workload.kind.name());
    }
    let risks = plan.steps.iter().filter_map(|step| step.risk.clone()).chain(evictions(target, settings, plan, trial));
    let risk = edit
        .undone
        .iter()
        .filter(|undone| !undone.is_empty())
        .cloned()
        .chain(risks)
        .chain(edit.risk)
        .chain(trial.idles_after_evicting.then(|| IDLES.to_owned()))
        .unique()
        .join(" ");
    let manifests = plan.steps.iter().filter_map(|step| step.manifest.as_ref()).chain(&edit.manifest);
    Remedy {
        summary: format!("{}{summary}{}.", if edit.undone.is_some() { "In Git: " } else { "" }, edit.ending),
        verified: trial.unknowns.is_empty() && !trial.idles_after_evicting,
        risk: Some(risk).filter(|risk| !risk.is_empty()),
        command: (!is_manual).then(|| commands.join(" &&\n")),
        patch: yaml(manifests),
    }
}

const IDLES: &str = "The scheduler overlooks the going of a pod whose anti-affinity was in the way, so each pod may wait five more minutes.";

/// The change from a workload to its draft.
#[derive(Default)]
pub struct Edit {
    pub commands: Vec<String>,
    pub manifest: Option<Value>,
    /// To follow the summary.
    pub ending: String,
    pub risk: Option<String>,
    /// Who would undo a live patch.
    pub undone: Option<String>,
    pub is_manual: bool,
    changes_pods: bool,
}

impl Edit {
    pub fn of(target: &Target, draft: &Workload) -> Self {
        let Some(spec) = patch::workload_spec(&target.workload, draft) else { return Self::default() };
        let (kind, key) = (target.workload.kind, &target.workload.key);
        let pod_spec = patch::pod_spec(&target.workload.template, &draft.template);
        let mut edit = match target.form {
            Form::Template => {
                let resume = (target.workload.halted && kind == Kind::Deployment)
                    .then(|| kubectl(key, ["rollout", "resume", &reference(kind, key)]));
                let commands = [patch_command(kind, key, &json!({"spec": spec}))].into_iter().chain(resume).collect();
                Self { commands, manifest: Some(manifest(kind, key, json!({"spec": spec}))), ..Self::default() }
            }
            Form::Job => Self::of_job(target, &spec),
            Form::BarePod => Self::of_pod(key, pod_spec),
            Form::Foreign => Self {
                manifest: Some(json!({"spec": pod_spec})),
                ending: format!(", in the pod template of {} {}", target.top.kind, target.top.name),
                is_manual: true,
                ..Self::default()
            },
        };
        edit.changes_pods = draft.template != target.workload.template;
        edit.undone = target.manager.map(|manager| {
            let (tool, when) = match manager {
                Manager::Manifest => {
                    // There is nothing in the cluster to patch, or to create again.
                    (edit.is_manual, edit.ending, edit.risk) = (true, String::new(), None);
                    return String::new();
                }
                Manager::ArgoCd => ("Argo CD", "sync"),
                Manager::Flux => ("Flux", "reconciliation"),
                Manager::Helm => ("Helm", "upgrade"),
            };
            format!(
                "{tool} manages this {}, and would undo a live patch at its next {when}: make the edit in Git.",
                target.top.kind
            )
        });
        edit
    }

    fn of_job(target: &Target, spec: &Value) -> Self {
        let (job, mut fresh) = (&target.workload, json!({"spec": spec}));
        // The generated selector and labels name the old Job's uid.
        if job.template.labels.value("batch.kubernetes.io/controller-uid").is_some() {
            let unset = json!({"labels": {"batch.kubernetes.io/controller-uid": null, "controller-uid": null}});
            (fresh["spec"]["selector"], fresh["spec"]["template"]["metadata"], fresh["metadata"]) =
                (Value::Null, unset.clone(), unset);
        }
        let (kind, key, lasting) = match target.top.known_kind() {
            Some(Kind::CronJob) => (Kind::CronJob, target.key(), json!({"spec": {"jobTemplate": {"spec": spec}}})),
            _ => (Kind::Job, job.key.clone(), json!({"spec": spec})),
        };
        let above = (kind == Kind::CronJob).then(|| patch_command(kind, &key, &lasting));
        Self {
            commands: above
                .into_iter()
                .chain((job.kind == Kind::Job).then(|| recreate(Kind::Job, &job.key, &fresh)))
                .collect(),
            manifest: Some(manifest(kind, &key, lasting)),
            ending: ", and create the Job again, since a Job's template cannot be changed".into(),
            risk: Some("The Job starts over, and any of its pods that are running are stopped.".into()),
            ..Self::default()
        }
    }

    fn of_pod(key: &Key, mut spec: Value) -> Self {
        let manifest = Some(manifest(Kind::Pod, key, json!({"spec": spec})));
        if spec.as_object().is_some_and(|fields| fields.keys().all(|field| field == "tolerations")) {
            return Self {
                commands: vec![patch_command(Kind::Pod, key, &json!({"spec": spec}))],
                manifest,
                ..Self::default()
            };
        }
        if spec.get("priorityClassName").is_some() {
            (spec["priority"], spec["preemptionPolicy"]) = (Value::Null, Value::Null);
        }
        Self {
            commands: vec![recreate(Kind::Pod, key, &json!({"spec": spec}))],
            manifest,
            ending: ", and create the pod again, since that field of a pod cannot be changed".into(),
            risk: Some("A bare pod that is deleted does not come back by itself, so the command first saves it to a temporary file.".into()),
            ..Self::default()
        }
    }
}

fn evictions(target: &Target, settings: &Settings, plan: &Plan, trial: &Trial) -> Option<String> {
    let victims = trial.evicted.iter().filter(|pod| plan.world.top_owner(pod) != target.top).collect_vec();
    let names = Disclosure::new(settings.audience, target.namespace()).pods(victims.iter().copied());
    let bare =
        if victims.iter().any(|pod| pod.owner.is_none()) { " An evicted bare pod does not come back." } else { "" };
    (!victims.is_empty()).then(|| format!("The scheduler evicts {names}, or others like them, to make room.{bare}"))
}

/// By selector where there is one, so that a pod which has found a node meanwhile is left alone.
fn delete_pending(target: &Target, pods: &[Arc<Pod>]) -> Option<String> {
    let key = &pods.first()?.key;
    match unplaced_pods(target).filter(|_| pods.iter().all(|pod| pod.node.is_none())) {
        Some(command) => Some(command),
        None if target.form == Form::BarePod => Some(recreate(Kind::Pod, key, &json!({"metadata": {"uid": null}}))),
        None => Some(kubectl(
            key,
            ["delete".to_owned()].into_iter().chain(pods.iter().map(|pod| reference(Kind::Pod, &pod.key))),
        )),
    }
}

fn unplaced_pods(target: &Target) -> Option<String> {
    let selector = target.workload.selector.as_ref().filter(|selector| !selector.is_empty())?;
    Some(kubectl(
        &target.workload.key,
        ["delete", "pods", "-l", &selector.to_string(), "--field-selector", "spec.nodeName="],
    ))
}

/// Creates the waiting pods again until the rollout is through, since the scheduler would let each wait five minutes.
fn nudge(target: &Target) -> Option<String> {
    let (workload, delete) = (&target.workload, unplaced_pods(target)?);
    let status =
        kubectl(&workload.key, ["rollout", "status", &reference(workload.kind, &workload.key), "--timeout=10s"]);
    Some(format!("for try in $(seq {}); do {status} && break; {delete}; done", 10 * workload.wanted().max(3)))
}

/// Every word is quoted, so that nothing from the cluster can act on the shell.
pub fn kubectl(about: &Key, words: impl IntoIterator<Item = impl Display>) -> String {
    let scope = (!about.namespace.is_empty()).then(|| ["-n".to_owned(), about.namespace.to_string()]);
    let words = words.into_iter().map(|word| word.to_string()).chain(scope.into_iter().flatten());
    let quoted = words.map(|word| match word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,:".contains(c)) {
        true if !word.is_empty() => word,
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    });
    format!("kubectl {}", quoted.format(" "))
}

/// `deployment/web`. With the kind in front, no name can pass for a flag.
pub fn reference(kind: Kind, key: &Key) -> String {
    format!("{}/{}", kind.name().to_lowercase(), key.name)
}

pub fn patch_command(kind: Kind, key: &Key, patch: &Value) -> String {
    kubectl(key, ["patch", &reference(kind, key), "-p", &patch.to_string()])
}

/// For a change that the object does not allow in place. The file outlives a failure, so nothing is lost.
pub fn recreate(kind: Kind, key: &Key, patch: &Value) -> String {
    format!(
        "saved=$(mktemp) &&\n{} > \"$saved\" &&\nkubectl replace --force -f \"$saved\"",
        edited_copy(kind, key, patch)
    )
}

/// Prints the object with a patch applied, and changes nothing.
pub fn edited_copy(kind: Kind, key: &Key, patch: &Value) -> String {
    let get = kubectl(key, ["get", &reference(kind, key), "-o", "yaml"]);
    let edit = kubectl(&Key::default(), ["patch", "--local", "-f", "-", "-o", "yaml", "-p", &patch.to_string()]);
    format!("{get} | {edit}")
}

/// `body` with the names that kustomize needs to apply it as a patch.
pub fn manifest(kind: Kind, key: &Key, mut body: Value) -> Value {
    (body["apiVersion"], body["kind"], body["metadata"]["name"]) =
        (json!(kind.api_version()), json!(kind.name()), json!(*key.name));
    if kind.is_namespaced() {
        body["metadata"]["namespace"] = json!(*key.namespace);
    }
    body
}

pub fn yaml<'a>(manifests: impl IntoIterator<Item = &'a Value>) -> Option<String> {
    let documents = manifests.into_iter().filter_map(|manifest| serde_saphyr::to_string(manifest).ok()).join("---\n");
    Some(documents).filter(|documents| !documents.is_empty())
}

pub fn node_references(names: impl Iterator<Item = impl Display>) -> Vec<String> {
    names.map(|name| format!("node/{name}")).collect()
}

/// "the pod" or "the pods", for a summary.
pub fn its_pods(draft: &Workload) -> &'static str {
    words::agree(draft.wanted(), "the pod", "the pods")
}
