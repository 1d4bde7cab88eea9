//! Finding the rules for one field.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pricetrail_html::Node;
use pricetrail_rules::probe::Place;

use crate::rule::Rule;
use crate::sheet::{Sheet, element};
use crate::spot::{places, spots};
use crate::suspect::{is_suspect, outshining};
use crate::value::{Field, share, size};

/// How many samples are searched for their value.
const SEEDS: usize = 6;
/// A place is only seen on a page whose value has not moved, so one sample is never enough.
const LEAST_SEEDS: usize = 4;
const FALLBACKS: usize = 2;
/// How many spare rules are given, and what each may cost.
const SPARES: usize = 2;
const SPARE_COST: u32 = 12;
/// How many matches of a rule, and ancestors of each, tell the parts of a page apart.
const MATCHES: usize = 12;
const ANCESTORS: usize = 4;

/// What a sample should give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Want<'a> {
    Value(&'a str),
    Nothing,
    Unknown,
}

/// A page or a row, with what is known of one field there.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub(crate) sheet: &'a Sheet<'a>,
    pub(crate) scope: Place<'a>,
    pub(crate) want: Want<'a>,
}

#[derive(Clone)]
struct Read {
    value: String,
    /// For a price: it looks like another than the selling price of this offer.
    suspect: bool,
}

/// Rules, of which the first that yields counts, and what they give on each sample.
#[derive(Clone)]
struct Trial {
    rules: Vec<Rule>,
    cost: u32,
    reads: Vec<Option<Read>>,
    agreed: usize,
    merit: f64,
}

/// The best rules for a field.
pub(crate) struct Learned {
    pub(crate) rules: Vec<Rule>,
    /// Sound rules for other places of the same values, for pages that lack the first.
    pub(crate) spares: Vec<Rule>,
    /// The share of the known values that they give.
    pub(crate) agreement: f64,
    /// Why they may be wrong, however well they agree.
    pub(crate) doubt: Option<String>,
}

struct Learner<'s, 'a> {
    field: Field<'s>,
    samples: &'s [Sample<'a>],
    wanted: usize,
}

pub(crate) fn learn(field: Field<'_>, samples: &[Sample<'_>]) -> Option<Learned> {
    let wanted = samples.iter().filter(|sample| matches!(sample.want, Want::Value(_))).count();
    let learner = Learner { field, samples, wanted };
    let (trials, best_by_place) = learner.search();
    let mut best = best_of(trials.iter())?.clone();
    for _ in 0..FALLBACKS {
        let orders = trials.iter().flat_map(|other| [(&best, other), (other, &best)]);
        let chains: Vec<_> =
            orders.filter_map(|(first, then)| learner.chain(first, then)).collect();
        let better =
            chains.iter().filter(|chain| chain.agreed > best.agreed && chain.merit > best.merit);
        match best_of(better) {
            Some(chain) => best = chain.clone(),
            None => break,
        }
    }
    let others = || best_by_place.iter().map(|&index| &trials[index]);
    let (doubt, spares) =
        (learner.doubt(&best, others()), learner.spares(&best, others().collect()));
    Some(Learned { agreement: share(best.agreed, wanted), rules: best.rules, spares, doubt })
}

/// The first of the best, so that the order of proposal breaks a tie.
fn best_of<'t>(trials: impl Iterator<Item = &'t Trial>) -> Option<&'t Trial> {
    trials.filter(|trial| trial.agreed > 0).min_by(|a, b| b.merit.total_cmp(&a.merit))
}

/// The tags and classes around an element, which are the same on each page of a design.
fn part_of_page(node: Node<'_>) -> String {
    let around = node.ancestors().take(ANCESTORS).take_while(|up| up.name() != "body");
    let names = around.map(|up| format!("{}.{}", up.name(), up.attr("class").unwrap_or_default()));
    names.collect::<Vec<_>>().join("<")
}

impl Sample<'_> {
    fn is_met_by(&self, read: &Option<Read>) -> bool {
        read.as_ref().is_some_and(|read| self.want == Want::Value(&read.value) && !read.suspect)
    }
}

