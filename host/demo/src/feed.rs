//! A fictional vendor of competitors' prices, whose figures the retailer wants to check.

use std::fmt::Write;

use jiff::civil::Date;

use crate::WEEKS;
use crate::apparel::products;

/// Its name, and the text of `feeds/<name>.toml`.
pub const VENDOR: (&str, &str) = (
    "marktblick",
    "currency = \"EUR\"\n\n[columns]\ndate = \"Datum\"\ncompetitor = \"Shop\"\ngtin = \"EAN\"\nprice = \"Preis\"\n",
);

/// Its file for `day`, in the last week. It is right about Fjordwear. Of Stadtmode it has one
/// colour in two, and is a week behind.
pub fn feed(day: Date) -> String {
    let mut file = String::from("Datum;Shop;EAN;Preis\r\n");
    for product in products() {
        let stadtmode = product.number.is_multiple_of(2).then_some(("Stadtmode", 2));
        for (shop, lag) in [("Fjordwear", 0)].into_iter().chain(stadtmode) {
            let (cents, _) = product.price(WEEKS, lag);
            for (_, gtin) in product.sizes() {
                // Writing to a string cannot fail.
                let _ = write!(file, "{day};{shop};{gtin};{},{:02}\r\n", cents / 100, cents % 100);
            }
        }
    }
    file
}
