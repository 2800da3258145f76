"""Pass limits as a table to type into."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from console.core.errors import InputError
from console.core.fields import checked
from console.files.documents import read_document, write_document
from console.settings.scenario import parse_value
from console.ui.bench.metric_tree import heading_item, metric_tree
from console.ui.file_dialogs import choose_file
from console.ui.widgets import STRETCH, Say, button, column, label, row
from console.workflows.bench.catalogue import METRICS, TESTS
from console.workflows.bench.limits import PassLimits

_ENDS = {1: "min", 2: "max"}
_FILES = ["Pass limits (*.toml)"]


class LimitsEditor(QWidget):
    """A row for each metric, with a cell for each end of its range."""

    changed = Signal()

    def __init__(self, folder: Path, warn: Say) -> None:
        super().__init__()
        self._folder = folder
        self._warn = warn
        self.tree = metric_tree(["Metric", "At least", "At most"])
        self.items = dict[str, QTreeWidgetItem]()
        self.tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        for name, test in TESTS.items():
            parent = heading_item(self.tree, test.title)
            for key in (f"{name}.{metric}" for metric in test.metrics):
                item = QTreeWidgetItem(parent, [METRICS[key]])
                self.items[key] = item
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setToolTip(0, key)
        for signal in (self.tree.itemClicked, self.tree.itemActivated):
            signal.connect(lambda item, at: self.tree.editItem(item, max(at, 1)) if item.parent() else None)
        self.tree.itemChanged.connect(self.changed)
        tools = (button("Open…", self.open_file), button("Save…", self.save_file))
        clear = button("Clear", lambda: self.show_limits(PassLimits()))
        self.setLayout(
            column(row(label("Pass limits: click a cell to set one", "heading"), STRETCH, *tools, clear), self.tree)
        )

    def limits(self) -> PassLimits:
        """As typed. Raises InputError."""
        values: dict[str, Any] = {}
        for key, item in self.items.items():
            test, _, metric = key.partition(".")
            for at, end in _ENDS.items():
                if text := item.text(at).strip():
                    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
                        raise InputError(f"Pass limits: {key}: the comma in {text} could mean thousands; leave it out")
                    number = re.sub(r"^([-+]?)\.", r"\g<1>0.", text.replace(",", "."))
                    values.setdefault(test, {}).setdefault(metric, {})[end] = parse_value(number)
        return checked(PassLimits, values, "Pass limits")

    def show_limits(self, limits: PassLimits) -> None:
        """Put these in place of what was typed."""
        bounded = limits.bounds()
        with QSignalBlocker(self.tree):
            for key, item in self.items.items():
                for at, end in _ENDS.items():
                    value = getattr(bounded.get(key), end, None)
                    item.setText(at, "" if value is None else f"{value:.15g}")
        self.changed.emit()

    def open_file(self) -> None:
        """Ask for a file of limits, and show them."""
        try:
            if path := choose_file(self, "Open pass limits", _FILES, self._folder):
                self.show_limits(read_document(PassLimits, path))
        except InputError as error:
            self._warn(f"Not opened. {error}")

    def save_file(self) -> None:
        """Ask where to save the limits, and save them."""
        try:
            limits = self.limits()
            if path := choose_file(self, "Save pass limits", _FILES, self._folder / "limits", save=True):
                write_document(limits, path)
        except InputError as error:
            self._warn(f"Not saved. {error}")
