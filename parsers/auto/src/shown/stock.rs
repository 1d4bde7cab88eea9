//! What the page says about stock, and whether it has a working cart button.

use pricetrail_html::Node;
use pricetrail_page::Span;
use pricetrail_values::{Availability, PRICE, Phrases, Stock, Words, is_letter};

use super::View;
use super::hints::Hints;
use super::lines::Line;

static ADD_TO_CART: Phrases = Phrases::new(
    "add to cart, add to basket, add to bag, add to trolley, add to shopping, add to my, buy now
    buy it now, buy, in den warenkorb, in den einkaufswagen, zum warenkorb hinzufugen
    jetzt kaufen, kaufen, ajouter au panier, acheter, anadir al carrito, anadir a la cesta
    agregar al carrito, comprar, aggiungi al carrello, acquista, adicionar ao carrinho
    adicionar ao cesto, in winkelwagen, in winkelmand*, toevoegen aan winkel*, bestellen
    lagg i varukorg*, lagg i kundvagn*, kop, læg i kurv*, tilfoj til kurv, legg i handle*, kjop
    lisaa ostoskoriin, do koszyka, dodaj do koszyka, kup teraz, do kosiku, do kosika
    pridat do kosik*, vlozit do kosik*, koupit, kupit, kosarba, adauga in cos, dodaj u kosaricu
    v kosarico, i krepseli, pievienot grozam, ielikt groza, lisa ostukorvi, sepete ekle, satin al
    hemen al, в корзину, добавить в корзину, купить, до кошика, в кошик, купити, купи
    добави в количка*, προσθηκη στο καλαθι, them vao gio, mua ngay, beli, カートに入れる
    カートに追加, 加入购物车, 加入購物車, 장바구니, add to order, add to tote, ajouter au sac
    agregar a la bolsa, agregar a mi bolsa, anadir a la bolsa, agregar al carro, adicionar a sacola, in die tasche
    in de winkelwagen, in het winkel*, osta, pirkt, pirkti, do kosare, kosarhoz, cumpara, dodaj u korpu
    купить сейчас, додати в кошик, αγορα, chon mua, masukkan keranjang, 立即购买, 立即購買
    かごに入れる, 구매하기, أضف إلى السلة, اضف الى السلة, إضافة إلى السلة, أضف إلى العربة, افزودن به سبد خرید, ใสตะกรา, หยิบใสตะกรา, הוספה לסל, הוסף לסל",
);
static LABEL: Phrases = Phrases::new(
    "availability, stock, verfugbarkeit, disponibilite, disponibilidad*, disponibilita
    beschikbaarheid, dostepnosc, dostupnost, stok durumu, наличие, доступность, наявність",
);
static NOTIFY_ME: Phrases = Phrases::new(
    "waitlist, wait list, waiting list, warteliste, liste d attente, lista de espera, wachtlijst
    notify me, email me when, email when, tell me when, benachrichtig*, prevenez moi, me prevenir
    m avertir, m alerter, avertissez moi, etre alerte*, etre prevenu*, avisame, avisadme, avvisami, avise me, powiadom*, hlidat dostupnost, gelince haber ver
    сообщить о поступлении, уведомить о поступлении, повідомити про наявність",
);
/// Words that make a line about something other than the product's stock today.
static ELSEWHERE: Phrases = Phrases::new(
    "if, when, whether, wann, sobald, quand, cuando, quando, image, video, store, stores
    collection, pickup, pick up, payment, finance, reviews, size, sizes, colours, colors, check
    offer, offers, wenn, photo, picture, filiale*, markt, grossen, farben, magasin*, tienda*, negozi*, loja*
    winkel*, sklep*, predajn*, prodejn*, магазин*, самовывоз*",
);

/// Headings over the stock of a branch.
static IN_PERSON: Phrases = Phrases::new(
    "pickup, pick up, store pickup, in store, collection, click collect, click and collect, abholung
    retrait en magasin, recogida en tienda, ritiro in negozio, odbior osobisty, самовывоз",
);
/// What a cart button or a stock label says of a product that cannot be ordered yet.
static SOON: Phrases = Phrases::new(
    "coming soon, back soon, bald verfugbar, demnachst, bientot disponible, proximamente, in arrivo
    em breve, binnenkort, wkrotce, yakinda, скоро в продаже, ожидается",
);
/// How a sentence about the product itself begins.
static THIS: Phrases = Phrases::new(
    "sorry, we re sorry, we are sorry, unfortunately, this item, this product, this article, leider
    dieser artikel, dieses produkt, der artikel, desole*, ce produit, cet article, lo sentimos
    este producto, este articulo, questo prodotto, questo articolo, spiacenti, este produto, helaas
    dit product, dit artikel, niestety, ten produkt, tento produkt, bu urun, к сожалению, этот товар",
);

/// How far from the title, in lines, the product's own buttons and notices can be.
const BEFORE_TITLE: usize = 40;
const AFTER_TITLE: usize = 300;

