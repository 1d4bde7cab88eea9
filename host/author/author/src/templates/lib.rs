//! This site's parser. `cargo doc --open -p pricetrail-sdk` shows what it can use.

use pricetrail_sdk::html::Selector;
use pricetrail_sdk::values::Notation;
use pricetrail_sdk::{Failure, Field, Offer, Outcome, Page, Reading};

pricetrail_sdk::export!(parse);

fn parse(page: &Page<'_>) -> Result<Reading, Failure> {
    if matches!(page.input().status, 404 | 410) {
        return Ok(page.reading(Outcome::Gone, Vec::new()));
    }
    let Some(heading) = page.root().select_first(&Selector::parse("h1")?) else {
        return Ok(page.reading(Outcome::NotAProduct, Vec::new()));
    };
    let tag = page.root().select_first(&Selector::parse(".price")?).ok_or("no .price")?;
    let price = page.read_price(&tag.text(), Notation::Visible)?;

    // Each field is set with its evidence: the rule that found it, and its place in the page.
    let mut offer = Offer::default();
    let place = Some(tag.inner_span().into());
    offer.set(Field::Name, heading.text(), "css h1", Some(heading.inner_span().into()));
    offer.set(Field::Price, price.amount, "css .price", place);
    offer.set(Field::Currency, price.currency?, "css .price", place);
    Ok(page.reading(Outcome::Offers, vec![offer]))
}
