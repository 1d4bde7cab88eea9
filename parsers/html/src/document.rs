use std::borrow::Cow;

use crate::tree::{Slot, Tree};
use crate::{Node, NodeId, NodeKind};

/// Offsets are 32 bits wide, and respelled attribute names need some of their own.
const MAX_BYTES: usize = 1 << 30;

/// A parsed page. It borrows its text or owns it (`Document<'static>`, from a `String`).
///
/// The tree is the one that the HTML standard gives, within two limits that keep any page's cost
/// in proportion to its size. As in browsers, elements nest at most 512 deep. And while 32
/// formatting elements are left unclosed, a further one is reopened without its attributes.
#[derive(Debug)]
pub struct Document<'t> {
    source: Cow<'t, str>,
    pub(crate) tree: Tree,
}

impl<'t> Document<'t> {
    /// Parses any text as a whole page, with scripting off: `<noscript>` holds elements.
    ///
    /// # Panics
    ///
    /// If the text is 1 GiB or longer.
    pub fn parse(text: impl Into<Cow<'t, str>>) -> Self {
        let source = text.into();
        assert!(source.len() < MAX_BYTES, "a page must be shorter than 1 GiB");
        Self { tree: crate::build::build(&source), source }
    }

    /// The text that spans refer to.
    #[inline]
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The document node, parent of `<html>`.
    #[inline]
    pub fn root(&self) -> Node<'_> {
        self.node(NodeId(0))
    }

    /// The `<body>` element, which only a frameset page lacks.
    pub fn body(&self) -> Option<Node<'_>> {
        self.root().child_elements().next()?.child_elements().find(|child| child.name() == "body")
    }

    /// The node with this id.
    #[inline]
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node::new(self, id.0)
    }

    /// One more than the greatest [`NodeId::index`], to size a table with an entry per node.
    pub fn node_count(&self) -> usize {
        self.tree.nodes.len()
    }

    /// What `classify` makes of each element name that the page has, to look up by
    /// [`Node::name_index`]. In a walk over all nodes that is quicker than comparing names.
    pub fn classify_names<T>(&self, classify: impl Fn(&str) -> T) -> Vec<T> {
        self.tree.names.iter().map(|name| classify(&name.text)).collect()
    }

    /// Those of [`Document::elements`] that have this name.
    pub fn elements_named(&self, name: &str) -> impl Iterator<Item = Node<'_>> {
        let index = self.tree.names.iter().position(|known| &*known.text == name);
        let end = index.map_or(0, |_| self.root().below().end);
        let is_named = move |slot: &Slot| {
            (Some(slot.index as usize) == index) & (slot.kind == NodeKind::Element)
        };
        // In the sandbox each turn of a loop is metered, so this one takes eight at a time.
        let groups = self.tree.nodes[..end as usize].chunks(8).zip((0..).step_by(8));
        let has_any = move |group: &[Slot]| {
            let eight = group.first_chunk::<8>();
            eight.is_none_or(|eight| eight.iter().fold(false, |any, slot| any | is_named(slot)))
        };
        groups.filter(move |(group, _)| has_any(group)).flat_map(move |(group, start)| {
            let named = group.iter().zip(start..).filter(move |(slot, _)| is_named(slot));
            named.map(|(_, at)| Node::new(self, at))
        })
    }

    /// Every element in document order, without the contents of `<template>`s.
    #[inline]
    pub fn elements(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.root().descendant_elements()
    }
}
