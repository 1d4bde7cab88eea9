//! A page, opened for searching.

use std::sync::LazyLock;

use bytes::Bytes;
use pricetrail_html::{Document, Node, decode, decode_plain};
use pricetrail_model::{Page, Reading};
use pricetrail_sandbox::{Mode, Module};
use regex::Regex;
use serde_json::Value;

use crate::rule::Rule;
use crate::value::Reader;

/// `name = {` in a script.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([A-Za-z_$][0-9A-Za-z_$]*) ?= ?(\[?\{\s*")"#).expect("this is a pattern")
});

/// A page, and what a parser is told about it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Specimen {
    pub page: Page,
    pub body: Bytes,
}

impl Specimen {
    pub(crate) fn read(&self, engine: &Module, selectors: &str) -> Reading {
        engine.parse(selectors, &self.page, &self.body, Mode::Read)
    }
}

/// Where a rule is applied: a page, or one match of `each`.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    Page,
    Node(Node<'a>),
    Json(&'a Value),
}

pub(crate) struct Sheet {
    pub(crate) document: Document<'static>,
    /// Each piece of JSON in the page, with the start of a rule that finds it.
    pub(crate) json: Vec<(Rule, Value)>,
    pub(crate) reader: Reader,
    /// The same page before its redesign, if that is known.
    pub(crate) earlier: Option<Earlier>,
}

/// A page before its redesign.
pub(crate) struct Earlier {
    pub(crate) body: Bytes,
    /// The amounts that it showed.
    pub(crate) amounts: Vec<f64>,
}

impl Sheet {
    pub(crate) fn new(Specimen { page, body }: &Specimen, reader: Reader) -> Self {
        let content_type = page.header("content-type");
        let (document, json) = match serde_json::from_str(&decode_plain(body, content_type).text) {
            Ok(json) => (Document::parse(""), vec![(Rule::default(), json)]),
            Err(_) => {
                let document = Document::parse(decode(body, content_type).text.into_owned());
                let json = document.elements().flat_map(embedded_json).collect();
                (document, json)
            }
        };
        Self { document, json, reader, earlier: None }
    }

    /// The node that CSS selects from.
    pub(crate) fn node<'a>(&'a self, scope: Scope<'a>) -> Option<Node<'a>> {
        match scope {
            Scope::Page => Some(self.document.root()),
            Scope::Node(node) => Some(node),
            Scope::Json(_) => None,
        }
    }
}

fn embedded_json(node: Node<'_>) -> Vec<(Rule, Value)> {
    let parse = |text: &str| serde_json::Deserializer::from_str(text).into_iter().next()?.ok();
    let whole = |text: &str| parse(text).filter(|json: &Value| json.is_object() || json.is_array());
    let script = |name: &str| Rule { script: Some(name.into()), ..Rule::default() };
    if node.name() != "script" {
        let holders = node.attrs().filter(|attr| attr.raw_value().starts_with(['{', '[']));
        let holder = |attr: pricetrail_html::Attribute<'_>| {
            let (css, name) = (format!("[{}]", attr.name()), attr.name().into());
            Some((Rule { attr: Some(name), ..Rule::css(css) }, whole(&attr.value())?))
        };
        return holders
            .filter(|attr| crate::css::is_plain(attr.name()))
            .filter_map(holder)
            .collect();
    }
    let text = node.raw_text();
    if let Some(json) = whole(&text) {
        let by_id =
            node.attr("id").filter(|id| !crate::css::is_generated(id)).map(|id| script(&id));
        let by_type = node.attr("type").map(|kind| Rule::css(format!("script[type={kind:?}]")));
        return by_id.or(by_type).map(|rule| (rule, json)).into_iter().collect();
    }
    let assigned = ASSIGNMENT
        .captures_iter(&text)
        .filter_map(|found| Some((script(&found[1]), whole(&text[found.get(2)?.start()..])?)));
    assigned.collect()
}
