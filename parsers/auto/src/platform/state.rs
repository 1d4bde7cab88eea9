//! The page's product in state of no fixed shape: Next, Nuxt, Redux, PrestaShop, analytics.
//!
//! An object is the product if it has the page's name or an id from its URL. Its members are then
//! read by their usual names.

use pricetrail_page::{Field, Json, Offer};
use pricetrail_values::{Amount, Notation};

use super::{attribute_json, literals, scripts_with};
use crate::fields::{Raw, Reader};
use crate::name::Name;
use crate::shown::{Shown, View};
use crate::survey::Survey;

// Names are in lower case without `_` or `-`, the best first.
const NAMES: &[&str] = &["name", "title", "productname", "displayname", "itemname", "producttitle"];
const IDS: &[&str] = &["id", "productid", "itemid", "sku", "code", "slug", "handle", "urlkey"];
const PRICES: &[&str] = &[
    "finalprice",
    "saleprice",
    "sellingprice",
    "currentprice",
    "specialprice",
    "offerprice",
    "priceamount",
    "price",
    "productprice",
    "prices",
    "pricing",
];
const REGULAR_PRICES: &[&str] = &[
    "regularprice",
    "oldprice",
    "wasprice",
    "originalprice",
    "listprice",
    "compareatprice",
    "pricewithoutreduction",
];
/// The members of an object that stands for a price.
const AMOUNTS: &[&str] = &[
    "centamount",
    "current",
    "currentprice",
    "now",
    "sales",
    "sale",
    "final",
    "withtax",
    "gross",
    "value",
    "amount",
    "price",
];
const CURRENCIES: &[&str] = &["currency", "currencycode", "pricecurrency", "currencyiso"];
const OTHERS: [(Field, &[&str]); 4] = [
    (
        Field::Sku,
        &[
            "sku",
            "productsku",
            "skucode",
            "articlenumber",
            "itemnumber",
            "productnumber",
            "productcode",
            "reference",
            "article",
        ],
    ),
    (Field::Availability, &["instock", "isinstock", "stockstatus", "availability"]),
    (Field::Brand, &["brand", "brandname", "itembrand", "manufacturername"]),
    (Field::Name, NAMES),
];

/// A whole number from here up could as well be a count of cents.
const COULD_BE_CENTS: usize = 3;

/// One script's data. Nuxt writes each value as an index into one flat array.
#[derive(Clone, Copy)]
struct State<'j> {
    table: Option<&'j [Json]>,
}

impl<'j> State<'j> {
    /// The best-named member that has a value, and its name as written.
    #[inline(never)]
    fn member(self, object: &'j Json, names: &[&str]) -> Option<(&'j str, &'j Json)> {
        let ranked = object.members().iter().filter_map(|(key, value)| {
            let letters = || {
                key.bytes().filter(|b| !matches!(b, b'_' | b'-')).map(|b| b.to_ascii_lowercase())
            };
            let first = letters().next()?;
            let rank = names.iter().position(|name| {
                name.as_bytes()[0] == first && name.len() <= key.len() && letters().eq(name.bytes())
            })?;
            let value =
                self.table.map_or(Some(value), |table| table.get(value.as_u32()? as usize))?;
            // Tag managers give each value as a list, with an entry for each product.
            let value = match value.as_array() {
                Some([only]) if self.table.is_none() => only,
                _ => value,
            };
            (!value.is_null() && !matches!(value.text(), Some("" | "0")))
                .then_some((rank, &**key, value))
        });
        ranked.min_by_key(|found| found.0).map(|(_, key, value)| (key, value))
    }

    /// The amount under one of `names`, and the object that directly holds it.
    fn amount(self, object: &'j Json, names: &[&str]) -> Option<(Raw<'j>, &'j str, &'j Json)> {
        let (mut holder, (mut key, mut value)) = (object, self.member(object, names)?);
        for _ in 0..3 {
            if value.is_object() {
                holder = value;
                (key, value) = self.member(value, AMOUNTS)?;
            }
        }
        Some((Raw::json(value)?, key, holder))
    }
}

