//! Two clothes shops with the same brands. Fjordwear needs selectors and is redesigned; Stadtmode
//! has JSON-LD, so it needs none, and blocks the collector for a while.

use maud::{Markup, PreEscaped, html};
use pricetrail_values::has_check_digit;
use serde_json::json;

use crate::server::{Reply, euros, page};

/// The week in which Fjordwear's new pages appear.
pub(crate) const REDESIGN: usize = 6;
/// The week in which Stadtmode answers 403.
pub(crate) const BLOCK: usize = 3;

/// Fjordwear's selectors before its redesign.
pub(crate) const SELECTORS: &str = include_str!("fjordwear.toml");

const SIZES: [&str; 4] = ["S", "M", "L", "XL"];

/// Brand, name, category, colours and the full price in cents.
const STYLES: [(&str, &str, &str, [&str; 2], u32); 8] = [
    ("Nordkamm", "Regenjacke Bergen", "Jacken", ["Marine", "Gelb"], 14_990),
    ("Nordkamm", "Daunenweste Tromsø", "Jacken", ["Schwarz", "Oliv"], 11_990),
    ("Nordkamm", "Fleecejacke Voss", "Jacken", ["Grau", "Rot"], 7_990),
    ("Wollhaus Lind", "Merinopullover Alva", "Strick", ["Beige", "Marine"], 9_990),
    ("Wollhaus Lind", "Strickjacke Runa", "Strick", ["Grün", "Grau"], 12_990),
    ("Kiesel & Korn", "Wanderhose Grat", "Hosen", ["Schwarz", "Beige"], 8_990),
    ("Kiesel & Korn", "Cordhose Werft", "Hosen", ["Braun", "Marine"], 6_990),
    ("Kiesel & Korn", "Flanellhemd Forst", "Hemden", ["Rot", "Blau"], 4_990),
];

/// One style in one colour: a page in each shop.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Product {
    pub number: usize,
    pub brand: &'static str,
    pub name: &'static str,
    pub category: &'static str,
    pub colour: &'static str,
    pub full_price_cents: u32,
}

/// What both shops sell.
pub fn products() -> Vec<Product> {
    let all = STYLES.iter().flat_map(|&(brand, name, category, colours, cents)| {
        colours.map(|colour| (brand, name, category, colour, cents))
    });
    all.enumerate()
        .map(|(number, (brand, name, category, colour, full_price_cents))| Product {
            number,
            brand,
            name,
            category,
            colour,
            full_price_cents,
        })
        .collect()
}

impl Product {
    /// Each size, with a valid GTIN from GS1's prefix for demonstrations.
    pub fn sizes(&self) -> impl Iterator<Item = (&'static str, String)> {
        SIZES.into_iter().enumerate().map(|(size, name)| {
            let mut codes = (0..10).map(|last| format!("952100{:05}{size}{last}", self.number + 1));
            (name, codes.find(|code| has_check_digit(code)).expect("one of ten digits fits"))
        })
    }

    fn path(&self) -> String {
        format!("/p/{}", 1000 + self.number)
    }

    /// The price and, in a sale, the full price. Jackets go first and deepest, then knitwear.
    pub(crate) fn price(&self, week: usize, lag: usize) -> (u32, Option<u32>) {
        let percent = match (self.category, week.saturating_sub(lag)) {
            ("Jacken", 7..) => 40,
            ("Jacken", 4..) => 20,
            ("Strick", 7..) => 25,
            _ => 0,
        };
        let full =
            self.full_price_cents + if self.category == "Hemden" && week >= 2 { 500 } else { 0 };
        if percent == 0 {
            (full, None)
        } else {
            (full * (100 - percent) / 10_000 * 100 + 90, Some(full))
        }
    }

    fn in_stock(&self, week: usize, size: usize) -> bool {
        week < 5 + (self.number * 3 + size * 5) % 16
    }
}

