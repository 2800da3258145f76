"""A table that draws only the rows in sight, so that its length costs nothing."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from console.ui import theme

Cell = Callable[[Any], str]
_Role = Qt.ItemDataRole


class _Model(QAbstractTableModel):
    def __init__(self, cells: dict[str, Cell], colour: Callable[[Any, int], str]) -> None:
        super().__init__()
        self.items: Sequence[Any] = ()
        self._headings = list(cells)
        self._cells = list(cells.values())
        self._colour = colour

    def rowCount(self, parent: Any = None) -> int:
        return len(self.items)

    def columnCount(self, parent: Any = None) -> int:
        return len(self._cells)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        return (
            self._headings[section] if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None
        )

    def data(self, index: Any, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self._cells[index.column()](self.items[index.row()])
        if role == _Role.ToolTipRole:
            return f"<p>{escape(text)}</p>" if (text := self.data(index)) else None
        if role == _Role.ForegroundRole:
            return QColor(self._colour(self.items[index.row()], index.column()))
        return None


class ItemTable(QTableView):
    """A row for each item. `cells` maps each heading to the function that words an item's cell."""

    def __init__(
        self, cells: dict[str, Cell], digits: Sequence[int], colour: Callable[[Any, int], str] = lambda *_: theme.TEXT
    ) -> None:
        """`digits` are the widths of all the columns but the last, which takes the rest."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._model = _Model(cells, colour)
        self._model.setParent(self)
        self.setModel(self._model)
        self.setStyleSheet(f"QTableView {{ background: {theme.BACK}; border: none; }}")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for index, count in enumerate(digits):
            header.resizeSection(index, count * self.fontMetrics().horizontalAdvance("0") + 8)

    def fit_columns(self, stretched: int) -> None:
        """Each is as wide as its text, but for this one, so that none is out of sight in a narrow window."""
        header = self.horizontalHeader()
        self.setStyleSheet(self.styleSheet() + "QTableView::item { padding: 0 4px; }")
        header.setStretchLastSection(False)
        header.setResizeContentsPrecision(50)
        header.setMaximumSectionSize(36 * self.fontMetrics().horizontalAdvance("0"))
        header.setSectionResizeMode(header.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(stretched, header.ResizeMode.Stretch)

    @property
    def items(self) -> Sequence[Any]:
        """One for each row, from the top."""
        return self._model.items

    @property
    def chosen(self) -> list[Any]:
        """In the order in which they were picked."""
        return [self.items[index.row()] for index in self.selectionModel().selectedRows()]

    def show_items(self, items: Sequence[Any]) -> None:
        """Put these in place of all the rows."""
        self._model.beginResetModel()
        self._model.items = items
        self._model.endResetModel()
