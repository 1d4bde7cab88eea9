//! One site: its approval, coverage, fill rates, runs and releases.

use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use pricetrail_archive::Remedy;
use pricetrail_marts::{Coverage, Record, Release, Run};
use pricetrail_model::Cadence;

use super::run::steps;
use crate::app::Shared;
use crate::chart::{Chart, Point};
use crate::frame::Page;
use crate::params::{Listing, Paged};
use crate::problem::Result;
use crate::site::Site;
use crate::{csv, ui};

type Fill = fn(&Coverage) -> Option<f64>;

const FILLS: [(&str, Fill); 7] = [
    ("Price", |it| it.price_fill),
    ("Name", |it| it.name_fill),
    ("Brand", |it| it.brand_fill),
    ("SKU", |it| it.sku_fill),
    ("GTIN", |it| it.gtin_fill),
    ("Departure date", |it| it.departure_date_fill),
    ("Struck-out price", |it| it.regular_price_fill),
];
const STATES: [&str; 6] = ["complete", "partial", "open", "quarantined", "blocked", "missing"];

pub(super) fn market(site: &Site) -> String {
    ui::joined([&site.country, &site.currency, &site.cadence].into_iter().flatten())
}

pub(super) async fn page(
    State(app): Shared,
    Path(name): Path<String>,
    listing: Listing,
) -> Result<Page> {
    let site = Site::named(&app, &name).await?;
    let (url, name) = (format!("/sites/{name}"), site.site.clone());
    let history = match site.last_period {
        None => html! { section.card { (ui::empty("Nothing is published of this site", &format!("Once it is approved, run `pricetrail run --site {name}` and then `pricetrail transform`."))) } },
        Some(_) => app.query(move |views| {
            let wanted = [("site", name.as_str())];
            let periods: Vec<Coverage> = views.select(&wanted)?;
            let runs = Vec::from_iter(views.find::<Run>(&wanted)?.into_iter().rev());
            let download = |table: &str| ui::csv(format!("{url}/{table}.csv"));
            Ok(html! {
                (ui::card("Coverage", download("coverage"), calendar(&periods)))
                @if let Some(chart) = fill_rates(&periods) {
                    (ui::card("Offers that have each field", download("coverage"), chart.show("Fill rates by period. The CSV has the same values.")))
                    (Chart::scripts())
                }
                div.columns {
                    (ui::card("Runs", download("runs"), run_table(&listing.paging.read(views, &runs)?)))
                    div #releases { (ui::card("Parser releases", download("releases"), release_table(&views.select(&wanted)?))) }
                }
            })
        }).await?,
    };
    let workspace = app.workspace().await?;
    let unblocking = site.is_blocked.then(|| steps(Remedy::Unblock, &workspace, &site.site, None));
    let actions = html! {
        @if site.last_period.is_some() {
            a.button href={ "/changes?site=" (site.site) } { "Changes" }
            a.button href={ "/offers?site=" (site.site) } { "Offers" }
        }
    };
    let body = html! {
        (ui::heading(site.shown(), market(&site), actions))
        @if site.is_retired { p.notice.plain { "This site is retired: it is not collected, and no advice rests on it." } }
        @if let Some(steps) = unblocking { p.notice.bad { "This site has blocked the collector. " (ui::prose(&steps)) } }
        @if let Some(problem) = &site.legal_problem { p.notice.warn { "This site is " (ui::prose(problem)) "." } }
        section.card {
            (ui::facts([
                ("Legal status", ui::badge(&site.legal_status)),
                ("Decided by", ui::or_blank(site.decided_by.as_ref())),
                ("Decided on", ui::or_blank(site.decided_on.map(ui::day))),
                ("Holds until", ui::or_blank(site.expires_on.map(ui::day))),
                ("Basis", ui::or_blank(site.legal_basis.as_ref())),
                ("Latest period", ui::or_blank(site.last_period.as_ref())),
                ("Offers in it", ui::or_blank(site.offer_count.map(ui::number))),
            ]))
        }
        (history)
    };
    Ok(Page::new(site.shown(), body))
}

