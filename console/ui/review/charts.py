"""What the review's plots show. Each curve is outlined for every axis as the recording is opened."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.protocol.signals import vector
from console.ui.plots.charts import CHARTS, SCHEME_CHARTS, Chart, Curve, Values
from console.ui.theme import BLUE, GREEN, ORANGE, TEXT
from console.workflows.review.index import RecordingIndex, build_index

CurveKey = tuple[str, str, str]  # A chart's title, a curve's name, and the axis if it has one.
_SPEED_ROWS = 20


def _column(pattern: str, factor: float = 1.0) -> Values:
    return lambda rows, axis: rows[pattern.replace("*", axis)] * factor


def _size(pattern: str) -> Values:
    return lambda rows, axis: np.sqrt(sum(rows[pattern.replace("*", each)] ** 2 for each in "xyz"))


def _speed_mm_s(pattern: str) -> Values:
    def values(rows: Any, axis: str) -> NDArray[Any]:
        t_s = rows["t_s"]
        position_m = vector(rows, pattern)
        speed = np.full(len(rows), np.nan)
        steps_m = position_m[_SPEED_ROWS:] - position_m[:-_SPEED_ROWS]
        speed[_SPEED_ROWS:] = np.sqrt(np.einsum("ij,ij->i", steps_m, steps_m)) / (
            t_s[_SPEED_ROWS:] - t_s[:-_SPEED_ROWS]
        )
        return 1000 * speed

    return values


# The colours are the scene's. A second run adds the last curve of each.
FORCE = Chart(
    "Force", "N", 4, (Curve("felt", ORANGE, _size("felt_*_n")), Curve("contact", GREEN, _size("contact_*_n")))
)
FIXED = (
    Chart("Position *", "mm", 20, (
        Curve("hand", ORANGE, _column("master_*_m", 1000)),
        Curve("ghost", BLUE, _column("ghost_*_m", 1000)),
        Curve("view", TEXT, _column("view_*_m", 1000)),
        Curve("robot", GREEN, _column("slave_*_m", 1000)),
    ), from_zero=False),
    FORCE,
    Chart("Speed", "mm/s", 20, (
        Curve("hand", ORANGE, _speed_mm_s("master_*_m")), Curve("robot", GREEN, _speed_mm_s("slave_*_m")),
    )),
)  # fmt: skip
_LIVE = {chart.title.split()[0].strip(","): chart for chart in CHARTS}
CHOICES = {
    **{name: _LIVE[name] for name in ("Delay", "Loss", "Error")},
    "Force by axis": _LIVE["Force"],
    "Buttons": Chart("Buttons", "1 is held", 1, (
        Curve("clutch", ORANGE, _column("clutch")), Curve("grip", BLUE, _column("grip")),
    )),
    **SCHEME_CHARTS,
}  # fmt: skip


def curve_key(chart: Chart, curve: Curve, axis: str) -> CurveKey:
    return chart.title, curve.name, axis * ("*" in chart.title)


def _of_rows(curve: Curve, axis: str, rows: Any) -> NDArray[Any]:
    return curve.values(rows, axis)


CURVES = {
    curve_key(chart, curve, axis): partial(_of_rows, curve, axis)
    for chart in (*FIXED, *CHOICES.values())
    for curve in chart.curves
    for axis in "xyz"
}


def index_recording(path: Path, progress: Callable[[float], None] = lambda share: None) -> RecordingIndex:
    return build_index(path, CURVES, progress)
