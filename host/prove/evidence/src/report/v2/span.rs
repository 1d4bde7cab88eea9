//! The report of one offer over a span of days.

use itertools::Itertools;
use maud::{Markup, html};

use super::page;
use super::sections::{
    cautions, day, heads, how_to_check, instant, introduction, limits, name, price_with_unit,
    sight, when,
};
use crate::report::facts;
use crate::span::{Cause, Flaw, Question, SpanProof};
use crate::span_bundle::page_file;

pub(crate) fn span_page(proof: &SpanProof) -> String {
    let (Question { url, from, to, .. }, prices) = (&proof.question, &proof.prices);
    let offer = prices.last().map(|last| name(&last.observation)).unwrap_or_default();
    let body = html! {
        p.verdict {
            "From " (day(*from)) " to " (day(*to)) ", a price for " bdi { (offer) } " was recorded on "
            strong { (proof.days_seen) " of " (proof.days) " days" } "."
            @for lowest in proof.lowest() {
                " " (proof.lowest_of(lowest)) " was " strong { (price_with_unit(&lowest.observation)) } ", first on " (instant(lowest.observation.captured_at)) "."
            }
        }
        @if !proof.cheapest_others.is_empty() {
            p.verdict {
                "The page had other offers too, such as other sizes or the same under another article number, which are not counted here. Of those whose price is not in doubt:"
                @for other in &proof.cheapest_others {
                    " " bdi { (name(other)) } " cost " strong { (price_with_unit(other)) } " on " (instant(other.captured_at))
                    @if other.offer.availability == pricetrail_model::Availability::OutOfStock { ", while it was out of stock" } "."
                }
                " None was cheaper."
            }
        }
        @if proof.captures.iter().any(|it| it.flaw.is_some() && it.observation_id.is_some()) {
            p.verdict.bad { "Some prices below do not count towards the lowest. The table says why." }
        }
        @if let Some(caution) = proof.caution() {
            p.verdict.bad { (caution) }
        }
        @if let Some(end) = proof.recorded_until {
            p.verdict { "The collector's records in this bundle end on " (instant(end)) ". A later copy would not be in it." }
        }
        (introduction(prices))
        h2 { "What was seen" }
        p { "These are all the copies of " (url) " that the collector's records list for those days." }
        @if prices.iter().any(|price| !price.observation.own_page) {
            p { "Some prices come from other pages, such as lists of products. The bundle cannot show that it has every copy of those." }
        }
        (captures(proof))
        h2 { "Days without a price" }
        @if proof.gaps.is_empty() { p { "There are none." } } @else {
            table {
                thead { tr { th { "Days" } th { "Why" } } }
                @for gap in &proof.gaps {
                    tr { td { time { (day(gap.from)) } @if gap.to != gap.from { " to " time { (day(gap.to)) } } } td { (gap.cause) } }
                }
            }
        }
        @for lowest in proof.lowest() {
            h2 { "The price of " (price_with_unit(&lowest.observation)) ", on " (instant(lowest.observation.captured_at)) }
            (cautions(lowest))
            (sight(lowest))
        }
        (when(prices))
        (how_to_check(html! { "The folder " code { "pages" } " has each copy that states the offer, under its time." }, prices, proof.lowest().next()))
        (limits(html! {
            li { "It does not prove that the price was never lower. Each copy shows one moment, and the price may have differed between copies, on the days without one, or on another page." }
        }))
        section.details {
            h2 { "Details for an expert" }
            (facts([("Site", proof.question.site.to_string()), ("Offer", proof.question.offer_id.to_string())].into_iter()
                .chain(prices.iter().filter_map(|it| it.timestamp.as_ref()).map(|it| ("Timestamps signed by", it.token.authority.clone())).unique())
                .chain(proof.lowest().map(|it| ("Copy with the lowest price", page_file(it))))))
            h3 { "Heads" }
            (heads(&proof.heads))
        }
    };
    page(&format!("Record of prices: {offer}"), body)
}

fn captures(proof: &SpanProof) -> Markup {
    let is_stamped = proof.prices.iter().any(|price| price.timestamp.is_some());
    let short = |time: jiff::Timestamp| html! { time { (time.strftime("%-d %b %Y, %H:%M")) } };
    html! {
        table {
            thead { tr { th { "Time (UTC)" } th { "Price" } @if is_stamped { th { "Timestamp" } } th { "Remarks" } } }
            @for capture in &proof.captures {
                @let own = proof.price_of(capture);
                tr {
                    td { (short(capture.captured_at)) }
                    td { @if let Some(own) = own { (price_with_unit(&own.observation)) } }
                    @if is_stamped { td { @if let Some(stamp) = own.and_then(|it| it.timestamp.as_ref()) { (short(stamp.token.time)) } } }
                    td {
                        @if let Some(flaw) = capture.flaw { span.bad { (flaw) } " " }
                        @if let Some(own) = own { (remarks(own)) }
                    }
                }
            }
        }
    }
}

fn remarks(proof: &crate::Proof) -> Markup {
    let (row, record) = (&proof.observation, &proof.capture.record);
    let first = proof.readings.iter().find(|reading| reading.status.counts());
    let first =
        first.map(|it| it.observation.as_ref().map_or("no such offer".into(), price_with_unit));
    html! {
        @if let Some(first) = first.filter(|first| *first != price_with_unit(row)) {
            "A correction: it was first read as " (first) ". "
        }
        @if let Some(hold) = &proof.hold { "It was " (hold) ". " }
        @if row.offer.availability == pricetrail_model::Availability::OutOfStock { "Out of stock. " }
        @if !row.own_page { "Read from " (record.page.url()) ". " }
        @if record.is_rendered() { "Rendered by a browser. " }
        @if row.imported { "Fetched by another program. " }
        @if proof.quote.is_none() && row.offer.price.is_some() { "Read from data, and not found in the page's text." }
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::LeftOut => "The copy is not in this bundle.",
            Self::Unconfirmed => "No reading of the copy has passed the collector's checks.",
            Self::NoOffer => "The offer was not found in the copy.",
            Self::NoPrice => "The offer had no price.",
            Self::Held => "The price is in doubt, and does not count.",
            Self::Conflict => "The copy states the offer in several ways, so none counts.",
            Self::Repeated => "The page was fetched again, and the other copy counts.",
        })
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::LeftOut => f.write_str("A copy was made, and is not in this bundle."),
            Self::NoPrice => f.write_str("A copy was made, and gave no price that counts."),
            Self::FetchFailed(reason) => write!(f, "The page could not be fetched: {reason}"),
            Self::Blocked => f.write_str("The site had refused to be collected."),
            Self::AfterRecords => f.write_str("The records in this bundle end before then."),
            Self::Weekly => f.write_str("The site is collected once a week."),
            Self::NotFetched => f.write_str("The page was not fetched."),
        }
    }
}
