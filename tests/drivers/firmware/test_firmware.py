"""The shipped firmware against the real driver: the sketch under simavr, and its core built for this computer."""

import ctypes
import shutil
import subprocess
from functools import partial
from math import copysign, inf, nan, radians
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.settings.device import DeviceSettings
from console.workflows.bench.bench import Bench
from console.workflows.bench.request import BenchRequest
from console.workflows.bench.settings import BenchSettings
from drivers import wire
from drivers.base import ForceCut
from drivers.emulators import Emulator
from drivers.emulators.handle import Handle
from drivers.emulators.lockstep import LockstepPort
from drivers.emulators.serial_device import SerialEmulator
from drivers.serial_device import SerialDevice
from resources import FOLDER
from tests.drivers.wires import Posed, exchange

HERE, SKETCH = Path(__file__).parent, FOLDER / "firmware/hapkit"
METRES_PER_COUNT = 0.090 * radians(0.01277)
FULL_DUTY_N = 0.03 * 0.074 / (0.090 * 0.005)


def built(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    library = tmp_path_factory.mktemp("core") / "core.so"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2", "-shared", "-fPIC"]
    built("cc", *strict, f"-I{SKETCH}", SKETCH / "farhand.c", HERE / "host.c", "-lm", "-o", library)
    return ctypes.CDLL(str(library))


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    if not (shutil.which("arduino-builder") and shutil.which("cc") and Path("/usr/include/simavr").is_dir()):
        pytest.skip("needs Debian's AVR tools; see docs/firmware.md")
    folder = tmp_path_factory.mktemp("sketch")
    output = built(
        *("arduino-builder", "-compile", "-fqbn", "arduino:avr:uno", "-warnings", "all", "-build-path", folder),
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder", "-tools", "/usr/bin"),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),  # Debian 12's compiler lacks it.
        SKETCH / "hapkit.ino",
    )
    assert not [line for line in output.splitlines() if "warning" in line and "hapkit" in line]
    built("cc", "-O2", "-shared", "-fPIC", HERE / "board.c", "-lsimavr", "-o", folder / "board.so")
    return ctypes.CDLL(str(folder / "board.so")), bytes(folder / "hapkit.ino.elf")


def millivolts(reading):
    return round((reading + 0.5) * 5000 / 1023)


class Hapkit(Emulator):
    """The simulated chip, wired to a handle: its wrapping sensor, and a torque that goes as the duty's square.

    At each wrap, the sketch first gets the readings that `swing` gives for the sensor's way from one end to the other.
    """

    def __init__(self, simulator, hand, swing=lambda start, end: [(start + end) // 2]):
        super().__init__(hand)
        self._swing, self._counts = swing, None
        self.board, elf = simulator
        assert self.board.board_open(elf) == 0
        self._sent, self._ran_s = ctypes.create_string_buffer(4096), -inf

    def receive(self, t_s, data):
        self.board.board_send(data, len(data))
        if t_s == self._ran_s:
            return b""
        self._ran_s, reply = t_s, b""
        for part in range(4):
            now_s = t_s + part * 0.00025
            counts = round(self._hand.read(now_s).position_m[0] / METRES_PER_COUNT + 490) % 980 + 20
            if self._counts is not None and abs(counts - self._counts) > 490:
                self.read_next(*self._swing(self._counts, counts), counts)
            self._counts = counts
            size = self.board.board_run(250, millivolts(counts), self._sent)
            assert size >= 0, "the chip crashed"
            reply += self._sent.raw[:size]
            duty = self.board.board_duty() / 255
            self._push(now_s + 0.00025, (copysign(duty**2, duty) * FULL_DUTY_N, 0.0, 0.0))
        return reply

    def read_next(self, *readings):
        self.board.board_readings((ctypes.c_int * len(readings))(*map(millivolts, readings)), len(readings))


def test_a_reading_in_the_middle_of_a_wrap_leaves_no_offset(simulator):
    hand = Posed((485 * METRES_PER_COUNT, 0.0, 0.0))  # It reads 995.
    device = SerialDevice(LockstepPort(hapkit := Hapkit(simulator, hand, lambda start, end: [995, 999, 510, 21])))
    assert exchange(device, 3).position_m[0] == 0
    hand.position_m = (495 * METRES_PER_COUNT, 0.0, 0.0)  # It reads 25.
    assert exchange(device, 3).position_m[0] == pytest.approx(10 * METRES_PER_COUNT)
    hapkit.read_next(25, 400, 700, 1000, 25)  # Interference, with no motion.
    assert exchange(device, 3).position_m[0] == pytest.approx(10 * METRES_PER_COUNT)


SWINGS = {
    "anywhere": lambda start, end, random: [random.randint(20, 999) for _ in range(random.randint(1, 3))],
    "a ramp": lambda start, end, random: [start + (end - start) * i // 6 for i in range(1, 6)],
    "a filter": lambda start, end, random: [round(end + (start - end) * 0.7**i) for i in range(1, 12)],
}


@pytest.mark.parametrize("swing", SWINGS)
def test_no_swing_of_the_sensor_loses_a_wrap(simulator, swing):
    hand, random = Posed(), Random(1)
    device = SerialDevice(LockstepPort(Hapkit(simulator, hand, partial(SWINGS[swing], random=random))))
    for counts in [*range(0, 470, 47), *(490 + side * random.randint(1, 30) for side in (1, -1) * 20)]:
        hand.position_m = (counts * METRES_PER_COUNT, 0.0, 0.0)
        assert exchange(device, 4).position_m[0] == pytest.approx(hand.position_m[0], abs=METRES_PER_COUNT)


def test_the_sketch_answers_every_millisecond_through_the_sensors_wraps(simulator):
    hand = Posed()
    device = SerialDevice(port := LockstepPort(Hapkit(simulator, hand)))
    assert (device.axes, device.watchdog_ms, device.max_force_n, device.serial_number) == (1, 50, 4, "")
    for position_m in [i * 0.0005 for i in (*range(100), *range(100, -100, -1))]:
        hand.position_m = (position_m, 0.0, 0.0)
        assert exchange(device).position_m[0] == pytest.approx(position_m, abs=METRES_PER_COUNT)
    for asked_n, given_n in ((1.0, 1.0), (-0.3, -0.3), (50.0, 4.0), (0.0, 0.0)):
        exchange(device, 2, (asked_n, 0.0, 0.0), True)
        assert port.emulator.force_n[0] == pytest.approx(given_n, rel=0.02)
    assert not any(port.traffic.counts.values())
    assert device.device_s == pytest.approx(port.now_s(), abs=0.002)


@pytest.mark.parametrize(("upset", "within_ms"), [("silence", 52), ("hang", 80), ("reset", 2), ("flood", 52)])
def test_the_motor_stops_by_itself_and_stays_stopped_until_armed_again(simulator, upset, within_ms):
    device = SerialDevice(port := LockstepPort(hapkit := Hapkit(simulator, Posed())))
    exchange(device, 5, (1.0, 0.0, 0.0), True)
    assert hapkit.force_n[0] > 0.9
    if upset in ("hang", "reset"):
        getattr(hapkit.board, f"board_{upset}")()
    for _ in range(within_ms):
        port.write(b"\x02\x55\x00" * 20) if upset == "flood" else None
        port.wait()
    assert hapkit.board.board_duty() == 0
    with pytest.raises(ForceCut):
        exchange(device, 30, (1.0, 0.0, 0.0), True)
    assert hapkit.board.board_duty() == 0
    exchange(device, 3)
    exchange(device, 3, (1.0, 0.0, 0.0), True)
    assert hapkit.force_n[0] > 0.9


def test_the_bench_passes_the_sketchs_watchdog(simulator, tmp_path):
    bench = Bench(DeviceSettings(), LockstepPort(Hapkit(simulator, Handle(friction_n=0.05))))
    outcome = bench.run(BenchRequest(["watchdog"], BenchSettings(), tmp_path, True)).tests["watchdog"]
    assert (outcome.problem, outcome.metrics) == ("", {"works": 1, "cut_after_ms": pytest.approx(50, abs=1.5)})


forces = st.sampled_from([nan, inf, -inf, 0.0]) | st.floats(-64, 64, width=32)
requests = st.builds(
    wire.Force, st.integers(0, 65535), st.booleans(), st.lists(forces, min_size=1, max_size=3).map(tuple)
)
inputs = (requests | st.just(wire.Hello())).map(wire.encode) | st.binary(max_size=300)


@given(st.integers(1, 3), st.booleans(), st.lists(st.tuples(st.sampled_from([1, 1, 30, 51]), inputs), max_size=30))
def test_the_core_does_byte_for_byte_what_the_emulator_does(core, axes, orientation, script):
    emulator = SerialEmulator(Posed((0.0, -0.25, 0.5)), axes, orientation)
    name, reply = ctypes.c_char_p(emulator.info.serial_number.encode()), ctypes.create_string_buffer(4096)
    core.host_begin(axes, orientation, ctypes.c_float(10), name)
    t_us = 2**32 - 60_000  # The clock wraps on the way.
    for step_ms, data in [(0, wire.encode(wire.Hello())), *script]:
        t_us += 1000 * step_ms
        values = (ctypes.c_float * 7)(0.0, -0.25, 0.5, 1, 0, 0, 0)
        size = core.host_receive(data, len(data), ctypes.c_uint32(t_us), values, reply)
        assert reply.raw[:size] == emulator.receive(t_us / 1e6, data)
        assert values[:3] == pytest.approx(emulator.force_n, abs=1e-5)
