"""Writes models as sorted Parquet files.

A model that is sorted by `part_start` is written a part at a time. Each such file has a revision,
which is a digest of all that its rows depend on. A part whose revision is among the files of the
last publication is not read again.
"""

import hashlib
import os
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

# A reader decodes a whole row group to find one offer. A view's `group_rows` makes them smaller.
FILE_ROWS = 491_520
GROUP_ROWS = 8_192
# On Cloud Run a file is memory too, so a sort that spills saves nothing. It must be small instead.
SORT_ROWS = 1_000_000
PAGE_ROWS = 100_000

File = dict[str, Any]


def download(
    client: Any, model: Any, database: Any, table: str, where: str = "true"
) -> None:
    """Copies rows of a model from BigQuery into a DuckDB table, a page at a time."""
    types = {"INTEGER": "bigint", "FLOAT": "double", "NUMERIC": "decimal(38, 9)"}
    types["TIMESTAMP"] = "timestamptz"
    query, copy = f"select * from {model.relation_name} where {where}", None
    if model.config.meta.get("is_large"):
        # BigQuery limits a query's result to 10 GB, but not a table.
        copy = f"{model.database}.{model.schema}.being_published"
        quoted = ".".join(f"`{part}`" for part in copy.rsplit(".", 2))
        client.query(f"create or replace table {quoted} as {query}").result()
        rows = client.list_rows(client.get_table(copy), page_size=PAGE_ROWS)
    else:
        rows = client.query(query).result(page_size=PAGE_ROWS)
    columns = (
        f'"{c.name}" {types.get(c.field_type, c.field_type)}' for c in rows.schema
    )
    database.execute(f"create or replace table {table} ({', '.join(columns)})")
    for page in rows.to_arrow_iterable():
        database.from_arrow(page).insert_into(table)
    if copy:
        client.delete_table(copy)


def literal(value: object) -> str:
    """A value as a text in SQL. To bind a parameter, DuckDB takes a second to import pandas."""
    return "'" + str(value).replace("'", "''") + "'"


def connect(path: str) -> Any:
    """Opens a DuckDB database in which times are UTC and rows keep their order."""
    database = duckdb.connect(path)
    database.execute("set timezone = 'UTC'; set preserve_insertion_order = true")
    database.execute("set enable_progress_bar = false")
    limit = os.environ.get("PRICETRAIL_DUCKDB_MEMORY", "4GB")
    database.execute(f"set memory_limit = {literal(limit)}")
    return database


def slices(database: Any, table: str, key: str, rows: int) -> list[str]:
    """Divides a table into relations of about `rows` rows, in the order of a column."""
    database.execute(
        f"""create or replace temp table slices as
        select "{key}" as value, sum(count(*)) over (order by "{key}") // {rows} as slice
        from {table} group by "{key}"
        """
    )
    numbers = database.execute("select distinct slice from slices order by slice")
    return [
        f"""(from {table} semi join slices
        on {table}."{key}" is not distinct from slices.value and slices.slice = {number})"""
        for (number,) in numbers.fetchall()
    ] or [table]


def export(
    database: Any, relations: list[str], stem: str, meta: dict[str, Any], out: Path
) -> list[File]:
    """Writes consecutive relations as files that are sorted within and across, and describes them.

    Their paths begin with `stem`.
    """
    keys, group_rows = meta["sorted_by"], meta.get("group_rows", GROUP_ROWS)
    columns = ", ".join(
        f'"{column}"::timestamptz as "{column}"'
        if kind == "TIMESTAMP"
        else f'"{column}"'
        for column, kind, *_ in database.execute(f"describe {relations[0]}").fetchall()
    )
    order = ", ".join(f'"{key}"' for key in keys)
    texts = ", ".join(f'"{key}"::varchar' for key in keys)
    options = f"format parquet, compression zstd, compression_level 1, row_group_size {group_rows}"
    (out / stem.partition("/")[0]).mkdir(exist_ok=True)
    files: list[File] = []
    for relation in relations:
        database.execute(
            f"create temp table sorted as select {columns} from {relation} order by {order}"
        )
        (total,) = database.execute("select count(*) from sorted").fetchone()
        # An empty view still gets a file, which carries its columns.
        for start in range(0, max(total, 1), FILE_ROWS):
            path = f"{stem}{len(files):05}.parquet"
            rows = f"sorted where rowid >= {start} and rowid < {start + FILE_ROWS}"
            database.execute(f"copy (from {rows}) to {literal(out / path)} ({options})")
            first = database.execute(
                f"select {texts} from sorted where rowid = {start}"
            ).fetchone()
            count = min(FILE_ROWS, total - start)
            files.append({"path": path, "rows": count, "first": first or []})
        database.execute("drop table sorted")
    return files


@dataclass(frozen=True)
class Part:
    start: date
    revision: str
    # Selects its rows, with bounds that spare the other partitions.
    where: str


@dataclass
class Publisher:
    """Writes models into `out`, from BigQuery if there is a `client`, and else from `database`."""

    database: Any
    client: Any
    # The model `int_parts`.
    parts_model: Any
    out: Path
    # Changes whenever the tables are built by other logic.
    logic: str
    # The files in `out` that the last publication had, by view.
    kept: dict[str, list[File]]

    def view(self, model: Any) -> dict[str, Any]:
        keys = model.config.meta["sorted_by"]
        files = self.in_parts(model) if keys[0] == "part_start" else []
        return {"sorted_by": keys, "files": files or self.write(model)}

    def in_parts(self, model: Any) -> list[File]:
        files = []
        for part in self.parts:
            kept = self.kept.get(model.name, [])
            files += [file for file in kept if file["revision"] == part.revision] or [
                file | {"revision": part.revision}
                for file in self.write(model, f"{part.start}-", part.where)
            ]
        return files

    def write(self, model: Any, prefix: str = "", where: str = "true") -> list[File]:
        meta, relations = model.config.meta, [self.fetch(model, where)]
        if self.client:
            key = next(key for key in meta["sorted_by"] if key != "part_start")
            relations = slices(self.database, relations[0], key, SORT_ROWS)
        stem = f"{model.name}/{prefix}"
        return export(self.database, relations, stem, meta, self.out)

    def fetch(self, model: Any, where: str = "true") -> str:
        """A relation in `database` with rows of a model."""
        if not self.client:
            return f"(from {model.relation_name} where {where})"
        download(self.client, model, self.database, "downloaded", where)
        return "downloaded"

    @cached_property
    def parts(self) -> list[Part]:
        found = self.database.execute(
            f"""select
                part_start, min(first_period_start), max(last_period_start),
                string_agg(parts::varchar, '' order by site)
            from {self.fetch(self.parts_model)} as parts group by 1 order by 1"""
        )
        return [
            Part(
                start,
                hashlib.sha256(f"{self.logic}{sites}".encode()).hexdigest(),
                f"part_start = date '{start}' "
                f"and period_start between date '{first}' and date '{last}'",
            )
            for start, first, last, sites in found.fetchall()
        ]
