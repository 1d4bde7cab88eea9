//! One offer's history, and its trip or product.

use std::collections::{BTreeMap, BTreeSet};

use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use pricetrail_marts::{Offer, Pair, Sighting, Views};
use pricetrail_model::{Amount, Cadence, Period};

use super::{offers, pairs};
use crate::app::Shared;
use crate::chart::{Chart, Line, Mark, Point};
use crate::frame::Page;
use crate::params::{Listing, Paged};
use crate::problem::{Problem, Result};
use crate::ui::{Terms, terms};
use crate::{csv, ui};

/// The most sightings that a heat map is made from. Past that it shows the departures nearest this one.
const HEAT_SIGHTINGS: usize = 6_000;
/// The most offers of the same page that are listed.
const SIBLINGS: usize = 60;

pub(crate) fn position(views: &Views, id: &str) -> Result<usize> {
    views.offer(id.parse()?).ok_or_else(|| Problem::not_found(format!("There is no offer {id}.")))
}

pub(super) async fn page(
    State(app): Shared,
    Path(id): Path<String>,
    listing: Listing,
) -> Result<Page> {
    let may_reject = app.desk.is_some();
    app.query(move |views| {
        let at = position(views, &id)?;
        let offer: Offer = views.read(&[at])?.remove(0);
        let (own, url) = (views.history(at)?, ui::offer_url(&offer.offer_id));
        let history: Vec<Sighting> = views.read(&own)?;
        let newest_first = listing.paging.of(&Vec::from_iter(history.iter().rev()));
        let trip: Vec<Sighting> = match offer.departure_date {
            Some(_) => views.read(around(&views.series(at)?, own.first(), HEAT_SIGHTINGS))?,
            None => Vec::new(),
        };
        // An offer with no price may name no currency either.
        let priced = trip.iter().chain(&history).rfind(|sighting| sighting.price.is_some());
        let heat = priced.and_then(|priced| heat_map(&trip, terms!(priced)));
        let on_page = siblings(views, &offer)?;
        let others: Vec<Offer> = views.read(around(&on_page, Some(&at), SIBLINGS))?;
        let mut matched: Vec<Pair> = views.select(&[("site", &offer.site), ("page_path", &offer.page_path)])?;
        matched.retain(|pair| (&pair.name, &pair.colour) == (&offer.name, &offer.colour));

        let name = offer.name.as_deref().unwrap_or("Unnamed offer");
        let which = offers::which(&offer);
        let lead = html! { (ui::site(&offer.site)) @for part in [which, offers::about(&offer)] { @if !part.is_empty() { " · " bdi { (part) } } } };
        let price = html! { div.headline { (offers::price(&offer)) } };
        let body = html! {
            (ui::heading(name, lead, price))
            (ui::card("Price history", html! { span.muted { "Choose a point to see its evidence" } }, html! {
                @match history_chart(&history) {
                    Some(chart) => (chart.show("The price in each period. The table of observations has the same values.")),
                    None => (ui::empty("No price to draw", "The site showed none in the published periods.")),
                }
                (facts(&offer, history.first()))
            }))
            (pairs::card("Matched to", &matched, may_reject))
            @if let Some(chart) = heat {
                (ui::card("Departures by week of capture", ui::csv(format!("{url}/departures.csv")), chart.show("The price of each departure in each week. The CSV has the same values.")))
            }
            div.columns {
                (ui::card("Observations", ui::csv(format!("{url}/history.csv")), observations(&newest_first)))
                @if others.len() > 1 {
                    @let title = if offer.departure_date.is_some() { "Departures of this trip" } else { "Variants of this product" };
                    @let actions = html! { @if others.len() < on_page.len() { span.muted { (others.len()) " of " (ui::number(on_page.len())) } } (ui::csv(format!("{url}/page.csv"))) };
                    (ui::card(title, actions, sibling_table(&others, &offer)))
                }
            }
            (Chart::scripts())
        };
        Ok(Page::new(name, body))
    })
    .await
}

