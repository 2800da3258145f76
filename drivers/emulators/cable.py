"""A cable that can be pulled or made noisy, to show what a driver and a watchdog do then."""

from collections.abc import Sequence
from random import Random

from drivers.emulators.base import Emulator
from drivers.emulators.handle import CUT, NOISY

_DAMAGED_SHARE = 0.001  # Of the bytes from the device.


class Cable:
    def __init__(self, emulator: Emulator, board: Sequence[float]) -> None:
        self._emulator = emulator
        self._board = board
        self._random = Random(1)

    def receive(self, t_s: float, data: bytes) -> bytes:
        if self._board[CUT]:
            self._emulator.receive(t_s, b"")  # It still has power, and its clock runs.
            return b""
        reply = self._emulator.receive(t_s, data)
        return bytes(map(self._garbled, reply)) if self._board[NOISY] else reply

    def _garbled(self, byte: int) -> int:
        return byte ^ (1 << self._random.randrange(8)) if self._random.random() < _DAMAGED_SHARE else byte
