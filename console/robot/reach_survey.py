"""Finds the edges of an arm's reach from its Jacobian."""

from math import exp, log

from console.core.compiled import Doubles, Record, kernel
from console.core.vec import ZERO, Vec, add_scaled, cross, dot, mul
from console.robot.reach import Reach
from console.scene import mujoco_c as mj

_JOINT_MARGIN_RAD = 0.03
_LEAST_MANIPULABILITY = 0.15  # As a share of the start pose's.


class ReachSurvey(Record):
    start_log_manipulability: float

    @kernel
    def update(
        self,
        reach: Reach,
        sim: mj.Simulation,
        range_rad: Doubles,
        jacobian: Doubles,
        factor: Doubles,
        size: int,
        scratch: Doubles,
    ) -> None:
        """`factor` is the Cholesky factor of J Jᵀ, for the Jacobian's first `size` rows."""
        joints = sim.joints
        for j in range(joints):
            for i in range(6):
                scratch[i] = jacobian[i * joints + j] if i < size else 0.0
            mj.mju_cholSolve(scratch, factor, scratch, size)  # This joint's row of the pseudo-inverse.
            upper = reach.edges[2 * j]
            lower = reach.edges[2 * j + 1]
            upper.margin = range_rad[2 * j + 1] - _JOINT_MARGIN_RAD - sim.qpos[j]
            upper.per_m = (scratch[0], scratch[1], scratch[2])
            upper.per_rad = (scratch[3], scratch[4], scratch[5])
            lower.margin = sim.qpos[j] - _JOINT_MARGIN_RAD - range_rad[2 * j]
            lower.per_m = mul(upper.per_m, -1.0)
            lower.per_rad = mul(upper.per_rad, -1.0)
        log_manipulability = 0.0
        for i in range(size):
            log_manipulability += log(factor[i * size + i])
        if reach.count == 0:
            self.start_log_manipulability = log_manipulability
        reach.count = 2 * joints + 1
        self._survey_singularity(reach, jacobian, joints, exp(log_manipulability - self.start_log_manipulability))

    @kernel
    def _survey_singularity(self, reach: Reach, jacobian: Doubles, joints: int, manipulability: float) -> None:
        """m = √det(J Jᵀ), and ∂m/∂q = m trace(J⁺ ∂J/∂q). A chain's ∂J/∂q is made of its columns' cross products."""
        edge = reach.edges[2 * joints]
        edge.margin = manipulability - _LEAST_MANIPULABILITY
        edge.per_m = edge.per_rad = ZERO
        for k in range(joints):
            move_k, axis_k = self._column(jacobian, joints, k)
            slope = 0.0
            for j in range(joints):
                move_j, axis_j = self._column(jacobian, joints, j)
                inverse = reach.edges[2 * j]
                if k < j:
                    slope += dot(inverse.per_m, cross(axis_k, move_j)) + dot(inverse.per_rad, cross(axis_k, axis_j))
                else:
                    slope += dot(inverse.per_m, cross(axis_j, move_k))
            edge.per_m = add_scaled(edge.per_m, reach.edges[2 * k].per_m, -slope * manipulability)
            edge.per_rad = add_scaled(edge.per_rad, reach.edges[2 * k].per_rad, -slope * manipulability)

    @kernel
    def _column(self, jacobian: Doubles, joints: int, j: int) -> tuple[Vec, Vec]:
        move = (jacobian[j], jacobian[joints + j], jacobian[2 * joints + j])
        rotation = (jacobian[3 * joints + j], jacobian[4 * joints + j], jacobian[5 * joints + j])
        return move, rotation
