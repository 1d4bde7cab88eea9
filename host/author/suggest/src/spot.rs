//! The texts of a page, the places where a value stands, and the rules that lead there.

use pricetrail_auto::ShownAmount;
use pricetrail_html::Node;
use pricetrail_rules::probe::{Hit, Kind, Place, Spelling};
use pricetrail_values::{Role, mentions};

use crate::css;
use crate::rule::{CENTS, Rule, Step};
use crate::sheet::{Sheet, element};
use crate::value::Field;

/// No field's text is longer, and no element that holds one has more markup.
const MAX_TEXT: usize = 400;
const MAX_MARKUP: usize = 4_000;
const MAX_LABEL: usize = 30;
/// A longer text is prose that happens to name the price.
const MAX_PRICE_TEXT: usize = 60;
/// The cost of an amount that stands in prose, with another product, or without its cents.
const REMOTE: u32 = 14;
/// The most places that are followed up for one value, and the most rules for one place.
const PLACES: usize = 12;
const RULES: usize = 20;

/// A text in a page.
#[derive(Clone)]
pub(crate) struct Spot<'a> {
    pub(crate) text: String,
    pub(crate) spelling: Spelling,
    /// The element, unless the text is in JSON.
    pub(crate) node: Option<Node<'a>>,
    /// How to take it: from the element, or all the way if it is in JSON.
    pub(crate) rule: Rule,
}

/// Every text in a scope that could be a value.
pub(crate) fn spots<'a>(sheet: &'a Sheet<'a>, scope: Place<'a>) -> Vec<Spot<'a>> {
    let mut spots = Vec::new();
    match sheet.node(scope) {
        Some(root) => {
            let own = [root].into_iter().filter(|root| root.is_element());
            own.chain(root.descendant_elements())
                .for_each(|node| in_element(sheet, node, &mut spots));
        }
        None => in_json(sheet, scope, &Rule::default(), &mut Vec::new(), &mut spots),
    }
    if matches!(scope, Place::Page) {
        for (start, json) in sheet.json() {
            in_json(sheet, json, &start, &mut Vec::new(), &mut spots);
        }
    }
    spots.retain(|spot| (1..=MAX_TEXT).contains(&spot.text.len()));
    spots
}

fn in_element<'a>(sheet: &Sheet<'a>, node: Node<'a>, spots: &mut Vec<Spot<'a>>) {
    if matches!(node.name(), "script" | "style" | "noscript" | "path" | "svg") {
        return;
    }
    let is_data = |name: &&str| !matches!(*name, "class" | "style" | "id" | "width" | "height");
    let attrs =
        node.attrs().filter(|attr| attr.raw_value().len() <= MAX_TEXT).map(|attr| attr.name());
    let mut rules: Vec<_> = attrs
        .filter(is_data)
        .map(|name| Rule { attr: Some(name.into()), ..Rule::default() })
        .collect();
    // A rule for a `<meta>` would take its `content`, which is listed already.
    if node.name() != "meta" && node.inner_span().of(node.document().source()).len() <= MAX_MARKUP {
        rules.push(Rule::default());
    }
    if node.child_elements().next().is_some() {
        rules.push(Rule { own_text: true, ..Rule::default() });
    }
    spots.extend(rules.into_iter().filter_map(|rule| {
        Some(Spot::of(sheet.hits(&rule, Place::Node(node), Kind::Amount).next()?, rule))
    }));
}

fn in_json<'a>(
    sheet: &Sheet<'a>,
    place: Place<'a>,
    start: &Rule,
    path: &mut Vec<Step>,
    spots: &mut Vec<Spot<'a>>,
) {
    let Place::Json { json, root } = place else { return };
    if json.text().is_some() {
        let hit = sheet.hits(&Rule::default(), place, Kind::Text).next();
        let rule = Rule { json: Some(path.clone()), ..start.clone() };
        return spots.extend(hit.map(|hit| Spot::of(hit, rule)));
    }
    let items = (0..).map(Step::Index).zip(json.as_array().unwrap_or_default());
    let members = json.members().iter().map(|(name, json)| (Step::Name(name.to_string()), json));
    for (step, json) in items.chain(members) {
        path.push(step);
        in_json(sheet, Place::Json { json, root }, start, path, spots);
        path.pop();
    }
}

