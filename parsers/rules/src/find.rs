//! Applying a rule to a page: its matches, and their text.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::iter::{empty, once};
use std::ops::Range;

use pricetrail_html::{Document, Node, collapse_whitespace, unescape};
use pricetrail_page::json::{JsonError, Value};
use pricetrail_page::{Json, Page, Span};
use typed_arena::Arena;

use crate::JsonPath;
use crate::matched::{Found, Match, Matches};
use crate::rule::{Part, Rule, Source};
use crate::template::Lookup;
use crate::text::{at_midnight, attribute, loose, node_text, xpath_matches};
use crate::typed::{Kind, Spelling};

/// Where a rule is applied, and the values that its template may use.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'s, 'a> {
    pub(crate) at: &'s Match<'a>,
    pub(crate) lookup: Lookup<'s>,
}

impl Scope<'_, '_> {
    /// The whole page, before any value is read.
    pub(crate) const PAGE: Self = Self { at: &Match::Page, lookup: &|_| None };
}

/// Names JSON that was parsed from a part of the capture.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Embedded {
    State(String),
    At(u32, u32),
    Context,
}

/// Holds the JSON and markup that rules parse, for as long as their matches live.
#[derive(Default)]
pub struct Arenas {
    json: OnceCell<Arena<Json>>,
    html: OnceCell<Arena<Document<'static>>>,
}

/// Applies rules to one page, and parses each piece of JSON in it once.
pub(crate) struct Finder<'a, 'p> {
    pub(crate) page: &'a Page<'p>,
    /// Set when a rule asked for the body as JSON, and it is broken JSON.
    pub(crate) broken: Cell<Option<JsonError>>,
    /// The page's JSON-LD, once a rule has asked for it.
    json_ld: Cell<&'a [Json]>,
    arenas: &'a Arenas,
    /// The tree of each JSON string that was read as HTML.
    fragments: RefCell<BTreeMap<*const Json, &'a Document<'a>>>,
    /// For each such tree, where its string stands in the page.
    places: RefCell<BTreeMap<*const Document<'a>, Option<Span>>>,
    fragment_starts: RefCell<BTreeSet<u32>>,
    parsed: RefCell<BTreeMap<Embedded, &'a [Json]>>,
    /// For each value under a root that was climbed in: its container, and its name there.
    parents: RefCell<BTreeMap<*const Json, (&'a Json, Option<&'a str>)>>,
}

impl<'a, 'p> Finder<'a, 'p> {
    pub(crate) fn new(page: &'a Page<'p>, arenas: &'a Arenas) -> Self {
        let (broken, json_ld, parsed, parents) = Default::default();
        let (fragments, places, fragment_starts) = Default::default();
        Self { page, broken, json_ld, arenas, fragments, places, fragment_starts, parsed, parents }
    }

    /// Whether any of the rules finds something. `null` and `false` are nothing.
    pub(crate) fn test(&self, rules: &[Rule], scope: Scope<'_, 'a>) -> bool {
        rules.iter().any(|rule| self.witness(rule, scope).is_some())
    }

