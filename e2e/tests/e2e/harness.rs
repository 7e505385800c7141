//! The harness itself: what the other tests take for granted.

use std::{
    io::{BufRead, BufReader},
    net::TcpStream,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use unpend_e2e::{
    Cluster,
    objects::{self, each, is_ready, text},
    until,
};

#[tokio::test]
async fn workloads_run_survive_an_api_server_restart_and_are_gone_after_a_reset() -> Result<()> {
    let mut cluster = Cluster::start().await?;
    let built_in = |dump: Value| each(&dump["items"]).filter(|object| object["kind"] != "Event").count();
    let at_first = built_in(cluster.dump().await?);
    let web = objects::deployment("shop", "web", 3, "1500m");
    cluster.apply_all(&[objects::namespace("shop"), objects::node("n1", "za", "4", "16Gi"), web]).await?;
    cluster.settle().await?;
    let pods = cluster.list("v1", "Pod").await?;
    assert_eq!((pods.len(), pods.iter().filter(|pod| is_ready(pod)).count()), (3, 2));
    assert!(cluster.scheduler_metrics().await?.sum("scheduler_schedule_attempts_total", &[]) >= Some(3.0));

    let account = cluster.service_account_kubeconfig("shop", "default").await?;
    for limited in [account, cluster.user_kubeconfig("visitor")?] {
        let refused = cluster.kubectl(&["get", "nodes", "--kubeconfig", &limited.to_string_lossy()]).await?;
        assert!(refused.stderr.contains("forbidden"), "{refused:?}");
    }
    cluster.helm(&["list"]).await?.ok()?;

    cluster.reset().await?;
    assert_eq!(built_in(cluster.dump().await?), at_first);

    cluster.apply_object(&objects::node("n2", "za", "4", "16Gi")).await?;
    cluster.restart_api_server().await?;
    assert_eq!(cluster.sh("kubectl get nodes -o name").await?.ok()?, "node/n2\n");
    Ok(())
}

#[tokio::test]
async fn nothing_is_left_behind_when_the_owner_is_killed() -> Result<()> {
    let mut owner = Command::new(crate::unpend().path()).arg("up").stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(owner.stdout.take().context("no output")?).lines().map_while(Result::ok);
    let announced = lines.find(|line| line.starts_with("export KUBECONFIG=")).context("it did not start")?;
    let kubeconfig = Path::new(announced.split('\'').nth(1).context("no path")?);
    let config: Value = serde_json::from_slice(&std::fs::read(kubeconfig)?)?;
    let address = text(&config["clusters"][0]["cluster"]["server"]).trim_start_matches("https://");
    TcpStream::connect(address)?;

    owner.kill()?;
    owner.wait()?;
    until("the clean-up", async || {
        ensure!(TcpStream::connect(address).is_err(), "the API server still listens");
        ensure!(!kubeconfig.with_file_name("").exists(), "the folder is still there");
        Ok(())
    })
    .await
}
