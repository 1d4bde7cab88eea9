//! Turns what a source says into an offer's fields.

use pricetrail_html::{collapse_whitespace, unescape};
use pricetrail_page::{
    Attempt, Availability, Field, Json, Offer, Page, PriceBasis, PriceUnit, Span,
};
use pricetrail_values::{
    Amount, Currency, Doubt, Locale, Mention, Notation, Price, mentions, read_currency,
    read_duration, read_gtin, read_price, read_stock,
};

use crate::shown::codes::without_label;
use crate::survey::Survey;

/// A longer text is a description in the wrong place, not a name or a code.
const LONGEST_TEXT: usize = 1000;

/// A value as a source has it.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'t> {
    pub(crate) text: &'t str,
    pub(crate) span: Option<Span>,
    /// How it is written, if it is an amount.
    pub(crate) notation: Notation,
}

impl<'t> Raw<'t> {
    pub(crate) fn machine(text: &'t str, span: impl Into<Option<Span>>) -> Self {
        Self { text, span: span.into(), notation: Notation::Machine }
    }

    /// A JSON string, number or truth value that is not blank.
    pub(crate) fn json(json: &'t Json) -> Option<Self> {
        json.text().filter(|text| !text.trim().is_empty()).map(|t| Self::machine(t, json.span))
    }

    pub(crate) fn in_notation(self, notation: Notation) -> Self {
        Self { notation, ..self }
    }
}

/// Reads values by what is known of the site, or failing that, by what the page gives away.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'r, 'p> {
    pub(crate) page: &'r Page<'p>,
    /// The currency that settles signs such as `$`.
    pub(crate) currency: Option<Currency>,
    /// Whether that currency is the page's active one or the site's, and so no guess.
    is_known: bool,
}

impl<'r, 'p> Reader<'r, 'p> {
    pub(crate) fn new(page: &'r Page<'p>, survey: &Survey<'_>) -> Self {
        let active = survey.active_currency.as_ref().and_then(|found| found.text.parse().ok());
        let known = active.or(page.currency());
        Self {
            page,
            currency: known.or_else(|| likely_currency(page, survey)),
            is_known: known.is_some(),
        }
    }

    /// Takes the currency that the sources state, where the site has none.
    pub(crate) fn with_currency_of(self, sources: &[Vec<Offer>]) -> Self {
        let stated =
            sources.iter().flatten().find_map(|offer| offer.currency.as_ref()?.parse().ok());
        Self { currency: stated.filter(|_| !self.is_known).or(self.currency), ..self }
    }

    /// Whether visible text has a number with a currency sign.
    pub(crate) fn has_money(&self, text: &str) -> bool {
        pricetrail_values::has_money(text, self.page.locale(), self.currency)
    }

    /// Every amount in visible text.
    pub(crate) fn mentions(&self, text: &str) -> Vec<Mention> {
        mentions(text, self.page.locale(), self.currency)
    }

    /// Sets `field` from a source's value, unless the offer has it. A value that cannot be read
    /// leaves the field empty and says why.
    pub(crate) fn put(&self, offer: &mut Offer, field: Field, raw: Option<Raw<'_>>, rule: &str) {
        let Some(raw) = raw.filter(|_| offer.source(field).is_none()) else { return };
        let Err(doubt) = self.read(offer, field, raw, rule) else { return };
        // A zero in place of a regular price is how shops say that there is none.
        if field != Field::RegularPrice && !matches!(doubt, Doubt::Absent(_)) {
            self.page.warn(format!("{} from {rule}: {doubt}", field.name()));
        }
        self.page.attempt(|| Attempt {
            offer: None,
            field: field.name().to_owned(),
            rule: rule.to_owned(),
            text: Some(raw.text.to_owned()),
            span: raw.span,
            rejected: Some(doubt.to_string()),
        });
    }

