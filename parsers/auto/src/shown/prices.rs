//! The amounts on show, and which of them is the price of the page's product.
//!
//! Each amount gets a score from its classes, its label and its distance from the title and the
//! cart button. Then its neighbours settle whether it is the selling or the regular price.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use pricetrail_html::Node;
use pricetrail_page::Span;
use pricetrail_values::{Amount, PRICE, Price, Role, Words, is_letter};

use super::View;
use super::hints::Hints;
use super::labels::{Found, column_heading, find, is_introduced, own_hints, percent_near, role};
use super::stock::says_add_to_cart;
use crate::fields::Reader;

/// The least score of a price.
const PLAUSIBLE: i32 = 42;
/// The score of a price that is sure enough to overrule markup whose price is nowhere on show.
const LIKELY: i32 = 50;
/// The score of a price that is sure enough to overrule markup.
const CONVINCING: i32 = 62;

/// How far the likeliest amount must be ahead of the next, where no markup decides between them.
const CLEAR_LEAD: i32 = 4;

/// One amount on the page.
pub(crate) struct Tag {
    pub(crate) price: Price,
    pub(crate) span: Span,
    pub(crate) line: usize,
    /// The heading of its column, if it is in a table.
    pub(crate) column: Option<String>,
    /// Whether next to nothing else is said with it.
    is_bare: bool,
    /// Whether its element has no word but a currency.
    is_wordless: bool,
    /// Whether a phrase follows it in a line of its own, which may be a condition for it.
    has_rider: bool,
    /// The percentage on a badge beside it.
    percent: Option<u32>,
    role: Role,
    hints: Hints,
    pub(crate) score: i32,
    /// Whether it stands in one price box with the tag before it.
    follows_closely: bool,
    /// Whether it follows another amount, after words that name something else.
    is_introduced: bool,
}

impl Tag {
    /// Whether it can be what anyone pays.
    pub(crate) fn is_payable(&self) -> bool {
        let struck = self.hints.has(Hints::STRUCK);
        (self.role.can_be_price() || self.role == Role::Regular)
            && !struck
            && !self.hints.has(Hints::NOT_PRICE)
    }

    /// Whether it can be the price before a sale.
    pub(crate) fn is_former(&self) -> bool {
        let by_class = self.role.can_be_price() && self.hints.has(Hints::STRUCK | Hints::REGULAR);
        (self.role == Role::Regular || by_class) && !self.hints.has(Hints::NOT_PRICE)
    }

    /// Whether the page marks it as today's price.
    pub(crate) fn is_current(&self) -> bool {
        self.role == Role::Selling || self.hints.has(Hints::CURRENT)
    }

    /// Whether it is set out as a price, and not just mentioned.
    pub(crate) fn stands_out(&self) -> bool {
        self.hints.has(Hints::PRICE) || self.is_bare || self.price.from || self.price.unit.is_some()
    }

    /// Whether it is so much likelier than `other` that `other` confirms nothing.
    pub(crate) fn eclipses(&self, other: &Self) -> bool {
        self.is_convincing() && (other.hints.has(Hints::HIDDEN) || self.score >= other.score + 35)
    }

    fn is_plausible(&self) -> bool {
        self.score >= PLAUSIBLE
    }

    /// Whether its classes or its label call it a price.
    pub(crate) fn is_called_price(&self) -> bool {
        self.hints.has(Hints::PRICE)
    }

    pub(crate) fn is_convincing(&self) -> bool {
        self.score >= CONVINCING && self.is_likely()
    }

    pub(crate) fn is_likely(&self) -> bool {
        self.score >= LIKELY
            && self.stands_out()
            && self.role != Role::Regular
            && !self.hints.has(Hints::HIDDEN)
    }

    /// Whether a badge says that it is `former` less so many per cent.
    fn is_reduced_from(&self, former: &Self) -> bool {
        let cut = 100.0 * (1.0 - self.price.amount.ratio(former.price.amount));
        let is_stated = |percent: u32| cut > 1.0 && (f64::from(percent) - cut).abs() < 1.0;
        self.is_bare
            && former.is_payable()
            && [self.percent, former.percent].into_iter().flatten().any(is_stated)
    }

