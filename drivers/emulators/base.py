"""What the emulators share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from drivers.base import ZERO, Device, Sample, Vec
from drivers.virtual_port import POLL_S

KNOB_RADIUS_M = 0.02


class Emulator(ABC):
    """Answers as firmware would. A subclass supplies `receive`, and uses `_push` and `_sense` in it.

    Args:
        hand: Another driver, such as a `Handle`, which takes the force and supplies the motion.
    """

    driver_options: Mapping[str, Any] = {}  # What its driver must be told.
    poll_s = POLL_S  # How often it must be told the time when nothing comes.
    answer_after_s = 0.0  # In lock step, it takes a tick to answer, and measures at the end of it.

    def __init__(self, hand: Device) -> None:
        self.force_n = ZERO
        self._hand = hand

    @abstractmethod
    def receive(self, t_s: float, data: bytes) -> bytes:
        """Take bytes from the host, or none just to let time pass. Returns the bytes to send."""

    def _push(self, t_s: float, force_n: Vec) -> None:
        """Applies a force to the hand, until the next."""
        self.force_n = force_n
        self._hand.write(t_s, force_n, True)

    def _sense(self, t_s: float) -> Sample:
        """Where the hand is."""
        return self._hand.read(t_s + self.answer_after_s) or Sample(ZERO, ZERO)


class Metronome:
    """For a device that prints unasked. It never catches up in a burst."""

    def __init__(self) -> None:
        self._due_s = 0.0

    def due(self, t_s: float, period_s: float) -> bool:
        """True once in each period."""
        if t_s < self._due_s - 1e-9:
            return False
        self._due_s = max(self._due_s + period_s, t_s)
        return True
