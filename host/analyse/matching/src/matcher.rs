//! One run, from items to matches.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use pricetrail_model::UsageError;
use pricetrail_registry::MatchingSettings;
use pricetrail_store::WorkStore;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::brands::Brands;
use crate::candidates::Sources;
use crate::embed::{Hub, Model};
use crate::golden::Country;
use crate::label::Label;
use crate::language_model::{LanguageModel, Opinion};
use crate::precision::{measure, of_all};
use crate::propose::Proposals;
use crate::score::Scorer;
use crate::weights::Choice;
use crate::{
    Answer, Item, Kind, Lesson, Match, Measurement, Outcome, Status, Tier, Verdict, Weights, Work,
};

/// The grey zone runs from this score up to the threshold.
const GREY: f64 = 0.2;
/// How many labels to ask for when teaching or the language model has changed what would be accepted.
const TOP_UP: u64 = 100;

/// The settings, with the models that they name.
pub struct Matcher {
    pub(crate) sources: Sources,
    brands: Brands,
    language_model: Option<LanguageModel>,
    threshold: f64,
    precision: f64,
}

/// What a run gives.
pub struct Matching<'a> {
    /// The products that it was given.
    pub products: &'a [Item],
    /// The offers that it was given.
    pub offers: &'a [Item],
    /// In the order of the offers.
    pub matches: Vec<Match>,
    /// One for each country.
    pub measurements: Vec<Measurement>,
    /// What it had to compute.
    pub work: Work,
    pub(crate) threshold: f64,
    /// Names the weights that scored.
    fit: String,
    scorer: Scorer,
}

impl Matcher {
    /// Loads the embedding model, and downloads it first if need be. A model's folder is relative
    /// to `base`. What can be used again is kept in `work`.
    pub async fn new(
        settings: &MatchingSettings,
        base: &Path,
        work: Option<WorkStore>,
    ) -> Result<Self> {
        let MatchingSettings { model, threshold, precision, postgres, language_model, brands } =
            settings;
        for (name, value) in [("threshold", threshold), ("precision", precision)] {
            if !(0.5..1.0).contains(value) {
                let message =
                    format!("matching.{name} is {value}, but must be at least 0.5 and under 1");
                return Err(UsageError::new(message).into());
            }
        }
        let postgres = postgres.as_ref().map(|url| url.resolve()).transpose()?;
        let language_model = language_model.as_ref().zip(work.clone());
        let language_model = language_model
            .map(|(settings, work)| LanguageModel::new(settings, work))
            .transpose()?;
        let model = match model.eq_ignore_ascii_case("none") {
            true => None,
            false => {
                let folder = Hub::from_env()?.locate(model, base).await?;
                let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
                Some((name, Model::load(&folder)?))
            }
        };
        Ok(Self {
            sources: Sources { model, postgres, work, weights: Weights::shipped() },
            brands: Brands::stated(brands),
            language_model,
            threshold: *threshold,
            precision: *precision,
        })
    }

    /// Starts from other weights than the shipped ones.
    pub fn with_weights(mut self, weights: Weights) -> Self {
        self.sources.weights = weights;
        self
    }

    /// What each offer teaches, where `is_same` knows a product and an offer by their places.
    pub async fn lessons(
        &self,
        products: &[Item],
        offers: &[Item],
        is_same: impl Fn(usize, usize) -> Option<bool>,
    ) -> Result<Vec<Lesson>> {
        let (scorer, work) = (Scorer::new(products, self.brands.clone()), &mut Work::default());
        let found = Proposals::new(&self.sources, &scorer, products, offers, &[], work).await?;
        let lesson = |offer| found.lesson(offer, |product| is_same(product, offer));
        Ok((0..offers.len()).filter_map(lesson).collect())
    }

    /// What each labelled pair of a product and an offer teaches, with no regard to any rival.
    pub async fn lessons_of_pairs(
        &self,
        products: &[Item],
        offers: &[Item],
        pairs: &[((usize, usize), bool)],
    ) -> Result<Vec<Lesson>> {
        let scorer = Scorer::new(products, self.brands.clone());
        let vectors = self.sources.embed(products.iter().chain(offers)).await?.map(|it| it.vectors);
        let lesson = |&((product, offer), is_same): &((usize, usize), bool)| {
            let profile = scorer.profile(&offers[offer]);
            let spelling = scorer.vocabulary.spelling(&profile);
            let meaning = vectors.as_ref().map(|it| it.cosine(product, it, products.len() + offer));
            let weighed = scorer.weigh((&profile, &spelling), product, meaning, false);
            let choice =
                weighed.map(|it| Choice { signs: it.signs, share: 1.0, is_same: Some(is_same) });
            Lesson { candidates: Vec::from_iter(choice) }
        };
        Ok(pairs.iter().map(lesson).collect())
    }

