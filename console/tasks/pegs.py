"""Lift each ring off its peg, carry it across, and put it on the peg of the same number. One-handed, so not FLS."""

from collections.abc import Iterator
from math import hypot

import numpy as np

from console.core.compiled import Array, Record, kernel
from console.core.fields import Section, setting
from console.core.vec import Vec, across, add_scaled, distance, dot, length, sub
from console.protocol.packets import Surface
from console.protocol.signals import DONE, MOST_BLOCKS, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.environment_model import EnvironmentModel, Pegboard
from console.scene.path import Path
from console.scene.shapes import Label, Role, Shape, Tube, ring, vec
from console.scene.solids import TIP_M, Solids
from console.scene.state import SceneState
from console.tasks.base import HARD_N_M, Eyes, OperatorView, Task, unseen
from console.tasks.scoring.peg_transfer import PegTransferScoring
from drivers.steps import Follow, Grip, Reach, Step, Until

PEG_M, RIM_M = 0.003, 0.003  # Radii.
_HEIGHT_M, _BOARD_M = 0.025, 0.05  # A peg's top above the board, and the board below the tool's start.
_GRASP_M = 0.008  # How near a rim the tool must be as it closes.
_START_M = 0.005
_COLLISION_N = 1.0
_CLEAR_M = 0.014  # Above the pegs, for the simulated operator.


class PegSettings(Section):
    blocks: int = setting(3, "Rings", "", 1, MOST_BLOCKS)
    clearance_mm: float = setting(5.0, "Clearance", "A ring's inner radius less its peg's.", 1, 10)


class Referee(Record):
    pegs: Path  # Their feet: the targets in order, then the sources.
    home_m: Vec
    up: Vec
    rim_m: float  # From a ring's centre to the middle of its rim.

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        if task_state.phase == WAITING and distance(scene.tool_m, self.home_m) > _START_M:
            task_state.phase = RUNNING
        if task_state.phase == RUNNING:
            scene.watch(length(scene.contact_n) > _COLLISION_N, 0.0, task_state)
        if scene.held and not scene.grip:
            self._release(scene, task_state)
        elif scene.clicked:
            self._grasp(scene)
        task_state.held = scene.held
        if task_state.phase == DONE:
            return
        placed = 0
        for i in range(scene.blocks - 1, -1, -1):
            if scene.held != i + 1 and self._on_peg(scene.block_m(i), i):
                placed += 1
            else:
                task_state.step = i
        if scene.held:
            task_state.step = scene.held - 1
        index = int(task_state.step)
        task_state.target_m = (
            add_scaled(self.pegs.point_m(index), self.up, _HEIGHT_M) if scene.held else scene.block_m(index)
        )
        task_state.progress = placed / scene.blocks
        if placed == scene.blocks:
            task_state.phase = DONE

    @kernel
    def _grasp(self, scene: SceneState) -> None:
        nearest = -1
        nearest_m = _GRASP_M
        for i in range(scene.blocks):
            offset_m = sub(scene.tool_m, scene.block_m(i))
            off_m = hypot(length(across(offset_m, self.up)) - self.rim_m, dot(offset_m, self.up))
            if off_m < nearest_m:
                nearest = i
                nearest_m = off_m
        if nearest >= 0:
            scene.hold(nearest)

    @kernel
    def _release(self, scene: SceneState, task_state: TaskState) -> None:
        """A ring that is let go anywhere but round a peg is dropped, wherever it then lands."""
        index = scene.held - 1
        threaded = False
        for peg in range(self.pegs.steps + 1):
            threaded |= self._on_peg(scene.block_m(index), peg)
        if task_state.phase == RUNNING and (not threaded or self._on_peg(scene.block_m(index), index)):
            scene.judge(threaded, task_state)
        scene.let_go()

    @kernel
    def _on_peg(self, block_m: Vec, peg: int) -> bool:
        offset_m = sub(block_m, self.pegs.point_m(peg))
        return length(across(offset_m, self.up)) < self.rim_m - RIM_M and dot(offset_m, self.up) < _HEIGHT_M - PEG_M


