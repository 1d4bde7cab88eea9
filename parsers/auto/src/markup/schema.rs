//! Reads a schema.org product, trip or event as one offer for each variant or departure.

use std::collections::BTreeSet;

use pricetrail_page::{Availability, Field, Json, Offer, PriceBasis, PriceUnit};
use pricetrail_values::{Role, Unit, Words};

use super::graph::{Graph, Subject, has_type, is_dated, local_name};
use crate::address::variant_in;
use crate::fields::{Raw, Reader, amount};
use crate::variants::{OPTION, SELLER};

/// The properties that give each field of an item, the best first.
const DESCRIPTION: [(Field, &[&str]); 16] = [
    (Field::Name, &["name"]),
    (Field::Brand, &["brand", "manufacturer"]),
    (Field::Category, &["category"]),
    (Field::Image, &["image"]),
    (Field::Sku, &["sku"]),
    (Field::Gtin, &["gtin", "gtin13", "gtin14", "gtin12", "gtin8", "isbn"]),
    (Field::Mpn, &["mpn"]),
    (Field::Style, &["productGroupID", "inProductGroupWithID"]),
    (Field::Colour, &["color"]),
    (Field::Size, &["size"]),
    (Field::DepartureDate, &["departureTime", "startDate"]),
    (Field::ReturnDate, &["arrivalTime", "endDate"]),
    (Field::DurationDays, &["duration"]),
    (Field::Operator, &["provider", "organizer"]),
    (Field::Destination, &["location", "touristDestination"]),
    (Field::SeatsLeft, &["remainingAttendeeCapacity"]),
];

/// The fields that tell one variant from another, which a group cannot hand down.
const IDENTITY: [Field; 4] = [Field::Sku, Field::Gtin, Field::Mpn, Field::Size];

/// Whether a property can matter. Long texts and reviews are not worth building.
pub(super) fn is_read(property: &str) -> bool {
    !matches!(property, "description" | "review" | "reviews" | "aggregateRating" | "articleBody")
        && !matches!(property, "additionalProperty" | "breadcrumb" | "text" | "mainContentOfPage")
}

/// What reading an offer needs to know of the item that has it.
#[derive(Clone, Copy)]
struct Context<'j> {
    name: Option<&'j str>,
    is_dated: bool,
    is_trip: bool,
}

struct Schema<'r, 'j, 'p> {
    graph: &'r Graph<'j>,
    reader: &'r Reader<'r, 'p>,
    /// Where each item that has been read begins. References can lead to one many times.
    visited: BTreeSet<u32>,
}

/// The subject's offers, or one without a price if it has none.
pub(super) fn offers<'j>(
    graph: &Graph<'j>,
    subject: &Subject<'j>,
    reader: &Reader<'_, '_>,
) -> Vec<Offer> {
    let mut schema = Schema { graph, reader, visited: BTreeSet::new() };
    let node = subject.node;
    let mut whole = schema.describe(node, "");
    if let Some(group) = graph.items(node, "isVariantOf").next() {
        inherit(&mut whole, &schema.describe(group, "isVariantOf."), false);
    }
    let mut offers = Vec::new();
    for name in ["hasVariant", "model", "subEvent", "subTrip"] {
        for part in graph.items(node, name) {
            if !schema.visited.insert(part.span.start) {
                continue;
            }
            let path = format!("{name}.");
            let mut own = schema.describe(part, &path);
            reader.put(&mut own, Field::Url, graph.value(part, "url"), &graph.rule("url"));
            let mut found = schema.offers_of(part, None, &own, &path);
            // Without offers of their own, the parts of a trip are its legs or its bare dates.
            if found.is_empty() && name == "hasVariant" && own.sources.len() > 1 {
                found.push(own);
            }
            offers.append(&mut found);
        }
    }
    if offers.iter().all(|offer| offer.price.is_none()) {
        let general = schema.offers_of(node, subject.offer, &whole, "");
        if !general.is_empty() {
            return general;
        }
    }
    if offers.is_empty() {
        // Microdata often has the price on the product itself.
        schema.read_terms(node, &mut whole, "");
        return vec![whole];
    }
    let is_last = offers.len() == 1;
    for offer in &mut offers {
        inherit(offer, &whole, false);
        if offer.departure_date.is_none() {
            crate::variants::key_by_identity(offer);
            // Beside others it would be told apart by its name.
            if let Some((name, source)) = offer.name.clone().zip(offer.source(Field::Name).cloned())
                && is_last
                && offer.variant.is_none()
                && offer.name != whole.name
            {
                offer.set(Field::Variant, name, source.rule, source.span);
            }
        }
    }
    offers
}

