//! The text of a node, as the DOM has it and as a reader sees it.

use std::borrow::Cow;

use crate::scan::search::{Lanes, find_before, is, is_at_most};
use crate::{Node, NodeKind};

/// What an element does to the text around and inside it, by a browser's default style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Inline,
    /// Keeps its text apart from its neighbours'.
    Block,
    Raised,
    Hidden,
}

impl Layout {
    pub(crate) fn of(name: &str) -> Self {
        match name {
            "address" | "article" | "aside" | "blockquote" | "br" | "button" | "caption"
            | "center" | "dd" | "details" | "dialog" | "dir" | "div" | "dl" | "dt" | "fieldset"
            | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5"
            | "h6" | "header" | "hgroup" | "hr" | "legend" | "li" | "listing" | "main" | "menu"
            | "nav" | "ol" | "optgroup" | "option" | "p" | "pre" | "search" | "section"
            | "select" | "summary" | "table" | "td" | "textarea" | "th" | "tr" | "ul" | "xmp" => {
                Self::Block
            }
            "sup" => Self::Raised,
            "desc" | "iframe" | "noembed" | "noframes" | "noscript" | "script" | "style"
            | "title" => Self::Hidden,
            _ => Self::Inline,
        }
    }
}

/// Trims, and turns each run of white space (no-break spaces included) into one space.
pub fn collapse_whitespace(text: &str) -> String {
    let mut collapsed = Collapsed::default();
    collapsed.push(text);
    collapsed.text
}

#[derive(Default)]
struct Collapsed {
    text: String,
    space_is_due: bool,
}

impl Collapsed {
    fn push(&mut self, text: &str) {
        // Most text is indentation, which this passes over without decoding characters.
        let trimmed = text.trim_ascii();
        self.space_is_due |= text.starts_with(|c: char| c.is_ascii_whitespace());
        if trimmed.is_empty() {
            return;
        }
        self.text.reserve(trimmed.len() + 1);
        // Words are short, and in Wasm each copy of a slice is a call to the host.
        for c in trimmed.chars() {
            if c.is_whitespace() {
                self.space_is_due = true;
                continue;
            }
            if std::mem::take(&mut self.space_is_due) && !self.text.is_empty() {
                self.text.push(' ');
            }
            self.text.push(c);
        }
        self.space_is_due |= text.ends_with(|c: char| c.is_ascii_whitespace());
    }
}

/// A piece of running text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run<'a> {
    /// Trimmed, with one space for each stretch of white space. Empty if that is all there is.
    pub text: Cow<'a, str>,
    /// Whether white space came before it.
    pub space_before: bool,
    /// Whether white space came after it.
    pub space_after: bool,
}

impl<'a> Run<'a> {
    /// Any text as a run.
    pub fn of(text: &str) -> Self {
        Self {
            text: collapse_whitespace(text).into(),
            space_before: text.starts_with(char::is_whitespace),
            space_after: text.ends_with(char::is_whitespace),
        }
    }

    /// The run at `start..end` of `source`, if it stands there as it reads.
    #[inline(always)]
    fn in_place(source: &'a str, start: usize, end: usize) -> Option<Self> {
        let bytes = source.as_bytes();
        let is_space = |l| is(l, b' ') | is(l, b'\n') | is(l, b'\t') | is(l, b'\r');
        let first = find_before(bytes, start, end, |lanes| !is_space(lanes));
        if first >= end {
            return Some(Self { space_before: true, ..Self::default() });
        }
        // Besides references and controls, the first bytes of all white space beyond ASCII.
        let is_odd = |l: Lanes| {
            let may_be_space = is(l, 0xc2) | is_at_most(l - Lanes::splat(0xe1), 2);
            is_at_most(l, b' ' - 1) | is(l, b'&') | may_be_space
        };
        let mut last = find_before(bytes, first, end, is_odd).min(end);
        while last < end && !bytes[last].is_ascii() {
            if source[last..].starts_with(char::is_whitespace) {
                return None;
            }
            last = find_before(bytes, last + 1, end, is_odd).min(end);
        }
        if find_before(bytes, last, end, |lanes| !is_space(lanes)) < end {
            return None;
        }
        let text = source[first..last].trim_ascii_end();
        let space_after = first + text.len() < end;
        (!has_two_spaces(bytes, first, first + text.len())).then(|| Self {
            text: text.into(),
            space_before: first > start,
            space_after,
        })
    }
}

