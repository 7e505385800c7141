//! The long run of the differential test.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use unpend_e2e::{Differential, Version};

const PODS_PER_CLUSTER: usize = 250;

#[derive(clap::Args)]
pub struct Args {
    /// Only this release [default: 1.34, 1.33, 1.32 and 1.31]
    #[arg(long)]
    version: Option<Version>,
    /// How many pods, rounded up to whole clusters of 250 [default: 20000 on 1.34, 2000 on the others]
    #[arg(long)]
    pods: Option<usize>,
    /// The first cluster's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where to save each cluster that shows a disagreement, for `cargo run -p unpend-verdicts FILE`
    #[arg(long, default_value = "target/differential")]
    evidence: PathBuf,
    /// Save every cluster there
    #[arg(long)]
    keep_all: bool,
}

pub async fn run(args: Args) -> Result<()> {
    let all = vec![Version::V1_34, Version::V1_33, Version::V1_32, Version::V1_31];
    let mut disagreements = 0;
    for version in args.version.map_or(all, |version| vec![version]) {
        let pods = args.pods.unwrap_or(if version == Version::V1_34 { 20_000 } else { 2_000 });
        let test = Differential {
            version,
            seeds: args.seed..args.seed + pods.div_ceil(PODS_PER_CLUSTER) as u64,
            pods_per_cluster: PODS_PER_CLUSTER,
            evidence: &args.evidence,
            keep_all: args.keep_all,
        };
        let report = test
            .run(|so_far| eprintln!("{version}: {} pods, {} disagreements", so_far.pods, so_far.disagreements.len()))
            .await?;
        println!("\nKubernetes {version}\n{report}\n");
        disagreements += report.disagreements.len();
    }
    ensure!(disagreements == 0, "the simulator disagreed with the scheduler; see {}", args.evidence.display());
    Ok(())
}
