"""A test's charts, in the window."""

from collections.abc import Iterable
from html import escape

import numpy as np
import pyqtgraph as pg

from console.ui import theme
from console.ui.plots.style import COLOURS, styled_plot
from console.workflows.bench.results import Chart, Series

_SYMBOLS = ("o", "x", "o")
_FLOOR = 0.5  # Where an empty bar ends on a logarithmic scale.
_LEGEND_WIDTH = 0.4  # As shares of the plot.
_LEGEND_HEIGHT = 0.3


def chart_plot(chart: Chart, curves: Iterable[tuple[Series, bool]]) -> pg.PlotItem:
    """A results file may come from anywhere, and pyqtgraph takes its texts for HTML."""
    plot = styled_plot(escape(chart.x_label), escape(chart.y_label))
    curves = list(curves)
    plot.addLegend(labelTextColor=theme.TEXT, verSpacing=-6)
    plot.setTitle(escape(chart.title), color=theme.TEXT)
    plot.setLogMode(chart.log_x, chart.log_y)
    for i, (curve, is_earlier) in enumerate(curves):
        colour = theme.MUTED if is_earlier else COLOURS[i % len(COLOURS)]
        name = escape(curve.name)
        x = np.array(curve.x)
        y = np.array(curve.y)
        look = {"name": name if len(curves) > 1 else None}
        if curve.style == "bars":
            x = np.repeat(x, 2)  # The outline has two corners at each edge of a bar.
            y = np.maximum(np.pad(np.repeat(y, 2), 1), _FLOOR)
            look |= {} if is_earlier else {"fillLevel": np.log10(_FLOOR), "brush": colour}
        if curve.style == "points" and not is_earlier:
            symbol = _SYMBOLS[i % len(_SYMBOLS)]
            plot.plot(x, y, pen=None, symbol=symbol, symbolSize=7, symbolPen=None, symbolBrush=colour, **look)
        else:
            plot.plot(x, y, pen=pg.mkPen(colour, dash=[4, 3] if is_earlier else None), antialias=True, **look)
    _move_legend(plot)
    return plot


def _move_legend(plot: pg.PlotItem) -> None:
    """To the corner or edge with the fewest points."""
    drawn = [np.column_stack(item.getData()) for item in plot.listDataItems() if item.getData()[0] is not None]
    if drawn:
        points = np.nan_to_num(np.concatenate(drawn), posinf=0, neginf=0)
        x, y = ((points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-12)).T
        # By the legend's anchor, which counts from the top left.
        columns = {1.0: x > 1 - _LEGEND_WIDTH, 0.0: x < _LEGEND_WIDTH, 0.5: abs(x - 0.5) < _LEGEND_WIDTH / 2}
        rows = {0.0: y > 1 - _LEGEND_HEIGHT, 1.0: y < _LEGEND_HEIGHT}
        covered = {(across, down): (columns[across] & rows[down]).sum() for across in columns for down in rows}
        place = min(covered, key=covered.__getitem__)
        plot.legend.anchor(place, place)
