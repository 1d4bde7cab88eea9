//! Finding the row at which a table starts.

use pricetrail_model::UsageError;

use crate::sheet::trim;
use crate::{ReadOptions, Sheet, Wanted};

/// How much of a cell is compared with the names of columns.
const MAX_TITLE_CHARACTERS: usize = 1_000;
/// How many rows that are not empty may stand above the header.
const MAX_TITLE_ROWS: usize = 50;

/// Looks for the header, and remembers the row that came nearest for the error message.
pub(crate) struct Finder<'a> {
    pub(crate) name: &'a str,
    required: &'a [Wanted<'a>],
    options: &'a ReadOptions,
    nearest: Option<((usize, usize), Vec<String>)>,
    titles: usize,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(name: &'a str, required: &'a [Wanted<'a>], options: &'a ReadOptions) -> Self {
        Self { name, required, options, nearest: None, titles: 0 }
    }

    /// Starts on another worksheet, or with another separator.
    pub(crate) fn restart(&mut self) {
        self.titles = 0;
    }

    /// Whether the header would have come by now.
    pub(crate) fn gave_up(&self) -> bool {
        self.titles > MAX_TITLE_ROWS
    }

    /// An empty sheet with this row as its header, if it is one.
    pub(crate) fn offer<'r>(&mut self, row: impl Iterator<Item = &'r str>) -> Option<Sheet> {
        let header: Vec<String> =
            row.map(|title| trim(title).chars().take(MAX_TITLE_CHARACTERS).collect()).collect();
        let found = self.required.iter().filter(|wanted| wanted.find(&header).is_some()).count();
        let filled = header.iter().filter(|title| !title.is_empty()).count();
        if found == self.required.len() && filled > 0 {
            return Some(Sheet::new(self.name, header, self.options));
        }
        if filled > 0 {
            self.titles += 1;
            if self.nearest.as_ref().is_none_or(|(best, _)| (found, filled) > *best) {
                self.nearest = Some(((found, filled), header));
            }
        }
        None
    }

    pub(crate) fn failure(&self) -> UsageError {
        let Some((_, row)) = &self.nearest else {
            return UsageError::new(format!("{} is empty", self.name));
        };
        let missing = self.required.iter().filter(|wanted| wanted.find(row).is_none());
        let missing: Vec<String> = missing.map(|wanted| format!("`{}`", wanted.name)).collect();
        let shown: String = row.join(", ").chars().take(200).collect();
        UsageError::new(format!(
            "{} has no column {}. The row most like a header is {shown:?}: add or rename the \
             column. At most {MAX_TITLE_ROWS} rows may stand above the header",
            self.name,
            missing.join(" or "),
        ))
    }
}