    /// Why it was not taken for the price.
    pub(crate) fn objection(&self) -> &'static str {
        match self.role {
            _ if self.is_former() => "it is a former price",
            Role::BeforeTax => "it is before tax",
            Role::Member => "not everyone pays it",
            Role::PerMeasure => "it is the price of a measure",
            Role::Instalment => "it is a part payment",
            Role::LowestRecent => "it is the lowest recent price",
            Role::Difference => "it is a saving or a supplement",
            Role::Delivery => "it is about delivery",
            Role::Unrelated => "it is the cost of something else",
            _ if !self.is_payable() => "its classes mark it as another kind of amount",
            _ => "another source or amount is likelier",
        }
    }
}

/// A selling price, and the regular price beside it.
#[derive(Clone, Copy)]
pub(crate) struct Sale<'t> {
    pub(crate) now: &'t Tag,
    pub(crate) regular: Option<&'t Tag>,
}

type Numbers<'v> = LazyCell<Vec<Amount>, Box<dyn FnOnce() -> Vec<Amount> + 'v>>;

/// Every amount in the product's own part of the page, in document order.
pub(crate) struct Prices<'v> {
    tags: Vec<Tag>,
    /// The lines that have the prices of other products.
    pub(crate) foreign: Vec<usize>,
    /// For each of the product's own amounts, its tag with the best score.
    by_amount: BTreeMap<Amount, usize>,
    best: Option<usize>,
    /// Another amount that is as likely as the best.
    rival: Option<usize>,
    /// Every number near the title, whether or not it looks like money.
    numbers: Numbers<'v>,
}

impl<'v> Prices<'v> {
    /// `cart` is the line of the cart button.
    pub(super) fn of(reader: &'v Reader<'_, '_>, view: &'v View<'_>, cart: Option<usize>) -> Self {
        Self::without(&|node| view.is_foreign(node), reader, view, cart)
    }

