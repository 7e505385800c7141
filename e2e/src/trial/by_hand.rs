//! Follows a remedy that has no command as a person would: from its words and its YAML.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::scenario::{HOST, Scenario, ZONE};
use crate::{
    Cluster,
    objects::{self, text},
};

pub(super) async fn follow(cluster: &Cluster, scenario: &Scenario, remedy: &Value) -> Result<()> {
    let nodes = new_nodes(scenario, text(&remedy["summary"]))?;
    let edits = objects::parse(text(&remedy["patch"]))?;
    ensure!(!nodes.is_empty() || !edits.is_empty(), "it has no command, no YAML and no nodes to add");
    for edit in &edits {
        let (api, name) = (cluster.api_of(edit).await?, text(&edit["metadata"]["name"]));
        match api.get_opt(name).await? {
            Some(_) => drop(api.patch(name, &Default::default(), &kube::api::Patch::Strategic(edit)).await?),
            None => drop(cluster.create(edit).await?),
        }
    }
    if !edits.is_empty() && scenario.workload.kind == "StatefulSet" {
        // As everyone who runs one knows, it does not replace a stuck pod by itself.
        cluster.settle().await?;
        cluster
            .kubectl(&["delete", "pods", "-n", &scenario.workload.namespace, "--field-selector=spec.nodeName="])
            .await?
            .ok()?;
    }
    // A summary names its new nodes last.
    cluster.settle().await?;
    cluster.apply_all(&nodes).await
}

/// Reads clauses such as "2 nodes in zone za like n1 (4 CPU and 16Gi memory allocatable), labelled pool=gpu".
fn new_nodes(scenario: &Scenario, summary: &str) -> Result<Vec<Value>> {
    let mut nodes = Vec::new();
    for clause in summary.trim_end_matches('.').split(", and ") {
        let words: Vec<_> = clause.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
        let words = words.strip_prefix(&["Add"]).or(words.strip_prefix(&["add"])).unwrap_or(&words);
        let [count, "node" | "nodes", ..] = words else { continue };
        let after = |word| words.windows(2).find(|pair| pair[0] == word).map(|pair| pair[1]);
        let before = |word| words.windows(2).find(|pair| pair[1] == word).map(|pair| pair[0]);

        let mut node = match after("like") {
            Some(name) => scenario.node(name).with_context(|| format!("there is no node {name}"))?.clone(),
            None => {
                let (cpu, memory) = before("CPU").zip(before("memory")).context("it gives no size")?;
                objects::node("", after("zone").context("it gives no zone")?, cpu, memory)
            }
        };
        node["spec"]["unschedulable"] = json!(false);
        if let Some(zone) = after("zone") {
            node["metadata"]["labels"][ZONE] = json!(zone);
        }
        for (key, value) in words.iter().filter_map(|word| word.split_once('=')) {
            node["metadata"]["labels"][key] = json!(value);
        }
        for _ in 0..count.parse()? {
            node["metadata"]["name"] = json!(format!("added-{}", nodes.len()));
            node["metadata"]["labels"][HOST] = node["metadata"]["name"].clone();
            nodes.push(node.clone());
        }
    }
    Ok(nodes)
}
