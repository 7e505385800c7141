//! What `check` foresees. The recorded cases and the real control plane are put to it in `e2e`.

use unpend_api::{DiagnosisStatus, Reason, State};
use unpend_diagnose::{
    Caveats, Outage, Settings,
    check::{Change, foresee},
    diagnose,
};
use unpend_model::{Cluster, Kind};

use crate::{cluster, deployment, node, pod_spec, running, summaries};

pub const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                         [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
pub const BY_ZONE: &str = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, \
                           whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";

/// With nodes n1, n2 and n3, of four CPUs each, in zones za, zb and zc.
pub fn three_zones(objects: &[&str]) -> Cluster {
    let nodes = [node("n1", "za", ""), node("n2", "zb", ""), node("n3", "zc", "")];
    cluster(&nodes.iter().map(String::as_str).chain(objects.iter().copied()).collect::<Vec<_>>())
}

/// `fields` are the workload's own, each followed by a comma.
pub fn workload(kind: &str, name: &str, fields: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: {kind}, metadata: {{namespace: shop, name: {name}}}, spec: {{{fields} \
         selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {spec}}}}}}}"
    )
}

struct Answer {
    items: Vec<(String, DiagnosisStatus)>,
    caveats: Caveats,
}

impl Answer {
    fn stuck(&self) -> Vec<(&str, Reason, u32)> {
        self.items.iter().map(|(name, it)| (name.as_str(), it.root_cause.reason, it.pending_pods)).collect()
    }

    #[track_caller]
    fn warns(&self, words: &str) {
        assert!(self.caveats.warnings.iter().any(|warning| warning.contains(words)), "{:#?}", self.caveats);
    }

    #[track_caller]
    fn passes(&self) {
        assert_eq!((self.stuck(), &self.caveats.warnings, &self.caveats.unknowns), (vec![], &vec![], &vec![]));
    }
}

fn change(manifests: &[&str], drained: &[&str], lost_zones: &[&str]) -> Change {
    let text = format!("---\n{}", manifests.join("\n---\n"));
    let manifests = if manifests.is_empty() { Ok(vec![]) } else { unpend_ingest::manifests_from_text(&text, "shop") };
    let [drained, lost_zones] = [drained, lost_zones].map(|names| names.iter().map(|name| (*name).into()).collect());
    Change { manifests: manifests.expect("the manifests are valid"), outage: Outage { drained, lost_zones } }
}

fn check(cluster: &Cluster, change: &Change) -> Answer {
    let forecast = foresee(cluster, change, &Settings::default()).expect("the change can be played");
    let items = forecast.stuck.iter().map(|stuck| {
        let diagnosis = diagnose(&forecast.cluster, stuck, &forecast.settings).expect("it is stuck");
        (stuck.workload.name.to_string(), diagnosis.status)
    });
    Answer { items: items.collect(), caveats: forecast.caveats }
}

fn apply(cluster: &Cluster, manifests: &[&str]) -> Answer {
    check(cluster, &change(manifests, &[], &[]))
}

#[test]
fn every_pod_that_would_be_pending_is_counted_and_the_fix_is_for_git() {
    let answer = apply(&three_zones(&[]), &[&workload("Deployment", "web", "replicas: 4,", &pod_spec("500", ""))]);
    assert_eq!(answer.stuck(), [("web", Reason::InsufficientResources, 4)]);
    let fix = &answer.items[0].1.remedies[0];
    assert!(fix.verified && fix.summary.starts_with("In Git: ") && fix.command.is_none(), "{fix:#?}");
    assert!(fix.patch.as_ref().is_some_and(|patch| patch.contains("500m")), "{fix:#?}");
}

#[test]
fn a_stateful_set_stops_at_its_first_stuck_pod_unless_it_starts_all_at_once() {
    for (policy, pending) in [("OrderedReady", 1), ("Parallel", 3)] {
        let db =
            workload("StatefulSet", "db", &format!("replicas: 6, podManagementPolicy: {policy},"), &pod_spec("3", ""));
        assert_eq!(apply(&three_zones(&[]), &[&db]).stuck(), [("db", Reason::InsufficientResources, pending)]);
    }
}

#[test]
fn a_manifest_without_replicas_keeps_the_live_count() {
    let live = three_zones(&[&deployment(&pod_spec("1", ""), &["n1", "n1", "n2", "n2", "n3", "n3"])]);
    let larger =
        |fields| workload("Deployment", "web", &format!("{fields} strategy: {{type: Recreate}},"), &pod_spec("3", ""));
    assert_eq!(apply(&live, &[&larger("")]).stuck(), [("web", Reason::InsufficientResources, 3)]);
    apply(&live, &[&larger("replicas: 3,")]).passes();
}

