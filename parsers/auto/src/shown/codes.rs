//! The product's numbers: beside a label, in an element named for them, or in its URL.

use std::ops::Range;

use memchr::memmem;
use pricetrail_page::{Field, Offer, Page, Span};
use pricetrail_values::{Phrases, Words, is_letter, read_gtin};

use super::View;
use super::hints::Hints;
use super::lines::{Line, has_digit};
use crate::survey::{Found, Survey};

/// Labels that can only mean the seller's number.
static SKU: Phrases = Phrases::new(
    "sku, sku nr, sku code, sku id, item no, item nr, item number, item code, item id
    product code, product no, product nr, product number, product id, product ref, article no
    article nr, article number, article code, art no, art nr, artnr, catalogue number
    catalog number, cat no, stock code, stock no, stock nr, stock number, order code, web code
    web id, tour code, trip code, artikelnummer, artikel nr, artikelnr, artikel nummer
    bestellnummer, bestell nr, best nr, produktnummer, produkt nr, reisecode, reisenummer
    reference produit, ref produit, code article, code produit, numero d article, ugs
    codigo de producto, codigo del producto, codigo de articulo, numero de articulo
    codice articolo, codice prodotto, cod art, codigo do produto, artikelcode, productcode
    productnummer, varenummer, varenr, tuotenumero, tuotekoodi, kod produktu, kod towaru
    nr katalogowy, numer katalogowy, numer artykulu, nr art, nr ref, numer referencyjny, indeks
    kod zbozi, kod tovaru, katalogove cislo, objednaci kod, cikkszam, termekkod, cod produs
    sifra, sifra proizvoda, sifra artikla, prekes kodas, produkta kods, preces kods, artikuls
    tootekood, urun kodu, stok kodu, артикул, арт, код товара, код товару, код продукта
    код на продукта, кат nr, каталожен номер, κωδικοσ προιοντοσ, ma san pham, ma sp, kode produk
    n d article, no d article, numero de produit, reference article, reference interne
    internal reference, cod item, cod do produto, cod produto, cod producto, n de articulo
    nr articolo, codice art, tuotenro, varenummer, artikelnummer shop, produktkod, produktnr
    symbol produktu, kod produktu sklepu, cislo produktu, cislo zbozi, cislo tovaru, urun no
    prekes id, pzn, cod articol, sifra izdelka, номер товара, номер артикула, ид товара, id товара, код артикула
    номер объявления, anzeigennr, anzeigen id, รหัสสินคา, رقم المنتج, کد کالا, 商品貨號, 商品編號
    商品番号, 商品コード, 品番, 货号, 商品编号, 상품코드, 상품번호, מק ט, رمز المنتج",
);
/// Labels that mean it when they stand alone before a code.
static CODE: Phrases = Phrases::new(
    "ref, ref nr, ref no, reference, referencia, referenz, riferimento, rif, code, codigo, codice
    cod, kod, kods, kodas, kood, код, κωδικοσ, item, art, article, id, style, style nr, style no
    style number, style code, ad nr, ad id, post id, listing id, lot nr, lot no, lot number
    ref ª, product, symbol, sifra, internet nr",
);
static MPN: Phrases = Phrases::new(
    "mpn, part number, part no, part nr, manufacturer part number, manufacturer code, mfr nr
    mfr part nr, mfg nr, herstellernummer, hersteller nr, herstellerartikelnummer
    hersteller artikelnummer, reference fabricant, ref fabricant, codice produttore
    kod producenta, kod vyrobce, код производителя, артикул производителя",
);
/// The maker's name for it, which counts as its number where it looks like one.
static MODEL: Phrases = Phrases::new(
    "model, model nr, model no, model number, modell, modellnummer, modele, modelo, modello, модель
    型番, 型号, رقم الموديل",
);
static GTIN: Phrases = Phrases::new(
    "ean, ean #, ean code, kod ean, code ean, gtin, gtin #, upc, isbn, isbn #, barcode, barkod
    штрихкод, штрих код",
);

/// The rule of a number whose label can only mean the seller's number.
pub(crate) const SURE_LABEL: &str = "page label";

/// The rule of an id that is both in the URL and on the page.
pub(crate) const URL_ID: &str = "url id, confirmed by the page";

/// How doubtful a code's label is, and how many lines from the title it stands. Lower is better.
type Rank = (u8, usize);

/// From this many lines below the title, a label is in a table of details, where shops that list
/// others' goods put the maker's number.
const FAR: usize = 80;

