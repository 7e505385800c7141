//! Each way in which a device claim can fail.

use unpend_api::{DiagnosisStatus, Reason};
use unpend_diagnose::Settings;

use crate::{cluster, deployment, diagnoses, node, pod_spec};

fn object(kind: &str, namespace: &str, name: &str, body: &str) -> String {
    format!(
        "{{apiVersion: resource.k8s.io/v1, kind: {kind}, metadata: {{namespace: {namespace}, name: {name}}}, {body}}}"
    )
}

/// Two pending replicas. Node n1 has two GPUs, on different buses, and n2 has none.
fn stuck(entry: &str, demands: &str, more: &[&str]) -> DiagnosisStatus {
    let gpus = "[{name: d0, attributes: {bus: {int: 0}}}, {name: d1, attributes: {bus: {int: 1}}}]";
    let slice =
        format!("spec: {{driver: gpu.io, nodeName: n1, pool: {{name: n1, resourceSliceCount: 1}}, devices: {gpus}}}");
    let objects = [
        node("n1", "za", ""),
        node("n2", "zb", ""),
        object("DeviceClass", "", "gpu", "spec: {}"),
        object("DeviceClass", "", "fpga", "spec: {selectors: [{cel: {expression: \"device.driver == 'fpga.io'\"}}]}"),
        object("ResourceSlice", "", "n1", &slice),
        object("ResourceClaim", "other", "idle", "spec: {}"),
        object("ResourceClaimTemplate", "shop", "wish", &format!("spec: {{spec: {{devices: {{{demands}}}}}}}")),
        deployment(&pod_spec("1", &format!("resourceClaims: [{{name: gpu, {entry}}}]")), &["", ""]),
    ];
    let objects = Vec::from_iter(objects.iter().map(String::as_str).chain(more.iter().copied()));
    diagnoses(&cluster(&objects), &Settings::default()).remove(0)
}

const TEMPLATE: &str = "resourceClaimTemplateName: wish";

fn request(wish: &str) -> String {
    format!("requests: [{{name: gpu, exactly: {{{wish}}}}}]")
}

fn holding_both(namespace: &str) -> String {
    let results = "[{driver: gpu.io, pool: n1, device: d0}, {driver: gpu.io, pool: n1, device: d1}]";
    let here = "{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}]}";
    let status = format!(
        "allocation: {{devices: {{results: {results}}}, nodeSelector: {here}}}, reservedFor: [{{name: miner}}]"
    );
    let miner = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{namespace: {namespace}, name: miner}}, spec: {}}}",
        pod_spec("4", "nodeName: n1")
    );
    format!("{}\n---\n{miner}", object("ResourceClaim", namespace, "held", &format!("status: {{{status}}}")))
}

#[test]
fn each_failure_has_its_pattern_its_figures_and_its_field() {
    let selecting = |expression: &str| {
        request(&format!("deviceClassName: gpu, selectors: [{{cel: {{expression: \"{expression}\"}}}}]"))
    };
    let (two, held) = (request("deviceClassName: gpu, count: 2"), holding_both("shop"));
    let one_bus = format!("{two}, constraints: [{{matchAttribute: gpu.io/bus}}]");
    for (status, pattern, words, field) in [
        (
            stuck("resourceClaimTemplateName: absent", "", &[]),
            "DeviceClaimMissing",
            "ResourceClaimTemplate absent",
            "resourceClaims",
        ),
        (stuck("resourceClaimName: absent", "", &[]), "DeviceClaimMissing", "ResourceClaim absent", "resourceClaims"),
        (
            stuck(TEMPLATE, &request("deviceClassName: gpus"), &[]),
            "DeviceClassMissing",
            "gpu was probably meant",
            "exactly.deviceClassName",
        ),
        (
            stuck(TEMPLATE, &request("deviceClassName: fpga"), &[]),
            "NoSuchDevice",
            "none is published",
            "spec.selectors",
        ),
        (
            stuck(TEMPLATE, &selecting("device.attributes['gpu.io'].bus > 1"), &[]),
            "NoSuchDevice",
            "each of the 2",
            "exactly.selectors",
        ),
        (
            stuck(TEMPLATE, &selecting("device.attributes['gpu.io'].buss > 1"), &[]),
            "DeviceRequestBroken",
            "no such key: buss",
            "exactly.selectors",
        ),
        (
            stuck(TEMPLATE, &request("deviceClassName: gpu, count: 3"), &[]),
            "LargerThanAnyNode",
            "more than 2",
            "exactly.count",
        ),
        (stuck(TEMPLATE, &one_bus, &[]), "DevicesScattered", "agree in gpu.io/bus", "devices.constraints"),
        (stuck(TEMPLATE, &two, &[&held]), "DevicesTaken", "taken by pod miner", "exactly.count"),
    ] {
        let cause = status.root_cause;
        assert_eq!((cause.reason, cause.pattern.as_deref()), (Reason::DeviceClaim, Some(pattern)), "{}", cause.message);
        assert!(cause.message.contains(words), "{}", cause.message);
        assert!(
            cause.culprits.iter().any(|culprit| culprit.field.as_ref().is_some_and(|own| own.ends_with(field))),
            "{cause:?}"
        );
    }
}

#[test]
fn an_allocated_claim_holds_the_pod_to_a_node_that_is_full() {
    let cause = stuck("resourceClaimName: held", "", &[&holding_both("shop")]).root_cause;
    assert_eq!(cause.reason, Reason::InsufficientResources, "{}", cause.message);
    assert!(
        cause.message.contains("ResourceClaim held holds devices that only zone za (n1) can reach"),
        "{}",
        cause.message
    );
}

#[test]
fn the_nodes_to_add_are_counted_by_their_devices() {
    let status = stuck(TEMPLATE, &request("deviceClassName: gpu, count: 2"), &[&holding_both("shop")]);
    let proven = status.remedies.iter().find(|remedy| remedy.verified).expect("a fix is verified");
    assert!(proven.summary.starts_with("Add 2 nodes in zone za like n1"), "{}", proven.summary);
}
