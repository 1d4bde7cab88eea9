"""What each everyday command costs on one site of a given size."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import CORES, Command, Cost, run
from setting import Setting

SELECTORS = "auto = false\n[page]\nname = { css = 'h1' }\nprice = { css = '.price' }\n"

# In order: each may use what those before it wrote.
LINES = {
    "run again": "run",
    "site list": "site list",
    "runs list": "runs list",
    "rows": "rows --json",
    "reparse": "reparse --json",
    "audit": "audit",
    "prove": "prove {observation} --out evidence.zip",
    "verify": "verify evidence.zip",
    "parser diff": "parser diff shop0",
    "parser publish": "parser publish shop0 --accept --reason faster",
    "reparse --append": "reparse --with latest --append --reason faster",
    "parser suggest": "parser suggest shop0 {capture} --price {price} --dry-run",
    "export": "export --site shop0 --out pages.warc.gz",
    "import": "-C {other} import {workspace}/pages.warc.gz --site shop0",
    "catalogue import": "catalogue import products.csv",
    "catalogue show": "catalogue show --json",
    "match": "match",
    "match review": "match review queue.xlsx",
    "withhold": "withhold {capture} --reason personal",
}


def costs(setting: Setting, pages: int) -> Iterator[tuple[str, Cost]]:
    with (
        setting.shops(1) as (shop,),
        setting.workspace([f"{shop}/{pages}/gzip/sitemap.xml"], False) as workspace,
        setting.workspace([f"{shop}/{pages}/gzip/sitemap.xml"], False) as other,
    ):
        yield "run", setting.collect(workspace, pages, len(CORES))
        prepare(workspace, pages)
        row = first_priced_row(setting, workspace)
        values = {
            "observation": row["observation_id"],
            "capture": row["capture_id"],
            "price": row["price"],
            "workspace": workspace,
            "other": other,
        }
        for name, line in LINES.items():
            words = [word.format_map(values) for word in line.split()]
            # The real pages come from many shops, so some of their rows are held for a person.
            command: Command = [setting.binary, *words, "--unattended"]
            yield name, run(command, workspace, len(CORES))


def first_priced_row(setting: Setting, workspace: Path) -> dict[str, str]:
    # Lines are read one by one, since this process's memory counts toward its children's peak.
    command = [str(setting.binary), "rows", "--json"]
    with subprocess.Popen(command, cwd=workspace, stdout=subprocess.PIPE) as rows:
        parsed = (dict(json.loads(line)) for line in rows.stdout or [])
        return next(row for row in parsed if row["price"])


def prepare(workspace: Path, products: int) -> None:
    """Adds a working copy of a parser, and a catalogue to match by spelling."""
    (workspace / "parsers/shop0").mkdir(parents=True, exist_ok=True)
    (workspace / "parsers/shop0/selectors.toml").write_text(SELECTORS)
    with (workspace / "pricetrail.toml").open("a") as settings:
        settings.write('[matching]\nmodel = "none"\n')
    rows = (f"P{n},Trail jacket {n},{80 + n % 70}.90\n" for n in range(products))
    (workspace / "products.csv").write_text("id,name,Price DE (EUR)\n" + "".join(rows))
