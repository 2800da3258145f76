"""Carry a ring along a bent wire without touching it."""

from collections.abc import Iterator

import numpy as np

from console.core.compiled import Array, Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import NO_TURN, Vec, add, capped, length, rotated, rotation_rad, turn_between, turned
from console.protocol.packets import Surface
from console.protocol.signals import DONE, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.environment_model import Bore, EnvironmentModel
from console.scene.path import Path, evenly
from console.scene.shapes import Label, Role, Shape, Tube, ring, vec
from console.scene.solids import Solids
from console.scene.state import SceneState
from console.tasks.base import HARD_N_M, Eyes, OperatorView, Task, unseen
from console.tasks.scoring.ring_on_wire import RingOnWireScoring
from drivers.steps import Follow, Reach, Step

WIRE_M, RIM_M = 0.0025, 0.003  # Radii.
_PIECE_M = 0.006
_STUB_M = 0.018  # Behind the start and past the end, up to a bar that keeps the ring on.
_START_M = 0.003
_START_PLAY = 0.7  # Of the clearance: the most that the ring may start off centre.
_SKIP_M = 0.01  # Progress must be made without a gap wider than this.
_TURN_RAD_S = 12.0


class WireSettings(Section):
    clearance_mm: float = setting(6.0, "Clearance", "The ring's inner radius less the wire's.", 1, 15)
    length_mm: float = setting(160.0, "Span", "From start to end, as the crow flies.", 40, 300)
    bends: int = setting(3, "Bends", "", 0, 8)


class Referee(Record):
    wire: Path
    hang_m: Vec  # From the tool to the ring's centre.
    heading: Vec  # The ring's axis at the start.
    inner_m: float
    length_m: float  # Of the wire with its stubs.
    start_m: float  # How far along it the ring starts.

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        share, scene.off_m = self.wire.nearest(add(scene.tool_m, self.hang_m))
        # A device with no orientation never turns the tool.
        wanted = scene.turn if scene.turn != NO_TURN else turn_between(self.heading, self.wire.tangent(share))
        task_state.ring_q = turned(
            task_state.ring_q, capped(rotation_rad(task_state.ring_q, wanted), _TURN_RAD_S * TICK_S)
        )
        scene.place_ring(self.hang_m, task_state.ring_q)
        course_m = self.length_m - 2 * _STUB_M
        along_m = share * self.length_m - _STUB_M
        done_m = task_state.progress * course_m
        threaded = scene.off_m < self.inner_m and along_m <= done_m + _SKIP_M
        if task_state.phase == WAITING and (along_m > self.start_m + _START_M or not threaded):
            task_state.phase = RUNNING
        if task_state.phase == RUNNING:
            scene.watch(length(scene.contact_n) > 0 or not threaded, 0.0, task_state)
            task_state.step = not threaded
            if threaded:
                task_state.progress = min(max(done_m, along_m) / course_m, 1.0)
            task_state.phase = DONE if task_state.progress == 1 else RUNNING
        task_state.target_m = self.wire.at((_STUB_M + task_state.progress * course_m) / self.length_m)


