"""A recording's metrics, and its export."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from console.errors import InputError
from console.trials.metrics import metrics
from console.trials.summary import headline, tables
from console.ui.progress import with_progress
from console.ui.widgets import STRETCH, button, choose_file, column, html, label, row

_FORMATS = ["CSV (*.csv)", "Parquet (*.parquet)", "MATLAB (*.mat)"]


class Results(QDialog):
    def __init__(self, parent: QWidget, folder: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Results")
        self._folder = folder
        self._path: Path | None = None
        self._name, self._note, self.text = label(wrap=True), label(name="muted", wrap=True), QTextBrowser()
        self._export = button("Export…", self.export, "One row a tick, as CSV, Parquet or MAT")
        buttons = row(button("Open another…", self.choose), self._export, STRETCH, button("Close", self.close))
        self.setLayout(column(self._name, self._note, self.text, buttons, margin=12))
        self.resize(660, 640)

    def choose(self) -> None:
        if path := choose_file(self, "Open a recording", ["Recordings (*.mcap)"], self._folder):
            self.open_recording(path)

    def open_recording(self, path: Path | None) -> None:
        self.show()
        self._path = None
        self._name.setText(str(path or "Nothing has been recorded yet."))
        self._note.clear()
        self.text.clear()
        try:
            if path and (figures := with_progress(self, f"Reading {path.name}", partial(metrics, path))):
                self._path = path
                self._note.setText(headline(figures))
                self.text.setHtml("".join(map(html, tables(figures))))
        except InputError as error:
            self._note.setText(f"⚠ {error}")
        self._export.setEnabled(self._path is not None)

    def export(self) -> None:
        source = self._path
        if source and (target := choose_file(self, "Export", _FORMATS, source.with_suffix(""), save=True)):

            def work(report: Callable[[float], None]) -> object:
                from console.trials.export import export  # Slow to load, so not in the window's thread.

                return export(source, target, report)

            try:
                done = with_progress(self, f"Writing {target.name}", work)
                self._note.setText(f"Exported to {target}" if done else "The export was cancelled.")
            except InputError as error:
                self._note.setText(f"⚠ {error}")
