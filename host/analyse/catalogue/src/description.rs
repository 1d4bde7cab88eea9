use std::sync::LazyLock;

use pricetrail_model::text::{fold, squash, words};
use pricetrail_model::{Digest, FieldHasher};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// A size that is an amount, such as `50 ml`, `128GB` or `90x200`, makes another product. A
/// garment's does not, and nor does `32L`, `34G` or `32x34`, which are trousers and bras.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"[0-9] ?(ml|cl|kg|mg|gb|tb|go|oz|lbs?|mm|cm|inch|zoll|lit(er|re)s?|pack|pcs|stuck|ct|count)\b|[0-9]"|[0-9] [lgm]\b|(\b[0-9]|\b1[0-9]|[0-9]{3}|[05])[lg]\b|x ?[0-9]{3}"#,
    )
    .expect("the pattern is fixed")
});

static AGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9] ?(y|yrs?|years?|months?|jahre|monate|ans|mois|anos|anni)\b")
        .expect("the pattern is fixed")
});

const LETTER_SIZES: [&str; 11] =
    ["xxs", "xs", "s", "m", "l", "xl", "xxl", "xxxl", "2xl", "3xl", "4xl"];

const SIZE_WORDS: [&str; 9] =
    ["size", "sz", "gr", "grosse", "groesse", "taille", "talla", "taglia", "maat"];

/// What a product or an offer is, apart from its price.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the catalogue table documents each field")]
pub struct Description {
    pub name: String,
    pub description: Option<String>,
    pub brand: Option<String>,
    pub gtin: Option<String>,
    pub mpn: Option<String>,
    pub category: Option<String>,
    pub style: Option<String>,
    pub colour: Option<String>,
    pub size: Option<String>,
    pub gender: Option<String>,
}

impl Description {
    /// Whether it is one size of something that is matched once for all its sizes.
    pub fn is_garment(&self) -> bool {
        self.size.as_ref().is_some_and(|size| !AMOUNT.is_match(&fold(size)))
    }

    /// Whether its size is a child's age.
    pub fn has_age_size(&self) -> bool {
        self.size.as_ref().is_some_and(|size| AGE.is_match(&fold(size)))
    }

    /// The name, without the size that a garment's may end in or announce.
    pub fn name_without_size(&self) -> String {
        let Some(size) = self.size.as_ref().filter(|_| self.is_garment()) else {
            return self.name.clone();
        };
        let size = squash(size);
        let mut parts: Vec<&str> = self.name.split_whitespace().collect();
        let announces = |part: &str| SIZE_WORDS.contains(&squash(part).as_str());
        let mut spans =
            (1..parts.len()).flat_map(|start| (1..=3).map(move |length| (start, start + length)));
        let found = spans.find(|&(start, end)| {
            parts.get(start..end).is_some_and(|span| squash(&span.concat()) == size)
                && (end == parts.len() || announces(parts[start - 1]))
        });
        if let Some((start, end)) = found {
            parts.drain(start - usize::from(start > 1 && announces(parts[start - 1]))..end);
        }
        parts.join(" ").trim_end_matches([' ', ',', '-', '–', '/', '|', '(']).to_owned()
    }

    /// What a garment's sizes share: its style and colour. Where the style is not given, `page`
    /// stands in for it if there is one, and else the name.
    pub fn style_and_colour(&self, page: Option<&str>) -> Option<Digest> {
        if !self.is_garment() {
            return None;
        }
        let style = self.style.as_deref().or(page);
        let mut hasher = FieldHasher::default();
        hasher.optional("style", style);
        for (name, value) in [("colour", &self.colour), ("gender", &self.gender)] {
            hasher.optional(name, value.as_deref().map(squash).as_deref());
        }
        if page.is_none() {
            hasher.optional("brand", self.brand.as_deref().map(squash).as_deref());
        }
        // With no colour given, only the name tells the colours of a style apart.
        if style.is_none() || self.colour.is_none() {
            let name = fold(&self.name_without_size());
            hasher.field("name", &words(&name).collect::<Vec<_>>().join(" "));
        }
        Some(hasher.finish())
    }
}

/// The end of a name, where that looks like a garment's size.
pub(crate) struct Ending<'a> {
    pub(crate) stem: &'a str,
    pub(crate) size: &'a str,
    /// Whether a word such as "size" says so. Else it may be a model, as in `iPhone XS`.
    pub(crate) announced: bool,
}

impl<'a> Ending<'a> {
    pub(crate) fn of(name: &'a str) -> Option<Self> {
        let (stem, size) = name.rsplit_once(' ')?;
        let (size, before) = (size.trim_matches(['(', ')']), stem.rsplit(' ').next()?);
        let announced = SIZE_WORDS.contains(&squash(before).as_str());
        let numeric = size.starts_with(|c: char| c.is_ascii_digit());
        let lettered = LETTER_SIZES.contains(&fold(size).as_str());
        (lettered || announced && numeric).then_some(Self { stem, size, announced })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sized(name: &str, size: &str) -> Description {
        Description { name: name.into(), size: Some(size.into()), ..Default::default() }
    }

    #[test]
    fn an_amount_is_no_garment_size() {
        for size in ["M", "42", "10.5", "W32 L34", "32x34", "32L", "34G", "XL", "One size"] {
            assert!(sized("a", size).is_garment(), "{size}");
        }
        for size in ["50 ml", "128GB", "1L", "20 l", "500g", "90x200", "55\""] {
            assert!(!sized("a", size).is_garment(), "{size}");
        }
    }

    #[test]
    fn a_name_loses_its_size_and_nothing_else() {
        for (name, size, bare) in [
            ("Polo, navy - M", "M", "Polo, navy"),
            ("Polo Größe 42 navy", "42", "Polo navy"),
            ("Jeans (W32 L34)", "W32/L34", "Jeans"),
            ("Pegasus 41 Trail", "41", "Pegasus 41 Trail"),
        ] {
            assert_eq!(sized(name, size).name_without_size(), bare);
        }
    }
}
