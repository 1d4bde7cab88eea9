"""Builds the marts, and writes the dash_* views as sorted Parquet files.

`pricetrail transform` runs this. Progress goes to stdout, and what went wrong to stderr.
"""

import argparse
import gc
import json
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

# Python runs isolated, and so does not look beside the script.
sys.path.append(str(Path(__file__).resolve().parent))

from publishing import Publisher, connect
from windows import SNAPSHOTS, OverCapError, build

PROJECT = Path(__file__).resolve().parent.parent
OVER_CAP = "exceeded limit for bytes billed"


class DbtError(Exception):
    """dbt did not succeed. The text says why."""


def dbt(*arguments: str, progress: bool = False, parsed: Any = None) -> Any:
    """Runs a dbt command on the project, or on what `parse` gave, and gives its result."""
    # Imported once `main` has made collections rare, since the import alone would cause hundreds.
    from dbt.cli.main import dbtRunner

    errors: list[str] = []

    def listen(event: Any) -> None:
        if event.info.name == "LogStartLine" and progress:
            step = event.data
            print(f"{step.index}/{step.total} {step.node_info.node_name}", flush=True)
        elif event.info.name in ("RunResultError", "RunResultFailure"):
            errors.append(event.info.msg)

    folders = ["--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT)]
    quiet = ["--log-level", "none", "--log-level-file", "info", "--no-use-colors"]
    quiet += ["--no-write-json"]
    outcome = dbtRunner(parsed, [listen]).invoke([*arguments, *folders, *quiet])
    if not outcome.success:
        why = "\n".join(errors) or str(outcome.exception)
        raise OverCapError(why) if OVER_CAP in why else DbtError(why)
    return outcome.result


@dataclass
class Marts:
    """The project's models in one database."""

    parsed: Any
    # Gives the first row of a query.
    ask: Callable[[str], Any]
    variables: dict[str, Any] = field(default_factory=dict)
    progress: bool = False

    def run(self, *arguments: str, until: date | None = None) -> Any:
        if until and self.progress:
            print(f"building the days before {until}", flush=True)
        variables = json.dumps({**self.variables, "until": until and str(until)})
        command = ["run", *arguments, "--vars", variables]
        return dbt(*command, progress=self.progress, parsed=self.parsed)

    def due_days(self, stage: str) -> tuple[date, date] | None:
        nodes = self.parsed.nodes
        listed = nodes[f"model.pricetrail.{stage}"].relation_name
        if stage == SNAPSHOTS:
            lacking = " or ".join(
                f"sequence > (select coalesce(max(sequence), 0) from {node.relation_name})"
                for node in nodes.values()
                if node.resource_type == "model" and stage in node.tags
            )
            days = f"select snapshot_date as due_on from {listed} where {lacking}"
        else:
            periods = nodes["model.pricetrail.int_periods"].relation_name
            days = f"""select periods.period_start as due_on
                from {periods} as periods inner join {listed} as due on periods.site = due.site
                where periods.period_start >= due.due_from"""
        first, last = self.ask(f"select min(due_on), max(due_on) from ({days}) as days")
        return (first, last) if first else None


def bigquery_client() -> Any:
    """A client with the profile's project, location and cap."""
    # Only the BigQuery environment has these.
    from google.auth.credentials import AnonymousCredentials
    from google.cloud import bigquery

    endpoint = os.environ.get("PRICETRAIL_BIGQUERY_ENDPOINT")
    cap = int(os.environ["PRICETRAIL_BIGQUERY_MAX_BYTES"])
    return bigquery.Client(
        project=os.environ["PRICETRAIL_BIGQUERY_PROJECT"],
        location=os.environ["PRICETRAIL_BIGQUERY_LOCATION"],
        credentials=AnonymousCredentials() if endpoint else None,
        client_options={"api_endpoint": endpoint},
        default_query_job_config=bigquery.QueryJobConfig(maximum_bytes_billed=cap),
    )


def end_with_stdin() -> None:
    """Ends at once when the parent does, even if it was killed, so that the database is free."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "out",
        type=Path,
        help="a folder for the files and views.json, with any earlier files that kept.json lists",
    )
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--full-refresh", action="store_true")
    scope.add_argument("--select", help="build only these models")
    parser.add_argument("--test", action="store_true", help="run the data tests too")
    parser.add_argument(
        "--write", default="dash_", help="how the names of the models to write begin"
    )
    parser.add_argument("--logic", default="", help="names this version of the models")
    parser.add_argument("--tied", action="store_true", help="end when stdin is closed")
    options = parser.parse_args()
    if options.tied:
        threading.Thread(target=end_with_stdin, daemon=True).start()

    # The project is many objects that live to the end, and each full collection visits them all.
    gc.set_threshold(200_000)
    local = os.environ.get("PRICETRAIL_DBT_TARGET", "duckdb") == "duckdb"
    client: Any = None if local else bigquery_client()
    parsed = dbt("parse")
    # Only BigQuery has a cap, so DuckDB is never asked what is due.
    marts = Marts(
        parsed, lambda sql: next(iter(client.query(sql).result())), progress=True
    )
    if options.select:
        marts.run("--select", options.select)
    else:
        build(marts, options.full_refresh, (options.out / "begun").touch)
    # Whatever fails from here on, the tables need no full refresh.
    (options.out / "built").touch()
    if options.test:
        dbt("test", "--select", "test_type:data", progress=True)
    nodes = [node for node in parsed.nodes.values() if node.resource_type == "model"]

    database = connect(
        os.environ["PRICETRAIL_DUCKDB"] if local else str(options.out / "sort.duckdb")
    )
    kept = options.out / "kept.json"
    publisher = Publisher(
        database,
        client,
        parsed.nodes["model.pricetrail.int_parts"],
        options.out,
        options.logic,
        json.loads(kept.read_text(encoding="utf-8")) if kept.exists() else {},
    )
    views = {}
    for node in nodes:
        if node.name.startswith(options.write):
            print(f"writing {node.name}", flush=True)
            views[node.name] = publisher.view(node)
    database.close()
    (options.out / "views.json").write_text(json.dumps(views), encoding="utf-8")
    # Python would otherwise visit all those objects several times as it exits.
    gc.freeze()


if __name__ == "__main__":
    try:
        main()
    except DbtError as error:
        sys.exit(str(error))
    except OverCapError as error:
        sys.exit(f"{error}\nRaise `max_bytes_billed` under [bigquery].")