fn siblings(views: &Views, offer: &Offer) -> Result<Vec<usize>> {
    Ok(views.find::<Offer>(&[("site", &offer.site), ("page_path", &offer.page_path)])?)
}

/// Up to `most` of some positions, with `centre` in their middle if it can be.
fn around<'a>(positions: &'a [usize], centre: Option<&usize>, most: usize) -> &'a [usize] {
    let centre = positions.iter().position(|it| Some(it) == centre).unwrap_or(positions.len());
    let end = positions.len().min(most.max(centre + most / 2));
    &positions[end.saturating_sub(most)..end]
}

fn point(sighting: &Sighting, amount: Option<Amount>) -> Point {
    Point(amount.map(Amount::approximate), Some(ui::evidence_url(&sighting.observation_id)))
}

/// Two decimals, unless that would round a price.
fn format(sightings: &[Sighting]) -> &'static str {
    const CENT: i128 = 10_000_000;
    let mut prices = sightings.iter().filter_map(|sighting| sighting.price);
    if prices.all(|price| price.to_billionths() % CENT == 0) { ",.2f" } else { ",~f" }
}

/// Prices on different terms cannot be compared, so each has a line of its own.
fn history_chart(history: &[Sighting]) -> Option<Chart> {
    let mut all_terms: Vec<Terms<'_>> = Vec::new();
    for priced in history.iter().rev().filter(|sighting| sighting.price.is_some()) {
        all_terms.extend(Some(terms!(priced)).filter(|terms| !all_terms.contains(terms)));
    }
    let is_mixed = all_terms.iter().any(|terms| terms.unit() != all_terms[0].unit());
    let mut lines = Vec::new();
    for &terms in &all_terms {
        let line = |name: &str, amount: fn(&Sighting) -> Option<Amount>| {
            let own = history.iter().filter(|sighting| terms!(sighting) == terms);
            let name = if is_mixed { format!("{name}, {}", terms.unit()) } else { name.into() };
            Line::of(
                &name,
                own.map(|sighting| (sighting.period, point(sighting, amount(sighting)))),
            )
        };
        lines.extend(line(if terms.basis == "from" { "“From” price" } else { "Price" }, |it| {
            it.price
        }));
        let minor = [
            line("Highest price", |it| it.price_max),
            line("Struck-out price", |it| it.regular_price),
        ];
        lines.extend(minor.into_iter().flatten().map(Line::minor));
    }
    let changes = history.windows(2).filter(|pair| pair[0].release != pair[1].release);
    let marks =
        changes.map(|pair| Mark(pair[1].period.first_day(), format!("Parser {}", pair[1].release)));
    let unit =
        all_terms.first().map(|terms| if is_mixed { String::new() } else { terms.unit() })?;
    let (format, marks) = (format(history), marks.collect());
    Some(Chart::Lines { format, unit, lines, marks, baseline: None })
}

/// Each departure as it was last seen in each week. A price on other terms is left out.
fn heat_map(trip: &[Sighting], terms: Terms<'_>) -> Option<Chart> {
    let mut cells = BTreeMap::new();
    for sighting in trip.iter().filter(|it| it.price.is_none() || terms!(it) == terms) {
        let week = Period::of_day(sighting.period.first_day(), Cadence::Weekly);
        cells.insert((sighting.departure_date?, week), point(sighting, sighting.price));
    }
    let departures: BTreeSet<_> = cells.keys().map(|(departure, _)| *departure).collect();
    let seen = cells.keys().map(|(_, week)| *week);
    let (first, last) = seen.clone().min().zip(seen.max())?;
    let weeks: Vec<_> =
        std::iter::successors(Some(first), |week| (*week < last).then(|| week.next())).collect();
    let row = |&departure| {
        weeks.iter().map(|&week| cells.remove(&(departure, week)).unwrap_or_default()).collect()
    };
    Some(Chart::Heat {
        format: format(trip),
        unit: terms.unit(),
        cells: departures.iter().map(row).collect(),
        columns: weeks.iter().map(ToString::to_string).collect(),
        rows: departures.into_iter().map(ui::day).collect(),
    })
}