/// Fills an offer from the product that it is of. Only a `sole` offer shares its numbers.
fn inherit(offer: &mut Offer, product: &Offer, sole: bool) {
    if let (false, Some(sku), Some(source)) = (sole, &product.sku, product.source(Field::Sku))
        && offer.style.is_none()
        && product.style.is_none()
    {
        offer.set(Field::Style, sku.as_str(), source.rule.as_str(), source.span);
    }
    // The end of a season is not the end of one departure.
    let own_dates =
        offer.departure_date.is_some() && offer.departure_date != product.departure_date;
    for &field in Field::ALL {
        if (sole || !IDENTITY.contains(&field)) && !(own_dates && field == Field::ReturnDate) {
            offer.fill(field, product);
        }
    }
}

impl<'j> Schema<'_, 'j, '_> {
    fn put(&self, offer: &mut Offer, field: Field, node: &'j Json, path: &str, name: &str) {
        if let Some(raw) = self.graph.value(node, name) {
            self.reader.put(offer, field, Some(raw), &self.graph.rule(&format!("{path}{name}")));
        }
    }

    /// All that an item says of itself, prices aside.
    fn describe(&self, node: &'j Json, path: &str) -> Offer {
        let mut offer = Offer::default();
        for (field, names) in DESCRIPTION {
            names.iter().for_each(|name| self.put(&mut offer, field, node, path, name));
        }
        for audience in self.graph.items(node, "audience") {
            self.put(&mut offer, Field::Gender, audience, "audience.", "suggestedGender");
        }
        if let Some(gender) = &mut offer.gender {
            *gender = local_name(gender).to_owned();
        }
        // A list of colours or sizes is that of all the variants.
        for (field, name) in [(Field::Colour, "color"), (Field::Size, "size")] {
            if self.graph.all(node, name).nth(1).is_some() {
                offer.clear(field);
            }
        }
        // The second is from data-vocabulary.org, as are `offerDetails` and `currency`.
        for (name, needs_prefix) in [("productID", false), ("identifier", true)] {
            let Some(id) = self.graph.value(node, name) else { continue };
            let text = id.text.strip_prefix("sku:").or((!needs_prefix).then_some(id.text));
            // Templates put the product's name after its number.
            let is_id = |text: &&str| {
                !(text.contains(':') || text.contains(' ') && text.contains(char::is_lowercase))
            };
            let raw = text.map(str::trim).filter(is_id).map(|text| Raw { text, ..id });
            self.reader.put(&mut offer, Field::Sku, raw, &self.graph.rule(name));
        }
        if let Some(status) = self.graph.value(node, "eventStatus")
            && status.text.ends_with("Cancelled")
        {
            let rule = self.graph.rule("eventStatus");
            offer.set(Field::Availability, Availability::Cancelled, rule, status.span);
        }
        offer
    }

    /// The offers that an item has, or that `given` makes of it. `product` describes the item.
    fn offers_of(
        &mut self,
        node: &'j Json,
        given: Option<&'j Json>,
        product: &Offer,
        path: &str,
    ) -> Vec<Offer> {
        let path = format!("{path}offers.");
        let context = Context {
            name: self.graph.value(node, "name").map(|name| name.text.trim()),
            is_dated: is_dated(node),
            is_trip: has_type(node, |kind| kind.ends_with("Trip")),
        };
        let mut offers = Vec::new();
        let stated = ["offers", "offerDetails"].map(|name| self.graph.items(node, name));
        for top in given.into_iter().chain(stated.into_iter().flatten()) {
            let outer = self.offer(top, context, &path);
            let is_new = self.visited.insert(top.span.start);
            let inner = self.graph.items(top, "offers").take_while(|_| is_new);
            let mut inner: Vec<_> =
                inner.filter_map(|each| self.offer(each, context, &path)).collect();
            if inner.iter().all(|offer| offer.price.is_none()) {
                offers.extend(outer);
                continue;
            }
            for (offer, outer) in inner.iter_mut().zip(outer.iter().cycle()) {
                offer.fill(Field::Currency, outer);
                offer.fill(Field::Availability, outer);
            }
            offers.append(&mut inner);
        }
        self.keep_one_currency(&mut offers);
        let is_sole = offers.len() == 1;
        let has_own_skus = offers.iter().any(|offer| offer.sku.is_some());
        let is_list = node.get("offers").is_some_and(|offers| offers.as_array().is_some());
        for offer in &mut offers {
            // An offer with a number of its own is a variant, even while it is the only one left.
            let is_variant = offer.sku.is_some()
                && offer.sku != product.sku
                && (is_list || product.sku.is_some());
            // So is one of a list that names its size.
            let is_last_size = is_sole && is_list && crate::apparel::names_size(offer);
            if (is_variant || is_last_size) && offer.departure_date.is_none() && !context.is_dated {
                crate::variants::key_by_identity(offer);
            }
            if product.availability == Availability::Cancelled {
                offer.clear(Field::Availability);
            }
            inherit(offer, product, is_sole || offer.sku.is_some() && offer.sku == product.sku);
            if !has_own_skus {
                offer.fill(Field::Sku, product);
            }
        }
        offers
    }

