//! `capacity`.

use std::collections::BTreeMap;

use serde_json::json;
use unpend_model::Resources;

use crate::{CLUSTER, command, run, unpend};

#[test]
fn figures_are_quantities_by_node_and_zone() {
    let ended = unpend("capacity -o json");
    let answer = ended.json();
    let (node, zone) = (&answer["nodes"][0], &answer["zones"][0]);
    assert_eq!((ended.code, &node["name"], &node["zone"]), (0, &json!("a1"), &json!("za")));
    assert_eq!(node["requested"], json!({"cpu": "1500m", "memory": "2Gi", "pods": "1"}));
    assert_eq!(node["limits"], json!({"cpu": "0", "memory": "2Gi"}));
    assert_eq!(zone["free"], json!({"cpu": "3500m", "memory": "30Gi", "pods": "18"}));
    assert_eq!(zone["largestFree"], json!({"cpu": "2500m", "memory": "16Gi", "pods": "9"}));
    assert_eq!((&zone["largestHole"]["node"], &answer["zones"][1]["largestHole"]), (&json!("a1"), &json!(null)));
}

#[test]
fn notes_appear_only_when_they_apply() {
    let notes = |input: &str| run(&mut command("capacity -o json"), input).json()["notes"].to_string();
    let cases = [
        ("pods: 10", "pods: 1", "a1 is full at 1 of 1 pods"),
        ("topology.kubernetes.io/zone: zb, ", "", "no zone label on node b1"),
        ("cpu: 1500m", "cpu: 3", "Free cpu is fragmented: 2 in all"),
        ("cpu: 1500m", "cpu: 5", "More is requested than is allocatable on node a1"),
        ("memory: 2Gi", "memory: 20Gi", "Memory limits add up to more"),
    ];
    let usual = notes(CLUSTER);
    assert!(usual.contains("without a limit adds 0") && usual.contains("behind a cordon or a taint, on node b1"));
    for (from, to, note) in cases {
        assert!(!usual.contains(note) && notes(&CLUSTER.replace(from, to)).contains(note), "{note}");
    }
}

#[test]
fn use_is_set_beside_requests_when_there_are_metrics() {
    let cluster = unpend_ingest::cluster_from_text(CLUSTER).unwrap();
    let idle = Resources::from_iter([("cpu".into(), "100m".parse().unwrap())]);
    let usage = BTreeMap::from(["a1", "a2", "b1"].map(|node| (node.to_owned(), idle.clone())));
    let answer = json!(unpend_diagnose::capacity::capacity(&cluster, cluster.nodes.all(), Some(&usage)));
    assert_eq!(answer["zones"][0]["used"]["cpu"], "200m");
    assert!(answer["notes"].to_string().contains("38% of cpu is requested and 2% is used"), "{}", answer["notes"]);
}

#[test]
fn like_counts_replicas_by_zone_and_names_what_stops_the_next() {
    let smaller = CLUSTER.replace("cpu: 3}", "cpu: 1}");
    let like = run(&mut command("capacity --like deploy/web -o json"), &smaller).json()["like"].clone();
    assert_eq!((&like["running"], &like["more"]), (&json!(1), &json!(5)));
    assert_eq!((&like["zones"][0]["more"], &like["zones"][1]["more"]), (&json!(5), &json!(0)));
    assert_eq!(like["stoppedBy"]["reason"], "InsufficientResources");
    assert_eq!(like["zones"][1]["stoppedBy"][0]["reason"], "UntoleratedTaint");
    assert_eq!(unpend("capacity --like pod/cache-0 -o json").json()["like"]["more"], 1);
}
