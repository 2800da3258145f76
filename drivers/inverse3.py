"""Haply's Inverse3, after Haply's clients: no specification is published. Tried only on the emulator."""

import struct
from math import hypot

from drivers.base import Vec
from drivers.polled import PacketDriver

WAKE = b"\x0a"
AWAKE = b"\x0b"
FORCE = b"\x2a"
STATE = b"\x2b"
IDENTITY = struct.Struct("<cH3B16s")
_REACH_M = 1.0


class Inverse3(PacketDriver):
    """The device does its own kinematics: it takes a force in newtons, and answers with a position in metres."""

    protocol = "the Inverse3's protocol"
    header = STATE
    answer_bytes = 25
    padding = WAKE * 12  # A whole command by itself, and next to nothing as the high byte of a force.

    def _connect(self) -> None:
        # Older firmware puts an orientation where the UUID is, so the id alone names the unit.
        number = self._ask(WAKE, _device_id, every_s=0.5)
        self.serial_number = f"{number:04X}" if number else ""

    def _position(self, body: bytes) -> Vec | None:
        x, y, z = struct.unpack_from("<3f", body)
        return (x, y, z) if hypot(x, y, z) < _REACH_M else None

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        return FORCE + struct.pack("<3f", *force_n)


def _device_id(data: bytes) -> int | None:
    if len(data) != IDENTITY.size or not data.startswith(AWAKE):
        return None
    _, number, *_ = IDENTITY.unpack(data)
    return number
