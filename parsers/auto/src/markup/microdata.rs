//! Microdata and RDFa Lite, as items in the shape of JSON-LD.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use pricetrail_html::Node;
use pricetrail_page::json::Value;
use pricetrail_page::{Json, Page, Span};

use super::graph::local_name;

/// The one member of a value that was an element's text, and so was written for people.
pub(super) const VISIBLE_TEXT: &str = "@text";

/// Items nest a few deep. Past this they are a mistake, or a cycle of `itemref`s.
const MAX_DEPTH: usize = 16;

/// The attributes of one syntax.
pub(super) struct Syntax {
    scope: &'static str,
    kind: &'static str,
    id: &'static str,
    property: &'static str,
}

pub(super) const MICRODATA: Syntax =
    Syntax { scope: "itemscope", kind: "itemtype", id: "itemid", property: "itemprop" };
pub(super) const RDFA: Syntax =
    Syntax { scope: "typeof", kind: "typeof", id: "resource", property: "property" };

struct Builder<'a, 'p> {
    page: &'a Page<'p>,
    syntax: &'a Syntax,
    wanted: fn(&str) -> bool,
    by_id: OnceCell<BTreeMap<String, Node<'a>>>,
    /// The items being built, outermost first.
    open: Vec<Node<'a>>,
    built: BTreeSet<Node<'a>>,
    /// The bytes of page left to visit. References and nested properties can visit some twice.
    budget: usize,
}

/// The top-level items among `scopes`, with the properties that are `wanted`.
pub(super) fn items<'a>(
    page: &'a Page<'_>,
    syntax: &'a Syntax,
    scopes: &[Node<'a>],
    wanted: fn(&str) -> bool,
) -> Vec<Json> {
    let budget = page.text().len().saturating_mul(8).saturating_add(1 << 16);
    let mut builder = Builder {
        page,
        syntax,
        wanted,
        by_id: OnceCell::new(),
        open: Vec::new(),
        built: BTreeSet::new(),
        budget,
    };
    let tops = scopes.iter().filter(|scope| !scope.has_attr(syntax.property));
    let mut items: Vec<_> = tops.map(|&scope| builder.item(scope)).collect();
    // Templates leave an `itemprop` on a product that no item around it reads.
    for &scope in scopes {
        let is_product = scope.attr(syntax.kind).is_some_and(|kind| kind.ends_with("Product"));
        if is_product && !builder.built.contains(&scope) && builder.spend(64) {
            items.push(builder.item(scope));
        }
    }
    if builder.budget == 0 {
        page.warn("the page's microdata repeats itself too often, so only part of it was read");
    }
    items
}

fn text(text: &str, span: impl Into<Span>) -> Json {
    Json { value: Value::String(text.into()), span: span.into() }
}

impl<'a> Builder<'a, '_> {
    fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(bytes);
        self.budget > 0
    }

    fn item(&mut self, scope: Node<'a>) -> Json {
        let span = Span::from(scope.span());
        let mut members = Vec::new();
        if let Some(kinds) = scope.attr(self.syntax.kind) {
            let kinds = kinds.split_ascii_whitespace().map(|kind| text(kind, span)).collect();
            members.push(("@type".into(), Json { value: Value::Array(kinds), span }));
        }
        members.extend(scope.attr(self.syntax.id).map(|id| ("@id".into(), text(&id, span))));
        self.open.push(scope);
        self.built.insert(scope);
        for holder in self.property_holders(scope) {
            let names = holder.attr(self.syntax.property).unwrap_or_default();
            for name in names.split_ascii_whitespace().map(local_name) {
                if (self.wanted)(name) {
                    members.extend(self.value(holder).map(|value| (name.into(), value)));
                }
            }
        }
        self.open.pop();
        Json { value: Value::Object(members), span }
    }

    /// The elements that give the item its properties, in document order.
    fn property_holders(&mut self, scope: Node<'a>) -> Vec<Node<'a>> {
        let mut roots: Vec<_> = scope.child_elements().collect();
        if let Some(references) = scope.attr("itemref") {
            let by_id = self.by_id.get_or_init(|| {
                let mut by_id = BTreeMap::new();
                for node in scope.document().elements() {
                    node.attr("id").map(|id| by_id.entry(id.into_owned()).or_insert(node));
                }
                by_id
            });
            roots.extend(references.split_ascii_whitespace().filter_map(|id| by_id.get(id)));
        }
        let mut holders = Vec::new();
        for root in roots {
            let (mut below, mut next) = (root.descendants(), Some(root));
            while let Some(node) = next.filter(|_| self.spend(2)) {
                if node.is_element() {
                    if node.has_attr(self.syntax.property) {
                        holders.push(node);
                    }
                    if node.has_attr(self.syntax.scope) {
                        below.skip_below(node);
                    }
                }
                next = below.next();
            }
        }
        holders.sort_unstable();
        holders.dedup();
        holders
    }

    fn value(&mut self, node: Node<'a>) -> Option<Json> {
        if node.has_attr(self.syntax.scope) {
            let can_open = self.open.len() < MAX_DEPTH && !self.open.contains(&node);
            return (can_open && self.spend(64)).then(|| self.item(node));
        }
        let own = match node.name() {
            "a" | "area" | "link" => "href",
            "audio" | "embed" | "iframe" | "img" | "source" | "track" | "video" => "src",
            "object" => "data",
            "data" | "meter" | "input" => "value",
            "time" => "datetime",
            _ => "resource",
        };
        let names = node.attr(self.syntax.property).unwrap_or_default();
        // The standard gives the address of `<a itemprop=name>`, which no shop means.
        let is_label = node.name() == "a" && matches!(&*names, "name" | "brand" | "category");
        for name in ["content", own] {
            let Some(value) = node.attr(name).filter(|_| name == "content" || !is_label) else {
                continue;
            };
            let is_link = matches!(name, "href" | "src" | "data");
            let link = is_link.then(|| self.page.resolve(&value)).flatten();
            if !value.is_empty() && self.spend(value.len()) {
                return Some(text(link.as_deref().unwrap_or(&value), node.attr_span(name)?));
            }
        }
        let span = node.inner_span();
        self.spend(span.range().len()).then(|| {
            let member = (VISIBLE_TEXT.into(), text(&node.text_with_superscripts(), span));
            Json { value: Value::Object(vec![member]), span: span.into() }
        })
    }
}

