"""The manual's worked example, found through its entry point."""

import re
import tomllib
from pathlib import Path

import pytest

import drivers
from console.settings.device import DeviceSettings
from console.workflows.bench.bench import Bench
from console.workflows.bench.request import BenchRequest
from console.workflows.bench.settings import BenchSettings
from drivers.emulators import Emulator
from drivers.emulators.handle import Handle
from drivers.emulators.lockstep import LockstepPort


class Knob(Emulator):
    def receive(self, t_s, data):
        if data.startswith(b"F"):
            self._push(t_s, (float(data[1:]), 0.0, 0.0))
            return b"P%.3f\n" % (1000 * self._sense(t_s).position_m[0])
        return b"KNOB 42\n" * (data == b"?\n")


@pytest.fixture
def installed(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/own-driver.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    ((group, points),) = tomllib.loads(blocks["ini"])["project"]["entry-points"].items()
    (tmp_path / "my_knob.py").write_text(blocks["python"])
    (about := tmp_path / "my_knob-1.0.dist-info").mkdir()
    (about / "entry_points.txt").write_text(f"[{group}]\nmy-knob = {points['my-knob']}\n")
    monkeypatch.syspath_prepend(tmp_path)
    drivers._registered.cache_clear()
    yield
    drivers._registered.cache_clear()


def test_a_driver_from_another_package_goes_through_the_bench(installed, tmp_path):
    bench = Bench(DeviceSettings(driver="my-knob", options={"limit_n": 1.5}), LockstepPort(Knob(Handle(mass_kg=0.07))))
    results = bench.run(BenchRequest(["dynamics"], BenchSettings(chirp_s=2), tmp_path / "run", True))
    assert (results.device.serial_number, results.device.force_limit_n) == ("42", 1.5)
    assert results.metric("dynamics.mass_kg") == pytest.approx(0.07, rel=0.01)
