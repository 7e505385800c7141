//! Finds the workloads that need a diagnosis.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use unpend_model::{Claim, Cluster, Key, Kind, Owner, Phase, Pod, Refusal, Strategy, Sym, Time, Workload};
use unpend_sim::{admission::quota, rollout};

use crate::Settings;

/// A workload with pods that wait, or that cannot be created.
#[derive(Clone, Debug, PartialEq)]
pub struct Stuck {
    pub namespace: Sym,
    /// The top controller that we can see. A bare pod is its own.
    pub workload: Owner,
    /// By name.
    pub pods: Vec<Arc<Pod>>,
    /// The controller, at or below `workload`, whose pods the API server refuses.
    pub refused: Option<Arc<Workload>>,
    pub since: Time,
    /// Its pods, or its namespace, carry `unpend.dev/ignore`.
    pub ignored: bool,
    pub terminating: bool,
}

/// By namespace and workload.
pub fn stuck_workloads(cluster: &Cluster, settings: &Settings) -> Vec<Stuck> {
    let mut found: BTreeMap<(Sym, Owner), Stuck> = BTreeMap::new();
    let waiting = cluster.pending.unordered().chain(bypassing_the_scheduler(cluster));
    // Replicas share their controller, so the way to the top is walked once for each.
    for pods in waiting.into_group_map_by(|pod| controller_key(pod)).into_values() {
        let (namespace, top) = (&pods[0].key.namespace, cluster.top_owner(pods[0]));
        let maker = maker_of(cluster, pods[0]).filter(|maker| replaces_pending_pods(maker));
        let is_current = maker.map(|maker| rollout::is_current(cluster, maker));
        let current = pods.into_iter().filter(|pod| is_current.as_ref().is_none_or(|is_current| is_current(pod)));
        let current = current.cloned().collect_vec();
        if !current.is_empty() {
            entry(&mut found, cluster, namespace, top).pods.extend(current);
        }
    }
    for (workload, since) in refused(cluster, settings) {
        let top = cluster.top_above(&workload.key.namespace, &workload.as_owner()).clone();
        let stuck = entry(&mut found, cluster, &workload.key.namespace, top);
        (stuck.refused, stuck.since) = (Some(workload.clone()), since);
    }
    found.into_values().update(Stuck::complete).collect()
}

fn controller_key(pod: &Pod) -> (Sym, Option<unpend_model::Shared<Owner>>, Option<Sym>) {
    let owner = pod.owner.clone().filter(|owner| owner.kind != "Node");
    (pod.key.namespace.clone(), owner.clone(), owner.is_none().then(|| pod.key.name.clone()))
}

fn entry<'a>(
    found: &'a mut BTreeMap<(Sym, Owner), Stuck>,
    cluster: &Cluster,
    namespace: &Sym,
    top: Owner,
) -> &'a mut Stuck {
    found.entry((namespace.clone(), top.clone())).or_insert_with(|| {
        let home = cluster.namespaces.named(namespace);
        Stuck {
            namespace: namespace.clone(),
            pods: Vec::new(),
            refused: None,
            since: Time(i64::MAX),
            ignored: home.is_some_and(|home| home.ignored),
            terminating: home.is_some_and(|home| home.terminating)
                || cluster.workload(namespace, &top).is_some_and(|workload| workload.terminating),
            workload: top,
        }
    })
}

impl Stuck {
    /// "Deployment shop/web".
    pub(crate) fn title(&self) -> String {
        format!("{} {}/{}", self.workload.kind, self.namespace, self.workload.name)
    }

    fn complete(&mut self) {
        self.pods.sort_by(|a, b| a.key.name.cmp(&b.key.name));
        self.pods.dedup_by(|a, b| a.key == b.key);
        let since =
            |pod: &Arc<Pod>| pod.notes.verdict.as_ref().map_or(pod.created, |verdict| verdict.since.max(pod.created));
        self.since = self.pods.iter().map(since).fold(self.since, Time::min);
        self.ignored |= !self.pods.is_empty() && self.pods.iter().all(|pod| pod.notes.ignored);
    }
}

/// The workload whose template the pod came from: its controller, or for a Deployment's pod the Deployment.
pub(crate) fn maker_of<'a>(cluster: &'a Cluster, pod: &Pod) -> Option<&'a Arc<Workload>> {
    cluster.workload(&pod.key.namespace, pod.owner.as_ref()?).map(|controller| above_replica_set(cluster, controller))
}

pub(crate) fn above_replica_set<'a>(cluster: &'a Cluster, controller: &'a Arc<Workload>) -> &'a Arc<Workload> {
    let above = controller.owner.as_ref().and_then(|owner| cluster.workload(&controller.key.namespace, owner));
    above.filter(|above| above.kind == Kind::Deployment).unwrap_or(controller)
}

