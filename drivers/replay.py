"""Recorded motion as a master. It is open-loop: force does not change it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivers.base import VIRTUAL_LIMITS, Device, Sample

_STILL = (0.0, 0.0, 0.0)


class Motion(NamedTuple):
    """A hand's motion, as any reader gives it."""

    t_s: NDArray[np.float64]  # (n,), rising
    position_m: NDArray[np.float64]  # (n, 3)
    buttons: NDArray[np.uint8] | None = None  # (n,)
    orientation: NDArray[np.float64] | None = None  # (n, 4)
    path_m: NDArray[np.float64] | None = None  # (n, 3): where the task wanted the hand.
    exogenous: NDArray[np.float64] | None = None  # (n, signals)
    simulated: bool = False
    replayed: bool = False  # It was recorded from a replay, so it may be another file's samples joined by lines.
    source: str = ""  # Which columns or topic of the file it is, and in what unit.
    notes: tuple[str, ...] = ()  # What was bridged or left out in reading it.
    gaps_s: tuple[tuple[float, float], ...] = ()  # The start and end of each that was bridged.
    breaks_s: tuple[float, ...] = ()  # The first time after each jump, or leap of the clock, that was taken out.


class Replay(Device):
    """Joins the samples with straight lines, starting from zero, and holds the last one."""

    physical = False
    moved_by_force = False
    limits = VIRTUAL_LIMITS

    def __init__(self, motion: Motion) -> None:
        start_m = motion.position_m[0]
        path_m = None if motion.path_m is None else motion.path_m - start_m
        self.motion = motion._replace(
            t_s=motion.t_s - motion.t_s[0], position_m=motion.position_m - start_m, path_m=path_m
        )
        if motion.notes:
            self.identity = {"notes": list(motion.notes)}
        self._start_s: float | None = None
        self._enter(0.0)

    def read(self, t_s: float) -> Sample:
        if self._start_s is None:
            self._start_s = t_s
        t_s -= self._start_s
        if t_s >= self._until_s:
            self._enter(t_s)
        (x, y, z), velocity, buttons, orientation = self._segment[:4]
        dt_s = t_s - self._from_s
        position_m = (x + velocity[0] * dt_s, y + velocity[1] * dt_s, z + velocity[2] * dt_s)
        return Sample(position_m, velocity, buttons, orientation)

    def _enter(self, t_s: float) -> None:
        """Starts on the straight segment that this time lies in."""
        times_s = self.motion.t_s
        positions_m = self.motion.position_m
        buttons = self.motion.buttons
        orientations = self.motion.orientation
        i = int(times_s.searchsorted(t_s, side="right")) - 1
        self._from_s: float = times_s.item(i)
        self._until_s = float("inf")
        velocity = _STILL
        if i + 1 < len(times_s):
            self._until_s = times_s.item(i + 1)
            velocity = tuple(((positions_m[i + 1] - positions_m[i]) / (self._until_s - self._from_s)).tolist())
        self._segment = Sample(
            tuple(positions_m[i].tolist()),
            velocity,
            0 if buttons is None else buttons.item(i),
            None if orientations is None else tuple(orientations[i].tolist()),
        )
