"""Writes the market of market.py so that it ends this Monday, for timing `pricetrail advise`.

No flag sets the clock, so the data must be fresh. Advice reads only each site's latest period, so
just two are written, which leaves room for many more matched products.
"""

import argparse
from datetime import UTC, datetime, timedelta
from pathlib import Path

import market
from generate import write


def main(archive: Path, styles: int, countries: int, one_in: int) -> None:
    today = datetime.now(UTC).date()
    usual, market.START = market.START, today - timedelta(today.weekday() + 35)
    ledgers = {
        table: query.replace(str(usual), str(market.START))
        for table, query in market.LEDGERS.items()
    }
    ledgers["catalogue"] = (
        f"select *, snapshot_date as recorded_at from ({ledgers['catalogue']})"
    )
    # The program reads ids that the other checks only compare.
    rows = f"select * replace (capture_id || md5(offer_id)[:16] as observation_id) from ({market.TABLES['observations']})"
    tables = market.TABLES | {"observations": rows}
    database = market.plan(styles, countries, one_in)
    for table in ("calendar", "commits"):
        database.execute(f"delete from {table} where day not in (14, 35)")
    # With these zeros, a ledger's files have the names that the archive gives them.
    print(write(database, archive, tables, ledgers, "0000000"), "observations")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--styles", type=int, default=60_000, help="each in two sizes")
    parser.add_argument("--countries", type=int, default=25)
    parser.add_argument(
        "--one-in", type=int, default=40, help="that a country's sites sell"
    )
    main(**vars(parser.parse_args()))
