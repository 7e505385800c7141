//! The developers' tool: everything that needs a real control plane and is not a test.

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use unpend_e2e::{Cluster, Options, Version};

#[derive(Parser)]
#[command(name = "lab", about = "Runs unpend against a real Kubernetes control plane")]
enum Lab {
    /// Start an empty control plane and keep it until Ctrl-C
    Up {
        #[arg(long, default_value = "1.34")]
        version: Version,
    },
}

fn main() -> Result<ExitCode> {
    unpend_e2e::install_crypto();
    let lab = Lab::parse();
    tokio::runtime::Runtime::new()?.block_on(async {
        match lab {
            Lab::Up { version } => keep(&Cluster::start_with(Options { version, ..Options::default() }).await?).await,
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Says how to reach the cluster, and holds it until Ctrl-C.
async fn keep(cluster: &Cluster) -> Result<()> {
    let kubectl = cluster.kubectl_path().await?;
    println!("The cluster stays up until Ctrl-C. In another terminal:\n");
    println!("export KUBECONFIG='{}'", cluster.kubeconfig().display());
    println!("export PATH='{}':\"$PATH\"", kubectl.parent().unwrap_or(&kubectl).display());
    Ok(tokio::signal::ctrl_c().await?)
}
