"""Writes the rows of a simulated archive, for checks and measurements. It holds no pages.

Half of the sites sell apparel daily, and half sell tours weekly. Each has a missed period, two
quarantined runs, a second release, a late acceptance and a late correction. Of every 50 pages,
one each goes, leaves discovery, arrives, redirects, moves twice with its SKUs, fails twice and then
drops an offer, has a conflict, drops an offer, lacks one for four periods, and has two rows held, of
which one is released late. A tour's old address comes back once, beside its new one. After 52
periods, each page gives way to a new one every 52. The same arguments give the same rows.
"""

import argparse
from pathlib import Path
from typing import Any

import duckdb
import yaml

SOURCES = Path(__file__).resolve().parent.parent / "models/staging/_sources.yml"
TYPES = {"int64": "bigint", "numeric": "decimal(38, 9)", "timestamp": "timestamptz"}

# `turn` counts a site's periods from 0. Each has one manifest, and two more come after them all.
COMMITS = """
create table commits as
with plan as (
    select turn, turn + 1 as manifest, 'collection' as kind from range($periods) t(turn) where turn != 3
    union all values (5, $periods + 1, 'acceptance'), (2, $periods + 2, 'correction')
)
select
    *,
    shop % 2 = 1 as has_tours,
    $weekly as has_years,
    if(has_tours, 'tours-', 'apparel-') || shop as site,
    if(has_tours or $weekly, 'weekly', 'daily') as cadence,
    if(cadence = 'daily', 1, 7) as days,
    date '2027-01-25' + (turn * days)::int as period_start,
    period_start + (days - 1)::int as period_end,
    if(days = 1, period_start::varchar, strftime(period_start, '%G-W%V')) as period,
    period_start + interval 6 hour as captured_at,
    date '2027-01-25' + ((manifest - 1) * days)::int + interval 7 hour as committed_at,
    site || '.' || if(kind = 'acceptance', turn + 1, manifest) as run_id,
    if(turn >= 9 or kind = 'correction', 'v2', 'v1') as release,
    'AT' as country,
    'EUR' as currency,
    false as imported
from plan, range($sites) s(shop)
"""

PAGES = """
create table pages as
select
    *,
    place % 50 as fate,
    place + ($pages + 1) * (greatest(turn - place % 52, 0) // 52) as page,
    '/p/' || page + (fate = 3 and turn = 10 and has_tours)::int || case
        when fate = 4 and turn >= 6 then '-new'
        when fate = 5 and turn >= 8 then '-newer'
        when fate = 5 and turn >= 4 then '-new'
        else ''
    end as page_path,
    if(fate = 4 and turn = 4, page_path || '-new', page_path) as final_page_path,
    'https://' || site || '.example' || page_path as url,
    site || '.' || period || '.' || md5(page_path) as capture_id,
    case
        when fate = 1 and turn >= 4 then 'gone'
        when fate = 6 and turn in (4, 8) then 'failed'
        else 'offers'
    end as outcome
from commits, range($pages) p(place)
where kind != 'acceptance' and not (fate = 2 and turn >= 6) and not (fate = 3 and turn < 4)
-- So that writing one manifest's batches can skip the rows of the others.
order by manifest
"""

TABLES = {
    "observations": """
        select
            *,
            if(has_tours, null, 'size ' || slot) as variant,
            if(has_tours, date '2027-02-10' + 60 * slot::int, null) as first_date,
            first_date + 600 * (has_years::int * (period_start - first_date + 600) // 600)::int
                as departure_date,
            to_base64(unhex(md5(concat(
                site, '|', departure_date, '|', page_path, '|' || variant
            )))) as offer_id,
            capture_id || '.' || md5(release || offer_id)[:16] as observation_id,
            'Article ' || page as name,
            'Brand ' || page % 40 as brand,
            'Category ' || page % 7 as category,
            page || '-' || slot as sku,
            (20 + page % 180) * if(has_tours, 10, 1) - 0.1 as regular_price,
            if((page + slot + turn) % 11 = 0, 'out_of_stock', 'in_stock') as availability,
            if(has_tours and availability = 'out_of_stock', null, regular_price)
            - 5 * ((turn + page) // 7 % 3) + (kind = 'correction')::int as price,
            if(fate = 9 and turn % 2 = 0, 'from', 'exact') as price_basis,
            if(has_tours, 'person', 'item') as price_unit,
            if(has_tours, 'Land ' || page % 3, null) as destination,
            if(has_tours, 5 + page % 12, null) as duration_days,
            '{}' as extras,
            md5(concat(offer_id, price, availability))[:16] as fingerprint,
            true as own_page,
            fate = 7 and turn = 4 as conflict
        from pages, range(10) o(slot)
        where outcome = 'offers'
            and not (fate = 8 and slot = 9 and turn >= 4)
            and not (fate = 6 and slot = 9 and turn >= 9)
            and not (fate = 0 and slot = 8 and turn between 5 and 8)
            and not (kind = 'correction' and slot = 1 and fate = 0)
            and coalesce(departure_date > period_start, true)
    """,
    "readings": "select *, 'page' as request_kind, if(outcome = 'gone', 404, 200) as status from pages",
    "doubts": "select *, 'not_the_page' as suspicion from pages where outcome = 'failed'",
    "urls": "select * from pages where kind = 'collection'",
    "releases": """
        select *, 1 + turn // 9 as entry, 'publish' as action, committed_at as logged_at
        from commits where turn in (0, 9)
    """,
    "events": """
        select * replace ('accepted' as kind), 0 as event, committed_at as recorded_at
        from commits where kind = 'acceptance'
    """,
    "runs": """
        select
            *,
            captured_at as started_at,
            committed_at as finished_at,
            'done' as ending,
            if(turn in (5, 7), 'quarantined', 'passed') as verdict
        from commits where kind != 'acceptance'
    """,
    "manifests": """
        select
            *,
            if(shop = 0, 'Competitor A', null) as alias,
            'approved' as legal_status,
            false as blocked,
            true as simulated,
            (select count(*) from pages p where p.run_id = c.run_id and p.manifest = c.manifest) as readings,
            if(kind = 'collection', true, null) as urls_complete,
            nullif((select count(*) from pages p where p.run_id = c.run_id and c.kind = 'collection'), 0) as url_count
        from commits c
    """,
}

