//! A short run of `just remedies`.

use std::{path::Path, time::Duration};

use anyhow::Result;
use unpend_e2e::{Rules, Trial};

#[tokio::test]
async fn every_verified_remedy_of_generated_workloads_works_on_the_real_scheduler() -> Result<()> {
    let evidence = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let trial =
        Trial::run(0..9, &Rules { unpend: &crate::unpend(), patience: Duration::from_secs(90), evidence }).await?;
    println!("{trial}");
    assert!(trial.failures.is_empty(), "{trial}");
    assert!(trial.with_verified_remedy >= 6, "{trial}");
    Ok(())
}
