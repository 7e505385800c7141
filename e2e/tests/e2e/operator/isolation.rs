//! One diagnosis that panics or hangs does not stop the rest. The operator runs in-process, around a faulty diagnoser.

use std::num::NonZeroU32;
use std::sync::RwLock;
use std::time::Duration;

use anyhow::{Result, bail};
use unpend_diagnose::{Diagnosis, Stuck};
use unpend_e2e::{Metrics, free_port};
use unpend_live::{Access, Connection};
use unpend_model::Cluster;
use unpend_operator::Settings;

use super::scene::Scene;

static HOLD: RwLock<()> = RwLock::new(());

fn faulty(cluster: &Cluster, stuck: &Stuck, settings: &unpend_diagnose::Settings) -> Option<Diagnosis> {
    assert_ne!(stuck.workload.name.as_str(), "panics", "the test asked for this panic");
    if stuck.workload.name == "hangs" {
        drop(HOLD.read());
    }
    unpend_diagnose::diagnose(cluster, stuck, settings)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_diagnosis_that_panics_or_hangs_is_reported_and_does_not_stop_the_rest() -> Result<()> {
    // The diagnosis of `hangs` waits for this lock.
    let _hold = HOLD.write();
    let mut scene = Scene::start().await?;
    let access = Access { kubeconfig: Some(scene.cluster.kubeconfig()), ..Access::default() };
    let address = format!("127.0.0.1:{}", free_port()?);
    let settings = Settings {
        listen: Some(address.parse()?),
        settle: Duration::ZERO,
        refresh: Duration::from_secs(1),
        max_writes_per_second: NonZeroU32::MAX,
        max_diagnoses: 10,
        max_diagnoses_per_namespace: 10,
        diagnosis_timeout: Duration::from_secs(1),
        lease_duration: None,
        identity: String::new(),
        diagnosis: unpend_diagnose::Settings::default(),
        diagnoser: faulty,
    };
    let operator = unpend_operator::run(Connection::open(&access).await?, settings, std::future::pending());

    let story = async {
        for (name, words) in [("panics", "an error of its own"), ("hangs", "ran out of time")] {
            scene.stick("shop", name).await?;
            let admits_it = |status: &serde_json::Value| status["rootCause"]["message"].to_string().contains(words);
            let diagnosis = scene.diagnosis(&format!("shop/deployment-{name}"), admits_it).await?;
            assert_eq!(diagnosis["status"]["rootCause"]["reason"], "Unexplained");
        }
        scene.stick("shop", "sound").await?;
        scene.diagnosis("shop/deployment-sound", |it| it["rootCause"]["reason"] == "InsufficientResources").await?;
        let metrics =
            Metrics(scene.cluster.http().get(format!("http://{address}/metrics")).send().await?.text().await?);
        for cause in [r#"cause="panic""#, r#"cause="timeout""#] {
            assert!(metrics.sum("unpend_diagnosis_failures_total", &[cause]) >= Some(1.0), "{}", metrics.0);
        }
        scene.free("shop", "hangs").await?;
        scene.gone("shop/deployment-hangs").await
    };
    tokio::select! {
        ended = operator => bail!("the operator ended: {ended:?}"),
        outcome = story => outcome,
    }
}
