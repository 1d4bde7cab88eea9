"""Finds the daily queries and the windows that would read all of a large table on BigQuery.

BigQuery prunes partitions only by a constant filter. No emulator has partitions, so this asks DuckDB
which filters reach each scan, through views and CTEs. Every partitioned table counts as large unless
it is listed here, so a new one is checked from its first day.

The same plans show the joins of two large tables that DuckDB would take quadratic time over.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TABLES = Path(__file__).resolve().parents[2] / "terraform/tables.json"
# These do not gain a row for each page, offer or product every day.
SMALL = {
    # A few rows for a site, a slice of the index or a currency in a period.
    *("manifests", "runs", "releases", "int_period_totals", "int_index_sums", "rates"),
    # A row when an offer comes, goes or is matched.
    *("int_offer_links", "int_offer_ends", "int_offer_spans"),
    "fct_competitor__vanished_offers",
    *("match_offers", "match_decisions", "offer_categories"),
    # A row when something is amiss, or advised.
    *("events", "int_outranked_sightings"),
    *("advice_rules", "recommendations", "applied_advice"),
}
# Of these, a few short columns may be read for all history.
SHORT = {
    "catalogue": "sequence recorded_at snapshot_date",
    "int_offer_months": "site offer_id period_start first_period_start period_count",
    "sales": "sequence country channel product_id sold_on units",
    "vendor_prices": "sequence",
}
# These would drop a filter or a scan for what its rows hold, share a scan, or add one by row id.
UNLIKE_BIGQUERY = (
    "statistics_propagation, empty_result_pullup, common_subplan, "
    "late_materialization, top_n_window_elimination"
)
# A lower bound of 1970 is none. Nor is a list of days, which can gain one for each site.
BOUNDS = {"lower": "(>=?|=)'20", "upper": "(<=?|=)'"}
EVERY_PAIR = ("BLOCKWISE_NL_JOIN", "NESTED_LOOP_JOIN", "CROSS_PRODUCT")


def partition_columns(nodes: list[Any]) -> dict[str, str]:
    sources = json.loads(TABLES.read_text(encoding="utf-8"))
    return {name: it["timePartitioning"]["field"] for name, it in sources.items()} | {
        node.name: "period_start"
        for node in nodes
        if "by_period" in node.tags and node.config.materialized == "incremental"
    }


def scans(plan: Any) -> Iterator[tuple[str, set[str], str]]:
    """Each table that a plan reads, with the columns that it takes and the filters on it."""
    for step in plan:
        about = step["extra_info"]
        if table := about.get("Table"):
            columns = re.findall(r"\w+", str(about.get("Projections", "")))
            yield table.split(".")[-1], set(columns), str(about.get("Filters"))
        yield from scans(step["children"])


def pairings(plan: Any) -> Iterator[list[set[str]]]:
    """The tables on each side of the joins that try every pair of rows."""
    for step in plan:
        if step["name"] in EVERY_PAIR:
            yield [{table for table, *_ in scans([side])} for side in step["children"]]
        yield from pairings(step["children"])


def unbounded(database: Any, nodes: list[Any], windowed: list[Any]) -> list[str]:
    """The faults among the models of a daily run and of windows. The database is left as it was."""
    large = {
        name: by for name, by in partition_columns(nodes).items() if name not in SMALL
    }
    database.execute(f"begin; set disabled_optimizers = '{UNLIKE_BIGQUERY}'")
    sources = "select view_name, schema_name from duckdb_views() where view_name in ?"
    for name, schema in database.execute(sources, [list(large)]).fetchall():
        # A plan does not say which Parquet files it reads.
        database.execute(
            f"""create table {schema}.copied as from {schema}.{name};
            drop view {schema}.{name}; alter table {schema}.copied rename to {name}"""
        )

    def faults(name: str, query: str, bound: str = "lower") -> set[str]:
        _, plan = database.execute(f"explain (format json) {query}").fetchone()
        quadratic = {
            f"{name} pairs every row of {sorted(left)} with every row of {sorted(right)}"
            for left, right in pairings(json.loads(plan))
            if left & large.keys() and right & large.keys()
        }
        return quadratic | {
            f"{name} reads {sorted(columns)} of {table} with no literal {bound} bound on {large[table]}"
            for table, columns, filters in scans(json.loads(plan))
            if table in large
            and not (table in SHORT and columns <= set(SHORT[table].split()))
            and not re.search(rf"\b{large[table]}{BOUNDS[bound]}", filters)
        }

    found = set()
    for node in nodes:
        # Any other view is checked where it is read.
        if node.config.materialized != "view" or node.name.startswith("dash_"):
            found |= faults(node.name, node.compiled_code)
    for node in windowed:
        if node.config.materialized != "view":
            found |= faults(node.name, node.compiled_code, "upper")
    for view in ("stg_observations", "int_histories"):
        joined = f"""from marts.{view} as daily join marts.dim_sites as sites using (site)
            where daily.period_start >= sites.last_period_start"""
        if not faults(view, joined):
            found.add(f"this check takes a join for a bound on {view}")
    paired = """from marts.int_sightings as one left join marts.int_readings as other
        on one.site = other.site or one.period = other.period"""
    if not any("pairs every row" in fault for fault in faults("", paired)):
        found.add("this check overlooks a join that pairs every row")
    database.execute("rollback; reset disabled_optimizers")
    return sorted(found)
