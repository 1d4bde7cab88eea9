//! Shopify's product object, as themes print it and as `/products/x.js` and `/products.json` give it.

use std::collections::BTreeSet;

use pricetrail_page::{Field, Json, Offer, Page};
use pricetrail_values::Notation;

use super::{attribute_json, literals, put_option, put_paths, scripts_with};
use crate::fields::{Raw, Reader, amount};
use crate::name::Name;
use crate::shown::View;
use crate::survey::{Found, Survey};
use crate::variants::OPTION;

/// Scripts are half of a page, so they are searched only if it has the platform's URL or form.
fn is_likely(survey: &Survey<'_>) -> bool {
    survey.address.segments().any(|part| part == "products") || survey.has_control(&["id"])
}

/// The currency of the market that the page was made for, which all its prices are in.
pub(crate) fn active_currency(page: &Page<'_>, survey: &Survey<'_>) -> Option<Found> {
    if page.is_json() || !is_likely(survey) {
        return None;
    }
    let name = memchr::memmem::Finder::new("Shopify.currency");
    page.scripts().find_map(|script| {
        let (place, text) = (script.inner_span(), script.inner_span().of(page.text()));
        name.find_iter(text.as_bytes()).take(8).find_map(|at| {
            let value = text[at + name.needle().len()..].trim_start().strip_prefix('=')?;
            let literal = value[..value.floor_char_boundary(200)].split_inclusive('}').next()?;
            let json =
                Json::parse_literal(&literal.into(), 0, place.end as usize - value.len()).ok()?;
            let active = json.get("active")?;
            Some(Found { text: active.as_str()?.to_owned(), span: Some(active.span) })
        })
    })
}

/// The variants of all the products in a `/products.json`, each with its product's page.
pub(crate) fn listing(reader: &Reader<'_, '_>) -> Option<Vec<Offer>> {
    let page = reader.page;
    let products = page.is_json().then(|| page.json().ok()?.get("products")?.as_array())??;
    let path = page.input().final_url.split(['?', '#']).next()?;
    // A market's prefix, such as `/en-ca`, stays. A collection's does not.
    let root = path.strip_suffix("/products.json").map(|rest| rest.split("/collections/").next());
    let variants = |product| Json::get(product, "variants").filter(|list| are_variants(list));
    if root.is_none() && !products.iter().any(|product| variants(product).is_some()) {
        return None;
    }
    let mut offers = Vec::new();
    for product in products {
        let Some((handle, variants)) =
            product.get("handle").and_then(Raw::json).zip(variants(product))
        else {
            continue;
        };
        let link = format!("{}/products/{}", root.flatten().unwrap_or_default(), handle.text);
        for variant in variants.items() {
            let mut offer = offer(reader, Some(product), variant);
            reader.put(
                &mut offer,
                Field::Url,
                Some(Raw { text: &link, ..handle }),
                "shopify handle",
            );
            if let Some(site) = page.currency().filter(|_| offer.currency.is_none()) {
                offer.set(Field::Currency, site, "the site's currency", None);
            }
            if amount(&offer.regular_price) <= amount(&offer.price) || offer.price.is_none() {
                offer.clear(Field::RegularPrice);
            }
            offers.push(offer);
        }
    }
    let mut seen = BTreeSet::new();
    offers.retain(|offer| {
        offer.url.is_some() && seen.insert((offer.url.clone(), offer.variant.clone()))
    });
    Some(offers)
}

/// Each copy of this page's product, the most detailed first.
pub(super) fn products(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
) -> Vec<Vec<Offer>> {
    let page = reader.page;
    let words = ["compare_at_price", "public_title", "\"option1\""];
    let scripts = if is_likely(survey) { scripts_with(page, &words) } else { Vec::new() };
    let mut values: Vec<_> =
        scripts.into_iter().flat_map(|script| literals(page, script)).collect();
    let attributes =
        survey.json_attributes.iter().filter(|a| a.raw_value().contains("compare_at_price"));
    values.extend(attributes.filter_map(|&attribute| attribute_json(page, attribute)));
    let body = page.is_json().then(|| page.json().ok()).flatten();

    let mut own = Vec::new();
    for root in values.iter().chain(body) {
        // Some themes print the variants alone, inside the product's form.
        if are_variants(root) && !view.is_about_others(root.span) {
            own.push((None, root));
        }
        for product in root.descendants() {
            let Some(variants) = product.get("variants").filter(|list| are_variants(list)) else {
                continue;
            };
            let is_sole = std::ptr::eq(product, root)
                || root.get("product").is_some_and(|p| std::ptr::eq(p, product));
            if is_own(product, survey, view).unwrap_or(is_sole) {
                own.push((Some(product), variants));
            }
        }
    }
    // A bare list can be that of an add-on, whose form is beside the product's.
    let id = |variants: &Json| variants.items().first()?.get("id")?.text().map(String::from);
    let named: Vec<_> =
        own.iter().filter(|own| own.0.is_some()).take(8).map(|own| id(own.1)).collect();
    own.retain(|own| own.0.is_some() || named.is_empty() || named.contains(&id(own.1)));
    let detail =
        |variants: &Json| variants.items().first().map_or(0, |first| first.members().len());
    own.sort_by_key(|&(product, variants)| {
        (
            variants.items()[0].get("available").is_none(),
            product.is_none(),
            std::cmp::Reverse(detail(variants)),
        )
    });
    own.truncate(3);
    let offers = |(product, variants): (Option<&Json>, &Json)| {
        variants.items().iter().map(|variant| offer(reader, product, variant)).collect()
    };
    own.into_iter().map(offers).collect()
}

