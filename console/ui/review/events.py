"""The list of bookmarks and events. A click jumps to one."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from console.core.errors import InputError
from console.core.formatting import minutes_and_seconds
from console.ui import theme
from console.ui.item_table import Cell, ItemTable
from console.ui.review.playhead import Playhead
from console.ui.review.timeline import sign_of
from console.ui.widgets import STRETCH, Say, button, column, row
from console.workflows.review.bookmarks import LONGEST_TEXT, Bookmark, change_bookmark, read_bookmarks
from console.workflows.review.indexed_recording import IndexedRecording
from console.workflows.review.timeline import TimelineEvent, on_task_clock, timeline_events

_TASK_COLUMN = 1
_KIND_COLUMN = 2
_JUST_PASSED_S = 0.5
_ROUNDING_S = 1e-6


class EventList(QWidget):
    """The first run's events, and the editing of its bookmarks."""

    changed = Signal(list)  # The moments on show.
    noted = Signal()  # The keys can go back to the player.

    def __init__(self, playhead: Playhead, warn: Say) -> None:
        super().__init__()
        self._playhead = playhead
        self._warn = warn
        self._noting: tuple[IndexedRecording, Bookmark] | None = None
        cells: dict[str, Cell] = {
            "Time": lambda moment: minutes_and_seconds(moment.t_s),
            "Task": self._on_task_clock,
            "Kind": lambda moment: f"{sign_of(moment)[0]} {moment.kind}",
            "What": lambda moment: moment.text,
        }
        self.table = ItemTable(
            cells, (6, 6, 10), lambda moment, at: sign_of(moment)[1] if at == _KIND_COLUMN else theme.TEXT
        )
        self.table.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(self._picked)
        self.table.clicked.connect(self._picked)
        self.note = QLineEdit(maxLength=LONGEST_TEXT, placeholderText="A note for the bookmark")
        self.note.editingFinished.connect(self.keep_note)
        self.note.returnPressed.connect(self.noted)
        self.only = QCheckBox("Only bookmarks")
        self.only.toggled.connect(self._reload)
        self.remove = button("Remove", self._remove, "Only a bookmark that was added in review")
        add = button("Add bookmark (B)", self.add, "At the playhead. It is kept in a file beside the recording.")
        self.setLayout(column(self.only, self.table, self.note, row(add, STRETCH, self.remove), margin=6))
        playhead.loaded.connect(self._reload)

    def add(self) -> None:
        """Add a bookmark at the playhead, ready for its note."""
        if recording := self._playhead.first:
            self.keep_note()
            mark = Bookmark(t_s=round(min(max(self._playhead.t_s, 0.0), recording.duration_s), 3))
            if self._change(recording, None, mark):
                self.note.setFocus()

    def jump(self, way: int) -> None:
        """To the next, or with -1 to the one before."""
        # While playing, the one just passed would catch every press.
        past_s = _JUST_PASSED_S if self._playhead.playing and way * self._playhead.speed < 0 else _ROUNDING_S
        rows = list(enumerate(self.table.items))[::way]
        if (at := next((at for at, m in rows if way * (m.t_s - self._playhead.t_s) > past_s), None)) is not None:
            self.table.selectRow(at)
            self._picked()

    def keep_note(self) -> None:
        """Store the note that is being typed, if it has changed."""
        if self._noting and self.note.text() != self._noting[1].text:
            recording, old = self._noting
            self._noting = None
            self._change(recording, old, Bookmark(t_s=old.t_s, text=self.note.text()))

    def _on_task_clock(self, moment: TimelineEvent) -> str:
        start_s = recording.task_start_s if (recording := self._playhead.first) else None
        return on_task_clock(moment.t_s, start_s) if start_s is not None and moment.t_s >= start_s else ""

    def _remove(self) -> None:
        if self._noting:
            recording, old = self._noting
            self._noting = None
            self._change(recording, old, None)

    def _change(self, recording: IndexedRecording, old: Bookmark | None, new: Bookmark | None) -> bool:
        try:
            change_bookmark(recording.path, old, new)
        except InputError as error:
            self._warn(f"The bookmark was not saved. {error}")
            return False
        self._reload()
        if new and (at := next((at for at, m in enumerate(self.table.items) if m.added == new), None)) is not None:
            t_s = self._playhead.t_s
            self.table.selectRow(at)
            self._playhead.seek(t_s)
        return True

    def _reload(self) -> None:
        self.keep_note()
        found: list[TimelineEvent] = []
        if recording := self._playhead.first:
            try:
                found = timeline_events(recording.events, read_bookmarks(recording.path))
            except InputError as error:
                found = timeline_events(recording.events, [])
                self._warn(f"The bookmarks cannot be read. {error}")
        found = [moment for moment in found if moment.kind == "bookmark" or not self.only.isChecked()]
        self.table.show_items(found)
        self.table.setColumnHidden(_TASK_COLUMN, recording is None or recording.task_start_s is None)
        self._picked()
        self.changed.emit(found)

    def _picked(self) -> None:
        moment = next(iter(self.table.chosen), None)
        recording = self._playhead.first
        self._noting = (recording, moment.added) if recording and moment and moment.added else None
        self.note.setText(self._noting[1].text if self._noting else "")
        for part in (self.note, self.remove):
            part.setEnabled(self._noting is not None)
        if moment:
            self._playhead.seek(moment.t_s)
