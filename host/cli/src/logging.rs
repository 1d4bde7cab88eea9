//! Stderr: the log, notes and errors.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::{Format, Json, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::bars::without_bars;
use crate::output::printable;

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    /// One object per line, with the `severity` that Cloud Logging reads
    Json,
}

/// A `narrated` command tells its own story, and needs no log beside it.
pub(crate) fn start(format: LogFormat, verbose: u8, narrated: bool) {
    FORMAT.get_or_init(|| format);
    // A person at a terminal has the progress bar and the summary. Anything else keeps a log.
    let watched = format == LogFormat::Text && (narrated || std::io::stderr().is_terminal());
    let usual = match verbose {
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
    match format {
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