class RingOnWire(RingOnWireScoring, Task):
    Settings = WireSettings
    rank = 4
    scene_keys = ("friction",)
    title = "Ring on a wire"
    close = True
    least_axes = 2
    speed_m_s = 0.2

    @staticmethod
    def instructions(settings: WireSettings) -> str:
        return (
            "Carry the ring along the wire to the end mark, as quickly as you can without touching the wire. Each "
            "touch is an error, and so is each further second or 20 mm of it. The robot cannot follow you above "
            "200 mm/s. If your device does not sense its "
            "orientation, the ring turns to face along the wire by itself. The clock starts when the ring moves off."
        )

    def lay_out(self, random: np.random.Generator) -> None:
        own = self.own
        frame = self.frame
        self.inner_m = WIRE_M + own.clearance_mm / 1000
        self.ring = ring(self.inner_m, RIM_M, frame.up, frame.deep)
        self.hang_m = np.array([0, 0, -(self.inner_m + 2 * RIM_M + 0.004)])
        bends = max(own.bends, 1)
        span_m = own.length_mm / 1000
        pitch_m = span_m / bends
        # No bend is tighter than twice the ring, which could then never clear it.
        most_m = min(0.65 * pitch_m, pitch_m**2 / (np.pi**2 * (self.inner_m + RIM_M))) * bool(own.bends)
        lean_rad = random.uniform(-0.7, 0.7, bends) * (len(self.axes) == 3)
        steps_m = most_m * random.uniform(0.7, 1, bends) * random.choice([-1, 1]) * (-1.0) ** np.arange(bends)
        along_m = np.linspace(-_STUB_M, span_m + _STUB_M, 600)
        risen = (1 - np.cos(np.pi * np.clip(along_m[:, None] / pitch_m - np.arange(bends), 0, 1))) / 2
        course_m = frame.at(along_m, risen @ (steps_m * np.cos(lean_rad)), risen @ (steps_m * np.sin(lean_rad)))
        course_m, self.length_m = evenly(course_m, _PIECE_M)
        self.reached_m = np.vstack([frame.origin_m, course_m[3:-2]])
        self.wire_m = course_m + self.hang_m
        bar_m = np.outer([-1, 1], frame.up) * 2 * self.inner_m
        self._stops = [Tube(self.wire_m[end] + bar_m, WIRE_M) for end in (0, -1)]
        self._end_m = self.wire_m[-1] - _STUB_M * frame.along

    def modelled(self) -> list[Surface]:
        return unseen()

    def environment_model(self) -> EnvironmentModel:
        course = Path(self.wire_m - self.hang_m - self.misplace_m)
        bore = Bore(course, vec(self.frame.along), self.inner_m + RIM_M, RIM_M + WIRE_M)
        # The ring is known to start on the wire, which bounds how wrong the model can be.
        modelled_start_m = self.frame.origin_m - self.misplace_m
        return EnvironmentModel(
            bore=bore, shift_m=vec(self._beyond_play_m(self.home_m - modelled_start_m)), confirmed=True
        )

    def needed_setback_m(self) -> Array:
        return -self._beyond_play_m(self.misplace_m)

    def _beyond_play_m(self, offset_m: Array) -> Array:
        """The part of an offset between ring and wire that there is no room for at the start."""
        return offset_m - capped(vec(offset_m), _START_PLAY * self.own.clearance_mm / 1000)

    def solids(self) -> Solids:
        """The ring usually meets the wire at two points, where their pieces overlap."""

        return Solids(
            HARD_N_M / 2, self.settings.friction, fixed=[Tube(self.wire_m, WIRE_M), *self._stops], ring=self.ring
        )

    def referee(self) -> Referee:
        along = self.frame.along
        start_m = float((self.home_m - self.frame.origin_m) @ along)
        return Referee(Path(self.wire_m), vec(self.hang_m), vec(along), self.inner_m, self.length_m, start_m)

    def shapes(self, look: OperatorView) -> list[Shape]:
        task_state = look.task_state
        done = round((_STUB_M + task_state.progress * (self.length_m - 2 * _STUB_M)) / self.length_m * len(self.wire_m))
        shapes: list[Shape] = [
            Tube(self.wire_m[:done], WIRE_M, "done"),
            Tube(self.wire_m[done - 1 :], WIRE_M),
            *self._stops,
            Label(self._end_m, "end", "target"),
            *self._ring(look.tool_m, task_state.ring_q[:], "wrong" if task_state.verdict < 0 else "tool"),
        ]
        if look.ghost_m is not None:
            near = np.linalg.norm(self.wire_m[1:-1] - self.hang_m - look.ghost_m, axis=1).argmin()
            tangent = self.wire_m[near + 2] - self.wire_m[near]
            facing = turn_between(vec(self.frame.along), vec(tangent / np.linalg.norm(tangent)))
            shapes += self._ring(look.ghost_m, facing if look.turn == NO_TURN else look.turn, "ghost")
        return shapes

    def prompt(self, look: OperatorView) -> str:
        if look.task_state.step:
            return "The ring was forced off the wire, so this run cannot be finished"
        return "Carry the ring to the end without touching the wire"

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        if self.misplace_m.any():
            yield Reach(vec(self.reached_m[0]), self.own.clearance_mm / 4000)
        yield Follow(self.reached_m, self.own.clearance_mm / 1000)
        yield Reach(vec(self.reached_m[-1]), _PIECE_M / 2)

    def _ring(self, tool_m: Array, quat: tuple[float, ...], role: Role) -> list[Shape]:
        turn = np.array([rotated(quat, vec(axis)) for axis in np.eye(3)])  # type: ignore[arg-type]
        rim_m = tool_m + self.hang_m + self.ring.points_m @ turn
        return [Tube(rim_m, RIM_M, role), Tube(np.array([tool_m, rim_m[rim_m[:, 2].argmax()]]), RIM_M / 2, role)]
