//! An item's text, taken apart once for many comparisons.

use std::sync::LazyLock;

use pricetrail_catalogue::Gtin;
use pricetrail_model::text::{fold, squash, words};
use regex::Regex;

use crate::Item;
use crate::attributes::{Attributes, colour_name};
use crate::brands::Brands;
use crate::words::{garment_types, is_telling};

/// A number with a unit or a word after it, which many products share.
static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[0-9]+([gtm]b|[mc]?l|[km]?g|[mc]?m|[gm]?hz|mp|ft|in|oz|mah|bit|rpm|pk|pcs|th|nd|rd|st|[wvpix]|[a-z]{4,})$")
        .expect("the pattern is fixed")
});

/// A style's code with the number of one of its colours, as sportswear has it: `599409-101`.
static COLOURWAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b([a-z0-9]{5,8}-[0-9]{3,4}|[a-z0-9]{6} [0-9]{3})\b")
        .expect("the pattern is fixed")
});

#[derive(Debug)]
pub(crate) struct Profile {
    /// The words of its text, folded, with the hyphens inside them closed up and colours in English.
    pub(crate) words: Vec<String>,
    /// The words that look like model numbers.
    pub(crate) codes: Vec<String>,
    /// Its MPN, its style code and its colourways.
    stated_codes: Vec<String>,
    /// The codes in its name and MPN that name one colour of a style, closed up.
    colourways: Vec<String>,
    /// The numbers in its text, but for those in codes, which are compared as codes.
    pub(crate) numbers: Vec<String>,
    /// The letters and digits of its text and description, so that spacing hides no code.
    pub(crate) flat: String,
    /// Where words start and end in `flat`.
    edges: Vec<u32>,
    /// The telling words of its name, without its brand.
    pub(crate) name: Vec<String>,
    /// How many of those come before any dash, bar or colour. They mostly name the model.
    pub(crate) head: usize,
    /// The types of garment that its name has, as bits.
    pub(crate) types: u16,
    /// The words of its brand, closed up.
    pub(crate) brand: Option<String>,
    /// Its GTINs, each with its size if it is a garment.
    gtins: Vec<(Option<String>, Gtin)>,
    pub(crate) garment: bool,
    pub(crate) attributes: Attributes,
}

impl Profile {
    pub(crate) fn of(item: &Item, brands: &Brands) -> Self {
        let description = &item.description;
        let text = fold(&item.text());
        let pieces = text.split(is_break);
        let uncoded = pieces.clone().filter(|piece| !is_code(&squash(piece)));
        let numbers = uncoded
            .flat_map(digit_runs)
            .filter(|number| *number != "0")
            .map(str::to_owned)
            .collect();
        let mut tokens: Vec<String> =
            pieces.flat_map(tokens).filter(|word| !word.is_empty()).collect();
        let mpn = description.mpn.as_deref().map(squash).filter(|mpn| mpn.len() >= 3);
        tokens.extend(mpn.clone().filter(|mpn| !tokens.contains(mpn)));

        let style = style_code(item);
        let named = [Some(&description.name), description.mpn.as_ref()].into_iter().flatten();
        let colourways = Vec::from_iter(named.flat_map(|text| colourways(&fold(text))));
        let stated_codes = Vec::from_iter(mpn.iter().chain(&style).chain(&colourways).cloned());

        let further = [&description.mpn, &style, &description.description].into_iter().flatten();
        let (mut flat, mut edges) = (String::new(), vec![0]);
        for part in std::iter::once(text.clone()).chain(further.map(|text| fold(text))) {
            for word in words(&part) {
                flat.push_str(word);
                edges.push(flat.len() as u32);
            }
        }
        let [name, brand] =
            [&description.name[..], description.brand.as_deref().unwrap_or_default()].map(fold);
        let in_brand = |word: &str| {
            words(&brand).any(|own| own == word) || words(&brand).collect::<String>() == word
        };
        let is_telling = |word: &String| is_telling(word) && !in_brand(word);
        let pieces = name.split(is_break).flat_map(self::tokens);
        let telling = pieces.filter(is_telling).collect();
        let head = name.split(" -").flat_map(|part| part.split('|')).next().unwrap_or_default();
        let head = head.split(is_break).flat_map(self::tokens).enumerate();
        let head = head.take_while(|(at, word)| *at < 2 || colour_name(word).is_none());
        Self {
            codes: tokens
                .iter()
                .filter(|word| is_code(word) || Some(*word) == mpn.as_ref())
                .cloned()
                .collect(),
            numbers,
            words: tokens,
            flat,
            edges,
            name: telling,
            head: head.filter(|(_, word)| is_telling(word)).count(),
            types: garment_types(&name),
            brand: brands.of(item),
            stated_codes,
            colourways,
            gtins: item.gtins().map(|(size, gtin)| (size.cloned(), gtin)).collect(),
            garment: item.garment,
            attributes: Attributes::of(description),
        }
    }

