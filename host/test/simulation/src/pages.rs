//! What a shop answers on a day: the truth in its design, or else an incident.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Json, Response};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::{Value, json};

use crate::calendar::Day;
use crate::incidents::Fault;
use crate::world::{Kind, Offer, PRODUCTS, SIZES, Shop, Variant, page_at, path, share};

/// The class names of a shop's pages, and the keys of its API. A redesign changes them all.
pub(crate) struct Design {
    pub(crate) offers: &'static str,
    pub(crate) label: &'static str,
    pub(crate) price: &'static str,
    pub(crate) struck_out: &'static str,
    pub(crate) stock: &'static str,
}

impl Design {
    pub(crate) fn of(shop: &Shop, day: Day) -> Self {
        let [offers, label, price, struck_out, stock] = match shop.is_redesigned(day) {
            false => ["angebote", "variante", "preis", "statt", "bestand"],
            true => ["options", "choice", "amount", "before", "state"],
        };
        Self { offers, label, price, struck_out, stock }
    }
}

/// The answer to a request for `target`, a path.
pub(crate) fn answer(shop: &Shop, day: Day, origin: &str, target: &str) -> Response {
    let mut incidents = shop.incidents.iter().filter(|incident| incident.days.contains(&day));
    if incidents.clone().any(|incident| incident.fault == Fault::Outage) {
        return notice(404, "Seite nicht gefunden");
    }
    if target == "/sitemap.xml" {
        return sitemap(shop, day, origin);
    }
    let api = target.strip_prefix("/api");
    let Some(page) = page_at(api.unwrap_or(target)) else {
        return notice(404, "Seite nicht gefunden");
    };
    let fault = incidents.find(|incident| incident.pages.contains(&page)).map(|it| it.fault);
    let page = if fault == Some(Fault::SameProduct) { 0 } else { page };
    let view = View { shop, day, page, fault, design: Design::of(shop, day) };
    match fault {
        Some(Fault::Oops) => notice(200, "Oops, something went wrong"),
        Some(Fault::WaitingRoom) => {
            notice(200, &format!("Sie sind Nummer {}1 in der Schlange", page + day.0))
        }
        Some(Fault::ConsentGate) => notice(200, "Wir verwenden Cookies. Bitte stimmen Sie zu."),
        Some(Fault::Empty) => Html("").into_response(),
        Some(Fault::NotFound) => notice(404, "Seite nicht gefunden"),
        Some(Fault::Unavailable) => notice(500, "Interner Fehler"),
        _ if view.offers().is_empty() => {
            notice(shop.stale_status.unwrap_or(404), "Seite nicht gefunden")
        }
        Some(Fault::ApiErrors) if api.is_some() => {
            Json(json!({ "errors": [{ "message": "upstream timeout" }], "data": null }))
                .into_response()
        }
        _ if api.is_some() => Json(view.departures()).into_response(),
        Some(Fault::CutShort) => Html(view.cut_short()).into_response(),
        _ => Html(view.html()).into_response(),
    }
}

fn sitemap(shop: &Shop, day: Day, origin: &str) -> Response {
    let since = if shop.stale_status.is_some() { Day(0) } else { day };
    let is_listed =
        |page: &usize| (since.0..=day.0).any(|day| !shop.page(*page, Day(day)).is_empty());
    let session =
        if shop.has_sessions { format!(";jsessionid=5F3A{:04}", day.0) } else { String::new() };
    let urls = html! {
        urlset { @for page in (0..PRODUCTS).filter(is_listed) { url { loc { (origin) (path(page)) (session) } } } }
    };
    urls.into_string().into_response()
}

fn notice(status: u16, text: &str) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or_default();
    (status, Html(frame(text, html! {}, html! { main { h1 { (text) } } }))).into_response()
}

fn frame(title: &str, head: Markup, main: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="de" {
            head { meta charset="utf-8"; title { (title) } (head) }
            body { (main) footer { "Versand: " span.versand { "4,90 €" } } }
        }
    };
    page.into_string()
}

/// One product as it is shown.
struct View<'a> {
    shop: &'a Shop,
    day: Day,
    page: usize,
    fault: Option<Fault>,
    design: Design,
}

