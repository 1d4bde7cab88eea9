//! Repairing selectors from the last good values of the same pages.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bytes::Bytes;
use pricetrail_model::{Offer, Outcome, Reading};
use pricetrail_rules::probe::Kind;
use pricetrail_sandbox::Module;
use serde::Serialize;

use crate::agreement::{Agreement, Comparison};
use crate::comments::with_comments;
use crate::file::{File, Section, items, list, path};
use crate::learn::{Sample, learn};
use crate::rows::{Known, Row, find_each};
use crate::rule::Rule;
use crate::sheet::{Desk, Sheet, Specimen};
use crate::suspect::{is_comparable, was_shown};
use crate::value::{Field, Values, share, size, values_of};

/// The share of its values that a field must keep: one that moves, and one that does not.
const AGREEMENT_IF_MOVING: f64 = 0.5;
const AGREEMENT_IF_FIXED: f64 = 0.7;
/// The share of the offers that must be found again, and of those that must have a price.
const OFFERS_FOUND: f64 = 0.8;
const PRICES_FOUND: f64 = 0.9;

/// A page as it is now, with its last good reading.
#[derive(Clone, Debug)]
pub struct Example {
    /// The new page.
    pub now: Specimen,
    /// The body that the reading is of.
    pub earlier: Bytes,
    /// The reading.
    pub expected: Reading,
    /// Whether the new page's reading is known to be wrong, or to lack offers.
    pub is_misread: bool,
}

impl Example {
    fn before(&self) -> Specimen {
        Specimen { page: self.now.page.clone(), body: self.earlier.clone() }
    }
}

/// What came of an attempt to heal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The selectors read the new pages as they are.
    Healthy,
    /// There is a repair, and no doubt about it.
    Confident,
    /// There is none that can be trusted.
    Doubtful,
}

/// Selectors for the new pages, with the evidence for them.
#[derive(Clone, Debug, Serialize)]
pub struct Repair {
    /// Whether to use them.
    pub status: Status,
    /// The whole file.
    pub selectors: String,
    /// The number of pages compared.
    pub pages: usize,
    /// The last good offers: those found again under their id, and those missing.
    pub offers: Agreement,
    /// The fields of those that are found again.
    pub fields: BTreeMap<String, Agreement>,
    /// The new rules, by field.
    pub rules: BTreeMap<String, String>,
    /// Why the repair cannot be trusted.
    pub doubts: Vec<String>,
}

/// Finds where the values of `examples` now stand, and changes only the rules that no longer find
/// them. This blocks.
pub fn heal(engine: &Module, selectors: &str, examples: &[Example]) -> Result<Repair> {
    let original = File::parse(selectors)?;
    // A page that says that its product is gone has nothing to find.
    let mut live = Vec::new();
    for example in examples {
        if example.now.read(engine, selectors)?.outcome != Outcome::Gone {
            live.push(example);
        }
    }

    let mut healer =
        Healer { engine, file: original.clone(), rules: BTreeMap::new(), doubts: Vec::new() };
    let layout_of = |example: &Example| original.layout_of(&example.now.page);
    for layout in live.iter().map(|example| layout_of(example)).collect::<BTreeSet<_>>() {
        let own = live
            .iter()
            .filter(|example| layout_of(example) == layout && !example.expected.offers.is_empty());
        healer.file = healer.file.at(layout);
        let (all, mut misread): (Vec<_>, Vec<_>) = own.map(|example| (*example, *example)).unzip();
        healer.heal_layout(&all, Share::Whole)?;
        // A change to a few pages is lost among the others, whose rules still work.
        misread.retain(|example| example.is_misread);
        if !misread.is_empty() {
            healer.heal_layout(&misread, Share::Part)?;
        }
    }

    let Healer { file, rules, mut doubts, .. } = healer;
    let selectors = if rules.is_empty() {
        selectors.to_owned()
    } else {
        with_comments(selectors, &file.text())
    };
    let (mut comparison, mut unfollowed, mut unmended) = (Comparison::default(), 0, 0);
    for Example { now, expected, is_misread, .. } in &live {
        let reading = now.read(engine, &selectors)?;
        let today = now.page.captured_at.strftime("%Y-%m-%d").to_string();
        let mut known = offers(expected);
        if *is_misread {
            // A unit is read from the words beside a price, and a misread price has other words.
            known.iter_mut().for_each(|offer| drop(offer.remove("price_unit")));
        }
        comparison.add(&known, &offers(&reading), &today);
        let is_as_before =
            |offer: &Offer| expected.offers.iter().any(|then| then.price == offer.price);
        unmended += usize::from(*is_misread && !reading.offers.iter().any(is_as_before));
        // The last page of a list moves, so only a page that leads nowhere at all is broken.
        unfollowed += usize::from(
            !expected.follow_ups.is_empty()
                && reading.follow_ups.is_empty()
                && reading.offers.is_empty(),
        );
    }
    if live.is_empty() {
        doubts.push("none of the newest pages has a good earlier reading to learn from; `parser suggest` takes the values from you".into());
    } else {
        doubts.extend(self::doubts(&comparison, !rules.is_empty()));
    }
    if unfollowed > 0 {
        doubts.push(format!(
            "{unfollowed} pages no longer ask for their follow-ups, whose rules need a person"
        ));
    }
    // Some prices move with a redesign, so a few pages that differ show no fault in the rules.
    let misread = live.iter().filter(|example| example.is_misread).count();
    if share(unmended, misread) > 1.0 - AGREEMENT_IF_MOVING && rules.is_empty() {
        doubts.push(format!(
            "no rule finds the earlier prices of {unmended} pages that are in doubt; if the site has really changed them, `pricetrail held release` says so"
        ));
    }
    let status = match (doubts.is_empty(), rules.is_empty()) {
        (false, _) => Status::Doubtful,
        (true, true) => Status::Healthy,
        (true, false) => Status::Confident,
    };
    let Comparison { offers, fields, .. } = comparison;
    Ok(Repair { status, selectors, pages: live.len(), offers, fields, rules, doubts })
}

