//! What the page's own `<style>` elements hide or strike out, on a wide screen.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::{memchr2_iter, memmem};
use pricetrail_html::{Document, Node, Selector};
use rustc_hash::FxHashMap;

use super::hints::Hints;

/// No more rules than this are tried for one class.
const MOST_RULES: usize = 32;

/// More than this is a framework's, which would take as long to read as the page. Only its rules
/// that strike out are read: those that hide have well-known names, and others that undo them.
const MOST_BYTES: usize = 16_000;
const LONGEST_DECLARATION: usize = 80;
/// A longer list of selectors is a reset of every element, or no list at all.
const LONGEST_SELECTORS: usize = 2000;

/// One selector, and one property that its rule sets.
struct Rule<'a> {
    selector: &'a str,
    compiled: OnceCell<Option<Selector>>,
    /// What the property is about, and whether the rule turns that on or off.
    hints: Hints,
    is_on: bool,
    /// Whether it is important, its selector's weight, and its place. The greatest wins.
    rank: (bool, usize, usize),
}

/// The rules about hiding and striking out, by the class, id or name that their subject must have.
#[derive(Default)]
pub(super) struct Sheet<'a>(FxHashMap<&'a str, Vec<Rule<'a>>>);

impl<'a> Sheet<'a> {
    pub(super) fn of(document: &'a Document<'a>) -> Self {
        let mut sheet = Self::default();
        let mut undoing = Vec::new();
        let is_used = |style: &Node<'_>| {
            style.parent().is_none_or(|up| up.name() != "noscript")
                && style.attr("media").is_none_or(|media| is_for_wide_screens(&media))
        };
        let styles = document.elements_named("style").filter(is_used);
        let mut parts: Vec<_> = styles.map(|style| style.inner_span().range()).collect();
        let is_whole = parts.iter().map(Range::len).sum::<usize>() <= MOST_BYTES;
        if !is_whole {
            parts = parts
                .into_iter()
                .flat_map(|part| striking_rules(document.source(), part))
                .collect();
        }
        for part in parts {
            for_each_declaration(&document.source()[part.clone()], |selectors, name, value, at| {
                let place = (value.contains("!important"), part.start + at);
                match effect(name, value).filter(|effect| is_whole || effect.0 != Hints::HIDDEN) {
                    Some((hints, true)) => sheet.add(selectors, hints, true, place),
                    Some((hints, false)) => undoing.push((selectors, hints, place)),
                    None => {}
                }
            });
        }
        if !sheet.0.is_empty() {
            undoing
                .into_iter()
                .for_each(|(list, hints, place)| sheet.add(list, hints, false, place));
        }
        sheet
    }

    fn add(&mut self, selectors: &'a str, hints: Hints, is_on: bool, place: (bool, usize)) {
        for selector in selectors.split(',').map(str::trim_ascii) {
            let Some(key) = key_of(selector, hints) else { continue };
            let rules = self.0.entry(key).or_default();
            if rules.len() < MOST_RULES {
                let worth = |byte| {
                    usize::from(matches!(byte, b'.' | b'[')) + 16 * usize::from(byte == b'#')
                };
                let rank = (place.0, selector.bytes().map(worth).sum(), place.1);
                rules.push(Rule { selector, compiled: OnceCell::new(), hints, is_on, rank });
            }
        }
    }

    /// The hints that the winning rules give an element.
    pub(super) fn hints(&self, node: Node<'_>) -> Hints {
        if self.0.is_empty() || !node.is_element() {
            return Hints::default();
        }
        let value = |name| node.attribute(name).map_or("", |attribute| attribute.raw_value());
        let keys = value("class").split_ascii_whitespace().chain([value("id"), node.name()]);
        let rules: Vec<_> = keys.filter_map(|key| self.0.get(key)).flatten().collect();
        let holds = |hints: Hints| {
            let about = || rules.iter().filter(|rule| rule.hints == hints);
            let winner = || about().filter(|rule| rule.matches(node)).max_by_key(|rule| rule.rank);
            hints.when(about().any(|rule| rule.is_on) && winner().is_some_and(|rule| rule.is_on))
        };
        let hidden = holds(Hints::HIDDEN);
        holds(Hints::STRUCK | Hints::RULED)
            | hidden.when(hidden.has(Hints::HIDDEN) && !value("style").contains("display"))
    }
}

