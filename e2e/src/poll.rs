//! Waits for a condition, and says what was still wrong if it never holds.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Generous, because it only ever runs out when a test fails.
const PATIENCE: Duration = Duration::from_secs(180);

/// Repeats `attempt` until it succeeds. Write the condition with `ensure!`, so that a timeout shows the last state.
pub async fn until<T>(what: &str, attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    until_within(PATIENCE, what, attempt).await
}

/// [`until`] with a deadline of the caller's.
pub async fn until_within<T>(limit: Duration, what: &str, mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt().await {
            Ok(value) => return Ok(value),
            Err(error) if start.elapsed() > limit => return Err(error.context(format!("waited {limit:?} for {what}"))),
            // A long wait is usually a busy machine, which eager polling would only slow further.
            Err(_) => {
                let pause = (start.elapsed() / 10).clamp(Duration::from_millis(50), Duration::from_millis(500));
                tokio::time::sleep(pause).await;
            }
        }
    }
}
