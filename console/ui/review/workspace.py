"""The list of recordings, and the player. Files are read in other processes, so the window never waits."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QHideEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from console.core.errors import InputError
from console.ui.jobs import JobRunner
from console.ui.progress_dialog import with_progress
from console.ui.review.indexing import CURVES
from console.ui.review.library import Library
from console.ui.review.player import Player
from console.ui.review.playhead import Playhead
from console.ui.review.plots import ReviewPlots
from console.ui.review.rerun import RerunDialog
from console.ui.widgets import PROGRESS_STEPS, Say, button, column, container, label, let_shrink, row
from console.workflows.review.blinding import study_of
from console.workflows.review.index import RecordingIndex
from console.workflows.review.indexed_recording import IndexedRecording

if TYPE_CHECKING:
    from console.ui.host import Host

_INDEX = "console.ui.review.indexing:index_recording"
_TURN_MS = 60
_QUIET_MS = 250  # A quicker read shows no progress bar.


class Review(QWidget):
    """The library and the player, one on show at a time."""

    def __init__(self, home: Path, warn: Say, say: Say, beat: Callable[[], None] = lambda: None) -> None:
        """`home` is the folder first listed. Re-runs are kept in it, never among a study's or a trainee's own."""
        super().__init__()
        self._home = home
        self._warn = warn
        self._say = say
        self._beat = beat
        self._withheld: Callable[[], None] | None = None  # Opens what was asked for, once that is allowed.
        self.reader = JobRunner()
        self.reader.preload(_INDEX)
        self.library = Library(home, warn)
        self._playhead = Playhead(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.library)
        self._reading = label()
        bar = QProgressBar(maximum=PROGRESS_STEPS, textVisible=False)
        let_shrink(self._reading)
        self._progress = container(row(self._reading, bar, button("Cancel", self._cancel), margin=6))
        self._progress.hide()
        self.setLayout(column(self._progress, self._pages, spacing=0))
        self.reader.advanced.connect(lambda share: bar.setValue(round(share * PROGRESS_STEPS)))
        self.library.opened.connect(lambda path, beside: self.open_recording(path, beside=beside))
        self.library.overlaid.connect(self.lay_over)
        self.library.reveal.toggled.connect(self._revealed)
        self.library.returned.connect(lambda: self._turn_to(self.player))
        QTimer.singleShot(_TURN_MS, self, self._build_ahead)

    @cached_property
    def _plots(self) -> ReviewPlots:
        return ReviewPlots(self._playhead, self._beat)

    @cached_property
    def player(self) -> Player:
        """Made soon after the library, or when it is first wanted."""
        plots = self._plots
        self._beat()
        player = Player(self._playhead, plots, self._warn, self._say, self._beat)
        player.left.connect(self.show_library)
        player.second_wanted.connect(lambda: self.show_library(picking=True))
        player.rerun_wanted.connect(self.rerun)
        self._pages.addWidget(player)
        self._beat()
        return player

    def open_recording(
        self, path: Path, at_s: float | None = None, beside: Path | None = None, revealed: bool = False
    ) -> None:
        """It returns at once, and the recording appears when it has been read. `beside` is laid over it.

        One of a study that is under way waits for Show conditions, unless the caller has `revealed` them already.
        """
        self._withheld = None
        if revealed:
            self.library.reveal.setChecked(True)

        def opened(first: IndexedRecording) -> None:
            self._show(first, None, at_s or 0.0)
            if beside:
                self.lay_over(beside)

        self._read(path, opened)

    def lay_over(self, path: Path) -> None:
        """Read a recording, and show it as the second run."""
        playhead = self._playhead
        if first := playhead.first:
            self._read(path, lambda second: self._show(first, second, playhead.t_s))

    def show_library(self, picking: bool = False) -> None:
        """Turn to the list. With `picking`, the one chosen there becomes the second run."""
        first = self._playhead.first
        self.library.offer(first.path if first else None, picking)
        self._turn_to(self.library)

    def rerun(self) -> None:
        """Ask for other settings, run the open recording again under them, and lay that over it."""
        if not (recording := self._playhead.first):
            return
        self._playhead.play(False)
        try:
            if (changes := RerunDialog(self, recording.scenario_at(-1.0)).ask()) is None:
                return
            text = f"Re-running {recording.path.name}, open-loop"
            target = self._new_path(recording.path)
            if with_progress(
                self.window(), text, "console.workflows.review.rerun:rerun", recording.path, changes, target
            ):
                self._say(f"Saved the open-loop re-run to {target}")
                self.lay_over(target)
        except InputError as error:
            self._warn(f"Not re-run. {error}")

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # A participant may be the next to see this tab.
            self._withheld = None
            self.library.conceal()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.reader.close()
        self.library.jobs.close()
        if "player" in vars(self):
            self.player.shut()

    def _build_ahead(self) -> None:
        """A part at a time. In one go, it would hold up the stop key and the heartbeat for too long."""
        if self._plots:
            QTimer.singleShot(_TURN_MS, self, lambda: self.player)

    def _new_path(self, source: Path) -> Path:
        folder = self._home / "re-runs"
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make {folder}: {error.strerror}") from error
        return next(p for n in count(1) if not (p := folder / f"{source.stem[:150]}_open-loop-{n}.mcap").exists())

    def _read(self, path: Path, then: Callable[[IndexedRecording], None]) -> None:
        def read(index: RecordingIndex) -> None:
            self._progress.hide()
            self.library.waiting.clear()
            if index.blinded and not self.library.reveal.isChecked():
                self._withheld = partial(read, index)
                self.library.ask_to_reveal(Path(path))
                self.show_library()
            else:
                then(IndexedRecording(index, CURVES))

        self._reading.setText(f"Reading {Path(path).name}")
        self.reader.replace(_INDEX, Path(path).absolute(), then=read, failed=self._failed)
        QTimer.singleShot(_QUIET_MS, self, lambda: self._progress.setVisible(self.reader.busy))

    def _revealed(self, revealed: bool) -> None:
        withheld = self._withheld
        self._withheld = None
        if not revealed:
            self._close_if(lambda recording: recording.index.blinded)
        elif withheld:
            withheld()

    def _close_if(self, secret: Callable[[IndexedRecording], bool]) -> None:
        if any(secret(recording) for recording, _ in self._playhead.runs):
            self._playhead.play(False)
            self._playhead.load(None)
            self.show_library()

    def _show(self, first: IndexedRecording, second: IndexedRecording | None, at_s: float) -> None:
        self.player.open(first, second, at_s)
        self._turn_to(self.player)

    def _turn_to(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        page.setFocus()

    def _cancel(self) -> None:
        self.reader.cancel()
        self._progress.hide()

    def _failed(self, cause: str) -> None:
        self._progress.hide()
        self._warn(f"Not opened. {cause}")


class ReviewWorkspace(Review):
    """The Review tab. It closes a study's recordings when a blind trial starts."""

    def __init__(self, host: "Host") -> None:
        super().__init__(host.recordings.folder, host.warn, host.say, host.live.beat)
        self._trials = host.trials
        host.trials.locked.connect(self._blind)

    def _blind(self) -> None:
        """What was listed or opened before a study got under way has not been hidden."""
        if self._trials.blind:
            self.library.forget()
            self._close_if(lambda recording: study_of(recording.path) is not None)