fn offers(reading: &Reading) -> Vec<Values> {
    reading.offers.iter().map(values_of).collect()
}

fn needed(field: Field<'_>) -> f64 {
    if field.moves() { AGREEMENT_IF_MOVING } else { AGREEMENT_IF_FIXED }
}

fn doubts(comparison: &Comparison, is_changed: bool) -> Vec<String> {
    let Comparison { offers, unknown, shared_ids, wild_moves, prices, .. } = comparison;
    let (price, all) = (comparison.field("price"), offers.total());
    let mut doubts = Vec::new();
    let mut doubt = |holds: bool, text: String| doubts.extend(holds.then_some(text));
    doubt(
        offers.rate() < OFFERS_FOUND,
        format!("only {} of {all} offers are found again under their ids", offers.same),
    );
    doubt(*unknown > all, format!("{unknown} offers are read that were not there before"));
    doubt(*shared_ids > 0, format!("{shared_ids} offers share an id with another"));
    if price.total() > 0 {
        let (all, Agreement { same, missing, .. }) = (price.total(), price);
        doubt(
            share(all - missing, all) < PRICES_FOUND,
            format!("{missing} of {all} prices are not found"),
        );
        doubt(
            price.rate() < AGREEMENT_IF_MOVING,
            format!("only {same} of {all} prices are as before"),
        );
        doubt(
            is_changed && prices.len() < 2,
            "fewer than two different prices are found again, which may be chance".into(),
        );
        doubt(
            is_changed && *wild_moves > 0,
            format!("{wild_moves} prices would have moved more than fourfold"),
        );
    }
    for (name, Agreement { same, different, .. }) in &comparison.fields {
        let is_wrong = match Field::named(name) {
            Some(field) => {
                !field.moves()
                    && !matches!(field.kind, Kind::Link | Kind::Image)
                    && different > same
            }
            None => name != "price_max" && *different * 10 > *same,
        };
        doubt(
            is_wrong,
            format!("{name} differs on {different} offers, and is as before on {same}"),
        );
    }
    doubts
}

/// Which of a layout's pages a repair is for.
#[derive(Clone, Copy)]
enum Share {
    Whole,
    /// The others still need the old rules.
    Part,
}

#[derive(Clone)]
struct Healer<'e> {
    engine: &'e Module,
    file: File,
    rules: BTreeMap<String, String>,
    doubts: Vec<String>,
}

