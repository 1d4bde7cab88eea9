use std::io::{BufRead, BufReader, Seek, Write};

use anyhow::{Context, Result};
use bytes::Bytes;
use pricetrail_archive::{Attachment, AttachmentKind, CaptureEntry, Event, UrlSet, UrlSetEntry};
use pricetrail_history::{Draft, Fill, Role};
use pricetrail_model::Period;
use pricetrail_tables::Parsed;
use tempfile::SpooledTempFile;

/// Readings past this size wait in a temporary file, since 1,500 sites fill their drafts at once.
const IN_MEMORY: usize = 32 << 10;

/// What a site's next manifest will commit. Losing it loses nothing: the captures are durable.
#[derive(Default)]
pub(crate) struct Pending {
    pub(crate) urls: Option<(UrlSetEntry, UrlSet)>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) attached: Vec<(AttachmentKind, Bytes)>,
    pub(crate) captures: Vec<CaptureEntry>,
    pub(crate) events: Vec<Event>,
    readings: Option<SpooledTempFile>,
    fill: Fill,
}

impl Pending {
    pub(crate) fn push_reading(&mut self, parsed: &Parsed) -> Result<()> {
        let mut line = serde_json::to_vec(parsed)?;
        line.push(b'\n');
        let spool = self.readings.get_or_insert_with(|| SpooledTempFile::new(IN_MEMORY));
        spool.write_all(&line).context("cannot write a temporary file")?;
        self.fill.add(&parsed.reading);
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.urls.is_none()
            && self.attachments.is_empty()
            && self.captures.is_empty()
            && self.events.is_empty()
            && self.readings.is_none()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.fill.is_full() || self.captures.len().max(self.events.len()) >= Fill::ENTRIES
    }

    pub(crate) fn into_draft(self, period: Period, role: Role) -> Result<Draft> {
        let Self { urls, attachments, attached, mut captures, events, .. } = self;
        let mut readings: Vec<Parsed> = Vec::new();
        if let Some(mut spool) = self.readings {
            spool.rewind()?;
            for line in BufReader::new(spool).lines() {
                readings.push(serde_json::from_str(&line?)?);
            }
        }
        // So that the order of rows does not depend on which answer came first.
        captures.sort_by(|a, b| (&a.url, &a.id).cmp(&(&b.url, &b.id)));
        readings.sort_by_cached_key(|parsed| {
            (
                parsed.record.page.url().clone(),
                parsed.record.page.lineage.depth,
                parsed.record.id.clone(),
            )
        });
        Ok(Draft {
            urls,
            attachments,
            attached,
            captures,
            readings,
            events,
            ..Draft::new(period, role)
        })
    }
}
