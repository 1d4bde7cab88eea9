//! Damaged pages. What huge ones may cost is tested in the sandbox, which meters it.

use crate::{cap, read};

#[test]
fn seeded_soup_keeps_every_invariant() {
    let markup = cap(r#"[{"sku":"A","price":5},{"name":"é","lowPrice":"6,5"}]"#);
    let pieces = "<h1>|</h1>|<p class=price>|<div class=related>|</div>|<del>|</del>|<sup>|<span>|</span>|\
        <table><tr><th>|<td>|<tr>|<a href=/x><img>|</a>|<button>Add to cart|<input type=submit value=é1>|\
        <b itemscope itemtype=Product>|<i itemprop=price>|<i itemprop=offers itemscope>|SKU:|Dates|\
        3 Apr 2027|Sold out|€|é|&nbsp;|&euro;|12|345|,|.| |\r\n|%|-|⁵|٣|：";
    let pieces: Vec<_> = pieces.split('|').chain([&*markup]).collect();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..4000 {
        let html: String =
            (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        read(&html);
    }
}
