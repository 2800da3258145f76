"""The safety state, and the buttons that change it."""

import time
from math import inf

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QWidget

from console.engine.session import Session
from console.protocol.states import State
from console.ui import theme
from console.ui.stop_button import StopButton
from console.ui.widgets import button, label, row

# Each has its own words and sign, so that none depends on colour.
_LOOKS = {
    None: ("… Not running", theme.FIELD, theme.MUTED),
    State.STOPPED: ("■ STOPPED", theme.YELLOW, theme.BACK),
    State.FORCE_OFF: ("○ Following, force off", theme.FIELD, theme.TEXT),
    State.ARMING: ("◐ Arming force", "#14503f", theme.TEXT),
    State.ARMED: ("● Force armed", "#14503f", theme.TEXT),
    State.FAULT: ("⚠ FAULT", theme.YELLOW, theme.BACK),
}
_FREEZE_SHOWN_S = 5.0


class SafetyBar(QWidget):
    """The state in words, the button for the next step from it, and STOP."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: tuple[State | None, bool] | None = None
        self._clicked_s = -inf
        self._freezes = session.flags.freezes
        self._thawed_s = -inf
        self._state = label(name="state")
        self._state.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._state.setMinimumWidth(self.fontMetrics().horizontalAdvance(_LOOKS[State.FORCE_OFF][0]) + 44)
        self.next = button("", self._go_on, name="next")
        self.next.setMinimumWidth(self.fontMetrics().horizontalAdvance("Arm force") + 36)
        self.stop = StopButton(session)
        self.setLayout(row(self._state, self.next, self.stop))
        self.show_state(None, False)

    def show_state(self, state: State | None, physical: bool) -> None:
        """Call on each frame. None is for no run, and `physical` for a device with a real motor."""
        text, back, fore = _LOOKS[state]
        halted = state in (None, State.STOPPED, State.FAULT)
        if self._just_thawed() and not halted:  # Told here, since a new strip would move the scene under the hand.
            text = f"{text[0]} View froze: {self._session.flags.frozen_s:.1f} s"
        self._state.setText(text)
        if self._shown == (state, physical):
            return
        self._shown = (state, physical)
        self._state.setStyleSheet(f"background: {back}; color: {fore}; border-radius: 3px; font-weight: 600;")
        self.next.setEnabled(state is not None)
        if halted:
            self.next.setText("Resume")
        else:
            self.next.setText("Arm force" if state == State.FORCE_OFF else "Force off")

    def set_aside(self, aside: bool) -> None:
        """Leaves only STOP, where the state would be taken for that of another device."""
        self._state.setHidden(aside)
        self.next.setHidden(aside)

    def _just_thawed(self) -> bool:
        if self._freezes != (freezes := self._session.flags.freezes):
            self._freezes = freezes
            self._thawed_s = time.monotonic()
        return time.monotonic() - self._thawed_s < _FREEZE_SHOWN_S

    def showEvent(self, event: QShowEvent) -> None:
        self._freezes = self._session.flags.freezes  # Those from while it was hidden are old news.

    def _go_on(self) -> None:
        """A real motor takes two clicks after a stop: one to follow, one for force."""
        state, physical = self._shown or (None, True)
        now_s = time.monotonic()
        double_click = now_s - self._clicked_s < QApplication.doubleClickInterval() / 1000
        self._clicked_s = now_s
        if physical and state == State.FORCE_OFF and double_click:
            return  # The first of a double click has just turned this button into Arm force.
        if state in (State.STOPPED, State.FAULT):
            self._session.resume(armed=not physical)
        elif state == State.FORCE_OFF:
            self._session.arm()
        else:
            self._session.release()
