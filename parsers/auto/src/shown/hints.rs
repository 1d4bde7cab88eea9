//! What an element's name, classes and attributes suggest about its contents.

use std::cell::{Cell, RefCell};

use std::ops::BitOr;

use pricetrail_html::{Attribute, Node};
use pricetrail_values::{PRICE, Phrases, Words};
use rustc_hash::FxHashMap;

/// A set of hints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hints(u32);

impl Hints {
    pub(crate) const PRICE: Self = Self(1);
    /// Today's price, as opposed to another.
    pub(crate) const CURRENT: Self = Self(1 << 1);
    pub(crate) const STRUCK: Self = Self(1 << 2);
    /// The price without a sale, which is the price if there is none.
    pub(crate) const REGULAR: Self = Self(1 << 3);
    /// An amount that is not the price: a saving, an instalment, a charge.
    pub(crate) const NOT_PRICE: Self = Self(1 << 4);
    pub(crate) const STOCK: Self = Self(1 << 5);
    pub(crate) const SKU: Self = Self(1 << 6);
    pub(crate) const CART: Self = Self(1 << 7);
    /// Other products.
    pub(crate) const ASIDE: Self = Self(1 << 8);
    /// The site's header, footer, menus and dialogs.
    pub(crate) const FRAME: Self = Self(1 << 9);
    pub(crate) const HIDDEN: Self = Self(1 << 10);
    pub(crate) const DISABLED: Self = Self(1 << 11);
    /// A choice of variant or add-on.
    pub(crate) const CHOICE: Self = Self(1 << 12);
    /// A link to some page.
    pub(crate) const LINK: Self = Self(1 << 13);
    pub(crate) const TITLE: Self = Self(1 << 14);

    /// Perhaps one product among others. A product's own page uses the same names.
    pub(crate) const TILE: Self = Self(1 << 15);

    /// Before tax, which in some countries is the only price.
    pub(crate) const NET: Self = Self(1 << 16);

    /// In large type.
    pub(crate) const LARGE: Self = Self(1 << 17);

    /// The price of one unit: of a measure, or in some templates simply of one piece.
    pub(crate) const UNIT: Self = Self(1 << 18);

    /// A column beside the main one.
    pub(crate) const SIDE: Self = Self(1 << 19);

    /// Part of a template that a script has yet to show or drop.
    pub(crate) const UNDECIDED: Self = Self(1 << 20);

    /// Struck out for certain, and not just by the sound of its class.
    pub(crate) const RULED: Self = Self(1 << 21);

    /// Those that say what kind of amount an element holds.
    pub(crate) const ABOUT_AMOUNT: Self =
        Self(0b11111 | Self::NET.0 | Self::UNIT.0 | Self::RULED.0);

    /// Those of its hints that are among `hints`.
    pub(crate) fn only(self, hints: Self) -> Self {
        Self(self.0 & hints.0)
    }

    /// Whether it has any of `hints`.
    pub(crate) fn has(self, hints: Self) -> bool {
        self.0 & hints.0 != 0
    }

