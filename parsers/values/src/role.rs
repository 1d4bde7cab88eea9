//! What the words around an amount say that it is.

use crate::{Phrases, Words};

/// What an amount is, by its label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// No label says.
    #[default]
    Unlabelled,
    /// What is paid today: "now", "our price".
    Selling,
    /// What it cost before, or elsewhere: "was", "RRP".
    Regular,
    /// The price before tax.
    BeforeTax,
    /// What only some pay: members, or holders of a card or code.
    Member,
    /// The price of a measure, or of one among many: "per 100 ml".
    PerMeasure,
    /// A part payment: "per month", "deposit".
    Instalment,
    /// The lowest price of the last 30 days.
    LowestRecent,
    /// A difference: "save", "off", "supplement".
    Difference,
    /// A charge or threshold for delivery.
    Delivery,
    /// The cost of something else: the whole cart, a warranty, a used copy.
    Unrelated,
}

/// What one price buys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// "per person", "p. P."
    Person,
    /// "per room"
    Room,
}

static SELLING: Phrases = Phrases::new(
    "now, sale, sale price, our price, your price, special price, current price, offer price
    deal price, final price, today, you pay, discounted price, price with discount, web price
    online price, internet price, onlinepreis, prix web, precio internet, prezzo online
    jetzt, unser preis, ihr preis, sonderpreis, angebotspreis, aktionspreis, aktueller preis
    maintenant, notre prix, prix special, prix reduit, prix solde, prix actuel, ahora
    precio especial, precio de oferta, precio actual, nuestro precio, ora, prezzo speciale
    prezzo scontato, prezzo attuale, agora, por apenas, preco promocional, nu, onze prijs
    huidige prijs, teraz, cena promocyjna, nasza cena, aktualna cena, nase cena, nasa cena
    akcni cena, akcios ar, indirimli, simdi, цена со скидкой, новая цена, наша цена, 特價, 特价
    現價, 现价, 優惠價, 促销价, 特価, 할인가, 판매가, sales price, promo price
    non member, non members, non member price, nonmember*, без карты, precio oferta, precio final, prix final, prezzo finale, cena po sleve, cena po zlave, pret nou
    akcijska cijena, kampanjpris, tilbudspris, tarjoushinta, ціна зі знижкою, τελικη τιμη
    gia ban, gia khuyen mai, الآن",
);
static REGULAR: Phrases = Phrases::new(
    "was, rrp, msrp, srp, mrp, m r p, r r p, list price, list, regular price, regular, reg, retail
    retail price, original price, originally, orig, old price, previous price, previously
    normally, compare at, compare, usually, instead of, before, market price, recommended price
    don t pay, statt, anstatt, uvp, avp, vorher, bisher, ehemals, streichpreis, listenpreis
    alter preis, normalpreis, regularer preis, normaler preis, ursprunglich*, unverbindliche
    au lieu de, avant, ancien prix, prix conseille, prix public, prix normal, prix habituel
    prix initial, prix de reference, pvc, antes, precio habitual, precio normal, precio anterior
    precio original, precio regular, pvpr, precio de lista, invece di, anziche, prima, listino
    prezzo originale, prezzo consigliato, preco normal, preco original, preco anterior
    adviesprijs, normale prijs, oude prijs, normaal, oorspronkelijke prijs, ord pris, ordinarie
    tidigare, rek pris, forpris, normalpris, vejl, veil, normaalihinta, ovh, cena regularna
    cena katalogowa, stara cena, poprzednia cena, bezna cena, puvodni cena, puvodne, povodna cena
    pred slevou, doporucena cena, eredeti ar, pret vechi, prp, yerine, eski fiyat*, liste fiyat*
    piyasa fiyat*, старая цена, обычная цена, стара ціна, вместо, αρχικη τιμη, 通常価格, 定価
    原价, 原價, 정가, 定價, 定价, 建議售價, 市價, 市场价, 希望小売価格, 参考価格, 소비자가
    typical price, comp value, comparable value, ticketed price, prix barre, prix d origine
    prezzo di listino, precio lista, precio sugerido, preco sugerido, preco de tabela, pvp recomendado
    cena sugerowana, cena pierwotna, pred zlavou, redovna cijena, stara cijena, listaar, regi ar
    pret initial, ennen, iprasta kaina, tavahind, цена без скидки, розничная цена, стара цена
    προτεινομενη, gia thi truong, gia niem yet, gia goc, harga normal, ราคาปกติ, قبل, بدلا من",
);
static BEFORE_TAX: Phrases = Phrases::new(
    "ex vat, exc vat, excl vat, excluding vat, without vat, plus vat, ex tax, excl tax, exc tax
    tax excl*, excluding tax, ex gst, excl gst, netto, nettopreis, zzgl mwst, zzgl # % mwst
    zzgl ust, exkl mwst, ohne mwst, ht, hors taxe*, sin iva, iva no incluido, iva esclusa
    iva escl, sem iva, s / iva, excl btw, ex btw, exclusief btw, exkl moms, ekskl moms, ex moms
    eks mva, alv # %, bez dph, bez vat, bez pdv, fara tva, kdv haric, без ндс, без налога
    without tax, before tax, ex iva, mas iva, senza iva, netto ar, uten mva, uden moms, veroton
    be pvm, bez pvn, bez ddv, 税抜価格, 本体価格, без ддс, без пдв, χωρισ φπα, 税抜, 税別",
);
static MEMBER: Phrases = Phrases::new(
    "member, members, member price, club price, loyalty price, vip price, with card, with code
    with coupon, subscribe, subscribe and save, subscribe save
    subscription, auto restock, after code, after discount code, trade price
    # or more, ab # stuck, ab # stk
    # pcs or more, wholesale, mitglied*, clubpreis, mit code, mit gutschein, mit kundenkarte
    prix membre, prix adherent, prix club, avec le code, socios, precio socio, con tarjeta
    con cupon, prezzo soci, con codice, no boleto, no pix, via pix, com cupom, ledenprijs
    medlem*, klubpris, jasenhinta, z kodem, cena klubowa, s kodem, uyelere, uye fiyat*, havale
    when you use, when you buy, using code, with promo code, with discount code, mit dem code
    loyalty, clubcard, carte fidelite, carte de fidelite, carta fedelta, klantenkaart, lojalumo
    s kartou, ar karti, kliendikaardiga, uz karticu, avec code, con el codigo, при оплате, с картой, con transferencia, pagando con, by bank transfer, bei vorkasse, avec la carte, con carta
    com cartao, met kortingscode, z karta, w aplikacji, after coupon, after rebate, with trade in
    auto ship, autodelivery, auto replenish, repeat delivery, sparabo, spar abo, im abo
    trade in, auto delivery, autoship, по карте, по промокоду, оптовая, оптом, 会員, 会员, 會員",
);
static MEASURE_LABEL: Phrases = Phrases::new(
    "grundpreis, # kg, # l, # liter, # g, # ml, price per kg, price per litre, price per liter
    prix au kilo, prix au kg, prix au litre, precio por kilo, precio por litro, prezzo al kg
    jamforpris, jmf, kilopris, literpris, cena jednostkowa, merna cena, jednotkova cena, egysegar",
);
static MEASURES: Phrases = Phrases::new(
    "kg, kilo*, g, gr, gram*, mg, l, lt, ltr, litr*, liter*, ml, cl, m, cm, mm, qm, meter*, metre*
    metro*, oz, fl oz, ounce*, lb, lbs, ft, sq, sqm, foot, inch*, wash, serving, count, night, nacht
    nuit, noche, notte, noite, кг, г, л, мл, м",
);
static PER: Phrases = Phrases::new("/, per, pro, je, par, por, al, a, le, za, pr, за, ανα");
static PERIODS: Phrases = Phrases::new(
    "month, mo, mth, week, wk, fortnight, monat, mois, mes, mese, maand, mnd, man, manad, md, kk
    mies*, mesic, mesiac, ho, luna, ay, мес*, міс*, μηνα",
);
static INSTALMENT: Phrases = Phrases::new(
    "monthly, p / m, pm, instalment*, installment*, payments of, payments, pay in #, interest free
    deposit, finance, financing, afterpay, klarna, clearpay,  monatlich*, mtl
    raten, monatsrate*, anzahlung, finanzierung, mensualite*, # fois, acompte, cuota*, plazos
    mensual*, meses, rate da, rate di, acconto, parcela*, sem juros, termijnen, aanbetaling
    delbetal*, rata, raty, rat, splatk*, taksit*, рассрочк*, кредит*, δοσεισ, 分期
    分割払, 할부, down payment, due today, due now, due at signing, secure your, reserve your, reserve for
    reserve from, reserve now for, reserve with, hold your, hold for, to secure, to reserve
    pay the rest, balance later, anticipo, caparra, arrhes, zaliczk*, depositum, handpenning",
);
/// What an amount that reserves a place is followed by, even some words later.
static REST_LATER: Phrases = Phrases::new(
    "pay the rest, pay the balance, pay the remainder, the rest later, balance later, balance due
    rest spater, restzahlung, le solde, el resto, il saldo",
);
static FOR_PARTY: Phrases = Phrases::new(
    "for # adults, for # people, for # persons, for # guests, for # travellers, for # travelers
    for two, for both, per couple, total for #, fur # personen, fur # erwachsene, fur zwei
    pour # personnes, pour # adultes, pour deux, para # personas, para # adultos, per # persone
    per # adulti, voor # personen, voor # volwassenen",
);
static LOWEST_RECENT: Phrases = Phrases::new(
    "lowest price in, lowest price of, lowest price from, lowest recent, last lowest, last # days
    # day low*, # day best, # days before, niedrigster, gunstigster preis der, # tage bestpreis
    letzten # tage*, prix le plus bas, # derniers jours, precio mas bajo, ultimos # dias
    prezzo piu basso, ultimi # giorni, preco mais baixo, laagste prijs, lagsta pris, laveste pris
    alin hinta, najnizsza cena, # dni przed, nejnizsi cena, najnizsia cena, najniza cijena
    legalacsonyabb, cel mai mic pret, en dusuk fiyat*, son # gun*",
);
static DIFFERENCE_BEFORE: Phrases = Phrases::new(
    "save, saving, savings, discount, supplement, surcharge, cashback, earn, coupon, voucher
    sparen, spare, sparst, ersparnis, rabatt, zuschlag, aufpreis, pfand, gutschein, economi*
    remise, reduction, eco part*, ecotaxe, ahorr*, descuento, suplemento, risparmi*, sconto
    supplemento, desconto, poupe, bespaar*, korting, voordeel, toeslag, spar, spara, saasta*
    oszczedz*, rabat, usetr*, sleva, zlava, megtakarit*, kedvezmeny, kazanc*, tasarruf, экономи*
    tiet kiem, hemat, ประหยัด, وفر, خصم, 节省, 적립금, скидка, выгода, знижка, бонус*, κερδοσ",
);
static DIFFERENCE_AFTER: Phrases = Phrases::new(
    "off, discount, saving, savings, saved, cashback, coupon, voucher, credit, gift card, rabatt
    gespart, sparen, gunstiger, pfand, gutschein, de remise, de reduction, d economie, d eco*
    offerts, de descuento, dto, di sconto, de desconto, korting, taniej, indirim, скидк*",
);
static DELIVERY: Phrases = Phrases::new(
    "shipping, delivery, postage, free over, free above, freight, orders, order over, spend
    purchases, versand*, bestellwert, lieferung, livraison, frais de port, d achat*, envio*
    pedidos, compras, spedizion*, ordini, frete, portes, verzend*, bezorg*, bestellingen, frakt*
    fragt, toimitus*, dostaw*, wysylk*, doprav*, postovne, szallitas*, livrare, kargo*, доставк*
    courier, parcel locker, pickup point, kurier*, paczkomat*, coursier, point relais, corriere
    mensajeria, kuryr*, futar*, курьер*, самовывоз, заказ от, заказе от, μεταφορικα, 送料, 運費, 运费, 配送, 宅配, 郵資, 邮费, 배송비, ongkir
    ongkos kirim, van chuyen, شحن, الشحن, משלוח",
);
/// Labels of a price that has the delivery in it.
static DELIVERED: Phrases = Phrases::new(
    "price with shipping, price with delivery, price incl shipping, price incl delivery
    price including shipping, price including delivery, preis inkl versand*",
);
/// These count only as the whole label, since "free samples" is a badge.
static SAMPLE: Phrases = Phrases::new(
    "sample, samples, sample price, order a sample, swatch, swatches, muster, musterpreis, echantillon",
);
static UNRELATED: Phrases = Phrases::new(
    "subtotal, sub total, cart total, basket total, order total, your cart, your basket
    minimum order, min order, protection plan, extended warranty, insurance, gift wrap*
    gift cards from, used from, refurbished from, zwischensumme, mindestbestellwert
    garantieverlangerung, geschenkverpackung, gebraucht ab, sous total, minimum de commande
    extension de garantie, emballage cadeau, d occasion a partir de, pedido minimo, compra minima
    garantia extendida, garantia estendida, subtotale, ordine minimo, confezione regalo, subtotaal
    cadeauverpakking, ara toplam, sepet toplami, минимальный заказ, минимальная сумма
    next bid, next minimum bid, minimum bid, min bid, bid increment, buyer s premium, nachstes gebot
    mindestgebot, enchere suivante, worth, valued at, im wert von, d une valeur de, por valor de
    del valore di, t w v, o wartosci, v hodnote, rent for, rent from, open box, open box from
    pre owned from, tax amount, vat amount, installation, assembly, montage, approx, approximately
    local payment, local fee, local fees, kitty, tourist tax, city tax, resort fee, booking fee
    zahlung vor ort, kurtaxe, paiement sur place, pago local, cassa comune",
);
/// What several cost together: "2 for".
static SEVERAL: Phrases =
    Phrases::new("# for, # fur, # pour, # por, # voor, # za, # stuck fur, # al prezzo di");
