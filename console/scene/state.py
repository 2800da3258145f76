"""The true tool and solids, as a task's compiled logic reads and changes them."""

import mujoco
import numpy as np

from console.core.compiled import Doubles, Flags, Record, doubles, flags, kernel
from console.core.tick import TICK_S
from console.core.vec import NO_ROTATION, ZERO, Quat, Vec, add, compose, inverse, length, put, rotated, sub, take
from console.protocol.telemetry import TaskState
from console.scene.mujoco_c import Simulation, mj_invConstraint, mj_rnePostConstraint
from console.scene.solids import BLOCK, BLOCK_KG, MOUNT, RING, TIP, Solids, compliance

NO_TARGET = -1.0  # For `off_target_m`.
_GRAVITY_M_S2 = 9.81
_VERDICT_S = 1.0  # How long one is shown.
_LAPSE_ENDS_S = 0.25  # A lapse is over after this long without it.
_LAPSE_ERROR_S = 1.0  # Each further stretch of a lapse this long...
_LAPSE_ERROR_M = 0.02  # ...or this far is another error.
_ROUNDING_N = 1e-9
_MOST_CONTACT_POINTS = 4  # At which the tool presses on tubes at once.
# Places in MuJoCo's arrays.
_WRENCH_SIZE = 6
_WRENCH_FORCE = 3  # It follows the torque.
_GRASP_SIZE = mujoco.mjNEQDATA
_GRASP_ANCHOR = 3  # The one on the block.


