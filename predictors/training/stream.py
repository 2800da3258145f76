"""A stretch of motion to learn from."""

from typing import NamedTuple

from predictors.base import Array


class Stream(NamedTuple):
    t_s: Array  # (n,), rising
    position: Array  # (n, channels)
    path: Array | None = None  # (n, channels): where the task wanted it at each time.
    exogenous: Array | None = None  # (n, signals)

    def part(self, rows: slice) -> "Stream":
        return Stream._make(None if column is None else column[rows] for column in self)
