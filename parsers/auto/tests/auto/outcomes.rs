//! Products, listings, vanished products and other pages.

use pricetrail_page::{Input, Outcome};

use crate::{URL, cap, json_ld, read, read_input, table};

fn category() -> String {
    let tile = |n| {
        format!(
            "<div><a href=/p{n}><img src={n}.jpg>Cap {n}</a><b class=price>€1{n}</b><button>Add to cart</button></div>"
        )
    };
    let tiles: String = (1..6).map(tile).collect();
    format!("<h1>Caps</h1><p class=price-range>€11 – €15</p><div>{tiles}</div>")
}

#[test]
fn statuses() {
    let outcome =
        |status| read_input(&Input { status, ..Input::sample(URL, cap(r#"{"price":5}"#)) }).outcome;
    assert_eq!(
        [outcome(200), outcome(404), outcome(410)],
        [Outcome::Offers, Outcome::Gone, Outcome::Gone]
    );
    assert_eq!(outcome(503), Outcome::Failed("the site answered 503".into()));
}

#[test]
fn pages_that_say_the_product_is_gone() {
    let stale = cap(r#"{"price":5}"#);
    for html in [
        "<title>404 | Nord</title><p>Oops".to_owned(),
        "<h1>Seite nicht gefunden</h1>".to_owned(),
        format!("{stale}<h1>Wool cap</h1><p>Sorry, this product is no longer available.</p>"),
        format!("{stale}<h1>Wool cap</h1><p>This item is no longer available</p><p class=price>€5"),
        format!("<h1>Ürün bulunamadı</h1>{}", category()),
    ] {
        let reading = read(&html);
        assert_eq!((reading.outcome, reading.offers), (Outcome::Gone, vec![]), "{html}");
    }
    for html in [
        "<h1>Love Not Found tee</h1><p class=price>€5</p>",
        "<h1>Cap</h1><p class=price>€5</p><p>This item is no longer available in red</p><button disabled>Add to bag</button>",
        "<h1>Jeans 404</h1><p class=price>€5</p>",
        "<h1>Cap</h1><p class=price>€5</p><p hidden>This product is no longer available</p>",
        "<h1>Cap</h1><p class=price>€5</p><p>Reviews not found</p>",
    ] {
        assert_eq!(read(html).outcome, Outcome::Offers, "{html}");
    }
}

#[test]
fn a_product_that_its_markup_calls_sold_out_is_not_gone() {
    let html = cap(r#"{"price":5,"availability":"OutOfStock"}"#)
        + "<h1>Wool cap</h1><p>This item is no longer available.</p>";
    assert_eq!(table(&read(&html), "price availability"), "5 out_of_stock");
}

#[test]
fn redirects() {
    let outcome = |to: &str, html: &str| {
        read_input(&Input {
            final_url: format!("https://shop.example{to}"),
            ..Input::sample(URL, html)
        })
        .outcome
    };
    assert_eq!(outcome("/caps", &category()), Outcome::Gone);
    assert_eq!(outcome("/", "<h1>Welcome</h1>"), Outcome::Gone);
    assert_eq!(outcome("/products/wool-cap-2", &cap(r#"{"price":5}"#)), Outcome::Offers);
    assert_eq!(outcome("/en/products/Wool-Cap/", "<h1>Welcome</h1>"), Outcome::NotAProduct);
    assert!(matches!(outcome("/account/login", "<h1>Sign in</h1>"), Outcome::Failed(_)));
}

#[test]
fn listings() {
    assert_eq!((read(&category()).outcome, read(&category()).offers), (Outcome::Listing, vec![]));
    let list = json_ld(
        r#"{"@type":"ItemList","itemListElement":[
        {"@type":"ListItem","item":{"@type":"Product","name":"Red cap","url":"/a","offers":{"price":5}}},
        {"@type":"ListItem","item":{"@type":"Product","name":"Blue cap","url":"/b","offers":{"price":6}}}]}"#,
    );
    let reading = read(&format!("{list}<h1>Caps</h1>"));
    assert_eq!(reading.outcome, Outcome::Listing);
    assert_eq!(table(&reading, "url price"), "https://shop.example/a 5; https://shop.example/b 6");
}

#[test]
fn other_pages() {
    for html in [
        "",
        "{}",
        "<h1>About us</h1><p>We began in 1999 with €500 and a van that hardly ran at all.</p>",
        "<h1>Delivery</h1><p>Standard delivery: €4.95</p><p>Free over €50</p>",
    ] {
        assert_eq!(read(html).outcome, Outcome::NotAProduct, "{html}");
    }
}