    fn keep_one_currency(&self, offers: &mut Vec<Offer>) {
        let has = |code: &str| offers.iter().any(|offer| offer.currency.as_deref() == Some(code));
        let own = self
            .reader
            .currency
            .map(|currency| currency.code().to_owned())
            .filter(|code| has(code));
        let kept = own.or_else(|| offers.iter().find_map(|offer| offer.currency.clone()));
        offers.retain(|offer| offer.currency.is_none() || offer.currency == kept);
    }

    /// One offer of `product`, unless it is not for everyone.
    fn offer(&self, node: &'j Json, product: Context<'_>, path: &str) -> Option<Offer> {
        if self.is_restricted(node) {
            return None;
        }
        let mut offer = self.describe(node, path);
        // An offer's name is that of its option: "Double room".
        if let (Some(name), Some(source)) = (offer.name.clone(), offer.source(Field::Name).cloned())
            && product.name.is_some()
        {
            offer.clear(Field::Name);
            if product.name != self.graph.value(node, "name").map(|own| own.text.trim()) {
                offer.set_extra(OPTION, name, source.rule, source.span);
            }
        }
        if let Some(item) = self.graph.items(node, "itemOffered").next() {
            inherit(&mut offer, &self.describe(item, "offers.itemOffered."), true);
        }
        self.read_terms(node, &mut offer, path);
        self.put(&mut offer, Field::Url, node, path, "url");
        if let Some(id) = offer.url.as_deref().and_then(variant_in) {
            let span = offer.source(Field::Url).and_then(|source| source.span);
            offer.set(Field::Variant, id, self.graph.rule("offers.url"), span);
        }
        if let Some(seller) = self.graph.value(node, "seller") {
            offer.set_extra(SELLER, seller.text, self.graph.rule("offers.seller"), seller.span);
        }
        if product.is_dated || offer.departure_date.is_some() {
            self.put(&mut offer, Field::SeatsLeft, node, path, "inventoryLevel");
        }
        if product.is_trip && offer.departure_date.is_none() {
            self.read_window_as_departure(node, &mut offer, path);
        }
        Some(offer)
    }

    /// Trips give their dates as the offer's window. A window that is open already is one of sale.
    fn read_window_as_departure(&self, node: &'j Json, offer: &mut Offer, path: &str) {
        for (from, until) in
            [("availabilityStarts", "availabilityEnds"), ("validFrom", "validThrough")]
        {
            if self.falls(node, from) == Some(std::cmp::Ordering::Greater) {
                self.put(offer, Field::DepartureDate, node, path, from);
                self.put(offer, Field::ReturnDate, node, path, until);
                return;
            }
        }
    }

    /// How the date in a property compares with the day of the capture.
    fn falls(&self, node: &'j Json, name: &str) -> Option<std::cmp::Ordering> {
        let page = self.reader.page;
        Some(
            page.read_dates(self.graph.value(node, name)?.text)
                .ok()?
                .start
                .cmp(&page.captured_on()?),
        )
    }

    /// Whether an offer or price is for members, or for buying in bulk.
    fn is_restricted(&self, node: &'j Json) -> bool {
        let least = |quantity| self.graph.value(quantity, "minValue")?.text.parse::<u32>().ok();
        self.graph.all(node, "validForMemberTier").next().is_some()
            || self.graph.items(node, "eligibleQuantity").any(|quantity| least(quantity) > Some(1))
    }

