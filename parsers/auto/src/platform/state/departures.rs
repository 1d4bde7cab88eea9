//! A trip's dates in front-end state.

use pricetrail_page::{Availability, Field, Json, Offer};

use super::members::{NAMES, PRICES, STOCK, State};
use super::{Data, Identity};
use crate::fields::{Raw, Reader};
use crate::shown::{Shown, View};
use crate::survey::Survey;
use crate::trip::{DEPOSIT, GUARANTEED, SINGLE_SUPPLEMENT};
use crate::variants::OPTION;

const STARTS: &[&str] = &["departuredate", "startdate", "datefrom", "departure", "start", "date"];
const ENDS: &[&str] = &["returndate", "enddate", "dateto", "finishdate", "end"];
const SEATS: &[&str] = &[
    "placesleft",
    "seatsleft",
    "spacesleft",
    "spotsleft",
    "availableplaces",
    "availableseats",
    "availablespaces",
    "placesavailable",
    "seatsavailable",
    "spacesavailable",
];
const OF_TRIP: [(Field, &[&str]); 2] = [
    (Field::DurationDays, &["durationdays", "days"]),
    (Field::Destination, &["destination", "country"]),
];
const FEES: [(&str, &[&str]); 2] =
    [(DEPOSIT, &["deposit", "depositamount"]), (SINGLE_SUPPLEMENT, &["singlesupplement"])];

/// The first list of dates with prices that the page's trip holds, or that stands beside it.
pub(crate) fn departures(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) -> Vec<Offer> {
    let data = Data::with(reader.page, &["eparture", "tartDate", "tart_date"]);
    let identity = Identity::new(survey, view);
    let lists = data.objects().filter_map(|(state, holder)| {
        let values = || holder.children().filter_map(|value| state.resolve(value));
        let is_departure =
            |item| state.text(item, STARTS).is_some() && state.amount(item, PRICES).is_some();
        let list = values().find(|list| state.items(list).take(8).any(is_departure))?;
        let trip = std::iter::once(holder)
            .chain(values())
            .find(|&each| identity.fit(state, each).is_some());
        // Without a name, a list can only be this trip's if it is called its departures.
        let is_plain = state.text(holder, NAMES).is_none() || !view.has_name();
        let is_called = state.member(holder, &["departures"]).is_some();
        (trip.is_some() || is_plain && is_called).then_some((state, list, trip))
    });
    let Some((state, list, trip)) = lists.min_by_key(|list| list.2.is_none()) else {
        return Vec::new();
    };

    let mut offers: Vec<_> =
        state.items(list).map(|item| (departure(reader, state, item, trip), item)).collect();
    let today = reader.page.captured_on().map(|today| today.to_string());
    offers.retain(|(offer, _)| offer.departure_date.is_some() && offer.departure_date >= today);
    state.put_prices(reader, &mut offers, &shown.prices);
    for (offer, item) in &mut offers {
        // A fee is in the unit of the price, which is not repeated for it.
        let is_as_written = state
            .amount(item, PRICES)
            .is_some_and(|(raw, ..)| offer.price.as_deref() == Some(raw.text));
        for (name, keys) in FEES.into_iter().filter(|_| is_as_written) {
            if let Some((raw, key, _)) = state.amount(item, keys)
                && let Ok(fee) = raw.text.parse::<pricetrail_values::Amount>()
            {
                offer.set_extra(name, fee.to_string(), format!("state {key}"), raw.span);
            }
        }
    }
    let is_priced = offers.iter().any(|(offer, _)| offer.price.is_some());
    offers.into_iter().filter(|_| is_priced).map(|(offer, _)| offer).collect()
}

fn departure<'j>(
    reader: &Reader<'_, '_>,
    state: State<'j>,
    item: &'j Json,
    trip: Option<&'j Json>,
) -> Offer {
    let mut offer = Offer::default();
    for (field, names) in [
        (Field::DepartureDate, STARTS),
        (Field::ReturnDate, ENDS),
        (Field::Availability, STOCK),
        (Field::Availability, &["status"]),
    ] {
        state.put(reader, &mut offer, field, item, names);
    }
    if let Some((key, seats)) = state.count(item, SEATS) {
        for field in [Field::SeatsLeft, Field::Availability] {
            reader.put(&mut offer, field, Raw::json(seats), &format!("state {key}"));
        }
    }
    if let Some((key, flag)) =
        state.member(item, &["soldout", "issoldout"]).filter(|flag| flag.1.as_bool() == Some(true))
    {
        offer.set(Field::Availability, Availability::OutOfStock, format!("state {key}"), flag.span);
    }
    if let Some((key, flag)) = state
        .member(item, &["guaranteed", "isguaranteed"])
        .filter(|flag| flag.1.as_bool().is_some())
    {
        offer.set_extra(GUARANTEED, flag.to_string(), format!("state {key}"), flag.span);
    }
    if let Some((key, room)) = state
        .member(item, &["roomtype", "room", "cabin"])
        .and_then(|(key, room)| Some((key, Raw::json(room)?)))
    {
        offer.set_extra(OPTION, room.text, format!("state {key}"), room.span);
    }
    for holder in std::iter::once(item).chain(trip) {
        OF_TRIP
            .iter()
            .for_each(|&(field, names)| state.put(reader, &mut offer, field, holder, names));
    }
    offer
}
