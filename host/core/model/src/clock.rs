use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;

/// The source of capture times, in whole seconds.
///
/// They are evidence, so no flag or setting reaches this: only the demo and tests simulate time,
/// and what they capture is marked as simulated.
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<Arc<Mutex<Timestamp>>>);

impl Clock {
    /// The machine's clock.
    pub fn system() -> Self {
        Self(None)
    }

    /// A clock that stands at `now` until it is [set](Self::set).
    pub fn simulated(now: Timestamp) -> Self {
        Self(Some(Arc::new(Mutex::new(now))))
    }

    /// Whether this is not the machine's clock.
    pub fn is_simulated(&self) -> bool {
        self.0.is_some()
    }

    /// Moves a simulated clock and its clones. The machine's clock stays as it is.
    pub fn set(&self, now: Timestamp) {
        if let Some(time) = &self.0 {
            *time.lock().unwrap_or_else(PoisonError::into_inner) = now;
        }
    }

    /// The current time.
    pub fn now(&self) -> Timestamp {
        whole_seconds(match &self.0 {
            Some(time) => *time.lock().unwrap_or_else(PoisonError::into_inner),
            None => Timestamp::now(),
        })
    }
}

/// `time` without its fraction of a second, as every stored time is.
pub fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
