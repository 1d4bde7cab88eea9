//! The border to `pricetrail:parser@1.0.0`. Generated types go no further than this file.
//!
//! Stored digests rest on the checks and the hashing here, so neither may ever change.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use pricetrail_model as model;
use pricetrail_model::{FieldHasher, Outcome, Reading, Request};
use url::Url;
use wasmtime::Store;
use wasmtime::component::InstancePre;

use self::bindings::exports::pricetrail::parser::parser as wit;
use crate::{Limits, Mode, SelectorsError};

#[allow(unreachable_pub)]
mod bindings {
    wasmtime::component::bindgen!({
        path: "../../../wit/1.0.0",
        world: "module",
        ownership: Borrowing { duplicate_if_necessary: true },
    });
}

const MAX_OFFERS: usize = 50_000;
const MAX_FOLLOW_UPS: usize = 10_000;
const MAX_WARNINGS: usize = 1_000;
/// For extras, sources and a follow-up's headers.
const MAX_PAIRS: usize = 200;
/// For any one text.
const MAX_TEXT: usize = 16 << 10;

pub(crate) const CHECK: wit::Mode = wit::Mode::Check;

type Output = Result<wit::Reading, wit::SelectorsError>;

/// A component that is known to export this version of the contract.
pub(crate) struct Contract(bindings::ModulePre<Limits>);

impl Contract {
    pub(crate) fn new(component: InstancePre<Limits>) -> Result<Self> {
        let bound = bindings::ModulePre::new(component).map_err(anyhow::Error::from);
        bound.map(Self).context("the module does not export the contract pricetrail:parser@1.0.0")
    }

    pub(crate) fn parse(
        &self,
        store: &mut Store<Limits>,
        selectors: &str,
        page: &model::Page,
        body: &[u8],
        mode: wit::Mode,
    ) -> wasmtime::Result<Output> {
        let headers: Vec<_> =
            page.headers.iter().map(|(name, value)| wit::PairParam { name, value }).collect();
        let page = wit::Page {
            request_url: page.request.url.as_str(),
            final_url: page.final_url.as_str(),
            captured_at: &page.captured_at.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            status: page.status,
            headers: &headers,
            body,
            country: page.market.country.as_deref(),
            locale: page.market.locale.as_deref(),
            currency: page.market.currency.as_deref(),
            context: page.request.context.as_deref(),
            originating_page: page.lineage.originating_page.as_ref().map(Url::as_str),
        };
        self.0
            .instantiate(&mut *store)?
            .pricetrail_parser_parser()
            .call_parse(store, selectors, page, mode)
    }
}

/// Checks a module's output, and gives it its digest.
pub(crate) fn reading(output: Output) -> Reading {
    let urls = output.as_ref().map(urls_as_written).unwrap_or_default();
    let (reason, cause) = match output.map(checked) {
        Ok(Ok(reading)) => return Reading { digest: Some(digest(&reading, &urls)), ..reading },
        Ok(Err(error)) => (format!("the parser's output is invalid: {error:#}"), "output"),
        Err(mistake) => (format!("the selectors are invalid: {}", mistake.message), "selectors"),
    };
    // These reasons are the host's words, which may change, so the digest leaves them out.
    let digest = Some(FieldHasher::default().field("invalid", cause).finish());
    Reading { digest, ..Reading::failure(Outcome::Failed, reason.chars().take(1_000).collect()) }
}

/// The URL of each offer, or an empty text, and then that of each follow-up. The digest takes them
/// as the module wrote them, since the URL standard changes how they are normalised.
fn urls_as_written(reading: &wit::Reading) -> Vec<String> {
    let of_offers = reading.offers.iter().map(|offer| offer.url.clone().unwrap_or_default());
    of_offers.chain(reading.follow_ups.iter().map(|request| request.url.clone())).collect()
}

