use std::ops::Range;

/// A byte range of the decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The empty range at `offset`.
    #[inline]
    pub(crate) fn at(offset: u32) -> Self {
        Self { start: offset, end: offset }
    }

    /// The part of `source` that this covers.
    #[inline(always)]
    pub fn of(self, source: &str) -> &str {
        &source[self.range()]
    }

    /// The same range, for indexing.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The smallest range that covers both.
    #[inline]
    pub fn cover(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}
