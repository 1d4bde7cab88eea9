//! An archived page that can do nothing but be read.
//!
//! There are two defences. Ammonia leaves it no script, link, form or redirect. And [`POLICY`] puts
//! it in a sandbox with no network, in a frame or not, which also stops what its styles would load.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use ammonia::{Builder, UrlRelative};
use maud::{DOCTYPE, Escaper, PreEscaped, html};
use pricetrail_html::{Document, Namespace, Node, NodeId, NodeKind};

pub(crate) const POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; \
    img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'";

/// The id of the place of the price, so that a link can scroll to it.
pub(crate) const ANCHOR: &str = "pricetrail-price";

const MARK: &str = "data-pricetrail";

/// What a shop's layout needs beyond the elements that ammonia allows by itself.
const MORE_ELEMENTS: &str = "address big button fieldset font input label legend main menu \
    optgroup option picture section select tfoot";
const ATTRIBUTES: &str = "align alt checked class colspan dir disabled height hidden id lang open \
    placeholder role rowspan selected style title type valign value width";
/// What is in these is no text of the page.
const UNSEEN: &str = "audio canvas dialog iframe noembed noframes noscript object script template \
    textarea title video";

/// Without scripts a cookie banner could never be closed, so nothing may lie on top of the page.
const STYLE: &str = "\
    :where(html){background:#fff;color:#111;font:15px/1.5 system-ui,sans-serif}\
    @layer{*{position:static!important;transform:none!important}html,body{overflow:visible!important}}\
    :where(img){max-width:10em;max-height:6em}\
    #pricetrail-price{scroll-margin:30vh}\
    [data-pricetrail]{background:#ffe27a!important;color:#111!important;outline:2px solid #ffe27a!important}";

/// `text` as a document to show, with the element marked whose contents hold `price`.
pub(crate) fn rewrite(text: &str, price: Option<Range<usize>>) -> String {
    let (document, sanitiser) = (Document::parse(text), sanitiser());
    let marked = price.and_then(|price| holder(&document, price));
    // A price from a script or an attribute is not shown, but it is likely to be near the title.
    let anchor = marked.or_else(|| document.elements_named("h1").next());
    let mut draft = Draft {
        allowed: sanitiser.clone_tags(),
        marked: marked.map(Node::id),
        anchor: anchor.map(Node::id),
        markup: String::new(),
        sheets: Vec::new(),
    };
    draft.add(document.root());

    // Ammonia gives only what is within the body, and a page's styles often hang on these two.
    let (root, body) = (document.elements().next(), document.body());
    let of_root = |name| root.and_then(|root| root.attr(name));
    let of_body = |name| body.and_then(|body| body.attr(name));
    let page = html! {
        (DOCTYPE)
        html id=[of_root("id")] class=[of_root("class")] style=[of_root("style")] lang=[of_root("lang")] dir=[of_root("dir")] {
            head { meta charset="utf-8"; style { (PreEscaped(STYLE)) } }
            body id=[of_body("id")] class=[of_body("class")] style=[of_body("style")] dir=[of_body("dir")] {
                (PreEscaped(sanitiser.clean(&draft.markup).to_string()))
                // In CSS this spells the same character, and no tag can be made of it.
                @for sheet in &draft.sheets { style { (PreEscaped(sheet.replace('<', r"\3c "))) } }
            }
        }
    };
    page.into_string()
}

/// The only URL that it leaves is that of an image which the page carries in itself.
fn sanitiser() -> Builder<'static> {
    let mut sanitiser = Builder::default();
    sanitiser
        .add_tags(MORE_ELEMENTS.split(' '))
        .generic_attributes(ATTRIBUTES.split(' ').chain([MARK]).collect())
        .tag_attributes(HashMap::from([("img", HashSet::from(["src"]))]))
        .url_schemes(HashSet::from(["data"]))
        .url_relative(UrlRelative::Deny)
        .link_rel(None)
        .attribute_filter(|_, name, value| {
            (name != "src" || value.starts_with("data:image/")).then_some(value.into())
        });
    sanitiser
}