class SceneState(Record):
    # For a task to read.
    tool_m: Vec
    tool_m_s: Vec
    tool_quat: Quat
    contact_n: Vec
    commanded_rotation: Quat  # Of the tool, from its start.
    grip: bool
    clicked: bool  # The gripper closed on this tick.
    blocks: int
    held: int  # The number of the block in the gripper, from 1, or else 0.
    # For it to set.
    off_target_m: float
    # The counting of errors.
    verdict_s: float  # For how much longer the verdict is shown.
    lapse_cost: float  # Of the present lapse, in errors.
    lapse_errors: int  # Counted for it so far.
    since_lapse_s: float
    # The solids.
    has_solids: bool
    has_tip: bool  # The tool touches them with its tip, and carries no ring.
    contact_points: int  # At most.
    stiffness_n_m: float  # Of all those together.
    tip_compliance: float
    # MuJoCo's bodies, and pointers into its arrays.
    mount_body: int
    ring_body: int
    first_block_body: int
    mount_m: Doubles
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
        self.commanded_rotation = NO_ROTATION
        self.tool_quat = NO_ROTATION
        self.off_target_m = NO_TARGET
        self.has_solids = solids.any()
        self.has_tip = self.has_solids and not solids.ring
        self.contact_points = _MOST_CONTACT_POINTS if solids.fixed else 1
        self.stiffness_n_m = solids.stiffness_n_m * self.contact_points
        self.bodies_m = doubles(data.xpos)
        self.wrenches = doubles(data.cfrc_ext)
        if self.has_solids:
            self.mount_body = model.body(MOUNT).id
            self.mount_m = doubles(model.body_pos[self.mount_body])
        if self.has_tip:
            tip = model.geom(TIP).id
            self.tip_compliance = compliance(model)[tip]
            self.tip_solref = doubles(model.geom_solref[tip])
            self.planes_m = doubles(data.mocap_pos[-1])
        if solids.ring:
            self.ring_body = model.body(RING).id
            self.ring_m = doubles(model.body_pos[self.ring_body])
            self.ring_quat = doubles(model.body_quat[self.ring_body])
        if solids.blocks_m:
            self.first_block_body = model.body(f"{BLOCK}0").id
            self.blocks = len(solids.blocks_m)
            self.grasping = flags(data.eq_active)
            self.grasps = doubles(model.eq_data)
            weight_n = -BLOCK_KG * _GRAVITY_M_S2 * solids.planes[0].normal
            data.qfrc_applied[-3 * self.blocks :] = np.tile(weight_n, self.blocks)

    # For the robot.

    @kernel
    def measure_contact(self, sim: Simulation) -> None:
        """Sets the contact force on the tool and its load, now. The solver's own would be a tick old."""
        if not self.has_solids:
            return
        mj_invConstraint(sim.model_address, sim.data_address)
        mj_rnePostConstraint(sim.model_address, sim.data_address)
        force_n = self._force_on_n(self.mount_body)
        if self.ring_body:
            force_n = add(force_n, self._force_on_n(self.ring_body))
        if self.held:
            force_n = add(force_n, self._force_on_n(self.first_block_body + self.held - 1))
        self.contact_n = ZERO if length(force_n) < _ROUNDING_N else force_n

    @kernel
    def _force_on_n(self, body: int) -> Vec:
        return take(self.wrenches, _WRENCH_SIZE * body + _WRENCH_FORCE)

    @kernel
    def deflect(self, sim: Simulation, from_m: Vec, to_m: Vec) -> None:
        """Moves the tool in its mount, with whatever it holds. Deflections are in the base frame."""
        put(self.mount_m, 0, rotated(inverse(self.tool_quat), to_m))
        if self.held:
            at = sim.joints + 3 * (self.held - 1)
            put(sim.qpos, at, add(take(sim.qpos, at), sub(to_m, from_m)))

    # For a task. Each needs the kind of solids that it names.

    @kernel
    def set_stiffness(self, stiffness_n_m: float) -> None:
        """Of each point at which the tip touches anything."""
        self.stiffness_n_m = stiffness_n_m * self.contact_points
        self.tip_solref[0] = -stiffness_n_m * self.tip_compliance

    @kernel
    def shift_planes(self, shift_m: Vec) -> None:
        """From where they were laid out."""
        put(self.planes_m, 0, shift_m)

    @kernel
    def place_ring(self, offset_m: Vec, quat: Quat) -> None:
        """In the base frame: the ring hangs in a gimbal, so that an arm with no wrist can carry it."""
        to_tool = inverse(self.tool_quat)
        put(self.ring_m, 0, rotated(to_tool, offset_m))
        for i, part in enumerate(compose(to_tool, quat)):
            self.ring_quat[i] = part

    @kernel
    def block_m(self, index: int) -> Vec:
        return take(self.bodies_m, 3 * (self.first_block_body + index))

    @kernel
    def grasp(self, index: int) -> None:
        """Fixes a block to the tool, as they now lie."""
        put(self.grasps, _GRASP_SIZE * index + _GRASP_ANCHOR, sub(self.tool_m, self.block_m(index)))
        self.grasping[index] = True
        self.held = index + 1

    @kernel
    def release(self) -> None:
        self.grasping[self.held - 1] = False
        self.held = 0

    @kernel
    def count_attempt(self, right: bool, state: TaskState) -> None:
        """Shows the operator how a single act turned out, and counts an error if it was wrong."""
        state.verdict = 1.0 if right else -1.0
        self.verdict_s = _VERDICT_S
        if not right:
            state.errors += 1

    @kernel
    def count_lapse(self, lapsing: bool, patience_s: float, state: TaskState) -> None:
        """Counts a lasting fault once, and again for each second or 20 mm of it, so that rushing on saves little."""
        self.since_lapse_s = 0.0 if lapsing else self.since_lapse_s + TICK_S
        if lapsing or self.lapse_errors:  # The gaps in a fault count too, or bouncing along would be cheap.
            self.lapse_cost += TICK_S * max(1 / _LAPSE_ERROR_S, length(self.tool_m_s) / _LAPSE_ERROR_M)
        if lapsing:
            if self.lapse_cost > patience_s / _LAPSE_ERROR_S + self.lapse_errors:
                self.lapse_errors += 1
                self.count_attempt(False, state)
            if self.lapse_errors:
                state.verdict = -1.0
                self.verdict_s = _LAPSE_ENDS_S
        elif self.since_lapse_s >= _LAPSE_ENDS_S:
            self.lapse_cost = 0.0
            self.lapse_errors = 0
