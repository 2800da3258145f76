"""Carry a ring along a bent wire without touching it."""

from collections.abc import Iterator

import numpy as np

from console.core.compiled import Array, Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import (
    NO_ROTATION,
    Quat,
    Vec,
    add,
    capped,
    integrated,
    length,
    rotated,
    rotation_between,
    rotation_rad,
)
from console.protocol.signals import DONE, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.path import Path, resampled
from console.scene.registration import Registration
from console.scene.shapes import Label, Role, Shape, Tube, ring, vec
from console.scene.solids import Solids
from console.scene.state import SceneState
from console.tasks.base import HARD_N_M, OperatorView, Task, ViewSource
from console.tasks.scoring.ring_on_wire import RingOnWireScoring
from console.tasks.wire_model import WireModel
from drivers.steps import Follow, Reach, Step

_WIRE_RADIUS_M = 0.0025
_RIM_RADIUS_M = 0.003  # Of the tube that the ring is made of.
_STEM_M = 0.004  # Between the tool and the ring.
_PIECE_M = 0.006  # The wire is made of straight pieces this long.
_STUB_M = 0.018  # Behind the start and past the end, up to a bar that keeps the ring on.
_CURVE_POINTS = 600
_STEEPEST = 0.65  # A bend's rise over its length.
_MOST_LEAN_RAD = 0.7  # Of a bend, out of the upright plane.
_LEAST_BEND_SHARE = 0.7  # Of the highest rise.
_START_M = 0.003
_START_PLAY = 0.7  # Of the clearance: the most that the ring may start off centre.
_SKIP_M = 0.01  # Progress must be made without a gap wider than this.
_GIMBAL_RAD_S = 12.0


class WireSettings(Section):
    clearance_mm: float = setting(6.0, "Clearance", "The ring's inner radius less the wire's.", 1, 15)
    length_mm: float = setting(160.0, "Span", "From start to end, as the crow flies.", 40, 300)
    bends: int = setting(3, "Bends", "", 0, 8)


class RingOnWireLogic(Record):
    """The state's `step` is 1 while the ring is off the wire."""

    wire: Path
    hang_m: Vec  # From the tool to the ring's centre.
    heading: Vec  # The ring's axis at the start.
    inner_radius_m: float
    length_m: float  # Of the wire with its stubs.
    start_m: float  # How far along it the ring starts.

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        share, scene.off_target_m = self.wire.nearest(add(scene.tool_m, self.hang_m))
        self._swivel(share, scene, state)
        course_m = self.length_m - 2 * _STUB_M
        along_m = share * self.length_m - _STUB_M
        done_m = state.progress * course_m
        threaded = scene.off_target_m < self.inner_radius_m and along_m <= done_m + _SKIP_M
        if state.phase == WAITING and (along_m > self.start_m + _START_M or not threaded):
            state.phase = RUNNING
        if state.phase == RUNNING:
            scene.count_lapse(length(scene.contact_n) > 0 or not threaded, 0.0, state)
            state.step = 0 if threaded else 1
            if threaded:
                state.progress = min(max(done_m, along_m) / course_m, 1.0)
            state.phase = DONE if state.progress == 1 else RUNNING
        state.target_m = self.wire.at((_STUB_M + state.progress * course_m) / self.length_m)

    @kernel
    def _swivel(self, share: float, scene: SceneState, state: TaskState) -> None:
        """A device with no orientation never rotates the tool. The ring then faces along the wire by itself."""
        wanted = scene.commanded_rotation
        if wanted == NO_ROTATION:
            wanted = rotation_between(self.heading, self.wire.tangent(share))
        step_rad = capped(rotation_rad(state.ring_q, wanted), _GIMBAL_RAD_S * TICK_S)
        state.ring_q = integrated(state.ring_q, step_rad)
        scene.place_ring(self.hang_m, state.ring_q)


