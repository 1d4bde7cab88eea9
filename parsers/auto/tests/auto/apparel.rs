//! Sizes and colours.

use crate::{cap, expect, expect_in, json_ld};

fn page(options: &str) -> String {
    format!(
        "<h1>Wool cap</h1><p class=price>€39.90</p><form>{options}<button>Add to cart</button></form>"
    )
}

#[test]
fn a_sale_reaches_every_size_at_its_price() {
    let expected = "40000000 Medium True Black 43.96 54.95; 40000001 Large True Black 43.96 54.95; \
        40000002 XLarge True Black 43.96 54.95";
    expect_in(
        "en-US",
        include_str!("pages/sale-on-every-size.html"),
        "variant size colour price regular_price",
        expected,
    );
    let markup =
        cap(r#"[{"sku":"A","price":39.9},{"sku":"B","price":39.9},{"sku":"C","price":44.9}]"#);
    expect(
        &(markup + "<h1>Wool cap</h1><p class=price><s>€59.90</s> €39.90"),
        "regular_price",
        "59.90; 59.90; -",
    );
}

#[test]
fn sizes_in_a_list() {
    let expected = "Medium 38.46 54.95 in_stock True Black; Large 38.46 54.95 - True Black; XLarge 38.46 54.95 - True Black";
    expect_in(
        "en-US",
        include_str!("pages/size-select.html"),
        "size price regular_price availability colour",
        expected,
    );
    let html = page(
        "<p>Farbe: Moos</p><label>Größe</label><select><option>Bitte wählen<option>36 - ausverkauft
        <option selected>38<option>40 (+ 5,00 €)<option>42 - 49,90 €</select>",
    );
    let expected = "38 Moos 39.90 in_stock; 36 Moos 39.90 out_of_stock; 40 Moos - in_stock; 42 Moos 49.90 in_stock";
    expect(&html, "variant colour price availability", expected);
}

#[test]
fn sizes_on_buttons() {
    let expected =
        "32 35.00 70.00 in_stock; 30 35.00 70.00 out_of_stock; 34 35.00 70.00 out_of_stock";
    expect_in(
        "en-US",
        include_str!("pages/size-buttons.html"),
        "size price regular_price availability",
        expected,
    );
    let note = "<span class=sr-only>Variant sold out or unavailable</span>";
    for options in [
        format!("<fieldset><legend>Size</legend><input type=radio id=a class=disabled><label for=a>S{note}</label>
            <input type=radio id=b><label for=b>M{note}</label></fieldset>"),
        "<ul class=sizes><li class=sold-out><span>S</span><li><span>M</span></ul>".to_owned(),
        "<div><button aria-disabled=true>S</button><button class='disabled:opacity-50'>M</button></div>".to_owned(),
    ] {
        expect(&page(&options), "variant availability", "M in_stock; S out_of_stock");
    }
}

#[test]
fn other_choices_are_no_sizes() {
    for options in [
        "<select name=quantity><option>1<option>2<option>3</select>",
        "<p>Size: one size</p><select><option>1<option>2<option>3</select>",
        "<select size=1><option>1<option>2<option>3</select>",
        "<select name=size><option>5x7<option>8x10</select>",
        "<select name=size><option>50 ml<option>100 ml</select>",
        "<select name=size><option>2 L<option>5 L</select>",
        "<select name=pageSize><option>12<option>24</select>",
        "<p>Size guide</p><table><tr><td>S<td>M<td>L</table>",
        "<div class=sizes><a href=/cap-s>S</a><a href=/cap-m>M</a></div>",
    ] {
        expect(&page(options), "variant size", "- -");
    }
    let from = page("<select name=size><option>S<option>M</select>").replace("€39", "From €39");
    expect(&from, "size price_basis", "- from");
}

#[test]
fn sizes_in_state() {
    let state = r#"<script>window.state = {"product":{"name":"Wool cap","variants":[
        {"sku":"A","size":"S","inStock":false},{"sku":"B","size":"M","inStock":true},{"sku":"C","size":"L"}]}}</script>"#;
    let html = page("<p>Select size</p>") + state;
    expect(
        &html,
        "variant sku price availability",
        "M B 39.90 in_stock; S A 39.90 out_of_stock; L C 39.90 -",
    );
    let markup = cap(r#"[{"sku":"A","price":39.9},{"sku":"B","price":39.9}]"#);
    expect(&(markup + &html), "variant size availability", "B M in_stock; A S out_of_stock");
}

#[test]
fn one_variants_name_and_size_are_not_given_to_all() {
    let sized = json_ld(
        r#"{"@type":"Product","name":"Wool cap","size":"S","offers":[{"sku":"A","price":5},{"sku":"B","price":5}]}"#,
    );
    expect(&sized, "variant size", "A -; B -");
    let group = json_ld(
        r#"{"@type":"ProductGroup","name":"Wool cap","hasVariant":[
        {"name":"Wool cap - S","offers":{"price":5,"url":"?variant=1"}},
        {"name":"Wool cap - M","offers":{"price":5,"url":"?variant=2"}}]}"#,
    );
    let analytics = r#"<h1>Wool cap</h1><script>var meta = {"product":{"variants":[{"id":1,"price":500,"public_title":"S"},
        {"id":2,"price":500,"public_title":"M"},{"id":3,"price":500,"public_title":"L"}]}}</script>"#;
    expect(&(group + analytics), "name size", "Wool cap - S S; Wool cap - M M; Wool cap L");
}

#[test]
fn the_last_size_keeps_its_key() {
    expect(&cap(r#"[{"name":"Small","price":5}]"#), "variant size", "Small Small");
    let group = r#"{"@type":"ProductGroup","name":"Cap","hasVariant":[{"name":"Cap - S","offers":{"price":5}}]}"#;
    expect(&json_ld(group), "variant size", "Cap - S S");
    expect(&page("<select name=size><option>M</select>"), "variant", "M");
    expect(&page("<div class=sizes><label><input type=radio>M</label></div>"), "variant", "M");
}
