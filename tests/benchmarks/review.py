"""Listing, opening and scrubbing in the review window, against the mcap library's own reader."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support import Stepper, display, report

_LOOP_S = 30
_FILES = 5000
_SCRUB_S = 3


def _record(folder):
    """Half a minute of the simulated operator, over and over, which is quicker than simulating it all."""
    from console.trials.recorder import Recorder

    stepper = Stepper("link.both=loss 2%")
    rig, rows = stepper.rig, stepper.run(_LOOP_S)
    for name, loops in (("short", 1), ("ten", 20), ("hour", 120)):
        with Recorder(folder / f"{name}.mcap", rig.layout, rig.header("virtual time")) as recorder:
            for loop in range(loops):
                moved = rows[: 250 if name == "short" else None].copy()
                for column in ("t_s", "ghost_for_s"):
                    moved[column] += loop * _LOOP_S
                for first in range(0, len(moved), 200):
                    recorder.write(moved[first : first + 200])
    for number in range(_FILES):
        (path := folder / f"many/p{number // 100}/{number}.mcap").parent.mkdir(parents=True, exist_ok=True)
        os.link(folder / "short.mcap", path)


def _library_s(paths, read):
    from mcap.reader import make_reader

    began_s = time.perf_counter()
    for path in paths:
        with path.open("rb") as file:
            read(make_reader(file))
    return time.perf_counter() - began_s


def _wait(done, each=lambda elapsed_s: None):
    """Returns the time taken, and the longest that the window's thread was held."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer, beats_s = QEventLoop(), QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()]

    def beat():
        beats_s.append(time.perf_counter())
        each(beats_s[-1] - beats_s[0])
        if done(beats_s[-1] - beats_s[0]):
            loop.quit()

    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    return beats_s[-1] - beats_s[0], 1000 * np.diff(beats_s).max()


def _memory_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _workers_peak_mb():
    statuses = (Path(f"/proc/{child.pid}/status").read_text() for child in multiprocessing.active_children())
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1000


def _measure(folder):
    from console.ui.review.window import make_window
    from console.ui.view_3d import View3D

    def shown():
        return playhead.first.path if player.scene.solid.picture and player.scene.solid.picture.legend else None

    painted, paint = [], View3D.paintEvent
    View3D.paintEvent = lambda view, event: (paint(view, event), painted.append(shown()))[0]
    window = make_window(folder / "many")
    review, player = window.review, window.review.player
    playhead, before_mb = player.playhead, _memory_mb()
    listed = _wait(lambda _: len(review.library.table.items) == _FILES)
    some = sorted(folder.glob("many/p1/*"))
    theirs_s = _library_s(some, lambda reader: list(reader.iter_metadata())) * _FILES / len(some)
    loads = [[f"list {_FILES:,} recordings, with the worker's start", *listed, theirs_s / listed[0], None, None]]
    theirs_s = _library_s([folder / "ten.mcap"], lambda reader: sum(1 for _ in reader.iter_messages()))
    scrubs = []

    def scrub(name, span_s, each):
        player.plots.zoom(span_s / np.ptp(player.plots.range_s))
        painted.clear()
        elapsed_s, held_ms = _wait(lambda elapsed_s: elapsed_s > _SCRUB_S, each)
        scrubs.append([name, len(painted) / elapsed_s, held_ms])

    def drag(elapsed_s):
        playhead.seek(playhead.range_s[1] * elapsed_s / _SCRUB_S)

    def load(name, title, ratio):
        review.open_recording(path := folder / f"{name}.mcap")
        taken = _wait(lambda _: path in painted)
        _wait(lambda _: not player.details.jobs.busy)
        memory_mb = [_memory_mb() - before_mb, _workers_peak_mb()]
        loads.append([f"open {title}, to the first frame", *taken, ratio / taken[0] or None, *memory_mb])

    load("ten", "ten minutes", theirs_s)
    for span_s in (20, 2, 600):
        scrub(f"drag through ten minutes, {span_s} s of plots", span_s, drag)
    playhead.play(True)
    scrub("play", 20, lambda _: None)
    review.lay_over(folder / "ten.mcap")
    _wait(lambda _: playhead.second)
    player.comparison.shift.setValue(1.0)
    for span_s in (20, 2):
        scrub(f"drag with a second run, {span_s} s of plots", span_s, drag)
    load("hour", "an hour", 0)
    scrub("drag through an hour, 20 s of plots", 20, drag)
    window.close()
    headings = ["Step", "s", "Window held (ms)", "Times as fast as mcap's reader", "Window's extra memory (MB)"]
    headings.append("Largest worker's peak (MB)")
    report("Review: loading, with the files in the system's cache", headings, loads)
    report("Review: scrubbing at 1600x900", ["Motion", "fps", "Longest frame (ms)"], scrubs)


def main():
    with tempfile.TemporaryDirectory() as folder, display(own=True):
        _record(Path(folder))
        _measure(Path(folder))
