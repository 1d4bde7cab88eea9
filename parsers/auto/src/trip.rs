//! What a trip's page says of all its departures: the unit, length, destination and fees.

use pricetrail_page::{Field, Offer, Page, PriceUnit};
use pricetrail_values::{Phrases, Unit, Words, read_duration};

use crate::fields::{Raw, Reader};
use crate::shown::prices::Tag;
use crate::shown::{Shown, View, departures};

/// The extras of a departure. The first two are amounts in the offer's currency.
pub(crate) const DEPOSIT: &str = "deposit";
pub(crate) const SINGLE_SUPPLEMENT: &str = "single_supplement";
/// An amount and its currency, which is often another than the offer's.
pub(crate) const LOCAL_PAYMENT: &str = "local_payment";
/// `true` or `false`.
pub(crate) const GUARANTEED: &str = "guaranteed";

const RULE: &str = "page trip";

static DEPOSITS: Phrases = Phrases::new(
    "deposit, down payment, secure your, reserve your, hold your, pay the rest, anzahlung, acompte
    arrhes, anticipo, deposito, acconto, caparra, aanbetaling, zaliczk*, depositum, handpenning",
);
static SUPPLEMENTS: Phrases = Phrases::new(
    "single supplement, single room supplement, solo supplement, single surcharge, ez zuschlag
    einzelzimmerzuschlag, einzelzimmer zuschlag, zuschlag ez, aufpreis ez, supplement single
    supplement chambre individuelle, suplemento individual, supplemento singola, eenpersoonstoeslag",
);
static LOCAL_PAYMENTS: Phrases = Phrases::new(
    "local payment, kitty, payable locally, zahlung vor ort, paiement sur place, pago local, cassa comune",
);
static LENGTH: Phrases = Phrases::new(
    "duration, length, trip length, dauer, reisedauer, duree, duracion, durata, duur, reisduur",
);
static DESTINATION: Phrases = Phrases::new(
    "destination, destinations, country, countries, reiseziel, reiseland, land, pays, destino
    destinazione, bestemming",
);

/// How many lines below the title a trip's summary reaches.
const SUMMARY: usize = 40;

/// Whether the page could be a trip's, so that its scripts are worth searching for dates.
pub(crate) fn is_likely(view: &View<'_>, shown: &Shown<'_>, page: &Page<'_>) -> bool {
    let summary = || view.around_title(0, SUMMARY).map(|(_, line)| line);
    let has_length = || {
        summary().any(|line| {
            line.text.len() < 80
                && line.has_digit()
                && read_duration(&line.text).is_ok()
                && line.text.contains(char::is_alphabetic)
        })
    };
    let best = shown.prices.best();
    page.is_json()
        || best.is_some_and(|tag| tag.price.unit.is_some())
        || best.is_none_or(|tag| tag.price.from) && has_length()
        || summary().any(departures::is_heading)
}

/// Completes the offers of a page that has dates or a price per person.
pub(crate) fn describe(
    offers: &mut [Offer],
    reader: &Reader<'_, '_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) {
    if !offers
        .iter()
        .any(|offer| offer.departure_date.is_some() || offer.price_unit == PriceUnit::Person)
    {
        return;
    }
    let mut trip = Offer::default();
    read_unit(&mut trip, view, shown);
    read_summary(&mut trip, reader, view);
    let mut fees = Offer::default();
    add_fees(&mut fees, shown.prices.all(), view);
    // A fee that some date has in its own row is not the trip's.
    fees.extras.retain(|fee| offers.iter().all(|offer| offer.extra(&fee.name).is_none()));
    for offer in offers {
        [Field::PriceUnit, Field::DurationDays, Field::Destination]
            .iter()
            .for_each(|&field| offer.fill(field, &trip));
        for fee in &fees.extras {
            let source = fees.sources.iter().find(|source| source.field.ends_with(&fee.name));
            offer.set_extra(&fee.name, &*fee.value, RULE, source.and_then(|source| source.span));
        }
    }
}

