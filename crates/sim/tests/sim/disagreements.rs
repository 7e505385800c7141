//! What the real scheduler taught us in the differential test, each in the smallest cluster that shows it.

use unpend_sim::{
    Plugin, Unknown,
    self_check::{Agreement, compare},
};

use crate::scene::{Scene, node, nominated, object, pod};

fn pinned_to(node: &str) -> String {
    let term = format!("{{matchFields: [{{key: metadata.name, operator: In, values: [{node}]}}]}}");
    format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{term}]}}}}}}"
    )
}

fn avoiding(id: &str) -> String {
    let term = format!("{{topologyKey: id, labelSelector: {{matchLabels: {{id: {id}}}}}}}");
    format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

fn agrees(scene: &Scene, said: &str) -> bool {
    let attempt = scene.attempt();
    compare(&attempt, &attempt.failures(), said) == Agreement::Agrees
}

#[test]
fn the_fit_score_counts_pod_level_resources_only_once_the_pod_is_placed() {
    let spec = "resources: {requests: {cpu: 2, memory: 2Gi}}, containers: [{name: c}]";
    let scene = Scene::new(&[node("n1"), node("n2"), pod("old", &format!("nodeName: n2, {spec}")), pod("new", spec)]);
    assert_eq!(scene.scores("NodeResourcesFit"), [96, 46]);
}

#[test]
fn the_fit_score_of_1_31_takes_a_placed_sidecar_for_an_init_container() {
    let half = "resources: {requests: {cpu: 1, memory: 1Gi}}";
    let old = format!("nodeName: n1, initContainers: [{{restartPolicy: Always, {half}}}], containers: [{{{half}}}]");
    let scene = || Scene::new(&[node("n1"), pod("old", &old), pod("new", "")]);
    assert_eq!(scene().on("1.31.4").scores("NodeResourcesFit"), [75]);
    assert_eq!(scene().on("1.32.3").scores("NodeResourcesFit"), [50]);
}

#[test]
fn the_host_ports_of_sidecars_count_from_1_34() {
    let port = "ports: [{containerPort: 80, hostPort: 80}]";
    let (sidecar, main) =
        (format!("initContainers: [{{restartPolicy: Always, {port}}}]"), format!("containers: [{{{port}}}]"));
    for (old, new) in [(&sidecar, &main), (&main, &sidecar)] {
        let scene = || Scene::new(&[node("n1"), pod("old", &format!("nodeName: n1, {old}")), pod("new", new)]);
        assert_eq!(scene().on("1.33.4").feasible(), ["n1"]);
        assert!(scene().on("1.34.3").feasible().is_empty());
    }
}

#[test]
fn a_nominated_pods_anti_affinity_counts_only_when_another_term_is_in_play() {
    let scene = |spec: &str| Scene::new(&[node("n1"), nominated("other", "n1", &avoiding("new")), pod("new", spec)]);
    assert_eq!(scene("").feasible(), ["n1"]);
    assert!(scene(&avoiding("nobody")).feasible().is_empty());
}

#[test]
fn a_nominated_pod_does_not_hold_a_read_write_once_pod_claim() {
    let mount = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
    let scene = Scene::new(&[
        node("n1"),
        object("storage.k8s.io/v1", "StorageClass", "c", "provisioner: p, volumeBindingMode: WaitForFirstConsumer"),
        object("v1", "PersistentVolumeClaim", "data", "spec: {storageClassName: c, accessModes: [ReadWriteOncePod]}"),
        nominated("other", "n1", mount),
        pod("new", mount),
    ]);
    assert_eq!(scene.feasible(), ["n1"]);
}

#[test]
fn a_pinned_pods_message_also_names_the_plugin_that_failed_on_its_nominated_node() {
    let spec = format!("{}, containers: [{{resources: {{requests: {{cpu: 5}}}}}}]", pinned_to("n1"));
    let scene = Scene::new(&[node("n1"), node("n2"), nominated("new", "n1", &spec)]);
    let said = "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn't satisfy plugin(s) [NodeAffinity NodeResourcesFit].";
    assert_eq!(scene.message(), said);
    assert!(agrees(&scene, &said.replace(" NodeResourcesFit", "")));
}

#[test]
fn a_pod_pinned_to_a_node_that_is_gone_gets_no_reason_on_1_31() {
    let scene = Scene::new(&[node("n1"), pod("new", &pinned_to("gone"))]).on("1.31.4");
    assert_eq!(scene.message(), "0/1 nodes are available:");
    assert!(agrees(
        &scene,
        "0/1 nodes are available: preemption: 0/1 nodes are available: 1 Preemption is not helpful."
    ));
    assert!(!agrees(&scene, "0/1 nodes are available: 1 Too many pods."));
}

#[test]
fn the_message_about_a_missing_volume_is_unknown_without_the_plugin_that_gives_it() {
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeName: gone}, \
                 metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}}";
    let mount = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
    let mut scene = Scene::new(&[node("n1"), claim.into(), pod("new", mount)]);
    assert_eq!(scene.message(), "0/1 nodes are available: persistentvolume \"gone\" not found.");
    scene.profile.pre_filters.retain(|plugin| *plugin != Plugin::VolumeZone);
    assert!(matches!(scene.attempt().unknowns(), [Unknown::Unmodelled(_)]));
}
