//! Finds phrases in text, whatever its case, accents and punctuation.

use std::ops::Range;

use crate::cldr::letters::PLAIN;
use crate::look_up;
use crate::numeral::digit;

/// A text as lower-case words without accents, one space after each. A run of digits becomes the
/// word `#`, the number sign becomes `nr`, and `/` and `%` are words. Other punctuation is dropped.
#[derive(Clone, Debug)]
pub struct Words {
    /// It ends in [`PADDING`].
    text: String,
    numbers: Vec<u32>,
    /// Each place where a phrase can begin, and the key by which sets of phrases index it.
    starts: Vec<(usize, usize)>,
}

/// Lets a comparison read eight bytes from any place in the words.
const PADDING: &str = "\0\0\0\0\0\0\0\0";

impl Words {
    /// Folds text that people read.
    pub fn of(text: &str) -> Self {
        Self::fold(text, false)
    }

    /// Folds class names, keys and the like, where a capital begins a word: `oldPrice`.
    pub fn of_identifier(text: &str) -> Self {
        Self::fold(text, true)
    }

    fn fold(text: &str, split_at_capitals: bool) -> Self {
        let mut words = Self {
            text: String::with_capacity(text.len() + 2 * PADDING.len()),
            numbers: Vec::new(),
            starts: Vec::with_capacity(text.len() / 4 + 2),
        };
        let (mut last, mut in_word) = (' ', false);
        for c in text.chars() {
            if c.is_ascii_alphabetic() {
                if split_at_capitals && c.is_ascii_uppercase() && last.is_ascii_lowercase() {
                    words.end_word(&mut in_word);
                }
                if !std::mem::replace(&mut in_word, true) {
                    words.mark_start();
                }
                words.text.push(char::from((c as u8 | 0x20) & 0x7f));
            } else if c == ' ' || c == '-' {
                words.end_word(&mut in_word);
            } else {
                in_word = words.push_other(c, last, in_word);
            }
            last = c;
        }
        words.end_word(&mut in_word);
        words.text.push_str(PADDING);
        for (start, key) in &mut words.starts {
            *key = key_at(words.text.as_bytes(), *start);
        }
        words
    }

    /// Takes all but ASCII's letters. Gives whether a word is open after it.
    fn push_other(&mut self, c: char, last: char, mut in_word: bool) -> bool {
        // Soft hyphens, combining accents, Arabic's vowels and Thai's tones stand inside words.
        if matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{64b}'..='\u{652}' | '\u{e47}'..='\u{e4c}')
        {
            return in_word;
        }
        let value = digit(c);
        if value.is_none() && is_letter(c) {
            if !in_word || matches!(c, '\u{3000}'..='\u{9fff}') {
                self.mark_start();
            }
            push_folded(&mut self.text, c);
            return true;
        }

        self.end_word(&mut in_word);
        match (value, self.numbers.last_mut(), c) {
            (Some(value), Some(number), _) if digit(last).is_some() => {
                *number = number.saturating_mul(10).saturating_add(value.into());
            }
            (Some(value), ..) => {
                self.push_word("# ");
                self.numbers.push(value.into());
            }
            (.., '/') => self.push_word("/ "),
            (.., '%') => self.push_word("% "),
            (.., '#' | '№') => self.push_word("nr "),
            _ => {}
        }
        false
    }

    #[inline(always)]
    fn mark_start(&mut self) {
        self.starts.push((self.text.len(), 0));
    }

    #[inline(always)]
    fn push_word(&mut self, word: &str) {
        self.mark_start();
        self.text.push_str(word);
    }

    #[inline(always)]
    fn end_word(&mut self, in_word: &mut bool) {
        if std::mem::take(in_word) {
            self.text.push(' ');
        }
    }

    /// The words, with a space between each two. The ranges of [`Phrases`] are ranges of this.
    pub fn as_str(&self) -> &str {
        &self.text[..self.text.len().saturating_sub(PADDING.len() + 1)]
    }

    /// The number that the first `#` within `range` stands for.
    pub fn number_in(&self, range: Range<usize>) -> Option<u32> {
        let at = range.start + self.text.get(range)?.find('#')?;
        self.numbers.get(self.text[..at].matches('#').count()).copied()
    }

