//! From a spreadsheet to products.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use pricetrail_model::text::squash;
use pricetrail_model::{Amount, UsageError};
use pricetrail_sheet::{NumberError, Numbers, ReadOptions, Row, Sheet, Wanted};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::columns::*;
use crate::description::Ending;
use crate::gtin::{bare, is_scientific};
use crate::{Catalogue, Description, Gtin, LocalTerms, Notes, Product};

const DESCRIBING: [Wanted<'static>; 12] =
    [ID, NAME, DESCRIPTION, BRAND, GTIN, MPN, CATEGORY, STYLE, COLOUR, SIZE, GENDER, COUNTRY];

/// A row that has an id and a name.
#[derive(Debug)]
pub struct DescribedRow<'a> {
    /// The row itself.
    pub row: Row<'a>,
    /// Its id.
    pub id: &'a str,
    /// Its country.
    pub country: Option<&'static str>,
    /// What it describes.
    pub description: Description,
}

/// Reads what each row of a [`Catalogue::sheet`] describes, and hands it to `each`.
pub fn described_rows<'a>(
    sheet: &'a Sheet,
    notes: &mut Notes,
    mut each: impl FnMut(DescribedRow<'a>, &mut Notes) -> Result<(), UsageError>,
) -> Result<(), UsageError> {
    let [id, name, description, brand, gtin, mpn, category, style, colour, size, gender, market] =
        DESCRIBING.map(|wanted| sheet.column(wanted));
    let description = description.filter(|_| description != name);
    // With no column for sizes, a name ends in one if it says so, or if another row has another.
    let ending = |row: Row<'a>| Ending::of(row.text(name).filter(|_| size.is_none())?);
    let mut stems = HashMap::new();
    for Ending { stem, size, .. } in sheet.rows().filter_map(ending) {
        let (first, varies) = stems.entry(stem).or_insert((size, false));
        *varies |= *first != size;
    }
    for row in sheet.rows() {
        let ending = ending(row).filter(|ending| ending.announced || stems[ending.stem].1);
        let (Some(id), Some(name)) = (row.text(id), row.text(name)) else {
            notes.add("rows skipped", row.mistake("skipped, since it lacks an id or a name"));
            continue;
        };
        refuse_rounded_id(row, id)?;
        let country = row.text(market).map(|text| {
            country(text)
                .ok_or_else(|| row.mistake(format!("{text:?} is not a country code such as DE")))
        });
        let text =
            |column| row.text(column).filter(|text| !is_placeholder(text)).map(str::to_owned);
        let gtin = row.text(gtin).and_then(|text| gtin_in(row, text, notes));
        let [mpn, style] = [mpn, style].map(|column| {
            let code = text(column)?;
            if is_scientific(&code) {
                let message = format!("the code {code} is not used: a spreadsheet rounded it");
                notes.add("codes not used", row.mistake(message));
                return None;
            }
            Some(code)
        });
        let description = Description {
            name: name.to_owned(),
            description: text(description),
            brand: text(brand),
            gtin,
            mpn,
            category: text(category),
            style,
            colour: text(colour),
            size: text(size).or(ending.map(|ending| ending.size.to_owned())),
            gender: text(gender),
        };
        each(DescribedRow { row, id, country: country.transpose()?, description }, notes)?;
    }
    Ok(())
}

/// An id such as `4.00638E+12` has lost its last digits, and would name the wrong product.
pub fn refuse_rounded_id(row: Row<'_>, id: &str) -> Result<(), UsageError> {
    if is_scientific(id) {
        return Err(row.mistake(format!(
            "the id {id} was rounded by a spreadsheet: export the column again, formatted as text"
        )));
    }
    Ok(())
}

