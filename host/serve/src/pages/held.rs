//! The rows that something contradicts, which wait for a person.

use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use pricetrail_archive::Cause;
use pricetrail_marts::{Held, Views};
use serde::Deserialize;
use strum::VariantNames;
use utoipa::IntoParams;

use crate::app::Shared;
use crate::frame::Page;
use crate::params::Listing;
use crate::problem::Result;
use crate::ui::terms;
use crate::{csv, ui};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct HeldFilter {
    /// The site's name.
    site: Option<String>,
    /// What contradicts the row, such as price_level.
    cause: Option<String>,
}

impl HeldFilter {
    pub(crate) fn find(&self, views: &Views) -> Result<Vec<usize>> {
        let [site, cause] =
            [&self.site, &self.cause].map(|it| it.as_deref().map(str::to_lowercase));
        Ok(views.filter::<Held>(&[("site", site.as_deref()), ("cause", cause.as_deref())])?)
    }
}

pub(super) async fn page(State(app): Shared, listing: Listing<HeldFilter>) -> Result<Page> {
    let Listing { filter, paging, here } = listing;
    app.query(move |views| {
        let found = paging.read::<Held>(views, &filter.find(views)?)?;
        let lead = "Something contradicts these rows, so they are in no change, alert, index or advice.";
        let body = html! {
            (ui::heading("Held rows", lead, ui::csv(here.csv())))
            section.card {
                form.filters {
                    (ui::select(&here, ("Site", "site"), "All sites", ui::names(views.sites().iter().map(|site| &site.site))))
                    (ui::select(&here, ("Cause", "cause"), "All causes", ui::words(Cause::VARIANTS)))
                    button { "Apply" }
                }
                @if found.total == 0 { (ui::empty("No row is held", "Rows show here when their history, a second reading or the rest of their site contradicts them.")) }
                @for alike in found.items.chunk_by(|a, b| (&a.site, &a.cause) == (&b.site, &b.cause)) { (group(alike)) }
                @if found.total > 0 { (ui::pager(&found)) }
            }
        };
        Ok(Page::new("Held rows", body))
    })
    .await
}

/// The rows of one site and cause, with the commands that decide them all.
fn group(alike: &[Held]) -> Markup {
    let Held { site, cause, .. } = &alike[0];
    let rows = html! {
        @for held in alike {
            tr {
                td.wide { (held.name.as_deref().unwrap_or(&held.url)) small { (ui::which(held.departure_date, held.variant.as_deref())) } }
                td.nowrap.optional { (held.period) }
                td.number { (terms!(held).price(held.price, &held.observation_id)) }
                td.wide {
                    (held.reason)
                    @if let Some(earlier) = &held.against_observation_id { small { a href=(ui::evidence_url(earlier)) { "The earlier price" } } }
                }
            }
        }
    };
    let command = |verb| format!("`pricetrail held {verb} --site {site} --cause {cause}`");
    let advice = match cause.parse() {
        Ok(Cause::NotThePage) => {
            "These need no decision: the page replaces them when it comes.".into()
        }
        _ => format!(
            "If all are right: {}. If all are wrong: {}.",
            command("release"),
            command("reject")
        ),
    };
    html! {
        p.note { (ui::site(site)) " " (ui::badge(cause)) " " (ui::prose(&advice)) }
        (ui::table(&["Offer", "Period?", "Price>", "Why"], rows))
    }
}

pub(super) async fn csv(State(app): Shared, listing: Listing<HeldFilter>) -> Result<Response> {
    csv::stream::<Held>(&app, "held", move |views| listing.filter.find(views)).await
}