impl Healer<'_> {
    fn heal_layout(&mut self, examples: &[&Example], share: Share) -> Result<()> {
        let expected: Vec<_> = examples.iter().map(|example| offers(&example.expected)).collect();
        let fields = Field::among(expected.iter().flatten());
        let mut read = self.probe(examples, false)?;
        if fields.iter().all(|field| works(*field, &expected, &read)) {
            return Ok(());
        }
        let desk = Desk::default();
        let open = |example: &&Example| {
            let earlier = self.file.open(&desk, &example.before(), None);
            self.file.open(&desk, &example.now, Some(earlier))
        };
        let sheets: Vec<_> = examples.iter().map(open).collect();
        let pages: Vec<_> =
            sheets.iter().zip(&expected).map(|(sheet, offers)| Known { sheet, offers }).collect();

        let before = self.file.clone();
        let rows = self.find_rows(&pages, &fields);
        let of_the_page = self.probe(examples, true)?;
        let mut changed = Vec::new();
        if self.file != before {
            changed.push(vec!["each"]);
            read = self.probe(examples, false)?;
        }
        for &field in &fields {
            let is_the_pages = self.file.section_of(field.name) == Some(Section::Page);
            if works(field, &expected, &read)
                || is_the_pages && works(field, &expected, &of_the_page)
            {
                continue;
            }
            let mut tried = self.clone();
            if let Some(section) = tried.heal_field(field, &pages, &rows)
                && let now = tried.probe(examples, false)?
                && !repeats_the_price(field, &now)
            {
                changed.push(path(section, field.name));
                (*self, read) = (tried, now);
            }
        }
        if changed.iter().any(|path| matches!(path[..], [_, "price"])) {
            let doubt =
                examples.iter().zip(&sheets).zip(&read).find_map(|((example, sheet), read)| {
                    self.second_opinion(example, sheet, read).transpose()
                });
            self.doubts.extend(doubt.transpose()?);
        }
        if matches!(share, Share::Whole) && changed.iter().any(|path| path.ends_with(&["price"])) {
            self.doubts.extend(self.untried_sale_rule(&read));
        }
        for path in changed {
            match (share, before.get(&path), self.file.get(&path)) {
                (Share::Part, Some(old), Some(new)) => {
                    let both = list([items(new), items(old)].concat());
                    self.file.put(&path, Some(both));
                }
                _ => self.keep_as_fallback(&before, &path, examples, &read)?,
            }
        }
        // A listing that was known by its tiles still is.
        if before.get(&["listing"]).is_some_and(|test| Some(test) == before.get(&["each"])) {
            let tiles = self.file.get(&["each"]).cloned();
            self.file.put(&["listing"], tiles);
        }
        Ok(())
    }

    /// A doubt, if automatic extraction finds none of the prices `read`, and a new one instead. An
    /// amount that the page had before was not the price then, but a struck-out one is when a sale ends.
    fn second_opinion(
        &self,
        example: &Example,
        sheet: &Sheet<'_>,
        read: &[Values],
    ) -> Result<Option<String>> {
        let prices = |offers: &[Values]| -> Vec<f64> {
            offers.iter().filter_map(|offer| Some(size(offer.get("price")?))).collect()
        };
        let automatic = |page: &Specimen| anyhow::Ok(prices(&offers(&page.read(self.engine, "")?)));
        let (ours, theirs) = (prices(read), automatic(&example.now)?);
        if theirs.iter().all(|price| ours.contains(price))
            || ours.iter().all(|price| theirs.contains(price))
        {
            return Ok(None);
        }
        let earlier = automatic(&example.before())?;
        let Some(&price) = ours.iter().find(|price| !theirs.contains(price)) else {
            return Ok(None);
        };
        let struck_out = example.expected.offers.iter().filter_map(|offer| offer.regular_price);
        let other = theirs.iter().find(|other| {
            let was_struck_out = struck_out.clone().any(|it| it.approximate() == **other);
            !ours.contains(other)
                && !earlier.contains(other)
                && (was_struck_out || !was_shown(sheet, **other))
                && is_comparable(**other, price)
        });
        let url = &example.now.page.request.url;
        Ok(other.map(|other| {
            format!("automatic extraction reads {other:.2}, not {price:.2}, on {url}")
        }))
    }

    /// A doubt, if only a rule can find a struck-out price, and no page shows that it still does.
    fn untried_sale_rule(&self, read: &[Vec<Values>]) -> Option<String> {
        let is_alone = self.file.get(&["auto"]).and_then(|auto| auto.as_bool()) == Some(false);
        let is_silent = !read.iter().flatten().any(|offer| offer.contains_key("regular_price"));
        (is_alone && is_silent && self.file.section_of("regular_price").is_some()).then(|| {
            "the price has moved, and no page shows where `regular_price` now stands; check its rule on a page with a sale".into()
        })
    }

    /// What the rules find so far, with nothing required, and with `[page]` alone if asked.
    fn probe(&self, examples: &[&Example], page_alone: bool) -> Result<Vec<Vec<Values>>> {
        let mut file = self.file.clone();
        for key in
            if page_alone { &["required", "each", "offer", "follow"][..] } else { &["required"] }
        {
            file.put(&[key], None);
        }
        let text = file.text();
        examples.iter().map(|example| Ok(offers(&example.now.read(self.engine, &text)?))).collect()
    }

    /// Sets `each` if the pages have several offers, and gives its matches.
    fn find_rows<'a>(&mut self, pages: &[Known<'a>], fields: &[Field<'a>]) -> Vec<Row<'a>> {
        if self.file.get(&["each"]).is_none() && pages.iter().all(|page| page.offers.len() < 2) {
            return Vec::new();
        }
        let current =
            self.file.get(&["each", "css"]).and_then(|css| Some(Rule::css(css.as_str()?.into())));
        let Some(each) = find_each(pages, fields, current.clone()) else { return Vec::new() };
        if Some(&each) != current.as_ref() {
            self.rules.insert("each".into(), each.to_toml().to_string());
            self.file.put(&["each"], Some(each.to_toml()));
        }
        pages.iter().flat_map(|page| page.rows(&each, fields)).collect()
    }

    fn heal_field<'a>(
        &mut self,
        field: Field<'a>,
        pages: &[Known<'a>],
        rows: &[Row<'a>],
    ) -> Option<Section> {
        let varies = pages.iter().any(|page| page.varies_in(field));
        let sections: &[Section] = match self.file.section_of(field.name) {
            _ if rows.is_empty() => &[Section::Page],
            _ if varies => &[Section::Offer],
            Some(Section::Offer) => &[Section::Offer, Section::Page],
            None if field.moves() => &[Section::Offer, Section::Page],
            _ => &[Section::Page, Section::Offer],
        };
        sections.iter().copied().find(|&section| {
            let samples: Vec<Sample<'_>> = match section {
                Section::Page => pages.iter().map(|page| page.sample(field)).collect(),
                Section::Offer => rows.iter().map(|row| row.sample(field)).collect(),
            };
            let learned =
                learn(field, &samples).filter(|learned| learned.agreement >= needed(field));
            let Some(learned) = learned else { return false };
            self.file.set(section, field.name, &learned.rules);
            let rules = self.file.get(&path(section, field.name)).map(ToString::to_string);
            self.rules.insert(field.name.into(), rules.unwrap_or_default());
            self.doubts.extend(learned.doubt);
            true
        })
    }

    /// Puts the old rules after the new ones, so that pages of the old design still read, unless
    /// that changes what a new page gives.
    fn keep_as_fallback(
        &mut self,
        before: &File,
        path: &[&str],
        examples: &[&Example],
        read: &[Vec<Values>],
    ) -> Result<()> {
        let (Some(old), Some(new)) = (before.get(path), self.file.get(path).cloned()) else {
            return Ok(());
        };
        // Alone, they must find nothing: a rule that still matches would misread a page that lacks the new one.
        self.file.put(path, Some(old.clone()));
        let field = path[1..].join(".");
        let has_it = |offer: &Values| field.is_empty() || offer.contains_key(&field);
        let is_silent = !self.probe(examples, false)?.iter().flatten().any(has_it);
        self.file.put(path, Some(list([items(&new), items(old)].concat())));
        if !is_silent || self.probe(examples, false)? != read {
            self.file.put(path, Some(new));
        }
        Ok(())
    }
}

/// Whether a rule for the struck-out price finds only the price, where it stands once a sale is over.
fn repeats_the_price(field: Field<'_>, read: &[Vec<Values>]) -> bool {
    let differs =
        |offer: &Values| offer.get(field.name).is_some_and(|it| Some(it) != offer.get("price"));
    field.name == "regular_price" && !read.iter().flatten().any(differs)
}

/// Whether a field's old values are still read on their pages. Ids may be broken too, so which offer
/// has which is not asked.
fn works(field: Field<'_>, expected: &[Vec<Values>], read: &[Vec<Values>]) -> bool {
    let mut agreement = Agreement::default();
    for (old, new) in expected.iter().zip(read) {
        let given: BTreeSet<_> = new.iter().filter_map(|offer| offer.get(field.name)).collect();
        for value in old.iter().filter_map(|offer| offer.get(field.name)) {
            agreement.count(given.contains(value), !given.is_empty());
        }
    }
    agreement.rate() >= needed(field)
        && share(agreement.missing, agreement.total()) <= 1.0 - PRICES_FOUND
}
