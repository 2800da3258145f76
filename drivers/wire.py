"""Farhand's serial protocol, both ends. docs/serial-protocol.md is its specification."""

import struct
import zlib
from collections.abc import Callable
from typing import NamedTuple

from cobs import cobs

VERSION = 1
SEQUENCE_PERIOD = 2**16
CLOCK_PERIOD_US = 2**32
_HELLO = 0x01
_FORCE = 0x02
_INFO = 0x81
_STATE = 0x82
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


# Both ends run this cold, once a millisecond, so the two common messages take as few steps as they can.
_FORCES = [struct.Struct(f"<BH?{count}f") for count in range(_LONGEST_FRAME // 4)]
_STATES = [struct.Struct(f"<BHI?B{count}f") for count in range(_LONGEST_FRAME // 4)]
_INFO_FIELDS = struct.Struct("<BB?Hf")  # Between the kind and the serial number.
_CRC = struct.Struct("<I")
_CRC_RESIDUE = 0x2144DF1C  # The CRC of any body followed by its own.
_LAYOUTS = {  # By kind and length.
    (kind, layout.size + _CRC.size): layout
    for kind, layouts in ((_FORCE, _FORCES), (_STATE, _STATES))
    for layout in layouts
}
_made = tuple.__new__  # Quicker than a named tuple's own constructor.


def encode(message: Message) -> bytes:
    """A whole frame."""
    if isinstance(message, Force):
        return force_frame(*message)
    if isinstance(message, State):
        return state_frame(*message)
    if isinstance(message, Hello):
        return _framed(bytes([_HELLO, message.version]))
    *fields, serial_number = message
    return _framed(bytes([_INFO]) + _INFO_FIELDS.pack(*fields) + serial_number.encode("ascii"))


def force_frame(sequence: int, enable: bool, force_n: tuple[float, ...]) -> bytes:
    return _framed(_FORCES[len(force_n)].pack(_FORCE, sequence, enable, *force_n))


def state_frame(sequence: int, time_us: int, tripped: bool, buttons: int, values: tuple[float, ...]) -> bytes:
    return _framed(_STATES[len(values)].pack(_STATE, sequence, time_us, tripped, buttons, *values))


def _framed(body: bytes) -> bytes:
    """The leading zero ends any rubbish before the frame, so that it costs no good frame."""
    return b"\0" + cobs.encode(body + _CRC.pack(zlib.crc32(body))) + b"\0"


class Decoder:
    """Finds the messages in a stream of bytes, however it is cut up or damaged."""

    def __init__(self, damaged: Callable[[bytes], None] = lambda frame: None) -> None:
        self._damaged = damaged
        self._partial = b""

    def feed(self, data: bytes) -> list[Message]:
        """The messages that these bytes complete. A frame that makes no sense goes to `damaged`."""
        frames = (self._partial + data).split(b"\0")
        self._partial = frames.pop()[: _LONGEST_FRAME + 1]  # Enough to know that it is too long.
        messages = []
        for frame in frames:
            try:
                if frame:
                    messages.append(_decode(frame))
            except (cobs.DecodeError, struct.error, ValueError):
                self._damaged(frame)
        return messages


def _decode(frame: bytes) -> Message:
    data = cobs.decode(frame)
    if len(frame) > _LONGEST_FRAME or zlib.crc32(data) != _CRC_RESIDUE:
        raise ValueError("damaged frame")
    if layout := _LAYOUTS.get((data[0], len(data))):
        fields = layout.unpack_from(data)
        if data[0] == _STATE:
            return _made(State, (fields[1], fields[2], fields[3], fields[4], fields[5:]))
        return _made(Force, (fields[1], fields[2], fields[3:]))
    body = data[1 : -_CRC.size]
    if data[0] == _INFO:
        serial_number = body[_INFO_FIELDS.size :].decode("ascii")
        return Info._make((*_INFO_FIELDS.unpack_from(body), serial_number))
    if data[0] == _HELLO:
        return Hello(*struct.unpack("<B", body))
    raise ValueError("unknown message")
