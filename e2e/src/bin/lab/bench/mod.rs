//! `just bench`: kube-scheduler and unpend on the same large cluster, in one run.

mod answers;
mod app;
mod claims;
mod etcd;
mod load;
mod plan;
mod report;
mod saved;
mod stage;
mod upheaval;
pub mod wide;

use std::path::PathBuf;

use anyhow::Result;
use unpend_e2e::{Cluster, Scratch, Unpend};

use plan::{PODS_PER_NODE, Plan, Shape};
use report::Table;
use stage::Stage;

pub async fn run(args: Args) -> Result<()> {
    let plan = Plan { nodes: args.nodes.into(), shape: args.shape };
    let wanted = |measure| args.only.contains(&measure) || args.only.is_empty();
    let unpend = Unpend::at(args.unpend.canonicalize()?);

    let scratch = Scratch::new()?;
    let data = scratch.dir().join("etcd");
    load::copy_of(plan, args.reload, &data).await?;
    let cluster = Cluster::start_with(load::options(data)).await?;

    println!(
        "{} nodes and {} pods ({:?}), {}.\n",
        plan.nodes,
        plan.nodes * PODS_PER_NODE,
        plan.shape,
        report::machine()?
    );
    let table = Table::new(&["Measure", "kube-scheduler", "unpend", "Ratio", "Target"]);
    let mut stage = Stage::start(cluster, plan, &unpend, table).await?;
    if wanted(Measure::Dump) {
        saved::read_a_dump(&stage, &unpend, &scratch).await?;
    }
    if wanted(Measure::Attempts) {
        answers::attempts(&mut stage).await?;
    }
    stage.memory("Peak memory so far", "")?;
    if wanted(Measure::Latency) || wanted(Measure::Churn) {
        answers::latency(&mut stage).await?;
    }
    if wanted(Measure::Churn) {
        upheaval::churn(&stage).await?;
    }
    if wanted(Measure::Relist) {
        upheaval::relist(&mut stage).await?;
    }

    // It would spend the better part of an hour on what follows, and take a core from unpend.
    stage.cluster.stop_scheduler();
    if wanted(Measure::Turnover) {
        upheaval::turnover(&stage, args.replacements).await?;
    }
    if wanted(Measure::ZoneLoss) {
        upheaval::zone_loss(&mut stage, &unpend).await?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct Args {
    /// The binary to measure
    #[arg(long, default_value = "target/release/unpend")]
    unpend: PathBuf,
    /// Each holds 30 pods
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u16).range(30..))]
    nodes: u16,
    #[arg(long, default_value = "plain")]
    shape: Shape,
    /// Take only these measures, beside start-up and memory [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Measure>,
    /// How many pods the turnover measure replaces
    #[arg(long, default_value_t = 1_000_000)]
    replacements: usize,
    /// Load the cluster afresh, even if an earlier run has kept it
    #[arg(long)]
    reload: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Measure {
    /// Nothing more
    Start,
    /// --from a JSON dump
    Dump,
    /// One diagnosis against one failed scheduling attempt, for four causes
    Attempts,
    /// From a stuck pod to its stored diagnosis
    Latency,
    /// CPU and writes under changes that alter no answer
    Churn,
    /// Memory through a restart of the API server
    Relist,
    /// Memory while pods are replaced
    Turnover,
    /// A third of the pods become stuck
    ZoneLoss,
}
