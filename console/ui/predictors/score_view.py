"""An evaluation on screen, and the long work that leads to one."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTextBrowser, QWidget

from console.core.errors import InputError
from console.trials.statistics import Figures
from console.trials.summary import SummaryTable
from console.ui.file_preview import in_fields
from console.ui.plots.style import COLOURS, fixed_plot, legend
from console.ui.progress_dialog import with_progress_and_status
from console.ui.rich_text import table_html
from console.ui.widgets import column, label, lines_px
from console.workflows.forecasting.summary import headline, ranked, tables

_SYMBOLS = ("o", "s", "d", "t", "t1", "x")


class ScoreView(QWidget):
    """A status line, above the last figures as a plot and tables."""

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.figures: Figures | None = None
        self.status = label(wrap=True)  # Of the last request. The note belongs to the figures below it.
        self.status.hide()
        self.note = label(hint, "muted", wrap=True)
        self.text = QTextBrowser()
        self.text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._legend = label(wrap=True, rich=True)
        self._layout = column(self.status, self.note, self._legend, self.text, spacing=4)
        self.setLayout(self._layout)

    @cached_property
    def _plot(self) -> pg.PlotWidget:
        plot = fixed_plot("Horizon (ms)", "RMS error ÷ hold's")
        plot.setFixedHeight(lines_px(self, 12))
        self._layout.insertWidget(2, plot)
        return plot

    def work(self, text: str, function: str, arguments: Callable[[], tuple[Any, ...]]) -> Any:
        """Shows any refusal, and returns None for that or a cancellation."""
        try:
            given = arguments()
        except InputError as error:
            self._tell_in_fields(f"⚠ {error}")
            return None
        return with_progress_and_status(self, self._tell_in_fields, text, function, *given)

    def _tell_in_fields(self, status: str) -> None:
        self.tell(in_fields(status))

    def tell(self, status: str) -> None:
        """Put this in the status line. Empty text hides it."""
        self.status.setText(status)
        self.status.setVisible(bool(status))

    def show_tables(self, figures: Figures, note: str, found: list[SummaryTable]) -> None:
        """Show figures that have no plot."""
        self.figures = figures
        self.note.setText(note)
        self.text.setHtml("".join(map(table_html, found)))
        self._legend.clear()
        self._plot.hide()

    def show_figures(self, figures: Figures) -> None:
        """Show a motion evaluation, with a plot of the best predictors against hold."""
        self.show_tables(figures, headline(figures), tables(figures))
        self._plot.show()
        best = [(name, result) for name, result in ranked(figures).items() if name != "hold"][: len(COLOURS)]
        self._plot.clear()
        for (_, result), colour, symbol in zip(best, COLOURS, _SYMBOLS, strict=False):
            ratios = [sizes["ratio_to_hold"] or 0.0 for sizes in result["horizons"]]
            marks = {"symbol": symbol, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
            self._plot.plot(figures["horizons_ms"], ratios, pen=pg.mkPen(colour, width=1.5), antialias=True, **marks)
        self._legend.setText(legend([name for name, _ in best]))
