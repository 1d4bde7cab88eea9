//! Measures healing on seeded redesigns of real product pages. `--nocapture` shows each case.
//!
//! A page stands for its shop's template: writing other prices and names into it gives the shop's
//! products. A repair counts only if it also reads products that it was not shown.

use fastrand::Rng;
use pricetrail_html::{Document, Node, NodeId, NodeKind, decode};
use pricetrail_model::Digest;
use pricetrail_suggest::{Specimen, Status, heal};
use serde_json::{Map, Value, json};

use crate::{ENGINE, example, read, specimen};

const CASES: u64 = 40;
/// Further cases, in which every product goes on sale as the design changes.
const TRAPS: u64 = 8;
const PRODUCTS: usize = 8;
const SELECTORS: &str =
    "auto = false\n[page]\nname = { css = '.first-name' }\nprice = { css = '.first-price' }\n";
const VOID: [&str; 12] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"];

/// A real page whose labelled price has cents, and is shown in one piece.
struct Template {
    url: String,
    document: Document<'static>,
    price: String,
    comma: bool,
    price_node: NodeId,
    name_node: NodeId,
}

impl Template {
    fn new(label: &Value, body: &[u8]) -> Option<Self> {
        let price = label["price"][0].as_str()?.trim().to_owned();
        price.split_once('.').filter(|(_, cents)| cents.len() == 2)?;
        let document =
            Document::parse(decode(body, Some("text/html; charset=utf-8")).text.into_owned());
        let name =
            document.elements().find(|node| node.name() == "h1" && !node.text().is_empty())?;
        let shows_it = |node: &Node<'_>| {
            let is_code = ["script", "style", "noscript", "option"].contains(&node.name());
            let digits = || {
                node.text().replace(',', ".").replace(|c: char| !c.is_ascii_digit() && c != '.', "")
            };
            !is_code
                && node.own_text().replace(',', ".").contains(&price)
                && node.text().len() < 20
                && digits() == price
        };
        let shown = document.body()?.descendant_elements().find(shows_it)?;
        let (comma, price_node, name_node) = (shown.text().contains(','), shown.id(), name.id());
        Some(Self {
            url: label["url"].as_str()?.into(),
            document,
            price,
            comma,
            price_node,
            name_node,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    ClassesRenamed,
    WrappersAdded,
    BlocksMoved,
    ValuesInJson,
}

#[derive(Clone, Debug)]
struct Design {
    changes: Vec<Change>,
    /// Whether new class names are hashes, as a build tool makes them.
    hashed: bool,
    /// Whether scripts and structured data are gone, so that only the visible page has the price.
    bare: bool,
    /// The tag that shows a former price.
    former: &'static str,
}

#[derive(Clone)]
struct Product {
    number: usize,
    cents: u32,
    former_cents: Option<u32>,
    has_badge: bool,
}

fn decimal(cents: u32) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

/// Writes one product's page, in the first design if there is no other.
struct Writer<'a> {
    template: &'a Template,
    product: &'a Product,
    design: Option<&'a Design>,
    html: String,
}

impl Template {
    fn name(&self, product: &Product) -> String {
        format!("{} no. {}", self.document.node(self.name_node).text(), product.number)
    }