    /// The amounts that do not stand in a node which `is_foreign`.
    pub(super) fn without(
        is_foreign: &dyn Fn(Node<'_>) -> bool,
        reader: &'v Reader<'_, '_>,
        view: &'v View<'_>,
        cart: Option<usize>,
    ) -> Self {
        let lines = view.with_amounts.iter().copied();
        let (foreign, own): (_, Vec<_>) =
            lines.partition(|&index| is_foreign(view.lines[index].first_number()));
        let mut found = find(reader, view, &own);
        found.retain(|each| !is_foreign(each.node));
        let mut tags = Vec::with_capacity(found.len());
        for (index, each) in found.iter().enumerate() {
            let line = &view.lines[each.line];
            let is_labelled = each.mention.price.at.start < 32 && PRICE.begin(line.words());
            let hints = own_hints(view, &found, index) | Hints::PRICE.when(is_labelled);
            let previous = index.checked_sub(1).map(|before| &found[before]);
            let column = column_heading(each.node);
            let by_column = column.as_ref().map(|text| Role::of_label(&Words::of(text)));
            let at = &each.mention.price.at;
            let mut tag = Tag {
                price: each.mention.price.clone(),
                span: line.span_of(each.mention.price.at.clone()),
                line: each.line,
                role: by_column
                    .filter(|_| each.mention.role == Role::Unlabelled)
                    .filter(|&role| role != Role::Unlabelled)
                    .unwrap_or_else(|| match role(view, &found, index) {
                        Role::Unlabelled if hints.has(Hints::UNIT) => Role::PerMeasure,
                        role => role,
                    }),
                column,
                is_wordless: line.text[line.part_range(at.start)]
                    .chars()
                    .filter(|c| c.is_alphabetic())
                    .count()
                    <= 3
                    && !line.text[..at.start].contains('('),
                has_rider: line.text[at.end..].chars().filter(|&c| is_letter(c)).count() > 16,
                percent: percent_near(view, each.line),
                is_bare: line.text[line.part_range(at.start)].chars().count() <= at.len() + 12
                    && !line.text[..at.start].contains('('),
                hints,
                score: 0,
                is_introduced: false,
                follows_closely: previous.is_some_and(|previous| {
                    each.line - previous.line <= 4
                        && view
                            .title
                            .is_none_or(|title| (previous.line < title) == (each.line < title))
                        && view.zone(each.node).has(Hints::FRAME)
                            == view.zone(previous.node).has(Hints::FRAME)
                        && each.node.ancestors().take(6).any(|up| up.contains(previous.node))
                }),
            };
            tag.score = score(&tag, each, view, cart);
            tag.is_introduced = tag.follows_closely
                && tags.last().is_some_and(|last: &Tag| last.is_payable())
                && previous.is_some_and(|previous| is_introduced(view, previous, each));
            tags.push(tag);
        }

        spread_net_role(&mut tags);

        let mut counts: BTreeMap<Amount, i32> = BTreeMap::new();
        for tag in tags.iter().filter(|tag| tag.is_payable() && !tag.is_introduced) {
            *counts.entry(tag.price.amount).or_default() += 1;
        }
        let mut by_amount = BTreeMap::new();
        for index in 0..tags.len() {
            let amount = tags[index].price.amount;
            // A product's price is repeated in sticky bars and layouts for other screens.
            tags[index].score += 4 * counts.get(&amount).map_or(0, |count| (count - 1).min(3));

            let best: &mut usize = by_amount.entry(amount).or_insert(index);
            let rank = |tag: &Tag| (tag.score >= PLAUSIBLE - 15 && tag.is_payable(), tag.score);
            if rank(&tags[index]) > rank(&tags[*best]) {
                *best = index;
            }
        }
        let ranks = ranks(&tags, view.title);
        let best_of = |fits: &dyn Fn(&Tag) -> bool| {
            let own =
                (0..tags.len()).filter(|&index| tags[index].is_plausible() && fits(&tags[index]));
            own.rev().max_by_key(|&index| ranks[index])
        };
        // Cloth is sold by the metre, and wholesalers show nothing but the price before tax.
        let is_sole_kind = |tag: &Tag| {
            // "Discount" above the only price is a badge.
            let is_under_badge = tag.role == Role::Difference
                && tag.hints.has(Hints::PRICE)
                && !tag.hints.has(Hints::NOT_PRICE)
                && !view.lines[tag.line].text.contains(|c| is_letter(c) || "-−+".contains(c));
            (matches!(tag.role, Role::PerMeasure | Role::BeforeTax) || is_under_badge)
                && tag.score >= CONVINCING
                && !tag.hints.has(Hints::STRUCK)
        };
        let best = best_of(&Tag::is_payable).or_else(|| best_of(&is_sole_kind));
        let best = best.or_else(|| only_amount(&tags, view, cart));
        let rival = best.and_then(|best| {
            let amount = tags[best].price.amount;
            let other = best_of(&|tag| tag.is_payable() && tag.price.amount != amount)?;
            (ranks[other] + CLEAR_LEAD > ranks[best]).then_some(other)
        });
        let numbers = Box::new(|| {
            let near = view.around_title(20, 120).map(|(_, line)| line);
            let short = near.filter(|line| line.text.len() <= 48 && line.has_digit());
            let mentions = short.flat_map(|line| reader.mentions(&line.text));
            mentions.map(|mention| mention.price.amount).collect()
        });
        Self { tags, foreign, by_amount, best, rival, numbers: LazyCell::new(numbers) }
    }

    pub(crate) fn all(&self) -> &[Tag] {
        &self.tags
    }

    /// Whether the product's part of the page shows this amount, in any role.
    pub(crate) fn has(&self, amount: Amount) -> bool {
        self.by_amount.contains_key(&amount)
    }

    /// Whether the product's part of the page lacks this amount, even as a bare number.
    pub(crate) fn lacks(&self, amount: Amount) -> bool {
        !self.has(amount) && !self.numbers.contains(&amount)
    }

    /// The product's best tag for `amount`, in any role.
    pub(crate) fn tag(&self, amount: Amount) -> Option<&Tag> {
        self.by_amount.get(&amount).map(|&index| &self.tags[index])
    }

    /// The likeliest price, going by the page alone.
    pub(crate) fn best(&self) -> Option<Sale<'_>> {
        self.sale_at(self.best?, true)
    }

    /// An amount that could as well be the price as the likeliest, and is no part of its sale.
    pub(crate) fn rival(&self) -> Option<&Tag> {
        let (rival, sale) = (&self.tags[self.rival?], self.best()?);
        let mut own = std::iter::once(sale.now).chain(sale.regular);
        let other = self.sale_at(self.rival?, true).map_or(rival, |other| other.now);
        own.all(|tag| tag.price.amount != other.price.amount).then_some(other)
    }