/// Whether a step of a path picks one of many like things.
pub(crate) fn is_choice(step: &Step) -> bool {
    match step {
        Step::Name(name) => css::is_generated(name),
        Step::Index(_) | Step::Any => true,
    }
}

/// The path with each choice left open.
pub(crate) fn opened(path: &[Step]) -> Vec<Step> {
    path.iter().map(|step| if is_choice(step) { Step::Any } else { step.clone() }).collect()
}

/// The spots that read as `value`, the plainest first.
pub(crate) fn places<'a>(
    sheet: &Sheet<'a>,
    spots: &[Spot<'a>],
    field: Field<'_>,
    value: &str,
) -> Vec<Spot<'a>> {
    // Reading is slow, and most texts can be ruled out by one digit.
    let digit = value.chars().next().filter(|_| field.kind == Kind::Amount).unwrap_or_default();
    let possible = spots
        .iter()
        .filter(|spot| digit == '\0' || spot.text.contains(digit) || !spot.text.is_ascii());
    let mut places: Vec<_> = possible.filter_map(|spot| spot.giving(sheet, field, value)).collect();
    places.sort_by_cached_key(|place| place.cost(field) + place.remoteness(sheet, field));
    places.truncate(PLACES);
    places
}

impl<'a> Spot<'a> {
    fn of(hit: Hit<'a>, rule: Rule) -> Self {
        Self { node: element(&hit), text: hit.text, spelling: hit.spelling, rule }
    }

    /// This spot, with what its rule needs in order to give `value`.
    fn giving(&self, sheet: &Sheet<'_>, field: Field<'_>, value: &str) -> Option<Self> {
        let reads =
            |spelling| sheet.read(field.kind, &self.text, spelling).as_deref() == Some(value);
        let is_count = || {
            self.spelling != Spelling::Visible
                && self.text.bytes().all(|byte| byte.is_ascii_digit())
        };
        let rule = match field.kind {
            // Any number or flag reads as stock.
            Kind::Availability
                if (self.text.len() < 6 || is_count()) && !self.is_hinted(&self.rule, field) =>
            {
                return None;
            }
            Kind::Link | Kind::Image if self.spelling == Spelling::Visible => return None,
            Kind::Text if self.text != value => {
                let (before, after) = self.text.split_once(value)?;
                let in_word = before.ends_with(char::is_alphanumeric)
                    || after.starts_with(char::is_alphanumeric);
                if in_word || before.len() + after.len() > MAX_LABEL {
                    return None;
                }
                Rule { label: Some((before.into(), after.into())), ..self.rule.clone() }
            }
            Kind::Amount if self.wraps_several_amounts(sheet) => return None,
            _ if reads(self.spelling) => self.rule.clone(),
            Kind::Amount if is_count() && reads(CENTS) => Rule { cents: true, ..self.rule.clone() },
            _ => return None,
        };
        Some(Self { rule, ..self.clone() })
    }

    /// Which of them such an element gives is chance, and on another page it may be another's price.
    fn wraps_several_amounts(&self, sheet: &Sheet<'_>) -> bool {
        let is_wrapper = self.rule == Rule::default()
            && self.node.is_some_and(|node| node.child_elements().next().is_some());
        is_wrapper && {
            let mut found = mentions(&self.text, sheet.page.locale(), sheet.page.currency());
            found.retain(|mention| {
                mention.role == Role::Unlabelled && (mention.has_sign() || mention.has_cents)
            });
            found.windows(2).any(|two| two[0].price.amount != two[1].price.amount)
        }
    }

