"""The project's checks, which `cargo xtask test` runs. Each works in a temporary folder.

models       The unit tests and data tests pass, and every model and column is documented.
             Tables are stored by period, and a view that is published in slices keeps its order.
             The price index recovers the moves planted in a simulated market, and advice its
             late markdowns and elasticities.
incremental  Batches that arrive in stages give the same tables as a full refresh, also where a cap
             forces windows. So do the published files that are kept from one stage to the next.
             No daily query or window reads all of a large table, and none reads a batch twice.
bigquery     The same on a BigQuery emulator, whose tables must equal DuckDB's. ZetaSQL accepts
             every model.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

from advice import advice_faults, advised_market
from bounds import unbounded
from capped import Capped
from generate import columns, generate
from market import index_faults, plan
from publishing import File, Publisher, connect, download, export, slices
from transform import DbtError, Marts, bigquery_client, dbt
from windows import build

CHECKS = Path(__file__).resolve().parent
# The shortest memory allowed, so that twelve weeks reach past it.
VARIABLES = {"memory_days": 37}
VARS = ("--vars", json.dumps(VARIABLES))
# These say what a run has to do, and so differ from run to run.
DUE = ("int_due_sites", "int_market_changes", "int_market_due_sites")
# The generated archive has no follow-up or edit, and only `pricetrail advise` makes open advice.
OPEN_ADVICE = ("dash_advised_prices", "int_advice_effects", "dash_advice_totals")
EMPTY = ("stg_follow_ups", "int_edits", *OPEN_ADVICE)
IN_PARTS = ("dash_history", "dash_changes")
ADVICE = "int_advice_guardrails+,+fct_advice"


def use_duckdb(name: str, archive: Path) -> Any:
    """Points dbt at a database in the current folder, and opens it."""
    path = str(Path(f"{name}.duckdb").resolve())
    os.environ.update(
        PRICETRAIL_DBT_TARGET="duckdb",
        PRICETRAIL_DUCKDB=path,
        PRICETRAIL_ARCHIVE=str(archive),
    )
    return connect(path)


def models(*arguments: str) -> list[Any]:
    """Builds models, and gives them compiled, each after those that it reads."""
    nodes = (result.node for result in dbt("run", *VARS, *arguments))
    return [node for node in nodes if node.resource_type == "model"]


def run(*arguments: str) -> dict[str, str]:
    """Builds models, and gives the relation of each."""
    return {node.name: node.relation_name for node in models(*arguments)}


def check_models(archive: Path) -> list[str]:
    database = use_duckdb("models", archive)
    relations = run()
    dbt("test", *VARS)
    manifest = dbt("parse", *VARS).writable_manifest().to_dict()
    nodes = [*manifest["nodes"].values(), *manifest["sources"].values()]
    # A column means the same wherever it appears, so it is described once, where it is made.
    described = {
        name for n in nodes for name, c in n["columns"].items() if c["description"]
    }
    tested = {node["attached_node"] for node in nodes if node.get("attached_node")}
    exposed = {
        n for e in manifest["exposures"].values() for n in e["depends_on"]["nodes"]
    }
    faults = []
    for node in (node for node in nodes if node["resource_type"] == "model"):
        name = node["name"]
        lacks = {
            "a description": not node["description"],
            "a data test": node["unique_id"] not in tested,
            "an exposure": name.startswith("dash_")
            and node["unique_id"] not in exposed,
        }
        for column in database.sql(f"from {relations[name]}").columns:
            lacks[f"a description of {column}"] = column not in described
        faults += [f"{name} lacks {what}" for what, lacking in lacks.items() if lacking]
        if (
            "by_period" in node["tags"]
            and node["config"]["materialized"] == "incremental"
        ):
            days = database.sql(
                f"select period_start from {relations[name]} order by rowid"
            ).fetchall()
            if days != sorted(days) and "in_order" not in node["tags"]:
                faults.append(
                    f"{name} is not stored by period, so each run reads it all"
                )
    faults += check_slices(database) + index_faults(plan(), database)
    return faults + advice_faults(plan(), database, lambda: run("--select", ADVICE))


def check_slices(database: Any) -> list[str]:
    keys = ["site", "history_id", "period_start"]
    # The profile has turned this off for the whole database.
    database.execute("set preserve_insertion_order = true")
    database.execute("create temp table whole as from marts.dash_history")
    relations = slices(database, "whole", "site", 1)
    files = export(database, relations, "view/", {"sorted_by": keys}, Path())
    paths = [file["path"] for file in files]
    got = database.read_parquet(paths).select(*keys).fetchall()
    wanted = sorted(database.table("whole").select(*keys).fetchall())
    return [] if len(paths) > 1 and got == wanted else [f"{paths} are not the view"]


def stages(archive: Path, copy: Path) -> Iterator[None]:
    """Copies the archive in three stages, in the order that its batches were committed."""
    for share in (0.6, 0.85, 1.0):
        batches = []
        for ledger in (archive / "ledgers").iterdir():
            files = sorted(ledger.iterdir())
            batches += files[: max(1, int(len(files) * share))]
        for site in (archive / "rows/manifests").iterdir():
            names = sorted(path.name for path in site.glob("*/*.parquet"))
            for name in names[: round(len(names) * share)]:
                batches += archive.glob(f"rows/*/{site.name}/*/{name}")
        for batch in batches:
            target = copy / batch.relative_to(archive)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(batch, target)
        yield


def comparable(rows: Any, approximate: bool) -> list[tuple[str | None, ...]]:
    """Rows as sorted text, without the zone that only one engine's times carry."""
    if approximate and "median_price" in rows.columns:
        # Of two middle values, the emulator gives the mean, and DuckDB the lower.
        rows = rows.select(
            "* replace (if(offer_count % 2 = 1, median_price, null) as median_price)"
        )
    return sorted(
        rows.select("replace(columns(*)::varchar, '+00', '')").fetchall(), key=repr
    )