/// The digits of a cell's GTIN. A damaged one is noted, and not used.
pub fn gtin_in(row: Row<'_>, text: &str, notes: &mut Notes) -> Option<String> {
    match text.parse::<Gtin>() {
        Ok(_) => Some(bare(text)),
        Err(_) if is_placeholder(text) => None,
        Err(why) => {
            let note = row.mistake(format!("the GTIN {text} is not used: it {why}"));
            notes.add("GTINs not used", note);
            None
        }
    }
}

/// What people and failed look-ups write for "none".
fn is_placeholder(text: &str) -> bool {
    text.len() < 10
        && matches!(
            squash(text).as_str(),
            "" | "na" | "nv" | "null" | "nan" | "none" | "ref" | "value"
        )
}

impl Catalogue {
    /// Finds the table with an id and a name in a CSV or xlsx file.
    pub fn sheet(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Sheet, UsageError> {
        Sheet::read(name, bytes, options, &[ID, NAME])
    }

    /// Reads the products. Their terms stand in columns such as `price DE`, or in one row for
    /// each `country`.
    pub fn read(sheet: &Sheet) -> Result<(Self, Notes), UsageError> {
        let mut notes = Notes::default();
        let terms = Terms::of(sheet, &mut notes)?;
        let (mut catalogue, mut places) = (Self::default(), HashMap::new());
        described_rows(
            sheet,
            &mut notes,
            |DescribedRow { row, id, country, description }, notes| {
                let markets = terms.read(row, country, notes)?;
                let (at, first_line) = match places.entry(id) {
                    Entry::Occupied(place) => *place.get(),
                    Entry::Vacant(place) => {
                        place.insert((catalogue.products.len(), row.line()));
                        let (id, key) = (id.to_owned(), String::new());
                        catalogue.products.push(Product {
                            id,
                            key,
                            description,
                            local_gtins: Vec::new(),
                            markets,
                        });
                        return Ok(());
                    }
                };
                let product = &mut catalogue.products[at];
                // Another country's row may name the product in its own language.
                let mut agrees = country.is_some() || product.description == description;
                if let Some((country, gtin)) = country.zip(description.gtin)
                    && product.description.gtin.as_ref() != Some(&gtin)
                    && !product.local_gtins.contains(&(country, gtin.clone()))
                {
                    agrees &= product.markets.iter().all(|known| known.country != Some(country));
                    product.local_gtins.push((country, gtin));
                }
                for market in markets {
                    match product.markets.iter().find(|known| known.country == market.country) {
                        Some(known) => agrees &= *known == market,
                        None => product.markets.push(market),
                    }
                }
                let message = || {
                    format!("the id {id} is on line {first_line} too, with other values: keep one")
                };
                if agrees { Ok(()) } else { Err(row.mistake(message())) }
            },
        )?;
        if catalogue.products.is_empty() {
            return Err(UsageError::new(format!(
                "{} has no products below its header",
                sheet.name()
            )));
        }
        catalogue.assign_keys(&HashMap::new());
        Ok((catalogue, notes))
    }
}

/// The columns of prices, costs, stocks and currencies.
struct Terms<'a> {
    columns: Vec<(usize, Term)>,
    numbers: Numbers<'a>,
}

impl<'a> Terms<'a> {
    fn of(sheet: &'a Sheet, notes: &mut Notes) -> Result<Self, UsageError> {
        let describing = DESCRIBING.map(|wanted| sheet.column(wanted));
        let (mut columns, mut unknown) = (Vec::<(usize, Term)>::new(), Vec::new());
        for (at, title) in sheet.header().iter().enumerate() {
            let Some(term) = Term::parse(title) else {
                if !describing.contains(&Some(at)) && !title.is_empty() {
                    unknown.push(format!("{title:?}"));
                }
                continue;
            };
            let same = |(_, known): &&(usize, Term)| {
                (known.measure, known.country) == (term.measure, term.country)
            };
            if let Some((first, _)) = columns.iter().find(same) {
                return Err(UsageError::new(format!(
                    "{}: the columns {:?} and {title:?} are both the {}. Remove one, or add each \
                     one's country, as in \"{} DE\"",
                    sheet.name(),
                    sheet.header()[*first],
                    term.measure,
                    term.measure,
                )));
            }
            columns.push((at, term));
        }
        if !unknown.is_empty() {
            notes.add(
                "columns",
                format!("{}: columns not used: {}", sheet.name(), unknown.join(", ")),
            );
        }
        let numeric = columns.iter().filter(|(_, term)| term.measure != CURRENCY.name);
        let numbers = Numbers::of(sheet, &numeric.map(|(at, _)| *at).collect::<Vec<_>>());
        Ok(Self { columns, numbers })
    }

