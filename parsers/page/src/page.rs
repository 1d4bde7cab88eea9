//! The page being read, and what has been noted about it so far.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;

use pricetrail_html::{Decoded, Document, Node, NodeId, decode, decode_plain};
use pricetrail_values::{self as values, Currency, Date, Doubt, Locale, Notation, Price};
use url::Url;

use crate::json::JsonError;
use crate::{Attempt, Input, Json, Mode, Offer, Outcome, Reading, Span};

/// A table of a thousand doubtful rows should not give a thousand warnings.
const MAX_WARNINGS: usize = 50;

/// One captured page. Each view of it is made on first use, and only once.
pub struct Page<'a> {
    input: &'a Input,
    mode: Mode,
    locale: Locale,
    currency: Option<Currency>,
    decoded: OnceCell<Decoded<'a>>,
    document: OnceCell<Document<'a>>,
    json: OnceCell<Result<Json, JsonError>>,
    base: OnceCell<Option<Url>>,
    pub(crate) scripts: OnceCell<Vec<NodeId>>,
    pub(crate) json_ld: OnceCell<Vec<Json>>,
    pub(crate) flight: OnceCell<Vec<Json>>,
    warnings: RefCell<Vec<String>>,
    attempts: RefCell<Vec<Attempt>>,
}

impl<'a> Page<'a> {
    /// Wraps the host's input, at almost no cost.
    pub fn new(input: &'a Input, mode: Mode) -> Self {
        Self {
            input,
            mode,
            locale: input.locale.as_ref().and_then(|tag| tag.parse().ok()).unwrap_or_default(),
            currency: input.currency.as_ref().and_then(|code| code.parse().ok()),
            decoded: OnceCell::new(),
            document: OnceCell::new(),
            json: OnceCell::new(),
            base: OnceCell::new(),
            scripts: OnceCell::new(),
            json_ld: OnceCell::new(),
            flight: OnceCell::new(),
            warnings: RefCell::default(),
            attempts: RefCell::default(),
        }
    }

    /// The capture as the host gave it: URLs, status, context and so on.
    pub fn input(&self) -> &'a Input {
        self.input
    }

    /// Why the host calls.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// A response header, named in lower case.
    pub fn header(&self, name: &str) -> Option<&'a str> {
        self.input.headers.iter().find(|header| header.name == name).map(|header| &*header.value)
    }

    /// The locale that prices and dates are read in: the site's, unless it was overridden.
    pub fn locale(&self) -> Locale {
        self.locale
    }

    /// Overrides the site's locale.
    pub fn set_locale(&mut self, locale: Locale) {
        self.locale = locale;
    }

    /// The site's currency, unless it was overridden.
    pub fn currency(&self) -> Option<Currency> {
        self.currency
    }

    /// Overrides the site's currency.
    pub fn set_currency(&mut self, currency: Currency) {
        self.currency = Some(currency);
    }

    /// The day of the capture, in UTC.
    pub fn captured_on(&self) -> Option<Date> {
        let mut parts = self.input.captured_at.get(..10)?.split('-');
        let year = parts.next()?.parse().ok()?;
        Date::new(year, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?).ok()
    }

    /// Reads the one price in `text`, by this page's locale and currency.
    pub fn read_price(&self, text: &str, notation: Notation) -> Result<Price, Doubt> {
        values::read_price(text, notation, self.locale, self.currency)
    }

    /// Reads a date or a range in `text`, by this page's locale and the day of its capture.
    pub fn read_dates(&self, text: &str) -> Result<values::Dates, Doubt> {
        values::read_dates(text, self.locale, self.captured_on())
    }

    /// Whether the body opens as a JSON object or array, perhaps as the argument of a JSONP call.
    /// Content types mislead too often to ask.
    pub fn is_json(&self) -> bool {
        json_range(self.text().as_bytes()).is_some()
    }

    /// The body as text. Every span counts its bytes.
    pub fn text(&self) -> &str {
        &self.decoded().text
    }

    fn decoded(&self) -> &Decoded<'a> {
        self.decoded.get_or_init(|| {
            let (body, content_type) = (&self.input.body, self.header("content-type"));
            // A `<meta charset>` inside a JSON string says nothing about the JSON.
            match json_range(body) {
                Some(_) => decode_plain(body, content_type),
                None => decode(body, content_type),
            }
        })
    }

    /// The body as an HTML tree.
    pub fn document(&self) -> &Document<'a> {
        self.document.get_or_init(|| Document::parse(self.decoded().text.clone()))
    }

    /// The tree's root, to select from.
    pub fn root(&self) -> Node<'_> {
        self.document().root()
    }

    /// The body as JSON.
    pub fn json(&self) -> Result<&Json, JsonError> {
        let parse = || {
            let range = json_range(self.text().as_bytes()).unwrap_or(0..self.text().len());
            Json::parse(&self.text()[range.clone()], range.start)
        };
        self.json.get_or_init(parse).as_ref().map_err(|error| *error)
    }

    /// Parses JSON found at `place` in the page, such as an attribute's value. `text` is that
    /// place with its escapes decoded; the values' spans still point into the page.
    pub fn json_in(&self, text: &str, place: Span) -> Result<Json, JsonError> {
        let mut json = Json::parse(text, 0).or_else(|_| Json::parse_literal(&text.into(), 0, 0))?;
        json.relocate(text, self.text().get(place.range()).unwrap_or_default(), place);
        Ok(json)
    }

    /// Makes a link absolute, as a browser would, `<base>` included. Gives nothing for an empty
    /// link, or one that is not `http` or `https`.
    pub fn resolve(&self, link: &str) -> Option<String> {
        if link.trim().is_empty() {
            return None;
        }
        let url = match Url::parse(link) {
            Err(url::ParseError::RelativeUrlWithoutBase) => self.base()?.join(link),
            absolute => absolute,
        };
        url.ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
    }

    fn base(&self) -> Option<&Url> {
        let find = || {
            let own = Url::parse(&self.input.final_url).ok();
            if self.is_json() {
                return own;
            }
            let href = self.document().elements_named("base").find_map(|base| base.attr("href"));
            href.and_then(|href| Url::options().base_url(own.as_ref()).parse(&href).ok()).or(own)
        };
        self.base.get_or_init(find).as_ref()
    }

    /// Notes a doubt for the reading. A repeated warning is given once.
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    /// Whether attempts are wanted.
    pub fn explaining(&self) -> bool {
        self.mode == Mode::Explain
    }

    /// Records a rule that was tried. `attempt` runs only when the host asks for an explanation.
    pub fn attempt(&self, attempt: impl FnOnce() -> Attempt) {
        if self.explaining() {
            let attempt = attempt();
            self.attempts.borrow_mut().push(attempt);
        }
    }

    /// Makes a reading with no follow-ups, and moves the warnings and attempts so far into it.
    pub fn reading(&self, outcome: Outcome, offers: Vec<Offer>) -> Reading {
        let noted = self.warnings.take();
        let mut seen = BTreeSet::new();
        let mut distinct = noted.iter().filter(|warning| seen.insert(*warning));
        let mut warnings: Vec<_> = distinct.by_ref().take(MAX_WARNINGS).cloned().collect();
        if let more @ 1.. = distinct.count() {
            warnings.push(format!("and {more} more warnings"));
        }
        Reading {
            outcome,
            offers,
            follow_ups: Vec::new(),
            warnings,
            encoding: self.decoded().encoding.to_owned(),
            attempts: self.attempts.take(),
        }
    }
}

