"""Packets as bytes. docs/wire-format.md describes the format.

After the header comes a bit for each number in the packet, in the order of the record's fields, and then each number
that is not zero. So what is not in use, such as a plan or a second surface, costs only its bits.
"""

import ctypes
import struct
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from console.core.compiled import Doubles, Flags, Floats, Record, Words, kernel, pointer
from console.protocol.packets import LARGEST, MOST_ORDERS, MOST_SURFACES, CommandPacket, FeedbackPacket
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
_WIRE_BYTES = HEADER.size + 9 * _MOST_NUMBERS + MOST_TEXT_BYTES  # More than the longest packet.
_FLAG, _COUNT, _SINGLE, _DOUBLE = range(4)  # They take 0, 1, 1 and 2 words. A flag is only its bit.

# Clock readings and running totals need all their digits, and a predictor differentiates the commanded position.
_PRECISE = ("echo_sent_s", "playing_s", "time_s", "transit_s", "hold_s", "payload", "goal.position_m")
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
        yield Number(path, offset, form, -LARGEST if highest is None else 0, highest or LARGEST)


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
    tag: int
    most_text_bytes: int
    # The same memory, read as each type.
    wire_words: Words
    wire_floats: Floats
    packet_bytes: Flags
    packet_words: Words
    packet_doubles: Doubles
    draft_bytes: Flags  # A packet is decoded here first, so that a bad one changes nothing.
    draft_words: Words
    draft_doubles: Doubles

    __slots__ = ("draft", "wire")  # `wire` has a packet's bytes, on their way out or in.

    def __init__(self, packet: CommandPacket | FeedbackPacket, arms: int) -> None:
        kind: Any = type(packet)
        end = kind.arms.offset + arms * ctypes.sizeof(packet.arms[0])
        sent = [number for number in numbers(kind) if 4 * _STAMP_WORDS <= number.offset < end]
        self.slots[: len(sent)] = [_Slot(*number[1:]) for number in sent]
        self.count = len(sent)
        self.record_words = end // 4
        self.tag = int.from_bytes(b"F" + _KINDS[kind] + bytes([VERSION, arms]), "little")
        self.most_text_bytes = MOST_TEXT_BYTES if kind is CommandPacket else 0
        self.wire = memoryview(bytearray(_WIRE_BYTES))
        self.wire_words = pointer(Words, self.wire)
        self.wire_floats = pointer(Floats, self.wire)
        self.packet_bytes = pointer(Flags, packet.memory())
        self.packet_words = pointer(Words, packet.memory())
        self.packet_doubles = pointer(Doubles, packet.memory())
        self.draft = kind()
        draft = self.draft.memory()
        self.draft_bytes = pointer(Flags, draft)
        self.draft_words = pointer(Words, draft)
        self.draft_doubles = pointer(Doubles, draft)

    @kernel
    def pack(self) -> int:
        """Puts the packet on `wire`, and returns its size in bytes."""
        wire = self.wire_words
        words = self.packet_words
        floats = self.wire_floats
        flags = self.packet_bytes
        doubles = self.packet_doubles
        wire[0] = self.tag
        for i in range(_STAMP_WORDS):
            wire[1 + i] = words[i]
        at = self._first_value()
        for group in range(at - _HEADER_WORDS):
            bits = 0
            first = _BITS * group
            for bit in range(min(_BITS, self.count - first)):
                slot = self.slots[first + bit]
                offset = slot.offset
                if slot.form == _FLAG:
                    bits |= (flags[offset] != 0) << bit
                    continue
                if slot.form == _COUNT:
                    if not words[offset >> 2]:
                        continue
                    wire[at] = words[offset >> 2]
                elif doubles[offset >> 3] == 0:
                    continue
                elif slot.form == _SINGLE:
                    floats[at] = doubles[offset >> 3]
                else:
                    wire[at] = words[offset >> 2]
                    at += 1
                    wire[at] = words[(offset >> 2) + 1]
                at += 1
                bits |= 1 << bit
            wire[_HEADER_WORDS + group] = bits
        return 4 * at

    @kernel
    def unpack(self, size: int) -> int:
        """Reads that many bytes of `wire` into the draft. Returns how many the packet took, before any text.

        That is 0 unless it is a whole, sound packet of this kind and version.
        """
        wire = self.wire_words
        words = self.draft_words
        at = self._first_value()
        if not 4 * at <= size <= _WIRE_BYTES or wire[0] != self.tag:
            return 0
        for i in range(self.record_words):
            words[i] = 0
        for i in range(_STAMP_WORDS):
            words[i] = wire[1 + i]
        for group in range(at - _HEADER_WORDS):
            bits = int(wire[_HEADER_WORDS + group])
            i = _BITS * group
            while bits:
                if bits & 1:
                    at = self._take(i, at)
                    if not 0 < 4 * at <= size:
                        return 0
                bits >>= 1
                i += 1
        sound = size - 4 * at <= self.most_text_bytes and abs(self.draft_doubles[1]) <= LARGEST
        return 4 * at if sound else 0

    @kernel
    def stamp(self) -> tuple[float, float]:
        """The draft's sequence number and time."""
        return self.draft_words[0] + 2.0**_BITS * self.draft_words[1], self.draft_doubles[1]

    @kernel
    def keep(self) -> None:
        """Makes the draft the packet."""
        packet = self.packet_words
        draft = self.draft_words
        for i in range(self.record_words):
            packet[i] = draft[i]

    @kernel
    def _first_value(self) -> int:
        return _HEADER_WORDS + (self.count + _BITS - 1) // _BITS

    @kernel
    def _take(self, index: int, at: int) -> int:
        """Copies one number from the wire to the draft. Returns where the next starts, or 0 if it is out of range."""
        if index >= self.count:
            return 0
        slot = self.slots[index]
        wire = self.wire_words
        if slot.form == _FLAG:
            self.draft_bytes[slot.offset] = 1
            return at
        if slot.form == _COUNT:
            self.draft_words[slot.offset >> 2] = wire[at]
            return at + 1 if wire[at] <= slot.high else 0
        if slot.form == _SINGLE:
            self.draft_doubles[slot.offset >> 3] = self.wire_floats[at]
        else:
            self.draft_words[slot.offset >> 2] = wire[at]
            at += 1
            self.draft_words[(slot.offset >> 2) + 1] = wire[at]
        return at + 1 if slot.low <= self.draft_doubles[slot.offset >> 3] <= slot.high else 0
