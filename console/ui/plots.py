"""The live plots, on one time axis, with pause and a cursor."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from console.trials.decimation import MinMaxDecimator
from console.ui import theme
from console.ui.charts import CHARTS, SCHEME_CHARTS, Chart
from console.ui.editors import Choice
from console.ui.history import LONGEST_S, Columns, History
from console.ui.widgets import STRETCH, button, column, label, row

_SPANS_S = (2, 5, 10, LONGEST_S)
SLICE_PIXELS = 2  # Each slice is a stroke up and a stroke down.
_LEAD_IN_S = 2.0  # Some curves look back a little.


class _Line(pg.PlotCurveItem):
    def boundingRect(self) -> QRectF:
        """The plot sets its own range, and working out a curve's bounds costs more than drawing it."""
        return view.viewRect() if (view := self.getViewBox()) else QRectF()


class Plot:
    """One chart. Its legend doubles as the readout."""

    def __init__(self, chart: Chart, timed: bool, font: QFont) -> None:
        self.legend = QLabel()
        self.widget = pg.PlotWidget(background=theme.BACK, enableMenu=False)
        self.legend.setFont(font)
        self.legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.legend.setStyleSheet(f"background: {theme.BACK}; padding: 3px 0 0 8px;")
        self.item = item = self.widget.getPlotItem()
        item.hideButtons()
        item.disableAutoRange()
        item.setContentsMargins(0, 2, 10, 2)
        for side in ("left", "bottom"):
            axis = item.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(tickFont=font, maxTickLevel=0, maxTextLevel=0, tickLength=4, hideOverlappingLabels=True)
        item.getAxis("left").setWidth(50)
        item.getAxis("bottom").setStyle(showValues=timed)
        if timed:
            item.getAxis("bottom").tickStrings = lambda values, scale, spacing: [f"{v:.6g} s" for v in values]
        self.cursor = pg.InfiniteLine(pen=pg.mkPen(theme.MUTED))
        self.cursor.hide()
        item.addItem(self.cursor, ignoreBounds=True)
        self._lines: list[pg.PlotCurveItem] = []
        self.set_chart(chart)

    def set_chart(self, chart: Chart, dashed: str = "") -> None:
        """`dashed` names a curve that would hide another."""
        self.chart = chart
        self._range = (0.0, 0.0)
        self._values = [np.zeros(0)]
        for line in self._lines:
            self.item.removeItem(line)
        # Pens over one pixel wide are many times slower.
        self._lines = [_Line(pen=pg.mkPen(c.colour, dash=[4, 4] if c.name == dashed else None)) for c in chart.curves]
        for line in self._lines:
            self.item.addItem(line, ignoreBounds=True)

    def draw(self, rows: Columns, shown: slice, axis: str, thinner: MinMaxDecimator, now_s: float) -> None:
        self._values = [curve.values(rows, axis)[shown] for curve in self.chart.curves]
        self.show_lines([(thinner.t_s - now_s, thinner.thin(values)) for values in self._values])

    def show_lines(self, lines: list[tuple[NDArray[Any], NDArray[Any]]]) -> None:
        """Times and values, for each curve."""
        for line, (t_s, values) in zip(self._lines, lines, strict=True):
            finite = np.isfinite(values)
            line.setData(t_s[finite], values[finite], skipFiniteCheck=True)
        drawn = np.concatenate([*(line.yData for line in self._lines), [0.0] * self.chart.from_zero])
        if len(drawn):
            self._fit(float(drawn.min()), float(drawn.max()))

    def read_out(self, index: int, axis: str, extra: str = "") -> None:
        self.show_values([values[index] if len(values) else np.nan for values in self._values], axis, extra)

    def show_values(self, values: list[float], axis: str, extra: str = "") -> None:
        parts = [f"<b>{self.chart.title.replace('*', axis)}</b> ({self.chart.unit})"]
        for curve, value in zip(self.chart.curves, values, strict=False):
            text = (
                "–"
                if not np.isfinite(value)
                else f"{value:z.0f}"
                if abs(value) >= 100
                else f"{value:z.{2 - (abs(value) >= 10)}f}"
            )
            parts.append(f'<nobr><span style="color:{curve.colour}">━ {curve.name}</span> {text}</nobr>')
        self.legend.setText("&nbsp; ".join([*parts, extra]).removesuffix("&nbsp; "))

    def wrap_legend(self, width: int) -> None:
        """Make room for wide readings, so that the plot keeps its height as they change."""
        text = self.legend.text()
        self.legend.setWordWrap(True)
        self.legend.setMinimumHeight(0)
        self.show_values([-8.88] * len(self.chart.curves), "x")
        self.legend.setFixedHeight(self.legend.heightForWidth(width))
        self.legend.setText(text)

    def _fit(self, low: float, high: float) -> None:
        """Rescale only when the data leaves the range or shrinks well inside it, so that the axis stays calm."""
        span = max(high - low, self.chart.least_span)
        old_low, old_high = self._range
        if low < old_low or high > old_high or not span <= old_high - old_low <= 3 * span:
            low = low if low == 0 and self.chart.from_zero else (low + high - span) / 2
            self._range = (low - 0.15 * span, low + 1.2 * span)
            self.item.setYRange(*self._range, padding=0)
            ticks = min((m * 10**e for e in range(-4, 40) for m in (1, 2, 5) if m * 10**e > span / 3.5), default=span)
            self.item.getAxis("left").setTickSpacing(levels=[(ticks, 0)])


class Plots(QWidget):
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
        self._axis = Choice(lambda: "xyz")
        self._span = Choice(lambda: [f"{s} s" for s in _SPANS_S])
        self._last = Choice(SCHEME_CHARTS.keys)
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
            thinner = MinMaxDecimator(self._t_s, self._slice_s())
            for plot in self._plots:
                plot.draw(rows, shown, self._axis.currentText(), thinner, now_s)

    def _hover(self, plot: Plot, at: QPointF) -> None:
        self._move_cursor(plot.item.vb.mapSceneToView(at).x())

    def _move_cursor(self, t_s: float | None) -> None:
        self._cursor_s = t_s
        for plot in self._plots:
            plot.cursor.setVisible(t_s is not None)
            plot.cursor.setPos(t_s or 0.0)
        self.read_out()
