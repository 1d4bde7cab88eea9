//! Reads whether an offer can be bought, and how many are left.

use std::ops::Range;

use crate::date_tokens::month;
use crate::{Doubt, Locale, Phrases, Words};

/// Whether an offer can be bought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// It can.
    InStock,
    /// It can, and few are left.
    Limited,
    /// It cannot.
    OutOfStock,
    /// It can be ordered for later.
    Preorder,
    /// The seller must be asked.
    OnRequest,
    /// It will not take place.
    Cancelled,
}

/// Availability, and the number left where the text gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stock {
    /// Whether the offer can be bought.
    pub availability: Availability,
    /// Seats or items left.
    pub left: Option<u32>,
}

/// With no more than this many left, availability is limited.
const FEW: u32 = 5;

static CANCELLED: Phrases = Phrases::new(
    "cancelled, canceled, abgesagt, storniert, annule, annulee, cancelado, cancelada, annullato
    annullata, geannuleerd, installd, aflyst, avlyst, peruttu, odwolan*, zrusen*, torolve, anulat
    iptal edildi, отменен, отменена, скасовано, ακυρωθηκε",
);
static LIMITED: Phrases = Phrases::new(
    "limited, limited availability, limitedavailability, low stock, low in stock, few left
    few seats, few places, few spaces, last places, last seats, last items, last one
    almost sold out, almost full, nearly full, nearly sold out, almost gone, filling fast
    selling fast, only # left, only #, last #, wenige, restplatze, fast ausgebucht
    fast ausverkauft, nur noch, geringer bestand, dernieres places, derniers articles
    dernieres pieces, presque complet, plus que #, stock limite, stock faible, ultimas plazas
    ultimas unidades, pocas, solo quedan, ultimi posti, ultimi pezzi, pochi, solo #
    ultimos lugares, poucas, apenas #, bijna vol, bijna uitverkocht, laatste, beperkt*
    nog maar #, fa platser, fa kvar, fatal, fa pladser, fa plasser, fa igjen, ostatnie
    mala ilosc, posledni, utolso, stoc limitat, ultimele #, ultimul produs, son #, tukenmek uzere, sinirli, мало
    заканчивается, закінчується, 残りわずか",
);
static OUT_OF_STOCK: Phrases = Phrases::new(
    "out of stock, outofstock, oos, no stock, sold out, soldout, unavailable, notavailable
    has been sold, discontinued, fully booked, booked out, no availability
    no seats, cannot be ordered, cannot be purchased, not for sale, nicht bestellbar
    nelze objednat, nelze koupit, no places, no spaces, no longer, ausverkauft, ausgebucht
    vergriffen, ausgelistet, epuise*, rupture, indisponible*, complet
    victime de son succes, agotad*, sin stock, sin existencias, fuera de stock
    descatalogado, esaurit*, al completo, fuori produzione, esgotad*
    indisponivel, sem estoque, fora de estoque, sem stock, uitverkocht, volgeboekt, volzet
    slut i lager, slutsald*, tillfalligt slut, fullbokad, fullbokat, fullbooket
    utgatt, udsolgt, utsolgt, tomt pa lager, loppuunmyyty, loppu, niedostepn*, wyprzedan*
    brak w magazynie, brak towaru, brak na stanie, brak miejsc, chwilowy brak, vyprodan*
    vypredan*, nedostupn*, obsazeno, elfogyott, keszlethiany, betelt, stoc epuizat, epuizat
    indisponibil*, rasprodan*, razprodan*, isparduota, tukendi, tukenmistir, stok disi
    stokta yok, kontenjan dolu, нет в наличии, нет на складе, нет мест, распродан*, отсутствует
    недоступ*, закончился, снят с производства, снято с производства, немає, закінчився
    изчерпан*, εξαντλη*, het hang, stok habis, 在庫なし, 在庫切れ, 売り切れ, 品切れ, 完売, 缺货
    nicht auf lager, zurzeit vergriffen, hors stock, plus en stock, en reapprovisionnement
    sin disponibilidad, fuori stock, terminato, produto indisponivel, niet op voorraad, slut online
    restnoterad, ei varastossa, produkt wycofany, wycofany, prodej ukoncen, prodej skoncil
    predaj skoncil, predaj ukonceny, nema na stanju, nema na zalihi, ni na zalogi, stoc indisponibil
    otsas, izpardots, nav pieejams, nav noliktava, neturime, nera sandelyje, нет в продаже
    временно отсутствует, знято з виробництва, неналичен, tam het hang, ngung kinh doanh, habis
    สินคาหมด, نفد, نفدت, نفذت الكمية, 无货, 已下架, 補貨中, 販売終了, 일시품절, 售罄, 缺貨, 售完, 품절, غير متوفر, ناموجود, אזל",
);
/// These name stock that is not there yet.
static AWAITED: Phrases = Phrases::new(
    "in stock soon, available soon, available again soon, awaiting stock, bald verfugbar, bald wieder
    demnachst verfugbar, demnachst wieder, bientot disponible, bientot en stock, bientot de retour
    proximamente disponible, disponible proximamente, presto disponibile, disponivel em breve
    binnenkort leverbaar, binnenkort beschikbaar, binnenkort weer, snart i lager, snart pa lager
    wkrotce dostepn*, dostepny wkrotce, yakinda stok*, скоро в наличии",
);
static PREORDER: Phrases = Phrases::new(
    "pre order*, preorder*, pre sale, presale, back order*, backorder*, onbackorder, made to order
    vorbestell*, nachbestell*, precommande*, pre commande*, sur commande, preventa, pre venda
    bajo pedido, preordin*, su ordinazione, sob encomenda, voorbestel*, nabestel*, forhandsbok*
    forudbestil*, forhandsbestil*, bestallningsvara, ennakkotila*, przedsprzedaz, na zamowienie
    predobjedn*, na objednavku, elorendel*, precomanda, on siparis*, предзаказ*, под заказ
    під замовлення, передзамовлення, προπαραγγελια, 予約受付",
);
static ON_REQUEST: Phrases = Phrases::new(
    "on request, upon request, onrequest, on application, poa, enquire, inquire, call us, call for
    call to book, contact us, request a quote, auf anfrage, anfragen, sur demande, nous consulter
    nous contacter, bajo peticion, a peticion, consultar, su richiesta, sob consulta, op aanvraag
    pa forfragan, pa foresporsel, pa foresporgsel, na zapytanie, na dotaz, na vyzadani, na upit
    la cerere, talep uzerine, sorunuz, по запросу, уточняйте, за запитом, κατοπιν
    waitlist*, wait list*, waiting list, warteliste, liste d attente, lista de espera
    lista d attesa, wachtlijst, vantelista, venteliste",
);
static IN_STOCK: Phrases = Phrases::new(
    "in stock, instock, available, in store only, instoreonly, online only, onlineonly
    ready to ship, book now, bookable, add to cart, add to basket, add to bag
    buy now, auf lager, lagernd, lieferbar, verfugbar, vorratig, erhaltlich, buchbar, buchen
    versandfertig, freie platze, en stock, disponible*, reserver
    en existencia, hay existencias, reservar, disponibil*, in magazzino, prenota
    disponivel, disponiveis, em estoque, em stock, op voorraad, leverbaar, beschikbaar, boekbaar
    i lager, pa lager, tillganglig*, tilgjengelig, tilgaengelig, varastossa, saatavilla, dostepn*
    w magazynie, na stanie, wolne miejsca, skladem, skladom, na sklade, dostupn*, raktaron
    keszleten, in stoc, na zalihi, na zalogi, laos, stokta, stoklarda, mevcut, musait, в наличии
    на складе, есть, доступ*, в наявності, в наличност, наличен, διαθεσιμ*, con hang, tersedia
    dostupan, na stanju, raspolozivo, sandelyje, pieejams, достаточно, มีสินคา, 在庫あり, 有货, 现货, متوفر, במלאי",
);
/// A departure that is sure to run. One that is not is on sale all the same.
static GUARANTEED: Phrases = Phrases::new(
    "guaranteed, definite, garantiert*, gesichert*, durchfuhrungsgarantie, garanti, garantizad*
    garantit*, garantid*, gegarandeerd*, vertrekgarantie",
);
static ALMOST: Phrases =
    Phrases::new("almost, nearly, to be, until, fast, bientot, presque, casi, quasi, bijna");
