//! Importing which recommendations were applied.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::civil::Date;
use pricetrail_history::Services;
use pricetrail_model::text::squash;
use pricetrail_model::{Amount, UsageError};
use pricetrail_sheet::{Dates, Numbers, ReadOptions, Row, Sheet, Wanted};
use pricetrail_tables::advice_tables::APPLIED_ADVICE;
use pricetrail_tables::into_row;
use pricetrail_tables::recommendation::{Item, RecommendationId, StoredRecommendation};
use serde::Deserialize;
use serde_json::json;

use crate::advice::days::latest_day;
use crate::advice::sales::{SKU, Skus};
use crate::cells::number;
use crate::ledgers::{Imported, append_changed, ledger};

const ID: Wanted<'_> = Wanted { name: "recommendation_id", spellings: &["recommendation"] };
const DAY: Wanted<'_> = Wanted {
    name: "applied_on",
    spellings: &["applied at", "applied date", "date applied", "applied", "date", "datum"],
};
const PRICE: Wanted<'_> = Wanted { name: "applied_price", spellings: &["new price"] };
/// In place of a day, these take back an earlier import.
const NO: [&str; 5] = ["no", "nein", "non", "nee", "false"];

/// Finds the table of applied recommendations in a file. An export is one.
pub fn applied_sheet(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Sheet, UsageError> {
    Sheet::read(name, bytes, options, &[ID, DAY])
}

/// What one row says.
struct Said<'a> {
    row: Row<'a>,
    id: RecommendationId,
    sku: Option<&'a str>,
    day: Option<Date>,
    price: Option<Amount>,
}

/// Stores the rows that have a day or a no. A row without a SKU holds for all of its recommendation's.
pub async fn import_applied(services: &Services, sheet: &Sheet) -> Result<Imported> {
    let said = read(sheet)?;
    let keep = |whole: StoredRecommendation| (whole.advice.advised_on, whole.advice.items);
    let ids = said.iter().map(|said| &said.id);
    let known = StoredRecommendation::find_all(services.archive.store(), ids, keep).await?;
    let (mut rows, latest) = (BTreeMap::new(), latest_day(services));
    for said @ Said { row, id, day, .. } in &said {
        let refuse = |why: String| Err(row.mistake(why).into());
        let Some((advised_on, items)) = known.get(id) else {
            return refuse(format!("there is no recommendation {id}"));
        };
        // West of Greenwich, the day of the advice may begin the evening before.
        if let Some(day) = day.filter(|day| *day > latest || (*advised_on - *day).get_days() > 1) {
            return refuse(format!("{day} is not between the advice, of {advised_on}, and today"));
        }
        for (item, price) in said.prices(items)? {
            let stated = day.map(|day| (day, price));
            if rows.insert((id, &item.product_id), stated).is_some_and(|other| other != stated) {
                return refuse(format!("an earlier row says otherwise of {}", item.product_id));
            }
        }
    }
    let stored = || {
        rows.iter().map(|((id, sku), stated)| {
            let (day, price) = stated.unzip();
            into_row(json!({ "recommendation_id": id.to_string(), "product_id": sku, "is_applied": day.is_some(), "applied_on": day, "applied_price": price }))
        })
    };
    Ok(Imported {
        rows: rows.len(),
        is_new: append_changed(services, &APPLIED_ADVICE, stored).await?,
    })
}

/// The recommendations of which a SKU stands as applied by the batches after `known`.
pub(crate) async fn applied_after(services: &Services, known: u64) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Stored {
        recommendation_id: String,
        product_id: String,
        is_applied: bool,
    }
    let (ledger, mut latest) = (ledger(services, &APPLIED_ADVICE), BTreeMap::new());
    for sequence in known + 1..=ledger.head(known).await? {
        for row in ledger.read(sequence).await? {
            let row: Stored = serde_json::from_value(row?.into())?;
            latest.insert((row.recommendation_id, row.product_id), row.is_applied);
        }
    }
    Ok(latest.into_iter().filter_map(|((id, _), is_applied)| is_applied.then_some(id)).collect())
}

fn read(sheet: &Sheet) -> Result<Vec<Said<'_>>> {
    let [id, day, sku, price] = [ID, DAY, SKU, PRICE].map(|wanted| sheet.column(wanted));
    let (dates, numbers) = (Dates::of(sheet, day.as_slice()), Numbers::of(sheet, price.as_slice()));
    let mut said = Vec::new();
    for row in sheet.rows() {
        let Some((column, text)) = day.zip(row.text(day)) else { continue };
        let is_no = NO.contains(&squash(text).as_str());
        let price = number(&numbers, row, price)?;
        let price = price.map(|price| price.round_dp(3)).map(|price| {
            let amount = price.to_string().parse().ok().filter(|_| !price.is_zero());
            amount.ok_or_else(|| row.mistake(format!("{price} is not a price")))
        });
        said.push(Said {
            row,
            id: row.text(id).unwrap_or_default().parse().map_err(|error| row.mistake(error))?,
            sku: row.text(sku),
            day: if is_no { None } else { dates.read(row, column)? },
            price: price.transpose()?,
        });
    }
    if said.is_empty() {
        let name = sheet.name();
        let advice = format!("{name} has no day under applied_on: fill it in for each applied row");
        return Err(UsageError::new(advice).into());
    }
    Ok(said)
}

impl Said<'_> {
    /// The items that the row is about, each with its price from then on.
    fn prices<'a>(&self, items: &'a [Item]) -> Result<Vec<(&'a Item, Amount)>, UsageError> {
        let advised = |item: &Item| item.new_price.unwrap_or(item.price);
        let skus = Skus::new(items.iter().map(|item| item.product_id.as_str()));
        let named = self.sku.map(|sku| skus.find(sku));
        let is_meant = |item: &&Item| named.is_none_or(|id| id == Some(&item.product_id));
        let meant: Vec<&Item> = items.iter().filter(is_meant).collect();
        let Some(first) = meant.first() else {
            let sku = self.sku.unwrap_or_default();
            return Err(self.row.mistake(format!("{} is not about the SKU {sku:?}", self.id)));
        };
        if self.price.is_some() && meant.iter().any(|item| advised(item) != advised(first)) {
            return Err(self.row.mistake("its sizes differ in price: give a row for each SKU"));
        }
        Ok(meant.into_iter().map(|item| (item, self.price.unwrap_or(advised(item)))).collect())
    }
}