    pub(crate) fn numbers(&self) -> &[u32] {
        &self.numbers
    }
}

/// As [`char::is_alphabetic`], which searches a table for all but ASCII.
#[inline]
pub fn is_letter(c: char) -> bool {
    match c {
        ..='\u{a9}' => c.is_ascii_alphabetic(),
        '\u{f8}'..='\u{2c1}' | '\u{400}'..='\u{481}' | '\u{620}'..='\u{657}' => true,
        '\u{4e00}'..='\u{9fff}' => true,
        '\u{2000}'..='\u{2070}' | '\u{20a0}'..='\u{20cf}' => false,
        _ => c.is_alphabetic(),
    }
}

/// Appends the letter in lower case, without its marks.
pub(crate) fn push_folded(text: &mut String, letter: char) {
    if letter.is_ascii() {
        text.push(letter.to_ascii_lowercase());
    } else if matches!(letter, 'а'..='я' | '\u{5d0}'..='\u{6ff}' | '\u{3000}'..='\u{9fff}') {
        text.push(letter);
    } else if letter == 'ß' {
        text.push_str("ss");
    } else if let Some(lower) = letter.to_lowercase().next() {
        text.push(look_up(PLAIN, lower).unwrap_or(lower));
    }
}

/// Whether this byte begins a character of Chinese or Japanese, which have no spaces.
fn is_unspaced(byte: u8) -> bool {
    (0xe3..=0xe9).contains(&byte)
}

const SLOTS: usize = 512;
const KEYS: usize = 4 * SLOTS;

/// A set of phrases, indexed at compile time. A search costs one table look-up for each word.
#[derive(Debug)]
pub struct Phrases {
    list: &'static [u8],
    /// An open-addressed table, keyed by a phrase's first bytes, of its offset in `list` plus one.
    slots: [u16; SLOTS],
    /// A bit for the key of each phrase, which spares most words a walk through `slots`.
    keys: [u32; KEYS / 32],
}

