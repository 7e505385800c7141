//! Diagnoses of small clusters, and what must hold of every recorded case.

mod audit;
mod check;
mod devices;
mod every_case;
mod remedies;
mod states;

use unpend_api::DiagnosisStatus;
use unpend_diagnose::{Settings, diagnose, stuck_workloads};
use unpend_model::Cluster;

fn node(name: &str, zone: &str, extra: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}, \
         topology.kubernetes.io/zone: {zone}}}}}, spec: {{{extra}}}, \
         status: {{allocatable: {{cpu: 4, memory: 16Gi, pods: 110}}}}}}"
    )
}

/// `spec` holds the fields that follow the one container.
fn pod_spec(cpu: &str, spec: &str) -> String {
    format!("{{containers: [{{name: app, resources: {{requests: {{cpu: {cpu}}}}}}}], {spec}}}")
}

fn running(name: &str, node: &str, cpu: &str) -> String {
    let spec = pod_spec(cpu, &format!("nodeName: {node}"));
    format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{namespace: shop, name: {name}}}, spec: {spec}, status: {{phase: Running}}}}"
    )
}

const UNSCHEDULABLE: &str = "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, \
                             message: '0/1 nodes are available: 1 Insufficient cpu.'}]}";

/// A Deployment, its ReplicaSet, and its pods: one for each entry of `nodes`, Pending where that is empty.
fn deployment(spec: &str, nodes: &[&str]) -> String {
    let owner = |kind, name| {
        format!("ownerReferences: [{{apiVersion: apps/v1, kind: {kind}, name: {name}, controller: true}}]")
    };
    let body = format!(
        "spec: {{replicas: {}, selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}}, spec: {spec}}}}}",
        nodes.len()
    );
    let controllers = [
        format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{namespace: shop, name: web}}, {body}}}"),
        format!(
            "{{apiVersion: apps/v1, kind: ReplicaSet, metadata: {{namespace: shop, name: web-1, {}}}, {body}}}",
            owner("Deployment", "web")
        ),
    ];
    let pods = nodes.iter().enumerate().map(|(index, node)| {
        let (spec, status) = match *node {
            "" => (spec.to_owned(), UNSCHEDULABLE),
            node => (spec.replacen('{', &format!("{{nodeName: {node}, "), 1), "{phase: Running}"),
        };
        format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{namespace: shop, name: web-1-{index}, labels: {{app: web}}, {}}}, spec: {spec}, status: {status}}}",
            owner("ReplicaSet", "web-1")
        )
    });
    controllers.into_iter().chain(pods).collect::<Vec<_>>().join("\n---\n")
}

fn cluster(objects: &[&str]) -> Cluster {
    unpend_ingest::cluster_from_text(&format!("---\n{}", objects.join("\n---\n"))).expect("the fixture is valid")
}

fn diagnoses(cluster: &Cluster, settings: &Settings) -> Vec<DiagnosisStatus> {
    let stuck = stuck_workloads(cluster, settings);
    stuck.iter().filter_map(|stuck| diagnose(cluster, stuck, settings)).map(|diagnosis| diagnosis.status).collect()
}

fn only(cluster: &Cluster) -> DiagnosisStatus {
    let mut all = diagnoses(cluster, &Settings::default());
    assert_eq!(all.len(), 1, "{all:#?}");
    all.remove(0)
}

fn summaries(status: &DiagnosisStatus) -> Vec<&str> {
    status.remedies.iter().map(|remedy| remedy.summary.as_str()).collect()
}
