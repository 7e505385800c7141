//! The object whose pod spec a person would edit, and what reaches its pods from elsewhere.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{
    Cluster, Container, Key, Kind, Labels, List, Manager, Owner, Phase, Pod, PodSpec, Role, Shared, Strategy, Sym,
    Template, Workload,
};
use unpend_sim::rollout::{self, Rollout};

use crate::stuck::{above_replica_set, maker_of};

#[derive(Clone)]
pub struct Target {
    /// The top controller, which the diagnosis is about.
    pub top: Owner,
    /// What makes the pods. Where that is nothing we know, a stand-in whose template is the pod itself.
    pub workload: Arc<Workload>,
    pub form: Form,
    pub manager: Option<Manager>,
    /// The pod as the template and the built-in admission alone would make it.
    pub expected: Pod,
    /// A real pod of the same revision. Where it differs from `expected`, a webhook has been at work.
    pub sample: Option<Arc<Pod>>,
    /// The pods that a stand-in stands for.
    loose_pods: Vec<Arc<Pod>>,
}

/// How an edit reaches the pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The template can be patched.
    Template,
    /// A Job's template cannot be changed, so the Job is created again.
    Job,
    /// Nor can most of a pod's.
    BarePod,
    /// A controller that we do not know writes the pods, or their workload, and would undo a patch.
    Foreign,
}

impl Target {
    /// `alike` are the pods that a remedy must place when nothing we know would make more; `pod` is one of them.
    pub fn of_pod(cluster: &Cluster, pod: &Arc<Pod>, alike: &[Arc<Pod>]) -> Self {
        if let Some(maker) = maker_of(cluster, pod) {
            let sample = Some(pod.clone()).filter(rollout::is_current(cluster, maker));
            return Self::new(cluster, maker, sample);
        }
        let top = cluster.top_owner(pod);
        Self {
            form: if top.known_kind() == Some(Kind::Pod) { Form::BarePod } else { Form::Foreign },
            top,
            workload: Arc::new(stand_in(pod, alike.len())),
            manager: pod.notes.manager,
            expected: (**pod).clone(),
            sample: Some(pod.clone()),
            loose_pods: alike.to_vec(),
        }
    }

    pub fn of_workload(cluster: &Cluster, workload: &Arc<Workload>) -> Self {
        let maker = above_replica_set(cluster, workload);
        let pods = cluster.pods_under(&maker.key.namespace, &maker.as_owner());
        let is_current = rollout::is_current(cluster, maker);
        Self::new(cluster, maker, pods.into_iter().find(|pod| pod.is_active() && is_current(pod)).cloned())
    }

    fn new(cluster: &Cluster, maker: &Arc<Workload>, sample: Option<Arc<Pod>>) -> Self {
        let top = cluster.top_above(&maker.key.namespace, &maker.as_owner()).clone();
        let revision = rollout::revision_label(maker.kind).and_then(|key| sample.as_ref()?.labels.value(key)).cloned();
        let mut expected = rollout::unadmitted(maker, revision);
        // A pod that would be refused today has still been given its defaults.
        let _ = unpend_sim::admission::admit(cluster, &mut expected);
        Self {
            form: match (top.known_kind(), maker.kind) {
                (None, _) => Form::Foreign,
                (_, Kind::Job | Kind::CronJob) => Form::Job,
                (_, Kind::Pod) => Form::BarePod,
                _ => Form::Template,
            },
            manager: cluster.workload(&maker.key.namespace, &top).and_then(|top| top.manager),
            top,
            workload: maker.clone(),
            expected,
            sample,
            loose_pods: Vec::new(),
        }
    }

    pub fn namespace(&self) -> &Sym {
        &self.workload.key.namespace
    }

    pub fn key(&self) -> Key {
        self.workload.key.sibling(&self.top.name)
    }

    /// The spec as it is written.
    pub fn written(&self) -> &PodSpec {
        &self.workload.template.spec
    }

    /// Whether the template is known apart from the pod.
    pub fn has_template(&self) -> bool {
        self.loose_pods.is_empty()
    }

    /// The path, in the top controller, of a field of the pod's spec. Empty for a kind that we do not know.
    pub fn field(&self, path: &str) -> String {
        match self.top.known_kind() {
            Some(Kind::Pod) => format!("spec.{path}"),
            Some(Kind::CronJob) => format!("spec.jobTemplate.spec.template.spec.{path}"),
            Some(_) => format!("spec.template.spec.{path}"),
            None => String::new(),
        }
    }

