"""The scenario keys that all of a study's trials share."""

import json
from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from console.settings.scenario import parse_value
from console.ui.editors import ChoiceBox
from console.ui.item_table import ItemTable
from console.ui.widgets import STRETCH, button, column, label, row
from console.workflows.study.protocol import scenario_keys


class SettingsList(QWidget):
    """`edited` is given all the settings, after any change."""

    def __init__(self, edited: Callable[[dict[str, Any]], None], copy_console: Callable[[], None]) -> None:
        super().__init__()
        self._edited = edited
        self._settings = dict[str, Any]()
        self._table = ItemTable({"Scenario key": itemgetter(0), "Value": itemgetter(1)}, (36,))
        self._table.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        self._table.selectionModel().selectionChanged.connect(self._pick)
        self.key = ChoiceBox(scenario_keys)
        self.value = QLineEdit(placeholderText="Value")
        self.key.make_searchable("Key")
        self.value.returnPressed.connect(self._set)
        about = "Every trial has these, on top of the scenario. The device itself comes from the Console tab."
        tip = "Replaces this list with the task, link, control and robot that are set there now"
        self.setLayout(
            column(
                label(about, "muted", wrap=True),
                self._table,
                row(self.key, self.value, button("Set", self._set), button("Remove", self._remove)),
                row(button("Take the Console tab's settings", copy_console, tip), STRETCH),
            )
        )

    def show_values(self, values: dict[str, Any]) -> None:
        """List the settings among a protocol's values."""
        self._settings = values["settings"]
        lines = [(key, value if isinstance(value, str) else json.dumps(value)) for key, value in self._settings.items()]
        if lines != self._table.items:
            self._table.show_items(lines)

    def _pick(self) -> None:
        for key, value in self._table.chosen:
            self.key.setCurrentText(key)
            self.value.setText(value)

    def _set(self) -> None:
        value = parse_value(text := self.value.text().strip())
        with suppress(ValueError, RecursionError):  # A list of tables is shown as JSON.
            value = json.loads(text) if text.startswith("[") else value
        if key := self.key.currentText().strip():
            self._edited(self._settings | {key: value})

    def _remove(self) -> None:
        self._edited({key: value for key, value in self._settings.items() if key != self.key.currentText().strip()})
