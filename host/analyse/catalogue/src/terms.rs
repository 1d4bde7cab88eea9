//! A row's prices, cost and stock in each country.

use jiff::civil::Date;
use pricetrail_model::text::squash;
use pricetrail_model::{Amount, UsageError};
use pricetrail_sheet::{Dates, NumberError, Numbers, Row, Sheet};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::columns::*;
use crate::{LocalTerms, Notes, currency, currency_beside};

const SETTLE: &str = "Rename the columns to `price` and `original price`, or to \
    `sale start` and `sale end` if they hold dates. Or remove one, or name them in a --mapping";

/// The columns of prices, costs, stocks and currencies.
pub(crate) struct Terms<'a> {
    sheet: &'a Sheet,
    /// In the order of their measures.
    columns: Vec<(usize, Term)>,
    numbers: Numbers<'a>,
    availability: Option<usize>,
    /// The column that says how many units a price and a cost are for, as SAP has one.
    unit: Option<usize>,
    sale_flag: Option<usize>,
    sale: Option<SaleDates<'a>>,
}

impl<'a> Terms<'a> {
    /// A sale price counts if it holds on `day`, or if no day is given.
    pub(crate) fn of(
        sheet: &'a Sheet,
        day: Option<Date>,
        notes: &mut Notes,
    ) -> Result<Self, UsageError> {
        let known: Vec<usize> =
            DESCRIBING.iter().chain(&FURTHER).filter_map(|wanted| sheet.column(*wanted)).collect();
        let (mut columns, mut unknown) = (Vec::<(usize, Term)>::new(), Vec::new());
        for (at, title) in sheet.header().iter().enumerate() {
            let Some(term) = Term::parse(title) else {
                unknown.extend((!known.contains(&at) && !title.is_empty()).then_some(at));
                continue;
            };
            let same = |(_, known): &&(usize, Term)| {
                (known.measure, known.country) == (term.measure, term.country)
            };
            if let Some((first, _)) = columns.iter().find(same) {
                return Err(UsageError::new(format!(
                    "{}: the columns {:?} and {title:?} are both the {measure}. Remove one, or add \
                     each one's country, as in \"{measure} DE\"",
                    sheet.name(),
                    sheet.header()[*first],
                    measure = term.measure.name(),
                )));
            }
            columns.push((at, term));
        }
        columns.sort_by_key(|(_, term)| term.measure);
        // A maker's recommendation is our full price only where the file has no other.
        let full = Measure::CurrentPrice..=Measure::OriginalPrice;
        if columns.iter().any(|(_, term)| full.contains(&term.measure)) {
            let recommended = |it: &mut (usize, Term)| it.1.measure == Measure::RecommendedPrice;
            unknown.extend(columns.extract_if(.., recommended).map(|(at, _)| at));
        }
        if !unknown.is_empty() {
            let titles: Vec<_> =
                unknown.iter().map(|at| format!("{:?}", sheet.header()[*at])).collect();
            let note = format!("{}: columns not used: {}", sheet.name(), titles.join(", "));
            notes.add("columns", note);
        }
        let numeric = columns.iter().filter(|(_, term)| term.measure != Measure::Currency);
        let terms = Self {
            sheet,
            numbers: Numbers::of(sheet, &numeric.map(|(at, _)| *at).collect::<Vec<_>>()),
            columns,
            availability: sheet.column(AVAILABILITY),
            unit: sheet.column(PRICE_UNIT),
            sale_flag: sheet.column(SALE_FLAG),
            sale: day.map(|day| SaleDates::of(sheet, day)),
        };
        terms.refuse_unknown_prices(&unknown)?;
        terms.refuse_dearer_sales()?;
        Ok(terms)
    }

    fn prices(&self) -> impl Iterator<Item = (usize, Term)> + Clone {
        self.columns.iter().copied().filter(|(_, term)| term.measure.is_price())
    }

