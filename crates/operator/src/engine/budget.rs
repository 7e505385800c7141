//! Limits a kind of work to a share of one core.

use std::time::{Duration, Instant};

/// A token bucket of seconds. A quiet cluster has it full, so the first change is answered at once.
pub(super) struct Budget {
    share: f64,
    burst: f64,
    credit: f64,
    at: Instant,
}

impl Budget {
    pub fn new(share: f64, burst: Duration, now: Instant) -> Self {
        Self { share, burst: burst.as_secs_f64(), credit: burst.as_secs_f64(), at: now }
    }

    /// The time that may be spent now. Crumbs are saved up, since work that comes in runs finds the caches warm.
    pub fn available(&mut self, now: Instant) -> Duration {
        self.credit = self.burst.min(self.credit + self.share * (now - self.at).as_secs_f64());
        self.at = now;
        Duration::from_secs_f64(if self.credit < self.burst / 10.0 { 0.0 } else { self.credit })
    }

    /// The debt is bounded, so that one slow diagnosis does not hold up the rest for minutes.
    pub fn spend(&mut self, time: Duration) {
        self.credit = (self.credit - time.as_secs_f64()).max(-self.burst);
    }
}