/// The product's one offer, if some state has it.
pub(crate) fn product(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) -> Option<Vec<Offer>> {
    let page = reader.page;
    let mut values = Vec::new();
    // With a price on show, only a SKU is missing, and most scripts can be passed over.
    let words = match shown.prices.best() {
        Some(_) if shown.codes.sku.is_some() => return None,
        Some(_) => &["sku\"", "sku'", "sku:", "Sku\"", "SKU\""][..],
        None => &["rice\"", "rice'", "rice:", "rice\\\""],
    };
    for script in scripts_with(page, words) {
        let is_flat = script.attr("id").is_some_and(|id| id == "__NUXT_DATA__");
        values.extend(literals(page, script).into_iter().map(|json| (json, is_flat)));
    }
    let attributes = survey.json_attributes.iter().filter(|a| !view.is_foreign(a.owner()));
    values.extend(attributes.filter_map(|&a| Some((attribute_json(page, a)?, false))));
    let body = page.is_json().then(|| page.json().ok()).flatten();

    let ids = survey.address.ids();
    let slug = survey.address.segments().next();
    let mut best: Option<(usize, State<'_>, &Json)> = None;
    for (root, is_flat) in
        values.iter().map(|(json, flat)| (json, *flat)).chain(body.map(|json| (json, false)))
    {
        let state = State { table: root.as_array().filter(|_| is_flat) };
        for object in root.descendants().filter(|json| json.members().len() > 1) {
            let has_price = state.amount(object, PRICES).is_some();
            let has_sku = state.member(object, OTHERS[0].1).is_some();
            if !has_price && !has_sku {
                continue;
            }
            let text = |names| state.member(object, names).and_then(|(_, value)| value.text());
            let likeness = text(NAMES).map_or(0, |name| view.likeness(&Name::new(name)));
            let in_url =
                IDS.chunks(1).filter_map(text).any(|id| ids.contains(&id) || Some(id) == slug);
            let is_body =
                body.is_some_and(|body| std::ptr::eq(body, object)) && text(NAMES).is_some();
            let score = likeness
                + 100 * usize::from(in_url)
                + 30 * (usize::from(has_price) + usize::from(has_sku));
            if (in_url || is_body || likeness >= 85) && best.is_none_or(|best| score > best.0) {
                best = Some((score, state, object));
            }
        }
    }
    best.map(|(_, state, object)| vec![offer(reader, state, object, shown)])
}

fn offer<'j>(
    reader: &Reader<'_, '_>,
    state: State<'j>,
    object: &'j Json,
    shown: &Shown<'_>,
) -> Offer {
    let mut offer = Offer::default();
    let put = |offer: &mut Offer, field, holder: &'j Json, names| {
        if let Some((key, value)) = state.member(holder, names) {
            let value = state.member(value, &["name", "code"]).map_or(value, |inner| inner.1);
            reader.put(offer, field, Raw::json(value), &format!("state {key}"));
        }
    };
    OTHERS.iter().for_each(|&(field, names)| put(&mut offer, field, object, names));
    // What is on show is surer than a member that is only named like a price.
    let Some((price, key, holder)) =
        state.amount(object, PRICES).filter(|_| shown.prices.best().is_none())
    else {
        return offer;
    };
    put(&mut offer, Field::Currency, holder, CURRENCIES);
    put(&mut offer, Field::Currency, object, CURRENCIES);
    let currency = offer.currency.as_ref().and_then(|code| code.parse().ok()).or(reader.currency);
    let digits = currency.map_or(2, pricetrail_values::Currency::minor_digits);
    let is_shown = price.text.parse::<Amount>().is_ok_and(|amount| shown.prices.has(amount));
    let notation = if key.eq_ignore_ascii_case("centAmount") {
        Notation::Minor(digits)
    } else if digits > 0
        && !is_shown
        && price.text.len() >= COULD_BE_CENTS
        && price.text.bytes().all(|b| b.is_ascii_digit())
    {
        reader.page.warn(format!("price from state {key}: {} could be in cents", price.text));
        return offer;
    } else {
        Notation::Machine
    };
    reader.put(
        &mut offer,
        Field::Price,
        Some(price.in_notation(notation)),
        &format!("state {key}"),
    );
    if let Some((regular, key, _)) = state.amount(object, REGULAR_PRICES) {
        reader.put(
            &mut offer,
            Field::RegularPrice,
            Some(regular.in_notation(notation)),
            &format!("state {key}"),
        );
    }
    offer
}
