//! What speaks for and against a page being one product's own.

use std::collections::BTreeSet;

use pricetrail_page::{Field, Offer};
use pricetrail_values::{Phrases, Words};

use crate::fields::amount;
use crate::markup::Markup;
use crate::model::{Evidence, Sign};
use crate::name::Name;
use crate::shown::prices::{Cue, Tag, former_of};
use crate::shown::stock::says_add_to_cart;
use crate::shown::{Shown, View};
use crate::survey::Survey;

static PRODUCT_PATHS: Phrases = Phrases::new(
    "product, products, p, dp, pd, pdp, ip, item, itm, listing, produkt, produit, producto, prodotto
    produto, urun, tovar, tour, tours, trip, trips, reise",
);
static EDITORIAL_PATHS: Phrases = Phrases::new(
    "blog, blogs, news, article, articles, forum, forums, topic, topics, thread, threads, t, questions
    discussion, discussions, docs, documentation, help, support, wiki, guide, guides, learn
    resources, review, reviews, magazine, magazin, story, stories, post, posts, advice, ratgeber
    pages, journal, insights",
);
static CATEGORY_PATHS: Phrases = Phrases::new(
    "category, categories, product category, collection, collections, c, cat, b, browse, search
    tag, brands, kategorie, categorie, categoria, kategori",
);
static EDITORIAL_TITLES: Phrases = Phrases::new(
    "best, top #, how, what, why, which, when, where, should, guide, review, reviews, reviewed
    tested, vs, versus, tips, ideas, ways, cost, costs, pricing, explained, besten, wie, warum
    ratgeber, vergleich, meilleur*, comment, pourquoi, mejores, como, migliori",
);
static BYLINES: Phrases = Phrases::new(
    "min read, minute read, minutes read, reading time, written by, posted, published, last updated
    updated, reviewed by, author, table of contents, affiliate, commission, replies, lesezeit
    veroffentlicht, publie, publicado",
);
static SORTING: Phrases = Phrases::new(
    "sort, sort by, filter, filters, filter by, refine, # results, # products, # items, showing #
    sortier*, filtern, # artikel, # produkte, trier, filtrer, # produits, ordenar, filtrar, ordina
    sorteer*, sortuj, sirala*, сортиров*",
);

/// A line of more bytes than this is a paragraph.
const PARAGRAPH: usize = 160;

/// `offers` are those that the page would have as a product, and `stated` what its
/// machine-readable sources say.
pub(crate) fn weigh(
    offers: &[Offer],
    stated: Evidence,
    markup: &Markup<'_>,
    survey: &Survey<'_>,
    view: &View<'_>,
    shown: &Shown<'_>,
) -> Evidence {
    let mut evidence = stated;
    let kind = survey.meta(&["og:type"]).map(|(_, kind)| kind.text).unwrap_or_default();
    let paths: Vec<_> = survey.address.segments().take(12).map(Words::of).collect();
    let in_path = |names: &Phrases| paths.iter().any(|segment| names.contain(segment));
    let is_article = |kind: &str| {
        ["Article", "Posting", "QAPage", "Recipe", "HowTo"].iter().any(|end| kind.ends_with(end))
    };
    let is_list = |kind: &str| matches!(kind, "CollectionPage" | "SearchResultsPage" | "ItemList");
    let has_price =
        shown.prices.all().iter().any(|tag| tag.stands_out() && tag.can_be_only_price());
    let any = |test: fn(&Offer) -> bool| offers.iter().any(test);
    evidence.note([
        (Sign::AnyPage, true),
        (Sign::TypedProduct, kind.contains("product") && !kind.ends_with("group")),
        (Sign::TypedArticle, kind == "article"),
        (Sign::MarkedUpArticle, markup.has_type(is_article)),
        (Sign::MarkedUpList, markup.has_type(is_list)),
        (
            Sign::ProductAddress,
            in_path(&PRODUCT_PATHS) && (has_price || shown.stock.cart.is_some()),
        ),
        (Sign::EditorialAddress, in_path(&EDITORIAL_PATHS)),
        (Sign::CategoryAddress, in_path(&CATEGORY_PATHS) && !in_path(&PRODUCT_PATHS)),
        (Sign::Numbered, any(|offer| offer.sku.is_some())),
        (Sign::Sizes, any(|offer| offer.size.is_some())),
        (Sign::Departures, any(|offer| offer.departure_date.is_some() && offer.price.is_some())),
        (Sign::Quantity, survey.has_control(&["quantity", "qty", "Quantity", "Qty"])),
    ]);
    note_text(&mut evidence, view, shown);
    note_amounts(&mut evidence, view, shown);
    evidence
}

