//! Fetches the control plane's programs from conda-forge, once for each user.

use std::{
    fmt,
    fs::{self, File},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use rattler_package_streaming::DownloadReporter;

/// One archive, pinned by its hash.
#[derive(Clone, Copy)]
pub(crate) struct Package {
    file: &'static str,
    sha256: &'static str,
}

impl Package {
    /// The folder that holds the package's programs, fetched first if need be.
    pub(crate) async fn bin(self) -> Result<PathBuf> {
        let cache = cache_dir()?;
        let home = cache.join(self.file);
        if !home.exists() {
            fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
            let lock = File::create(cache.join(format!("{}.lock", self.file)))?;
            let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await??;
            if !home.exists() {
                // The rename is the commit: an interrupted or wrong download is never taken for a package.
                let partial = cache.join(format!("{}.partial", self.file));
                let _ = fs::remove_dir_all(&partial);
                self.download(partial.clone()).await.with_context(|| format!("cannot fetch {}", self.file))?;
                fs::rename(&partial, &home)?;
            }
        }
        Ok(home.join("bin"))
    }

    async fn download(self, into: PathBuf) -> Result<()> {
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64")),
            "the control plane's programs are pinned for Linux on x86-64 only"
        );
        let channel = Channel::from_str("conda-forge", &ChannelConfig::default_with_root_dir(into.clone()))?;
        let url = channel.platform_url(Subdir::Linux64).join(self.file)?;
        let client = reqwest::Client::builder().read_timeout(std::time::Duration::from_secs(120)).build()?;

        eprintln!("Fetching {} (once; it is kept in {})", self.file, into.parent().unwrap_or(&into).display());
        let style = ProgressStyle::with_template("  {bar:40} {bytes} of {total_bytes}")?;
        let progress = Arc::new(Progress(ProgressBar::no_length().with_style(style)));
        let unpacked =
            rattler_package_streaming::reqwest::tokio::extract(client.into(), url, &into, None, Some(progress)).await?;

        let actual: String = unpacked.sha256.iter().map(|byte| format!("{byte:02x}")).collect();
        ensure!(actual == self.sha256, "its SHA-256 is {actual}, not the pinned {}", self.sha256);
        Ok(())
    }
}

/// Where downloads and the benchmark's loaded clusters are kept between runs.
pub fn cache_dir() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("this user has no cache folder: set XDG_CACHE_HOME")?.join("unpend-lab"))
}

pub(crate) const ETCD: Package = Package {
    file: "etcd-3.4.16-ha8f183a_0.tar.bz2",
    sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
};

pub(crate) const KUBECTL: Package = Package {
    file: "kubernetes-client-1.34.3-h6950dcc_0.conda",
    sha256: "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
};

pub(crate) const HELM: Package = Package {
    file: "kubernetes-helm-4.2.0-h519d9b9_0.conda",
    sha256: "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
};

/// The Kubernetes releases that the harness can start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Version {
    #[value(name = "1.31", alias = "1.31.4")]
    V1_31,
    #[value(name = "1.32", alias = "1.32.3")]
    V1_32,
    #[value(name = "1.33", alias = "1.33.4")]
    V1_33,
    #[default]
    #[value(name = "1.34", alias = "1.34.3")]
    V1_34,
}

impl Version {
    pub(crate) fn server(self) -> Package {
        let (file, sha256) = match self {
            Self::V1_31 => (
                "kubernetes-server-1.31.4-h6d84b8b_0.conda",
                "ff4ff75dcfa1b8642d89129c31eca5b10898364553d1e4a8815766a5e8a636f8",
            ),
            Self::V1_32 => (
                "kubernetes-server-1.32.3-h6d84b8b_0.conda",
                "2eef4c59ad4505b7b42c3e5aff72bb62fffa1d1c58f8ed8c90a339ff5f58cf6d",
            ),
            Self::V1_33 => (
                "kubernetes-server-1.33.4-hc050d84_0.conda",
                "a961963d4f91b4763933e3ca79fe67572a9a3a3826b1dfea4e159d0aca2f4cb9",
            ),
            Self::V1_34 => (
                "kubernetes-server-1.34.3-h6950dcc_0.conda",
                "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
            ),
        };
        Package { file, sha256 }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V1_31 => "1.31.4",
            Self::V1_32 => "1.32.3",
            Self::V1_33 => "1.33.4",
            Self::V1_34 => "1.34.3",
        })
    }
}

struct Progress(ProgressBar);

impl DownloadReporter for Progress {
    fn on_download_start(&self) {
        self.0.reset();
    }

    fn on_download_progress(&self, downloaded: u64, total: Option<u64>) {
        self.0.set_length(total.unwrap_or(downloaded));
        self.0.set_position(downloaded);
    }

    fn on_download_complete(&self) {
        self.0.finish_and_clear();
    }
}