    /// The labels that tell its pods from other workloads'.
    pub fn identity(&self) -> Labels {
        let selected = self.workload.selector.as_ref().map(|selector| &selector.labels);
        let own = selected.filter(|labels| labels.iter().any(|(key, _)| !is_generated(key)));
        let labels = own.unwrap_or(&self.workload.template.labels).iter().filter(|(key, _)| !is_generated(key));
        labels.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// What follows if `draft` is applied in `world`. A Job or a bare pod that changes is created again.
    pub fn rollout<'a>(&self, world: &Cluster, draft: &'a Workload) -> Rollout<'a> {
        let changed = draft.template != self.workload.template;
        if !self.has_template() {
            let pods = self.loose_pods.iter().filter_map(|pod| world.pods.get(&pod.key)).cloned().collect();
            let (current, old) = if changed { (Vec::new(), pods) } else { (pods, Vec::new()) };
            return Rollout { workload: draft, prototype: rollout::prototype(world, draft, None), current, old };
        }
        let mut rollout = if changed { Rollout::afresh(world, draft) } else { Rollout::under_way(world, draft) };
        rollout.prototype = rollout.prototype.map(|pod| self.inject(pod));
        rollout
    }

    /// Whatever a webhook did to the sample, it is taken to do to the next pod too.
    pub fn inject(&self, mut pod: Pod) -> Pod {
        let Some(sample) = self.sample.as_ref().filter(|sample| sample.spec != self.expected.spec) else { return pod };
        let (real, expected, mut spec) = (&sample.spec, &self.expected.spec, (*pod.spec).clone());
        spec.containers = spec.containers.edited(|all| {
            for container in &real.containers {
                let written = expected.containers.iter().find(|known| known.name == container.name);
                match (written, all.iter_mut().find(|own| own.name == container.name)) {
                    (None, None) => all.push(container.clone()),
                    (Some(written), Some(own)) if Self::overrides_requests(sample, written, container) => {
                        (own.requests, own.limits) = (container.requests.clone(), container.limits.clone());
                    }
                    _ => {}
                }
            }
            all.sort_by_key(|container| container.role == Role::Main);
        });
        let added = real.node_selector.iter().filter(|(key, value)| expected.node_selector.get(key) != Some(value));
        spec.node_selector =
            spec.node_selector.merged(&added.map(|(key, value)| (key.clone(), value.clone())).collect());
        spec.tolerations = extended(&spec.tolerations, &real.tolerations, &expected.tolerations, Clone::clone);
        spec.pod_terms =
            extended(&spec.pod_terms, &real.pod_terms, &expected.pod_terms, |t| (t.rule, t.topology_key.clone()));
        spec.spread =
            extended(&spec.spread, &real.spread, &expected.spread, |rule| (rule.required, rule.topology_key.clone()));
        if real.node_affinity != expected.node_affinity && self.workload.kind != Kind::DaemonSet {
            spec.node_affinity.clone_from(&real.node_affinity);
        }
        if real.scheduler != expected.scheduler {
            spec.scheduler.clone_from(&real.scheduler);
        }
        pod.set_spec(spec);
        pod
    }

    /// A LimitRange only fills gaps, so figures that it has since stopped giving are no one's override. Nor
    /// is a gap that it has since begun to fill.
    fn overrides_requests(sample: &Pod, expected: &Container, real: &Container) -> bool {
        real.requests.iter().any(|(resource, amount)| expected.requests.get(resource) != Some(amount))
            && (sample.notes.limit_ranger.is_none() || sample.notes.vertical_autoscaler.is_some())
    }
}

/// Whether a controller sets the label, to a value that nobody could write in advance.
pub fn is_generated(key: &Sym) -> bool {
    key.ends_with("controller-uid") || key.ends_with("-hash")
}

/// `own`, and those of `real` that have no counterpart in `expected`.
fn extended<T, K>(own: &List<T>, real: &[T], expected: &[T], likeness: impl Fn(&T) -> K) -> List<T>
where
    T: Clone + Eq + std::hash::Hash + Send + Sync + 'static,
    K: PartialEq,
{
    let mut accounted = expected.iter().map(&likeness).collect_vec();
    let added = real.iter().filter(|item| {
        let counterpart = accounted.iter().position(|known| *known == likeness(item));
        counterpart.map(|at| accounted.swap_remove(at)).is_none()
    });
    own.iter().chain(added).cloned().collect()
}

/// A workload whose template is the pod.
pub fn stand_in(pod: &Pod, replicas: usize) -> Workload {
    Workload {
        kind: Kind::Pod,
        key: pod.key.clone(),
        uid: pod.uid.clone(),
        owner: None,
        created: pod.created,
        terminating: false,
        manager: pod.notes.manager,
        replicas: replicas.try_into().unwrap_or(i32::MAX),
        replicas_given: false,
        selector: None,
        template: Template {
            labels: pod.labels.clone(),
            spec: Shared::clone(&pod.spec),
            volumes: pod.volumes.clone(),
            node: pod.node.clone().filter(|_| pod.phase == Phase::Pending),
        },
        strategy: Strategy::Recreate,
        claim_templates: List::default(),
        first_ordinal: 0,
        starts_all_at_once: false,
        halted: false,
        revision: 0,
        update_revision: None,
        refusal: None,
    }
}
