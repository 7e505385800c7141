//! Real Helm installs the chart, and a SchedulingCheck makes real Helm wait.

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use unpend_e2e::objects::{self, condition, deployment, each, namespace, node, text};
use unpend_e2e::{Cluster, Controller, Options, until};

use super::scene::{API, Scene, path};

#[tokio::test(flavor = "multi_thread")]
async fn helm_installs_upgrades_and_removes_the_chart_and_waits_for_a_check() -> Result<()> {
    let mut scene = Scene::without_definitions(Options::default()).await?;
    let mut home = namespace("unpend");
    home["metadata"]["labels"] = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    scene.cluster.apply_object(&home).await?;
    let chart = path("charts/unpend");
    // Waiting shows that its pod passes the restricted profile.
    helm(&scene, &["install", "unpend", &chart, "-n", "unpend", "--wait", "--timeout=3m"]).await?;

    let operator = operator_as_installed(&scene).await?;
    scene.stick("shop", "web").await?;
    scene.diagnosis("shop/deployment-web", |status| status["rootCause"]["reason"] == "InsufficientResources").await?;
    a_check_holds_helm_until_the_app_fits(&scene).await?;
    scene.gone("shop/deployment-web").await?;
    assert!(!scene.events().await?.is_empty());
    let metrics = operator.metrics().await?;
    let watches = metrics.0.lines().filter(|line| line.starts_with("unpend_watch_synced"));
    assert_eq!(
        watches.filter(|line| line.ends_with(" 1.0")).count(),
        unpend_model::Kind::ALL.len() + 2,
        "{}",
        metrics.0
    );
    assert!(!operator.process.log().contains("permission"), "{}", operator.process.log());

    let account = "--as=system:serviceaccount:unpend:unpend";
    for [verb, resource] in [["list", "secrets"], ["list", "configmaps"], ["delete", "pods"], ["patch", "nodes"]] {
        assert!(!can(&scene, &[verb, resource, account]).await?, "{verb} {resource}");
    }
    upgrade(&scene, &chart).await?;

    drop(operator);
    helm(&scene, &["uninstall", "unpend", "-n", "unpend", "--wait"]).await?;
    let left = scene.kubectl(&["get", "crd,clusterrole,clusterrolebinding,priorityclass", "-o=name"]).await?;
    let left: Vec<_> = left.lines().filter(|name| name.contains("unpend")).collect();
    assert_eq!(left, ["customresourcedefinition.apiextensions.k8s.io/schedulingchecks.unpend.dev"]);
    Ok(())
}

/// No container runs here, so this runs the binary with the Deployment's own arguments and ServiceAccount.
async fn operator_as_installed(scene: &Scene) -> Result<Controller> {
    let installed = scene.cluster.list("apps/v1", "Deployment").await?.pop().context("no Deployment")?;
    let pod = &installed["spec"]["template"]["spec"];
    let args = each(&pod["containers"][0]["args"])
        .map(text)
        .filter(|arg| *arg != "controller" && !arg.starts_with("--listen="));
    let account = scene.cluster.service_account_kubeconfig("unpend", text(&pod["serviceAccountName"])).await?;
    let mut operator = crate::unpend().controller_as(&scene.cluster, &account, &Vec::from_iter(args))?;
    operator.ready().await?;
    for line in operator.process.log().lines() {
        serde_json::from_str::<Value>(line).with_context(|| format!("the log line {line} is not JSON"))?;
    }
    Ok(operator)
}

async fn a_check_holds_helm_until_the_app_fits(scene: &Scene) -> Result<()> {
    let chart = scene.cluster.dir().join("gate");
    let check = |name: &str, spec: Value| json!({"apiVersion": API, "kind": "SchedulingCheck", "metadata": {"name": name, "namespace": "shop"}, "spec": spec});
    let gate = check("gate", json!({"selector": {"matchLabels": {"app": "web"}}, "gracePeriod": "1s"}));
    fs::create_dir_all(chart.join("templates"))?;
    fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: gate, version: 1.0.0}")?;
    fs::write(chart.join("templates/check.yaml"), format!("{gate:#}"))?;
    let others = [
        check("patient", json!({"gracePeriod": "1h"})),
        check("other", json!({"selector": {"matchLabels": {"app": "other"}}})),
    ];
    scene.cluster.apply_all(&others).await?;

    let chart = chart.to_string_lossy();
    let failed = scene.cluster.helm(&["install", "gate", &chart, "-n", "shop", "--wait", "--timeout=15s"]).await?;
    assert!(failed.code != 0 && failed.stderr.contains("SchedulingCheck"), "{failed:?}");
    let stalled = check_is(scene, "gate", "Stalled").await?;
    assert_eq!(stalled["reason"], "InsufficientResources");
    assert!(text(&stalled["message"]).starts_with("Deployment web: "), "{stalled}");
    check_is(scene, "other", "Ready").await?;
    assert_eq!(check_is(scene, "patient", "Reconciling").await?["reason"], "InsufficientResources");

    helm(scene, &["uninstall", "gate", "-n", "shop", "--wait"]).await?;
    scene.cluster.apply_all(&[node("large", "za", "128", "1Ti"), deployment("shop", "web", 1, "100")]).await?;
    helm(scene, &["install", "gate", &chart, "-n", "shop", "--wait", "--timeout=3m"]).await?;
    scene.kubectl(&["wait", "schedulingcheck/gate", "-n", "shop", "--for=condition=Ready", "--timeout=0"]).await?;
    check_is(scene, "patient", "Ready").await.map(drop)
}

