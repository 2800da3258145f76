import numpy as np
import pytest

from console.workflows.forecasting.shadow import Shadow, packed
from tests.support import replaying, simulated


def test_the_shadow_meets_the_losses_that_the_slave_met(tmp_path):
    ramp = replaying(tmp_path, (0, 0, 0, 0), (4, 0, 0.2, 0))
    rows = packed(simulated(*ramp, "task.name=free", "link.command=delay 200ms outage 2s 100ms"))
    shadow = Shadow(["hold", "linear"], 0.1)
    for block in np.array_split(rows, 23):
        standings = shadow.follow(block)
    held = standings["hold"]
    assert held.lost_mm == pytest.approx(0.05 * np.arange(1, 101), abs=1e-3)
    assert np.median(held.error_mm) == pytest.approx(5, abs=1e-3) and (np.diff(held.t_s) > 0).all()
    assert standings["linear"].lost_mm.max() < 0.01


def test_packets_that_arrive_together_are_not_lost_but_late_ones_are():
    rows = np.zeros((2000, 7))
    rows[:, 0], rows[:, 4] = np.arange(2000) / 1000, np.arange(1, 2001)
    newest = np.arange(2000) // 4 * 4 - 100  # Four at a time.
    newest[1000:1040] = 896
    rows[:, 5], rows[:, 6] = np.where(newest < 0, -1, newest / 1000), np.maximum(newest + 1, 0)
    lost = len(Shadow(["hold"], 0.1).follow(rows)["hold"].lost_mm)
    assert lost == pytest.approx(0.75 * 1800 + 10, abs=5)  # Three of each four wait for the last.
    rows[:, 5], rows[:, 6] = np.where(newest < 0, -1, rows[:, 0] - 0.1), np.maximum(np.arange(2000) - 99, 0)
    assert not len(Shadow(["hold"], 0.1).follow(rows)["hold"].lost_mm)
