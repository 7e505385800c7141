//! What `audit` finds, and what it keeps quiet about.

use unpend_diagnose::{
    Settings,
    audit::{Audit, Finding, Risk, audit},
};
use unpend_model::Cluster;

use crate::{
    check::{APART, BY_ZONE, three_zones, workload},
    cluster, deployment, node, pod_spec, running,
};

fn all(cluster: &Cluster) -> Audit {
    audit(cluster, &Settings::default(), |_, _| true)
}

#[track_caller]
fn only(cluster: &Cluster, risk: Risk, words: &[&str]) -> Finding {
    let mut findings = all(cluster).findings;
    assert_eq!(findings.iter().map(|finding| finding.risk).collect::<Vec<_>>(), [risk], "{findings:#?}");
    let finding = findings.remove(0);
    let fix = finding.remedies.first().filter(|fix| fix.verified).map_or("", |fix| &fix.summary);
    assert!(words.iter().all(|word| finding.message.contains(word) || fix.contains(word)), "{finding:#?}");
    finding
}

fn one_zone(objects: &[&str]) -> Cluster {
    let nodes = ["n1", "n2", "n3"].map(|name| node(name, "za", ""));
    cluster(&nodes.iter().map(String::as_str).chain(objects.iter().copied()).collect::<Vec<_>>())
}

#[test]
fn a_healthy_cluster_has_no_findings() {
    let web = deployment(&pod_spec("1", APART), &["n1", "n2"]);
    let report = all(&three_zones(&[&web, &running("filler", "n3", "2")]));
    assert_eq!((report.findings, report.examined), (vec![], 2));
}

#[test]
fn a_pod_whose_node_has_lost_its_label_cannot_restart() {
    let web = deployment(&pod_spec("1", "nodeSelector: {disk: ssd}"), &["n1"]);
    only(&three_zones(&[&web]), Risk::CannotRestart, &["web-1-0", "disk=ssd matches no node", "labelled disk=ssd"]);
}

#[test]
fn a_pod_on_a_cordoned_node_restarts_if_another_has_room() {
    let (cordoned, web) = (node("n1", "za", "unschedulable: true"), deployment(&pod_spec("1", ""), &["n1"]));
    assert_eq!(all(&cluster(&[&cordoned, &node("n2", "za", ""), &web])).findings, []);
    only(&cluster(&[&cordoned, &web]), Risk::CannotRestart, &["cordoned", "Uncordon"]);
}

#[test]
fn a_bare_pod_is_reported_only_when_it_is_repelled() {
    let cordoned = node("n1", "za", "unschedulable: true");
    assert_eq!(all(&cluster(&[&cordoned, &running("by-hand", "n1", "1")])).findings, []);
    let everyone = APART.replace("{matchLabels: {app: web}}", "{}");
    let web = deployment(&pod_spec("1", &everyone), &["n1"]);
    let findings = all(&cluster(&[&node("n1", "za", ""), &web, &running("bare", "n1", "1")])).findings;
    let named: Vec<_> = findings.iter().map(|finding| (finding.risk, finding.workload.name.as_str())).collect();
    assert_eq!(named, [(Risk::CannotRestart, "web"), (Risk::CannotRestart, "bare")]);
}

#[test]
fn a_rollout_without_room_to_surge_would_stall() {
    let web = deployment(&pod_spec("1", APART), &["n1", "n2", "n3"]);
    let finding = only(&one_zone(&[&web]), Risk::RolloutWouldStall, &["rounds down to 0", "maxUnavailable: 1"]);
    assert!(finding.remedies[0].command.as_ref().is_some_and(|command| command.starts_with("kubectl patch")));
    let fixed = web.replacen("replicas:", "strategy: {rollingUpdate: {maxUnavailable: 1}}, replicas:", 1);
    assert_eq!(all(&one_zone(&[&fixed])).findings, []);
}