    /// A column such as "Outlet price" or "Discount %" may be what we really sell at.
    fn refuse_unknown_prices(&self, unknown: &[usize]) -> Result<(), UsageError> {
        let header = self.sheet.header();
        let first = self.prices().next();
        let states_both =
            self.prices().any(|(_, it)| Some(it.measure) != first.map(|it| it.1.measure));
        for &at in unknown {
            match Hint::of(&header[at]).filter(|_| Term::parse(&header[at]).is_none()) {
                Some(Hint::Price) => {}
                Some(Hint::Discount) if first.is_some() && !states_both => {}
                _ => continue,
            }
            let says_more = |row: &Row<'_>| {
                row.text(at).is_some_and(|text| {
                    text.contains(|c| matches!(c, '1'..='9'))
                        && text != "1"
                        && text.chars().filter(|c| c.is_alphabetic()).count() <= 3
                        && self.prices().all(|(known, _)| row.text(known) != Some(text))
                })
            };
            if let Some(row) = self.sheet.rows().find(says_more) {
                let beside = first.map(|(first, _)| format!(" beside {:?}", header[first]));
                return Err(row.mistake(format!(
                    "{:?} has a value{}, so it is not clear what you sell at. {SETTLE}",
                    header[at],
                    beside.unwrap_or_default(),
                )));
            }
        }
        Ok(())
    }

    /// Some systems say "sale price" for the full price, and "price" for the cost.
    fn refuse_dearer_sales(&self) -> Result<(), UsageError> {
        for (sale, term) in self.prices().filter(|(_, term)| term.measure == Measure::SalePrice) {
            let beside = |it: &(usize, Term)| it.0 != sale && it.1.country == term.country;
            let Some((full, _)) = self.prices().find(beside) else { continue };
            let price = |row, at| self.numbers.read(row, at).ok().flatten().and_then(amount);
            let order = |row| Some(price(row, sale)?.cmp(&price(row, full)?) as i64);
            if self.sheet.rows().filter_map(order).sum::<i64>() > 0 {
                let header = self.sheet.header();
                return Err(UsageError::new(format!(
                    "{}: {:?} is mostly above {:?}, so it is not clear what you sell at. {SETTLE}",
                    self.sheet.name(),
                    header[sale],
                    header[full],
                )));
            }
        }
        Ok(())
    }

    /// The terms of a row that is for `country`.
    pub(crate) fn read(
        &self,
        row: Row<'_>,
        country: Option<&'static str>,
        notes: &mut Notes,
    ) -> Result<Vec<LocalTerms>, UsageError> {
        let mut markets = Vec::from_iter(country.map(|_| Stated::new(country)));
        let units =
            row.text(self.unit).and_then(|text| text.replace(['.', ','], "").parse::<u32>().ok());
        let units = Decimal::from(units.unwrap_or(1).max(1));
        let money = |number: Decimal| {
            amount(if units > Decimal::ONE { (number / units).normalize() } else { number })
        };
        let mut unread = Vec::new();
        for &(column, term) in &self.columns {
            let Some(text) = row.text(column) else { continue };
            let country = term.country.or(country);
            let at =
                markets.iter().position(|it| it.terms.country == country).unwrap_or_else(|| {
                    markets.push(Stated::new(country));
                    markets.len() - 1
                });
            let Stated { terms, prices } = &mut markets[at];
            let stated = match term.measure {
                Measure::Currency => Some(currency(text).ok_or_else(|| {
                    row.mistake(format!("{text:?} is not a currency code such as EUR"))
                })?),
                _ => term.currency,
            };
            let beside = currency_beside(text).filter(|_| term.measure != Measure::Stock);
            for stated in stated.into_iter().chain(beside) {
                let known = *terms.currency.get_or_insert(stated);
                if known != stated {
                    return Err(row.mistake(format!(
                        "price and cost must be in one currency, not {known} and {stated}"
                    )));
                }
            }
            let number = || match self.numbers.read(row, column) {
                Ok(number) => Ok(number),
                Err(NumberError::Ambiguous(error)) => Err(error),
                Err(NumberError::NotANumber(_)) => Ok(None),
            };
            let used = match term.measure {
                Measure::Currency => true,
                Measure::Stock => {
                    terms.stock = number()?.filter(Decimal::is_integer).and_then(|it| it.to_i64());
                    terms.stock.is_some()
                }
                Measure::Cost => {
                    terms.cost = number()?.and_then(money);
                    terms.cost.is_some()
                }
                Measure::SalePrice if !self.is_on_sale(row)? => true,
                measure => {
                    let number = number()?;
                    prices.extend(number.and_then(money).map(|price| (measure, price)));
                    // Zero is how a system says that there is no sale.
                    let is_optional =
                        matches!(measure, Measure::SalePrice | Measure::OriginalPrice);
                    number.is_some_and(|it| it > Decimal::ZERO || is_optional && it.is_zero())
                }
            };
            if !used {
                let what = format!("{text:?} is not a {}, and is not used", term.measure.name());
                notes.add("numbers not used", row.mistake(what));
                unread.extend((!says_none(text)).then_some((country, term.measure)));
            }
        }
        let is_sold_out = row.text(self.availability).is_some_and(is_no);
        let settled = share_common_terms(markets, row, notes)?.into_iter().map(
            |Stated { mut terms, mut prices }| {
                // A price that cannot be read may be the one that we sell at.
                let overrides = |&(country, measure): &(Option<&str>, Measure)| {
                    (country.is_none() || country == terms.country)
                        && prices.first().is_some_and(|first| measure < first.0)
                };
                if unread.iter().any(overrides) {
                    let why = "no price is used, since the selling price cannot be read";
                    notes.add("prices not used", row.mistake(why));
                    prices.clear();
                }
                terms.stock = terms.stock.or(is_sold_out.then_some(0));
                (terms.price, terms.original_price) =
                    self.selling_and_original(&prices, row, notes);
                terms
            },
        );
        Ok(settled.collect())
    }

    fn is_on_sale(&self, row: Row<'_>) -> Result<bool, UsageError> {
        if row.text(self.sale_flag).is_some_and(is_no) {
            return Ok(false);
        }
        self.sale.as_ref().map_or(Ok(true), |sale| sale.holds(row))
    }

    /// Of a row's prices for one country, in the order of their measures.
    fn selling_and_original(
        &self,
        prices: &[(Measure, Amount)],
        row: Row<'_>,
        notes: &mut Notes,
    ) -> (Option<Amount>, Option<Amount>) {
        match *prices {
            [] => (None, None),
            [(Measure::SalePrice, sale), (_, full), ..] if sale > full => {
                let why = format!("no price is used, since the sale price {sale} is above {full}");
                notes.add("prices not used", row.mistake(why));
                (None, None)
            }
            // An original price is today's only beside a sale price that is left empty.
            [(measure, _), ..] if measure >= Measure::OriginalPrice && !self.has_only_sales() => {
                (None, None)
            }
            [(_, price), .., (_, original)] if original > price => (Some(price), Some(original)),
            [(_, price), ..] => (Some(price), self.tells_markdowns().then_some(price)),
        }
    }

    /// With one kind of price, a file cannot say that a product is not marked down.
    fn tells_markdowns(&self) -> bool {
        let measures = self.prices().map(|it| it.1.measure);
        measures.clone().min() != measures.max()
    }

    fn has_only_sales(&self) -> bool {
        let selling =
            self.prices().map(|it| it.1.measure).filter(|it| *it < Measure::OriginalPrice);
        selling.max() == Some(Measure::SalePrice)
    }
}

