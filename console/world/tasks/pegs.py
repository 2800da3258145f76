"""Lift each ring off its peg, carry it across, and put it on the peg of the same number. One-handed, so not FLS."""

from collections.abc import Iterator
from math import hypot

import numpy as np

from console.compiled import Array, Record, kernel
from console.control.scenery import Pegboard, Scenery
from console.packets import Surface
from console.settings.task import TaskSettings
from console.signals import DONE, RUNNING, WAITING
from console.telemetry import Sight
from console.vec import Vec, across, add_scaled, distance, dot, length, sub
from console.world.path import Path
from console.world.props import Props
from console.world.shapes import Label, Role, Shape, Tube, ring, vec
from console.world.solids import TIP_M, Solids
from console.world.tasks.base import HARD_N_M, Eyes, Look, Task, unseen
from drivers.steps import Follow, Grip, Reach, Step, Until

PEG_M, RIM_M = 0.003, 0.003  # Radii.
_HEIGHT_M, _BOARD_M = 0.025, 0.05  # A peg's top above the board, and the board below the tool's start.
_GRASP_M = 0.008  # How near a rim the tool must be as it closes.
_START_M = 0.005
_COLLISION_N = 1.0
_CLEAR_M = 0.014  # Above the pegs, for the simulated operator.


class Referee(Record):
    pegs: Path  # Their feet: the targets in order, then the sources.
    home_m: Vec
    up: Vec
    rim_m: float  # From a ring's centre to the middle of its rim.

    @kernel
    def step(self, t_s: float, props: Props, sight: Sight) -> None:
        if sight.phase == WAITING and distance(props.tool_m, self.home_m) > _START_M:
            sight.phase = RUNNING
        if sight.phase == RUNNING:
            props.watch(length(props.contact_n) > _COLLISION_N, 0.0, sight)
        if props.held and not props.grip:
            self._release(props, sight)
        elif props.clicked:
            self._grasp(props)
        sight.held = props.held
        if sight.phase == DONE:
            return
        placed = 0
        for i in range(props.blocks - 1, -1, -1):
            if props.held != i + 1 and self._on_peg(props.block_m(i), i):
                placed += 1
            else:
                sight.step = i
        if props.held:
            sight.step = props.held - 1
        index = int(sight.step)
        sight.target_m = (
            add_scaled(self.pegs.point_m(index), self.up, _HEIGHT_M) if props.held else props.block_m(index)
        )
        sight.progress = placed / props.blocks
        if placed == props.blocks:
            sight.phase = DONE

    @kernel
    def _grasp(self, props: Props) -> None:
        nearest, nearest_m = -1, _GRASP_M
        for i in range(props.blocks):
            offset_m = sub(props.tool_m, props.block_m(i))
            off_m = hypot(length(across(offset_m, self.up)) - self.rim_m, dot(offset_m, self.up))
            if off_m < nearest_m:
                nearest, nearest_m = i, off_m
        if nearest >= 0:
            props.hold(nearest)

    @kernel
    def _release(self, props: Props, sight: Sight) -> None:
        """A ring that is let go anywhere but round a peg is dropped, wherever it then lands."""
        index, threaded = props.held - 1, False
        for peg in range(self.pegs.steps + 1):
            threaded |= self._on_peg(props.block_m(index), peg)
        if sight.phase == RUNNING and (not threaded or self._on_peg(props.block_m(index), index)):
            props.judge(threaded, sight)
        props.let_go()

    @kernel
    def _on_peg(self, block_m: Vec, peg: int) -> bool:
        offset_m = sub(block_m, self.pegs.point_m(peg))
        return length(across(offset_m, self.up)) < self.rim_m - RIM_M and dot(offset_m, self.up) < _HEIGHT_M - PEG_M


