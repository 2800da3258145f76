"""What each plot shows, as functions of the rows and the chosen axis."""

from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from console.core.fields import unit_of
from console.schemes.base import Plot
from console.schemes.registry import SCHEMES
from console.ui.history import Columns
from console.ui.theme import BLUE, GREEN, ORANGE, PINK, TEXT

Values = Callable[[Columns, str], NDArray[Any]]
_LOSS_ROWS = 200
_GREY = "#7d8998"


class Curve(NamedTuple):
    name: str
    colour: str
    values: Values


class Chart(NamedTuple):
    title: str  # * is the axis.
    unit: str
    least_span: float  # The plot never zooms in further than this, so that noise looks small.
    curves: tuple[Curve, ...]
    from_zero: bool = True


def _column(pattern: str, factor: float = 1.0) -> Values:
    return lambda rows, axis: rows[pattern.replace("*", axis)] * np.float64(factor)


def _tracking_mm(rows: Columns, axis: str) -> NDArray[Any]:
    return 1000.0 * (rows[f"master_{axis}_m"] - rows[f"slave_{axis}_m"])


def _ghost_mm(rows: Columns, axis: str) -> NDArray[Any]:
    """The ghost that was predicted for each moment, less where the robot then was."""
    for_s = np.maximum.accumulate(rows["ghost_for_s"])
    return 1000.0 * (np.interp(rows["t_s"], for_s, rows[f"ghost_{axis}_m"], left=np.nan) - rows[f"slave_{axis}_m"])


def _loss_percent(way: str) -> Values:
    def values(rows: Columns, axis: str) -> NDArray[Any]:
        sent = rows[f"{way}_sent"].astype(np.int64)
        lost = rows[f"{way}_lost"].astype(np.int64)
        for counts in (sent, lost):
            counts -= counts[0]
            counts[_LOSS_ROWS:] -= counts[:-_LOSS_ROWS]
        return 100.0 * lost / np.maximum(sent, 1)

    return values


def _chart(title: str, least_span: float, *curves: tuple[str, str, str]) -> Chart:
    """Columns as they are."""
    return Chart(title, unit_of(curves[0][2]), least_span, tuple(Curve(n, c, _column(p)) for n, c, p in curves))


CHARTS = (
    _chart(
        "Force *", 8,
        ("measured", _GREY, "sensed_*_n"), ("estimated", BLUE, "estimated_*_n"), ("felt", ORANGE, "felt_*_n"),
    ),
    Chart("Position *", "mm", 20, (
        Curve("command", ORANGE, _column("master_*_m", 1000)),
        Curve("ghost", BLUE, _column("ghost_*_m", 1000)),
        Curve("robot", TEXT, _column("slave_*_m", 1000)),
    ), from_zero=False),
    Chart("Error *", "mm", 4, (Curve("command − robot", ORANGE, _tracking_mm), Curve("ghost", BLUE, _ghost_mm))),
    Chart("Delay, one-way", "ms", 10, (
        Curve("command", ORANGE, _column("command_delay_s", 1000)),
        Curve("feedback", BLUE, _column("feedback_delay_s", 1000)),
    )),
    Chart("Loss", "%", 5, (
        Curve("command", ORANGE, _loss_percent("command")), Curve("feedback", BLUE, _loss_percent("feedback")),
    )),
)  # fmt: skip


def _column_if_recorded(pattern: str) -> Values:
    """A recording has a plug-in's columns only if it was installed then."""

    def values(rows: Columns, axis: str) -> NDArray[Any]:
        try:
            return _column(pattern)(rows, axis)
        except (KeyError, ValueError):
            return np.full(len(rows["t_s"]), np.nan)

    return values


def _scheme_chart(plot: Plot) -> Chart:
    colours = cycle((ORANGE, BLUE, GREEN, PINK) if len(plot.curves) > 1 else (GREEN,))
    curves = tuple(Curve(name, next(colours), _column_if_recorded(column)) for name, column in plot.curves.items())
    unit = plot.unit or unit_of(next(iter(plot.curves.values())))
    return Chart(plot.title, unit, plot.least_span, curves, plot.from_zero)


# The last plot shows one of these.
SCHEME_CHARTS = {scheme.plot.name: _scheme_chart(scheme.plot) for scheme in SCHEMES.values()}
