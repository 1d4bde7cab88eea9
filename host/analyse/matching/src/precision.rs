//! Measuring precision, and raising a threshold until it is enough.

use serde::Serialize;

/// With fewer labels, one wrong match is already more than 5%.
const MIN_LABELS: f64 = 20.0;
/// Labels of rule matches alone say nothing about similarity.
const MIN_UNRULED_LABELS: usize = 5;
/// For the 95% interval that is reported.
const TWO_SIDED_95: f64 = 1.96;
/// A threshold that is picked to look good on some labels does worse on others. So it must reach
/// the target with 90% confidence.
const ONE_SIDED_90: f64 = 1.2816;
/// A list of known matches is blind to some errors. Where a threshold must drop more than a quarter
/// of those matches, scores do not part right from wrong, and such a list cannot vouch for the rest.
const MIN_KNOWN_KEPT: f64 = 0.75;

/// A labelled match.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    pub(crate) score: f64,
    pub(crate) right: bool,
    /// How many matches it stands for: 1, but for an estimate of errors that no label can show.
    pub(crate) weight: f64,
    /// Whether it is of the third that is kept from setting a threshold.
    pub(crate) held_out: bool,
    /// Whether a person checked this very proposal, as opposed to listing a known match.
    pub(crate) checked: bool,
}

/// What became of a country's threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// Precision is enough at the threshold of the settings.
    #[serde(rename = "held")]
    #[strum(serialize = "held")]
    Kept,
    /// It was not. Two thirds of the labels set a higher one, and the rest measured it.
    Raised,
    /// It took all labels to set one, since the rest were too few or found the first too low.
    RaisedUnmeasured,
    /// Precision cannot be measured, so only rule matches are accepted.
    TooFewLabels,
    /// No threshold gives enough, so only rule matches are accepted.
    Unreachable,
}

/// A share of right matches, from labels that set no threshold.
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
    /// At that threshold. If it is [`Outcome::Unreachable`], at that of the settings, and if
    /// [`Outcome::RaisedUnmeasured`], the figure that failed the first attempt to raise it.
    #[serde(flatten)]
    pub precision: Option<Precision>,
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

    /// Of all `trials`, and of those that no rule made. Rule matches cannot vouch for the others.
    fn both<'a>(trials: impl Iterator<Item = &'a Trial>) -> [Self; 2] {
        trials.fold(Default::default(), Self::add_to_both)
    }

    fn add_to_both([all, unruled]: [Self; 2], trial: &Trial) -> [Self; 2] {
        [all.add(trial), if trial.score < 1.0 { unruled.add(trial) } else { unruled }]
    }

    fn wilson(self, z: f64) -> (f64, f64) {
        let centre = self.right + z * z / 2.0;
        let spread =
            z * (self.right * (self.all - self.right).max(0.0) / self.all + z * z / 4.0).sqrt();
        ((centre - spread) / (self.all + z * z), (centre + spread) / (self.all + z * z))
    }

    fn precision(self) -> Option<Precision> {
        let rounded = |share: f64| (share.clamp(0.0, 1.0) * 1e4).round() / 1e4;
        let (low, high) = self.wilson(TWO_SIDED_95);
        (self.all >= 1.0).then(|| Precision {
            labels: self.all.round() as u64,
            correct: self.right.round() as u64,
            precision: rounded(self.right / self.all),
            precision_low: rounded(low),
            precision_high: rounded(high),
        })
    }
}

/// Sets a country's threshold at `floor` or above, so that precision is `target` or more.
pub(crate) fn measure(
    country: Option<String>,
    mut trials: Vec<Trial>,
    floor: f64,
    target: f64,
) -> Measurement {
    trials.retain(|trial| trial.score >= floor);
    trials.sort_by(|a, b| b.score.total_cmp(&a.score));
    let found =
        |outcome, threshold, precision| Measurement { country, outcome, threshold, precision };
    let failing =
        |tallies: [Tally; 2]| tallies.into_iter().find(|tally| tally.right / tally.all < target);

    let tallies = Tally::both(trials.iter());
    let whole = tallies[0];
    let unruled = trials.iter().filter(|trial| trial.score < 1.0 && trial.weight == 1.0);
    if whole.all < MIN_LABELS || unruled.count() < MIN_UNRULED_LABELS {
        return found(Outcome::TooFewLabels, None, None);
    }
    let Some(short) = failing(tallies) else {
        return found(Outcome::Kept, Some(floor), whole.precision());
    };
    let mut failed = None;
    let (held_out, setting): (Vec<Trial>, Vec<Trial>) =
        trials.iter().partition(|trial| trial.held_out);
    if let Some(threshold) =
        lowest_threshold(&setting, target).filter(|threshold| *threshold > floor)
    {
        let above = held_out.iter().filter(|trial| trial.score >= threshold);
        let tallies = Tally::both(above.clone());
        let labels = above.filter(|trial| trial.score < 1.0 && trial.weight == 1.0).count();
        match failing(tallies) {
            Some(tally) => failed = Some((threshold, tally)),
            None if labels as f64 >= MIN_LABELS => {
                return found(Outcome::Raised, Some(threshold), tallies[0].precision());
            }
            None => {}
        }
    }
    match lowest_threshold(&trials, target) {
        Some(threshold) => found(
            Outcome::RaisedUnmeasured,
            Some(failed.map_or(threshold, |(first, _)| threshold.max(first))),
            failed.and_then(|(_, tally)| tally.precision()),
        ),
        // A figure that is mostly estimated errors is no measurement.
        None if whole.all > 2.0 * trials.len() as f64 => found(Outcome::Unreachable, None, None),
        None => found(Outcome::Unreachable, None, short.precision()),
    }
}

