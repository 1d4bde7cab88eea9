"""Builds history a window of days at a time, where BigQuery refuses to build it at once.

BigQuery holds its cap against an estimate that counts every site in the days that a query reads.
So one old correction can be over the cap, as a full refresh is. A refused query costs nothing,
which makes the refusal itself the measure: windows double until one is refused, which is halved.

Each window records its progress, so a run that ends early is continued by the next. The shortest
comes first, since the smaller queries of a refused window are billed, and could use up every
day's quota before anything is recorded.
"""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Protocol

# The models that list what is due, which tag those built for them, and where each list starts.
SNAPSHOTS = "int_snapshots"
STAGES = {
    "int_due_sites": "int_due_sites",
    SNAPSHOTS: SNAPSHOTS,
    "int_market_due_sites": "int_market_inputs",
}
BEFORE_ANY_PERIOD = date(1970, 1, 1)
# A window also reads the `memory_days` before it, so a shorter one would hardly be smaller.
FEWEST_DAYS = 14


class OverCapError(Exception):
    """BigQuery refused a query for the bytes that it would bill."""


class Warehouse(Protocol):
    def run(self, *arguments: str, until: date | None = None) -> object:
        """Runs models, for the periods before `until`."""

    def due_days(self, stage: str) -> tuple[date, date] | None:
        """The first and last day of the periods or snapshots that a stage has to build, if any."""


def build(warehouse: Warehouse, full_refresh: bool, begun: Callable[[], None]) -> None:
    """Builds every model. `begun` is called once a full refresh can be continued."""
    refresh = ["--full-refresh"] if full_refresh else []
    try:
        warehouse.run(*refresh)
        return
    except OverCapError:
        pass
    for stage, start in STAGES.items():
        # An empty window builds the stage's inputs, which no later one changes.
        warehouse.run("--select", f"+tag:{stage}", *refresh, until=BEFORE_ANY_PERIOD)
        if refresh:
            refresh = []
            begun()
        # With no period to build, there may still be rows of an annulled one to delete.
        days = warehouse.due_days(stage) or (BEFORE_ANY_PERIOD, BEFORE_ANY_PERIOD)
        in_windows(warehouse, f"{start}+,+tag:{stage}", *days)
    warehouse.run("--exclude", *(f"+tag:{stage}" for stage in STAGES))


def in_windows(warehouse: Warehouse, models: str, first: date, last: date) -> None:
    days, growth = FEWEST_DAYS, 2
    while first <= last:
        end = first + timedelta(days)
        try:
            warehouse.run("--select", models, until=end if end <= last else None)
            first, days = end, days * growth
        except OverCapError:
            days = min(days, (last - first).days + 1)
            if days <= FEWEST_DAYS:
                raise
            days, growth = (days + 1) // 2, 1
