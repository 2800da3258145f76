"""A recording's hand, as motion that the replay driver can repeat."""

import numpy as np
from numpy.typing import NDArray

from console.core.vec import compose, inverse
from console.files.motion import without_clutched_travel
from console.protocol.signals import Rows, vector
from drivers.base import CLUTCH, ENABLE, GRIP
from drivers.replay import Motion

COLUMNS = [
    *("t_s", "clutch", "coupled", "grip", "scale", "state"),
    *(f"{name}_{axis}_m" for name in ("hand", "master") for axis in "xyz"),
    *(f"{name}_q{part}" for name in ("hand", "master") for part in "wxyz"),
]
_LONGEST_HOLD_S = 0.05
_EARLY_S = 1e-7  # So that rounding never makes a button a tick late.


def hand_motion(rows: Rows, home_m: NDArray[np.float64], lead_in_s: float, simulated: bool) -> Motion:
    """During the lead-in, it takes the tool from its start to where the recording found it."""
    meant = rows["coupled"] | rows["clutch"]
    bits = np.where(rows["clutch"], CLUTCH, 0) | np.where(rows["grip"], GRIP, 0) | np.where(meant, ENABLE, 0)
    buttons = bits.astype(np.uint8)
    position_m = without_clutched_travel(vector(rows, "hand_*_m"), meant)
    orientation = vector(rows, "hand_q?")
    kept = _fresh(rows["t_s"], position_m, orientation, buttons)
    t_s = rows["t_s"][kept]
    position_m = position_m[kept]
    buttons = buttons[kept]
    orientation = orientation[kept]
    t_s[1:] -= _EARLY_S
    if lead_in_s:
        from_m = position_m[0] - (vector(rows[0], "master_*_m") - home_m) / rows["scale"][0]
        start_orientation = compose(inverse(tuple(vector(rows[0], "master_q?"))), tuple(orientation[0]))
        t_s = np.concatenate([[0.0, 0.1 * lead_in_s, 0.5 * lead_in_s], t_s + lead_in_s])
        position_m = np.vstack([from_m, from_m, position_m[0], position_m])
        buttons = np.concatenate([np.array([ENABLE, ENABLE, ENABLE | buttons[0] & GRIP], np.uint8), buttons])
        orientation = np.vstack([start_orientation, orientation[0], orientation[0], orientation])
    return Motion(t_s, position_m, buttons, orientation, simulated=simulated)


def _fresh(
    t_s: NDArray[np.float64],
    position_m: NDArray[np.float64],
    orientation: NDArray[np.float64],
    buttons: NDArray[np.uint8],
) -> NDArray[np.bool_]:
    """Not the ticks through which a slower device's sample was only held, or its steps would be spikes of speed."""
    pressed = np.diff(buttons) != 0
    fresh = np.append(
        True, np.diff(position_m, axis=0).any(axis=1) | np.diff(orientation, axis=0).any(axis=1) | pressed
    )
    fresh[-1] = True
    at = np.flatnonzero(fresh)
    fresh[at[1:][np.diff(t_s[at]) > _LONGEST_HOLD_S] - 1] = True  # The end of a real rest.
    fresh[:-1] |= pressed
    return fresh