    fn read(&self, offer: &mut Offer, field: Field, raw: Raw<'_>, rule: &str) -> Result<(), Doubt> {
        let Raw { text, span, notation } = raw;
        if text.len() > LONGEST_TEXT {
            return Err(Doubt::Invalid(format!("the value is over {LONGEST_TEXT} bytes long")));
        }
        let locale = self.page.locale();
        let price = || {
            let price = read_price(&unescape(text), notation, locale, self.currency)?;
            let placeholder = || Doubt::Invalid("a price of zero is a placeholder".into());
            Some(price).filter(|price| !price.amount.is_zero()).ok_or_else(placeholder)
        };
        match field {
            Field::Price => set_price(offer, &price()?, rule, span),
            Field::PriceMax | Field::RegularPrice => offer.set(field, price()?.amount, rule, span),
            Field::Currency => {
                offer.set(field, read_currency(text, locale, self.currency)?, rule, span);
            }
            Field::Availability => {
                let stock = read_stock(text)?;
                offer.set(field, Availability::from(stock.availability), rule, span);
            }
            Field::DepartureDate | Field::ReturnDate => {
                offer.set(field, self.page.read_dates(text)?.start, rule, span);
            }
            Field::DurationDays => offer.set(field, read_duration(text)?, rule, span),
            Field::SeatsLeft => {
                offer.set(field, read_stock(text)?.left.ok_or(Doubt::Absent("count"))?, rule, span);
            }
            Field::Gtin => offer.set(field, read_gtin(text)?, rule, span),
            Field::Url | Field::Image => {
                let url = self.page.resolve(&unescape(text)).ok_or(Doubt::Absent("URL"))?;
                offer.set(field, url, rule, span);
            }
            Field::Sku => {
                let text = clean(text).ok_or(Doubt::Absent("value"))?;
                offer.set(field, without_label(&text), rule, span);
            }
            _ => offer.set(field, clean(text).ok_or(Doubt::Absent("value"))?, rule, span),
        }
        Ok(())
    }
}

/// Sets the price, and all else that its text says.
pub(crate) fn set_price(offer: &mut Offer, price: &Price, rule: &str, span: Option<Span>) {
    offer.set(Field::Price, price.amount, rule, span);
    if let Some(max) = price.max {
        offer.set(Field::PriceMax, max, rule, span);
    }
    qualify_price(offer, price, rule, span);
}

/// Sets what a price's text says about it: its basis, unit and currency.
pub(crate) fn qualify_price(offer: &mut Offer, price: &Price, rule: &str, span: Option<Span>) {
    if price.from || price.max.is_some() {
        offer.set(Field::PriceBasis, PriceBasis::From, rule, span);
    }
    if let Some(unit) = price.unit {
        offer.set(Field::PriceUnit, PriceUnit::from(unit), rule, span);
    }
    if let (Ok(currency), None) = (&price.currency, &offer.currency) {
        offer.set(Field::Currency, *currency, rule, span);
    }
}

/// The amount in one of an offer's three money fields.
pub(crate) fn amount(field: &Option<String>) -> Option<Amount> {
    field.as_ref()?.parse().ok()
}

/// Text without entities or spare white space. Nothing for what templates print in place of it.
fn clean(text: &str) -> Option<String> {
    let text = collapse_whitespace(&unescape(text));
    let placeholders = ["", "-", "n/a", "null", "undefined", "false", "default title"];
    let is_template = text.contains("{{") || text.starts_with("${");
    (!is_template && !placeholders.iter().any(|p| text.eq_ignore_ascii_case(p))).then_some(text)
}

/// The currency of the host's country or the page's language.
fn likely_currency(page: &Page<'_>, survey: &Survey<'_>) -> Option<Currency> {
    let in_country = |country| Locale::default().in_region(country).currency();
    let given = page.locale().currency().or_else(|| in_country(page.input().country.as_ref()?));
    given.or_else(|| in_country(survey.address.country()?)).or_else(|| {
        let language: Option<Locale> = survey.language.as_ref().and_then(|tag| tag.parse().ok());
        // Templates everywhere say en-US, so dollars must be named on the page.
        let named = || memchr::memmem::find(page.text().as_bytes(), b"USD").is_some();
        language?.currency().filter(|currency| currency.code() != "USD" || named())
    })
}
