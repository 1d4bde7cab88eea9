//! As much of a reading as a review needs.

use std::collections::HashMap;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{CaptureEntry, Damaged, ReadingRef};
use pricetrail_history::{Answer, Excerpt, LoadedParser, Services};
use pricetrail_model::{Capture, CaptureId, Outcome, Version};
use pricetrail_tables::Parsed;

use crate::rows::{Row, Rows};

/// One capture as one parser read it.
#[derive(Clone, Debug)]
pub(crate) struct Page {
    pub(crate) capture: CaptureEntry,
    pub(crate) release: Version,
    pub(crate) answer: Answer,
    /// The slots of the requests that it asks for.
    pub(crate) follow_ups: Vec<CaptureId>,
    pub(crate) rows: Rows,
}

impl Page {
    pub(crate) fn new(capture: CaptureEntry, parsed: &Parsed) -> Self {
        let slot = |request| CaptureId::live(capture.id.site.clone(), capture.id.period, request);
        Self {
            follow_ups: parsed.reading.follow_ups.iter().map(slot).collect(),
            capture,
            release: parsed.release,
            answer: parsed.into(),
            rows: parsed.observations().into_iter().map(Row::from).collect(),
        }
    }

    /// The pages of some committed readings, which must be in the order committed.
    pub(crate) async fn stored(
        services: &Services,
        readings: &[ReadingRef<'_>],
    ) -> Result<Vec<Self>> {
        let answers: Vec<Answer> = services.excerpts(readings).await?;
        let mut answers: HashMap<_, _> =
            answers.into_iter().map(|answer| (answer.capture_id.clone(), answer)).collect();
        let mut rows: HashMap<CaptureId, Vec<Row>> = HashMap::new();
        for row in services.excerpts::<Row>(readings).await? {
            rows.entry(row.capture().clone()).or_default().push(row);
        }
        let page = |ReadingRef { entry, capture, .. }: &ReadingRef<'_>| {
            Ok(Self {
                capture: (*capture).clone(),
                release: entry.release,
                answer: answers.remove(&capture.id).context("a reading has no row")?,
                follow_ups: entry.follow_ups.clone(),
                rows: rows.remove(&capture.id).into_iter().flatten().collect(),
            })
        };
        readings.iter().map(page).collect()
    }

    /// The same capture as another parser reads it, unless the archive has lost it.
    pub(crate) async fn read_by(
        &self,
        services: &Services,
        parser: &LoadedParser,
    ) -> Result<Option<Self>> {
        let (parser, entry, release) = (parser.clone(), self.capture.clone(), self.release);
        let is_product = self.product().is_some_and(Row::has_substance);
        let read = move |Capture { record, body }| {
            let mut reading = parser.parse(&record.page, &body)?;
            if is_product && parser.selectors.is_empty() && reading.outcome == Outcome::NotAProduct
            {
                reading = parser.parse(&at_a_products_address(&record.page), &body)?;
            }
            Ok(Self::new(entry, &Parsed { reading, record, release }))
        };
        Damaged::tolerate(services.reader.with_capture(&self.capture, read).await)?.ok().transpose()
    }

    /// Each of `pages` with what another parser makes of it, but for those that are lost.
    pub(crate) async fn all_read_by<'a>(
        services: &Services,
        parser: &LoadedParser,
        pages: Vec<&'a Self>,
    ) -> Result<Vec<(&'a Self, Self)>> {
        let reads: Vec<_> = pages.iter().map(|page| page.read_by(services, parser)).collect();
        let read: Vec<_> =
            stream::iter(reads).buffered(services.reader.window()).try_collect().await?;
        Ok(pages.into_iter().zip(read).filter_map(|(page, other)| Some((page, other?))).collect())
    }

    pub(crate) fn id(&self) -> &CaptureId {
        &self.capture.id
    }

    pub(crate) fn priced(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.iter().filter(|row| row.price.is_some())
    }

    pub(crate) fn has_prices(&self) -> bool {
        self.priced().next().is_some()
    }

    pub(crate) fn has_offers(&self) -> bool {
        self.rows.iter().any(Row::has_substance)
    }

    pub(crate) fn has_follow_ups(&self) -> bool {
        !self.follow_ups.is_empty()
    }

    /// Whether the parser found offers or a way to them.
    pub(crate) fn has_substance(&self) -> bool {
        self.has_offers() || self.has_follow_ups()
    }

    /// Whether the parser knows it for a product with nothing on sale. Rules that only miss warn.
    pub(crate) fn is_known_empty(&self) -> bool {
        self.answer.outcome == Outcome::Offers
            && self.rows.is_empty()
            && self.answer.warnings.is_empty()
    }

    /// The first row of the product whose page it is.
    pub(crate) fn product(&self) -> Option<&Row> {
        self.rows.iter().find(|row| row.own_page)
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.product()?.name.as_deref()
    }
}

/// The end of a path, without any query or trailing slash.
pub(crate) fn last_segment(path: &str) -> &str {
    let bare = path.split('?').next().unwrap_or_default().trim_end_matches('/');
    bare.rsplit('/').next().unwrap_or_default()
}

/// Automatic extraction reads no price on a page that it cannot tell for a product's. The contract
/// has no way to tell it so, but it takes a hint from the URL.
fn at_a_products_address(page: &pricetrail_model::Page) -> pricetrail_model::Page {
    let mut moved = page.clone();
    for url in [&mut moved.request.url, &mut moved.final_url] {
        url.set_path(&format!("/product{}", url.path()));
    }
    moved
}
