//! The truth: what each shop sells on each day, and at what price.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::Date;

use crate::calendar::{Day, WEEKS};
use crate::incidents::Incident;

/// The products of a market. A shop starts with most of them.
pub(crate) const PRODUCTS: usize = 12;
pub(crate) const SIZES: [&str; 3] = ["S", "M", "L"];
const GARMENTS: [&str; 6] = ["Parka", "Pullover", "Cordhose", "Weste", "Hemd", "Anorak"];
const PLACES: [&str; PRODUCTS] = [
    "Bergen", "Tirol", "Madeira", "Lofoten", "Triglav", "Korsika", "Atlas", "Island", "Jura",
    "Kreta", "Tatra", "Wallis",
];

/// What a shop sells, and how it is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    AutomaticApparel,
    SelectedApparel,
    TourTable,
    TourApi,
}

impl Kind {
    pub(crate) fn is_apparel(self) -> bool {
        matches!(self, Self::AutomaticApparel | Self::SelectedApparel)
    }
}

/// What tells a page's offers apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variant {
    Size(usize),
    Departure(Date),
}

/// Which of a shop's offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) page: usize,
    pub(crate) variant: Variant,
}

impl Key {
    /// The offer that a row of the pipeline claims to be about.
    pub(crate) fn of(path: &str, size: Option<&str>, departure: Option<Date>) -> Option<Self> {
        let size = || SIZES.iter().position(|known| Some(*known) == size).map(Variant::Size);
        Some(Self {
            page: page_at(path)?,
            variant: departure.map(Variant::Departure).or_else(size)?,
        })
    }

    pub(crate) fn has_departed(self, day: Day) -> bool {
        matches!(self.variant, Variant::Departure(date) if date <= day.date())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.variant {
            Variant::Size(size) => write!(f, "{} in {}", path(self.page), SIZES[size]),
            Variant::Departure(date) => write!(f, "{} on {date}", path(self.page)),
        }
    }
}

/// Every third page is in a second department, `/b/`.
pub(crate) fn path(page: usize) -> String {
    format!("/{}/{page}", if page % 3 == 2 { "b" } else { "a" })
}

pub(crate) fn page_at(target: &str) -> Option<usize> {
    (0..PRODUCTS).find(|page| target.split(';').next() == Some(&path(*page)))
}

/// The terms of one offer, in cents.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offer {
    pub(crate) price: u32,
    pub(crate) struck_out: Option<u32>,
    pub(crate) currency: &'static str,
    pub(crate) in_stock: bool,
}

pub(crate) type Shelf = BTreeMap<Key, Offer>;

/// A garment or a trip.
#[derive(Clone, Debug)]
pub(crate) struct Product {
    pub(crate) name: String,
    pub(crate) list_price: u32,
}

/// One site, and all that will happen to it.
#[derive(Debug)]
pub(crate) struct Shop {
    pub(crate) seed: u64,
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) products: Vec<Product>,
    /// One for each day.
    shelves: Vec<Shelf>,
    pub(crate) incidents: Vec<Incident>,
    pub(crate) redesign: Option<Day>,
    /// Whether its pages have JSON-LD.
    pub(crate) has_markup: bool,
    /// The status of a dropped product's page, if the sitemap goes on listing it.
    pub(crate) stale_status: Option<u16>,
    /// Whether its links carry a session id.
    pub(crate) has_sessions: bool,
}

