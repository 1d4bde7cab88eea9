//! What the host asks and is told, in every version of the contract.

use std::ops::Range;

use pricetrail_model::UsageError;

/// What is wanted of a parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The reading.
    Read,
    /// The reading, with the rules that were tried.
    Explain,
}

/// A mistake that a module found in its selectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelectorsError {
    /// What is wrong.
    pub message: String,
    /// Where, in bytes.
    pub span: Option<Range<usize>>,
}

impl SelectorsError {
    /// The mistake with its line, in `selectors` read from `file`.
    pub fn in_file(&self, file: impl std::fmt::Display, selectors: &str) -> UsageError {
        UsageError::in_file(file, selectors, self.span.clone(), &self.message)
    }
}