    /// What the page says where it shows `amount`: that price, or the one that has replaced it.
    pub(crate) fn at_amount(&self, amount: Amount) -> Option<Sale<'_>> {
        let index = *self.by_amount.get(&amount)?;
        // A hidden copy for machines does not make an amount the price on show.
        let best =
            self.best().filter(|best| best.regular.is_some_and(|tag| tag.price.amount == amount));
        best.filter(|best| best.now.is_convincing() && best.regular.is_some_and(Tag::is_former))
            .or_else(|| self.sale_at(index, false))
    }

    /// Whether the tag at `index` is payable, is not called regular, and has no sale price.
    pub(super) fn is_selling(&self, index: usize) -> bool {
        let (tag, now) = (&self.tags[index], self.sale_at(index, false).map(|sale| sale.now.span));
        tag.is_payable() && tag.role != Role::Regular && now == Some(tag.span)
    }

    /// The tags of the price box that the tag at `index` is in, nearest first.
    fn neighbours(&self, index: usize) -> impl Iterator<Item = &Tag> {
        let tags = &self.tags;
        let joined = move |from: usize, to: usize| {
            tags.get(from + 1..=to).is_some_and(|run| run.iter().all(|tag| tag.follows_closely))
        };
        let near = (1..=3).flat_map(move |step| {
            let before = index.checked_sub(step).filter(|&before| joined(before, index));
            [before, Some(index + step).filter(|&after| joined(index, after))]
        });
        let tag = &tags[index];
        near.flatten().map(|index| &tags[index]).filter(move |other| {
            let same_currency = other.price.currency.is_err()
                || tag.price.currency.is_err()
                || other.price.currency == tag.price.currency;
            same_currency && (!other.hints.has(Hints::HIDDEN) || tag.hints.has(Hints::HIDDEN))
        })
    }

    /// With `unaided`, no markup vouches for the tag, so a lower amount just beside it wins.
    fn sale_at(&self, index: usize, unaided: bool) -> Option<Sale<'_>> {
        let tag = &self.tags[index];
        let amount = tag.price.amount;
        let replaces = |other: &&Tag| {
            let is_lower =
                other.is_payable() && (0.05..1.0).contains(&other.price.amount.ratio(amount));
            let is_marked = tag.is_former() && !other.is_former()
                || other.is_current()
                    && !tag.is_current()
                    && (!other.has_rider || tag.has_rider || other.role == Role::Selling)
                || [tag.role, other.role] == [Role::Selling; 2] && other.line == tag.line + 1
                || other.is_reduced_from(tag);
            let is_twin = unaided
                && !tag.is_current()
                && other.line.abs_diff(tag.line) <= 2
                && other.is_wordless
                && (!other.is_introduced || other.span.start < tag.span.start)
                && tag.is_bare
                && other.score + 10 >= tag.score
                && other.column == tag.column
                && !other.is_former()
                && other.price.amount.ratio(amount) > 0.3;
            is_lower && other.score >= PLAUSIBLE - 10 && (is_marked || is_twin)
        };
        if let Some(now) =
            self.neighbours(index).find(replaces).filter(|_| tag.is_payable() || tag.is_former())
        {
            return Some(Sale { now, regular: Some(tag) });
        }
        let regular = self.neighbours(index).find(|other| {
            other.is_former() && other.price.amount > amount || tag.is_reduced_from(other)
        });
        (tag.is_payable() || Some(index) == self.best).then_some(Sale { now: tag, regular })
    }
}

/// The one amount just below the title of a product that is for sale, whatever its classes suggest.
fn only_amount(tags: &[Tag], view: &View<'_>, cart: Option<usize>) -> Option<usize> {
    const NEAR: usize = 8;
    let title = view.title?;
    let is_near =
        |tag: &&Tag| (title..=title + NEAR).contains(&tag.line) && tag.role.can_be_price();
    let index = tags.iter().position(|tag| is_near(&tag))?;
    let tag = &tags[index];
    let is_for_sale = cart.is_some() || view.lines[tag.line..].iter().take(3).any(says_add_to_cart);
    let is_open = !tag.hints.has(Hints::RULED | Hints::HIDDEN | Hints::NOT_PRICE | Hints::CHOICE)
        && tag.hints.has(Hints::PRICE);
    let is_alone = tags.iter().filter(is_near).all(|other| other.price.amount == tag.price.amount);
    (is_for_sale && is_open && is_alone).then_some(index)
}

