//! Gives each offer a key that stays the same from week to week, and finds the selected one.
//!
//! A key comes from the offer alone, never from its position, price or stock.

use std::collections::BTreeMap;

use pricetrail_page::{Availability, Field, Offer, PriceBasis, Span};

use crate::fields::amount;
use crate::shown::Shown;
use crate::survey::Survey;

/// The extra that names an offer's option, such as a room or a kind of ticket.
pub(crate) const OPTION: &str = "option";
/// The extra that names who sells it.
pub(crate) const SELLER: &str = "seller";

/// One thing that can tell an offer from the others: its text, and the rule and place it is from.
type Mark = (String, String, Option<Span>);

/// What can tell the offer from others, the steadiest first.
fn marks(offer: &Offer) -> [Option<Mark>; 8] {
    let mark = |name: &str, text: String| {
        let source = offer.sources.iter().find(|source| source.field == name)?;
        Some((text, source.rule.clone(), source.span))
    };
    let field = |field: Field| mark(field.name(), offer.get(field)?.to_string());
    let extra = |name: &str| {
        let pair = offer.extras.iter().find(|pair| pair.name == name)?;
        mark(&format!("extra.{name}"), pair.value.clone())
    };
    let options = [field(Field::Colour), field(Field::Size), extra(OPTION)].into_iter().flatten();
    let options =
        options.reduce(|(all, rule, span), next| (format!("{all} / {}", next.0), rule, span));
    // Hosts and tracking parameters change, but a variant's own path does not.
    let path = field(Field::Url).and_then(|(url, rule, span)| {
        let url = url::Url::parse(&url).ok()?;
        let kept = url.query_pairs().filter(|(key, _)| !key.starts_with("utm_"));
        let query = kept.map(|(key, value)| format!(" {key}={value}"));
        let fragment = url.fragment().map(|fragment| format!("#{fragment}"));
        Some((
            [url.path().to_owned()].into_iter().chain(query).chain(fragment).collect(),
            rule,
            span,
        ))
    });
    [
        field(Field::Variant),
        field(Field::Sku),
        field(Field::Gtin),
        options,
        field(Field::Name),
        path,
        extra(SELLER),
        field(Field::ReturnDate),
    ]
}

/// Keys an offer that is known to be a variant, even while it is the only one left.
pub(crate) fn key_by_identity(offer: &mut Offer) {
    if let Some((text, rule, span)) = marks(offer).into_iter().take(4).flatten().next() {
        offer.set(Field::Variant, text, rule, span);
    }
}

/// Makes the offers of one source distinct by date and key. Those that nothing tells apart become
/// one, with a range of prices if they differ.
pub(crate) fn distinguish(mut offers: Vec<Offer>) -> Vec<Offer> {
    // A summary of the variants, given beside them, is not one of them.
    if offers.iter().any(|offer| offer.price.is_some() && offer.price_basis == PriceBasis::Exact) {
        offers.retain(|offer| {
            offer.price_basis == PriceBasis::Exact
                || offer.departure_date.is_some()
                || offer.variant.is_some()
                || !offer.extras.is_empty()
        });
    }
    let marks: Vec<_> = offers.iter().map(marks).collect();
    let mut dates: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, offer) in offers.iter().enumerate() {
        dates.entry(offer.departure_date.clone()).or_default().push(index);
    }
    for (date, group) in dates {
        let text = |index: usize, kind: usize| marks[index][kind].as_ref().map(|mark| &mark.0);
        let varies =
            |group: &[usize], kind| group.iter().any(|&i| text(i, kind) != text(group[0], kind));
        let telling: Vec<_> = (0..8).filter(|&kind| varies(&group, kind)).collect();
        let mut keyed: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &index in &group {
            // A room or ticket keeps its key on a date when it is the only one on sale.
            let kinds = if date.is_some() { &[0, 3][..] } else { &[0] };
            let kind =
                kinds.iter().chain(&telling).copied().find(|&kind| text(index, kind).is_some());
            if let Some((key, rule, span)) = kind.and_then(|kind| marks[index][kind].clone()) {
                offers[index].set(Field::Variant, key, rule, span);
            }
            keyed.entry(offers[index].variant.clone()).or_default().push(index);
        }
        // Shops give one number to several variants, which then need a second mark.
        for clash in keyed.values().filter(|clash| clash.len() > 1) {
            let everywhere = |kind| clash.iter().all(|&index| text(index, kind).is_some());
            let kind = (1..8).find(|&kind| everywhere(kind) && varies(clash, kind));
            for (&index, kind) in clash.iter().zip(kind.iter().cycle()) {
                let Some((mark, rule, span)) = marks[index][*kind].clone() else { continue };
                let key = offers[index].variant.iter().map(|key| format!("{key} / ")).chain([mark]);
                let key: String = key.collect();
                offers[index].set(Field::Variant, key, rule, span);
            }
        }
    }
    let mut places = BTreeMap::new();
    let mut distinct: Vec<Offer> = Vec::new();
    for offer in offers {
        let identity = (offer.departure_date.clone(), offer.variant.clone());
        match *places.entry(identity).or_insert(distinct.len()) {
            place if place < distinct.len() => absorb(&mut distinct[place], offer),
            _ => distinct.push(offer),
        }
    }
    distinct
}

