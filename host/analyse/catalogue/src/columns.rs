//! The names that merchandisers give their columns.

use pricetrail_model::text::{fold, squash, words};
use pricetrail_sheet::Wanted;

macro_rules! columns {
    ($($constant:ident $name:literal: $($spelling:literal)*;)+) => {$(
        pub(crate) const $constant: Wanted<'static> = Wanted { name: $name, spellings: &[$($spelling),*] };
    )+};
}

columns! {
    ID "id": "offer id" "product id" "sku" "item id" "article id" "article number" "article no"
        "item number" "item no" "item code" "product code" "product number" "variant sku"
        "artikelnummer" "artikelnr" "art nr" "reference" "ref" "referencia" "codice";
    NAME "name": "product name" "title" "product title" "item name" "article name" "bezeichnung"
        "artikelbezeichnung" "artikelname" "produktname" "nom" "libelle" "designation" "nombre"
        "nome" "naam" "product" "item description" "product description" "description";
    DESCRIPTION "description": "product description" "beschreibung" "descripcion" "descrizione";
    BRAND "brand": "brand name" "manufacturer" "marke" "hersteller" "marque" "marca" "merk";
    GTIN "gtin": "ean" "upc" "barcode" "gtin13" "gtin14" "ean13" "ean code" "gtin ean" "ean gtin"
        "ean upc" "upc ean" "code ean" "code barres" "variant barcode" "ean nummer" "ean nr"
        "ean number" "ean no" "upc code" "gtin nummer" "strichcode";
    MPN "mpn": "manufacturer part number" "mfr part number" "mfr part no" "part number" "part no"
        "model number" "model no" "herstellernummer" "herstellerartikelnummer" "reference fabricant";
    CATEGORY "category": "product category" "product type" "kategorie" "warengruppe" "categorie" "categoria";
    STYLE "style": "style id" "style code" "style number" "style no" "item group id" "parent sku";
    COLOUR "colour": "color" "colour name" "color name" "farbe" "couleur" "colore" "kleur"
        "farbbezeichnung" "farbname" "coloris";
    SIZE "size": "grosse" "groesse" "taille" "talla" "taglia" "maat";
    GENDER "gender": "sex" "geschlecht" "sexe" "genero" "genere";
    COUNTRY "country": "country code" "market" "land" "pays" "pais" "paese";
    CURRENCY "currency": "currency code" "wahrung" "waehrung" "devise" "moneda" "valuta";
    PRICE "price": "selling price" "retail price" "current price" "unit price" "preis" "vk" "vk preis"
        "vk brutto" "preis brutto" "bruttopreis" "verkaufspreis brutto" "prix ttc" "price incl vat"
        "verkaufspreis" "prix" "prix de vente" "precio" "prezzo" "prijs";
    COST "cost": "unit cost" "cost price" "purchase price" "ek" "ek preis" "einkaufspreis" "kosten"
        "ek netto" "einkaufspreis netto" "cout" "prix d achat" "coste" "costo";
    STOCK "stock": "inventory" "quantity" "qty" "stock qty" "stock quantity" "on hand" "bestand"
        "lagerbestand" "existencias" "giacenza" "voorraad";
}

/// The columns that name one of our products and its country, in any file.
pub const PLACE: [Wanted<'static>; 2] = [ID, COUNTRY];

const COUNTRIES: &str = "\
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS \
    BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE \
    EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM \
    HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC \
    LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA \
    NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW \
    SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO \
    TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS XK YE YT ZA ZM ZW";

/// A code, then the country's names in English and its own languages.
const COUNTRY_NAMES: &str = "\
    AT austria osterreich oesterreich, AU australia, BE belgium belgie belgique belgien, CA canada, \
    CH switzerland schweiz suisse svizzera, CZ czechia czechrepublic cesko, DE germany deutschland, \
    DK denmark danmark, ES spain espana spanien, FI finland suomi, FR france frankreich, \
    GB uk unitedkingdom greatbritain, GR greece, HU hungary, IE ireland, IT italy italia italien, \
    LU luxembourg luxemburg, NL netherlands thenetherlands nederland niederlande, NO norway norge, \
    PL poland polska polen, PT portugal, RO romania, SE sweden sverige, US usa unitedstates";

const CURRENCIES: &str = "\
    EUR USD GBP CHF SEK NOK DKK PLN CZK HUF RON BGN ISK RSD BAM MKD ALL MDL UAH RUB TRY GEL KZT CAD \
    MXN BRL ARS CLP COP PEN UYU CRC DOP AUD NZD JPY CNY HKD TWD KRW SGD MYR THB IDR PHP VND INR PKR \
    BDT LKR AED SAR QAR KWD BHD OMR JOD ILS EGP MAD TND DZD ZAR NGN KES GHS";

/// The ISO 3166 code that `text` spells in any case, or that of a larger market that it names.
pub fn country(text: &str) -> Option<&'static str> {
    code(COUNTRIES, text).or_else(|| {
        let name = squash(text);
        let mut lines = COUNTRY_NAMES.split(", ").filter_map(|line| line.split_once(' '));
        lines.find(|(_, names)| names.split(' ').any(|known| known == name)).map(|(code, _)| code)
    })
}

/// The currency that stands beside an amount, as in `£30.00` or `30 CHF`.
pub fn currency_beside(amount: &str) -> Option<&'static str> {
    let parts = amount.split(|c: char| !c.is_alphabetic() && !matches!(c, '€' | '£'));
    parts.filter(|part| !part.is_empty()).find_map(currency)
}

/// The ISO 4217 code that `text` spells in any case, or that `€` or `£` stands for.
pub fn currency(text: &str) -> Option<&'static str> {
    code(
        CURRENCIES,
        match text {
            "€" => "EUR",
            "£" => "GBP",
            text => text,
        },
    )
}

fn code(list: &'static str, text: &str) -> Option<&'static str> {
    let at = list.find(&text.to_ascii_uppercase())?;
    list[at..]
        .split(' ')
        .next()
        .filter(|code| code.len() == text.len() && at % (code.len() + 1) == 0 && code.len() > 1)
}

/// A column of terms, such as `Price DE (EUR)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    /// The name of [`PRICE`], [`COST`], [`STOCK`] or [`CURRENCY`].
    pub(crate) measure: &'static str,
    pub(crate) country: Option<&'static str>,
    pub(crate) currency: Option<&'static str>,
}

impl Term {
    pub(crate) fn parse(title: &str) -> Option<Self> {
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
            let named = |wanted: &Wanted<'_>| wanted.names().any(|name| squash(name) == rest);
            let measure = [PRICE, COST, STOCK, CURRENCY].into_iter().find(named)?.name;
            Some(Self { measure, country, currency })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_may_name_a_country_and_a_currency() {
        for (title, measure, country, currency) in [
            ("price_de", "price", Some("DE"), None),
            ("UK Cost Price (£)", "cost", Some("GB"), Some("GBP")),
            ("Preis in EUR", "price", None, Some("EUR")),
            ("Prix de vente FR", "price", Some("FR"), None),
            ("VK brutto DE", "price", Some("DE"), None),
            ("EK (netto)", "cost", None, None),
            ("Bestand [AT]", "stock", Some("AT"), None),
        ] {
            assert_eq!(Term::parse(title), Some(Term { measure, country, currency }), "{title}");
        }
        for title in ["Old price", "price ex VAT", "VK netto", "DE", ""] {
            assert_eq!(Term::parse(title), None, "{title}");
        }
    }
}
