"""The live plots, on one time axis, with pause and a cursor."""

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QSizePolicy, QWidget

from console.trials.decimation import MinMaxDecimator
from console.ui.editors import ChoiceBox
from console.ui.history import LONGEST_S, Columns, History
from console.ui.plots.charts import CHARTS, SCHEME_CHARTS
from console.ui.plots.plot import Plot
from console.ui.widgets import STRETCH, button, column, label, row

_SPANS_S = (2, 5, 10, LONGEST_S)
SLICE_PIXELS = 2  # Each slice is a stroke up and a stroke down.
_LEAD_IN_S = 2.0  # Some curves look back a little.


class LivePlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * 0.92)
        self._plots = [Plot(chart, False, font) for chart in CHARTS] + [Plot(SCHEME_CHARTS["Stiffness"], True, font)]
        self._rows: Columns | None = None
        self._cursor_s: float | None = None
        self._t_s = np.zeros(0)
        self._now_s = -np.inf
        self.pause = button("Pause", self._toggle_pause, "Freeze the plots, then drag to pan and scroll to zoom (P)")
        self.pause.setCheckable(True)
        self._axis = ChoiceBox(lambda: "xyz")
        self._span = ChoiceBox(lambda: [f"{s} s" for s in _SPANS_S])
        self._last = ChoiceBox(SCHEME_CHARTS.keys)
        self._last.setToolTip("What the last plot shows")
        self._axis.setCurrentText("z")
        self._span.setCurrentText("10 s")
        self._axis.currentIndexChanged.connect(self._redraw)
        self._span.currentIndexChanged.connect(self._show_span)
        self._last.currentTextChanged.connect(self._choose_last)
        layout = column(
            row(self.pause, STRETCH, label("Axis"), self._axis, self._span, self._last, margin=6), spacing=0
        )
        for plot, stretch in zip(self._plots, (6, 5, 4, 3, 3, 4), strict=True):
            layout.addWidget(plot.legend)
            layout.addWidget(plot.widget, stretch)
            plot.widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            plot.item.scene().sigMouseMoved.connect(lambda at, plot=plot: self._hover(plot, at))
            plot.item.vb.sigRangeChangedManually.connect(
                lambda _, plot=plot: self._show_range(*plot.item.viewRange()[0])
            )
        self.setLayout(layout)
        self._toggle_pause()

    def suit(self, signal: str) -> None:
        self._last.setCurrentText(signal)

    def follow(self, history: History) -> None:
        if not self.pause.isChecked():
            self._history, self._rows = history, history.last(self._span_s() + _LEAD_IN_S)
            # Until they have scrolled by a slice, the plots would look the same.
            if not 0 <= self._rows["t_s"][-1] - self._now_s < self._slice_s():
                self._draw()

    def read_out(self) -> None:
        if not len(self._t_s):
            return
        index = -1
        extra = ""
        if self._cursor_s is not None:
            index = min(int(np.searchsorted(self._t_s, self._now_s + self._cursor_s)), len(self._t_s) - 1)
            extra = f"at {self._t_s[index]:.3f} s"
        for plot in self._plots:
            plot.read_out(index, self._axis.currentText(), extra if plot is self._plots[-1] else "")

    def leaveEvent(self, event: QEvent) -> None:
        self._move_cursor(None)

    def _span_s(self) -> float:
        return _SPANS_S[self._span.currentIndex()]

    def _slice_s(self) -> float:
        return (self._range_s[1] - self._range_s[0]) / max(self.width() / SLICE_PIXELS, 50)

    def _toggle_pause(self) -> None:
        paused = self.pause.isChecked()
        if paused and self._rows is not None:
            self._rows = self._history.last(LONGEST_S).copy()
        for plot in self._plots:
            plot.item.setMouseEnabled(x=paused, y=False)
        self._show_span()

    def _show_span(self) -> None:
        self._show_range(-self._span_s(), 0.0)

    def _show_range(self, from_s: float, to_s: float) -> None:
        self._range_s = (from_s, to_s)
        for plot in self._plots:
            plot.item.setXRange(from_s, to_s, padding=0)
        self._redraw()

    def _choose_last(self, name: str) -> None:
        self._plots[-1].set_chart(SCHEME_CHARTS[name])
        self._redraw()

    def _redraw(self, *_: Any) -> None:
        self._draw()
        self.read_out()

    def _draw(self) -> None:
        if self._rows is None or not len(self._rows):
            return
        self._now_s = now_s = float(self._rows["t_s"][-1])
        from_s, to_s = self._range_s
        rows = self._rows.since(now_s + from_s - _LEAD_IN_S)
        t_s = rows["t_s"]
        shown = slice(*np.searchsorted(t_s, [now_s + from_s, now_s + to_s + 1e-6]))
        self._t_s = t_s[shown].copy()
        if len(self._t_s):
            decimator = MinMaxDecimator(self._t_s, self._slice_s())
            for plot in self._plots:
                plot.draw(rows, shown, self._axis.currentText(), decimator, now_s)

    def _hover(self, plot: Plot, at: QPointF) -> None:
        self._move_cursor(plot.item.vb.mapSceneToView(at).x())

    def _move_cursor(self, t_s: float | None) -> None:
        self._cursor_s = t_s
        for plot in self._plots:
            plot.cursor.setVisible(t_s is not None)
            plot.cursor.setPos(t_s or 0.0)
        self.read_out()