    /// Whether `code` is one or more whole words of it, however they are spaced.
    pub(crate) fn has_code(&self, code: &str) -> bool {
        let is_edge = |at: usize| self.edges.binary_search(&(at as u32)).is_ok();
        self.flat.contains(code)
            && self.flat.match_indices(code).any(|(at, _)| is_edge(at) && is_edge(at + code.len()))
    }

    /// Whether it has this number, alone or, if it is long, within another.
    pub(crate) fn has_number(&self, number: &str) -> bool {
        self.numbers.iter().any(|own| own == number)
            || self.has_code(number)
            || number.len() > 2 && self.flat.contains(number)
    }

    /// Whether it is worn, even if it states no size.
    pub(crate) fn is_apparel(&self) -> bool {
        self.garment || self.types != 0
    }

    /// Whether they have no GTIN in common, though both have one for the same size.
    pub(crate) fn has_other_gtin(&self, other: &Self) -> bool {
        let pairs = || self.gtins.iter().flat_map(|a| other.gtins.iter().map(move |b| (a, b)));
        pairs().any(|(a, b)| a.0 == b.0) && !pairs().any(|(a, b)| a.1 == b.1)
    }

    /// Whether one has the other's colourway, which then says more than the names of their colours.
    pub(crate) fn has_colourway_of(&self, other: &Self) -> bool {
        self.shares(other, |it| &it.colourways)
    }

    /// Whether either has one of the other's `codes`.
    fn shares(&self, other: &Self, codes: fn(&Self) -> &[String]) -> bool {
        let has = |one: &Self, other: &Self| codes(one).iter().any(|it| other.has_code(it));
        has(self, other) || has(other, self)
    }

    /// Two stated codes that are built alike, as one maker's are, if they have none in common.
    pub(crate) fn other_style_code<'a>(&'a self, other: &'a Self) -> Option<(&'a str, &'a str)> {
        let shape = |code: &str| (code.len(), code.starts_with(char::is_alphabetic));
        let mut pairs =
            (self.stated_codes.iter()).flat_map(|a| other.stated_codes.iter().map(move |b| (a, b)));
        let (a, b) = pairs.find(|(a, b)| a.len() >= 5 && shape(a) == shape(b))?;
        (!self.shares(other, |it| &it.stated_codes)).then_some((a, b))
    }

    /// Whether both state a brand, and neither's is in the other's text.
    pub(crate) fn has_other_brand(&self, other: &Self) -> bool {
        self.lacks_brand_of(other) && other.lacks_brand_of(self)
    }

    /// Whether it states this brand, with or without an `e` for each umlaut.
    pub(crate) fn is_of_brand(&self, brand: &str) -> bool {
        let bare = |it: &str| it.replace("ae", "a").replace("oe", "o").replace("ue", "u");
        let is_it = |own: &String| {
            own == brand || own.get(..1) == brand.get(..1) && bare(own) == bare(brand)
        };
        self.brand.as_ref().is_some_and(is_it)
    }

    /// Whether `other` states a brand that this one does not mention.
    pub(crate) fn lacks_brand_of(&self, other: &Self) -> bool {
        other.brand.as_ref().is_some_and(|brand| !self.is_of_brand(brand) && !self.has_code(brand))
    }
}

/// A `style` that may be its maker's code. A few digits alone are more likely a shop's own number.
pub(crate) fn style_code(item: &Item) -> Option<String> {
    let code = squash(item.description.style.as_deref()?);
    let digits = code.bytes().filter(u8::is_ascii_digit).count();
    let least = if digits == code.len() { 8 } else { 5 };
    (digits >= 3 && (least..=16).contains(&code.len())).then_some(code)
}

fn colourways(text: &str) -> Vec<String> {
    let is_of_style = |code: &&str| {
        let style = code.split(['-', ' ']).next().unwrap_or_default();
        style.bytes().filter(u8::is_ascii_digit).count() >= 3 && is_code(style)
    };
    COLOURWAY.find_iter(text).map(|found| found.as_str()).filter(is_of_style).map(squash).collect()
}

fn is_break(c: char) -> bool {
    c.is_whitespace() || ",;:()[]|".contains(c)
}

/// `KX-TG4324` is one word, and `black/white` two.
fn tokens(piece: &str) -> Vec<String> {
    if piece.contains('/') && !piece.contains(|c: char| c.is_ascii_digit()) {
        return piece.split('/').flat_map(tokens).collect();
    }
    let word: String = words(piece).collect();
    vec![colour_name(&word).map_or(word, str::to_owned)]
}

fn is_code(word: &str) -> bool {
    match word.bytes().filter(u8::is_ascii_digit).count() {
        0 => false,
        digits if digits == word.len() => digits >= 5,
        _ => word.len() >= 3 && word.is_ascii() && !MEASURE.is_match(word),
    }
}

pub(crate) fn digit_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty())
}
