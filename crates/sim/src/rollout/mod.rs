//! The workload controllers, played to the end against the simulated scheduler. A placed pod is taken to become ready.

mod daemon_set;
mod deployment;
mod stateful_set;

use std::sync::Arc;

pub use daemon_set::daemon_nodes;
use unpend_model::{Cluster, Key, Kind, Pod, Shared, Strategy, Sym, Workload};

use crate::{
    Placer,
    admission::{self, Refusal},
};

/// A workload on its way from the pods that it has to the pods that it wants.
pub struct Rollout<'a> {
    pub workload: &'a Workload,
    /// What each new pod is a copy of; see [`prototype`].
    pub prototype: Result<Pod, Refusal>,
    /// Active pods that match the template.
    pub current: Vec<Arc<Pod>>,
    /// Active pods that do not. Those with a node are replaced in this order, as far as the controller leaves it open.
    pub old: Vec<Arc<Pod>>,
}

/// How a rollout ended.
#[derive(Default)]
pub struct Outcome {
    /// A pod that fits nowhere. It is left pending in the placer's cluster.
    pub stuck: Option<Arc<Pod>>,
    pub refusal: Option<Refusal>,
    /// How many pods are then Pending or refused.
    pub unplaced: usize,
    /// Whether a new pod ever had to wait for an old one to go, so that their order may have mattered.
    pub waited: bool,
}

impl Outcome {
    pub fn is_complete(&self) -> bool {
        self.stuck.is_none() && self.refusal.is_none()
    }
}

impl<'a> Rollout<'a> {
    /// The rollout as it stands: the template in the cluster, and whichever pods have yet to follow it.
    pub fn under_way(cluster: &Cluster, workload: &'a Workload) -> Self {
        let (current, old): (Vec<_>, _) = active_pods(cluster, workload).partition(is_current(cluster, workload));
        let revision = revision_label(workload.kind).and_then(|key| current.first()?.labels.value(key)).cloned();
        Self { workload, prototype: prototype(cluster, workload, revision), current, old }
    }

    /// The rollout that a change to the template starts, with every pod out of date.
    pub fn afresh(cluster: &Cluster, workload: &'a Workload) -> Self {
        let old = active_pods(cluster, workload).collect();
        Self { workload, prototype: prototype(cluster, workload, None), current: Vec::new(), old }
    }

    pub fn play(self, placer: &mut Placer) -> Outcome {
        self.run(placer).outcome
    }

    /// [`Self::play`], which also creates the pods for which it lets one stuck pod speak.
    pub fn play_in_full(self, placer: &mut Placer) -> Outcome {
        let mut run = self.run(placer);
        let workload = run.rollout.workload;
        if run.outcome.stuck.is_some() && !matches!(workload.kind, Kind::StatefulSet | Kind::DaemonSet) {
            let is_current = is_current(run.placer.cluster(), workload);
            let waiting =
                active_pods(run.placer.cluster(), workload).filter(|pod| pod.node.is_none() && is_current(pod));
            for _ in waiting.count()..run.outcome.unplaced {
                run.outcome.refusal = run.next_pod(|_, _| {}).and_then(|pod| run.placer.create(pod)).err();
                if run.outcome.refusal.is_some() {
                    break;
                }
            }
        }
        run.outcome
    }

    fn run<'b, 'c>(self, placer: &'b mut Placer<'c>) -> Run<'a, 'b, 'c> {
        let workload = self.workload;
        let (cluster, namespace) = (placer.cluster(), &workload.key.namespace);
        let any = cluster.terminating.unordered_in(namespace).next();
        let leaving = any.iter().flat_map(|_| cluster.pods_under(namespace, &workload.as_owner()));
        for key in Vec::from_iter(leaving.filter(|pod| pod.terminating.is_some()).map(|pod| pod.key.clone())) {
            placer.delete(&key);
        }
        let mut run = Run { rollout: self, placer, made: 0, outcome: Outcome::default() };
        match (workload.kind, workload.strategy) {
            (Kind::StatefulSet, _) => stateful_set::play(&mut run),
            (Kind::DaemonSet, _) => daemon_set::play(&mut run),
            (_, Strategy::Rolling { max_surge, max_unavailable }) => {
                deployment::roll(&mut run, max_surge, max_unavailable)
            }
            (_, strategy) => deployment::top_up(&mut run, strategy == Strategy::Recreate),
        }
        run
    }
}

fn active_pods<'a>(cluster: &'a Cluster, workload: &Workload) -> impl Iterator<Item = Arc<Pod>> + use<'a> {
    cluster.pods_under(&workload.key.namespace, &workload.as_owner()).into_iter().filter(|pod| pod.is_active()).cloned()
}

