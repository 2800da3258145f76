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


class Finding(NamedTuple):
    right: bool
    text: str


class Practice:
    def __init__(self, slave_axes: Sequence[str]) -> None:
        """`slave_axes` has the robot's axis for each of the device's, such as "z" or "-y"."""
        self._axes = list(slave_axes)
        self._steps = [*(axis for axis in _WAYS if axis in "".join(slave_axes)), _CLUTCH]
        self._went: dict[str, tuple[str, bool]] = {}  # For each axis asked for, the one seen and whether its plus way.
        self._still: tuple[float, Array] | None = None
        self._from_m: Array | None = None
        self._way: Array | None = None
        self._reach_m = 0.0
        self._clutched = False

    @property
    def done(self) -> bool:
        return self._clutched

    def prompt(self) -> str:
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
        if self.done:
            return
        if self._still is None or np.linalg.norm(hand_m - self._still[1]) > _STILL_M:
            self._still = (t_s, hand_m)
        step = self._steps[len(self._went)]
        if self._from_m is None or clutch != (step == _CLUTCH):
            self._clutched = step == _CLUTCH and self._way is not None
            self._from_m = hand_m
            self._way = None
            self._reach_m = 0.0
            return
        gone_m = hand_m - self._from_m
        if self._way is None and np.linalg.norm(gone_m) >= _FAR_M:
            self._way = gone_m / np.linalg.norm(gone_m)  # The first clear move decides, not the way back.
        if self._way is None or step == _CLUTCH:
            return
        self._reach_m = max(self._reach_m, along_m := float(gone_m @ self._way))
        if along_m < 0.6 * self._reach_m and t_s - self._still[0] > _STILL_S:
            index = int(np.abs(self._way).argmax())
            self._went[step] = ("xyz"[index], bool(self._way[index] > 0))
            self._from_m = hand_m
            self._way = None
            self._reach_m = 0.0

    def findings(self) -> list[Finding]:
        found = []
        for axis in self._steps[:-1]:
            asked = f"Hand {_WAYS[axis][1]}"
            if went := self._went.get(axis):
                found.append(Finding(went == (axis, True), f"{asked}: the robot went {_WAYS[went[0]][went[1]]}."))
            else:
                found.append(Finding(False, f"{asked}: not tried."))
        return [*found, Finding(self._clutched, "Clutch: used." if self._clutched else "Clutch: not used.")]

    def corrected_axes(self) -> str | None:
        """The `master.axes` that would have made every direction right, if one is needed and there is one."""
        meant = {seen: (axis, plus) for axis, (seen, plus) in self._went.items()}
        if set(meant) != {name[-1] for name in self._axes}:
            return None
        axes = ["-" * (name.startswith("-") == meant[name[-1]][1]) + meant[name[-1]][0] for name in self._axes]
        return ",".join(axes) if axes != self._axes else None
