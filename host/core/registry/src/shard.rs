use std::str::FromStr;

use pricetrail_model::{Digest, UsageError};

/// One of several tasks that divide work without talking: `I/N`, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// The only task.
    pub const ALL: Self = Self { index: 0, count: 1 };

    /// The task of Cloud Run Jobs or a Kubernetes indexed Job that this process is, else all.
    ///
    /// Kubernetes tells a pod only its index, so the count comes from `JOB_COMPLETIONS`.
    pub fn from_environment() -> Result<Self, UsageError> {
        for (index, count) in [
            ("CLOUD_RUN_TASK_INDEX", "CLOUD_RUN_TASK_COUNT"),
            ("JOB_COMPLETION_INDEX", "JOB_COMPLETIONS"),
        ] {
            match (std::env::var(index), std::env::var(count)) {
                (Ok(index), Ok(count)) => return format!("{index}/{count}").parse(),
                (Ok(_), Err(_)) => {
                    return Err(UsageError::new(format!(
                        "{index} is set, so set {count} too, or pass --shard I/N"
                    )));
                }
                _ => {}
            }
        }
        Ok(Self::ALL)
    }

    /// Whether the work named `key` is this task's.
    pub fn owns(self, key: &str) -> bool {
        self.count == 1 || u64::from_be_bytes(Digest::of(key).prefix()) % self.count == self.index
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self::ALL
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        text.split_once('/')
            .and_then(|(index, count)| {
                Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
            })
            .filter(|shard| shard.index < shard.count)
            .ok_or_else(|| {
                UsageError::new(format!("{text:?} is not a shard: of four, they are 0/4 to 3/4"))
            })
    }
}
