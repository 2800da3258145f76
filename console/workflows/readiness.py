"""Whether the console is fit to start a trial, from what it is running now."""

import shutil
import tempfile
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from console.engine.session import Run
from console.protocol.signals import Named
from console.protocol.states import State
from console.tasks.registry import TASKS
from console.trials import statistics

_NOT_RUNNING = "Nothing is running yet. A first start takes up to a minute; after that, see Device in the Console tab."
_LATE_PERCENT = 1.0
_LEAST_TIMED_S = 1.0
_BYTES_PER_S = 400_000  # More than a recording takes.
_LEAST_BYTES = 100e6
_PLENTY_BYTES = 2e9


class Verdict(IntEnum):
    READY = 0
    WARNING = 1  # A trial may start.
    NOT_READY = 2


class Check(NamedTuple):
    name: str
    verdict: Verdict
    text: str


def worst(checks: Iterable[Check]) -> Verdict:
    return max((check.verdict for check in checks), default=Verdict.READY)


def console_checks(run: Run | None, rows: Named | None, tasks: Iterable[str]) -> list[Check]:
    """`rows` are the last few seconds of the run."""
    if run is None or run.end_row is not None or rows is None or not len(rows):
        return [Check("Device", Verdict.NOT_READY, _NOT_RUNNING)]
    return [_device(run), _safety(run, State(rows["state"][-1])), _axes(run, tasks), _timing(rows)]


def folder_check(folder: Path, longest_s: float = 0.0) -> Check:
    """Writes a file, since permissions alone miss a full or read-only disk."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(4096))
        free = shutil.disk_usage(folder).free
    except OSError as error:
        return Check("Folder", Verdict.NOT_READY, f"Cannot write in {folder}: {error.strerror}.")
    needed = _LEAST_BYTES + longest_s * _BYTES_PER_S
    if free < needed:
        return Check("Folder", Verdict.NOT_READY, f"Only {free / 1e6:.0f} MB is free. It takes {needed / 1e6:.0f} MB.")
    if free < _PLENTY_BYTES:
        return Check("Folder", Verdict.WARNING, f"Writable, with only {free / 1e9:.1f} GB free.")
    return Check("Folder", Verdict.READY, f"Writable, with {free / 1e9:.1f} GB free.")


def screen_check(shared: bool) -> Check:
    """`shared` is whether the operator's window is on the console's own screen."""
    if shared:
        return Check("Screen", Verdict.WARNING, "The operator shares this screen, and may see the console.")
    return Check("Screen", Verdict.READY, "The operator has a screen of their own.")


def _device(run: Run) -> Check:
    driver = run.scenario.master.driver
    if driver == "replay":
        return Check("Device", Verdict.NOT_READY, "A file is being replayed. Choose a device or the mouse.")
    if driver == "simulated":
        return Check("Device", Verdict.WARNING, "The simulated operator is driving. Its runs are marked simulated.")
    if not run.physical:
        return Check("Device", Verdict.READY, "Mouse and keyboard." if driver == "pointer" else f"{driver}, no motor.")
    found = f"The {driver} device is connected, and limited to {run.header['device_limits']['force_n']:g} N."
    if run.header["simulated_operator"]:
        return Check(
            "Device", Verdict.WARNING, f"{found} It is an emulator or on a virtual port, so runs count as simulated."
        )
    if not run.header["device"].get("profile"):
        return Check("Device", Verdict.WARNING, f"{found} It has no calibration from Bench.")
    return Check("Device", Verdict.READY, f"{found} It is calibrated.")


def _safety(run: Run, state: State) -> Check:
    """A silent device is a fault, so this also tells whether it answers."""
    if state not in (State.STOPPED, State.FAULT):
        return Check("Safety", Verdict.READY, "The device answers, and the robot follows it.")
    what = "The robot is stopped." if state == State.STOPPED else "The robot is held after a fault."
    if run.physical:
        return Check("Safety", Verdict.NOT_READY, f"{what} Press Resume when it is safe.")
    return Check("Safety", Verdict.WARNING, f"{what} Starting resumes it, since there is no motor.")


def _axes(run: Run, tasks: Iterable[str]) -> Check:
    axes = len(run.header["device"].get("slave_axes", "xyz"))
    has = f"The device has {axes} {'axis' if axes == 1 else 'axes'}"
    if beyond := sorted({TASKS[name].title for name in tasks if TASKS[name].least_axes > axes}):
        return Check("Axes", Verdict.NOT_READY, f"{has}, too few for: {', '.join(beyond)}.")
    return Check("Axes", Verdict.READY, f"{has}, which is enough.")


def _timing(rows: Named) -> Check:
    if rows["t_s"][-1] - rows["t_s"][0] < _LEAST_TIMED_S:
        return Check("Loop", Verdict.WARNING, "Measuring the loop's timing…")
    loop = statistics.timing(rows)
    text = f"{loop['rate_hz']:.0f} Hz, with {loop['skipped_or_late_percent']:.2f}% of ticks skipped or late."
    if loop["skipped_or_late_percent"] > _LATE_PERCENT:
        return Check("Loop", Verdict.WARNING, f"{text} Close other programs.")
    return Check("Loop", Verdict.READY, text)
