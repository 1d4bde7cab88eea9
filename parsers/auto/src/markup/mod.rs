//! schema.org and Open Graph markup: which item is this page's product, and what it says.

mod graph;
mod loose;
mod microdata;
mod open_graph;
mod schema;

use std::collections::BTreeSet;

use pricetrail_page::{Field, Json, Offer, Page};

use pricetrail_values::Amount;

use self::graph::{Graph, Subject};
use self::microdata::{MICRODATA, RDFA};
use crate::fields::Reader;
use crate::name::Name;
use crate::shown::View;
use crate::survey::Survey;

/// The items of each syntax, all in the shape of JSON-LD.
pub(crate) struct Markup<'p> {
    json_ld: &'p [Json],
    microdata: Vec<Json>,
    rdfa: Vec<Json>,
}

impl<'p> Markup<'p> {
    pub(crate) fn of(page: &'p Page<'_>, survey: &Survey<'_>) -> Self {
        Self {
            json_ld: match page.is_json() {
                true => page.json().map(Json::items).unwrap_or_default(),
                false => page.json_ld(),
            },
            microdata: microdata::items(page, &MICRODATA, &survey.item_scopes, schema::is_read),
            rdfa: microdata::items(page, &RDFA, &survey.typed, schema::is_read),
        }
    }

    fn graphs(&self) -> [Graph<'_>; 3] {
        [("json-ld", self.json_ld), ("microdata", &self.microdata), ("rdfa", &self.rdfa)]
            .map(|(syntax, items)| Graph::new(syntax, items))
    }

    /// Whether a top-level item is of a type that passes the test.
    pub(crate) fn has_type(&self, test: impl Fn(&str) -> bool) -> bool {
        let tops = self.json_ld.iter().chain(&self.microdata);
        let mut items = tops.flat_map(|top| top.get("@graph").unwrap_or(top).items());
        items.any(|item| graph::has_type(item, &test))
    }

    /// The names of products that are alone in their syntax, and so likely the page's own.
    pub(crate) fn names(&self) -> Vec<Name> {
        let alone = |graph: &Graph<'_>| {
            let mut names = graph.subjects().filter(|s| !s.listed).filter_map(|s| graph.name(s));
            let first = names.next()?;
            names.all(|other| other == first).then(|| Name::new(first))
        };
        self.graphs().iter().filter_map(alone).collect()
    }

    /// The offers of this page's product, as each piece of markup has them, the most trusted first.
    pub(crate) fn products(
        &self,
        reader: &Reader<'_, '_>,
        survey: &Survey<'_>,
        view: &View<'_>,
    ) -> Vec<Vec<Offer>> {
        let mut sources = Vec::new();
        for graph in self.graphs() {
            let own = own_subjects(&graph, reader, survey, view);
            let read: Vec<_> = own.iter().map(|s| schema::offers(&graph, s, reader)).collect();
            if are_variants(&read) {
                sources.push(read.concat());
            } else {
                sources.extend(read);
            }
        }
        sources.extend(open_graph::offer(reader, survey).map(|offer| vec![offer]));
        sources.extend(loose::offer(reader, survey, view).map(|offer| vec![offer]));
        sources
    }

    /// The products of a listing that have a price and a page of their own.
    pub(crate) fn listed(
        &self,
        reader: &Reader<'_, '_>,
        survey: &Survey<'_>,
    ) -> Option<Vec<Offer>> {
        let graphs = self.graphs();
        let graph = graphs.iter().rev().max_by_key(|graph| graph.subjects().count())?;
        let is_list = graph.subjects().nth(1).is_some() || graph.subjects().any(|s| s.listed);
        let mut seen = BTreeSet::new();
        let offers = graph.subjects().filter_map(|subject| {
            let mut offers = schema::offers(graph, subject, reader);
            let mut offer =
                offers.pop().filter(|offer| offers.is_empty() && offer.price.is_some())?;
            reader.put(&mut offer, Field::Url, graph.link(subject), &graph.rule("url"));
            offer.clear(Field::Variant);
            let url = offer.url.clone().filter(|url| !survey.address.is_here(url))?;
            seen.insert((url, offer.departure_date.clone())).then_some(offer)
        });
        is_list.then(|| offers.collect())
    }
}