impl Rule<'_> {
    fn matches(&self, node: Node<'_>) -> bool {
        match self.selector.strip_prefix('.').filter(|class| class.bytes().all(is_of_name)) {
            Some(class) => node.has_class(class),
            None => {
                let compiled = self.compiled.get_or_init(|| Selector::parse(self.selector).ok());
                compiled.as_ref().is_some_and(|selector| node.matches(selector))
            }
        }
    }
}

/// The rules of the sheet at `place` that draw a line through text.
fn striking_rules(source: &str, place: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (css, mut read_to) = (&source.as_bytes()[place.clone()], 0);
    std::iter::from_fn(move || {
        let at = read_to + memmem::find(&css[read_to..], b"line-through")?;
        let start = memchr::memrchr(b'}', &css[..at]).map_or(0, |before| before + 1);
        read_to = at + memchr::memchr(b'}', &css[at..])? + 1;
        Some(place.start + start..place.start + read_to)
    })
}

fn is_of_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

/// The last class or id of a selector's subject. Rules that strike out are few, and go by the
/// element's name too. Nothing for a state such as `:hover`, or a part such as `::before`.
fn key_of(selector: &str, hints: Hints) -> Option<&str> {
    let start = selector.bytes().rposition(|byte| !is_of_name(byte)).map_or(0, |at| at + 1);
    let is_key = match selector.as_bytes()[..start].last() {
        Some(b'.' | b'#') => true,
        None | Some(b' ' | b'>') => hints.has(Hints::STRUCK),
        _ => false,
    };
    selector.get(start..).filter(|key| is_key && !key.is_empty())
}

fn effect(name: &str, value: &str) -> Option<(Hints, bool)> {
    match name {
        "display" => Some((Hints::HIDDEN, value.starts_with("none"))),
        "text-decoration" | "text-decoration-line" => {
            Some((Hints::STRUCK | Hints::RULED, value.contains("line-through")))
        }
        _ => None,
    }
}

fn is_for_wide_screens(condition: &str) -> bool {
    !["max-width", "width<", "width <", "print", "keyframes"]
        .iter()
        .any(|word| condition.contains(word))
}

/// Calls `each` with the selectors, name, value and place of the declarations that can matter.
fn for_each_declaration<'a>(css: &'a str, mut each: impl FnMut(&'a str, &'a str, &'a str, usize)) {
    let next = |word| {
        let mut places = memmem::find_iter(css.as_bytes(), word).peekable();
        move |end: usize| places.next_if(|&at| at < end)
    };
    let mut properties = [next("display"), next("text-decoration")];
    // What stands before the last opening brace, and the depth of a block that does not apply.
    let (mut prelude, mut start, mut depth, mut skipped) = ("", 0, 0_usize, None);
    for brace in memchr2_iter(b'{', b'}', css.as_bytes()) {
        let opens = css.as_bytes()[brace] == b'{';
        for property in &mut properties {
            while let Some(at) = property(brace) {
                let end = css.floor_char_boundary(brace.min(at + LONGEST_DECLARATION));
                let declaration = css[at..end].split(';').next().unwrap_or_default();
                let is_whole = !css[..at].ends_with('-');
                if let Some((name, value)) = declaration.split_once(':')
                    && is_whole
                    && !opens
                    && skipped.is_none()
                    && prelude.len() < LONGEST_SELECTORS
                {
                    each(without_comments(prelude), name.trim_ascii(), value.trim_ascii(), at);
                }
            }
        }
        if opens {
            prelude = &css[start..brace];
            let is_conditional = memchr::memchr(b'@', prelude.as_bytes()).is_some();
            skipped =
                skipped.or((is_conditional && !is_for_wide_screens(prelude)).then_some(depth));
            depth += 1;
        } else {
            depth = depth.saturating_sub(1);
            (prelude, skipped) = ("", skipped.filter(|&outer| outer < depth));
        }
        start = brace + 1;
    }
}

/// Drops the comments and statements before a rule's selectors.
fn without_comments(prelude: &str) -> &str {
    memchr::memrchr2(b'/', b';', prelude.as_bytes()).map_or(prelude, |at| &prelude[at + 1..])
}
