//! Gives the offers the price that the ranking settles on, and the regular price beside it.

use pricetrail_page::{Field, Offer, Page, PriceBasis};
use pricetrail_values::{Amount, Doubt, Notation, mentions};

use crate::fields::{amount, qualify_price, set_price};
use crate::ranking::{Candidate, Ranking, Verdict};
use crate::shown::View;
use crate::shown::prices::{Cue, Prices, Tag};

pub(crate) const RULE: &str = "page price";
const MONEY: [Field; 3] = [Field::Price, Field::PriceMax, Field::RegularPrice];

/// Drops an offer that is only the struck-out price, marked up beside the one that replaced it.
pub(crate) fn drop_former(offers: &mut Vec<Offer>, prices: &Prices<'_>) {
    let [a, b] = offers.as_slice() else { return };
    let marks = [Field::Variant, Field::Sku, Field::Gtin, Field::Colour, Field::Size, Field::Name];
    let are_alike = marks.iter().all(|&field| a.get(field) == b.get(field))
        && a.departure_date == b.departure_date
        && a.extras == b.extras;
    let lower = amount(&a.price).min(amount(&b.price)).filter(|_| are_alike);
    if let Some((_, former)) =
        lower.and_then(|lower| prices.former(lower)).filter(|f| f.1.is_former())
    {
        offers.retain(|offer| amount(&offer.price) != Some(former.price.amount));
    }
}

/// Corrects markup that is in the wrong unit: `140.000` for 140,000, or a count of cents.
pub(crate) fn settle_scale(offers: &mut [Offer], prices: &Prices<'_>, page: &Page<'_>) {
    let stated = || offers.iter().filter_map(|offer| amount(&offer.price));
    let Some(best) = prices.best().filter(|_| !stated().any(|amount| prices.has(amount))) else {
        return;
    };
    let shift = |amount: Amount, places: &str| {
        let shifted = page.read_price(&format!("{amount}e{places}"), Notation::Machine);
        shifted.ok().map(|price| price.amount)
    };
    let fits =
        |places: &&str| stated().any(|amount| shift(amount, places) == Some(best.price.amount));
    let Some(places) = ["3", "-2", "-3"].into_iter().find(fits) else { return };
    for offer in offers {
        for field in MONEY {
            let value =
                offer.get(field).and_then(|value| shift(value.to_string().parse().ok()?, places));
            if let Some((value, source)) = value.zip(offer.source(field).cloned()) {
                offer.set(
                    field,
                    value,
                    format!("{}, scaled as the page shows it", source.rule),
                    source.span,
                );
            }
        }
    }
}

/// Settles the price of the selected offer, which is first. `sources` are the other sources.
pub(crate) fn settle<'t>(
    offers: &mut [Offer],
    sources: &[Vec<Offer>],
    prices: &'t Prices<'_>,
    view: &View<'_>,
    page: &Page<'_>,
) -> Ranking<'t> {
    // One price above many variants or dates is not the price of each.
    let is_one_of_many = offers.len() > 1 || prices.best().is_some_and(|tag| tag.price.from);
    let is_dated =
        offers.first().is_some_and(|first| first.departure_date.is_some() && first.price.is_some());
    if is_one_of_many && is_dated || matches!(offers, [first, _, ..] if first.price.is_none()) {
        return Ranking::default();
    }
    let ranking = Ranking::of(offers, sources, prices);
    let Some((selected, others)) = offers.split_first_mut() else { return ranking };
    let stated = amount(&selected.price);
    let source_of =
        |sought: Amount| sources.iter().flatten().find(|o| amount(&o.price) == Some(sought));
    match ranking.verdict() {
        Verdict::Clear(best) if ranking.is_variant(best.amount) => {}
        Verdict::Clear(best) => {
            match (source_of(best.amount).filter(|_| others.is_empty()), best.tag) {
                (Some(source), _) => copy_price(selected, source),
                (None, Some(tag)) => overrule(selected, tag, prices, page),
                (None, None) => {}
            }
            // Whether the same goes for the other variants at that price, the page does not say.
            others.iter_mut().filter(|other| amount(&other.price) == stated).for_each(clear_price);
        }
        Verdict::Close(best, rival) => {
            let follows =
                |own| prices.former(own).is_some_and(|f| Some(f.1.price.amount) == stated);
            let tell = |one: &Candidate<'_>| match source_of(one.amount) {
                _ if Some(one.amount) == stated => claim(selected),
                Some(source) => claim(source),
                None if follows(one.amount) => {
                    format!("the page shows {} right after it", one.amount)
                }
                None => format!("the page shows {}", one.amount),
            };
            let (first, second) =
                if Some(rival.amount) == stated { (rival, best) } else { (best, rival) };
            page.warn(format!(
                "price: {}, but {}, and either could be it",
                tell(first),
                tell(second)
            ));
            clear_price(selected);
        }
        Verdict::Nothing if stated.is_some() => {
            page.warn(format!("price: {}, which the page speaks against", claim(selected)));
            clear_price(selected);
        }
        Verdict::Nothing => {}
    }
    if let Some(tag) = amount(&selected.price).and_then(|price| ranking.tag(price)) {
        qualify(selected, tag, others.is_empty(), view, page);
    }
    add_regular_prices(offers, prices);
    ranking
}

