"""Times the market's models on an archive of market.py: all but its last day, and then that day.

It prints the seconds of CPU that each took. The archive's own models are summed as `archive`.
"""

import argparse
import os
import resource
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

from dbt.cli.main import dbtRunner
from transform import PROJECT

MODELS = ["+path:models/market", "+tag:by_period"]


def timed_run(title: str) -> None:
    spent: Counter[str] = Counter()

    def listen(event: Any) -> None:
        sign = {"NodeStart": -1, "NodeFinished": 1}.get(event.info.name)
        if sign:
            node = event.data.node_info
            name = (
                node.node_name if "market" in Path(node.node_path).parts else "archive"
            )
            spent[name] += sign * round(time.process_time() * 1000)

    folders = ["--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT)]
    command = ["run", "--quiet", *folders, "--select", *MODELS]
    if not dbtRunner(callbacks=[listen]).invoke(command).success:
        sys.exit("dbt failed")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    market = (spent.total() - spent["archive"]) / 1000
    print(f"{title}: {market:.0f} s for the market's models, {peak:.1f} GB at most")
    for name, milliseconds in spent.most_common(12):
        print(f"{milliseconds / 1000:8.1f} {name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    archive = parser.parse_args().archive.resolve()
    os.environ.update(
        PRICETRAIL_ARCHIVE=str(archive),
        PRICETRAIL_DUCKDB=f"{archive}.duckdb",
        DBT_TARGET_PATH=f"{archive}.target",
        DBT_LOG_PATH=f"{archive}.target",
    )
    last = [max(table.glob("*/*.parquet")) for table in archive.glob("rows/*/*")]
    last = [path for path in last if path.parts[-4] != "releases"]
    last.append(max(archive.glob("ledgers/catalogue/*.parquet")))
    hidden = [path.rename(path.with_suffix(".later")) for path in last]
    try:
        timed_run("full")
    finally:
        for path in hidden:
            path.rename(path.with_suffix(".parquet"))
    timed_run("last day")


if __name__ == "__main__":
    main()
