"""The latest rows, for plots and overlays."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from console.core.tick import RATE_HZ
from console.protocol.signals import Layout, Rows

LONGEST_S = 30
_KEPT_ROWS = (LONGEST_S + 5) * RATE_HZ


class Columns:
    """Reads like rows, by name, number or slice, but keeps each column together, which plots much faster."""

    def __init__(self, columns: dict[str, NDArray[Any]], rows: range | int) -> None:
        self._columns = columns
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows) if isinstance(self._rows, range) else 1

    def __getitem__(self, key: str | int | slice) -> Any:
        rows = self._rows
        if isinstance(key, str):
            return self._columns[key][slice(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows]
        return Columns(self._columns, cast(range, rows)[key])

    def since(self, t_s: float) -> "Columns":
        """The rows from this time on."""
        return self[int(self["t_s"].searchsorted(t_s)) :]

    def copy(self) -> "Columns":
        """One that outlives the history's next `extend`."""
        return Columns({name: self[name].copy() for name in self._columns}, range(len(self)))


class History:
    """A run's last `LONGEST_S` seconds at least, in a buffer of fixed size."""

    def __init__(self, layout: Layout) -> None:
        # Ones take their memory now, where zeros would seem to leak for the first minute.
        self._columns = {s.name: np.ones(2 * _KEPT_ROWS, layout.dtype[s.name]) for s in layout.signals}
        self._count = 0

    def extend(self, rows: Rows) -> None:
        """Append rows, dropping the oldest when it is full."""
        rows = rows[-_KEPT_ROWS:]
        count = self._count
        full = count + len(rows) > 2 * _KEPT_ROWS
        self._count = (_KEPT_ROWS if full else count) + len(rows)
        for name, column in self._columns.items():
            if full:
                column[:_KEPT_ROWS] = column[count - _KEPT_ROWS : count]
            column[self._count - len(rows) : self._count] = rows[name]

    def last(self, span_s: float) -> Columns:
        """A view, good until the next `extend`."""
        rows = Columns(self._columns, range(self._count))
        return rows.since(rows["t_s"][-1] - span_s) if self._count else rows


class Excerpt(History):
    """A recording's rows up to some moment, standing in for the live history."""

    def __init__(self, rows: Rows) -> None:
        self._count = len(rows)
        self._columns = {name: rows[name] for name in rows.dtype.names or ()}
