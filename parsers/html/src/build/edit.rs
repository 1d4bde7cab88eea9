//! The changes that tree construction makes. Until [`Tree::finish`], nodes stand in the order of
//! their creation, and only `parent`, `prev` and `last_child` link them.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::Span;
use crate::scan::search::{Lanes, find_before, is, is_at_most};
use crate::scan::{Tag, attr_bit};
use crate::tree::{NONE, NodeKind, Slot, Tree};
use crate::unescape::Escapes;

/// Where a node goes among a parent's children.
#[derive(Clone, Copy)]
pub(super) enum Place {
    LastChildOf(u32),
    Before(u32),
}

impl Slot {
    #[inline(always)]
    pub(super) fn text(span: Span, escapes: Escapes) -> Self {
        Self { escapes: Some(escapes), ..Self::new(NodeKind::Text, span) }
    }

    #[inline(always)]
    pub(super) fn comment(span: Span, text: Span) -> Self {
        Self { inner: text, ..Self::new(NodeKind::Comment, span) }
    }

    /// Gives an element the range and attributes of its start tag.
    #[inline(always)]
    pub(super) fn open_with(&mut self, tag: &Tag) {
        self.span = tag.span;
        self.inner = Span::at(tag.span.end);
        self.attrs = tag.attrs;
        self.signature |= tag.attr_bits;
    }

    #[inline(always)]
    pub(super) fn close_with(&mut self, end_tag: Span) {
        self.inner.end = end_tag.start;
        self.span.end = end_tag.end;
    }
}

impl Tree {
    #[inline(always)]
    pub(super) fn slot(&mut self, node: u32) -> &mut Slot {
        &mut self.nodes[node as usize]
    }

    /// Adds a node that has no place yet.
    #[inline(always)]
    pub(super) fn create(&mut self, slot: Slot) -> u32 {
        self.nodes.push(slot);
        self.nodes.len() as u32 - 1
    }

    /// A node whose text is not in the source as it stands.
    pub(super) fn with_text(&mut self, kind: NodeKind, span: Span, text: String) -> Slot {
        self.strings.push(text);
        Slot { escapes: None, index: self.strings.len() as u32 - 1, ..Slot::new(kind, span) }
    }

    /// Adds a node as the last child of `parent`.
    #[inline(always)]
    pub(super) fn append(&mut self, parent: u32, slot: Slot) -> u32 {
        let node = self.nodes.len() as u32;
        let prev = std::mem::replace(&mut self.slot(parent).last_child, node);
        self.nodes.push(Slot { parent, prev, ..slot });
        node
    }

    /// Adds text as the last child of `parent`, joining any text that is there.
    #[inline(always)]
    pub(super) fn append_text(&mut self, source: &str, parent: u32, text: Slot) {
        let last = self.slot(parent).last_child;
        if self.is_text(last) {
            self.join_text(source, last, &text);
        } else {
            self.append(parent, text);
        }
    }

    pub(super) fn insert_text(&mut self, source: &str, place: Place, text: Slot) {
        let prev = *self.link_to_prev(place);
        if self.is_text(prev) {
            self.join_text(source, prev, &text);
        } else {
            let node = self.create(text);
            self.insert(place, node);
        }
    }

    /// Puts a node that has no parent at `place`.
    pub(super) fn insert(&mut self, place: Place, node: u32) {
        self.slot(node).parent = match place {
            Place::LastChildOf(parent) => parent,
            Place::Before(sibling) => self.slot(sibling).parent,
        };
        self.slot(node).prev = std::mem::replace(self.link_to_prev(place), node);
    }

    pub(super) fn detach(&mut self, node: u32) {
        let parent = std::mem::replace(&mut self.slot(node).parent, NONE);
        if parent == NONE {
            return;
        }
        // Only open elements move, and those have at most a few later siblings.
        let mut place = Place::LastChildOf(parent);
        while *self.link_to_prev(place) != node {
            place = Place::Before(*self.link_to_prev(place));
        }
        *self.link_to_prev(place) = std::mem::replace(&mut self.slot(node).prev, NONE);
    }

    /// Moves all children of `from` into `to`, which has none.
    pub(super) fn move_children(&mut self, from: u32, to: u32) {
        let mut child = std::mem::replace(&mut self.slot(from).last_child, NONE);
        self.slot(to).last_child = child;
        while child != NONE {
            self.slot(child).parent = to;
            child = self.slot(child).prev;
        }
    }

    /// Puts the names of the last tag's attributes in lower case and drops the repeated ones.
    #[inline(never)]
    pub(super) fn tidy_attrs(&mut self, source: &str, tag: &mut Tag) {
        let is_odd = |l: Lanes| is(l, 0) | is_at_most(l - Lanes::splat(b'A'), b'Z' - b'A');
        for attr in &mut self.attrs[tag.attrs.range()] {
            let Range { start, end } = attr.name.range();
            if find_before(source.as_bytes(), start, end, is_odd) < end {
                let name = attr.name.of(source);
                let name = super::names::normalise(name);
                let start = source.len() + self.respelled.len();
                self.respelled.push_str(&name);
                attr.name = Span::new(start, start + name.len());
                tag.attr_bits |= attr_bit(name.as_bytes());
            }
        }
        tag.attrs = self.drop_repeated_attrs(source, tag.attrs.start as usize);
    }

    /// Keeps the first of each name among the attributes from `start` on, and gives their range.
    pub(super) fn drop_repeated_attrs(&mut self, source: &str, start: usize) -> Span {
        /// Up to here, comparing every pair is quicker than filling a set.
        const FEW: usize = 16;
        let mut attrs = std::mem::take(&mut self.attrs);
        let few = attrs.len() - start <= FEW;
        let mut seen = FxHashSet::default();
        let mut end = start;
        for at in start..attrs.len() {
            let name = self.attr_name(source, &attrs[at]);
            let is_new = if few {
                attrs[start..end].iter().all(|kept| {
                    kept.name.range().len() != name.len() || self.attr_name(source, kept) != name
                })
            } else {
                seen.insert(name)
            };
            attrs[end] = attrs[at];
            end += usize::from(is_new);
        }
        attrs.truncate(end);
        self.attrs = attrs;
        Span::new(start, end)
    }

    /// The link that names the node just before `place`.
    fn link_to_prev(&mut self, place: Place) -> &mut u32 {
        match place {
            Place::LastChildOf(parent) => &mut self.slot(parent).last_child,
            Place::Before(sibling) => &mut self.slot(sibling).prev,
        }
    }

    #[inline(always)]
    fn is_text(&self, node: u32) -> bool {
        self.nodes.get(node as usize).is_some_and(|slot| slot.kind == NodeKind::Text)
    }

    #[inline(never)]
    fn join_text(&mut self, source: &str, node: u32, more: &Slot) {
        let old = *self.slot(node);
        let more_text = self.text(source, more).into_owned();
        let index = match old.escapes {
            None => old.index,
            Some(escapes) => {
                let text = escapes.resolve(source, old.inner).into_owned();
                self.with_text(NodeKind::Text, old.span, text).index
            }
        };
        self.strings[index as usize].push_str(&more_text);
        let span = old.span.cover(more.span);
        *self.slot(node) = Slot { escapes: None, index, span, inner: span, ..old };
    }
}