def differences(
    archive: Path, built: Any, *selection: str, approximate: bool = False
) -> list[str]:
    """How the tables in the schema `marts` of `built` differ from a full refresh on DuckDB."""
    full = use_duckdb("full", archive)
    faults = []
    for name, relation in run("--full-refresh", *selection).items():
        wanted = comparable(full.sql(f"from {relation}"), approximate)
        got = comparable(built.sql(f"from marts.{name}"), approximate)
        if not (wanted or selection or name in EMPTY):
            faults.append(f"{name} is empty, so nothing was compared")
        elif wanted != got and name not in DUE:
            examples = list(set(wanted) ^ set(got))[:4]
            faults.append(
                f"{name} has {len(got)} rows for {len(wanted)}, and differs in {examples}"
            )
    return faults


def publish(
    database: Any, parsed: Any, kept: dict[str, list[File]]
) -> tuple[dict[str, list[File]], list[str]]:
    """Writes the views that have parts, and gives their files and how those differ from the views."""
    node = {node.name: node for node in parsed.nodes.values()}
    database.execute("set preserve_insertion_order = true")
    publisher = Publisher(database, None, node["int_parts"], Path(), "", kept)
    files = {name: publisher.view(node[name])["files"] for name in IN_PARTS}
    faults = []
    for name in IN_PARTS:
        written = database.read_parquet([file["path"] for file in files[name]])
        view = database.sql(f"from marts.{name}")
        if comparable(written, False) != comparable(view, False):
            faults.append(f"the files of {name} are not the view")
    return files, faults


@contextmanager
def unreadable(batches: list[Path]) -> Iterator[None]:
    """Puts zeros of the same size and time in the place of files, for a while."""
    kept = {batch: batch.rename(batch.with_suffix(".kept")) for batch in batches}
    for batch, original in kept.items():
        batch.write_bytes(bytes(original.stat().st_size))
        shutil.copystat(original, batch)
    yield
    for batch, original in kept.items():
        original.replace(batch)


def check_incremental(archive: Path) -> list[str]:
    staged = Path("staged").resolve()
    database = use_duckdb("incremental", staged)
    # Less than there is, so that the published views have a first day.
    os.environ["PRICETRAIL_DASH_DAYS"] = "60"
    run()  # An archive with no file at all.
    capped = Capped(
        Marts(
            dbt("parse", *VARS), lambda sql: database.execute(sql).fetchone(), VARIABLES
        )
    )
    arrivals = stages(archive, staged)
    next(arrivals)
    faults = capped.refresh_with_a_break()
    first, _ = publish(database, capped.marts.parsed, {})
    earlier = list(staged.glob("rows/observations/*/*/*"))
    next(arrivals)
    # Neither a run that stops half way nor a batch that is then removed may count.
    release = next(staged.glob("rows/releases/*/*/*"))
    stray = Path(shutil.copyfile(release, release.with_stem("9" * 10)))
    run("--select", "+int_sightings")
    stray.unlink()
    with unreadable(earlier):
        faults += unbounded(database, models(), capped.windowed)
    # The last stage has an old correction, and so builds these periods again.
    faults += differences(staged, database, "--select", "+int_changes", "stg_releases")
    use_duckdb("incremental", staged)
    second, stale = publish(database, capped.marts.parsed, first)
    if not any(file in first["dash_history"] for file in second["dash_history"]):
        faults.append("no file was kept from one publication to the next")
    next(arrivals)
    build(capped, False, lambda: None)
    faults += stale + publish(database, capped.marts.parsed, second)[1]
    faults += differences(archive, database)
    use_duckdb("incremental", staged)
    run("--select", "+int_market_due_sites")
    due = database.sql("select site from marts.int_market_due_sites").fetchall()
    return faults + [f"{site} is still due with nothing new" for (site,) in due]