fn facts(offer: &Offer, oldest: Option<&Sighting>) -> Markup {
    // The published history may not reach back to the first sighting.
    let first = oldest.filter(|it| it.period.first_day() <= offer.first_period_start);
    let period = html! { "In the period from " (ui::day(offer.first_period_start)) };
    let address =
        offer.url.as_ref().filter(|url| url.starts_with("http://") || url.starts_with("https://"));
    ui::facts([
        ("State", offers::state(offer)),
        ("First seen", first.map_or(period, |first| ui::time(first.captured_at))),
        ("Last seen", ui::time(offer.captured_at)),
        ("Size", ui::or_blank(offer.size.as_ref())),
        ("SKU", ui::or_blank(offer.sku.as_ref())),
        ("GTIN", ui::or_blank(offer.gtin.as_ref())),
        ("MPN", ui::or_blank(offer.mpn.as_ref())),
        (
            "On the site today",
            html! { @if let Some(url) = address { a href=(url) rel="noreferrer" target="_blank" { (offer.page_path) } } },
        ),
    ])
}

fn observations(paged: &Paged<&Sighting>) -> Markup {
    let rows = html! {
        @for sighting in &paged.items {
            tr {
                td.nowrap { (sighting.period) }
                td.number { (terms!(sighting).prices(sighting.price, sighting.regular_price, &sighting.observation_id)) }
                td { (ui::badge(sighting.availability)) @if let Some(seats) = sighting.seats_left { small { (ui::count(seats as usize, "seat")) } } }
                td { (sighting.release) @if sighting.is_corrected { small { "corrected" } } }
            }
        }
    };
    html! { (ui::table(&["Period", "Price>", "State", "Parser"], rows)) (ui::pager(paged)) }
}

fn sibling_table(others: &[Offer], offer: &Offer) -> Markup {
    let rows = html! {
        @for other in others {
            @let which = Some(offers::which(other)).filter(|which| !which.is_empty());
            tr.current[other.offer_id == offer.offer_id] {
                td.which { a href=(ui::offer_url(&other.offer_id)) { (which.as_deref().unwrap_or("The page itself")) } }
                (offers::cells(other))
            }
        }
    };
    ui::table(&[&["Offer"], &offers::TITLES[..]].concat(), rows)
}

pub(super) async fn history_csv(State(app): Shared, Path(id): Path<String>) -> Result<Response> {
    csv::stream::<Sighting>(&app, "history", move |views| Ok(views.history(position(views, &id)?)?))
        .await
}

pub(super) async fn departures_csv(State(app): Shared, Path(id): Path<String>) -> Result<Response> {
    csv::stream::<Sighting>(&app, "departures", move |views| {
        Ok(views.series(position(views, &id)?)?)
    })
    .await
}

pub(super) async fn siblings_csv(State(app): Shared, Path(id): Path<String>) -> Result<Response> {
    let find =
        move |views: &Views| siblings(views, &views.read(&[position(views, &id)?])?.remove(0));
    csv::stream::<Offer>(&app, "offers", find).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_rounds_no_price() {
        let at = |price: &str| -> Sighting {
            serde_json::from_value(serde_json::json!({
                "period": "2027-W01", "price": price, "price_basis": "exact", "price_unit": "item",
                "availability": "unknown", "is_corrected": false, "offer_id": "",
                "observation_id": "", "release": "v1", "captured_at": "2027-01-04T06:00:00Z",
            }))
            .unwrap()
        };
        assert_eq!(format(&[at("1299"), at("0.99")]), ",.2f");
        assert_eq!(format(&[at("1299"), at("1.234")]), ",~f");
    }
}
