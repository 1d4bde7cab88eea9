//! The best few results of a search, by spelling or by meaning.

/// A stored thing that is near a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its place among those searched.
    pub index: u32,
    /// How near, up to 1.
    pub similarity: f32,
}

/// The nearest few of all that it was offered. Of equals, the first stays.
#[derive(Clone, Debug)]
pub(crate) struct Best {
    count: usize,
    pub(crate) floor: f32,
    found: Vec<Neighbour>,
}

impl Best {
    /// Keeps up to `count`.
    pub(crate) fn new(count: usize) -> Self {
        Self { count, floor: f32::MIN, found: Vec::with_capacity(count + 1) }
    }

    /// Keeps this one if it is among the nearest so far.
    #[inline]
    pub(crate) fn offer(&mut self, index: u32, similarity: f32) {
        if similarity > self.floor {
            let at = self.found.partition_point(|kept| kept.similarity >= similarity);
            self.found.insert(at, Neighbour { index, similarity });
            self.found.truncate(self.count);
            if self.found.len() == self.count {
                self.floor = self.found.last().map_or(f32::MAX, |last| last.similarity);
            }
        }
    }

    /// Nearest first.
    pub(crate) fn into_sorted(self) -> Vec<Neighbour> {
        self.found
    }
}
