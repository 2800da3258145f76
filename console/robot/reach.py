"""The edges of an arm's reach, as its tool meets them: joint limits, and poses near a singularity."""

from math import sqrt
from typing import Annotated

from console.core.compiled import Record, kernel
from console.core.vec import Vec, add_scaled, dot, length, mul
from console.protocol.signals import MOST_JOINTS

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
    reached: bool  # The tool is being held back.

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
    def limit_rotation(self, wanted_rad_s: Vec) -> Vec:
        share = 1.0
        for i in range(self.count):
            edge = self.edges[i]
            using = dot(edge.per_rad, wanted_rad_s)
            if using > 0:
                share = min(share, min(_CLOSING_RAD_S * max(edge.margin, 0.0), _FASTEST_RAD_S) / using)
        return mul(wanted_rad_s, share)
