"""This checkout against the released one, taking turns in one run. It needs the repository's history."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from itertools import count
from pathlib import Path

import numpy as np

from tests.benchmarks.window import START
from tests.support import display, report

RELEASE = "215d0aa"
ROOT = Path(__file__).parents[2]
ROUNDS = 7
_FROM_PYTHON = """
import sys, time
from pathlib import Path
from console.engine.simulate import rows, simulate
from console.settings.scenario import load
scenario = load("default", sys.argv[2:])
rows(load("default", [*sys.argv[2:], "duration_s=1"]))
began_s = time.perf_counter()
simulate(scenario, Path(sys.argv[1]))
print(time.perf_counter() - began_s)
"""


def _unpacked(folder):
    """With its own entry points, which come before the installed ones."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    groups = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]
    (about := folder / "farhand-0.1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: farhand\nVersion: 0.1.0\n")
    lines = [line for name, group in groups.items() for line in (f"[{name}]", *map(" = ".join, group.items()))]
    (about / "entry_points.txt").write_text("\n".join(lines))
    return folder


class Checkout:
    def __init__(self, folder, scratch):
        scratch.mkdir()
        self.folder = folder
        self.paths = (scratch / f"{i}.mcap" for i in count())
        self.environment = os.environ | {"PYTHONPATH": str(folder), "FARHAND_HOME": str(scratch)}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def _start(self, *arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE)

    def python(self, *arguments):
        with self._start(*arguments) as process:
            output = process.stdout.read()
        assert process.returncode == 0
        return output

    def simulate_s(self, *overrides):
        return float(self.python("-c", _FROM_PYTHON, next(self.paths), *overrides))

    def command_s(self):
        began_s = time.perf_counter()
        self.python("-m", "console", "simulate", "default", "-o", next(self.paths))
        return time.perf_counter() - began_s

    def tick_us(self):
        self.python("-m", "console", "run", "default", "--set", "duration_s=4", "-o", path := next(self.paths))
        return json.loads(self.python("-m", "console", "metrics", "--json", path))["timing"]["compute_mean_us"]

    def warm_start_s(self):
        began_s = time.perf_counter()
        with self._start("-c", START) as process:
            process.stdout.readline()
            return time.perf_counter() - began_s


FIGURES = {
    "`simulate` from Python, 20 s, recorded (s)": Checkout.simulate_s,
    "the same over the `4g` link (s)": lambda checkout: checkout.simulate_s("link.preset=4g"),
    "the same with seven joints (s)": lambda checkout: checkout.simulate_s("robot.model=arm7"),
    "the `simulate` command, 20 s, in all (s)": Checkout.command_s,
    "a tick in real time (µs)": Checkout.tick_us,
    "warm start of the window (s)": Checkout.warm_start_s,
}


def main():
    with tempfile.TemporaryDirectory() as name, display(own=True):
        scratch = Path(name)
        both = Checkout(_unpacked(scratch / "release"), scratch / "then"), Checkout(ROOT, scratch / "now")

        def row(title, measure):
            rounds = [[measure(checkout) for checkout in both] for _ in range(1 + ROUNDS)]
            then, now = np.median(rounds[1:], axis=0)  # The first round compiles.
            return [title, then, now, now / then]

        headings = ["Figure", "0.1.0", "Now", "Now / 0.1.0"]
        report(f"Medians of {ROUNDS}", headings, (row(title, measure) for title, measure in FIGURES.items()))
