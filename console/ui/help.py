"""Help: the shortcuts, the version and the log."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase, QKeySequence, QShowEvent, QTextCursor
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTabWidget, QTextBrowser, QWidget

from console.core.errors import InputError
from console.engine import log
from console.files.output import replacing
from console.ui import theme
from console.ui.file_dialogs import choose_file
from console.ui.shortcuts import SHORTCUTS
from console.ui.widgets import STRETCH, button, column, container, label, row

_SHOWN_LINES = 300
_ABOUT_LOG = "Attach a copy to a bug report. It holds no names, pseudonyms, answers or file names."


def _table(places: Iterable[str]) -> str:
    rows = []
    for place in places:
        rows.append(f'<tr><td colspan="2" style="color:{theme.BLUE}; padding-top:8px"><b>{place}</b></td></tr>')
        for names, does in SHORTCUTS[place]:
            native = (QKeySequence(name).toString(QKeySequence.SequenceFormat.NativeText) for name in names.split())
            keys = " &nbsp; ".join(f"<b>{escape(key)}</b>" for key in native)
            rows.append(f'<tr><td style="padding-right:16px">{keys}</td><td>{escape(does)}</td></tr>')
    return f'<table cellpadding="1">{"".join(rows)}</table>'


class Help(QDialog):
    """Not modal, so that STOP can still be clicked."""

    def __init__(self, parent: QWidget, places: Iterable[str] = SHORTCUTS) -> None:
        super().__init__(parent)
        self.setWindowTitle("Farhand help")
        keys = QTextBrowser()
        self.lines = QPlainTextEdit(readOnly=True)
        self._said = label(name="muted", wrap=True)
        keys.setHtml(_table(places))
        self.lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        actions = row(button("Save a copy…", self.save), button("Open its folder", self._open_folder), STRETCH)
        tabs = QTabWidget(documentMode=True)
        tabs.tabBar().setDrawBase(False)
        tabs.addTab(keys, "Shortcuts")
        tabs.addTab(container(column(self.lines, self._said, actions)), "Log")
        tabs.currentChanged.connect(self._read)
        foot = row(label(log.versions(), "muted", wrap=True), button("Close", self.close))
        foot.setStretch(0, 1)
        self.setLayout(column(tabs, foot, margin=10))
        self.resize(680, min(680, parent.height() - 110))

    def showEvent(self, event: QShowEvent) -> None:
        self._read()
        super().showEvent(event)

    def save(self) -> None:
        """Ask where to save a copy of the log, and save it."""
        if path := choose_file(self, "Save the log", ["Text (*.txt)"], Path.home() / "farhand-log.txt", save=True):
            try:
                with replacing(path) as partial:
                    partial.write_text(log.text() or log.versions(), "utf-8")
                self._said.setText(f"Saved to {path}")
            except InputError as error:
                self._said.setText(f"⚠ Not saved: {error}")

    def _read(self) -> None:
        self.lines.setPlainText("\n".join(log.text().splitlines()[-_SHOWN_LINES:]) or "No log could be written.")
        self.lines.moveCursor(QTextCursor.MoveOperation.End)
        self._said.setText(f"{_ABOUT_LOG}\n{log.path()}")

    def _open_folder(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(log.path().parent)):
            self._said.setText(f"⚠ No file manager opened. The log is {log.path()}")
