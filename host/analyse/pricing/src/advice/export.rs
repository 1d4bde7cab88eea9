//! The file that a person uploads to a pricing system. Advice has no other way out.

use anyhow::Result;
use pricetrail_history::Services;
use pricetrail_marts::AdvisedPrice;
use pricetrail_model::Amount;
use pricetrail_sheet::{Cell, Format};
use pricetrail_tables::advice_tables::APPLIED_ADVICE;

use crate::advice::applied::applied_after;
use crate::advice::{Country, today};
use crate::freshness::{Subject, current};

/// The last is left empty, for the file to come back with.
const HEADER: [&str; 14] = [
    "product_id",
    "country",
    "currency",
    "new_price",
    "old_price",
    "lowest_price_30d",
    "name",
    "colour",
    "size",
    "action",
    "rule",
    "valid_until",
    "recommendation_id",
    "applied_on",
];

/// Which open recommendations are wanted. The default is the markdowns of every country.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    /// Only those of this country.
    pub country: Option<Country>,
    /// Holds too.
    pub holds: bool,
}

impl Selection {
    /// Whether advice for this country and with this action is wanted.
    pub fn has(&self, country: &str, action: &str) -> bool {
        self.country.is_none_or(|wanted| wanted.code() == country)
            && (self.holds || action != "hold")
    }
}

/// An export.
#[derive(Clone, Debug)]
pub struct Export {
    /// The file.
    pub bytes: Vec<u8>,
    /// Its rows: one for each SKU and country.
    pub rows: usize,
    /// The rows that were left out, since their evidence has gone stale since they were published.
    pub expired: usize,
}

/// The open advice, from the published views, without what has been applied since.
///
/// It is refused unless that advice is [`current`].
pub async fn export(services: &Services, selection: Selection, format: Format) -> Result<Export> {
    let wanted = |row: &AdvisedPrice| selection.has(&row.country, &row.action);
    let publication = current(services, Subject::Export).await?;
    let mut prices = publication.rows(&services.work, wanted).await?;
    // Uploaded again, the advised price would overwrite the one that was taken.
    let seen = publication.inputs.as_ref().map_or(0, |inputs| inputs.ledger(&APPLIED_ADVICE));
    let applied = applied_after(services, seen).await?;
    prices.retain(|row| !applied.contains(&row.recommendation_id));
    let (published, today) = (prices.len(), today(services));
    prices.retain(|row| row.valid_until >= today);
    let rows = prices.len();
    let write = move || pricetrail_sheet::write(format, &HEADER, prices.into_iter().map(cells));
    let bytes = tokio::task::spawn_blocking(write).await??;
    Ok(Export { bytes, rows, expired: published - rows })
}

fn cells(row: AdvisedPrice) -> Vec<Cell> {
    let number = |amount: Amount| amount.to_string().parse().map_or(Cell::Empty, Cell::Number);
    vec![
        row.product_id.into(),
        row.country.into(),
        row.currency.into(),
        number(row.new_price.unwrap_or(row.price)),
        number(row.price),
        row.lowest_price_30d.map_or(Cell::Empty, number),
        row.name.into(),
        row.colour.into(),
        row.size.into(),
        row.action.into(),
        row.rule.into(),
        row.valid_until.to_string().into(),
        row.recommendation_id.into(),
        Cell::Empty,
    ]
}
