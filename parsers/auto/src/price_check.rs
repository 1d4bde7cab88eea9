//! Checks the prices of machine-readable sources against those on show, and against each other.

use pricetrail_page::{Field, Offer, Page, PriceBasis};
use pricetrail_values::{Amount, Notation};

use crate::fields::{amount, qualify_price, set_price};
use crate::shown::prices::{Prices, Sale};

const RULE: &str = "page price";
const MONEY: [Field; 3] = [Field::Price, Field::PriceMax, Field::RegularPrice];

/// Takes the price of a product that has one offer from whichever source the page agrees with.
pub(crate) fn settle_rivals(
    offer: &mut Offer,
    others: &[&Offer],
    prices: &Prices<'_>,
    page: &Page<'_>,
) {
    let is_shown = |offer: &Offer| amount(&offer.price).is_some_and(|amount| prices.has(amount));
    let differs = |other: &&&Offer| {
        let same_currency = other.currency.is_none()
            || offer.currency.is_none()
            || other.currency == offer.currency;
        other.price.is_some() && same_currency && amount(&other.price) != amount(&offer.price)
    };
    let Some(rival) = others.iter().filter(differs).max_by_key(|other| is_shown(other)) else {
        return;
    };
    if is_shown(offer) || offer.price_basis == PriceBasis::From {
        return;
    }
    if !is_shown(rival)
        && prices.best().is_none()
        && amount(&rival.price) != amount(&offer.regular_price)
    {
        page.warn(format!(
            "price: {} but {}, and the page shows neither",
            claim(offer),
            claim(rival)
        ));
        clear_price(offer);
    } else if is_shown(rival) {
        clear_price(offer);
        MONEY.iter().chain(&[Field::PriceBasis]).for_each(|&field| offer.fill(field, rival));
    }
}

/// Drops an offer that is only the struck-out price, marked up beside the one that replaced it.
pub(crate) fn drop_former(offers: &mut Vec<Offer>, prices: &Prices<'_>) {
    let Some(Sale { now, regular: Some(regular) }) = prices.best() else { return };
    let [a, b] = offers.as_slice() else { return };
    let marks = [Field::Variant, Field::Sku, Field::Gtin, Field::Colour, Field::Size, Field::Name];
    let are_alike = marks.iter().all(|&field| a.get(field) == b.get(field))
        && a.departure_date == b.departure_date
        && a.extras == b.extras;
    let is_current = |offer: &Offer| amount(&offer.price) == Some(now.price.amount);
    let is_former = |offer: &Offer| amount(&offer.price) == Some(regular.price.amount);
    if are_alike && regular.is_former() && offers.iter().any(is_current) {
        offers.retain(|offer| !is_former(offer));
    }
}

fn claim(offer: &Offer) -> String {
    let rule = offer.source(Field::Price).map_or("", |source| &source.rule);
    format!("{rule} says {}", offer.price.as_deref().unwrap_or_default())
}

fn clear_price(offer: &mut Offer) {
    MONEY.iter().chain(&[Field::PriceBasis]).for_each(|&field| offer.clear(field));
}

/// Corrects markup that is in the wrong unit: `140.000` for 140,000, or a count of cents.
pub(crate) fn settle_scale(offers: &mut [Offer], prices: &Prices<'_>, page: &Page<'_>) {
    let stated = || offers.iter().filter_map(|offer| amount(&offer.price));
    if stated().any(|amount| prices.has(amount)) {
        return;
    }
    let shift = |amount: Amount, places: &str| {
        page.read_price(&format!("{amount}e{places}"), Notation::Machine)
            .ok()
            .map(|price| price.amount)
    };
    let is_shown = |amount: Amount| prices.tag(amount).is_some_and(|tag| tag.is_payable());
    // With a likely price on show, only that one counts.
    let best = prices.best().map(|sale| sale.now.price.amount);
    let agrees = |amount: Amount| best.map_or_else(|| is_shown(amount), |best| best == amount);
    let fits = |places: &&str| stated().any(|amount| shift(amount, places).is_some_and(agrees));
    let Some(places) = ["3", "-2"].into_iter().find(fits) else { return };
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

/// Compares the selected offer, which is first, with the price on show.
pub(crate) fn settle_with_page(offers: &mut [Offer], prices: &Prices<'_>, page: &Page<'_>) {
    let Some((selected, others)) = offers.split_first_mut() else { return };
    let Some(stated) = amount(&selected.price) else {
        // One price above many variants or dates is not the price of each.
        if let Some(sale) = prices.best().filter(|_| others.is_empty()) {
            match prices.rival() {
                Some(rival) => page.warn(format!(
                    "price: the page shows {} and {}, and either could be it",
                    sale.now.price.amount, rival.price.amount
                )),
                None => take(selected, sale, page),
            }
        }
        return;
    };
    if selected.departure_date.is_some() && !others.is_empty() {
        return;
    }
    let confirmed = prices.at_amount(stated).filter(|sale| in_currency_of(selected, sale));
    let reduced = confirmed.filter(|sale| sale.now.price.amount != stated);
    let shown =
        reduced.or_else(|| prices.best().filter(|best| contradicts(best, selected, prices, page)));
    let is_sole = others.is_empty();
    // The page may show another variant than the one that seems selected.
    let is_of_another = |sale: &Sale<'_>| {
        others.iter().any(|other| amount(&other.price) == Some(sale.now.price.amount))
    };
    if let Some(sale) = shown.filter(|sale| !is_of_another(sale)) {
        if selected.price_basis == PriceBasis::Exact {
            page.warn(format!(
                "price: {}, but the page shows {}",
                claim(selected),
                sale.now.price.amount
            ));
        }
        take(selected, sale, page);
        // Whether the same goes for the other variants at that price, the page does not say.
        others
            .iter_mut()
            .filter(|other| amount(&other.price) == Some(stated))
            .for_each(clear_price);
    } else if let Some(sale) =
        prices.best().filter(|sale| others.is_empty() && undercuts(sale, stated))
    {
        page.warn(format!(
            "price: {}, but the page shows {} right after it",
            claim(selected),
            sale.now.price.amount
        ));
        clear_price(selected);
    } else if let Some(sale) =
        prices.best().filter(|sale| is_sole && dwarfs(selected, stated, sale, prices))
    {
        let shown = sale.now.price.amount;
        page.warn(format!("price: {}, but the page shows only {shown}", claim(selected)));
        clear_price(selected);
    } else if let Some(sale) = confirmed.filter(|_| reduced.is_none()) {
        let mut price = sale.now.price.clone();
        // "From" above several offers is about the page, and each of them is exact.
        price.from &= others.is_empty();
        price.max = price.max.filter(|_| others.is_empty());
        qualify_price(selected, &price, RULE, Some(sale.now.span));
        if let (Some(max), None) = (price.max, &selected.price_max) {
            selected.set(Field::PriceMax, max, RULE, sale.now.span);
        }
        if let (Some(regular), None) = (sale.regular, &selected.regular_price) {
            selected.set(Field::RegularPrice, regular.price.amount, RULE, regular.span);
        }
    }
}

