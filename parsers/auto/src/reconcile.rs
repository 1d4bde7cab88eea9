//! Joins what the sources and the visible page say into one list of offers.

use std::collections::BTreeMap;

use pricetrail_page::{Availability, Field, Offer, Page, PriceBasis};
use pricetrail_values::Doubt;

use crate::fields::{Raw, Reader, amount};
use crate::ranking::Ranking;
use crate::shown::{Shown, View, codes, departures};
use crate::survey::Survey;
use crate::{apparel, platform, pricing, trip, variants};

/// The fields that one source's offer takes from another's for the same variant. Amounts are not
/// among them, since they must come from one source together.
const PER_VARIANT: [Field; 10] = [
    Field::Sku,
    Field::Gtin,
    Field::Mpn,
    Field::Colour,
    Field::Size,
    Field::Availability,
    Field::DepartureDate,
    Field::ReturnDate,
    Field::DurationDays,
    Field::SeatsLeft,
];

/// The page's offers, the selected one first. `sources` come the most trusted first. There is
/// always one offer, even if nothing is known of it. The ranking is that of its price.
pub(crate) fn join<'t>(
    mut sources: Vec<Vec<Offer>>,
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &'t Shown<'_>,
) -> (Vec<Offer>, Ranking<'t>) {
    let page = reader.page;
    sources.iter_mut().for_each(|offers| pricing::drop_former(offers, &shown.prices));
    let mut sources: Vec<_> = sources.into_iter().map(variants::distinguish).collect();
    let priced = |offers: &[Offer]| offers.iter().filter(|offer| offer.price.is_some()).count();
    if sources.iter().all(|offers| offers.len() < 2) {
        let mut dates = departures::offers(reader, view, shown);
        if dates.is_empty() && trip::is_likely(view, shown, page) {
            dates = platform::state::departures(reader, survey, view, shown);
        }
        sources.extend((!dates.is_empty()).then(|| variants::distinguish(dates)));
    }
    sources.iter_mut().for_each(|offers| apparel::read_names(offers, view));
    let fullest = (0..sources.len()).rev().max_by_key(|&index| {
        let offers = &sources[index];
        (
            priced(offers) > 0,
            offers.len(),
            offers.iter().any(|offer| offer.departure_date.is_some()),
        )
    });
    let mut offers = fullest.map_or_else(|| vec![Offer::default()], |index| sources.remove(index));

    pricing::settle_scale(&mut offers, &shown.prices, page);
    fill_from(&mut offers, &sources);
    apparel::complete(&mut offers, reader, survey, view);
    variants::put_selected_first(&mut offers, survey, shown);
    let ranking = pricing::settle(&mut offers, &sources, &shown.prices, view, page);

    let is_sole = offers.len() == 1;
    if let Some(selected) =
        offers.first_mut().filter(|offer| is_sole || offer.departure_date.is_none())
    {
        settle_stock(selected, is_sole, shown, page);
    }
    settle_codes(&mut offers, &sources, reader, survey, view, shown);
    apparel::split_by_size(&mut offers, reader, survey, view, shown);
    trip::describe(&mut offers, reader, view, shown);
    let shared = from_page(reader, survey, view, shown);
    for offer in &mut offers {
        // A variant's link would change its id with the shop's way of writing links.
        offer.clear(Field::Url);
        finish(offer, &shared);
    }
    (offers, ranking)
}

/// Fills each offer from the other sources: all of its twin there, and what any variant shares.
fn fill_from(offers: &mut [Offer], others: &[Vec<Offer>]) {
    fn keys(offer: &Offer) -> impl Iterator<Item = (Option<String>, String)> {
        let codes = [&offer.variant, &offer.sku, &offer.gtin].into_iter().flatten();
        codes.map(|code| (offer.departure_date.clone(), code.clone()))
    }
    let mut twins: BTreeMap<_, Vec<&Offer>> = BTreeMap::new();
    let mut shared = Offer::default();
    for source in others {
        let mut own = BTreeMap::new();
        for offer in source {
            // A code that several variants have finds no twin.
            for key in keys(offer).collect::<std::collections::BTreeSet<_>>() {
                own.entry(key).and_modify(|twin| *twin = None).or_insert(Some(offer));
            }
        }
        for (key, twin) in own {
            let known = twins.entry(key).or_default();
            known.extend(twin.filter(|_| known.len() < 4));
        }
        for (&field, first) in Field::SHARED.iter().zip(source.first().iter().cycle()) {
            // What differs between variants, as a name can, is not the product's.
            if source.iter().all(|offer| offer.get(field) == first.get(field)) {
                shared.fill(field, first);
            }
        }
    }
    let is_sole = offers.len() == 1;
    for offer in offers {
        let sole_twins = others.iter().filter(|source| is_sole && source.len() == 1).flatten();
        let found: Vec<_> =
            keys(offer).filter_map(|key| twins.get(&key)).flatten().copied().collect();
        for twin in found.into_iter().chain(sole_twins) {
            PER_VARIANT.iter().for_each(|&field| offer.fill(field, twin));
            if !is_sole {
                [Field::Name, Field::Image].iter().for_each(|&field| offer.fill(field, twin));
            }
            if amount(&twin.price) == amount(&offer.price) {
                offer.fill(Field::RegularPrice, twin);
            }
        }
        Field::SHARED.iter().for_each(|&field| offer.fill(field, &shared));
    }
}

