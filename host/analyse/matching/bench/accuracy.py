"""Precision and recall of `pricetrail match` on the public sets in $PRICETRAIL_CORPUS/matching.

Every fifth label is the golden sample, and the others judge the result.

    python3 accuracy.py target/release/pricetrail [--cache DIR] [--model NAME]
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

Pair = tuple[str, str]
CORPUS = Path(os.environ["PRICETRAIL_CORPUS"], "matching")


def write(path: Path, header: str, rows: Iterable[Sequence[str]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def score(name: str, tables: list[Path], golden: Path, truth: dict[Pair, bool]) -> None:
    """Where `truth` has wrong pairs too, it is partial, and only its pairs are judged."""
    command = [sys.argv[1], "match", "--json", "--golden", str(golden), *sys.argv[2:]]
    command += ["--catalogue", str(tables[0]), "--offers", str(tables[1])]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    lines = [line for line in lines if line["tier"] != "person"]
    partial = not all(truth.values())
    print(name, *result.stderr.splitlines()[-3:], sep="\n  ")
    for title, chosen in [
        ("accepted", [line for line in lines if line["status"] == "accepted"]),
        (
            "without the precision check",
            [line for line in lines if line["score"] >= 0.5],
        ),
        ("accepted or for review", lines),
    ]:
        pairs = [(line["product_id"], line["offer_id"]) for line in chosen]
        judged = [truth.get(p, False) for p in pairs if p in truth or not partial]
        precision = f"{sum(judged) / len(judged):.3f}" if judged else "none"
        recall = sum(judged) / sum(truth.values())
        print(f"  {title}: {len(judged)}, precision {precision}, recall {recall:.3f}")


def whole_tables(name: str, scratch: Path) -> None:
    folder = CORPUS / name / "tables"
    rows = (folder / "gold.csv").read_text(encoding="utf-8").splitlines()[1:]
    pairs = [(a, b) for a, b in (re.split("[|#]", row) for row in rows)]
    golden = write(scratch / "golden.csv", "product_id offer_id", pairs[::5])
    others = {pair: True for index, pair in enumerate(pairs) if index % 5}
    score(name, [folder / "tableA.csv", folder / "tableB.csv"], golden, others)


def shoes(scratch: Path) -> None:
    """Its labelled pairs of titles become two tables: the left titles, and the right."""
    sides: list[dict[str, str]] = [{}, {}]
    labels: dict[Pair, bool] = {}
    text = (CORPUS / "wdc-shoes/pairs/test.txt").read_text(encoding="utf-8")
    for line in text.strip().split("\n"):
        *titles, label = re.sub(r'COL title VAL|"(@[a-zA-Z-]+)?', "", line).split("\t")
        ours, theirs = (
            side.setdefault(" ".join(title.split()), str(len(side)))
            for side, title in zip(sides, titles, strict=True)
        )
        labels[ours, theirs] = label == "1"
    tables = [
        write(scratch / f"{index}.csv", "name id", side.items())
        for index, side in enumerate(sides)
    ]
    sample = [(*pair, str(labels.pop(pair))) for pair in list(labels)[::5]]
    golden = write(scratch / "golden.csv", "product_id offer_id match", sample)
    score("wdc-shoes", tables, golden, labels)


with tempfile.TemporaryDirectory() as directory:
    whole_tables("abt-buy", Path(directory))
    whole_tables("amazon-google", Path(directory))
    shoes(Path(directory))