/// Where the JSON stands, in a body that is JSON or JSONP.
fn json_range(body: &[u8]) -> Option<Range<usize>> {
    const LONGEST_CALLBACK: usize = 128;
    let opens = |text: &[u8]| matches!(text.trim_ascii_start().first(), Some(b'{' | b'['));
    let text = body.trim_ascii_start();
    if opens(text) {
        return Some(0..body.len());
    }
    // Servers put an empty comment before the call, against a trick with Flash.
    let call = text.strip_prefix(b"/**/").unwrap_or(text).trim_ascii_start();
    let is_of_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
    let name = call.iter().take(LONGEST_CALLBACK).take_while(is_of_name).count();
    let argument = call[name..].strip_prefix(b"(").filter(|rest| name > 0 && opens(rest))?;
    let closed = argument.trim_ascii_end();
    let json = closed.strip_suffix(b";").unwrap_or(closed).strip_suffix(b")").unwrap_or(argument);
    let start = body.len() - argument.len();
    Some(start..start + json.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input(body: &str) -> Input {
        Input::sample("https://shop.example/a/b?c", body)
    }

    #[test]
    fn links_resolve_against_the_first_base() {
        let input = input("<base target=_top><base href='/x/'><base href='/y/'>");
        let page = Page::new(&input, Mode::Read);
        assert_eq!(page.resolve(" z?q=ä ").unwrap(), "https://shop.example/x/z?q=%C3%A4");
        assert_eq!(page.resolve("//cdn.example/i.png").unwrap(), "https://cdn.example/i.png");
        assert_eq!(page.resolve("javascript:void(0)"), None);
        assert_eq!(page.resolve(""), None);
    }

    #[test]
    fn json_in_an_attribute_keeps_its_place() {
        let input =
            input("<p data-x='{&quot;n&quot;:&quot;A &amp; B&quot;,&#34;price&#34;:9.50}'>");
        let page = Page::new(&input, Mode::Read);
        let node = page.document().elements().last().unwrap();
        let place = node.attr_span("data-x").unwrap().into();
        let json = page.json_in(&node.attr("data-x").unwrap(), place).unwrap();
        assert_eq!(&page.text()[json.get("price").unwrap().span.range()], "9.50");
        assert_eq!(&page.text()[json.get("n").unwrap().span.range()], "A &amp; B");
    }

    #[test]
    fn a_json_body_may_have_a_byte_order_mark() {
        let input = input("\u{feff} {\"a\": 1}");
        let page = Page::new(&input, Mode::Read);
        assert!(page.is_json());
        assert_eq!(page.json().unwrap().to_string(), r#"{"a":1}"#);
    }

    #[test]
    fn warnings_are_distinct_and_bounded() {
        let input = input("");
        let page = Page::new(&input, Mode::Read);
        (0..200).for_each(|n| page.warn(format!("doubt {}", n / 2)));
        let warnings = page.reading(Outcome::Offers, Vec::new()).warnings;
        assert_eq!(warnings[..2], ["doubt 0", "doubt 1"]);
        assert_eq!(warnings[MAX_WARNINGS..], ["and 50 more warnings"]);
    }
}