static TIMES: Phrases = Phrases::new("# x, # x de, # x di, # x sem juros de");
static THRESHOLD: Phrases = Phrases::new(
    "over, above, from, of, orders, ab, uber, des, de, da, vanaf, boven, od, nad, powyzej, peste
    от, від, свыше",
);
pub(crate) static FREE: Phrases = Phrases::new(
    "free, gratis, kostenlos*, kostenfrei*, versandkostenfrei*, gratuit*, offert*, fri, darmow*
    zdarma, ingyenes, ucretsiz, bedava, бесплатн*, безкоштовн*",
);
/// The word for "price".
pub static PRICE: Phrases = Phrases::new(
    "price*, preis*, prix, precio*, prezzo, preco, preu, prijs, pris, hinta, hind, kaina, cena
    cijena, pret, fiyat*, harga, gia, цена, ціна, стоимость, τιμη, 価格, 价格, 售价, 판매가
    السعر, מחיר, 價格, 售價, 特價, 特价, 販売価格, 가격, ราคา, قیمت",
);
static FROM: Phrases = Phrases::new(
    "from, fr, starting at, starts at, start at, as low as, ab, des, a partir de, a partir da
    desde, da, a partire da, vanaf, v a, fran, fra, alkaen, alk, od, de la, nuo, alates, от, від
    απο, from only, from just, ab nur, ab ca",
);
static FROM_AFTER: Phrases = Phrases::new(
    "and up, onwards, tol, dan baslayan, den baslayan, dan itibaren, den itibaren, から, より, 起",
);
static PERSON: Phrases = Phrases::new(
    "pp, p p, pps, p / p, per person, / person, per adult, / adult, per guest, per pax, / pax
    / pers, pro person, pro pers, je person, par personne, par pers, / personne, por persona
    / persona, a persona, per persona, por pessoa, per persoon, pr person, pr pers, / hlo
    / henkilo, / os, / osob*, za osob*, / fo, kisi basi*, de persoana, за человека, / чел*
    за особу, ανα ατομο",
);
static ROOM: Phrases = Phrases::new(
    "per room, / room, per cabin, pro zimmer, / zimmer, pro kabine, par chambre, / chambre
    por habitacion, a camera, per camera, por quarto, per kamer, per rum, za pokoj, oda basi*
    за номер",
);
/// Things that are counted. A number before one of them is not money.
static COUNTED: Phrases = Phrases::new(
    "%, x, left, seat*, place*, platz*, plaza*, posti, adult*, child*, person*, people, guest*
    day*, night*, tag, tage*, nacht*, jour*, nuit*, dia, dias, noche*, giorn*, nott*, review*
    star*, item*, pcs, pieces, stuck, year*, hour*",
);