/// Sets each fee that these amounts give exactly one value.
pub(crate) fn add_fees(offer: &mut Offer, tags: &[Tag], view: &View<'_>) {
    let labelled =
        (0..tags.len()).filter(|&index| !tags[index].is_payable() && !tags[index].is_former());
    let labels: Vec<_> = labelled.map(|index| (&tags[index], label(tags, index, view))).collect();
    for (name, phrases) in
        [(DEPOSIT, &DEPOSITS), (SINGLE_SUPPLEMENT, &SUPPLEMENTS), (LOCAL_PAYMENT, &LOCAL_PAYMENTS)]
    {
        let mut fees =
            labels.iter().filter(|(_, label)| phrases.occur_in(label)).map(|(tag, _)| tag);
        if let Some(fee) =
            fees.next().filter(|first| fees.all(|fee| fee.price.amount == first.price.amount))
        {
            let value = match &fee.price.currency {
                Ok(currency) if name == LOCAL_PAYMENT => format!("{} {currency}", fee.price.amount),
                _ => fee.price.amount.to_string(),
            };
            offer.set_extra(name, value, RULE, fee.span);
        }
    }
}

/// The words that say what an amount is: its column's, those before it, and the rest of its line
/// if it is the last there.
fn label(tags: &[Tag], index: usize, view: &View<'_>) -> Words {
    let (tag, text) = (&tags[index], &view.lines[tags[index].line].text);
    let in_line = |at: Option<usize>| tags.get(at?).filter(|other| other.line == tag.line);
    let start = in_line(index.checked_sub(1)).map_or(0, |before| before.price.at.end);
    let end = in_line(Some(index + 1)).map_or(text.len(), |_| tag.price.at.start);
    let above =
        tag.line.checked_sub(1).map(|at| &*view.lines[at].text).filter(|_| tag.price.at.start < 8);
    let heading = tag.column.as_deref().or(above).unwrap_or_default();
    Words::of(&format!("{heading} {}", text.get(start..end).unwrap_or_default()))
}

/// The unit of the headline price, or of a note such as "Prices are per person".
fn read_unit(trip: &mut Offer, view: &View<'_>, shown: &Shown<'_>) {
    let mut tags = shown.prices.all().iter().filter(|tag| tag.is_payable() && tag.is_in_sight());
    let last = shown.prices.all().last().map_or(0, |tag| tag.line);
    let mut notes = view
        .lines
        .iter()
        .take(last + 8)
        .skip(view.title.unwrap_or(0))
        .filter(|line| line.text.len() < 160 && !line.has_digit());
    let unit = tags.find_map(|tag| Some((tag.price.unit?, tag.span)));
    if let Some((unit, span)) =
        unit.or_else(|| notes.find_map(|line| Some((Unit::named_in(line.words())?, line.span()))))
    {
        trip.set(Field::PriceUnit, PriceUnit::from(unit), RULE, span);
    }
}

/// The length and destination, from the title and the short lines below it.
fn read_summary(trip: &mut Offer, reader: &Reader<'_, '_>, view: &View<'_>) {
    for (index, line) in view.around_title(0, SUMMARY).filter(|(_, line)| line.text.len() < 80) {
        let is_title = Some(index) == view.title;
        if line.is_link || !is_title && !view.is_on_show(line) {
            continue;
        }
        // "30 days to cancel" is no length, and "7 nights, half board" is.
        let is_length = |clause: &&str| {
            let words = Words::of(clause);
            let count =
                words.as_str().split(' ').filter(|word| !matches!(*word, "#" | "/")).count();
            clause.contains(char::is_alphabetic)
                && (is_title
                    || LENGTH.begin(&words)
                    || words.as_str().starts_with('#') && count <= 2)
        };
        let mut lengths = line.text.split([',', '·', '|', '•']).filter(is_length);
        if let (Some(days), None) =
            (lengths.find_map(|text| read_duration(text).ok()), trip.duration_days)
        {
            trip.set(Field::DurationDays, days, RULE, line.span());
        }
        let is_named = |node: &pricetrail_html::Node<'_>| {
            node.parent()
                .and_then(|up| up.attr("class"))
                .is_some_and(|class| DESTINATION.end(&Words::of_identifier(&class)))
        };
        let is_label = |text: &str| DESTINATION.contain(&Words::of(text));
        let value = match line.text.split_once(':') {
            Some((label, value)) if is_label(label) && !value.is_empty() => {
                Some((value, line.span()))
            }
            // Beside another heading, it is that of a column.
            _ if is_label(&line.text) => view
                .lines
                .get(index + 1)
                .filter(|next| next.node().parent().is_none_or(|up| up.name() != "th"))
                .map(|next| (&*next.text, next.span())),
            _ => line
                .parts()
                .find(|(_, node)| is_named(node))
                .map(|(text, node)| (text, node.span().into())),
        };
        let value = value.filter(|(text, _)| text.len() < 60 && !text.contains(char::is_numeric));
        reader.put(
            trip,
            Field::Destination,
            value.map(|(text, span)| Raw::machine(text, span)),
            RULE,
        );
    }
}
