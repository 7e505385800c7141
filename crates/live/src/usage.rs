//! What nodes really use, from metrics.k8s.io.

use std::collections::BTreeMap;

use serde::Deserialize;
use unpend_model::{Resource, Resources};

use crate::Connection;
use crate::wire::Metadata;

impl Connection {
    /// Each node's CPU and memory in use, by its name. `None` if no metrics server answers us.
    pub async fn node_usage(&self) -> Option<BTreeMap<String, Resources>> {
        let list: NodeMetricsList = self.get_json("/apis/metrics.k8s.io/v1beta1/nodes").await.ok()?;
        list.items.into_iter().map(|node| Some((node.metadata.name, node.usage.parse()?))).collect()
    }
}

#[derive(Deserialize)]
struct NodeMetricsList {
    items: Vec<NodeMetrics>,
}

#[derive(Deserialize)]
struct NodeMetrics {
    metadata: Metadata,
    usage: Usage,
}

#[derive(Deserialize)]
struct Usage {
    cpu: String,
    memory: String,
}

impl Usage {
    fn parse(&self) -> Option<Resources> {
        let mut used = Resources::default();
        used.set(&Resource::Cpu, self.cpu.parse().ok()?);
        used.set(&Resource::Memory, self.memory.parse().ok()?);
        Some(used)
    }
}