    /// The scorer, its weights and the models that took part in a decision of `tier`.
    pub(crate) fn version_of(&self, matching: &Matching<'_>, tier: Tier) -> String {
        let judge = self.language_model.as_ref().filter(|_| tier == Tier::LanguageModel);
        let judge = judge.map(|model| format!(" {}", model.name())).unwrap_or_default();
        format!("{} {}{judge}", self.sources.version(), matching.fit)
    }

    /// Matches `offers` to `products`. `answers` come oldest first.
    pub async fn run<'a>(
        &self,
        products: &'a [Item],
        offers: &'a [Item],
        answers: &[Answer],
        now: Timestamp,
    ) -> Result<Matching<'a>> {
        let labels = Label::resolve(answers, products, offers);
        let scorer = Scorer::new(products, self.brands.taught(&labels, products, offers));
        let mut work = Work::default();
        let mut proposals =
            Proposals::new(&self.sources, &scorer, products, offers, &labels, &mut work).await?;

        let mut countries = BTreeMap::new();
        for (offer, item) in offers.iter().enumerate() {
            let empty = || Country {
                products: products.len(),
                all_offers: offers,
                offers: Vec::new(),
                labels: Vec::new(),
            };
            countries.entry(&item.country).or_insert_with(empty).offers.push(offer);
        }
        for label in &labels {
            countries
                .entry(&offers[label.offer].country)
                .and_modify(|country| country.labels.push(label));
        }
        let trials = |country: &Country<'_>, proposals: &Proposals| {
            country.trials(proposals, self.threshold, |found| found.standing(self.threshold))
        };
        let measure = |name: &Option<String>, country: &Country<'_>, proposals: &Proposals| {
            measure(name.clone(), trials(country, proposals), self.threshold, self.precision)
        };
        let mut measurements: Vec<Measurement> =
            countries.iter().map(|(name, country)| measure(name, country, &proposals)).collect();

        // Where similarity needed a higher threshold, what lies below it is past saving.
        let sound = countries
            .values()
            .zip(&measurements)
            .filter(|(_, found)| found.outcome == Outcome::Kept);
        let sound: Vec<usize> =
            sound.flat_map(|(country, _)| country.offers.iter().copied()).collect();
        work.calls = self.consult(&sound, &mut proposals, (products, offers), &labels, now).await?;

        let labelled: FxHashSet<usize> = labels.iter().map(|label| label.offer).collect();
        for ((name, country), measurement) in countries.iter().zip(&mut measurements) {
            let is_opinion = |found: &Match| found.tier == Tier::LanguageModel;
            let is_lifted = |found: &Match| !is_opinion(found) && proposals.is_lifted(found);
            let covers_opinions = country.covers(&proposals, self.threshold, is_opinion);
            let covers_lifted = country.covers(&proposals, self.threshold, is_lifted);
            let with_opinions = measure(name, country, &proposals);
            let is_trusted = with_opinions.outcome == Outcome::Kept;
            if is_trusted {
                *measurement = with_opinions;
            } else if measurement.outcome == Outcome::Kept {
                measurement.with_language_model =
                    of_all(&trials(country, &proposals), self.threshold);
            }
            let mut waiting = 0;
            for offer in &country.offers {
                let is_measured =
                    proposals.best[*offer].as_ref().is_some_and(|found| match is_opinion(found) {
                        true => covers_opinions,
                        false => covers_lifted || !proposals.is_lifted(found),
                    });
                let Some(found) =
                    proposals.best[*offer].as_mut().filter(|found| found.status == Status::Review)
                else {
                    continue;
                };
                let standing =
                    found.standing(self.threshold).filter(|_| is_trusted || !is_opinion(found));
                if standing.zip(measurement.threshold).is_some_and(|(score, least)| score >= least)
                    && is_measured
                {
                    found.status = Status::Accepted;
                } else if standing.is_some() && !labelled.contains(offer) {
                    waiting += 1;
                }
            }
            let is_covered = covers_lifted && covers_opinions;
            let top_up = measurement.threshold.filter(|_| !is_covered).map(|_| TOP_UP);
            let wanted = measurement.labels_wanted.or(top_up);
            measurement.labels_wanted = wanted.map(|it| it.min(waiting)).filter(|it| *it > 0);
        }
        let fit = proposals.weights.name();
        let matches = overrule(proposals, &labels);
        Ok(Matching {
            products,
            offers,
            matches,
            measurements,
            work,
            threshold: self.threshold,
            fit,
            scorer,
        })
    }

    /// Asks the language model about the grey zone among `among`, and gives the number of calls.
    async fn consult(
        &self,
        among: &[usize],
        proposals: &mut Proposals,
        (products, offers): (&[Item], &[Item]),
        labels: &[Label],
        now: Timestamp,
    ) -> Result<usize> {
        let Some(language_model) = &self.language_model else { return Ok(0) };
        let golden: FxHashMap<usize, bool> = labels
            .iter()
            .map(|label| (label.offer, label.purpose != crate::Purpose::Review))
            .collect();
        let mut grey: Vec<&Match> =
            (among.iter().filter_map(|offer| proposals.best[*offer].as_ref()))
                .filter(|found| (found.tier, found.kind) == (Tier::Similarity, Kind::Identical))
                .filter(|found| {
                    (GREY..self.threshold).contains(&found.score)
                        && golden.get(&found.offer) != Some(&false)
                })
                .collect();
        // Labelled pairs first, since they are what holds the model to account.
        grey.sort_by(|a, b| {
            let labelled = |found: &Match| golden.contains_key(&found.offer);
            labelled(b).cmp(&labelled(a)).then(b.value(products).total_cmp(&a.value(products)))
        });
        let pairs: Vec<_> = grey
            .iter()
            .map(|found| (&products[found.product].description, &offers[found.offer].description))
            .collect();
        let asked: Vec<usize> = grey.iter().map(|found| found.offer).collect();
        let (opinions, calls) = language_model.opinions(&pairs, now).await?;
        for (offer, opinion) in asked.into_iter().zip(opinions) {
            let Some((found, opinion)) = proposals.best[offer].as_mut().zip(opinion) else {
                continue;
            };
            found.remarks.push(format!("the language model: {opinion}"));
            match opinion {
                Opinion::Same => found.tier = Tier::LanguageModel,
                Opinion::Different => {
                    (found.tier, found.status) = (Tier::LanguageModel, Status::Rejected)
                }
                Opinion::Unsure | Opinion::Invalid => {}
            }
        }
        Ok(calls)
    }
}