fn settle_stock(offer: &mut Offer, is_sole: bool, shown: &Shown<'_>, page: &Page<'_>) {
    const RULE: &str = "page stock";
    let stock = &shown.stock;
    let notice = match offer.availability {
        Availability::Unknown => stock.notice(),
        // With several variants, the notice may be about another.
        stated @ (Availability::InStock | Availability::OutOfStock) if is_sole => {
            stock.against(stated == Availability::InStock).inspect(|_| {
                let stated = stated.name().replace('_', " ");
                page.warn(format!(
                    "availability: the markup says {stated}, but the page says otherwise"
                ));
            })
        }
        _ => None,
    };
    if let Some(notice) = notice {
        offer.set(
            Field::Availability,
            Availability::from(notice.stock.availability),
            RULE,
            notice.span,
        );
    } else if let (Availability::Unknown, Some(cart)) = (offer.availability, stock.cart) {
        offer.set(Field::Availability, Availability::InStock, "page cart button", cart);
    }
}

fn settle_codes(
    offers: &mut [Offer],
    others: &[Vec<Offer>],
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) {
    if let [offer] = offers {
        // Where a product has no SKU, shop software puts its database key in the markup.
        let is_labelled =
            shown.codes.source(Field::Sku).is_some_and(|source| source.rule == codes::SURE_LABEL);
        let is_on_show =
            |sku: &String| view.lines.iter().any(|line| line.text.contains(sku.as_str()));
        let is_weak = offer.source(Field::Sku).is_some_and(|source| {
            source.rule.ends_with("productID") || source.rule.starts_with("open-graph")
        });
        if (is_labelled || is_weak && shown.codes.sku.is_some())
            && !offer.sku.as_ref().is_some_and(is_on_show)
        {
            offer.clear(Field::Sku);
        }
        [Field::Sku, Field::Gtin, Field::Mpn]
            .iter()
            .for_each(|&field| offer.fill(field, &shown.codes));
    }
    if offers.iter().any(|offer| offer.sku.is_some()) {
        return;
    }
    // Variants and departures without numbers of their own go by the product's.
    let mut product = Offer::default();
    let sole = others.iter().filter(|source| source.len() == 1).flatten();
    std::iter::once(&shown.codes).chain(sole).for_each(|other| product.fill(Field::Sku, other));
    if product.sku.is_none() {
        let found = codes::in_attributes(survey, view).map(|found| ("page attribute", found));
        let found = found.or_else(|| Some((codes::URL_ID, codes::in_url(reader.page, survey)?)));
        if let Some((rule, found)) = found {
            reader.put(&mut product, Field::Sku, Some(Raw::machine(&found.text, found.span)), rule);
        }
    }
    offers.iter_mut().for_each(|offer| offer.fill(Field::Sku, &product));
}

/// The last resort for the fields that every offer shares.
fn from_page(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) -> Offer {
    let mut shared = Offer::default();
    if let Some((text, span)) = view.title_text() {
        reader.put(&mut shared, Field::Name, Some(Raw::machine(&text, span)), "page title");
    }
    for (field, name) in [(Field::Name, "og:title"), (Field::Image, "og:image")] {
        if let Some((_, found)) = survey.meta(&[name]) {
            reader.put(
                &mut shared,
                field,
                Some(Raw::machine(&found.text, found.span)),
                &format!("open-graph {name}"),
            );
        }
    }
    let best = shown.prices.best();
    if let Some(found) = &survey.active_currency {
        let raw = Raw::machine(&found.text, found.span);
        reader.put(&mut shared, Field::Currency, Some(raw), "shopify currency.active");
        return shared;
    }
    match (best.map(|tag| (&tag.price.currency, tag.span)), reader.page.currency()) {
        (Some((Ok(currency), span)), _) => {
            shared.set(Field::Currency, *currency, "page price", span)
        }
        // A sign that the site's currency does not have: the price is in some other.
        (Some((Err(Doubt::Ambiguous(_)), _)), _) | (_, None) => {}
        (_, Some(site)) => shared.set(Field::Currency, site, "the site's currency", None),
    }
    shared
}

/// Adds the shared fields, and drops those that make no sense beside the price.
fn finish(offer: &mut Offer, shared: &Offer) {
    Field::SHARED.iter().for_each(|&field| offer.fill(field, shared));
    let price = amount(&offer.price);
    for (field, value) in [
        (Field::PriceMax, amount(&offer.price_max)),
        (Field::RegularPrice, amount(&offer.regular_price)),
    ] {
        if price.is_none() || value <= price {
            offer.clear(field);
        }
    }
    if price.is_none() && offer.price_basis == PriceBasis::From {
        offer.clear(Field::PriceBasis);
    }
    if offer.return_date < offer.departure_date || offer.departure_date.is_none() {
        offer.clear(Field::ReturnDate);
    }
}
