//! Search and filter.

use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use pricetrail_marts::{Availability, Kind, Offer, OfferSearch, Sort, Status, Views};
use strum::VariantArray;

use crate::app::Shared;
use crate::frame::Page;
use crate::params::{Here, Listing};
use crate::problem::Result;
use crate::ui::terms;
use crate::{csv, ui};

/// The filters that are folded away until one is used.
const RARE: [&str; 8] = [
    "country",
    "kind",
    "availability",
    "marked_down",
    "min_price",
    "max_price",
    "departs_from",
    "departs_to",
];

pub(super) async fn page(State(app): Shared, listing: Listing<OfferSearch>) -> Result<Page> {
    let Listing { filter, paging, here } = listing;
    app.query(move |views| {
        let found = paging.read::<Offer>(views, &views.search(&filter)?)?;
        let rows = html! {
            @for offer in &found.items {
                @let which = which(offer);
                tr {
                    td.wide { (ui::offer(&offer.offer_id, offer.name.as_deref(), &about(offer))) small.narrow { (ui::joined([&offer.site, &which])) } }
                    td.which.optional { (which) }
                    td.optional { (ui::site(&offer.site)) }
                    (cells(offer))
                }
            }
        };
        let lead = format!("{}. Each price leads to the page that proves it.", ui::count(found.total, "offer"));
        let body = html! {
            (ui::heading("Offers", lead, ui::csv(here.csv())))
            section.card {
                (filters(&here, views))
                @if found.total > 0 {
                    (ui::table(&[&["Offer", "Departure or variant?", "Site?"], &TITLES[..]].concat(), rows)) (ui::pager(&found))
                } @else if views.sites().iter().all(|site| site.offer_count.unwrap_or_default() == 0) {
                    (ui::empty("No offers", "No site's latest run gave any. `pricetrail runs list` shows why."))
                } @else {
                    (ui::empty("No offer fits", "Try fewer words, or clear a filter."))
                }
            }
        };
        Ok(Page::new("Offers", body))
    })
    .await
}

/// Its departure and variant.
pub(super) fn which(offer: &Offer) -> String {
    ui::which(offer.departure_date, ui::variant(offer.variant.as_deref(), offer.size.as_deref()))
}

/// Its price, or the last one if it now shows none.
pub(super) fn price(offer: &Offer) -> Markup {
    html! {
        (terms!(offer).prices(offer.price, offer.regular_price, &offer.observation_id))
        @if let Some((price, id)) = offer.last_price.zip(offer.last_price_observation_id.as_ref()) { (ui::earlier(ui::number(price), id)) }
    }
}

/// Whose and what it is, in a few words.
pub(super) fn about(offer: &Offer) -> String {
    let Offer { brand, operator, category, destination, colour, .. } = offer;
    let parts = [brand, operator, category, destination, colour].into_iter().flatten().cloned();
    ui::joined(parts.chain(offer.duration_days.map(|days| ui::count(days as usize, "day"))))
}

/// What heads [`cells`].
pub(super) const TITLES: [&str; 3] = ["Price>", "State", "Last seen?"];

pub(super) fn cells(offer: &Offer) -> Markup {
    html! {
        td.number { (price(offer)) }
        td { (state(offer)) }
        td.nowrap.muted.optional { (offer.last_period) }
    }
}

/// Whether it can be bought, or else what became of it.
pub(super) fn state(offer: &Offer) -> Markup {
    match (offer.offer_status, offer.availability) {
        (Status::OnOffer, known) if known != Availability::Unknown => ui::badge(known),
        (status, _) => ui::badge(status),
    }
}

fn filters(here: &Here, views: &Views) -> Markup {
    let sites = views.sites().iter();
    let input = |label: &str, name: &str, kind: &str| {
        let is_amount = kind == "number";
        html! { label { (label) input type=(kind) name=(name) value=[here.get(name)] min=[is_amount.then_some(0)] step=[is_amount.then_some("any")]; } }
    };
    let yes_or_no =
        [("true", "Yes"), ("false", "No")].map(|(value, text)| (value.into(), text.into()));
    html! {
        form.filters role="search" {
            label.grow { "Search" input #q type="search" name="q" value=[here.get("q")] placeholder="Name, brand, destination, SKU or GTIN" data-key="/" maxlength="200"; }
            (ui::select(here, ("Site", "site"), "All sites", ui::names(sites.clone().map(|site| &site.site))))
            (ui::select(here, ("Status", "status"), "Any", ui::words(Status::VARIANTS)))
            (ui::select(here, ("Order", "sort"), "", ui::words(Sort::VARIANTS)))
            button.primary { "Search" }
            a.button href="/offers" { "Clear" }
            details open[RARE.iter().any(|name| here.get(name).is_some())] {
                summary { "More filters" }
                div {
                    (ui::select(here, ("Country", "country"), "Any", ui::names(sites.filter_map(|site| site.country.as_ref()))))
                    (ui::select(here, ("Kind", "kind"), "Any", ui::words(Kind::VARIANTS)))
                    (ui::select(here, ("Availability", "availability"), "Any", ui::words(Availability::VARIANTS)))
                    (ui::select(here, ("Marked down", "marked_down"), "Either", yes_or_no))
                    (input("Price from", "min_price", "number")) (input("Price to", "max_price", "number"))
                    (input("Departs from", "departs_from", "date")) (input("Departs by", "departs_to", "date"))
                }
            }
        }
    }
}

pub(super) async fn csv(State(app): Shared, listing: Listing<OfferSearch>) -> Result<Response> {
    csv::stream::<Offer>(&app, "offers", move |views| Ok(views.search(&listing.filter)?)).await
}
