//! Reading the TOML files that people write.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use pricetrail_model::UsageError;
use serde::de::DeserializeOwned;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Reads a text file that a person wrote. Errors name it as `shown`.
pub fn read_text(path: &Path, shown: impl Display) -> Result<String, UsageError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| UsageError::new(format!("cannot read {shown}: {error}")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(UsageError::new(format!("{shown} is over the limit of 16 MiB")));
    }
    String::from_utf8(bytes)
        .map_err(|_| UsageError::new(format!("{shown} is not UTF-8 text: save it as UTF-8")))
}

/// Parses TOML. A mistake is shown with its line, and an unknown key with the nearest known one.
pub fn parse_toml<T: DeserializeOwned>(text: &str, shown: impl Display) -> Result<T, UsageError> {
    toml::from_str(text).map_err(|error| {
        let message = suggest(error.message()).unwrap_or_else(|| {
            (error.message().replace("missing field", "missing key"))
                .replace("expected a sequence", "expected a list in [square brackets]")
        });
        UsageError::in_file(shown, text, error.span().filter(|span| span.end > 0), &message)
    })
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`".
fn suggest(message: &str) -> Option<String> {
    let what = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start))?
        .1;
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next()?;
    let known: Vec<&str> = quoted.collect();
    let nearest = nearest(unknown, known.iter().copied())?;
    let misplaced = what == "key" && strsim::jaro_winkler(&unknown.to_lowercase(), nearest) < 0.8;
    let hint = if misplaced { ". A key belongs to the last [table] above it" } else { "" };
    Some(format!(
        "unknown {what} `{unknown}`; the nearest is `{nearest}` (known here: {}){hint}",
        known.join(", ")
    ))
}

pub(crate) fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    known.max_by(|a, b| strsim::jaro_winkler(&word, a).total_cmp(&strsim::jaro_winkler(&word, b)))
}
