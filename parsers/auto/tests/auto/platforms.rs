//! The JSON of shop software and front ends.

use pricetrail_page::Input;

use crate::{URL, cap, expect, read_input, table};

const SHOPIFY: &str = r#"{"id":7,"title":"Wool cap","handle":"wool-cap","vendor":"Nord",
    "options":["Farbe","Größe"],"variants":[
    {"id":11,"option1":"Rot","option2":"S","sku":"A","price":3990,"compare_at_price":5990,"available":false},
    {"id":12,"option1":"Rot","option2":"L","sku":"B","price":4490,"compare_at_price":null,"available":true}]}"#;

#[test]
fn shopify() {
    let other =
        SHOPIFY.replace("wool-cap", "scarf").replace("Wool cap", "Scarf").replace("3990", "100");
    let html =
        format!("<script>var a = {other}; init({{product: {SHOPIFY}}})</script><h1>Wool cap</h1>");
    let fields = "variant sku colour size price regular_price availability";
    expect(&html, fields, "12 B Rot L 44.90 - in_stock; 11 A Rot S 39.90 59.90 out_of_stock");
    expect(&format!("{html}<input type=hidden name=id value=11>"), "sku", "A; B");
    assert_eq!(
        table(&read_input(&Input::sample(&format!("{URL}?variant=11"), html)), "sku"),
        "A; B"
    );
    assert_eq!(
        table(&read_input(&Input::sample(&format!("{URL}.js"), SHOPIFY)), "price"),
        "44.90; 39.90"
    );
}

#[test]
fn shopify_keys_are_the_same_from_its_json_ld() {
    let offers = r#"[{"sku":"A","price":39.9,"url":"?variant=11","availability":"InStock"},
        {"sku":"B","price":44.9,"url":"?variant=12","availability":"OutOfStock"}]"#;
    let analytics = r#"<script>var meta = {"product":{"id":7,"variants":[
        {"id":11,"price":3990,"public_title":"S","sku":"A"},{"id":12,"price":4490,"public_title":"L","sku":"B"}]}};</script>"#;
    expect(&cap(offers), "variant availability", "11 in_stock; 12 out_of_stock");
    expect(
        &(cap(offers) + analytics),
        "variant name availability",
        "11 Wool cap in_stock; 12 Wool cap out_of_stock",
    );
}

#[test]
fn woocommerce() {
    let variations = r#"[{"variation_id":21,"sku":"","attributes":{"attribute_pa_size":"s"},"display_price":15,"display_regular_price":20,"is_in_stock":true},
        {"variation_id":22,"sku":"","attributes":{"attribute_pa_size":"l"},"display_price":20,"display_regular_price":20,"is_in_stock":false}]"#;
    let html = format!(
        r#"{}<h1>Wool cap</h1><p class=price>€15 – €20</p><form data-product_variations="{}"></form>"#,
        cap(r#"{"@type":"AggregateOffer","lowPrice":15,"highPrice":20,"priceCurrency":"EUR"}"#),
        variations.replace('"', "&quot;")
    );
    let fields = "variant sku size price price_max regular_price currency availability";
    expect(&html, fields, "21 CAP s 15 - 20 EUR in_stock; 22 CAP l 20 - - EUR out_of_stock");
}

#[test]
fn magento() {
    let html = r#"<h1>Wool cap</h1><span class=price>£30.00</span><input name=form_key type=hidden>
        <script type="text/x-magento-init">
        {"[data-role=swatch-options]":{"Magento_Swatches/js/swatch-renderer":{"jsonConfig":{"productId":"9",
        "attributes":{"93":{"code":"color","options":[{"label":"Red","products":["1"]},{"label":"Blue","products":["2"]}]}},
        "optionPrices":{"1":{"oldPrice":{"amount":40},"finalPrice":{"amount":35}},"2":{"oldPrice":{"amount":30},"finalPrice":{"amount":30}}},
        "sku":{"1":"CAP-R","2":"CAP-B"}}}}}</script>"#;
    expect(
        html,
        "variant sku colour price regular_price currency",
        "2 CAP-B Blue 30 - GBP; 1 CAP-R Red 35 40 GBP",
    );
}

#[test]
fn state_of_a_page_that_is_rendered_in_the_browser() {
    let page = |script: &str| format!("<title>Wool cap</title><div id=app></div>{script}");
    let next = r#"<script id="__NEXT_DATA__" type="application/json">{"props":{"related":[{"name":"Scarf","price":9.5}],
        "product":{"slug":"wool-cap","sku":"CAP","inStock":false,"price":{"centAmount":3990,"currencyCode":"EUR"}}}}</script>"#;
    expect(&page(next), "sku price currency availability", "CAP 39.90 EUR out_of_stock");
    let nuxt = r#"<script id="__NUXT_DATA__" type="application/json">[{"name":1,"price":2},"Wool cap",39.9]</script>"#;
    expect(&page(nuxt), "price", "39.9");
    let unsure =
        r#"<script>window.state = {item: {name: "Wool cap", sku: "CAP", price: 3990}}</script>"#;
    expect(&page(unsure), "sku price", "CAP -");
}
