//! What `check`, `capacity --like` and `audit` foretell, against what the real cluster then does.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use unpend_e2e::{
    Case, Cluster, Workload,
    objects::{self, deployment, each, text},
    until_within,
};

use crate::unpend;

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

/// Workloads that are not rolled out, by name, with how many of their pods have no node.
type Stuck = BTreeMap<String, u64>;

#[tokio::test]
async fn check_foretells_what_a_manifest_leaves_stuck() -> Result<()> {
    let new_image = |web| with(web, "/spec/template/spec/containers/0", "image", json!("registry.example/app:v2"));
    let one_down = json!({"rollingUpdate": {"maxUnavailable": 1}});
    let quota = json!({
        "apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"namespace": "shop", "name": "budget"},
        "spec": {"hard": {"pods": "3"}},
    });
    let urgent = json!({
        "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 10,
    });
    let mut agent = with(deployment("shop", "agent", 0, "3500m"), "", "kind", json!("DaemonSet"));
    agent["spec"].as_object_mut().context("no spec")?.remove("replicas");

    // Each node has three CPUs beside its replica of web.
    let changes = [
        ("a workload that just fits", vec![deployment("shop", "batch", 9, "1")], None),
        ("three replicas too many", vec![deployment("shop", "batch", 12, "1")], Some(("batch", 3))),
        ("a rollout that waits for itself", vec![new_image(web())], Some(("web", 1))),
        ("a rollout that makes room", vec![with(new_image(web()), "/spec", "strategy", one_down)], None),
        ("scaling past the nodes", vec![with(web(), "/spec", "replicas", json!(5))], Some(("web", 2))),
        ("a DaemonSet too large", vec![agent], Some(("agent", 3))),
        (
            "a StatefulSet, which stops at its first stuck pod",
            vec![with(deployment("shop", "db", 6, "2"), "", "kind", json!("StatefulSet"))],
            Some(("db", 1)),
        ),
        ("a quota that the running pods fill", vec![quota, deployment("shop", "batch", 1, "1")], Some(("batch", 0))),
        (
            "a priority that evicts the neighbour",
            vec![urgent, in_pod(deployment("shop", "batch", 3, "3500m"), "priorityClassName", json!("urgent"))],
            Some(("web", 3)),
        ),
    ];
    Case::share(changes.into_iter(), async |cluster, (what, manifests, outcome)| {
        let trial = async {
            set_up(cluster, &[web()]).await?;
            let file = cluster.dir().join("change.json");
            std::fs::write(&file, objects::list(manifests.clone()).to_string())?;
            let foretold = check(cluster, &["-f", &file.to_string_lossy()]).await?;
            for manifest in &manifests {
                cluster.apply_object(manifest).await?;
                cluster.settle().await?;
            }
            comes_true(cluster, foretold, outcome.as_slice()).await
        };
        trial.await.context(what)
    })
    .await
}

#[tokio::test]
async fn check_foretells_what_a_drain_or_a_lost_zone_leaves_stuck() -> Result<()> {
    let drain = "kubectl drain n1 --ignore-daemonsets";
    let lose_zone = "kubectl delete node n1 && kubectl delete pods -n shop --field-selector spec.nodeName=n1";
    let pinned = || in_pod(deployment("shop", "pinned", 2, "100m"), "nodeSelector", json!({ZONE: "za"}));
    let losses = [
        (vec![deployment("shop", "small", 6, "1")], ["--drain", "n1"], drain, vec![]),
        (vec![deployment("shop", "large", 6, "1500m")], ["--drain", "n1"], drain, vec![("large", 2)]),
        (vec![web(), deployment("shop", "small", 3, "100m")], ["--drain", "n1"], drain, vec![("web", 1)]),
        (vec![web(), pinned()], ["--lose-zone", "za"], lose_zone, vec![("pinned", 2), ("web", 1)]),
    ];
    Case::share(losses.into_iter(), async |cluster, (running, question, deed, outcome)| {
        set_up(cluster, &running).await?;
        let foretold = check(cluster, &question).await?;
        cluster.sh(deed).await?.ok()?;
        comes_true(cluster, foretold, &outcome).await.with_context(|| format!("{question:?} leaving {outcome:?}"))
    })
    .await
}

