//! Regular expressions.
//!
//! Each page compiles its own, and a class such as `\w` takes longer to compile than most pages
//! take to read. So a pattern is compiled when it is first used, and for the first few short texts
//! its classes hold only the characters that are needed. The matches are the same either way.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use pricetrail_html::SyntaxError;
use regex_automata::meta::{Config, Regex};
use regex_syntax::hir::{
    Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition,
};

/// After this many bytes of text, a thorough compilation pays.
const BRIEF_USE: usize = 4 << 10;

/// A pattern of up to this [`size`] is sure to be within the compiler's limit.
const SURELY_FITS: usize = 10_000;

/// A regular expression, in the syntax of the `regex` crate.
#[derive(Debug)]
pub(crate) struct Pattern {
    syntax: Hir,
    /// For texts made of ASCII and these other characters, which are the first text's.
    narrow: OnceCell<(Vec<char>, Regex)>,
    full: OnceCell<Regex>,
    searched: Cell<usize>,
}

impl Pattern {
    pub(crate) fn parse(pattern: &str) -> Result<Self, SyntaxError> {
        let mistake = |drawn: String| {
            // A syntax error draws the pattern above its last line. The host draws the file.
            let message = drawn.rsplit("error: ").next().unwrap_or_default().to_owned();
            SyntaxError { message, offset: 0 }
        };
        let syntax = regex_syntax::parse(pattern).map_err(|error| mistake(error.to_string()))?;
        let full = if size(&syntax) > SURELY_FITS {
            let built = Regex::builder().build_from_hir(&syntax);
            OnceCell::from(
                built.map_err(|_| mistake("it is too large; use smaller counts".into()))?,
            )
        } else {
            OnceCell::new()
        };
        Ok(Self { syntax, narrow: OnceCell::new(), full, searched: Cell::new(0) })
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.regex_for(text).is_match(text)
    }

    /// For each match, the first group that took part in it, or else all of it.
    pub(crate) fn parts<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex_for(text).captures_iter(text).filter_map(|groups| {
            let part = groups.iter().skip(1).flatten().next().or(groups.get_group(0));
            part.map(|part| part.range())
        })
    }

    fn regex_for(&self, text: &str) -> &Regex {
        self.searched.set(self.searched.get().saturating_add(text.len()));
        if self.full.get().is_none() && self.searched.get() <= BRIEF_USE {
            let others = || text.chars().filter(|c| !c.is_ascii());
            let (known, regex) = self.narrow.get_or_init(|| {
                let ranges = others().map(|c| (c, c)).chain([('\0', '\x7f')]);
                let alphabet = ClassUnicode::new(ranges.map(|(a, z)| ClassUnicodeRange::new(a, z)));
                let brief = Config::new().auto_prefilter(false);
                (others().collect(), compile(&narrowed(&self.syntax, &alphabet), brief))
            });
            if others().all(|c| known.contains(&c)) {
                return regex;
            }
        }
        self.full.get_or_init(|| compile(&self.syntax, Config::new()))
    }
}

fn compile(syntax: &Hir, config: Config) -> Regex {
    let built = Regex::builder().configure(config).build_from_hir(syntax);
    built.expect("a pattern that could be too large was compiled when it was parsed")
}

/// The number of bytes and ranges in a pattern, with its counts written out.
fn size(syntax: &Hir) -> usize {
    let inner = syntax.kind().subs().iter().map(size).fold(1, usize::saturating_add);
    match syntax.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() + 1,
        HirKind::Class(Class::Bytes(class)) => class.ranges().len() + 1,
        HirKind::Repetition(each) => {
            inner.saturating_mul(each.max.unwrap_or(each.min).max(1) as usize)
        }
        _ => inner,
    }
}

/// The pattern with no character in its classes but those of `alphabet`.
fn narrowed(syntax: &Hir, alphabet: &ClassUnicode) -> Hir {
    let narrow = |sub: &Hir| narrowed(sub, alphabet);
    match syntax.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut common = alphabet.clone();
            common.intersect(class);
            Hir::class(Class::Unicode(common))
        }
        &HirKind::Repetition(Repetition { min, max, greedy, ref sub }) => {
            Hir::repetition(Repetition { min, max, greedy, sub: narrow(sub).into() })
        }
        &HirKind::Capture(Capture { index, ref sub, .. }) => {
            Hir::capture(Capture { index, name: None, sub: narrow(sub).into() })
        }
        HirKind::Concat(subs) => Hir::concat(subs.iter().map(narrow).collect()),
        HirKind::Alternation(subs) => Hir::alternation(subs.iter().map(narrow).collect()),
        _ => syntax.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_are_those_of_the_whole_pattern() {
        const ATOMS: &[&str] = &[
            r"\w", r"\d", r"\s", r"\W", r"\b", ".", "[^a]", "[é€]", r"\p{Lu}", "(?i:k)", "a", "é",
            "^", "$",
        ];
        const COUNTS: &[&str] = &["", "", "+", "*", "?", "+?", "{2}"];
        let letters: Vec<char> = "ak1 \né€Я٣\u{212a}\u{a0}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut source = String::new();
            for _ in 0..random.usize(1..5) {
                let mut pick = |list: &[&'static str]| list[random.usize(..list.len())];
                source += &match pick(&["plain", "group", "either"]) {
                    "plain" => format!("{}{}", pick(ATOMS), pick(COUNTS)),
                    "group" => format!("({}{}){}", pick(ATOMS), pick(COUNTS), pick(COUNTS)),
                    _ => format!("(?:({})|{}{})", pick(ATOMS), pick(ATOMS), pick(COUNTS)),
                };
            }
            let parse = || Pattern::parse(&source).expect("it is made of valid parts");
            let (pattern, whole) = (parse(), parse());
            whole.searched.set(usize::MAX);
            for _ in 0..4 {
                let text: String =
                    (0..random.usize(..8)).filter_map(|_| random.choice(&letters)).collect();
                assert!(pattern.parts(&text).eq(whole.parts(&text)), "{source} in {text:?}");
                assert_eq!(pattern.is_match(&text), whole.is_match(&text), "{source} in {text:?}");
            }
        }
    }

    #[test]
    fn size_is_refused_at_once_or_never() {
        assert!(
            Pattern::parse(r"\w{1000}").is_err_and(|error| error.message.contains("too large"))
        );
        for source in [r"\w{12}", ".{2400}", r"[\x{81}-\x{10fffe}]{3300}", "(a?){2400}"] {
            let pattern = Pattern::parse(source).expect("it fits");
            assert!(pattern.full.get().is_none(), "{source}");
            compile(&pattern.syntax, Config::new());
        }
    }
}
