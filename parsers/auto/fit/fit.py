# /// script
# requires-python = ">=3.11"
# dependencies = ["numpy==2.4.6", "scipy==1.17.1"]
# ///
"""Writes src/model/weights.rs. Run it with `uv run fit.py CORPUS`, after any change to a sign.

No page of a held-out shop is read. The margin is chosen by cross-validation among the other shops.
"""

import math
import sys
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import altered
import composed
import corpus
from choice import Choice, Weights, fit
from evidence import Seen, gather

CRATE = Path(__file__).resolve().parent.parent
GROUNDS = [
    "cargo",
    "run",
    "-q",
    f"--manifest-path={CRATE / 'Cargo.toml'}",
    "--example=grounds",
]

PENALTY = 0.4
FOLDS = 5
PAGES_PER_SHOP = 8
ORDER = {"First", "Early"}
# A wrong price costs as much as this many missing ones.
WRONG_PRICE = 5
# A page that is wrongly taken for a product's costs as much as this many that are missed.
WRONG_PAGE = 2
IMPORTANCE = {
    "as sent": 1.0,
    "no markup": 0.6,
    "no classes": 0.2,
    "themes": 1.0,
    "composed": 0.25,
}

Choices = list[tuple[Seen, Choice]]


def training_pages(folder: Path) -> list[corpus.Example]:
    counts: Counter[str] = Counter()
    pages: list[corpus.Example] = []
    for example in [*corpus.examples(folder), *composed.examples()]:
        counts[example.shop] += 1
        if (
            not example.is_real
            or not example.is_held_out
            and counts[example.shop] <= PAGES_PER_SHOP
        ):
            pages += altered.versions(example)
    return pages


def importance(example: corpus.Example) -> float:
    return IMPORTANCE[example.version if example.is_real else example.collection]


def price_choices(seen: Seen) -> list[Choice]:
    example = seen.example
    choice = Choice(seen.prices, frozenset(example.prices), importance(example))
    if example.is_doubtful:
        # Each is as right as the other, which draws their scores together.
        return [
            replace(choice, right=frozenset([one]), importance=1)
            for one in example.prices
        ]
    return [choice] if example.is_product else []


def fit_robustly(choices: list[Choice], leanings: dict[str, str]) -> Weights:
    """Also fits each choice without its order, which sums up other signs and would take their weight."""
    unordered = [
        Choice(
            [
                (value, {s: size for s, size in signs.items() if s not in ORDER})
                for value, signs in c.candidates
            ],
            c.right,
            c.importance / 2,
        )
        for c in choices
        if any(signs.keys() & ORDER for _, signs in c.candidates)
    ]
    return fit(choices + unordered, leanings, PENALTY)


def page_choices(seen: Seen) -> list[Choice]:
    example = seen.example
    # Once its markup is gone, a page that a script draws shows nothing of its product.
    if example.version != "as sent" and example.is_product and not seen.prices:
        return []
    right = frozenset([True] if example.is_product else [])
    cost = 1 if example.is_product else WRONG_PAGE
    share = 0.2 if example.collection == "composed" and example.is_product else 1
    return [Choice([(True, seen.page)], right, cost * share * importance(example))]


def cross_validated(
    choices: Choices, leanings: dict[str, str]
) -> list[tuple[Seen, Choice, Weights]]:
    """Each real page, with weights that were fitted without its shop."""

    def fold(seen: Seen) -> int | None:
        return (
            zlib.crc32(seen.example.shop.encode()) % FOLDS
            if seen.example.is_real
            else None
        )

    found = []
    for left_out in range(FOLDS):
        others = [choice for seen, choice in choices if fold(seen) != left_out]
        weights = fit_robustly(others, leanings)
        found += [
            (seen, choice, weights)
            for seen, choice in choices
            if fold(seen) == left_out
        ]
    return found


def best_margin(tried: list[tuple[Seen, Choice, Weights]]) -> int:
    """The lead from which an answer is worth its risk, by the odds that leads turn out to have."""
    leads = []
    for _, choice, weights in tried:
        ranked = choice.ranked(weights)
        # No margin helps where the price is not among the two best.
        if ranked[1:] and (ranked[0][1] in choice.right) != (
            ranked[1][1] in choice.right
        ):
            lead = {"lead": ranked[0][0] - ranked[1][0]}
            right = frozenset([True] if ranked[0][1] in choice.right else [])
            leads.append(Choice([(True, lead)], right, choice.importance))
    slope = fit(leads, {"lead": "For"}, PENALTY)["lead"]
    return round(100 * 100 * math.log(WRONG_PRICE - 1) / slope)


def fit_with_tests(choices: Choices, leanings: dict[str, str], margin: int) -> Weights:
    """Weights under which the themes are right, and no composed page passes for a product's."""
    every = [choice for _, choice in choices]
    tests = [
        at
        for at, (seen, choice) in enumerate(choices)
        if seen.example.collection == "themes"
        or not (seen.example.is_real or seen.example.is_product)
        if choice.right <= {value for value, _ in choice.candidates}
    ]
    for _ in range(8):
        weights = fit_robustly(every, leanings)
        wrong = [at for at in tests if not is_right(every[at], weights, margin)]
        if not wrong:
            break
        for at in wrong:
            every[at] = replace(every[at], importance=2 * every[at].importance)
    return weights


def is_right(choice: Choice, weights: Weights, margin: int) -> bool:
    return choice.answer(weights, margin) in (choice.right or {None})


def report(title: str, tried: list[tuple[Seen, Choice, Weights]], margin: int) -> None:
    for version in ("as sent", "no markup", "no classes"):
        own = [
            (c, c.answer(w, margin))
            for seen, c, w in tried
            if seen.example.version == version
        ]
        right = sum(answer in choice.right for choice, answer in own)
        given = sum(answer is not None for _, answer in own)
        labelled = sum(bool(choice.right) for choice, _ in own)
        print(
            f"{title}, {version}: {right} right of {given} given and {labelled} labelled"
        )


def write(weights: Weights, margin: int) -> None:
    rows = "".join(f"    ({sign}, {weight}),\n" for sign, weight in weights.items())
    (CRATE / "src" / "model" / "weights.rs").write_text(
        "// Written by fit/fit.py. Do not edit.\n\n"
        "use super::Sign::{self, *};\n\n"
        "/// How far a price must be ahead of any other amount.\n"
        f"pub(crate) const MARGIN: i32 = {margin};\n\n"
        "/// What each sign adds to a score at its full strength.\n"
        f"pub(super) const WEIGHTS: &[(Sign, i32)] = &[\n{rows}];\n"
    )


def choices_of(pages: list[Seen], make: Callable[[Seen], list[Choice]]) -> Choices:
    return [(seen, choice) for seen in pages for choice in make(seen)]


def main() -> None:
    leanings, pages = gather(training_pages(Path(sys.argv[1])), GROUNDS)
    prices, kinds = choices_of(pages, price_choices), choices_of(pages, page_choices)
    tried = cross_validated(prices, leanings)
    margin = best_margin(tried)
    report("Cross-validated prices", tried, margin)
    report("Cross-validated product pages", cross_validated(kinds, leanings), 0)
    write(
        fit_with_tests(prices, leanings, margin) | fit_with_tests(kinds, leanings, 0),
        margin,
    )


if __name__ == "__main__":
    main()
