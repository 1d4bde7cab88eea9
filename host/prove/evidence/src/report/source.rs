use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use maud::{Markup, html};
use pricetrail_model::Source;

/// How much of the source an excerpt shows on either side, in bytes.
const AROUND: usize = 300;

/// A body as the text that a reading's spans point into. `encoding` is the reading's.
pub fn page_text<'a>(body: &'a [u8], encoding: Option<&str>) -> Cow<'a, str> {
    let encoding = encoding.and_then(|name| Encoding::for_label(name.as_bytes())).unwrap_or(UTF_8);
    encoding.decode(body).0
}

/// All of `text`, with each field's span in a `mark` whose id is `field-NAME`.
pub fn marked_source(text: &str, sources: &BTreeMap<String, Source>) -> Markup {
    marked(text, 0..text.len(), sources.iter(), true)
}

/// The part of `text` around one field, with the field marked, if it stands in the page.
pub fn excerpt(text: &str, sources: &BTreeMap<String, Source>, field: &str) -> Option<Markup> {
    let (name, source) = sources.get_key_value(field)?;
    let span = source.span?.range();
    text.get(span.clone())?;
    let shown = text.floor_char_boundary(span.start.saturating_sub(AROUND))
        ..text.ceil_char_boundary((span.end + AROUND).min(text.len()));
    Some(marked(text, shown, std::iter::once((name, source)), false))
}

fn marked<'a>(
    text: &str,
    shown: Range<usize>,
    sources: impl Iterator<Item = (&'a String, &'a Source)>,
    anchors: bool,
) -> Markup {
    let mut spans: BTreeMap<(usize, usize), Vec<&str>> = BTreeMap::new();
    for (field, source) in sources {
        if let Some(span) =
            source.span.map(|span| span.range()).filter(|span| text.get(span.clone()).is_some())
        {
            spans.entry((span.start, span.end)).or_default().push(field);
        }
    }
    let (mut pieces, mut at) = (Vec::new(), shown.start);
    for ((start, end), fields) in spans {
        // Where spans overlap, the later one is marked from where the earlier one ends.
        let (start, end) = (start.max(at), end.max(at));
        pieces.push(html! {
            (&text[at..start])
            @if anchors { @for field in &fields { span id={ "field-" (field) } {} } }
            mark title=(fields.join(", ")) { (&text[start..end]) }
        });
        at = end;
    }
    html! { pre.source { @for piece in pieces { (piece) } (&text[at..shown.end]) } }
}

#[cfg(test)]
mod tests {
    use pricetrail_model::Span;

    use super::*;

    fn sources(spans: &[(&str, u32, u32)]) -> BTreeMap<String, Source> {
        spans
            .iter()
            .map(|&(field, start, end)| {
                (field.into(), Source { rule: String::new(), span: Some(Span { start, end }) })
            })
            .collect()
    }

    #[test]
    fn marks_a_field_and_keeps_the_page_as_text() {
        let text = page_text(b"<script>x</script><b>9 \x80</b>", Some("windows-1252"));
        let shown = excerpt(&text, &sources(&[("price", 21, 26)]), "price").unwrap().into_string();
        assert!(
            shown.contains(
                "&lt;script&gt;x&lt;/script&gt;&lt;b&gt;<mark title=\"price\">9 €</mark>"
            ),
            "{shown}"
        );
    }

    #[test]
    fn spans_that_overlap_or_miss_the_text_lose_none_of_it() {
        let shown = marked_source(
            "a€cdef",
            &sources(&[("a", 0, 5), ("b", 4, 6), ("c", 2, 3), ("d", 7, 99), ("e", 6, 1)]),
        )
        .into_string();
        assert_eq!(shown.split(['<', '>']).step_by(2).collect::<String>(), "a€cdef");
    }
}
