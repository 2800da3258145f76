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
CHECK_EVERY_MS = 1000


class Needs(NamedTuple):
    """What a trial needs of the folder and the device."""

    folder: Path
    tasks: Iterable[str] = ()
    longest_s: float = 0.0  # Of one trial.


def checks(host: Host, needs: Needs) -> list[Check]:
    """Every check, as things stand now."""
    history = host.live.history
    found = console_checks(host.live.run, history.last(_TIMED_S) if history else None, needs.tasks)
    if host.session.recorder is not None and not host.trials.busy:
        found.append(Check("Recording", Verdict.NOT_READY, "The Console tab is recording. End that first."))
    return [*found, folder_check(needs.folder, needs.longest_s), screen_check(host.operator().shares_screen)]


class Readiness(QLabel):
    """A line for each check."""

    checked = Signal(object)  # The list of checks.

    def __init__(self, host: Host, needs: Callable[[], Needs]) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._host = host
        self._needs = needs
        self._timer = QTimer(self, interval=CHECK_EVERY_MS)
        self._timer.timeout.connect(self._keep_current)
        self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> list[Check]:
        """Check again, and return what was found."""
        found = checks(self._host, self._needs())
        lines = []
        for name, verdict, text in found:
            sign, _, colour = LOOKS[verdict]
            lines.append(
                f'<tr><td style="color:{colour}">{sign}</td><td><b>{name}</b></td><td>{escape(text)}</td></tr>'
            )
        self.setText(f'<table cellpadding="3">{"".join(lines)}</table>')
        self.checked.emit(found)
        return found

    def _keep_current(self) -> None:
        if self.isVisible() and not self._host.trials.busy:
            self.refresh()
