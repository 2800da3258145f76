"""Recording from the window."""

from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from console.engine.session import Saved, Session
from console.errors import InputError
from console.ui.results import Results
from console.ui.widgets import Say, button, row


class RecordBar(QWidget):
    def __init__(self, session: Session, warn: Say, status: Say) -> None:
        super().__init__()
        self.folder = user_documents_path() / "Farhand"
        self.last: Path | None = None
        self._session, self._warn, self._status = session, warn, status
        self.results = Results(self, self.folder)
        self.record = button("", self._toggle, f"Into {self.folder} (Ctrl+R)")
        QShortcut("Ctrl+R", self, self.record.click)
        self.setLayout(row(self.record, button("Results…", self.show_results, "A recording's metrics, and export")))
        self.refresh()

    def refresh(self) -> None:
        recorder = self._session.recorder
        self.record.setText(f"■ End recording, {recorder.duration_s:.0f} s" if recorder else "● Record")

    def saved(self, news: Saved) -> None:
        self.last = news.path
        self._status(f"Saved {news.duration_s:.1f} s to {news.path}")

    def show_results(self) -> None:
        self.results.open_recording(self.last)

    def _toggle(self) -> None:
        if self._session.recorder:
            self._session.end_recording()
            return
        stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
        paths = (self.folder / f"{stamp}{f'_{n}' if n > 1 else ''}.mcap" for n in count(1))
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._session.record(path := next(path for path in paths if not path.exists()))
            self._status(f"Recording to {path}")
        except (InputError, OSError) as error:
            self._warn(f"Not recording. {error}")