impl Role {
    /// The role that a label gives the amount after it, judging by the words from `start` on.
    pub(crate) fn before(words: &Words, start: usize) -> Self {
        let text = words.as_str();
        if text.is_empty() {
            return Self::Unlabelled;
        }
        // The last of the phrases, if no more than `reach` words stand between it and the amount.
        let within = |phrases: &Phrases, reach: usize| {
            let found = phrases.find_all(words).filter(|found| found.start >= start);
            let last = found.map(|found| (found.end, found.len())).max();
            last.filter(|&(end, _)| text[end..].matches(' ').count() <= reach)
        };
        let last = |phrases| within(phrases, 4);
        if within(&LOWEST_RECENT, usize::MAX).is_some() {
            return Self::LowestRecent;
        }
        if SAMPLE.contain(words) {
            return Self::Unrelated;
        }
        // "Free shipping" is a badge, unless the amount is its threshold.
        let delivery = last(&DELIVERY)
            .filter(|_| THRESHOLD.end(words) || !FREE.occur_in(words))
            .filter(|_| !DELIVERED.end(words));
        let measure =
            within(&MEASURE_LABEL, 0).filter(|_| start > 0 || MEASURE_LABEL.contain(words));
        // "Save 20%" has its own number, and a "discount price" is a price.
        let difference = within(&DIFFERENCE_BEFORE, 2)
            .filter(|&(end, _)| !text[end..].contains('%') && !PRICE.occur_in(words));
        // A larger number is more likely part of the product's name.
        let is_count = |count: &u32| (2..=24).contains(count);
        let several = within(&SEVERAL, 0).filter(|_| words.numbers().last().is_some_and(is_count));
        let labels = [
            (last(&REGULAR), Self::Regular),
            (within(&BEFORE_TAX, 1), Self::BeforeTax),
            (last(&MEMBER).or(several), Self::Member),
            (measure, Self::PerMeasure),
            (within(&INSTALMENT, 2).or(within(&TIMES, 0)), Self::Instalment),
            (difference, Self::Difference),
            (delivery, Self::Delivery),
            (within(&UNRELATED, 0), Self::Unrelated),
            (last(&SELLING), Self::Selling),
        ];
        // The nearest label counts, and of two that end together, the longer.
        let nearest = labels.into_iter().filter_map(|(found, role)| Some((found?, role)));
        nearest.max_by_key(|label| label.0).map_or(Self::Unlabelled, |label| label.1)
    }

