//! Words that multiply the number before them: `1.2 million`, `£25k`, `45 lakh`, `1万2800`.

use crate::numeral::is_blank;
use crate::{Phrases, Words, is_letter};

static THOUSAND: Phrases = Phrases::new("thousand, tausend, tsd, tys, тыс, тис, ribu, rb, nghin");
static LAKH: Phrases = Phrases::new("lakh, lakhs, lac, lacs");
static MILLION: Phrases = Phrases::new(
    "million, millions, millionen, mio, mln, millon, millones, milione, milioni, milhao, milhoes
    miljoen, miljon, miljoner, millioner, milion, milionu, milyon, млн, juta, jt, trieu",
);
static CRORE: Phrases = Phrases::new("crore, crores");
static BILLION: Phrases = Phrases::new("bn, mrd, mld, milliard*, miliard*, млрд, miliar");

/// The power of ten that `text` begins with, and its length in bytes. A single letter counts only
/// `after_sign`, since `5m` and `4K` are otherwise a length and a screen.
pub(crate) fn leading(text: &str, after_sign: bool) -> Option<(u32, usize)> {
    let spaced = text.trim_start_matches(is_blank);
    let gap = text.len() - spaced.len();
    let first = spaced.chars().next().filter(|&c| is_letter(c))?;
    let word = &spaced[..spaced.find(|c| !is_letter(c)).unwrap_or(spaced.len())];
    let power = match (first, word) {
        ('万' | '萬' | '만', _) => return Some((4, gap + first.len_utf8())),
        ('億' | '亿' | '억', _) => return Some((8, gap + first.len_utf8())),
        (_, "k" | "K") if after_sign && gap == 0 => 3,
        (_, "m" | "M") if after_sign && gap == 0 => 6,
        (_, "Cr") if after_sign => 7,
        // In British and American English only. Elsewhere it is a thousand times as much.
        (_, "billion") => 9,
        _ if !could_be_one(word) => return None,
        _ => {
            let words = Words::of(word);
            let lists = [(&THOUSAND, 3), (&LAKH, 5), (&MILLION, 6), (&CRORE, 7), (&BILLION, 9)];
            lists.into_iter().find(|(list, _)| list.contain(&words))?.1
        }
    };
    Some((power, gap + word.len() + usize::from(spaced[word.len()..].starts_with(". "))))
}

/// A word follows most numbers, and its first two letters spare nearly all of them a folding.
fn could_be_one(word: &str) -> bool {
    let [a, b, ..] = *word.as_bytes() else { return false };
    match [a | 0x20, b | 0x20] {
        _ if !a.is_ascii() => word.starts_with(['т', 'м']),
        [b'm', b'i' | b'l' | b'r'] | [b't', b'h' | b'a' | b's' | b'y' | b'r'] => true,
        start => [b"la", b"cr", b"bn", b"ri", b"rb", b"ng", b"ju", b"jt"].contains(&&start),
    }
}
