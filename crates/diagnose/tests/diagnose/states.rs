//! When a pod counts as stuck, and when we say that we cannot tell.

use unpend_api::{Reason, State};
use unpend_diagnose::Settings;
use unpend_model::{Kind, Time};

use crate::{UNSCHEDULABLE, cluster, deployment, diagnoses, node, only, pod_spec, running};

fn at(seconds: i64) -> Settings {
    Settings { now: Some(Time(seconds)), ..Settings::default() }
}

#[test]
fn a_pod_that_fits_is_left_to_the_scheduler_for_five_seconds() {
    let fresh = deployment(&pod_spec("1", ""), &[""]).replace(UNSCHEDULABLE, "{phase: Pending}");
    let cluster = cluster(&[&node("n1", "za", ""), &fresh]);
    assert!(diagnoses(&cluster, &at(4)).is_empty());
    assert_eq!(diagnoses(&cluster, &at(5))[0].root_cause.reason, Reason::NoScheduler);
}

#[test]
fn a_node_that_never_comes_ends_the_waiting() {
    let event = "{apiVersion: v1, kind: Event, metadata: {namespace: shop, name: up}, reason: TriggeredScaleUp, message: up, \
                 involvedObject: {kind: Pod, name: web-1-0}, lastTimestamp: '1970-01-01T00:00:00Z'}";
    let cluster =
        cluster(&[&node("n1", "za", ""), &running("big", "n1", "4"), &deployment(&pod_spec("1", ""), &[""]), event]);
    assert_eq!(diagnoses(&cluster, &at(60))[0].state, State::Waiting);
    assert_eq!(diagnoses(&cluster, &at(3600))[0].state, State::Blocked);
}

#[test]
fn pending_pods_of_a_superseded_revision_are_not_reported() {
    let newer = "{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: shop, name: web-2, \
                 annotations: {deployment.kubernetes.io/revision: '2'}, \
                 ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}}";
    let (node, web) = (node("n1", "za", ""), deployment(&pod_spec("5", ""), &[""]));
    assert_eq!(diagnoses(&cluster(&[&node, &web]), &Settings::default()).len(), 1);
    assert!(diagnoses(&cluster(&[&node, &web, newer]), &Settings::default()).is_empty());
}

#[test]
fn nodes_that_we_may_not_list_are_not_taken_for_none() {
    let mut cluster = cluster(&[&deployment(&pod_spec("1", ""), &[""])]);
    cluster.coverage_mut().unread.insert(Kind::Node, "we may not list them".into());
    let status = only(&cluster);
    assert_eq!(status.root_cause.reason, Reason::Unexplained);
    assert!(status.root_cause.message.contains("we may not list them"), "{}", status.root_cause.message);
    assert!(status.remedies.is_empty(), "{:#?}", status.remedies);
}

#[test]
fn a_pod_group_that_fits_by_our_rules_is_not_said_to_fit() {
    let status = only(&cluster(&[
        &node("n1", "za", ""),
        &deployment(&pod_spec("1", "schedulingGroup: {podGroupName: gang}"), &[""]),
    ]));
    assert_eq!(status.root_cause.pattern.as_deref(), Some("CannotTell"));
    assert_eq!(status.unknowns, ["We do not model a pod group (spec.schedulingGroup)."]);
}

#[test]
fn a_reason_of_a_custom_plugin_is_quoted_and_not_waited_out() {
    let web = deployment(&pod_spec("1", ""), &[""]).replace("Insufficient cpu", "node(s) are in the wrong NUMA mood");
    let status = only(&cluster(&[&node("n1", "za", ""), &web]));
    assert_eq!((status.state, status.root_cause.reason), (State::Blocked, Reason::Unexplained));
    assert!(status.root_cause.message.contains("NUMA mood") && status.root_cause.culprits.is_empty());
}

#[test]
fn a_lost_zone_is_named_beside_the_shortage_that_it_causes() {
    let lost = node("n2", "zb", "taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]");
    let status = only(&cluster(&[&node("n1", "za", ""), &lost, &deployment(&pod_spec("3", ""), &["n1", ""])]));
    assert_eq!(
        status.root_cause.message,
        "The pod requests 3 CPU, but n1 has 1 unrequested and is 2 CPU short; \
         node n2 would take the pod but for the taint node.kubernetes.io/unreachable."
    );
    let zones: Vec<_> =
        status.zones.iter().map(|zone| (zone.name.as_str(), zone.eligible_nodes, zone.blocked_by)).collect();
    assert_eq!(zones, [("za", 1, Some(Reason::InsufficientResources)), ("zb", 0, Some(Reason::UntoleratedTaint))]);
}
