use pricetrail_model::Outcome;
use pricetrail_suggest::suggest;

use crate::{ENGINE, prices, read, specimen};

/// The selectors for values of the first page, checked on the others.
fn selectors(wanted: &[(&str, &str)], pages: &[String]) -> String {
    let pages: Vec<_> = pages.iter().map(|page| specimen("de-DE", page.clone())).collect();
    let wanted: Vec<_> =
        wanted.iter().map(|&(field, value)| (field.into(), value.into())).collect();
    suggest(&ENGINE, "auto = false", &pages[0], &wanted, &pages[1..]).unwrap().selectors
}

#[test]
fn avoids_generated_names_and_amounts_that_only_look_alike() {
    let page = |name, price| {
        format!(
            "<p class=price>Gratis Versand ab 49,90 €</p><h1 class=sc-bdVaJa>{name}</h1>\
             <div class=buy><span class=css-1x2y3z>{price} €</span></div>"
        )
    };
    let pages = [page("Anorak", "49,90"), page("Mütze", "19,90"), page("Schal", "24,00")];
    let found = selectors(&[("price", "49,90"), ("name", "anorak")], &pages);
    assert!(!found.contains("css-") && !found.contains("sc-"), "{found}");
    assert_eq!(prices(&found, &specimen("de-DE", page("Hut", "1.299,00"))), ["1299.00"]);
}

#[test]
fn sees_that_a_price_is_one_of_several_departures() {
    let page = "<h1>Alpen</h1><table><tr><td>Gepäck<td>20 kg</table><table class=dates><tr><th>Termin<th>Preis\
         <tr><td>03.04.2027<td>1.299 €<tr class=best><td>01.05.2027<td>1.349 €<tr><td>08.05.2027<td>Ausgebucht</table>";
    let found = selectors(&[("price", "1349"), ("name", "Alpen")], &[page.into()]);
    let page = specimen("de-DE", page.into());
    assert_eq!(prices(&found, &page), ["1299.00", "1349.00"], "{found}");
    assert_eq!(read(&found, &page).offers[2].departure_date.unwrap().to_string(), "2027-05-08");
}

#[test]
fn takes_no_departure_from_a_url() {
    let page = "<h1>Tasche</h1><div><form action=/cart/2027-04-03><b class=price>87,11 €</b></form>\
         <form action=/cart/2027-05-01><i>19,90 €</i></form></div>";
    let found = selectors(&[("price", "87.11")], &[page.into()]);
    assert!(!found.contains("each") && !found.contains("departure_date"), "{found}");
}

#[test]
fn finds_rows_and_cents_in_json() {
    let page = r#"<script>window.shop = {"title": "Anorak", "variants": [{"size": "S", "cents": 4990}, {"size": "M", "cents": 5490}]};</script>"#;
    let found = selectors(&[("price", "54.90"), ("size", "M"), ("name", "Anorak")], &[page.into()]);
    assert_eq!(prices(&found, &specimen("de-DE", page.into())), ["49.90", "54.90"], "{found}");
}

#[test]
fn takes_a_value_from_beside_its_label() {
    let page = |sku| format!("<ul><li>Wolle<li>Art.-Nr.: {sku}</ul>");
    let found = selectors(&[("sku", "A-17")], &[page("A-17"), page("B-2")]);
    assert_eq!(read(&found, &specimen("de-DE", page("C-3"))).offers[0].sku.as_deref(), Some("C-3"));
}

#[test]
fn says_which_value_is_not_on_the_page() {
    let page = specimen("de-DE", "<p>49,90 €".into());
    let error = suggest(&ENGINE, "", &page, &[("price".into(), "59.90".into())], &[]).unwrap_err();
    assert!(error.to_string().contains("price \"59.90\""), "{error}");
}

fn tiles(prices: [&str; 3]) -> String {
    let tile = |(n, price)| {
        format!(
            "<li class=card><a class=wish href=/wish/{n}>Merken</a><a class=go href=/hemd/{n}>\
             <h2>Hemd {n}</h2></a><b class=price>{price} €</b>"
        )
    };
    format!("<ul>{}</ul>", (1..).zip(prices).map(tile).collect::<String>())
}

#[test]
fn sees_that_a_price_is_one_tile_of_a_listing() {
    let page = format!(
        "<h1>Hemden</h1>{}<a rel=next href=?s=2>Weiter</a>",
        tiles(["19,90", "29,90", "29,90"])
    );
    for wanted in [&[("price", "29,90")][..], &[("price", "29,90"), ("name", "Hemd 3")]] {
        let found = selectors(wanted, std::slice::from_ref(&page));
        let reading = read(&found, &specimen("de-DE", page.clone()));
        let paths: Vec<_> =
            reading.offers.iter().map(|offer| offer.url.as_ref().unwrap().path()).collect();
        assert_eq!(paths, ["/hemd/1", "/hemd/2", "/hemd/3"], "{found}");
        assert_eq!((reading.outcome, reading.follow_ups.len()), (Outcome::Listing, 1));
    }
}

#[test]
fn recommendations_that_cost_the_same_make_no_listing() {
    let page =
        format!("<h1>Hose</h1><p class=now>29,90 €</p>{}", tiles(["19,90", "29,90", "39,90"]));
    let found = selectors(&[("price", "29,90")], std::slice::from_ref(&page));
    assert_eq!(prices(&found, &specimen("de-DE", page)), ["29.90"], "{found}");
}

#[test]
fn finds_a_price_in_the_flight_data_of_next() {
    let page = |price| {
        format!(
            r#"<h1>Anorak</h1><script>self.__next_f.push([1,"7:{{\"product\":{{\"pri"])</script>
            <script>self.__next_f.push([1,"ce\":{price}}}}}\n"])</script>"#
        )
    };
    let found = selectors(&[("price", "49.95")], &[page("49.95"), page("19.95")]);
    assert_eq!(prices(&found, &specimen("de-DE", page("24.95"))), ["24.95"], "{found}");
}

#[test]
fn a_price_that_stands_in_two_places_is_read_from_either() {
    let data = |json: &str| format!("<script type=application/ld+json>{json}</script>");
    let offer = |price| format!(r#"{{"@type": "Offer", "price": "{price}"}}"#);
    let product = format!(r#"{{"@type": "Product", "offers": {}}}"#, offer("49.90"));
    let page = format!("<h1>Anorak</h1><p class=price>49,90 €</p>{}", data(&product));
    let found = selectors(&[("price", "49,90")], &[page]);
    let graph =
        format!(r#"{{"@graph": [{{"@type": "Product", "offers": [{}]}}]}}"#, offer("24.00"));
    for sibling in ["<p class=price>24,00 €".to_owned(), data(&graph)] {
        assert_eq!(prices(&found, &specimen("de-DE", sibling)), ["24.00"], "{found}");
    }
}

#[test]
fn copies_of_the_price_in_prose_or_beside_another_product_are_not_relied_on() {
    let page = |own: &str, other: &str| {
        format!(
            "<meta name=description content='Jetzt den warmen Anorak aus reiner Wolle online bestellen, schon ab {other} €'>\
             <h1>Anorak</h1><div class=buy><b>{own}</b></div>\
             <div class=related><span id=price>{other} €</span></div>"
        )
    };
    let found = selectors(&[("price", "49,90")], &[page("49,90 €", "49,90")]);
    let read = |own| prices(&found, &specimen("de-DE", page(own, "19,90")));
    assert_eq!((read("24,00 €"), read("")), (vec!["24.00".into()], vec![]), "{found}");
}