#[inline(always)]
fn has_two_spaces(bytes: &[u8], mut at: usize, end: usize) -> bool {
    while at < end {
        let Some(block) = crate::scan::search::chunk::<32>(bytes, at) else {
            return bytes[at..end].windows(2).any(|pair| pair == b"  ");
        };
        let spaces = crate::scan::search::flags_32(block, |lanes| is(lanes, b' '));
        if let first @ ..31 = (spaces & spaces >> 1).trailing_zeros() {
            return at + (first as usize) < end;
        }
        at += 31;
    }
    false
}

fn superscript(character: char) -> char {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    character.to_digit(10).map_or(character, |digit| DIGITS[digit as usize])
}

impl<'a> Node<'a> {
    /// The DOM's `textContent`: all text below it, untouched. That of a `<script>` is borrowed, and
    /// lines up with [`Node::inner_span`], unless it holds a CR or NUL. A doctype gives its name,
    /// followed by its two identifiers in quotes if it has either.
    pub fn raw_text(self) -> Cow<'a, str> {
        if !matches!(self.kind(), NodeKind::Element | NodeKind::Document) {
            return self.data();
        }
        let mut pieces =
            self.descendants().filter(|node| node.kind() == NodeKind::Text).map(Node::data);
        let mut text = pieces.next().unwrap_or_default();
        for piece in pieces {
            text.to_mut().push_str(&piece);
        }
        text
    }

    /// The text that a reader sees: nothing of a `<script>`, `<style>` or `<noscript>` below it, a
    /// space at each block's edge and `<br>`, and white space collapsed and trimmed.
    pub fn text(self) -> String {
        self.visible_text(false)
    }

    /// As [`Node::text`], with raised digits as Unicode superscripts: `68<sup>50</sup>` is `68⁵⁰`.
    pub fn text_with_superscripts(self) -> String {
        self.visible_text(true)
    }

    /// As [`Node::text`], from its own text children only, with a space for each child element.
    pub fn own_text(self) -> String {
        let mut collapsed = Collapsed::default();
        for child in self.children() {
            match child.kind() {
                NodeKind::Text => collapsed.push(&child.data()),
                kind => collapsed.space_is_due |= kind == NodeKind::Element,
            }
        }
        collapsed.text
    }

    /// A text node as a [`Run`], which is nearly always borrowed from the page.
    #[inline(always)]
    pub fn run(self) -> Run<'a> {
        let (slot, source) = (self.slot(), self.document().source());
        let range = slot.inner.range();
        let in_place = slot.escapes.and_then(|_| Run::in_place(source, range.start, range.end));
        in_place.unwrap_or_else(|| Run::of(&self.data()))
    }

    fn data(self) -> Cow<'a, str> {
        self.document().tree.text(self.document().source(), self.slot())
    }

    fn visible_text(self, raise: bool) -> String {
        if !matches!(self.kind(), NodeKind::Element | NodeKind::Document) {
            return collapse_whitespace(&self.data());
        }
        let mut collapsed = Collapsed::default();
        let mut block_ends = Vec::new();
        let mut raised_until = 0;
        let mut positions = self.below();
        while let Some(at) = positions.next() {
            while block_ends.pop_if(|end| *end <= at).is_some() {
                collapsed.space_is_due = true;
            }
            let node = self.to(at);
            let slot = node.slot();
            match slot.kind {
                NodeKind::Text if raise && at < raised_until => {
                    collapsed.push(&node.data().chars().map(superscript).collect::<String>());
                }
                NodeKind::Text => collapsed.push(&node.data()),
                NodeKind::Element => match self.document().tree.names[slot.index as usize].layout {
                    Layout::Inline => {}
                    Layout::Block => {
                        collapsed.space_is_due = true;
                        block_ends.push(slot.end);
                    }
                    Layout::Raised => raised_until = raised_until.max(slot.end),
                    Layout::Hidden => positions.start = slot.end,
                },
                _ => {}
            }
        }
        collapsed.text
    }
}
