//! A run in a workspace: it appends what changed to the archive, and leaves a queue.

use anyhow::{Context, Result};
use jiff::Timestamp;
use pricetrail_catalogue::Snapshots;
use pricetrail_model::UsageError;
use pricetrail_registry::Workspace;
use pricetrail_store::{ArchiveStore, WorkStore};
use pricetrail_tables::workspace_tables::{MATCH_DECISIONS, MATCH_OFFERS, MATCH_PRECISION};
use pricetrail_tables::{Ledger, Row, into_row};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::json;

use crate::carry::carried;
use crate::decision::{Decision, decimal};
use crate::history::{History, Recorded};
use crate::{Categories, Item, Match, Matcher, Matching, Measurement, Queue, Status, Tier, Work};

/// What a run did.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// Our products, with a garment's sizes as one.
    pub products: usize,
    /// Competitors' offers, likewise.
    pub offers: usize,
    /// The matches that are accepted now.
    pub accepted: usize,
    /// Those that wait for a person.
    pub review: usize,
    /// Those that were accepted before this run and no longer are.
    pub withdrawn: usize,
    /// The offers that are in one of our categories.
    pub categorised: usize,
    /// The decisions that it appended.
    pub decisions: usize,
    /// What it had to compute.
    #[serde(flatten)]
    pub work: Work,
    /// Each country's threshold and precision.
    pub countries: Vec<Measurement>,
}

impl Item {
    /// The products of the latest snapshot.
    pub async fn latest_products(store: &ArchiveStore) -> Result<Vec<Self>> {
        let snapshot = Snapshots::new(store).latest().await?.ok_or_else(|| {
            UsageError::new("there is no catalogue yet: run `pricetrail catalogue import FILE`")
        })?;
        Ok(Self::products(&snapshot.catalogue))
    }
}

/// Matches the sites' current `offers` to the latest catalogue.
///
/// The matches of an offer that is absent today stay as they are, unless a threshold rose above them.
pub async fn match_workspace(
    workspace: &Workspace,
    store: &ArchiveStore,
    work: &WorkStore,
    offers: &[Item],
    now: Timestamp,
) -> Result<Report> {
    let lease = work.try_lease("matching/lease").await?;
    let _lease = lease.context("another `pricetrail match` is running: wait for it to finish")?;
    let products = Item::latest_products(store).await?;
    let mut history = History::load(store, work).await?;
    let carried = carried(&history, offers);
    carried.iter().try_for_each(|decision| history.add(decision.clone()))?;
    let matcher =
        Matcher::new(&workspace.settings().matching, workspace.root(), Some(work.clone())).await?;
    let matching = matcher.run(&products, offers, &history.answers, now).await?;

    let changes = Changes::between(&history, &matching);
    // In this order, so that a decision is never there without its offers.
    let ledger = |table| Ledger::new(store, table);
    ledger(&MATCH_OFFERS).append(now, || offer_rows(&history, &matching)).await?;
    ledger(&MATCH_DECISIONS).append(now, || carried.iter().map(Decision::row)).await?;
    ledger(&MATCH_DECISIONS).append(now, || changes.rows(&matcher, &matching)).await?;
    let version = matcher.version_of(&matching, Tier::LanguageModel);
    let measured = || matching.measurements.iter().map(|found| precision_row(found, &version));
    ledger(&MATCH_PRECISION).append(now, measured).await?;
    Queue::save(work, &matching, &history).await?;
    let categorised = Categories::open(store).await?.update(&matcher, &matching, now).await?;
    Ok(Report {
        categorised,
        products: products.len(),
        offers: offers.len(),
        accepted: matching.count(Status::Accepted),
        review: matching.count(Status::Review),
        withdrawn: changes.withdrawn,
        decisions: changes.made.len() + changes.dropped.len(),
        work: matching.work,
        countries: matching.measurements.clone(),
    })
}

/// How a run differs from what is recorded.
struct Changes<'a> {
    made: Vec<(&'a Match, Status)>,
    /// Pairs that are no longer proposed, and why.
    dropped: Vec<(&'a (String, String), Recorded, &'static str)>,
    withdrawn: usize,
}