class PegTransfer(PegTransferScoring, Task):
    Settings = PegSettings
    rank = 5
    scene_keys = ("friction",)
    has_targets = True
    title = "Peg transfer"
    close = True
    least_axes = 2
    speed_m_s = 0.2
    elevation_deg = -32.0

    @staticmethod
    def instructions(settings: PegSettings) -> str:
        return (
            "Close the grip on a ring's rim, lift it off its peg, lower it onto the peg with the same number, and "
            "open the grip. Letting go of a ring that is not round a peg is a drop: pick it up and go on. Drops and "
            "collisions are errors. The clock starts when the tool moves."
        )

    def lay_out(self, random: np.random.Generator) -> None:
        own = self.own
        frame = self.frame
        self.blocks = own.blocks
        inner_m = PEG_M + own.clearance_mm / 1000
        self.ring = ring(inner_m, RIM_M, frame.along, frame.deep)
        self.rim_m = inner_m + RIM_M
        pitch_m = 2 * (self.rim_m + RIM_M) + 0.012
        rows = min(self.blocks, 2) if len(self.axes) == 3 else 1
        column, row = np.divmod(np.arange(self.blocks), rows)
        sides = []
        for side in random.permutation([-1, 1]):
            along_m = side * (0.03 + pitch_m * (column + row / 2) + random.uniform(-0.003, 0.003, self.blocks))
            sides.append(random.permutation(frame.at(along_m, -_BOARD_M, (row - (rows - 1) / 2) * pitch_m)))
        self.reached_m = self.feet_m = np.vstack(sides)
        self.starts_m = sides[1] + RIM_M * frame.up

    def modelled(self) -> list[Surface]:
        return unseen()

    def environment_model(self) -> EnvironmentModel:
        feet_m = self.feet_m - self.misplace_m
        tops = Path(feet_m + (_HEIGHT_M - PEG_M) * self.frame.up)
        board = Surface(vec(feet_m[0]), vec(self.frame.up))
        return EnvironmentModel(pegboard=Pegboard(tops, board, PEG_M, TIP_M, RIM_M, self.rim_m, self.blocks))

    def bounds(self) -> list[Surface]:
        return [Surface(vec(self.frame.at(up_m=_HEIGHT_M + TIP_M - _BOARD_M)), vec(self.frame.up))]

    def opening(self) -> TaskState:
        task_state = super().opening()
        task_state.target_m = vec(self.starts_m[0])
        task_state.block_m[: 3 * self.blocks] = self.starts_m.ravel().tolist()
        return task_state

    def solids(self) -> Solids:
        board = Surface(vec(self.frame.at(up_m=TIP_M - _BOARD_M)), vec(self.frame.up))
        pegs = [self._peg(i, "solid") for i in range(len(self.feet_m))]
        starts_m = list(map(vec, self.starts_m))
        return Solids(HARD_N_M / 2, self.settings.friction, [board], pegs, block=self.ring, blocks_m=starts_m)

    def referee(self) -> Referee:
        return Referee(Path(self.feet_m), vec(self.home_m), vec(self.frame.up), self.rim_m)

    def shapes(self, look: OperatorView) -> list[Shape]:
        task_state = look.task_state
        frame = self.frame
        blocks_m = self._blocks_m(look.task_state)
        current = -1 if task_state.phase == DONE else int(task_state.step)
        along_m, deep_m = np.ptp(self.feet_m @ np.array([frame.along, frame.deep]).T, axis=0) + 0.07
        shapes: list[Shape] = [frame.slab(frame.at(up_m=-_BOARD_M), along_m, deep_m, "solid")]
        shapes += [self._peg(i, "target" if task_state.held == i + 1 else "next") for i in range(self.blocks)]
        shapes += [self._peg(self.blocks + i, "solid") for i in range(self.blocks)]
        for i, block_m in enumerate(blocks_m):
            role: Role = "tool" if i != current or task_state.held else "target"
            shapes.append(
                Tube(block_m + self.ring.points_m, RIM_M, "wrong" if i == current and task_state.verdict < 0 else role)
            )
            shapes.append(Label(block_m + (self.rim_m + RIM_M) * (frame.deep - frame.up), str(i + 1), role))
            shapes.append(Label(self.feet_m[i] + _HEIGHT_M * frame.up, str(i + 1), "next"))
        if task_state.held and look.ghost_m is not None:
            shapes.append(Tube(look.ghost_m + blocks_m[current] - look.tool_m + self.ring.points_m, RIM_M, "ghost"))
        return shapes

    def prompt(self, look: OperatorView) -> str:
        number = int(look.task_state.step) + 1
        if look.task_state.held:
            return f"Lower ring {number} onto peg {number}, and open the grip"
        return "Nothing is held: open the grip" if look.grip else f"Close the grip on the rim of ring {number}"

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        up = self.frame.up
        clearance_m = self.own.clearance_mm / 1000
        high_m = _HEIGHT_M + _CLEAR_M
        while (look := eyes()).task_state.phase != DONE:
            index = int(look.task_state.step)
            rim_m = self._blocks_m(look.task_state)[index] + (self.rim_m + 0.001) * self.frame.along + 0.004 * up
            yield Reach(self.within_axes(rim_m + high_m * up), 0.003)
            yield Reach(self.within_axes(rim_m), 0.0025)
            yield Grip(True)
            yield Until(lambda: eyes().grip)
            if (look := eyes()).task_state.held:
                index = int(look.task_state.held) - 1
                hold_m = look.tool_m - self._blocks_m(look.task_state)[index]
                yield Follow(look.tool_m + np.outer([0, high_m], up), clearance_m)
                above_m = self.feet_m[index] + hold_m + high_m * up
                yield Reach(self.within_axes(above_m), clearance_m / 2)
                yield Follow(above_m - np.outer([0, high_m - _HEIGHT_M / 2], up), clearance_m)
            yield Grip(False)
            yield Until(lambda: not eyes().grip)
            yield Reach(self.within_axes((look := eyes()).tool_m + (self.frame.origin_m - look.tool_m) @ up * up), 0.01)

    def _peg(self, index: int, role: Role) -> Tube:
        return Tube(self.feet_m[index] + np.outer([0, _HEIGHT_M - PEG_M], self.frame.up), PEG_M, role)

    def _blocks_m(self, task_state: TaskState) -> Array:
        return np.reshape(task_state.block_m[: 3 * self.blocks], (-1, 3))
