//! A small random cluster, and a workload with one or two of the troubles that real ones have.

use anyhow::Result;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::trouble::TROUBLES;
use crate::{
    Cluster, Workload,
    objects::{self, text},
};

pub(super) const HOST: &str = "kubernetes.io/hostname";
pub(super) const ZONE: &str = "topology.kubernetes.io/zone";

/// The same seed always gives the same manifests. Where the scheduler breaks a tie, the pods may land differently.
pub struct Scenario {
    pub workload: Workload,
    pub neighbours: Vec<Workload>,
    nodes: Vec<Value>,
    steps: Vec<Vec<Value>>,
}

impl Scenario {
    pub fn generate(seed: u64) -> Self {
        let mut draft = Draft::new(StdRng::seed_from_u64(seed));
        // The first trouble goes round in turn, so that a short run meets as many kinds as it can.
        TROUBLES[seed as usize % TROUBLES.len()](&mut draft);
        if draft.random.random_bool(0.35) {
            draft.pick(TROUBLES)(&mut draft);
        }
        draft.finish()
    }

    /// Empties the cluster and plays the scenario on it.
    pub async fn play(&self, cluster: &Cluster) -> Result<()> {
        cluster.reset().await?;
        for step in &self.steps {
            cluster.apply_all(step).await?;
            cluster.settle().await?;
        }
        Ok(())
    }

    pub fn node(&self, name: &str) -> Option<&Value> {
        self.nodes.iter().find(|node| node["metadata"]["name"] == name)
    }
}

/// A scenario that troubles are still being added to.
pub(super) struct Draft {
    pub random: StdRng,
    pub nodes: Vec<Value>,
    pub policies: Vec<Value>,
    pub neighbours: Vec<Value>,
    pub workload: Value,
    /// Whether an earlier revision is rolled out first.
    pub is_update: bool,
}

impl Draft {
    fn new(random: StdRng) -> Self {
        let mut draft = Self {
            random,
            nodes: Vec::new(),
            policies: vec![objects::namespace("shop"), objects::namespace("ops")],
            neighbours: Vec::new(),
            workload: Value::Null,
            is_update: false,
        };
        let zones = draft.random.random_range(2..=3);
        for index in 0..draft.random.random_range(2..=5) {
            let (cpu, memory) = draft.pick(&[("4", "16Gi"), ("4", "16Gi"), ("8", "32Gi")]);
            let mut node = objects::node(&format!("n{}", index + 1), ["za", "zb", "zc"][index % zones], cpu, memory);
            node["metadata"]["labels"]["pool"] = json!(["general", "compute"][index % 2]);
            node["spec"] = json!({});
            draft.nodes.push(node);
        }
        for name in ["mail", "search"].into_iter().take(draft.random.random_range(0..=2)) {
            let (namespace, cpu) = (draft.pick(&["shop", "ops"]), draft.pick(&["200m", "500m", "1"]));
            draft.neighbours.push(objects::deployment(namespace, name, draft.random.random_range(1..=3), cpu));
        }
        if draft.random.random_bool(0.5) {
            draft.policies.push(json!({
                "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 1000,
            }));
        }
        let web = objects::deployment("shop", "web", draft.random.random_range(1..=3), draft.pick(&["100m", "500m"]));
        draft.workload =
            as_kind(web, draft.pick(&["Deployment", "Deployment", "Deployment", "StatefulSet", "DaemonSet"]));
        draft.workload["spec"]["template"]["metadata"]["labels"]["team"] = json!("shop");
        draft
    }

    fn finish(mut self) -> Scenario {
        // Their own figure keeps a LimitRange's default from stranding the neighbours too.
        for neighbour in &mut self.neighbours {
            neighbour["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = json!("512Mi");
        }
        let mut neighbours: Vec<_> = self.neighbours.iter().map(Workload::of).collect();
        neighbours.dedup();
        let foundations = [self.policies.clone(), self.nodes.clone()].concat();
        let mut steps = vec![foundations, self.neighbours.clone(), vec![self.workload.clone()]];
        if self.is_update {
            self.pod()["containers"][0]["image"] = json!("registry.example/app:v2");
            steps.push(vec![self.workload.clone()]);
        }
        steps.retain(|step| !step.is_empty());
        Scenario { workload: Workload::of(&self.workload), neighbours, nodes: self.nodes, steps }
    }

    pub(super) fn pod(&mut self) -> &mut Value {
        &mut self.workload["spec"]["template"]["spec"]
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    pub(super) fn request(&mut self, resource: &str, choices: &[&str]) {
        self.pod()["containers"][0]["resources"]["requests"][resource] = json!(self.pick(choices));
    }

    pub(super) fn replicas(&mut self, count: usize) {
        if let Some(replicas) = self.workload["spec"].get_mut("replicas") {
            *replicas = json!(count);
        }
    }

    pub(super) fn domains(&self, key: &str) -> usize {
        let values = self.nodes.iter().map(|node| text(&node["metadata"]["labels"][key]));
        values.collect::<std::collections::BTreeSet<_>>().len()
    }
}

pub(super) fn as_kind(mut deployment: Value, kind: &str) -> Value {
    deployment["kind"] = json!(kind);
    if let ("DaemonSet", Some(spec)) = (kind, deployment["spec"].as_object_mut()) {
        spec.remove("replicas");
    }
    deployment
}