    /// The role that the first words after an amount give it, and where those words end.
    pub(crate) fn after(words: &Words) -> Option<(Self, usize)> {
        if words.as_str().is_empty() {
            return None;
        }
        if let Some(per) = PER.end_from(words, 0) {
            let counted = words.as_str()[per..].starts_with(" # ");
            let noun = per + if counted { 3 } else { 1 };
            let measure = MEASURES.end_from(words, noun).map(|end| (Self::PerMeasure, end));
            let period = || PERIODS.end_from(words, noun).map(|end| (Self::Instalment, end));
            if let Some(found) = measure.or_else(period) {
                return Some(found);
            }
        }
        if REST_LATER.find(words).is_some_and(|found| found.start < 16) {
            return Some((Self::Instalment, words.as_str().len()));
        }
        // "(5% off) with auto-delivery"
        let is_condition = |found: std::ops::Range<usize>| {
            found.start < 24
                && ["with ", "mit ", "avec ", "con "]
                    .iter()
                    .any(|with| words.as_str()[..found.start].ends_with(with))
        };
        if MEMBER.find_all(words).any(is_condition) {
            return Some((Self::Member, words.as_str().len()));
        }
        static TIMES_AFTER: Phrases = Phrases::new("x #");
        if TIMES_AFTER.contain(words) && words.numbers().first() > Some(&1) {
            return Some((Self::Instalment, words.as_str().len()));
        }
        static UNRELATED_AFTER: Phrases = Phrases::new("local payment, payable locally, vor ort");
        static REGULAR_AFTER: Phrases = Phrases::new("rrp, msrp, uvp, yerine, helyett, value");
        [
            (&BEFORE_TAX, Self::BeforeTax),
            (&MEMBER, Self::Member),
            (&INSTALMENT, Self::Instalment),
            (&DIFFERENCE_AFTER, Self::Difference),
            (&DELIVERY, Self::Delivery),
            (&UNRELATED_AFTER, Self::Unrelated),
            (&REGULAR_AFTER, Self::Regular),
        ]
        .into_iter()
        .find_map(|(phrases, role)| Some((role, phrases.end_from(words, 0)?)))
    }

