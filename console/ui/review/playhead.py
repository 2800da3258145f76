"""The moment on show, which the scene, the plots and the timeline share, and the runs that it moves through."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from console.core.tick import TICK_S
from console.workflows.review.indexed_recording import IndexedRecording

_FRAME_MS = 16
_LONGEST_FRAME_S = 0.25  # After a stall, play goes on from where it was.


class Playhead(QObject):
    """Its times are the first run's."""

    moved = Signal()  # At most once a frame, however fast the mouse reports.
    loaded = Signal()  # The runs or their alignment have changed.
    toggled = Signal()  # Of `playing` or `speed`.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.first: IndexedRecording | None = None
        self.second: IndexedRecording | None = None
        self.shift_s = 0.0  # Added to the second's times.
        self.t_s = 0.0
        self.speed = 1.0
        self.playing = False
        self._due = False
        self._framed_s = 0.0
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._frame)

    @property
    def runs(self) -> list[tuple[IndexedRecording, float]]:
        """Each with what is added to its times."""
        return [(recording, by_s) for recording, by_s in ((self.first, 0.0), (self.second, self.shift_s)) if recording]

    @property
    def range_s(self) -> tuple[float, float]:
        """The times that the runs cover together."""
        ends_s = [end_s for recording, by_s in self.runs for end_s in (by_s, by_s + recording.duration_s)]
        return min([0.0, *ends_s]), max([TICK_S, *ends_s])

    def load(
        self, first: IndexedRecording | None, second: IndexedRecording | None = None, shift_s: float = 0.0
    ) -> None:
        """Change the runs, or their alignment, and stay at the same time if they reach it."""
        self.first = first
        self.second = second
        self.shift_s = shift_s
        self.loaded.emit()
        self.seek(self.t_s)

    def seek(self, t_s: float) -> None:
        """Go to this time, or the nearest that there is. `moved` follows with the next frame."""
        from_s, to_s = self.range_s
        self.t_s = min(max(t_s, from_s), to_s)
        self._due = True
        if not self._timer.isActive():
            self._timer.start()

    def step(self, by_s: float) -> None:
        """Move by this much, to a whole tick."""
        self.seek(round(self.t_s + by_s, 3))

    def play(self, playing: bool, speed: float | None = None) -> None:
        """A negative speed plays backwards."""
        self.playing = playing
        self.speed = speed or self.speed
        self._framed_s = time.perf_counter()
        start_s, end_s = self._ends_s()
        self.seek(start_s if playing and self.t_s == end_s else self.t_s)
        self.toggled.emit()

    def _ends_s(self) -> tuple[float, float]:
        """Where playing starts and ends, at the present speed."""
        from_s, to_s = self.range_s
        return (from_s, to_s) if self.speed > 0 else (to_s, from_s)

    def _frame(self) -> None:
        if self.playing:
            before_s = self._framed_s
            self._framed_s = time.perf_counter()
            self.seek(self.t_s + self.speed * min(self._framed_s - before_s, _LONGEST_FRAME_S))
            if self.t_s == self._ends_s()[1]:
                self.play(False, abs(self.speed))
        if self._due:
            self._due = False
            self.moved.emit()
        else:
            self._timer.stop()
