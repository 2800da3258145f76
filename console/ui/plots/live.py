"""The live plots, with pause and a cursor. Their times count back from the newest row."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF

from console.trials.decimation import MinMaxDecimator
from console.ui.editors import ChoiceBox
from console.ui.history import LONGEST_S, Columns, History
from console.ui.plots.charts import LIVE_CHARTS, SCHEME_CHARTS
from console.ui.plots.plot import Plot
from console.ui.plots.stack import PlotStack
from console.ui.widgets import STRETCH, button, label, row

_SPANS_S = (2, 5, 10, LONGEST_S)
_HEIGHTS = (6, 5, 4, 3, 3, 4)
_LEAD_IN_S = 2.0  # Some curves look back a little.
_ROUNDING_S = 1e-6


class LivePlots(PlotStack):
    """Call `follow` on each frame, and `read_out` as often as a person can read a figure."""

    def __init__(self) -> None:
        super().__init__(LIVE_CHARTS, SCHEME_CHARTS)
        self.setObjectName("Plots")  # Its name in users' stored layouts.
        self._rows: Columns | None = None
        self._cursor_s: float | None = None
        self._now_s = -np.inf
        self._t_s = np.zeros(0)  # Of the rows in sight...
        self._values: list[list[NDArray[Any]]] = []  # ...and each plot's curves at those times.
        self.pause = button("Pause", self._toggle_pause, "Freeze the plots, then drag to pan and scroll to zoom (P)")
        self.pause.setCheckable(True)
        self._span = ChoiceBox(lambda: [f"{span_s} s" for span_s in _SPANS_S])
        self._span.setCurrentText("10 s")
        self.axis.currentIndexChanged.connect(self._redraw)
        self._span.currentIndexChanged.connect(self._show_span)
        self.last.currentIndexChanged.connect(self._change_last)
        self.lay_out(row(self.pause, STRETCH, label("Axis"), self.axis, self._span, self.last, margin=6), _HEIGHTS)
        for plot in self.plots:
            plot.item.scene().sigMouseMoved.connect(partial(self._hover, plot))
            plot.item.vb.sigRangeChangedManually.connect(partial(self._follow_drag, plot))
        self._toggle_pause()

    def choose_last(self, name: str) -> None:
        """Show this one of `SCHEME_CHARTS` in the last plot."""
        self.last.setCurrentText(name)

    def follow(self, history: History) -> None:
        """Scroll on to the newest row, unless paused."""
        if self.pause.isChecked():
            return
        self._history = history
        self._rows = history.last(self._span_s() + _LEAD_IN_S)
        # Until they have scrolled by a slice, the plots would look the same.
        if not 0 <= self._rows["t_s"][-1] - self._now_s < self._slice_s():
            self._draw()

    def read_out(self) -> None:
        """Put the values at the cursor in the legends, or with no cursor the newest."""
        if not len(self._t_s):
            return
        index = -1
        when = ""
        if self._cursor_s is not None:
            index = min(int(np.searchsorted(self._t_s, self._now_s + self._cursor_s)), len(self._t_s) - 1)
            when = f"at {self._t_s[index]:.3f} s"
        for plot, curves in zip(self.plots, self._values, strict=True):
            note = when if plot is self.plots[-1] else ""
            plot.show_values([values[index] for values in curves], self.axis.currentText(), note)

    def leaveEvent(self, event: QEvent) -> None:
        self._move_cursor(None)

    def _span_s(self) -> float:
        return _SPANS_S[self._span.currentIndex()]

    def _slice_s(self) -> float:
        from_s, to_s = self._range_s
        return (to_s - from_s) / self.slices

    def _toggle_pause(self) -> None:
        paused = self.pause.isChecked()
        if paused and self._rows is not None:
            self._rows = self._history.last(LONGEST_S).copy()
        for plot in self.plots:
            plot.item.setMouseEnabled(x=paused, y=False)
        self._show_span()

    def _show_span(self) -> None:
        self._show_range(-self._span_s(), 0.0)

    def _follow_drag(self, plot: Plot, *_: Any) -> None:
        self._show_range(*plot.item.viewRange()[0])

    def _show_range(self, from_s: float, to_s: float) -> None:
        self._range_s = (from_s, to_s)
        self.set_time_range(from_s, to_s)
        self._redraw()

    def _change_last(self) -> None:
        self.plots[-1].set_chart(self.charts[-1])
        self._redraw()

    def _redraw(self, *_: Any) -> None:
        self._draw()
        self.read_out()

    def _draw(self) -> None:
        if self._rows is None or not len(self._rows):
            return
        now_s = float(self._rows["t_s"][-1])
        self._now_s = now_s
        from_s, to_s = self._range_s
        rows = self._rows.since(now_s + from_s - _LEAD_IN_S)
        in_sight = slice(*np.searchsorted(rows["t_s"], [now_s + from_s, now_s + to_s + _ROUNDING_S]))
        self._t_s = rows["t_s"][in_sight].copy()
        if not len(self._t_s):
            return
        axis = self.axis.currentText()
        decimator = MinMaxDecimator(self._t_s, self._slice_s())
        slices_s = decimator.t_s - now_s
        self._values = [[curve.values(rows, axis)[in_sight] for curve in plot.chart.curves] for plot in self.plots]
        for plot, curves in zip(self.plots, self._values, strict=True):
            plot.show_lines([(slices_s, decimator.thin(values)) for values in curves])

    def _hover(self, plot: Plot, at: QPointF) -> None:
        self._move_cursor(plot.item.vb.mapSceneToView(at).x())

    def _move_cursor(self, t_s: float | None) -> None:
        self._cursor_s = t_s
        for plot in self.plots:
            plot.cursor.setVisible(t_s is not None)
            plot.cursor.setPos(t_s or 0.0)
        self.read_out()
