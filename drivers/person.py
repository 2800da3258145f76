"""A model of an operator, who knows only what is displayed and what the handle does.

The parameters are plausible, not fitted. Results from it say nothing about people.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle, repeat
from math import dist, inf, log2, pi, sin
from typing import cast

import numpy as np
from numpy.typing import NDArray

from drivers.base import Vec
from drivers.guidance import GLANCE_S, follow, pursue
from drivers.steps import Follow, Grip, Press, Probe, Pursue, Push, Reach, Readout, Step, Until

STEP_S = 0.001
ARM_KG = 1.0
_ARM_N_M = 400.0
_ARM_NS_M = 25.0
_FORCE_SCATTER = 0.08  # Of a force that is judged by feel.
_BUTTON_S = 0.12
_SENSE_S = 0.5
_PATIENCE_S = 8.0  # How long to wait for the display to show a move.
_FEELING_M_S = 0.04  # Speed while feeling for a surface.
_SLOWEST_FEELING_M_S = 0.01  # Of the tool, at a small motion scale.
_STALLED_S = 4.0  # The robot may never give the force that is wanted.
_HEADWAY_N = 0.5  # A press is getting somewhere while its force, or the arm's for the travel, grows by this.
_START_SLIDING = 0.9  # Shares of the wanted force.
_KEEP_SLIDING = 0.6
_LEAST_FIRMNESS = 0.04
_REFLEX_S = 0.05
_FASTEST_HAND_M_S = 0.8
_PEAK_SPEED = 1.875  # Of a minimum-jerk move, against its mean speed.
_LEAST_GEARING = 0.1  # A handle that gives less than this share of the tool's force is helped out by eye.
_CLEAR_M = 0.015
_NOTICED_N = 0.1
_TREMOR_HZ = (8.0, 12.0)
_TREMOR_STEPS = 8192
_NONE = (0.0, 0.0, 0.0)


_Efforts = Iterator[Vec]  # The muscles' force, a step at a time.


class Person:
    """An arm that is a spring and damper about an intended position, moved in minimum-jerk submovements.

        force = 400 N/m × (aim − x) + 25 N s/m × (aim's velocity − v) + tremor
        aim = start + move × (10 s³ − 15 s⁴ + 6 s⁵), where s runs from 0 to 1

    A reach takes 0.25 s + 0.12 s × log₂(1 + distance / tolerance), after Fitts's law, and 2 s more for each metre.
    """

    def __init__(
        self,
        routine: Iterable[Step],
        readout: Callable[[], Readout],
        seed: int,
        reaction_s: float,
        tremor_m: float,
        scatter: float,
    ) -> None:
        """`scatter` is the error of a move on each axis, as a share of its length."""
        self.grip = False
        self.position_m: Vec = _NONE
        self.velocity_m_s: Vec = _NONE
        self.felt_n: Vec = _NONE
        self.seen_m: Vec = _NONE
        self.scale = 1.0
        self._reaction_s = reaction_s
        self._scatter = scatter
        self._random = np.random.default_rng(seed)
        self._tremor_n = _tremor_n(self._random, tremor_m)
        self._aim_m = np.zeros(3)
        self._firmness = 1.0  # The share of a probe's depth that has proved gentle enough.
        self._readout = readout
        self._working = self._work(routine)
        self.efforts = self._working

    def glance(self) -> None:
        """While the robot is held, the hand keeps still and the routine waits."""
        if not self._readout().held:
            self.efforts = self._working
        elif self.efforts is self._working:
            self.efforts = map(self._muscles, repeat(self.position_m), repeat(_NONE))

    def _work(self, routine: Iterable[Step]) -> _Efforts:
        yield from self._stay(STEP_S)  # The display has shown nothing yet.
        for step in routine:
            match step:
                case Reach():
                    yield from self._reach(step)
                case Follow():
                    yield from self._guided(partial(follow, fastest_m_s=_FASTEST_HAND_M_S * self.scale), step)
                case Pursue():
                    yield from self._guided(pursue, step)
                case Press():
                    yield from self._press(step)
                case Probe():
                    yield from self._probe(step)
                case Grip():
                    yield from self._grip(step.closed)
                case Until():
                    yield from self._until(step.shown)
                case Push():
                    yield from self._push(step)
        while True:
            yield from self._stay(1.0)

    def _reach(self, step: Reach) -> _Efforts:
        while (error_m := dist(step.target_m, self.seen_m)) > step.tolerance_m:
            if step.above and (sunk_m := self._sunk_m(step.target_m, step.above)):
                x, y, z = np.add(step.target_m, np.multiply(step.above, sunk_m + _CLEAR_M)).tolist()
                step = step._replace(target_m=(x, y, z))
                continue
            before_m = self.seen_m
            move_m = np.subtract(step.target_m, before_m) + self._random.normal(0, self._scatter * error_m, 3)
            yield from self._stay(self._reaction_s)
            duration_s = 0.25 + 0.12 * log2(1 + error_m / step.tolerance_m) + 2.0 * error_m
            yield from self._move(move_m / self.scale, duration_s)
            yield from self._watch(before_m, error_m)

    def _sunk_m(self, point_m: Vec, normal: Vec) -> float:
        """How far a point lies inside a surface that the tool is pressing on, or 0."""
        pressing = np.dot(self._tool_n(), normal) > _NOTICED_N
        return max(float(np.subtract(self.seen_m, point_m) @ normal), 0.0) if pressing else 0.0

    def _watch(self, before_m: Vec, expected_m: float) -> _Efforts:
        """Wait until the display shows the move and has settled."""
        glance_s = 0.1
        for _ in range(round(_PATIENCE_S / glance_s)):
            last_m = self.seen_m
            yield from self._stay(glance_s)
            if dist(self.seen_m, before_m) > 0.3 * expected_m and dist(self.seen_m, last_m) < 0.0005:
                return

    def _until(self, shown: Callable[[], bool]) -> _Efforts:
        for _ in range(round(_PATIENCE_S / GLANCE_S)):
            if shown():
                return
            yield from self._stay(GLANCE_S)

    def _grip(self, closed: bool) -> _Efforts:
        self.grip = closed
        yield from self._stay(_BUTTON_S)

    def _guided(self, guide: Callable[..., Iterator[NDArray[np.float64]]], step: Follow | Pursue) -> _Efforts:
        for tool_m_s in guide(step, lambda: np.array(self.seen_m), self._reaction_s, self._scatter, self._random):
            x, y, z = self._aim_m.tolist()
            vx, vy, vz = (tool_m_s / self.scale).tolist()
            self._aim_m = self._aim_m + tool_m_s / self.scale * GLANCE_S
            for i in range(1, round(GLANCE_S / STEP_S) + 1):
                t_s = i * STEP_S
                yield self._muscles((x + vx * t_s, y + vy * t_s, z + vz * t_s), (vx, vy, vz))

    def _probe(self, step: Probe) -> _Efforts:
        inward = np.array(step.direction)
        start_m = self.position_m
        gap_m = float(np.subtract(step.surface_m, self.seen_m) @ inward)
        # A weak handle does not hold the arm back, so it aims less far in.
        aim_m = step.depth_m * min((1 + self._readout().force_scale) / 2, 1.0)
        move_m = inward * (gap_m + aim_m * self._firmness) / self.scale
        yield from self._move(move_m, 0.7)
        yield from self._until(step.touched)
        yield from self._stay(_SENSE_S)
        # At a limit, every sample feels the same.
        while -inward @ self._tool_n() > 0.9 * self._readout().most_n and self._firmness > _LEAST_FIRMNESS:
            self._firmness /= 2
            easing_m = inward * aim_m * self._firmness / self.scale
            move_m = move_m - easing_m
            yield from self._move(-easing_m, 0.3)
            yield from self._stay(_SENSE_S)
        depth_m = float(np.subtract(self.position_m, start_m) @ inward) * self.scale - gap_m
        force_n = max(-float(inward @ self._tool_n()), _NOTICED_N)
        step.note(force_n * self._random.lognormal(0, _FORCE_SCATTER), depth_m)
        if step.click:
            yield from self._grip(closed=True)
            yield from self._grip(closed=False)
        yield from self._move(-move_m, 0.45)

    def _press(self, step: Press) -> _Efforts:
        """The arm is a force source along the press. It pushes as hard as the wanted force feels at the handle."""
        nx, ny, nz = step.direction

        def inward(vector: Vec) -> float:
            return vector[0] * nx + vector[1] * ny + vector[2] * nz

        slide_m = np.divide(step.slide_m, self.scale)
        duration_s = _unhurried_s(slide_m, step.duration_s)
        aim_m = cast(Vec, self._aim_m.tolist())
        aim_m_s = _NONE
        slide = self._submovement(slide_m, min(duration_s, 60.0))
        feeling_m_s = min(max(_FEELING_M_S, _SLOWEST_FEELING_M_S / self.scale), _FASTEST_HAND_M_S / 2)
        gearing = max(self._readout().force_scale, _LEAST_GEARING)  # Newtons at the handle, for one on the tool.
        leaning_n = 0.0  # On the tool, smoothed.
        felt_n = 0.0  # On the handle, smoothed.
        stalled_s = 0.0
        furthest_n = -inf
        i = 0
        sliding = False
        while i < round(duration_s / STEP_S):
            enough = not step.once_felt or leaning_n > (_KEEP_SLIDING if sliding else _START_SLIDING) * step.force_n
            headway_n = leaning_n + _ARM_N_M * inward(self.seen_m)
            if enough or headway_n > furthest_n + _HEADWAY_N:
                stalled_s = 0.0
                furthest_n = headway_n
            sliding = enough or stalled_s > _STALLED_S
            if sliding:
                aim_m, aim_m_s = next(slide, (aim_m, _NONE))
            else:
                aim_m_s = _NONE
            tool_n = -inward(self._tool_n())
            handle_n = -inward(self.felt_n)
            leaning_n += (tool_n - leaning_n) * STEP_S / _REFLEX_S
            felt_n += (handle_n - felt_n) * STEP_S / _REFLEX_S
            if leaning_n > _NOTICED_N:
                gearing = max(felt_n / leaning_n, _LEAST_GEARING)
            wanted_n = step.force_n + step.swing_n * sin(2 * pi * step.swing_hz * i * STEP_S)
            # Pushing only a little harder than what is felt keeps the hand slow in free air.
            push_n = min(gearing * wanted_n, gearing * max(leaning_n, 0.0) + _ARM_NS_M * feeling_m_s * 1.2)
            push_n += handle_n - gearing * tool_n  # The eye stands in for what the handle does not give.
            x, y, z = self.position_m
            ahead_m = inward((x - aim_m[0], y - aim_m[1], z - aim_m[2])) + push_n / _ARM_N_M
            pressing_m = (aim_m[0] + nx * ahead_m, aim_m[1] + ny * ahead_m, aim_m[2] + nz * ahead_m)
            yield self._muscles(pressing_m, aim_m_s)
            if sliding:
                i += 1
            stalled_s += STEP_S
        # Back to the height at which the press began.
        lifted_m = self._aim_m
        self._aim_m = np.array(pressing_m)
        yield from self._move(lifted_m - self._aim_m, 0.8)

    def _push(self, step: Push) -> _Efforts:
        """The arm gives way to the whole of the tool's force, whatever share of it reaches the handle."""
        for i in range(round(step.duration_s / STEP_S)):
            x, y, z = step.force_n(i * STEP_S)
            tx, ty, tz = self._tool_n()
            fx, fy, fz = self.felt_n
            yield x + (tx - fx), y + (ty - fy), z + (tz - fz)
        self._aim_m = np.array(self.position_m)

    def _tool_n(self) -> Vec:
        """The force on the tool: from the gauge, or else from the handle and the force scale."""
        readout = self._readout()
        x, y, z = self.felt_n
        return readout.gauge_n or (x / readout.force_scale, y / readout.force_scale, z / readout.force_scale)

    def _move(self, move_m: NDArray[np.float64], duration_s: float) -> _Efforts:
        for aim_m, aim_m_s in self._submovement(move_m, _unhurried_s(move_m, duration_s)):
            yield self._muscles(aim_m, aim_m_s)

    def _submovement(self, move_m: NDArray[np.float64], duration_s: float) -> Iterator[tuple[Vec, Vec]]:
        x, y, z = self._aim_m.tolist()
        dx, dy, dz = move_m.tolist()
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
        x, y, z = self.position_m
        vx, vy, vz = self.velocity_m_s
        tx, ty, tz = next(self._tremor_n)
        return (
            _ARM_N_M * (aim_m[0] - x) + _ARM_NS_M * (aim_m_s[0] - vx) + tx,
            _ARM_N_M * (aim_m[1] - y) + _ARM_NS_M * (aim_m_s[1] - vy) + ty,
            _ARM_N_M * (aim_m[2] - z) + _ARM_NS_M * (aim_m_s[2] - vz) + tz,
        )


def _unhurried_s(move_m: NDArray[np.float64], duration_s: float) -> float:
    """At a small motion scale the hand has far to go, and takes longer."""
    return max(duration_s, _PEAK_SPEED * float(np.linalg.norm(move_m)) / _FASTEST_HAND_M_S)


def _tremor_n(random: np.random.Generator, tremor_m: float) -> Iterator[Vec]:
    """A loop of band-limited force that shakes a free arm by about `tremor_m` RMS on each axis."""
    hz = np.fft.rfftfreq(_TREMOR_STEPS, STEP_S)
    band = (hz >= _TREMOR_HZ[0]) & (hz <= _TREMOR_HZ[1])
    spectrum = band[:, None] * np.exp(2j * pi * random.random((len(hz), 3)))
    shape = np.fft.irfft(spectrum, axis=0)
    impedance_n_m = ARM_KG * (pi * sum(_TREMOR_HZ)) ** 2
    force_n = np.roll(shape, -1, axis=0) * (tremor_m * impedance_n_m / shape.std())
    return zip(*map(cycle, force_n.T.tolist()), strict=True)