/// Lets people's decisions win.
fn overrule(mut proposals: Proposals, labels: &[Label]) -> Vec<Match> {
    let mut said = FxHashMap::<usize, Vec<&Label>>::default();
    labels.iter().for_each(|label| said.entry(label.offer).or_default().push(label));
    let mut matches = Vec::new();
    for (offer, best) in std::mem::take(&mut proposals.best).into_iter().enumerate() {
        let Some(said) = said.get(&offer) else {
            matches.extend(best);
            continue;
        };
        let decided = |product| said.iter().any(|label| label.product == product);
        let identical = said.iter().rfind(|label| label.verdict == Verdict::Identical);
        let comparable = said.iter().filter(|label| label.verdict == Verdict::Comparable);
        matches.extend(identical.into_iter().chain(comparable.clone()).map(|label| Match {
            offer,
            product: label.product,
            status: Status::Accepted,
            kind: if label.verdict == Verdict::Identical {
                Kind::Identical
            } else {
                Kind::Comparable
            },
            tier: Tier::Person,
            score: 1.0,
            meaning: None,
            remarks: vec!["a person's decision".into()],
        }));
        if identical.is_none() {
            let next = || proposals.next_best(offer, decided).filter(|_| comparable.count() == 0);
            matches.extend(best.filter(|best| !decided(best.product)).or_else(next));
        }
    }
    matches
}

impl Matching<'_> {
    /// What speaks for and against a match.
    pub fn evidence(&self, found: &Match) -> Vec<String> {
        let mut evidence = Vec::new();
        if matches!(found.tier, Tier::Similarity | Tier::LanguageModel) {
            let profile = self.scorer.profile(&self.offers[found.offer]);
            let spelling = self.scorer.vocabulary.spelling(&profile);
            let weighed =
                self.scorer.weigh((&profile, &spelling), found.product, found.meaning, true);
            evidence = weighed.ok().and_then(|weighed| weighed.evidence).unwrap_or_default();
        }
        evidence.extend(found.remarks.iter().cloned());
        evidence
    }

    /// How many matches have this status.
    pub fn count(&self, status: Status) -> usize {
        self.matches.iter().filter(|found| found.status == status).count()
    }
}
