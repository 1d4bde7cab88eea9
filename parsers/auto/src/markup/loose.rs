//! Facts for machines that belong to no item: an `itemprop` whose scope the template forgot, a
//! plain `<meta>`, or the labelled data of a Twitter card.

use pricetrail_html::Node;
use pricetrail_page::{Field, Offer};
use pricetrail_values::{Notation, PRICE, Words};

use crate::fields::{Raw, Reader};
use crate::shown::View;
use crate::survey::{Found, Survey};

/// Each field's `itemprop`, and the names of its `<meta>`.
const NAMES: [(Field, &str, &[&str]); 4] = [
    (Field::Currency, "priceCurrency", &["pricecurrency", "currency"]),
    (Field::Price, "price", &["price", "product-price", "product_price"]),
    (Field::Availability, "availability", &["availability"]),
    (Field::Sku, "sku", &["sku", "product-sku", "product_sku"]),
];

const CARD: [(&str, &str); 2] =
    [("twitter:label1", "twitter:data1"), ("twitter:label2", "twitter:data2")];

/// Nothing unless there is a price, a status or a SKU.
pub(super) fn offer(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
) -> Option<Offer> {
    let mut offer = Offer::default();
    for (field, property, metas) in NAMES {
        if let Some((found, notation)) = property_of_page(survey, view, property) {
            let raw = Raw::machine(&found.text, found.span).in_notation(notation);
            reader.put(&mut offer, field, Some(raw), &format!("microdata {property}"));
        }
        if let Some((name, found)) = survey.meta(metas) {
            let raw = Raw::machine(&found.text, found.span);
            reader.put(&mut offer, field, Some(raw), &format!("meta {name}"));
        }
    }
    for (label, data) in CARD {
        if survey.meta(&[label]).is_some_and(|(_, label)| PRICE.contain(&Words::of(&label.text)))
            && let Some((_, found)) = survey.meta(&[data])
        {
            let raw = Raw::machine(&found.text, found.span).in_notation(Notation::Visible);
            reader.put(&mut offer, Field::Price, Some(raw), &format!("meta {data}"));
        }
    }
    if let Some(found) = unfilled_price(survey, view) {
        let raw = Raw::machine(&found.text, found.span);
        reader.put(&mut offer, Field::Price, Some(raw), "page attribute");
    }
    let says = |field| offer.source(field).is_some();
    (says(Field::Price) || says(Field::Availability) || says(Field::Sku)).then_some(offer)
}

/// The amount that a script was to write into the page's one empty price box. Without a point it
/// could be a count of cents.
fn unfilled_price(survey: &Survey<'_>, view: &View<'_>) -> Option<Found> {
    let [attribute] = survey.price_attributes.as_slice() else { return None };
    let node = attribute.owner();
    let is_box =
        node.attr("class").is_some_and(|class| PRICE.occur_in(&Words::of_identifier(&class)));
    (is_box && view.text_within(node.span().into()).is_none() && !view.is_foreign(node))
        .then(|| Found::attribute(node, attribute.lower_name()))?
        .filter(|found| found.text.contains('.'))
}

/// The value of a property that no product or offer claims, if the page gives it only one.
fn property_of_page(survey: &Survey<'_>, view: &View<'_>, name: &str) -> Option<(Found, Notation)> {
    let claims = |up: Node<'_>| {
        let kind = up.attribute("itemtype").filter(|_| up.has_attr("itemscope"));
        kind.is_some_and(|kind| !kind.raw_value().ends_with("Page"))
    };
    let named = survey.properties.iter().filter(|property| property.raw_value() == name);
    let mut values = named
        .map(|property| property.owner())
        .filter(|&node| !node.ancestors().any(claims) && !view.is_foreign(node))
        .filter_map(|node| {
            let stated = ["content", "href"].iter().find_map(|name| Found::attribute(node, name));
            stated.map(|found| (found, Notation::Machine)).or_else(|| {
                let span = Some(node.inner_span()).filter(|span| span.range().len() < 400)?;
                let found = Found { text: node.text_with_superscripts(), span: Some(span.into()) };
                Some((found, Notation::Visible))
            })
        });
    values.next().filter(|first| values.all(|other| other.0.text == first.0.text))
}