fn are_variants(list: &Json) -> bool {
    list.as_array().and_then(<[Json]>::first).is_some_and(|first| {
        let has = |name| first.get(name).is_some();
        has("id")
            && has("price")
            && (has("option1") || has("public_title") || has("compare_at_price"))
    })
}

/// Whether it is the page's product, if its handle or title can tell.
fn is_own(product: &Json, survey: &Survey<'_>, view: &View<'_>) -> Option<bool> {
    let text = |name| product.get(name).and_then(Json::as_str);
    let in_url =
        |handle| survey.address.segments().any(|part| part.split('.').next() == Some(handle));
    let is_titled =
        text("title").filter(|_| view.has_name()).map(|title| view.likeness(&Name::new(title)));
    match (text("handle").map(in_url), is_titled) {
        (Some(true), _) => Some(true),
        (Some(false), Some(likeness)) => Some(likeness == 100),
        (_, likeness) => likeness.map(|likeness| likeness >= 70),
    }
}

fn offer(reader: &Reader<'_, '_>, product: Option<&Json>, variant: &Json) -> Offer {
    let mut offer = Offer::default();
    for (field, name) in [(Field::Price, "price"), (Field::RegularPrice, "compare_at_price")] {
        // Whole numbers are hundredths, even of a currency that has none. The API's strings are not.
        let raw = variant.get(name).and_then(|json| {
            let raw = Raw::json(json)?;
            let is_decimal =
                raw.text.contains('.') || json.as_str().is_some() && reader.page.is_json();
            Some(if is_decimal { raw } else { raw.in_notation(Notation::Minor(2)) })
        });
        reader.put(&mut offer, field, raw, &format!("shopify {name}"));
    }
    let paths = [
        (Field::Variant, "id"),
        (Field::Sku, "sku"),
        (Field::Availability, "available"),
        (Field::Currency, "price_currency"),
        (Field::Image, "featured_image.src"),
    ];
    put_paths(reader, &mut offer, variant, "shopify", &paths);
    // The field is free text, so a wrong check digit is no news.
    if variant
        .get("barcode")
        .and_then(Json::text)
        .is_some_and(|code| pricetrail_values::read_gtin(code).is_ok())
    {
        put_paths(reader, &mut offer, variant, "shopify", &[(Field::Gtin, "barcode")]);
    }
    let names =
        product.and_then(|product| product.get("options")).map(Json::items).unwrap_or_default();
    let title = ["public_title", "title"].iter().find_map(|&name| Raw::json(variant.get(name)?));
    if let Some(title) = title.filter(|title| names.is_empty() && title.text != "Default Title") {
        offer.set_extra(OPTION, title.text, "shopify title", title.span);
    }
    let Some(product) = product else { return offer };
    let paths = [
        (Field::Name, "title"),
        (Field::Brand, "vendor"),
        (Field::Category, "type"),
        (Field::Category, "product_type"),
        (Field::Style, "id"),
        (Field::Image, "featured_image"),
    ];
    put_paths(reader, &mut offer, product, "shopify", &paths);
    let picture = product.get("images").and_then(|images| images.items().first()?.get("src"));
    reader.put(&mut offer, Field::Image, picture.and_then(Raw::json), "shopify images");
    for (name, key) in names.iter().zip(["option1", "option2", "option3"]) {
        if let Some((name, value)) = name.get("name").unwrap_or(name).as_str().zip(variant.get(key))
        {
            put_option(reader, &mut offer, name, value, &format!("shopify {key}"));
        }
    }
    offer
}
