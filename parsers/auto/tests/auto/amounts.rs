//! The list of amounts that `parser suggest` and `parser heal` rely on.

use pricetrail_page::{Input, Mode, Page};

use crate::URL;

#[test]
fn each_amount_is_judged_wherever_it_stands() {
    let html = "<h1>Wool cap</h1><p>Was €60 <b>Now €40</b><p>Members pay €35\
        <div class=related><p><del>€20</del> <b>€15</b></div><p>Wool<p>Cotton<p>Silk<p>Linen<p>List price: €70";
    let input = Input::sample(URL, html);
    let amounts = pricetrail_auto::amounts(&Page::new(&input, Mode::Read));
    let judged = amounts.iter().map(|shown| {
        assert!(html[shown.span.range()].contains(&shown.amount.to_string()));
        (shown.amount.to_string(), shown.distance, shown.is_selling, shown.is_foreign)
    });
    let expected = [
        ("60", 1, false, false),
        ("40", 1, true, false),
        ("35", 2, false, false),
        ("20", 3, false, true),
        ("15", 3, true, true),
        ("70", 8, false, false),
    ];
    assert_eq!(judged.collect::<Vec<_>>(), expected.map(|(a, b, c, d)| (a.to_owned(), b, c, d)));
}
