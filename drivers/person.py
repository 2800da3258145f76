"""A model of an operator, who knows only what is displayed and what the handle does.

The parameters are plausible, not fitted. Results from it say nothing about people.
"""

from collections.abc import Callable, Iterable, Iterator
from math import dist, log2, pi, sin
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from drivers.base import Vec

STEP_S = 0.001
ARM_KG = 1.0
_ARM_N_M = 400.0
_ARM_NS_M = 25.0
_AIM_SCATTER = 0.06  # Of a submovement's length.
_PATIENCE_S = 8.0  # How long to wait for the display to show a move.
_FEELING_M_S = 0.04  # Speed while feeling for a surface.
_REFLEX_S = 0.05
_TREMOR_HZ = (8.0, 12.0)
_TREMOR_STEPS = 8192
_NONE = (0.0, 0.0, 0.0)


class Reach(NamedTuple):
    """Bring the displayed tool to a point."""

    target_m: Vec
    tolerance_m: float = 0.004


class Press(NamedTuple):
    """Feel for a surface along a unit direction and lean on it, sliding the tool by `slide_m`."""

    direction: Vec
    force_n: float
    duration_s: float
    swing_n: float = 0.0
    swing_hz: float = 1.0
    slide_m: Vec = _NONE


class Push(NamedTuple):
    """Be a pure force, given as a function of time."""

    force_n: Callable[[float], Vec]
    duration_s: float


Step = Reach | Press | Push
_Efforts = Iterator[Vec]  # The muscles' force, a step at a time.


class Person:
    """An arm that is a spring and damper about an intended position, moved in minimum-jerk submovements."""

    def __init__(self, routine: Iterable[Step], seed: int, reaction_s: float, tremor_m: float) -> None:
        self.position_m: Vec = _NONE
        self.velocity_m_s: Vec = _NONE
        self.felt_n: Vec = _NONE
        self.seen_m: Vec = _NONE
        self.scale = 1.0
        self._reaction_s = reaction_s
        self._random = np.random.default_rng(seed)
        self._tremor_n = _tremor_n(self._random, tremor_m)
        self._steps = 0
        self._aim_m = np.zeros(3)
        self.efforts = self._work(routine)

    def _work(self, routine: Iterable[Step]) -> _Efforts:
        yield from self._stay(STEP_S)  # The display has shown nothing yet.
        for step in routine:
            if isinstance(step, Reach):
                yield from self._reach(step)
            elif isinstance(step, Press):
                yield from self._press(step)
            else:
                yield from (step.force_n(i * STEP_S) for i in range(round(step.duration_s / STEP_S)))
                self._aim_m = np.array(self.position_m)
        while True:
            yield from self._stay(1.0)

    def _reach(self, step: Reach) -> _Efforts:
        while (error_m := dist(step.target_m, self.seen_m)) > step.tolerance_m:
            before_m = self.seen_m
            move_m = np.subtract(step.target_m, before_m) + self._random.normal(0, _AIM_SCATTER * error_m, 3)
            yield from self._stay(self._reaction_s)
            duration_s = 0.25 + 0.12 * log2(1 + error_m / step.tolerance_m) + 2.0 * error_m
            for aim_m, aim_m_s in self._submovement(move_m / self.scale, duration_s):
                yield self._muscles(aim_m, aim_m_s)
            yield from self._watch(before_m, error_m)

    def _watch(self, before_m: Vec, expected_m: float) -> _Efforts:
        """Wait until the display shows the move and has settled."""
        glance_s = 0.1
        for _ in range(round(_PATIENCE_S / glance_s)):
            last_m = self.seen_m
            yield from self._stay(glance_s)
            if dist(self.seen_m, before_m) > 0.3 * expected_m and dist(self.seen_m, last_m) < 0.0005:
                return

    def _press(self, step: Press) -> _Efforts:
        nx, ny, nz = step.direction
        start_m = self._aim_m
        leaning_n = 0.0
        slide = self._submovement(np.divide(step.slide_m, self.scale), min(step.duration_s, 60.0))
        aim_m, aim_m_s = cast(Vec, start_m.tolist()), _NONE
        for i in range(round(step.duration_s / STEP_S)):
            aim_m, aim_m_s = next(slide, (aim_m, _NONE))
            (fx, fy, fz), (x, y, z) = self.felt_n, self.position_m
            leaning_n += (-(fx * nx + fy * ny + fz * nz) - leaning_n) * STEP_S / _REFLEX_S
            wanted_n = step.force_n + step.swing_n * sin(2 * pi * step.swing_hz * i * STEP_S)
            # Pushing only a little harder than what is felt keeps the hand slow in free air.
            push_n = min(wanted_n, max(leaning_n, 0.0) + _ARM_NS_M * _FEELING_M_S * 1.2)
            ahead_m = (x - aim_m[0]) * nx + (y - aim_m[1]) * ny + (z - aim_m[2]) * nz + push_n / _ARM_N_M
            pressing_m = (aim_m[0] + nx * ahead_m, aim_m[1] + ny * ahead_m, aim_m[2] + nz * ahead_m)
            yield self._muscles(pressing_m, aim_m_s)
        # Back to the height at which the press began.
        lifted_m, self._aim_m = self._aim_m, np.array(pressing_m)
        for aim_m, aim_m_s in self._submovement(lifted_m - self._aim_m, 0.8):
            yield self._muscles(aim_m, aim_m_s)

    def _submovement(self, move_m: NDArray[np.float64], duration_s: float) -> Iterator[tuple[Vec, Vec]]:
        (x, y, z), (dx, dy, dz) = self._aim_m.tolist(), move_m.tolist()
        self._aim_m = self._aim_m + move_m
        steps = max(round(duration_s / STEP_S), 1)
        for i in range(1, steps + 1):
            s = i / steps
            done = s * s * s * (10 + s * (6 * s - 15))
            rate = 30 * (s * (1 - s)) ** 2 / duration_s
            yield (x + dx * done, y + dy * done, z + dz * done), (dx * rate, dy * rate, dz * rate)

    def _stay(self, duration_s: float) -> _Efforts:
        aim_m = cast(Vec, self._aim_m.tolist())
        for _ in range(round(duration_s / STEP_S)):
            yield self._muscles(aim_m, _NONE)

    def _muscles(self, aim_m: Vec, aim_m_s: Vec) -> Vec:
        self._steps += 1
        (x, y, z), (vx, vy, vz) = self.position_m, self.velocity_m_s
        tx, ty, tz = self._tremor_n[self._steps % _TREMOR_STEPS]
        return (
            _ARM_N_M * (aim_m[0] - x) + _ARM_NS_M * (aim_m_s[0] - vx) + tx,
            _ARM_N_M * (aim_m[1] - y) + _ARM_NS_M * (aim_m_s[1] - vy) + ty,
            _ARM_N_M * (aim_m[2] - z) + _ARM_NS_M * (aim_m_s[2] - vz) + tz,
        )


def _tremor_n(random: np.random.Generator, tremor_m: float) -> list[list[float]]:
    """A loop of band-limited force that shakes a free arm by about `tremor_m` RMS on each axis."""
    hz = np.fft.rfftfreq(_TREMOR_STEPS, STEP_S)
    band = (hz >= _TREMOR_HZ[0]) & (hz <= _TREMOR_HZ[1])
    spectrum = band[:, None] * np.exp(2j * pi * random.random((len(hz), 3)))
    shape = np.fft.irfft(spectrum, axis=0)
    impedance_n_m = ARM_KG * (pi * sum(_TREMOR_HZ)) ** 2
    return (shape * (tremor_m * impedance_n_m / shape.std())).tolist()
