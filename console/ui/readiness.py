"""The readiness check, kept current while it is on show."""

from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel

from console.ui import theme
from console.ui.host import Host
from console.workflows.readiness import Check, Verdict, console_checks, folder_check, screen_check

# Each has its own sign and words, so that none depends on colour.
LOOKS = {
    Verdict.READY: ("✓", "Ready", theme.GREEN),
    Verdict.WARNING: ("⚠", "Ready, with warnings", theme.YELLOW),
    Verdict.NOT_READY: ("✗", "Not ready", theme.ORANGE),
}
_TIMED_S = 5.0


class Needs(NamedTuple):
    folder: Path
    tasks: Iterable[str] = ()
    longest_s: float = 0.0  # Of one trial.


def checks(host: Host, needs: Needs) -> list[Check]:
    history = host.live.history
    found = console_checks(host.live.run, history.last(_TIMED_S) if history else None, needs.tasks)
    if host.session.recorder is not None and not host.trials.busy:
        found.append(Check("Recording", Verdict.NOT_READY, "The Console tab is recording. End that first."))
    return [*found, folder_check(needs.folder, needs.longest_s), screen_check(host.operator().shares_screen)]


class Readiness(QLabel):
    checked = Signal(object)  # The list of checks.

    def __init__(self, host: Host, needs: Callable[[], Needs]) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._host = host
        self._needs = needs
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(lambda: self.isVisible() and not host.trials.busy and self.refresh())
        self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> list[Check]:
        found = checks(self._host, self._needs())
        lines = (
            f'<tr><td style="color:{LOOKS[verdict][2]}">{LOOKS[verdict][0]}</td><td><b>{name}</b></td>'
            f"<td>{escape(text)}</td></tr>"
            for name, verdict, text in found
        )
        self.setText(f'<table cellpadding="3">{"".join(lines)}</table>')
        self.checked.emit(found)
        return found
