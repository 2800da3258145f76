"""Fills gaps in the feedback stream, for the operator's view and the measured force."""

from math import inf

import numpy as np

from console.core.compiled import ready
from console.core.vec import Vec
from console.protocol.packets import Feedback
from console.sites.command_playout import Playout
from predictors import Predictor

_FORCE_REACH_N = 1.0
_JOINT_REACH_RAD_M = 3.0  # Per metre of the tool's reach.


class FeedbackBridge:
    """A bridged force never changes sign, and stays within 1 N of the newest on each axis."""

    def __init__(self, predictor: Predictor, joints: int) -> None:
        self._predictor = predictor
        self._joints = joints
        self._playout = Playout()
        self._packet = Feedback()
        self._arrive = ready(self._playout.arrive)
        self._bytes = self._packet.memory()
        self._newest = np.full(6 + joints, inf)
        self.limit(0.0)

    @property
    def force_n(self) -> Vec:
        return self._packet.force_n

    def limit(self, reach_m: float) -> None:
        self._reach = np.repeat([reach_m, _FORCE_REACH_N, reach_m * _JOINT_REACH_RAD_M], [3, 3, self._joints])

    def step(self, t_s: float, arrivals: list[bytes]) -> bytes | None:
        """A packet for the view, to stand in for one that has not come. Only its `force_n` may go to a scheme.

        A scheme's stiffness would turn a forecast position into a force that nobody has bounded.
        """
        packet = self._packet
        for arrival in arrivals:
            self._bytes[:] = arrival
            self._newest = np.array([*packet.position_m, *packet.force_n, *packet.joints_rad[: self._joints]])
            self._predictor.observe(packet.sent_s, self._newest)
        if arrivals:
            self._arrive(t_s, packet.sent_s)
        if arrivals or not np.isfinite(self._newest).all():
            return None
        newest = self._newest
        forecast = self._predictor.predict(t_s - self._playout.transit_s).mean
        values = newest + np.nan_to_num(forecast - newest).clip(-self._reach, self._reach)
        values[3:6] *= values[3:6] * newest[3:6] > 0
        packet.position_m = tuple(values[:3])
        packet.force_n = tuple(values[3:6])
        packet.joints_rad[: self._joints] = values[6:].tolist()
        return self._bytes.tobytes()
