"""Draws the sales of advice.py many times, and counts the intervals that hold the planted elasticity."""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import mean

from advice import LEDGERS, PLANTED, advised_market, plant
from check import run, use_duckdb
from generate import write
from market import plan

# What lies between the drawn rows and the view. dbt would take ten times as long to start as to run them.
MODELS = "int_applied_items int_outcome_cohorts int_sales int_outcome_products fct_advice_outcomes"


def main(draws: int) -> None:
    archive = Path("archive").resolve()
    advised_market(archive, plan())
    built = use_duckdb("elasticity", archive)
    run()
    built.execute(
        "set parquet_metadata_cache = false; set enable_external_file_cache = false"
    )
    built.execute("create table estimates as from marts.dash_elasticity limit 0")
    for seed in range(1, draws + 1):
        planned = plan()
        plant(planned, seed)
        write(planned, archive, {}, LEDGERS, "market")
        for model in MODELS.split():
            query = next(Path("target/compiled").rglob(f"{model}.sql")).read_text(
                encoding="utf-8"
            )
            built.execute(f"create or replace table marts.{model} as {query}")
        built.execute("insert into estimates from marts.dash_elasticity")
    for category, (_, planted) in PLANTED.items():
        query = "select elasticity, elasticity_low, elasticity_high from estimates where category = ? and elasticity is not null"
        if rows := built.execute(query, [category]).fetchall():
            held = sum(low < planted < high for _, low, high in rows)
            print(
                f"planted {planted}, estimated {mean(row[0] for row in rows):.2f} on average, within {held} of {len(rows)} intervals"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(
            DBT_TARGET_PATH=f"{folder}/target", DBT_LOG_PATH=f"{folder}/logs"
        )
        main(parser.parse_args().draws)
