//! Stderr: the log, errors and the progress bar.

use std::io::{IsTerminal, Write};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use pricetrail_history::Progress;
use tokio_util::task::AbortOnDropHandle;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::{Format, Json, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::App;
use crate::output::printable;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static FORMAT: OnceLock<LogFormat> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    /// One object per line, with the `severity` that Cloud Logging reads
    Json,
}

/// A `narrated` command tells its own story, and needs no log beside it.
pub(crate) fn start(app: &App, narrated: bool) {
    FORMAT.get_or_init(|| app.log);
    // A person at a terminal has the progress bar and the summary. Anything else keeps a log.
    let watched = app.log == LogFormat::Text && (narrated || std::io::stderr().is_terminal());
    let usual = match app.verbose {
        0 if watched => "error,pricetrail=warn,pricetrail::notice=off",
        0 | 1 => "error,pricetrail=info",
        _ => "error,pricetrail=debug",
    };
    let filter =
        EnvFilter::try_from_env("PRICETRAIL_LOG").unwrap_or_else(|_| EnvFilter::new(usual));
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(|| AboveBars)
        .with_target(false);
    match app.log {
        LogFormat::Text if watched => {
            log.with_ansi(console::colors_enabled_stderr()).without_time().init()
        }
        LogFormat::Text => log.with_ansi(false).init(),
        LogFormat::Json => log
            .json()
            .event_format(WithSeverity(
                Format::default().json().flatten_event(true).with_span_list(false),
            ))
            .init(),
    }
}

/// Shows what stops a command or a part of it.
pub(crate) fn error(message: &str) {
    if FORMAT.get() == Some(&LogFormat::Json) {
        tracing::error!("{message}");
    } else {
        let lines: Vec<_> = message.lines().map(printable).collect();
        note(&format!(
            "{} {}",
            console::style("error:").red().bold().for_stderr(),
            lines.join("\n")
        ));
    }
}

/// Tells a person something that is no part of the result.
pub(crate) fn note(message: &str) {
    if FORMAT.get() == Some(&LogFormat::Json) {
        tracing::info!("{message}");
    } else {
        drop(AboveBars.write_all(format!("{message}\n").as_bytes()));
    }
}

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

struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        without_bars(|| std::io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stderr().flush()
    }
}

struct WithSeverity(Format<Json>);

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for WithSeverity
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let severity = match *event.metadata().level() {
            Level::ERROR => "ERROR",
            Level::WARN => "WARNING",
            Level::INFO => "INFO",
            _ => "DEBUG",
        };
        let mut line = String::new();
        self.0.format_event(context, Writer::new(&mut line), event)?;
        write!(writer, "{{\"severity\":\"{severity}\",{}", line.strip_prefix('{').unwrap_or(&line))
    }
}
