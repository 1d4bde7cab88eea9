//! Comparing text as people do.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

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
