"""The edges of an arm's reach, as its tool meets them: joint limits, and poses near a singularity."""

from math import exp, log, sqrt
from typing import Annotated

from console.core.compiled import Doubles, Record, kernel
from console.core.vec import ZERO, Vec, add_scaled, cross, dot, length, mul
from console.protocol.signals import MOST_JOINTS
from console.scene import mujoco_c as mj

_JOINT_MARGIN_RAD = 0.03
_LEAST_MANIPULABILITY = 0.15  # As a share of the start pose's.
_FASTEST_RAD_S = 4.0  # Of a joint.
_CLOSING_RAD_S = 10.0
_BRAKE_SHARE = 0.5  # The distance to a singularity can be twice what its slope suggests.
_PULLING_M_S = 0.002


class Edge(Record):
    """A margin that must stay positive, and how fast the tool's motion and turning use it up."""

    margin: float
    per_m: Vec
    per_rad: Vec


class Reach(Record):
    """It slows the tool to a stop at an edge, and lets it slide along one. It finds no way round."""

    edges: Annotated[list[Edge], 2 * MOST_JOINTS + 1]
    count: int
    start_log_manipulability: float
    reached: bool  # The tool is being held back.

    @kernel
    def survey(
        self, sim: mj.Simulation, range_rad: Doubles, jacobian: Doubles, factor: Doubles, size: int, scratch: Doubles
    ) -> None:
        """`factor` is the Cholesky factor of J Jᵀ, for the Jacobian's first `size` rows."""
        joints = sim.joints
        for j in range(joints):
            for i in range(6):
                scratch[i] = jacobian[i * joints + j] if i < size else 0.0
            mj.mju_cholSolve(scratch, factor, scratch, size)  # This joint's row of the pseudo-inverse.
            upper = self.edges[2 * j]
            lower = self.edges[2 * j + 1]
            upper.margin = range_rad[2 * j + 1] - _JOINT_MARGIN_RAD - sim.qpos[j]
            upper.per_m = (scratch[0], scratch[1], scratch[2])
            upper.per_rad = (scratch[3], scratch[4], scratch[5])
            lower.margin = sim.qpos[j] - _JOINT_MARGIN_RAD - range_rad[2 * j]
            lower.per_m = mul(upper.per_m, -1.0)
            lower.per_rad = mul(upper.per_rad, -1.0)
        log_manipulability = 0.0
        for i in range(size):
            log_manipulability += log(factor[i * size + i])
        if self.count == 0:
            self.start_log_manipulability = log_manipulability
        self.count = 2 * joints + 1
        self._survey_singularity(jacobian, joints, exp(log_manipulability - self.start_log_manipulability))

    @kernel
    def limit_motion(self, wanted_m_s: Vec, brake_m_s2: float) -> Vec:
        self.reached = False
        # Sliding along one edge could lead over another, so the second round slows down instead.
        for sliding in (True, False):
            for i in range(self.count):
                edge = self.edges[i]
                using = dot(edge.per_m, wanted_m_s)
                if using <= 0:
                    continue
                steepness = length(edge.per_m)
                room_m = max(edge.margin, 0.0) / steepness
                outward_m_s = using / steepness
                allowed_m_s = min(_CLOSING_RAD_S * room_m, sqrt(_BRAKE_SHARE * brake_m_s2 * room_m))
                if outward_m_s > allowed_m_s + 1e-9:
                    self.reached |= allowed_m_s < _PULLING_M_S < outward_m_s
                    slid_m_s = add_scaled(wanted_m_s, edge.per_m, (allowed_m_s - outward_m_s) / steepness)
                    wanted_m_s = slid_m_s if sliding else mul(wanted_m_s, allowed_m_s / outward_m_s)
        fastest_rad_s = 0.0
        for i in range(self.count - 1):
            fastest_rad_s = max(fastest_rad_s, dot(self.edges[i].per_m, wanted_m_s))
        return mul(wanted_m_s, min(_FASTEST_RAD_S / fastest_rad_s, 1.0))

    @kernel
    def limit_turn(self, wanted_rad_s: Vec) -> Vec:
        share = 1.0
        for i in range(self.count):
            edge = self.edges[i]
            using = dot(edge.per_rad, wanted_rad_s)
            if using > 0:
                share = min(share, min(_CLOSING_RAD_S * max(edge.margin, 0.0), _FASTEST_RAD_S) / using)
        return mul(wanted_rad_s, share)

    @kernel
    def _survey_singularity(self, jacobian: Doubles, joints: int, manipulability: float) -> None:
        """m = √det(J Jᵀ), and ∂m/∂q = m trace(J⁺ ∂J/∂q). A chain's ∂J/∂q is made of its columns' cross products."""
        edge = self.edges[2 * joints]
        edge.margin = manipulability - _LEAST_MANIPULABILITY
        edge.per_m = edge.per_rad = ZERO
        for k in range(joints):
            move_k, turn_k = self._column(jacobian, joints, k)
            slope = 0.0
            for j in range(joints):
                move_j, turn_j = self._column(jacobian, joints, j)
                inverse = self.edges[2 * j]
                if k < j:
                    slope += dot(inverse.per_m, cross(turn_k, move_j)) + dot(inverse.per_rad, cross(turn_k, turn_j))
                else:
                    slope += dot(inverse.per_m, cross(turn_j, move_k))
            edge.per_m = add_scaled(edge.per_m, self.edges[2 * k].per_m, -slope * manipulability)
            edge.per_rad = add_scaled(edge.per_rad, self.edges[2 * k].per_rad, -slope * manipulability)

    @kernel
    def _column(self, jacobian: Doubles, joints: int, j: int) -> tuple[Vec, Vec]:
        move = (jacobian[j], jacobian[joints + j], jacobian[2 * joints + j])
        turn = (jacobian[3 * joints + j], jacobian[4 * joints + j], jacobian[5 * joints + j])
        return move, turn
