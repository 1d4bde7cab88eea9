//! The user's table of rates.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use pricetrail_catalogue::Notes;
use pricetrail_model::text::squash;
use pricetrail_model::{Amount, UsageError};
use pricetrail_sheet::{Dates, Numbers, ReadOptions, Row, Sheet, Wanted};
use pricetrail_store::ArchiveStore;
use pricetrail_tables::market_tables::RATES;
use pricetrail_tables::{Ledger, into_row};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cells::{currency, positive, source};

/// How long a rate with no last day holds: a monthly table leaves no gap, and a forgotten one ends.
const DAYS: i32 = 35;

const DATE: Wanted<'_> = Wanted {
    name: "date",
    spellings: &["rate date", "valid from", "day", "datum", "gultig ab", "fecha"],
};
const UNTIL: Wanted<'_> =
    Wanted { name: "until", spellings: &["rate until", "valid until", "valid to", "gultig bis"] };
const FROM: Wanted<'_> =
    Wanted { name: "from", spellings: &["from currency", "base", "base currency", "von"] };
const TO: Wanted<'_> =
    Wanted { name: "to", spellings: &["to currency", "quote", "quote currency", "nach"] };
const RATE: Wanted<'_> =
    Wanted { name: "rate", spellings: &["exchange rate", "fx rate", "kurs", "taux"] };

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Rate {
    rate_date: Date,
    rate_until: Date,
    from_currency: String,
    to_currency: String,
    rate: Amount,
}

/// A day and two currencies, whichever way round.
type Key = (Date, [String; 2]);

impl Rate {
    fn key(&self) -> Key {
        let mut currencies = [self.from_currency.clone(), self.to_currency.clone()];
        currencies.sort();
        (self.rate_date, currencies)
    }

    /// Tables that give both directions round each of them.
    fn agrees_with(&self, other: &Self) -> bool {
        let round_trip = self.rate.approximate() * other.rate.approximate();
        self == other || self.from_currency == other.to_currency && (round_trip - 1.0).abs() < 0.02
    }
}

/// Where a row has a rate, and its currencies unless the row names them.
type RateColumn = (usize, Option<[String; 2]>);

/// The rates of one file.
#[derive(Debug)]
pub struct Rates {
    source: String,
    rates: BTreeMap<Key, Rate>,
}

impl Rates {
    /// Finds the table with a date in a CSV or xlsx file.
    pub fn sheet(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Sheet, UsageError> {
        // A title above the table may well say "Date" too, so the fuller header is tried first.
        Sheet::read(name, bytes, options, &[DATE, RATE])
            .or_else(|_| Sheet::read(name, bytes, options, &[DATE]))
    }

    /// Reads the columns `from`, `to` and `rate`, or else a column for each pair such as
    /// `EUR/USD`, or for each currency, with what one unit of `base` is worth in it.
    pub fn read(sheet: &Sheet, base: Option<&str>) -> Result<(Self, Notes), UsageError> {
        let mut notes = Notes::default();
        let columns = rate_columns(sheet, base, &mut notes)?;
        let numbers = Numbers::of(sheet, &columns.iter().map(|(at, _)| *at).collect::<Vec<_>>());
        let [date, until, from, to] = [DATE, UNTIL, FROM, TO].map(|wanted| sheet.column(wanted));
        let dates = Dates::of(sheet, &date.into_iter().chain(until).collect::<Vec<_>>());
        let day = |row, column: Option<usize>| column.map_or(Ok(None), |at| dates.read(row, at));
        let code = |row: Row<'_>, column| {
            let text = row.text(column).ok_or_else(|| row.mistake("it lacks a currency"))?;
            currency(text).map_err(|error| row.mistake(error))
        };

        let mut rates = BTreeMap::<Key, (u64, Rate)>::new();
        let is_summary = |row: &Row<'_>| {
            let label = row.text(0).map(squash).unwrap_or_default();
            matches!(label.as_str(), "total" | "sum" | "summe" | "average" | "mittelwert")
        };
        for row in sheet.rows().filter(|row| !is_summary(row)) {
            for (column, pair) in &columns {
                let Some(rate) = positive(&numbers, row, *column)? else {
                    // A wide table has gaps for holidays, and for currencies that came or went.
                    let text = row.text(*column).unwrap_or_default();
                    if pair.is_none() || !matches!(squash(text).as_str(), "" | "na") {
                        let why = row.mistake(format!("{text:?} is not a rate, and is not used"));
                        notes.add("rates not used", why);
                    }
                    continue;
                };
                let [from_currency, to_currency] = match pair {
                    Some(pair) => pair.clone(),
                    None => [code(row, from)?, code(row, to)?],
                };
                if from_currency == to_currency {
                    continue;
                }
                let rate_date = day(row, date)?.ok_or_else(|| row.mistake("it has no date"))?;
                let rate_until =
                    day(row, until)?.unwrap_or_else(|| rate_date.saturating_add((DAYS - 1).days()));
                if rate_until < rate_date {
                    return Err(row.mistake(format!("it ends on {rate_until}, before {rate_date}")));
                }
                let rate = Rate { rate_date, rate_until, from_currency, to_currency, rate };
                let (line, first) = rates.entry(rate.key()).or_insert((row.line(), rate.clone()));
                if !first.agrees_with(&rate) {
                    return Err(row.mistake(format!(
                        "line {line} has another rate of {} and {} for {rate_date}: keep one",
                        rate.from_currency, rate.to_currency
                    )));
                }
            }
        }
        if rates.is_empty() {
            return Err(UsageError::new(format!("{} has no rates below its header", sheet.name())));
        }
        let rates = rates.into_iter().map(|(key, (_, rate))| (key, rate)).collect();
        Ok((Self { source: source(sheet).to_owned(), rates }, notes))
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.rates.len()
    }

    /// The latest in words, by which a person sees that the direction is right.
    pub fn example(&self) -> Option<String> {
        let Rate { rate_date, from_currency, to_currency, rate, .. } =
            self.rates.values().last()?;
        Some(format!("On {rate_date}, 1 {from_currency} is {rate} {to_currency}."))
    }

    /// Stores those that are new or differ, and gives their number. The marts are built again from
    /// the earliest stored day, so a bank's whole history can be imported every morning.
    pub async fn import(&self, store: &ArchiveStore, now: Timestamp) -> Result<usize> {
        let ledger = Ledger::new(store, &RATES);
        let mut known = BTreeMap::new();
        for sequence in 1..=ledger.head(0).await? {
            for row in ledger.read(sequence).await? {
                let rate: Rate = serde_json::from_value(Value::Object(row?))?;
                known.insert(rate.key(), rate);
            }
        }
        let new = || self.rates.iter().filter(|(key, rate)| known.get(*key) != Some(*rate));
        let row = |(_, rate): (_, &Rate)| {
            let mut row = into_row(json!(rate));
            row.insert("source".into(), self.source.as_str().into());
            row
        };
        ledger.append(now, || new().map(row)).await?;
        Ok(new().count())
    }
}