/// What the machine-readable sources say of the page's own product.
pub(crate) fn of_sources(sources: &[Vec<Offer>], view: &View<'_>, shown: &Shown<'_>) -> Evidence {
    let offers = || sources.iter().flatten();
    let any = |field| offers().any(|offer| offer.source(field).is_some());
    let is_marked_up =
        [Field::Price, Field::Currency, Field::Availability, Field::Sku].into_iter().any(any);
    let is_range = |offer: &Offer| offer.price.is_none() || offer.price_max.is_some();
    let mut names = sources.iter().filter_map(|source| source.first()?.name.as_ref()).peekable();
    let is_other = view.title.is_some()
        && names.peek().is_some()
        && names.all(|name| view.likeness(&Name::new(name)) < 50);
    let is_shown =
        offers().filter_map(|offer| amount(&offer.price)).any(|price| shown.prices.has(price));
    let mut evidence = Evidence::default();
    evidence.note([
        (Sign::MarkedUp, is_marked_up),
        (Sign::MarkedUpPrice, any(Field::Price)),
        (Sign::MarkedUpStock, any(Field::Availability)),
        (Sign::MarkedUpAndShown, is_shown),
        (Sign::MarkedUpRange, any(Field::Price) && !any(Field::Sku) && offers().all(is_range)),
        (Sign::MarkedUpOther, is_marked_up && is_other),
    ]);
    evidence
}

fn note_text(evidence: &mut Evidence, view: &View<'_>, shown: &Shown<'_>) {
    let title = view.title.map(|title| &view.lines[title]);
    let near = |before, after| {
        let lines = view.around_title(before, after).map(|(_, line)| line);
        lines.filter(|line| line.text.len() < 60 && !line.is_link)
    };
    let carts = view
        .with_amounts
        .iter()
        .filter(|&&at| view.lines[at..].iter().take(3).any(says_add_to_cart));
    let cart = shown.stock.cart_line;
    evidence.note_near(Sign::CartNearTitle, cart.zip(view.title).map(|(a, b)| a.abs_diff(b)), 30);
    evidence.note_many(Sign::ManyCarts, carts.take(12).count().saturating_sub(2), 4);
    evidence.note_many(Sign::Prose, paragraphs(view, view.lines.len()), 20);
    evidence.note([
        (Sign::NoTitle, title.is_none()),
        (
            Sign::EditorialTitle,
            title.is_some_and(|t| EDITORIAL_TITLES.occur_in(t.words()) || t.text.ends_with('?')),
        ),
        (Sign::Byline, near(4, 12).any(|line| BYLINES.occur_in(line.words()))),
        (Sign::Sorting, near(10, 30).any(|line| SORTING.begin(line.words()))),
        (Sign::Cart, cart.is_some()),
        (Sign::Labelled, shown.codes.sku.is_some() || shown.codes.gtin.is_some()),
        (Sign::StockNotice, shown.stock.notice().is_some()),
        (Sign::Refusal, shown.stock.refusal().is_some()),
    ]);
}

fn note_amounts(evidence: &mut Evidence, view: &View<'_>, shown: &Shown<'_>) {
    let (tags, title) = (shown.prices.all(), view.title.unwrap_or(0));
    // A price above the title is as far from it as one four times as many lines below.
    let distance =
        |tag: &Tag| tag.line.checked_sub(title).unwrap_or_else(|| 4 * (title - tag.line));
    let prices =
        || (0..tags.len()).filter(|&at| tags[at].stands_out() && tags[at].can_be_only_price());
    let nearest = |test: &dyn Fn(usize) -> bool| {
        prices().filter(|&at| test(at)).map(|at| distance(&tags[at])).min()
    };
    let first = prices()
        .map(|at| tags[at].line)
        .find(|&line| line + 4 >= title)
        .unwrap_or(view.lines.len());
    let is_reduced = |at| former_of(tags, at).is_some_and(|former| former.0 == Cue::Marked);
    let amounts: BTreeSet<_> = tags.iter().map(|tag| tag.price.amount).collect();
    let tiles = &shown.prices.foreign;
    evidence.note_near(Sign::PriceNearTitle, nearest(&|_| true), 25);
    evidence.note_near(Sign::PriceAtTitle, nearest(&|_| true), 5);
    evidence.note_near(Sign::BoxedPrice, nearest(&|at| tags[at].is_boxed()), 15);
    evidence.note_near(Sign::SalePrice, nearest(&is_reduced), 15);
    evidence.note_near(Sign::TripPrice, nearest(&|at| tags[at].is_teaser()), 15);
    evidence.note_many(Sign::ProseFirst, paragraphs(view, first), 4);
    evidence.note_many(Sign::ManyAmounts, amounts.len().saturating_sub(3), 10);
    let kin = prices().find(|&at| tags[at].line >= first).map_or(0, |at| tags[at].kin);
    evidence.note_many(Sign::ListOfPrices, kin.saturating_sub(1), 4);
    evidence.note_many(Sign::Tiles, tiles.len(), 16);
    evidence.note_many(
        Sign::TilesFirst,
        tiles.iter().filter(|line| (title..first).contains(line)).count(),
        4,
    );
    evidence.note([
        (Sign::NoAmount, tags.is_empty()),
        (Sign::NoPrice, prices().next().is_none()),
        (
            Sign::RangeOverTiles,
            tiles.len() > 2 && prices().next().is_some_and(|at| tags[at].price.max.is_some()),
        ),
    ]);
}

/// How many paragraphs stand between the title and the line `end`.
fn paragraphs(view: &View<'_>, end: usize) -> usize {
    let lines = view.lines.iter().take(end).skip(view.title.unwrap_or(0));
    lines.filter(|line| line.text.len() > PARAGRAPH).count()
}