static NOT_BEFORE: Phrases = Phrases::new(
    "not, no, isn t, nicht, kein*, non, pas, n est plus, nao, niet, geen, ej, inte, ikke, ei, nie
    brak, neni, nincs, nem, nu este, nije, ni, не, нет, няма, μη, δεν",
);
static NOT_AFTER: Phrases =
    Phrases::new("degil*, yok*, kalmad*, bulunmamakta*, no, nein, non, нет");
static COUNTS: Phrases = Phrases::new(
    "# left, # remaining, # available, # in stock, # seat*, # place*, # space*, # spot*, # item*
    # unit*, # piece*, # pcs, only #, last #, in stock #, noch #, # platz*, # freie*, # stuck
    # auf lager, # verfugbar, # vorratig, plus que #, reste #, # en stock, # disponib*, quedan #
    queda #, # plaza*, # posti, # pezzi, solo #, restam #, apenas #, # lugares, # vagas, nog #
    nog maar #, # plaatsen, # op voorraad, # plats*, # plads*, # plass*, # kvar, # i lager
    # paikka*, # miejsc*, # szt, # mist*, # ks, # hely, # locuri, son #, # kisilik, # koltuk
    # adet, осталось #, # мест*, # шт, # місц*",
);
/// Words that mean "no more" only when they are all that the text says.
static NONE_LEFT: Phrases = Phrases::new(
    "false, no, n, full, closed, sold, reserved, completo, vol, voll, slut, brak, dolu, yok, nein
    нет, verkauft, vendu, vendido, venduto, verkocht, sprzedane, продано",
);
static SOME_LEFT: Phrases = Phrases::new("true, yes, y, open, frei, ja, oui, si, var, да, много");

