"""Reference trajectories of each scheme and task. `python -m tests.trajectories` stores them anew.

Do that only for a change that is meant to alter how the loop behaves, and say so in the commit.
"""

from pathlib import Path

import numpy as np

from console.protocol.signals import vector
from tests.support import simulated

STORED = Path(__file__).parent / "stored/trajectories.npz"
EVERY_TICKS = 50
SIGNALS = ("slave_*_m", "ghost_*_m", "contact_*_n", "felt_*_n")
ROUGH = "link.both=delay 100ms 10ms loss gemodel 0.25% 1%"
_PRESS = ("master.operator.routine=press", "task.stiffness_n_m=1000", "task.misplace_mm=[0,0,5]")
_TASKS = ("surface", "pointing", "tracking", "ring-on-wire", "peg-transfer", "palpation", "stiffness", "free", "corner")
CASES = {
    **{name: (*_PRESS, f"control.scheme={name}") for name in ("model-mediated", "wave", "tdpa", "smith-lqg")},
    **{name: (*_PRESS, f"control.scheme={name}", "link.round_trip_ms=0") for name in ("direct", "four-channel")},
    "event-based": (*_PRESS, "control.scheme=event-based"),
    **{name: (f"task.name={name}",) for name in _TASKS},
    "seven joints": ("robot.model=arm7",),
    "rough link": ("task.name=free", ROUGH),
    "uneven link": ("task.name=free", "link.command=delay 300ms", "link.feedback=delay 50ms", "prediction.lead=0.5"),
}


def trajectory(name):
    """Shaped (signal, time, axis)."""
    rows = simulated(*CASES[name], "duration_s=6")[::EVERY_TICKS]
    return np.array([vector(rows, signal) for signal in SIGNALS], np.float32)


if __name__ == "__main__":
    np.savez_compressed(STORED, **{name: trajectory(name) for name in CASES})