/// An amount that is before tax in one place is so in all, if a price with tax stands beside it.
fn spread_net_role(tags: &mut [Tag]) {
    let is_net = |tag: &&Tag| tag.role == Role::BeforeTax;
    let Some(net) = tags.iter().find(is_net).map(|tag| tag.price.amount) else { return };
    if tags
        .iter()
        .any(|tag| tag.is_current() && (1.03..1.28).contains(&tag.price.amount.ratio(net)))
    {
        let same = tags.iter_mut().filter(|tag| tag.price.amount == net && !tag.is_current());
        same.for_each(|tag| tag.role = Role::BeforeTax);
    }
}

/// The scores, with what each amount's place among the others adds. The price tends to come first
/// and to stand beside a former one, while charges and add-ons crowd the cart button.
fn ranks(tags: &[Tag], title: Option<usize>) -> Vec<i32> {
    let first = tags.iter().position(|tag| {
        tag.is_plausible() && tag.is_payable() && tag.is_likely() && Some(tag.line) >= title
    });
    let rank = |(index, tag): (usize, &Tag)| {
        let before = index.checked_sub(1).filter(|_| tag.follows_closely).map(|at| &tags[at]);
        let after = tags.get(index + 1).filter(|next| next.follows_closely);
        let was = |other: &Tag| other.is_former() && other.price.amount > tag.price.amount;
        let is_reduced = !tag.is_former() && before.into_iter().chain(after).any(was);
        tag.score + 8 * i32::from(first == Some(index)) + 8 * i32::from(is_reduced)
            - 10 * i32::from(tag.is_introduced)
            - 10 * i32::from(tag.hints.has(Hints::SIDE) && Some(tag.line) < title)
    };
    tags.iter().enumerate().map(rank).collect()
}

fn score(tag: &Tag, found: &Found<'_>, view: &View<'_>, cart: Option<usize>) -> i32 {
    let line = &view.lines[tag.line];
    let fading =
        |points: usize, distance: usize, half: usize| (points * half / (half + distance)) as i32;
    let from_title = view.title.map_or(10, |title| match tag.line.checked_sub(title) {
        Some(after) => fading(32, after, 25),
        None => fading(30, title - tag.line, 5),
    });
    let from_cart = cart.map_or(0, |cart| match cart.checked_sub(tag.line) {
        Some(before) => fading(20, before, 10),
        None => fading(14, tag.line - cart, 3),
    });
    let other_text = line.part_range(tag.price.at.start).len().saturating_sub(tag.price.at.len());
    let in_title = view.title == Some(tag.line);
    let label = tag
        .line
        .checked_sub(1)
        .map(|before| &view.lines[before])
        .filter(|line| line.text.len() < 24);
    let is_called_price = tag.price.from
        || tag.price.unit.is_some()
        || [Some(line), label].iter().flatten().any(|line| PRICE.occur_in(line.words()));
    let is_above = Some(tag.line) < view.title;
    let signs = [
        // The total of the cart, or an advertisement.
        (is_above && tag.hints.has(Hints::LINK), -30),
        (is_above && tag.hints.has(Hints::SIDE), -20),
        (found.mention.has_sign(), 10),
        (tag.hints.has(Hints::PRICE), 20),
        (tag.is_current(), 6),
        (tag.is_bare || in_title, 10),
        (other_text > 32 && !in_title, -15),
        (is_called_price && !tag.hints.has(Hints::PRICE), 12),
        (line.text.len() > 100, -10),
        (line.heading.is_some(), 4),
        (view.near_hints(found.node, 2).has(Hints::LARGE), 10),
        (tag.role == Role::Regular, -6),
        (tag.hints.has(Hints::HIDDEN), -22),
        (tag.hints.has(Hints::FRAME), -30),
        (tag.hints.has(Hints::CHOICE), -12),
    ];
    from_title + from_cart + signs.iter().filter(|sign| sign.0).map(|sign| sign.1).sum::<i32>()
}