/// Whether a cell says that there is no such price. A formula's error, such as `#N/A`, does not.
fn says_none(text: &str) -> bool {
    !text.starts_with('#')
        && (is_no(text) || matches!(&*squash(text), "" | "na" | "nan" | "none" | "null"))
}

fn is_no(text: &str) -> bool {
    matches!(&*squash(text), "0" | "n" | "no" | "false" | "nein" | "falsch" | "non" | "outofstock")
}

/// One country's terms in a row, before it is settled which price is which.
struct Stated {
    terms: LocalTerms,
    prices: Vec<(Measure, Amount)>,
}

impl Stated {
    fn has_full_price(&self) -> bool {
        self.prices.iter().any(|(measure, _)| *measure != Measure::SalePrice)
    }

    fn new(country: Option<&'static str>) -> Self {
        Self { terms: LocalTerms { country, ..LocalTerms::default() }, prices: Vec::new() }
    }
}

/// The columns that say when a sale price holds.
struct SaleDates<'a> {
    day: Date,
    period: Option<usize>,
    start: Option<usize>,
    end: Option<usize>,
    dates: Dates<'a>,
}

impl<'a> SaleDates<'a> {
    fn of(sheet: &'a Sheet, day: Date) -> Self {
        let [period, start, end] = [SALE_PERIOD, SALE_START, SALE_END].map(|it| sheet.column(it));
        let dates = Dates::of(sheet, &Vec::from_iter(start.into_iter().chain(end)));
        Self { day, period, start, end, dates }
    }

