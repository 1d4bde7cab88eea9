//! The page's product in state of no fixed shape: Next, Nuxt, Redux, PrestaShop, analytics.
//!
//! An object is the product if it has the page's name or an id from its URL. Its members are then
//! read by their usual names.

mod departures;
mod members;
mod sizes;

use pricetrail_html::Node;
use pricetrail_page::{FLIGHT, Field, Json, Offer, Page};

pub(crate) use self::departures::departures;
use self::members::{IDS, NAMES, PRICES, SKUS, STOCK, State};
pub(crate) use self::sizes::{sizes, sizes_by_sku};
use super::{attribute_json, literals, scripts_with};
use crate::fields::Reader;
use crate::name::Name;
use crate::shown::{Shown, View};
use crate::survey::Survey;

const BRANDS: &[&str] = &["brand", "brandname", "itembrand", "manufacturername"];

/// The data of the scripts that hold certain words, and of the page if it is JSON.
struct Data<'p> {
    /// Each value, and whether it is Nuxt's flat array.
    parsed: Vec<(Json, bool)>,
    /// What the page has parsed itself.
    shared: &'p [Json],
}

impl<'p> Data<'p> {
    fn of_body(page: &'p Page<'_>) -> Self {
        let body = page.is_json().then(|| page.json().ok()).flatten();
        Self { parsed: Vec::new(), shared: body.map(std::slice::from_ref).unwrap_or_default() }
    }

    fn with(page: &'p Page<'_>, words: &[&str]) -> Self {
        let mut data = Self::of_body(page);
        scripts_with(page, words).into_iter().for_each(|script| data.add(page, script));
        data
    }

    fn add(&mut self, page: &'p Page<'_>, script: Node<'_>) {
        if is_flight(script.inner_span().of(page.text())) {
            self.shared = page.flight();
        } else {
            let is_flat = is_flat(script);
            self.parsed.extend(literals(page, script).into_iter().map(|json| (json, is_flat)));
        }
    }

    /// Every object, with the way to read it.
    fn objects(&self) -> impl Iterator<Item = (State<'_>, &Json)> {
        let parsed = self.parsed.iter().map(|(json, is_flat)| (json, *is_flat));
        parsed.chain(self.shared.iter().map(|json| (json, false))).flat_map(|(root, is_flat)| {
            let state = State { table: root.as_array().filter(|_| is_flat) };
            root.descendants().filter(|json| json.is_object()).map(move |object| (state, object))
        })
    }
}

fn is_flight(script: &str) -> bool {
    let opening = script.trim_ascii_start().trim_start_matches('(').strip_prefix("self.");
    opening.is_some_and(|rest| rest.starts_with(FLIGHT))
}

/// Whether flight data is small enough to parse for less than a price. It can hold the whole page
/// again, and has to be read as one.
fn has_light_flight(page: &Page<'_>) -> bool {
    const MOST_BYTES: usize = 64_000;
    let scripts = (!page.is_json()).then(|| page.scripts()).into_iter().flatten();
    let texts = scripts.map(|script| script.inner_span().of(page.text()));
    texts.filter(|text| is_flight(text)).map(str::len).sum::<usize>() <= MOST_BYTES
}

fn is_flat(script: Node<'_>) -> bool {
    script.attr("id").is_some_and(|id| id == "__NUXT_DATA__")
}

/// What the page's own product goes by.
struct Identity<'s, 'a> {
    ids: Vec<&'s str>,
    view: &'s View<'a>,
}

impl<'s, 'a> Identity<'s, 'a> {
    fn new(survey: &'s Survey<'_>, view: &'s View<'a>) -> Self {
        let mut ids = survey.address.ids();
        ids.extend(survey.address.segments().next());
        Self { ids, view }
    }

    /// How surely an object is the product, if it is at all.
    fn fit<'j>(&self, state: State<'j>, object: &'j Json) -> Option<usize> {
        let likeness =
            state.text(object, NAMES).map_or(0, |name| self.view.likeness(&Name::new(name)));
        let in_url = IDS
            .chunks(1)
            .filter_map(|name| state.text(object, name))
            .any(|id| self.ids.contains(&id));
        (in_url || likeness >= 85).then_some(likeness + 100 * usize::from(in_url))
    }
}

/// The product's one offer, if some state has it.
pub(crate) fn product(
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) -> Option<Vec<Offer>> {
    let page = reader.page;
    // With a price on show, only a SKU is missing, and most scripts can be passed over.
    let words = match shown.prices.best() {
        Some(_) if shown.codes.sku.is_some() => return None,
        Some(_) => &["sku\"", "sku'", "sku:", "Sku\"", "SKU\""][..],
        None => &["rice\"", "rice'", "rice:", "rice\\\""],
    };
    let mut data = Data::with(page, words);
    let attributes = survey.json_attributes.iter().filter(|a| !view.is_foreign(a.owner()));
    data.parsed.extend(attributes.filter_map(|&a| Some((attribute_json(page, a)?, false))));

    let identity = Identity::new(survey, view);
    let body = page.is_json().then(|| page.json().ok()).flatten();
    let rated = data.objects().filter(|(_, object)| object.members().len() > 1).filter_map(
        |(state, object)| {
            let facts = usize::from(state.amount(object, PRICES).is_some())
                + usize::from(state.member(object, SKUS).is_some());
            let is_body = || {
                body.is_some_and(|body| std::ptr::eq(body, object))
                    && state.text(object, NAMES).is_some()
            };
            let fit =
                (facts > 0).then(|| identity.fit(state, object).or(is_body().then_some(0)))??;
            Some((fit + 30 * facts, state, object))
        },
    );
    let (_, state, object) = rated.min_by_key(|rated| std::cmp::Reverse(rated.0))?;

    let mut offer = Offer::default();
    for (field, names) in [
        (Field::Sku, SKUS),
        (Field::Availability, STOCK),
        (Field::Brand, BRANDS),
        (Field::Name, NAMES),
    ] {
        state.put(reader, &mut offer, field, object, names);
    }
    let mut offers = [(offer, object)];
    // What is on show is surer than a member that is only named like a price.
    if shown.prices.best().is_none() {
        state.put_prices(reader, &mut offers, &shown.prices);
    }
    Some(offers.map(|(offer, _)| offer).into())
}
