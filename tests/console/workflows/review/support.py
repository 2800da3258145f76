import numpy as np

from console.protocol.states import State
from console.trials.recorder import Recorder
from drivers.base import CLUTCH, ENABLE, GRIP, VIRTUAL_LIMITS, Device, Sample
from tests.support import Stepper


class Circling(Device):
    """It clutches from 1 s to 1.5 s, and grips from 2 s to 2.5 s."""

    physical, moved_by_force, limits = False, False, VIRTUAL_LIMITS

    def __init__(self, every_ticks=1):
        self._every_ticks = every_ticks

    def read(self, t_s):
        if round(1000 * t_s) % self._every_ticks:
            return None
        sin, cos = 0.03 * np.sin(2 * t_s), 0.03 * np.cos(2 * t_s)
        buttons = ENABLE | CLUTCH * (1 <= t_s < 1.5) | GRIP * (2 <= t_s < 2.5)
        return Sample((sin, cos, 0.0), (2 * cos, -2 * sin, 0.0), buttons)


def record(path, stepper, *steps):
    """Each step is a time to run for, or something to do."""
    rig = stepper.rig
    rig.take_events()
    with Recorder(path, rig.layout, rig.header("virtual time")) as recorder:
        for step in steps:
            if callable(step):
                rig.engine.t_s = stepper.t_s  # As the servo does.
                step()
            else:
                for _ in range(round(4 * step)):
                    recorder.write(stepper.run(0.25), rig.take_events())
    return path


def eventful(path):
    """Seven seconds, with a bookmark at 2 s, a change at 3 s, a cut at 4 s and a stop at 6 s."""
    stepper = Stepper("link.round_trip_ms=200", "master.halve_scale_ms=800", device=Circling())
    rig = stepper.rig
    return record(
        path, stepper,
        2, lambda: rig.engine.report("bookmark", "look <b>here</b> $x_$"),
        1, lambda: stepper.change({"link.round_trip_ms": 100, "master.scale": 2, "prediction.display": "none"}),
        1, lambda: rig.cut_link(0.8),
        2, lambda: rig.request(State.STOPPED, "stopped by the operator"),
        0.5, lambda: rig.request(State.ARMING, "force armed"),
        0.5,
    )  # fmt: skip