/// One statement about stock.
#[derive(Clone, Copy)]
pub(crate) struct Notice {
    pub(crate) stock: Stock,
    pub(crate) span: Span,
    /// Whether its classes say that it is about stock.
    is_marked: bool,
    /// Whether it is the value of a label such as "Availability:".
    is_labelled: bool,
}

/// What the product's part of the page says about stock.
pub(crate) struct ShownStock {
    /// Where the working cart button is.
    pub(crate) cart: Option<Span>,
    /// Its line.
    pub(crate) cart_line: Option<usize>,
    /// The first notice that it can be had, and the first that it cannot.
    available: Option<Notice>,
    unavailable: Option<Notice>,
}

/// The line of the product's cart button, if it has one that can be pressed.
pub(super) fn cart_button(view: &View<'_>) -> Option<usize> {
    let is_button = |line: &Line<'_>| {
        let node = line.node();
        let in_button = || {
            node.name() == "input"
                || node.ancestors().take(3).any(|up| matches!(up.name(), "button" | "a"))
        };
        let says_so = says_add_to_cart(line)
            || in_button()
                && (ADD_TO_CART.begin(line.words())
                    && line.words().as_str().contains(' ')
                    && line.text.len() < 40
                    && !line.words().as_str().starts_with("buy ")
                    || node.ancestors().take(3).any(|up| up.name() == "button")
                        && view.near_hints(node, 2).has(Hints::CART));
        says_so
            && !view.near_hints(node, 3).has(Hints::DISABLED)
            && view.is_on_show(line)
            && !is_refusal(line)
    };
    let near = |before: bool| {
        let lines = view.around_title(BEFORE_TITLE, AFTER_TITLE);
        lines.filter(move |&(index, _)| (Some(index) < view.title) == before)
    };
    // A wallet's "Buy now" stays on the page after the form's own button has turned to "Sold out".
    let is_closed = |line: &Line<'_>| {
        let mut buttons = line.node().ancestors().take(3).filter(|up| up.name() == "button");
        let submits = |button: Node<'_>| {
            view.own_hints(button).has(Hints::CART)
                || button.attr("name").is_some_and(|name| name == "add")
        };
        buttons.any(|button| button.has_attr("disabled") && submits(button))
            && is_refusal(line)
            && view.is_on_show(line)
    };
    let mut lines = near(false).chain(near(true)).filter(|(_, line)| line.text.len() < 60);
    let (index, line) = lines.find(|(_, line)| is_button(line) || is_closed(line))?;
    is_button(line).then_some(index)
}

pub(crate) fn says_add_to_cart(line: &Line<'_>) -> bool {
    line.text.len() < 48 && ADD_TO_CART.contain(line.words())
}

fn is_refusal(line: &Line<'_>) -> bool {
    NOTIFY_ME.occur_in(line.words())
        || SOON.contain(line.words())
        || Stock::in_words(line.words())
            .is_some_and(|stock| stock.availability == Availability::OutOfStock)
}

impl ShownStock {
    /// `cart` and `price` are the lines of the cart button and the price.
    pub(super) fn of(view: &View<'_>, cart: Option<usize>, price: Option<usize>) -> Self {
        let mut shown = Self {
            cart: cart.map(|line| view.lines[line].span()),
            cart_line: cart,
            available: None,
            unavailable: None,
        };
        let anchors = [view.title, cart, price];
        for (index, line) in view.around_title(BEFORE_TITLE, AFTER_TITLE) {
            let distance = anchors.iter().flatten().map(|anchor| anchor.abs_diff(index)).min();
            if Some(index) == cart
                || Some(index) == view.title
                || line.text.len() > 120
                || line.is_link && (Some(index) < view.title || distance > Some(25))
                || distance.is_none_or(|lines| lines > 60)
            {
                continue;
            }
            let Some(notice) =
                notice(view, index).filter(|notice| notice.is_marked || distance < Some(25))
            else {
                continue;
            };
            let slot = match notice.stock.availability {
                Availability::OutOfStock | Availability::Cancelled => &mut shown.unavailable,
                _ => &mut shown.available,
            };
            if slot.is_none_or(|first| notice.is_marked && !first.is_marked) {
                *slot = Some(notice);
            }
        }
        match (cart, shown.available, shown.unavailable) {
            (None, _, None) => shown.unavailable = pictured_refusal(view),
            // One of the two is a template's, which a style sheet hides.
            (None, Some(_), Some(_)) => shown.cart = pictured_cart(view),
            _ => {}
        }
        shown
    }

    /// The notice that the product cannot be had, if nothing on the page speaks against it.
    pub(crate) fn refusal(&self) -> Option<Notice> {
        self.unavailable.filter(|notice| {
            let outranks = |other: Notice| {
                notice.is_marked
                    && (!other.is_marked
                        || self.cart.is_none() && notice.span.start < other.span.start)
            };
            self.available.is_none_or(outranks) && (self.cart.is_none() || notice.is_marked)
        })
    }

