"""A sweep's heat maps and table."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QPixmap
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from console.ui import theme
from console.ui.item_table import ItemTable
from console.ui.jobs import JobRunner
from console.ui.widgets import STRETCH, Say, button, column, label, row, scroll_area, tab_bar
from console.workflows.sweep.columns import TROUBLES

_OVERVIEW = "console.workflows.sweep.view:overview"
_PICTURE = "console.workflows.sweep.view:picture"
_PAGE_WIDTH = 860  # Of a picture at its natural size, with a margin.
_LEAST_SCALE = 0.7
_MOST_SCALE = 1.4
_LEAST_DIGITS = {"cause": 40, "outcome": 11}  # The widths of columns.
_USUAL_DIGITS = 6


def _cell(index: int, line: str) -> str:
    return line.split("\0")[index]


class ResultsView(QWidget):
    """They are read and drawn in another process."""

    completed = Signal()  # The folder on show has nothing left to run.

    def __init__(self, warn: Say) -> None:
        super().__init__()
        self._folder = Path()
        self._jobs = JobRunner()
        self._warn = warn
        self.headline = label(name="title", wrap=True)
        self.notes = label(name="muted", wrap=True)
        self.tabs = tab_bar()
        self._pages = QStackedWidget()
        self.measure = QComboBox()
        self.picture = label()
        self.measure.setAccessibleName("Measure")
        self.measure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.measure.setMaxVisibleItems(24)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table = ItemTable({}, ())
        for name, page in (("Plot", scroll_area(self.picture)), ("Table", self.table)):
            self.tabs.addTab(name)
            self._pages.addWidget(page)
        self.tabs.currentChanged.connect(self._turn)
        self.measure.activated.connect(self._draw)
        self._outside = (
            button("Open the report", lambda: self._open(self._folder / "report.html")),
            button("Show the folder", lambda: self._open(self._folder), "It has the table as CSV and Parquet"),
        )
        layout = column(self.headline, self.notes, row(self.tabs, self.measure, STRETCH, *self._outside), margin=12)
        layout.addWidget(self._pages, 1)
        self.setLayout(layout)
        self.clear(
            "No results yet", "Choose keys and values, then start. Runs are in virtual time, and move no device."
        )

    def clear(self, headline: str, notes: str = "") -> None:
        """Show only these words."""
        self._jobs.cancel()
        self.headline.setText(headline)
        self.notes.setText(notes)
        self.picture.clear()
        self.picture.setStyleSheet("")
        self.table.show_items(())
        self.measure.clear()
        for part in (self.measure, *self._outside):
            part.setEnabled(False)

    def show_folder(self, folder: Path) -> None:
        """Read a sweep's folder, and show what it has so far."""
        self.clear("Reading the results…")
        self._folder = folder
        self._jobs.replace(_OVERVIEW, folder, then=self._show, failed=self._warn)

    def expect(self, folder: Path) -> None:
        """Say that a sweep is running into this folder, and get ready to read it."""
        self.clear("Running", f"Results go to {folder}")
        self._jobs.preload(_OVERVIEW)

    def finish(self) -> None:
        """Let the other process go."""
        self._jobs.close()

    def _show(self, found: dict[str, Any]) -> None:
        self.headline.setText(found["headline"])
        self.notes.setText(" ".join(found["notes"]))
        for name, heading in found["measures"].items():
            self.measure.addItem(heading, name)
        for part in (self.measure, *self._outside):
            part.setEnabled(True)
        self._outside[0].setEnabled((self._folder / "report.html").is_file())
        if found["complete"]:
            self.completed.emit()
        headings = found["headings"]
        outcome = found["headings"].index("outcome")
        table = ItemTable(
            {heading: partial(_cell, index) for index, heading in enumerate(headings)},
            [max(len(name) + 1, _LEAST_DIGITS.get(name, _USUAL_DIGITS)) for name in headings],
            lambda line, _: theme.ORANGE if _cell(outcome, line) in TROUBLES else theme.TEXT,
        )
        table.show_items(found["rows"])
        self._pages.removeWidget(self.table)
        self.table.deleteLater()
        self.table = table
        self._pages.addWidget(table)
        self._turn(self.tabs.currentIndex())
        self._draw()

    def _turn(self, index: int) -> None:
        self._pages.setCurrentIndex(index)
        self.measure.setVisible(index == 0)

    def _draw(self) -> None:
        def show(png: bytes) -> None:
            (pixmap := QPixmap()).loadFromData(png)
            pixmap.setDevicePixelRatio(self.devicePixelRatio())
            self.picture.setStyleSheet("background: white;")
            self.picture.setPixmap(pixmap)

        fit = self._pages.width() / _PAGE_WIDTH
        scale = self.devicePixelRatio() * min(max(fit, _LEAST_SCALE), _MOST_SCALE)
        self._jobs.replace(_PICTURE, self._folder, self.measure.currentData(), scale, then=show, failed=self._warn)

    def _open(self, path: Path) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))
