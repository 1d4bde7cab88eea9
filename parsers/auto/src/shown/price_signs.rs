//! What the page alone says for and against each amount being the price.

use std::collections::BTreeMap;

use pricetrail_values::{Amount, Currency, PRICE, Role, Unit};

use super::View;
use super::hints::Hints;
use super::labels::Found;
use super::prices::{Cue, Tag, former_of, replacement_of};
use crate::fields::Reader;
use crate::model::{Evidence, Sign};

/// How many lines below the title the product's own details are taken to reach.
const NEAR: usize = 24;

/// The ways in which the page shows one amount.
#[derive(Default)]
struct Uses {
    /// How often it is a plain price, and the first line where.
    plain: usize,
    first_plain: Option<usize>,
    former: usize,
    other: usize,
    /// How many other amounts stand out as prices between the title and this one's first place.
    place: Option<usize>,
}

/// What is known of all the page's amounts together.
pub(super) struct Scene<'s, 'a> {
    view: &'s View<'a>,
    tags: &'s [Tag],
    cart: Option<usize>,
    currency: Option<Currency>,
    uses: BTreeMap<Amount, Uses>,
    /// The first amount from the title on that stands out as a price.
    first: Option<&'s Tag>,
    /// The amounts in sight just below the title.
    near: Vec<&'s Tag>,
    /// The line of the third other product below the title.
    tiles: Option<usize>,
}

impl<'s, 'a> Scene<'s, 'a> {
    pub(super) fn new(
        reader: &Reader<'_, '_>,
        view: &'s View<'a>,
        tags: &'s [Tag],
        foreign: &[usize],
        cart: Option<usize>,
    ) -> Self {
        let title = view.title.unwrap_or(0);
        let (mut uses, mut first, mut places) = (BTreeMap::<_, Uses>::new(), None, 0);
        for (index, tag) in tags.iter().enumerate() {
            let own = uses.entry(tag.price.amount).or_default();
            let is_replaced = replacement_of(tags, index) == Some(Cue::Marked);
            if !tag.is_in_sight() {
                continue;
            } else if is_replaced {
                own.former += 1;
            } else if !tag.is_payable() && !is_only_kind(tags, index) {
                own.other += usize::from(!tag.is_former());
            } else if !tag.is_introduced {
                own.plain += 1;
                if tag.stands_out() && tag.line >= title && own.place.is_none() {
                    (own.place, own.first_plain) = (Some(places), Some(tag.line));
                    places += 1;
                    first = first.or(Some(tag));
                }
            }
        }
        let is_near = |tag: &&Tag| (title..=title + NEAR).contains(&tag.line) && tag.is_in_sight();
        let near = tags.iter().filter(is_near).take(NEAR).collect();
        let tiles = foreign.iter().copied().filter(|&line| line > title).nth(2);
        Self { view, tags, cart, currency: reader.currency, uses, first, near, tiles }
    }

    /// The evidence for the tag at `index`, which was made of `found`.
    pub(super) fn weigh(&self, index: usize, found: &Found<'_>) -> Evidence {
        let mut evidence = Evidence::default();
        self.note_place(&mut evidence, &self.tags[index], found);
        self.note_look(&mut evidence, &self.tags[index], found);
        self.note_label(&mut evidence, index, found);
        self.note_company(&mut evidence, index);
        evidence
    }

    fn note_place(&self, evidence: &mut Evidence, tag: &Tag, found: &Found<'_>) {
        let (title, cart, hints) = (self.view.title, self.cart, tag.hints);
        let below = |anchor: Option<usize>| tag.line.checked_sub(anchor?);
        let above = |anchor: Option<usize>| anchor?.checked_sub(tag.line + 1);
        evidence.note_near(Sign::BelowTitle, below(title), 30);
        evidence.note_near(Sign::JustBelowTitle, below(title), 5);
        evidence.note_near(Sign::JustAboveTitle, above(title), 5);
        evidence.note_near(Sign::AboveCart, above(cart), 10);
        evidence.note_near(Sign::JustBelowCart, below(cart), 3);
        evidence.note_near(Sign::BoxedWithTitle, self.view.lines_boxed_with_title(found.node), 40);
        evidence.note([
            (Sign::Shown, true),
            (Sign::Untitled, title.is_none()),
            (Sign::InColumn, tag.column.is_some()),
            (Sign::Hidden, hints.has(Hints::HIDDEN)),
            (Sign::InFrame, hints.has(Hints::FRAME)),
            (Sign::InChoice, hints.has(Hints::CHOICE)),
            (Sign::InLink, hints.has(Hints::LINK)),
            (Sign::InLinkAbove, hints.has(Hints::LINK) && above(title).is_some()),
            (Sign::InSidebar, hints.has(Hints::SIDE) && above(title).is_some()),
            (Sign::AfterTiles, below(self.tiles).is_some()),
        ]);
    }

