//! The progress bar, which all other output must step around.

use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use pricetrail_history::Progress;
use tokio_util::task::AbortOnDropHandle;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Runs `work` with the progress bar out of the way.
pub(crate) fn without_bars<T>(work: impl FnOnce() -> T) -> T {
    BARS.suspend(work)
}

/// A progress bar, on a terminal, until it is dropped.
pub(crate) struct Bar {
    bar: ProgressBar,
    _updates: AbortOnDropHandle<()>,
}

impl Bar {
    pub(crate) fn show(label: &'static str, progress: &Progress) -> Self {
        let style = ProgressStyle::with_template(
            "{spinner} {msg} {bar:30.cyan/dim} {human_pos}/{human_len} pages, {eta} left",
        );
        let bar = BARS.add(
            ProgressBar::new(0)
                .with_message(label)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
        );
        let (shown, progress) = (bar.clone(), progress.clone());
        let updates = tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_millis(100)).await;
                let (done, total) = progress.get();
                shown.set_length(total);
                shown.set_position(done);
            }
        });
        Self { bar, _updates: AbortOnDropHandle::new(updates) }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
