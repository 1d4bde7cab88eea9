//! TOML values that know their key and place, so that every mistake can point at itself.

use std::fmt::Display;
use std::str::FromStr;

use pricetrail_html::SyntaxError;
use pricetrail_page::{SelectorsError, Span};
use toml::de::DeValue;

pub(crate) type Result<T> = std::result::Result<T, SelectorsError>;

/// A mistake in the TOML itself.
pub(crate) fn bad_syntax(error: toml::de::Error) -> SelectorsError {
    SelectorsError { message: error.message().to_owned(), span: error.span().map(Into::into) }
}

/// A key of the selectors file and its value. The items of a list share its key.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'f> {
    pub(crate) key: &'f str,
    pub(crate) value: &'f DeValue<'f>,
    key_span: Span,
    span: Span,
    file: &'f str,
}

/// A table whose keys are all known ones.
pub(crate) struct Table<'f> {
    pub(crate) entry: Entry<'f>,
    pub(crate) members: Vec<Entry<'f>>,
}

impl<'f> Entry<'f> {
    pub(crate) fn root(file: &'f str, value: &'f DeValue<'f>) -> Self {
        let span = Span { start: 0, end: 0 };
        Self { key: "", value, key_span: span, span, file }
    }

    pub(crate) fn error(self, message: impl Into<String>) -> SelectorsError {
        SelectorsError { message: message.into(), span: Some(self.span) }
    }

    pub(crate) fn key_error(self, message: impl Into<String>) -> SelectorsError {
        SelectorsError { message: message.into(), span: Some(self.key_span) }
    }

    pub(crate) fn must_be(self, kind: &str) -> SelectorsError {
        self.error(format!("`{}` must be {kind}", self.key))
    }

    pub(crate) fn string(self) -> Result<&'f str> {
        self.value.as_str().ok_or_else(|| self.must_be("a string"))
    }

    pub(crate) fn boolean(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub(crate) fn count(self, most: u32) -> Result<u32> {
        let count = self.value.as_integer().and_then(|n| n.to_string().parse().ok());
        let wrong = || self.must_be(&format!("a whole number from 0 to {most}"));
        count.filter(|&count| count <= most).ok_or_else(wrong)
    }

    /// A string, number, truth value or date, as text.
    pub(crate) fn scalar(self) -> Result<String> {
        Ok(match self.value {
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(truth) => truth.to_string(),
            DeValue::Datetime(date) => date.to_string(),
            DeValue::Array(_) | DeValue::Table(_) => return Err(self.must_be("a single value")),
        })
    }

    pub(crate) fn parsed<T: FromStr<Err: Display>>(self) -> Result<T> {
        self.string()?.parse().map_err(|why| self.error(format!("bad `{}`: {why}", self.key)))
    }

    /// One of a few names.
    pub(crate) fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        choose(self.string()?, choices).map_err(|why| self.error(why))
    }

    /// Compiles a string in some `language`. A mistake points into the string.
    pub(crate) fn compile<T>(
        self,
        language: &str,
        compile: impl FnOnce(&'f str) -> std::result::Result<T, SyntaxError>,
    ) -> Result<T> {
        let text = self.string()?;
        compile(text).map_err(|SyntaxError { message, offset }| {
            // With escapes in the TOML string, offsets into its value mean nothing in the file.
            let written_at = self.file[self.span.range()].find(text);
            let span =
                match written_at.filter(|_| text.get(offset..).is_some_and(|s| !s.is_empty())) {
                    Some(at) => {
                        let start = self.span.start as usize + at;
                        (start + offset..start + text.len()).into()
                    }
                    None => self.span,
                };
            SelectorsError { message: format!("bad {language}: {message}"), span: Some(span) }
        })
    }

    /// The items of a list, or else this value alone.
    pub(crate) fn items(self) -> Vec<Self> {
        let DeValue::Array(items) = self.value else { return vec![self] };
        let entry = |item: &'f toml::Spanned<_>| Self {
            value: item.get_ref(),
            span: item.span().into(),
            ..self
        };
        items.iter().map(entry).collect()
    }

    /// The members of a table with keys of the author's choosing, in the order written.
    pub(crate) fn members(self) -> Result<Vec<Self>> {
        let DeValue::Table(table) = self.value else { return Err(self.must_be("a table")) };
        let mut members = Vec::new();
        for (key, value) in table.iter() {
            let (key_span, span) = (key.span().into(), value.span().into());
            members.push(Self {
                key: key.get_ref(),
                value: value.get_ref(),
                key_span,
                span,
                ..self
            });
        }
        members.sort_unstable_by_key(|member| member.key_span.start);
        Ok(members)
    }

    /// A table that may have only the `known` keys.
    pub(crate) fn table(self, known: &[&[&str]]) -> Result<Table<'f>> {
        let members = self.members()?;
        let known = || known.iter().copied().flatten().copied();
        match members.iter().find(|member| !known().any(|key| key == member.key)) {
            Some(member) => Err(member.key_error(unknown("key", member.key, known()))),
            None => Ok(Table { entry: self, members }),
        }
    }
}

impl<'f> Table<'f> {
    pub(crate) fn get(&self, key: &str) -> Option<Entry<'f>> {
        self.members.iter().copied().find(|member| member.key == key)
    }

    /// Reads a key's value, if the key is there.
    pub(crate) fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(Entry<'f>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The items under a key, which may be absent, one value or a list.
    pub(crate) fn items(&self, key: &str) -> Vec<Entry<'f>> {
        self.get(key).map(Entry::items).unwrap_or_default()
    }

    /// The one of `keys` that is there, if any.
    pub(crate) fn one_of(&self, keys: &[&str]) -> Result<Option<Entry<'f>>> {
        let mut given = self.members.iter().filter(|member| keys.contains(&member.key));
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => Err(second.key_error(format!(
                "`{}` cannot be used together with `{}`",
                second.key, first.key
            ))),
            (only, _) => Ok(only.copied()),
        }
    }
}

/// The choice with this name, in any letter case.
pub(crate) fn choose<T: Copy>(name: &str, choices: &[(&str, T)]) -> std::result::Result<T, String> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(known, _)| known).collect();
        format!("`{name}` is not one of: {}", names.join(", "))
    })
}

/// Says that a name is unknown, and which known one is nearest.
pub(crate) fn unknown<'k>(kind: &str, name: &str, known: impl Iterator<Item = &'k str>) -> String {
    let typed = name.to_lowercase();
    let likeness = |known: &str| strsim::jaro_winkler(&typed, known);
    match known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => {
            format!("unknown {kind} `{name}`; the nearest known {kind} is `{nearest}`")
        }
        None => format!("unknown {kind} `{name}`"),
    }
}