/// A grid for each year, with a column for each week. A day takes its weekday's row.
fn calendar(periods: &[Coverage]) -> Markup {
    let week = |period: &Coverage| period.period.first_day().iso_week_date();
    html! {
        div.scroll tabindex="0" {
            div.calendar {
                div.year.months { @for month in 1..=12 { span style={ "grid-area:1/" (2 + i32::from(month - 1) * 53 / 12) "/auto/span 4" } { (jiff::civil::date(2000, month, 1).strftime("%b")) } } }
                @for year in periods.chunk_by(|a, b| week(a).year() == week(b).year()).rev() {
                    @let has_days = year.iter().any(|period| period.period.cadence() == Cadence::Daily);
                    div.year.days[has_days] {
                        span { (week(&year[0]).year()) }
                        @for period in year {
                            @let rows = match period.period.cadence() {
                                Cadence::Daily => format!("{}", week(period).weekday().to_monday_one_offset()),
                                Cadence::Weekly => "1/-1".into(),
                            };
                            @let label = format!("{}: {}, {}", period.period, period.coverage, ui::count(period.offer_count.unwrap_or_default() as usize, "offer"));
                            // The table of runs has the same links for the keyboard.
                            a class={ "cell " (period.coverage) } href=[period.run_id.as_ref().map(|run| format!("/runs/{run}"))] tabindex="-1"
                                title=(label) style={ "grid-row:" (rows) ";grid-column:" (week(period).week() + 1) } {}
                        }
                    }
                }
            }
        }
        p.legend { @for state in STATES { span { i class={ "cell " (state) } {} (ui::label(state)) } } }
    }
}

/// The fields that the site has ever had. Most stay at 100%, so as lines they would hide each other.
fn fill_rates(periods: &[Coverage]) -> Option<Chart> {
    let had = |(_, fill): &(&str, Fill)| periods.iter().any(|period| fill(period) > Some(0.0));
    let row = |(name, fill): (&str, Fill)| {
        (name.to_owned(), periods.iter().map(|period| Point(fill(period), None)).collect())
    };
    let (rows, cells): (Vec<_>, _) = FILLS.into_iter().filter(had).map(row).unzip();
    let columns = periods.iter().map(|period| period.period.to_string()).collect();
    (!rows.is_empty()).then(|| Chart::Heat {
        format: ".0%",
        unit: String::new(),
        columns,
        rows,
        cells,
    })
}

fn run_table(runs: &Paged<Run>) -> Markup {
    let rows = html! {
        @for run in &runs.items {
            tr {
                td.nowrap { (ui::run(&run.run_id, &run.run_id)) small { (ui::label(&run.kind)) } }
                td.nowrap { (run.period) }
                td { (ui::badge(&run.status)) }
                td.wide.muted.optional { (ui::or_blank(run.cause.as_ref().or(run.ending_reason.as_ref()).or(run.reason.as_ref()))) }
            }
        }
    };
    html! { (ui::table(&["Run", "Period", "Status", "Note?"], rows)) (ui::pager(runs)) }
}

fn release_table(releases: &[Release]) -> Markup {
    let short = |digest: &Option<String>| {
        digest.as_deref().and_then(|digest| digest.get(..12)).unwrap_or_default().to_owned()
    };
    let rows = html! {
        @for release in releases.iter().rev() {
            tr {
                td.nowrap { strong { (release.release) } @if release.is_latest { " " (ui::badge("latest")) } small { (ui::time(release.published_at)) } }
                td.wide { (ui::or_blank(release.reason.as_ref())) small { (ui::or_blank(release.actor.as_ref())) } }
                td.nowrap.optional { code { (short(&release.module_sha256)) } small { code { (short(&release.selectors_sha256)) } } }
            }
        }
    };
    ui::table(&["Release", "Why", "Module, selectors?"], rows)
}

pub(super) async fn csv<T: Record>(
    State(app): Shared,
    Path(name): Path<String>,
) -> Result<Response> {
    let name = Site::named(&app, &name).await?.site;
    let file = format!("{name}-{}", T::VIEW.trim_start_matches("dash_"));
    csv::stream::<T>(&app, &file, move |views| Ok(views.find::<T>(&[("site", &name)])?)).await
}
