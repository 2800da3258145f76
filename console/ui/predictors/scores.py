"""An evaluation on screen, and the long work that leads to one."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from html import escape
from itertools import cycle
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTextBrowser, QWidget

from console.errors import InputError
from console.forecasting.summary import headline, ranked, tables
from console.settings.motion import MotionFormat
from console.trials.statistics import Figures
from console.trials.summary import Table
from console.ui import theme
from console.ui.progress import with_progress
from console.ui.widgets import column, html, label

COLOURS = (theme.BLUE, theme.ORANGE, theme.GREEN, theme.PINK, theme.YELLOW, theme.TEXT)
_SYMBOLS = ("o", "s", "d", "t", "t1", "x")


def new_plot(across: str, up: str) -> pg.PlotWidget:
    plot = pg.PlotWidget(background=theme.BACK, enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.getPlotItem().setContentsMargins(4, 8, 12, 4)
    for side, text in (("bottom", across), ("left", up)):
        axis = plot.getAxis(side)
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.enableAutoSIPrefix(False)
        axis.setLabel(text, color=theme.MUTED)
    return plot


def legend(names: Sequence[str]) -> str:
    return " &nbsp; ".join(f'<span style="color:{c}">━&nbsp;{escape(n)}</span>' for n, c in zip(names, cycle(COLOURS)))


class Scores(QWidget):
    def __init__(self, hint: str) -> None:
        super().__init__()
        self.figures: Figures | None = None
        self.note, self.text = label(hint, "muted", wrap=True), QTextBrowser()
        self.text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._legend = label(wrap=True, rich=True)
        self._layout = column(self.note, self._legend, self.text, spacing=4)
        self.setLayout(self._layout)

    @cached_property
    def _plot(self) -> pg.PlotWidget:
        plot = new_plot("Horizon (ms)", "RMS error ÷ hold's")
        plot.setFixedHeight(170)
        self._layout.insertWidget(1, plot)
        return plot

    def work(self, text: str, function: str, arguments: Callable[[], tuple[Any, ...]]) -> Any:
        """Shows any refusal, and returns None for that or a cancellation."""
        try:
            if (result := with_progress(self.window(), text, function, *arguments())) is None:
                self.note.setText("Cancelled.")
            return result
        except InputError as error:
            self.note.setText(f"⚠ {re.sub(r'(?<= )master[.]([a-z_]+)', _field_title, str(error))}")
            return None

    def show_tables(self, note: str, found: list[Table]) -> None:
        self.note.setText(note)
        self.text.setHtml("".join(map(html, found)))
        self._legend.clear()
        self._plot.hide()

    def show_figures(self, figures: Figures) -> None:
        self.figures = figures
        self.show_tables(headline(figures), tables(figures))
        self._plot.show()
        best = [(name, result) for name, result in ranked(figures).items() if name != "hold"][: len(COLOURS)]
        self._plot.clear()
        for (_, result), colour, symbol in zip(best, COLOURS, _SYMBOLS, strict=False):
            ratios = [sizes["ratio_to_hold"] or 0.0 for sizes in result["horizons"]]
            marks = {"symbol": symbol, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
            self._plot.plot(figures["horizons_ms"], ratios, pen=pg.mkPen(colour, width=1.5), **marks)
        self._legend.setText(legend([name for name, _ in best]))


def _field_title(key: re.Match[str]) -> str:
    """The motion reader's advice names scenario keys, which here are fields."""
    return f"“{info.title}”" if (info := MotionFormat.model_fields.get(key[1])) else key[0]
