//! What changed in the latest period, and what needs a person.

use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use pricetrail_views::{Attention, Change, ChangeKind};
use strum::VariantArray;

use super::changes::{self, ChangeFilter};
use crate::app::{App, Shared};
use crate::frame::Page;
use crate::params::{Here, Paged, Paging};
use crate::problem::Result;
use crate::site::Site;
use crate::{csv, ui};

/// How many changes of each kind are shown.
const SHOWN: usize = 5;
/// How many are read to find as many products.
const READ: usize = 200;

/// How many concerns are shown. The download has all.
const CONCERNS: usize = 25;

pub(super) async fn page(State(app): Shared) -> Result<Page> {
    let concerns = concerns(&app).await?;
    app.query(move |views| {
        let largest = |&kind: &ChangeKind| -> Result<(ChangeKind, Paged<Change>)> {
            let filter = ChangeFilter { change: Some(kind), site: None };
            Ok((kind, Paging::first(READ).read(views, &filter.find(views)?)?))
        };
        let kinds: Vec<_> = ChangeKind::VARIANTS.iter().map(largest).collect::<Result<_>>()?;
        let sites = views.sites();
        let offers: u64 = sites.iter().filter_map(|site| site.offer_count).sum();
        let lead = html! {
            "The latest period of " (ui::count(sites.len(), "site")) ", with " (ui::count(offers as usize, "offer")) "."
            @if let Some(period) = sites.iter().map(|site| site.last_period).max() { " The newest is " (period) "." }
        };
        let search = html! {
            form.search action="/offers" role="search" {
                input type="search" name="q" placeholder="Search offers" aria-label="Search offers" data-key="/" maxlength="200";
            }
        };
        let link = |kind: &ChangeKind| Here::at("/changes").with("change", kind.as_ref());
        let body = html! {
            (ui::heading("Overview", lead, search))
            div.figures {
                @for (kind, found) in &kinds {
                    a.figure href=(link(kind)) { span { (changes::title(*kind)) } strong { (ui::number(found.total)) } }
                }
            }
            (attention(&concerns))
            div.columns.even {
                @for (kind, found) in kinds.iter().filter(|(_, found)| found.total > 0) {
                    @let actions = html! { a href=(link(kind)) { "All " (ui::number(found.total)) } (ui::csv(link(kind).csv())) };
                    (ui::card(changes::title(*kind), actions, changes::brief(*kind, &found.items, SHOWN)))
                }
            }
            @if kinds.iter().all(|(_, found)| found.total == 0) {
                section.card { (ui::empty("Nothing changed", "Changes show once a site has two periods, and a price or an offer differs between them.")) }
            }
        };
        Ok(Page::new("Overview", body))
    })
    .await
}

/// What the runs met, and the approvals that no longer hold.
async fn concerns(app: &App) -> Result<Vec<Attention>> {
    let lapses = Site::all(app).await?.into_iter().filter_map(|site| {
        Some(Attention {
            ending_reason: Some(site.legal_problem?),
            site: site.site,
            concern: site.legal_status,
            period: site.last_period.unwrap_or_default(),
            period_count: 0,
            run_id: None,
        })
    });
    Ok(lapses.chain(app.query(|views| Ok(views.select(&[])?)).await?).collect())
}

fn attention(concerns: &[Attention]) -> Markup {
    if concerns.is_empty() {
        return html! { p.notice.good { "Nothing needs a person: no site is blocked, no run is quarantined, and no recent period is missing." } };
    }
    let rows = html! {
        @for concern in concerns.iter().take(CONCERNS) {

            tr {
                td { (ui::badge(&concern.concern)) }
                td { (ui::site(&concern.site)) }
                td.nowrap { @match &concern.run_id { Some(run) => (ui::run(run, &concern.period)), None => (concern.period) } }
                td.wide { (ui::prose(&advice(concern))) @if let Some(reason) = &concern.ending_reason { small { (reason) } } }
            }
        }
    };
    ui::card(
        "Needs a person",
        html! { @if concerns.len() > CONCERNS { span.muted { (CONCERNS) " of " (ui::number(concerns.len())) } } (ui::csv("/attention.csv")) },
        html! { div.concerns { (ui::table(&["What", "Site", "Period", "What to do"], rows)) } },
    )
}

fn advice(Attention { site, concern, period_count, run_id, .. }: &Attention) -> String {
    let periods = ui::count(*period_count as usize, "period");
    match concern.as_str() {
        "blocked" => format!(
            "It gets no request. Settle it with the site, then `pricetrail site unblock {site}`."
        ),
        "quarantined" => format!(
            "The prices of {periods} are held back. Try `pricetrail parser heal {site}`, or `pricetrail runs accept {}` if they are right.",
            run_id.as_deref().unwrap_or("RUN")
        ),
        "lapsed" => {
            format!("It gets no request until the approval in `sites/{site}.toml` is renewed.")
        }
        _ => format!(
            "No prices for {periods} lately. A gap stays, unless `pricetrail import` has pages from that time."
        ),
    }
}

pub(super) async fn attention_csv(State(app): Shared) -> Result<Response> {
    csv::of("attention", &concerns(&app).await?)
}
