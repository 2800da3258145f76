"""Helpers for tests and benchmarks."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("FARHAND_DATA", Path(__file__).parents[2] / "shared"))


@contextmanager
def display(own=False):
    """An Xvfb of our own, on Linux with no display or when asked for."""
    if sys.platform != "linux" or (not own and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))):
        yield
        return
    from pyvirtualdisplay import Display

    os.environ["QT_QPA_PLATFORM"] = "xcb"
    with Display(size=(1600, 900)):
        yield


def rms(values):
    """Of numbers, or of vectors' lengths."""
    values = np.asarray(values, float)
    return float(np.sqrt((values.reshape(len(values), -1) ** 2).sum(axis=1).mean()))


def report(title, headings, rows):
    """A table in Markdown, ready for the docs."""

    def cell(value):
        return (
            ""
            if value is None
            else value
            if isinstance(value, str)
            else f"{value:.3g}"
            if abs(value) < 1000
            else f"{value:.0f}"
        )

    print(f"\n{title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


def scenario(*overrides, name="default"):
    from console.settings.scenario import load

    return load(name, overrides)


def simulated(*overrides, name="default"):
    from console.engine.simulate import rows

    return rows(scenario(*overrides, name=name))


def load_kernels():
    """All that the servo process needs. They are compiled if they are not in the cache."""
    from console.engine.forecasters import warm_up
    from console.schemes.registry import compile_schemes

    simulated("duration_s=0.01")
    compile_schemes()
    warm_up()


def size(rows, pattern):
    from console.protocol.signals import vector

    return np.linalg.norm(vector(rows, pattern), axis=-1)


def during(rows, from_s, to_s=np.inf):
    return rows[(rows["t_s"] >= from_s) & (rows["t_s"] < to_s)]


def write_motion(path, t_s, position_m):
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, np.column_stack([t_s, position_m]), delimiter=",", header="t_s,x_m,y_m,z_m", comments="")
    return path


def replaying(folder, *points):
    """Overrides that replay straight lines between (t_s, x_m, y_m, z_m) points."""
    path = write_motion(folder / "hand.csv", np.array(points)[:, 0], np.array(points)[:, 1:])
    return "master.driver=replay", f"master.file={path}", f"duration_s={points[-1][0]}"


def falcon(trial):
    """Overrides that replay one of the Falcon recordings."""
    path = DATA / "data/motion/falcon" / f"{trial}.csv"
    return (
        "master.driver=replay",
        f"master.file={path}",
        "master.columns=1,2,3",
        "master.time_column=18",
        "duration_s=10",
    )


def display_errors_m(rows):
    """RMS error of the ghost, the delayed view and the raw command, against the slave one forward delay later."""
    from console.protocol.signals import vector

    steps = round(float(np.median(rows["command_delay_s"])) * 1000)
    later_m = vector(rows, "slave_*_m")[steps:]
    return [rms(vector(rows, f"{name}_*_m")[:-steps] - later_m) for name in ("ghost", "seen", "master")]


class Stepper:
    """A rig in virtual time that a test can act on between stretches."""

    def __init__(self, *overrides, name="default", device=None):
        from console.engine.rig import Change, Rig

        self.rig, self.t_s = Rig(scenario(*overrides, name=name)), 0.0
        if device is not None:
            self.rig.apply(Change(self.rig.scenario, None, None, device, "{}"))

    def run(self, duration_s):
        from console.engine.simulate import blocks
        from console.trials.recording import joined

        self.t_s += duration_s
        return joined(list(blocks(self.rig, self.t_s - duration_s, self.t_s)))

    def change(self, changes):
        from console.settings.scenario import changed

        self.rig.apply(self.rig.prepare(changed(self.rig.scenario, changes)))

    def faults(self):
        return [event.text for event in self.rig.engine.events if event.kind == "fault"]


def wait_for(condition, timeout_s=60.0, each=lambda: None):
    """A generous limit that only keeps a broken test from hanging."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        each()
        time.sleep(0.01)
    return value