class RingOnWire(RingOnWireScoring, Task):
    Settings = WireSettings
    rank = 4
    title = "Ring on a wire"
    scene_keys = ("friction",)
    least_axes = 2
    speed_limit_m_s = 0.2
    close_up = True

    @staticmethod
    def instructions(settings: WireSettings) -> str:
        return (
            "Carry the ring along the wire to the end mark, as quickly as you can without touching the wire. Each "
            "touch is an error, and so is each further second or 20 mm of it. The robot cannot follow you above "
            "200 mm/s. If your device does not sense its orientation, the ring turns to face along the wire by "
            "itself. The clock starts when the ring moves off."
        )

    def lay_out(self, random: np.random.Generator) -> None:
        frame = self.frame
        self.inner_radius_m = _WIRE_RADIUS_M + self.settings.clearance_mm / 1000
        self.ring = ring(self.inner_radius_m, _RIM_RADIUS_M, frame.up, frame.deep)
        self.hang_m = np.array([0, 0, -(self.inner_radius_m + 2 * _RIM_RADIUS_M + _STEM_M)])
        course_m, self.length_m = resampled(self._bent_line_m(random), _PIECE_M)
        self.waypoints_m = np.vstack([frame.origin_m, course_m[3:-2]])  # Without the stubs, but a piece past the end.
        self.wire_m = course_m + self.hang_m
        bar_m = np.outer([-1, 1], frame.up) * 2 * self.inner_radius_m
        self._stops = [Tube(self.wire_m[end] + bar_m, _WIRE_RADIUS_M) for end in (0, -1)]
        self._end_m = self.wire_m[-1] - _STUB_M * frame.along

    def _bent_line_m(self, random: np.random.Generator) -> Array:
        """Each bend is half a cosine, and they rise and fall by turns."""
        bends = max(self.settings.bends, 1)
        span_m = self.settings.length_mm / 1000
        pitch_m = span_m / bends
        # No bend is tighter than twice the ring, which could then never clear it.
        clearable_m = pitch_m**2 / (np.pi**2 * (self.inner_radius_m + _RIM_RADIUS_M))
        highest_m = min(_STEEPEST * pitch_m, clearable_m) if self.settings.bends else 0.0
        lean_rad = random.uniform(-_MOST_LEAN_RAD, _MOST_LEAN_RAD, bends) * (len(self.axes) == 3)
        rises_m = highest_m * random.uniform(_LEAST_BEND_SHARE, 1, bends)
        rises_m *= random.choice([-1, 1]) * (-1.0) ** np.arange(bends)
        along_m = np.linspace(-_STUB_M, span_m + _STUB_M, _CURVE_POINTS)
        through_bends = np.clip(along_m[:, None] / pitch_m - np.arange(bends), 0, 1)
        risen = (1 - np.cos(np.pi * through_bends)) / 2
        return self.frame.at(along_m, risen @ (rises_m * np.cos(lean_rad)), risen @ (rises_m * np.sin(lean_rad)))

    def solids(self) -> Solids:
        """The ring usually meets the wire at two points, where their pieces overlap, so each is half as stiff."""
        fixed = [Tube(self.wire_m, _WIRE_RADIUS_M), *self._stops]
        return Solids(HARD_N_M / 2, self.section.friction, fixed=fixed, ring=self.ring)

    def needed_setback_m(self) -> Array:
        return -self._beyond_play_m(self.misplace_m)

    def _beyond_play_m(self, offset_m: Array) -> Array:
        """The part of an offset between ring and wire that there is no room for at the start."""
        return offset_m - capped(vec(offset_m), _START_PLAY * self.settings.clearance_mm / 1000)

    def logic(self) -> RingOnWireLogic:
        return RingOnWireLogic(
            wire=Path(self.wire_m),
            hang_m=vec(self.hang_m),
            heading=vec(self.frame.along),
            inner_radius_m=self.inner_radius_m,
            length_m=self.length_m,
            start_m=float((self.home_m - self.frame.origin_m) @ self.frame.along),
        )

    def environment_model(self) -> WireModel:
        # The ring is known to start on the wire, which bounds how wrong the model can be.
        modelled_start_m = self.frame.origin_m - self.misplace_m
        shift_m = self._beyond_play_m(self.home_m - modelled_start_m)
        return WireModel(
            course=Path(self.wire_m - self.hang_m - self.misplace_m),
            ring_axis=vec(self.frame.along),
            ring_radius_m=self.inner_radius_m + _RIM_RADIUS_M,
            thickness_m=_RIM_RADIUS_M + _WIRE_RADIUS_M,
            registration=Registration(vec(shift_m), confirmed=True, surrounds=True),
        )

    def shapes(self, view: OperatorView) -> list[Shape]:
        state = view.state
        done_m = _STUB_M + state.progress * (self.length_m - 2 * _STUB_M)
        done_points = round(done_m / self.length_m * len(self.wire_m))
        shapes: list[Shape] = [
            Tube(self.wire_m[:done_points], _WIRE_RADIUS_M, "done"),
            Tube(self.wire_m[done_points - 1 :], _WIRE_RADIUS_M),
            *self._stops,
            Label(self._end_m, "end", "target"),
            *self._ring_on_stem(view.tool_m, state.ring_rotation, "wrong" if state.verdict < 0 else "tool"),
        ]
        if view.ghost_m is not None:
            rotation = self._facing_along_wire(view.ghost_m) if view.rotation == NO_ROTATION else view.rotation
            shapes += self._ring_on_stem(view.ghost_m, rotation, "ghost")
        return shapes

    def prompt(self, view: OperatorView) -> str:
        if view.state.step:
            return "The ring was forced off the wire, so this run cannot be finished"
        return "Carry the ring to the end without touching the wire"

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        clearance_m = self.settings.clearance_mm / 1000
        if self.misplace_m.any():
            yield Reach(vec(self.waypoints_m[0]), clearance_m / 4)
        yield Follow(self.waypoints_m, clearance_m)
        yield Reach(vec(self.waypoints_m[-1]), _PIECE_M / 2)

    def _facing_along_wire(self, tool_m: Array) -> Quat:
        nearest = 1 + np.linalg.norm(self.wire_m[1:-1] - self.hang_m - tool_m, axis=1).argmin()
        tangent = self.wire_m[nearest + 1] - self.wire_m[nearest - 1]
        return rotation_between(vec(self.frame.along), vec(tangent / np.linalg.norm(tangent)))

    def _ring_on_stem(self, tool_m: Array, rotation: Quat, role: Role) -> list[Shape]:
        rotated_axes = np.array([rotated(rotation, vec(axis)) for axis in np.eye(3)])
        rim_m = tool_m + self.hang_m + self.ring.points_m @ rotated_axes
        top_m = rim_m[rim_m[:, 2].argmax()]
        return [Tube(rim_m, _RIM_RADIUS_M, role), Tube(np.array([tool_m, top_m]), _RIM_RADIUS_M / 2, role)]