async fn upgrade(scene: &Scene, chart: &str) -> Result<()> {
    scene.kubectl(&["create", "rolebinding", "dev", "-n", "shop", "--clusterrole=edit", "--user=dev"]).await?;
    let may = async |verb: &str, resource: &str| {
        until(&format!("an editor to be allowed to {verb} {resource}"), async || {
            ensure!(can(scene, &[verb, resource, "--as=dev"]).await?, "not yet");
            Ok(())
        })
        .await
    };
    may("create", "schedulingchecks").await?;
    assert!(!can(scene, &["list", "schedulingdiagnoses", "--as=dev"]).await?);

    // A newer chart whose definition has changed.
    let newer = scene.cluster.dir().join("newer").display().to_string();
    let script = r#"cp -r "$0" "$1" && sed -i 's/- sdiag$/- newname/' "$1/files/crds/schedulingdiagnoses.yaml""#;
    unpend_e2e::run(scene.cluster.command("sh", &["-c", script, chart, &newer]).await?).await?.ok()?;
    let values = "replicas=2,rbac.aggregateDiagnosesToView=true,networkPolicy.enabled=true,dashboard.enabled=true,\
        controller.schedulerConfig.kind=KubeSchedulerConfiguration";
    helm(scene, &["upgrade", "unpend", &newer, "-n", "unpend", "--set", values, "--wait", "--timeout=3m"]).await?;
    let names = ["get", "crd", "schedulingdiagnoses.unpend.dev", "-o=jsonpath={.spec.names.shortNames[0]}"];
    assert_eq!(scene.kubectl(&names).await?, "newname");
    may("list", "schedulingdiagnoses").await
}

#[tokio::test(flavor = "multi_thread")]
async fn the_generated_kustomize_base_is_up_to_date_and_bad_values_are_refused() -> Result<()> {
    let options = Options { scheduler: None, controller_manager: false, kubelet: false, ..Options::default() };
    let (cluster, chart) = (Cluster::start_with(options).await?, path("charts/unpend"));
    let render =
        async |values: &str| cluster.helm(&["template", "unpend", &chart, "-n", "unpend", "--set", values]).await;

    let rendered = render("crds.install=false").await?.ok()?;
    let expected = format!("# Generated from charts/unpend by `just generate`.\n{rendered}");
    let file = path("config/operator/operator.yaml");
    if env::var_os("UNPEND_GENERATE").is_some() {
        fs::write(&file, &expected)?;
    }
    assert!(fs::read_to_string(&file)? == expected, "{file} is out of date: run `just generate`");

    let monitoring = objects::parse(&render("serviceMonitor.enabled=true,prometheusRule.enabled=true").await?.ok()?)?;
    assert_eq!(monitoring.iter().filter(|object| object["apiVersion"] == "monitoring.coreos.com/v1").count(), 2);
    for (values, culprit) in [("controller.settle=soon", "settle"), ("replicaCount=2", "replicaCount")] {
        let refused = render(values).await?;
        assert!(refused.code != 0 && refused.stderr.contains(culprit), "{refused:?}");
    }
    Ok(())
}

async fn helm(scene: &Scene, args: &[&str]) -> Result<String> {
    scene.cluster.helm(args).await?.ok()
}

async fn can(scene: &Scene, what: &[&str]) -> Result<bool> {
    let answer = scene.cluster.kubectl(&[&["auth", "can-i", "-n", "shop"], what].concat()).await?;
    ensure!(answer.stdout.starts_with("yes") || answer.stdout.starts_with("no"), "{answer:?}");
    Ok(answer.code == 0)
}

/// Waits until this condition of a check is true, for another reason than that the check is new.
async fn check_is(scene: &Scene, name: &str, kind: &str) -> Result<Value> {
    until(&format!("the check {name} to be {kind}"), async || {
        let checks = scene.cluster.list(API, "SchedulingCheck").await?;
        let check = checks.iter().find(|check| check["metadata"]["name"] == name).context("there is none")?;
        let holds = condition(check, kind).filter(|it| it["status"] == "True" && it["reason"] != "Settling");
        holds.cloned().with_context(|| check.to_string())
    })
    .await
}