/// The SKU, GTIN and MPN that the page shows.
#[inline(never)]
pub(super) fn labelled(page: &Page<'_>, view: &View<'_>, survey: &Survey<'_>) -> Offer {
    let mut best: [Option<(Rank, String, Span)>; 3] = Default::default();
    let title = view.title.unwrap_or(0);
    for (index, line) in view.lines.iter().enumerate() {
        let distance = index.checked_sub(title).unwrap_or_else(|| (title - index) * 4);
        // Only near the title is a text without digits taken for a code.
        let may_have_code = line.has_digit() || distance < FAR && line.text.len() <= 80;
        if index < title && distance > 240 || !may_have_code || line.is_link && distance >= FAR {
            continue;
        }
        let previous = index.checked_sub(1).map(|before| &view.lines[before]);
        let codes = match line.text.len() {
            ..=200 => codes_in(view, line, previous, distance),
            _ => code_after_prose(&line.text).into_iter().collect(),
        };
        for (field, doubt, range) in codes {
            let node = line.node_at(range.start);
            let zone = view.zone(node);
            let rank = (doubt + u8::from(zone.has(Hints::HIDDEN)), distance);
            let slot = &mut best[FIELDS.iter().position(|&each| each == field).unwrap_or(0)];
            let text = &line.text[range.clone()];
            let Some(text) =
                (if field == Field::Gtin { read_gtin(text).ok() } else { Some(text.to_owned()) })
            else {
                continue;
            };
            let is_own = !view.is_foreign(node) && (!zone.has(Hints::FRAME) || distance < 10);
            if is_own && slot.as_ref().is_none_or(|best| rank < best.0) {
                *slot = Some((rank, text, line.span_of(range)));
            }
        }
    }
    let mut offer = Offer::default();
    let rank = best[0].as_ref().map(|best| best.0);
    for (field, found) in FIELDS.into_iter().zip(best) {
        if let Some(((doubt, _), text, span)) = found {
            offer.set(field, text, if doubt == 0 { SURE_LABEL } else { "page code" }, span);
        }
    }
    if rank.is_none_or(|(_, distance)| distance >= FAR) {
        let is_weak = rank.is_some_and(|(doubt, _)| doubt > 0);
        let found = shown_url_id(view, survey).or_else(|| in_url(page, survey).filter(|_| is_weak));
        found.into_iter().for_each(|id| offer.set(Field::Sku, id.text, URL_ID, id.span));
    }
    offer
}

/// An id from the URL on show, perhaps with punctuation: `002.937.72` for `00293772`.
fn shown_url_id(view: &View<'_>, survey: &Survey<'_>) -> Option<Found> {
    let id = *survey.address.ids().first()?;
    let is_id = |text: &str| {
        let letters =
            || text.bytes().filter(u8::is_ascii_alphanumeric).map(|b| b.to_ascii_lowercase());
        letters().eq(id.bytes().map(|b| b.to_ascii_lowercase()))
    };
    view.lines.iter().filter(|line| line.text.len() <= 60).find_map(|line| {
        let range = line.part_range(line.text.len() - 1);
        let text = &line.text[range.clone()];
        // A barcode in the URL is not the seller's number.
        let is_own = is_id(text)
            && is_code(text)
            && (text.len() < 12 || read_gtin(text).is_err())
            && !view.is_foreign(line.node());
        is_own.then(|| Found { text: text.to_owned(), span: Some(line.span_of(range)) })
    })
}

const FIELDS: [Field; 3] = [Field::Sku, Field::Gtin, Field::Mpn];

/// The field that the end of `label` names, and how doubtful that is.
fn named_by(label: &Words) -> Option<(Field, u8)> {
    if GTIN.end(label) {
        Some((Field::Gtin, 0))
    } else if MPN.end(label) {
        Some((Field::Mpn, 0))
    } else if SKU.end(label) {
        Some((Field::Sku, 0))
    } else {
        let model = || MODEL.contain(label).then_some((Field::Mpn, 2));
        CODE.contain(label).then_some((Field::Sku, 2)).or_else(model)
    }
}

