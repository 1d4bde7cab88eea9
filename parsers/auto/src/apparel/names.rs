//! The size and colour in a variant's name: "Liner glove - Medium / Black".

use pricetrail_page::{Field, Offer};
use pricetrail_values::Words;

use super::words::{COLOUR, COLOURS, FITS, SIZE, Spelling, spelling};
use crate::shown::View;
use crate::variants::OPTION;

/// Fills the size and colour of one source's variants from their names or options.
pub(crate) fn read_names(offers: &mut [Offer], view: &View<'_>) {
    let names_differ = offers.iter().any(|offer| offer.name != offers[0].name);
    let is_last = offers.len() == 1;
    let asks_size = std::cell::LazyCell::new(|| super::asks_size(view));
    for offer in
        offers.iter_mut().filter(|offer| offer.variant.is_some() && offer.departure_date.is_none())
    {
        let field = if offer.extra(OPTION).is_some() {
            format!("extra.{OPTION}")
        } else {
            "name".to_owned()
        };
        let text =
            offer.extra(OPTION).or(offer.name.as_deref().filter(|_| names_differ || is_last));
        let Some((text, source)) =
            text.zip(offer.sources.iter().find(|source| source.field == field))
        else {
            continue;
        };
        let (text, source) = (text.to_owned(), source.clone());
        let mut pieces = pieces(&text);
        // What comes first in a name is the product.
        if field == "name"
            || offer
                .name
                .as_deref()
                .is_some_and(|name| pieces[0].len() > 8 && name.starts_with(pieces[0]))
        {
            pieces.remove(0);
        }
        let named = pieces.iter().copied().find(|piece| COLOURS.occur_in(&Words::of(piece)));
        let spelled = |sought| pieces.iter().copied().find(|piece| spelling(piece) == Some(sought));
        let size = spelled(Spelling::Letters)
            .or_else(|| spelled(Spelling::Number).filter(|_| named.is_some() || *asks_size));
        let beside_size = || match pieces[..] {
            [a, b] => Some(if a == size? { b } else { a }).filter(|other| {
                !other.contains(char::is_numeric)
                    && spelling(other).is_none()
                    && !FITS.occur_in(&Words::of(other))
            }),
            _ => None,
        };
        let colour = named.filter(|named| named.split(' ').count() <= 4).or_else(beside_size);
        for (field, value) in [(Field::Size, size), (Field::Colour, colour)] {
            if let (Some(value), None) = (value, offer.source(field)) {
                offer.set(field, value, source.rule.as_str(), source.span);
            }
        }
    }
}

/// Whether an offer has a size of its own, or an option that can only be one.
pub(crate) fn names_size(offer: &Offer) -> bool {
    let is_size = |piece: &&str| spelling(piece) == Some(Spelling::Letters);
    offer.size.is_some()
        || offer.extra(OPTION).is_some_and(|option| pieces(option).iter().any(is_size))
}

/// The parts between separators, without labels such as "Size:". There is always one.
fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = vec![text];
    for separator in [" / ", " - ", " – ", " | ", ", ", " ("] {
        pieces = pieces.into_iter().flat_map(|piece| piece.split(separator)).collect();
    }
    fn value(piece: &str) -> &str {
        let piece = piece.trim().trim_end_matches(')');
        let is_label =
            |label: &str| [&SIZE, &COLOUR].iter().any(|name| name.contain(&Words::of(label)));
        piece
            .split_once([':', ' '])
            .filter(|(label, _)| is_label(label))
            .map_or(piece, |(_, value)| value.trim())
    }
    pieces.into_iter().map(value).collect()
}
