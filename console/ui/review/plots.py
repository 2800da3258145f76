"""The plots around the playhead. Dragging in one scrubs, and the wheel zooms."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent

from console.ui import theme
from console.ui.plots.charts import REVIEW_CHARTS, REVIEW_CHOICES, Chart, Curve
from console.ui.plots.stack import PlotStack
from console.ui.review.indexing import CURVES, CurveKey, curve_key
from console.ui.review.playhead import Playhead
from console.ui.widgets import STRETCH, button, label, row, wheel_notches
from console.workflows.review.indexed_recording import Line

ZOOM_IN = 0.5
ZOOM_OUT = 2.0
ZOOM_PER_NOTCH = 0.75
_HEIGHTS = (6, 4, 4, 4)
_FIRST_SPAN_S = 20.0
_LEAST_SPAN_S = 0.02
_WHOLE_S = 45.0  # A run no longer than this opens with all of it in sight.
_PAGE_S = 0.125  # The least time between pages, however fast the playhead is dragged.
_EDGE = 0.05  # Of the span: a new page starts this far before the playhead.
_ROUNDING_S = 1e-6


class _Source(NamedTuple):
    """Where a line's values come from."""

    run: int  # Its place in the playhead's runs.
    key: CurveKey


class ReviewPlots(PlotStack):
    """They show a page of time, and turn to another when the playhead leaves it."""

    def __init__(self, playhead: Playhead, beat: Callable[[], None]) -> None:
        super().__init__(REVIEW_CHARTS, REVIEW_CHOICES, beat)
        self._playhead = playhead
        self.range_s = (0.0, _FIRST_SPAN_S)
        self._stale = True
        self._whole = False
        self._followed_s = np.nan
        self._turned_s = -np.inf
        for choice in (self.axis, self.last):
            choice.currentIndexChanged.connect(self._recompose)
        zooms = (
            button("−", lambda: self.zoom(ZOOM_OUT), "Show more time (−, or the wheel)"),
            button("+", lambda: self.zoom(ZOOM_IN), "Show less time (+, or the wheel)"),
            button("All", lambda: self.zoom(np.inf), "Show the whole recording (0)"),
        )
        self.lay_out(row(*zooms, STRETCH, label("Axis"), self.axis, self.last, margin=6, spacing=4), _HEIGHTS)
        for plot in self.plots:
            plot.widget.viewport().installEventFilter(self)
            plot.cursor.setPen(pg.mkPen(theme.YELLOW))
            plot.cursor.show()
        for plot in self.plots[:-1]:
            plot.item.getAxis("bottom").setTicks([])  # Laying them out on each new page is slow.
        playhead.loaded.connect(self._recompose)

    def reset(self) -> None:
        """Back to the first page, for a new recording."""
        self._followed_s = np.nan
        self._show_range(0.0, _FIRST_SPAN_S if self._playhead.range_s[1] > _WHOLE_S else _WHOLE_S)

    def zoom(self, factor: float, about_s: float | None = None) -> None:
        """Multiply the span by `factor`, about this time or else the playhead."""
        from_s, to_s = self.range_s
        if about_s is None:
            about_s = self._playhead.t_s
            self._followed_s = np.nan
        span_s = min(max((to_s - from_s) * factor, _LEAST_SPAN_S), np.ptp(self._playhead.range_s))
        self._show_range(about_s - (about_s - from_s) / (to_s - from_s) * span_s, span_s)

    def lines(self, slices: float) -> list[list[Line]]:
        """For each plot, each of its curves over the range on show."""
        from_s, to_s = self.range_s
        sources = self._sources()
        found: dict[_Source, Line] = {}
        for run, (recording, by_s) in enumerate(self._playhead.runs):
            keys = [source.key for plot in sources for source in plot if source.run == run]
            lines = recording.lines(keys, from_s - by_s, to_s - by_s, (to_s - from_s) / slices)
            for key, (t_s, values) in zip(keys, lines, strict=True):
                found[_Source(run, key)] = (t_s + by_s, values)
        return [[found[source] for source in plot] for plot in sources]

    def show_moment(self) -> None:
        """Follow the playhead. Raises InputError if a recording's file has gone."""
        t_s = self._playhead.t_s
        # A zoom with the wheel may leave the playhead out of sight, until it next moves.
        if t_s != self._followed_s and not _within(t_s, *self.range_s):
            if time.monotonic() - self._turned_s < _PAGE_S:  # Nobody could read them, and the scene would wait.
                self._playhead.seek(t_s)
                return
            self._turn_page(t_s)
        self._followed_s = t_s
        if self._stale:
            self._stale = False
            self._draw()
        self._read_out(t_s)

    def resizeEvent(self, event: Any) -> None:
        self._wrap_legends()
        self._invalidate()

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent | QWheelEvent):
            return False
        plot = next(plot for plot in self.plots if plot.widget.viewport() is target)
        at_s = plot.item.vb.mapSceneToView(plot.widget.mapToScene(event.position().toPoint())).x()
        if isinstance(event, QWheelEvent):
            self.zoom(ZOOM_PER_NOTCH ** wheel_notches(event.angleDelta().y()), at_s)
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self._playhead.seek(min(max(at_s, self.range_s[0]), self.range_s[1]))
        return True

    def _turn_page(self, t_s: float) -> None:
        self._turned_s = time.monotonic()
        share_before = 0.5
        if self._playhead.playing:
            share_before = _EDGE if self._playhead.speed > 0 else 1 - _EDGE
        from_s, to_s = self.range_s
        span_s = to_s - from_s
        self._show_range(t_s - share_before * span_s, span_s)

    def _draw(self) -> None:
        self.set_time_range(*self.range_s)
        for plot, lines in zip(self.plots, self.lines(self.slices), strict=True):
            plot.show_lines(lines)
            plot.item.vb.prepareForPaint()  # Or it would be painted twice.

    def _read_out(self, t_s: float) -> None:
        rows = {
            run: recording.up_to(t_s - by_s)
            for run, (recording, by_s) in enumerate(self._playhead.runs)
            if _within(t_s - by_s, 0.0, recording.duration_s)
        }
        with np.errstate(all="ignore"):
            for plot, sources in zip(self.plots, self._sources(), strict=True):
                values = [CURVES[key](rows[run])[-1] if run in rows else np.nan for run, key in sources]
                plot.show_values(values, self.axis.currentText())
                plot.cursor.setPos(t_s)

    def _sources(self) -> list[list[_Source]]:
        """For each plot, those of its lines."""
        found = []
        for chart in self.charts:
            sources = [_Source(0, curve_key(chart, curve, self.axis.currentText())) for curve in chart.curves]
            if self._playhead.second:
                sources.append(_Source(1, sources[-1].key))
            found.append(sources)
        return found

    def _recompose(self) -> None:
        for plot, chart in zip(self.plots, self.charts, strict=True):
            plot.set_chart(_with_second(chart) if self._playhead.second else chart)
        self._wrap_legends()
        self._show_range(self.range_s[0], np.inf if self._whole else self.range_s[1] - self.range_s[0])

    def _wrap_legends(self) -> None:
        for plot in self.plots:
            plot.wrap_legend(self.width())

    def _show_range(self, from_s: float, span_s: float) -> None:
        start_s, end_s = self._playhead.range_s
        from_s = max(min(from_s, end_s - span_s), start_s)
        self.range_s = (from_s, min(from_s + span_s, end_s))
        self._whole = span_s >= end_s - start_s
        self._invalidate()

    def _invalidate(self) -> None:
        self._stale = True
        self._playhead.seek(self._playhead.t_s)


def _within(t_s: float, from_s: float, to_s: float) -> bool:
    return from_s - _ROUNDING_S <= t_s <= to_s + _ROUNDING_S


def _with_second(chart: Chart) -> Chart:
    last = chart.curves[-1]
    return chart._replace(curves=(*chart.curves, Curve(f"2nd {last.name}", theme.PINK, last.values)))