    /// The hints of one element, without those of its ancestors.
    pub(crate) fn of<'a>(node: Node<'a>, classes: &Classes<'a>) -> Self {
        let mut hints = match node.name() {
            "del" | "s" | "strike" => Self::STRUCK | Self::RULED,
            // An article or a form has a header and footer of its own.
            "header" | "footer" if node.ancestors().take(4).any(is_section) => Self::default(),
            "ins" => Self::CURRENT,
            "header" | "footer" | "nav" | "dialog" => Self::FRAME,
            "label" => Self::CHOICE,
            "aside" => Self::SIDE,
            _ => Self::default(),
        };
        for attribute in node.attrs() {
            let value = attribute.raw_value();
            hints = hints
                | match attribute.lower_name() {
                    "class" => classes.hints(value),
                    "id" | "itemprop" | "data-test" | "data-testid" | "data-test-id"
                    | "data-qa" | "data-price-type" | "data-automation" | "data-cy"
                    | "data-widget" | "data-hook" | "data-auto" => from_names(value),
                    "v-if" | "v-else" | "v-else-if" | "v-show" | "v-cloak" | "x-cloak"
                    | "ng-cloak" => Self::UNDECIDED,
                    "data-price" | "data-product-price" | "data-price-amount" => Self::PRICE,
                    // React streams parts of a page hidden, and a script then moves them into place.
                    "hidden" => {
                        Self::HIDDEN.when(!node.attr("id").is_some_and(|id| id.starts_with("S:")))
                    }
                    "disabled" => Self::DISABLED,
                    "aria-disabled" => Self::DISABLED.when(value == "true"),

                    "href" => Self::LINK.when(is_link(attribute)),
                    "style" => from_style(value),
                    name if name.starts_with("data-")
                        && value.len() < 40
                        && value.as_bytes().windows(4).any(|four| four == b"rice") =>
                    {
                        from_names(value)
                    }
                    name => Self::STRUCK.when(name.ends_with("-strike")),
                };
        }
        hints
    }

    /// These hints if `condition` holds, and otherwise none.
    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }
}

/// The hints of each `class` attribute seen so far. A page repeats the same few many times.
pub(crate) struct Classes<'a>(RefCell<FxHashMap<&'a str, Hints>>);

impl<'a> Classes<'a> {
    pub(crate) fn for_nodes(count: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(count / 32, Default::default()).into())
    }

    fn hints(&self, classes: &'a str) -> Hints {
        *self.0.borrow_mut().entry(classes).or_insert_with(|| from_classes(classes) | look(classes))
    }
}

/// The hints of those nodes that were asked about. It is all zeros at first, and so quick to make.
pub(crate) struct Memo(Vec<Cell<u32>>);

impl Memo {
    const KNOWN: u32 = 1 << 31;

    pub(crate) fn for_nodes(count: usize) -> Self {
        Self(vec![0; count].into_iter().map(Cell::new).collect())
    }

    pub(crate) fn get(&self, node: Node<'_>) -> Option<Hints> {
        let bits = self.0[node.id().index()].get();
        (bits != 0).then_some(Hints(bits & !Self::KNOWN))
    }

    pub(crate) fn set(&self, node: Node<'_>, hints: Hints) -> Hints {
        self.0[node.id().index()].set(hints.0 | Self::KNOWN);
        hints
    }
}

