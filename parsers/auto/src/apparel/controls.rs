//! The sizes that a page offers in a list, or as a row of buttons.

use std::collections::BTreeSet;

use pricetrail_html::Node;
use pricetrail_page::Span;
use pricetrail_values::{Phrases, Words};

use super::words::{SIZE, Spelling, spelling};
use crate::shown::View;
use crate::shown::hints::Hints;
use crate::survey::Survey;

/// Words that make a size that of something else, or a table to look it up in.
static ELSEWHERE: Phrases = Phrases::new(
    "page size, pagesize, font, text size, pack, screen, filter*, review*, rating, quantity, qty
    chart, guide, table",
);

/// How far from the title, in lines, the product's own controls can be.
const BEFORE_TITLE: usize = 20;
const AFTER_TITLE: usize = 150;
const MOST_SIZES: usize = 80;

/// One size that can be chosen.
pub(super) struct Control<'a> {
    pub(super) size: String,
    pub(super) span: Span,
    /// The element that stands for this size and no other.
    pub(super) node: Node<'a>,
    spelling: Spelling,
}

impl<'a> Control<'a> {
    /// A caption can go on after the size: "M - Sold out", "XL (+ $2)".
    fn new(caption: &str, span: Span, node: Node<'a>) -> Option<Self> {
        let is_mark = |&(at, c): &(usize, char)| {
            matches!(c, '(' | ':' | '+')
                || matches!(c, '-' | '–' | '—') && caption[..at].ends_with(' ')
        };
        let read = |size: &str| {
            Some(Self { spelling: spelling(size)?, size: size.to_owned(), span, node })
        };
        read(caption)
            .or_else(|| read(caption[..caption.char_indices().find(is_mark)?.0].trim_end()))
    }
}

/// The product's first choice of sizes.
pub(super) fn controls<'a>(survey: &'a Survey<'_>, view: &'a View<'_>) -> Vec<Control<'a>> {
    let mut lists = survey.controls.iter().filter(|control| control.name() == "select");
    lists.find_map(|&list| options(list, view)).or_else(|| buttons(view)).unwrap_or_default()
}

fn options<'a>(list: Node<'a>, view: &View<'_>) -> Option<Vec<Control<'a>>> {
    let title = view.title?;
    if !(title.saturating_sub(BEFORE_TITLE)..title + AFTER_TITLE).contains(&view.line_at(list)) {
        return None;
    }
    let (mut sizes, mut others) = (Vec::new(), Vec::new());
    for option in list.descendant_elements().filter(|node| node.name() == "option").take(MOST_SIZES)
    {
        let caption = option.text();
        match Control::new(&caption, option.inner_span().into(), option) {
            Some(size) => sizes.push(size),
            // A prompt and a rule can come first.
            None if others.len() < 2 => others.push(caption),
            None => return None,
        }
    }
    let is_prompted = others.iter().any(|prompt| SIZE.occur_in(&Words::of(prompt)));
    is_choice(&sizes, list, is_prompted, view).then_some(sizes)
}

fn buttons<'a>(view: &'a View<'_>) -> Option<Vec<Control<'a>>> {
    // Folding each text of the page would cost more than all the rest.
    let could_begin = |text: &str| {
        let word = text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let word = word.trim_start_matches(['x', 'X']);
        let words = ["s", "m", "l", "small", "medium", "large", "extra", "eu", "uk", "us", "w"];
        let is_number = text.starts_with(|c: char| c.is_ascii_digit()) && text.len() <= 24;
        is_number
            || word.is_empty() && text.starts_with(['x', 'X'])
            || words.iter().any(|own| word.eq_ignore_ascii_case(own))
    };
    let parts = view.around_title(BEFORE_TITLE, AFTER_TITLE).flat_map(|(_, line)| line.parts());
    let mut found: Vec<_> = parts
        .filter(|(text, _)| text.len() <= 40 && could_begin(text))
        .filter_map(|(text, node)| {
            Control::new(text.trim_end_matches([' ', '|']), node.span().into(), node)
        })
        .take(4 * MOST_SIZES)
        .collect();
    // Each size stands for the largest element around it that holds no other.
    let texts: Vec<_> = found.iter().map(|control| control.node).collect();
    for (index, control) in found.iter_mut().enumerate() {
        let others = [index.checked_sub(1), Some(index + 1)].map(|at| texts.get(at?).copied());
        let is_own = |up: &Node<'_>| !others.iter().flatten().any(|&other| up.contains(other));
        let own: Vec<_> = control.node.ancestors().take(5).take_while(is_own).collect();
        let pressed = own.iter().find(|up| matches!(up.name(), "label" | "button"));
        // The last size on sale has none beside it.
        let is_alone = own.len() == 5 || own.last().is_some_and(|&up| view.holds_title(up));
        control.node = *(if is_alone { pressed } else { own.last() }).unwrap_or(&control.node);
    }
    let same_row = |a: &Control<'_>, b: &Control<'_>| {
        a.node.parent() == b.node.parent() && a.node.name() == b.node.name()
    };
    let mut start = 0;
    let row = found.chunk_by(same_row).find_map(|row| {
        start += row.len();
        is_row_of_buttons(row, view).then_some(start - row.len()..start)
    })?;
    Some(found.drain(row).collect())
}

