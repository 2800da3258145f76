"""Packets as bytes. docs/wire-format.md describes the format.

After the header comes a bit for each number in the packet, in the order of the record's fields, and then each number
that is not zero. So what is not in use, such as a plan or a second surface, costs only its bits.
"""

import ctypes
import struct
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from console.core.compiled import Doubles, Flags, Floats, Record, Words, kernel, pointer, ready
from console.protocol.packets import MOST_ORDERS, MOST_SURFACES, CommandPacket, FeedbackPacket
from console.protocol.signals import MOST_BLOCKS
from console.protocol.states import Fault, SlaveMode

VERSION = 1  # Raise it for any change to a packet's fields, or to the tables below.
HEADER = struct.Struct("<4sQd")  # The tag, the sequence number and the sender's stamp.
MOST_TEXT_BYTES = 8192  # After a command.

_KINDS = {CommandPacket: b"C", FeedbackPacket: b"F"}
_HEADER_WORDS = HEADER.size // 4
_STAMP_WORDS = 4  # The sequence number and the stamp, with which every packet's record starts.
_BITS = 32
_MOST_NUMBERS = 320
_FLAG, _COUNT, _SINGLE, _DOUBLE = range(4)
_WORDS = (0, 1, 1, 2)  # That each of those takes. A flag is only its bit.

# Clock readings and running totals need all their digits, and a predictor differentiates the commanded position.
_PRECISE = ("echo_sent_s", "playing_s", "time_s", "transit_s", "hold_s", "payload", "goal.position_m")
_LARGEST = 1e12
_LAST_ACTION = 3
_LAST_PLAN_STATE = 5
# These index arrays and tables, so a wrong one must not get in.
_HIGHEST = {
    "mode": max(SlaveMode),
    "fault": max(Fault),
    "surface_count": MOST_SURFACES,
    "plan.count": MOST_ORDERS,
    "plan.done": MOST_ORDERS,
    "plan.state": _LAST_PLAN_STATE,
    "action": _LAST_ACTION,
    "task_state.held": MOST_BLOCKS,
}


class Number(NamedTuple):
    """One number of a packet."""

    path: str  # Such as ".arms.goal.position_m".
    offset: int  # In the record's bytes.
    form: int
    low: float
    high: float


def numbers(kind: Any, path: str = "", offset: int = 0) -> Iterator[Number]:
    """Those of a ctypes structure, array or scalar, in order."""
    if issubclass(kind, ctypes.Structure):
        for name, field, *_ in kind._fields_:
            yield from numbers(field, f"{path}.{name}", offset + getattr(kind, name).offset)
    elif issubclass(kind, ctypes.Array):
        item: Any = kind._type_
        for i in range(kind._length_):
            yield from numbers(item, path, offset + i * ctypes.sizeof(item))
    else:
        precise = path.endswith(tuple(f".{name}" for name in _PRECISE))
        form = {ctypes.c_bool: _FLAG, ctypes.c_int64: _COUNT}.get(kind, _DOUBLE if precise else _SINGLE)
        highest = next((value for name, value in _HIGHEST.items() if path.endswith(f".{name}")), None)
        yield Number(path, offset, form, -_LARGEST if highest is None else 0, highest or _LARGEST)


class _Slot(Record):
    offset: int
    form: int
    low: float
    high: float