impl Phrases {
    /// Indexes phrases that are separated by commas or line breaks, and written as [`Words`] folds
    /// them. A final `*` stands for the rest of a word, after at least three bytes.
    ///
    /// # Panics
    ///
    /// At compile time, if the list is too long or a phrase has capitals or punctuation.
    pub const fn new(list: &'static str) -> Self {
        let list = list.as_bytes();
        assert!(list.len() < u16::MAX as usize, "the list of phrases is too long");
        let (mut slots, mut keys) = ([0; SLOTS], [0; KEYS / 32]);
        let (mut at, mut count) = (0, 0);
        while at < list.len() {
            if list[at] == b' ' || ends_phrase(list, at) {
                at += 1;
                continue;
            }
            let key = key_at(list, at);
            keys[key / 32] |= 1 << (key % 32);
            let mut slot = key % SLOTS;
            while slots[slot] != 0 {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = at as u16 + 1;
            count += 1;
            assert!(count < SLOTS * 3 / 4, "the list has too many phrases");
            while !ends_phrase(list, at) {
                let folded =
                    matches!(list[at], b'a'..=b'z' | b' ' | b'#' | b'/' | b'%' | b'*' | 0x80..);
                assert!(folded, "a phrase is not folded");
                at += 1;
            }
        }
        Self { list, slots, keys }
    }

    /// Where the longest phrase that begins at `start` ends.
    pub fn end_from(&self, words: &Words, start: usize) -> Option<usize> {
        let text = words.text.as_bytes();
        let key = key_at(text, start);
        self.has_key(key).then(|| self.longest(text, start, key))?
    }

    #[inline(always)]
    fn has_key(&self, key: usize) -> bool {
        self.keys[key % KEYS / 32] >> (key % 32) & 1 != 0
    }

    fn longest(&self, text: &[u8], start: usize, key: usize) -> Option<usize> {
        let (mut longest, mut slot) = (None, key % SLOTS);
        while let Some(offset) = usize::from(self.slots[slot]).checked_sub(1) {
            longest = longest.max(self.match_one(offset, text, start));
            slot = (slot + 1) % SLOTS;
        }
        longest
    }

    #[inline(always)]
    fn match_one(&self, mut offset: usize, text: &[u8], start: usize) -> Option<usize> {
        let eight = |bytes: &[u8], at| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        // Words have no `*` or separator, so the bytes that agree are all within the phrase.
        let both = eight(self.list, offset).zip(eight(text, start));
        let agreed = both.map_or(0, |(a, b)| (a ^ b).trailing_zeros() as usize / 8);
        let mut at = start + agreed;
        offset += agreed;
        while !ends_phrase(self.list, offset) {
            if self.list[offset] == b'*' {
                return Some(at + text[at..].iter().position(|&byte| byte == b' ')?);
            }
            if *text.get(at)? != self.list[offset] {
                return None;
            }
            (at, offset) = (at + 1, offset + 1);
        }
        (*text.get(at)? == b' ' || is_unspaced(text[start])).then_some(at)
    }

    /// Every place where a phrase stands, from left to right.
    pub fn find_all(&self, words: &Words) -> impl Iterator<Item = Range<usize>> {
        let likely = words.starts.iter().filter(|&&(_, key)| self.has_key(key));
        likely.filter_map(|&(start, key)| {
            Some(start..self.longest(words.text.as_bytes(), start, key)?)
        })
    }

    /// The first place where a phrase stands.
    pub fn find(&self, words: &Words) -> Option<Range<usize>> {
        self.find_all(words).next()
    }

    /// Whether a phrase stands anywhere in the words.
    #[inline]
    pub fn occur_in(&self, words: &Words) -> bool {
        self.find(words).is_some()
    }

    /// Whether the words begin with a phrase.
    pub fn begin(&self, words: &Words) -> bool {
        self.end_from(words, 0).is_some()
    }

    /// Whether the words end with a phrase.
    pub fn end(&self, words: &Words) -> bool {
        self.find_all(words).any(|found| found.end == words.as_str().len())
    }

    /// Whether the words are one of the phrases and nothing more.
    pub fn contain(&self, words: &Words) -> bool {
        self.end_from(words, 0) == Some(words.as_str().len())
    }
}

const fn ends_phrase(list: &[u8], at: usize) -> bool {
    at >= list.len() || list[at] == b',' || list[at] == b'\n'
}

/// Hashes the first word's first three bytes, which a phrase and its match have in common.
#[inline(always)]
const fn key_at(bytes: &[u8], start: usize) -> usize {
    #[inline(always)]
    const fn in_word(bytes: &[u8], at: usize) -> u32 {
        if ends_phrase(bytes, at) || bytes[at] == b' ' { 0 } else { bytes[at] as u32 }
    }
    let second = in_word(bytes, start + 1);
    let third = if second == 0 { 0 } else { in_word(bytes, start + 2) };
    let key = in_word(bytes, start) << 16 | second << 8 | third;
    (key.wrapping_mul(0x9e37_79b1) >> (32 - KEYS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    static SAMPLE: Phrases = Phrases::new("ab, only # left, ausverkauf*\n  在庫なし, / kg");

    #[test]
    fn folding_drops_case_marks_and_punctuation() {
        assert_eq!(Words::of("GRÖSSE: Größe İNDİRİM ışık").as_str(), "grosse grosse indirim isik");
        assert_eq!(Words::of("Item #12, 5€/kg").as_str(), "item nr # # / kg");
        assert_eq!(Words::of_identifier("oldPrice_box").as_str(), "old price box");
    }

    #[test]
    fn the_quick_ways_agree_with_unicode() {
        for c in '\0'..='\u{ffff}' {
            assert_eq!(is_letter(c), c.is_alphabetic(), "{c:?}");
        }
    }

    #[test]
    fn phrases_match_whole_words_stems_and_unspaced_scripts() {
        let found = |text| SAMPLE.occur_in(&Words::of(text));
        assert!(found("Preis AB") && found("Ausverkauft!") && found("現在在庫なしです"));
        assert!(!found("about") && !found("tab") && !found(""));
        let words = Words::of("3 dates, only 12 left");
        assert_eq!(SAMPLE.find(&words).and_then(|found| words.number_in(found)), Some(12));
    }
}