#[test]
fn a_workload_that_is_tied_to_one_zone_is_stranded_by_its_loss() {
    let web = deployment(&pod_spec("1", "nodeSelector: {topology.kubernetes.io/zone: zb}"), &["n2"]);
    let finding = only(&three_zones(&[&web]), Risk::ZoneLossStrands, &["zone zb were lost", "its only pod", "Remove"]);
    assert!(finding.remedies.iter().all(|fix| !fix.summary.starts_with("Add")), "{finding:#?}");
}

#[test]
fn a_spread_that_counts_an_unreachable_zone_strands_its_pods() {
    let web = deployment(&pod_spec("1", BY_ZONE), &["n1", "n2", "n3"]);
    only(
        &three_zones(&[&web]),
        Risk::ZoneLossStrands,
        &["until the zone's nodes are deleted", "nodeTaintsPolicy: Honor"],
    );
}

#[test]
fn one_replica_in_each_zone_is_a_note_and_no_finding() {
    let web = deployment(&pod_spec("1", APART), &["n1", "n2", "n3"]);
    let report = all(&three_zones(&[&web.replacen("replicas:", "strategy: {type: Recreate}, replicas:", 1)]));
    assert!(report.findings.is_empty() && report.caveats.notes[0].contains("Deployment shop/web"), "{report:#?}");
}

#[test]
fn a_rule_with_a_slip_is_corrected() {
    let preferred = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: \
                     {matchExpressions: [{key: topology.kubernetes.io/zones, operator: In, values: [za]}]}}]}}";
    let slips = [
        (APART.replace("app: web", "app: wbe"), "to app=web"),
        (APART.replace("app: web", "name: web"), "to app=web"),
        (APART.replace("kubernetes.io/hostname", "hostname"), "Use topologyKey kubernetes.io/hostname"),
        (BY_ZONE.replace(", labelSelector: {matchLabels: {app: web}}", ""), "to app=web"),
        (preferred.into(), "to topology.kubernetes.io/zone=za"),
    ];
    for (rule, fix) in slips {
        let web = deployment(&pod_spec("1", &rule), &["n1", "n2"]);
        let finding = only(&one_zone(&[&web]), Risk::RuleMatchesNothing, &[fix]);
        assert!(finding.remedies[0].patch.is_some(), "{finding:#?}");
    }
}

#[test]
fn a_rule_about_a_workload_that_is_scaled_to_zero_is_no_slip() {
    let web = deployment(&pod_spec("1", &APART.replace("app: web", "app: batch")), &["n1"]);
    only(&one_zone(&[&web]), Risk::RuleMatchesNothing, &["app=batch"]);
    let batch = workload("Deployment", "batch", "replicas: 0,", &pod_spec("1", ""));
    assert_eq!(all(&one_zone(&[&web, &batch])).findings, []);
}

#[test]
fn replicas_that_came_before_the_other_nodes_are_spread_by_a_restart() {
    let web = deployment(&pod_spec("100m", ""), &["n1", "n1", "n1"]);
    only(&one_zone(&[&web]), Risk::PiledUp, &["All 3 replicas run on n1", "Restart", "1 to n1, 1 to n2 and 1 to n3"]);
    let tied = deployment(&pod_spec("100m", "nodeSelector: {kubernetes.io/hostname: n1}"), &["n1", "n1", "n1"]);
    assert_eq!(all(&one_zone(&[&tied])).findings, []);
}

#[test]
fn bare_pods_without_labels_are_known_by_their_names() {
    let runners =
        (0..6).map(|n| running(&format!("runner-{n}"), "n1", "0").replace("resources: {requests: {cpu: 0}}", ""));
    let objects: Vec<_> = runners.chain([running("a", "n2", "3"), running("b", "n3", "3")]).collect();
    let words = ["pods named runner-*", "NodeResourcesFit", "no requests", "default spreading", "spread-group=runner"];
    let finding = only(&one_zone(&objects.iter().map(String::as_str).collect::<Vec<_>>()), Risk::PiledUp, &words);
    let patch = finding.remedies[0].patch.as_deref().unwrap_or_default();
    assert!(patch.contains("ScheduleAnyway") && !patch.contains("runner-0"), "{patch}");
}
