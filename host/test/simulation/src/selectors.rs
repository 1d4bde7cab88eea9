//! The selectors that the operator writes, well or badly.

use crate::calendar::Day;
use crate::pages::Design;
use crate::world::{Kind, Shop};

/// How a release is wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Slip {
    /// It takes the cost of shipping for the price.
    Shipping,
    /// It takes the struck-out price where there is one.
    StruckOut,
    /// It finds no price.
    Nothing,
}

/// Selectors for the shop as it looks on `day`. Only a `careful` author knows of deposits.
pub(crate) fn selectors(shop: &Shop, day: Day, careful: bool, slip: Option<Slip>) -> String {
    let Design { offers, label, price, struck_out, stock } = Design::of(shop, day);
    let is_api = shop.kind == Kind::TourApi;
    let rule = |name: &str| match is_api {
        true => format!("{{ json = '$.{name}' }}"),
        false => format!("{{ css = '.{name}' }}"),
    };
    let [label, plain, struck_out, stock] = [label, price, struck_out, stock].map(rule);
    let price = match slip {
        Some(Slip::Shipping) if !is_api => format!("page.price = {}", rule("versand")),
        Some(Slip::Shipping) => format!("offer.price = {}", rule("versand")),
        Some(Slip::StruckOut) => format!("offer.price = [{struck_out}, {plain}]"),
        Some(Slip::Nothing) => format!("offer.price = {}", rule("typo")),
        None if careful => format!("offer.price = [{}, {plain}]", rule("gesamt")),
        None => format!("offer.price = {plain}"),
    };
    let terms =
        format!("{price}\noffer.regular_price = {struck_out}\noffer.availability = {stock}\n");
    let table = format!(
        "auto = false\neach = {{ css = '.{offers} tr' }}\npage.name = {{ css = 'h1' }}\n{terms}"
    );
    match shop.kind {
        Kind::AutomaticApparel if slip.is_none() => "auto = true\n".into(),
        Kind::AutomaticApparel | Kind::SelectedApparel => format!(
            "{table}offer.variant = {label}\noffer.size = {label}\noffer.gtin = {{ attr = 'data-ean' }}\n"
        ),
        Kind::TourTable => format!("{table}offer.departure_date = {label}\n"),
        Kind::TourApi => format!(
            "auto = false\n[[follow]]\nlinks = {{ css = 'main', attr = 'data-api' }}\nkind = 'api'\n\
             [[layout]]\nurl = '^/api/'\neach = {{ json = '$.{offers}' }}\npage.name = {{ json = '$.name' }}\n\
             {terms}offer.departure_date = {label}\n"
        ),
    }
}