fn codes_in(
    view: &View<'_>,
    line: &Line<'_>,
    previous: Option<&Line<'_>>,
    distance: usize,
) -> Vec<(Field, u8, Range<usize>)> {
    let text = &*line.text;
    let mut found = Vec::new();
    if is_code(text) || is_lettered(text) {
        let label = previous
            .filter(|label| label.text.len() < 60)
            .and_then(|label| named_by(label.words()));
        let label = label.filter(|&(_, doubt)| doubt == 0 || is_code(text));
        found.extend(label.map(|(field, doubt)| (field, doubt, 0..text.len())));
    }
    let labels = [&SKU, &CODE, &MPN, &MODEL, &GTIN];
    let has_label = labels.iter().any(|labels| labels.occur_in(line.words()));
    let is_near = distance < FAR;
    let is_named = |node| view.near_hints(node, 1).has(Hints::SKU);
    let looks_on = has_label
        || is_near
            && line.parts().any(|(part, node)| {
                part.len() <= 44
                    && (has_digit(part) || part.contains('-') && is_code(part))
                    && is_named(node)
            });
    let mut label_start = 0;
    for start in token_starts(text).take(if looks_on { 24 } else { 0 }) {
        let part = line.part_range(start);
        // A value in an element of its own can have spaces: "123 456 789".
        let whole_part = text[part.clone()].trim_end_matches([' ', '|']);
        let token = text[start..]
            .split([' ', '\u{a0}', ',', ';', '|', ')', ']'])
            .next()
            .unwrap_or_default()
            .trim_end_matches('.');
        let value = if part.start == start && is_code(whole_part) { whole_part } else { token };
        let ends_line =
            start + value.len() == text.len() && text[..start].trim_end().ends_with(':');
        if !(is_code(value) || ends_line && is_lettered(value)) || start < label_start {
            continue;
        }
        // A label is what stands since the last code, or in the element before, or after a bar.
        let after_bar =
            text[..start].trim_end_matches([' ', '|']).rfind('|').map_or(0, |bar| bar + 1);
        let near_start =
            line.part_range(start.saturating_sub(2)).start.max(label_start).max(after_bar);
        let named = |from: usize| named_by(&Words::of(&text[from..start]));
        let label = has_label
            .then(|| named(label_start).or_else(|| named(near_start.min(start))))
            .flatten();
        let label = label.filter(|&(_, doubt)| doubt == 0 || is_code(value));
        let is_marked = || {
            is_near
                && value == whole_part.trim_matches(['(', ')', '[', ']', '#'])
                && is_named(line.node_at(start))
        };
        if let Some((field, doubt)) = label.or_else(|| is_marked().then_some((Field::Sku, 1))) {
            found.push((field, doubt, start..start + value.len()));
            label_start = start + value.len();
        }
    }
    if found.is_empty() {
        found.extend(free_text(view, line, previous, has_label).map(|at| (Field::Sku, 1, at)));
    }
    found
}

/// A labelled code as the last words of a description.
fn code_after_prose(text: &str) -> Option<(Field, u8, Range<usize>)> {
    let text = text.trim_end_matches('.');
    let start = text.rfind(' ')? + 1;
    let label = &text[text.ceil_char_boundary(start.saturating_sub(48))..start];
    let (field, doubt) = is_code(&text[start..]).then(|| named_by(&Words::of(label)))??;
    Some((field, doubt + 1, start..text.len()))
}

/// A SKU without the label that markup has taken in with it: `Item No: 123`.
pub(crate) fn without_label(text: &str) -> &str {
    let is_value = |&start: &usize| {
        let is_apart = text[..start].ends_with([' ', ':', '#', '\u{a0}']);
        let label = Words::of(&text[..start]);
        is_apart
            && (SKU.contain(&label) || CODE.contain(&label) && text[..start].contains([':', '.']))
    };
    let starts = token_starts(text).skip(1).take(4);
    starts.filter(is_value).last().map_or(text, |start| &text[start..])
}

/// A SKU that does not look like a code, which only its label and its place can vouch for.
fn free_text(
    view: &View<'_>,
    line: &Line<'_>,
    previous: Option<&Line<'_>>,
    has_label: bool,
) -> Option<Range<usize>> {
    static NONE: Phrases = Phrases::new(
        "n / a, n / d, n / b, n / v, n a, n v, nd, na, none, n c, н / д, no, not available, brak, yok",
    );
    let text = &*line.text;
    let is_named = |node| view.near_hints(node, 2).has(Hints::SKU);
    let range = match has_label.then(|| text.split_once(':')).flatten() {
        Some((label, rest)) if SKU.contain(&Words::of(label)) => {
            let start = text.len() - rest.trim_start().len();
            start..start + text[start..line.part_range(start).end.max(start)].trim_end().len()
        }
        Some(_) => return None,
        None => {
            let label = previous.filter(|label| label.text.len() < 32)?;
            (SKU.contain(label.words()) && is_named(line.node())).then_some(0..text.len())?
        }
    };
    let value = &text[range.clone()];
    let words = Words::of(value);
    let is_value = (1..=40).contains(&value.len())
        && value.split(' ').count() <= 3
        && value.starts_with(char::is_alphanumeric)
        && !value.contains([':', '{', ','])
        && !NONE.contain(&words)
        && named_by(&words).is_none();
    (is_value && (has_digit(value) || is_named(line.node_at(range.start)))).then_some(range)
}

