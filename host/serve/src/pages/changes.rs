//! All changes of the latest period.

use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use pricetrail_marts::{Change, ChangeKind, Views};
use serde::Deserialize;
use strum::VariantArray;
use utoipa::IntoParams;

use crate::app::Shared;
use crate::frame::Page;
use crate::params::Listing;
use crate::problem::Result;
use crate::ui::terms;
use crate::{csv, ui};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ChangeFilter {
    /// What happened.
    #[param(inline)]
    pub(crate) change: Option<ChangeKind>,
    /// The site's name.
    pub(crate) site: Option<String>,
}

impl ChangeFilter {
    pub(crate) fn find(&self, views: &Views) -> Result<Vec<usize>> {
        let site = self.site.as_deref().map(str::to_lowercase);
        let kind = self.change.as_ref().map(AsRef::as_ref);
        Ok(views.filter::<Change>(&[("change", kind), ("site", site.as_deref())])?)
    }
}

pub(super) fn title(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::PriceDrop => "Price drops",
        ChangeKind::PriceRise => "Price rises",
        ChangeKind::New => "New offers",
        ChangeKind::Vanished => "Vanished offers",
        ChangeKind::Markdown => "Markdowns",
    }
}

pub(super) async fn page(State(app): Shared, listing: Listing<ChangeFilter>) -> Result<Page> {
    let Listing { filter, paging, here } = listing;
    let kind = filter.change.unwrap_or(ChangeKind::PriceDrop);
    let (filter, here) =
        (ChangeFilter { change: Some(kind), ..filter }, here.with("change", kind.as_ref()));
    app.query(move |views| {
        let found = paging.read::<Change>(views, &filter.find(views)?)?;
        let sites = views.sites().iter().filter(|site| filter.site.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&site.site)));
        let total = |kind| sites.clone().map(|site| site.changes(kind)).sum::<u64>();
        let rows = html! {
            @for change in &found.items {
                tr {
                    td.wide { (ui::offer(&change.offer_id, change.name.as_deref(), &which(change))) small.narrow { (change.site) } }
                    td.optional { (ui::site(&change.site)) small { (change.period) } }
                    (cells(change))
                }
            }
        };
        let body = html! {
            (ui::heading("Changes", "In each site's latest period. A difference that a new parser could explain is left out.", ui::csv(here.csv())))
            div.figures {
                @for &other in ChangeKind::VARIANTS {
                    a.figure href=(here.with("change", other.as_ref())) aria-current=[(other == kind).then_some("true")] {
                        span { (title(other)) } strong { (ui::number(total(other))) }
                    }
                }
            }
            section.card {
                form.filters {
                    input type="hidden" name="change" value=(kind.as_ref());
                    (ui::select(&here, ("Site", "site"), "All sites", ui::names(views.sites().iter().map(|site| &site.site))))
                    button { "Apply" }
                }
                @if found.total == 0 { (ui::empty(&format!("No {}", title(kind).to_lowercase()), "Choose another kind of change, or another site.")) }
                @else { (ui::table(&[&["Offer", "Site?"], titles(kind)].concat(), rows)) (ui::pager(&found)) }
            }
        };
        Ok(Page::new(title(kind), body))
    })
    .await
}

fn which(change: &Change) -> String {
    let variant = ui::joined([&change.colour, &change.variant].into_iter().flatten());
    ui::which(change.departure_date, Some(&variant))
}

/// A table for half the page's width. A product's sizes change together, so each is named once.
pub(super) fn brief(kind: ChangeKind, changes: &[Change], most: usize) -> Markup {
    let products =
        changes.chunk_by(|a, b| (&a.site, &a.name, a.price) == (&b.site, &b.name, b.price));
    let rows = html! {
        @for alike in products.take(most) {
            @let (change, others) = (&alike[0], if alike.len() > 1 { ", and more like it" } else { "" });
            @let detail = ui::joined([&change.site, &which(change)]) + others;
            tr { td.wide { (ui::offer(&change.offer_id, change.name.as_deref(), &detail)) } (cells(change)) }
        }
    };
    ui::table(&[&["Offer"], titles(kind)].concat(), rows)
}

fn titles(kind: ChangeKind) -> &'static [&'static str] {
    match kind {
        ChangeKind::PriceDrop | ChangeKind::PriceRise => &["Price>", "Change>"],
        ChangeKind::Markdown => &["Price>", "Depth>"],
        ChangeKind::New => &["Price>"],
        ChangeKind::Vanished => &["Last price>", "Why"],
    }
}

fn cells(change: &Change) -> Markup {
    html! {
        td.number {
            (terms!(change).price(change.price, &change.observation_id))
            @if let Some((price, id)) = change.previous_price.zip(change.previous_observation_id.as_ref()) {
                small { "was " a.price href=(ui::evidence_url(id)) title="Show the evidence" {
                    // The site's own claim is struck out, unlike a price that it was seen to ask.
                    @if change.change == ChangeKind::Markdown { s { (ui::number(price)) } } @else { (ui::number(price)) }
                } }
            }
        }
        @match change.change {
            ChangeKind::New => {}
            ChangeKind::Vanished => td.nowrap.muted {
                @match change.cause.as_deref() {
                    Some("page_gone") => "Page is gone",
                    Some("not_on_page") => "Left its page",
                    _ => "No longer listed",
                }
            },
            _ => td.number { (ui::ratio(change.change_ratio)) },
        }
    }
}

pub(super) async fn csv(State(app): Shared, listing: Listing<ChangeFilter>) -> Result<Response> {
    csv::stream::<Change>(&app, "changes", move |views| listing.filter.find(views)).await
}
