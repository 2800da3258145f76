"""The control experiments, shared by the tests that assert their targets and the benchmarks that report them."""

import numpy as np

from console.protocol.signals import vector
from console.protocol.states import State
from tests.support import during, replaying, rms, simulated

BURSTS = "loss gemodel 0.25% 1%"  # 20% loss, in bursts of 100 ms on average.


def rough_link(round_trip_ms):
    return f"link.round_trip_ms={round_trip_ms}", f"link.both=delay 0ms 20ms {BURSTS}"


def paper(*overrides):
    rows, plain = (simulated(*overrides, f"control.compensator={on}", name="paper-contact") for on in ("true", "false"))
    touching = during(rows, 3, 7)
    stiffness_n_m = 8000 * (1 + 0.25 * np.sin(np.pi * touching["t_s"]))[:, None]

    def error_mm(rows, of):
        return 1000 * rms(vector(rows, f"{of}_*_m") - vector(rows, "slave_*_m"))

    def noise_n(name):
        return np.sqrt(((vector(touching, f"{name}_*_n") - vector(touching, "contact_*_n")) ** 2).mean(axis=0))

    return {
        "servo_mm": (error_mm(plain, "reference"), error_mm(rows, "reference")),
        "master_mm": (error_mm(plain, "master"), error_mm(rows, "master")),
        "force_n": -vector(during(rows, 5, 7), "contact_*_n").mean(axis=0),
        "noise_share": noise_n("estimated") / noise_n("sensed"),
        "stiffness_share": np.sqrt(((vector(touching, "stiffness_*_n_m") / stiffness_n_m - 1) ** 2).mean(axis=0)),
        "place_mm": 1000 * np.abs(vector(touching, "place_*_m") - [0.45, 0.21, 0.55]).max(axis=0),
    }


def hold(scheme, *overrides):
    """Over the last 5 s of press-and-hold."""
    rows = simulated(f"control.scheme={scheme}", *overrides, name="press-and-hold")
    last = during(rows, 15)
    contact_n, felt_n = last["contact_z_n"], last["felt_z_n"]
    tripped = bool((rows["state"] == State.FAULT).any())
    steady = all(abs(force_n.mean() - 8) <= 1.2 and force_n.std() <= 0.8 for force_n in (contact_n, felt_n))
    return {
        "holds": steady and contact_n.min() > 0 and not tripped,
        "tripped": tripped,
        "reached_s": rows["t_s"][np.argmax(rows["hand_z_m"] < -0.04)],
        "contact_n": (contact_n.mean(), contact_n.std()),
        "felt_n": (felt_n.mean(), felt_n.std()),
        "travel_mm": -1000 * last["hand_z_m"].mean() - 40,
    }


def drag_n(folder, scheme, *overrides):
    """The most that is felt in steady free motion at 0.05 m/s, over a 400 ms round trip."""
    hand = replaying(folder, (0, 0, 0, 0), (6, 0, 0.3, 0))
    rows = simulated(*hand, "task.name=free", f"control.scheme={scheme}", *overrides)
    return float(np.abs(during(rows, 0.1, 5.9)["felt_y_n"]).max())


def probe(scheme, *overrides):
    """Felt force against the contact force one forward delay later, and the stiffness felt at 1 Hz."""
    last = during(simulated(f"control.scheme={scheme}", *overrides, name="probe"), 10)
    swing = np.exp(-2j * np.pi * last["t_s"])
    tripped = (last["state"] == State.FAULT).any()
    return {
        "error_n": np.inf if tripped else rms(vector(last, "felt_*_n")[:-200] - vector(last, "contact_*_n")[200:]),
        "stiffness_n_m": None if tripped else abs((last["felt_z_n"] @ swing) / (last["hand_z_m"] @ swing)),
    }


def best_probe(folder, scheme, grid):
    """The lowest error among tunings that keep drag under 2 N."""
    fair = [overrides for overrides in grid if drag_n(folder, scheme, *overrides) < 2]
    return min((probe(scheme, *overrides)["error_n"], overrides) for overrides in fair)
