//! Whether what was published still follows from its inputs.
//!
//! A publication records how far it has read each input. [`Changes`] compares that with the
//! workspace as it stands, and [`current`] hands a publication out only if none of them bears on
//! the reader's [`Subject`].

use anyhow::Result;
use futures::future::{ready, try_join_all};
use futures::{StreamExt, TryStreamExt, stream};
use pricetrail_archive::{Archive, CONCURRENT_READS, Event, Manifest, RunKind, keys};
use pricetrail_history::Services;
use pricetrail_marts::{Inputs, Publication};
use pricetrail_model::{SiteId, UsageError};
use pricetrail_tables::Table;
use pricetrail_tables::advice_tables::{ADVICE_RULES, APPLIED_ADVICE, SALES};
use pricetrail_tables::market_tables::{RATES, VENDOR_PRICES};
use pricetrail_tables::tables::MANIFESTS;
use pricetrail_tables::workspace_tables::{
    CATALOGUE, MATCH_DECISIONS, MATCH_OFFERS, OFFER_CATEGORIES,
};

use crate::advice::Rules;
use crate::ledgers::{ends_with, ledger};
use Subject::{Advice, Export, Index, Matches, Outcomes, Vendors};

/// What a reader wants of a publication. Each rests on the sites' histories, and on some ledgers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Competitors' offers and their changes.
    Prices,
    /// Those that match our products.
    Matches,
    /// The price index.
    Index,
    /// How vendors' feeds compare.
    Vendors,
    /// Open advice, for a reader that itself leaves out what was applied since.
    Export,
    /// Advice, and where each piece stands.
    Advice,
    /// That, and what came of it.
    Outcomes,
}

/// Each ledger that the marts read, what to call it, and the subjects that rest on it.
static LEDGERS: [(&Table, &str, &[Subject]); 9] = [
    (&ADVICE_RULES, Rules::FILE, &[Export, Advice, Outcomes]),
    (&CATALOGUE, "the catalogue", &[Matches, Index, Vendors, Export, Advice, Outcomes]),
    (&MATCH_DECISIONS, "a match", &[Matches, Index, Vendors, Export, Advice, Outcomes]),
    (&MATCH_OFFERS, "a match", &[Matches, Index, Vendors, Export, Advice, Outcomes]),
    (&OFFER_CATEGORIES, "an offer's category", &[Index]),
    (&RATES, "a rate of exchange", &[Index, Vendors, Export, Advice, Outcomes]),
    (&VENDOR_PRICES, "a vendor's feed", &[Vendors, Outcomes]),
    (&APPLIED_ADVICE, "the list of applied advice", &[Advice, Outcomes]),
    (&SALES, "the record of sales", &[Export, Advice, Outcomes]),
];

impl Subject {
    fn is_advice(self) -> bool {
        matches!(self, Export | Advice | Outcomes)
    }
}

/// The latest publication, current or not.
pub async fn latest(services: &Services, subject: Subject) -> Result<Publication> {
    let none = match subject.is_advice() {
        true => "no advice is published yet: run `pricetrail advise`",
        false => "no marts are published yet: run `pricetrail transform`",
    };
    Ok(Publication::current(&services.work).await?.ok_or_else(|| UsageError::new(none))?)
}

/// The latest publication. It is a [`UsageError`] if that is out of date on `subject`.
pub async fn current(services: &Services, subject: Subject) -> Result<Publication> {
    let publication = latest(services, subject).await?;
    match Changes::since(&publication, services).await?.outdating(subject) {
        Some(cause) => Err(UsageError::new(cause).into()),
        None => Ok(publication),
    }
}

/// The inputs that have moved since a publication.
#[derive(Clone, Debug)]
pub struct Changes {
    /// The first change that was found in a site's history or standing. One is enough.
    site: Option<SiteChange>,
    /// Of each ledger that has moved: what it is called, and what rests on it.
    ledgers: Vec<(&'static str, &'static [Subject])>,
    /// Whether the marts see only what `load` has loaded.
    needs_load: bool,
}

#[derive(Clone, Debug)]
struct SiteChange {
    what: String,
    /// The site, if a crash kept the change's rows from being written.
    unwritten: Option<SiteId>,
}

impl Changes {
    /// Costs one read for each site that has not moved, and one listing for each ledger.
    pub async fn since(publication: &Publication, services: &Services) -> Result<Self> {
        let needs_load = services.workspace.settings().bigquery.is_some();
        let Some(inputs) = &publication.inputs else {
            let site = SiteChange { what: "Pricetrail was upgraded".into(), unwritten: None };
            return Ok(Self { site: Some(site), ledgers: Vec::new(), needs_load });
        };
        let moved = try_join_all(LEDGERS.map(|(table, ..)| has_moved(table, inputs, services)));
        let (site, moved) = futures::try_join!(site_change(inputs, services), moved)?;
        let ledgers = LEDGERS.iter().zip(moved).filter(|(_, moved)| *moved);
        Ok(Self {
            site,
            ledgers: ledgers.map(|(&(_, name, subjects), _)| (name, subjects)).collect(),
            needs_load,
        })
    }

