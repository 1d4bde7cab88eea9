//! How a document is stored: one vector of nodes in document order, whose text stays in the source.

use std::borrow::Cow;

use crate::Span;
use crate::scan::{ATTR_BITS, Attr};
use crate::text::Layout;
use crate::unescape::Escapes;

/// A link to no node.
pub(crate) const NONE: u32 = u32::MAX;

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// The root of the page, or of a `<template>`'s contents.
    Document,
    /// `<!DOCTYPE html>`.
    Doctype,
    /// An HTML, SVG or MathML element.
    Element,
    /// A run of text.
    Text,
    /// A comment.
    Comment,
}

/// The language that an element belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    /// HTML.
    Html,
    /// Inside `<svg>`.
    Svg,
    /// Inside `<math>`.
    MathMl,
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// The document node and all below it, then the contents of each template.
    pub nodes: Vec<Slot>,
    pub attrs: Vec<Attr>,
    pub names: Vec<Name>,
    /// Text that is no single range of the source.
    pub strings: Vec<String>,
    /// Attribute names that the source spells otherwise. Their spans go on from the source's end.
    pub respelled: String,
    /// Each `<template>` and the root of its contents, sorted.
    pub templates: Vec<(u32, u32)>,
    pub quirks: bool,
}

#[derive(Debug)]
pub(crate) struct Name {
    pub text: Box<str>,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    /// For an element, [`name_bits`] and each attribute's bit, so that a search can pass over it
    /// with one comparison. Zero for any other node.
    pub signature: u32,
    pub kind: NodeKind,
    pub namespace: Namespace,
    /// How `inner` is written. With `None`, the node's text is in [`Tree::strings`].
    pub escapes: Option<Escapes>,
    /// An index into [`Tree::names`] for an element, else into [`Tree::strings`].
    pub index: u32,
    pub parent: u32,
    pub prev: u32,
    pub last_child: u32,
    /// One past its last descendant.
    pub end: u32,
    pub span: Span,
    pub inner: Span,
    /// Its positions in [`Tree::attrs`].
    pub attrs: Span,
}

/// The part of a signature that [`name_bits`] fills.
pub(crate) const NAME_MASK: u32 = u32::MAX << ATTR_BITS;

/// A hash of an element's name that is never zero, and the same in either letter case.
pub(crate) fn name_bits(name: &str) -> u32 {
    let mixed = name.bytes().fold(0_u32, |mixed, b| mixed.wrapping_mul(33) ^ u32::from(b | 0x20));
    (mixed % 255 + 1) << ATTR_BITS
}

impl Slot {
    /// A node with no links, whose text is `span` as it stands.
    #[inline(always)]
    pub(crate) fn new(kind: NodeKind, span: Span) -> Self {
        Self {
            signature: 0,
            kind,
            namespace: Namespace::Html,
            escapes: Some(Escapes::None),
            index: 0,
            parent: NONE,
            prev: NONE,
            last_child: NONE,
            end: 0,
            span,
            inner: span,
            attrs: Span::default(),
        }
    }
}

impl Tree {
    /// The text of a node that is not an element.
    pub(crate) fn text<'a>(&'a self, source: &'a str, slot: &Slot) -> Cow<'a, str> {
        match slot.escapes {
            Some(escapes) => escapes.resolve(source, slot.inner),
            None => Cow::Borrowed(&self.strings[slot.index as usize]),
        }
    }

    #[inline(always)]
    pub(crate) fn attr_name<'a>(&'a self, source: &'a str, attr: &Attr) -> &'a str {
        let range = attr.name.range();
        match range.start.checked_sub(source.len()) {
            None => &source[range],
            Some(start) => &self.respelled[start..start + range.len()],
        }
    }

    /// The attribute `name` among those at `positions`.
    #[inline]
    pub(crate) fn find_attr(&self, source: &str, positions: Span, name: &str) -> Option<&Attr> {
        self.attrs[positions.range()].iter().find(|attr| {
            (attr.name.end - attr.name.start) as usize == name.len()
                && self.attr_name(source, attr) == name
        })
    }
}
