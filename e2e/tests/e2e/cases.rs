//! The recorded cases: judged offline, and then played and fixed on the real control plane.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use unpend_e2e::{
    Case, commands,
    objects::{self, each, text},
    paste, until,
};

use crate::unpend;

#[tokio::test]
async fn every_recorded_cluster_is_diagnosed_as_labelled() -> Result<()> {
    each_case(async |case| {
        let output = unpend().run(&["diagnose", "-A", "-o", "json", "--from", &case.dump().to_string_lossy()]).await?;
        let list = output.json()?;
        case.expected.judge(&list)?;
        ensure!(output.code == 1, "it exited with {}", output.code);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn check_foresees_each_reason_before_the_last_manifest_is_applied() -> Result<()> {
    each_case(async |case| {
        if case.expected.unforeseeable.is_some() {
            return Ok(());
        }
        let (before, change) = (case.before(), case.change()?.to_string_lossy());
        let output = unpend().run(&["check", "-o", "json", "--from", &before.to_string_lossy(), "-f", &change]).await?;
        let list = output.json()?;
        let cause = &case.expected.workload.diagnosis(&list)?["status"]["rootCause"];
        ensure!(case.expected.reasons.iter().any(|reason| cause["reason"] == *reason), "it foresaw {cause}");
        ensure!(output.code == 1, "it exited with {}", output.code);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn check_passes_a_harmless_change_even_where_something_else_is_stuck() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let manifest = folder.path().join("harmless.json");
    let settings = serde_json::json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}});
    let idle = objects::deployment("default", "idle", 0, "64");
    std::fs::write(&manifest, objects::list(vec![settings, idle]).to_string())?;
    each_case(async |case| {
        let (dump, manifest) = (case.dump(), manifest.to_string_lossy());
        let output = unpend().run(&["check", "-o", "json", "--from", &dump.to_string_lossy(), "-f", &manifest]).await?;
        let causes: Vec<_> = each(&output.json()?["items"]).map(|item| item["status"]["rootCause"].clone()).collect();
        ensure!(output.code == 0 && causes.is_empty(), "it exited with {} and reported {causes:?}", output.code);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn the_operator_diagnoses_the_demo_cases_as_labelled() -> Result<()> {
    let cluster = Case::cluster().await?;
    cluster.install_crds().await?;
    let mut operator = unpend().controller(&cluster, &["--settle=0s"])?;
    operator.ready().await?;
    for name in Case::DEMO {
        let case = Case::named(name)?;
        case.play(&cluster).await?;
        until(name, async || {
            let stored = objects::list(cluster.list("unpend.dev/v1alpha1", "SchedulingDiagnosis").await?);
            case.expected.judge(&stored)?;
            let agreement = &case.expected.workload.diagnosis(&stored)?["status"]["scheduler"]["agreement"];
            ensure!(text(agreement) == "Agrees", "the comparison with the scheduler is {agreement}");
            Ok(())
        })
        .await?;
    }
    Ok(())
}

#[tokio::test]
async fn pasting_the_first_command_rolls_each_fixable_case_out() -> Result<()> {
    let fixable = selected()?.into_iter().filter(|case| case.expected.fixable);
    Case::share(fixable, async |cluster, case| {
        let fix = async {
            case.play(cluster).await?;
            let command = until_diagnosed(cluster, &case).await?;
            paste(cluster, &command, &case.expected.workload, PATIENCE).await.with_context(|| format!("`{command}`"))
        };
        fix.await.context(case.name.clone())
    })
    .await
}

const PATIENCE: Duration = Duration::from_secs(90);

/// The first command. A pod that no scheduler has looked at may take a few seconds to count as stuck.
async fn until_diagnosed(cluster: &unpend_e2e::Cluster, case: &Case) -> Result<String> {
    let diagnosis = until("a diagnosis", async || {
        let list = unpend().run_on(cluster, &["diagnose", "-A", "-o", "json"]).await?.json()?;
        case.expected.workload.diagnosis(&list).cloned()
    })
    .await?;
    Ok(commands(&diagnosis["status"]).next().context("no remedy has a command")?.to_owned())
}

/// Reports every case that fails, not only the first.
async fn each_case(check: impl AsyncFn(&Case) -> Result<()>) -> Result<()> {
    let mut failures = Vec::new();
    for case in selected()? {
        if let Err(error) = check(&case).await {
            failures.push(format!("{}: {error:#}", case.name));
        }
    }
    ensure!(failures.is_empty(), "{} cases failed:\n{}", failures.len(), failures.join("\n"));
    Ok(())
}

/// All cases, or those that `CASES` lists with commas between.
fn selected() -> Result<Vec<Case>> {
    match std::env::var("CASES") {
        Ok(names) => names.split(',').map(Case::named).collect(),
        Err(_) => Case::all(),
    }
}