    fn is_hinted(&self, rule: &Rule, field: Field<'_>) -> bool {
        let name = rule.json.iter().flatten().rev().take(2).map(|step| match step {
            Step::Name(name) => name.as_str(),
            _ => "",
        });
        let css = rule.css.as_deref().filter(|_| self.node.is_some());
        let words = name.chain(css).chain(rule.attr.as_deref()).collect::<String>().to_lowercase();
        field.hints.iter().any(|hint| words.contains(hint))
    }

    /// What a person sees is the best evidence, and the element that holds nothing else.
    fn cost(&self, field: Field<'_>) -> u32 {
        let Rule { attr, own_text, json, label, cents, .. } = &self.rule;
        let is_named = || attr.as_deref() == Some("content") || self.is_hinted(&self.rule, field);
        // In a sale, the element around a price holds two.
        let wrapper = if field.kind == Kind::Amount && !own_text { 10 } else { 3 };
        let hidden = match (attr.is_some() || json.is_some(), json.is_some()) {
            (false, _) => {
                wrapper
                    * u32::from(
                        self.node.is_some_and(|node| node.child_elements().next().is_some()),
                    )
            }
            (true, true) if self.rule.json_ld.is_some() && is_named() => 4,
            (true, in_json) if is_named() => 2 + 4 * u32::from(in_json),
            (true, _) => 12,
        };
        hidden + 2 * u32::from(*own_text) + 2 * u32::from(*cents) + 6 * u32::from(label.is_some())
    }

    /// A page repeats its price in side boxes, bundles and other sellers' offers, which its siblings
    /// lack. The one beside the title is part of the template.
    fn remoteness(&self, sheet: &Sheet<'a>, field: Field<'_>) -> u32 {
        let (Some(node), Kind::Amount) = (self.node, field.kind) else { return 0 };
        // Another product's cents would stand outside such an element.
        let is_part = |class: &str| ["integer", "whole"].iter().any(|word| class.contains(word));
        if self.text.len() > MAX_PRICE_TEXT || node.attr("class").is_some_and(|c| is_part(&c)) {
            return REMOTE;
        }
        let cost = |shown: &ShownAmount| match shown.is_foreign {
            true => REMOTE,
            false => (shown.distance as u32 / 8).min(REMOTE / 2),
        };
        // A number that does not look like money may be a count or a size.
        let bare = if self.spelling == Spelling::Visible { REMOTE / 2 } else { 0 };
        sheet.amounts_in(node).map(cost).min().unwrap_or(bare)
    }

    /// Rules that find this spot first in `scope`, with their costs.
    pub(crate) fn rules(
        &self,
        sheet: &'a Sheet<'a>,
        scope: Place<'a>,
        field: Field<'_>,
    ) -> Vec<(Rule, u32)> {
        let remoteness = self.remoteness(sheet, field);
        let priced = |(rule, cost): (Rule, u32)| {
            let unhinted = 3 * u32::from(!self.is_hinted(&rule, field));
            (rule, cost + unhinted + remoteness + self.cost(field))
        };
        let (Some(node), Some(root)) = (self.node, sheet.node(scope)) else {
            let path = self.rule.json.as_deref().unwrap_or_default();
            let choices = path.iter().filter(|step| is_choice(step)).count() as u32;
            let open = Rule { json: Some(opened(path)), ..self.rule.clone() };
            let length = path.len() as u32 / 2;
            return [(open, length + 3 * choices), (self.rule.clone(), length + 6 * choices)]
                .map(priced)
                .into();
        };
        if node == root {
            return vec![priced((self.rule.clone(), 2))];
        }
        let leading = css::selectors(node, root).into_iter().filter_map(|(css, cost)| {
            let rule = Rule { css: Some(css), ..self.rule.clone() };
            let mut hits = sheet.hits(&rule, scope, field.kind);
            hits.next().filter(|first| element(first) == Some(node))?;
            // Where the first match is missing, the second would be read in its place.
            let risk = match hits.next().filter(|_| rule.label.is_none()) {
                Some(second) if field.kind == Kind::Amount && second.text != self.text => 12,
                Some(_) => 6,
                None => 0,
            };
            Some((rule, cost + risk))
        });
        leading.take(RULES).map(priced).collect()
    }
}
