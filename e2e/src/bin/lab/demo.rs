//! `cargo demo`: the operator at work on a real control plane.

use std::env;

use anyhow::{Result, ensure};
use unpend_e2e::{Case, Cluster, Unpend, objects::text, until};

pub async fn run(keep: bool) -> Result<()> {
    println!("Starting etcd, kube-apiserver, kube-controller-manager, kube-scheduler and unpend on 127.0.0.1 ...");
    let cluster = Case::cluster().await?;
    cluster.install_crds().await?;
    let mut operator = Unpend::at(env::current_exe()?).controller(&cluster, &["--settle=1s"])?;
    operator.ready().await?;

    let mut last = Vec::new();
    // Each brings its own nodes, which would rescue the others' pods, so they are played one after another.
    for name in Case::DEMO {
        let case = Case::named(name)?;
        println!("\n== {name}\n{}", case.expected.story);
        case.play(&cluster).await?;
        if let Some(said) = &case.expected.scheduler_said {
            println!("The scheduler's message: {said}");
        }
        last = until("the diagnosis", async || {
            let stored = cluster.list("unpend.dev/v1alpha1", "SchedulingDiagnosis").await?;
            let status =
                &case.expected.workload.diagnosis(&unpend_e2e::objects::list(stored.clone()))?["status"].clone();
            ensure!(stored.len() == 1, "the last case's diagnosis is still there");
            ensure!(status["rootCause"].is_object(), "it has no status");
            Ok(stored)
        })
        .await?;
        show(&cluster, &["get", "schedulingdiagnoses", "-A"]).await?;
    }
    for diagnosis in &last {
        let (namespace, name) = (text(&diagnosis["metadata"]["namespace"]), text(&diagnosis["metadata"]["name"]));
        show(&cluster, &["get", "schedulingdiagnosis", "-n", namespace, name, "-o", "yaml"]).await?;
    }

    if keep {
        crate::keep(&cluster).await?;
    }
    Ok(())
}

async fn show(cluster: &Cluster, args: &[&str]) -> Result<()> {
    print!("\n$ kubectl {}\n{}", args.join(" "), cluster.kubectl(args).await?.ok()?);
    Ok(())
}