    /// The matches of the first rule that has any. A rule's `regex` picks among them by their
    /// text, and an array stands for its items.
    pub(crate) fn each(&self, rules: &[Rule], scope: Scope<'_, 'a>) -> Vec<Match<'a>> {
        let all = |rule: &Rule| -> Vec<_> {
            let opened = self.matches(rule, scope, Kind::Text).flat_map(|found| match found {
                Match::Json { json, root } => {
                    json.items().iter().map(|json| Match::Json { json, root }).collect()
                }
                other => vec![other],
            });
            opened.filter(|found| self.passes_regex(rule, found)).collect()
        };
        rules.iter().map(all).find(|matches| !matches.is_empty()).unwrap_or_default()
    }

    /// A rule's text for a field: that of its first match, or of the first that its `regex` fits.
    /// A later match is as likely to belong to another product, so an empty one is not passed over.
    pub(crate) fn text(&self, rule: &Rule, scope: Scope<'_, 'a>, kind: Kind) -> Option<Found> {
        if let Some(value) = &rule.value {
            let span = self.span_of(&self.witness(rule, scope)?);
            return Some(Found { text: value.clone(), span, spelling: Spelling::Machine });
        }
        let mut texts = self.texts(rule, scope, kind);
        let Some(separator) = &rule.join else {
            return texts.next().map(|found| at_midnight(found, rule.utc_offset));
        };
        texts.filter(|found| !found.text.is_empty()).reduce(|mut all, next| {
            all.text.extend([separator.as_str(), &next.text]);
            let cover =
                |(a, b): (Span, Span)| Span { start: a.start.min(b.start), end: a.end.max(b.end) };
            Found { span: all.span.zip(next.span).map(cover), ..all }
        })
    }

    /// The text of every match, or every part of them that the rule's `regex` fits.
    pub(crate) fn texts<'r>(
        &'r self,
        rule: &'r Rule,
        scope: Scope<'_, 'a>,
        kind: Kind,
    ) -> Matches<'r, Found> {
        let matches = self.matches(rule, scope, kind);
        Box::new(matches.flat_map(move |at| self.texts_at(&at, rule, kind)))
    }

    /// The text of one match, or the parts of it that the rule's `regex` fits.
    pub(crate) fn texts_at(&self, at: &Match<'a>, rule: &Rule, kind: Kind) -> Vec<Found> {
        let found = self.text_of(at, rule, kind);
        let tidy = |found: Found| Found { text: collapse_whitespace(&found.text), ..found };
        let Some(regex) = &rule.regex else { return vec![tidy(found)] };
        let limit = if rule.join.is_some() || kind == Kind::Link { usize::MAX } else { 1 };
        regex.parts(&found.text).take(limit).map(|part| tidy(self.narrow(&found, part))).collect()
    }

    fn witness(&self, rule: &Rule, scope: Scope<'_, 'a>) -> Option<Match<'a>> {
        self.matches(rule, scope, Kind::Text).find(|found| match found {
            _ if rule.regex.is_some() => self.passes_regex(rule, found),
            Match::Json { json, .. } => !matches!(json.value, Value::Null | Value::Bool(false)),
            _ => true,
        })
    }

    fn passes_regex(&self, rule: &Rule, found: &Match<'a>) -> bool {
        let text = || self.text_of(found, rule, Kind::Text).text;
        rule.regex.as_ref().is_none_or(|regex| regex.is_match(&text()))
    }

    /// All that a rule selects, before its `regex`.
    pub(crate) fn matches<'r>(
        &'r self,
        rule: &'r Rule,
        scope: Scope<'_, 'a>,
        kind: Kind,
    ) -> Matches<'r, Match<'a>> {
        let Some(at) = (0..rule.up).try_fold(scope.at.clone(), |at, _| self.above(&at)) else {
            return Box::new(empty());
        };
        let sources = |at| self.sources(&rule.source, at, scope.lookup, kind);
        let mut matches = match &rule.html {
            None => sources(at),
            Some(path) => {
                let strings = self.query(path, at, rule).into_iter();
                let roots = strings.filter_map(|string| self.fragment(&string));
                Box::new(roots.map(sources).collect::<Vec<_>>().into_iter().flatten())
            }
        };
        if let Some(name) = &rule.attr {
            matches = Box::new(matches.filter_map(move |found| match found {
                Match::Node(node) => {
                    Some(Match::Attribute(node, self.placed(node, attribute(node, name)?)))
                }
                _ => None,
            }));
        }
        let Some(path) = &rule.path else { return matches };
        Box::new(matches.flat_map(move |found| self.query(path, found, rule)))
    }

    fn query(&self, path: &JsonPath, found: Match<'a>, rule: &Rule) -> Vec<Match<'a>> {
        let within =
            |json, root| path.query(json).into_iter().map(move |json| Match::Json { json, root });
        match found {
            Match::Json { json, root } => within(json, root).collect(),
            other => self.json_of(&other, rule).iter().flat_map(|j| within(j, j)).collect(),
        }
    }

    /// The root of the markup in a JSON string.
    fn fragment(&self, string: &Match<'a>) -> Option<Match<'a>> {
        let Match::Json { json, .. } = *string else { return None };
        let markup = json.as_str()?;
        let parse = || {
            // Outside a table, the standard drops the tags of rows and cells.
            let opening = markup.trim_start().get(..3).unwrap_or_default().to_ascii_lowercase();
            let is_of_table = ["<tr", "<td", "<th", "<tb"].contains(&opening.as_str());
            let markup = if is_of_table { format!("<table>{markup}") } else { markup.to_owned() };
            let document =
                &*self.arenas.html.get_or_init(Arena::new).alloc(Document::parse(markup));
            let place = self.span_of(string);
            self.places.borrow_mut().insert(document, place);
            self.fragment_starts.borrow_mut().extend(place.map(|place| place.start));
            document
        };
        Some(Match::Node(self.fragments.borrow_mut().entry(json).or_insert_with(parse).root()))
    }

    /// Where the JSON string stands that `node` was parsed from, if it is not of the page's tree.
    fn fragment_place(&self, node: Node<'a>) -> Option<Option<Span>> {
        self.places.borrow().get(&std::ptr::from_ref(node.document())).copied()
    }

    /// A text from `node`, with a span that is one of the page.
    fn placed(&self, node: Node<'a>, found: Found) -> Found {
        Found { span: self.fragment_place(node).unwrap_or(found.span), ..found }
    }

    fn span_of(&self, found: &Match<'a>) -> Option<Span> {
        match found {
            Match::Page => None,
            Match::Node(node) => self.fragment_place(*node).unwrap_or(Some(node.span().into())),
            // JSON from a header or a context has no place in the page.
            Match::Json { json, .. } => Some(json.span).filter(|span| span.end > 0),
            Match::Attribute(_, found) | Match::Text(found) => found.span,
        }
    }

    fn sources<'r>(
        &'r self,
        source: &'r Source,
        at: Match<'a>,
        lookup: Lookup<'_>,
        kind: Kind,
    ) -> Matches<'r, Match<'a>> {
        let (page, input) = (self.page, self.page.input());
        let node = || if let Match::Node(node) = at { node } else { page.root() };
        let whole = |json| Match::Json { json, root: json };
        let text = match source {
            Source::Here => return Box::new(once(at)),
            Source::Constant => Some(String::new()),
            Source::Css(selector) => return Box::new(node().select(selector).map(Match::Node)),
            Source::XPath(xpath) => {
                let from = node();
                return Box::new(xpath_matches(xpath.evaluate(from)).map(
                    move |found| match found {
                        Match::Text(found) => Match::Text(self.placed(from, found)),
                        other => other,
                    },
                ));
            }
            Source::JsonLd(kind) => {
                self.json_ld.set(page.json_ld());
                return Box::new(of_type(page.json_ld(), kind).into_iter());
            }
            Source::Script(name) => {
                let state = self.cached(Embedded::State(name.clone()), &|| page.state(name));
                return Box::new(state.iter().map(whole));
            }
            Source::Context(name) => {
                let parse = || input.context.iter().flat_map(|text| Json::parse(text, 0)).collect();
                let context = self.cached(Embedded::Context, &parse).first();
                let text = context.and_then(|context| context.get(name)?.text());
                return Box::new(text.map(|text| loose(text, Spelling::Either)).into_iter());
            }
            Source::Header(name) => page.header(name).map(str::to_owned),
            Source::Template(template) => match kind {
                Kind::Link | Kind::Image => template.url(lookup).ok(),
                _ => template.text(lookup).ok(),
            },
            Source::Part(Part::Url) => Some(input.request_url.clone()),
            Source::Part(Part::FinalUrl) => Some(input.final_url.clone()),
            Source::Part(Part::Status) => Some(input.status.to_string()),
            Source::Part(Part::Key) => match at {
                Match::Json { json, root } => {
                    self.parent(json, root).and_then(|p| p.1).map(Into::into)
                }
                _ => None,
            },
            Source::Part(Part::Body) => {
                let (text, span) = (page.text().to_owned(), Some((0..page.text().len()).into()));
                return Box::new(once(Match::Text(Found {
                    text,
                    span,
                    spelling: Spelling::Either,
                })));
            }
        };
        Box::new(text.map(|text| loose(text, Spelling::Either)).into_iter())
    }

    fn text_of(&self, found: &Match<'a>, rule: &Rule, kind: Kind) -> Found {
        match found {
            Match::Page if self.page.is_json() => {
                Found { text: self.page.text().to_owned(), span: None, spelling: Spelling::Either }
            }
            Match::Page => node_text(self.page.root(), rule, kind),
            Match::Node(node) => self.placed(*node, node_text(*node, rule, kind)),
            Match::Attribute(_, found) | Match::Text(found) => found.clone(),
            Match::Json { json, root } => {
                let text = json.text().unwrap_or_default();
                let marked_up =
                    self.json_ld.get().as_ptr_range().contains(&std::ptr::from_ref(*root));
                let machine = json.as_number().is_some() || marked_up && rule.regex.is_none();
                Found {
                    text: if marked_up { unescape(text).into_owned() } else { text.to_owned() },
                    span: self.span_of(found),
                    spelling: if machine { Spelling::Machine } else { Spelling::Either },
                }
            }
        }
    }

    /// The JSON that the body, a script, an element or an attribute holds.
    fn json_of(&self, found: &Match<'a>, rule: &Rule) -> &'a [Json] {
        let page = self.page;
        let parse = || match found {
            Match::Node(script)
                if script.name() == "script" && self.fragment_place(*script).is_none() =>
            {
                page.script_json(*script).unwrap_or_default()
            }
            _ => {
                let Found { text, span, .. } = self.text_of(found, rule, Kind::Text);
                page.json_in(&text, span.unwrap_or((0..0).into())).into_iter().collect()
            }
        };
        // All that is inside one fragment shares its span, which so names no single piece of JSON.
        let is_own = |span: &Span| !self.fragment_starts.borrow().contains(&span.start);
        match (found, self.span_of(found).filter(is_own)) {
            (Match::Page, _) if !page.is_json() => &[],
            (Match::Page, _) => {
                self.broken.set(page.json().err());
                page.json().map(std::slice::from_ref).unwrap_or_default()
            }
            (_, Some(span)) => self.cached(Embedded::At(span.start, span.end), &parse),
            (_, None) => self.keep(parse()),
        }
    }

    fn cached(&self, key: Embedded, parse: &dyn Fn() -> Vec<Json>) -> &'a [Json] {
        self.parsed.borrow_mut().entry(key).or_insert_with(|| self.keep(parse()))
    }

    fn keep(&self, values: Vec<Json>) -> &'a [Json] {
        self.arenas.json.get_or_init(Arena::new).alloc_extend(values)
    }

    /// The parent element, or the enclosing JSON object.
    pub(crate) fn above(&self, at: &Match<'a>) -> Option<Match<'a>> {
        match *at {
            Match::Node(node) => node.parent().map(Match::Node),
            Match::Json { json, root } => {
                let parent = |json: &&'a Json| self.parent(json, root).map(|parent| parent.0);
                let json = std::iter::successors(parent(&json), parent).find(|j| j.is_object())?;
                Some(Match::Json { json, root })
            }
            _ => None,
        }
    }

    fn parent(&self, json: &'a Json, root: &'a Json) -> Option<(&'a Json, Option<&'a str>)> {
        let (mut parents, address) = (self.parents.borrow_mut(), std::ptr::from_ref);
        if !parents.contains_key(&address(root.children().next()?)) {
            for parent in root.descendants() {
                let mut names = parent.members().iter().map(|(name, _)| &**name);
                for child in parent.children() {
                    parents.insert(address(child), (parent, names.next()));
                }
            }
        }
        parents.get(&address(json)).copied()
    }

    /// A part of a text, with its own span where the page spells it in just one place.
    fn narrow(&self, found: &Found, part: Range<usize>) -> Found {
        let text = &found.text[part.clone()];
        let span = found.span.map(|span| {
            let written = self.page.text().get(span.range()).unwrap_or_default();
            let verbatim =
                written.len() == found.text.len() && written.get(part.clone()) == Some(text);
            let only = || written.find(text).filter(|&at| written.rfind(text) == Some(at));
            let start =
                verbatim.then_some(part.start).or_else(only).map(|at| at + span.start as usize);
            start.map_or(span, |start| (start..start + text.len()).into())
        });
        Found { text: text.to_owned(), span, spelling: found.spelling }
    }
}