fn claim(offer: &Offer) -> String {
    let rule = offer.source(Field::Price).map_or("", |source| &source.rule);
    format!("{rule} says {}", offer.price.as_deref().unwrap_or_default())
}

pub(crate) fn clear_price(offer: &mut Offer) {
    MONEY.iter().chain(&[Field::PriceBasis]).for_each(|&field| offer.clear(field));
}

fn copy_price(offer: &mut Offer, source: &Offer) {
    clear_price(offer);
    if source.currency.is_some() {
        offer.clear(Field::Currency);
    }
    MONEY.iter().chain(&[Field::PriceBasis, Field::Currency]).for_each(|&f| offer.fill(f, source));
}

/// Replaces the offer's prices with those on show.
fn overrule(offer: &mut Offer, tag: &Tag, prices: &Prices<'_>, page: &Page<'_>) {
    if offer.price.is_some() && offer.price_basis == PriceBasis::Exact {
        page.warn(format!("price: {}, but the page shows {}", claim(offer), tag.price.amount));
    }
    clear_price(offer);
    match &tag.price.currency {
        Ok(shown) if offer.currency.as_deref() != Some(shown.code()) => {
            offer.clear(Field::Currency)
        }
        Err(doubt @ Doubt::Ambiguous(_)) if offer.currency.is_none() => {
            page.warn(format!("currency from {RULE}: {doubt}"));
        }
        _ => {}
    }
    set_price(offer, &tag.price, RULE, Some(tag.span));
    // With nothing to mark it, a higher amount after the price could be that of another option.
    let is_earlier =
        |(cue, former): &(Cue, &Tag)| *cue == Cue::Marked || former.span.start < tag.span.start;
    if let Some((_, former)) = prices.former(tag.price.amount).filter(is_earlier) {
        offer.set(Field::RegularPrice, former.price.amount, RULE, former.span);
    }
}

/// Adds what the page says where it shows the offer's price.
fn qualify(offer: &mut Offer, tag: &Tag, is_sole: bool, view: &View<'_>, page: &Page<'_>) {
    // Markup can name the shop's home currency for an amount that is plainly in the visitor's.
    // A shared sign such as `$` is not plain.
    if let (Ok(shown), Some(Ok(stated))) =
        (&tag.price.currency, offer.currency.as_deref().map(str::parse))
        && *shown != stated
        && page.currency().is_none_or(|site| site == *shown)
    {
        let again = mentions(&view.lines[tag.line].text, page.locale(), Some(stated));
        if !again.iter().any(|mention| mention.price.currency == Ok(stated)) {
            offer.clear(Field::Currency);
        }
    }
    let mut price = tag.price.clone();
    // "From" above several offers is about the page, and each of them is exact.
    price.from &= is_sole;
    price.max = price.max.filter(|_| is_sole);
    qualify_price(offer, &price, RULE, Some(tag.span));
    if let (Some(max), None) = (price.max, &offer.price_max) {
        offer.set(Field::PriceMax, max, RULE, tag.span);
    }
}

/// Gives the struck-out price on show to every variant that sells at the price beside it, unless
/// their source says which of them are reduced.
fn add_regular_prices(offers: &mut [Offer], prices: &Prices<'_>) {
    let is_known = offers.iter().any(|offer| amount(&offer.regular_price) > amount(&offer.price));
    let shown = [
        offers.first().and_then(|offer| amount(&offer.price)),
        prices.best().map(|t| t.price.amount),
    ];
    for price in shown.into_iter().flatten() {
        let Some((Cue::Marked, former)) = prices.former(price) else { continue };
        let reduced = offers.iter_mut().take(if is_known { 1 } else { usize::MAX });
        for offer in reduced.filter(|offer| amount(&offer.price) == Some(price)) {
            if amount(&offer.regular_price) <= Some(price) {
                offer.set(Field::RegularPrice, former.price.amount, RULE, former.span);
            }
            // Some templates mark up a sale as a range from the new price to the old.
            if amount(&offer.price_max) == Some(former.price.amount) && former.is_former() {
                offer.clear(Field::PriceMax);
                offer.clear(Field::PriceBasis);
            }
        }
    }
}
