//! What tfwarden's three binaries need from the machine they run on: settings, logs, the clock and S3.

pub mod env;
pub mod logging;
pub mod s3;

use std::time::{Duration, SystemTime};

use chrono::{DateTime, Utc};
use tokio::time::Instant;

/// The time, to the second.
pub fn now() -> DateTime<Utc> {
    chrono::SubsecRound::trunc_subsecs(DateTime::from(SystemTime::now()), 0)
}

/// A Lambda invocation's deadline on the monotonic clock.
pub fn deadline(epoch_milliseconds: u64) -> Instant {
    let end = SystemTime::UNIX_EPOCH + Duration::from_millis(epoch_milliseconds);
    Instant::now() + end.duration_since(SystemTime::now()).unwrap_or_default()
}

/// An earlier deadline that leaves a fraction of the time, `1 / divisor` but no more than `most`, for what follows.
pub fn leaving(deadline: Instant, divisor: u32, most: Duration) -> Instant {
    deadline - (deadline.saturating_duration_since(Instant::now()) / divisor).min(most)
}
