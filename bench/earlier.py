"""Compares the CPU time of `run` in two versions, on each whole shop. It needs `faketime`.

.tools/bench/bin/python bench/earlier.py NEW_BINARY OLD_BINARY
"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import run
from pages import write_shops
from setting import SETTINGS, SITE, Setting

PRICES = {"amazon": ".priceLarge", "buy": "#spanMainPrice"}
WEEKS = ["2026-03-02", "2026-03-09", "2026-03-16"]
ROUNDS = 5


def weekly_costs(setting: Setting, sitemap: str, price: str | None) -> list[float]:
    """The CPU time of each week's run. With no `price`, extraction is automatic."""
    with setting.folder() as root:
        (root / "pricetrail.toml").write_text(SETTINGS)
        (root / "sites").mkdir()
        site = SITE.format(sitemap=sitemap).replace("EUR", "USD")
        (root / "sites/shop.toml").write_text(
            site.replace("DE", "US").replace("GB", "US")
        )
        if price:
            (root / "parsers/shop").mkdir(parents=True)
            rules = f"page.name.css = 'title'\npage.price.css = '{price}'\n"
            (root / "parsers/shop/selectors.toml").write_text(f"auto = false\n{rules}")
            run(
                ["faketime", WEEKS[0], setting.binary, "parser", "publish", "shop"],
                root,
            )
        costs = [
            run(
                ["faketime", f"{day} 06:00", setting.binary, "run", "--unattended"],
                root,
            )
            for day in WEEKS
        ]
        # A version that read nothing would look fast.
        rows = len(WEEKS) * setting.count // 2
        run([setting.binary, "rows", "--json"], root, lines=rows, holding=b'"price":"')
    return [cost.cpu_ms for cost in costs]


def compare(scratch: Path, shop: str) -> None:
    folder = scratch / shop
    folder.mkdir()
    for page in scratch.glob(f"{shop}-*"):
        page.rename(folder / page.name)
    count = len(list(folder.iterdir()))
    both = [Setting(Path(it).resolve(), scratch, folder, count) for it in sys.argv[1:3]]
    with both[0].shops(1) as (origin,):
        sitemap = f"{origin}/{count}/gzip/sitemap.xml"
        for name, price in [("selectors", PRICES[shop]), ("automatic", None)]:
            rounds = [
                [weekly_costs(it, sitemap, price) for it in both] for _ in range(ROUNDS)
            ]
            cells = [
                ", ".join(
                    f"{median(it[side][week] for it in rounds):.0f}" for side in (0, 1)
                )
                for week in (0, -1)
            ]
            print(f"| {shop} | {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"
    print(
        "| Shop | Parser | First run: new, old, ms | Third run |\n| --- | --- | --- | --- |"
    )
    with tempfile.TemporaryDirectory() as scratch:
        write_shops(Path(os.environ["PRICETRAIL_CORPUS"]), Path(scratch))
        for shop in PRICES:
            compare(Path(scratch), shop)


if __name__ == "__main__":
    main()
