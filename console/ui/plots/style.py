"""Labelled plots in the console's colours."""

from collections.abc import Sequence
from html import escape
from itertools import cycle

import pyqtgraph as pg

from console.ui import theme
from console.ui.rich_text import coloured

COLOURS = (theme.BLUE, theme.ORANGE, theme.GREEN, theme.PINK, theme.YELLOW, theme.TEXT)
_NARROW_DECADES = 0.7
_WIDE_DECADES = 3
_GRID_OPACITY = 0.12


class _Axis(pg.AxisItem):
    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """Plain numbers, and only 1, 2 and 5 of each decade unless the range is narrow."""
        span = self.range[1] - self.range[0]
        if span < _NARROW_DECADES:
            digits = "123456789"
        elif span < _WIDE_DECADES:
            digits = "125"
        else:
            digits = "1"
        return [f"{10**value:.6g}" if f"{10**value:.0e}"[0] in digits else "" for value in values]


def styled_plot(x_label: str, y_label: str) -> pg.PlotItem:
    """An empty plot. Its labels are HTML."""
    plot = pg.PlotItem(enableMenu=False, axisItems={side: _Axis(side) for side in ("left", "bottom")})
    plot.showGrid(x=True, y=True, alpha=_GRID_OPACITY)
    for side, text in (("bottom", x_label), ("left", y_label)):
        axis = plot.getAxis(side)
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=1, hideOverlappingLabels=True)
        axis.setLabel(text, color=theme.MUTED)
    return plot


def fixed_plot(x_label: str, y_label: str) -> pg.PlotWidget:
    """One that the mouse does not move."""
    plot = styled_plot(x_label, y_label)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setContentsMargins(4, 8, 12, 4)
    return pg.PlotWidget(background=theme.BACK, plotItem=plot)


def legend(names: Sequence[str]) -> str:
    """HTML for the names of curves that were drawn in the order of `COLOURS`."""
    keys = (coloured(f"━&nbsp;{escape(name)}", colour) for name, colour in zip(names, cycle(COLOURS)))
    return " &nbsp; ".join(keys)
