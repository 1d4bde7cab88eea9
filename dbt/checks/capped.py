"""A stand-in for BigQuery's cap, which no emulator has."""

import math
from copy import copy
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from transform import Marts
from windows import BEFORE_ANY_PERIOD, OverCapError, build

MOST_DAYS = 50


class QuotaError(Exception):
    """The day's quota is used up."""


@dataclass
class Capped:
    """Marts that refuse to build more than `MOST_DAYS` at once. A refused window costs quota too."""

    marts: Marts
    reached: date = BEFORE_ANY_PERIOD
    windows: int = 0
    # How many more windows can be tried today.
    quota: float = math.inf
    # The compiled models that have to keep to a window.
    windowed: list[Any] = field(default_factory=list)

    def run(self, *arguments: str, until: date | None = None) -> None:
        if arguments in [(), ("--full-refresh",)]:
            raise OverCapError
        _, is_window, stage = arguments[1].partition("+,+tag:")
        if is_window and (due := self.due_days(stage)):
            self.quota -= 1
            if self.quota < 0:
                raise QuotaError
            if ((until or due[1]) - max(due[0], self.reached)).days > MOST_DAYS:
                raise OverCapError
            self.windows += 1
        for result in self.marts.run(*arguments, until=until):
            # One that no stage has built would take in all of history at the end.
            is_left_over = (
                not is_window and result.node.config.materialized == "incremental"
            )
            if result.node.resource_type == "model" and (until or is_left_over):
                self.windowed.append(copy(result.node))
        self.reached = until or BEFORE_ANY_PERIOD

    def due_days(self, stage: str) -> Any:
        return self.marts.due_days(stage)

    def refresh_with_a_break(self) -> list[str]:
        """Runs a full refresh that ends after its first window, and the run that continues it."""
        begun: list[int] = []
        self.quota = 1
        # As an older version could have left it.
        self.marts.ask(
            "drop view marts.dim_urls; create table marts.dim_urls as select 1"
        )
        try:
            build(self, True, lambda: begun.append(self.windows))
        except QuotaError:
            reached, self.quota = self.reached, math.inf
            if not self.windows:
                return ["a full refresh used up its quota before it built a window"]
            if self.marts.ask("from duckdb_tables() where table_name = 'dim_urls'"):
                return ["a full refresh in windows left a table in the place of a view"]
            self.run("--select", "+int_due_sites", until=BEFORE_ANY_PERIOD)
            due = self.due_days("int_due_sites")
            build(self, False, lambda: begun.append(self.windows))
            # A week that the window cut is built again.
            if begun == [0] and due and (reached - due[0]).days < 7:
                return []
        return ["a full refresh that was cut short was not continued where it ended"]