TABLES["holds"] = f"""
    select
        found.* replace (commits.manifest as manifest),
        if(commits.kind = 'acceptance', 'released', 'held') as state,
        'price_level' as cause
    from ({TABLES["observations"]}) as found join commits using (site, turn)
    where fate = 9 and slot = 9 and turn in (5, 10)
"""
TABLES["comparisons"] = f"""
    select
        *,
        'price' as change,
        lag(capture_id) over offer as previous_capture_id,
        lag(release) over offer as previous_release,
        lag(period_start) over offer as previous_period_start,
        lag(price) over offer as previous_price
    from ({TABLES["observations"]})
    window offer as (partition by offer_id order by turn)
    qualify turn = 9 and price != previous_price
"""

# The tables that belong to no site. Ten styles of market.py are matched, and one is then rejected.
LEDGERS = {
    "match_offers": f"""
        select distinct 1 as sequence, offer_id, site, site || '.' || page as offer_key
        from ({TABLES["observations"]}) where not has_tours and page < 10
    """,
    "match_decisions": """
        select distinct
            sequence, site || '.' || page as offer_key, 'p' || page as product_key,
            status, tier, 'identical' as kind
        from pages, (values (1, 'accepted', 'rule'), (2, 'rejected', 'person')) t(sequence, status, tier)
        where not has_tours and page < if(sequence = 1, 10, 1)
    """,
    "offer_categories": f"""
        select distinct 1 as sequence, offer_id, site, 'Tours' as category, 'model' as tier
        from ({TABLES["observations"]}) where not has_tours and page < 10
    """,
    "match_precision": "select 1 as sequence, 'AT' as country, 'too_few_labels' as outcome",
}


def columns() -> dict[str, dict[str, str]]:
    """The DuckDB type of each column of each of the archive's tables."""
    tables = yaml.safe_load(SOURCES.read_text(encoding="utf-8"))["sources"][0]["tables"]
    return {
        table["name"]: {
            c["name"]: TYPES.get(c["data_type"], c["data_type"])
            for c in table["columns"]
        }
        for table in tables
    }


def open_database() -> Any:
    database = duckdb.connect()
    database.execute("set timezone = 'UTC'; set enable_progress_bar = false")
    return database


def write(
    database: Any,
    archive: Path,
    tables: dict[str, str],
    ledgers: dict[str, str],
    name: str,
) -> int:
    """Writes each query's rows as its table's batches, and gives the number of observations.

    A column that a query lacks is empty. A ledger's files begin with `name`.
    """
    (archive / "rows").mkdir(parents=True, exist_ok=True)
    schema, observations = columns(), 0
    for table, query in (tables | ledgers).items():
        made = database.sql(query).columns
        cells = ", ".join(
            f'"{column}"::{kind} as "{column}"'
            if column in made
            else f'null::{kind} as "{column}"'
            for column, kind in schema[table].items()
        )
        database.execute(
            f"create or replace table batches as select {cells} from ({query})"
        )
        key = "sequence" if table in ledgers else "manifest"
        for (number,) in database.sql(f"select distinct {key} from batches").fetchall():
            batch = f"from batches where {key} = {number}"
            if table in ledgers:
                folder = archive / "ledgers" / table
                folder.mkdir(parents=True, exist_ok=True)
                database.sql(batch).write_parquet(f"{folder}/{name}{number:03}.parquet")
                continue
            (count,) = database.execute(
                f"""copy ({batch}) to ? (
                    format parquet, compression zstd, partition_by (site, period),
                    write_partition_columns, overwrite_or_ignore, filename_pattern '{{i}}{number:09}'
                )""",
                [str(archive / "rows" / table)],
            ).fetchone()
            observations += count if table == "observations" else 0
    return observations


def generate(
    archive: Path, sites: int, periods: int, pages: int, weekly: bool = False
) -> int:
    """Writes the batches, and gives the number of observations."""
    database = open_database()
    database.execute(COMMITS, {"sites": sites, "periods": periods, "weekly": weekly})
    database.execute(PAGES, {"pages": pages})
    return write(database, archive, TABLES, LEDGERS, "generated")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--sites", type=int, default=20)
    parser.add_argument("--periods", type=int, default=26, help="at least 10")
    parser.add_argument(
        "--pages", type=int, default=210, help="per site, with 10 offers each"
    )
    parser.add_argument(
        "--weekly",
        action="store_true",
        help="for years of history: all sites are weekly, and a departure that leaves is replaced",
    )
    print(generate(**vars(parser.parse_args())), "observations")
