//! `cargo demo`: the operator at work on a real control plane.

use std::env;

use anyhow::{Result, ensure};
use serde_json::Value;
use unpend_e2e::{
    Case, Cluster, Unpend,
    objects::{self, text},
    until,
};

pub async fn run(keep: bool) -> Result<()> {
    println!("Starting etcd, kube-apiserver, kube-controller-manager, kube-scheduler and unpend on 127.0.0.1 ...");
    let cluster = Case::cluster().await?;
    cluster.install_crds().await?;
    let mut operator = Unpend::at(env::current_exe()?).controller(&cluster, &["--settle=1s"])?;
    operator.ready().await?;

    let mut last = Value::Null;
    // Each brings its own nodes, which would rescue the others' pods, so they are played one after another.
    for name in Case::DEMO {
        let case = Case::named(name)?;
        println!("\n== {name}\n{}", case.expected.story);
        case.play(&cluster).await?;
        last = until("the diagnosis", async || {
            let stored = cluster.list("unpend.dev/v1alpha1", "SchedulingDiagnosis").await?;
            ensure!(stored.len() == 1, "there are {} diagnoses", stored.len());
            let diagnosis = case.expected.workload.diagnosis(&objects::list(stored))?.clone();
            ensure!(!text(&diagnosis["status"]["scheduler"]["message"]).is_empty(), "it has no verdict yet");
            Ok(diagnosis)
        })
        .await?;
        println!("The scheduler says: {}", text(&last["status"]["scheduler"]["message"]));
        show(&cluster, &["get", "schedulingdiagnoses", "-A"]).await?;
    }
    let (namespace, name) = (text(&last["metadata"]["namespace"]), text(&last["metadata"]["name"]));
    show(&cluster, &["get", "schedulingdiagnosis", "-n", namespace, name, "-o", "yaml"]).await?;

    if keep {
        crate::keep(&cluster).await?;
    }
    Ok(())
}

async fn show(cluster: &Cluster, args: &[&str]) -> Result<()> {
    print!("\n$ kubectl {}\n{}", args.join(" "), cluster.kubectl(args).await?.ok()?);
    Ok(())
}
