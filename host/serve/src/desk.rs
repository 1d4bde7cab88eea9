//! What the match review keeps from one request to the next.

use std::collections::VecDeque;

use pricetrail_matching::{Entry, Queue, Verdict};
use tokio::sync::Mutex;

pub(crate) struct Desk {
    pub(crate) reviewer: String,
    pub(crate) session: Mutex<Option<Session>>,
}

pub(crate) struct Session {
    pub(crate) queue: Queue,
    /// Who decided what, the latest first.
    pub(crate) recent: VecDeque<(String, Entry, Verdict)>,
}

impl Desk {
    pub(crate) fn new(reviewer: String) -> Self {
        Self { reviewer, session: Mutex::default() }
    }
}
