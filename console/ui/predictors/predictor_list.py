"""The predictors to compare."""

from html import escape
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

import predictors
from console.settings.forecasting import EvaluateSettings
from console.settings.prediction import WEIGHTS_FILES
from console.ui.file_dialogs import choose_file
from console.ui.host import Host
from console.ui.widgets import button, column, label, row
from predictors import weights

_CHOICE = Qt.ItemDataRole.UserRole


class PredictorList(QWidget):
    """Every predictor, and any weights that have been added, each with a tick."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.list = QListWidget()
        usual = EvaluateSettings().predictors
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for name in dict.fromkeys([*usual, *predictors.names()]):
            self._add(name, name, name in usual)
        buttons = row(button("All", lambda: self._tick(True)), button("None", lambda: self._tick(False)))
        more = button("Add weights…", self._choose, "Compare weights of your own")
        self.setLayout(column(label("Predictors", "heading"), self.list, buttons, more))

    def chosen(self) -> tuple[str, ...]:
        """The ticked ones, each as NAME or NAME=WEIGHTS."""
        return tuple(item.data(_CHOICE) for item in self._items() if item.checkState() == Qt.CheckState.Checked)

    def add_weights(self, name: str, path: Path) -> None:
        """List this predictor with these weights, ticked."""
        self.list.scrollToItem(self._add(f"{name}={path.stem}", f"{name}={path}", True))

    def _add(self, text: str, choice: str, ticked: bool) -> QListWidgetItem:
        item = QListWidgetItem(text, self.list)
        item.setData(_CHOICE, choice)
        item.setToolTip(f"<p>{escape(choice)}</p>" if "=" in choice else "")
        item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        return item

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(number) for number in range(self.list.count())]

    def _tick(self, ticked: bool) -> None:
        for item in self._items():
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def _choose(self) -> None:
        if path := choose_file(self, "Add weights", [f"Weights ({WEIGHTS_FILES})"], self._host.recordings.folder):
            try:
                self.add_weights(weights.read(path).predictor, path)
            except ValueError as error:
                self._host.warn(str(error))
