//! Tells a product's page from a listing, a vanished product and any other page.

use pricetrail_page::{Availability, Field, Offer, Outcome, Page};
use pricetrail_values::{Phrases, Words};

use crate::address::moved;
use crate::explain;
use crate::model::Evidence;
use crate::shown::stock::says_add_to_cart;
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

/// `offers` are those that the page would have as a product, and `evidence` is whether it is one.
/// `listed` gives the offers of a list in the markup, if it has one.
pub(crate) fn decide(
    offers: Vec<Offer>,
    evidence: &Evidence,
    listed: impl FnOnce() -> Option<Vec<Offer>>,
    page: &Page<'_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) -> (Outcome, Vec<Offer>) {
    let input = page.input();
    if says_gone(survey, view, shown) && !is_still_listed(&offers, view, shown) {
        return (Outcome::Gone, Vec::new());
    }
    if evidence.score() > 0 {
        return (Outcome::Offers, offers);
    }
    explain::record_refusal(page, evidence);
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
        None if shown.prices.foreign.len() >= LISTING_TILES => (Outcome::Listing, Vec::new()),
        None => (Outcome::NotAProduct, Vec::new()),
    }
}

/// Whether the page goes on presenting the product with its price, so that a notice is about its
/// stock, one of its variants or something else.
fn is_still_listed(offers: &[Offer], view: &View<'_>, shown: &Shown<'_>) -> bool {
    let Some((first, others)) = offers.split_first() else { return false };
    let is_marked_sold_out = first.availability == Availability::OutOfStock
        && first.source(Field::Availability).is_some_and(|source| !source.rule.starts_with("page"));
    let has_button = || {
        view.around_title(0, 120).any(|(_, line)| says_add_to_cart(line) && view.is_on_show(line))
    };
    others.iter().any(|offer| offer.price.is_some())
        || first.price.is_some()
            && (is_marked_sold_out || shown.prices.best().is_some() && has_button())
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
    // With a price just below it, a title that sounds like an error is the product's name.
    let is_name =
        |title| shown.prices.best().is_some_and(|tag| (title..title + 8).contains(&tag.line));
    let heading = view.title.map(|title| &*view.lines[title].text);
    let titled = [Some(&*survey.title), heading].into_iter().flatten().any(|text| {
        is_error(text) && (THINGS.occur_in(&Words::of(text)) || !view.title.is_some_and(is_name))
    });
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
