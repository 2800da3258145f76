"""The recordings in a folder and its subfolders, with filters."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDateEdit, QLineEdit, QWidget

from console.core.formatting import minutes_and_seconds
from console.ui import theme
from console.ui.file_dialogs import choose_file, choose_files
from console.ui.item_table import Cell, ItemTable
from console.ui.jobs import JobRunner
from console.ui.widgets import Say, button, column, label, let_shrink, row
from console.workflows.review.catalogue import CatalogueEntry, Filter

_CATALOGUE = "console.workflows.review.catalogue:catalogue"


class _Column(NamedTuple):
    text: Cell
    sort_key: Callable[[CatalogueEntry], Any]
    digits: int  # Its width.


def _plain(field: str, digits: int) -> _Column:
    return _Column(attrgetter(field), attrgetter(field), digits)


def _date(entry: CatalogueEntry) -> str:
    return f"{datetime.fromtimestamp(entry.started_s):%Y-%m-%d %H:%M}"


def _length(entry: CatalogueEntry) -> str:
    return "" if entry.duration_s is None else minutes_and_seconds(entry.duration_s, 0)


_COLUMNS = {
    "Recording": _Column(attrgetter("name"), lambda entry: entry.name.casefold(), 36),
    "Date": _Column(_date, attrgetter("started_s"), 16),
    "Length": _Column(_length, lambda entry: entry.duration_s or 0.0, 7),
    "Task": _plain("task", 12),
    "Link": _Column(attrgetter("link"), attrgetter("round_trip_ms", "link"), 25),
    "Device": _plain("driver", 10),
    "Scheme": _plain("scheme", 15),
    "Predictor": _plain("predictor", 9),
    "Notes": _plain("notes", 0),
}
_BETWEEN = 0  # In place of a number of days: the user gives the dates.
_DAYS = {"Any date": None, "Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Between…": _BETWEEN}
_OPERATORS = {"Simulated or not": None, "Not simulated": False, "Simulated": True}


class Library(QWidget):
    """The folder is read again, in another process, whenever this comes on show."""

    opened = Signal(Path, object)  # And the one to lay over it, or None.
    overlaid = Signal(Path)
    returned = Signal()

    def __init__(self, folder: Path, warn: Say) -> None:
        super().__init__()
        self.folder = folder
        self.entries = list[CatalogueEntry]()
        self._found: list[CatalogueEntry] = []  # `entries` are these as they may be shown.
        self._picking = False
        self.reveal = QCheckBox("Show conditions")
        self.reveal.setToolTip("Of studies that a participant has not finished. Tick it while they are not looking.")
        self.reveal.hide()
        self.waiting = label(wrap=True)
        self.waiting.setStyleSheet(f"color: {theme.YELLOW};")
        self.reveal.toggled.connect(lambda: self._listed(self._found))
        self.jobs = JobRunner()
        self._warn = warn
        cells = {name: part.text for name, part in _COLUMNS.items()}
        widths = [part.digits for part in _COLUMNS.values()]
        self.table = ItemTable(
            cells, widths[:-1], lambda entry, at: theme.MUTED if entry.simulated is None else theme.TEXT
        )
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(list(_COLUMNS).index("Date"), Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self._show)
        self.table.activated.connect(self._open_chosen)
        self.table.selectionModel().selectionChanged.connect(self._update_controls)
        self._where = label()
        self.count = label(name="muted")
        let_shrink(self._where)
        self._back = button("", self.returned.emit)
        self._back.hide()
        self.open = button("Open", self._open_chosen, "Choose two with Ctrl, to lay one over the other")
        top = row(
            button("Folder…", self._choose_folder, "Its subfolders are listed too"),
            self._where,
            button("Refresh", self.refresh),
            button("Open a file…", self._choose_file),
        )
        top.setStretch(1, 1)
        foot = row(self.count, self.waiting, self.reveal, self._back, self.open, spacing=12)
        foot.setStretch(1, 1)
        self.setLayout(column(top, self._filters(), self.table, foot, margin=8))
        self.setFocusProxy(self.search)

    def _filters(self) -> Any:
        self.search = QLineEdit(placeholderText="Search names, conditions and bookmarks", clearButtonEnabled=True)
        self.search.textChanged.connect(self._show)
        self.facets = {key: QComboBox() for key in ("task", "link", "driver")}
        self.operator = QComboBox()
        self.days = QComboBox()
        self.operator.addItems(list(_OPERATORS))
        self.days.addItems(list(_DAYS))
        for box, name in zip(self.facets.values(), ("task", "link", "device"), strict=True):
            box.addItem(f"Any {name}")
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(20 if name == "link" else 9)
        boxes = (*self.facets.values(), self.operator, self.days)
        for box in boxes:
            box.activated.connect(self._show)
        self.dates = [QDateEdit(QDate.currentDate().addDays(days)) for days in (-7, 0)]
        for edit in self.dates:
            edit.setCalendarPopup(True)
            edit.setDisplayFormat("yyyy-MM-dd")
            edit.dateChanged.connect(self._show)
            edit.hide()
        return row(self.search, *boxes, *self.dates)

    def browse(self, folder: Path) -> None:
        """List another folder."""
        self.folder = folder
        self._listed([])
        self.refresh()

    def refresh(self) -> None:
        """Read the folder again."""
        self._where.setText(str(self.folder))
        self.jobs.replace(_CATALOGUE, self.folder, then=self._listed, failed=self._not_listed)
        self._update_controls()

    def offer(self, open_now: Path | None, picking: bool) -> None:
        """While `picking`, the chosen recording is laid over the open one."""
        self._picking = picking
        self._back.setVisible(open_now is not None)
        self._back.setText("Cancel" if picking else "Back to the open recording")
        self._update_controls()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.refresh()

    def ask_to_reveal(self, path: Path) -> None:
        """Say why a blinded study's recording was not opened."""
        self.waiting.setText(f"⚠ {path.name} is of a study that is under way. To open it, tick Show conditions.")
        self.reveal.show()

    def conceal(self) -> None:
        """Hide the conditions of blinded studies again."""
        self.waiting.clear()
        self.reveal.setChecked(False)

    def forget(self) -> None:
        """Until the next refresh, which may hide more."""
        self._listed([])

    def _not_listed(self, cause: str) -> None:
        self._warn(cause)
        self._listed([])

    def _listed(self, found: list[CatalogueEntry]) -> None:
        self._found = found
        entries = found if self.reveal.isChecked() else [entry.masked() for entry in found]
        if any(entry.blinded for entry in found):
            self.reveal.show()
        if entries == self.entries:  # The choice and the scrolling stay.
            self._update_controls()
            return
        self.entries = entries
        for key, box in self.facets.items():
            # Links go by their round trip, and the others by name.
            order = {getattr(entry, key): entry.round_trip_ms if key == "link" else 0 for entry in entries}
            order.pop("", None)
            chosen = box.currentText()
            anything = box.itemText(0)
            box.clear()
            box.addItems([anything, *sorted(order, key=lambda name: (order[name], name))])
            box.setCurrentText(chosen)
        self._show()

    def _filter(self) -> Filter:
        count = _DAYS[self.days.currentText()]
        days = None
        if count:
            days = (date.today() - timedelta(count - 1), date.today())
        elif count == _BETWEEN:
            first, last = sorted(date(*edit.date().getDate()) for edit in self.dates)
            days = (first, last)
        for edit in self.dates:
            edit.setVisible(count == _BETWEEN)
        task, link, driver = (box.currentText() if box.currentIndex() else "" for box in self.facets.values())
        return Filter(self.search.text(), task, link, driver, _OPERATORS[self.operator.currentText()], days)

    def _show(self) -> None:
        header = self.table.horizontalHeader()
        chosen = self.table.chosen[:1]
        order = list(_COLUMNS.values())[header.sortIndicatorSection()].sort_key
        falling = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        self.table.show_items(shown := sorted(self._filter().apply(self.entries), key=order, reverse=falling))
        if chosen and chosen[0] in shown:
            self.table.selectRow(shown.index(chosen[0]))
        self._update_controls()

    def _update_controls(self) -> None:
        shown = len(self.table.items)
        total = len(self.entries)
        chosen = len(self.table.chosen)
        empty = "Looking…" if self.jobs.busy else "No recordings here. Record or simulate one, or choose a folder."
        self.count.setText(f"{shown:,} of {total:,} recordings" if total else empty)
        if self._picking:
            self.open.setText("Lay over the open recording")
            self.open.setEnabled(chosen == 1)
        else:
            self.open.setText("Compare" if chosen == 2 else "Open")
            self.open.setEnabled(chosen in (1, 2))

    def _open_chosen(self) -> None:
        if self.open.isEnabled():
            self._open(*(self.folder / entry.name for entry in self.table.chosen))

    def _open(self, path: Path, beside: Path | None = None) -> None:
        if self._picking:
            self.overlaid.emit(path)
        else:
            self.opened.emit(path, beside)

    def _choose_folder(self) -> None:
        for folder in choose_files(self, "Choose a folder of recordings", None, self.folder):
            self.browse(folder)

    def _choose_file(self) -> None:
        if path := choose_file(self, "Open a recording", ["Recordings (*.mcap)"], self.folder):
            self._open(path)
