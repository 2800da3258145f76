import numpy as np
import pytest

from console.forecasting.shadow import Shadow, packed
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
