//! Which fixes are offered, and which never are.

use std::process::Command;

use crate::{cluster, deployment, node, only, pod_spec, running, summaries};

#[test]
fn a_fix_is_verified_for_every_replica_and_not_only_the_first() {
    let status = only(&cluster(&[&node("n1", "za", ""), &deployment(&pod_spec("5", ""), &["", "", "", ""])]));
    assert_eq!(
        summaries(&status),
        [
            "Add 4 nodes in zone za with at least 5 CPU and 16Gi memory allocatable.",
            "Request 1 CPU in place of 5, the most that fits.",
        ]
    );
}

#[test]
fn added_nodes_follow_the_spread_over_zones() {
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, \
                  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";
    let web = deployment(&pod_spec("4", spread), &["n1", "n2", "", "", "", ""]);
    let status = only(&cluster(&[&node("n1", "za", ""), &node("n2", "zb", ""), &web]));
    assert_eq!(
        summaries(&status)[0],
        "Add 2 nodes in zone za like n1 (4 CPU and 16Gi memory allocatable), \
         and 2 nodes in zone zb like n2 (4 CPU and 16Gi memory allocatable)."
    );
}

#[test]
fn a_pool_that_is_set_aside_is_offered_only_after_more_nodes() {
    let tainted = node("n2", "za", "taints: [{key: team, value: data, effect: NoSchedule}]");
    let status = only(&cluster(&[
        &node("n1", "za", ""),
        &tainted,
        &running("big", "n1", "4"),
        &deployment(&pod_spec("2", ""), &[""]),
    ]));
    assert!(summaries(&status)[0].starts_with("Add 1 node"));
    assert_eq!(summaries(&status)[1], "Add a toleration for team=data:NoSchedule.");
}

#[test]
fn no_taint_is_tolerated_that_is_not_for_the_pod_to_tolerate() {
    for key in [
        "node.kubernetes.io/memory-pressure",
        "karpenter.sh/disrupted",
        "node.cilium.io/agent-not-ready",
        "nvidia.com/gpu",
        "CriticalAddonsOnly",
    ] {
        let tainted = node("n1", "za", &format!("taints: [{{key: {key}, effect: NoSchedule}}]"));
        let status = only(&cluster(&[&tainted, &deployment(&pod_spec("1", ""), &[""])]));
        assert!(status.root_cause.message.contains(key));
        assert!(status.remedies.iter().all(|remedy| remedy.command.is_none()), "{key}: {:#?}", status.remedies);
    }
}

#[test]
fn a_cordoned_node_that_is_also_unwell_is_not_uncordoned() {
    let unwell =
        node("n1", "za", "unschedulable: true, taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]");
    let status = only(&cluster(&[&unwell, &deployment(&pod_spec("1", ""), &[""])]));
    assert!(status.remedies.iter().all(|remedy| remedy.command.is_none()), "{:#?}", status.remedies);
}

#[test]
fn text_from_the_cluster_reaches_kubectl_as_one_argument() {
    let value = "it's $(echo run) `echo too`; *";
    let tainted = node("n1", "za", &format!("taints: [{{key: team, value: \"{value}\", effect: NoSchedule}}]"));
    let status = only(&cluster(&[&tainted, &deployment(&pod_spec("1", ""), &[""])]));
    let script = format!("kubectl() {{ printf '%s\\n' \"$@\"; }}\n{}", status.remedies[0].command.as_ref().unwrap());

    let printed = String::from_utf8(Command::new("sh").args(["-c", &script]).output().unwrap().stdout).unwrap();
    let ["patch", "deployment/web", "-p", patch, "-n", "shop"] = printed.lines().collect::<Vec<_>>()[..] else {
        panic!("{printed}")
    };
    let patch: serde_json::Value = serde_json::from_str(patch).unwrap();
    assert_eq!(patch["spec"]["template"]["spec"]["tolerations"][0]["value"], value);
}

#[test]
fn a_patch_keeps_the_tolerations_that_were_there() {
    let tainted = node("n1", "za", "taints: [{key: team, effect: NoSchedule}]");
    let spec = pod_spec("1", "tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 30}]");
    let status = only(&cluster(&[&tainted, &deployment(&spec, &[""])]));
    let patch: serde_json::Value = serde_saphyr::from_str(status.remedies[0].patch.as_ref().unwrap()).unwrap();
    assert_eq!(
        patch["spec"]["template"]["spec"]["tolerations"],
        serde_json::json!([
            {"key": "spot", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30},
            {"key": "team", "operator": "Exists", "effect": "NoSchedule"},
        ])
    );
}

#[test]
fn a_huge_replica_count_is_answered_without_playing_it_out() {
    let web = deployment(&pod_spec("3", ""), &["n1", ""]).replace("replicas: 2", "replicas: 2000000000");
    let status = only(&cluster(&[&node("n1", "za", ""), &web]));
    assert!(status.remedies.iter().all(|remedy| !remedy.verified), "{:#?}", status.remedies);
}

#[test]
fn a_cluster_of_only_a_control_plane_is_told_to_add_a_node() {
    let only_node = node("cp1", "za", "taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]");
    let status = only(&cluster(&[&only_node, &deployment(&pod_spec("1", ""), &[""])]));
    assert_eq!(summaries(&status), ["Add 1 node with at least 1 CPU allocatable."]);
}
