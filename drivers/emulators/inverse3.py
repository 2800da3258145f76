"""An Inverse3 in cursor force control. A force stays until it is replaced."""

import struct
from math import hypot, isfinite

from drivers.base import ZERO, Device
from drivers.emulators.base import Emulator
from drivers.inverse3 import AWAKE, FORCE, IDENTITY, STATE, WAKE

_NO_ID = 0  # So that a profile made here can never be taken for a real unit's.
_FORCE_BYTES = 13


class Inverse3Emulator(Emulator):
    def __init__(self, hand: Device) -> None:
        super().__init__(hand)
        self._data = b""
        self._awake = False

    def receive(self, t_s: float, data: bytes) -> bytes:
        self._data += data
        reply = b""
        while self._data:
            size = _FORCE_BYTES if self._data.startswith(FORCE) else 1
            if len(self._data) < size:
                break
            message = self._data[:size]
            self._data = self._data[size:]
            if message == WAKE:
                self._awake = True
                self._push(t_s, ZERO)
                reply += IDENTITY.pack(AWAKE, _NO_ID, 4, 7, 1, b"Farhand emulator")
            elif size == _FORCE_BYTES and self._awake:
                force_n = struct.unpack("<3f", message[1:])
                self._push(t_s, force_n if isfinite(hypot(*force_n)) else ZERO)
                sample = self._sense(t_s)
                reply += STATE + struct.pack("<6f", *sample.position_m, *sample.velocity_m_s)
        return reply