#[test]
fn an_unchanged_template_passes_with_a_warning_where_its_rollout_would_stall() {
    let spec = pod_spec("1", APART);
    let same = workload("Deployment", "web", "", &spec);
    apply(&three_zones(&[&deployment(&spec, &["n1", "n2"])]), &[&same]).passes();
    let answer = apply(&three_zones(&[&deployment(&spec, &["n1", "n2", "n3"])]), &[&same]);
    assert_eq!(answer.stuck(), []);
    answer.warns("starts a rollout, which would stall");
}

#[test]
fn what_was_stuck_before_is_reported_only_if_the_change_makes_it_worse() {
    let spec = pod_spec("3", "");
    let live = three_zones(&[&deployment(&spec, &["n1", "n2", "n3", "", ""])]);
    let scaled = |replicas| apply(&live, &[&workload("Deployment", "web", &format!("replicas: {replicas},"), &spec)]);
    for answer in [scaled(4), scaled(5)] {
        answer.passes();
        assert!(answer.caveats.notes[0].starts_with("Stuck already"), "{:?}", answer.caveats);
    }
    assert_eq!(scaled(6).stuck(), [("web", Reason::InsufficientResources, 3)]);
}

#[test]
fn pods_that_already_wait_take_a_new_node_first() {
    let live = three_zones(&[&deployment(&pod_spec("3", ""), &["n1", "n2", "n3", ""])]);
    let answer = apply(&live, &[&node("n4", "za", ""), &workload("Deployment", "api", "", &pod_spec("3", ""))]);
    assert_eq!(answer.stuck(), [("api", Reason::InsufficientResources, 1)]);
}

#[test]
fn the_order_of_manifests_does_not_matter() {
    let beside = APART.replace("podAntiAffinity", "podAffinity");
    let api = workload("Deployment", "api", "", &pod_spec("1", &format!("priorityClassName: high, {beside}")));
    let high = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}";
    let web = workload("Deployment", "web", "", &pod_spec("1", ""));
    apply(&three_zones(&[]), &[&api, &web, high]).passes();
    assert_eq!(apply(&three_zones(&[]), &[&api, high]).stuck(), [("api", Reason::PodAffinity, 1)]);
    assert_eq!(apply(&three_zones(&[]), &[&api, &web]).stuck(), [("api", Reason::PodCreationRefused, 0)]);
}

#[test]
fn a_scheduler_is_unserved_only_if_no_pod_shows_it_at_work() {
    let spec = pod_spec("1", "schedulerName: volcano");
    let api = workload("Deployment", "api", "replicas: 2,", &spec);
    assert_eq!(apply(&three_zones(&[]), &[&api]).stuck(), [("api", Reason::NoScheduler, 2)]);
    let answer = apply(&three_zones(&[&deployment(&spec, &["n1"])]), &[&api]);
    assert!(answer.items.is_empty() && answer.caveats.unknowns[0].contains("volcano"), "{:?}", answer.caveats);
}

#[test]
fn a_gated_pod_waits() {
    let gated = workload("Deployment", "api", "", &pod_spec("1", "schedulingGates: [{name: example.com/queue}]"));
    let answer = apply(&three_zones(&[]), &[&gated]);
    assert_eq!((answer.stuck(), answer.items[0].1.state), (vec![("api", Reason::SchedulingGate, 1)], State::Waiting));
}

#[test]
fn a_bare_pod_can_be_refused_or_rejected_by_its_kubelet() {
    let pod =
        |spec: &str| format!("{{apiVersion: v1, kind: Pod, metadata: {{name: once}}, spec: {}}}", pod_spec("5", spec));
    let refused = apply(&three_zones(&[]), &[&pod("priorityClassName: missing")]);
    assert_eq!(refused.stuck(), [("once", Reason::PodCreationRefused, 0)]);
    apply(&three_zones(&[]), &[&pod("nodeName: n1")]).warns("too little CPU");
    apply(&three_zones(&[]), &[&pod("nodeName: n9")]).warns("does not exist");
}

#[test]
fn cron_jobs_run_one_after_another() {
    let cron = |name, cpu| {
        let job = format!("{{spec: {{template: {{spec: {}}}}}}}", pod_spec(cpu, ""));
        format!("{{apiVersion: batch/v1, kind: CronJob, metadata: {{name: {name}}}, spec: {{jobTemplate: {job}}}}}")
    };
    let answer = apply(&cluster(&[&node("n1", "za", "")]), &[&cron("a", "3"), &cron("b", "3"), &cron("c", "5")]);
    assert_eq!(answer.stuck(), [("c", Reason::InsufficientResources, 1)]);
}

#[test]
fn the_victims_of_a_preemption_are_followed() {
    let live = three_zones(&[&deployment(&pod_spec("2", ""), &["n1", "n2"]), &running("bare", "n3", "2")]);
    let high = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}";
    let answer = apply(&live, &[high, &workload("DaemonSet", "agent", "", &pod_spec("3", "priorityClassName: high"))]);
    assert_eq!(answer.stuck(), [("web", Reason::InsufficientResources, 2)]);
    answer.warns("No controller owns pod shop/bare");
}

