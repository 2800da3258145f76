"""A port with an emulator behind it, in virtual time: no scheduler can disturb what is measured through it."""

from drivers.emulators.base import Emulator
from drivers.port import Port
from drivers.ports import LOCK_STEP

STEP_S = 0.001


class LockstepPort(Port):
    """Each answer comes at the next millisecond, with the position at that moment. So the link adds no delay."""

    def __init__(self, emulator: Emulator) -> None:
        super().__init__(LOCK_STEP, 1_000_000)
        self.emulator = emulator
        self.steps = 0
        emulator.answer_after_s = STEP_S
        self._on_the_way = b""
        self._arrived = b""

    def now_s(self) -> float:
        return self.steps * STEP_S

    def wait(self, timeout_s: float = STEP_S) -> None:
        self._arrived += self._on_the_way + self.emulator.receive(self.now_s(), b"")
        self._on_the_way = b""
        self.steps += 1

    def close(self) -> None:
        pass

    def _read(self) -> bytes:
        data = self._arrived
        self._arrived = b""
        return data

    def _write(self, data: bytes) -> int:
        self._on_the_way += self.emulator.receive(self.now_s(), data)
        return len(data)