/// A Deployment's newest ReplicaSet.
pub fn newest_replica_set<'a>(cluster: &'a Cluster, deployment: &Workload) -> Option<&'a Arc<Workload>> {
    let sets = cluster.replica_sets.owned_by(&deployment.key.namespace, deployment.kind.name(), &deployment.key.name);
    sets.into_iter().max_by_key(|set| (set.revision, set.created))
}

/// Tells the pods of the workload's newest revision. Where the controller has left no mark, every pod is.
pub fn is_current(cluster: &Cluster, workload: &Workload) -> impl Fn(&Arc<Pod>) -> bool + use<> {
    let newest = (workload.kind == Kind::Deployment).then(|| newest_replica_set(cluster, workload)).flatten();
    let owner = newest.map(|set| set.key.name.clone());
    let label: Option<(Sym, Sym)> = match workload.kind {
        Kind::StatefulSet => workload.update_revision.clone().map(|hash| ("controller-revision-hash".into(), hash)),
        Kind::DaemonSet if workload.revision > 0 => {
            Some(("pod-template-generation".into(), workload.revision.to_string().into()))
        }
        _ => None,
    };
    move |pod| {
        owner.as_ref().is_none_or(|name| pod.owner.as_ref().is_some_and(|own| own.name == *name))
            && label.as_ref().is_none_or(|(key, value)| pod.labels.get(key).is_none_or(|own| own == value))
    }
}

/// The label in which a controller records which template a pod came from.
pub fn revision_label(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Deployment => Some(Workload::TEMPLATE_HASH),
        Kind::StatefulSet | Kind::DaemonSet => Some("controller-revision-hash"),
        _ => None,
    }
}

/// A pod from the workload's template, after admission. Without `revision`, it is of one that no pod has yet.
pub fn prototype(cluster: &Cluster, workload: &Workload, revision: Option<Sym>) -> Result<Pod, Refusal> {
    let mut pod = unadmitted(workload, revision);
    admission::admit(cluster, &mut pod).map(|()| pod)
}

/// The pod as its controller sends it to the API server.
pub fn unadmitted(workload: &Workload, revision: Option<Sym>) -> Pod {
    let template = &workload.template;
    let mut pod = Pod {
        key: workload.key.clone(),
        labels: template.labels.clone(),
        owner: Some(Shared::new(workload.as_owner())),
        volumes: template.volumes.clone(),
        node: template.node.clone(),
        ..Pod::default()
    };
    if let Some(key) = revision_label(workload.kind) {
        pod.labels = pod.labels.with(key, revision.unwrap_or_else(|| "next".into()));
    }
    if matches!(workload.kind, Kind::Job | Kind::CronJob) && pod.labels.value("job-name").is_none() {
        let name = &workload.key.name;
        pod.labels = pod.labels.with("job-name", name.clone()).with("batch.kubernetes.io/job-name", name.clone());
    }
    let mut spec = (*template.spec).clone();
    if workload.kind == Kind::DaemonSet {
        daemon_set::add_tolerations(&mut spec);
    }
    pod.set_spec(spec);
    pod
}

/// A rollout being played.
struct Run<'a, 'b, 'c> {
    rollout: Rollout<'a>,
    placer: &'b mut Placer<'c>,
    made: usize,
    outcome: Outcome,
}

impl Run<'_, '_, '_> {
    /// A copy of the prototype, after `adapt` has made it the controller's.
    fn next_pod(&mut self, adapt: impl FnOnce(&mut Pod, &mut Placer)) -> Result<Pod, Refusal> {
        let mut pod = self.rollout.prototype.clone()?;
        pod.key = self.unused_key();
        adapt(&mut pod, self.placer);
        pod.uid = pod.key.name.as_str().into();
        Ok(pod)
    }

    /// Creates the next pod, and says whether it has a node. If not, it or its refusal goes into the outcome.
    fn start(&mut self, adapt: impl FnOnce(&mut Pod, &mut Placer)) -> bool {
        let launched = self.next_pod(adapt).and_then(|pod| self.placer.launch(pod));
        self.outcome.refusal = launched.as_ref().err().cloned();
        launched.is_ok_and(|(pod, node)| {
            self.outcome.stuck = node.is_none().then_some(pod);
            node.is_some()
        })
    }

    fn unused_key(&mut self) -> Key {
        loop {
            self.made += 1;
            let own = &self.rollout.workload.key;
            let key = own.sibling(&format!("{}-new-{}", own.name, self.made).into());
            if self.placer.cluster().pods.get(&key).is_none() {
                return key;
            }
        }
    }

    /// Says whether the pod has a node now. If not, it goes into the outcome.
    fn place(&mut self, pod: &Arc<Pod>) -> bool {
        let placed = self.placer.place(pod).is_some();
        self.outcome.stuck = (!placed).then(|| pod.clone());
        placed
    }

    /// A preemption may have taken it.
    fn exists(&self, pod: &Pod) -> bool {
        self.placer.cluster().pods.get(&pod.key).is_some()
    }
}