fn digest(reading: &Reading, urls: &[String]) -> model::Digest {
    let mut hasher = FieldHasher::default();
    hasher.field("outcome", reading.outcome.into()).optional("reason", reading.reason.as_deref());
    hasher.optional("encoding", reading.encoding.as_deref());
    for (offer, url) in reading.offers.iter().zip(urls) {
        hasher.field("offer", "");
        for (name, value) in offer.fields() {
            hasher.field(&name, if name == "url" { url } else { &value });
        }
        for (field, source) in &offer.sources {
            let span = source.span.map(|span| format!("{}-{}", span.start, span.end));
            hasher
                .field("source", field)
                .field("rule", &source.rule)
                .optional("span", span.as_deref());
        }
    }
    for (request, url) in reading.follow_ups.iter().zip(&urls[reading.offers.len()..]) {
        hasher
            .field("follow_up", request.kind.into())
            .field("method", request.method.into())
            .field("url", url);
        hasher
            .optional("body", request.body.as_deref())
            .optional("context", request.context.as_deref());
        for (name, value) in &request.headers {
            hasher.field("header", name).field("value", value);
        }
    }
    for warning in &reading.warnings {
        hasher.field("warning", warning);
    }
    hasher.finish()
}

fn checked(reading: wit::Reading) -> Result<Reading> {
    let (outcome, reason) = match reading.outcome {
        wit::Outcome::Offers => (Outcome::Offers, None),
        wit::Outcome::Listing => (Outcome::Listing, None),
        wit::Outcome::Gone => (Outcome::Gone, None),
        wit::Outcome::NotAProduct => (Outcome::NotAProduct, None),
        wit::Outcome::Failed(reason) => {
            (Outcome::Failed, Some(text(reason).context("the reason")?))
        }
    };
    let may_offer = matches!(outcome, Outcome::Offers | Outcome::Listing);
    ensure!(may_offer || reading.offers.is_empty(), "a page that is {outcome} cannot have offers");
    Ok(Reading {
        outcome,
        reason,
        offers: each(reading.offers, "offer", MAX_OFFERS, offer)?,
        follow_ups: each(reading.follow_ups, "follow-up", MAX_FOLLOW_UPS, follow_up)?,
        warnings: each(reading.warnings, "warning", MAX_WARNINGS, text)?,
        encoding: optional("encoding", Some(reading.encoding), Ok)?,
        digest: None,
        attempts: reading.attempts.into_iter().map(Into::into).collect(),
    })
}

fn offer(offer: wit::Offer) -> Result<model::Offer> {
    let words = |name, value| optional(name, value, Ok);
    let amount = |name, value| optional(name, value, |text| Ok(text.parse::<model::Amount>()?));
    let date = |name, value| {
        optional(name, value, |text| {
            jiff::civil::Date::strptime("%Y-%m-%d", &text)
                .ok()
                .filter(|date| date.to_string() == text && date.year() > 0)
                .with_context(|| format!("{text:?} is not a date such as 2027-04-03"))
        })
    };
    let source = |source: wit::Source| {
        Ok((
            text(source.field)?,
            model::Source { rule: text(source.rule)?, span: source.span.map(Into::into) },
        ))
    };
    Ok(model::Offer {
        url: optional("url", offer.url, http_url)?,
        key: words("key", offer.key)?,
        variant: words("variant", offer.variant)?,
        name: words("name", offer.name)?,
        brand: words("brand", offer.brand)?,
        category: words("category", offer.category)?,
        image: words("image", offer.image)?,
        sku: words("sku", offer.sku)?,
        gtin: words("gtin", offer.gtin)?,
        mpn: words("mpn", offer.mpn)?,
        price: amount("price", offer.price)?,
        price_max: amount("price_max", offer.price_max)?,
        regular_price: amount("regular_price", offer.regular_price)?,
        currency: optional("currency", offer.currency, |code| {
            ensure!(
                code.len() == 3 && code.bytes().all(|b| b.is_ascii_uppercase()),
                "{code:?} is not a code such as EUR"
            );
            Ok(code)
        })?,
        price_basis: offer.price_basis.into(),
        price_unit: offer.price_unit.into(),
        availability: offer.availability.into(),
        style: words("style", offer.style)?,
        colour: words("colour", offer.colour)?,
        size: words("size", offer.size)?,
        gender: words("gender", offer.gender)?,
        departure_date: date("departure_date", offer.departure_date)?,
        return_date: date("return_date", offer.return_date)?,
        duration_days: offer.duration_days,
        seats_left: offer.seats_left,
        operator: words("operator", offer.operator)?,
        destination: words("destination", offer.destination)?,
        extras: unique(each(offer.extras, "extra", MAX_PAIRS, pair)?)?,
        sources: each(offer.sources, "source", MAX_PAIRS, source)?.into_iter().collect(),
    })
}

