//! Trying one rule at a time, with the code that applies a whole file.
//!
//! ```
//! use pricetrail_page::{Input, Mode, Page};
//! use pricetrail_rules::probe::{Arenas, Kind, Place, Probe, Query};
//!
//! let input = Input::sample("https://shop.example/cap", "<p data-cents=4990>");
//! let (page, arenas) = (Page::new(&input, Mode::Read), Arenas::default());
//! let probe = Probe::new(&page, &arenas);
//! let query = Query::parse("{ css = 'p', attr = 'data-cents', minor_units = 2 }", Kind::Amount)?;
//! let hit = probe.hits(&query, Place::Page, Kind::Amount).next().unwrap();
//! assert_eq!(probe.read(Kind::Amount, &hit.text, hit.spelling), Some("49.90".into()));
//! # Ok::<(), pricetrail_page::SelectorsError>(())
//! ```

use pricetrail_html::Node;
use pricetrail_page::{FieldValue, Json, Page};
use toml::de::DeValue;

use crate::entry::{Entry, Result, bad_syntax};
pub use crate::find::Arenas;
use crate::find::{Finder, Scope};
use crate::matched::{Found, Match};
use crate::rule::Rule;
pub use crate::typed::{Kind, Spelling};

/// One compiled rule.
pub struct Query(Rule);

impl Query {
    /// Compiles an inline table such as `{ css = "h1" }`, as a rule for a value of some `kind`.
    pub fn parse(rule: &str, kind: Kind) -> Result<Self> {
        let value = DeValue::parse(rule).map_err(bad_syntax)?;
        Rule::for_probing(Entry::root(rule, value.get_ref()), kind).map(Self)
    }
}

/// Where a rule is applied, or what it has found.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// The whole page.
    Page,
    /// An element.
    Node(Node<'a>),
    /// A part of some JSON.
    Json {
        /// The value.
        json: &'a Json,
        /// The whole that it lies in.
        root: &'a Json,
    },
}

impl<'a> Place<'a> {
    fn of(found: &Match<'a>) -> Self {
        match *found {
            Match::Node(node) | Match::Attribute(node, _) => Self::Node(node),
            Match::Json { json, root } => Self::Json { json, root },
            Match::Page | Match::Text(_) => Self::Page,
        }
    }

    fn matched(self) -> Match<'a> {
        match self {
            Self::Page => Match::Page,
            Self::Node(node) => Match::Node(node),
            Self::Json { json, root } => Match::Json { json, root },
        }
    }
}

/// A text that a rule found.
#[derive(Clone)]
pub struct Hit<'a> {
    /// The text, with its white space collapsed.
    pub text: String,
    /// How an amount in it is written.
    pub spelling: Spelling,
    /// The element or the JSON value that it comes from.
    pub place: Place<'a>,
}

/// Applies rules to one page.
pub struct Probe<'a>(Finder<'a, 'a>);

impl<'a> Probe<'a> {
    /// Each piece of JSON in `page` is parsed once, and kept in `arenas`.
    pub fn new(page: &'a Page<'a>, arenas: &'a Arenas) -> Self {
        Self(Finder::new(page, arenas))
    }

    /// The matches of a rule that stands as `each`.
    pub fn each(&self, Query(rule): &Query) -> Vec<Place<'a>> {
        self.0.each(std::slice::from_ref(rule), Scope::PAGE).iter().map(Place::of).collect()
    }

    /// The texts that a rule finds in `place`. A field takes the first.
    pub fn hits<'r>(
        &'r self,
        Query(rule): &'r Query,
        place: Place<'a>,
        kind: Kind,
    ) -> Box<dyn Iterator<Item = Hit<'a>> + 'r> {
        let matches = self.0.matches(rule, Scope { at: &place.matched(), ..Scope::PAGE }, kind);
        Box::new(matches.flat_map(move |at| {
            let place = Place::of(&at);
            self.0.texts_at(&at, rule, kind).into_iter().map(
                move |Found { text, spelling, .. }| Hit {
                    text,
                    spelling: rule.spelling.unwrap_or(spelling),
                    place,
                },
            )
        }))
    }

    /// The parent element, or the enclosing JSON object.
    pub fn above(&self, place: Place<'a>) -> Option<Place<'a>> {
        self.0.above(&place.matched()).as_ref().map(Place::of)
    }

    /// The value that a field of some `kind` takes from a text.
    pub fn read(&self, kind: Kind, text: &str, spelling: Spelling) -> Option<FieldValue> {
        let page = self.0.page;
        kind.read(text, spelling, page.currency(), page).ok().map(|typed| typed.value)
    }
}