#[test]
fn a_new_rule_that_would_stop_running_workloads_from_restarting_is_a_warning() {
    let live = three_zones(&[&deployment(&pod_spec("2", ""), &["n1"])]);
    let range = |most| {
        format!(
            "{{apiVersion: v1, kind: LimitRange, metadata: {{name: small}}, spec: {{limits: [{{type: Container, max: {{cpu: {most}}}}}]}}}}"
        )
    };
    apply(&live, &[&range(2)]).passes();
    apply(&live, &[&range(1)])
        .warns("Deployment shop/web would keep running, but a pod that it lost would not come back");
}

#[test]
fn a_no_execute_taint_evicts_and_a_node_keeps_what_its_manifest_leaves_out() {
    let live = three_zones(&[&deployment(&pod_spec("3", ""), &["n1", "n2", "n3"])]);
    let n1 = |spec| {
        format!("{{apiVersion: v1, kind: Node, metadata: {{name: n1, labels: {{disk: ssd}}}}, spec: {{{spec}}}}}")
    };
    assert_eq!(apply(&live, &[&n1("taints: [{key: repair, effect: NoExecute}]")]).stuck()[0].2, 1);
    let zonal = "nodeSelector: {disk: ssd, topology.kubernetes.io/zone: za}";
    apply(&live, &[&n1(""), &workload("Deployment", "api", "", &pod_spec("1", zonal))]).passes();
}

#[test]
fn pods_whose_controllers_the_input_lacks_are_still_rolled_over() {
    let spec = pod_spec("1", APART);
    let whole = deployment(&spec, &["n1", "n2"])
        .replace("labels: {app: web}, owner", "labels: {app: web, pod-template-hash: '1'}, owner");
    let pods: Vec<_> = whole.split("\n---\n").skip(2).collect();
    apply(&three_zones(&pods), &[&workload("Deployment", "web", "replicas: 2,", &spec)]).passes();
}

#[test]
fn a_drain_reports_budgets_and_bare_pods_and_never_suggests_undoing_itself() {
    let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: keep}, \
                  spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0}}";
    let live =
        three_zones(&[&deployment(&pod_spec("1", APART), &["n1", "n2", "n3"]), &running("bare", "n1", "1"), budget]);
    let answer = check(&live, &change(&[], &["n1"], &[]));
    assert_eq!(answer.stuck(), [("web", Reason::PodAntiAffinity, 1)]);
    answer.warns("PodDisruptionBudget shop/keep allows no disruption");
    answer.warns("pod shop/bare");
    let fixes = summaries(&answer.items[0].1);
    assert!(!fixes.is_empty() && fixes.iter().all(|fix| !fix.contains("ncordon")), "{fixes:?}");
}

#[test]
fn a_lost_zone_gets_no_new_node_and_a_spread_that_counts_it_is_a_warning() {
    let pinned =
        three_zones(&[&deployment(&pod_spec("1", "nodeSelector: {topology.kubernetes.io/zone: za}"), &["n1"])]);
    let answer = check(&pinned, &change(&[], &[], &["za"]));
    assert_eq!(answer.stuck(), [("web", Reason::NodeSelector, 1)]);
    assert!(summaries(&answer.items[0].1).iter().all(|fix| !fix.starts_with("Add")), "{:#?}", answer.items);

    let spread = |rule: &str| three_zones(&[&deployment(&pod_spec("1", rule), &["n1", "n2", "n3"])]);
    check(&spread(BY_ZONE), &change(&[], &[], &["za"])).warns("nodeTaintsPolicy: Honor");
    check(&spread(&BY_ZONE.replace("maxSkew", "nodeTaintsPolicy: Honor, maxSkew")), &change(&[], &[], &["za"]))
        .passes();
}

#[test]
fn manifests_roll_out_before_the_outage() {
    let live = three_zones(&[&deployment(&pod_spec("3", ""), &["n1", "n2", "n3"])]);
    let spare = node("n4", "zb", "");
    check(&live, &change(&[&spare], &["n1"], &[])).passes();
    assert_eq!(check(&live, &change(&[&spare], &["n1"], &["zc"])).stuck()[0].2, 1);
}

#[test]
fn what_was_not_read_is_never_a_pass() {
    let mut live = three_zones(&[]);
    live.coverage_mut().unread.insert(Kind::ResourceQuota, "we may not list them".into());
    let answer = apply(&live, &[&workload("Deployment", "web", "", &pod_spec("1", ""))]);
    assert_eq!(answer.caveats.unknowns, ["We did not read all resourcequotas: we may not list them."]);
}