/// The innermost element around `price`, if that shows it.
fn holder<'a>(document: &'a Document<'_>, price: Range<usize>) -> Option<Node<'a>> {
    let holds = |node: &Node<'_>| {
        let span = node.span().range();
        span.start <= price.start && price.end <= span.end
    };
    let node = document.elements().filter(holds).last()?;
    let is_whole_page = matches!(node.name(), "html" | "body");
    (!is_whole_page && !is_unseen(node) && node.children().next().is_some()).then_some(node)
}

fn is_unseen(node: Node<'_>) -> bool {
    node.namespace() != Namespace::Html || UNSEEN.split(' ').any(|name| name == node.name())
}

/// The page as parsers see it, with the price marked, for ammonia to clean.
///
/// Ammonia does not get the source, since its time and memory grow with the square of a page's
/// nesting. The parsers' tree is at most 512 deep.
struct Draft {
    allowed: HashSet<&'static str>,
    marked: Option<NodeId>,
    anchor: Option<NodeId>,
    markup: String,
    /// The page's own style sheets, which ammonia would drop.
    sheets: Vec<String>,
}

impl Draft {
    fn add(&mut self, node: Node<'_>) {
        let name = match node.name() {
            _ if node.kind() == NodeKind::Text => return self.escape(&node.raw_text()),
            _ if is_unseen(node) => return,
            "style" => return self.sheets.push(node.raw_text().into()),
            name if self.allowed.contains(name) => name,
            // Plain elements stand in for these, so that their classes still lay the page out.
            "form" => "div",
            name if name.contains('-') || Some(node.id()) == self.marked => "span",
            _ => return node.children().for_each(|child| self.add(child)),
        };
        self.start_tag(name, node);
        node.children().for_each(|child| self.add(child));
        // The end tags of other empty elements are ignored, but this one would be a second break.
        if name != "br" {
            self.markup.extend(["</", name, ">"]);
        }
    }

    fn start_tag(&mut self, name: &str, node: Node<'_>) {
        self.markup.extend(["<", name]);
        if Some(node.id()) == self.marked {
            self.markup.extend([" ", MARK]);
        }
        if Some(node.id()) == self.anchor {
            // Of two attributes with one name, the first counts.
            self.markup.extend([" id=\"", ANCHOR, "\""]);
        }
        for attribute in node.attrs().filter(|attribute| attribute.name() != MARK) {
            self.markup.extend([" ", attribute.name(), "=\""]);
            self.escape(&attribute.value());
            self.markup.push('"');
        }
        self.markup.push('>');
    }

    fn escape(&mut self, text: &str) {
        // Writing to a string cannot fail.
        let _ = Escaper::new(&mut self.markup).write_str(text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(page: &str, price: Option<Range<usize>>) -> String {
        let shown = rewrite(page, price).replace("=\"\"", "");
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
    fn a_page_keeps_its_look_and_cannot_mark_a_price_itself() {
        let page = "<html lang=de><body class=product onload=x><x-price class=now style='color:red' \
            data-pricetrail>9<br>€</x-price><img src='data:image/gif,a'><img src='data:text/html,a'>";
        let shown = "<body class=\"product\"><span class=\"now\" style=\"color:red\">9<br>€</span>\
            <img src=\"data:image/gif,a\"><img></body>";
        let whole = rewrite(page, None);
        assert!(whole.contains("<html lang=\"de\">") && whole.contains(shown), "{whole}");
    }

    #[test]
    fn the_price_is_marked_however_deep_it_stands() {
        let page = format!("{}<b>9 €</b>", "<span>".repeat(20_000));
        let shown = body(&page, Some(page.len() - 9..page.len() - 4));
        assert!(shown.contains("<b data-pricetrail id=\"pricetrail-price\">9 €</b>"));
    }
}
