"""The motion files to work on, and how to read them."""

from pathlib import Path

from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from console.errors import InputError
from console.settings.motion import FILES, MotionFormat
from console.ui.draft import Draft
from console.ui.form import scrolling
from console.ui.widgets import STRETCH, button, choose_files, column, holding, label, row


class Files(QWidget):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder, self._paths, self._list = folder, list[Path](), QListWidget()
        self._list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self._list.setMaximumHeight(130)
        self.form = Draft(MotionFormat())
        buttons = row(
            button("Add files…", lambda: self.add(self.choose("Add motion files"))),
            button("Folder…", lambda: self.add(choose_files(self, "Add a folder", None, self._folder))),
            button("Remove", self._remove, "The selected ones, or else all"),
        )
        hint = label(
            "Recordings, JIGSAWS files and tables headed t_s, x_m, y_m, z_m need nothing below.", "muted", True
        )
        form = scrolling(holding(column(self.form, STRETCH)))
        self.setLayout(column(label("Motion files", "heading"), self._list, buttons, hint, form))

    def choose(self, title: str) -> list[Path]:
        return choose_files(self, title, f"Motion ({FILES})", self._folder)

    def add(self, paths: list[Path]) -> None:
        for path in paths:
            if path not in self._paths:
                self._paths.append(path)
                self._folder = path.parent
                QListWidgetItem(path.name + "/" * path.is_dir(), self._list).setStatusTip(str(path))

    def paths(self) -> list[Path]:
        if not self._paths:
            raise InputError("Add some motion files first.")
        return self._paths

    def _remove(self) -> None:
        rows = [index.row() for index in self._list.selectedIndexes()] or range(len(self._paths))
        for number in sorted(rows, reverse=True):
            self._list.takeItem(number)
            del self._paths[number]
