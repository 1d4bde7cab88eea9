//! CSV and xlsx files, read as people save them and written so that text stays text.
//!
//! A [`Sheet`] is the table found in a file: the caller says what a header looks like, and that
//! settles the separator, the worksheet and where the table starts. Its [`Row`]s hold text, so
//! leading zeros survive, and [`Numbers`] and [`Dates`] read a column's values. [`write`] makes a
//! file.
//!
//! ```
//! use pricetrail_sheet::{Numbers, ReadOptions, Sheet, Wanted};
//!
//! let file = "Spring list\r\n\r\nArticle No.;Price\r\n007;1.299,50 €\r\n";
//! let id = Wanted { name: "id", spellings: &["article no"] };
//! let sheet = Sheet::read("list.csv", file.as_bytes(), &ReadOptions::default(), &[id])?;
//! let row = sheet.rows().next().unwrap();
//! assert_eq!(row.text(sheet.column(id)), Some("007"));
//! assert_eq!(Numbers::of(&sheet, &[1]).read(row, 1)?, Some("1299.50".parse()?));
//! # anyhow::Ok(())
//! ```

mod date;
mod delimited;
mod formula;
mod number;
mod sheet;
mod workbook;
mod write;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use crate::date::{DateOrder, Dates};
pub use crate::number::{DecimalMark, NumberError, Numbers};
pub use crate::sheet::{MAX_BYTES, ReadOptions, Row, Sheet, Wanted};
pub use crate::write::{Cell, Format, write};

/// `text` in lower case and without accents, so that two spellings of a word compare equal.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Decomposed, a trademark sign would become letters of the word before it.
    let letters = text.chars().filter(|c| !matches!(c, '™' | '℠')).nfkd();
    let bare = letters.filter(|c| !is_combining_mark(*c));
    bare.flat_map(char::to_lowercase).collect::<String>().replace('ß', "ss")
}

/// The runs of letters and digits in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The [folded](fold) letters and digits of `text`: `Art.-Nr.` and `ArtNr` give the same.
pub fn squash(text: &str) -> String {
    words(&fold(text)).collect()
}