impl View<'_> {
    fn offers(&self) -> Vec<(Variant, Offer)> {
        let shown = |offer: Offer| {
            let (convert, currency): (fn(u32) -> u32, _) = match self.fault {
                Some(Fault::Hundredth) => (|cents| cents / 100, offer.currency),
                Some(Fault::Dollars) if offer.currency != "USD" => {
                    (|cents| share(cents, 112), "USD")
                }
                _ => return offer,
            };
            Offer {
                price: convert(offer.price),
                struck_out: offer.struck_out.map(convert),
                currency,
                ..offer
            }
        };
        let offers = self.shop.page(self.page, self.day);
        offers.into_iter().map(|(variant, offer)| (variant, shown(offer))).collect()
    }

    fn name(&self) -> &str {
        &self.shop.products[self.page].name
    }

    fn html(&self) -> String {
        let head = html! {
            @if self.shop.has_markup { script type="application/ld+json" { (PreEscaped(self.markup().to_string())) } }
        };
        let main = html! {
            main data-api={ "/api" (path(self.page)) } {
                h1 { (self.name()) }
                @if self.shop.kind == Kind::TourApi {
                    p { "Termine werden geladen." }
                } @else {
                    table class=(self.design.offers) { @for (variant, offer) in self.offers() { (self.row(variant, offer)) } }
                }
            }
        };
        frame(self.name(), head, main)
    }

    fn row(&self, variant: Variant, offer: Offer) -> Markup {
        let Design { label, price, struck_out, stock, .. } = self.design;
        let (text, gtin, part) = match variant {
            Variant::Size(size) => {
                (SIZES[size].into(), Some(self.shop.gtin(self.page, size)), "Monatsrate ")
            }
            Variant::Departure(date) => (date.strftime("%d.%m.%Y").to_string(), None, "Anzahlung "),
        };
        let money = |cents| money(cents, offer.currency);
        html! {
            tr data-ean=[gtin] {
                td class=(label) { (text) }
                td {
                    @if self.fault == Some(Fault::Deposit) {
                        (part) span class=(price) { (money(offer.price / 5)) }
                        " Gesamtpreis " span.gesamt { (money(offer.price)) }
                    } @else {
                        span class=(price) { (money(offer.price)) }
                    }
                    @if let Some(full) = offer.struck_out { " " s class=(struck_out) { (money(full)) } }
                }
                td class=(stock) { (stock_text(offer)) }
            }
        }
    }

    /// The page up to the first digit of its first visible price, or else half of it.
    fn cut_short(&self) -> String {
        let (page, start) = (self.html(), format!("class=\"{}\">", self.design.price));
        let end = page
            .find(&start)
            .map_or(page.floor_char_boundary(page.len() / 2), |at| at + start.len() + 1);
        page[..end].into()
    }

    fn markup(&self) -> Value {
        let decimal = |cents: u32| format!("{}.{:02}", cents / 100, cents % 100);
        let variant = |(variant, offer): (Variant, Offer)| {
            let Variant::Size(size) = variant else { return None };
            let struck_out = offer.struck_out.map(|full| {
                json!({
                    "@type": "UnitPriceSpecification", "priceType": "https://schema.org/StrikethroughPrice",
                    "price": decimal(full), "priceCurrency": offer.currency,
                })
            });
            let stock = if offer.in_stock { "InStock" } else { "OutOfStock" };
            Some(json!({
                "@type": "Product", "sku": format!("{}-{}", self.page, SIZES[size]),
                "gtin13": self.shop.gtin(self.page, size), "size": SIZES[size],
                "offers": {
                    "@type": "Offer", "price": decimal(offer.price), "priceCurrency": offer.currency,
                    "availability": format!("https://schema.org/{stock}"), "priceSpecification": struck_out,
                },
            }))
        };
        json!({
            "@context": "https://schema.org", "@type": "ProductGroup", "name": self.name(), "brand": self.shop.brand(),
            "hasVariant": Vec::from_iter(self.offers().into_iter().filter_map(variant)),
        })
    }

    fn departures(&self) -> Value {
        let Design { offers, label, price, struck_out, stock } = self.design;
        let departure = |(variant, offer): (Variant, Offer)| {
            let Variant::Departure(date) = variant else { return None };
            let money = |cents| money(cents, offer.currency);
            Some(json!({
                label: date, price: money(offer.price), struck_out: offer.struck_out.map(money),
                stock: stock_text(offer), "versand": "4,90 €",
            }))
        };
        json!({ "name": self.name(), offers: Vec::from_iter(self.offers().into_iter().filter_map(departure)) })
    }
}

fn stock_text(offer: Offer) -> &'static str {
    if offer.in_stock { "Verfügbar" } else { "Ausverkauft" }
}

/// `1.299,90 €`.
fn money(cents: u32, currency: &str) -> String {
    let (whole, cents, sign) =
        (cents / 100, cents % 100, if currency == "EUR" { "€" } else { currency });
    match whole {
        ..1000 => format!("{whole},{cents:02} {sign}"),
        _ => format!("{}.{:03},{cents:02} {sign}", whole / 1000, whole % 1000),
    }
}
