"""Plots in the console's style."""

from collections.abc import Iterable
from html import escape

import numpy as np
import pyqtgraph as pg

from console.bench.results import Chart, Series
from console.ui import theme

COLOURS = (theme.BLUE, theme.ORANGE, theme.GREEN, theme.PINK)
_SYMBOLS = ("o", "x", "o")
_FLOOR = 0.5  # Where an empty bar ends on a logarithmic scale.


class _Axis(pg.AxisItem):
    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """Plain numbers, and only 1, 2 and 5 of each decade unless the range is narrow."""
        span = self.range[1] - self.range[0]
        digits = "123456789" if span < 0.7 else "125" if span < 3 else "1"
        return [f"{10**value:.6g}" if f"{10**value:.0e}"[0] in digits else "" for value in values]


def styled_plot(x_label: str, y_label: str) -> pg.PlotItem:
    plot = pg.PlotItem(enableMenu=False, axisItems={side: _Axis(side) for side in ("left", "bottom")})
    plot.addLegend(offset=(-6, 2), labelTextColor=theme.TEXT, verSpacing=-6)
    plot.showGrid(True, True, 0.12)
    for side, text in (("bottom", x_label), ("left", y_label)):
        axis = plot.getAxis(side)
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=1, hideOverlappingLabels=True)
        axis.setLabel(text, color=theme.MUTED)
    return plot


def chart_plot(chart: Chart, curves: Iterable[tuple[Series, bool]]) -> pg.PlotItem:
    """A results file may come from anywhere, and pyqtgraph takes its texts for HTML."""
    plot, curves = styled_plot(escape(chart.x_label), escape(chart.y_label)), list(curves)
    plot.setTitle(escape(chart.title), color=theme.TEXT)
    plot.setLogMode(chart.log_x, chart.log_y)
    for i, (curve, is_earlier) in enumerate(curves):
        colour, name = theme.MUTED if is_earlier else COLOURS[i % len(COLOURS)], escape(curve.name)
        x, y, look = np.array(curve.x), np.array(curve.y), {"name": name if len(curves) > 1 else None}
        if curve.style == "bars":
            x, y = np.repeat(x, 2), np.maximum(np.pad(np.repeat(y, 2), 1), _FLOOR)
            look |= {} if is_earlier else {"fillLevel": np.log10(_FLOOR), "brush": colour}
        if curve.style == "points" and not is_earlier:
            symbol = _SYMBOLS[i % len(_SYMBOLS)]
            plot.plot(x, y, pen=None, symbol=symbol, symbolSize=7, symbolPen=None, symbolBrush=colour, **look)
        else:
            plot.plot(x, y, pen=pg.mkPen(colour, dash=[4, 3] if is_earlier else None), antialias=True, **look)
    _move_legend(plot)
    return plot


def _move_legend(plot: pg.PlotItem) -> None:
    """To the corner with the fewest points."""
    drawn = [np.column_stack(item.getData()) for item in plot.listDataItems() if item.getData()[0] is not None]
    if drawn:
        points = np.nan_to_num(np.concatenate(drawn), posinf=0, neginf=0)
        x, y = ((points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-12)).T
        crowds = {(-6, 2): (x > 0.5) & (y > 0.7), (6, 2): (x < 0.5) & (y > 0.7)}
        crowds |= {(-6, -2): (x > 0.5) & (y < 0.3), (6, -2): (x < 0.5) & (y < 0.3)}
        plot.legend.setOffset(min(crowds, key=lambda offset: crowds[offset].sum()))