/// Whether a change of template does away with pods that are still pending.
pub(crate) fn replaces_pending_pods(workload: &Workload) -> bool {
    matches!(workload.strategy, Strategy::Rolling { .. } | Strategy::Recreate)
}

/// Pods that were given a node by hand although a claim of theirs waits for the scheduler to choose one.
fn bypassing_the_scheduler(cluster: &Cluster) -> impl Iterator<Item = &Arc<Pod>> {
    let waiting = cluster.unbound_claims.unordered().filter(|claim| waits_for_the_scheduler(cluster, claim));
    waiting.flat_map(move |claim| {
        let residents =
            cluster.claim_users(&claim.key).iter().flat_map(|node| cluster.nodes.host(*node).residents.iter());
        let starting =
            residents.map(|resident| &resident.pod).filter(|pod| pod.phase == Phase::Pending && pod.is_active());
        starting.filter(|pod| pod.claims().any(|(_, key)| key == claim.key))
    })
}

pub(crate) fn waits_for_the_scheduler(cluster: &Cluster, claim: &Claim) -> bool {
    let class = claim.class_name().and_then(|name| cluster.storage_classes.named(name));
    claim.volume.is_none() && claim.selected_node.is_none() && class.is_some_and(|class| class.waits_for_consumer)
}

/// The controllers that lack pods because the API server refuses them, and since when.
fn refused<'a>(cluster: &'a Cluster, settings: &Settings) -> Vec<(&'a Arc<Workload>, Time)> {
    let counted = cluster.replica_sets.unordered().chain(cluster.replication_controllers.unordered());
    let mut suspects = counted.filter(|workload| workload.refusal.is_some()).collect_vec();
    // The other controllers have no condition for it. They send events, which a saved cluster may lack.
    if settings.now.is_some() {
        let events = cluster.events.unordered().filter(|event| event.reason == "FailedCreate");
        suspects.extend(events.filter_map(|event| cluster.workload(&event.key.namespace, &event.about)));
    } else {
        suspects.extend(
            [&cluster.stateful_sets, &cluster.daemon_sets, &cluster.jobs].into_iter().flat_map(|all| all.unordered()),
        );
    }
    let suspects = suspects.into_iter().unique_by(|workload| Arc::as_ptr(workload));
    let lacking = suspects.filter(|workload| missing_pods(cluster, workload) > 0 && !is_superseded(cluster, workload));
    let refused = lacking.filter_map(|workload| match reported_refusal(cluster, workload) {
        Some(refusal) => Some((workload, refusal.since)),
        None => would_be_refused(cluster, workload).then_some((workload, workload.created)),
    });
    refused.sorted_by(|a, b| a.0.key.cmp(&b.0.key)).collect()
}

pub(crate) fn missing_pods(cluster: &Cluster, workload: &Workload) -> usize {
    let pods = cluster.pods.owned_by(&workload.key.namespace, workload.kind.name(), &workload.key.name);
    let wanted = if workload.halted || workload.terminating { 0 } else { workload.wanted() };
    wanted.saturating_sub(pods.into_iter().filter(|pod| pod.phase != Phase::Finished).count())
}

fn is_superseded(cluster: &Cluster, workload: &Arc<Workload>) -> bool {
    let above = above_replica_set(cluster, workload);
    !Arc::ptr_eq(above, workload)
        && rollout::newest_replica_set(cluster, above).is_some_and(|set| set.key != workload.key)
}

/// What the controller itself has said, unless it has created a pod since.
pub(crate) fn reported_refusal(cluster: &Cluster, workload: &Workload) -> Option<Refusal> {
    if matches!(workload.kind, Kind::ReplicaSet | Kind::ReplicationController) {
        return workload.refusal.clone();
    }
    let Key { namespace, name } = &workload.key;
    let events = cluster.events.owned_by(namespace, workload.kind.name(), name);
    let own = events.into_iter().filter(|event| event.reason == "FailedCreate" && *event.about.uid == *workload.uid);
    let (first, last) = own.minmax_by_key(|event| event.last_seen).into_option()?;
    let pods = cluster.pods.owned_by(namespace, workload.kind.name(), name);
    pods.iter()
        .all(|pod| pod.created <= last.last_seen)
        .then(|| Refusal { message: last.message.clone(), since: first.last_seen })
}

fn would_be_refused(cluster: &Cluster, workload: &Workload) -> bool {
    let waits_its_turn = || {
        let pods = cluster.pods.owned_by(&workload.key.namespace, workload.kind.name(), &workload.key.name);
        workload.kind == Kind::StatefulSet && pods.iter().any(|pod| pod.phase == Phase::Pending)
    };
    rollout::prototype(cluster, workload, None).and_then(|pod| quota::check(cluster, &pod)).is_err()
        && !waits_its_turn()
}