    /// Why `subject` is out of date and what to run, if it is.
    pub fn outdating(&self, subject: Subject) -> Option<String> {
        let ledger = self.ledgers.iter().find(|(_, subjects)| subjects.contains(&subject));
        let ledger = ledger.map(|(name, _)| format!("{name} has changed"));
        let what = self.site.as_ref().map(|site| site.what.clone()).or(ledger)?;
        let unwritten = self.site.as_ref().and_then(|site| site.unwritten.as_ref());
        let commands = [
            unwritten.map(|site| format!("pricetrail audit --repair --site {site}")),
            (self.needs_load && !subject.is_advice()).then(|| "pricetrail load".into()),
            Some(format!(
                "pricetrail {}",
                if subject.is_advice() { "advise" } else { "transform" }
            )),
        ];
        let commands = Vec::from_iter(commands.into_iter().flatten()).join(" && ");
        Some(format!("{what} since this was published: run `{commands}` first"))
    }
}

async fn has_moved(table: &'static Table, inputs: &Inputs, services: &Services) -> Result<bool> {
    let (stored, seen) = (ledger(services, table), inputs.ledger(table));
    if stored.last_kept(seen.saturating_sub(1)).await? != seen {
        return Ok(true);
    }
    // The rules are a file until `advise` stores them. One with a mistake is not what it stored.
    match (table.name == ADVICE_RULES.name).then(|| Rules::of(services.workspace.root())) {
        Some(Ok(Some(rules))) => Ok(!ends_with(&stored, rules.rows()).await?),
        Some(Err(_)) => Ok(true),
        _ => Ok(false),
    }
}

async fn site_change(inputs: &Inputs, services: &Services) -> Result<Option<SiteChange>> {
    if services.archive.store().given_up_count() > inputs.losses {
        return Ok(Some(SiteChange { what: "a loss was accepted".into(), unwritten: None }));
    }
    let sites = services.archive.sites().await?;
    let retired = services.workspace.retired_among(sites.clone());
    if let Some(site) = retired.symmetric_difference(&inputs.retired).next() {
        let how = if retired.contains(site) { "retired" } else { "taken up again" };
        return Ok(Some(SiteChange { what: format!("{site} was {how}"), unwritten: None }));
    }
    let own = services.own_among(sites.clone()).await?;
    if let Some(site) = own.symmetric_difference(&inputs.own).next() {
        let how = if own.contains(site) { "our own" } else { "a competitor" };
        return Ok(Some(SiteChange { what: format!("{site} has become {how}"), unwritten: None }));
    }
    let look = |site: SiteId| {
        let seen = inputs.sites.get(&site).copied().unwrap_or_default();
        change_after(&services.archive, site, seen)
    };
    let looks = stream::iter(sites).map(look).buffered(CONCURRENT_READS);
    std::pin::pin!(looks.try_filter_map(|change| ready(Ok(change)))).try_next().await
}

async fn change_after(archive: &Archive, site: SiteId, seen: u64) -> Result<Option<SiteChange>> {
    for sequence in seen + 1.. {
        let manifest = match archive.manifest(&site, sequence).await? {
            Some(manifest) => manifest,
            None if archive.store().is_given_up(&keys::manifest(&site, sequence)).await? => {
                continue;
            }
            None => break,
        };
        if let Some(what) = effect(&manifest) {
            let rows = archive.store().get(&manifest.batch_key(MANIFESTS.name)).await?;
            let what = format!("{site} has had {what}");
            return Ok(Some(SiteChange { what, unwritten: rows.is_none().then_some(site) }));
        }
    }
    Ok(None)
}

/// What a manifest does to results. A run's rows count for nothing until its verdict.
fn effect(manifest: &Manifest) -> Option<&'static str> {
    let verdict = manifest.events.iter().find_map(|event| match event {
        Event::Finished(report) => Some(report.kind),
        _ => None,
    });
    match (verdict, &manifest.run, &manifest.events[..]) {
        (Some(RunKind::Collection), ..) => Some("a new run"),
        (Some(RunKind::Import), ..) => Some("an import"),
        (Some(RunKind::Correction), ..) => Some("a correction"),
        (None, Some(_), _) | (None, None, [Event::Unblocked { .. }]) => None,
        (None, None, _) => Some("a decision on its rows"),
    }
}
