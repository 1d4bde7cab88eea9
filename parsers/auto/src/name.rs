//! Compares names of products, which each source spells a little differently.

use pricetrail_values::is_letter;

/// No name has more words than this; what follows is description.
const MAX_WORDS: usize = 48;

/// A hash of each distinct word of a name, whatever its case. They are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Name(Vec<u64>);

impl Name {
    pub(crate) fn new(text: &str) -> Self {
        let words = text.split(|c| !is_letter(c) && !c.is_numeric());
        let step = |hash: u64, c: char| {
            let lower = match c {
                ..='\x7f' | 'а'..='я' => c.to_ascii_lowercase(),
                _ => c.to_lowercase().next().unwrap_or(c),
            };
            (hash ^ u64::from(lower)).wrapping_mul(0x100_0000_01b3)
        };
        let words = words.filter(|word| !word.is_empty()).take(MAX_WORDS);
        let mut hashes: Vec<_> = words.map(|word| word.chars().fold(1, step)).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }

    /// From 0 for nothing in common to 100 for the same words. A name that is wholly inside a
    /// longer one, as a heading is inside a page's title, gets at least 50.
    pub(crate) fn likeness(&self, other: &Self) -> usize {
        let shared = self.0.iter().filter(|word| other.0.binary_search(word).is_ok()).count();
        let (few, many) = (self.0.len().min(other.0.len()), self.0.len().max(other.0.len()));
        (50 * shared).checked_div(few).map_or(0, |inside| inside + 50 * shared / many)
    }
}
