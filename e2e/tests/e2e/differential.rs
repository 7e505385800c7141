//! A short run of the differential test. `just differential` is the long one.

use std::path::Path;

use anyhow::Result;
use unpend_e2e::{Differential, Version};

#[tokio::test]
async fn the_simulator_agrees_with_the_real_scheduler_on_generated_pods() -> Result<()> {
    let evidence = &Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
    let test = Differential { version: Version::V1_34, seeds: 0..3, pods_per_cluster: 250, evidence, keep_all: false };
    let report = test.run(|_| ()).await?;
    assert!(report.disagreements.is_empty() && report.unknown.is_empty(), "{report}");
    for part in ["message", "victims", "choice of node", "scores"] {
        assert!(report.compared.get(part) >= Some(&5), "too few pods were compared in {part}\n{report}");
    }
    Ok(())
}
