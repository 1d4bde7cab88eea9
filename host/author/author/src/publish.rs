//! The gate between a working copy and a release.

use std::collections::HashSet;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{LogAction, ReleaseLog, Signature};
use pricetrail_history::{LoadedParser, Services};
use pricetrail_model::{Release, ReleaseChoice, SiteId, UsageError, Version};
use serde::Serialize;

use crate::{Candidate, Diff, FixtureResult, WorkingCopy, recent_periods, spread};

/// The most pages that a review parses.
const PAGES: usize = 1_000;
/// The most periods that it looks at.
const PERIODS: usize = 3;

/// What a parser would do to a site.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Assessment {
    /// The release that it was compared with, if the site has one.
    pub against: Option<Version>,
    /// How it reads each fixture.
    pub fixtures: Vec<FixtureResult>,
    /// How it reads recent captures.
    pub diff: Diff,
}

impl Assessment {
    /// Runs the fixtures, and compares `parser` with the release `against` on recent captures.
    pub async fn new(
        services: &Services,
        copy: &WorkingCopy,
        parser: &LoadedParser,
        against: Option<Release>,
    ) -> Result<Self> {
        let mut review = Self { fixtures: copy.test(services, parser).await?, ..Self::default() };
        if let Some(release) = against {
            review.against = Some(release.version);
            let before = services.reader.load(&release).await?;
            review.diff = Diff::recent(services, copy.site(), &before, parser).await?;
        }
        Ok(review)
    }

    /// Whether publishing needs a person's acceptance.
    pub fn has_regression(&self) -> bool {
        self.diff.regressions > 0 || self.fixtures.iter().any(FixtureResult::is_broken)
    }

    /// `signature`, with the regressions that it accepts added to its reason.
    pub(crate) fn signed(&self, mut signature: Signature) -> Signature {
        if self.has_regression() {
            let broken = self.fixtures.iter().filter(|result| result.is_broken()).count();
            let (reason, archived) = (signature.reason, self.diff.regressions);
            let accepted =
                format!("[regressions accepted: {archived} in captures, {broken} in fixtures]");
            signature.reason = format!("{reason} {accepted}").trim_start().into();
        }
        signature
    }
}

impl Diff {
    /// Compares two parsers on the pages that the next run will meet: the newest capture of each URL.
    ///
    /// Where `after` repairs the newest period, the site has changed. Pages that were last seen
    /// before that have a layout that will not come back, and are left out.
    pub async fn recent(
        services: &Services,
        site: &SiteId,
        before: &LoadedParser,
        after: &LoadedParser,
    ) -> Result<Self> {
        let (mut diff, mut seen) = (Self::default(), HashSet::new());
        let mut periods = recent_periods(services, site).take(PERIODS);
        while let Some(view) = periods.try_next().await? {
            let unseen = spread(&view).filter(|picked| !seen.contains(&picked.entry.url));
            let pages: Vec<_> = unseen.take(PAGES - diff.pages as usize).map(Ok).collect();
            services.progress.expect(pages.len());
            diff.extend(services, stream::iter(pages), before, after).await?;
            if diff.pages_repaired > 0 || diff.pages as usize == PAGES {
                break;
            }
            seen.extend(view.captures().map(|entry| entry.url.clone()));
        }
        Ok(diff)
    }
}

/// How an attempt to publish ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "status", content = "release")]
pub enum Verdict {
    /// It is this new release.
    Published(Version),
    /// It is the latest release already.
    Unchanged(Version),
    /// It has a regression that nobody accepted.
    Refused,
}

/// An attempt to publish.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Publication {
    pub site: SiteId,
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(flatten)]
    pub review: Assessment,
}

/// Makes `candidate` the site's next release, unless it has a regression and `accept` is false.
pub async fn publish(
    services: &Services,
    copy: &WorkingCopy,
    candidate: &Candidate,
    signature: Signature,
    accept: bool,
) -> Result<Publication> {
    let ended = |verdict, review| Ok(Publication { site: copy.site().clone(), verdict, review });
    let mut log = services.archive.release_log(copy.site()).await?;
    // Whoever loses a race is reviewed again, against the winner.
    loop {
        if let Some(latest) = log.latest().filter(|latest| candidate.parser.is(latest)) {
            return ended(Verdict::Unchanged(latest.version), Assessment::default());
        }
        let review = Assessment::new(services, copy, &candidate.loaded, log.latest()).await?;
        if review.has_regression() && !accept {
            return ended(Verdict::Refused, review);
        }
        let (signature, now) = (review.signed(signature.clone()), services.clock.now());
        let published = services.archive.publish(&mut log, &candidate.parser, signature, now);
        if let Some(release) = published.await? {
            return ended(Verdict::Published(release.version), review);
        }
    }
}

/// Puts the release `to` in force again, or else the one before the latest. Gives its version, and
/// whether that changed anything.
pub async fn roll_back(
    services: &Services,
    site: &SiteId,
    to: Option<Version>,
    signature: Signature,
) -> Result<(Version, bool)> {
    let mut log = services.archive.release_log(site).await?;
    let target = match to {
        Some(version) => log.resolve(ReleaseChoice::Pinned(version))?,
        None => predecessor(&log, site)?,
    };
    while log.latest() != Some(target) {
        let now = services.clock.now();
        if services.archive.roll_back(&mut log, target, signature.clone(), now).await? {
            return Ok((target.version, true));
        }
    }
    Ok((target.version, false))
}

/// The release that was in force when the latest was published. So a second rollback goes further
/// back, and never returns to a release that was rolled away from.
fn predecessor(log: &ReleaseLog, site: &SiteId) -> Result<Release, UsageError> {
    let latest = log.resolve(ReleaseChoice::Latest)?;
    let published = |pair: &&[pricetrail_archive::LogEntry]| {
        pair[1].action == LogAction::Publish && pair[1].release == latest
    };
    log.entries().windows(2).find(published).map(|pair| pair[0].release).ok_or_else(|| {
        UsageError::new(format!("{site} is at {}, and has no earlier release", latest.version))
    })
}