fn rate_columns(
    sheet: &Sheet,
    base: Option<&str>,
    notes: &mut Notes,
) -> Result<Vec<RateColumn>, UsageError> {
    let refuse = |why: &str| Err(UsageError::new(format!("{} {why}", sheet.name())));
    match [FROM, TO, RATE].map(|wanted| sheet.column(wanted)) {
        [Some(_), Some(_), Some(rate)] => return Ok(vec![(rate, None)]),
        [.., Some(_)] => {
            return refuse(
                "needs the columns `from` and `to`, or its rates could be either way round",
            );
        }
        _ => {}
    }
    let known = |code: &str| pricetrail_catalogue::currency(code).map(str::to_owned);
    let dated = [DATE, UNTIL].map(|wanted| sheet.column(wanted));
    let mut columns = Vec::new();
    for (at, title) in sheet.header().iter().enumerate() {
        let letters = squash(title);
        let pair =
            letters.split_at_checked(3).and_then(|(from, to)| Some([known(from)?, known(to)?]));
        match (pair, known(&letters), base) {
            (Some(pair), ..) => columns.push((at, Some(pair))),
            (_, Some(to), Some(base)) => columns.push((at, Some([currency(base)?, to]))),
            (_, Some(to), None) => {
                return refuse(&format!(
                    "has a column for each currency. If it says what 1 EUR is in {to}, give --base EUR"
                ));
            }
            _ if title.is_empty() || dated.contains(&Some(at)) => {}
            _ => notes.add("columns not used", format!("the column {title:?} is not used")),
        }
    }
    if columns.is_empty() {
        return refuse(
            "has neither the columns `from`, `to` and `rate`, nor one such as `EUR/USD`",
        );
    }
    Ok(columns)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str, base: Option<&str>) -> Result<Vec<String>, String> {
        let sheet = Rates::sheet("f", file.as_bytes(), &ReadOptions::default());
        let (rates, _) =
            sheet.and_then(|sheet| Rates::read(&sheet, base)).map_err(|error| error.to_string())?;
        let shown = |r: &Rate| {
            format!(
                "{} {} {} {} {}",
                r.rate_date, r.rate_until, r.from_currency, r.to_currency, r.rate
            )
        };
        Ok(rates.rates.values().map(shown).collect())
    }

    #[test]
    fn every_layout_reads_alike() {
        for (file, base) in [
            ("date,from,to,rate\n2027-01-04,EUR,CHF,0.94\n2027-01-04,CHF,EUR,1.0638", None),
            ("Date;04.01.2027\n\nDatum;Von;Nach;Kurs\n4.1.27;€;chf;0,940\n4.1.27;EUR;EUR;1", None),
            ("Date,EUR/CHF\n4 Jan 2027,0.9400\n5 Jan 2027,\nAverage,0.94", None),
            ("Date, CHF, CYP, USD,\n04 January 2027, 0.94, N/A, N/A,", Some("eur")),
        ] {
            assert_eq!(read(file, base).unwrap(), ["2027-01-04 2027-02-07 EUR CHF 0.94"], "{file}");
        }
        let budget = read("valid from,valid to,EUR/GBP\n01/01/2027,31/12/2027,0.85", None);
        assert_eq!(budget.unwrap(), ["2027-01-01 2027-12-31 EUR GBP 0.85"]);
    }

    #[test]
    fn a_rate_that_could_be_wrong_is_refused() {
        for (file, cause) in [
            ("date,currency,rate\n2027-01-04,CHF,0.94", "either way round"),
            ("date,CHF\n2027-01-04,0.94", "--base EUR"),
            ("date,EUR/CHF\n04/01/2027,0.94", "--dates day-first"),
            ("date,EUR/DKK\n2027-01-04,7.456", "--decimal point"),
            ("date,EUR/CHF\n,0.94", "line 2: it has no date"),
            ("date,EUR/CHF\n2027-01-04,0", "has no rates"),
            ("date,from,to,rate\n2027-01-04,$,EUR,0.9", "currency code"),
            ("date,EUR/CHF,CHF/EUR\n2027-01-04,0.94,0.94", "another rate"),
            ("date,until,EUR/CHF\n2027-01-04,2027-01-03,0.94", "ends on"),
        ] {
            assert!(read(file, None).unwrap_err().contains(cause), "{:?}", read(file, None));
        }
    }
}
