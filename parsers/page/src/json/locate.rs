//! Spans for JSON that stands in the page escaped once more: in an attribute, or in a string.

use super::{Json, Value};
use crate::Span;

/// Where each piece of a decoded text stands in the page.
#[derive(Default)]
pub(crate) struct Places(Vec<Piece>);

struct Piece {
    /// Where it begins in the decoded text.
    start: u32,
    place: Span,
    marks: Option<Vec<(u32, u32)>>,
}

impl Places {
    /// Adds the piece that begins at byte `start` of the text, and is written as `raw` at `place`.
    pub(crate) fn add(&mut self, start: usize, decoded: &str, raw: &str, place: Span) {
        self.0.push(Piece { start: start as u32, place, marks: align(decoded, raw) });
    }

    /// Moves spans that count bytes of the decoded text to the page.
    pub(crate) fn apply(&self, json: &mut Json) {
        json.move_spans(&|span| {
            let piece = |at: u32| &self.0[self.0.partition_point(|piece| piece.start <= at) - 1];
            let (first, last) =
                (piece(span.start), piece(span.end.saturating_sub(1).max(span.start)));
            Span {
                start: first.find(span.start).unwrap_or(first.place.start),
                end: last.find(span.end).unwrap_or(last.place.end),
            }
        });
    }
}

impl Piece {
    fn find(&self, at: u32) -> Option<u32> {
        let (marks, offset) = (self.marks.as_ref()?, at - self.start);
        let (from, to) = marks[marks.partition_point(|mark| mark.0 <= offset) - 1];
        Some((self.place.start + to + (offset - from)).min(self.place.end))
    }
}

impl Json {
    /// Moves spans that count bytes of `decoded` to the page, where that text is written as `raw`
    /// at `place`. If the two cannot be lined up, every value gets the whole of `place`.
    pub(crate) fn relocate(&mut self, decoded: &str, raw: &str, place: Span) {
        let mut places = Places::default();
        places.add(0, decoded, raw, place);
        places.apply(self);
    }

    fn move_spans(&mut self, moved: &dyn Fn(Span) -> Span) {
        self.span = moved(self.span);
        match &mut self.value {
            Value::Array(items) => items.iter_mut().for_each(|item| item.move_spans(moved)),
            Value::Object(members) => members.iter_mut().for_each(|(_, v)| v.move_spans(moved)),
            _ => {}
        }
    }
}

/// Pairs of offsets into `decoded` and `raw`, from each of which the two run alike until the next.
fn align(decoded: &str, raw: &str) -> Option<Vec<(u32, u32)>> {
    let mut marks = vec![(0, 0)];
    if decoded == raw {
        return Some(marks);
    }
    let attempt =
        |marks: &mut Vec<_>, openers: [u8; 2], escape: fn(&str, char, &str) -> Option<usize>| {
            marks.truncate(1);
            let (mut left, mut rest) = (decoded, raw);
            while let Some(run) = memchr::memchr2(openers[0], openers[1], rest.as_bytes()) {
                (left, rest) = (left.strip_prefix(&rest[..run])?, &rest[run..]);
                let c = left.chars().next()?;
                let length = escape(rest, c, left);
                rest = length.map_or_else(|| rest.strip_prefix(c), |length| rest.get(length..))?;
                left = &left[c.len_utf8()..];
                marks.push(((decoded.len() - left.len()) as u32, (raw.len() - rest.len()) as u32));
            }
            (left == rest).then_some(())
        };
    attempt(&mut marks, *b"&\r", html_escape)
        .or_else(|| attempt(&mut marks, *b"\\\\", script_escape))?;
    Some(marks)
}

/// The length of the character reference or CRLF at the start of `raw`.
fn html_escape(raw: &str, _: char, decoded: &str) -> Option<usize> {
    if raw.starts_with("\r\n") {
        return Some(2);
    }
    let name = raw.strip_prefix('&')?;
    let length = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '#')? + 2;
    let reference = raw.get(..length).filter(|reference| reference.ends_with(';'))?;
    (reference == "&amp;" || !decoded.starts_with(reference)).then_some(length)
}

/// The length of the backslash escape for `c` at the start of `raw`.
fn script_escape(raw: &str, c: char, _: &str) -> Option<usize> {
    Some(match raw.strip_prefix('\\')?.as_bytes() {
        [b'u', b'{', ..] => raw.find('}')? + 1,
        [b'u', ..] => 6 * c.len_utf16(),
        [b'x', ..] => 4,
        _ => 2,
    })
}
