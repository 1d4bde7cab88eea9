//! Filling the fields that have no rule from automatic extraction.
//!
//! Automatic extraction finds offers of its own, and a value is taken from one only where it is
//! known to be the same offer, or where the value is the same for all of them.

use std::collections::BTreeMap;

use pricetrail_page::{Attempt, Field, Offer};

use crate::layout::Layout;
use crate::record::{OF_THE_PRICE, Record, amount, is_teaser};

/// The fields that describe a product or trip, whichever variant or departure is meant.
pub(crate) fn descriptive() -> impl Iterator<Item = Field> {
    Field::SHARED.into_iter().chain([Field::DurationDays, Field::PriceUnit])
}

/// Fields that can single out an offer, the surest first. The departure date is part of each key.
const KEYS: &[&[Field]] = &[
    &[Field::Gtin],
    &[Field::Sku],
    &[Field::Url],
    &[Field::Size, Field::Colour],
    &[Field::Size],
    &[Field::Colour],
    &[Field::DepartureDate],
];

/// Fills `records` from the offers that automatic extraction `found`.
pub(crate) fn fill(records: &mut [Record], found: &[Offer], layout: &Layout<'_>) {
    let Some(first) = found.first() else { return };
    let mut common = Offer::default();
    for field in descriptive().chain(OF_THE_PRICE) {
        if found.iter().all(|offer| offer.get(field) == first.get(field)) {
            common.fill(field, first);
        }
    }
    if found.iter().any(|offer| is_teaser(offer) || offer.departure_date.is_some()) {
        OF_THE_PRICE.iter().for_each(|&field| common.clear(field));
    }
    let (single, departure) = (layout.each.is_empty(), layout.has(Field::DepartureDate));
    let twins = twins(records, found);
    for (record, twin) in records.iter_mut().zip(twins) {
        let selected = (single && is_selected(&record.offer, found)).then_some(first);
        let twin = twin.or(selected);
        let with_price = match twin {
            Some(twin) if departure => twin.departure_date.is_some() && !is_teaser(twin),
            Some(twin) => single || twin.departure_date.is_none() || !is_teaser(twin),
            // A match with a page of its own is another product than the page's.
            None if layout.offer.has(Field::Url) && !departure => continue,
            // Sizes and colours share their product's price. Rooms and dates do not.
            None => !departure && (single || layout.has(Field::Size) || layout.has(Field::Colour)),
        };
        fill_one(record, twin.unwrap_or(&common), with_price, layout);
    }
}

fn fill_one(record: &mut Record, other: &Offer, with_price: bool, layout: &Layout<'_>) {
    let offer = &mut record.offer;
    let same_price = match &offer.price {
        Some(_) => {
            amount(offer, Field::Price) == amount(other, Field::Price)
                && (offer.currency.is_none() || offer.currency == other.currency)
        }
        None => !layout.has(Field::Price),
    };
    for &field in Field::ALL {
        let allowed = match field {
            _ if layout.has(field) || offer.get(field).is_some() => false,
            _ if OF_THE_PRICE.contains(&field) => with_price && same_price,
            Field::Currency | Field::PriceUnit => same_price,
            // Ids must not depend on whether a twin is found in a given week.
            Field::Url | Field::Key | Field::Variant => false,
            Field::DepartureDate | Field::ReturnDate => with_price && same_price,
            Field::DurationDays => offer.return_date.is_none() || other.return_date.is_some(),
            _ => true,
        };
        if let (true, Some(source)) = (allowed, other.source(field)) {
            offer.fill(field, other);
            record.attempts.push(Attempt {
                offer: None,
                field: source.field.clone(),
                rule: source.rule.clone(),
                text: other.get(field).map(|value| value.to_string()),
                span: source.span,
                rejected: None,
            });
        }
    }
}

/// Whether a page's only offer is the one that automatic extraction puts first.
fn is_selected(own: &Offer, found: &[Offer]) -> bool {
    match found {
        [only] => agree(own, only),
        [first, ..] => {
            let same_price = amount(own, Field::Price) == amount(first, Field::Price);
            first.departure_date.is_none()
                && agree(own, first)
                && (own.price.is_none() || same_price)
        }
        [] => false,
    }
}

/// For each record, the found offer that some key pairs with it, and with it alone.
fn twins<'o>(records: &[Record], found: &'o [Offer]) -> Vec<Option<&'o Offer>> {
    let mut twins = vec![None; records.len()];
    for fields in KEYS {
        let own = by_key(&mut records.iter().map(|record| &record.offer), fields);
        let others = by_key(&mut found.iter(), fields);
        for (key, index) in own {
            if let (Some(index), Some(&Some(other))) = (index, others.get(&key))
                && agree(&records[index].offer, &found[other])
            {
                twins[index].get_or_insert(&found[other]);
            }
        }
    }
    twins
}

/// The index of the one offer with each key, or none where several have it.
fn by_key(
    offers: &mut dyn Iterator<Item = &Offer>,
    fields: &[Field],
) -> BTreeMap<Vec<String>, Option<usize>> {
    let mut indices = BTreeMap::new();
    for (index, offer) in offers.enumerate() {
        let key: Option<Vec<_>> = fields.iter().map(|&field| folded(offer, field)).collect();
        if let Some(mut key) = key {
            key.extend(offer.departure_date.clone());
            indices.entry(key).and_modify(|only| *only = None).or_insert(Some(index));
        }
    }
    indices
}

/// Whether nothing that both offers state tells them apart.
fn agree(a: &Offer, b: &Offer) -> bool {
    [Field::Gtin, Field::Size, Field::Colour, Field::DepartureDate, Field::ReturnDate]
        .into_iter()
        .all(|field| folded(a, field).zip(folded(b, field)).is_none_or(|(a, b)| a == b))
}

fn folded(offer: &Offer, field: Field) -> Option<String> {
    offer.get(field).map(|value| value.to_string().to_lowercase())
}
