"""Runs Pricetrail beside its peers, and prints a Markdown table. Start it with `cargo xtask bench`."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pages
from cases import CASES
from setting import Setting

# How many pages of each set one timed process reads.
COUNTS = {"real": 700, "shops": 2400, "small": 7000}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask bench")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--pages", choices=COUNTS)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parsed = parser.parse_args()
    for case in set(parsed.cases) - set(CASES):
        parser.error(f"there is no case `{case}`: choose from {', '.join(CASES)}")
    return parsed


def prepare(binary: Path, scratch: Path, kind: str) -> Setting | None:
    folder = scratch / kind
    folder.mkdir()
    if kind == "small":
        pages.write_small(folder)
    elif corpus := os.environ.get("PRICETRAIL_CORPUS"):
        write = pages.write_corpus if kind == "real" else pages.write_shops
        write(Path(corpus), folder)
    else:
        print(
            f"SKIPPED: the set `{kind}`, since PRICETRAIL_CORPUS is not set",
            file=sys.stderr,
        )
        return None
    setting = Setting(binary, scratch, folder, COUNTS[kind])
    # Fills the compile cache.
    setting.extract(count=1)
    return setting


def main() -> None:
    chosen = arguments()
    # A proxy of the user's has no business between the contenders and the loopback server.
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"
    print(
        "| Task | Pages | Pricetrail | Peer | Ratio |\n| --- | --- | --- | --- | --- |"
    )
    with tempfile.TemporaryDirectory(prefix="bench-", dir=chosen.scratch) as scratch:
        for kind in [chosen.pages] if chosen.pages else COUNTS:
            if setting := prepare(chosen.binary, Path(scratch), kind):
                for case in chosen.cases or CASES:
                    for row in CASES[case](setting):
                        cells = [row.task, kind, row.ours, row.peer, row.ratio]
                        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