#[tokio::test]
async fn capacity_like_counts_the_replicas_that_the_scheduler_then_places() -> Result<()> {
    let spread = json!([{
        "maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "web"}},
    }]);
    let plain = || deployment("shop", "web", 1, "1");
    // With n1 nearly full, the zones have room for 1, 4 and 4 such pods.
    let rules = [
        ("resources", plain(), 8),
        ("spread", in_pod(plain(), "topologySpreadConstraints", spread), 4),
        ("anti-affinity", with(web(), "/spec", "replicas", json!(1)), 2),
    ];
    Case::share(rules.into_iter(), async |cluster, (rule, web, more)| {
        let filler = with(objects::pod("shop", "filler", "3"), "/spec", "nodeName", json!("n1"));
        set_up(cluster, &[filler, web.clone()]).await?;
        let args = ["capacity", "-n", "shop", "--like", "deploy/web", "-o", "json"];
        let answer = unpend().run_on(cluster, &args).await?.json()?;
        let mut foretold = pods_by(cluster, "web", ZONE).await?;
        for zone in each(&answer["like"]["zones"]) {
            *foretold.entry(text(&zone["name"]).into()).or_default() += zone["more"].as_u64().context("no count")?;
        }

        cluster.apply_object(&with(web, "/spec", "replicas", json!(12))).await?;
        let placed = until_within(PATIENCE, rule, async || {
            cluster.settle().await?;
            let placed = pods_by(cluster, "web", ZONE).await?;
            ensure!(placed.values().sum::<u64>() == 1 + more, "the scheduler placed {placed:?}");
            Ok(placed)
        })
        .await?;
        ensure!(foretold == placed, "{rule}: foretold {foretold:?}, but the scheduler placed {placed:?}");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn audit_explains_a_pile_up_and_its_fix_spreads_the_pods() -> Result<()> {
    let cluster = Cluster::start().await?;
    cluster.apply_object(&objects::namespace("ci")).await?;
    for (node, cpu, memory) in
        [("n1", "4", "16Gi"), ("n2", "40", "160Gi"), ("n3", "40", "160Gi"), ("n4", "40", "160Gi")]
    {
        let load = with(objects::pod("default", &format!("load-{node}"), cpu), "/spec", "nodeName", json!(node));
        let load = with(load, "/spec/containers/0/resources/requests", "memory", json!(memory));
        cluster.apply_all(&[objects::node(node, "za", "64", "256Gi"), load]).await?;
    }
    cluster.settle().await?;
    let runner = |index| {
        let pod =
            with(objects::pod("ci", &format!("runner-{index}"), "0"), "/metadata", "labels", json!({"app": "runner"}));
        with(pod, "/spec/containers/0", "resources", json!({}))
    };
    let runners: Vec<_> = (0..20).map(runner).collect();
    cluster.apply_all(&runners).await?;
    cluster.settle().await?;
    assert_eq!(pods_by(&cluster, "runner", HOST).await?, BTreeMap::from([("n1".into(), 20)]));

    let report = unpend().run_on(&cluster, &["audit", "-n", "ci", "-o", "json"]).await?;
    let findings = report.json()?;
    let piled: Vec<_> = each(&findings["findings"]).filter(|finding| finding["type"] == "PiledUp").collect();
    let [finding] = piled[..] else { panic!("not one PiledUp finding in {findings:#}") };
    assert_eq!(report.code, 1);
    for word in ["n1", "request", "NodeResourcesFit"] {
        assert!(finding.to_string().contains(word), "{word} is not in {finding:#}");
    }

    // A bare pod's scheduling fields cannot be changed, so the edit goes into its manifest.
    let edit = finding["remedies"][0]["patch"].as_str().with_context(|| format!("no edit in {finding:#}"))?;
    let edit = json!({"spec": objects::parse(edit)?.first().context("the edit is empty")?["spec"]}).to_string();
    let file = cluster.dir().join("runners.json");
    std::fs::write(&file, objects::list(runners).to_string())?;
    let args = ["patch", "--local", "-o", "json", "-f", &file.to_string_lossy(), "-p", &edit];
    let fixed = cluster.kubectl(&args).await?.ok()?;
    cluster.kubectl(&["delete", "pods", "-n", "ci", "--all"]).await?.ok()?;
    cluster.apply_all(&serde_json::Deserializer::from_str(&fixed).into_iter().collect::<Result<Vec<_>, _>>()?).await?;
    cluster.settle().await?;

    let spread = pods_by(&cluster, "runner", HOST).await?;
    assert_eq!((spread.len(), spread.values().sum()), (4, 20), "{spread:?}");
    assert!(spread.values().all(|pods| *pods <= 8), "{spread:?}");
    let after = unpend().run_on(&cluster, &["audit", "-n", "ci", "-o", "json"]).await?.json()?;
    assert!(each(&after["findings"]).all(|finding| finding["type"] != "PiledUp"), "{after:#}");
    Ok(())
}

const PATIENCE: Duration = Duration::from_secs(90);

/// Three nodes of four CPUs, one in each zone, with these workloads running.
async fn set_up(cluster: &Cluster, running: &[Value]) -> Result<()> {
    cluster.reset().await?;
    cluster.apply_object(&objects::namespace("shop")).await?;
    for (node, zone) in [("n1", "za"), ("n2", "zb"), ("n3", "zc")] {
        cluster.apply_object(&objects::node(node, zone, "4", "16Gi")).await?;
    }
    for workload in running {
        cluster.settle().await?;
        cluster.apply_object(workload).await?;
    }
    cluster.settle().await
}

/// One replica of one CPU on each node.
fn web() -> Value {
    let apart = json!({"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": HOST});
    let affinity = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}});
    in_pod(deployment("shop", "web", 3, "1"), "affinity", affinity)
}

