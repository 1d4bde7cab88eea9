//! Data in a page's scripts: JSON-LD, and the state that a shop's front end starts from.

use std::rc::Rc;

use memchr::memmem;
use pricetrail_html::{Node, unescape};

use crate::json::JsonError;
use crate::{FLIGHT, Json, Page};

const JSON_LD: &str = "application/ld+json";

impl Page<'_> {
    /// Every `<script>`, in document order.
    pub fn scripts(&self) -> impl Iterator<Item = Node<'_>> {
        let document = self.document();
        let find = || document.elements_named("script").map(Node::id).collect();
        self.scripts.get_or_init(find).iter().map(|&id| document.node(id))
    }

    /// The top-level values of all JSON-LD blocks, with arrays of them opened and `@graph` left
    /// as it is. A block that is beyond repair gives a warning, and does not hide the others.
    pub fn json_ld(&self) -> &[Json] {
        self.json_ld.get_or_init(|| {
            let mut blocks = Vec::new();
            for script in self.scripts().filter(|&script| is_json_ld(script)) {
                match self.script_json(script) {
                    Ok(values) => blocks.extend(values),
                    Err(error) => self.warn(format!("a JSON-LD block is unreadable: {error}")),
                }
            }
            // Flight data repeats the blocks that the page has.
            if blocks.is_empty() {
                blocks = self.flight_json_ld(JSON_LD);
            }
            blocks.extend(self.queued_json("type", JSON_LD));
            let nodes = blocks.into_iter().flat_map(|json| match json.value {
                crate::json::Value::Array(items) => items,
                _ => vec![json],
            });
            nodes.filter(Json::is_object).collect()
        })
    }

    /// The JSON values that make up a script, repaired as [`Json::parse_repairing`] does, or
    /// unescaped if a template wrote the whole block as HTML text.
    pub fn script_json(&self, script: Node<'_>) -> Result<Vec<Json>, JsonError> {
        let (raw, place) = (self.source_of(script), script.inner_span());
        Json::parse_repairing(raw, place.start as usize).or_else(|error| {
            if raw.contains('"') {
                return Err(error);
            }
            let text = unescape(raw);
            let mut values = Json::parse_repairing(&text, 0).map_err(|_| error)?;
            values.iter_mut().for_each(|json| json.relocate(&text, raw, place.into()));
            Ok(values)
        })
    }

    /// The values that scripts give to `name`, in document order. The first of these that the
    /// page has is used:
    ///
    /// 1. the JSON in a script with that id: `__NEXT_DATA__`;
    /// 2. assignments and calls: `window.name = {...}`, `var name = JSON.parse("...")`,
    ///    `name({...})` for a name such as `dataLayer.push`;
    /// 3. properties of any literal: `name: {...}`, `"name": 5`.
    ///
    /// The name `__next_f` gives the rows of [`flight`](Self::flight).
    pub fn state(&self, name: &str) -> Vec<Json> {
        let name = name.strip_prefix("window.").unwrap_or(name);
        if name.strip_prefix("self.").unwrap_or(name) == FLIGHT {
            return self.flight().to_vec();
        }
        let named = self.scripts().find(|script| script.attr("id").is_some_and(|id| id == name));
        if let Some(Ok(values)) = named.map(|script| self.script_json(script)) {
            return values;
        }
        let queued = self.queued_json("id", name);
        if !queued.is_empty() {
            return queued;
        }
        let finder = memmem::Finder::new(name);
        let holders: Vec<(Rc<str>, usize)> = self
            .scripts()
            .map(|script| (self.source_of(script), script.inner_span().start as usize))
            .filter(|(text, _)| !name.is_empty() && finder.find(text.as_bytes()).is_some())
            .map(|(text, offset)| (text.into(), offset))
            .collect();
        let after = |signs| {
            let values = |(text, offset): &_| literals_after(text, *offset, &finder, signs);
            holders.iter().flat_map(values).collect::<Vec<_>>()
        };
        let assigned = after(&['=', '(']);
        if assigned.is_empty() { after(&[':', ':']) } else { assigned }
    }

    /// The first argument of each call of `name` in a script, where it is a literal.
    pub(crate) fn calls(&self, script: Node<'_>, name: &str) -> Vec<Json> {
        let (text, offset) = (self.source_of(script).into(), script.inner_span().start as usize);
        literals_after(&text, offset, &memmem::Finder::new(name), &['(', '('])
    }

    /// A script as written. Its DOM text has line ends normalised, which would shift spans.
    pub(crate) fn source_of(&self, script: Node<'_>) -> &str {
        script.inner_span().of(self.text())
    }
}

