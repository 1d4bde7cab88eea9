//! The readers, against tables of examples, the public price corpus and seeded noise.

#![allow(clippy::unwrap_used, clippy::print_stderr)]

use pricetrail_values::Availability::{
    Cancelled, InStock, Limited, OnRequest, OutOfStock, Preorder,
};
use pricetrail_values::*;

fn locale(tag: &str) -> Locale {
    tag.parse().unwrap_or_default()
}

fn visible(text: &str, tag: &str) -> Result<Price, Doubt> {
    read_price(text, Notation::Visible, locale(tag), None)
}

/// Checks every row before failing, so that one run shows all that is wrong.
fn check<const N: usize>(
    rows: [(&str, &str, &str); N],
    read: impl Fn(&str, &str) -> Option<String>,
) {
    let wrong = rows.iter().filter_map(|&(text, setting, expected)| {
        let found = read(text, setting).unwrap_or_default();
        (found != expected).then(|| format!("{text:?} ({setting}): {found:?}, not {expected:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn visible_prices() {
    let rows = [
        ("1.299", "de-DE", "1299"),
        ("1,299", "en-US", "1299"),
        ("1.299", "", "1299"),
        ("12.500 KWD", "", "12.5"),
        ("1 299,500 DT", "", "1299.5"),
        ("579.000 TND", "fr-TN", "579"),
        ("KD 1,250.500", "", "1250.5"),
        ("$1.2 million", "", "1200000"),
        ("2,5 Mio. €", "de", "2500000"),
        ("1,5 millones de euros", "es", "1500000"),
        ("€1.2 – 1.5 million", "", "1200000 to 1500000"),
        ("£25k", "", "25000"),
        ("₹45 lakh", "", "4500000"),
        ("1万2800円", "", "12800"),
        ("£1,798 for 2 adults, £899 per person", "", "899 Person"),
        ("1 299,00 kr", "sv", "1299.00"),
        ("1\u{202f}299,00\u{a0}€", "fr", "1299.00"),
        ("CHF 1'299.–", "de-CH", "1299"),
        ("₹1,29,999", "en-IN", "129999"),
        ("1.299,-", "", "1299"),
        ("1 299:-", "sv", "1299"),
        ("$ .75", "", "0.75"),
        ("Rs.75", "", "75"),
        ("68⁵⁰ €", "", "68.50"),
        ("35€99", "fr", "35.99"),
        ("35 €⁹⁹ TTC", "fr", "35.99"),
        ("١٢٩٫٥٠ د.إ", "", "129.50"),
        ("₺1.299,90", "tr", "1299.90"),
        ("2 adults from $1,450", "en-US", "from 1450"),
        ("ab 1.299 € p. P.", "de", "from 1299 Person"),
        ("1.299 TL'den başlayan fiyatlarla", "tr", "from 1299"),
        ("£90 per room", "en-GB", "90 Room"),
        ("49 – 79 €", "de", "49 to 79"),
        ("$49 to $79", "", "49 to 79"),
        ("$30 - 50% off", "", "30"),
        ("Was $59.90 Now $39.90", "", "39.90"),
        ("statt 59,90 € 39,90 €", "de", "39.90"),
        ("39,90 € UVP 59,90 €", "de", "39.90"),
        ("Save $20 $39.90", "", "39.90"),
        ("$39.90 Save $20", "", "39.90"),
        ("12,90 € (2,58 € / 100 ml)", "de", "12.90"),
        ("39,90 zł Najniższa cena z 30 dni: 29,90 zł", "pl", "39.90"),
        ("$1,200 or $100 per month", "", "1200"),
        ("$100/mo or $1,200", "", "1200"),
        ("€20 excl. VAT €24 incl. VAT", "", "24"),
        ("$25 + shipping", "", "25"),
        ("Livraison offerte 25 €", "", "25"),
        ("Save 20% $40 was $50", "", "40"),
        ("Free shipping over $49", "", ""),
        ("59,90 € 39,90 €", "de", ""),
        ("Only 2 left", "", ""),
        ("Sold out", "", ""),
        ("20% off", "", ""),
        ("03.04.2027", "de", ""),
        ("1234567890123456789 €", "", ""),
    ];
    check(rows, |text, tag| {
        let price = visible(text, tag).ok()?;
        let from = if price.from { "from " } else { "" };
        let max = price.max.map(|max| format!(" to {max}")).unwrap_or_default();
        let unit = price.unit.map(|unit| format!(" {unit:?}")).unwrap_or_default();
        Some(format!("{from}{}{max}{unit}", price.amount))
    });
}

#[test]
fn machine_prices() {
    let rows = [
        ("140.000", "", "140"),
        ("1.299", "", "1.299"),
        ("19.989999999999998", "", "19.99"),
        ("1.2995E3", "", "1299.5"),
        ("1.299,00", "", "1299.00"),
        ("12,99 €", "", "12.99"),
        ("0.00", "", ""),
        ("-5", "", ""),
        ("129900", "2", "1299.00"),
        ("5", "2", "0.05"),
        ("1299", "0", "1299"),
        ("12.99", "2", ""),
        ("0", "2", ""),
    ];
    check(rows, |text, minor| {
        let notation = minor.parse().map_or(Notation::Machine, Notation::Minor);
        Some(read_price(text, notation, locale("de-DE"), None).ok()?.amount.to_string())
    });
    assert_eq!("2879.2".parse::<Amount>(), "2879.20".parse());
}

#[test]
fn currencies() {
    let rows = [
        ("$5", "CAD", "CAD"),
        ("5 kr", "NOK", "NOK"),
        ("5 kr.", "DKK", "DKK"),
        ("¥5", "CNY", "CNY"),
        ("$5 USD", "CAD", "USD"),
        ("US $5", "CAD", "USD"),
        ("AUD $5", "CAD", "AUD"),
        ("5 €", "CHF", "EUR"),
        ("£5", "", "GBP"),
        ("5 TL", "", "TRY"),
        ("5 руб.", "", "RUB"),
        ("R 5", "ZAR", "ZAR"),
        ("$5", "EUR", ""),
        ("$5", "", ""),
        ("TOP 5", "", ""),
    ];
    check(rows, |text, site| {
        let (locale, site) = (Locale::default(), site.parse().ok());
        let beside = read_price(text, Notation::Visible, locale, site).ok()?.currency.ok();
        assert_eq!(beside, read_currency(text, locale, site).ok(), "{text}");
        Some(beside?.to_string())
    });
    assert_eq!(read_currency("kr", locale("sv"), None).unwrap().code(), "SEK");
    assert_eq!(read_currency(" eur ", Locale::default(), None).unwrap().code(), "EUR");
}

#[test]
fn dates() {
    let rows = [
        ("03/04/2027", "en-GB", "2027-04-03"),
        ("03/04/2027", "en_us", "2027-03-04"),
        ("03/04/2027", "", ""),
        ("03/04/2027", "en", ""),
        ("13/04/2027", "", "2027-04-13"),
        ("03.04.27", "de", "2027-04-03"),
        ("3. 4. 2027", "cs", "2027-04-03"),
        ("03-04-2027", "nl", "2027-04-03"),
        ("2027-04-03T23:30:00-05:00", "", "2027-04-03"),
        ("20270403", "", "2027-04-03"),
        ("1806710400", "", "2027-04-03"),
        ("Sa., 3. Apr. 2027", "de", "2027-04-03"),
        ("3 avril 2027", "", "2027-04-03"),
        ("mar. 6 avr. 2027", "fr", "2027-04-06"),
        ("1er août 2027", "fr", "2027-08-01"),
        ("3 de abril de 2027", "es", "2027-04-03"),
        ("April 3rd, 2027 at 10:30", "en", "2027-04-03"),
        ("03-Apr-2027", "", "2027-04-03"),
        ("3 NİSAN 2027 Cumartesi", "tr", "2027-04-03"),
        ("3 апреля 2027 г.", "ru", "2027-04-03"),
        ("3 Απριλίου 2027", "el", "2027-04-03"),
        ("2027. április 3.", "hu", "2027-04-03"),
        ("3. huhtikuuta 2027", "fi", "2027-04-03"),
        ("2027年4月3日", "ja", "2027-04-03"),
        ("3 listopada 2027", "pl", "2027-11-03"),
        ("3. listopada 2027.", "hr", "2027-10-03"),
        ("3 listopada 2027", "", ""),
        ("3 Apr", "", "2027-04-03"),
        ("3 Jan", "", "2028-01-03"),
        ("3 Apr 14 days", "", "2027-04-03"),
        ("28 Dec – 4 Jan 2028", "", "2027-12-28 2028-01-04"),
        ("28 Dec - 4 Jan", "", "2027-12-28 2028-01-04"),
        ("3-10 April 2027", "", "2027-04-03 2027-04-10"),
        ("Apr 3–10, 2027", "", "2027-04-03 2027-04-10"),
        ("Apr 28 - May 5, 2027", "", "2027-04-28 2027-05-05"),
        ("3.–10.4.2027", "de", "2027-04-03 2027-04-10"),
        ("03.04.-10.04.2027", "de", "2027-04-03 2027-04-10"),
        ("03.04.2027-10.04.2027", "de", "2027-04-03 2027-04-10"),
        ("Sa, 03.04.2027 bis Sa, 10.04.2027", "de", "2027-04-03 2027-04-10"),
        ("Do, 01.04.2027", "de", "2027-04-01"),
        ("du 3 au 10 avril 2027", "fr", "2027-04-03 2027-04-10"),
        ("2027-04-03/2027-04-10", "", "2027-04-03 2027-04-10"),
        ("3 Apr 2027, 10 Apr 2027", "", ""),
        ("31.02.2027", "de", ""),
        ("0001-01-01", "", ""),
        ("April 2027", "", ""),
        ("2 out of 10", "", ""),
        ("12.50", "", ""),
    ];
    check(rows, |text, tag| {
        let dates = read_dates(text, locale(tag), Some(Date::constant(2027, 2, 1))).ok()?;
        let end = dates.end.map(|end| format!(" {end}")).unwrap_or_default();
        Some(format!("{}{end}", dates.start))
    });
}

#[test]
fn weekdays_settle_the_year_or_refuse_the_date() {
    let rows = [
        ("Fri May 14", "en-US", "2027-05-14"),
        ("Friday, May 12", "en-US", "2028-05-12"),
        ("Sa., 6. Mai", "de", "2028-05-06"),
        ("Thurs 31 Dec", "en-GB", "2026-12-31"),
        ("Mon 14 May 2027", "en-GB", ""),
        ("Mon–Fri, 10 May 2027", "en-GB", "2027-05-10"),
    ];
    let today = Date::new(2027, 1, 4).ok();
    check(rows, |text, tag| Some(read_dates(text, locale(tag), today).ok()?.start.to_string()));
}

#[test]
fn statuses_of_departures() {
    let rows = [
        ("Not yet guaranteed", "", "InStock None"),
        ("Noch nicht garantiert", "", "InStock None"),
        ("Waitlist", "", "OnRequest None"),
        ("Sold out, join the waiting list", "", "OutOfStock None"),
        ("5 Jun 2027 Available", "", "InStock None"),
        ("June 5 Available", "", "InStock None"),
        ("5 June 3 seats left", "", "Limited Some(3)"),
    ];
    check(rows, |text, _| {
        read_stock(text).ok().map(|s| format!("{:?} {:?}", s.availability, s.left))
    });
}

#[test]
fn durations() {
    let rows = [
        ("8 days", "", "8"),
        ("7 Nächte", "", "8"),
        ("7 nights / 9 days", "", "9"),
        ("8-tägige Reise", "", "8"),
        ("7 gece 8 gün", "", "8"),
        ("8 дней", "", "8"),
        ("8D/7N", "", "8"),
        ("2 semaines", "", "14"),
        ("P8D", "", "8"),
        ("P1W2DT4H", "", "9"),
        ("8", "", "8"),
        ("8–10 days", "", ""),
        ("P1M", "", ""),
        ("4 hours", "", ""),
    ];
    check(rows, |text, _| Some(read_duration(text).ok()?.to_string()));
}

#[test]
fn availability() {
    for (text, availability, left) in [
        ("https://schema.org/InStock", InStock, None),
        ("http://schema.org/OutOfStock", OutOfStock, None),
        ("LimitedAvailability", Limited, None),
        ("BackOrder", Preorder, None),
        ("EventCancelled", Cancelled, None),
        ("Sold out", OutOfStock, None),
        ("Almost sold out", Limited, None),
        ("Back in stock soon", OutOfStock, None),
        ("Bald wieder verfügbar", OutOfStock, None),
        ("In stock, ships soon", InStock, None),
        ("On request", OnRequest, None),
        ("Only 2 left", Limited, Some(2)),
        ("Nur noch 3 Plätze frei", Limited, Some(3)),
        ("25 in stock", InStock, Some(25)),
        ("0 seats left", OutOfStock, Some(0)),
        ("Nicht mehr verfügbar", OutOfStock, None),
        ("Lieferbar in 2 Tagen", InStock, None),
        ("Stokta mevcut değil", OutOfStock, None),
        ("TÜKENDİ", OutOfStock, None),
        ("Нет в наличии", OutOfStock, None),
        ("Есть в наличии", InStock, None),
        ("false", OutOfStock, None),
        ("12", InStock, Some(12)),
    ] {
        assert_eq!(read_stock(text), Ok(Stock { availability, left }), "{text}");
    }
    assert!(read_stock("Free cancellation").is_err());
}

#[test]
fn gtins() {
    let rows = [
        ("4006381333931", "", "4006381333931"),
        ("EAN-13: 4 006381 333931", "", "4006381333931"),
        ("036000291452", "", "036000291452"),
        ("4006381333932", "", ""),
        ("0000000000000", "", ""),
    ];
    check(rows, |text, _| read_gtin(text).ok());
}

#[test]
fn at_least_99_percent_of_the_price_corpus() {
    let Some(corpus) = std::env::var_os("PRICETRAIL_CORPUS") else {
        assert!(std::env::var_os("PRICETRAIL_NO_SKIP").is_none(), "PRICETRAIL_CORPUS is not set");
        return eprintln!("SKIPPED: PRICETRAIL_CORPUS is not set");
    };
    let path = std::path::Path::new(&corpus).join("prices/prices.jsonl");
    let (mut total, mut right) = (0, 0);
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = case["text"].as_str().unwrap_or_default();
        let expected = case["amount"].as_str();
        let found = visible(text, "").map(|price| price.amount);
        total += 1;
        // An expected amount with more decimals than an `Amount` has is a miss.
        if found.as_ref().ok() == expected.map(|amount| amount.parse().unwrap()).as_ref()
            && expected.is_none_or(|amount| amount.len() < 20)
        {
            right += 1;
        } else {
            eprintln!("{text:?}: {found:?}, not {expected:?}");
        }
    }
    eprintln!("{right} of {total} are right");
    assert!(right * 100 >= total * 99);
}

#[test]
fn noise_never_panics_and_ranges_are_in_the_text() {
    let pieces: Vec<&str> =
        "1|23|456|2027|0|.|,|-|–|/|:| | |'|€|$|kr|USD|⁵⁰|٣|月|Apr|mar|to|per|kg|%|P|D|e|ß|İ|only"
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..30_000 {
        let text: String =
            (0..random.usize(..10)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let locale = locale(["", "de-DE", "en-US", "sv"][random.usize(..4)]);
        for notation in [Notation::Visible, Notation::Machine, Notation::Minor(2)] {
            if let Ok(price) = read_price(&text, notation, locale, None) {
                assert!(text.get(price.at).is_some(), "{text:?}");
                assert_eq!(price.amount.to_string().parse(), Ok(price.amount), "{text:?}");
            }
        }
        if let Ok(dates) = read_dates(&text, locale, Some(Date::constant(2027, 1, 4))) {
            assert!(dates.end.is_none_or(|end| end >= dates.start), "{text:?}");
        }
        let _ = (read_duration(&text), read_stock(&text), read_gtin(&text));
        let _ = read_currency(&text, locale, None);
    }
}

#[test]
fn a_month_is_named_by_a_beginning_that_no_other_has() {
    let month = |name| month_named(name, &["en", "de", "fr"]);
    assert_eq!(["Sept", "März", "Mrz", "juil"].map(month), [9, 3, 3, 7].map(Some));
    assert_eq!(["jui", "ma", "enero", "mayday"].map(month), [None; 4]);
}

#[test]
fn only_digits_have_a_check_digit() {
    assert!(has_check_digit("4006381333931"));
    assert!(!["4006381333932", "4006381 333931", ""].into_iter().any(has_check_digit));
}
