//! Importing what we sold.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use pricetrail_catalogue::Snapshots;
use pricetrail_history::Services;
use pricetrail_model::UsageError;
use pricetrail_sheet::{Dates, Numbers, ReadOptions, Sheet, Wanted};
use pricetrail_tables::advice_tables::SALES;
use pricetrail_tables::into_row;
use rust_decimal::prelude::ToPrimitive;
use serde_json::json;

use crate::advice::Country;
use crate::advice::days::latest_day;
use crate::cells::number;
use crate::ledgers::{Imported, append_changed};

pub(crate) const SKU: Wanted<'_> = pricetrail_catalogue::PLACE[0];
const COUNTRY: Wanted<'_> = pricetrail_catalogue::PLACE[1];
const DAY: Wanted<'_> = Wanted {
    name: "date",
    spellings: &[
        "sold on",
        "day",
        "sales date",
        "order date",
        "week",
        "week start",
        "datum",
        "tag",
        "fecha",
        "data",
        "jour",
    ],
};
const UNITS: Wanted<'_> = Wanted {
    name: "units",
    spellings: &[
        "units sold",
        "quantity",
        "qty",
        "sold",
        "menge",
        "stuck",
        "absatz",
        "quantite",
        "cantidad",
        "quantita",
        "aantal",
    ],
};

/// Finds the table of sales in a file.
pub fn sales_sheet(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Sheet, UsageError> {
    Sheet::read(name, bytes, options, &[SKU, DAY, UNITS])
}

/// Stores sales, and gives the SKUs among them that the catalogue lacks.
///
/// Rows of one SKU, country and day are added up, and replace what an earlier import said of the
/// three. `country` is for rows that name none.
pub async fn import_sales(
    services: &Services,
    sheet: &Sheet,
    country: Option<Country>,
) -> Result<(Imported, BTreeSet<String>)> {
    let catalogue = Snapshots::new(services.archive.store()).latest().await?;
    let products = catalogue.map(|snapshot| snapshot.catalogue.products).unwrap_or_default();
    let skus = Skus::new(products.iter().map(|product| product.id.as_str()));

    let [sku, place, day, units] = [SKU, COUNTRY, DAY, UNITS].map(|wanted| sheet.column(wanted));
    let (dates, numbers) = (Dates::of(sheet, day.as_slice()), Numbers::of(sheet, units.as_slice()));
    let (mut sold, mut unknown, latest) = (BTreeMap::new(), BTreeSet::new(), latest_day(services));
    for row in sheet.rows() {
        let day = day.map(|column| dates.read(row, column)).transpose();
        let (id, day) = match (row.text(sku), day) {
            (Some(id), Ok(Some(Some(day)))) => (id, day),
            (Some(_), Err(error)) => return Err(error.into()),
            (None, Ok(Some(Some(_)))) => return Err(row.mistake("it has no SKU").into()),
            (Some(id), _) if skus.find(id).is_some() => {
                return Err(row.mistake("it has no date").into());
            }
            // A total or a footnote.
            _ => continue,
        };
        if day > latest {
            return Err(row.mistake(format!("{day} is in the future")).into());
        }
        let country = match row.text(place) {
            Some(text) => text.parse().map_err(|error| row.mistake(error))?,
            None => country.ok_or_else(|| row.mistake("it has no country: give --country"))?,
        };
        // Taken for zero, an empty cell would erase what an earlier file said.
        let Some(count) = number(&numbers, row, units)? else { continue };
        let whole = count.to_i32().filter(|_| count.is_integer());
        let whole =
            whole.ok_or_else(|| row.mistake(format!("{count} is not a number of units")))?;
        let known = skus.find(id);
        unknown.extend(known.is_none().then_some(id));
        *sold.entry((country, day, known.unwrap_or(id))).or_insert(0) += i64::from(whole);
    }
    if sold.keys().all(|(.., id)| unknown.contains(id)) {
        let name = sheet.name();
        return Err(
            UsageError::new(format!("{name} has no sale of a SKU that the catalogue has")).into()
        );
    }
    let rows = || {
        sold.iter().map(|((country, day, id), units)| {
            into_row(
                json!({ "product_id": id, "country": country, "sold_on": day, "units": units }),
            )
        })
    };
    let imported =
        Imported { rows: sold.len(), is_new: append_changed(services, &SALES, rows).await? };
    Ok((imported, unknown.into_iter().map(str::to_owned).collect()))
}

/// Finds a SKU even where a spreadsheet has dropped its leading zeros, if only one fits.
pub(crate) struct Skus<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Skus<'a> {
    pub(crate) fn new(ids: impl Iterator<Item = &'a str>) -> Self {
        let mut by_rest = HashMap::<_, Vec<_>>::new();
        ids.for_each(|id| by_rest.entry(id.trim_start_matches('0')).or_default().push(id));
        Self(by_rest)
    }

    pub(crate) fn find(&self, typed: &str) -> Option<&'a str> {
        match self.0.get(typed.trim_start_matches('0'))?.as_slice() {
            [only] => Some(only),
            several => several.iter().copied().find(|id| *id == typed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lost_zeros_are_restored_only_where_one_sku_fits() {
        let skus = Skus::new(["007", "01", "001"].into_iter());
        let found = ["7", "01", "1", "8"].map(|typed| skus.find(typed));
        assert_eq!(found, [Some("007"), Some("01"), None, None]);
    }
}
