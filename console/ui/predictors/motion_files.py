"""The motion files to work on, and how to read them."""

from pathlib import Path

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from console.core.errors import InputError
from console.files.motion_settings import FILES, MotionFormat
from console.ui.file_dialogs import choose_files
from console.ui.file_preview import FilePreview
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, button, column, container, label, row, scroll_area


class MotionFiles(QWidget):
    """A list of files and folders, above a preview of the chosen one."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._paths = list[Path]()
        self._list = QListWidget()
        self._list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self._list.setMaximumHeight(130)
        self.form = SectionForm(MotionFormat())
        self.preview = FilePreview()
        self.form.changed.connect(self._preview)
        self._list.currentRowChanged.connect(self._preview)
        buttons = row(
            button("Add files…", lambda: self.add(self.choose("Add motion files"))),
            button("Folder…", lambda: self.add(choose_files(self, "Add a folder", None, self._folder))),
            button("Remove", self._remove, "The selected ones, or else all"),
        )
        hint = label(
            "Recordings, JIGSAWS files and tables headed t_s, x_m, y_m, z_m need nothing below.", "muted", True
        )
        form = scroll_area(container(column(self.preview, hint, self.form, STRETCH)))
        self.setLayout(column(label("Motion files", "heading"), self._list, buttons, form))

    def choose(self, title: str) -> list[Path]:
        """Ask for motion files, without adding them."""
        return choose_files(self, title, f"Motion ({FILES})", self._folder)

    def add(self, paths: list[Path]) -> None:
        """Add those that are not listed yet."""
        for path in paths:
            if path not in self._paths:
                self._paths.append(path)
                self._folder = path.parent
                name = f"{path.name}/" if path.is_dir() else path.name
                QListWidgetItem(name, self._list).setStatusTip(str(path))
                self._list.setCurrentRow(len(self._paths) - 1, QItemSelectionModel.SelectionFlag.NoUpdate)

    def paths(self) -> list[Path]:
        """All that are listed. Raises InputError if there are none."""
        if not self._paths:
            raise InputError("Add some motion files first.")
        return self._paths

    def _remove(self) -> None:
        rows = [index.row() for index in self._list.selectedIndexes()] or range(len(self._paths))
        for number in sorted(rows, reverse=True):
            del self._paths[number]
            self._list.takeItem(number)
        self._preview()

    def _preview(self) -> None:
        """Of the file that was last added or clicked."""
        number = self._list.currentRow()
        path = self._paths[number] if 0 <= number < len(self._paths) else None
        self.preview.show_motion(self.form.values | {"file": path} if path and path.is_file() else None)
