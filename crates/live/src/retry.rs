//! When to try again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::RequestError;

/// Delays that double, with jitter, from a fifth of a second to between 10 and 20 seconds.
pub struct Backoff(ExponentialBackoff);

const LONGEST: Duration = Duration::from_secs(10);

impl Default for Backoff {
    fn default() -> Self {
        let builder = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_delay(LONGEST);
        Self(builder.with_jitter().without_max_times().build())
    }
}

impl Backoff {
    pub fn delay(&mut self) -> Duration {
        self.0.next().unwrap_or(LONGEST)
    }

    /// The next delay, or longer if the server asked for that.
    pub fn delay_after(&mut self, error: &RequestError) -> Duration {
        self.delay().max(error.retry_after().min(Duration::from_secs(60)))
    }
}

/// For someone who waits for the answer: a few more tries while the server says that it is busy.
pub(crate) async fn when_busy<T, F>(mut request: impl FnMut() -> F) -> Result<T, RequestError>
where
    F: Future<Output = Result<T, RequestError>>,
{
    let mut backoff = Backoff::default();
    for _ in 0..4 {
        match request().await {
            Err(error) if matches!(error.code(), Some(410 | 429 | 500..)) => {
                tokio::time::sleep(backoff.delay_after(&error)).await;
            }
            other => return other,
        }
    }
    request().await
}
