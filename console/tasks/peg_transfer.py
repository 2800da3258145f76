"""Lift each ring off its peg, carry it across, and put it on the peg of the same number. One-handed, so not FLS."""

from collections.abc import Iterator
from math import hypot

import numpy as np

from console.core.compiled import Array, Record, kernel
from console.core.fields import Section, setting
from console.core.vec import Vec, across, add_scaled, distance, dot, length, sub
from console.protocol.signals import DONE, MOST_BLOCKS, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.path import Path
from console.scene.shapes import Label, Plane, Role, Shape, Tube, ring, vec
from console.scene.solids import TIP_M, Solids
from console.scene.state import SceneState
from console.tasks.base import HARD_N_M, OperatorView, Task, ViewSource
from console.tasks.pegboard_model import PegboardModel
from console.tasks.scoring.peg_transfer import PegTransferScoring
from drivers.steps import Follow, Grip, Step, Until

_PEG_RADIUS_M = 0.003
_RIM_RADIUS_M = 0.003  # Of the tube that a ring is made of.
_PEG_HEIGHT_M = 0.025
_BOARD_BELOW_M = 0.05  # The tool's start.
_BOARD_BORDER_M = 0.07  # It is drawn this much larger than the pegs' spread.
_RING_GAP_M = 0.012  # Between neighbours.
_MIDDLE_GAP_M = 0.03  # From the middle of the board to the nearest peg on each side.
_SCATTER_M = 0.003
_GRASP_M = 0.008  # How near a rim the tool must be as it closes.
_START_M = 0.005
_COLLISION_N = 1.0
# The simulated operator's habits.
_CARRY_HEIGHT_M = _PEG_HEIGHT_M + 0.014
_GRASP_OUT_M = 0.001  # From the middle of the rim.
_GRASP_UP_M = 0.004
_HOVER_TOLERANCE_M = 0.003
_GRASP_TOLERANCE_M = 0.0025
_RISE_TOLERANCE_M = 0.01


class PegSettings(Section):
    blocks: int = setting(3, "Rings", "", 1, MOST_BLOCKS)
    clearance_mm: float = setting(5.0, "Clearance", "A ring's inner radius less its peg's.", 1, 10)


class PegTransferLogic(Record):
    """The state's `step` is the ring that is held, or else the first that is not on its peg."""

    pegs: Path  # Their feet: the targets in order, then the sources.
    home_m: Vec
    up: Vec
    ring_radius_m: float  # To the middle of the rim.

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        if state.phase == WAITING and distance(scene.tool_m, self.home_m) > _START_M:
            state.phase = RUNNING
        if state.phase == RUNNING:
            scene.count_lapse(length(scene.contact_n) > _COLLISION_N, 0.0, state)
        if scene.held and not scene.grip:
            self._release(scene, state)
        elif scene.clicked:
            self._grasp(scene)
        state.held = scene.held
        if state.phase != DONE:
            self._note_progress(scene, state)

    @kernel
    def _note_progress(self, scene: SceneState, state: TaskState) -> None:
        placed = 0
        for index in range(scene.blocks - 1, -1, -1):
            if scene.held != index + 1 and self._on_peg(scene.block_m(index), index):
                placed += 1
            else:
                state.step = index
        if scene.held:
            state.step = scene.held - 1
            state.target_m = add_scaled(self.pegs.point_m(scene.held - 1), self.up, _PEG_HEIGHT_M)
        else:
            state.target_m = scene.block_m(int(state.step))
        state.progress = placed / scene.blocks
        if placed == scene.blocks:
            state.phase = DONE

    @kernel
    def _grasp(self, scene: SceneState) -> None:
        nearest = -1
        nearest_m = _GRASP_M
        for index in range(scene.blocks):
            offset_m = sub(scene.tool_m, scene.block_m(index))
            off_rim_m = hypot(length(across(offset_m, self.up)) - self.ring_radius_m, dot(offset_m, self.up))
            if off_rim_m < nearest_m:
                nearest = index
                nearest_m = off_rim_m
        if nearest >= 0:
            scene.grasp(nearest)

    @kernel
    def _release(self, scene: SceneState, state: TaskState) -> None:
        """A ring that is let go anywhere but round a peg is dropped, wherever it then lands."""
        index = scene.held - 1
        ring_m = scene.block_m(index)
        threaded = False
        for peg in range(self.pegs.steps + 1):
            threaded |= self._on_peg(ring_m, peg)
        if state.phase == RUNNING and (not threaded or self._on_peg(ring_m, index)):
            scene.count_attempt(threaded, state)
        scene.release()

    @kernel
    def _on_peg(self, ring_m: Vec, peg: int) -> bool:
        offset_m = sub(ring_m, self.pegs.point_m(peg))
        around = length(across(offset_m, self.up)) < self.ring_radius_m - _RIM_RADIUS_M
        return around and dot(offset_m, self.up) < _PEG_HEIGHT_M - _PEG_RADIUS_M


