"""The figures in docs/bench.md. The round trips need a pseudo-terminal."""

import multiprocessing
import os
import tempfile
import time
from contextlib import closing
from functools import partial
from itertools import takewhile
from math import dist
from pathlib import Path

import numpy as np
import serial

from console.engine import clock
from console.engine.emulation import EmulatorProcess
from console.settings.device import DeviceSettings
from console.settings.emulator import FreeEmulator
from console.workflows.bench.client import BenchClient, BenchSetup
from console.workflows.bench.limits import PassLimits
from console.workflows.bench.messages import Done, Lost, Refused, RunTests
from console.workflows.bench.request import BenchRequest
from console.workflows.bench.settings import BenchSettings
from drivers import wire
from drivers.emulators import EMULATORS
from drivers.serial_device import SerialDevice
from drivers.virtual_port import open_port, serve
from tests.console.workflows.bench.support import EXACT_WALLS_N_M, Rig
from tests.drivers.wires import Posed, connect, damage, damaged_stream, exchange
from tests.support import report, wait_for

EACH_S = 30
HANDLES = {
    "0.1 kg, 2 N s/m": {},
    "0.01 kg, 0.1 N s/m, 0.02 N, 0.01 mm steps": {
        "mass_kg": 0.01,
        "damping_ns_m": 0.1,
        "friction_n": 0.02,
        "step_mm": 0.01,
    },
    "0.04 kg, 0.5 N s/m, 0.2 N, 0.05 mm steps": {
        "mass_kg": 0.04,
        "damping_ns_m": 0.5,
        "friction_n": 0.2,
        "step_mm": 0.05,
    },
    "0.5 kg, 5 N s/m, 0.1 N, 0.01 mm noise": {"mass_kg": 0.5, "damping_ns_m": 5, "friction_n": 0.1, "noise_mm": 0.01},
}


def _echo(pipe):
    port = open_port()
    pipe.send(port.name)
    clock.raise_priority()
    serve(port, lambda t_s, data: data, lambda: True)


def _timed_ms(exchange, duration_s):
    """At the loop's rate and priority."""
    trips_s = []
    clock.raise_priority()
    for _ in takewhile(lambda tick: tick[0] < duration_s * 1000, clock.ticks()):
        began_s = time.perf_counter()
        exchange()
        trips_s.append(time.perf_counter() - began_s)
    clock.lower_priority()
    return 1000 * np.array(trips_s)


class Live:
    """The bench's own process on an emulator's, as `farhand bench --emulate` runs them."""

    def __init__(self, folder, **emulated):
        self.folder, self.emulator = folder, EmulatorProcess(FreeEmulator(**emulated))
        self.setup = BenchSetup(DeviceSettings(**self.emulator.connection(60)))

    def run(self, test, **plan):
        self.last = Path(tempfile.mkdtemp(dir=self.folder))
        with closing(BenchClient(self.setup)) as client:
            wait_for(lambda: client.about, each=lambda: list(client.news()))
            client.start(RunTests(BenchRequest([test], BenchSettings(**plan), self.last, True), PassLimits(), None))
            ended = wait_for(lambda: [news for news in client.news() if isinstance(news, Done | Refused | Lost)], 600)
        return ended[0].result.tests[test]

    def close(self):
        self.emulator.close()


