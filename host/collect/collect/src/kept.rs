//! Pages that discovery has just fetched, kept so that the site is not asked for them again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use pricetrail_model::{CaptureId, Response};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The bytes that all sites of a run may keep. A page past that is fetched again.
pub(crate) const ROOM: usize = 128 << 20;

/// One site's, by their slots. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Kept(Arc<Mutex<HashMap<CaptureId, Answer>>>);

struct Answer {
    response: Response,
    at: Timestamp,
    _room: OwnedSemaphorePermit,
}

impl Kept {
    pub(crate) fn add(
        &self,
        room: &Arc<Semaphore>,
        slot: CaptureId,
        response: &Response,
        at: Timestamp,
    ) {
        let size = response.body.len() + response.deflated.as_ref().map_or(0, |sent| sent.len());
        if slot.period.contains(at)
            && let Ok(size) = u32::try_from(size)
            && let Ok(room) = room.clone().try_acquire_many_owned(size)
        {
            let answer = Answer { response: response.clone(), at, _room: room };
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(slot, answer);
        }
    }

    /// The answer for a slot, and when it came.
    pub(crate) fn take(&self, slot: &CaptureId) -> Option<(Response, Timestamp)> {
        let answer = self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(slot)?;
        Some((answer.response, answer.at))
    }
}