/// Makes one offer of two with one identity.
fn absorb(kept: &mut Offer, mut other: Offer) {
    let is_cheaper = other.price.is_some()
        && (kept.price.is_none() || amount(&other.price) < amount(&kept.price));
    if is_cheaper {
        std::mem::swap(kept, &mut other);
    }
    let top = |offer: &Offer| amount(&offer.price_max).or(amount(&offer.price));
    if let (Some(high), Some(source)) =
        (top(&other), other.source(Field::PriceMax).or(other.source(Field::Price)))
        && Some(high) > top(kept)
    {
        kept.set(Field::PriceMax, high, source.rule.as_str(), source.span);
        kept.set(Field::PriceBasis, PriceBasis::From, source.rule.as_str(), source.span);
    }
    if kept.availability == Availability::OutOfStock && other.availability == Availability::InStock
    {
        kept.clear(Field::Availability);
    }
    Field::ALL.iter().for_each(|&field| kept.fill(field, &other));
}

/// Moves the offer that the page shows as selected to the front. The rest keep their order.
pub(crate) fn put_selected_first(offers: &mut [Offer], survey: &Survey<'_>, shown: &Shown<'_>) {
    if offers.len() < 2 {
        return;
    }
    let asked = survey.address.values();
    let chosen = chosen_in_forms(survey);
    let price = shown.prices.best().map(|tag| tag.price.amount);
    let rank = |offer: &Offer| {
        let options = offer.extras.iter().map(|extra| &extra.value);
        let codes = || [&offer.variant, &offer.sku, &offer.gtin].into_iter().flatten();
        let options = [&offer.colour, &offer.size].into_iter().flatten().chain(options);
        let count = |values: &[String]| {
            let is_among =
                |text: &&String| values.iter().any(|value| value.eq_ignore_ascii_case(text));
            2 * codes().filter(is_among).count().min(1) + options.clone().filter(is_among).count()
        };
        let is_here = offer.url.as_ref().is_some_and(|url| survey.address.is_exactly_here(url));
        let shows_sku = offer.sku.is_some() && offer.sku == shown.codes.sku;
        let shows_price = price.is_some() && amount(&offer.price) == price;
        let is_on_sale =
            offer.departure_date.is_some() || offer.availability != Availability::OutOfStock;
        (
            count(&asked),
            is_here,
            count(&chosen),
            shows_sku,
            shows_price && offer.departure_date.is_none(),
            is_on_sale,
        )
    };
    let best = offers.iter().enumerate().rev().max_by_key(|(_, offer)| rank(offer));
    let index = best.map_or(0, |(index, _)| index);
    offers[..=index].rotate_right(1);
}

/// The values that the page's forms would send as they stand.
fn chosen_in_forms(survey: &Survey<'_>) -> Vec<String> {
    /// A product's form comes early, and comparing with more would grow with variants times fields.
    const MOST: usize = 64;
    let chosen = survey.controls.iter().flat_map(|&control| {
        if control.name() == "select" {
            let option = control.descendant_elements().find(|option| option.has_attr("selected"));
            let value = option.and_then(|option| option.attr("value"));
            return [value.map(String::from), option.map(|option| option.text())];
        }
        let name = control.attr("name").unwrap_or_default().to_ascii_lowercase();
        let names_variant = name == "id"
            || name.contains("variant")
            || name.contains("variation")
            || name.contains("sku");
        let is_sent = control.has_attr("checked")
            || names_variant && control.attr("type").is_some_and(|kind| kind == "hidden");
        [control.attr("value").filter(|_| is_sent).map(String::from), None]
    });
    chosen.flatten().take(MOST).collect()
}
