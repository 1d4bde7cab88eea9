//! Keeps text in a CSV file from becoming a formula when a spreadsheet opens it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// A spreadsheet in another locale splits at another separator, so a cell may start after any.
static TRIGGER: LazyLock<Regex> = LazyLock::new(|| pattern(""));
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| pattern("'"));

fn pattern(apostrophe: &str) -> Regex {
    Regex::new(&format!(r#"(^|[;\t\r\n]){apostrophe}([ '"\x00]*[=+\-@＝＋－＠])"#))
        .expect("the pattern is fixed")
}

/// Puts an apostrophe wherever a formula could start.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    TRIGGER.replace_all(text, "$1'$2")
}

/// The reverse of [`escape`].
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    // `="007"` is how exporters make Excel keep leading zeros.
    let literal = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    match literal.filter(|literal| !literal.contains('"')) {
        Some(literal) => literal.into(),
        None if text.contains('\'') => ESCAPED.replace_all(text, "$1$2"),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_piece_starts_a_formula_and_the_text_comes_back(text in "[=+@;\t\n '\"a-]{0,10}") {
            let escaped = escape(&text);
            for piece in escaped.split([';', '\t', '\n']) {
                prop_assert!(!piece.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']));
            }
            prop_assert_eq!(unescape(&escaped), text.as_str());
        }
    }
}