@contextmanager
def emulator(program: str) -> Iterator[Any]:
    """Starts the emulator on loopback, points dbt at it, and gives a client."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    os.environ.update(
        PRICETRAIL_BIGQUERY_ENDPOINT=f"http://127.0.0.1:{port}",
        PRICETRAIL_BIGQUERY_PROJECT="checks",
        PRICETRAIL_BIGQUERY_LOCATION="US",
        PRICETRAIL_BIGQUERY_MAX_BYTES="1000000000",
        NO_GCE_CHECK="true",
        GCE_METADATA_HOST="127.0.0.1:9",
    )
    command = [
        program,
        "serve",
        "--dialect",
        "bigquery",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            else:
                sys.exit(f"`{' '.join(command)}` ended before it listened")
            yield bigquery_client()
        finally:
            server.terminate()


def seed(client: Any, archive: Path) -> None:
    """Replaces the emulator's source tables. It loads CSV, and no Parquet."""
    from google.cloud.bigquery import LoadJobConfig, SchemaField

    types = {"bigint": "INT64", "decimal(38, 9)": "NUMERIC", "timestamptz": "TIMESTAMP"}
    database = connect(":memory:")
    client.create_dataset("pricetrail", exists_ok=True)
    for table, kinds in columns().items():
        schema = [
            SchemaField(name, types.get(kind, kind).upper())
            for name, kind in kinds.items()
        ]
        fields = ", ".join(f"`{field.name}` {field.field_type}" for field in schema)
        client.query(f"create or replace table pricetrail.{table} ({fields})").result()
        batches = [str(path) for path in archive.glob(f"rows/{table}/*/*/*.parquet")]
        batches += [str(path) for path in archive.glob(f"ledgers/{table}/*.parquet")]
        if batches:
            found = database.read_parquet(batches, hive_partitioning=False)
            found.write_csv(
                "rows.csv", header=False, timestamp_format="%Y-%m-%d %H:%M:%S.%f"
            )
            config = LoadJobConfig(schema=schema, source_format="CSV")
            with open("rows.csv", "rb") as rows:
                client.load_table_from_file(
                    rows, f"pricetrail.{table}", job_config=config
                ).result()


def refusals(nodes: list[Any], program: str) -> list[str]:
    """What ZetaSQL, which is installed beside the emulator, has against the models."""
    python = Path(shutil.which(program) or program).with_name("python")
    analysed = subprocess.run(
        [python, CHECKS / "analyse.py"],
        input=json.dumps({node.name: node.compiled_code for node in nodes}),
        capture_output=True,
        text=True,
        check=False,
    )
    return [analysed.stderr or "ZetaSQL failed"] if analysed.returncode else []


def check_bigquery(archive: Path, program: str) -> list[str]:
    staged, built = Path("staged").resolve(), connect(":memory:")
    with emulator(program) as client, ThreadPoolExecutor() as meanwhile:
        os.environ["PRICETRAIL_DBT_TARGET"] = "emulator"
        for stage, _ in enumerate(stages(archive, staged)):
            if stage > 0:
                seed(client, staged)
                nodes = models()
        refused = meanwhile.submit(refusals, nodes, program)
        built.execute("create schema marts")
        for node in nodes:
            download(client, node, built, f"marts.{node.name}")
        return differences(archive, built, approximate=True) + refused.result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("check", choices=["models", "incremental", "bigquery"])
    parser.add_argument(
        "--archive", type=Path, help="an archive to check beside the generated one"
    )
    parser.add_argument("--emulator", default="crucible", help="the emulator's program")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "archive")
        if options.archive:
            shutil.copytree(options.archive / "rows", archive / "rows")
        generate(archive, sites=2, periods=12, pages=10)
        advised_market(archive, plan())
        os.chdir(folder)
        os.environ.update(
            DBT_TARGET_PATH=f"{folder}/target", DBT_LOG_PATH=f"{folder}/logs"
        )
        if options.check == "bigquery":
            faults = check_bigquery(archive, options.emulator)
        else:
            faults = (check_models if options.check == "models" else check_incremental)(
                archive
            )
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    try:
        main()
    except DbtError as error:
        sys.exit(str(error))
