import ctypes
import hashlib
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.link.receiver import Receiver
from console.link.sender import Sender
from console.protocol import codec
from console.protocol.codec import HEADER, numbers
from console.protocol.packets import CommandPacket, FeedbackPacket

KINDS = (CommandPacket, FeedbackPacket)
FORMATS = ("?", "q", "d", "d")  # Of each form in a record...
ON_THE_WIRE = ("", "I", "f", "d")  # ...and in a packet.


class End:
    """Sends that packet, and takes any sound one into it."""

    def __init__(self, packet, arms):
        self.packet, self.arms = packet, arms

    def encode(self):
        return Sender(self.packet, self.arms, 1000).due(0.0)

    def decode(self, data):
        self.receiver = Receiver(self.packet, self.arms)
        self.receiver.step(0.0, [data])
        return not self.receiver.signals.refused


def fields(kind, arms):
    end = kind.arms.offset + arms * ctypes.sizeof(kind().arms[0])
    return [number for number in numbers(kind) if 16 <= number.offset < end]


def filled(kind, arms, seed, share=0.5):
    """A packet with random numbers in range, and those numbers."""
    random = np.random.default_rng(seed)
    packet = kind(sequence=int(random.integers(1, 2**52)), sent_s=random.uniform(0, 2e9))
    values = []
    for number in fields(kind, arms):
        value = random.uniform(max(number.low, -1000), min(number.high, 1000)) * (random.random() < share)
        value = (bool(value), int(abs(value)), float(np.float32(value)), value)[number.form]
        struct.pack_into(FORMATS[number.form], packet.memory(), number.offset, value)
        values.append(value)
    return packet, values


def by_the_manual(kind, arms, packet, values):
    """docs/wire-format.md, followed with the struct module."""
    tag = b"F" + kind.__name__[0].encode() + bytes([1, arms])
    bits = sum(1 << i for i, value in enumerate(values) if value).to_bytes(4 * -(-len(values) // 32), "little")
    sent = [(ON_THE_WIRE[number.form], value) for number, value in zip(fields(kind, arms), values, strict=True)]
    body = b"".join(struct.pack(f"<{form}", value) for form, value in sent if form and value)
    return struct.pack("<4sQd", tag, packet.sequence, packet.sent_s) + bits + body


@given(st.sampled_from(KINDS), st.integers(1, 2), st.integers(0, 10**6), st.sampled_from([0, 0.1, 0.5, 1]))
def test_a_packet_is_laid_out_as_documented_and_comes_back_whole(kind, arms, seed, share):
    packet, values = filled(kind, arms, seed, share)
    data = End(packet, arms).encode()
    assert data == by_the_manual(kind, arms, packet, values)
    received, _ = filled(kind, arms, seed + 1)
    assert End(received, arms).decode(data)
    assert np.array_equal(np.frombuffer(received.memory()) + 0.0, np.frombuffer(packet.memory()) + 0.0)


@given(st.sampled_from(KINDS), st.integers(0, 10**6), st.data())
def test_damage_is_refused_and_changes_nothing_or_else_leaves_every_number_in_range(kind, seed, draw):
    data = bytearray(End(filled(kind, 1, seed)[0], 1).encode())
    for _ in range(draw.draw(st.integers(1, 6))):
        data[draw.draw(st.integers(0, len(data) - 1))] = draw.draw(st.sampled_from([0, 0x7F, 0x80, 0xFF]))
    received, _ = filled(kind, 1, 0)
    before = bytes(received.memory())
    if not End(received, 1).decode(bytes(data)):
        assert bytes(received.memory()) == before
    for number in fields(kind, 1):
        assert (
            number.low <= struct.unpack_from(FORMATS[number.form], received.memory(), number.offset)[0] <= number.high
        )


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_packet_is_refused_at_every_length(kind):
    data = End(filled(kind, 1, 3)[0], 1).encode()
    decoder = End(kind(), 1)
    assert [size for size in range(len(data) + 1) if decoder.decode(data[:size])] == [len(data)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda packet: setattr(packet.arms[0], "position_m", (np.nan, 0, 0)),
        lambda packet: setattr(packet.arms[0], "force_n", (0, 1e39, 0)),
        lambda packet: setattr(packet.arms[0], "surface_count", 4),
        lambda packet: setattr(packet.arms[0], "surface_count", -1),
        lambda packet: setattr(packet.task_state, "held", -3),
        lambda packet: setattr(packet, "fault", 99),
        lambda packet: setattr(packet, "sent_s", np.inf),
    ],
)
def test_a_number_out_of_range_is_refused(spoil):
    packet = FeedbackPacket()
    encoder, decoder = End(packet, 1), End(FeedbackPacket(), 1)
    assert decoder.decode(encoder.encode())
    spoil(packet)
    assert not decoder.decode(encoder.encode())


def test_another_kind_version_or_number_of_arms_is_refused_and_only_a_command_has_text():
    command, feedback = (End(kind(sequence=1), 1) for kind in KINDS)
    data = command.encode()
    assert not feedback.decode(data) and not End(CommandPacket(), 2).decode(data)
    assert not command.decode(data[:2] + b"\2" + data[3:])
    assert command.decode(data + b"{}") and command.receiver.text == b"{}"
    assert not command.decode(data + b" " * (codec.MOST_TEXT_BYTES + 1)) and not command.decode(bytes(10**6))
    assert not feedback.decode(feedback.encode() + b"{}")
    assert HEADER.unpack_from(data) == (b"FC\1\1", 1, 0.0)


def test_the_layout_is_that_of_its_version():
    """Once a version has been released, a new digest needs a new version."""
    layout = repr([(number.path, number.form) for kind in KINDS for number in numbers(kind)])
    assert (codec.VERSION, hashlib.sha256(layout.encode()).hexdigest()[:12]) == (1, "ca2b19f04a9e")