/// Where each word begins, counting `SKU:123` and `Art.123` as two.
fn token_starts(text: &str) -> impl Iterator<Item = usize> {
    let starts = text.char_indices().filter(move |&(at, c)| {
        let before = &text[..at];
        if before.ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return false;
        }
        let after_word =
            before.strip_suffix('.').is_some_and(|word| word.ends_with(char::is_lowercase));
        (is_letter(c) || c.is_numeric())
            && (at == 0
                || after_word
                || before.ends_with([' ', '\u{a0}', ':', '：', '#', '№', '(']))
    });
    starts.map(|(at, _)| at)
}

fn is_code(text: &str) -> bool {
    if !(3..=40).contains(&text.len()) {
        return false;
    }
    let (mut has_number, mut is_joined, mut has_lower, mut spaces) = (false, false, false, 0);
    for c in text.chars() {
        match c {
            '0'..='9' => has_number = true,
            '-' | '_' => is_joined = true,
            ' ' => spaces += 1,
            '.' | '/' | '+' => {}
            _ if is_letter(c) || c.is_numeric() => has_lower |= c.is_lowercase(),
            _ => return false,
        }
        if spaces > 3 || spaces > 0 && has_lower {
            return false;
        }
    }
    (has_number || is_joined && !has_lower) && text.starts_with(char::is_alphanumeric)
}

/// Whether it could be a code without digits, which only a sure label can tell from a word.
fn is_lettered(text: &str) -> bool {
    let joins = |byte: u8| matches!(byte, b'-' | b'_');
    (3..=40).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphabetic() || joins(byte))
        && text.starts_with(char::is_alphabetic)
        && (text.bytes().any(joins) || text.bytes().all(|byte| byte.is_ascii_uppercase()))
        && !["EAN", "MPN", "UPC", "GTIN", "ISBN", "SKU"].contains(&text)
}

/// A SKU in an attribute or a form field of the product's own part of the page.
pub(crate) fn in_attributes(survey: &Survey<'_>, view: &View<'_>) -> Option<Found> {
    let attributes =
        survey.sku_attributes.iter().map(|attribute| (attribute.owner(), attribute.name()));
    static FIELD_NAMES: Phrases = Phrases::new(
        "sku, sku id, skuid, sku code, product sku, product code, item number, article number",
    );
    let is_sku = |name: &str| name.len() < 16 && FIELD_NAMES.contain(&Words::of_identifier(name));
    let fields = survey
        .controls
        .iter()
        .filter(|control| control.attr("name").is_some_and(|name| is_sku(&name)));
    let own = attributes
        .chain(fields.map(|&control| (control, "value")))
        .filter(|&(node, _)| !view.is_foreign(node));
    let mut found = own.filter_map(|(node, name)| Found::attribute(node, name));
    // Several different ones belong to variants or to other products.
    found.next().filter(|first| is_code(&first.text) && found.all(|other| other.text == first.text))
}

/// An id in the URL that the page also has as a value of its own: in a field, a script or its text.
pub(crate) fn in_url(page: &Page<'_>, survey: &Survey<'_>) -> Option<Found> {
    let source = page.text();
    survey.address.ids().into_iter().find_map(|id| {
        let stands_alone = |&at: &usize| {
            let (before, after) = (&source[..at], &source[at + id.len()..]);
            let context =
                before[before.ceil_char_boundary(at.saturating_sub(32))..].to_ascii_lowercase();
            let is_named = ["id", "sku", "code", "number", "product", "item", "value="]
                .iter()
                .any(|name| context.contains(name));
            let is_category = context.contains("categor");
            before.trim_end().ends_with(['"', '\'', ':', '>', '#'])
                && after.trim_start().starts_with(['"', '\'', ',', '}', '<', '\\'])
                && (is_named && !is_category || before.trim_end().ends_with('>'))
        };
        let at = memmem::find_iter(source.as_bytes(), id).take(500).find(stands_alone)?;
        Some(Found { text: id.to_owned(), span: Some((at..at + id.len()).into()) })
    })
}