/// Reads a phrase ("Only 2 left"), a schema.org term, `true`, `false` or a bare count.
pub fn read_stock(text: &str) -> Result<Stock, Doubt> {
    let words = Words::of_identifier(text);
    // A negative count is what a shop has oversold.
    if words.as_str() == "#" && text.trim_start().starts_with('-') {
        return Ok(Stock { availability: Availability::OutOfStock, left: Some(0) });
    }
    let stock = Stock::in_words(&words).ok_or(Doubt::Absent("availability"))?;
    Ok(stock.as_bounded_in(text))
}

impl Stock {
    /// As [`read_stock`], for a text that is folded already.
    pub fn in_words(words: &Words) -> Option<Self> {
        let left = match words.as_str() {
            _ if words.numbers().is_empty() => None,
            "#" => words.numbers().first().copied(),
            _ => {
                let mut counts = COUNTS.find_all(words).filter(|found| !ends_date(words, found));
                counts.next().and_then(|found| words.number_in(found))
            }
        };
        let availability = match (stated(words), left) {
            (None | Some(Availability::InStock | Availability::Limited), Some(0)) => {
                Availability::OutOfStock
            }
            (None | Some(Availability::InStock), Some(..=FEW)) => Availability::Limited,
            (None, Some(_)) => Availability::InStock,
            (stated, _) => stated?,
        };
        Some(Self { availability, left })
    }

    /// Drops a count that `text` gives only as a lower bound: ">5 in stock", "5+ available".
    pub fn as_bounded_in(self, text: &str) -> Self {
        let is_bound = |left| {
            [format!(">{left}"), format!("> {left}"), format!("{left}+")]
                .iter()
                .any(|bound| text.contains(bound))
        };
        match self.left {
            Some(left) if self.availability == Availability::Limited && is_bound(left) => {
                Self { availability: Availability::InStock, left: None }
            }
            _ => self,
        }
    }
}

/// Whether the words call a departure guaranteed, or not guaranteed. Nothing if they do neither.
pub fn is_guaranteed(words: &Words) -> Option<bool> {
    let found = GUARANTEED.find(words)?;
    Some(!precedes(&NOT_BEFORE, words, found.start) && !precedes(&ALMOST, words, found.start))
}

/// Whether one of `phrases` ends at most two words before `at`: "nicht mehr online verfügbar".
fn precedes(phrases: &Phrases, words: &Words, at: usize) -> bool {
    phrases.find_all(words).any(|found| {
        words.as_str().get(found.end..at).is_some_and(|gap| gap.matches(' ').count() <= 3)
    })
}

/// Whether the number that opens `found` is the end of a date: "5 Jun 2027", "June 5".
fn ends_date(words: &Words, found: &Range<usize>) -> bool {
    let text = words.as_str();
    let mut before = text[..found.start].split_whitespace().rev();
    let Some(last) = before.next().filter(|_| text[found.start..].starts_with('#')) else {
        return false;
    };
    let is_month = last.len() >= 3 && month(last, Locale::default()).is_some();
    match words.number_in(found.clone()) {
        Some(1900..2200) => is_month || matches!(last, "#" | "/" | "de"),
        _ => is_month && before.next() != Some("#"),
    }
}

fn stated(words: &Words) -> Option<Availability> {
    let limited = LIMITED.find(words);
    // "Almost sold out" is not sold out.
    let is_out = |found: Range<usize>| limited.as_ref().is_none_or(|l| !l.contains(&found.start));
    if CANCELLED.occur_in(words) {
        Some(Availability::Cancelled)
    } else if PREORDER.occur_in(words) {
        Some(Availability::Preorder)
    } else if OUT_OF_STOCK.find_all(words).any(is_out)
        || AWAITED.occur_in(words)
        || NONE_LEFT.contain(words)
    {
        Some(Availability::OutOfStock)
    } else if ON_REQUEST.occur_in(words) {
        Some(Availability::OnRequest)
    } else if let Some(found) = IN_STOCK.find(words) {
        let negated = precedes(&NOT_BEFORE, words, found.start)
            || NOT_AFTER
                .find_all(words)
                .any(|not| not.start > found.end && not.end == words.as_str().len());
        Some(match (negated, limited) {
            (true, _) => Availability::OutOfStock,
            (false, Some(_)) => Availability::Limited,
            (false, None) => Availability::InStock,
        })
    } else if limited.is_some() {
        Some(Availability::Limited)
    } else {
        (SOME_LEFT.contain(words) || GUARANTEED.occur_in(words)).then_some(Availability::InStock)
    }
}
