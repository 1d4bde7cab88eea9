use pricetrail_html::{Document, collapse_whitespace, unescape};

use crate::spans::first;

#[test]
fn visible_text_is_what_a_reader_sees() {
    for (inside, expected) in [
        ("\n 1&nbsp;299,<b>00</b>\u{202F}kr ", "1 299,00 kr"),
        ("a<script>b</script><style>c</style><noscript>d</noscript><!--e-->f", "af"),
        ("<p>49</p><p>79</p>9<br>5", "49 79 9 5"),
        ("<table><tr><td>1<td>2</table>3", "1 2 3"),
        ("<svg><title>Icon</title></svg>5<template>6</template>", "5"),
    ] {
        let document = Document::parse(format!("<main>{inside}</main>"));
        assert_eq!(first(&document, "main").text(), expected);
    }
}

#[test]
fn each_kind_of_text() {
    let document = Document::parse("<p> from 68<sup><i>50</i></sup>€ <script>a && b</script>");
    let p = first(&document, "p");
    assert_eq!(p.text(), "from 6850€");
    assert_eq!(p.text_with_superscripts(), "from 68⁵⁰€");
    assert_eq!(p.own_text(), "from 68 €");
    assert_eq!(p.raw_text(), " from 6850€ a && b");
    assert_eq!(first(&document, "script").text(), "a && b");
}

#[test]
fn text_from_elsewhere() {
    assert_eq!(unescape("Tom &amp; Jerry&#39;s ?a=1&copy=2"), "Tom & Jerry's ?a=1&copy=2");
    assert_eq!(collapse_whitespace("\u{A0} a \r\n b\t"), "a b");
}

#[test]
fn a_run_is_the_same_whether_or_not_it_is_read_in_place() {
    let pieces = [
        " ",
        "  ",
        "\n",
        "\r\n",
        "\t",
        "\x0c",
        "a",
        "sixteen-letters!",
        "£",
        "€",
        "あ",
        "\u{a0}",
        "\u{2009}",
        "\u{3000}",
        "&amp;",
        "&nbsp;",
        "<br>",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let page: String =
            (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let document = Document::parse(&page);
        for node in document.root().descendants().filter(|node| !node.is_element()) {
            let (run, plain) = (node.run(), pricetrail_html::Run::of(&node.raw_text()));
            assert_eq!(
                (&run.text, run.space_before),
                (&plain.text, plain.space_before),
                "{page:?}"
            );
            assert!(run.text.is_empty() || run.space_after == plain.space_after, "{page:?}");
        }
    }
}
