//! Finds the cluster as kubectl does, and checks that it answers.

use std::path::PathBuf;
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde::Deserialize;

use crate::error::causes;
use crate::{Error, RequestError, retry};

/// An API server that has answered.
#[derive(Clone)]
pub struct Connection {
    pub(crate) client: Client,
    pub(crate) server: String,
    version: String,
}

/// kubectl's flags that choose a cluster and a user.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
}

impl Connection {
    /// Uses the kubeconfig or, in a pod that has none, the pod's service account.
    pub async fn open(access: &Access) -> Result<Self, Error> {
        // A build of the whole workspace has two providers, and rustls will not choose. An error means it has one.
        #[expect(deprecated, reason = "ring is kube's default, and needs no more than a C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut config = configuration(access).await.map_err(Error::Kubeconfig)?;
        if access.as_user.is_some() || !access.as_groups.is_empty() {
            config.auth_info.impersonate.clone_from(&access.as_user);
            config.auth_info.impersonate_groups = Some(access.as_groups.clone());
        }
        config.connect_timeout = Some(Duration::from_secs(10));
        // Retries are ours, so that they can be counted, and end when the Lease does.
        config.default_retry = false;
        let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let client = Client::try_from(config).map_err(|error| Error::Credentials(causes(&error)))?;

        let mut connection = Self { client, server, version: String::new() };
        let version = retry::when_busy(|| connection.read_version()).await;
        connection.version = version.map_err(|cause| Error::of(&connection.server, "the version", cause))?;
        Ok(connection)
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The API server's URL.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The namespace of the kubeconfig's context, or of the pod.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The server's `gitVersion` when the connection was opened, such as `v1.34.3`.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub(crate) async fn read_version(&self) -> Result<String, RequestError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Info {
            git_version: String,
        }
        Ok(self.get_json::<Info>("/version").await?.git_version)
    }
}

async fn configuration(access: &Access) -> Result<Config, String> {
    let kubeconfig = match access.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
        Ok(kubeconfig) => kubeconfig,
        Err(error) => {
            let chosen =
                access.kubeconfig.is_some() || access.context.is_some() || std::env::var_os("KUBECONFIG").is_some();
            // A parse error goes on to quote the file, which holds credentials.
            let cause = || causes(&error).lines().next().unwrap_or_default().to_owned();
            return (!chosen).then(Config::incluster).and_then(Result::ok).ok_or_else(cause);
        }
    };
    let options = KubeConfigOptions { context: access.context.clone(), ..KubeConfigOptions::default() };
    Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(|error| causes(&error))
}