class Codec(Record):
    """Encodes from one packet, or decodes into it. Each site has one for each direction."""

    slots: Annotated[list[_Slot], _MOST_NUMBERS]
    count: int
    record_words: int
    # The same memory, read as each type.
    wire_words: Words
    wire_floats: Floats
    packet_bytes: Flags
    packet_words: Words
    packet_doubles: Doubles
    draft_bytes: Flags  # A packet is decoded here first, so that a bad one changes nothing.
    draft_words: Words
    draft_doubles: Doubles

    __slots__ = ("tag", "text")

    def __init__(self, packet: CommandPacket | FeedbackPacket, arms: int) -> None:
        kind: Any = type(packet)
        end = kind.arms.offset + arms * ctypes.sizeof(packet.arms[0])
        sent = [number for number in numbers(kind) if 4 * _STAMP_WORDS <= number.offset < end]
        self.slots[: len(sent)] = [_Slot(*number[1:]) for number in sent]
        self.count = len(sent)
        self.record_words = end // 4
        self.tag = b"F" + _KINDS[kind] + bytes([VERSION, arms])
        self.text = b""  # What followed the newest packet that was decoded.
        self._most_text_bytes = MOST_TEXT_BYTES if kind is CommandPacket else 0
        self._wire = memoryview(bytearray(HEADER.size + 9 * _MOST_NUMBERS + MOST_TEXT_BYTES))
        self._wire[:4] = self.tag
        self.wire_words = pointer(Words, self._wire)
        self.wire_floats = pointer(Floats, self._wire)
        self.packet_bytes = pointer(Flags, packet.memory())
        self.packet_words = pointer(Words, packet.memory())
        self.packet_doubles = pointer(Doubles, packet.memory())
        draft = kind().memory()
        self.draft_bytes = pointer(Flags, draft)
        self.draft_words = pointer(Words, draft)
        self.draft_doubles = pointer(Doubles, draft)
        self._write = ready(self._pack)
        self._read = ready(self._unpack)

    def encode(self) -> bytes:
        return self._wire[: self._write()].tobytes()

    def decode(self, data: bytes) -> bool:
        """Returns whether it was a whole, sound packet of this kind and version. If not, nothing has changed."""
        size = len(data)
        if size > len(self._wire) or not data.startswith(self.tag):
            return False
        self._wire[:size] = data
        used = self._read(size, self._most_text_bytes)
        if used:
            self.text = data[used:]
        return used > 0

    @kernel
    def _first_value(self) -> int:
        return _HEADER_WORDS + (self.count + _BITS - 1) // _BITS

    @kernel
    def _pack(self) -> int:
        """Returns the size in bytes."""
        wire = self.wire_words
        words = self.packet_words
        for i in range(_STAMP_WORDS):
            wire[1 + i] = words[i]
        at = self._first_value()
        for i in range(_HEADER_WORDS, at):
            wire[i] = 0
        for i in range(self.count):
            offset = self.slots[i].offset
            form = self.slots[i].form
            if form == _FLAG:
                if not self.packet_bytes[offset]:
                    continue
            elif form == _COUNT:
                if not words[offset >> 2]:
                    continue
                wire[at] = words[offset >> 2]
            elif self.packet_doubles[offset >> 3] == 0:
                continue
            elif form == _SINGLE:
                self.wire_floats[at] = self.packet_doubles[offset >> 3]
            else:
                wire[at] = words[offset >> 2]
                wire[at + 1] = words[(offset >> 2) + 1]
            at += _WORDS[form]
            wire[_HEADER_WORDS + i // _BITS] |= 1 << i % _BITS
        return 4 * at

    @kernel
    def _unpack(self, size: int, most_text_bytes: int) -> int:
        """Returns how many bytes the packet took, or 0 if it is refused."""
        wire = self.wire_words
        words = self.draft_words
        at = self._first_value()
        if 4 * at > size:
            return 0
        for i in range(self.record_words):
            words[i] = 0
        for i in range(_STAMP_WORDS):
            words[i] = wire[1 + i]
        for i in range(_BITS * (at - _HEADER_WORDS)):
            if not wire[_HEADER_WORDS + i // _BITS] >> i % _BITS & 1:
                continue
            if i >= self.count or 4 * (at + _WORDS[self.slots[i].form]) > size or not self._take(self.slots[i], at):
                return 0
            at += _WORDS[self.slots[i].form]
        if size - 4 * at > most_text_bytes or not abs(self.draft_doubles[1]) <= _LARGEST:
            return 0
        for i in range(self.record_words):
            self.packet_words[i] = words[i]
        return 4 * at

    @kernel
    def _take(self, slot: _Slot, at: int) -> bool:
        """Copies one number from the wire to the draft, and returns whether it is in range."""
        if slot.form == _FLAG:
            self.draft_bytes[slot.offset] = 1
            return True
        if slot.form == _COUNT:
            self.draft_words[slot.offset >> 2] = self.wire_words[at]
            return self.wire_words[at] <= slot.high
        if slot.form == _SINGLE:
            self.draft_doubles[slot.offset >> 3] = self.wire_floats[at]
        else:
            self.draft_words[slot.offset >> 2] = self.wire_words[at]
            self.draft_words[(slot.offset >> 2) + 1] = self.wire_words[at + 1]
        return slot.low <= self.draft_doubles[slot.offset >> 3] <= slot.high