impl<'a> Learner<'_, 'a> {
    fn is_price(&self) -> bool {
        self.field.name == "price"
    }

    /// Tries the rules for each place of a value, in samples that no rule explains yet. Gives every
    /// trial, and the index of the best for each place.
    fn search(&self) -> (Vec<Trial>, Vec<usize>) {
        let (mut trials, mut best_by_place) = (Vec::<Trial>::new(), Vec::new());
        let (mut known, mut seeds) = (HashMap::new(), 0);
        for (index, sample) in self.samples.iter().enumerate() {
            let Want::Value(value) = sample.want else { continue };
            let explained = trials
                .iter()
                .any(|trial| trial.agreed > 1 && sample.is_met_by(&trial.reads[index]));
            if explained && seeds >= LEAST_SEEDS || seeds == SEEDS {
                continue;
            }
            let Sample { sheet, scope, .. } = *sample;
            let places = places(sheet, &spots(sheet, scope), self.field, value);
            seeds += usize::from(!places.is_empty());
            for place in places {
                let tried =
                    place.rules(sheet, scope, self.field).into_iter().map(|(rule, cost)| {
                        *known.entry(rule.clone()).or_insert_with(|| {
                            trials.push(self.try_rule(rule, cost));
                            trials.len() - 1
                        })
                    });
                let tried: Vec<usize> = tried.collect();
                best_by_place.extend(
                    tried.into_iter().max_by(|&a, &b| trials[a].merit.total_cmp(&trials[b].merit)),
                );
            }
        }
        (trials, best_by_place)
    }

    fn try_rule(&self, rule: Rule, cost: u32) -> Trial {
        let read = |&Sample { sheet, scope, want }: &Sample<'a>| {
            let hit = sheet.hits(&rule, scope, self.field.kind).next()?;
            let value = sheet.read(self.field.kind, &hit.text, hit.spelling)?;
            let known = if let Want::Value(known) = want { Some(size(known)) } else { None };
            let suspect = self.is_price() && is_suspect(sheet, scope, &hit, size(&value), known);
            Some(Read { value, suspect })
        };
        let mut reads: Vec<_> = self.samples.iter().map(read).collect();
        if self.is_price() && rule.json.is_none() && rule.label.is_none() {
            self.suspect_strays(&rule, &mut reads);
        }
        self.score(vec![rule], cost, reads)
    }

    /// Where an offer has no price, a rule's first match may be what is a later one on the other
    /// pages: the price of a recommendation, say.
    fn suspect_strays(&self, rule: &Rule, reads: &mut [Option<Read>]) {
        let parts = |sample: &Sample<'a>, limit| {
            let matches = sample.sheet.hits(rule, sample.scope, self.field.kind).take(limit);
            matches
                .filter_map(|hit| element(&hit))
                .map(part_of_page)
                .collect::<Vec<_>>()
                .into_iter()
        };
        let (mut own, mut foreign, mut unmet) = (HashSet::new(), HashSet::new(), Vec::new());
        for (sample, read) in self.samples.iter().zip(reads) {
            if sample.is_met_by(read) {
                let mut parts = parts(sample, MATCHES);
                own.extend(parts.next());
                foreign.extend(parts);
            } else if let Some(read) = read {
                unmet.push((sample, read));
            }
        }
        for (sample, read) in unmet {
            read.suspect |=
                parts(sample, 1).any(|part| foreign.contains(&part) && !own.contains(&part));
        }
    }

    /// `first` with `then` as its fallback. A rule may stand before a price only to give a lower
    /// one, as a sale does, or else it would be there to dig up prices that have moved.
    fn chain(&self, first: &Trial, then: &Trial) -> Option<Trial> {
        let pairs = || first.reads.iter().zip(&then.reads);
        let raises = pairs()
            .any(|pair| matches!(pair, (Some(a), Some(b)) if size(&a.value) > size(&b.value)));
        let adds = pairs().any(|(a, b)| a.is_none() && b.is_some());
        (adds && !(self.is_price() && raises)).then(|| {
            let reads = pairs().map(|(a, b)| a.clone().or_else(|| b.clone())).collect();
            self.score([&first.rules[..], &then.rules].concat(), first.cost + then.cost, reads)
        })
    }

    /// Agreement counts far more than anything else. Cost decides among rules that agree as well.
    fn score(&self, rules: Vec<Rule>, cost: u32, reads: Vec<Option<Read>>) -> Trial {
        let given = || {
            self.samples
                .iter()
                .zip(&reads)
                .filter_map(|(sample, read)| Some((sample.want, read.as_ref()?)))
        };
        let rate_among = |want: Want<'_>| {
            let all = self.samples.iter().filter(|sample| sample.want == want).count();
            share(given().filter(|(wanted, _)| *wanted == want).count(), all)
        };
        let agreed = given().filter(|(want, read)| *want == Want::Value(&read.value)).count();
        let differed = given().filter(|(want, _)| matches!(want, Want::Value(_))).count() - agreed;
        let suspects = given().filter(|(_, read)| read.suspect).count();
        let distinct = given().map(|(_, read)| &read.value).collect::<HashSet<_>>().len();
        let merit = 400.0 * share(agreed, self.wanted)
            + if self.field.moves() { 200.0 } else { -50.0 } * share(differed, self.wanted)
            - 600.0 * share(suspects, reads.len())
            - 40.0 * rate_among(Want::Nothing)
            + 20.0 * rate_among(Want::Unknown)
            + 40.0 * self.share_as_automatic(&reads)
            + 10.0 * share(distinct, reads.len())
            - f64::from(cost);
        Trial { rules, cost, reads, agreed, merit }
    }

    /// On pages whose price nobody gave, how far `reads` agree with automatic extraction, from -1 to 1.
    fn share_as_automatic(&self, reads: &[Option<Read>]) -> f64 {
        let is_open = |sample: &Sample<'_>| {
            self.is_price() && sample.want == Want::Unknown && matches!(sample.scope, Place::Page)
        };
        let (mut all, mut same, mut different) = (0, 0, 0);
        for (sample, read) in self.samples.iter().zip(reads).filter(|pair| is_open(pair.0)) {
            let Some(price) = sample.sheet.automatic_price() else { continue };
            all += 1;
            same += usize::from(read.as_ref().is_some_and(|read| read.value == price));
            different += usize::from(read.as_ref().is_some_and(|read| read.value != price));
        }
        share(same, all) - share(different, all)
    }

    /// The best of `others` that never contradict `best`, each for a place of its own.
    fn spares<'t>(&self, best: &'t Trial, mut others: Vec<&'t Trial>) -> Vec<Rule> {
        others.sort_by(|a, b| b.merit.total_cmp(&a.merit));
        let mut kept = vec![best];
        for other in others.into_iter().filter(|other| other.cost <= SPARE_COST) {
            let agrees = best.reads.iter().zip(&other.reads).all(|pair| match pair {
                (Some(ours), Some(theirs)) => ours.value == theirs.value,
                (_, theirs) => theirs.as_ref().is_none_or(|read| !read.suspect),
            });
            let span = self.span_of(other);
            let is_apart = |kept: &&Trial| {
                let own = self.span_of(kept);
                own.end <= span.start || span.end <= own.start
            };
            if other.agreed > 0 && agrees && kept.iter().all(is_apart) {
                kept.push(other);
            }
        }
        kept.iter().skip(1).take(SPARES).flat_map(|spare| spare.rules.clone()).collect()
    }

    /// Where a trial finds its text in the first sample.
    fn span_of(&self, trial: &Trial) -> Range<usize> {
        let Sample { sheet, scope, .. } = self.samples[0];
        let mut hits = trial.rules.iter().flat_map(|rule| sheet.hits(rule, scope, self.field.kind));
        match hits.next().map(|hit| hit.place) {
            Some(Place::Node(node)) => node.span().start as usize..node.span().end as usize,
            Some(Place::Json { json, .. }) => json.span.range(),
            _ => 0..0,
        }
    }

    fn doubt<'t>(
        &self,
        best: &Trial,
        mut others: impl Iterator<Item = &'t Trial>,
    ) -> Option<String> {
        if !self.is_price() {
            return None;
        }
        let shown = |trial: &Trial| trial.rules[0].to_toml().to_string();
        if best.reads.iter().flatten().any(|read| read.suspect) {
            return Some(format!(
                "{} finds what looks like another price than the selling one",
                shown(best)
            ));
        }
        // Two places that mostly agree, where one has moved and the other not: one is out of date.
        let has_moved_alone = |other: &&Trial| {
            let moved = |((sample, ours), theirs): ((&Sample<'_>, _), &Option<Read>)| {
                sample.is_met_by(ours)
                    && theirs.as_ref().is_some_and(|read| !read.suspect)
                    && !sample.is_met_by(theirs)
            };
            other.agreed >= 2
                && other.agreed * 2 >= best.agreed
                && self.samples.iter().zip(&best.reads).zip(&other.reads).any(moved)
        };
        if let Some(rival) = others.find(has_moved_alone) {
            let (best, rival) = (shown(best), shown(rival));
            return Some(format!(
                "{best} and {rival} both hold the price, and differ on some pages"
            ));
        }
        let known = self.samples.iter().zip(&best.reads);
        known.filter(|(sample, _)| matches!(sample.want, Want::Value(_))).find_map(
            |(sample, read)| {
                let price = &read.as_ref()?.value;
                let other = outshining(sample.sheet, sample.scope, size(price))?;
                Some(format!(
                    "{} finds {price} where a new amount, {other:.2}, is at least as prominent",
                    shown(best)
                ))
            },
        )
    }
}
