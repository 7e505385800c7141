//! Runs the `unpend` binary as a user would: as a command and as the operator.

use std::{
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Result, ensure};

use crate::{Cluster, Metrics, Output, Process, free_port, run};

/// An `unpend` binary, or `lab`, which acts as one when called by that name.
#[derive(Clone, Debug)]
pub struct Unpend(PathBuf);

impl Unpend {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A command that cannot reach the developer's own cluster: it has no kubeconfig until it is given one.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.0);
        command.arg0("unpend").args(args).env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST");
        command.env("NO_PROXY", "127.0.0.1");
        command
    }

    /// Runs it with no cluster.
    pub async fn run(&self, args: &[&str]) -> Result<Output> {
        run(self.command(args)).await
    }

    /// Runs it as the cluster's administrator.
    pub async fn run_on(&self, cluster: &Cluster, args: &[&str]) -> Result<Output> {
        let mut command = self.command(args);
        command.env("KUBECONFIG", cluster.kubeconfig());
        run(command).await
    }

    /// Starts the operator as the cluster's administrator. It may not be ready yet.
    pub fn controller(&self, cluster: &Cluster, args: &[&str]) -> Result<Controller> {
        self.controller_as(cluster, &cluster.kubeconfig(), args)
    }

    pub fn controller_as(&self, cluster: &Cluster, kubeconfig: &Path, args: &[&str]) -> Result<Controller> {
        let port = free_port()?;
        let address = format!("127.0.0.1:{port}");
        let mut command = self.command(&["controller", "--listen", &address]);
        command.args(args).env("KUBECONFIG", kubeconfig);
        let process = cluster.spawn(&format!("unpend-{port}"), command)?;
        Ok(Controller { process, address, http: cluster.http().clone() })
    }
}

/// A running `unpend controller`. Dropping it is `kill -9`.
pub struct Controller {
    pub process: Process,
    address: String,
    http: reqwest::Client,
}

impl Controller {
    /// Waits until `/readyz` says yes.
    pub async fn ready(&mut self) -> Result<()> {
        let url = format!("http://{}/readyz", self.address);
        let ready = async || Ok(self.http.get(&url).send().await?.error_for_status().map(drop)?);
        self.process.until_ready(Duration::from_secs(300), ready).await
    }

    /// The status and body of one of its pages.
    pub async fn get(&self, path: &str) -> Result<(u16, String)> {
        let response = self.http.get(format!("http://{}{path}", self.address)).send().await?;
        Ok((response.status().as_u16(), response.text().await?))
    }

    pub async fn metrics(&self) -> Result<Metrics> {
        let (status, page) = self.get("/metrics").await?;
        ensure!(status == 200, "/metrics answered {status}: {page}");
        Ok(Metrics(page))
    }
}