fn with(mut object: Value, parent: &str, field: &str, value: Value) -> Value {
    object.pointer_mut(parent).expect("the manifest has this field")[field] = value;
    object
}

fn in_pod(workload: Value, field: &str, value: Value) -> Value {
    with(workload, "/spec/template/spec", field, value)
}

async fn check(cluster: &Cluster, question: &[&str]) -> Result<Stuck> {
    let output = unpend().run_on(cluster, &[&["check", "-o", "json"], question].concat()).await?;
    let pending = |item: &Value| match text(&item["status"]["rootCause"]["reason"]) {
        // The pods that it counts there were never created.
        "PodCreationRefused" => 0,
        _ => item["status"]["pendingPods"].as_u64().unwrap_or(0),
    };
    let stuck: Stuck =
        each(&output.json()?["items"]).map(|item| (Workload::diagnosed_in(item).name, pending(item))).collect();
    ensure!(output.code == i32::from(!stuck.is_empty()), "it exited with {} for {stuck:?}", output.code);
    Ok(stuck)
}

/// `outcome` is what the scenario is meant to bring about. Waiting for it tells a slow cluster from a wrong forecast.
async fn comes_true(cluster: &Cluster, foretold: Stuck, outcome: &[(&str, u64)]) -> Result<()> {
    let outcome: Stuck = outcome.iter().map(|(name, pods)| (name.to_string(), *pods)).collect();
    until_within(PATIENCE, &format!("{outcome:?} to be stuck"), async || {
        cluster.settle().await?;
        let pods = cluster.list("v1", "Pod").await?;
        let mut stuck = Stuck::new();
        for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
            for workload in cluster.list("apps/v1", kind).await?.iter().map(Workload::of) {
                if workload.ensure_rolled_out(cluster).await.is_err() {
                    let unplaced = pods.iter().filter(|pod| workload.has_pod(pod) && pod["spec"]["nodeName"].is_null());
                    stuck.insert(workload.name.clone(), unplaced.count() as u64);
                }
            }
        }
        ensure!(stuck == outcome, "{stuck:?} are");
        Ok(())
    })
    .await?;
    ensure!(foretold == outcome, "check foretold {foretold:?}, but {outcome:?} were stuck");
    Ok(())
}

/// An app's placed pods, counted by a label of their nodes.
async fn pods_by(cluster: &Cluster, app: &str, label: &str) -> Result<BTreeMap<String, u64>> {
    let nodes = cluster.list("v1", "Node").await?;
    let mut counts = BTreeMap::new();
    for pod in cluster.list("v1", "Pod").await?.iter().filter(|pod| pod["metadata"]["labels"]["app"] == app) {
        if let Some(node) = nodes.iter().find(|node| node["metadata"]["name"] == pod["spec"]["nodeName"]) {
            *counts.entry(text(&node["metadata"]["labels"][label]).to_owned()).or_default() += 1;
        }
    }
    Ok(counts)
}