impl<'a> Changes<'a> {
    fn between(history: &'a History, matching: &'a Matching<'_>) -> Self {
        let mut changes = Self { made: Vec::new(), dropped: Vec::new(), withdrawn: 0 };
        let mut proposed = FxHashSet::default();
        for found in matching.matches.iter().filter(|found| found.tier != Tier::Person) {
            let pair = (
                matching.offers[found.offer].key.clone(),
                matching.products[found.product].key.clone(),
            );
            let before = history.pairs.get_key_value(&pair);
            proposed.extend(before.map(|(pair, _)| pair));
            let before = before.map(|(_, before)| before);
            let status = match (before.map(|before| before.status), found.status) {
                (Some(Status::Accepted | Status::Withdrawn), Status::Review) => Status::Withdrawn,
                (_, status) => status,
            };
            if before.is_none_or(|before| {
                (before.status, before.kind, before.tier) != (status, found.kind, found.tier)
            }) {
                changes.withdrawn += usize::from(
                    status != Status::Accepted
                        && before.is_some_and(|before| before.status == Status::Accepted),
                );
                changes.made.push((found, status));
            }
        }

        let present: FxHashSet<&str> =
            matching.offers.iter().map(|offer| offer.key.as_str()).collect();
        let thresholds: FxHashMap<_, _> =
            matching.measurements.iter().map(|found| (&found.country, found.threshold)).collect();
        for (pair, before) in history.pairs.iter().filter(|(pair, _)| !proposed.contains(pair)) {
            let site = pair.0.split_once('.').map_or("", |(site, _)| site);
            let threshold = history.countries.get(site).and_then(|country| thresholds.get(country));
            let score =
                if before.tier == Tier::LanguageModel { matching.threshold } else { before.score };
            let why = match before.status {
                Status::Accepted | Status::Review if present.contains(pair.0.as_str()) => {
                    "no longer the offer's likeliest product"
                }
                Status::Accepted if threshold.is_some_and(|least| score < least.unwrap_or(1.0)) => {
                    "under the country's threshold"
                }
                _ => continue,
            };
            changes.withdrawn += usize::from(before.status == Status::Accepted);
            changes.dropped.push((pair, *before, why));
        }
        changes.dropped.sort_by_key(|(pair, ..)| *pair);
        changes
    }

    fn rows(&self, matcher: &Matcher, matching: &Matching<'_>) -> impl Iterator<Item = Row> {
        let row = |(offer_key, product_key): (&String, &String), now: Recorded, evidence| {
            let Recorded { status, kind, tier, score } = now;
            let (offer_key, product_key) = (offer_key.clone(), product_key.clone());
            let (score, model_version) = (decimal(score), Some(matcher.version_of(matching, tier)));
            Decision {
                offer_key,
                product_key,
                status,
                kind,
                tier,
                score,
                evidence,
                model_version,
                actor: None,
                purpose: None,
                seen_offer_key: None,
                seen_sequence: None,
            }
            .row()
        };
        let made = self.made.iter().map(move |&(found, status)| {
            let pair = (&matching.offers[found.offer].key, &matching.products[found.product].key);
            let now = Recorded { status, kind: found.kind, tier: found.tier, score: found.score };
            row(pair, now, matching.evidence(found))
        });
        let dropped = self.dropped.iter().map(move |&(pair, before, why)| {
            row(
                (&pair.0, &pair.1),
                Recorded { status: Status::Withdrawn, ..before },
                vec![why.into()],
            )
        });
        made.chain(dropped)
    }
}

/// The offers of matches that `match_offers` lacks, and any that it has under another key.
fn offer_rows(history: &History, matching: &Matching<'_>) -> impl Iterator<Item = Row> {
    let matched: FxHashSet<usize> = matching.matches.iter().map(|found| found.offer).collect();
    matching.offers.iter().enumerate().flat_map(move |(at, offer)| {
        let wanted = matched.contains(&at);
        let members = offer.members.iter();
        members.filter(move |member| history.has_key(&member.id, &offer.key).map_or(wanted, |same| !same)).map(|member| {
            into_row(json!({ "offer_id": member.id, "offer_key": offer.key, "site": offer.site, "country": offer.country }))
        })
    })
}

fn precision_row(measurement: &Measurement, version: &str) -> Row {
    let mut row = into_row(json!({ "labels": 0, "correct": 0, "model_version": version }));
    row.extend(into_row(json!(measurement)));
    for value in row.values_mut().filter(|value| value.is_f64()) {
        *value = value.as_f64().map(decimal).into();
    }
    row
}
