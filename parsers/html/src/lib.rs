//! Reads a page as a browser does, and remembers where each part of it stands.
//!
//! - [`decode`] turns a body's bytes into text, by the HTML standard's charset rules.
//! - [`Document`] is the tree of that text, and [`Node`] a copyable handle to one of its nodes.
//! - [`Selector`] (CSS) and [`XPath`] find nodes in it.
//! - [`Span`] is a byte range of the decoded text. Every node and attribute value has one.
//!
//! ```
//! use pricetrail_html::{Document, Selector, decode};
//!
//! let page = decode(b"<p class=price>12,50&nbsp;\x80", Some("text/html; charset=latin1"));
//! let document = Document::parse(page.text);
//! let selector = Selector::parse("body > .price")?;
//! let price = document.root().select_first(&selector).expect("the page has a price");
//! assert_eq!(price.text(), "12,50 €");
//! assert_eq!(price.inner_span().of(document.source()), "12,50&nbsp;€");
//! # Ok::<(), pricetrail_html::SyntaxError>(())
//! ```

mod attribute;
mod build;
mod charset;
mod css;
mod document;
mod error;
mod node;
mod scan;
mod span;
mod text;
mod tree;
mod unescape;
mod xpath;

pub use attribute::Attribute;
pub use charset::{Decoded, decode, decode_plain};
pub use css::Selector;
pub use document::Document;
pub use error::SyntaxError;
pub use node::{Descendants, Node, NodeId};
pub use span::Span;
pub use text::{Run, collapse_whitespace};
pub use tree::{Namespace, NodeKind};
pub use unescape::unescape;
pub use xpath::{Item, Value, XPath};
