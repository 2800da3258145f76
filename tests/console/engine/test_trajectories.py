import numpy as np
import pytest

from tests.support import rms
from tests.trajectories import CASES, SIGNALS, STORED, trajectory

TOLERANCE = {"m": 0.0005, "n": 0.25}  # RMS over the run. The force sensor's own noise is 0.5 N on each axis.


@pytest.mark.parametrize("name", CASES)
def test_a_run_keeps_to_its_reference_trajectory(name):
    with np.load(STORED) as stored:
        expected = stored[name]
    assert np.ptp(expected[0], axis=0).max() > 0.01  # The robot did move.
    for signal, now, before in zip(SIGNALS, trajectory(name), expected, strict=True):
        assert rms(now - before) < TOLERANCE[signal[-1]], signal