    fn page(&self, product: &Product, design: Option<&Design>) -> Specimen {
        let mut writer = Writer { template: self, product, design, html: "<!doctype html>".into() };
        writer.children(self.document.root());
        let mut specimen = specimen(if self.comma { "de-DE" } else { "en-US" }, writer.html);
        // The shops are of many countries, so only the page may name a currency.
        specimen.page.market.currency = None;
        specimen
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

impl Writer<'_> {
    fn has(&self, change: Change) -> bool {
        self.design.is_some_and(|design| design.changes.contains(&change))
    }

    /// The text with `cents` wherever it has the template's price.
    fn priced(&self, text: &str, cents: u32) -> String {
        let new = if self.has(Change::ValuesInJson) { "0".into() } else { decimal(cents) };
        let old = &self.template.price;
        text.replace(old, &new).replace(&old.replace('.', ","), &new.replace('.', ","))
    }

    fn class(&self, name: &str) -> String {
        match self.design {
            Some(design) if design.hashed => format!("css-{}", &Digest::of(name).short()[..6]),
            _ => format!("ui-{}", name.to_lowercase().chars().rev().collect::<String>()),
        }
    }

    fn children(&mut self, node: Node<'_>) {
        let mut children: Vec<_> = node.children().collect();
        let price = self.template.document.node(self.template.price_node);
        if self.has(Change::BlocksMoved)
            && node.name() == "div"
            && node != price
            && node.contains(price)
        {
            children.reverse();
        }
        for child in children {
            match child.kind() {
                NodeKind::Element => self.element(child),
                NodeKind::Text => {
                    let text = self.priced(&child.raw_text(), self.product.cents);
                    self.html += &if node.name() == "script" { text } else { escaped(&text) };
                }
                _ => {}
            }
        }
    }

    fn element(&mut self, node: Node<'_>) {
        let (tag, bare) = (node.name(), self.design.is_some_and(|design| design.bare));
        if ["style", "svg", "noscript"].contains(&tag)
            || bare && ["script", "meta", "input"].contains(&tag)
        {
            return;
        }
        let (is_price, is_name) =
            (node.id() == self.template.price_node, node.id() == self.template.name_node);
        if is_price {
            self.before_the_price(node);
        }
        let wrapped = self.has(Change::WrappersAdded)
            && (is_price || is_name || tag == "div" && node.id().index().is_multiple_of(3));
        if wrapped {
            self.html += "<div>";
        }
        let renamed = self.has(Change::ClassesRenamed);
        let own = node.attr("class").unwrap_or_default();
        let mut classes: Vec<_> = own
            .split_whitespace()
            .map(|name| if renamed { self.class(name) } else { name.into() })
            .collect();
        if self.design.is_none() {
            classes.extend(
                is_price
                    .then(|| "first-price".to_owned())
                    .into_iter()
                    .chain(is_name.then(|| "first-name".to_owned())),
            );
        }
        self.html += &format!("<{tag} class=\"{}\"", escaped(&classes.join(" ")));
        for attr in node.attrs() {
            let is_data =
                attr.name().starts_with("data-") || ["itemprop", "content"].contains(&attr.name());
            if !(attr.name() == "class"
                || renamed && attr.name() == "id" && tag != "script"
                || bare && is_data)
            {
                let value = escaped(&self.priced(&attr.value(), self.product.cents));
                self.html += &format!(" {}=\"{value}\"", attr.name());
            }
        }
        self.html.push('>');
        if is_name {
            self.html += &escaped(&self.template.name(self.product));
        } else {
            self.children(node);
        }
        if !VOID.contains(&tag) {
            self.html += &format!("</{tag}>");
        }
        if wrapped {
            self.html += "</div>";
        }
    }

    /// What makes one product's page unlike the next: a badge, a former price, or its data.
    fn before_the_price(&mut self, node: Node<'_>) {
        let Product { cents, former_cents, has_badge, number } = *self.product;
        let Some(design) = self.design else { return };
        if self.has(Change::ValuesInJson) {
            let amount =
                |cents: u32| if design.hashed { json!(cents) } else { json!(decimal(cents)) };
            let pricing =
                json!({ "list": amount(former_cents.unwrap_or(cents)), "current": amount(cents) });
            let state = json!({ "related": [{ "pricing": { "current": amount(999 + number as u32) } }], "item": { "pricing": pricing } });
            self.html += &if design.bare {
                format!("<script>window.__STATE__ = {state};</script>")
            } else {
                format!("<script id=\"page-data\" type=\"application/json\">{state}</script>")
            };
            return;
        }
        if has_badge {
            self.html += &format!("<{0} class={1}>New</{0}>", node.name(), self.class("badge"));
        }
        if let Some(former) = former_cents {
            let text = escaped(&self.priced(&node.text(), former));
            self.html +=
                &format!("<{0} class={1}>{text}</{0}> ", design.former, self.class("aside"));
        }
    }
}

#[derive(Debug, PartialEq)]
enum Result {
    Repaired,
    Declined,
    Wrong,
}

fn run(template: &Template, seed: u64) -> Result {
    use Change::{BlocksMoved, ClassesRenamed, ValuesInJson, WrappersAdded};
    let mut rng = Rng::with_seed(seed);
    let mut changes =
        vec![[ClassesRenamed, WrappersAdded, BlocksMoved, ValuesInJson][seed as usize % 4]];
    changes.extend([ClassesRenamed, WrappersAdded, BlocksMoved].into_iter().filter(|_| rng.bool()));
    let former = if rng.bool() { "del" } else { "span" };
    let design = Design { changes, hashed: rng.bool(), bare: rng.bool(), former };

    // One price in four moves, half of those into a sale. Three more products are never shown.
    let mut products = Vec::new();
    for number in 0..PRODUCTS + 3 {
        let cents = rng.u32(2_000..90_000);
        let before = Product { number, cents, former_cents: None, has_badge: rng.u8(..3) == 0 };
        let now = match number % PRODUCTS {
            place if place == 2 || seed >= CASES => {
                Product { cents: cents * 4 / 5, former_cents: Some(cents), ..before.clone() }
            }
            5 => Product { cents: cents + 300, ..before.clone() },
            _ => before.clone(),
        };
        products.push((before, template.page(&now, Some(&design)), now));
    }
    let shown = products[..PRODUCTS].iter();
    let examples: Vec<_> = shown
        .map(|(before, page, _)| example(SELECTORS, template.page(before, None), page.clone()))
        .collect();
    let repair = heal(&ENGINE, SELECTORS, &examples).unwrap();

    let is_right = |(_, page, product): &(Product, Specimen, Product)| {
        let offers = read(&repair.selectors, page).offers;
        let values: Vec<_> = offers
            .into_iter()
            .map(|offer| (offer.name, offer.price.map(|price| price.to_string())))
            .collect();
        values == [(Some(template.name(product)), Some(decimal(product.cents)))]
    };
    let result = match repair.status {
        Status::Doubtful => Result::Declined,
        _ if products.iter().all(is_right) => Result::Repaired,
        _ => Result::Wrong,
    };
    eprintln!(
        "{seed} {result:?} {:.40} {design:?}\n   {:?} {:?}",
        template.url, repair.rules, repair.doubts
    );
    result
}

#[test]
fn repairs_nine_in_ten_and_is_never_confidently_wrong() {
    let Some(folder) = pricetrail_testkit::corpus("product-pages") else { return };
    let labels: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(folder.join("labels.json")).unwrap()).unwrap();
    let body = |id: &str| pricetrail_testkit::zcat(&folder.join(format!("pages/{id}.html.gz")));
    let templates: Vec<_> =
        labels.iter().filter_map(|(id, label)| Template::new(label, &body(id))).collect();
    // Other seeds show whether a change to the search holds beyond these.
    let shift = std::env::var("PRICETRAIL_SEED").map_or(0, |seed| seed.parse().unwrap());
    let results: Vec<_> = (0..CASES + TRAPS)
        .map(|seed| run(&templates[(seed as usize + shift) % templates.len()], seed))
        .collect();

    let count = |results: &[Result], wanted: Result| {
        results.iter().filter(|result| **result == wanted).count() as u64
    };
    let (repaired, wrong) =
        (count(&results[..CASES as usize], Result::Repaired), count(&results, Result::Wrong));
    eprintln!(
        "{} pages: {repaired} of {CASES} redesigns repaired; {wrong} of {} wrong",
        templates.len(),
        results.len()
    );
    assert_eq!(wrong, 0);
    assert!(repaired * 10 >= CASES * 9, "{repaired} of {CASES}");
}
