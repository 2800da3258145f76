"""The strip that names a second run, and lines it up with the first."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from console.core.errors import InputError
from console.ui import theme
from console.ui.editors import ChoiceBox, NumberBox
from console.ui.review.playhead import Playhead
from console.ui.widgets import Say, button, label, let_shrink, row
from console.workflows.review.alignment import ANCHORS, shift_s
from console.workflows.review.indexed_recording import IndexedRecording

_BY_HAND = "a shift of my own"
_OPEN_LOOP = "The hand's motion was replayed, so it could not react to what happened in this run."
_LONGEST_SHIFT_S = 24 * 3600


class RecordingTitle(QWidget):
    """A run's name and conditions. Its caveats never give way to them."""

    def __init__(self, colour: str) -> None:
        super().__init__()
        self.name = label()
        self._about = label(name="muted")
        self.caveats = label()
        self.name.setStyleSheet(f"color: {colour}; font-weight: 600;")
        self.caveats.setStyleSheet(f"color: {theme.ORANGE}; background: #3d2f12; border-radius: 3px; padding: 1px 4px;")
        let_shrink(self.name, self._about)
        layout = row(self.name, self.caveats, self._about, spacing=10)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def show_recording(self, recording: IndexedRecording) -> None:
        """Show this one's name, conditions and caveats."""
        self.name.setText(recording.path.name)
        self._about.setText(recording.index.about)
        self.caveats.setText(", ".join(recording.caveats))
        self.caveats.setToolTip(_OPEN_LOOP if "open-loop" in recording.caveats else "")
        self.caveats.setVisible(bool(recording.caveats))


class ComparisonBar(QWidget):
    """It is on show only while there is a second run."""

    def __init__(self, playhead: Playhead, warn: Say) -> None:
        super().__init__()
        self._playhead = playhead
        self._warn = warn
        self.title = RecordingTitle(theme.PINK)
        self.anchor = ChoiceBox(lambda: [*ANCHORS, _BY_HAND])
        self.shift = NumberBox()
        self.shift.setDecimals(3)
        self.shift.setRange(-_LONGEST_SHIFT_S, _LONGEST_SHIFT_S)
        self.shift.setSingleStep(0.1)
        self.shift.setSuffix(" s")
        self.shift.setToolTip("How much later the second run is shown")
        self.anchor.textActivated.connect(self.align)
        self.shift.valueChanged.connect(self._shift_by_hand)
        swap = button("Swap", self._swap, "Make this the first run, with its ghost, events and bookmarks")
        remove = button("Remove", lambda: playhead.load(playhead.first), "Show the first run alone")
        layout = row(label("Second run", "muted"), self.title, label("Align by"), self.anchor, self.shift, swap, remove)
        layout.setContentsMargins(8, 0, 6, 6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()
        playhead.loaded.connect(self._show)

    def align(self, anchor: str) -> None:
        """Shift the second run so that this one of `ANCHORS` falls together in both."""
        first = self._playhead.first
        second = self._playhead.second
        if first and second and anchor in ANCHORS:
            try:
                self._playhead.load(first, second, shift_s(anchor, first, second))
            except InputError as error:
                self._warn(f"Not aligned. {error}")
                anchor = _BY_HAND if self._playhead.shift_s else "start"
        self.anchor.setCurrentText(anchor)

    def _shift_by_hand(self, by_s: float) -> None:
        self.anchor.setCurrentText(_BY_HAND)
        self._playhead.load(self._playhead.first, self._playhead.second, by_s)

    def _swap(self) -> None:
        playhead = self._playhead
        playhead.t_s -= playhead.shift_s
        playhead.load(playhead.second, playhead.first, -playhead.shift_s)

    def _show(self) -> None:
        self.setVisible(self._playhead.second is not None)
        if self._playhead.second:
            self.title.show_recording(self._playhead.second)
        with QSignalBlocker(self.shift):
            self.shift.setValue(self._playhead.shift_s + 0.0)
