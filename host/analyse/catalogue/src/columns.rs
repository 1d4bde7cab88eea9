//! The names that merchandisers give their columns.

use pricetrail_model::text::{fold, squash, words};
use pricetrail_sheet::Wanted;

use crate::places::{country, currency};

macro_rules! columns {
    ($($constant:ident $name:literal: $($spelling:literal)*;)+) => {$(
        pub(crate) const $constant: Wanted<'static> = Wanted { name: $name, spellings: &[$($spelling),*] };
    )+};
}

columns! {
    ID "id": "offer id" "product id" "sku" "item id" "article id" "article number" "article no"
        "item number" "item no" "item code" "product code" "product number" "variant sku"
        "artikelnummer" "artikelnr" "art nr" "reference" "ref" "referencia" "codice" "sku code"
        "sku id" "material number" "materialnummer" "matnr" "material" "handle" "url handle";
    NAME "name": "product name" "title" "product title" "item name" "article name" "bezeichnung"
        "artikelbezeichnung" "artikelname" "produktname" "nom" "libelle" "designation" "nombre"
        "nome" "naam" "style name" "materialkurztext" "material description" "kurztext" "maktx"
        "product" "item description" "product description" "description" "style description";
    DESCRIPTION "description": "product description" "beschreibung" "descripcion" "descrizione";
    BRAND "brand": "brand name" "manufacturer" "marke" "hersteller" "marque" "marca" "merk";
    GTIN "gtin": "ean" "upc" "barcode" "gtin13" "gtin14" "ean13" "ean code" "gtin ean" "ean gtin"
        "ean upc" "upc ean" "code ean" "code barres" "variant barcode" "ean nummer" "ean nr"
        "ean number" "ean no" "upc code" "gtin nummer" "strichcode" "variant barcodes" "ean11";
    MPN "mpn": "manufacturer part number" "mfr part number" "mfr part no" "part number" "part no"
        "model number" "model no" "herstellernummer" "herstellerartikelnummer" "reference fabricant"
        "google shopping mpn" "google shopping manufacturer part number mpn";
    CATEGORY "category": "product category" "categories" "product type" "kategorie" "warengruppe" "categorie"
        "categoria" "product group" "material group" "merchandise category"
        "google product category" "department";
    STYLE "style": "style id" "style code" "style number" "style no" "item group id" "parent sku";
    COLOUR "colour": "color" "colour name" "color name" "farbe" "couleur" "colore" "kleur"
        "farbbezeichnung" "farbname" "coloris";
    SIZE "size": "grosse" "groesse" "taille" "talla" "taglia" "maat" "shoe size" "pointure";
    GENDER "gender": "sex" "geschlecht" "sexe" "genero" "genere" "google shopping gender";
    COUNTRY "country": "country code" "market" "land" "pays" "pais" "paese";
    IMAGE "image": "image url" "image link" "picture" "picture url" "photo" "bild" "bild url"
        "images" "base image";
    SEASON "season": "season code" "saison" "temporada" "stagione" "seizoen";
    EXIT_DATE "exit date": "out date" "off sale date" "end of life" "end of season" "auslaufdatum";
    STORE "store": "store id" "store name" "store no" "location" "warehouse" "branch" "plant"
        "storage location" "filiale" "lager" "lagerort" "werk" "magasin" "tienda" "negozio" "werks";
    AVAILABILITY "availability": "in stock";
    PRICE_UNIT "price unit": "per" "preiseinheit" "peinh" "pe" "kpein";
    SALE_FLAG "on sale": "sale active" "promo active" "sale enabled" "is on sale" "aktion aktiv";
    SALE_PERIOD "sale price effective date": ;
    SALE_START "sale start": "sale start date" "date sale price starts" "special price from date"
        "promo start" "promo start date" "promotion start" "markdown date" "markdown start" "md date"
        "effective date" "effective from" "valid from" "start date" "gultig von" "gultig ab"
        "aktion von" "aktionsbeginn" "debut promo" "sale starts" "sale from" "from" "von";
    SALE_END "sale end": "sale end date" "date sale price ends" "special price to date"
        "promo end" "promo end date" "promotion end" "markdown end" "effective to" "valid to"
        "valid until" "end date" "gultig bis" "aktion bis" "aktionsende" "fin promo" "sale ends" "sale to"
        "sale until" "expires" "expiry" "to" "until" "bis";

    CURRENCY "currency": "currency code" "wahrung" "waehrung" "devise" "moneda" "valuta" "crcy" "konwa"
        "waers";
    SALE_PRICE "sale price": "markdown price" "md price" "special price" "promo price" "offer price"
        "promotional price" "discount price" "discounted price" "reduced price" "clearance price"
        "aktionspreis" "angebotspreis" "sonderpreis" "reduzierter preis" "rotpreis" "prix solde"
        "prix promo" "prix remise" "precio rebajado" "precio oferta" "prezzo scontato" "actieprijs";
    CURRENT_PRICE "current price": "selling price" "sales price" "current selling price" "now price" "now"
        "current retail" "current retail price" "aktueller preis" "prix actuel" "precio actual";
    PRICE "price": "unit price" "variant price" "preis" "vk" "vk preis" "vk brutto" "preis brutto"
        "bruttopreis" "verkaufspreis brutto" "prix ttc" "price incl vat" "verkaufspreis" "prix"
        "prix de vente" "precio" "prezzo" "prijs" "preis je stuck" "stuckpreis" "kbetr";
    LIST_PRICE "list price": "retail price" "regular price" "full price" "normal price"
        "listenpreis" "normalpreis" "regularer preis" "prix normal" "prezzo di listino";
    ORIGINAL_PRICE "original price": "compare at price" "variant compare at price" "was price" "was"
        "old price" "initial price" "original retail" "original retail price" "streichpreis"
        "originalpreis" "alter preis" "prix initial" "prix barre" "precio original";
    RECOMMENDED_PRICE "rrp": "msrp" "uvp" "recommended retail price" "prix conseille";
    COST "cost": "unit cost" "cost price" "purchase price" "ek" "ek preis" "einkaufspreis" "kosten"
        "ek netto" "einkaufspreis netto" "cout" "prix d achat" "coste" "costo" "landed cost"
        "cost per item" "cost of goods sold" "cogs" "einstandspreis";
    STOCK "stock": "inventory" "quantity" "qty" "stock qty" "stock quantity" "on hand" "bestand"
        "lagerbestand" "existencias" "giacenza" "voorraad" "stock on hand" "soh" "qty on hand"
        "inventory quantity" "variant inventory qty" "frei verwendbar" "unrestricted" "labst";
}

