//! Starts and stops each program of the control plane.

use std::{fs, path::PathBuf, process::Command, time::Duration};

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::{Namespace, ServiceAccount};
use kube::Api;
use serde_json::json;

use super::{Cluster, Scheduler};
use crate::{Metrics, Process, binaries::ETCD, free_port};

/// Long enough to load 150,000 pods on a busy machine. A program that ends is noticed at once.
const START_UP: Duration = Duration::from_secs(600);

impl Cluster {
    pub fn etcd_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports.etcd)
    }

    pub(super) async fn start_etcd(&mut self) -> Result<()> {
        let clients = self.etcd_url();
        let peers = format!("http://127.0.0.1:{}", free_port()?);
        let mut command = Command::new(ETCD.bin().await?.join("etcd"));
        command
            .arg("--data-dir")
            .arg(self.options.etcd_data.clone().unwrap_or_else(|| self.dir().join("etcd")))
            .args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients])
            .args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers])
            .arg(format!("--initial-cluster=default={peers}"))
            .args(["--unsafe-no-fsync", "--quota-backend-bytes=8000000000", "--snapshot-count=10000"]);
        self.etcd = Some(self.serve("etcd", command, &format!("{clients}/health")).await?);
        Ok(())
    }

    /// Starts it again, on the same port and with the same credentials.
    pub async fn start_api_server(&mut self) -> Result<()> {
        self.stop_api_server();
        let mut command = self.server_command("kube-apiserver").await?;
        command
            .arg(format!("--etcd-servers={}", self.etcd_url()))
            .arg(format!("--secure-port={}", self.ports.api_server))
            .args([
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=tls.pub",
                "--service-account-signing-key-file=tls.key",
                "--service-cluster-ip-range=10.96.0.0/16",
                "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            ])
            .args(&self.options.api_server_flags);
        let mut process = self.serve("kube-apiserver", command, &format!("{}/readyz", self.url())).await?;
        let namespaces = Api::<Namespace>::all(self.client());
        process.until_ready(START_UP, async || Ok(namespaces.get("default").await.map(drop)?)).await?;
        self.api_server = Some(process);
        Ok(())
    }

    /// Kills it, as a crash would.
    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    pub async fn restart_api_server(&mut self) -> Result<()> {
        self.start_api_server().await
    }

    pub(super) async fn start_controller_manager(&mut self) -> Result<()> {
        let mut command = self.server_command("kube-controller-manager").await?;
        command.arg("--kubeconfig").arg(self.kubeconfig()).args([
            "--leader-elect=false",
            "--secure-port=0",
            "--pvclaimbinder-sync-period=1s",
            // No node sends heartbeats, so this one would evict everything.
            "--controllers=*,-node-lifecycle-controller",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        ]);
        let mut process = self.spawn("kube-controller-manager", command)?;
        // Its first piece of work shows that its controllers run.
        let accounts = Api::<ServiceAccount>::namespaced(self.client(), "default");
        process.until_ready(START_UP, async || Ok(accounts.get("default").await.map(drop)?)).await?;
        self.controller_manager = Some(process);
        Ok(())
    }

    /// Starts a scheduler in place of any that runs, with an empty log, and waits until it has read the cluster.
    pub async fn start_scheduler(&mut self, scheduler: &Scheduler) -> Result<()> {
        self.stop_scheduler();
        let mut config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": false},
            "clientConnection": {"kubeconfig": self.kubeconfig(), "qps": 2000, "burst": 4000},
        });
        for (field, value) in scheduler.config.as_object().into_iter().flatten() {
            config[field] = value.clone();
        }
        fs::write(self.dir().join("scheduler.json"), config.to_string())?;

        let mut command = self.server_command("kube-scheduler").await?;
        command
            .arg(format!("--secure-port={}", self.ports.scheduler))
            .args(["--config=scheduler.json", "--authorization-always-allow-paths=/readyz,/metrics"])
            .args(&scheduler.flags);
        let ready = format!("https://127.0.0.1:{}/readyz", self.ports.scheduler);
        self.scheduler = Some(self.serve("kube-scheduler", command, &ready).await?);
        Ok(())
    }

    pub fn stop_scheduler(&mut self) {
        self.scheduler = None;
    }

    pub fn scheduler(&self) -> Result<&Process> {
        self.scheduler.as_ref().context("no scheduler runs")
    }

    pub fn scheduler_log(&self) -> PathBuf {
        self.scratch.log_path("kube-scheduler")
    }

    pub async fn scheduler_metrics(&self) -> Result<Metrics> {
        let response = self.http.get(format!("https://127.0.0.1:{}/metrics", self.ports.scheduler)).send().await?;
        Ok(Metrics(response.error_for_status()?.text().await?))
    }

    pub async fn api_server_metrics(&self) -> Result<Metrics> {
        let response = self.request(reqwest::Method::GET, "/metrics").send().await?;
        Ok(Metrics(response.error_for_status()?.text().await?))
    }

    async fn server_command(&self, program: &str) -> Result<Command> {
        let mut command = Command::new(self.options.version.server().bin().await?.join(program));
        // Inside a pod, these programs would otherwise also talk to the cluster around it.
        command.current_dir(self.dir()).env_remove("KUBERNETES_SERVICE_HOST");
        command.args(["--bind-address=127.0.0.1", "--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key"]);
        Ok(command)
    }

    async fn serve(&self, name: &str, command: Command, health: &str) -> Result<Process> {
        let mut process = self.spawn(name, command)?;
        let healthy = async || Ok(self.http.get(health).send().await?.error_for_status().map(drop)?);
        process.until_ready(START_UP, healthy).await?;
        Ok(process)
    }
}