/// Whether a lower amount follows the stated one with no word of what it is. That is a sale whose
/// striking-out is in a style sheet, or else a saving.
fn undercuts(sale: &Sale<'_>, stated: Amount) -> bool {
    sale.regular.is_some_and(|regular| {
        regular.price.amount == stated
            && regular.line == sale.now.line
            && regular.span.start < sale.now.span.start
    })
}

/// Whether the stated price is nowhere on show, and many times the one that the page sets out.
fn dwarfs(offer: &Offer, stated: Amount, sale: &Sale<'_>, prices: &Prices<'_>) -> bool {
    let ratio = sale.now.price.amount.ratio(stated);
    ratio < 0.2
        && !is_misread(ratio)
        && sale.now.is_convincing()
        && sale.now.is_called_price()
        && in_currency_of(offer, sale)
        && prices.lacks(stated)
}

/// Whether two amounts differ as one does whose cents or thousands were not seen to be set apart.
fn is_misread(ratio: f64) -> bool {
    [100.0, 1000.0].iter().any(|scale| {
        (0.99..1.01).contains(&(ratio / scale)) || (0.5..1.01).contains(&(ratio * scale))
    })
}

fn in_currency_of(offer: &Offer, sale: &Sale<'_>) -> bool {
    let shown = sale.now.price.currency.as_ref().ok();
    shown.zip(offer.currency.as_ref()).is_none_or(|(shown, stated)| shown.code() == stated)
}

/// Whether the price on show is sure enough, and different enough, to overrule the offer's.
fn contradicts(best: &Sale<'_>, offer: &Offer, prices: &Prices<'_>, page: &Page<'_>) -> bool {
    let (now, Some(stated)) = (best.now, amount(&offer.price)) else { return false };
    let (shown, ratio) = (now.price.amount, now.price.amount.ratio(stated));
    let echo = prices.tag(stated);
    if shown == stated && in_currency_of(offer, best)
        || !(now.is_convincing() || now.is_likely() && prices.lacks(stated))
    {
        return false;
    }
    if !in_currency_of(offer, best) {
        // Markup stays in the shop's home currency while the page shows the visitor's.
        let is_wanted = page.currency().is_none_or(|site| now.price.currency == Ok(site));
        return is_wanted && (shown == stated || echo.is_none_or(|echo| now.eclipses(echo)));
    }
    // Cents that are set apart can be missed, and some pages round them off.
    let is_rounded =
        !shown.to_string().contains('.') && (ratio - 1.0).abs() * stated.ratio(Amount::ONE) < 1.0;
    if is_rounded {
        return false;
    }
    // Some templates write 1 or 0.01 where others write zero.
    let is_placeholder = stated <= Amount::ONE && now.is_convincing() && !prices.has(stated);
    if is_placeholder && !(99.0..101.0).contains(&ratio) {
        return true;
    }
    if !(0.2..5.0).contains(&ratio) {
        // Far less may be a charge or an add-on, but those do not cost many times the product.
        let is_clear = now.is_convincing() && now.is_called_price() && prices.rival().is_none();
        return ratio > 1.0 && is_clear && !is_misread(ratio) && prices.lacks(stated);
    }
    match echo {
        None => prices.lacks(stated),
        // The markup has the price for members, or before tax, and the page has both.
        Some(echo) if !echo.is_payable() => echo.line.abs_diff(now.line) <= 8 || now.eclipses(echo),
        // Of a range, the page shows what the selected variant or seller costs.
        Some(echo) if offer.price_max.is_some() => now.score > echo.score && !now.price.from,
        Some(echo) => now.eclipses(echo),
    }
}

/// Replaces the offer's prices with those on show.
fn take(offer: &mut Offer, sale: Sale<'_>, page: &Page<'_>) {
    clear_price(offer);
    match &sale.now.price.currency {
        Ok(shown) if offer.currency.as_deref() != Some(shown.code()) => {
            offer.clear(Field::Currency)
        }
        Err(doubt @ pricetrail_values::Doubt::Ambiguous(_)) if offer.currency.is_none() => {
            page.warn(format!("currency from {RULE}: {doubt}"));
        }
        _ => {}
    }
    set_price(offer, &sale.now.price, RULE, Some(sale.now.span));
    if let Some(regular) = sale.regular {
        offer.set(Field::RegularPrice, regular.price.amount, RULE, regular.span);
    }
}
