//! One pass over the elements, for all that the sources look for by name or attribute.

use pricetrail_html::{Attribute, Node};
use pricetrail_page::{Page, Span};

use crate::address::Address;
use crate::platform;

/// A text, and where it stands in the page.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) text: String,
    pub(crate) span: Option<Span>,
}

impl Found {
    pub(crate) fn attribute(node: Node<'_>, name: &str) -> Option<Self> {
        let text = node.attr(name)?.trim().to_owned();
        (!text.is_empty()).then(|| Self { text, span: node.attr_span(name).map(Span::from) })
    }
}

/// What an element can hold for the survey, by its name.
#[derive(Clone, Copy)]
enum Kind {
    /// Icons and pictures are much of a page, and hold no data.
    Decoration,
    Metadata,
    Control,
    Other,
}

impl Kind {
    fn of(name: &str) -> Self {
        match name {
            "path" | "svg" | "use" | "g" | "img" | "source" | "br" | "script" => Self::Decoration,
            "html" | "title" | "meta" | "link" => Self::Metadata,
            "input" | "select" => Self::Control,
            _ => Self::Other,
        }
    }
}

/// The page's metadata, and the elements that hold machine-readable data.
pub(crate) struct Survey<'a> {
    pub(crate) address: Address,
    /// The text of `<title>`.
    pub(crate) title: String,
    /// The `lang` of `<html>`.
    pub(crate) language: Option<String>,
    /// Each `<meta>` under its property or name, in lower case.
    metas: Vec<(String, Node<'a>)>,
    /// Elements with `itemscope`.
    pub(crate) item_scopes: Vec<Node<'a>>,
    /// Every `itemprop`.
    pub(crate) properties: Vec<Attribute<'a>>,
    /// Elements with RDFa's `typeof`.
    pub(crate) typed: Vec<Node<'a>>,
    /// `data-*` attributes that hold JSON about a product.
    pub(crate) json_attributes: Vec<Attribute<'a>>,
    /// `data-*` attributes named for a SKU.
    pub(crate) sku_attributes: Vec<Attribute<'a>>,
    /// `data-*` attributes named for a price.
    pub(crate) price_attributes: Vec<Attribute<'a>>,
    /// The currency that the shop's software says that this visitor is shown.
    pub(crate) active_currency: Option<Found>,
    /// Form fields.
    pub(crate) controls: Vec<Node<'a>>,
}

impl<'a> Survey<'a> {
    #[inline(never)]
    pub(crate) fn of(page: &'a Page<'_>) -> Self {
        let mut survey = Self {
            address: Address::new("", None),
            title: String::new(),
            language: None,
            metas: Vec::new(),
            item_scopes: Vec::new(),
            properties: Vec::new(),
            typed: Vec::new(),
            json_attributes: Vec::new(),
            sku_attributes: Vec::new(),
            price_attributes: Vec::new(),
            active_currency: None,
            controls: Vec::new(),
        };
        let mut canonical = None;
        let document = (!page.is_json()).then(|| page.document());
        let kinds = document.map(|document| document.classify_names(Kind::of)).unwrap_or_default();
        for node in document.into_iter().flat_map(|document| document.root().descendants()) {
            let Some(name) = node.name_index() else { continue };
            match kinds[name] {
                Kind::Decoration => continue,
                Kind::Metadata => survey.note_metadata(node, &mut canonical, page),
                Kind::Control => survey.controls.push(node),
                Kind::Other => {}
            }
            // Most attributes are `class`, `href` or the like, and shorter than any that is sought.
            let long = node.attrs().filter(|attribute| attribute.name_len() >= "typeof".len());
            long.for_each(|attribute| survey.note(attribute));
        }
        survey.address = Address::new(&page.input().final_url, canonical.as_deref());
        survey.active_currency = platform::active_currency(page, &survey);
        survey
    }

    fn note_metadata(&mut self, node: Node<'a>, canonical: &mut Option<String>, page: &Page<'_>) {
        match node.name() {
            "html" => self.language = node.attr("lang").map(String::from),
            "title" if self.title.is_empty() => self.title = node.text(),
            "meta" => {
                let name = node.attr("property").or_else(|| node.attr("name"));
                self.metas.extend(name.map(|name| (name.trim().to_ascii_lowercase(), node)));
            }
            "link"
                if canonical.is_none()
                    && node.attr("rel").is_some_and(|rel| rel == "canonical") =>
            {
                *canonical = node.attr("href").and_then(|href| page.resolve(&href));
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn note(&mut self, attribute: Attribute<'a>) {
        match attribute.lower_name() {
            "itemscope" => self.item_scopes.push(attribute.owner()),
            "itemprop" => self.properties.push(attribute),
            "data-price" | "data-product-price" => self.price_attributes.push(attribute),
            "typeof" => self.typed.push(attribute.owner()),
            "data-sku" | "data-product-sku" | "data-product_sku" | "data-productsku" => {
                self.sku_attributes.push(attribute);
            }
            name if (name.starts_with("data-product") || name.starts_with("data-variants"))
                && attribute.raw_value().starts_with(['{', '[']) =>
            {
                self.json_attributes.push(attribute)
            }
            _ => {}
        }
    }

    /// Whether a form field has one of these names.
    pub(crate) fn has_control(&self, names: &[&str]) -> bool {
        let mut own = self.controls.iter().filter_map(|control| control.attribute("name"));
        own.any(|name| names.contains(&name.raw_value()))
    }

    /// The content of the first `<meta>` that has one of the names, and that name.
    pub(crate) fn meta(&self, names: &[&'static str]) -> Option<(&'static str, Found)> {
        names.iter().find_map(|&name| {
            let mut named = self.metas.iter().filter(|meta| meta.0 == name);
            Some((name, named.find_map(|meta| Found::attribute(meta.1, "content"))?))
        })
    }
}
