"""The practice step: does each way that the hand goes take the robot that way, and does the clutch free it?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from console.core.compiled import Array

# As the operator sees them, facing the robot. Each axis has its minus way, then its plus way.
_WAYS = {"y": ("left", "right"), "z": ("down", "up"), "x": ("away from you", "towards you")}
_CLUTCH = "clutch"
_FAR_M = 0.015
_STILL_M = 0.002
_STILL_S = 0.4
_RETURNED = 0.6  # A hand is on its way back once it is within this share of its furthest.


class Finding(NamedTuple):
    right: bool
    text: str


class _Direction(NamedTuple):
    axis: str
    plus: bool


class Practice:
    def __init__(self, slave_axes: Sequence[str]) -> None:
        """`slave_axes` has the robot's axis for each of the device's, such as "z" or "-y"."""
        self._axes = list(slave_axes)
        self._steps = [*(axis for axis in _WAYS if axis in "".join(slave_axes)), _CLUTCH]
        self._went: dict[str, _Direction] = {}  # The way that the robot went, for each axis that was asked for.
        self._still_since_s = 0.0
        self._still_at_m: Array | None = None
        self._from_m: Array | None = None
        self._way: Array | None = None
        self._reach_m = 0.0
        self._clutched = False

    @property
    def done(self) -> bool:
        return self._clutched

    def prompt(self) -> str:
        """What to tell the trainee now."""
        if self.done:
            return "Practice is over."
        number = len(self._went) + 1
        step = self._steps[len(self._went)]
        if step == _CLUTCH:
            task = "Hold the clutch, move your hand, and let go. The robot stays where it is."
        elif self._way is None:
            task = f"Move your hand {_WAYS[step][1]}."
        else:
            task = "Now move it back, and rest."
        return f"{number} of {len(self._steps)}: {task}"

    def follow(self, t_s: float, hand_m: Array, clutch: bool) -> None:
        """Takes the hand's position, on the robot's axes, and whether the clutch is held."""
        if self.done:
            return
        if self._still_at_m is None or np.linalg.norm(hand_m - self._still_at_m) > _STILL_M:
            self._still_since_s = t_s
            self._still_at_m = hand_m
        step = self._steps[len(self._went)]
        if self._from_m is None or clutch != (step == _CLUTCH):
            self._clutched = step == _CLUTCH and self._way is not None
            self._start_from(hand_m)
            return
        gone_m = hand_m - self._from_m
        if self._way is None and np.linalg.norm(gone_m) >= _FAR_M:
            self._way = gone_m / np.linalg.norm(gone_m)  # The first clear move decides, not the way back.
        if self._way is None or step == _CLUTCH:
            return
        along_m = float(gone_m @ self._way)
        self._reach_m = max(self._reach_m, along_m)
        if along_m < _RETURNED * self._reach_m and t_s - self._still_since_s > _STILL_S:
            index = int(np.abs(self._way).argmax())
            self._went[step] = _Direction("xyz"[index], plus=bool(self._way[index] > 0))
            self._start_from(hand_m)

    def _start_from(self, hand_m: Array) -> None:
        self._from_m = hand_m
        self._way = None
        self._reach_m = 0.0

    def findings(self) -> list[Finding]:
        found = []
        for axis in self._steps[:-1]:
            asked = f"Hand {_WAYS[axis][1]}"
            if went := self._went.get(axis):
                minus, plus = _WAYS[went.axis]
                right = went.axis == axis and went.plus
                found.append(Finding(right, f"{asked}: the robot went {plus if went.plus else minus}."))
            else:
                found.append(Finding(False, f"{asked}: not tried."))
        return [*found, Finding(self._clutched, "Clutch: used." if self._clutched else "Clutch: not used.")]

    def corrected_axes(self) -> str | None:
        """The `master.axes` that would have made every direction right, if one is needed and there is one."""
        meant = {went.axis: _Direction(asked, went.plus) for asked, went in self._went.items()}
        if set(meant) != {name[-1] for name in self._axes}:
            return None
        axes = []
        for name in self._axes:
            wanted = meant[name[-1]]
            was_reversed = name.startswith("-")
            reverse = was_reversed if wanted.plus else not was_reversed
            axes.append(f"-{wanted.axis}" if reverse else wanted.axis)
        return ",".join(axes) if axes != self._axes else None
