//! What each sign weighs, and learning that from people's decisions.
//!
//! An offer is one of its candidates or none of them, with odds that grow exponentially with the sum
//! of their weighted signs. A fit finds the weights under which the decisions are likeliest, and
//! holds them near those that it starts from, so that a few decisions move them little.

use std::array::from_fn;
use std::fmt;

use strum::{EnumCount, VariantArray};

use crate::fingerprint::fingerprint;
use crate::signs::{Sign, Signs};

const N: usize = Sign::COUNT;
/// The most that a pair with a doubt gets at first: just under even, so that it is reviewed.
const IN_DOUBT: f32 = -0.2;
/// How many decisions that first opinion of a doubt is worth.
const DOUBT_PRIOR: f32 = 20.0;
/// The share of those decisions that must go against a doubt before it is lifted.
const OVERRULED: f32 = 2.0 / 3.0;
const ROUNDS: usize = 25;

/// The scorer's model.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    signs: [f32; N],
    /// The most log-odds that a pair with each doubt gets.
    ceilings: [f32; N],
}

/// What people decided about one offer.
#[derive(Clone, Debug)]
pub struct Lesson {
    pub(crate) candidates: Vec<Choice>,
}

/// One product that an offer may be.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) signs: Signs,
    /// The share of its odds that rival offers leave. What they explain, no sign has to.
    pub(crate) share: f32,
    /// What was said of it, if anything.
    pub(crate) is_same: Option<bool>,
}

impl Weights {
    /// Those that `examples/fit.rs` found on public sets.
    pub fn shipped() -> Self {
        let mut weights = include_str!("weights.txt").lines().filter_map(|it| it.split_once(' '));
        let signs =
            from_fn(|_| weights.next().and_then(|it| it.1.parse().ok()).unwrap_or_default());
        Self { signs, ceilings: [IN_DOUBT; N] }
    }

    /// Those of judgement alone.
    pub fn judged() -> Self {
        Self { signs: from_fn(|at| Sign::VARIANTS[at].judged()), ceilings: [IN_DOUBT; N] }
    }

    /// Differs between any two that score differently.
    pub(crate) fn name(&self) -> String {
        format!("fit-{:08x}", fingerprint(&format!("{self:?}")) as u32)
    }

    pub(crate) fn log_odds(&self, signs: &Signs) -> f32 {
        let sum = self.sum(signs);
        match signs.doubts().map(|at| self.ceilings[at]).reduce(f32::min) {
            // Squeezed rather than cut off, so that doubted pairs keep their order.
            Some(ceiling) => -((-sum).exp() + (-ceiling).exp()).ln(),
            None => sum,
        }
    }

    /// Whether they take the offer of a lesson for any of its products.
    pub fn accept(&self, lesson: &Lesson) -> bool {
        lesson.candidates.iter().any(|choice| self.log_odds(&choice.signs) > 0.0)
    }

    fn sum(&self, signs: &Signs) -> f32 {
        self.signs.iter().zip(signs.strengths()).map(|(weight, strength)| weight * strength).sum()
    }

    /// These weights after `lessons`. A doubt that people keep overruling loses its force.
    pub fn taught(&self, lessons: &[Lesson]) -> Self {
        let mut taught = self.fitted(lessons, 1.0);
        let mut tallies = [(0.0, 0.0); N];
        for Choice { signs, is_same, .. } in lessons.iter().flat_map(|lesson| &lesson.candidates) {
            let Some(is_same) = is_same.filter(|_| taught.sum(signs) > 0.0) else { continue };
            for at in signs.doubts() {
                tallies[at] = (tallies[at].0 + f32::from(is_same), tallies[at].1 + 1.0);
            }
        }
        for (ceiling, (same, all)) in taught.ceilings.iter_mut().zip(tallies) {
            // A doubted pair gets no more than the share of such pairs that people have confirmed.
            let share = (same + DOUBT_PRIOR / 2.0) / (all + DOUBT_PRIOR);
            if all >= DOUBT_PRIOR && same >= OVERRULED * all {
                *ceiling = rounded((share / (1.0 - share)).ln());
            }
        }
        taught
    }

    /// The likeliest weights given these and `lessons`, by Newton's method. `trust` is how many
    /// lessons each one counts as.
    pub fn fitted(&self, lessons: &[Lesson], trust: f32) -> Self {
        let mut now = self.clone();
        for _ in 0..ROUNDS {
            let slope = Slope::at(&now, self, lessons, trust);
            let step = slope.step(&now);
            let tried = (0..8).map(|halvings| Self {
                signs: from_fn(|at| now.signs[at] + step[at] / 2_f32.powi(halvings)),
                ..now.clone()
            });
            let is_better =
                |next: &Self| Slope::at(next, self, lessons, trust).loss < slope.loss - 1e-3;
            match { tried }.find(is_better) {
                Some(next) => now = next,
                None => break,
            }
        }
        Self { signs: now.signs.map(rounded), ..now }
    }
}

