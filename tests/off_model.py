"""How true the ghost and the felt force are when the scene is not as modelled. For tests and benchmarks alike."""

from typing import NamedTuple

import numpy as np

from console.protocol.signals import vector
from tests.support import rms, size

BURSTS = "link.both=loss gemodel 0.25% 1%"
_SETTLE_S = 1.0


class Errors(NamedTuple):
    """Distances at each tick, from the true tool at the time that the ghost is for."""

    ghost_m: np.ndarray
    command_m: np.ndarray
    view_m: np.ndarray
    touched: np.ndarray  # News of the first touch has reached the master site.


def later(rows):
    """For each row, the index of the one that its ghost is for, and whether the run got that far."""
    index = np.round(rows["ghost_for_s"] * 1000).astype(int)
    return np.minimum(index, len(rows) - 1), index < len(rows)


def news_of_touch_s(rows):
    felt_s = rows["t_s"][size(rows, "measured_*_n") > 1.5]
    return felt_s[0] if len(felt_s) else np.inf


def display_errors(rows):
    index, known = later(rows)
    true_m = vector(rows, "slave_*_m")[index]
    errors_m = [np.linalg.norm(vector(rows, f"{name}_*_m") - true_m, axis=1) for name in ("ghost", "master", "seen")]
    return Errors(*(error_m[known] for error_m in errors_m), rows["t_s"][known] > news_of_touch_s(rows))


def forces_n(rows, pressed_s):
    """Felt force, and the contact force when that command is carried out.

    They are from a second after the news of the first touch, and from `pressed_s` into each press.
    """
    index, known = later(rows)
    t_s, felt_n, contact_n = rows["t_s"], vector(rows, "felt_*_n"), vector(rows, "contact_*_n")[index]
    pressing = felt_n.any(axis=1) | contact_n.any(axis=1)
    began_s = np.maximum.accumulate(np.where(pressing, 0.0, t_s))
    kept = known & pressing & (t_s > news_of_touch_s(rows) + _SETTLE_S) & (t_s > began_s + pressed_s)
    return felt_n[kept], contact_n[kept]


def force_error_percent(runs, pressed_s=0.5):
    felt_n, contact_n = map(np.concatenate, zip(*(forces_n(rows, pressed_s) for rows in runs), strict=True))
    return 100 * rms(felt_n - contact_n) / rms(contact_n) if contact_n.any() else None
