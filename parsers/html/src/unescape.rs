//! Turns a range of the source into the text that it stands for.

use std::borrow::Cow;

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};

use crate::Span;
use crate::scan::search::{find_before, is};

/// How a range of the source is written. In all three, a CR or CRLF is a line feed and a NUL is
/// the replacement character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Escapes {
    /// No character references, as in a script or a comment.
    None,
    Text,
    /// As text, except that `&copy=1` and `&copyright` are left alone, for the sake of URLs.
    Attribute,
}

/// The longest name that needs no semicolon, such as `curren`.
const LONGEST_BARE_NAME: usize = 6;

/// Replaces character references (`&amp;`, `&#8364;`) as in an attribute value.
pub fn unescape(text: &str) -> Cow<'_, str> {
    Escapes::Attribute.resolve(text, Span::new(0, text.len()))
}

impl Escapes {
    /// The text that `span` of `source` stands for.
    pub(crate) fn resolve(self, source: &str, span: Span) -> Cow<'_, str> {
        let text = span.of(source);
        let len = text.len();
        // Reading a little past the end spares the search a partial vector.
        let readable = &source.as_bytes()[span.start as usize..];

        let opener = if self == Self::None { 0 } else { b'&' };
        let next = |at| find_before(readable, at, len, |l| is(l, opener) | is(l, b'\r') | is(l, 0));
        let mut at = next(0);
        if at >= len {
            return Cow::Borrowed(text);
        }
        let mut resolved = String::with_capacity(len);
        let mut copied = 0;
        while at < len {
            resolved.push_str(&text[copied..at]);
            let rest = &text[at + 1..];
            let (first, second, used) = match readable[at] {
                0 => (char::REPLACEMENT_CHARACTER, None, 0),
                b'\r' => ('\n', None, usize::from(rest.starts_with('\n'))),
                _ => self.reference(rest).unwrap_or(('&', None, 0)),
            };
            resolved.push(first);
            resolved.extend(second);
            copied = at + 1 + used;
            at = next(copied);
        }
        resolved.push_str(&text[copied..]);
        Cow::Owned(resolved)
    }

    /// The one or two characters of the reference that follows an `&`, and its length.
    fn reference(self, rest: &str) -> Option<(char, Option<char>, usize)> {
        if let Some(number) = rest.strip_prefix('#') {
            return numeric(number).map(|(character, len)| (character, None, len + 1));
        }
        let len = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let follower = rest.as_bytes().get(len);
        if follower == Some(&b';')
            && let Some(found) = named(&rest[..=len])
        {
            return Some(found);
        }
        match self {
            Self::Attribute if follower == Some(&b'=') => None,
            Self::Attribute => named(&rest[..len]),
            _ => (2..=len.min(LONGEST_BARE_NAME)).rev().find_map(|len| named(&rest[..len])),
        }
    }
}

fn named(name: &str) -> Option<(char, Option<char>, usize)> {
    // Most references are one of these, and the table's hash is slow.
    let (first, second) = match name {
        "quot;" => ('"'.into(), 0),
        "amp;" => ('&'.into(), 0),
        "nbsp;" => (0xa0, 0),
        _ => *NAMED_ENTITIES.get(name)?,
    };
    // The table lists each prefix of a name too, as zero.
    let character = |code| char::from_u32(code).filter(|&c| c != '\0');
    Some((character(first)?, character(second), name.len()))
}

fn numeric(rest: &str) -> Option<(char, usize)> {
    let (radix, start) = if rest.starts_with(['x', 'X']) { (16, 1) } else { (10, 0) };
    let digits = rest[start..].chars().map_while(|c| c.to_digit(radix));
    let (code, end) = digits.fold((0_u32, start), |(code, end), digit| {
        (code.saturating_mul(radix).saturating_add(digit), end + 1)
    });
    let character = match code {
        0 => None,
        0x80..=0x9F => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
        _ => char::from_u32(code),
    };
    let len = end + usize::from(rest[end..].starts_with(';'));
    (end > start).then_some((character.unwrap_or(char::REPLACEMENT_CHARACTER), len))
}