    fn note_look(&self, evidence: &mut Evidence, tag: &Tag, found: &Found<'_>) {
        let (line, price, hints) = (&self.view.lines[tag.line], &tag.price, tag.hints);
        let in_title = self.view.title == Some(tag.line);
        let label =
            tag.line.checked_sub(1).map(|at| &self.view.lines[at]).filter(|l| l.text.len() < 24);
        let is_called =
            [Some(line), label].iter().flatten().any(|line| PRICE.occur_in(line.words()));
        let beside = line.part_range(price.at.start).len().saturating_sub(price.at.len() + 12);
        let currencies = price.currency.as_ref().ok().zip(self.currency);
        evidence.note_many(Sign::InSentence, if in_title { 0 } else { beside }, 24);
        evidence.note([
            (Sign::Signed, found.mention.has_sign()),
            (Sign::WithCents, found.mention.has_cents),
            (Sign::PlainNumber, !found.mention.has_sign() && !found.mention.has_cents),
            (Sign::NamedPrice, tag.is_boxed()),
            (Sign::NamedCurrent, hints.has(Hints::CURRENT)),
            (Sign::CalledPrice, is_called && !tag.is_boxed()),
            (Sign::Bare, tag.is_bare || in_title),
            (Sign::Large, self.view.near_hints(found.node, 2).has(Hints::LARGE)),
            (Sign::InHeading, line.heading.is_some()),
            (Sign::PerPerson, price.unit == Some(Unit::Person)),
            (Sign::Lowest, price.from),
            (Sign::Range, price.max.is_some()),
            (Sign::InBrackets, found.is_bracketed(self.view)),
            (Sign::WithRider, tag.has_rider),
            (Sign::Introduced, tag.is_introduced),
            (Sign::InOtherCurrency, currencies.is_some_and(|(own, site)| *own != site)),
            (Sign::NamedOther, hints.has(Hints::NOT_PRICE)),
            (Sign::NamedRegular, hints.has(Hints::REGULAR)),
            (Sign::NamedFormer, hints.has(Hints::STRUCK) && !hints.has(Hints::RULED)),
            (Sign::Struck, hints.has(Hints::RULED)),
        ]);
    }

    fn note_label(&self, evidence: &mut Evidence, index: usize, found: &Found<'_>) {
        let tag = &self.tags[index];
        let sign = match tag.role {
            Role::Unlabelled => return,
            Role::Selling => Sign::Selling,
            Role::Regular => Sign::Former,
            Role::BeforeTax => Sign::BeforeTax,
            Role::Member => Sign::ForSome,
            Role::PerMeasure => Sign::PerMeasure,
            Role::Instalment => Sign::PartPayment,
            Role::LowestRecent => Sign::LowestRecent,
            Role::Difference => Sign::Difference,
            Role::Delivery => Sign::Delivery,
            Role::Unrelated => Sign::Unrelated,
        };
        let is_only = is_only_kind(self.tags, index);
        // Words in another element may be a badge: "Discount", "Fast shipping".
        let may_be_badge = matches!(tag.role, Role::Difference | Role::Delivery)
            && tag.is_bare
            && (found.mention.role != tag.role
                || self.view.lines[tag.line].part_range(tag.price.at.start).start > 4);
        evidence.note([
            (sign, !is_only),
            (Sign::OnlyKind, is_only),
            (
                Sign::UnderBadge,
                may_be_badge && tag.is_boxed() && lacks_plain_price(self.tags, index),
            ),
        ]);
    }

    fn note_company(&self, evidence: &mut Evidence, index: usize) {
        let tag = &self.tags[index];
        let (amount, uses) = (tag.price.amount, &self.uses[&tag.price.amount]);
        let (former, replacement) = (former_of(self.tags, index), replacement_of(self.tags, index));
        let cue = former.map(|former| former.0);
        let is_still_asked = |former: &Tag| {
            self.uses[&former.price.amount].first_plain.is_some_and(|line| line + 2 < tag.line)
        };
        let is_alone =
            !self.near.is_empty() && self.near.iter().all(|near| near.price.amount == amount);
        evidence.note_many(Sign::Repeated, uses.plain.saturating_sub(1), 2);
        evidence.note_many(Sign::OneOfMany, tag.kin.saturating_sub(1), 4);
        evidence.note_near(Sign::Early, uses.place, 2);
        evidence.note([
            (Sign::First, self.first.is_some_and(|first| std::ptr::eq(first, tag))),
            (Sign::Alone, is_alone && !tag.hints.has(Hints::RULED)),
            (Sign::Reduced, cue == Some(Cue::Marked)),
            (Sign::BelowTwin, cue == Some(Cue::Twin)),
            (Sign::Replaced, replacement == Some(Cue::Marked)),
            (Sign::AboveTwin, replacement == Some(Cue::Twin)),
            (Sign::FormerElsewhere, uses.former > 0 && replacement != Some(Cue::Marked)),
            (Sign::OtherElsewhere, uses.other > 0 && tag.is_payable()),
            (Sign::ReducedFromPlain, former.is_some_and(|former| is_still_asked(former.1))),
            (
                Sign::FarBelowFirst,
                self.first.is_some_and(|first| amount.ratio(first.price.amount) < 0.3),
            ),
        ]);
    }
}

/// Whether an amount stands in for a plain price. Cloth is sold by the metre, wholesalers show
/// nothing but the price before tax, and a regular price with no sale beside it is the price.
fn is_only_kind(tags: &[Tag], index: usize) -> bool {
    matches!(tags[index].role, Role::Regular | Role::BeforeTax | Role::PerMeasure)
        && !tags[index].hints.has(Hints::STRUCK)
        && replacement_of(tags, index).is_none()
        && lacks_plain_price(tags, index)
}

/// Whether no amount near the one at `index` is set out as what anyone pays.
fn lacks_plain_price(tags: &[Tag], index: usize) -> bool {
    !tags[index.saturating_sub(4)..tags.len().min(index + 5)].iter().any(|other| {
        other.role.can_be_price()
            && other.is_payable()
            && other.stands_out()
            && !other.is_introduced
            && !other.hints.has(Hints::LINK)
            && other.line.abs_diff(tags[index].line) <= NEAR / 2
    })
}
