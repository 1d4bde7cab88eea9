//! One `Allow` or `Disallow` line, and the spelling in which it is compared with a path.

use memchr::memmem;

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) allows: bool,
    /// The longest matching rule decides.
    pub(crate) length: usize,
    /// What stands between the wildcards. There is at least one piece.
    pieces: Vec<Vec<u8>>,
    anchored: bool,
}

/// A path as it is sent, and with its needless escapes removed.
pub(crate) struct Path([Vec<u8>; 2]);

impl Path {
    pub(crate) fn new(path: &str) -> Self {
        Self([false, true].map(|unescape| respell(path.as_bytes(), unescape, |_| false)))
    }
}

impl Rule {
    /// An empty pattern is no rule.
    pub(crate) fn new(allows: bool, pattern: &[u8]) -> Option<Self> {
        if pattern.is_empty() {
            return None;
        }
        let (pattern, anchored) =
            pattern.strip_suffix(b"$").map_or((pattern, false), |p| (p, true));
        // Crawlers disagree on whether the pattern `/%62` covers `/b`. Doubt goes to the site's
        // owner: a `Disallow` covers it and an `Allow` does not.
        let pieces: Vec<_> = pattern
            .split(|&b| b == b'*')
            .map(|piece| respell(piece, !allows, |byte| !byte.is_ascii()))
            .collect();
        let length = pieces.iter().map(|piece| piece.len() + 1).sum::<usize>();
        Some(Self { allows, length: length + usize::from(anchored), pieces, anchored })
    }

    pub(crate) fn matches(&self, path: &Path) -> bool {
        path.0.iter().any(|spelling| self.rest_of(spelling).is_some())
    }

    /// Taking the first place where each piece fits is never wrong, so nothing backtracks.
    fn rest_of<'p>(&self, path: &'p [u8]) -> Option<&'p [u8]> {
        let (first, mut middle) = self.pieces.split_first()?;
        let mut rest = path.strip_prefix(first.as_slice())?;
        if self.anchored {
            let Some((last, others)) = middle.split_last() else {
                return rest.is_empty().then_some(rest);
            };
            (rest, middle) = (rest.strip_suffix(last.as_slice())?, others);
        }
        middle.iter().try_fold(rest, |rest, piece| {
            memmem::find(rest, piece).map(|at| &rest[at + piece.len()..])
        })
    }
}

/// Characters that URL libraries escape or not as they please, and the two that a pattern can
/// only name by their escapes.
const ALWAYS_ESCAPED: &[u8] = b" \"'<>`{}|^*$";

/// Writes escapes in upper case, and removes those of unreserved characters if `unescape` is set.
fn respell(mut text: &[u8], unescape: bool, also_escape: fn(u8) -> bool) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut out = Vec::with_capacity(text.len());
    while let [first, after_first @ ..] = text {
        let (byte, escape, rest) = match text {
            [b'%', high, low, rest @ ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                let byte = (high * 16 + low) as u8;
                let unreserved = byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
                (byte, !(unescape && unreserved), rest)
            }
            _ => (*first, ALWAYS_ESCAPED.contains(first) || also_escape(*first), after_first),
        };
        if escape {
            out.extend(format!("%{byte:02X}").bytes());
        } else {
            out.push(byte);
        }
        text = rest;
    }
    out
}
