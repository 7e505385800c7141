//! The parts of device allocation that the differential test cannot reach: templates, placing, and what is unknown.

use std::sync::Arc;

use unpend_model::{Key, Kind, Pod};
use unpend_sim::{Placer, SchedulerConfig, Unknown, filter::dynamic_resources::supply};

use crate::scene::{Scene, node, object, pod};

const API: &str = "resource.k8s.io/v1";
const ONE: &str = "requests: [{name: gpu, exactly: {deviceClassName: gpu}}]";
const FROM_TEMPLATE: &str = "resourceClaims: [{name: gpu, resourceClaimTemplateName: wish}]";

/// `reach` says which nodes can use it, and `extra` is added to each device.
fn slice(name: &str, reach: &str, devices: usize, extra: &str) -> String {
    let devices = Vec::from_iter((0..devices).map(|number| format!("{{name: d{number}, {extra}}}"))).join(", ");
    let spec =
        format!("driver: gpu.example, pool: {{name: {name}, resourceSliceCount: 1}}, {reach}, devices: [{devices}]");
    object(API, "ResourceSlice", name, &format!("spec: {{{spec}}}"))
}

/// Nodes `n1` to `n3`, and a pod whose template makes these demands.
fn scene(demands: &str, more: &[String]) -> Scene {
    let template = object(API, "ResourceClaimTemplate", "wish", &format!("spec: {{spec: {{devices: {{{demands}}}}}}}"));
    let class = object(API, "DeviceClass", "gpu", "spec: {}");
    Scene::new(&[&[node("n1"), node("n2"), node("n3"), class, template, pod("new", FROM_TEMPLATE)], more].concat())
}

fn replica(scene: &Scene, name: &str) -> Arc<Pod> {
    Arc::new(Pod { key: Key::new("default", name), ..scene.pod("new").clone() })
}

/// The node of each of some replicas, placed one after another.
fn place(scene: &Scene, placer: &mut Placer, names: &[&str]) -> Vec<String> {
    let nodes = names.iter().map(|name| placer.place(&replica(scene, name)));
    nodes.map(|node| node.map_or("-".into(), |node| scene.cluster.nodes.name(node).to_string())).collect()
}

#[test]
fn each_replica_takes_a_device_and_gives_it_back_when_it_leaves() {
    let (scene, config) = (
        scene(ONE, &[slice("a", "nodeName: n1", 1, ""), slice("b", "nodeName: n2", 2, "")]),
        SchedulerConfig::default(),
    );
    let mut placer = Placer::new(&scene.cluster, &config);
    assert_eq!(place(&scene, &mut placer, &["r1", "r2", "r3", "r4"]), ["n1", "n2", "n2", "-"]);
    placer.delete(&Key::new("default", "r1"));
    assert_eq!(place(&scene, &mut placer, &["r4", "r5"]), ["n1", "-"]);
    assert_eq!(placer.unknowns, []);

    let wish = &scene.cluster.device_claim_templates.sorted()[0].requests[0].alternatives[0];
    let supply = supply(placer.cluster(), wish, scene.cluster.nodes.all());
    assert_eq!((supply.matching, supply.taken.len(), supply.most_on_a_node, supply.most_free), (3, 3, 2, None));
}

#[test]
fn a_shared_device_that_one_node_takes_is_lost_to_the_others() {
    let (scene, config) = (scene(ONE, &[slice("fabric", "allNodes: true", 2, "")]), SchedulerConfig::default());
    assert_eq!(place(&scene, &mut Placer::new(&scene.cluster, &config), &["r1", "r2", "r3"]), ["n1", "n1", "-"]);
}

#[test]
fn replicas_that_name_one_claim_follow_the_first_to_its_device() {
    let claim = object(API, "ResourceClaim", "common", &format!("spec: {{devices: {{{ONE}}}}}"));
    let sharer = pod(
        "new",
        "containers: [{resources: {requests: {cpu: 2}}}], resourceClaims: [{name: gpu, resourceClaimName: common}]",
    );
    let scene = scene(ONE, &[claim, sharer, slice("a", "nodeName: n1", 1, ""), slice("b", "nodeName: n2", 1, "")]);
    let config = SchedulerConfig::default();
    assert_eq!(place(&scene, &mut Placer::new(&scene.cluster, &config), &["r1", "r2", "r3"]), ["n1", "n1", "-"]);
}

