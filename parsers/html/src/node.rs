//! A node's identity, and the ways from it to other nodes.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::iter::successors;
use std::ops::Range;

use crate::tree::{NONE, Slot};
use crate::{Document, Namespace, NodeKind, Span};

/// Names a node within its document. Ids sort in document order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// A position in a table of [`Document::node_count`] entries.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A handle to a node. Within a document, equal handles name one node and sort in document order.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    pub(crate) at: u32,
}

impl<'a> Node<'a> {
    #[inline]
    pub(crate) fn new(document: &'a Document<'a>, at: u32) -> Self {
        Self { document, at }
    }

    #[inline]
    pub(crate) fn slot(self) -> &'a Slot {
        &self.document.tree.nodes[self.at as usize]
    }

    /// Another node of the same document.
    #[inline]
    pub(crate) fn to(self, at: u32) -> Self {
        Self { at, ..self }
    }

    #[inline]
    fn follow(self, link: u32) -> Option<Self> {
        (link != NONE).then_some(self.to(link))
    }

    /// The positions of its descendants.
    #[inline]
    pub(crate) fn below(self) -> Range<u32> {
        self.at + 1..self.slot().end
    }

    /// Its id, for use as a key.
    #[inline]
    pub fn id(self) -> NodeId {
        NodeId(self.at)
    }

    /// The document that it is in.
    #[inline]
    pub fn document(self) -> &'a Document<'a> {
        self.document
    }

    /// What it is.
    #[inline]
    pub fn kind(self) -> NodeKind {
        self.slot().kind
    }

    /// Whether it is an element.
    #[inline]
    pub fn is_element(self) -> bool {
        self.kind() == NodeKind::Element
    }

    /// An element's name (lower case in HTML), or `""` for any other node.
    #[inline]
    pub fn name(self) -> &'a str {
        if self.is_element() {
            &self.document.tree.names[self.slot().index as usize].text
        } else {
            ""
        }
    }

    /// For an element, the position of its name in [`Document::classify_names`].
    #[inline]
    pub fn name_index(self) -> Option<usize> {
        self.is_element().then_some(self.slot().index as usize)
    }

    /// An element's namespace. Any other node counts as HTML.
    #[inline]
    pub fn namespace(self) -> Namespace {
        self.slot().namespace
    }

    /// From its start tag to its end tag, or to the end of its contents where that is implied.
    #[inline]
    pub fn span(self) -> Span {
        self.slot().span
    }

    /// The range of an element's contents or a comment's text. Otherwise as [`Node::span`].
    #[inline]
    pub fn inner_span(self) -> Span {
        self.slot().inner
    }

    /// Its parent.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        self.follow(self.slot().parent)
    }

    /// Its parent, that node's parent and so on, up to the document node.
    #[inline]
    pub fn ancestors(self) -> impl Iterator<Item = Node<'a>> + Clone {
        successors(self.parent(), |node| node.parent())
    }

    /// Its children of every kind.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.siblings_within(self.below())
    }

    /// Its children that are elements.
    #[inline]
    pub fn child_elements(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.children().filter(|node| node.is_element())
    }

    /// The nodes below it, of every kind, in document order.
    #[inline]
    pub fn descendants(self) -> Descendants<'a> {
        Descendants { document: self.document, positions: self.below() }
    }

    /// The elements below it, in document order.
    #[inline]
    pub fn descendant_elements(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.descendants().filter(|node| node.is_element())
    }

    /// Its later siblings of every kind, nearest first.
    #[inline]
    pub fn next_siblings(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.siblings_within(self.slot().end..self.parent().map_or(0, |parent| parent.slot().end))
    }

    /// Its earlier siblings of every kind, nearest first.
    #[inline]
    pub fn prev_siblings(self) -> impl Iterator<Item = Node<'a>> + Clone {
        successors(self.follow(self.slot().prev), |node| node.follow(node.slot().prev))
    }

    /// The next sibling that is an element.
    pub fn next_element(self) -> Option<Self> {
        self.next_siblings().find(|node| node.is_element())
    }

    /// The previous sibling that is an element.
    pub fn prev_element(self) -> Option<Self> {
        self.prev_siblings().find(|node| node.is_element())
    }

    /// Whether `other` is this node or lies below it. Takes constant time.
    #[inline]
    pub fn contains(self, other: Node<'_>) -> bool {
        (self.at..self.slot().end).contains(&other.at)
    }

    /// The root of a `<template>`'s contents, which are not among its children.
    pub fn template_contents(self) -> Option<Self> {
        let templates = &self.document.tree.templates;
        let found = templates.binary_search_by_key(&self.at, |&(template, _)| template).ok()?;
        Some(self.to(templates[found].1))
    }

    /// The outermost nodes among `positions`.
    #[inline]
    fn siblings_within(self, positions: Range<u32>) -> impl Iterator<Item = Node<'a>> + Clone {
        let end = positions.end;
        let node_at = move |at| (at < end).then_some(self.to(at));
        successors(node_at(positions.start), move |node| node_at(node.slot().end))
    }
}

/// A walk over the nodes below one, in document order.
#[derive(Clone)]
pub struct Descendants<'a> {
    document: &'a Document<'a>,
    positions: Range<u32>,
}

impl Descendants<'_> {
    /// Passes over all that is below `node`, which the walk has just given.
    #[inline]
    pub fn skip_below(&mut self, node: Node<'_>) {
        self.positions.start = node.slot().end;
    }
}

impl<'a> Iterator for Descendants<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        self.positions.next().map(|at| Node::new(self.document, at))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl PartialEq for Node<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at
    }
}

impl Eq for Node<'_> {}

impl PartialOrd for Node<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.at.cmp(&other.at)
    }
}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.at.hash(state);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            NodeKind::Element => write!(f, "<{}> at {:?}", self.name(), self.span().range()),
            kind => write!(f, "{kind:?} at {:?}", self.span().range()),
        }
    }
}
