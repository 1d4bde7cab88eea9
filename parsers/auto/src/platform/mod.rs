//! The product JSON that shop software and front ends leave in their pages.

mod magento;
mod shopify;
pub(crate) mod state;
mod woocommerce;

use std::rc::Rc;

use memchr::{memchr2_iter, memmem};
use pricetrail_html::{Attribute, Node};
use pricetrail_page::{Field, Json, Offer, Page};
use pricetrail_values::Words;

pub(crate) use self::shopify::{active_currency, listing};
use crate::apparel::{COLOUR, SIZE};
use crate::fields::{Raw, Reader};
use crate::shown::View;
use crate::survey::Survey;
use crate::variants::OPTION;

/// The variants of this page's product, by each platform whose data the page has.
pub(crate) fn products(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
) -> Vec<Vec<Offer>> {
    let mut sources = shopify::products(reader, survey, view);
    sources.extend(woocommerce::product(reader, survey, view));
    sources.extend(magento::product(reader, survey));
    sources.retain(|offers| !offers.is_empty());
    sources
}

/// The scripts that hold one of the `words`, JSON-LD aside.
fn scripts_with<'p>(page: &'p Page<'_>, words: &[&str]) -> Vec<Node<'p>> {
    if page.is_json() {
        return Vec::new();
    }
    let finders: Vec<_> = words.iter().map(memmem::Finder::new).collect();
    let holds = |script: &Node<'_>| {
        let text = script.inner_span().of(page.text()).as_bytes();
        finders.iter().any(|finder| finder.find(text).is_some())
            && !script.attr("type").is_some_and(|kind| kind.contains("ld+json"))
    };
    page.scripts().filter(holds).collect()
}

/// The objects and arrays that a script is, assigns, passes or returns.
fn literals(page: &Page<'_>, script: Node<'_>) -> Vec<Json> {
    let offset = script.inner_span().start as usize;
    let text: Rc<str> = script.inner_span().of(page.text()).into();
    let (mut found, mut read_to) = (Vec::new(), 0);
    let encoded = memmem::find_iter(text.as_bytes(), b"JSON.parse(");
    let mut starts: Vec<_> = memchr2_iter(b'{', b'[', text.as_bytes()).chain(encoded).collect();
    starts.sort();
    for at in starts {
        if at < read_to {
            continue;
        }
        let before = text[..at].trim_end();
        if !(before.is_empty()
            || before.ends_with(['=', '(', ',', ':'])
            || before.ends_with("return"))
        {
            continue;
        }
        match Json::parse_literal(&text, at, offset) {
            Ok(json) => {
                read_to = json.span.end as usize - offset;
                found.push(json);
            }
            Err(error) => read_to = error.at - offset,
        }
    }
    found
}

fn attribute_json(page: &Page<'_>, attribute: Attribute<'_>) -> Option<Json> {
    page.json_in(&attribute.value(), attribute.span().into()).ok()
}

/// Sets the fields that stand at these paths in `json`.
fn put_paths(
    reader: &Reader<'_, '_>,
    offer: &mut Offer,
    json: &Json,
    platform: &str,
    paths: &[(Field, &str)],
) {
    for &(field, path) in paths {
        let value = path.split('.').try_fold(json, |json, name| json.get(name));
        if let Some(raw) = value.and_then(Raw::json) {
            reader.put(offer, field, Some(raw), &format!("{platform} {path}"));
        }
    }
}

/// Sets the colour or size if that is what `name` says, and otherwise adds to the offer's option.
fn put_option(reader: &Reader<'_, '_>, offer: &mut Offer, name: &str, value: &Json, rule: &str) {
    let Some(raw) = Raw::json(value).filter(|raw| raw.text != "Default Title") else { return };
    let name = Words::of_identifier(name);
    if COLOUR.occur_in(&name) {
        reader.put(offer, Field::Colour, Some(raw), rule);
    } else if SIZE.occur_in(&name) {
        reader.put(offer, Field::Size, Some(raw), rule);
    } else {
        let earlier = offer.extras.iter().find(|extra| extra.name == OPTION);
        let text =
            earlier.map_or(raw.text.to_owned(), |extra| format!("{} / {}", extra.value, raw.text));
        offer.set_extra(OPTION, text, rule, raw.span);
    }
}