class PegTransfer(PegTransferScoring, Task):
    Settings = PegSettings
    rank = 5
    title = "Peg transfer"
    scene_keys = ("friction",)
    least_axes = 2
    speed_limit_m_s = 0.2
    has_targets = True
    close_up = True
    elevation_deg = -32.0

    @staticmethod
    def instructions(settings: PegSettings) -> str:
        return (
            "Close the grip on a ring's rim, lift it off its peg, lower it onto the peg with the same number, and "
            "open the grip. Letting go of a ring that is not round a peg is a drop: pick it up and go on. Drops and "
            "collisions are errors. The clock starts when the tool moves."
        )

    def lay_out(self, random: np.random.Generator) -> None:
        frame = self.frame
        self.blocks = self.settings.blocks
        inner_m = _PEG_RADIUS_M + self.settings.clearance_mm / 1000
        self.ring = ring(inner_m, _RIM_RADIUS_M, frame.along, frame.deep)
        self.ring_radius_m = inner_m + _RIM_RADIUS_M
        pitch_m = 2 * (self.ring_radius_m + _RIM_RADIUS_M) + _RING_GAP_M
        rows = min(self.blocks, 2) if len(self.axes) == 3 else 1
        column, row = np.divmod(np.arange(self.blocks), rows)
        deep_m = (row - (rows - 1) / 2) * pitch_m
        sides_m = []
        for side in random.permutation([-1, 1]):
            scatter_m = random.uniform(-_SCATTER_M, _SCATTER_M, self.blocks)
            along_m = side * (_MIDDLE_GAP_M + pitch_m * (column + row / 2) + scatter_m)
            sides_m.append(random.permutation(frame.at(along_m, -_BOARD_BELOW_M, deep_m)))
        targets_m, sources_m = sides_m
        self.feet_m = np.vstack([targets_m, sources_m])
        self.starts_m = sources_m + _RIM_RADIUS_M * frame.up
        self.waypoints_m = self.feet_m

    def solids(self) -> Solids:
        board = Plane(self.frame.at(up_m=TIP_M - _BOARD_BELOW_M), self.frame.up)
        pegs = [self._peg(index, "solid") for index in range(len(self.feet_m))]
        starts_m = list(map(vec, self.starts_m))
        return Solids(HARD_N_M / 2, self.section.friction, [board], pegs, block=self.ring, blocks_m=starts_m)

    def bounding_planes(self) -> list[Plane]:
        return [Plane(self.frame.at(up_m=_PEG_HEIGHT_M + TIP_M - _BOARD_BELOW_M), self.frame.up)]

    def first_target_m(self) -> Array:
        return self.starts_m[0]

    def initial_state(self) -> TaskState:
        state = super().initial_state()
        state.block_m[: 3 * self.blocks] = self.starts_m.ravel().tolist()
        return state

    def logic(self) -> PegTransferLogic:
        return PegTransferLogic(Path(self.feet_m), vec(self.home_m), vec(self.frame.up), self.ring_radius_m)

    def environment_model(self) -> PegboardModel:
        feet_m = self.feet_m - self.misplace_m
        return PegboardModel(
            peg_tops=Path(feet_m + (_PEG_HEIGHT_M - _PEG_RADIUS_M) * self.frame.up),
            board_m=vec(feet_m[0]),
            up=vec(self.frame.up),
            peg_radius_m=_PEG_RADIUS_M,
            rim_radius_m=_RIM_RADIUS_M,
            ring_radius_m=self.ring_radius_m,
            rings=self.blocks,
        )

    def shapes(self, view: OperatorView) -> list[Shape]:
        state = view.state
        frame = self.frame
        rings_m = state.blocks_m(self.blocks)
        along_m, deep_m = np.ptp(self.feet_m @ np.array([frame.along, frame.deep]).T, axis=0) + _BOARD_BORDER_M
        shapes: list[Shape] = [frame.box(frame.at(up_m=-_BOARD_BELOW_M), along_m, deep_m, "solid")]
        shapes += [self._peg(i, "target" if state.held == i + 1 else "next") for i in range(self.blocks)]
        shapes += [self._peg(self.blocks + i, "solid") for i in range(self.blocks)]
        to_label_m = (self.ring_radius_m + _RIM_RADIUS_M) * (frame.deep - frame.up)
        for index, ring_m in enumerate(rings_m):
            current = index == state.step and not state.done
            role: Role = "target" if current and not state.held else "tool"
            shapes.append(self._ring_at(ring_m, "wrong" if current and state.verdict < 0 else role))
            shapes.append(Label(ring_m + to_label_m, str(index + 1), role))
            shapes.append(Label(self.feet_m[index] + _PEG_HEIGHT_M * frame.up, str(index + 1), "next"))
        if state.held and view.ghost_m is not None:
            shapes.append(self._ring_at(view.ghost_m + rings_m[state.held - 1] - view.tool_m, "ghost"))
        return shapes

    def prompt(self, view: OperatorView) -> str:
        number = view.state.step + 1
        if view.state.held:
            return f"Lower ring {number} onto peg {number}, and open the grip"
        return "Nothing is held: open the grip" if view.grip else f"Close the grip on the rim of ring {number}"

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        frame = self.frame
        while not (state := see().state).done:
            ring_m = state.blocks_m(self.blocks)[state.step]
            rim_m = ring_m + (self.ring_radius_m + _GRASP_OUT_M) * frame.along + _GRASP_UP_M * frame.up
            yield self.reach(rim_m + _CARRY_HEIGHT_M * frame.up, _HOVER_TOLERANCE_M)
            yield self.reach(rim_m, _GRASP_TOLERANCE_M)
            yield Grip(True)
            yield Until(lambda: see().grip)
            if see().state.held:
                yield from self._carry(see())
            yield Grip(False)
            yield Until(lambda: not see().grip)
            tool_m = see().tool_m
            rise_m = (frame.origin_m - tool_m) @ frame.up
            yield self.reach(tool_m + rise_m * frame.up, _RISE_TOLERANCE_M)

    def _carry(self, view: OperatorView) -> Iterator[Step]:
        """Lift the ring that is held, and lower it halfway down its peg."""
        up = self.frame.up
        clearance_m = self.settings.clearance_mm / 1000
        index = view.state.held - 1
        ring_to_tool_m = view.tool_m - view.state.blocks_m(self.blocks)[index]
        above_m = self.feet_m[index] + ring_to_tool_m + _CARRY_HEIGHT_M * up
        yield Follow(view.tool_m + np.outer([0, _CARRY_HEIGHT_M], up), clearance_m)
        yield self.reach(above_m, clearance_m / 2)
        yield Follow(above_m - np.outer([0, _CARRY_HEIGHT_M - _PEG_HEIGHT_M / 2], up), clearance_m)

    def _peg(self, index: int, role: Role) -> Tube:
        axis_m = self.feet_m[index] + np.outer([0, _PEG_HEIGHT_M - _PEG_RADIUS_M], self.frame.up)
        return Tube(axis_m, _PEG_RADIUS_M, role)

    def _ring_at(self, centre_m: Array, role: Role) -> Tube:
        return Tube(centre_m + self.ring.points_m, _RIM_RADIUS_M, role)
