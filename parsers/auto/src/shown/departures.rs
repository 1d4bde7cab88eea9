//! A visible table or list of a trip's dates.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pricetrail_html::Node;
use pricetrail_page::{Availability, Field, Offer};
use pricetrail_values::{Dates, Doubt, Phrases, Unit, read_duration, read_stock};

use super::hints::Hints;
use super::labels::column_heading;
use super::lines::Line;
use super::prices::Tag;
use super::{Shown, View};
use crate::fields::{Reader, set_price};
use crate::variants::OPTION;

/// Words that stand over a trip's dates, and not over delivery days or a price history.
static HEADINGS: Phrases = Phrases::new(
    "departure*, departs, departing, dates, start date, starts, termin*, reisetermin*, reisedat*
    reisezeitraum, abreise*, abfahrt*, anreise*, depart, departs, salida*, fechas, partenz*
    partida*, datas, vertrek*, reisdata, avresa, avgang*, afrejse*, afgang*, avreise*, lahto*
    lahdot, wyjazd*, wylot*, odjezd*, odlet*, indulas*, idopont*, plecar*, kalkis*, tarih*, даты
    заезд*, вылет*, αναχωρησ*",
);

/// These head a column of delivery days too, so they count only under a price that suits a trip.
static DATE: Phrases = Phrases::new("date, datum, fecha, data, dato, дата");

static DELIVERY: Phrases =
    Phrases::new("delivery, shipping, livraison, entrega, consegna, dostaw*, teslimat, доставк*");

const RULE: &str = "page dates";

/// A row has no more lines than this.
const LONGEST_ROW: usize = 24;

/// One offer for each row that has a date to come and its own price or status.
pub(crate) fn offers(reader: &Reader<'_, '_>, view: &View<'_>, shown: &Shown<'_>) -> Vec<Offer> {
    let page = reader.page;
    let is_teaser = |tag: &Tag| tag.price.from || tag.price.unit == Some(Unit::Person);
    let has_teaser = shown.prices.all().iter().any(|tag| tag.is_likely() && is_teaser(tag));
    let is_heading = |&index: &usize| {
        let line = &view.lines[index];
        line.text.len() < 60
            && (HEADINGS.occur_in(line.words()) || has_teaser && DATE.contain(line.words()))
            && !DELIVERY.occur_in(line.words())
    };
    // The heading stands over some price.
    let last_price = shown.prices.all().last().map_or(0, |tag| tag.line + 1);
    let Some(first) = (view.title.unwrap_or(0)..last_price).find(is_heading) else {
        return Vec::new();
    };

    // Rows are the like children of one element, so the dates are grouped by their grandparents.
    let mut dated: Vec<(usize, Result<Dates, Doubt>)> = Vec::new();
    for (index, line) in view.lines.iter().enumerate().skip(first) {
        if line.text.len() > 160 || !line.has_digit() {
            continue;
        }
        let stated = line.node().parent().and_then(|parent| parent.attr("datetime"));
        let dates = match page.read_dates(&line.text) {
            Ok(dates) if dates.end.is_some() => Ok(dates),
            dates => stated.map_or(dates, |stated| page.read_dates(&stated)),
        };
        let is_due = dates.as_ref().map_or_else(
            |doubt| matches!(doubt, Doubt::Ambiguous(_)),
            |dates| Some(dates.start) >= page.captured_on(),
        );
        if is_due && !view.is_foreign(line.node()) && !view.zone(line.node()).has(Hints::FRAME) {
            dated.push((index, dates));
        }
    }
    let tags = shown.prices.all();
    let mut rows: BTreeMap<Node<'_>, (Range<usize>, Vec<usize>)> = BTreeMap::new();
    for (place, &(index, _)) in dated.iter().enumerate() {
        if let Some((row, lines)) = row_of(view, tags, index) {
            rows.entry(row).or_insert((lines, Vec::new())).1.push(place);
        }
    }
    // A row holds a departure and perhaps a return. More dates under one price are not a row.
    rows.retain(|_, (_, places)| places.len() <= 2);
    let payable =
        |lines| tags_in(tags, lines).iter().filter(|tag| tag.is_payable() && !tag.is_former());
    // Columns such as "Double" and "Single" are variants of each date.
    let columns =
        |lines| payable(lines).filter_map(|tag| tag.column.as_ref()).collect::<BTreeSet<_>>();
    let mut variants = BTreeSet::new();
    if rows.values().any(|(lines, _)| columns(lines).len() > 1) {
        variants.extend(rows.values().flat_map(|(lines, _)| columns(lines)).cloned());
    }
    let mut offers = Vec::new();
    for (lines, places) in rows.values().filter(|_| rows.len() > 1) {
        let mut cells: BTreeMap<Option<String>, Vec<&Line<'_>>> = BTreeMap::new();
        for line in &view.lines[lines.clone()] {
            let column = column_heading(line.node()).filter(|column| variants.contains(column));
            cells.entry(column).or_default().push(line);
        }
        let dates: Vec<_> = places.iter().map(|&place| &dated[place]).collect();
        let Some(mut row) = departure(reader, view, &dates) else { continue };
        read_details(&mut row, &cells.remove(&None).unwrap_or_default());
        let own = tags_in(tags, lines);
        if cells.is_empty() {
            offers.push(priced(&row, own.iter()));
        }
        for (column, cell) in cells {
            let mut offer = priced(&row, own.iter().filter(|tag| tag.column == column));
            read_details(&mut offer, &cell);
            offer.set_extra(OPTION, column.unwrap_or_default(), RULE, cell[0].span());
            offers.push(offer);
        }
    }
    if offers.iter().all(|offer| offer.price.is_none()) {
        offers.clear();
    }
    offers
}