class PegTransfer(Task):
    title = "Peg transfer"
    close = True
    least_axes = 2
    speed_m_s = 0.2
    elevation_deg = -32.0

    @staticmethod
    def instructions(settings: TaskSettings) -> str:
        return (
            "Close the grip on a ring's rim, lift it off its peg, lower it onto the peg with the same number, and "
            "open the grip. Letting go of a ring that is not round a peg is a drop: pick it up and go on. Drops and "
            "collisions are errors. The clock starts when the tool moves."
        )

    def lay_out(self, random: np.random.Generator) -> None:
        own, frame = self.settings.pegs, self.frame
        self.blocks, inner_m = own.blocks, PEG_M + own.clearance_mm / 1000
        self.ring, self.rim_m = ring(inner_m, RIM_M, frame.along, frame.deep), inner_m + RIM_M
        pitch_m, rows = 2 * (self.rim_m + RIM_M) + 0.012, min(self.blocks, 2) if len(self.axes) == 3 else 1
        column, row = np.divmod(np.arange(self.blocks), rows)
        sides = []
        for side in random.permutation([-1, 1]):
            along_m = side * (0.03 + pitch_m * (column + row / 2) + random.uniform(-0.003, 0.003, self.blocks))
            sides.append(random.permutation(frame.at(along_m, -_BOARD_M, (row - (rows - 1) / 2) * pitch_m)))
        self.reached_m = self.feet_m = np.vstack(sides)
        self.starts_m = sides[1] + RIM_M * frame.up

    def modelled(self) -> list[Surface]:
        return unseen()

    def scenery(self) -> Scenery:
        feet_m = self.feet_m - self.misplace_m
        tops = Path(feet_m + (_HEIGHT_M - PEG_M) * self.frame.up)
        board = Surface(vec(feet_m[0]), vec(self.frame.up))
        return Scenery(pegboard=Pegboard(tops, board, PEG_M, TIP_M, RIM_M, self.rim_m, self.blocks))

    def bounds(self) -> list[Surface]:
        return [Surface(vec(self.frame.at(up_m=_HEIGHT_M + TIP_M - _BOARD_M)), vec(self.frame.up))]

    def opening(self) -> Sight:
        sight = super().opening()
        sight.target_m, sight.block_m[: 3 * self.blocks] = vec(self.starts_m[0]), self.starts_m.ravel().tolist()
        return sight

    def solids(self) -> Solids:
        board = Surface(vec(self.frame.at(up_m=TIP_M - _BOARD_M)), vec(self.frame.up))
        pegs, starts_m = [self._peg(i, "solid") for i in range(len(self.feet_m))], list(map(vec, self.starts_m))
        return Solids(HARD_N_M / 2, self.settings.friction, [board], pegs, block=self.ring, blocks_m=starts_m)

    def referee(self) -> Referee:
        return Referee(Path(self.feet_m), vec(self.home_m), vec(self.frame.up), self.rim_m)

    def shapes(self, look: Look) -> list[Shape]:
        sight, frame, blocks_m = look.sight, self.frame, self._blocks_m(look.sight)
        current = -1 if sight.phase == DONE else int(sight.step)
        along_m, deep_m = np.ptp(self.feet_m @ np.array([frame.along, frame.deep]).T, axis=0) + 0.07
        shapes: list[Shape] = [frame.slab(frame.at(up_m=-_BOARD_M), along_m, deep_m, "solid")]
        shapes += [self._peg(i, "target" if sight.held == i + 1 else "next") for i in range(self.blocks)]
        shapes += [self._peg(self.blocks + i, "solid") for i in range(self.blocks)]
        for i, block_m in enumerate(blocks_m):
            role: Role = "tool" if i != current or sight.held else "target"
            shapes.append(
                Tube(block_m + self.ring.points_m, RIM_M, "wrong" if i == current and sight.verdict < 0 else role)
            )
            shapes.append(Label(block_m + (self.rim_m + RIM_M) * (frame.deep - frame.up), str(i + 1), role))
            shapes.append(Label(self.feet_m[i] + _HEIGHT_M * frame.up, str(i + 1), "next"))
        if sight.held and look.ghost_m is not None:
            shapes.append(Tube(look.ghost_m + blocks_m[current] - look.tool_m + self.ring.points_m, RIM_M, "ghost"))
        return shapes

    def prompt(self, look: Look) -> str:
        number = int(look.sight.step) + 1
        if look.sight.held:
            return f"Lower ring {number} onto peg {number}, and open the grip"
        return "Nothing is held: open the grip" if look.grip else f"Close the grip on the rim of ring {number}"

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        up, clearance_m = self.frame.up, self.settings.pegs.clearance_mm / 1000
        high_m = _HEIGHT_M + _CLEAR_M
        while (look := eyes()).sight.phase != DONE:
            index = int(look.sight.step)
            rim_m = self._blocks_m(look.sight)[index] + (self.rim_m + 0.001) * self.frame.along + 0.004 * up
            yield Reach(self.within_axes(rim_m + high_m * up), 0.003)
            yield Reach(self.within_axes(rim_m), 0.0025)
            yield Grip(True)
            yield Until(lambda: eyes().grip)
            if (look := eyes()).sight.held:
                index = int(look.sight.held) - 1
                hold_m = look.tool_m - self._blocks_m(look.sight)[index]
                yield Follow(look.tool_m + np.outer([0, high_m], up), clearance_m)
                above_m = self.feet_m[index] + hold_m + high_m * up
                yield Reach(self.within_axes(above_m), clearance_m / 2)
                yield Follow(above_m - np.outer([0, high_m - _HEIGHT_M / 2], up), clearance_m)
            yield Grip(False)
            yield Until(lambda: not eyes().grip)
            yield Reach(self.within_axes((look := eyes()).tool_m + (self.frame.origin_m - look.tool_m) @ up * up), 0.01)

    def _peg(self, index: int, role: Role) -> Tube:
        return Tube(self.feet_m[index] + np.outer([0, _HEIGHT_M - PEG_M], self.frame.up), PEG_M, role)

    def _blocks_m(self, sight: Sight) -> Array:
        return np.reshape(sight.block_m[: 3 * self.blocks], (-1, 3))
