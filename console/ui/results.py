"""A recording's metrics, and its export."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from console.errors import InputError
from console.trials.summary import headline, tables
from console.ui.progress import with_progress
from console.ui.widgets import STRETCH, button, choose_file, column, html, label, row

_FORMATS = ["CSV (*.csv)", "Parquet (*.parquet)", "MATLAB (*.mat)"]


class Results(QDialog):
    def __init__(self, parent: QWidget, folder: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Results")
        self._folder, self._tables = folder, ""
        self._path: Path | None = None
        self._name, self._note, self.text = label(wrap=True), label(name="muted", wrap=True), QTextBrowser()
        self._export = button("Export…", self.export, "One row a tick, as CSV, Parquet or MAT")
        self._draw = button("Draw figures", self.draw, "Recovered force, position tracking and force tracking, as PNG")
        buttons = row(
            button("Open another…", self.choose), self._export, self._draw, STRETCH, button("Close", self.close)
        )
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
            if path and (
                figures := with_progress(self, f"Reading {path.name}", "console.trials.metrics:metrics", path)
            ):
                self._path = path
                self._note.setText(headline(figures))
                self._tables = "".join(map(html, tables(figures)))
                self.text.setHtml(self._tables)
        except InputError as error:
            self._note.setText(f"⚠ {error}")
        self._export.setEnabled(self._path is not None)
        self._draw.setEnabled(self._path is not None)

    def export(self) -> None:
        if self._path and (target := choose_file(self, "Export", _FORMATS, self._path.with_suffix(""), save=True)):
            self._write(f"Exported to {target}", "console.trials.export:export", target)

    def draw(self) -> None:
        if self._path:
            folder = self._path.parent
            if paths := self._write(f"The figures are in {folder}", "console.trials.figures:draw", folder):
                images = (f'<img src="{path.resolve().as_uri()}" width="580">' for path in paths)
                self.text.setHtml("".join(images) + self._tables)

    def _write(self, done: str, function: str, target: Path) -> Any:
        try:
            result = with_progress(self, f"Writing to {target}", function, self._path, target)
        except InputError as error:
            self._note.setText(f"⚠ {error}")
            return None
        self._note.setText("Cancelled." if result is None else done)
        return result