    fn holds(&self, row: Row<'_>) -> Result<bool, UsageError> {
        let (start, end) = match row.text(self.period) {
            Some(text) => {
                let day = |part: &str| part.trim().get(..10)?.parse::<Date>().ok();
                let days = text.split_once('/').and_then(|(from, to)| day(from).zip(day(to)));
                let wrong = || row.mistake(format!("{text:?} is not like 2027-04-03/2027-04-10"));
                Some(days.ok_or_else(wrong)?).unzip()
            }
            None => {
                // SAP writes 00.00.0000 for no date.
                let is_set = |at: &usize| {
                    row.text(*at)
                        .is_some_and(|it| !it.trim_matches(['0', '.', '-', '/']).is_empty())
                };
                let day = |at: Option<usize>| {
                    at.filter(is_set).map_or(Ok(None), |at| self.dates.read(row, at))
                };
                (day(self.start)?, day(self.end)?)
            }
        };
        Ok(start.is_none_or(|start| start <= self.day) && end.is_none_or(|end| self.day <= end))
    }
}

/// A number as money, if it is above zero, which is what systems export for "not set".
pub fn amount(number: Decimal) -> Option<Amount> {
    (number > Decimal::ZERO).then(|| number.round_dp(Amount::SCALE).to_string().parse().ok())?
}

/// Beside columns for each country, one with no country holds for all that have no value of their
/// own. Its money is not given to a country that names another currency.
fn share_common_terms(
    mut markets: Vec<Stated>,
    row: Row<'_>,
    notes: &mut Notes,
) -> Result<Vec<Stated>, UsageError> {
    let common = markets.iter().position(|market| market.terms.country.is_none());
    let Some(at) = common.filter(|_| markets.len() > 1) else { return Ok(markets) };
    let common = markets.remove(at);
    // A cost or a sale price that names no currency is in that of the prices, if they all have one.
    let (currency, has_own_price) = (common.terms.currency, common.has_full_price());
    let uniform = currency.is_none()
        && !has_own_price
        && markets.iter().all(|market| market.terms.currency == markets[0].terms.currency);
    for market in &mut markets {
        market.terms.stock = market.terms.stock.or(common.terms.stock);
        if !uniform && market.terms.currency.is_some_and(|own| Some(own) != currency) {
            if !has_own_price && !common.prices.is_empty() {
                return Err(row.mistake("its sale price is for countries of several currencies: add the country to that title"));
            }
            if let (Some(_), None, Some(country)) =
                (common.terms.cost, market.terms.cost, market.terms.country)
            {
                let why = format!(
                    "{country} has another currency, so it needs a column `Cost {country}`"
                );
                notes.add("costs not used", row.mistake(why));
            }
            continue;
        }
        if !market.has_full_price() && market.terms.cost.is_none() {
            market.terms.currency = market.terms.currency.or(currency);
        }
        market.terms.cost = market.terms.cost.or(common.terms.cost);
        if !(has_own_price && market.has_full_price()) {
            market.prices.extend(&common.prices);
            market.prices.sort_by_key(|(measure, _)| *measure);
            market.prices.dedup_by_key(|(measure, _)| *measure);
        }
    }
    Ok(markets)
}