#[test]
fn a_claim_or_template_that_is_missing_rules_out_every_node_unless_we_could_not_look() {
    for (entry, kind) in
        [("resourceClaimName", Kind::ResourceClaim), ("resourceClaimTemplateName", Kind::ResourceClaimTemplate)]
    {
        let new = pod("new", &format!("resourceClaims: [{{name: gpu, {entry}: absent}}]"));
        let mut scene = scene(ONE, &[new, slice("a", "allNodes: true", 1, "")]);
        assert!(scene.feasible().is_empty());
        scene.cluster.coverage_mut().unread.insert(kind, "we may not list them".into());
        assert_eq!(scene.attempt().unknowns(), [Unknown::Unread(kind)]);
        assert_eq!(scene.attempt().pre_filter_failure(), None);
    }
}

#[test]
fn what_we_do_not_model_is_unknown_and_never_a_no() {
    let device = |extra| [slice("a", "nodeName: n1", 1, extra)];
    let request = |wish: &str| format!("requests: [{{name: gpu, {wish}}}]");
    let fallback = "firstAvailable: [{name: two, deviceClassName: gpu, count: 2}, {name: all, deviceClassName: gpu, allocationMode: All}]";
    let cel = "exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'isURL(device.driver)'}}]}";
    let too_many = "requests: [{name: a, exactly: {deviceClassName: gpu, count: 15}}, {name: b, exactly: {deviceClassName: gpu, count: 16}}]";
    for (scene, words) in [
        (scene(ONE, &device("taints: [{key: k, effect: NoSchedule}]")), "device taints"),
        (
            scene(ONE, &[slice("a", "nodeName: n1", 1, ""), object(API, "DeviceTaintRule", "t", "spec: {}")]),
            "DeviceTaintRule",
        ),
        (scene(ONE, &device("allowMultipleAllocations: true")), "consumable capacity"),
        (scene(ONE, &device("consumesCounters: [{counterSet: s}]")), "partitionable devices"),
        (scene(ONE, &device("bindingConditions: [Attached]")), "binding conditions"),
        (scene(ONE, &device("basic: {}")), "before v1"),
        (scene(ONE, &device("")).on("1.33.4"), "before 1.34"),
        (scene(&request("deviceClassName: gpu"), &device("")), "before v1"),
        (scene(&request("exactly: {deviceClassName: gpu, capacity: {}}"), &device("")), "consumable capacity"),
        (scene(&format!("{ONE}, constraints: [{{distinctAttribute: a/b}}]"), &device("")), "other than matchAttribute"),
        (scene(&request(fallback), &device("")), "fallback"),
        (scene(&request(cel), &device("")), "cannot run"),
        (scene(too_many, &[slice("a", "nodeName: n1", 30, "")]), "more combinations"),
    ] {
        let attempt = scene.attempt();
        assert!(matches!(attempt.unknowns(), [Unknown::Unmodelled(what)] if what.contains(words)), "{words}");
        assert!(scene.names(&attempt.failures().feasible).contains(&"n1"), "{words}");
    }
}

#[test]
fn a_node_that_only_preemption_could_open_is_still_in_doubt() {
    let full = pod("old", "nodeName: n1, containers: [{resources: {requests: {cpu: 4}}}]");
    let new =
        pod("new", &format!("{FROM_TEMPLATE}, priority: 9, containers: [{{resources: {{requests: {{cpu: 1}}}}}}]"));
    let scene = scene(ONE, &[full, new, slice("a", "nodeName: n1", 1, "taints: [{key: k, effect: NoSchedule}]")]);
    assert_eq!(scene.attempt().unknowns(), [Unknown::Unmodelled("device taints".into())]);
}

#[test]
fn an_extended_resource_that_a_class_serves_is_unknown_and_no_shortage() {
    let class = object(API, "DeviceClass", "gpu", "spec: {extendedResourceName: example.com/gpu}");
    let attempt =
        scene(ONE, &[class, pod("new", "containers: [{resources: {limits: {example.com/gpu: 1}}}]")]).attempt();
    assert!(matches!(attempt.unknowns(), [Unknown::Unmodelled(what)] if what.contains("example.com/gpu")));
    assert!(attempt.failures().by_check.is_empty());
}
