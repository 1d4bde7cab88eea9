//! What sizes and colours are called.

use pricetrail_values::{Phrases, Words};

/// The word for "colour".
pub(crate) static COLOUR: Phrases = Phrases::new(
    "color*, colour*, farbe*, couleur*, coloris, cor, kleur, farg, farve, farge, vari, kolor
    barva, farba, szin, culoare, renk, цвет, колір, χρωμα",
);
/// The word for "size".
pub(crate) static SIZE: Phrases = Phrases::new(
    "size*, grosse*, groesse*, taille*, pointure, talla, taglia, misura, tamanho, maat, storlek
    storrelse, koko, rozmiar, velikost, velkost, meret, marime, beden, numara, размер, розмір
    μεγεθοσ",
);
pub(super) static COLOURS: Phrases = Phrases::new(
    "black, white, grey, gray, red, blue, green, yellow, orange, pink, purple, brown, beige, navy
    olive, khaki, cream, ivory, charcoal, burgundy, teal, tan, camel, indigo, heather, schwarz, weiss
    grau, rot, blau, grun, gelb, braun, rosa, lila, marine, noir, blanc, gris, rouge, bleu, vert
    jaune, marron, negro, blanco, rojo, azul, verde, nero, bianco, grigio, rosso, blu, preto, branco
    zwart, wit, grijs, rood, blauw, groen, svart, czarny, bialy, siyah, beyaz, черный, белый",
);
/// Options that stand beside a size and are no colour.
pub(super) static FITS: Phrases = Phrases::new(
    "regular, reg, tall, petite, short, long, slim, wide, narrow, standard, plus, men, mens, women
    womens, unisex, kids, youth, junior, adult, cotton, wool, linen, leather, pack, pair, single",
);

/// How a size is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// As only a size is: `XL`, `Medium`.
    Letters,
    /// As a count could be too: `32`, `10.5`, `EU 42`.
    Number,
}

/// Whether the text is a garment's or a shoe's size. Volumes and lengths are not: those change
/// the price, which a page gives for only one of them.
pub(crate) fn is_size(text: &str) -> bool {
    spelling(text).is_some()
}

pub(super) fn spelling(text: &str) -> Option<Spelling> {
    let is_plain = |c: char| c.is_alphanumeric() || " \u{a0}-–/.,()|'".contains(c);
    if text.len() > 24 || !text.starts_with(char::is_alphanumeric) || !text.chars().all(is_plain) {
        return None;
    }
    let words = Words::of(text);
    let (mut has_letters, mut number, mut at) = (false, None, 0);
    for word in words.as_str().split(' ') {
        let counted = number.filter(|_| words.as_str()[..at].ends_with("# "));
        match (word, counted) {
            ("#", _) => number = Some(words.number_in(at..at + 1).filter(|&n| n < 200)?),
            // Litres, metres, and the sides of a picture.
            ("l", Some(..24)) => return None,
            ("x", Some(..24)) if words.as_str()[at..].starts_with("x #") => return None,
            ("m" | "g", Some(_)) if text.ends_with(['m', 'g']) => return None,
            ("l" | "m" | "s", Some(_)) => {}
            ("small" | "medium" | "large" | "xsmall" | "xlarge" | "xxsmall" | "xxlarge", _) => {
                has_letters = true
            }
            _ if matches!(word.trim_start_matches('x'), "s" | "m" | "l") => has_letters = true,
            (
                "x" | "xx" | "xxx" | "extra" | "/" | "eu" | "eur" | "uk" | "us" | "fr" | "it"
                | "de" | "w",
                _,
            ) => {}
            (
                "a" | "b" | "c" | "d" | "dd" | "e" | "f" | "r" | "t" | "y" | "years" | "yrs"
                | "months",
                Some(_),
            ) => {}
            _ if SIZE.end_from(&words, at).or_else(|| FITS.end_from(&words, at)).is_some()
                && !matches!(word, "pack" | "pair") => {}
            _ => return None,
        }
        at += word.len() + 1;
    }
    has_letters.then_some(Spelling::Letters).or(number.map(|_| Spelling::Number))
}