impl Shop {
    /// A seed's two clothes shops, which sell the same garments, and its tour operator.
    pub(crate) fn all(seed: u64, rng: &mut Rng) -> [Self; 3] {
        let garment = |n: usize| Product {
            name: format!("{} {}", GARMENTS[n % GARMENTS.len()], PLACES[n]),
            list_price: rng.u32(3..25) * 1000 - 10,
        };
        let garments: Vec<_> = (0..PRODUCTS).map(garment).collect();
        let trip = |place| Product {
            name: format!("Wanderreise {place}"),
            list_price: rng.u32(8..40) * 10_000 - 100,
        };
        let trips = PLACES.map(trip).to_vec();
        let tours = if rng.bool() { Kind::TourTable } else { Kind::TourApi };
        [
            ("auto", Kind::AutomaticApparel, garments.clone()),
            ("rules", Kind::SelectedApparel, garments),
            ("tours", tours, trips),
        ]
        .map(|(name, kind, products)| Self {
            seed,
            name: format!("s{seed}-{name}"),
            kind,
            shelves: Trade::new(kind, &products, rng).shelves(rng),
            products,
            incidents: Incident::draw(kind, rng),
            redesign: chance(rng, 0.3).then(|| Day::monday(rng.usize(1..WEEKS))),
            has_markup: kind == Kind::AutomaticApparel || kind.is_apparel() && rng.bool(),
            stale_status: chance(rng, 0.4).then(|| if rng.bool() { 404 } else { 410 }),
            has_sessions: chance(rng, 0.15),
        })
    }

    pub(crate) fn shelf(&self, day: Day) -> &Shelf {
        &self.shelves[day.0]
    }

    pub(crate) fn offer(&self, key: Key, day: Day) -> Option<Offer> {
        self.shelf(day).get(&key).copied()
    }

    pub(crate) fn page(&self, page: usize, day: Day) -> Vec<(Variant, Offer)> {
        let own = self.shelf(day).iter().filter(|(key, _)| key.page == page);
        own.map(|(key, offer)| (key.variant, *offer)).collect()
    }

    pub(crate) fn is_redesigned(&self, day: Day) -> bool {
        self.redesign.is_some_and(|redesign| redesign <= day)
    }

    /// Each seed has its own brand and barcodes, so that its market is its own.
    pub(crate) fn brand(&self) -> String {
        format!("Marke {}", self.seed)
    }

    pub(crate) fn gtin(&self, page: usize, size: usize) -> String {
        let digits = format!("952{:06}{page:02}{size}", self.seed);
        let weighted = digits.bytes().zip([1, 3].into_iter().cycle());
        let sum: u32 = weighted.map(|(digit, weight)| u32::from(digit - b'0') * weight).sum();
        format!("{digits}{}", (10 - sum % 10) % 10)
    }
}

pub(crate) fn chance(rng: &mut Rng, probability: f64) -> bool {
    rng.f64() < probability
}

/// A cut in price.
#[derive(Clone, Copy)]
struct Sale {
    percent: u32,
    /// Whether the earlier price is shown, struck out.
    is_announced: bool,
}

/// One product as a shop deals in it.
struct Line {
    is_listed: bool,
    list_price: u32,
    currency: &'static str,
    sale: Option<Sale>,
    /// Whether each variant is in stock.
    variants: BTreeMap<Variant, bool>,
    /// The variant that was last taken off its page, and may come back.
    withdrawn: Option<Variant>,
}

/// A shop's business, from which each day's shelf follows.
struct Trade {
    kind: Kind,
    lines: Vec<Line>,
    /// The products from this one on have yet to be launched.
    launched: usize,
    site_wide: Option<Sale>,
}

impl Trade {
    fn new(kind: Kind, products: &[Product], rng: &mut Rng) -> Self {
        let launched = rng.usize(8..=10);
        let line = |(page, product): (usize, &Product)| {
            let first = Day(0).date() + (5 + 7 * rng.i64(1..8)).days();
            let variant = |n: usize| match kind.is_apparel() {
                true => Variant::Size(n),
                false => Variant::Departure(first + (5 * n as i64).weeks()),
            };
            Line {
                is_listed: page < launched,
                list_price: product.list_price,
                currency: if chance(rng, 0.005) { "USD" } else { "EUR" },
                sale: None,
                variants: (0..SIZES.len()).map(|n| (variant(n), true)).collect(),
                withdrawn: None,
            }
        };
        Self {
            kind,
            lines: products.iter().enumerate().map(line).collect(),
            launched,
            site_wide: None,
        }
    }

