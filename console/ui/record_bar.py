"""Recording from the window."""

from collections.abc import Callable
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from console.core.errors import InputError
from console.engine.session import Saved, Session
from console.settings.model import Scenario
from console.ui.progress_dialog import with_progress
from console.ui.widgets import Say, button, row


def usual_folder() -> Path:
    """Where recordings go, until the user chooses otherwise."""
    return user_documents_path() / "Farhand"


class RecordBar(QWidget):
    """The Record, Simulate and Review buttons."""

    review_wanted = Signal(Path)

    def __init__(self, session: Session, scenario: Callable[[], Scenario], warn: Say, status: Say) -> None:
        super().__init__()
        self.folder = usual_folder()
        self.last: Path | None = None
        self.by_hand: list[Path] = []  # The trials that a person has driven.
        self._driven: set[Path] = set()
        self._session = session
        self._warn = warn
        self._status = status
        self._scenario = scenario
        self.record = button("", self._toggle, f"Into {self.folder} (Ctrl+R)")
        QShortcut("Ctrl+R", self, self.record.click)
        simulate = button("Simulate", self._simulate, "Record these settings in virtual time, for their duration")
        self.review = button("Review", self._review, "The last recording: replay, scores, figures and export")
        self.review.setEnabled(False)
        self.setLayout(row(self.record, simulate, self.review, spacing=3))
        self.refresh()

    def refresh(self) -> None:
        """Show how long the recording has run."""
        recorder = self._session.recorder
        self.record.setText(f"■ End, {recorder.duration_s:.0f} s" if recorder else "● Record")

    def saved(self, news: Saved) -> None:
        """Take note of a finished recording, and say where it is."""
        self.last = news.path
        self.review.setEnabled(True)
        self.by_hand += {news.path} & self._driven
        self._status(f"Saved {news.duration_s:.1f} s to {news.path}")

    def _review(self) -> None:
        self.review_wanted.emit(self.last)

    def _toggle(self) -> None:
        if self._session.recorder:
            self._session.end_recording()
            return
        try:
            self._session.record(path := self.new_path())
            if self._session.run and self._session.run.scenario.master.driver not in ("simulated", "replay"):
                self._driven.add(path)
            self._status(f"Recording to {path}")
        except (InputError, OSError) as error:
            self._warn(f"Not recording. {error}")

    def _simulate(self) -> None:
        try:
            scenario = self._scenario()
            path = self.new_path("_virtual")
            text = f"Simulating {scenario.duration_s:g} s"
            if made := with_progress(self.window(), text, "console.engine.simulate:simulate", scenario, path):
                self.saved(Saved(path, made[1]))
                self._review()
        except (InputError, OSError) as error:
            self._warn(f"Not simulated. {error}")

    def new_path(self, ending: str = "", suffix: str = ".mcap") -> Path:
        """An unused name in the folder, from the date and time. Raises InputError."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make {self.folder}: {error.strerror}") from error
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}{ending}"
        paths = (self.folder / f"{stamp}{f'_{n}' if n > 1 else ''}{suffix}" for n in count(1))
        return next(path for path in paths if not path.exists())