fn is_row_of_buttons(row: &[Control<'_>], view: &View<'_>) -> bool {
    let first = row[0].node;
    let Some(holder) = first.parent().filter(|_| first.is_element()) else { return false };
    let inside = || std::iter::once(first).chain(first.descendant_elements().take(8));
    let has_value = |node: Node<'_>| {
        node.attrs().any(|a| a.name().starts_with("data-") && a.raw_value() == row[0].size)
    };
    let is_control =
        inside().any(|node| matches!(node.name(), "label" | "input") || has_value(node));
    let is_pressable = is_control
        || inside().any(|node| matches!(node.name(), "button" | "a") || node.has_attr("role"));
    // A size with a page of its own is read there.
    let leads_away = |control: &Control<'_>| {
        let mut links =
            std::iter::once(control.node).chain(control.node.descendant_elements().take(4));
        links.any(|link| {
            link.attr("href").is_some_and(|href| href.len() > 1 && !href.contains(['?', '#']))
                && view.is_other_page(link)
        })
    };
    let siblings =
        holder.child_elements().take(2 * MOST_SIZES).filter(|other| other.name() == first.name());
    (is_control
        || row.len() > 1
            && (is_pressable || is_named(first) == Some(true) || is_named(holder) == Some(true)))
        && !matches!(first.name(), "td" | "th" | "tr")
        && 3 * row.len() >= 2 * siblings.count()
        && is_choice(row, holder, inside().any(|node| is_named(node) == Some(true)), view)
        && !row.iter().any(leads_away)
}

/// Whether these are the product's own sizes. Numbers must be called sizes, and letters need not.
fn is_choice(sizes: &[Control<'_>], holder: Node<'_>, is_called: bool, view: &View<'_>) -> bool {
    let distinct: BTreeSet<_> = sizes.iter().map(|control| &control.size).collect();
    if sizes.is_empty() || distinct.len() < sizes.len() {
        return false;
    }
    let around = std::iter::once(holder).chain(holder.ancestors().take(2));
    let named = around.take_while(|&up| !view.holds_title(up)).find_map(is_named);
    let labelled = || {
        let before = view.lines[..view.line_at(sizes[0].node)].iter().rev().take(3);
        let mut labels = before.filter(|line| line.text.len() < 40).map(|line| line.words());
        labels.find_map(|label| match (SIZE.occur_in(label), ELSEWHERE.occur_in(label)) {
            (true, false) => Some(true),
            (false, true) => Some(false),
            _ => None,
        })
    };
    let is_lettered =
        sizes.len() > 1 && sizes.iter().all(|size| size.spelling == Spelling::Letters);
    let is_count = sizes.iter().zip(1..).all(|(control, count)| control.size.parse() == Ok(count));
    named
        .or(is_called.then_some(true))
        .or_else(|| labelled().filter(|_| !is_count))
        .unwrap_or(is_lettered)
        && !view.zone(holder).has(Hints::FRAME)
        && !view.is_foreign(holder)
}

/// Whether an element's attributes call it a choice of size, or of something else.
fn is_named(node: Node<'_>) -> Option<bool> {
    let names = node
        .attrs()
        .filter(|a| !matches!(a.lower_name(), "style" | "href") && a.raw_value().len() < 200);
    // Classes such as `size-4` and `select--size-lg` give the element's own size.
    let is_own_size = |name: &&str| {
        name.contains("--size")
            || name
                .strip_prefix("size-")
                .is_some_and(|rest| rest.starts_with(char::is_numeric) || rest == "full")
    };
    let text = names.flat_map(|a| a.raw_value().split(' ').chain(a.name().strip_prefix("data-")));
    let text: Vec<_> = text.filter(|name| !is_own_size(name)).collect();
    let words = Words::of_identifier(&text.join(" "));
    if ELSEWHERE.occur_in(&words) { Some(false) } else { SIZE.occur_in(&words).then_some(true) }
}