fn tags_in<'t>(tags: &'t [Tag], lines: &Range<usize>) -> &'t [Tag] {
    let at = |line| tags.partition_point(|tag| tag.line < line);
    &tags[at(lines.start)..at(lines.end)]
}

/// The table row around a date, or else the smallest element that also has a price or a status.
fn row_of<'a>(view: &View<'a>, tags: &[Tag], index: usize) -> Option<(Node<'a>, Range<usize>)> {
    let around =
        || view.lines[index].node().ancestors().take(6).take_while(|&up| !view.holds_title(up));
    let lines_of = |row: Node<'_>| {
        let inside = |line: &&Line<'_>| row.contains(line.node());
        let before = view.lines[..index].iter().rev().take(LONGEST_ROW).take_while(inside).count();
        let after = view.lines[index..].iter().take(LONGEST_ROW + 1).take_while(inside).count();
        (before + after <= LONGEST_ROW).then(|| index - before..index + after)
    };
    let table_row = around().find(|up| up.name() == "tr");
    table_row.into_iter().chain(around()).find_map(|row| {
        let lines = lines_of(row)?;
        let has_status = || {
            view.lines[lines.clone()].iter().any(|line| {
                line.text.contains(char::is_alphabetic) && read_stock(&line.text).is_ok()
            })
        };
        (!tags_in(tags, &lines).is_empty() || has_status()).then_some((row, lines))
    })
}

/// The departure with the price among `tags`, if there is one.
fn priced<'t>(departure: &Offer, tags: impl Iterator<Item = &'t Tag> + Clone) -> Offer {
    let mut offer = departure.clone();
    let payable = tags.clone().filter(|tag| tag.is_payable());
    if let Some(now) = payable.min_by_key(|tag| (tag.is_former(), !tag.is_current())) {
        set_price(&mut offer, &now.price, RULE, Some(now.span));
        if let Some(former) =
            { tags }.find(|tag| tag.is_former() && tag.price.amount > now.price.amount)
        {
            offer.set(Field::RegularPrice, former.price.amount, RULE, former.span);
        }
    }
    offer
}

/// A row's dates.
fn departure(
    reader: &Reader<'_, '_>,
    view: &View<'_>,
    dates: &[&(usize, Result<Dates, Doubt>)],
) -> Option<Offer> {
    let mut offer = Offer::default();
    let span = |line: usize| view.lines[line].span();
    let (line, first) = dates.first()?;
    let first = first
        .as_ref()
        .map_err(|doubt| reader.page.warn(format!("departure_date from {RULE}: {doubt}")))
        .ok()?;
    offer.set(Field::DepartureDate, first.start, RULE, span(*line));
    let second = dates.get(1).and_then(|(line, dates)| Some((*line, dates.as_ref().ok()?.start)));
    if let Some((line, end)) =
        first.end.map(|end| (*line, end)).or(second).filter(|(_, end)| *end > first.start)
    {
        offer.set(Field::ReturnDate, end, RULE, span(line));
    }
    Some(offer)
}

/// Reads the duration, status and seats left.
fn read_details(offer: &mut Offer, lines: &[&Line<'_>]) {
    for line in lines.iter().filter(|line| line.text.contains(char::is_alphabetic)) {
        if let (Ok(days), None) = (read_duration(&line.text), offer.duration_days) {
            offer.set(Field::DurationDays, days, RULE, line.span());
        }
        // A "Book now" button says less than the status beside it.
        let is_open = matches!(offer.availability, Availability::Unknown | Availability::InStock);
        if let (Ok(stock), true) = (read_stock(&line.text), is_open) {
            offer.set(
                Field::Availability,
                Availability::from(stock.availability),
                RULE,
                line.span(),
            );
            stock
                .left
                .into_iter()
                .for_each(|left| offer.set(Field::SeatsLeft, left, RULE, line.span()));
        }
    }
}
