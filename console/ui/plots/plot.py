"""One chart against time, with a legend that doubles as its readout."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QLabel, QSizePolicy

from console.trials.decimation import MinMaxDecimator
from console.ui import theme
from console.ui.history import Columns
from console.ui.plots.charts import Chart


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

    def draw(self, rows: Columns, shown: slice, axis: str, decimator: MinMaxDecimator, now_s: float) -> None:
        self._values = [curve.values(rows, axis)[shown] for curve in self.chart.curves]
        self.show_lines([(decimator.t_s - now_s, decimator.thin(values)) for values in self._values])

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
