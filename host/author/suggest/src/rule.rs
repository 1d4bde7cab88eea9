//! The kinds of rule that are proposed, and what each would find.

use pricetrail_html::{Node, Selector, collapse_whitespace};
use pricetrail_values::Notation;
use serde_json::Value;

use crate::sheet::{Scope, Sheet};
use crate::value::Kind;

/// One step of a JSONPath.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Name(String),
    Index(usize),
    Any,
}

/// A rule of a selectors file. `docs/reference/selectors.md` says what its keys mean.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rule {
    pub(crate) css: Option<String>,
    pub(crate) script: Option<String>,
    pub(crate) attr: Option<String>,
    pub(crate) own_text: bool,
    pub(crate) json: Option<Vec<Step>>,
    /// The fixed texts before and after the value, which become a `regex`.
    pub(crate) label: Option<(String, String)>,
    pub(crate) cents: bool,
}

/// A text that a rule found.
pub(crate) struct Hit<'a> {
    pub(crate) text: String,
    pub(crate) notation: Notation,
    /// The element, or the JSON container, that holds it.
    pub(crate) within: Scope<'a>,
}

impl Rule {
    pub(crate) fn css(css: String) -> Self {
        Self { css: Some(css), ..Self::default() }
    }

    /// Its matches as `each`, each with the JSON container that it lies in.
    pub(crate) fn matches<'a>(
        &self,
        sheet: &'a Sheet,
        scope: Scope<'a>,
    ) -> Vec<(Scope<'a>, Scope<'a>)> {
        let Some(path) = &self.json else {
            let nodes = self.nodes(sheet, scope, usize::MAX);
            return nodes.into_iter().map(|node| (Scope::Node(node), scope)).collect();
        };
        let holds = |start: &Self| {
            (&start.css, &start.script, &start.attr) == (&self.css, &self.script, &self.attr)
        };
        let mut found: Vec<(&Value, &Value)> = match scope {
            Scope::Json(json) => vec![(json, json)],
            Scope::Node(_) => Vec::new(),
            Scope::Page => sheet
                .json
                .iter()
                .filter(|(start, _)| holds(start))
                .map(|(_, json)| (json, json))
                .collect(),
        };
        for step in path {
            let below = |(json, _): (&'a Value, _)| {
                let children: Vec<&Value> = match (step, json) {
                    (Step::Name(name), _) => json.get(name).into_iter().collect(),
                    (Step::Index(index), _) => json.get(index).into_iter().collect(),
                    (Step::Any, Value::Array(items)) => items.iter().collect(),
                    (Step::Any, Value::Object(members)) => members.values().collect(),
                    (Step::Any, _) => Vec::new(),
                };
                children.into_iter().map(move |child| (child, json))
            };
            found = found.into_iter().flat_map(below).collect();
        }
        found.into_iter().map(|(json, parent)| (Scope::Json(json), Scope::Json(parent))).collect()
    }

    /// The first `limit` elements that it selects.
    pub(crate) fn nodes<'a>(
        &self,
        sheet: &'a Sheet,
        scope: Scope<'a>,
        limit: usize,
    ) -> Vec<Node<'a>> {
        let Some(root) = sheet.node(scope) else { return Vec::new() };
        let has_attr = |node: &Node<'_>| self.attr.as_ref().is_none_or(|name| node.has_attr(name));
        match self.css.as_deref().map(Selector::parse) {
            None => [root].into_iter().filter(has_attr).collect(),
            Some(Ok(selector)) => root.select(&selector).filter(has_attr).take(limit).collect(),
            Some(Err(_)) => Vec::new(),
        }
    }

    /// What it finds for a field: its first match, or the first that has its label.
    pub(crate) fn find<'a>(
        &self,
        sheet: &'a Sheet,
        scope: Scope<'a>,
        kind: Kind,
    ) -> Option<Hit<'a>> {
        let limit = if self.label.is_some() { usize::MAX } else { 1 };
        if self.json.is_none() {
            return self
                .nodes(sheet, scope, limit)
                .into_iter()
                .find_map(|node| self.on(node, kind));
        }
        self.matches(sheet, scope).into_iter().take(limit).find_map(|(found, within)| match found {
            Scope::Json(json) => self.finish(json_text(json)?, Notation::Machine, within),
            _ => None,
        })
    }

    /// What it takes from an element that it selected.
    pub(crate) fn on<'a>(&self, node: Node<'a>, kind: Kind) -> Option<Hit<'a>> {
        let (text, notation) = match &self.attr {
            Some(name) => (collapse_whitespace(&node.attr(name)?), Notation::Machine),
            None if self.own_text => (node.own_text(), Notation::Visible),
            None if kind == Kind::Amount => (node.text_with_superscripts(), Notation::Visible),
            None => (node.text(), Notation::Visible),
        };
        self.finish(text, notation, Scope::Node(node))
    }

    fn finish<'a>(&self, text: String, notation: Notation, within: Scope<'a>) -> Option<Hit<'a>> {
        let text = match &self.label {
            Some((before, after)) => {
                text.strip_prefix(before)?.strip_suffix(after)?.trim().to_owned()
            }
            None => text,
        };
        Some(Hit { text, notation: if self.cents { Notation::Minor(2) } else { notation }, within })
    }

    pub(crate) fn to_toml(&self) -> toml::Value {
        let pattern = |(before, after): &(String, String)| {
            format!("^{}(.+){}$", regex::escape(before), regex::escape(after))
        };
        let keys = [
            ("css", self.css.clone().map(toml::Value::from)),
            ("script", self.script.clone().map(Into::into)),
            ("attr", self.attr.clone().map(Into::into)),
            ("own_text", self.own_text.then(|| true.into())),
            ("json", self.json.as_deref().map(|path| json_path(path).into())),
            ("regex", self.label.as_ref().map(|label| pattern(label).into())),
            ("minor_units", self.cents.then(|| 2.into())),
        ];
        let given = keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        toml::Value::Table(given.collect())
    }
}

/// The text of a string, a number or a truth value.
pub(crate) fn json_text(json: &Value) -> Option<String> {
    match json {
        Value::String(text) => Some(collapse_whitespace(text)),
        Value::Number(_) | Value::Bool(_) => Some(json.to_string()),
        _ => None,
    }
}

fn json_path(steps: &[Step]) -> String {
    let is_word = |name: &str| crate::css::is_plain(name) && !name.contains('-');
    let spell = |step: &Step| match step {
        Step::Name(name) if is_word(name) => format!(".{name}"),
        Step::Name(name) => format!("[{}]", Value::from(name.as_str())),
        Step::Index(index) => format!("[{index}]"),
        Step::Any => "[*]".to_owned(),
    };
    steps.iter().map(spell).fold("$".to_owned(), |path, step| path + &step)
}
