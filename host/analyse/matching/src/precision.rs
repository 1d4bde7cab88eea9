//! Measuring precision, and raising a threshold until it is surely enough.

use serde::Serialize;

/// For a 95% interval. Its low end must reach the target.
const Z: f64 = 1.96;
/// Where even this many more labels would not do, the matches are not good enough.
const MOST_WANTED: u64 = 1000;
/// Fewer labels cannot show that.
const MIN_LABELS: f64 = 20.0;
/// A list of known matches is blind to some errors. Where a threshold must drop more than a quarter
/// of those matches, scores do not part right from wrong, and such a list cannot vouch for the rest.
const MIN_KNOWN_KEPT: f64 = 0.75;

/// A labelled match that no rule made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    pub(crate) score: f64,
    pub(crate) right: bool,
    /// How many matches it stands for: 1, but for an estimate of errors that no label can show.
    pub(crate) weight: f64,
    /// Whether a person checked this very proposal, as opposed to listing a known match.
    pub(crate) checked: bool,
}

/// What became of a country's threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// Precision is surely enough at the threshold of the settings.
    #[serde(rename = "held")]
    #[strum(serialize = "held")]
    Kept,
    /// It is so only at a higher one.
    Raised,
    /// It may be enough, but the labels are too few to be sure. Only rule matches are accepted.
    TooFewLabels,
    /// No threshold gives enough, so only rule matches are accepted.
    Unreachable,
}

/// The share of right matches among those that no rule made.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Precision {
    /// The labelled matches.
    pub labels: u64,
    /// The right ones among them.
    pub correct: u64,
    /// Their share.
    pub precision: f64,
    /// The low end of its 95% Wilson interval.
    pub precision_low: f64,
    /// The high end.
    pub precision_high: f64,
}

/// One country's threshold and precision in one run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Measurement {
    /// The country, if offers have one.
    pub country: Option<String>,
    /// What became of its threshold.
    pub outcome: Outcome,
    /// The least score that is accepted, or `None` if only rule matches are.
    pub threshold: Option<f64>,
    /// At that threshold, or else at that of the settings.
    #[serde(flatten)]
    pub precision: Option<Precision>,
    /// About how many more labels would let more be accepted, if they turn out like the others.
    pub labels_wanted: Option<u64>,
    /// What precision would be with the language model's matches, if they are left out for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_language_model: Option<Precision>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    right: f64,
    all: f64,
}

impl Tally {
    fn add(self, trial: &Trial) -> Self {
        Self {
            right: self.right + if trial.right { trial.weight } else { 0.0 },
            all: self.all + trial.weight,
        }
    }

    fn wilson(self) -> (f64, f64) {
        let centre = self.right + Z * Z / 2.0;
        let spread =
            Z * (self.right * (self.all - self.right).max(0.0) / self.all + Z * Z / 4.0).sqrt();
        ((centre - spread) / (self.all + Z * Z), (centre + spread) / (self.all + Z * Z))
    }

    /// How many labels of this share it takes for the interval to clear `target`.
    fn needed(self, target: f64) -> f64 {
        let share = if self.all > 0.0 { self.right / self.all } else { 1.0 };
        Z * Z * target * (1.0 - target) / (share - target).max(0.0).powi(2)
    }

    fn precision(self) -> Option<Precision> {
        let rounded = |share: f64| (share.clamp(0.0, 1.0) * 1e4).round() / 1e4;
        let (low, high) = self.wilson();
        (self.all >= 1.0).then(|| Precision {
            labels: self.all.round() as u64,
            correct: self.right.round() as u64,
            precision: rounded(self.right / self.all),
            precision_low: rounded(low),
            precision_high: rounded(high),
        })
    }
}

/// The precision of all that no rule made, from `floor` up.
pub(crate) fn of_all(trials: &[Trial], floor: f64) -> Option<Precision> {
    let trials = trials.iter().filter(|trial| (floor..1.0).contains(&trial.score));
    trials.fold(Tally::default(), Tally::add).precision()
}

