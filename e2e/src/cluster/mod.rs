//! A real control plane on loopback, gone when it is dropped.

mod access;
mod components;
mod reset;
mod settle;
mod store;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
};

use anyhow::Result;
use kube::{Client, discovery::ApiResource};
use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{Process, Version, free_port, kubelet::Kubelet, process::Scratch};
use access::Credentials;

/// A small control plane mostly waits, so two cores carry four. More would only slow each other into timeouts.
static AT_ONCE: Semaphore = Semaphore::const_new(4);

/// etcd and kube-apiserver, with whichever other components [`Options`] asked for.
pub struct Cluster {
    // Fields drop in this order: clients, then servers, then their folder.
    kubelet: Option<Kubelet>,
    scheduler: Option<Process>,
    controller_manager: Option<Process>,
    api_server: Option<Process>,
    etcd: Option<Process>,
    scratch: Scratch,

    options: Options,
    ports: Ports,
    credentials: Credentials,
    client: Client,
    http: reqwest::Client,
    /// By apiVersion and kind, with whether each is namespaced.
    resources: Mutex<HashMap<(String, String), (ApiResource, bool)>>,
    _turn: SemaphorePermit<'static>,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub version: Version,
    pub scheduler: Option<Scheduler>,
    pub controller_manager: bool,
    /// Whether a stand-in starts bound pods and finishes deleted ones.
    pub kubelet: bool,
    /// Given after ours, so they win.
    pub api_server_flags: Vec<String>,
    /// Keeps etcd's data here, for a later run, rather than in the temporary folder.
    pub etcd_data: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            version: Version::default(),
            scheduler: Some(Scheduler::default()),
            controller_manager: true,
            kubelet: true,
            api_server_flags: Vec::new(),
            etcd_data: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scheduler {
    /// Top-level fields of a KubeSchedulerConfiguration, such as `profiles` and `extenders`.
    pub config: Value,
    /// Given after ours, so they win.
    pub flags: Vec<String>,
}

struct Ports {
    etcd: u16,
    api_server: u16,
    scheduler: u16,
}

impl Cluster {
    /// Starts every component of the newest version.
    pub async fn start() -> Result<Self> {
        Self::start_with(Options::default()).await
    }

    /// Waits its turn, so never wait for a second cluster while holding one.
    pub async fn start_with(options: Options) -> Result<Self> {
        crate::install_crypto();
        let turn = AT_ONCE.acquire().await?;
        let scratch = Scratch::new()?;
        let ports = Ports { etcd: free_port()?, api_server: free_port()?, scheduler: free_port()? };
        let credentials = Credentials::issue(scratch.dir(), ports.api_server)?;
        let config = credentials.client_config().await?;
        let mut cluster = Self {
            kubelet: None,
            scheduler: None,
            controller_manager: None,
            api_server: None,
            etcd: None,
            client: Client::try_from(config.clone())?,
            http: credentials.http_client()?,
            resources: Mutex::default(),
            options: options.clone(),
            scratch,
            ports,
            credentials,
            _turn: turn,
        };

        cluster.start_etcd().await?;
        cluster.start_api_server().await?;
        if options.controller_manager {
            cluster.start_controller_manager().await?;
        }
        if let Some(scheduler) = &options.scheduler {
            cluster.start_scheduler(scheduler).await?;
        }
        if options.kubelet {
            cluster.kubelet = Some(Kubelet::start(config)?);
        }
        Ok(cluster)
    }

    /// The administrator's client.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    pub fn version(&self) -> Version {
        self.options.version
    }

    /// A folder that is removed with the cluster. It holds each component's log.
    pub fn dir(&self) -> &Path {
        self.scratch.dir()
    }

    /// Starts a program that ends with the cluster at the latest, and logs to `<name>.log`.
    pub fn spawn(&self, name: &str, command: Command) -> Result<Process> {
        self.scratch.spawn(name, command)
    }

    /// A plain HTTP client that trusts the cluster's certificate.
    pub fn http(&self) -> &reqwest::Client {
        &self.http
    }
}
