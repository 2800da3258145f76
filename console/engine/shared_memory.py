"""Memory that the servo process and its client share. Neither ever waits for the other here."""

import ctypes
from multiprocessing.sharedctypes import RawArray, RawValue

from console.protocol.signals import layout

RING_ROWS = 20_000
ROW_BYTES = 8 * layout(0).width  # With one arm.
_MARGIN_ROWS = 1000  # The writer may be about to reuse these while they are copied.


class Flags(ctypes.Structure):
    _fields_ = (
        ("rows", ctypes.c_uint64),  # Written so far.
        ("stops", ctypes.c_uint64),  # Asked for so far.
        ("releases", ctypes.c_uint64),  # The same for force off.
        ("recordings", ctypes.c_uint64),  # Begun in the middle of a run.
        ("beats", ctypes.c_uint64),  # Of the window's heart...
        ("beats_for", ctypes.c_uint64),  # ...and the number of the run that it is showing.
        ("freezes", ctypes.c_uint64),  # Of the view, that the robot has waited out...
        ("frozen_s", ctypes.c_double),  # ...and how long the last one was.
        ("pointer_m", ctypes.c_double * 3),
        ("buttons", ctypes.c_int64),
    )


class Shared:
    def __init__(self) -> None:
        self.flags = RawValue(Flags)
        self._ring = RawArray(ctypes.c_ubyte, RING_ROWS * ROW_BYTES)

    def put(self, row: bytes) -> None:
        ctypes.memmove(ctypes.addressof(self._ring) + self.flags.rows % RING_ROWS * ROW_BYTES, row, ROW_BYTES)
        self.flags.rows += 1

    def get(self, first: int, end: int) -> tuple[bytes, int]:
        """These rows, and how many of the oldest are missing because they have been written over."""
        start = min(max(first, self.flags.rows - RING_ROWS + _MARGIN_ROWS), end)
        ring = memoryview(self._ring)
        at = start % RING_ROWS * ROW_BYTES
        size = (end - start) * ROW_BYTES
        data = ring[at : at + size].tobytes() + ring[: max(at + size - len(ring), 0)].tobytes()
        spoiled = min(max(self.flags.rows + 1 - RING_ROWS - start, 0), end - start)  # If we stalled in the copy.
        return data[spoiled * ROW_BYTES :], start + spoiled - first