/// The lowest score, short of a rule's, down to which `trials` surely reach `target`.
fn lowest_threshold(trials: &[Trial], target: f64) -> Option<f64> {
    let least_right = match trials.iter().filter(|trial| trial.checked).count() as f64 {
        MIN_LABELS.. => 0.0,
        _ => MIN_KNOWN_KEPT * trials.iter().fold(Tally::default(), Tally::add).right,
    };
    let (mut tallies, mut lowest) = ([Tally::default(); 2], None);
    for equals in trials.chunk_by(|a, b| a.score == b.score) {
        tallies = equals.iter().fold(tallies, Tally::add_to_both);
        if equals[0].score < 1.0
            && tallies[0].right >= least_right
            && tallies.iter().all(|tally| tally.wilson(ONE_SIDED_90).0 >= target)
        {
            lowest = Some(equals[0].score);
        }
    }
    lowest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trials(count: usize, right: impl Fn(usize, f64) -> bool) -> Vec<Trial> {
        let trial = |index: usize| {
            let score = 0.5 + index as f64 / count as f64 / 2.0;
            Trial {
                score,
                right: right(index, score),
                weight: 1.0,
                held_out: index.is_multiple_of(3),
                checked: true,
            }
        };
        (0..count).map(trial).collect()
    }

    fn measured(trials: Vec<Trial>) -> Measurement {
        measure(None, trials, 0.5, 0.95)
    }

    #[test]
    fn enough_precision_holds_the_threshold_and_has_an_interval() {
        let found = measured(trials(100, |index, _| index >= 4));
        let Precision { labels, precision, precision_low, precision_high, .. } =
            found.precision.unwrap();
        assert_eq!((found.outcome, found.threshold), (Outcome::Kept, Some(0.5)));
        assert_eq!((labels, precision, precision_low, precision_high), (100, 0.96, 0.9016, 0.9843));
    }

    #[test]
    fn a_raised_threshold_is_measured_on_other_labels_only() {
        let found = measured(trials(300, |_, score| score > 0.7));
        assert_eq!(found.outcome, Outcome::Raised);
        assert!((0.68..0.71).contains(&found.threshold.unwrap()));
        assert!((55..=65).contains(&found.precision.unwrap().labels));

        let found =
            measured(trials(300, |index, score| score > 0.8 || score > 0.6 && index % 3 > 0));
        assert_eq!(found.outcome, Outcome::RaisedUnmeasured);
        assert!(found.threshold.unwrap() > 0.75 && found.precision.unwrap().precision < 0.6);
    }

    #[test]
    fn a_handful_of_labels_measures_no_raised_threshold() {
        let mut trials = trials(300, |_, score| score > 0.7);
        trials.iter_mut().for_each(|trial| trial.held_out &= trial.score > 0.98);
        let found = measured(trials);
        assert_eq!((found.outcome, found.precision), (Outcome::RaisedUnmeasured, None));
    }

    #[test]
    fn rule_matches_do_not_vouch_for_similarity() {
        let ruled = trials(192, |_, _| true).into_iter().map(|trial| Trial { score: 1.0, ..trial });
        let found = measured(ruled.chain(trials(8, |_, _| false)).collect());
        assert_eq!((found.outcome, found.precision.unwrap().correct), (Outcome::Unreachable, 0));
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
    fn true_precision_reaches_the_target_in_nine_samples_of_ten() {
        // A match is right with the probability of its score, so the truth above t is (1 + t) / 2.
        let reached = (0..200).filter(|seed| {
            let mut random = fastrand::Rng::with_seed(*seed);
            let draws: Vec<f64> = (0..400).map(|_| random.f64()).collect();
            let found = measured(trials(400, |index, score| draws[index] < score));
            found.threshold.is_none_or(|threshold| (1.0 + threshold) / 2.0 >= 0.95)
        });
        assert!(reached.count() >= 180);
    }
}