    /// The range and the stock change on Mondays. Prices do so too, and now and then in midweek.
    fn shelves(mut self, rng: &mut Rng) -> Vec<Shelf> {
        let shelf = |day: Day| {
            if day.is_monday() && day.week() > 0 {
                self.bring_back(rng);
                self.change_range(day, rng);
            }
            if day.is_monday() || chance(rng, 0.15) {
                self.change_prices(rng);
            }
            self.shelf(day)
        };
        Day::all().map(shelf).collect()
    }

    fn bring_back(&mut self, rng: &mut Rng) {
        for line in &mut self.lines[..self.launched] {
            line.is_listed |= chance(rng, 0.3);
            let variant = line.withdrawn.take_if(|_| chance(rng, 0.4));
            line.variants.extend(variant.map(|variant| (variant, true)));
        }
    }

    fn change_range(&mut self, day: Day, rng: &mut Rng) {
        let dropped = if chance(rng, 0.015) { 0.55 } else { 0.02 };
        // The first two products stay, so that no shop is ever empty.
        for line in &mut self.lines[2..self.launched] {
            line.is_listed &= !chance(rng, dropped);
        }
        if self.launched < PRODUCTS && chance(rng, 0.35) {
            self.lines[self.launched].is_listed = true;
            self.launched += 1;
        }
        for Line { variants, withdrawn, .. } in &mut self.lines {
            let sells_out = chance(rng, 0.03);
            for in_stock in variants.values_mut() {
                *in_stock = !sells_out && chance(rng, if *in_stock { 0.94 } else { 0.25 });
            }
            if variants.len() > 2 && chance(rng, 0.04) {
                *withdrawn = variants.pop_last().map(|(variant, _)| variant);
            } else if !self.kind.is_apparel() && chance(rng, 0.12) {
                variants.insert(Variant::Departure(day.date() + (5 + 7 * 30).days()), true);
            }
        }
    }

    fn change_prices(&mut self, rng: &mut Rng) {
        self.site_wide = match self.site_wide {
            Some(sale) => Some(sale).filter(|_| rng.bool()),
            None if chance(rng, 0.05) => {
                Some(Sale { percent: rng.u32(20..=70), is_announced: true })
            }
            None if chance(rng, 0.02) => {
                Some(Sale { percent: rng.u32(10..=40), is_announced: false })
            }
            None => None,
        };
        for line in &mut self.lines {
            if chance(rng, 0.08) {
                line.list_price = share(line.list_price, rng.u32(85..=115));
            }
            line.sale = match line.sale {
                Some(sale) => Some(sale).filter(|_| chance(rng, 0.7)),
                None if chance(rng, 0.1) => {
                    Some(Sale { percent: rng.u32(10..=70), is_announced: true })
                }
                None if chance(rng, 0.02) => {
                    Some(Sale { percent: rng.u32(10..=70), is_announced: false })
                }
                None => None,
            };
        }
    }

    fn shelf(&self, day: Day) -> Shelf {
        let mut shelf = Shelf::new();
        for (page, line) in self.lines.iter().enumerate().filter(|(_, line)| line.is_listed) {
            let sale = self.site_wide.or(line.sale);
            for (&variant, &in_stock) in &line.variants {
                let full = line.list_price
                    + match variant {
                        Variant::Size(size) => 500 * (size as u32 / 2),
                        Variant::Departure(date) => 2000 * date.month() as u32,
                    };
                let offer = Offer {
                    price: sale.map_or(full, |sale| share(full, 100 - sale.percent)),
                    struck_out: sale.filter(|sale| sale.is_announced).map(|_| full),
                    currency: line.currency,
                    in_stock,
                };
                shelf.insert(Key { page, variant }, offer);
            }
        }
        shelf.retain(|key, _| !key.has_departed(day));
        shelf
    }
}

/// `percent` of a price, ending in 90 cents.
pub(crate) fn share(cents: u32, percent: u32) -> u32 {
    cents * percent / 10_000 * 100 + 90
}
