//! The workloads that have pods on nodes.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use unpend_model::{Cluster, Kind, Owner, Pod, Sym, Workload};

use crate::{outage::belongs_to_its_node, stuck::maker_of, target::Target};

pub struct Running {
    pub top: Owner,
    /// `None` for a bare pod, and under a controller that we cannot see.
    pub maker: Option<Arc<Workload>>,
    /// By name, and never empty.
    pub pods: Vec<Arc<Pod>>,
}

impl Running {
    /// By namespace and name. Mirror pods are the kubelet's business, and are left out.
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        let placed = cluster.pods.unordered().filter(|pod| pod.is_active() && pod.node.is_some());
        let placed = placed.filter(|pod| pod.owner.as_ref().is_none_or(|owner| owner.kind != "Node"));
        let by_controller =
            placed.into_group_map_by(|pod| (&pod.key.namespace, pod.owner.as_ref().ok_or(&pod.key.name)));
        let mut all: BTreeMap<_, Self> = BTreeMap::new();
        for ((namespace, _), pods) in by_controller {
            let (top, maker) = (cluster.top_owner(pods[0]), maker_of(cluster, pods[0]).cloned());
            let name = (namespace, top.clone(), maker.as_ref().map(|maker| maker.key.name.clone()));
            all.entry(name).or_insert(Self { top, maker, pods: Vec::new() }).pods.extend(pods.into_iter().cloned());
        }
        all.into_values().update(|running| running.pods.sort_by(|a, b| a.key.name.cmp(&b.key.name))).collect()
    }

    pub fn namespace(&self) -> &Sym {
        &self.pods[0].key.namespace
    }

    pub fn target(&self, cluster: &Cluster) -> Target {
        match &self.maker {
            Some(maker) => Target::of_workload(cluster, maker),
            None => Target::of_pod(cluster, &self.pods[0], &self.pods),
        }
    }

    /// Whether its pods are meant to last, and a lost one goes back to the scheduler.
    pub fn is_replaced(&self, cluster: &Cluster) -> bool {
        !self.is_one_off() && self.may_start_again(cluster)
    }

    /// Whether a scheduler may ever be asked for another pod like its own.
    pub fn may_start_again(&self, cluster: &Cluster) -> bool {
        let is_leaving = cluster.namespaces.named(self.namespace()).is_some_and(|home| home.terminating);
        !is_leaving
            && match &self.maker {
                Some(maker) => !maker.terminating && maker.template.node.is_none(),
                None => !belongs_to_its_node(&self.pods[0]),
            }
    }

    /// A bare pod, or a Job's.
    pub fn is_one_off(&self) -> bool {
        self.pods[0].owner.as_ref().is_none_or(|owner| owner.known_kind() == Some(Kind::Job))
    }

    pub fn title(&self) -> String {
        format!("{} {}/{}", self.top.kind, self.namespace(), self.top.name)
    }
}
