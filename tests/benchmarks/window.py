"""The live loop beside the window, against an empty loop and a loop in a thread of the window's process."""

import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.benchmarks.support import cpu_times, isolated, spin
from tests.support import display, report

SECONDS = 20


def _bad_percent(step, seconds=SECONDS):
    from console.engine.clock import ticks

    bad = 0
    for tick, late_s, skipped in ticks():
        step(tick / 1000)
        bad += skipped + (late_s > 0.001)
        if tick >= 1000 * seconds:
            return 100 * bad / tick


def _empty_loop():
    from console.engine.clock import raise_priority

    scheduling = raise_priority()
    return _bad_percent(lambda t_s: None), scheduling


def _with_window(overrides, in_thread):
    from console.engine.rig import Rig
    from console.engine.session import Session
    from console.settings.scenario import load
    from console.trials.metrics import metrics
    from console.ui.app import make_window
    from console.ui.view_3d import View3D

    painted = []
    paint = View3D.paintEvent
    View3D.paintEvent = lambda view, event: (painted.append(time.perf_counter()), paint(view, event))[1]
    scenario = load("default", overrides)
    with Session() as session, tempfile.TemporaryDirectory() as folder:
        session.start(scenario)
        window = make_window(session, scenario)
        while window.run is None:
            spin(0.1)
        spin(10)  # Until the plots are full.
        if in_thread:
            rig, result = Rig(scenario), []
            thread = threading.Thread(target=lambda: result.append(_bad_percent(rig.step)))
            thread.start()
            spin(SECONDS + 0.5)
            thread.join()
            window.close()
            return None, result[0], None, "normal"
        session.record(path := Path(folder, "window.mcap"))
        painted.clear()
        spin(SECONDS)
        fps = (len(painted) - 1) / (painted[-1] - painted[0])
        session.end_recording()
        window.close()
        timing = metrics(path)["timing"]
        return (fps, timing["skipped_or_late_percent"], timing["compute_mean_us"], session.run.header["scheduling"])


START = """
import os, sys, time
from console.cli.main import main
def watch():
    while "console.ui.app" not in sys.modules or not hasattr(sys.modules["console.ui.app"], "show"):
        time.sleep(0.01)
    from console.ui.view_3d import View3D
    from PySide6.QtCore import QTimer
    paint = View3D.paintEvent
    def painted(view, event):
        paint(view, event)
        if view.picture.legend:
            print(flush=True)
            QTimer.singleShot(0, view.window().close)
    View3D.paintEvent = painted
import threading
threading.Thread(target=watch, daemon=True).start()
main()
"""


def _start_s():
    """From launch to the first frame that shows the running loop."""
    began_s = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", START], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return time.perf_counter() - began_s


def main():
    from console.engine.emulation import EmulatorProcess
    from console.schemes.registry import SCHEMES
    from console.settings.emulator import HeldEmulator

    def line(name, *overrides, in_thread=False):
        before = cpu_times()
        fps, bad_percent, cost_us, scheduling = isolated(_with_window, overrides, in_thread)
        spent = cpu_times() - before
        return [name, scheduling, bad_percent, cost_us, fps, 100 * spent[7] / spent.sum()]

    with display(own=True):
        starts_s = sorted(_start_s() for _ in range(6))
        report("Warm start", ["Launch to the running robot", "s"], [["median of 6", starts_s[3]]])
        bad_percent, scheduling = isolated(_empty_loop)
        rows = [line("default scenario"), ["empty loop, no window", scheduling, bad_percent, None, None, None]]
        rows.append(line("default, in a thread of the window's process", in_thread=True))
        emulator = EmulatorProcess(HeldEmulator())
        rows.append(
            line("serial, with the emulator", "master.driver=serial", f"master.port={emulator.connection(60)['port']}")
        )
        emulator.close()
        rows.append(
            line("informer, with burst loss", "prediction.command=informer", "link.both=loss burst 80% 100 1% 900")
        )
        rows += [line(scheme, f"control.scheme={scheme}") for scheme in list(SCHEMES)[1:]]
        headings = ["Loop", "Scheduling", "Skipped or late (%)", "Tick (µs)", "fps", "Stolen (%)"]
        report(f"Window at 1600x900, recording, {SECONDS} s", headings, rows)