def round_trips(folder):
    """The baseline is pyserial alone, with frames of the same size, and a process that only echoes them."""
    pipe, far_end = multiprocessing.Pipe()
    (echo := multiprocessing.get_context("spawn").Process(target=_echo, args=(far_end,), daemon=True)).start()
    frame, rows = wire.force_frame(1, False, (0.0, 0.0, 0.0)), []

    def bare():
        port.write(frame)
        port.read(len(frame))

    def driver():
        device.write(time.perf_counter(), (0.0, 0.0, 0.0), False)
        device.port.wait(1)
        device.read(time.perf_counter())

    def whole_bench_ms(duration_s):
        live.run("timing", timing_s=duration_s)
        raw = np.genfromtxt(live.last / "timing.csv", delimiter=",", names=True)
        return 1000 * (raw["arrived_s"] - raw["asked_s"])[np.isfinite(raw["arrived_s"])]

    def compare(name, ours_ms, turn_s):
        turns = [(_timed_ms(bare, turn_s), ours_ms(turn_s)) for _ in range(round(EACH_S / turn_s))]
        pooled_ms = [np.concatenate(each) for each in zip(*turns, strict=True)]
        spreads_ms = [np.percentile(each, [50, 99]) for each in pooled_ms]
        for title, each, spread in zip(("bare echo", name), pooled_ms, spreads_ms, strict=True):
            rows.append(
                [f"{title}, in turns of {turn_s:g} s", len(each) / EACH_S, *spread, spread[1] / spreads_ms[0][1]]
            )

    with closing(Live(folder)) as live, serial.Serial(pipe.recv(), 1_000_000, timeout=1) as port:
        with closing(SerialDevice(live.setup.device.port)) as device:
            compare("the driver", partial(_timed_ms, driver), 0.1)
        compare("the whole bench", whole_bench_ms, 2)
    echo.terminate()
    report(f"Round trips, {EACH_S} s each", ["Loop", "Rate (Hz)", "Median (ms)", "p99 (ms)", "p99 ratio"], rows)


def identification(folder):
    def errors(outcome, handle):
        true = {"mass_kg": 0.1, "damping_ns_m": 2} | handle
        return [
            outcome.problem or f"{100 * (outcome.metrics[key] / true[key] - 1):+z.1f}"
            for key in ("mass_kg", "damping_ns_m")
        ]

    rows = []
    for name, handle in HANDLES.items():
        with closing(Live(folder, handle=handle)) as live:
            rows.append(
                [
                    name,
                    *errors(Rig(folder, **handle).outcome("dynamics"), handle),
                    *errors(live.run("dynamics"), handle),
                ]
            )
    report(
        "Errors (%)", ["Handle", "Mass, lock step", "Damping, lock step", "Mass, real time", "Damping, real time"], rows
    )


def walls(folder):
    rows = []
    for delay_ms, exact_n_m in EXACT_WALLS_N_M.items():
        found_n_m = Rig(folder, delay_ms=delay_ms).outcome("wall", dampings_ns_m=0).metrics["stiffness_n_m"]
        rows.append([delay_ms, exact_n_m, found_n_m, f"{100 * (found_n_m / exact_n_m - 1):+.1f}"])
    report("Wall limits", ["Delay (ms)", "Exact (N/m)", "Found (N/m)", "Error (%)"], rows)


def corruption(folder):
    sent, whole, data = damaged_stream(1_000_000)
    decoder = wire.Decoder()
    got = {state for at in range(0, len(data), 37) for state in decoder.feed(data[at : at + 37])}
    row = [len(sent), len(sent) - len(whole), len(got - set(sent)), len(set(whole) - got)]
    report("Our protocol, 1% of bytes damaged", ["Frames", "Damaged", "Wrong ones accepted", "Whole ones lost"], [row])
    rows = []
    for driver in EMULATORS:
        device, port = connect(driver, Posed((0.0123, 0.0045, -0.0067)))
        true_m, random = exchange(device).position_m, np.random.default_rng(1)
        port.spoil = lambda data, random=random: damage(data, random)
        errors_mm = np.array(
            [1000 * dist(sample.position_m, true_m) for _ in range(100_000) if (sample := exchange(device))]
        )
        rows.append(
            [f"`{driver}`", len(errors_mm), port.traffic.counts["implausible"], (errors_mm > 1).sum(), errors_mm.max()]
        )
    report("Each driver, for 100 s", ["Driver", "Samples", "Jumps rejected", "Off by over 1 mm", "Worst (mm)"], rows)


def main(parts=(round_trips, identification, walls, corruption)):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FARHAND_PROFILES"] = folder
        for part in parts:
            part(Path(folder))
