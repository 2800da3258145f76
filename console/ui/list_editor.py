"""An editor for a list of sections, such as a plan's orders: the list, and a form for the chosen one."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QListWidget, QWidget

from console.ui.widgets import STRETCH, button, column, lines_px, row


class ListEditor(QWidget):
    """`edited` is given the whole new list, after any change."""

    chosen = Signal(int)

    def __init__(self, kind: Any, form: Any, edited: Callable[[Any], None]) -> None:
        super().__init__()
        self._kind = kind
        self._form = form
        self._edited = edited
        self._items: list[dict[str, Any]] = []
        self._list = QListWidget()
        self._list.setFixedHeight(lines_px(self, 5) + 16)
        self._list.currentRowChanged.connect(self._show_chosen)
        form.edited.connect(self._edit)
        self._remove = button("Remove", lambda: self._replace([]))
        self.setLayout(column(self._list, row(button("Add", self.add), self._remove, STRETCH), form))

    @property
    def index(self) -> int:
        """Of the chosen item, or -1."""
        return self._list.currentRow()

    def show_values(self, items: list[dict[str, Any]]) -> None:
        """Fill the list. If it has grown, the new item is chosen."""
        index = self.index + 1 if len(items) > len(self._items) else self.index
        self._items = items
        with QSignalBlocker(self._list):
            self._list.clear()
            self._list.addItems([f"{number}. {self._summary(item)}" for number, item in enumerate(items, 1)])
            self._list.setCurrentRow(min(max(index, 0), len(items) - 1))
        self._show_chosen()

    def add(self, **values: Any) -> None:
        """After the chosen one, starting from its values."""
        like = self._items[self.index] if self._items else self._kind().model_dump(mode="json")
        self._edited([*self._items[: self.index + 1], like | values, *self._items[self.index + 1 :]])

    def _summary(self, item: dict[str, Any]) -> str:
        try:
            return self._kind.model_validate(item).summary()
        except ValidationError:
            return "⚠ not valid"

    def _show_chosen(self) -> None:
        self._form.setVisible(bool(self._items))
        self._remove.setEnabled(bool(self._items))
        if self._items:
            self._form.show_values(self._items[self.index])
        self.chosen.emit(self.index)

    def _edit(self, key: str, value: Any) -> None:
        self._replace([self._items[self.index] | {key: value}])

    def _replace(self, new: list[dict[str, Any]]) -> None:
        self._edited([*self._items[: self.index], *new, *self._items[self.index + 1 :]])