    /// Reads the prices, currency and availability.
    fn read_terms(&self, node: &'j Json, offer: &mut Offer, path: &str) {
        self.put(offer, Field::Currency, node, path, "priceCurrency");
        self.put(offer, Field::Currency, node, path, "currency");
        self.put(offer, Field::Availability, node, path, "availability");
        let is_aggregate = self.graph.value(node, "lowPrice").is_some();
        self.put(offer, Field::Price, node, path, "price");
        if offer.price.is_none() && is_aggregate {
            self.put(offer, Field::Price, node, path, "lowPrice");
            self.put(offer, Field::PriceMax, node, path, "highPrice");
            let low = offer.source(Field::Price).cloned();
            if let Some(low) = low.filter(|_| amount(&offer.price_max) != amount(&offer.price)) {
                offer.set(Field::PriceBasis, PriceBasis::From, low.rule, low.span);
            }
        }
        let path = format!("{path}priceSpecification.");
        let mut selling: Option<Offer> = None;
        for specification in self.graph.items(node, "priceSpecification") {
            match self.role(specification) {
                Some(Role::Regular) => {
                    self.put(offer, Field::RegularPrice, specification, &path, "price")
                }
                Some(role) if role.can_be_price() => {
                    let mut found = Offer::default();
                    self.read_specification(specification, &mut found, &path);
                    let in_own_currency = |offer: &Offer| {
                        offer.currency.as_deref() == self.reader.currency.map(|c| c.code())
                    };
                    let is_better = |best: &Offer| match best.currency == found.currency {
                        true => role == Role::Selling,
                        false => in_own_currency(&found),
                    };
                    if found.price.is_some() && selling.as_ref().is_none_or(is_better) {
                        selling = Some(found);
                    }
                }
                _ => {}
            }
        }
        if let Some(selling) =
            selling.filter(|s| offer.price.is_none() || amount(&s.price) == amount(&offer.price))
        {
            Field::ALL.iter().for_each(|&field| offer.fill(field, &selling));
        }
    }

    fn read_specification(&self, node: &'j Json, offer: &mut Offer, path: &str) {
        self.put(offer, Field::Currency, node, path, "priceCurrency");
        self.put(offer, Field::Price, node, path, "price");
        if offer.price.is_none() {
            self.put(offer, Field::Price, node, path, "minPrice");
            self.put(offer, Field::PriceMax, node, path, "maxPrice");
            if let Some(low) = offer.source(Field::Price).cloned() {
                offer.set(Field::PriceBasis, PriceBasis::From, low.rule, low.span);
            }
        }
        if let Some(raw) = self.graph.value(node, "unitText")
            && let Some(unit) = Unit::named_in(&Words::of(&format!("per {}", raw.text)))
        {
            offer.set(
                Field::PriceUnit,
                PriceUnit::from(unit),
                self.graph.rule("unitText"),
                raw.span,
            );
        }
    }

    /// What a price specification is the price of. Nothing if it does not apply today.
    fn role(&self, node: &'j Json) -> Option<Role> {
        use std::cmp::Ordering::{Greater, Less};
        if self.falls(node, "validFrom") == Some(Greater)
            || self.falls(node, "validThrough") == Some(Less)
        {
            return None;
        }
        let text = |node, name| self.graph.value(node, name).map(|raw| local_name(raw.text));
        let is_measure = |node| {
            text(node, "unitCode")
                .is_some_and(|code| !matches!(code, "C62" | "EA" | "H87" | "IE" | "NAR" | "PCE"))
        };
        let kind = text(node, "priceType").or_else(|| text(node, "name")).unwrap_or_default();
        Some(if self.is_restricted(node) {
            Role::Member
        } else if has_type(node, |kind| kind.ends_with("ChargeSpecification")) {
            Role::Delivery
        } else if is_measure(node) || self.graph.items(node, "referenceQuantity").any(is_measure) {
            Role::PerMeasure
        } else if ["billingDuration", "billingIncrement"]
            .iter()
            .any(|name| text(node, name).is_some())
            || matches!(
                text(node, "priceComponentType"),
                Some("Installment" | "Subscription" | "Downpayment")
            )
        {
            Role::Instalment
        } else if matches!(kind, "StrikethroughPrice" | "SRP") {
            Role::Regular
        } else if kind == "RegularPrice" {
            // In this vocabulary it is the price when there is no sale.
            Role::Unlabelled
        } else {
            Role::of_label(&Words::of_identifier(kind))
        })
    }
}
