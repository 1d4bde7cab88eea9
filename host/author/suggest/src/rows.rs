//! Finding the `each` of a page that has one offer for each row, and which row is which offer.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use pricetrail_rules::probe::{Kind, Place};

use crate::css;
use crate::learn::{Sample, Want};
use crate::rule::{CENTS, Rule};
use crate::sheet::Sheet;
use crate::spot::{Spot, is_choice, opened, places, spots};
use crate::value::{Field, Values, share};

/// The pages that proposals are judged on, and the rows of each that are looked at.
const PAGES: usize = 4;
const ROWS: usize = 120;
/// How far above a value its row may be, and how much markup that may have.
const DEPTH: usize = 6;
const MAX_MARKUP: usize = 20_000;

/// A page, and the offers that it is known to have. They need not be all.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub(crate) sheet: &'a Sheet<'a>,
    pub(crate) offers: &'a [Values],
}

/// The values that stand somewhere in a row, for each field.
type Contents<'a> = HashMap<&'a str, HashSet<String>>;

/// One match of `each`.
pub(crate) struct Row<'a> {
    sheet: &'a Sheet<'a>,
    scope: Place<'a>,
    contents: Contents<'a>,
    offer: Option<&'a Values>,
}

impl<'a> Row<'a> {
    pub(crate) fn sample(&self, field: Field<'_>) -> Sample<'a> {
        let want = |offer: &'a Values| {
            offer.get(field.name).map_or(Want::Nothing, |value| Want::Value(value))
        };
        Sample {
            sheet: self.sheet,
            scope: self.scope,
            want: self.offer.map_or(Want::Unknown, want),
        }
    }

    fn holds(&self, field: &str, offer: &Values) -> bool {
        offer.get(field).is_some_and(|value| {
            self.contents.get(field).is_some_and(|values| values.contains(value))
        })
    }

    fn has_any(&self, field: &str) -> bool {
        self.contents.get(field).is_some_and(|values| !values.is_empty())
    }
}

impl<'a> Known<'a> {
    /// The page as a whole, which has a value only where all its offers share it.
    pub(crate) fn sample(self, field: Field<'_>) -> Sample<'a> {
        let values: HashSet<_> = self.offers.iter().map(|offer| offer.get(field.name)).collect();
        let want = match Vec::from_iter(values)[..] {
            [Some(value)] => Want::Value(value),
            [None] => Want::Nothing,
            _ => Want::Unknown,
        };
        Sample { sheet: self.sheet, scope: Place::Page, want }
    }

    /// Whether its offers differ in a field.
    pub(crate) fn varies_in(self, field: Field<'_>) -> bool {
        self.offers.windows(2).any(|two| two[0].get(field.name) != two[1].get(field.name))
    }

    /// The fields that tell its offers apart.
    fn keys(self, fields: &[Field<'a>]) -> Vec<Field<'a>> {
        let tells = |field: &&Field<'_>| {
            field.identifies() && (self.offers.len() < 2 || self.varies_in(**field))
        };
        fields.iter().filter(tells).copied().collect()
    }

    /// The matches of `each`, each with the known offer that it shows, if any.
    pub(crate) fn rows(self, each: &Rule, fields: &[Field<'a>]) -> Vec<Row<'a>> {
        let matches = self.sheet.each(each).into_iter().take(ROWS);
        let row = |scope| Row {
            sheet: self.sheet,
            scope,
            contents: contents(self.sheet, scope, fields, |_| true),
            offer: None,
        };
        let mut rows: Vec<_> = matches.map(row).collect();

        let keys = self.keys(fields);
        let mut fits = Vec::new();
        for (number, offer) in self.offers.iter().enumerate().take(ROWS) {
            for (index, row) in rows.iter().enumerate() {
                let held = |fields: &[Field<'_>]| {
                    fields.iter().filter(|field| row.holds(field.name, offer)).count()
                };
                let is_other_day =
                    offer.contains_key("departure_date") && !row.holds("departure_date", offer);
                if held(&keys) > 0
                    && !(is_other_day && keys.iter().any(|key| key.kind == Kind::Departure))
                {
                    fits.push((Reverse((held(&keys), held(fields))), number, index));
                }
            }
        }
        fits.sort();
        let mut placed = HashSet::new();
        for (_, number, index) in fits {
            if rows[index].offer.is_none() && placed.insert(number) {
                rows[index].offer = Some(&self.offers[number]);
            }
        }
        rows
    }
}

fn contents<'a>(
    sheet: &'a Sheet<'a>,
    scope: Place<'a>,
    fields: &[Field<'a>],
    counts: impl Fn(&Spot<'_>) -> bool,
) -> Contents<'a> {
    if matches!(scope, Place::Node(node) if node.span().of(sheet.page.text()).len() > MAX_MARKUP) {
        return Contents::new();
    }
    let mut spots = spots(sheet, scope);
    spots.retain(counts);
    let values = |field: &Field<'_>| {
        let read = |spot: &Spot<'_>| {
            // A label or a price may share the value's element.
            let words = spot.text.split([' ', ':', ',', '/']).filter(|_| field.kind == Kind::Text);
            let whole = sheet.read(field.kind, &spot.text, spot.spelling);
            let cents = (field.kind == Kind::Amount && spot.node.is_none())
                .then(|| sheet.read(field.kind, &spot.text, CENTS));
            words.map(str::to_owned).chain(whole).chain(cents.flatten()).collect::<Vec<_>>()
        };
        spots.iter().flat_map(read).collect()
    };
    let telling = fields.iter().filter(|field| field.identifies() || field.moves());
    telling.map(|field| (field.name, values(field))).collect()
}

/// The best rule for `each`, with `current` tried among the others.
pub(crate) fn find_each<'a>(
    pages: &[Known<'a>],
    fields: &[Field<'a>],
    current: Option<Rule>,
) -> Option<Rule> {
    let mut pages = pages.to_vec();
    pages.sort_by_key(|page| Reverse(page.offers.len().min(3)));
    pages.truncate(PAGES);
    let proposed = pages.iter().take(2).flat_map(|page| proposals(*page, fields));
    let mut rules: Vec<_> = current.map(|rule| (rule, 0)).into_iter().chain(proposed).collect();
    rules.sort_by_key(|(_, cost)| *cost);

    // Of rules with the same matches everywhere, only the cheapest is worth judging.
    let mut seen = HashSet::new();
    rules.retain(|(rule, _)| {
        let matches = |page: &Known<'a>| -> Vec<usize> {
            page.sheet.each(rule).into_iter().map(address).collect()
        };
        seen.insert(pages.iter().map(matches).collect::<Vec<Vec<_>>>())
    });
    let judged = rules
        .into_iter()
        .filter_map(|(rule, cost)| Some((merit(&rule, &pages, fields)? - f64::from(cost), rule)));
    judged.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, rule)| rule)
}

