//! What a person may have to say about a file.

/// What a file cannot always say about itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The encoding of a CSV file with no byte order mark, such as `windows-1252`. Default: UTF-8.
    pub encoding: Option<String>,
    /// Settles `1.234` where no other number does.
    pub decimal: Option<DecimalMark>,
    /// Settles `03/04/2027` where no other date does.
    pub dates: Option<DateOrder>,
    /// The worksheet, where several have the header.
    pub worksheet: Option<String>,
}

/// What stands before the decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum DecimalMark {
    /// 1,299.50
    #[strum(serialize = "point", serialize = ".")]
    Point,
    /// 1.299,50
    #[strum(serialize = "comma", serialize = ",")]
    Comma,
}

/// What stands first in `03/04/2027`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum DateOrder {
    /// It is 3 April.
    #[strum(serialize = "day-first", serialize = "dmy")]
    DayFirst,
    /// It is 4 March.
    #[strum(serialize = "month-first", serialize = "mdy")]
    MonthFirst,
}
