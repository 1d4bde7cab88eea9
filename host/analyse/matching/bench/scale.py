"""Times `pricetrail match` on a made-up market: a first run, then a day that changes 1% of it.

No offer has a code, so all go through similarity, and each is a style and colour of its own.

    python3 scale.py target/release/pricetrail 120000 500000 [--model NAME]
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KINDS = {
    "jacket": "Jacke",
    "trousers": "Hose",
    "shirt": "Hemd",
    "dress": "Kleid",
    "boots": "Stiefel",
    "backpack": "Rucksack",
}
COLOURS = {"black": "schwarz", "red": "rot", "green": "grün", "white": "weiß"}
FEATURES = ["wool", "cotton", "rain", "trail", "classic", "light", "winter", "stretch"]
SYLLABLES = [a + b for a in "bdfgklmnprstv" for b in ("a", "e", "i", "o", "an", "er")]
PRODUCTS, OFFERS = int(sys.argv[2]), int(sys.argv[3])
SITES = 25


def word(seed: str) -> str:
    return "".join(random.Random(seed).choices(SYLLABLES, k=3))


def item(number: int, site: int | None, edited: bool) -> list[str]:
    """Name, brand and colour: ours, or as a site words them."""
    style, colour = number // 4, list(COLOURS)[number % 4]
    kind, feature = list(KINDS)[style % 6], FEATURES[style // 6 % 8]
    words = [word(f"style {style}"), feature, kind]
    if site is not None:
        if site % 2:
            words[2], colour = KINDS[kind], COLOURS[colour]
        words.append(word(f"site {site}"))
    return [" ".join(words + ["new"] * edited), word(f"brand {style % 400}"), colour]


def write(folder: Path, day: int) -> list[int]:
    """Writes the day's files, and gives the product of each offer. We lack one in five."""
    draw, truth = random.Random(1), list[int]()
    for _ in range(SITES):
        truth += draw.sample(range(PRODUCTS * 5 // 4), OFFERS // SITES)
    sites = [at // (OFFERS // SITES) for at in range(len(truth))]
    tables = {
        "ours": [["id", "name", "brand", "colour"]]
        + [[str(n), *item(n, None, n % 100 < day)] for n in range(PRODUCTS)],
        "theirs": [["id", "site", "name", "brand", "colour"]]
        + [
            [str(at), str(sites[at]), *item(n, sites[at], at % 100 < day)]
            for at, n in enumerate(truth)
        ],
        "golden": [["offer_id", "product_id"]]
        + [
            [str(at), str(n)]
            for at, n in enumerate(truth)
            if at % 97 == 0 and n < PRODUCTS
        ],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return truth


def run(folder: Path, truth: list[int]) -> str:
    command = [str(Path(sys.argv[1]).resolve()), "match", "--json", *sys.argv[4:]]
    command += ["--catalogue", "ours.csv", "--offers", "theirs.csv"]
    command += ["--golden", "golden.csv", "--cache", "cache"]
    started = time.monotonic()
    with (folder / "out.jsonl").open("w+", encoding="utf-8") as out:
        process = subprocess.Popen(command, cwd=folder, stdout=out)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("pricetrail failed")
        elapsed = time.monotonic() - started
        out.seek(0)
        right = [
            truth[int(line["offer_id"])] == int(line["product_id"])
            for line in map(json.loads, out)
            if line["status"] == "accepted"
        ]
    return (
        f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {elapsed:.0f} s in all, "
        f"{usage.ru_maxrss / 1e6:.2f} GB; {sum(right)} of {len(right)} accepted are right"
    )


with tempfile.TemporaryDirectory() as directory:
    for day, title in enumerate(["first run", "next day"]):
        print(
            f"{title}: {run(Path(directory), write(Path(directory), day))}", flush=True
        )
