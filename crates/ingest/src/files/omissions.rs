//! The gaps that saved input gives away, although it does not record what was read.

use std::collections::{BTreeMap, BTreeSet};

use unpend_model::{Claim, Cluster, Coverage, Kind, Pod};

/// Adds what the objects show to be missing.
pub(super) fn note(cluster: &Cluster, lists: &TypedLists, coverage: &mut Coverage) {
    let missing = [
        (Kind::Node, "the pods speak of nodes", lacks_nodes(cluster)),
        (Kind::PersistentVolumeClaim, "pods use claims", lacks_claims(cluster)),
        (Kind::PersistentVolume, "claims are bound to volumes", lacks_volumes(cluster)),
        (Kind::StorageClass, "claims name storage classes", lacks_classes(cluster)),
    ];
    for (kind, sign, is_missing) in missing {
        if is_missing && !lists.has(kind) {
            let why = format!("{sign} and the input has none; add the output of `{}`", command_for(kind));
            coverage.unread.entry(kind).or_insert(why);
        }
    }
    if lists.are_a_partial_dump() {
        let namespaces: BTreeSet<_> = cluster.pods.unordered().map(|pod| pod.key.namespace.as_str()).collect();
        let seen = Vec::from_iter(namespaces.into_iter().take(10)).join(", ");
        coverage.gaps.insert(format!(
            "This cluster-info dump covers only some namespaces (it has pods of: {}), so nodes look emptier than they \
             are; take it with `kubectl cluster-info dump --all-namespaces`, or use `unpend snapshot`.",
            if seen.is_empty() { "none" } else { &seen }
        ));
    }
}

/// The command that saves every object of a kind.
pub(super) fn command_for(kind: Kind) -> String {
    format!("kubectl get {}{} -o json", kind.plural(), if kind.is_namespaced() { " -A" } else { "" })
}

/// Lists such as `PodList`, which name their kind even when they are empty.
#[derive(Default)]
pub(super) struct TypedLists(BTreeMap<Kind, Vec<usize>>);

impl TypedLists {
    pub fn note(&mut self, kind: Kind, items: usize) {
        self.0.entry(kind).or_default().push(items);
    }

    fn has(&self, kind: Kind) -> bool {
        self.0.contains_key(&kind)
    }

    /// `cluster-info dump` writes these lists for each namespace that it covers, without naming it. One that covers all
    /// has the four built-in namespaces, of which kube-public and kube-node-lease hold no pods.
    fn are_a_partial_dump(&self) -> bool {
        let Some(pod_lists) = self.0.get(&Kind::Pod) else { return false };
        let is_dump = [Kind::Event, Kind::ReplicationController, Kind::Service].into_iter().all(|kind| self.has(kind));
        let covers_all = pod_lists.len() >= 4 && pod_lists.iter().filter(|pods| **pods == 0).count() >= 2;
        is_dump && !self.has(Kind::Namespace) && !covers_all
    }
}

fn scheduler_said(pod: &Pod, words: &str) -> bool {
    pod.notes.verdict.as_ref().is_some_and(|verdict| verdict.message.contains(words))
}

fn lacks_nodes(cluster: &Cluster) -> bool {
    cluster.nodes.all().is_empty()
        && !cluster.pending.unordered().any(|pod| scheduler_said(pod, "no nodes available"))
        && cluster.pods.unordered().any(|pod| pod.node.is_some() || scheduler_said(pod, "nodes are available"))
}

/// A claim that the scheduler could not find either is absent from the cluster, and not only from the input.
fn lacks_claims(cluster: &Cluster) -> bool {
    let expects_claim = |pod: &Pod| {
        pod.is_active()
            && pod.claims().next().is_some()
            && !pod.claims().any(|(_, claim)| scheduler_said(pod, &format!("\"{}\" not found", claim.name)))
    };
    cluster.claims.is_empty() && cluster.pods.unordered().any(|pod| expects_claim(pod))
}

fn lacks_volumes(cluster: &Cluster) -> bool {
    cluster.volumes.is_empty() && cluster.claims.unordered().any(|claim| claim.bound_volume().is_some() && !claim.lost)
}

/// A class needs no object to pair claims with static volumes, and an event may say that it really does not exist.
fn lacks_classes(cluster: &Cluster) -> bool {
    if !cluster.storage_classes.is_empty() {
        return false;
    }
    let unbound = cluster.claims.unordered().filter(|claim| claim.bound_volume().is_none());
    let named: BTreeSet<_> = unbound.filter_map(|claim| Claim::class_name(claim)).collect();
    named.into_iter().any(|class| {
        let not_found = format!("\"{class}\" not found");
        !cluster.spare_volumes.unordered().any(|volume| volume.class.as_ref() == Some(class))
            && !cluster.events.unordered().any(|event| event.message.contains(&not_found))
    })
}