/// Sets a country's threshold at `floor` or above, so that precision is surely `target` or more.
pub(crate) fn measure(
    country: Option<String>,
    mut trials: Vec<Trial>,
    floor: f64,
    target: f64,
) -> Measurement {
    trials.retain(|trial| (floor..1.0).contains(&trial.score));
    trials.sort_by(|a, b| b.score.total_cmp(&a.score));
    let whole = trials.iter().fold(Tally::default(), Tally::add);
    let least_right = match trials.iter().filter(|trial| trial.checked).count() as f64 {
        MIN_LABELS.. => 0.0,
        _ => MIN_KNOWN_KEPT * whole.right,
    };
    // Each threshold that could be set, from the highest down, with the labels above it.
    let mut tally = Tally::default();
    let steps = trials.chunk_by(|a, b| a.score == b.score).map(|equals| {
        tally = equals.iter().fold(tally, Tally::add);
        (equals[0].score, tally)
    });
    let steps = Vec::from_iter(steps.filter(|(_, tally)| tally.right >= least_right));
    let wanted = |tally: Tally| {
        let kept = if whole.all > 0.0 { tally.all / whole.all } else { 1.0 };
        let more = (tally.needed(target) / kept - whole.all).ceil().max(1.0);
        (more <= MOST_WANTED as f64).then_some(more as u64)
    };
    let found = |outcome, threshold, tally: Tally, labels_wanted| {
        // A figure that is mostly estimated errors is no measurement.
        let precision = tally.precision().filter(|_| tally.all <= 2.0 * trials.len() as f64);
        Measurement {
            country,
            outcome,
            threshold,
            precision,
            labels_wanted,
            with_language_model: None,
        }
    };
    match steps.iter().rfind(|(_, tally)| tally.wilson().0 >= target) {
        Some((_, tally)) if tally.all == whole.all => {
            found(Outcome::Kept, Some(floor), whole, None)
        }
        Some(&(score, tally)) => found(Outcome::Raised, Some(score), tally, wanted(whole)),
        None if whole.all < MIN_LABELS => {
            let faultless = Tally { right: whole.all, ..whole };
            found(Outcome::TooFewLabels, None, whole, wanted(faultless))
        }
        None => {
            let broad = steps.iter().filter(|(_, tally)| 2.0 * tally.all >= whole.all);
            match broad.filter_map(|(_, tally)| wanted(*tally)).min() {
                Some(more) => found(Outcome::TooFewLabels, None, whole, Some(more)),
                None => found(Outcome::Unreachable, None, whole, None),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trials(count: usize, right: impl Fn(usize, f64) -> bool) -> Vec<Trial> {
        let trial = |index: usize| {
            let score = 0.5 + index as f64 / count as f64 / 2.0;
            Trial { score, right: right(index, score), weight: 1.0, checked: true }
        };
        (0..count).map(trial).collect()
    }

    fn measured(trials: Vec<Trial>) -> Measurement {
        measure(None, trials, 0.5, 0.95)
    }

    #[test]
    fn the_low_end_decides_and_says_how_many_labels_are_wanted() {
        for (count, wanted) in [(0, Some(73)), (5, Some(68)), (72, Some(1)), (73, None)] {
            let found = measured(trials(count, |_, _| true));
            assert_eq!(
                (found.labels_wanted, found.threshold),
                (wanted, wanted.is_none().then_some(0.5))
            );
        }
        let found = measured(trials(100, |index, _| index % 50 != 49));
        let Precision { precision, precision_low, precision_high, .. } = found.precision.unwrap();
        assert_eq!((precision, precision_low, precision_high), (0.98, 0.93, 0.9945));
        assert_eq!(found.outcome, Outcome::TooFewLabels);
    }

    #[test]
    fn a_threshold_rises_above_the_wrong_matches() {
        let found = measured(trials(300, |_, score| score > 0.7));
        assert_eq!(found.outcome, Outcome::Raised);
        assert!((0.69..0.71).contains(&found.threshold.unwrap()));
        assert!(found.precision.unwrap().precision_low >= 0.95);
    }

    #[test]
    fn rule_matches_do_not_vouch_for_similarity() {
        let ruled = trials(192, |_, _| true).into_iter().map(|trial| Trial { score: 1.0, ..trial });
        let found = measured(ruled.chain(trials(5, |_, _| true)).collect());
        assert_eq!((found.outcome, found.precision.unwrap().labels), (Outcome::TooFewLabels, 5));
    }

    #[test]
    fn known_matches_can_raise_a_threshold_only_so_far() {
        let known = |sure_from: f64| {
            let trials = trials(600, |index, score| score > sure_from || index % 5 > 2);
            measured(trials.into_iter().map(|trial| Trial { checked: false, ..trial }).collect())
        };
        assert!(known(0.6).threshold.is_some_and(|threshold| threshold > 0.5));
        assert_eq!(known(0.85).outcome, Outcome::Unreachable);
    }

    #[test]
    fn few_or_noisy_labels_leave_only_rules() {
        assert_eq!(measured(trials(19, |_, _| true)).outcome, Outcome::TooFewLabels);
        let found = measured(trials(300, |index, _| index % 5 > 0));
        assert_eq!((found.outcome, found.threshold), (Outcome::Unreachable, None));
    }

    #[test]
    fn true_precision_reaches_the_target_in_19_samples_of_20() {
        // A match is right with the probability of its score, so the truth above t is (1 + t) / 2.
        let reached = (0..200).filter(|seed| {
            let mut random = fastrand::Rng::with_seed(*seed);
            let draws: Vec<f64> = (0..400).map(|_| random.f64()).collect();
            let found = measured(trials(400, |index, score| draws[index] < score));
            found.threshold.is_none_or(|threshold| (1.0 + threshold) / 2.0 >= 0.95)
        });
        assert!(reached.count() >= 190);
    }
}
