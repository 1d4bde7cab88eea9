//! An archived page that can do nothing but be read.
//!
//! There are two guards. It is written anew from its tree, with
//! only the elements and attributes listed here, so it has no script, link, form or redirect left.
//! And [`POLICY`] puts it in a sandbox with no network, in a frame or not, which also stops what its
//! styles would load.

use std::fmt::Write;
use std::ops::Range;

use maud::Escaper;
use pricetrail_html::{Document, Namespace, Node, NodeKind};

pub(crate) const POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; \
    img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'";

/// The id of the place of the price, so that a link can scroll to it.
pub(crate) const ANCHOR: &str = "pricetrail-price";

const KEPT: &str = "a abbr address article aside b bdi bdo big blockquote body br button caption center cite code \
    col colgroup data dd del details dfn div dl dt em fieldset figcaption figure font footer h1 h2 h3 h4 h5 h6 head \
    header hgroup hr html i img input ins kbd label legend li main mark menu nav ol optgroup option p picture pre \
    q s samp section select small span strike strong sub summary sup table tbody td tfoot th thead time tr tt u ul \
    var wbr";
/// These go with all that is in them. Of any other element that is not kept, the contents stay.
const DROPPED: &str = "audio canvas dialog iframe noembed noframes noscript object script template textarea title video";
const VOID: &str = "br col hr img input wbr";
const ATTRIBUTES: &str = "align alt checked class colspan dir disabled height hidden id lang open placeholder \
    role rowspan selected style title type valign value width";

/// Without scripts a cookie banner could never be closed, so nothing may lie on top of the page.
const HEAD: &str = "<!doctype html><meta charset=\"utf-8\"><style>\
    :where(html){background:#fff;color:#111;font:15px/1.5 system-ui,sans-serif}\
    @layer{*{position:static!important;transform:none!important}html,body{overflow:visible!important}}\
    :where(img){max-width:10em;max-height:6em}\
    #pricetrail-price{scroll-margin:30vh}\
    [data-pricetrail]{background:#ffe27a!important;color:#111!important;outline:2px solid #ffe27a!important}\
    </style>";

fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

/// `text` as a document to show, with the element marked whose contents hold `price`.
pub(crate) fn rewrite(text: &str, price: Option<Range<usize>>) -> String {
    let document = Document::parse(text);
    let holds = |node: &Node<'_>, price: &Range<usize>| {
        let span = node.span().range();
        span.start <= price.start && price.end <= span.end
    };
    let marked =
        price.and_then(|price| document.elements().filter(|node| holds(node, &price)).last());
    let marked = marked
        .filter(|node| !matches!(node.name(), "html" | "body") && !listed(DROPPED, node.name()));
    let marked = marked.filter(|node| node.children().next().is_some());
    // A price from a script or an attribute is not shown, but it is likely to be near the title.
    let anchor = marked.or_else(|| document.elements().find(|node| node.name() == "h1"));
    let (marked, anchor) = (marked.map(Node::id), anchor.map(Node::id));

    // A page may nest deeper than the stack allows, so the open elements are kept here.
    let (mut out, mut open) = (String::from(HEAD), vec![(document.root().children(), None)]);
    while let Some((children, name)) = open.last_mut() {
        let Some(node) = children.next() else {
            if let Some(name) = name {
                out.extend(["</", *name, ">"]);
            }
            open.pop();
            continue;
        };
        match (node.kind(), node.name()) {
            (NodeKind::Text, _) => escape(&mut out, &node.raw_text()),
            (NodeKind::Element, name)
                if node.namespace() != Namespace::Html || listed(DROPPED, name) => {}
            // In CSS this spells the same character, and no tag can be made of it.
            (NodeKind::Element, "style") => {
                out.extend(["<style>", &node.raw_text().replace('<', r"\3c "), "</style>"])
            }
            (NodeKind::Element, name) => {
                let is_marked = Some(node.id()) == marked;
                let kept =
                    if name == "form" { Some("div") } else { listed(KEPT, name).then_some(name) };
                let kept = kept.or((name.contains('-') || is_marked).then_some("span"));
                if let Some(name) = kept {
                    start_tag(&mut out, name, node, is_marked, Some(node.id()) == anchor);
                }
                open.push((node.children(), kept.filter(|name| !listed(VOID, name))));
            }
            _ => {}
        }
    }
    out
}

fn start_tag(out: &mut String, name: &str, node: Node<'_>, is_marked: bool, is_anchor: bool) {
    out.extend(["<", name]);
    if is_marked {
        out.push_str(" data-pricetrail");
    }
    if is_anchor {
        // Of two attributes with one name, the first counts.
        out.extend([" id=\"", ANCHOR, "\""]);
    }
    for attribute in node.attrs() {
        let (own, value) = (attribute.name(), attribute.value());
        if listed(ATTRIBUTES, own)
            || (name, own) == ("img", "src") && value.starts_with("data:image/")
        {
            out.extend([" ", own, "=\""]);
            escape(out, &value);
            out.push('"');
        }
    }
    out.push('>');
}

fn escape(out: &mut String, text: &str) {
    // Writing to a string cannot fail.
    let _ = Escaper::new(out).write_str(text);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(page: &str, price: Option<Range<usize>>) -> String {
        let shown = rewrite(page, price);
        shown.split_once("<body>").unwrap().1.replace("</body></html>", "")
    }

    #[test]
    fn only_what_can_be_read_is_left() {
        let page = "<body><meta http-equiv=refresh content=0><link rel=preconnect href=x><script>a</script>\
            <form action=x><a href=x ping=x onclick=x class='a\"b'>Buy &lt;now></a><img src=x alt=Hat></form>\
            <svg><a href=x>no</a></svg><xmp><b></xmp><style>i::after{content:'<'}</style>";
        let shown = "<div><a class=\"a&quot;b\">Buy &lt;now&gt;</a><img alt=\"Hat\"></div>\
            &lt;b&gt;<style>i::after{content:'\\3c '}</style>";
        assert_eq!(body(page, None), shown);
    }

    #[test]
    fn the_price_is_marked_however_deep_it_stands() {
        let page = format!("{}<b>9 €</b>", "<span>".repeat(20_000));
        let shown = body(&page, Some(page.len() - 9..page.len() - 4));
        assert!(shown.contains("<b data-pricetrail id=\"pricetrail-price\">9 €</b>"));
    }
}
