//! What a rule has found.

use pricetrail_html::Node;
use pricetrail_page::{Json, Span};

use crate::typed::Spelling;

pub(crate) type Matches<'r, T> = Box<dyn Iterator<Item = T> + 'r>;

/// Something that a rule found, and that further rules can look inside.
#[derive(Clone)]
pub(crate) enum Match<'a> {
    Page,
    Node(Node<'a>),
    Json { json: &'a Json, root: &'a Json },
    Attribute(Node<'a>, Found),
    Text(Found),
}

/// A text, and where it stands in the page.
#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) text: String,
    pub(crate) span: Option<Span>,
    pub(crate) spelling: Spelling,
}
