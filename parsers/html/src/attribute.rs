//! An element's attributes.

use std::borrow::Cow;

use crate::scan::search::{Lanes, find_before, is};
use crate::scan::{Attr, attr_bit};
use crate::unescape::Escapes;
use crate::{Namespace, Node, Span};

/// The attribute names that the HTML standard gives capitals to, in SVG.
const SVG_NAMES: &str = "\
    attributeName attributeType baseFrequency baseProfile calcMode clipPathUnits diffuseConstant \
    edgeMode filterUnits glyphRef gradientTransform gradientUnits kernelMatrix kernelUnitLength \
    keyPoints keySplines keyTimes lengthAdjust limitingConeAngle markerHeight markerUnits \
    markerWidth maskContentUnits maskUnits numOctaves pathLength patternContentUnits \
    patternTransform patternUnits pointsAtX pointsAtY pointsAtZ preserveAlpha \
    preserveAspectRatio primitiveUnits refX refY repeatCount repeatDur requiredExtensions \
    requiredFeatures specularConstant specularExponent spreadMethod startOffset stdDeviation \
    stitchTiles surfaceScale systemLanguage tableValues targetX targetY textLength viewBox \
    viewTarget xChannelSelector yChannelSelector zoomAndPan";

/// One attribute of an element.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    owner: Node<'a>,
    attr: &'a Attr,
}

impl<'a> Attribute<'a> {
    /// Its name: lower case, but for a few of SVG and MathML such as `viewBox`.
    #[inline]
    pub fn name(self) -> &'a str {
        let name = self.lower_name();
        match self.owner.namespace() {
            Namespace::Html => name,
            Namespace::Svg => with_capitals(name, SVG_NAMES),
            Namespace::MathMl => with_capitals(name, "definitionURL"),
        }
    }

    /// Its name in lower case, which is quicker to get than [`Attribute::name`].
    #[inline(always)]
    pub fn lower_name(self) -> &'a str {
        let document = self.owner.document();
        document.tree.attr_name(document.source(), self.attr)
    }

    /// The length of its name, which is known without reading the page.
    #[inline(always)]
    pub fn name_len(self) -> usize {
        self.attr.name.range().len()
    }

    /// Its value, with references replaced.
    #[inline]
    pub fn value(self) -> Cow<'a, str> {
        Escapes::Attribute.resolve(self.owner.document().source(), self.attr.value)
    }

    /// Its value as written, which costs nothing.
    #[inline]
    pub fn raw_value(self) -> &'a str {
        self.attr.value.of(self.owner.document().source())
    }

    /// Where the value stands, without its quotes.
    #[inline]
    pub fn span(self) -> Span {
        self.attr.value
    }

    /// The element that has it.
    #[inline]
    pub fn owner(self) -> Node<'a> {
        self.owner
    }
}

fn with_capitals<'a>(name: &'a str, spellings: &'static str) -> &'a str {
    // None of those with capitals is this short or has a hyphen, unlike most that shapes have.
    if name.len() < 4 || name.contains('-') {
        return name;
    }
    spellings.split(' ').find(|spelling| spelling.eq_ignore_ascii_case(name)).unwrap_or(name)
}

impl<'a> Node<'a> {
    /// The attribute `name`, which is given in lower case.
    #[inline(always)]
    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        if self.slot().signature & attr_bit(name.as_bytes()) == 0 {
            return None;
        }
        self.find_attribute(name)
    }

    #[inline(never)]
    fn find_attribute(self, name: &str) -> Option<Attribute<'a>> {
        let document = self.document();
        let attr = document.tree.find_attr(document.source(), self.slot().attrs, name)?;
        Some(Attribute { owner: self, attr })
    }

    /// The value of the attribute `name` (give it in lower case), with references replaced.
    #[inline]
    pub fn attr(self, name: &str) -> Option<Cow<'a, str>> {
        self.attribute(name).map(Attribute::value)
    }

    /// Where that value stands, without its quotes.
    #[inline]
    pub fn attr_span(self, name: &str) -> Option<Span> {
        self.attribute(name).map(Attribute::span)
    }

    /// Whether it has the attribute `name`.
    #[inline]
    pub fn has_attr(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// Its attributes in source order. Walking them decodes nothing.
    #[inline]
    pub fn attrs(self) -> impl Iterator<Item = Attribute<'a>> + Clone {
        let attrs = &self.document().tree.attrs[self.slot().attrs.range()];
        attrs.iter().map(move |attr| Attribute { owner: self, attr })
    }

    /// Whether `class` is one of its classes. A page in quirks mode ignores letter case.
    pub fn has_class(self, class: &str) -> bool {
        let Some(classes) = self.attribute("class") else { return false };
        let (Some(&first), class) = (class.as_bytes().first(), class.as_bytes()) else {
            return false;
        };
        let span = classes.span().range();
        let source = self.document().source().as_bytes();

        // One pass over the source, until it proves to need unescaping.
        let mut at = span.start;
        loop {
            at = find_before(source, at, span.end, |lanes| {
                is(lanes | Lanes::splat(0x20), first | 0x20) | is(lanes, b'&') | is(lanes, 0)
            });
            if at >= span.end {
                return false;
            }
            if matches!(source[at], b'&' | 0) {
                let value = classes.value();
                return value
                    .split_ascii_whitespace()
                    .any(|one| self.is_class(one.as_bytes(), class));
            }
            let end = at + class.len();
            if (at == span.start || source[at - 1].is_ascii_whitespace())
                && (end == span.end || (end < span.end && source[end].is_ascii_whitespace()))
                && self.is_class(&source[at..end], class)
                && !class.iter().any(|&byte| byte.is_ascii_whitespace() || byte == b'&')
            {
                return true;
            }
            at += 1;
        }
    }

    /// Whether the nearest `lang` attribute names `language` or a regional form of it.
    pub(crate) fn is_in_language(self, language: &str) -> bool {
        let nearest =
            std::iter::once(self).chain(self.ancestors()).find_map(|node| node.attr("lang"));
        nearest.as_deref().and_then(|tag| tag.split_at_checked(language.len())).is_some_and(
            |(start, rest)| {
                start.eq_ignore_ascii_case(language) && (rest.is_empty() || rest.starts_with('-'))
            },
        )
    }

    fn is_class(self, found: &[u8], class: &[u8]) -> bool {
        if self.document().tree.quirks { found.eq_ignore_ascii_case(class) } else { found == class }
    }
}