fn route(target: &str, show: impl Fn(&Product) -> Reply) -> Reply {
    match target {
        "/sitemap.xml" => Reply::Sitemap(products().iter().map(Product::path).collect()),
        _ => {
            products().iter().find(|product| product.path() == target).map_or(Reply::NotFound, show)
        }
    }
}

pub(crate) fn fjordwear(week: usize, target: &str) -> Reply {
    route(target, |product| {
        let main =
            if week < REDESIGN { old_design(product, week) } else { new_design(product, week) };
        page("Fjordwear", product.name, week, html! {}, main)
    })
}

fn stock_text(product: &Product, week: usize, size: usize) -> &'static str {
    if product.in_stock(week, size) { "Auf Lager" } else { "Ausverkauft" }
}

fn old_design(product: &Product, week: usize) -> Markup {
    let (price, full) = product.price(week, 0);
    html! {
        main {
            p.category { (product.category) }
            p.brand { (product.brand) }
            h1.name { (product.name) }
            p { "Farbe: " span.colour { (product.colour) } }
            table.sizes {
                @for (index, (size, gtin)) in product.sizes().enumerate() {
                    tr data-ean=(gtin) {
                        td.size { (size) }
                        td { span.price { (euros(price)) } " " @if let Some(full) = full { s.was { (euros(full)) } } }
                        td.stock { (stock_text(product, week, index)) }
                    }
                }
            }
        }
    }
}

fn new_design(product: &Product, week: usize) -> Markup {
    let (price, full) = product.price(week, 0);
    html! {
        article.pdp {
            nav { a.pdp-crumb { (product.category) } }
            h2.pdp-title { (product.name) }
            p { "von " span.pdp-maker { (product.brand) } ", in " span.pdp-shade { (product.colour) } }
            ul.pdp-options {
                @for (index, (size, gtin)) in product.sizes().enumerate() {
                    li.option data-barcode=(gtin) {
                        b.option-label { (size) }
                        span.option-now { (euros(price)) }
                        @if let Some(full) = full { del.option-before { (euros(full)) } }
                        em.option-state { (stock_text(product, week, index)) }
                    }
                }
            }
        }
    }
}

pub(crate) fn stadtmode(week: usize, target: &str) -> Reply {
    if week == BLOCK {
        return Reply::Forbidden;
    }
    route(target, |product| {
        let (price, full) = product.price(week, 1);
        let decimal = |cents: u32| format!("{}.{:02}", cents / 100, cents % 100);
        let variant = |(index, (size, gtin)): (usize, (&str, String))| {
            let stock = if product.in_stock(week, 3 - index) { "InStock" } else { "OutOfStock" };
            let struck_out = full.map(|full| json!({ "@type": "UnitPriceSpecification", "priceType": "https://schema.org/StrikethroughPrice", "price": decimal(full), "priceCurrency": "EUR" }));
            json!({
                "@type": "Product", "sku": format!("SM-{}-{size}", 1000 + product.number), "gtin13": gtin, "size": size, "color": product.colour,
                "offers": { "@type": "Offer", "price": decimal(price), "priceCurrency": "EUR", "availability": format!("https://schema.org/{stock}"), "priceSpecification": struck_out },
            })
        };
        let group = json!({
            "@context": "https://schema.org", "@type": "ProductGroup", "name": product.name, "category": product.category,
            "productGroupID": format!("SM-{}", 100 + product.number / 2), "brand": { "@type": "Brand", "name": product.brand },
            "hasVariant": product.sizes().enumerate().map(variant).collect::<Vec<_>>(),
        });
        let head =
            html! { script type="application/ld+json" { (PreEscaped(format!("{group:#}"))) } };
        let main = html! { main { h1 { (product.name) } p.price { (euros(price)) " " @if let Some(full) = full { del { (euros(full)) } } } } };
        page("Stadtmode", product.name, week, head, main)
    })
}
