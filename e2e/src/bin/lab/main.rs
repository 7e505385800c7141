//! The developers' tool: everything that needs a real control plane and is not a test.

mod bench;
mod demo;
mod differential;

use std::{
    ops::Range,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, ensure};
use clap::Parser;
use unpend_e2e::{Case, Cluster, Options, Rules, Trial, Unpend, Version};

#[derive(Parser)]
#[command(name = "lab", about = "Runs unpend against a real Kubernetes control plane")]
enum Lab {
    /// Play four stuck workloads and show what the operator makes of them
    Demo {
        /// Leave the cluster and the operator running until Ctrl-C
        #[arg(long)]
        keep: bool,
    },
    /// Measure kube-scheduler and unpend side by side on one large cluster
    Bench(bench::Args),
    /// Time every command on saved clusters of several shapes and sizes
    Wide(bench::wide::Args),
    /// Generate stuck workloads, and try each of their verified remedies on the real scheduler
    Remedies {
        /// The first seed
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How many workloads
        #[arg(long, default_value_t = 160)]
        count: u64,
        /// Where to save the cluster of each failure, for `unpend diagnose --from`
        #[arg(long, default_value = "target/remedies")]
        evidence: PathBuf,
    },
    /// Put generated pods to the real scheduler and to the simulator, and compare their answers
    Differential(differential::Args),
    /// Start an empty control plane and keep it until Ctrl-C
    Up {
        #[arg(long, default_value = "1.34")]
        version: Version,
    },
    /// Play cases on the real control plane, and save their dumps and the scheduler's message
    Record {
        /// Folders of e2e/cases [default: those that have no dump]
        cases: Vec<String>,
    },
}

fn main() -> Result<ExitCode> {
    unpend_e2e::install_crypto();
    if std::env::args_os().next().is_some_and(|program| program.as_encoded_bytes().ends_with(b"unpend")) {
        return Ok(unpend::main());
    }
    let lab = Lab::parse();
    tokio::runtime::Runtime::new()?.block_on(async {
        match lab {
            Lab::Remedies { seed, count, evidence } => remedies(seed..seed + count, &evidence).await,
            Lab::Demo { keep } => demo::run(keep).await,
            Lab::Differential(args) => differential::run(args).await,
            Lab::Bench(args) => bench::run(args).await,
            Lab::Wide(args) => bench::wide::run(args).await,
            Lab::Record { cases } => record(&cases).await,
            Lab::Up { version } => keep(&Cluster::start_with(Options { version, ..Options::default() }).await?).await,
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

async fn record(names: &[String]) -> Result<()> {
    let cases = match names {
        [] => Case::all()?.into_iter().filter(|case| !case.dump().exists()).collect(),
        names => names.iter().map(|name| Case::named(name)).collect::<Result<Vec<_>>>()?,
    };
    Case::share(cases.into_iter(), async |cluster, case| {
        let said = case.record(cluster).await?;
        println!("{}: {}", case.name, said.as_deref().unwrap_or("(the scheduler said nothing)"));
        Ok(())
    })
    .await
}

async fn remedies(seeds: Range<u64>, evidence: &Path) -> Result<()> {
    let unpend = &Unpend::at(std::env::current_exe()?);
    let trial = Trial::run(seeds, &Rules { unpend, patience: Duration::from_secs(30), evidence }).await?;
    println!("{trial}");
    ensure!(trial.failures.is_empty(), "the real cluster contradicted unpend");
    Ok(())
}

/// Says how to reach the cluster, and holds it until Ctrl-C.
async fn keep(cluster: &Cluster) -> Result<()> {
    let kubectl = cluster.kubectl_path().await?;
    println!("The cluster stays up until Ctrl-C. In another terminal:\n");
    println!("export KUBECONFIG='{}'", cluster.kubeconfig().display());
    println!("export PATH='{}':\"$PATH\"", kubectl.parent().unwrap_or(&kubectl).display());
    Ok(tokio::signal::ctrl_c().await?)
}
