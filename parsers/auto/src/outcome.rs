//! Tells a product's page from a listing, a vanished product and any other page.

use pricetrail_page::{Availability, Field, Offer, Outcome, Page};
use pricetrail_values::{Phrases, Words};

use crate::address::moved;
use crate::shown::{Shown, View};
use crate::survey::Survey;

static GONE: Phrases = Phrases::new(
    "not found, no longer available, no longer exists, no longer sold, no longer offered
    no longer for sale, no longer stocked, no longer sell, no longer runs, does not exist
    doesn t exist, has been removed, has been deleted, has been discontinued, has expired
    has ended, can t find, cannot find, couldn t find, could not find, can t be found
    cannot be found, could not be found, nicht gefunden, existiert nicht, gibt es nicht mehr
    nicht mehr verfugbar, nicht mehr erhaltlich, nicht mehr im sortiment, nicht mehr angeboten
    introuvable, non trouve*, n existe plus, n existe pas, n est plus disponible, no encontrad*
    no se encontro, no se ha encontrado, ya no esta disponible, ya no existe, non trovat*
    non e piu disponibile, non esiste, nao encontrad*, nao esta mais disponivel
    ja nao esta disponivel, niet gevonden, bestaat niet, niet meer beschikbaar
    niet meer leverbaar, hittades inte, finns inte langre, ikke fundet, ikke funnet, ei loytynyt
    nie znaleziono, nie istnieje, nie jest juz dostepny, nenalezen*, neexistuje, nem talalhato
    nu a fost gasit*, bulunamadi, artik mevcut degil, satista degil, не найден*, не существует
    больше не доступен, больше не продается, не знайдено, δεν βρεθηκε, 見つかりません",
);
/// What a notice in the page's body must be about, since searches and reviews are not found too.
static THINGS: Phrases = Phrases::new(
    "product, item, page, tour, trip, listing, ad, posting, produkt*, artikel, seite, reise
    produit, article, voyage, producto, pagina, viaje, prodotto, articolo, produto, sidan, siden
    strona, strony, stranka, urun, sayfa, товар, страница, сторінка",
);
static SIGN_IN: Phrases = Phrases::new("login, log in, signin, sign in, consent, password, auth");

/// With this many priced tiles and no product of its own, a page is a listing.
const LISTING_TILES: usize = 3;

/// Whether a machine-readable source says enough to make the page a product's.
pub(crate) fn is_of_product(offer: &Offer) -> bool {
    [Field::Price, Field::Currency, Field::Availability, Field::Sku]
        .iter()
        .any(|&field| offer.source(field).is_some())
}

/// `offers` are those that the page would have as a product. `marked_up` is whether some source
/// [`is_of_product`]. `listed` gives the offers of a list in the markup, if it has one.
pub(crate) fn decide(
    offers: Vec<Offer>,
    marked_up: bool,
    listed: impl FnOnce() -> Option<Vec<Offer>>,
    page: &Page<'_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) -> (Outcome, Vec<Offer>) {
    let input = page.input();
    let tiles = shown.prices.foreign.len();
    let (price, cart) = (shown.prices.best(), shown.stock.cart.is_some());
    let has_sku = offers.iter().any(|offer| offer.sku.is_some());

    if says_gone(survey, view, shown) && !offers.iter().skip(1).any(|offer| offer.price.is_some()) {
        return (Outcome::Gone, Vec::new());
    }
    let signs = [
        price.is_some(),
        price.is_some_and(|sale| {
            sale.now.is_convincing() && (tiles < LISTING_TILES || sale.now.price.max.is_none())
                || tiles < LISTING_TILES && sale.now.stands_out() && view.title.is_some()
        }),
        cart && view.title.is_some(),
        has_sku,
        shown.stock.refusal().is_some() && tiles < LISTING_TILES,
        offers.iter().any(|offer| offer.availability != Availability::Unknown) && !cart,
        survey.meta(&["og:type"]).is_some_and(|(_, kind)| kind.text.ends_with("product")),
    ];
    let has_dates =
        offers.iter().any(|offer| offer.departure_date.is_some() && offer.price.is_some());
    // Some shops mark up a whole category as one product with a range of prices.
    let is_category = tiles >= LISTING_TILES
        && price.is_none()
        && !cart
        && !has_sku
        && offers.len() == 1
        && offers[0].price_max.is_some();
    if marked_up && !is_category || has_dates || signs.iter().filter(|&&sign| sign).count() >= 2 {
        return (Outcome::Offers, offers);
    }
    if moved(&input.request_url, &input.final_url) {
        if survey.address.segments().take(2).any(|part| SIGN_IN.occur_in(&Words::of(part))) {
            let reason = format!(
                "the site redirected to {}, which asks to sign in or consent",
                input.final_url
            );
            return (Outcome::Failed(reason), Vec::new());
        }
        page.warn(format!("the page redirects to {}, which is not a product", input.final_url));
        return (Outcome::Gone, Vec::new());
    }
    match listed() {
        Some(offers) => (Outcome::Listing, offers),
        None if tiles >= LISTING_TILES => (Outcome::Listing, Vec::new()),
        None => (Outcome::NotAProduct, Vec::new()),
    }
}

/// Whether the page says that the product no longer exists, and offers no way to buy it.
fn says_gone(survey: &Survey<'_>, view: &View<'_>, shown: &Shown<'_>) -> bool {
    let sells = shown.prices.best().is_some();
    let is_error = |text: &str| {
        let words = Words::of(text);
        GONE.occur_in(&words)
            || text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "404")
                && !sells
                && words.as_str().split(' ').count() <= 3
    };
    let titled = is_error(&survey.title)
        || view.title.is_some_and(|title| is_error(&view.lines[title].text));
    let noticed = || {
        view.around_title(10, 30).any(|(_, line)| {
            line.text.len() < 240
                && GONE.occur_in(line.words())
                && THINGS.occur_in(line.words())
                && view.is_on_show(line)
        })
    };
    let is_in_stock = shown.stock.notice().is_some() && shown.stock.refusal().is_none();
    shown.stock.cart.is_none() && (titled || !(sells && is_in_stock) && noticed())
}
