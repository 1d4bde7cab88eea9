//! Following the pointer to the newest publication.

use std::sync::Arc;
use std::time::Duration;

use pricetrail_store::Store;
use tokio::sync::watch;

use crate::{Publication, Views};

const FOLDER_PAUSE: Duration = Duration::from_millis(250);
/// Each look at a bucket is billed, and a publication that cannot be opened is fetched again.
const LONG_PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
struct State {
    views: Option<Arc<Views>>,
    problem: Option<String>,
}

/// The newest publication that could be opened. It is followed until the last clone is dropped.
///
/// A new one is fetched and opened while the old one still answers. Its search index is built only
/// when the old one's is freed, so a search may wait for a moment and memory does not double.
#[derive(Clone)]
pub struct Latest(watch::Receiver<State>);

impl Latest {
    /// Opens the current publication, if there is one, and watches for others.
    pub async fn follow(work: Store) -> Self {
        let (state, receiver) = watch::channel(State::default());
        let mut pause = look(&work, &state).await;
        tokio::spawn(async move {
            while tokio::time::timeout(pause, state.closed()).await.is_err() {
                pause = look(&work, &state).await;
            }
        });
        Self(receiver)
    }

    /// Its views. They stay the same for as long as they are held.
    pub fn views(&self) -> Option<Arc<Views>> {
        self.0.borrow().views.clone()
    }

    /// Why the newest publication is not the one handed out, if it is not.
    pub fn problem(&self) -> Option<String> {
        self.0.borrow().problem.clone()
    }
}

/// Looks once, and says how long to wait before the next look.
async fn look(work: &Store, state: &watch::Sender<State>) -> Duration {
    let held = state.borrow().views.clone();
    let is_new = |found: &Publication| held.as_ref().is_none_or(|held| held.publication != *found);
    let opened = match Publication::current(work).await {
        Ok(Some(found)) if is_new(&found) => {
            Views::open(work, found, held.as_deref()).await.map(Arc::new).map(Some)
        }
        unchanged => unchanged.map(|_| held.clone()),
    };
    let problem = opened.as_ref().err().map(|error| format!("{error:#}"));
    if let Some(problem) = problem.as_ref().filter(|_| problem != state.borrow().problem) {
        tracing::warn!("{problem}");
    }
    let is_quick = problem.is_none() && !work.is_bucket();
    let views = opened.unwrap_or(held);
    state.send_replace(State { views: views.clone(), problem });
    if let Some(views) = views.filter(|views| !views.is_indexed()) {
        // A search reports what goes wrong here.
        drop(tokio::task::spawn_blocking(move || views.index().is_ok()).await);
    }
    if is_quick { FOLDER_PAUSE } else { LONG_PAUSE }
}
