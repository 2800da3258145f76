"""Farhand's serial protocol, both ends. docs/serial-protocol.md is its specification."""

import struct
import zlib
from collections.abc import Callable
from typing import NamedTuple

from cobs import cobs

VERSION = 1
_HELLO, _FORCE, _INFO, _STATE = 0x01, 0x02, 0x81, 0x82
_LONGEST_FRAME = 80


class Hello(NamedTuple):
    version: int = VERSION


class Force(NamedTuple):
    sequence: int
    enable: bool
    force_n: tuple[float, ...]


class Info(NamedTuple):
    version: int
    axes: int
    has_orientation: bool
    watchdog_ms: int
    max_force_n: float
    serial_number: str


class State(NamedTuple):
    sequence: int  # Of the Force that this answers.
    time_us: int
    watchdog_tripped: bool
    buttons: int
    values: tuple[float, ...]  # Position on each axis, then any orientation.


Message = Hello | Force | Info | State


def encode(message: Message) -> bytes:
    match message:
        case Hello():
            body = struct.pack("<BB", _HELLO, message.version)
        case Force():
            body = struct.pack(f"<BH?{len(message.force_n)}f", _FORCE, *message[:2], *message.force_n)
        case Info():
            body = struct.pack("<BBB?Hf", _INFO, *message[:5]) + message.serial_number.encode("ascii")
        case State():
            body = struct.pack(f"<BHI?B{len(message.values)}f", _STATE, *message[:4], *message.values)
    # The leading zero ends any rubbish before the frame, so that it costs no good frame.
    return b"\0" + cobs.encode(body + struct.pack("<I", zlib.crc32(body))) + b"\0"


class Decoder:
    """Finds the messages in a stream of bytes, however it is cut up or damaged."""

    def __init__(self, damaged: Callable[[bytes], None] = lambda frame: None) -> None:
        self._damaged = damaged
        self._partial = b""

    def feed(self, data: bytes) -> list[Message]:
        *frames, partial = (self._partial + data).split(b"\0")
        self._partial = partial[: _LONGEST_FRAME + 1]  # Enough to know that it is too long.
        messages = []
        for frame in filter(None, frames):
            try:
                messages.append(_decode(frame))
            except (cobs.DecodeError, struct.error, ValueError):
                self._damaged(frame)
        return messages


def _decode(frame: bytes) -> Message:
    data = cobs.decode(frame)
    body, checksum = data[:-4], int.from_bytes(data[-4:], "little")
    if not body or len(frame) > _LONGEST_FRAME or zlib.crc32(body) != checksum:
        raise ValueError("damaged frame")
    if body[0] == _STATE:
        sequence, time_us, tripped, buttons = struct.unpack_from("<HI?B", body, 1)
        return State(sequence, time_us, tripped, buttons, _floats(body[9:]))
    if body[0] == _FORCE:
        sequence, enable = struct.unpack_from("<H?", body, 1)
        return Force(sequence, enable, _floats(body[4:]))
    if body[0] == _INFO:
        return Info._make((*struct.unpack_from("<BB?Hf", body, 1), body[10:].decode("ascii")))
    if body[0] == _HELLO:
        return Hello(*struct.unpack("<B", body[1:]))
    raise ValueError("unknown message")


def _floats(data: bytes) -> tuple[float, ...]:
    return struct.unpack(f"<{len(data) // 4}f", data)
