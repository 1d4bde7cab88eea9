"""Fits the weights of a choice among candidates, or of none of them.

A candidate's score is the sum of its signs' weights, and choosing none scores zero. Candidates
with one value pool their chances. The weights make the right values likeliest. Each keeps to its
sign's leaning, and is drawn towards one value that is the same for all, so that a rare sign counts
for something.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from evidence import Signs
from numpy.typing import NDArray
from scipy import optimize, sparse

Vector: TypeAlias = NDArray[np.float64]
Weights = dict[str, int]

BOUNDS = {"For": (0, None), "Against": (None, 0), "Either": (None, None)}
USUAL = {"For": 1.5, "Against": -1.5, "Either": 0.0}
# The engine gives a value the score of its best candidate. This rounds off that maximum.
SHARPNESS = 4.0


@dataclass(frozen=True)
class Choice:
    """The candidates of one page. With no right value, it is right to choose none."""

    candidates: Sequence[tuple[Hashable, Signs]]
    right: frozenset[Hashable]
    importance: float

    def ranked(self, weights: Weights) -> list[tuple[int, Hashable]]:
        """Each value with its best score, the best first, as the engine adds them up."""
        best: dict[Hashable, int] = {}
        for value, signs in self.candidates:
            score = sum(
                int(weights.get(sign, 0) * size / 100) for sign, size in signs.items()
            )
            best[value] = max(score, best.get(value, score))
        return sorted(
            ((score, value) for value, score in best.items()), key=lambda row: -row[0]
        )

    def answer(self, weights: Weights, margin: int) -> Hashable | None:
        """The best value, if it beats none and is ahead of the next by the margin."""
        ranked = self.ranked(weights)
        if not ranked or ranked[0][0] <= 0:
            return None
        return (
            None
            if ranked[1:] and ranked[0][0] - ranked[1][0] < margin
            else ranked[0][1]
        )


def pool(scores: Vector, groups: NDArray[np.int64]) -> tuple[Vector, Vector]:
    """The logarithm of each group's sum of exponentials, and each score's share of that sum."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    top = np.maximum.reduceat(scores, starts)
    powers = np.exp(scores - top[groups])
    sums = np.add.reduceat(powers, starts)
    return top + np.log(sums), powers / sums[groups]


def fit(choices: Sequence[Choice], leanings: dict[str, str], penalty: float) -> Weights:
    """The weights, in hundredths of the natural logarithm of the odds."""
    columns = {sign: column for column, sign in enumerate(leanings)}
    cells: list[tuple[int, int, float]] = []
    value_of_row: list[int] = []
    choice_of_value: list[int] = []
    is_right: list[bool] = []
    for number, choice in enumerate(choices):
        by_value: dict[Hashable, list[Signs]] = {None: [{}]}
        for value, signs in choice.candidates:
            by_value.setdefault(value, []).append(signs)
        right = choice.right & by_value.keys() or {None}
        for value, candidates in by_value.items():
            for signs in candidates:
                cells += [
                    (len(value_of_row), columns[s], size / 100)
                    for s, size in signs.items()
                ]
                value_of_row.append(len(choice_of_value))
            choice_of_value.append(number)
            is_right.append(value in right)
    rows, places, sizes = zip(*cells, strict=True)
    matrix = sparse.csr_array(
        (sizes, (rows, places)), shape=(len(value_of_row), len(columns))
    )
    values, owners = np.array(value_of_row), np.array(choice_of_value)
    importance = np.array([choice.importance for choice in choices])

    usual = np.array([USUAL[leaning] for leaning in leanings.values()])

    def loss(weights: Vector) -> tuple[float, Vector]:
        scores, within = pool(SHARPNESS * (matrix @ weights), values)
        scores /= SHARPNESS
        every, chances = pool(scores, owners)
        wanted, shares = pool(np.where(is_right, scores, -1e9), owners)
        slope = matrix.T @ ((importance[owners] * (chances - shares))[values] * within)
        total = (
            importance @ (every - wanted)
            + penalty * (weights - usual) @ (weights - usual) / 2
        )
        return float(total), slope + penalty * (weights - usual)

    bounds = [BOUNDS[leaning] for leaning in leanings.values()]
    found = optimize.minimize(loss, np.zeros(len(columns)), jac=True, bounds=bounds)
    rounded = {
        sign: round(100 * float(found.x[column])) for sign, column in columns.items()
    }
    seen = {
        sign for choice in choices for _, signs in choice.candidates for sign in signs
    }
    return {sign: weight for sign, weight in rounded.items() if sign in seen}
