"""What happens when the window, or whatever else the user depends on, stops responding."""

from math import inf

from console.engine.rig import HALTED, Rig
from console.engine.shared_memory import Flags
from console.protocol.states import State

SILENT_S = 0.4
# A window that wakes is handed all that the mouse and keys did meanwhile. The hand stays uncoupled until it has drawn
# a few frames and the pointer has come to rest, so that none of that reaches the robot.
_WAKING_BEATS = 5
_SETTLE_S = 0.25


class ViewWatch:
    """With a real motor on, a frozen view is a fault. Otherwise the robot holds until the view is back."""

    def __init__(self, rig: Rig, flags: Flags, run_number: int) -> None:
        self.frozen = False
        self._rig = rig
        self._flags = flags
        self._run_number = run_number
        self._beats = flags.beats
        self._beat_s = inf  # The window gets time to load a new run.
        self._froze_s = self._woke_s = self._settled_s = inf
        self._beats_wanted = 0

    def step(self, t_s: float) -> None:
        flags = self._flags
        if flags.beats != self._beats and flags.beats_for == self._run_number:
            self._beats = flags.beats
            self._beat_s = t_s
            if self.frozen:
                self._wake(t_s)
        elif self._beat_s == inf and self._motor_on():
            self._beat_s = t_s
        elif t_s - self._beat_s > SILENT_S:
            self._freeze()

    def finish(self, t_s: float) -> None:
        """The run is ending."""
        if self.frozen:
            self._rig.engine.report("view", f"frozen for {min(t_s, self._woke_s) - self._froze_s:.2f} s, to the end")

    def _motor_on(self) -> bool:
        return self._rig.device.physical and self._rig.engine.master.safety.state in (State.ARMING, State.ARMED)

    def _freeze(self) -> None:
        rig = self._rig
        self._woke_s = self._settled_s = inf
        self._beats_wanted = _WAKING_BEATS
        if self._motor_on():
            rig.request(State.FAULT, "the window stopped responding")
        elif not self.frozen and rig.engine.master.safety.state not in HALTED:
            self.frozen = True
            self._froze_s = self._beat_s
            rig.pause()
            rig.engine.report("view", "frozen: the robot holds")

    def _wake(self, t_s: float) -> None:
        self._woke_s = min(self._woke_s, t_s)
        self._beats_wanted -= 1
        if self._beats_wanted == 0:
            self._settled_s = t_s + _SETTLE_S
        if t_s >= self._settled_s:
            self.frozen = False
            self._rig.carry_on()
            self._flags.frozen_s = self._woke_s - self._froze_s
            self._flags.freezes += 1
            self._rig.engine.report("view", f"back after {self._flags.frozen_s:.2f} s")