/// The columns that name one of our products and its country, in any file.
pub const PLACE: [Wanted<'static>; 2] = [ID, COUNTRY];

/// The columns that say what a product or an offer is.
pub(crate) const DESCRIBING: [Wanted<'static>; 12] =
    [ID, NAME, DESCRIPTION, BRAND, GTIN, MPN, CATEGORY, STYLE, COLOUR, SIZE, GENDER, COUNTRY];

/// The other columns of which a file has one for all countries.
pub(crate) const FURTHER: [Wanted<'static>; 10] = [
    IMAGE,
    SEASON,
    EXIT_DATE,
    STORE,
    AVAILABILITY,
    PRICE_UNIT,
    SALE_FLAG,
    SALE_PERIOD,
    SALE_START,
    SALE_END,
];

/// What a column of terms holds. The prices stand in the order in which one overrides another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Measure {
    SalePrice,
    CurrentPrice,
    Price,
    ListPrice,
    OriginalPrice,
    RecommendedPrice,
    Cost,
    Stock,
    Currency,
}

impl Measure {
    pub(crate) const TITLES: [(Self, Wanted<'static>); 9] = [
        (Self::SalePrice, SALE_PRICE),
        (Self::CurrentPrice, CURRENT_PRICE),
        (Self::Price, PRICE),
        (Self::ListPrice, LIST_PRICE),
        (Self::OriginalPrice, ORIGINAL_PRICE),
        (Self::RecommendedPrice, RECOMMENDED_PRICE),
        (Self::Cost, COST),
        (Self::Stock, STOCK),
        (Self::Currency, CURRENCY),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::TITLES[self as usize].1.name
    }

    pub(crate) fn is_price(self) -> bool {
        self < Self::Cost
    }
}

/// A column of terms, such as `Price DE (EUR)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub(crate) measure: Measure,
    pub(crate) country: Option<&'static str>,
    pub(crate) currency: Option<&'static str>,
}

impl Term {
    pub(crate) fn parse(title: &str) -> Option<Self> {
        // Neither is of India or Norway.
        if is_named(AVAILABILITY, title) || title.trim_end_matches('.').ends_with(" No") {
            return None;
        }
        let title = fold(title).replace('€', " eur").replace('£', " gbp");
        let mut parts: Vec<&str> = words(&title).collect();
        let stated = parts.iter().position(|part| currency(part).is_some() && *part != "all");
        let currency = stated.and_then(|at| {
            // In "price in EUR", "in" is not India.
            let from = at - usize::from(at > 0 && parts[at - 1] == "in" && parts[at] != "inr");
            parts.drain(from..=at).next_back().and_then(currency)
        });
        let (first, last) = (parts.split_first()?, parts.split_last()?);
        let qualified =
            [last, first].map(|(code, rest)| country(code).map(|code| (rest, Some(code))));
        let mut readings = [Some((&parts[..], None))].into_iter().chain(qualified).flatten();
        readings.find_map(|(rest, country)| {
            let rest = rest.concat();
            let named = |(_, wanted): &(_, Wanted<'_>)| is_named(*wanted, &rest);
            let (measure, _) = Measure::TITLES.into_iter().find(named)?;
            Some(Self { measure, country, currency })
        })
    }
}

pub(crate) fn is_named(wanted: Wanted<'_>, title: &str) -> bool {
    let title = squash(title);
    wanted.names().any(|name| squash(name) == title)
}

/// What a title that is not known may say about what we sell at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    /// It may be the selling price.
    Price,
    /// It may have to be taken off the price.
    Discount,
}

impl Hint {
    pub(crate) fn of(title: &str) -> Option<Self> {
        const PRICES: &str = "price preis prix precio prezzo prijs pris vk retail";
        const REDUCED: &str = "sale special promo clearance now offer ticket md md1 md2 md3 csp reduziert \
            aktion soldes aanbieding rebaja rebajas oferta saldo saldi";
        const DISCOUNTS: &str =
            "discount markdown reduction rabatt remise descuento sconto korting";
        const OTHERS: &str = "cost purchase buying buy supplier wholesale trade transfer achat \
            einkaufspreis net netto nettopreis ex excl ht competitor min minimum max maximum floor \
            lowest map per unit grundpreis shipping date id days rank units qty group code band point moving";
        let title = fold(title);
        let has = |list: &str, fits: fn(&str, &str) -> bool| {
            words(&title).any(|word| list.split(' ').any(|known| fits(word, known)))
        };
        let ends: fn(&str, &str) -> bool = |word, known| word.ends_with(known);
        let is: fn(&str, &str) -> bool = |word, known| word == known;
        match has(OTHERS, is) {
            true => None,
            false if has(PRICES, ends) || has(REDUCED, is) => Some(Self::Price),
            false => (has(DISCOUNTS, ends) || has("off disc", is)).then_some(Self::Discount),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_may_name_a_country_and_a_currency() {
        for (title, measure, country, currency) in [
            ("price_de", Measure::Price, Some("DE"), None),
            ("UK Cost Price (£)", Measure::Cost, Some("GB"), Some("GBP")),
            ("Preis in EUR", Measure::Price, None, Some("EUR")),
            ("Prix de vente FR", Measure::Price, Some("FR"), None),
            ("VK brutto DE", Measure::Price, Some("DE"), None),
            ("EK (netto)", Measure::Cost, None, None),
            ("Bestand [AT]", Measure::Stock, Some("AT"), None),
            ("MD Price", Measure::SalePrice, None, None),
            ("Compare-at price", Measure::OriginalPrice, None, None),
        ] {
            assert_eq!(Term::parse(title), Some(Term { measure, country, currency }), "{title}");
        }
        for title in ["price ex VAT", "VK netto", "DE", ""] {
            assert_eq!(Term::parse(title), None, "{title}");
        }
    }
}
