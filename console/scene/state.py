"""The true tool and solids, as a task's referee sees and works them."""

import mujoco
import numpy as np

from console.core.compiled import Doubles, Flags, Record, doubles, flags, kernel
from console.core.tick import TICK_S
from console.core.vec import NO_TURN, ZERO, Quat, Vec, add, compose, inverse, length, put, rotated, sub, take
from console.protocol.telemetry import TaskState
from console.scene.mujoco_c import Simulation, mj_invConstraint, mj_rnePostConstraint
from console.scene.solids import BLOCK, BLOCK_KG, MOUNT, RING, TIP, Solids, give

_GRAVITY_M_S2 = 9.81
_VERDICT_S = 1.0
_REST_S = 0.25  # A lapse is over after this long without it.
_LAPSE_S = 1.0
_LAPSE_M = 0.02
_ROUNDING_N = 1e-9
_MOST_POINTS = 4  # At which a ring presses on anything.
_GRASP_NUMBERS = mujoco.mjNEQDATA


class SceneState(Record):
    tool_m: Vec
    tool_m_s: Vec
    tool_quat: Quat
    contact_n: Vec
    turn: Quat  # As commanded.
    grip: bool
    clicked: bool  # The gripper closed on this tick.
    off_m: float  # For the referee to set: see the signal `off_target_m`.
    verdict_s: float
    lapse: float
    lapses: int
    clear_s: float
    solid: bool
    mount: int
    mount_m: Doubles
    stiffness_n_m: float  # Of all that can press on the tool in one direction, at most.
    ring: int
    first_block: int
    blocks: int
    held: int  # From 1, or 0.
    tip_give: float
    tip_solref: Doubles
    planes_m: Doubles
    ring_m: Doubles
    ring_quat: Doubles
    bodies_m: Doubles
    wrenches: Doubles
    grasping: Flags
    grasps: Doubles

    def __init__(self, data: mujoco.MjData, solids: Solids) -> None:
        model = data.model
        self.turn = NO_TURN
        self.tool_quat = NO_TURN
        self.off_m = -1.0
        self.solid = bool(solids.planes or solids.fixed)
        self.stiffness_n_m = solids.stiffness_n_m * (_MOST_POINTS if solids.fixed else 1)
        if self.solid:
            self.mount = model.body(MOUNT).id
            self.mount_m = doubles(model.body_pos[self.mount])
        self.bodies_m = doubles(data.xpos)
        self.wrenches = doubles(data.cfrc_ext)
        if solids.ring:
            self.ring = model.body(RING).id
            self.ring_m = doubles(model.body_pos[self.ring])
            self.ring_quat = doubles(model.body_quat[self.ring])
        elif self.solid:
            tip = model.geom(TIP).id
            self.tip_give = give(model)[tip]
            self.tip_solref = doubles(model.geom_solref[tip])
            self.planes_m = doubles(data.mocap_pos[-1])
        if solids.blocks_m:
            self.first_block = model.body(f"{BLOCK}0").id
            self.blocks = len(solids.blocks_m)
            self.grasping = flags(data.eq_active)
            self.grasps = doubles(model.eq_data)
            weight_n = -BLOCK_KG * _GRAVITY_M_S2 * np.array(solids.planes[0].normal[:])
            data.qfrc_applied[-3 * self.blocks :] = np.tile(weight_n, self.blocks)

    @kernel
    def feel(self, sim: Simulation) -> None:
        """The contact force on the tool and its load, now. The solver's own would be a tick old."""
        if not self.solid:
            return
        mj_invConstraint(sim.model_address, sim.data_address)
        mj_rnePostConstraint(sim.model_address, sim.data_address)
        force_n = take(self.wrenches, 6 * self.mount + 3)
        for body in (self.ring, self.first_block + self.held - 1 if self.held else 0):
            if body:
                force_n = add(force_n, take(self.wrenches, 6 * body + 3))
        self.contact_n = ZERO if length(force_n) < _ROUNDING_N else force_n

    @kernel
    def stiffen(self, stiffness_n_m: float) -> None:
        self.stiffness_n_m = stiffness_n_m
        self.tip_solref[0] = -stiffness_n_m * self.tip_give

    @kernel
    def deflect(self, sim: Simulation, from_m: Vec, to_m: Vec) -> None:
        """Move the tool in its mount, with whatever it holds. Deflections are in the base frame."""
        put(self.mount_m, 0, rotated(inverse(self.tool_quat), to_m))
        if self.held:
            at = sim.joints + 3 * (self.held - 1)
            put(sim.qpos, at, add(take(sim.qpos, at), sub(to_m, from_m)))

    @kernel
    def shift_planes(self, shift_m: Vec) -> None:
        put(self.planes_m, 0, shift_m)

    @kernel
    def place_ring(self, offset_m: Vec, quat: Quat) -> None:
        """In the base frame: it hangs in a gimbal, so that an arm with no wrist can carry it."""
        back = inverse(self.tool_quat)
        put(self.ring_m, 0, rotated(back, offset_m))
        self.ring_quat[0], self.ring_quat[1], self.ring_quat[2], self.ring_quat[3] = compose(back, quat)

    @kernel
    def block_m(self, index: int) -> Vec:
        return take(self.bodies_m, 3 * (self.first_block + index))

    @kernel
    def hold(self, index: int) -> None:
        put(self.grasps, _GRASP_NUMBERS * index + 3, sub(self.tool_m, self.block_m(index)))
        self.grasping[index] = True
        self.held = index + 1

    @kernel
    def let_go(self) -> None:
        self.grasping[self.held - 1] = False
        self.held = 0

    @kernel
    def judge(self, right: bool, task_state: TaskState) -> None:
        """Show the operator how an act turned out, and count it if it was wrong."""
        task_state.verdict = 1.0 if right else -1.0
        self.verdict_s = _VERDICT_S
        task_state.errors += not right

    @kernel
    def watch(self, lapsing: bool, patience_s: float, task_state: TaskState) -> None:
        """Count a lasting fault once, and again for each second or 20 mm of it, so that rushing on saves little."""
        self.clear_s = 0.0 if lapsing else self.clear_s + TICK_S
        if lapsing or self.lapses:  # The gaps in a fault count too, or bouncing along would be cheap.
            self.lapse += TICK_S * max(1 / _LAPSE_S, length(self.tool_m_s) / _LAPSE_M)
        if lapsing:
            if self.lapse > patience_s / _LAPSE_S + self.lapses:
                self.lapses += 1
                self.judge(False, task_state)
            if self.lapses:
                task_state.verdict = -1.0
                self.verdict_s = _REST_S
        elif self.clear_s >= _REST_S:
            self.lapse = 0.0
            self.lapses = 0
