//! A small cluster in a few lines, and its pod `new` put to the simulator.

use unpend_model::{Cluster, Key, NodeSet, Pod, Version};
use unpend_sim::{Attempt, Profile, message, score};

pub struct Scene {
    pub cluster: Cluster,
    pub profile: Profile,
}

/// An object in the namespace `default`. `body` holds the fields after `metadata`.
pub fn object(api_version: &str, kind: &str, name: &str, body: &str) -> String {
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}, labels: {{id: {name}}}}}, {body}}}")
}

/// It has 4 CPUs and 4Gi, and its name in the label `id`.
pub fn node(name: &str) -> String {
    object("v1", "Node", name, "status: {allocatable: {cpu: 4, memory: 4Gi, pods: 110}}")
}

pub fn pod(name: &str, spec: &str) -> String {
    object("v1", "Pod", name, &format!("spec: {{{spec}}}"))
}

pub fn nominated(name: &str, node: &str, spec: &str) -> String {
    object("v1", "Pod", name, &format!("spec: {{{spec}}}, status: {{nominatedNodeName: {node}}}"))
}

impl Scene {
    pub fn new(objects: &[String]) -> Self {
        let mut cluster =
            unpend_ingest::cluster_from_text(&format!("---\n{}", objects.join("\n---\n"))).expect("it is valid");
        // What a test leaves out does not exist.
        cluster.coverage_mut().unread.clear();
        Self { cluster, profile: Profile::default() }
    }

    pub fn on(mut self, version: &str) -> Self {
        self.cluster.coverage_mut().version = Version::parse(version);
        self
    }

    pub fn pod(&self, name: &str) -> &Pod {
        self.cluster.pods.get(&Key::new("default", name)).expect("the pod is there")
    }

    pub fn attempt(&self) -> Attempt {
        Attempt::new(&self.cluster, self.pod("new"), &self.profile)
    }

    pub fn names(&self, nodes: &NodeSet) -> Vec<&str> {
        self.cluster.nodes.in_order(nodes).map(|node| self.cluster.nodes.name(node).as_str()).collect()
    }

    pub fn feasible(&self) -> Vec<&str> {
        let attempt = self.attempt();
        assert_eq!(attempt.unknowns(), []);
        self.names(&attempt.failures().feasible)
    }

    pub fn message(&self) -> String {
        let attempt = self.attempt();
        message::predicted(&attempt, &attempt.failures())
    }

    /// On each node, by name.
    pub fn scores(&self, plugin: &str) -> Vec<i64> {
        let nodes = &self.cluster.nodes;
        let scores = score::scores(&self.cluster, self.pod("new"), &self.profile, nodes.all());
        let all = nodes.order().iter().flat_map(|node| scores.by_plugin(*node));
        all.filter(|(name, _)| *name == plugin).map(|(_, score)| score).collect()
    }
}