    /// The role that `label` gives an amount that stands after it, elsewhere on a page.
    pub fn of_label(label: &Words) -> Self {
        match Self::before(label, 0) {
            Self::Unlabelled if FOR_PARTY.occur_in(label) && Unit::named_in(label).is_none() => {
                Self::Member
            }
            role => role,
        }
    }

    /// The role that `words` give an amount that stands just before them, elsewhere on a page.
    pub fn of_suffix(words: &Words) -> Self {
        Self::after(words).map_or(Self::Unlabelled, |found| found.0)
    }

    /// Whether an amount in this role can be what anyone pays.
    pub fn can_be_price(self) -> bool {
        matches!(self, Self::Unlabelled | Self::Selling)
    }
}

impl Unit {
    /// The unit that the words name.
    pub fn named_in(words: &Words) -> Option<Self> {
        PERSON
            .occur_in(words)
            .then_some(Self::Person)
            .or(ROOM.occur_in(words).then_some(Self::Room))
    }
}

/// Whether the words on either side call an amount the lowest of several.
pub(crate) fn says_from(before: &Words, after: &Words) -> bool {
    FROM.end(before) || FROM_AFTER.begin(after)
}

/// Whether the words on either side call an amount the total for several people. Words before
/// another amount may be about that one.
pub(crate) fn is_for_party(before: &Words, after: &Words, has_next: bool) -> bool {
    FOR_PARTY.end(before) || FOR_PARTY.begin(after) && !(has_next && FOR_PARTY.contain(after))
}

/// Whether a number before these words is a count or a measure.
pub(crate) fn is_quantity(after: &Words) -> bool {
    COUNTED.begin(after) || MEASURES.begin(after)
}
