//! Repeating a call to a bucket or to BigQuery for as long as its fault may pass.
//!
//! Sites are not called this way: their retries obey the registry.

use std::time::Duration;

use anyhow::{Result, anyhow};
use backon::{BackoffBuilder, ExponentialBuilder};

/// About a minute in all, which outlasts a rate limit or a new NAT gateway's first connections.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_times(9)
    .with_jitter();

/// The first try's time limit. It doubles whenever it is reached, so a dead connection costs
/// little and a large object still gets through a slow link.
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_PATIENCE: Duration = Duration::from_secs(480);

/// Why one try of a call failed.
#[derive(Debug)]
pub enum Fault {
    /// Another try may work. The service may have acted on this one.
    Transient(anyhow::Error),
    /// Another try would end the same way.
    Lasting(anyhow::Error),
}

impl Fault {
    /// Judges a failure by its HTTP status. Without one, no whole reply came, which may pass.
    pub fn of_status(status: Option<u16>, error: impl Into<anyhow::Error>) -> Self {
        match status {
            None | Some(200..300 | 408 | 429 | 500..) => Self::Transient(error.into()),
            Some(_) => Self::Lasting(error.into()),
        }
    }
}

/// Tries `call`, which must be safe to repeat, until it works or there is no more hope.
pub async fn retry<T, F>(mut call: impl FnMut() -> F) -> Result<T>
where
    F: Future<Output = Result<T, Fault>>,
{
    let (mut delays, mut patience) = (BACKOFF.build(), PATIENCE);
    loop {
        let error = match tokio::time::timeout(patience, call()).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(Fault::Lasting(error))) => return Err(error),
            Ok(Err(Fault::Transient(error))) => error,
            Err(_) => {
                let error = anyhow!("no answer in {} s", patience.as_secs());
                patience *= 2;
                error
            }
        };
        let Some(delay) = delays.next().filter(|_| patience <= MAX_PATIENCE) else {
            return Err(error.context("the service kept failing"));
        };
        if delay > Duration::from_secs(2) {
            tracing::warn!("trying again in {} s: {error:#}", delay.as_secs());
        }
        tokio::time::sleep(delay).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn tries_until_the_end(statuses: &[Option<u16>]) -> (usize, bool) {
        let mut tries = 0;
        let outcome =
            retry(|| {
                let status = statuses.get(tries);
                tries += 1;
                async move {
                    status.map_or(Ok(()), |status| Err(Fault::of_status(*status, anyhow!("no"))))
                }
            })
            .await;
        (tries, outcome.is_ok())
    }

    #[tokio::test]
    async fn only_what_may_pass_is_tried_again() {
        assert_eq!(tries_until_the_end(&[None, Some(503), Some(429)]).await, (4, true));
        assert_eq!(tries_until_the_end(&[Some(500), Some(403)]).await, (2, false));
    }
}
