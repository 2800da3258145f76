"""Outlines every curve that review can plot, for every axis, as a recording is opened."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from console.ui.plots.charts import REVIEW_CHARTS, REVIEW_CHOICES, Chart, Curve
from console.workflows.review.index import RecordingIndex, build_index


class CurveKey(NamedTuple):
    """Names a curve in a recording's index."""

    chart: str
    curve: str
    axis: str  # Empty if the chart has none.


def curve_key(chart: Chart, curve: Curve, axis: str) -> CurveKey:
    """A chart that has no axis gives the same key for each."""
    return CurveKey(chart.title, curve.name, axis if "*" in chart.title else "")


def _along(curve: Curve, axis: str) -> Callable[[Any], NDArray[Any]]:
    return lambda rows: curve.values(rows, axis)


CURVES = {
    curve_key(chart, curve, axis): _along(curve, axis)
    for chart in (*REVIEW_CHARTS, *REVIEW_CHOICES.values())
    for curve in chart.curves
    for axis in "xyz"
}


def index_recording(path: Path, progress: Callable[[float], None] = lambda share: None) -> RecordingIndex:
    """Read a whole recording once. It is a job, for another process."""
    return build_index(path, CURVES, progress)
