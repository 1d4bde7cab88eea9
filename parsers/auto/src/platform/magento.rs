//! The options and prices of a configurable product in Magento 2.

use std::collections::BTreeMap;

use pricetrail_page::{Availability, Field, Json, Offer};

use super::{literals, put_option, put_paths, scripts_with};
use crate::fields::{Raw, Reader};
use crate::survey::Survey;

const PRICES: [(Field, &str); 2] =
    [(Field::Price, "finalPrice.amount"), (Field::RegularPrice, "oldPrice.amount")];

pub(super) fn product(reader: &Reader<'_, '_>, survey: &Survey<'_>) -> Option<Vec<Offer>> {
    let page = reader.page;
    // Scripts are half of a page, so they are searched only if it has the platform's form.
    if !survey.has_control(&["form_key", "selected_configurable_option"]) {
        return None;
    }
    // The swatches of a listing or of related products name their tile: `swatch-option-42`.
    let scripts = scripts_with(page, &["\"optionPrices\""]).into_iter();
    let mut scripts =
        scripts.filter(|s| !s.inner_span().of(page.text()).contains("swatch-option-"));
    let values = literals(page, scripts.next()?);
    let config = values
        .iter()
        .flat_map(Json::descendants)
        .find(|json| json.get("optionPrices").is_some())?;
    let members = |name| config.get(name).map(Json::members).unwrap_or_default();

    let mut offers = BTreeMap::new();
    for (id, prices) in members("optionPrices") {
        let mut offer = Offer::default();
        offer.set(Field::Variant, &**id, "magento optionPrices", prices.span);
        put_paths(reader, &mut offer, prices, "magento", &PRICES);
        put_paths(reader, &mut offer, config, "magento", &[(Field::Style, "productId")]);
        offers.insert(&**id, offer);
    }
    for (id, sku) in members("sku") {
        if let Some(offer) = offers.get_mut(&**id) {
            reader.put(offer, Field::Sku, Raw::json(sku), "magento sku");
        }
    }
    for attribute in config.get("attributes").into_iter().flat_map(Json::children) {
        let name = attribute.get("code").and_then(Json::as_str).unwrap_or_default();
        for option in attribute.get("options").into_iter().flat_map(Json::children) {
            for id in option.get("products").into_iter().flat_map(Json::children) {
                let offer = id.text().and_then(|id| offers.get_mut(id));
                if let Some((offer, label)) = offer.zip(option.get("label")) {
                    put_option(reader, offer, name, label, "magento attributes");
                }
            }
        }
    }
    // A shop that shows what is out of stock lists the rest here.
    if let Some(salable) = config.get("salable").filter(|list| list.children().next().is_some()) {
        for offer in offers.values_mut() {
            offer.set(
                Field::Availability,
                Availability::OutOfStock,
                "magento salable",
                salable.span,
            );
        }
        for id in salable.descendants() {
            if let Some(offer) = id.text().and_then(|id| offers.get_mut(id)) {
                offer.set(Field::Availability, Availability::InStock, "magento salable", id.span);
            }
        }
    }
    Some(offers.into_values().collect())
}