fn address(row: Place<'_>) -> usize {
    match row {
        Place::Node(node) => node.id().index(),
        Place::Json { json, .. } => std::ptr::from_ref(json).addr(),
        Place::Page => 0,
    }
}

/// Rules for whatever encloses the place of a value that tells an offer from the others.
fn proposals<'a>(page: Known<'a>, fields: &[Field<'a>]) -> Vec<(Rule, u32)> {
    let (all, mut rules) = (spots(page.sheet, Place::Page), Vec::new());
    // The first departures may have left since, and the last may be sold out.
    let middle = page.offers.get(page.offers.len() / 2);
    for offer in page.offers.first().into_iter().chain(middle).chain(page.offers.last()) {
        let keys =
            page.keys(fields).into_iter().filter_map(|key| Some((key, offer.get(key.name)?)));
        for place in keys.flat_map(|(key, value)| places(page.sheet, &all, key, value)) {
            let path = place.rule.json.as_deref().unwrap_or_default();
            for end in (0..path.len()).filter(|&end| is_choice(&path[end])) {
                let json = Some(opened(&path[..=end]));
                rules.push((Rule { json, label: None, cents: false, ..place.rule.clone() }, 8));
            }
            let enclosing =
                place.node.into_iter().flat_map(|node| [node].into_iter().chain(node.ancestors()));
            for row in enclosing.take(DEPTH).filter(|row| row.is_element()) {
                let selectors = css::selectors(row, page.sheet.page.root()).into_iter();
                let general = selectors.filter(|(css, _)| !css.ends_with(')')).take(10);
                rules.extend(general.map(|(css, cost)| (Rule::css(css), cost)));
            }
        }
    }
    rules
}

/// A good `each` has a row for each known offer, with as much of it as possible, and has no rows
/// of another sort.
fn merit<'a>(each: &Rule, pages: &[Known<'a>], fields: &[Field<'a>]) -> Option<f64> {
    let (mut offers, mut placed, mut held, mut alike, mut all) = (0, 0, 0, 0, 0);
    let sign = if fields.iter().any(|field| field.kind == Kind::Departure) {
        "departure_date"
    } else {
        "price"
    };
    for page in pages {
        let rows = page.rows(each, fields);
        offers += page.offers.len().min(ROWS);
        all += rows.len();
        for row in &rows {
            placed += usize::from(row.offer.is_some());
            held += row.offer.map_or(0, |offer| {
                fields.iter().filter(|field| row.holds(field.name, offer)).count()
            });
            alike += usize::from(row.offer.is_some() || row.has_any(sign));
        }
    }
    let fit =
        200.0 * share(placed, offers) + 100.0 * share(held, offers) + 40.0 * share(alike, all);
    (placed > 0).then(|| fit + 25.0 * (alike.min(4 * offers + 8 * pages.len()) as f64).ln())
}

/// The date in the same row as `price`, if the rows beside it have other dates and prices too.
pub(crate) fn date_beside<'a>(sheet: &'a Sheet<'a>, price: &str) -> Option<String> {
    let fields = [Field::named("price")?, Field::named("departure_date")?];
    // Other attributes hold ids and URLs, whose digits may read as a date.
    let is_shown = |spot: &Spot<'_>| matches!(spot.rule.attr.as_deref(), None | Some("datetime"));
    let only_date = |scope| {
        let mut contents = contents(sheet, scope, &fields, is_shown);
        let (prices, dates) = (contents.remove("price")?, contents.remove("departure_date")?);
        // A row may also say when the trip ends.
        (!prices.is_empty() && dates.len() <= 2).then(|| dates.into_iter().min()).flatten()
    };
    let found = places(sheet, &spots(sheet, Place::Page), fields[0], price);
    let mut enclosing =
        found.iter().filter_map(|place| place.node).flat_map(|node| node.ancestors().take(DEPTH));
    enclosing.find_map(|row| {
        let date = only_date(Place::Node(row))?;
        let mut beside = row.parent()?.child_elements().filter(|other| other.name() == row.name());
        beside
            .any(|other| only_date(Place::Node(other)).is_some_and(|other| other != date))
            .then_some(date)
    })
}
