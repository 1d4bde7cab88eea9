//! CSS selectors for an element, each with a cost: how likely it is to break, or to mislead.

use pricetrail_html::Node;

/// A selector, and its cost.
pub(crate) type Priced = (String, u32);

/// An attribute that is there for programs to read.
const MEANT: u32 = 1;
const CLASS: u32 = 2;
/// A tag that says something, or a part of a class.
const TAG: u32 = 4;
/// A class that only styles, or a tag that says nothing.
const STYLE: u32 = 7;
const POSITION: u32 = 9;
/// A name that the site's next build will change. Only a long chain of positions is worse.
const GENERATED: u32 = 32;

const MEANT_ATTRIBUTES: [&str; 8] =
    ["itemprop", "property", "name", "rel", "data-testid", "data-test", "data-qa", "data-cy"];
const STYLE_WORDS: [&str; 22] = [
    "active", "block", "bold", "center", "clearfix", "col", "even", "first", "flex", "font",
    "grid", "hidden", "inline", "last", "left", "nowrap", "odd", "relative", "right", "selected",
    "small", "text",
];

/// Whether a name needs no escaping.
pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// Whether a build tool or a database made a name up: `css-1x2y3z`, `bdVaJa`, `product-4711`.
pub(crate) fn is_generated(name: &str) -> bool {
    let is_random = |word: &str| {
        let count = |test: fn(&u8) -> bool| word.bytes().filter(test).count();
        let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
        let vowels = count(|letter| b"aeiouyAEIOUY".contains(letter));
        let inner_digit = word.trim_end_matches(char::is_numeric).contains(char::is_numeric);
        let scrambled = capitals * 3 >= word.len() && count(u8::is_ascii_lowercase) > 0;
        digits >= 3 || word.len() >= 5 && (inner_digit || digits == 2 || scrambled || vowels == 0)
    };
    ["css-", "sc-", "jsx-", "jss", "svelte-", "astro-", "_ng", "data-v-"]
        .iter()
        .any(|start| name.starts_with(start))
        || name.split(['-', '_']).any(is_random)
}

fn class(name: &str) -> Priced {
    let styles = STYLE_WORDS.iter().any(|word| name.split('-').next() == Some(word));
    match name.rsplit_once("__") {
        // CSS modules keep the author's name before the hash.
        Some((stem, _)) if is_generated(name) && !is_generated(stem) && stem.len() > 3 => {
            (format!("[class*=\"{stem}__\"]"), TAG)
        }
        _ if is_generated(name) => (format!(".{name}"), GENERATED),
        _ if styles || name.len() < 3 || name.contains(char::is_numeric) => {
            (format!(".{name}"), STYLE)
        }
        _ => (format!(".{name}"), CLASS),
    }
}

/// The ways to name an element by what it is, cheapest first.
fn names(node: Node<'_>) -> Vec<Priced> {
    let tag = if is_plain(node.name()) { node.name() } else { "*" };
    let mut names = vec![match tag {
        "h1" => (tag.to_owned(), MEANT),
        "div" | "span" | "p" | "a" | "b" | "i" | "meta" | "*" => (tag.to_owned(), STYLE),
        _ => (tag.to_owned(), TAG),
    }];
    for attr in node.attrs().filter(|attr| is_plain(attr.name()) && !is_generated(attr.name())) {
        let (name, value) = (attr.name(), attr.value());
        let is_fixed = !value.is_empty() && value.is_ascii() && !is_generated(&value);
        match name {
            "id" if is_fixed && is_plain(&value) => names.push((format!("#{value}"), CLASS)),
            "class" => {
                let classes: Vec<_> = value
                    .split_whitespace()
                    .filter(|name| is_plain(name))
                    .take(8)
                    .map(class)
                    .collect();
                let pairs = classes
                    .windows(2)
                    .map(|two| (two[0].0.clone() + &two[1].0, two[0].1 + two[1].1));
                names.extend(pairs.collect::<Vec<_>>());
                names.extend(classes);
            }
            _ if is_fixed && MEANT_ATTRIBUTES.contains(&name) => {
                names.push((format!("[{name}={value:?}]"), MEANT));
            }
            _ if name.starts_with("data-") => names.push((format!("[{name}]"), TAG + 1)),
            _ => {}
        }
    }
    names.sort_by_key(|name| name.1);
    names
}

/// An element's tag, with its position if a sibling has the same.
fn position(node: Node<'_>) -> Priced {
    let twin = |other: &Node<'_>| other.is_element() && other.name() == node.name();
    match (node.prev_siblings().filter(twin).count(), node.name()) {
        (_, tag) if !is_plain(tag) => ("*".to_owned(), STYLE),
        (0, tag) if !node.next_siblings().any(|other| twin(&other)) => (tag.to_owned(), CLASS),
        // A column means the same in every row.
        (before, "td") => (format!("td:nth-of-type({})", before + 1), TAG),
        (before, tag) => (format!("{tag}:nth-of-type({})", before + 1), POSITION),
    }
}

/// Selectors that match `node` when applied in `scope`, cheapest first. They may match others too.
pub(crate) fn selectors(node: Node<'_>, scope: Node<'_>) -> Vec<Priced> {
    let join = |outer: &Priced, by: &str, inner: &Priced| {
        (format!("{}{by}{}", outer.0, inner.0), outer.1 + inner.1 + 1)
    };
    let mut own = names(node);
    own.truncate(6);
    let mut all = own.clone();
    let mut path = position(node);
    if scope.is_element() {
        all.push((path.0.clone(), path.1.max(TAG)));
    }
    for sibling in node.prev_element().iter().flat_map(|sibling| names(*sibling)).take(2) {
        all.extend(
            own.iter()
                .take(2)
                .map(|name| join(&sibling, " + ", name))
                .map(|(css, cost)| (css, cost + TAG)),
        );
    }
    for (depth, ancestor) in
        node.ancestors().take_while(|up| *up != scope && up.is_element()).take(24).enumerate()
    {
        for outer in names(ancestor).iter().take(3) {
            all.push(join(outer, " > ", &path));
            // Of two ancestors that serve as well, the nearer says more.
            let far = (outer.0.clone(), outer.1 + depth as u32 / 2);
            all.extend(own.iter().take(3).map(|name| join(&far, " ", name)));
        }
        path = join(&position(ancestor), " > ", &path);
    }
    // A badge or a former price tends to come before an element, and seldom after it.
    if let Some(parent) = node.parent().filter(|parent| parent.is_element() && *parent != scope) {
        let last = (format!("{}:last-of-type", node.name()), POSITION - 1);
        let is_last = !node.next_siblings().any(|other| other.name() == node.name());
        all.extend(
            names(parent).iter().take(2).filter(|_| is_last).map(|outer| join(outer, " > ", &last)),
        );
    }
    if scope.is_element() {
        all.push((format!(":scope > {}", path.0), path.1 + TAG));
    }
    all.sort_by_key(|(css, cost)| (*cost, css.len()));
    all.dedup();
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_generated_names_from_written_ones() {
        for name in ["css-qwerty", "sc-bdVaJa", "bdVaJa", "_3xk9Q", "x1lliihq", "product-4711"] {
            assert!(is_generated(name), "{name}");
        }
        for name in
            ["price", "productPrice", "pdp-price__now", "h1", "a-offscreen", "title2", "SKU"]
        {
            assert!(!is_generated(name), "{name}");
        }
        assert_eq!(class("Price_amount__x7Yz2").0, "[class*=\"Price_amount__\"]");
    }
}
