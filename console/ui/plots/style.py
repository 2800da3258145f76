"""Labelled plots in the console's colours."""

from collections.abc import Sequence
from html import escape
from itertools import cycle

import pyqtgraph as pg

from console.ui import theme

COLOURS = (theme.BLUE, theme.ORANGE, theme.GREEN, theme.PINK, theme.YELLOW, theme.TEXT)


class _Axis(pg.AxisItem):
    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """Plain numbers, and only 1, 2 and 5 of each decade unless the range is narrow."""
        span = self.range[1] - self.range[0]
        digits = "123456789" if span < 0.7 else "125" if span < 3 else "1"
        return [f"{10**value:.6g}" if f"{10**value:.0e}"[0] in digits else "" for value in values]


def styled_plot(x_label: str, y_label: str) -> pg.PlotItem:
    plot = pg.PlotItem(enableMenu=False, axisItems={side: _Axis(side) for side in ("left", "bottom")})
    plot.showGrid(True, True, 0.12)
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
    return " &nbsp; ".join(f'<span style="color:{c}">━&nbsp;{escape(n)}</span>' for n, c in zip(names, cycle(COLOURS)))
