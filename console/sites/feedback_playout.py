"""Fills gaps in the feedback stream, for the operator's view and the measured force."""

from math import inf

import numpy as np

from console.core.compiled import ready
from console.core.vec import Vec
from console.protocol.packets import FeedbackPacket
from console.sites.command_playout import Playout
from predictors import Predictor

_FORCE_REACH_N = 1.0
_JOINT_REACH_RAD_M = 3.0  # Per metre of the tool's reach.


class FeedbackPlayout:
    """For the first arm. A bridged force never changes sign, and stays within 1 N of the newest on each axis.

    The packet that it makes is for the view. Only its force may go to a scheme, whose stiffness would turn a forecast
    position into a force that nobody has bounded.
    """

    def __init__(self, predictor: Predictor, joints: int) -> None:
        self.predictor = predictor
        self._joints = joints
        self._playout = Playout()
        self._arrive = ready(self._playout.arrive)
        self._packet = FeedbackPacket()
        self._feedback = self._packet.arms[0]
        self.packet_bytes = self._packet.memory()
        self._newest = np.full(6 + joints, inf)  # Position, force and joints.
        self.limit(0.0)

    @property
    def force_n(self) -> Vec:
        return self._feedback.force_n

    def limit(self, reach_m: float) -> None:
        self._reach = np.repeat([reach_m, _FORCE_REACH_N, reach_m * _JOINT_REACH_RAD_M], [3, 3, self._joints])

    def observe(self, packet_bytes: memoryview) -> None:
        feedback = self._feedback
        self.packet_bytes[:] = packet_bytes
        self._newest = np.array([*feedback.position_m, *feedback.force_n, *feedback.joints_rad[: self._joints]])
        self.predictor.observe(self._packet.sent_s, self._newest)

    def step(self, t_s: float, arrived: bool) -> bool:
        """Returns whether `packet_bytes` now stands in for a packet that has not come."""
        if arrived:
            self._arrive(t_s, self._packet.sent_s)
        if arrived or not np.isfinite(self._newest).all():
            return False
        newest = self._newest
        forecast = self.predictor.predict(t_s - self._playout.transit_s).mean
        values = newest + np.nan_to_num(forecast - newest).clip(-self._reach, self._reach)
        same_sign = values[3:6] * newest[3:6] > 0
        self._feedback.position_m = tuple(values[:3])
        self._feedback.force_n = tuple(np.where(same_sign, values[3:6], 0.0))
        self._feedback.joints_rad[: self._joints] = values[6:].tolist()
        return True
