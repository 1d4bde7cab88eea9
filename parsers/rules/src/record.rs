//! The values read from the page, or from one match of `each`.

use pricetrail_page::{Attempt, Availability, Field, Offer, Page, PriceBasis, Span};
use pricetrail_values::{self as values, Currency, Doubt};

use crate::find::{Finder, Scope};
use crate::matched::{Found, Match};
use crate::rule::{Rule, Source};
use crate::section::{Binding, Section, Target, field_named};
use crate::typed::{Spelling, Typed};

/// The fields that describe one price, and mean nothing beside another.
pub(crate) const OF_THE_PRICE: [Field; 4] =
    [Field::Price, Field::PriceMax, Field::RegularPrice, Field::PriceBasis];

#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(crate) offer: Offer,
    /// Numbered only once the offer's place in the reading is known.
    pub(crate) attempts: Vec<Attempt>,
    /// Whether a rule gave more than a constant, as none does in a table's heading row.
    pub(crate) found_any: bool,
    vars: Vec<(String, String)>,
    /// The price shows a sign that could be several currencies, so the site's must not stand in.
    currency_in_doubt: bool,
}

impl Record {
    /// Reads a section at a match. `outer` holds the values of the page around it.
    pub(crate) fn read<'a>(
        section: &Section<'_>,
        at: &Match<'a>,
        outer: &Self,
        finder: &Finder<'a, '_>,
    ) -> Self {
        let mut record = Self::default();
        for binding in &section.0 {
            record.read_binding(binding, at, outer, finder);
        }
        record
    }

    /// An offer of automatic extraction, with the values of `own` in place of its own.
    pub(crate) fn overlay(mut offer: Offer, own: &Offer) -> Self {
        for &field in Field::ALL.iter().filter(|&&field| own.get(field).is_some()) {
            offer.clear(field);
            offer.fill(field, own);
        }
        offer.extras.retain(|extra| own.extras.iter().all(|own| own.name != extra.name));
        fill_extras(&mut offer, own);
        // Automatic extraction leaves a currency out only for a reason.
        Self { offer, currency_in_doubt: true, ..Self::default() }
    }

    /// A field, extra or var by its name in templates.
    pub(crate) fn value(&self, name: &str) -> Option<String> {
        if let Some(extra) = name.strip_prefix("extra.") {
            return self.offer.extra(extra).map(str::to_owned);
        }
        match field_named(name) {
            Some(field) => self.offer.get(field).map(|value| value.to_string()),
            None => self.vars.iter().find(|var| var.0 == name).map(|var| var.1.clone()),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.offer.sources.is_empty()
    }

    /// Takes the page's values where this record has none. `with_price` includes its price.
    pub(crate) fn inherit(&mut self, page: &Self, with_price: bool) {
        let priced_apart =
            page.offer.price.is_some() && (self.offer.price.is_some() || !with_price);
        self.currency_in_doubt |= page.currency_in_doubt && !priced_apart;
        for &field in Field::ALL {
            let doubted = field == Field::Currency && self.currency_in_doubt;
            if !(doubted || priced_apart && OF_THE_PRICE.contains(&field)) {
                self.offer.fill(field, &page.offer);
            }
        }
        fill_extras(&mut self.offer, &page.offer);
    }

    /// Adds the site's currency, and drops values that contradict the price or the departure.
    pub(crate) fn finish(&mut self, page: &Page<'_>) {
        let offer = &mut self.offer;
        for field in [Field::RegularPrice, Field::PriceMax] {
            let Some(other) = amount(offer, field) else { continue };
            let Some(price) = amount(offer, Field::Price) else { continue };
            if other < price {
                page.warn(format!("{}: {other} is below the price of {price}", field.name()));
            }
            if other <= price {
                offer.clear(field);
            }
        }
        if let (Some(start), Some(end)) = (&offer.departure_date, &offer.return_date)
            && end < start
        {
            page.warn(format!("return_date: {end} is before the departure on {start}"));
            offer.clear(Field::ReturnDate);
        }
        let priced = OF_THE_PRICE[..3].iter().any(|&field| offer.get(field).is_some());
        if let (Some(site), None) = (page.currency(), &offer.currency)
            && priced
            && !self.currency_in_doubt
        {
            offer.set(Field::Currency, site, "the site's currency", None);
        }
    }

    fn read_binding<'a>(
        &mut self,
        Binding { target, rules }: &Binding<'_>,
        at: &Match<'a>,
        outer: &Self,
        finder: &Finder<'a, '_>,
    ) {
        let (page, mut unread) = (finder.page, None);
        for rule in rules {
            let lookup = |name: &str| self.value(name).or_else(|| outer.value(name));
            let found = finder.text(rule, Scope { at, lookup: &lookup }, target.kind());
            let result = match found.as_ref().map(|found| (found, rule.mapped(&found.text))) {
                None => Err("nothing matched".to_owned()),
                Some((_, Some(""))) => Err("the map gives no value".to_owned()),
                Some((found, None)) if found.text.is_empty() => {
                    Err("the match has no text".to_owned())
                }
                Some((found, mapped)) => {
                    self.take(*target, rule, found, mapped, outer, page).map_err(|doubt| {
                        let warning =
                            format!("{}: {}: {doubt}", target.name(), quoted(&found.text));
                        match doubt {
                            // Text of another kind is what a later rule is there for.
                            Doubt::Absent(_) => {
                                unread.get_or_insert((warning, found.clone(), rule));
                            }
                            _ => page.warn(warning),
                        }
                        doubt.to_string()
                    })
                }
            };
            let taken = result.is_ok();
            if page.explaining() {
                let (text, span) =
                    found.map_or((None, None), |f| (Some(shortened(&f.text, 500)), f.span));
                let (field, rule, rejected) = (target.name(), rule.label.clone(), result.err());
                self.attempts.push(Attempt { offer: None, field, rule, text, span, rejected });
            }
            if taken {
                self.found_any |=
                    !matches!(target, Target::Var(_)) && !matches!(rule.source, Source::Constant);
                return;
            }
        }
        if let Some((warning, found, rule)) = unread {
            match (target, values::read_stock(&found.text).map(|stock| stock.availability.into())) {
                // "Sold out" where the price would stand.
                (Target::Field(Field::Price), Ok(availability)) if needs_no_price(availability) => {
                    self.offer.set(Field::Availability, availability, &rule.label, found.span);
                    self.found_any = true;
                }
                (Target::Field(Field::SeatsLeft), Ok(_)) => {}
                // A dash stands for an empty cell.
                _ if !found.text.contains(char::is_alphanumeric) => {}
                _ => page.warn(warning),
            }
        }
    }

    /// Reads a rule's text as the target's type, and keeps the value.
    fn take(
        &mut self,
        target: Target<'_>,
        rule: &Rule,
        found: &Found,
        mapped: Option<&str>,
        outer: &Self,
        page: &Page<'_>,
    ) -> Result<(), Doubt> {
        let (text, label, span) = (mapped.unwrap_or(&found.text), &rule.label, found.span);
        let field = match target {
            Target::Field(field) => field,
            Target::Extra(name) => {
                self.offer.set_extra(name, text, label, span);
                return Ok(());
            }
            Target::Var(name) => {
                self.vars.push((name.to_owned(), text.to_owned()));
                return Ok(());
            }
        };
        let stated = self.offer.currency.as_ref().or(outer.offer.currency.as_ref());
        let stated: Option<Currency> = stated.and_then(|code| code.parse().ok());
        let currency = stated.or(page.currency());
        let spelling =
            mapped.map(|_| Spelling::Machine).or(rule.spelling).unwrap_or(found.spelling);
        let Typed { value, mut implied, currency: shown } =
            target.kind().read(text, spelling, currency, page)?;
        match (field, shown, currency) {
            (Field::Price, Some(shown), _) => self.take_currency(shown, stated, label, span, page),
            (_, Some(Ok(shown)), Some(currency)) if shown != currency => {
                return Err(Doubt::Invalid(format!(
                    "it is in {shown}, and the price in {currency}"
                )));
            }
            (_, Some(_), _) => implied.clear(),
            _ => {}
        }
        self.offer.set(field, value, label, span);
        for (field, value) in implied {
            if self.offer.get(field).is_none() {
                self.offer.set(field, value, label, span);
            }
        }
        Ok(())
    }

    /// The currency that stands beside a price outranks any other.
    fn take_currency(
        &mut self,
        shown: Result<Currency, Doubt>,
        stated: Option<Currency>,
        label: &str,
        span: Option<Span>,
        page: &Page<'_>,
    ) {
        match shown {
            Ok(shown) => {
                if let Some(stated) = stated.filter(|&stated| stated != shown) {
                    page.warn(format!("currency: a price is in {shown}, not in {stated}"));
                }
                self.offer.set(Field::Currency, shown, label, span);
            }
            Err(Doubt::Absent(_)) => {}
            Err(doubt) => {
                page.warn(format!("currency: {doubt}"));
                self.offer.clear(Field::Currency);
                self.currency_in_doubt = true;
            }
        }
    }
}

/// Copies the extras that `offer` lacks from `other`.
fn fill_extras(offer: &mut Offer, other: &Offer) {
    for source in &other.sources {
        let Some(name) = source.field.strip_prefix("extra.") else { continue };
        if let (None, Some(value)) = (offer.extra(name), other.extra(name)) {
            offer.set_extra(name, value, &source.rule, source.span);
        }
    }
}

/// An amount that an offer holds, to compare as a number.
pub(crate) fn amount(offer: &Offer, field: Field) -> Option<values::Amount> {
    let (text, locale) = (offer.get(field)?.to_string(), values::Locale::default());
    values::read_price(&text, values::Notation::Machine, locale, None).ok().map(|p| p.amount)
}

/// Whether an offer's price is only the lowest of several.
pub(crate) fn is_teaser(offer: &Offer) -> bool {
    offer.price.is_some() && (offer.price_basis == PriceBasis::From || offer.price_max.is_some())
}

/// Whether sites commonly show no price for an offer in this state.
pub(crate) fn needs_no_price(availability: Availability) -> bool {
    matches!(
        availability,
        Availability::OutOfStock | Availability::OnRequest | Availability::Cancelled
    )
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, 80))
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
