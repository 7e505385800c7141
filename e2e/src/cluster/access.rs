//! Ways into the cluster: kubeconfigs, kubectl, Helm and a shell.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::Result;
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use super::Cluster;
use crate::{
    Output,
    binaries::{HELM, KUBECTL},
    run, until,
};

impl Cluster {
    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.credentials.kubeconfig_path(ADMIN)
    }

    pub fn url(&self) -> &str {
        &self.credentials.url
    }

    /// The certificate that every component serves. Its key lies beside it, as `tls.key`.
    pub fn ca_file(&self) -> PathBuf {
        self.credentials.ca_file()
    }

    /// The administrator's bearer token.
    pub fn token(&self) -> &str {
        &self.credentials.token
    }

    /// A request to the API server as the administrator, for when a typed client would cost too much.
    pub fn request(&self, method: reqwest::Method, path: &str) -> reqwest::RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url())).bearer_auth(self.token())
    }

    /// Installs unpend's CRDs as the README says to, and waits until they are served.
    pub async fn install_crds(&self) -> Result<()> {
        self.kubectl(&["apply", "-k", concat!(env!("CARGO_MANIFEST_DIR"), "/../config/crd")]).await?.ok()?;
        until("the CRDs to be served", async || {
            self.list("unpend.dev/v1alpha1", "SchedulingCheck").await?;
            self.list("unpend.dev/v1alpha1", "SchedulingDiagnosis").await.map(drop)
        })
        .await
    }

    /// Writes a kubeconfig for any server and `user` entry, such as for a proxy in front of the API server.
    pub fn write_kubeconfig(&self, name: &str, server: &str, user: Value) -> Result<PathBuf> {
        self.credentials.write_kubeconfig(name, server, user, "default")
    }

    /// A kubeconfig for a user who may do only what RBAC grants to that name.
    pub fn user_kubeconfig(&self, name: &str) -> Result<PathBuf> {
        self.write_kubeconfig(&format!("user-{name}"), self.url(), json!({"token": self.token(), "as": name}))
    }

    /// A kubeconfig with a real token of an existing ServiceAccount, set to its namespace.
    pub async fn service_account_kubeconfig(&self, namespace: &str, name: &str) -> Result<PathBuf> {
        let token = self.kubectl(&["create", "token", name, "-n", namespace, "--duration=24h"]).await?.ok()?;
        let user = json!({"token": token.trim()});
        self.credentials.write_kubeconfig(&format!("account-{namespace}-{name}"), self.url(), user, namespace)
    }

    pub async fn kubectl(&self, args: &[&str]) -> Result<Output> {
        run(self.command(self.kubectl_path().await?, args).await?).await
    }

    pub async fn kubectl_path(&self) -> Result<PathBuf> {
        Ok(KUBECTL.bin().await?.join("kubectl"))
    }

    pub async fn helm(&self, args: &[&str]) -> Result<Output> {
        run(self.command(HELM.bin().await?.join("helm"), args).await?).await
    }

    /// Runs a script as if it were pasted into a POSIX shell.
    pub async fn sh(&self, script: &str) -> Result<Output> {
        run(self.command("sh", &["-c", script]).await?).await
    }

    /// A command that finds kubectl on its `PATH`, acts as the administrator and keeps its caches in the cluster's folder.
    pub async fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Result<Command> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([KUBECTL.bin().await?].into_iter().chain(env::split_paths(&inherited)))?;
        let mut command = Command::new(program.as_ref());
        command.args(args).env("PATH", path).env("KUBECONFIG", self.kubeconfig()).env("HOME", self.dir());
        self.scratch.adopt(&mut command);
        Ok(command)
    }
}

const ADMIN: &str = "admin";

/// The certificate and token of one cluster, written where the components' flags expect them.
pub(super) struct Credentials {
    dir: PathBuf,
    url: String,
    token: String,
}

impl Credentials {
    pub(super) fn issue(dir: &Path, port: u16) -> Result<Self> {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        fs::write(dir.join("tls.crt"), identity.cert.pem())?;
        fs::write(dir.join("tls.key"), identity.signing_key.serialize_pem())?;
        fs::write(dir.join("tls.pub"), identity.signing_key.public_key_pem())?;
        let token = format!("{:032x}", rand::random::<u128>());
        fs::write(dir.join("tokens.csv"), format!("{token},{ADMIN},{ADMIN},system:masters\n"))?;

        let issued = Self { dir: dir.to_owned(), url: format!("https://127.0.0.1:{port}"), token };
        issued.write_kubeconfig(ADMIN, &issued.url, json!({"token": issued.token}), "default")?;
        Ok(issued)
    }

    pub(super) async fn client_config(&self) -> Result<Config> {
        let kubeconfig = Kubeconfig::read_from(self.kubeconfig_path(ADMIN))?;
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        config.proxy_url = None;
        Ok(config)
    }

    pub(super) fn http_client(&self) -> Result<reqwest::Client> {
        let certificate = reqwest::Certificate::from_pem(&fs::read(self.ca_file())?)?;
        Ok(reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([certificate])
            .timeout(Duration::from_secs(60))
            .build()?)
    }

    fn ca_file(&self) -> PathBuf {
        self.dir.join("tls.crt")
    }

    fn kubeconfig_path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.kubeconfig"))
    }

    fn write_kubeconfig(&self, name: &str, server: &str, user: Value, namespace: &str) -> Result<PathBuf> {
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": server, "certificate-authority": self.ca_file()}}],
            "users": [{"name": "lab", "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab", "namespace": namespace}}],
        });
        let path = self.kubeconfig_path(name);
        fs::write(&path, kubeconfig.to_string())?;
        Ok(path)
    }
}