impl BitOr for Hints {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

static MONEY: Phrases = Phrases::new(
    "pricing, prc, productprice, ourprice, saleprice, finalprice, itemprice, oldprice, money
    amount, cost, ceny",
);
static CURRENT: Phrases = Phrases::new(
    "current, final, finalprice, special, now, our, ourprice, new, actual, sale, sales, saleprice
    selling, main price, price main, discounted, reduced, promo, offer price, buy box, buybox",
);
static STRUCK: Phrases = Phrases::new(
    "old, oldprice, was, wasprice, strike*, line through, linethrough, crossed, compare at
    compareprice, rrp, msrp, mrp, uvp, list price, listprice, non sale, streich*, pseudoprice
    barre, barred, tachado, barrato, non discounted, przekreslon*, slashed, cross price, price cross",
);
/// These two count only in a name that also says "price": `font-normal` says nothing.
static EARLIER: Phrases = Phrases::new(
    "before, previous, prev, original, orig, compare, initial, former, past, antes, anterior, eski
    piyasa*, vecchio, listino, ancien, viejo, antigo, alt, alter, oud, oude, stara, vechi, gammel",
);
static REGULAR: Phrases = Phrases::new("regular, standard, retail, normal, full, base, market");
static NOT_PRICE: Phrases = Phrases::new(
    "save, saving*, yousave, price diff*, discount amount, economia
    grundpreis, reference price, shipping, delivery, versand*, instalment*
    installment*, monthly, financ*, credit, klarna, afterpay, parcel*, taksit, member*, loyalty
    club, bonus*, points, cashback, omnibus, lowest, tier, warranty, ecotax, eco tax, coupon
    subscription, deposit, wholesale, trade price, tax amount, vat amount, addon price",
);
static UNIT: Phrases = Phrases::new("price unit, unit price, unitprice, per unit, price per");
static NET: Phrases = Phrases::new(
    "excluding tax, excl tax, ex tax, ex vat, exvat, without tax, netto, price tax, product tax
    price ex, price excl, price net, net price, base price, no tax, notax, novat, price ht",
);
static SIDE: Phrases = Phrases::new("sidebar, side bar, left column, column left, col left");
static STOCK: Phrases =
    Phrases::new("stock*, instock, outofstock, availab*, unavailable, inventory, dispo*, nalichie");
static SKU: Phrases = Phrases::new(
    "sku, articul, artikul, article number, product code, productcode, item number, product number
    product reference, product ref, part number, ordernumber, cat number, catalog number",
);
static CART: Phrases = Phrases::new(
    "add to cart, addtocart, add to basket, addtobasket, add to bag, addtobag, add cart
    add # cart, add # basket, tocart, btn buy, buy button, btn cart, button cart, buy btn",
);
static ASIDE: Phrases = Phrases::new(
    "related*, upsell*, up sell*, crosssell*, cross sell*, xsell, recommendation*
    recommended product*, recommended item*, reco, recos, recs, similar*, recently, viewed
    also bought, also like, suggestions, sponsored, bought together, complete the look
    featured products, other products, more products, minicart, mini cart, minibasket
    mini basket, cart drawer, cart dropdown, header cart, blockcart",
);
static TILE: Phrases = Phrases::new(
    "card, productcard, tile, teaser, miniature, product item, product thumb, product box
    grid item, slide, carousel*, recommend*, accessor*, bestseller*, popular, alternative*",
);
static FRAME: Phrases = Phrases::new(
    "site header, site footer, filter, filters, facet*, layered, price slider, main header, navbar
    navigation, megamenu, menu, topbar, top bar, announcement*, breadcrumb*, modal, popup
    popover, tooltip, drawer, newsletter, cookie*, reviews, comments",
);
static CHOICE: Phrases = Phrases::new(
    "swatch*, sizes, size list, size selector, size item, option, variants, addon*, add on
    bundle*",
);
static DISABLED: Phrases = Phrases::new("disabled, isdisabled");
static TITLE: Phrases = Phrases::new("product name, product title, productname, producttitle");

/// A class such as `has-old-price` or `no-shipping` does not say what kind of amount this one is.
fn from_classes(classes: &str) -> Hints {
    let (hints, kinds) = (from_names(classes), Hints::STRUCK | Hints::NOT_PRICE | Hints::UNIT);
    if !hints.has(kinds) {
        return hints;
    }
    let is_state = |class: &&str| ["has-", "has_", "no-"].iter().any(|s| class.starts_with(s));
    let rest: Vec<_> = classes.split_ascii_whitespace().filter(|class| !is_state(class)).collect();
    Hints(hints.0 & !kinds.0) | from_names(&rest.join(" ")).only(kinds)
}

fn from_names(names: &str) -> Hints {
    /// Utility classes run on for long, and the telling name comes first.
    const LONGEST: usize = 160;
    let names = &names[..names.floor_char_boundary(LONGEST)];
    let words = Words::of_identifier(names);
    let lists = [
        (&PRICE, Hints::PRICE),
        (&MONEY, Hints::PRICE),
        (&CURRENT, Hints::CURRENT),
        (&STRUCK, Hints::STRUCK),
        (&UNIT, Hints::UNIT),
        (&SIDE, Hints::SIDE),
        (&NET, Hints::NET),
        (&STOCK, Hints::STOCK),
        (&SKU, Hints::SKU),
        (&CART, Hints::CART),
        (&ASIDE, Hints::ASIDE),
        (&TILE, Hints::TILE),
        (&FRAME, Hints::FRAME),
        (&CHOICE, Hints::CHOICE),
        (&TITLE, Hints::TITLE),
    ];
    let found = lists.into_iter().filter(|(phrases, _)| phrases.occur_in(&words));
    let is_off = |name: &str| name.ends_with("disabled") && !name.contains(':');
    let disabled = DISABLED.occur_in(&words) && names.split_ascii_whitespace().any(is_off);
    // `price-with-savings` and `non-member-price` hold the price.
    let is_meant = |found: std::ops::Range<usize>| {
        let before = words.as_str()[..found.start].trim_end().rsplit(' ').next();
        !matches!(before, Some("with" | "and" | "non" | "incl" | "without"))
    };
    let first = Hints::DISABLED.when(disabled)
        | Hints::NOT_PRICE.when(NOT_PRICE.find_all(&words).any(is_meant));
    let hints = found.fold(first, |all, (_, hint)| all | hint);
    // What is not discounted is not today's price, whatever the rest of its name says.
    let hints = if hints.has(Hints::STRUCK) { Hints(hints.0 & !Hints::CURRENT.0) } else { hints };
    if !hints.has(Hints::PRICE) || !EARLIER.occur_in(&words) && !REGULAR.occur_in(&words) {
        return hints;
    }
    let of_prices = names.split_ascii_whitespace();
    of_prices.map(Words::of_identifier).filter(|name| PRICE.occur_in(name)).fold(
        hints,
        |all, name| {
            all | Hints::STRUCK.when(EARLIER.occur_in(&name))
                | Hints::REGULAR.when(REGULAR.occur_in(&name))
        },
    )
}

fn is_section(node: Node<'_>) -> bool {
    matches!(node.name(), "article" | "form" | "main")
}

/// Whether an `href` leads to some page.
pub(super) fn is_link(href: Attribute<'_>) -> bool {
    let href = href.raw_value();
    !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript")
}

fn from_style(style: &str) -> Hints {
    let rules = style.split(';').filter_map(|rule| rule.split_once(':'));
    rules.fold(Hints::default(), |all, (name, value)| {
        let value = value.trim_ascii();
        all | match name.trim_ascii().to_ascii_lowercase().as_str() {
            "display" => Hints::HIDDEN.when(value.starts_with("none")),
            "visibility" => Hints::HIDDEN.when(value.starts_with("hidden")),
            "text-decoration" | "text-decoration-line" => {
                (Hints::STRUCK | Hints::RULED).when(value.contains("line-through"))
            }
            "font" | "font-size" => {
                let size = value.split([' ', '/']).find_map(|word| word.strip_suffix("px"));
                Hints::LARGE.when(size.is_some_and(|size| size.parse().is_ok_and(|n: u8| n >= 20)))
            }
            _ => Hints::default(),
        }
    })
}

/// What the classes of the common CSS frameworks do on a wide screen. Text for screen readers is
/// not hidden: it is often the cleanest that the page has.
fn look(classes: &str) -> Hints {
    let (mut hides, mut shows, mut is_large) = (false, false, false);
    for class in classes.split_ascii_whitespace() {
        let sometimes =
            ["visually", "overflow", "mobile", "phone", "small", "print", "xs-", "sm-", "md-"];
        hides |= matches!(class, "hidden" | "hide" | "d-none" | "invisible" | "none")
            || matches!(class, "ng-hide" | "u-hide" | "unvisible" | "displaynone" | "display-none")
            || class.ends_with("-hidden") && !sometimes.iter().any(|word| class.contains(word));
        is_large |= class.starts_with("text-") && class.ends_with("xl")
            || matches!(class, "h1" | "h2" | "h3" | "fs-1" | "fs-2" | "fs-3");
    }
    for class in classes.split_ascii_whitespace().take_while(|_| hides) {
        shows |= class.starts_with("d-") && !class.ends_with("none")
            || [":block", ":flex", ":inline", ":grid"].iter().any(|end| class.contains(end));
    }
    Hints::HIDDEN.when(hides && !shows) | Hints::LARGE.when(is_large)
}