/// The JSON-LD nodes of a type that stand least deep, so that a product's related products are
/// left out. `*` is any type.
fn of_type<'a>(roots: &'a [Json], wanted: &str) -> Vec<Match<'a>> {
    let is_wanted = |kind: &Json| {
        let name = kind.as_str().and_then(|kind| kind.rsplit(['/', ':']).next());
        name.is_some_and(|name| wanted == "*" || name.eq_ignore_ascii_case(wanted))
    };
    let mut level = Vec::new();
    for root in roots {
        let graph = root.get("@graph").map(Json::items).unwrap_or_default();
        level.extend(once(root).chain(graph).map(|json| (json, root)));
    }
    while !level.is_empty() {
        let typed =
            |json: &Json| json.get("@type").is_some_and(|t| t.items().iter().any(is_wanted));
        let found = level.iter().filter(|(json, _)| typed(json));
        let found: Vec<_> = found.map(|&(json, root)| Match::Json { json, root }).collect();
        if !found.is_empty() {
            return found;
        }
        let below = |(json, root): (&'a Json, &'a Json)| {
            let members = json.members().iter().filter(|(name, _)| &**name != "@graph");
            members.flat_map(|(_, value)| value.items()).map(move |json| (json, root))
        };
        level = level.into_iter().flat_map(below).collect();
    }
    Vec::new()
}