    fn read(
        &self,
        row: Row<'_>,
        country: Option<&'static str>,
        notes: &mut Notes,
    ) -> Result<Vec<LocalTerms>, UsageError> {
        let mut markets: Vec<LocalTerms> = Vec::new();
        markets.extend(
            country.map(|country| LocalTerms { country: Some(country), ..LocalTerms::default() }),
        );
        for &(column, term) in &self.columns {
            let Some(text) = row.text(column) else { continue };
            let country = term.country.or(country);
            let at =
                markets.iter().position(|market| market.country == country).unwrap_or_else(|| {
                    markets.push(LocalTerms { country, ..LocalTerms::default() });
                    markets.len() - 1
                });
            let market = &mut markets[at];
            let stated = match term.measure == CURRENCY.name {
                true => Some(currency(text).ok_or_else(|| {
                    row.mistake(format!("{text:?} is not a currency code such as EUR"))
                })?),
                false => term.currency,
            };
            let beside = currency_beside(text).filter(|_| term.measure != STOCK.name);
            for stated in stated.into_iter().chain(beside) {
                let known = *market.currency.get_or_insert(stated);
                if known != stated {
                    return Err(row.mistake(format!(
                        "price and cost must be in one currency, not {known} and {stated}"
                    )));
                }
            }
            if term.measure == CURRENCY.name {
                continue;
            }
            let number = match self.numbers.read(row, column) {
                Ok(number) => number,
                Err(NumberError::Ambiguous(error)) => return Err(error),
                Err(NumberError::NotANumber(_)) => None,
            };
            let used = if term.measure == STOCK.name {
                market.stock = number.filter(Decimal::is_integer).and_then(|units| units.to_i64());
                market.stock.is_some()
            } else {
                let field =
                    if term.measure == PRICE.name { &mut market.price } else { &mut market.cost };
                *field = number.and_then(amount);
                field.is_some()
            };
            if !used {
                notes.add(
                    "numbers not used",
                    row.mistake(format!("{text:?} is not a {}, and is not used", term.measure)),
                );
            }
        }
        Ok(share_common_terms(markets))
    }
}

/// A number as money, if it is above zero, which is what systems export for "not set".
pub fn amount(number: Decimal) -> Option<Amount> {
    (number > Decimal::ZERO).then(|| number.round_dp(Amount::SCALE).to_string().parse().ok())?
}

/// Beside columns for each country, one with no country holds for all that have no value of their
/// own. Its money is not given to a country that names another currency.
fn share_common_terms(mut markets: Vec<LocalTerms>) -> Vec<LocalTerms> {
    let common = markets.iter().position(|market| market.country.is_none());
    if let Some(at) = common.filter(|_| markets.len() > 1) {
        let common = markets.remove(at);
        // A cost that names no currency is in that of the prices, if they all have the same.
        let uniform = (common.currency, common.price) == (None, None)
            && markets.iter().all(|market| market.currency == markets[0].currency);
        for market in &mut markets {
            market.stock = market.stock.or(common.stock);
            if uniform || market.currency.is_none() || market.currency == common.currency {
                if market.price.is_none() && market.cost.is_none() {
                    market.currency = market.currency.or(common.currency);
                }
                market.price = market.price.or(common.price);
                market.cost = market.cost.or(common.cost);
            }
        }
    }
    markets
}
