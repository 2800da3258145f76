"""The plots around the playhead. Dragging in one scrubs, and the wheel zooms."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFont, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from console.ui import theme
from console.ui.editors import ChoiceBox
from console.ui.plots.charts import Chart, Curve
from console.ui.plots.live import SLICE_PIXELS
from console.ui.plots.plot import Plot
from console.ui.review.charts import CHOICES, CURVES, FIXED, CurveKey, curve_key
from console.ui.review.playhead import Playhead
from console.ui.widgets import STRETCH, button, column, label, row
from console.workflows.review.indexed_recording import Line

_FIRST_SPAN_S = 20.0
_LEAST_SPAN_S = 0.02
_WHOLE_S = 45.0  # A run no longer than this opens with all of it in sight.
_PAGE_S = 0.125  # The least time between pages, however fast the playhead is dragged.
_EDGE = 0.05  # Of the span: a new page starts this far before the playhead.


class ReviewPlots(QWidget):
    def __init__(self, playhead: Playhead, beat: Callable[[], None]) -> None:
        super().__init__()
        self._playhead = playhead
        self.range_s = (0.0, _FIRST_SPAN_S)
        self._charts = [*FIXED, next(iter(CHOICES.values()))]
        self._stale = True
        self._whole = False
        self._followed_s = np.nan
        self._turned_s = -np.inf
        self.axis = ChoiceBox(lambda: "xyz")
        self.last = ChoiceBox(CHOICES.keys)
        self.axis.setCurrentText("z")
        self.last.setToolTip("What the last plot shows")
        for choice in (self.axis, self.last):
            choice.currentIndexChanged.connect(self._recompose)
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * 0.92)
        self.plots: list[Plot] = []
        for chart in self._charts:
            beat()
            self.plots.append(Plot(chart, chart is self._charts[-1], font))
        zooms = (
            button("−", lambda: self.zoom(2), "Show more time (−, or the wheel)"),
            button("+", lambda: self.zoom(0.5), "Show less time (+, or the wheel)"),
            button("All", lambda: self.zoom(np.inf), "Show the whole recording (0)"),
        )
        layout = column(row(*zooms, STRETCH, label("Axis"), self.axis, self.last, margin=6, spacing=4), spacing=0)
        for plot, stretch in zip(self.plots, (6, 4, 4, 4), strict=True):
            layout.addWidget(plot.legend)
            layout.addWidget(plot.widget, stretch)
            plot.widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            plot.widget.viewport().installEventFilter(self)
            plot.cursor.setPen(pg.mkPen(theme.YELLOW))
            plot.cursor.show()
        for plot in self.plots[:-1]:
            plot.item.getAxis("bottom").setTicks([])  # Laying them out on each new page is slow.
        self.setLayout(layout)
        playhead.loaded.connect(self._recompose)

    def reset(self) -> None:
        self._followed_s = np.nan
        self._show_range(0.0, _FIRST_SPAN_S if self._playhead.range_s[1] > _WHOLE_S else _WHOLE_S)

    def zoom(self, factor: float, about_s: float | None = None) -> None:
        from_s, to_s = self.range_s
        if about_s is None:
            about_s = self._playhead.t_s
            self._followed_s = np.nan
        span_s = min(max((to_s - from_s) * factor, _LEAST_SPAN_S), np.ptp(self._playhead.range_s))
        self._show_range(about_s - (about_s - from_s) / (to_s - from_s) * span_s, span_s)

    def lines(self, slices: float) -> list[list[Line]]:
        """For each plot, each of its curves over the range on show."""
        from_s, to_s = self.range_s
        found: dict[tuple[int, CurveKey], Line] = {}
        for run, (recording, by_s) in enumerate(self._playhead.runs):
            keys = [each for plot in self._keys() for owner, each in plot if owner == run]
            lines = recording.lines(keys, from_s - by_s, to_s - by_s, (to_s - from_s) / slices)
            found |= {(run, each): (t_s + by_s, values) for each, (t_s, values) in zip(keys, lines, strict=True)}
        return [[found[each] for each in plot] for plot in self._keys()]

    def show_moment(self) -> None:
        t_s = self._playhead.t_s
        from_s, to_s = self.range_s
        # A zoom with the wheel may leave the playhead out of sight, until it next moves.
        if t_s != self._followed_s and not from_s - 1e-6 <= t_s <= to_s + 1e-6:
            if time.monotonic() - self._turned_s < _PAGE_S:  # Nobody could read them, and the scene would wait.
                self._playhead.seek(t_s)
                return
            self._turned_s = time.monotonic()
            before = 0.5 if not self._playhead.playing else _EDGE if self._playhead.speed > 0 else 1 - _EDGE
            self._show_range(t_s - before * (to_s - from_s), to_s - from_s)
        self._followed_s = t_s
        if self._stale:
            self._stale = False
            for plot, lines in zip(self.plots, self.lines(max(self.width() / SLICE_PIXELS, 50)), strict=True):
                plot.item.setXRange(*self.range_s, padding=0)
                plot.show_lines(lines)
                plot.item.vb.prepareForPaint()  # Or it would be painted twice.
        rows = [
            recording.up_to(t_s - by_s) if -1e-6 <= t_s - by_s <= recording.duration_s + 1e-6 else None
            for recording, by_s in self._playhead.runs
        ]
        with np.errstate(all="ignore"):
            for plot, keys in zip(self.plots, self._keys(), strict=True):
                values = [np.nan if (of := rows[run]) is None else CURVES[each](of)[-1] for run, each in keys]
                plot.show_values(values, self.axis.currentText())
                plot.cursor.setPos(t_s)

    def resizeEvent(self, event: Any) -> None:
        self._wrap_legends()
        self._invalidate()

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent | QWheelEvent):
            return False
        plot = next(plot for plot in self.plots if plot.widget.viewport() is target)
        at_s = plot.item.vb.mapSceneToView(plot.widget.mapToScene(event.position().toPoint())).x()
        if isinstance(event, QWheelEvent):
            self.zoom(0.75 ** (event.angleDelta().y() / 120), at_s)
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self._playhead.seek(min(max(at_s, self.range_s[0]), self.range_s[1]))
        return True

    def _keys(self) -> list[list[tuple[int, CurveKey]]]:
        """For each plot, the run and the key of each curve."""
        keys = [[curve_key(chart, curve, self.axis.currentText()) for curve in chart.curves] for chart in self._charts]
        return [[(0, each) for each in plot] + [(1, plot[-1])] * bool(self._playhead.second) for plot in keys]

    def _recompose(self) -> None:
        self._charts[-1] = CHOICES[self.last.currentText()]
        for plot, chart in zip(self.plots, self._charts, strict=True):
            plot.set_chart(
                _with_second(chart) if self._playhead.second else chart, dashed="ghost" * (chart is FIXED[0])
            )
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


def _with_second(chart: Chart) -> Chart:
    last = chart.curves[-1]
    return chart._replace(curves=(*chart.curves, Curve(f"2nd {last.name}", theme.PINK, last.values)))
