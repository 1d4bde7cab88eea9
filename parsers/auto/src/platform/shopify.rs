//! Shopify's product object, as themes print it and as `/products/x.js` and `.json` give it.

use pricetrail_page::{Field, Json, Offer};
use pricetrail_values::Notation;

use super::{attribute_json, literals, put_option, put_paths, scripts_with};
use crate::fields::{Raw, Reader};
use crate::name::Name;
use crate::shown::View;
use crate::survey::Survey;

/// Each copy of this page's product, the most detailed first.
pub(super) fn products(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
) -> Vec<Vec<Offer>> {
    let page = reader.page;
    // Scripts are half of a page, so they are searched only if it has the platform's URL or form.
    let is_likely =
        survey.address.segments().any(|part| part == "products") || survey.has_control(&["id"]);
    let words = ["compare_at_price", "public_title", "\"option1\""];
    let scripts = if is_likely { scripts_with(page, &words) } else { Vec::new() };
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
        // Whole numbers are hundredths, even of a currency that has none.
        let raw = variant.get(name).and_then(Raw::json).map(|raw| match raw.text.contains('.') {
            true => raw,
            false => raw.in_notation(Notation::Minor(2)),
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
    let names = product.get("options").map(Json::items).unwrap_or_default();
    for (name, key) in names.iter().zip(["option1", "option2", "option3"]) {
        if let Some((name, value)) = name.get("name").unwrap_or(name).as_str().zip(variant.get(key))
        {
            put_option(reader, &mut offer, name, value, &format!("shopify {key}"));
        }
    }
    offer
}
