"""One chart against time, with a legend that doubles as its readout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QLabel, QSizePolicy

from console.core.formatting import live_reading
from console.ui import theme
from console.ui.plots.charts import Chart
from console.ui.rich_text import coloured

_VALUE_AXIS_PX = 50
_WIDEST_READING = -8.88
_GAP = "&nbsp; "
# The value axis, in spans of the data.
_ROOM_BELOW = 0.15
_ROOM_ABOVE = 0.2
_LOOSEST_FIT = 3
_MOST_TICKS = 3.5
_ROUND_STEPS = [digit * 10**exponent for exponent in range(-4, 40) for digit in (1, 2, 5)]


class _Line(pg.PlotCurveItem):
    def boundingRect(self) -> QRectF:
        """The plot sets its own range, and working out a curve's bounds costs more than drawing it."""
        return view.viewRect() if (view := self.getViewBox()) else QRectF()


class Plot:
    """A chart's `widget` and its `legend`, for the caller to lay out."""

    def __init__(self, chart: Chart, labels_time: bool, font: QFont) -> None:
        self.legend = QLabel()
        self.legend.setFont(font)
        self.legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.legend.setStyleSheet(f"background: {theme.BACK}; padding: 3px 0 0 8px;")
        self.widget = pg.PlotWidget(background=theme.BACK, enableMenu=False)
        item = self.widget.getPlotItem()
        self.item = item
        item.hideButtons()
        item.disableAutoRange()
        item.setContentsMargins(0, 2, 10, 2)
        for side in ("left", "bottom"):
            axis = item.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(tickFont=font, maxTickLevel=0, maxTextLevel=0, tickLength=4, hideOverlappingLabels=True)
        item.getAxis("left").setWidth(_VALUE_AXIS_PX)
        item.getAxis("bottom").setStyle(showValues=labels_time)
        if labels_time:
            item.getAxis("bottom").tickStrings = lambda values, scale, spacing: [f"{t_s:.6g} s" for t_s in values]
        self.cursor = pg.InfiniteLine(pen=pg.mkPen(theme.MUTED))
        self.cursor.hide()
        item.addItem(self.cursor, ignoreBounds=True)
        self._lines: list[pg.PlotCurveItem] = []
        self.set_chart(chart)

    def set_chart(self, chart: Chart) -> None:
        """Change what it shows. It is empty until the next `show_lines`."""
        self.chart = chart
        self._range = (0.0, 0.0)
        for line in self._lines:
            self.item.removeItem(line)
        # Pens over one pixel wide are many times slower.
        pens = [pg.mkPen(curve.colour, dash=[4, 4] if curve.dashed else None) for curve in chart.curves]
        self._lines = [_Line(pen=pen) for pen in pens]
        for line in self._lines:
            self.item.addItem(line, ignoreBounds=True)

    def show_lines(self, lines: Sequence[tuple[NDArray[Any], NDArray[Any]]]) -> None:
        """Draw these times and values, one pair for each curve."""
        for line, (t_s, values) in zip(self._lines, lines, strict=True):
            finite = np.isfinite(values)
            line.setData(t_s[finite], values[finite], skipFiniteCheck=True)
        zero = [0.0] if self.chart.from_zero else []
        in_sight = np.concatenate([*(line.yData for line in self._lines), zero])
        if len(in_sight):
            self._fit(float(in_sight.min()), float(in_sight.max()))

    def show_values(self, values: Sequence[float], axis: str, note: str = "") -> None:
        """Put each curve's reading in the legend."""
        parts = [f"<b>{self.chart.title_for(axis)}</b> ({self.chart.unit})"]
        for curve, value in zip(self.chart.curves, values, strict=False):
            parts.append(f"<nobr>{coloured(f'━ {curve.name}', curve.colour)} {live_reading(value)}</nobr>")
        if note:
            parts.append(note)
        self.legend.setText(_GAP.join(parts))

    def wrap_legend(self, width: int) -> None:
        """Make room for wide readings, so that the plot keeps its height as they change."""
        text = self.legend.text()
        self.legend.setWordWrap(True)
        self.legend.setMinimumHeight(0)
        self.show_values([_WIDEST_READING] * len(self.chart.curves), "x")
        self.legend.setFixedHeight(self.legend.heightForWidth(width))
        self.legend.setText(text)

    def _fit(self, low: float, high: float) -> None:
        """Rescale only when the data leaves the range or shrinks well inside it, so that the axis stays calm."""
        span = max(high - low, self.chart.least_span)
        old_low, old_high = self._range
        inside = old_low <= low and high <= old_high
        if inside and span <= old_high - old_low <= _LOOSEST_FIT * span:
            return
        bottom = 0.0 if low == 0 and self.chart.from_zero else (low + high - span) / 2
        self._range = (bottom - _ROOM_BELOW * span, bottom + (1 + _ROOM_ABOVE) * span)
        self.item.setYRange(*self._range, padding=0)
        step = next((step for step in _ROUND_STEPS if step > span / _MOST_TICKS), span)
        self.item.getAxis("left").setTickSpacing(levels=[(step, 0)])
