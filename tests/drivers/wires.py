"""Ports and hands for testing drivers in virtual time."""

import threading
from contextlib import contextmanager

import numpy as np

from console.engine.devices import open_driver
from console.engine.emulation import connect_to
from console.settings.device import DeviceSettings
from console.settings.emulator import FreeEmulator
from drivers import wire
from drivers.base import ZERO, Device, Sample
from drivers.emulators import EMULATORS, Emulator
from drivers.emulators.lockstep import LockstepPort
from drivers.virtual_port import open_port, serve


class Posed(Device):
    """A hand that is wherever the test puts it."""

    def __init__(self, position_m=ZERO):
        self.position_m = position_m

    def read(self, t_s):
        return Sample(self.position_m, ZERO)


class Transcript(Emulator):
    """Pairs of what the driver must send and what it then gets. With None to send, the device speaks unasked."""

    def __init__(self, *script):
        super().__init__(Posed())
        self.script = list(script)

    def receive(self, t_s, data):
        if data:
            assert self.script, f"sent {data!r} after the end"
            assert data == self.script[0][0]
        elif not self.script or self.script[0][0] is not None:
            return b""
        return self.script.pop(0)[1]


class Wire(LockstepPort):
    """It can spoil or hold back what the device sends, and refuse what the host sends."""

    times_out = False  # As on Windows, a write that finds no room does not say how much of it went.

    def __init__(self, emulator):
        super().__init__(emulator)
        self.spoil, self.held, self.room, self.sent = lambda data: data, False, 10**9, b""

    def _read(self):
        return b"" if self.held else self.spoil(super()._read())

    def _write(self, data):
        taken = data[: self.room]
        self.room, self.sent = self.room - len(taken), self.sent[-8000:] + taken
        count = super()._write(taken) if taken else 0
        if self.times_out and not self.room:
            raise TimeoutError
        return count

    def discard_output(self):
        super().discard_output()
        self.room = 10**9


def connect(driver, hand=None, ticks=600, **options):
    """A driver on its emulator, once a Haply's handle has left home."""
    port = Wire(EMULATORS[driver](hand or Posed(), **options))
    settings = DeviceSettings(**connect_to(FreeEmulator(driver=driver), port.emulator, "wire"))
    device = open_driver(settings, {"port": port})
    exchange(device, ticks)
    return device, port


def exchange(device, ticks=1, force_n=ZERO, armed=False):
    """Returns the last tick's sample."""
    port = getattr(device, "device", device).port
    for _ in range(ticks):
        device.write(port.now_s(), force_n, armed)
        port.wait()
        sample = device.read(port.now_s())
    return sample


def damage(data, random, share=0.01):
    """Each byte has this chance of being changed, dropped, or having another put before it."""
    hits = np.flatnonzero(random.random(len(data)) < share)
    data = bytearray(data)
    for at in hits[::-1]:
        other = bytes([data[at] ^ random.integers(1, 256)])
        data[at : at + 1] = (other, b"", bytes([random.integers(256), data[at]]))[random.integers(3)]
    return bytes(data)


def damaged_stream(frames):
    """The states that were sent, those that got through untouched, and the bytes that arrived."""
    random = np.random.default_rng(1)
    positions_m = random.uniform(-0.1, 0.1, (frames, 3)).astype(np.float32).tolist()
    sent = [wire.State(i & 0xFFFF, 1000 * i, False, i & 7, tuple(values)) for i, values in enumerate(positions_m)]
    arrived = [damage(wire.encode(state), random) for state in sent]
    return (
        sent,
        [state for state, data in zip(sent, arrived, strict=True) if data == wire.encode(state)],
        b"".join(arrived),
    )


@contextmanager
def served(driver, hand=None, tcp=False):
    """An emulator on a real port, in a thread."""
    port, emulator, running = open_port(tcp), EMULATORS[driver](hand or Posed()), [True]
    thread = threading.Thread(target=serve, args=(port, emulator.receive, lambda: running[0]))
    thread.start()
    try:
        yield port.name, emulator
    finally:
        running[0] = False
        thread.join()
        port.close()