fn follow_up(request: wit::FollowUp) -> Result<Request> {
    let headers = each(request.headers, "header", MAX_PAIRS, pair)?;
    Ok(Request {
        kind: request.kind.into(),
        method: request.method.into(),
        headers: headers
            .into_iter()
            .map(|(name, value)| (name.to_ascii_lowercase(), value))
            .collect(),
        body: optional("body", request.body, Ok)?,
        context: optional("context", request.context, Ok)?,
        ..Request::get(http_url(request.url)?)
    })
}

fn each<T, U>(
    items: Vec<T>,
    what: &str,
    most: usize,
    check: impl Fn(T) -> Result<U>,
) -> Result<Vec<U>> {
    ensure!(items.len() <= most, "{} {what}s are over the limit of {most}", items.len());
    items
        .into_iter()
        .enumerate()
        .map(|(index, item)| check(item).with_context(|| format!("{what} {}", index + 1)))
        .collect()
}

/// An empty text counts as none.
fn optional<T>(
    name: &'static str,
    value: Option<String>,
    check: impl Fn(String) -> Result<T>,
) -> Result<Option<T>> {
    value
        .filter(|value| !value.is_empty())
        .map(|value| text(value).and_then(check).context(name))
        .transpose()
}

fn text(text: String) -> Result<String> {
    ensure!(
        text.len() <= MAX_TEXT,
        "{} bytes are over the limit of {} KiB",
        text.len(),
        MAX_TEXT >> 10
    );
    Ok(text)
}

fn pair(pair: wit::PairResult) -> Result<(String, String)> {
    Ok((text(pair.name)?, text(pair.value)?))
}

fn unique(pairs: Vec<(String, String)>) -> Result<BTreeMap<String, String>> {
    let mut map = BTreeMap::new();
    for (name, value) in pairs {
        if map.contains_key(&name) {
            bail!("the extra {name:?} is given twice");
        }
        map.insert(name, value);
    }
    Ok(map)
}

fn http_url(text: String) -> Result<Url> {
    let url = Url::parse(&text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && text.len() <= Request::MAX_URL);
    url.with_context(|| {
        format!("{text:.200?} is not an absolute http or https URL of at most 8 KiB")
    })
}

macro_rules! same_variants {
    ($($from:ty => $to:ty { $($variant:ident),+ })+) => {$(
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                type Source = $from;
                match value {
                    $(Source::$variant => Self::$variant),+
                }
            }
        }
    )+};
}

same_variants! {
    Mode => wit::Mode { Read, Explain }
    wit::PriceBasis => model::PriceBasis { Exact, From }
    wit::PriceUnit => model::PriceUnit { Item, Person, Room }
    wit::Availability => model::Availability { InStock, Limited, OutOfStock, Preorder, OnRequest, Cancelled, Unknown }
    wit::Method => model::Method { Get, Post }
    wit::RequestKind => model::RequestKind { Page, Continuation, Api }
}

impl From<wit::Span> for model::Span {
    fn from(span: wit::Span) -> Self {
        Self { start: span.start, end: span.end }
    }
}

impl From<wit::Attempt> for model::Attempt {
    fn from(attempt: wit::Attempt) -> Self {
        let wit::Attempt { offer, field, rule, text, span, rejected } = attempt;
        Self { offer, field, rule, text, span: span.map(Into::into), rejected }
    }
}

impl From<wit::SelectorsError> for SelectorsError {
    fn from(error: wit::SelectorsError) -> Self {
        Self {
            message: error.message,
            span: error.span.map(|span| model::Span::from(span).range()),
        }
    }
}