/// The subjects that are this page's product, and not a related or listed one.
fn own_subjects<'g, 'j>(
    graph: &'g Graph<'j>,
    reader: &Reader<'_, '_>,
    survey: &Survey<'_>,
    view: &View<'_>,
) -> Vec<&'g Subject<'j>> {
    let page = reader.page;
    struct Rated<'g, 'j> {
        subject: &'g Subject<'j>,
        name: Option<Name>,
        /// Whether its link leads here, if it has one.
        here: Option<bool>,
        likeness: usize,
        holds_title: bool,
    }
    let rate = |subject: &'g Subject<'j>| {
        let name = graph.name(subject).map(Name::new);
        let link = graph.link(subject).and_then(|link| page.resolve(link.text));
        Rated {
            subject,
            here: link.and_then(|link| {
                let is_here = survey.address.is_here(&link);
                (is_here || survey.address.is_on_site(&link)).then_some(is_here)
            }),
            likeness: name.as_ref().map_or(0, |name| view.likeness(name)),
            holds_title: view.title_is_within(subject.node.span),
            name,
        }
    };
    let mut rated: Vec<_> = graph.subjects().map(rate).collect();
    rated.retain(|each| {
        // The departures of a trip can come as a list, each under the trip's name.
        let is_entry = each.subject.listed && each.likeness < 90;
        each.holds_title
            || each.here == Some(true) && each.likeness >= 40 && !each.subject.listed
            || !is_entry && !view.is_about_others(each.subject.node.span)
    });
    let named = || rated.iter().filter_map(|each| each.name.as_ref());
    let one_name = named().all(|name| Some(name) == named().next());
    let score = |each: &Rated<'_, '_>| {
        let link = each.here.map_or(0, |here| if here { 45 } else { -25 });
        each.likeness as i32 + link + if each.holds_title { 100 } else { 0 }
    };
    let Some(best) = rated.iter().rev().max_by_key(|each| score(each)) else { return Vec::new() };
    // A lone product under another name than the title is someone else's if it links away, or if
    // it has a box of its own and the page shows a price outside that box.
    let span = best.subject.node.span;
    let is_outside = |&line: &usize| {
        let node = view.lines[line].node();
        Some(line) >= view.title
            && !span.range().contains(&(node.span().start as usize))
            && view.is_on_show(&view.lines[line])
    };
    let has_box = || {
        best.name.is_some()
            && view.text_within(span).is_some()
            && view.with_amounts.iter().any(is_outside)
    };
    let is_apart =
        view.title.is_some() && best.likeness < 30 && best.here.map_or_else(has_box, |here| !here);
    // A catalogue's name for the product can be unlike the heading, but its price is the same.
    let has_price_on_show = || {
        let offer = graph.items(best.subject.node, "offers").next()?;
        let stated: Amount = graph.value(offer, "price")?.text.parse().ok()?;
        let line = view.with_amounts.iter().find(|line| is_outside(line))?;
        let shown = reader.mentions(&view.lines[*line].text);
        Some(view.text_within(span).is_none() && shown.iter().any(|m| m.price.amount == stated))
    };
    let unchallenged = one_name && (!is_apart || has_price_on_show() == Some(true));
    // Variants marked up as products of their own all link here, or share a group.
    let all_here = rated.iter().all(|each| each.here == Some(true) && each.likeness >= 30);
    if score(best) < 60 && !unchallenged && !all_here {
        return Vec::new();
    }
    let is_own = |each: &&Rated<'g, 'j>| {
        let alike =
            || each.name.as_ref().zip(best.name.as_ref()).is_some_and(|(a, b)| a.likeness(b) >= 50);
        let group = graph.group(each.subject);
        each.name == best.name && (each.name.is_some() || one_name)
            || each.name.is_none() && one_name && each.here != Some(false)
            || each.here == Some(true) && alike()
            || group.is_some() && group == graph.group(best.subject)
    };
    let mut own: Vec<_> = rated.iter().filter(is_own).collect();
    own.sort_by_key(|each| -score(each));
    own.into_iter().map(|each| each.subject).collect()
}

/// Whether several items are different variants or departures, and not one product twice.
fn are_variants(items: &[Vec<Offer>]) -> bool {
    let mut priced = items.iter().filter_map(|offers| offers.first());
    let Some(first) = priced.find(|offer| offer.price.is_some()) else { return false };
    let differ = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
    priced.filter(|other| other.price.is_some()).any(|other| {
        let looks_different = differ(&first.name, &other.name)
            || differ(&first.url, &other.url)
            || crate::fields::amount(&first.price) != crate::fields::amount(&other.price);
        differ(&first.departure_date, &other.departure_date)
            || differ(&first.size, &other.size)
            || differ(&first.colour, &other.colour)
            || differ(&first.gtin, &other.gtin)
            || differ(&first.sku, &other.sku) && looks_different
    })
}
