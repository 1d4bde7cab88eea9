//! JSON whose values know where they stand in the page, and whose numbers keep their digits.

mod locate;
mod number;
mod parse;
#[cfg(test)]
mod tests;

use std::fmt::{self, Write};
use std::ops::Deref;
use std::rc::Rc;

pub(crate) use locate::Places;
pub use parse::JsonError;
use parse::{Dialect, Parser};

use crate::Span;

/// A JSON value and its place in the page.
#[derive(Clone, Debug)]
pub struct Json {
    /// What it is.
    pub value: Value,
    /// Where it stands. A string's span leaves out the quotes.
    pub span: Span,
}

/// The six kinds of JSON value.
#[derive(Clone, Debug)]
pub enum Value {
    /// `null`. In a script, also `undefined` and any expression that only running it would settle.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number's digits as written, with any exponent worked in: `1299.50`, `-3`, `1000`.
    Number(Text),
    /// A string, with its escapes decoded.
    String(Text),
    /// An array.
    Array(Vec<Json>),
    /// An object's members, in the order written.
    Object(Vec<(Text, Json)>),
}

/// A string that shares the text it was parsed from, so that parsing allocates almost nothing.
#[derive(Clone)]
pub struct Text {
    source: Rc<str>,
    span: Span,
}

impl Json {
    /// Parses a JSON document that starts at byte `offset` of the page.
    pub fn parse(text: &str, offset: usize) -> Result<Self, JsonError> {
        Parser::new(&text.into(), offset, Dialect::Strict).document()
    }

    /// Parses the values in a block of JSON that a site's template may have damaged. It forgives
    /// raw control characters and needless backslashes in strings, comments, a CDATA wrapper,
    /// trailing commas and semicolons, and several values in a row. It guesses at nothing else.
    pub fn parse_repairing(text: &str, offset: usize) -> Result<Vec<Self>, JsonError> {
        Parser::new(&text.into(), offset, Dialect::Repairing).sequence()
    }

    /// Parses the JavaScript literal or `JSON.parse("...")` call that starts at byte `at` of
    /// `script`, and ignores what follows. The script starts at byte `offset` of the page.
    pub fn parse_literal(script: &Rc<str>, at: usize, offset: usize) -> Result<Self, JsonError> {
        Parser::new(script, offset, Dialect::Script).literal_at(at)
    }

    /// An object's member. As in a browser, the last of several with one name counts.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let bytes = name.as_bytes();
        self.members().iter().rev().find(|(key, _)| key.bytes() == bytes).map(|(_, value)| value)
    }

    /// Follows member names through nested objects.
    pub fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |json, name| json.get(name))
    }

    /// An object's members, or none.
    pub fn members(&self) -> &[(Text, Self)] {
        match &self.value {
            Value::Object(members) => members,
            _ => &[],
        }
    }

    /// An array's items, none for `null`, and otherwise the value alone: sites write one item
    /// and a list of them interchangeably.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::Array(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// An array's items or an object's values.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let items = self.as_array().unwrap_or_default();
        items.iter().chain(self.members().iter().map(|(_, value)| value))
    }

    /// This value and all within it, in the order written.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().rev());
            Some(next)
        })
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        match &self.value {
            Value::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The digits, if this is a number.
    pub fn as_number(&self) -> Option<&str> {
        match &self.value {
            Value::Number(digits) => Some(digits),
            _ => None,
        }
    }

    /// The truth value, if this is `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        match self.value {
            Value::Bool(truth) => Some(truth),
            _ => None,
        }
    }

    /// A whole number that is not negative, whether written as a number or as a string.
    pub fn as_u32(&self) -> Option<u32> {
        self.text()?.parse().ok()
    }

    /// A string, a number's digits, `true` or `false`.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) | Value::Number(text) => Some(text),
            Value::Bool(truth) => Some(if *truth { "true" } else { "false" }),
            _ => None,
        }
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Whether this is an object.
    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }
}

/// Values are equal whatever their place, the order of their members and their trailing zeros.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        let within = |a: &Self, b: &Self| a.members().iter().all(|(k, _)| b.get(k).is_some());
        match (&self.value, &other.value) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Number(a), Value::Number(b)) => number::compare(a, b).is_eq(),
            (Value::String(a), Value::String(b)) => a.bytes() == b.bytes(),
            (Value::Array(a), Value::Array(b)) => a == b,
            (Value::Object(members), Value::Object(_)) => {
                within(other, self) && members.iter().all(|(k, _)| self.get(k) == other.get(k))
            }
            _ => false,
        }
    }
}

/// Two numbers have an exact order, and so have two strings.
impl PartialOrd for Json {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        match (&self.value, &other.value) {
            (Value::Number(a), Value::Number(b)) => Some(number::compare(a, b)),
            (Value::String(a), Value::String(b)) => Some(a.bytes().cmp(b.bytes())),
            _ => (self == other).then_some(std::cmp::Ordering::Equal),
        }
    }
}

/// Writes compact JSON.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match &self.value {
            Value::Null => f.write_str("null"),
            Value::Bool(truth) => write!(f, "{truth}"),
            Value::Number(digits) => f.write_str(digits),
            Value::String(text) => write!(f, "\"{}\"", Escaped(text)),
            Value::Array(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_char(']')
            }
            Value::Object(members) => {
                f.write_char('{')?;
                for (index, (name, value)) in members.iter().enumerate() {
                    write!(f, "{}\"{}\":{value}", comma(index), Escaped(name))?;
                }
                f.write_char('}')
            }
        }
    }
}

/// Displays text as the inside of a JSON string, for building a request's body or context.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            '\0'..' ' => write!(f, "\\u{:04x}", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

impl Text {
    fn bytes(&self) -> &[u8] {
        &self.source.as_bytes()[self.span.range()]
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self { source: text.into(), span: (0..text.len()).into() }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.source[self.span.range()]
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
