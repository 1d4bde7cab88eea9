//! Trips and events, with an offer for each date.

use pricetrail_page::Input;

use crate::{URL, expect, json_ld, read, read_input, table};

#[test]
fn a_trip_with_dated_offers() {
    let html = json_ld(
        r#"{"@type":"TouristTrip","name":"Alps","provider":{"name":"Nord"},"offers":[
        {"price":1450,"availabilityStarts":"2027-04-03","availabilityEnds":"2027-04-10","inventoryLevel":{"value":2}},
        {"price":1550,"availabilityStarts":"2027-05-01","availability":"SoldOut"}]}"#,
    );
    let fields = "departure_date return_date variant price seats_left availability operator";
    expect(
        &html,
        fields,
        "2027-04-03 2027-04-10 - 1450 2 - Nord; 2027-05-01 - - 1550 - out_of_stock Nord",
    );
    let on_sale =
        json_ld(r#"{"@type":"Trip","name":"Alps","offers":{"price":9,"validFrom":"2026-01-01"}}"#);
    expect(&on_sale, "departure_date price", "- 9");
}

#[test]
fn events_with_kinds_of_ticket() {
    let event = |date: &str, status: &str, offers: &str| {
        json_ld(&format!(
            r#"{{"@type":"Event","name":"Alps","startDate":"{date}T08:00+02:00","eventStatus":"{status}","offers":[{offers}]}}"#
        ))
    };
    let html = event(
        "2027-04-03",
        "EventScheduled",
        r#"{"name":"Double","price":9},{"name":"Single","price":12}"#,
    ) + &event(
        "2027-05-01",
        "EventCancelled",
        r#"{"name":"Double","price":9,"availability":"InStock"}"#,
    );
    let expected = "2027-04-03 Double 9 -; 2027-04-03 Single 12 -; 2027-05-01 Double 9 cancelled";
    expect(&html, "departure_date variant price availability", expected);
}

#[test]
fn a_table_of_departures() {
    let html = r#"<h1>Alpenüberquerung</h1><p class=price>ab 1.299 € p. P.</p><h2>Termine</h2><table>
        <tr><th>Datum<th>Preis<th>Anzahlung<th>Status
        <tr><td>03.04.–10.04.2027<td><s>1.499 €</s> 1.299 €<td>200 €<td>Nur noch 2 Plätze<td><a href=/b>Buchen</a>
        <tr><td>01.05.–08.05.2027<td><td><td>Ausgebucht
        <tr><td>05.06.–12.06.2027<td><td><td>Auf Anfrage</table>"#;
    let expected = "2027-04-03 2027-04-10 1299 1499 limited 2; 2027-05-01 2027-05-08 - - out_of_stock -; \
        2027-06-05 2027-06-12 - - on_request -";
    expect(
        html,
        "departure_date return_date price regular_price availability seats_left",
        expected,
    );
}

#[test]
fn columns_of_prices_are_variants() {
    let html = "<h1>Alps</h1><table><tr><th>Departure<th>Double<th>Single
        <tr><td>3 Apr 2027<td>£900<td>£1,100<tr><td>1 May 2027<td>£950<td>Sold out</table>";
    let expected = "2027-04-03 Double 900 -; 2027-04-03 Single 1100 -; 2027-05-01 Double 950 -; \
        2027-05-01 Single - out_of_stock";
    expect(html, "departure_date variant price availability", expected);
}

#[test]
fn one_from_price_is_not_the_price_of_each_date() {
    let dates: String =
        (1..=28).map(|day| format!("<li>{day} April 2027 <b>Available</b>")).collect();
    let html = format!("<h1>Alps</h1><p>2 adults from $1,450</p><h2>Dates</h2><ul>{dates}</ul>");
    expect(&html, "departure_date price price_basis", "- 1450 from");
}

#[test]
fn dates_in_numbers_need_a_locale() {
    let html = "<h1>Alps</h1><p class=price>From £900</p><h2>Dates</h2>
        <ul><li>03/04/2027 <b>£900</b><li>05/06/2027 <b>£950</b></ul>";
    let input = Input { locale: Some("en-GB".into()), ..Input::sample(URL, html) };
    assert_eq!(
        table(&read_input(&input), "departure_date price"),
        "2027-04-03 900; 2027-06-05 950"
    );
    expect(html, "departure_date price price_basis", "- 900 from");
    assert!(read(html).warnings[0].contains("set a locale"));
}

#[test]
fn a_column_headed_date_needs_a_price_that_suits_a_trip() {
    let page = |price: &str| {
        format!(
            "<h1>Alps</h1><p class=price>{price}</p><table><tr><th>Date<th>Price<th>Status
            <tr><td>3 Apr 2027<td>€1,299<td>Only 2 left<tr><td>1 May 2027<td><td>Sold out</table>"
        )
    };
    let expected = "2027-04-03 1299 limited; 2027-05-01 - out_of_stock";
    expect(&page("from €999"), "departure_date price availability", expected);
    expect(&page("€999"), "departure_date price", "- 999");
}