fn rounded(weight: f32) -> f32 {
    (weight * 100.0).round() / 100.0
}

/// As `weights.txt` has them.
impl fmt::Display for Weights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut named = Sign::VARIANTS.iter().map(<&str>::from).zip(self.signs);
        named.try_for_each(|(name, weight)| writeln!(f, "{name} {weight:.2}"))
    }
}

/// How badly some weights explain the lessons, and how that changes with each weight.
struct Slope {
    loss: f64,
    gradient: [f32; N],
    curvature: [[f32; N]; N],
}

impl Slope {
    fn at(weights: &Weights, start: &Weights, lessons: &[Lesson], trust: f32) -> Self {
        let mut slope = Self { loss: 0.0, gradient: [0.0; N], curvature: [[0.0; N]; N] };
        for at in 0..N {
            let stiffness = (1.0 + start.signs[at].abs() / 8.0).powi(-2) / trust;
            let moved = weights.signs[at] - start.signs[at];
            slope.loss += f64::from(stiffness * moved * moved / 2.0);
            (slope.gradient[at], slope.curvature[at][at]) = (stiffness * moved, stiffness);
        }
        lessons.iter().for_each(|lesson| slope.add(weights, lesson));
        slope
    }

    fn add(&mut self, weights: &Weights, Lesson { candidates }: &Lesson) {
        let is_settled = candidates.iter().any(|choice| choice.is_same == Some(true));
        // Each choice with its odds, and whether the decisions leave it open. The last is "none".
        let choice = |Choice { signs, share, is_same }: &Choice| {
            (
                signs.strengths(),
                weights.sum(signs).exp() * share.max(1e-6),
                is_same.unwrap_or(!is_settled),
            )
        };
        let choices =
            Vec::from_iter(candidates.iter().map(choice).chain([([0.0; N], 1.0, !is_settled)]));
        let all: f32 = choices.iter().map(|choice| choice.1).sum();
        let open: f32 = choices.iter().filter(|choice| choice.2).map(|choice| choice.1).sum();
        self.loss += f64::from((all / open).ln());
        let mean: [f32; N] = from_fn(|at| choices.iter().map(|it| it.0[at] * it.1 / all).sum());
        for (strengths, odds, is_open) in choices {
            let (chance, fitting) = (odds / all, if is_open { odds / open } else { 0.0 });
            let apart: [f32; N] = from_fn(|at| strengths[at] - mean[at]);
            for at in (0..N).filter(|at| strengths[*at] != 0.0 || apart[*at] != 0.0) {
                self.gradient[at] += (chance - fitting) * strengths[at];
                let row = self.curvature[at].iter_mut().zip(apart);
                row.for_each(|(cell, other)| *cell += chance * apart[at] * other);
            }
        }
    }

    /// Solves for Newton's step one weight at a time, so that none crosses zero.
    fn step(&self, weights: &Weights) -> [f32; N] {
        let mut step = [0.0; N];
        for at in (0..N).cycle().take(2000 * N) {
            let pull: f32 = self.curvature[at].iter().zip(step).map(|(cell, it)| cell * it).sum();
            let free = step[at] - (self.gradient[at] + pull) / self.curvature[at][at];
            step[at] = match Sign::VARIANTS[at].judged() > 0.0 {
                true => free.max(-weights.signs[at]),
                false => free.min(-weights.signs[at]),
            };
        }
        step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signs(spelling: f32, against: Option<(Sign, bool)>) -> Signs {
        let mut signs = Signs::default();
        for (sign, strength) in
            [(Sign::Prior, 1.0), (Sign::Spelling, spelling), (Sign::Meaning, spelling)]
        {
            signs.set(sign, strength, false);
        }
        against.into_iter().for_each(|(sign, is_doubt)| signs.set(sign, 1.0, is_doubt));
        signs
    }

    #[test]
    fn the_shipped_file_names_each_sign_in_order() {
        assert_eq!(Weights::shipped().to_string(), include_str!("weights.txt"));
    }

    #[test]
    fn decisions_sink_what_misleads_and_lift_a_doubt_that_never_holds() {
        let [plain, worded, edition] =
            [None, Some((Sign::OtherWord, false)), Some((Sign::Edition, true))]
                .map(|it| signs(0.8, it));
        let lesson = |signs, verdict| Lesson {
            candidates: vec![Choice { signs, share: 1.0, is_same: Some(verdict) }],
        };
        let round = [lesson(plain, true), lesson(worded, false), lesson(edition, true)];
        let before = Weights::judged();
        assert_eq!(before.taught(&[]), before);
        let passes =
            |weights: &Weights| [plain, worded, edition].map(|it| weights.log_odds(&it) > 0.0);
        assert_eq!(passes(&before), [true, true, false]);
        assert_eq!(passes(&before.taught(&round)), [true, true, false]);
        assert_eq!(passes(&before.taught(&[&round[..]; 30].concat())), [true, false, true]);
    }
}