#[cfg(test)]
mod tests {
    use pricetrail_page::{Input, Mode};
    use serde_json::Value as Expected;

    use super::*;
    use crate::survey::Survey;

    /// Every text in an item as `path=text`, without white space or the address of the page.
    fn flatten(json: &Json, path: &str, out: &mut Vec<String>) {
        if let Some(text) = json.get(VISIBLE_TEXT).unwrap_or(json).as_str() {
            return out.push(line(path, text));
        }
        for (name, value) in json.members().iter().filter(|(name, _)| !name.starts_with('@')) {
            flatten(value, &format!("{path}.{}", &**name), out);
        }
    }

    fn flatten_expected(json: &Expected, path: &str, out: &mut Vec<String>) {
        match json {
            Expected::Array(values) => values.iter().for_each(|v| flatten_expected(v, path, out)),
            Expected::String(text) if !text.is_empty() => out.push(line(path, text)),
            _ => json["properties"].as_object().into_iter().flatten().for_each(|(name, value)| {
                flatten_expected(value, &format!("{path}.{}", local_name(name)), out);
            }),
        }
    }

    fn line(path: &str, text: &str) -> String {
        let text = text.replace("https://corpus.example", "").replace(char::is_whitespace, "");
        format!("{path}={}", text.trim_matches('/'))
    }

    #[test]
    #[allow(clippy::print_stderr)]
    fn microdata_agrees_with_the_corpus() {
        let Some(corpus) = std::env::var_os("PRICETRAIL_CORPUS") else {
            assert!(std::env::var_os("PRICETRAIL_NO_SKIP").is_none(), "no PRICETRAIL_CORPUS");
            return eprintln!("SKIPPED: PRICETRAIL_CORPUS is not set");
        };
        let folder = std::path::Path::new(&corpus).join("structured");
        let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
        let index: Vec<Expected> = serde_json::from_slice(&read("index.json")).unwrap();
        let mut wrong = Vec::new();
        for case in index.iter().filter(|case| case["syntax"] == "microdata") {
            let [html, expected] = ["html", "expected"].map(|key| case[key].as_str().unwrap());
            // The corpus does not record the addresses that these two were read at.
            let url = match html {
                "w3c/microdata.7.1.html" => "http://blog.example.com/progress-report",
                "w3c/microdata.object.html" => "http://www.example.com/microdata/test",
                _ => "https://corpus.example/",
            };
            let input = Input::sample(url, read(html));
            let page = Page::new(&input, Mode::Read);
            let (mut ours, mut theirs) = (Vec::new(), Vec::new());
            for item in items(&page, &MICRODATA, &Survey::of(&page).item_scopes, |_| true) {
                flatten(&item, "", &mut ours);
            }
            flatten_expected(&serde_json::from_slice(&read(expected)).unwrap(), "", &mut theirs);
            ours.retain(|line| !line.ends_with('='));
            let missing = theirs.iter().filter(|line| !ours.contains(line));
            wrong.extend(missing.map(|line| format!("{html} lacks {line}")));
            let extra = ours.iter().filter(|line| !theirs.contains(line));
            wrong.extend(extra.map(|line| format!("{html} has {line}")));
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