fn is_json_ld(script: Node<'_>) -> bool {
    script.attr("type").is_some_and(|kind| {
        let essence = kind.split(';').next().unwrap_or_default();
        essence.trim().eq_ignore_ascii_case(JSON_LD)
    })
}

/// The literals that follow the name and one of `signs`.
fn literals_after(
    script: &Rc<str>,
    offset: usize,
    name: &memmem::Finder<'_>,
    signs: &[char; 2],
) -> Vec<Json> {
    let (mut found, mut read_to) = (Vec::new(), 0);
    for at in name.find_iter(script.as_bytes()) {
        let (before, after) = (&script[..at], &script[at + name.needle().len()..]);
        let in_word = before.ends_with(|c: char| c.is_alphanumeric() || "_$-".contains(c));
        let after = after.strip_prefix(['"', '\'']).map_or(after, |s| s.trim_start_matches(']'));
        let Some(value) = after.trim_start().strip_prefix(signs) else { continue };
        if at < read_to || in_word || is_commented_out(before) {
            continue;
        }
        match Json::parse_literal(script, script.len() - value.len(), offset) {
            Ok(json) => {
                read_to = json.span.end as usize - offset;
                found.push(json);
            }
            Err(error) => read_to = error.at - offset,
        }
    }
    found
}

/// Whether the line that `before` ends in opens with `//`. Looks back only as far as a person
/// would indent and declare, since a minified script is one long line.
fn is_commented_out(before: &str) -> bool {
    let near = &before.as_bytes()[before.len().saturating_sub(200)..];
    let line = near.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let line = line.trim_ascii_start();
    line.starts_with(b"//") && !line.starts_with(b"//<![CDATA[")
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::PathBuf;

    use crate::{Input, Json, Mode, Outcome, Page};

    fn state(html: &str, name: &str) -> String {
        let input = Input::sample("https://shop.example/", html);
        Page::new(&input, Mode::Read).state(name).iter().map(Json::to_string).collect()
    }

    #[test]
    fn state_is_found_however_it_is_given() {
        for script in [
            r#"<script id="shop" type="application/json">{"a":1}</script>"#,
            "<script>window.shop = window.shop || {}; window.shop = {a: 1};</script>",
            "<script>var myshop = 2;\r\n// var shop = 3\r\nvar shop={'a':1}, b</script>",
            r#"<script>window["shop"] = JSON.parse('{"a":1}')</script>"#,
            "<script>if (shop == 2) init({shop: 4}); shop({a: 1})</script>",
            r#"<script>init({"shop": {"a": 1}})</script>"#,
        ] {
            assert_eq!(state(script, "shop"), r#"{"a":1}"#, "{script}");
        }
    }

    #[test]
    fn a_bad_block_does_not_hide_a_good_one() {
        let html = r#"<script type="application/ld+json">{"a": </script>
            <script type=" Application/LD+JSON; charset=utf-8">[{"b": 1}, null]</script>
            <script type="application/ld+json">{&quot;c&quot;: 2}</script>"#;
        let input = Input::sample("https://shop.example/", html);
        let page = Page::new(&input, Mode::Read);
        let blocks: Vec<_> = page.json_ld().iter().map(Json::to_string).collect();
        assert_eq!(blocks, [r#"{"b":1}"#, r#"{"c":2}"#]);
        assert_eq!(page.reading(Outcome::Offers, Vec::new()).warnings.len(), 1);
    }

    #[test]
    fn json_ld_agrees_with_the_corpus() {
        let Some(corpus) = std::env::var_os("PRICETRAIL_CORPUS") else {
            assert!(std::env::var_os("PRICETRAIL_NO_SKIP").is_none(), "no PRICETRAIL_CORPUS");
            return eprintln!("SKIPPED: PRICETRAIL_CORPUS is not set");
        };
        let folder = PathBuf::from(corpus).join("structured");
        let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
        let index = Json::parse(&read("index.json"), 0).unwrap();
        let text = |case: &Json, name| case.get(name).unwrap().to_string().replace('"', "");
        let cases: Vec<_> = index.children().filter(|c| text(c, "syntax") == "json-ld").collect();
        assert!(!cases.is_empty());
        for case in cases {
            let input = Input::sample("https://shop.example/", read(&text(case, "html")));
            let expected = Json::parse(&read(&text(case, "expected")), 0).unwrap();
            assert_eq!(Page::new(&input, Mode::Read).json_ld(), expected.items(), "{case}");
        }
    }
}