    /// The notice that is sure enough to overrule markup, which templates often hard-code.
    pub(crate) fn against(&self, marked_up_in_stock: bool) -> Option<Notice> {
        if marked_up_in_stock {
            let is_sure = |notice: &Notice| notice.is_labelled && self.available.is_none();
            return self.refusal().filter(|notice| self.cart.is_none() || is_sure(notice));
        }
        self.available.filter(|notice| {
            notice.is_marked
                && matches!(
                    notice.stock.availability,
                    Availability::InStock | Availability::Limited
                )
                && self.cart.is_some()
                && self.unavailable.is_none()
        })
    }

    /// The notice to go by when no markup has one.
    pub(crate) fn notice(&self) -> Option<Notice> {
        self.refusal().or(self.available)
    }
}

/// The product's own pictures up to so many lines below the title, what each says, and where.
fn pictured<'a>(view: &View<'a>, lines: usize) -> impl Iterator<Item = (Node<'a>, Words, Span)> {
    let near = view.title.into_iter().flat_map(move |title| {
        let (first, last) =
            (view.lines[title].node(), view.lines.get(title + lines).map(Line::node));
        let pictures = first.document().elements_named("img").skip_while(move |&it| it < first);
        pictures.take_while(move |&picture| last.is_none_or(|last| picture < last))
    });
    near.filter_map(|picture| {
        let alt =
            picture.attribute("alt").filter(|alt| (7..24).contains(&alt.raw_value().len()))?;
        let is_own = !view.zone(picture).has(Hints::HIDDEN | Hints::FRAME | Hints::CHOICE)
            && !view.is_foreign(picture);
        is_own.then(|| (picture, Words::of(&alt.value()), alt.span().into()))
    })
}

/// "Sold out" as a picture just below the title.
fn pictured_refusal(view: &View<'_>) -> Option<Notice> {
    pictured(view, 25).find_map(|(_, words, span)| {
        let stock = Stock::in_words(&words)?;
        (stock.availability == Availability::OutOfStock && !ELSEWHERE.occur_in(&words))
            .then_some(Notice { stock, span, is_marked: false, is_labelled: false })
    })
}

fn pictured_cart(view: &View<'_>) -> Option<Span> {
    pictured(view, AFTER_TITLE)
        .filter(|(picture, ..)| !view.near_hints(*picture, 3).has(Hints::DISABLED))
        .find_map(|(_, words, span)| ADD_TO_CART.contain(&words).then_some(span))
}

fn notice(view: &View<'_>, index: usize) -> Option<Notice> {
    let line = &view.lines[index];
    let before = index.checked_sub(1).map(|at| &view.lines[at]).filter(|line| line.text.len() < 32);
    // In several languages the label itself reads as "available".
    let value = match line.text.split_once(':').filter(|_| LABEL.begin(line.words())) {
        Some((_, value)) => Some(Words::of(value)),
        None if LABEL.contain(line.words()) => return None,
        None => None,
    };
    let words = value.as_ref().unwrap_or_else(|| line.words());
    let sold_out = Stock { availability: Availability::OutOfStock, left: None };
    let (is_soon, is_alert) = (SOON.contain(words), NOTIFY_ME.occur_in(words));
    let stock = match Stock::in_words(words) {
        _ if is_soon => sold_out,
        Some(_) if is_alert => sold_out,
        None if is_alert && line.text.len() < 48 && !PRICE.occur_in(words) => sold_out,
        stock => stock?.as_bounded_in(&line.text),
    };
    // What follows "Sorry, this item is sold out" is advice.
    let is_sentence = stock == sold_out
        && THIS.begin(words)
        && ELSEWHERE.find(words).is_none_or(|found| found.start > 48);
    let is_about_more = ELSEWHERE.occur_in(words)
        || ADD_TO_CART.begin(words)
        || words.as_str().contains("/ #")
        || before.is_some_and(|heading| IN_PERSON.contain(heading.words()));
    if is_about_more && !is_sentence && !is_alert {
        return None;
    }
    let node = line.node();
    let near = view.near_hints(node, 3);
    let is_labelled = value.is_some() || before.is_some_and(|label| LABEL.contain(label.words()));
    let letters = line.text.chars().filter(|&c| is_letter(c)).count();
    let is_marked = (near.has(Hints::STOCK) && letters > 0 || is_labelled) && !is_alert;
    let is_short = words.as_str().split(' ').count() <= 6;
    // Unmarked, "Limited edition", "Contact us" and "No" are about other things.
    let speaks_for_itself = is_short
        && letters >= 4
        && match stock.availability {
            _ if is_soon => near.has(Hints::CART),
            Availability::Limited => stock.left.is_some() && letters >= 8 || LABEL.occur_in(words),
            Availability::OnRequest => near.has(Hints::PRICE),
            Availability::InStock => stock.left.is_none(),
            _ => letters >= 6 || !line.text.is_ascii() || words.as_str() == "sold",
        };
    let counts = (is_marked || is_sentence || speaks_for_itself)
        && !near.has(Hints::UNDECIDED)
        && !view.zone(node).has(Hints::CHOICE)
        && view.is_on_show(line);
    counts.then(|| Notice { stock, span: line.span(), is_marked, is_labelled })
}
